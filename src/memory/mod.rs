//! All of a state's memory: the host's `lua_Alloc`, pages, accounting and fallible vectors.
//!
//! There are two kinds of block. An *object* is found again and freed by a sweep. A *part* belongs
//! to an object or a vector, which frees it. Either kind is *loose*, a block of its own from the
//! allocator, or carved from a page. A state from `lua_newstate` has loose blocks only, so its
//! host sees every block with its exact size. [`Memory::in_use`] counts live bytes in both cases.
//!
//! A refused request runs the reclaimer, an emergency collection, and is tried once more. So any
//! allocation may free unanchored objects, but none moves a stack or runs a finalizer.

mod boxed;
mod list;
mod objects;
mod pages;
mod part;
mod poison;
mod vector;

use core::cell::Cell;
use core::ffi::c_void;
use core::ptr::{NonNull, null_mut};

pub use boxed::Boxed;
pub use list::List;
use objects::LooseObjects;
pub use objects::{SweepPrices, Sweeper};
pub use pages::LARGEST_PAGED;
use pages::{Pool, Spares};
pub use part::PartHeader;
use poison::poison;
pub use poison::{has_poison, marks_freed_object};
pub use vector::Vector;

/// The allocator refused, even after an emergency collection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutOfMemory;

/// `lua_Alloc`.
pub type AllocFunction =
    unsafe extern "C" fn(*mut c_void, *mut c_void, usize, usize) -> *mut c_void;

/// The allocator of `luaL_newstate`. Hosts replace it on a live state with their own `realloc`
/// and `free`, so it must be exactly those.
///
/// # Safety
/// `block` is null or a live block from `malloc`.
pub unsafe extern "C" fn system_alloc(
    _context: *mut c_void,
    block: *mut c_void,
    _old_size: usize,
    new_size: usize,
) -> *mut c_void {
    // SAFETY: the caller's promise about `block`.
    unsafe {
        if new_size == 0 {
            libc::free(block);
            null_mut()
        } else if block.is_null() {
            libc::malloc(new_size)
        } else {
            libc::realloc(block, new_size)
        }
    }
}

/// A function that keeps the contract of `lua_Alloc`, and its context.
#[derive(Clone, Copy)]
pub struct Allocator {
    function: AllocFunction,
    context: *mut c_void,
}

impl Allocator {
    pub const SYSTEM: Self = Self { function: system_alloc, context: null_mut() };

    /// # Safety
    /// Called with `context`, `function` keeps the contract of `lua_Alloc`.
    pub unsafe fn new(function: AllocFunction, context: *mut c_void) -> Self {
        Self { function, context }
    }

    pub fn function(self) -> AllocFunction {
        self.function
    }

    pub fn context(self) -> *mut c_void {
        self.context
    }

    /// # Safety
    /// `block` is a live block of `old_size` bytes from this allocator, or null. In that case
    /// `old_size` tells the host which type of object the block is for.
    #[inline]
    pub unsafe fn call(self, block: *mut u8, old_size: usize, new_size: usize) -> *mut u8 {
        // SAFETY: the promises of `new` and of the caller.
        unsafe { (self.function)(self.context, block.cast(), old_size, new_size).cast() }
    }
}

/// An emergency collection of the heap that the given memory belongs to.
pub type Reclaimer = unsafe fn(NonNull<Memory>, Shortage);

/// Why a reclaimer is called.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shortage {
    Real,
    /// With the `gc-stress` feature, before every request.
    Pretended,
}

/// No block is larger, so sums of sizes cannot overflow.
const LARGEST_BLOCK: usize = isize::MAX as usize / 2;

#[repr(C)]
pub struct Memory {
    /// Bytes that may be allocated before the collector should run: `threshold - in_use`.
    credit: Cell<isize>,
    threshold: Cell<isize>,
    objects: Pool,
    parts: Pool,
    spares: Spares,
    loose: LooseObjects,
    allocator: Cell<Allocator>,
    limit: Cell<usize>,
    reclaimer: Cell<Option<Reclaimer>>,
    paging: Cell<bool>,
}

impl Memory {
    /// Memory whose owner has already taken `in_use` bytes from `allocator`.
    pub fn new(allocator: Allocator, in_use: usize, paging: bool) -> Self {
        Self {
            credit: Cell::new(0),
            threshold: Cell::new(in_use as isize),
            objects: Pool::new(),
            parts: Pool::new(),
            spares: Spares::new(),
            loose: LooseObjects::new(),
            allocator: Cell::new(allocator),
            limit: Cell::new(LARGEST_BLOCK),
            reclaimer: Cell::new(None),
            paging: Cell::new(paging),
        }
    }

    /// Memory from `malloc`, with no collector behind it.
    pub fn system() -> Self {
        Self::new(Allocator::SYSTEM, 0, false)
    }

    /// # Safety
    /// From now on, `reclaimer` may be called with this memory during any allocation.
    pub unsafe fn set_reclaimer(&self, reclaimer: Option<Reclaimer>) {
        self.reclaimer.set(reclaimer);
    }

    /// Runs `allocate` so that a refusal is final.
    pub fn without_reclaimer<T>(&self, allocate: impl FnOnce() -> T) -> T {
        let reclaimer = self.reclaimer.take();
        let outcome = allocate();
        self.reclaimer.set(reclaimer);
        outcome
    }

    #[inline]
    pub fn in_use(&self) -> usize {
        (self.threshold.get() - self.credit.get()) as usize
    }

    /// Bytes that may be allocated before the collector should run. Negative when it is overdue.
    #[inline]
    pub fn credit(&self) -> isize {
        self.credit.get()
    }

    pub fn set_credit(&self, credit: isize) {
        let credit = credit.clamp(-(LARGEST_BLOCK as isize), LARGEST_BLOCK as isize);
        self.threshold.set(self.in_use() as isize + credit);
        self.credit.set(credit);
    }

    pub fn allocator(&self) -> Allocator {
        self.allocator.get()
    }

    /// Ends paging, since the new allocator expects to see every block.
    ///
    /// # Safety
    /// `allocator` can resize and free the blocks of the present one.
    pub unsafe fn set_allocator(&self, allocator: Allocator) {
        if self.paging.replace(false) {
            self.freeze_pages();
        }
        self.allocator.set(allocator);
    }

    pub fn is_paging(&self) -> bool {
        self.paging.get()
    }

    /// Refuses requests that would take [`Memory::in_use`] past `limit`.
    pub fn set_limit(&self, limit: Option<usize>) {
        self.limit.set(limit.map_or(LARGEST_BLOCK, |limit| limit.min(LARGEST_BLOCK)));
        self.recall_lent_blocks();
    }

    pub fn has_limit(&self) -> bool {
        self.limit.get() < LARGEST_BLOCK
    }

    #[inline]
    fn charge(&self, size: usize) {
        self.credit.set(self.credit.get() - size as isize);
    }

    #[inline]
    fn refund(&self, size: usize) {
        self.credit.set(self.credit.get() + size as isize);
    }

    #[inline]
    fn room(&self) -> usize {
        self.limit.get().saturating_sub(self.in_use())
    }

    #[cold]
    fn reclaim(&self, shortage: Shortage) {
        if let Some(reclaimer) = self.reclaimer.get() {
            // SAFETY: the promise of `set_reclaimer`.
            unsafe { reclaimer(NonNull::from(self), shortage) };
        }
    }

    /// With the `gc-stress` feature, behaves as if every request were refused once.
    #[inline]
    fn stress(&self) {
        if cfg!(feature = "gc-stress") {
            self.reclaim(Shortage::Pretended);
        }
    }

    /// Makes or resizes a loose block.
    ///
    /// # Safety
    /// As for [`Allocator::call`].
    #[inline]
    unsafe fn request(
        &self,
        block: *mut u8,
        old_size: usize,
        new_size: usize,
    ) -> Result<NonNull<u8>, OutOfMemory> {
        let held = if block.is_null() { 0 } else { old_size };
        let growth = new_size.saturating_sub(held);
        let attempt = || {
            // Lent blocks are taken with no look at the limit, so near it there must be none.
            if self.room() < growth.saturating_add(pages::MOST_LENT) {
                self.recall_lent_blocks();
                if self.room() < growth {
                    return None;
                }
            }
            // SAFETY: the caller's promise; a refused request leaves `block` as it was.
            NonNull::new(unsafe { self.allocator().call(block, old_size, new_size) })
        };
        let block = attempt().or_else(|| {
            self.reclaim(Shortage::Real);
            attempt()
        });
        let block = block.ok_or(OutOfMemory)?;
        self.charge(new_size);
        self.refund(held);
        Ok(block)
    }

    /// # Safety
    /// `block` came from [`Memory::request`] with this size, and is not used again.
    #[inline]
    unsafe fn release(&self, block: NonNull<u8>, size: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            poison(block, size);
            self.allocator().call(block.as_ptr(), size, 0);
        }
        self.refund(size);
    }
}
