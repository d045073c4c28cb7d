//! All of a state's memory: the host's `lua_Alloc`, pages, accounting and fallible vectors.
//!
//! There are two kinds of block. An *object* is found again and freed by a sweep. A *part* belongs
//! to an object or a vector, which frees it. Either kind is *loose*, a block of its own from the
//! allocator, or carved from a page. A state from `lua_newstate` has loose blocks only, unless its
//! host asks for pages, so the host sees every block with its exact size.
//! [`Memory::in_use`] counts live bytes in both cases.
//!
//! A refused request runs the reclaimer, an emergency collection, and is tried once more. So any
//! allocation may free unanchored objects, but none moves a stack or runs a finalizer.

mod bitmap;
mod boxed;
mod limit;
mod list;
mod mixed;
mod objects;
mod pages;
mod part;
mod poison;
mod pools;
mod sampling;
mod surplus;
mod vector;
mod watch;

use core::cell::Cell;
use core::ffi::c_void;
use core::mem::offset_of;
use core::ptr::{NonNull, null_mut};

pub use boxed::Boxed;
use limit::Limit;
pub use list::List;
use objects::LooseObjects;
pub use objects::{SweepPrices, Sweeper};
pub use pages::LARGEST_PAGED;
pub use part::PartHeader;
use poison::poison;
pub use poison::{has_poison, marks_freed_object};
use pools::{BlockKind, Pool, Stock};
use surplus::{BULKY, Backlog};
pub use vector::Vector;
use watch::GrowthWatch;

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

    pub const fn function(self) -> AllocFunction {
        self.function
    }

    pub fn is_system(self) -> bool {
        core::ptr::fn_addr_eq(self.function, Self::SYSTEM.function)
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

/// Whether small blocks are carved from pages.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Paging {
    Off,
    /// Until the host sets an allocator of its own, which expects to see every block.
    ByDefault,
    /// With any allocator.
    Requested,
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
    stock: Cell<Option<NonNull<Stock>>>,
    loose: LooseObjects,
    allocator: Cell<Allocator>,
    limit: Limit,
    reclaimer: Cell<Option<Reclaimer>>,
    /// The bytes that the allocator has given and not got back.
    held: Cell<usize>,
    backlog: Backlog,
    pub growth_watch: GrowthWatch,
    paging: Cell<Paging>,
    /// The bytes that have been allocated since the last [sample](sampling).
    unsampled: Cell<usize>,
    /// It is a state's, and not a compiler's.
    is_sampled: bool,
}

// The description of a state gives the two as one.
const _: () = assert!(offset_of!(Memory, credit) == 0 && offset_of!(Memory, threshold) == 8);

impl Memory {
    /// Memory whose owner has already taken `in_use` bytes from `allocator`.
    pub fn new(allocator: Allocator, in_use: usize, paging: Paging) -> Self {
        Self {
            credit: Cell::new(0),
            threshold: Cell::new(in_use as isize),
            objects: Pool::new(BlockKind::Object),
            parts: Pool::new(BlockKind::Part),
            stock: Cell::new(None),
            loose: LooseObjects::new(),
            allocator: Cell::new(allocator),
            limit: Limit::none(),
            reclaimer: Cell::new(None),
            held: Cell::new(in_use),
            backlog: Backlog::default(),
            growth_watch: GrowthWatch::default(),
            paging: Cell::new(paging),
            unsampled: Cell::new(0),
            is_sampled: true,
        }
    }

    /// Memory from `malloc`, with no collector behind it.
    pub fn system() -> Self {
        Self { is_sampled: false, ..Self::new(Allocator::SYSTEM, 0, Paging::Off) }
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

    /// The bytes that the allocator has given and not got back.
    pub fn held(&self) -> usize {
        self.held.get()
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

    /// Ends paging, unless the host has asked for it.
    ///
    /// # Safety
    /// `allocator` can resize and free the blocks of the present one.
    pub unsafe fn set_allocator(&self, allocator: Allocator) {
        // An allocator of the host's own has seen the pages, and must get them back at their true size.
        if self.allocator().is_system() && self.is_paging() {
            self.freeze_pages();
        }
        if self.paging.get() == Paging::ByDefault {
            self.paging.set(Paging::Off);
        }
        self.allocator.set(allocator);
    }

    /// Carves small blocks from pages from now on, whatever the allocator.
    pub fn request_paging(&self) {
        self.paging.set(Paging::Requested);
    }

    #[inline]
    pub fn is_paging(&self) -> bool {
        self.paging.get() != Paging::Off
    }

    #[inline]
    fn charge(&self, size: usize) {
        self.credit.set(self.credit.get() - size as isize);
    }

    #[inline]
    fn refund(&self, size: usize) {
        self.credit.set(self.credit.get() + size as isize);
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
        // SAFETY: the caller's promise; a refused request leaves `block` as it was.
        unsafe {
            self.try_request(block, old_size, new_size)
                .map_or_else(|| self.request_after_collection(block, old_size, new_size), Ok)
        }
    }

    /// # Safety
    /// As for [`Allocator::call`].
    #[cold]
    #[inline(never)]
    unsafe fn request_after_collection(
        &self,
        block: *mut u8,
        old_size: usize,
        new_size: usize,
    ) -> Result<NonNull<u8>, OutOfMemory> {
        self.reclaim(Shortage::Real);
        // SAFETY: the caller's promise.
        unsafe { self.try_request(block, old_size, new_size) }.ok_or(OutOfMemory)
    }

    /// As [`Memory::request`], but a refusal is final.
    ///
    /// # Safety
    /// As for [`Allocator::call`].
    #[inline(always)]
    unsafe fn try_request(
        &self,
        block: *mut u8,
        old_size: usize,
        new_size: usize,
    ) -> Option<NonNull<u8>> {
        let replaced = if block.is_null() { 0 } else { old_size };
        if self.has_limit() && !self.limit_allows(new_size.saturating_sub(replaced)) {
            return None;
        }
        self.offer_for_sampling(new_size.saturating_sub(replaced));
        // SAFETY: the caller's promise.
        let block = NonNull::new(unsafe { self.allocator().call(block, old_size, new_size) })?;
        self.charge(new_size);
        self.refund(replaced);
        self.held.set(self.held.get() + new_size - replaced);
        Some(block)
    }

    /// A page or a map, which does not count as in use. A refusal is final.
    fn request_overhead(&self, size: usize) -> Option<NonNull<u8>> {
        if self.has_limit() {
            self.watch_process(size);
        }
        // SAFETY: a request for a new block.
        let block = NonNull::new(unsafe { self.allocator().call(null_mut(), 0, size) })?;
        self.held.set(self.held.get() + size);
        Some(block)
    }

    /// # Safety
    /// The allocator has `block` on its books with this size, and it is not used again.
    #[inline(always)]
    unsafe fn release_overhead(&self, block: NonNull<u8>, size: usize) {
        self.held.set(self.held.get() - size);
        // SAFETY: the caller's promise.
        unsafe { self.allocator().call(block.as_ptr(), size, 0) };
    }

    /// # Safety
    /// `block` came from [`Memory::request`] with this size, and is not used again.
    #[inline]
    unsafe fn release(&self, block: NonNull<u8>, size: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            poison(block, size);
            if size >= BULKY && self.backlog.is_open.get() {
                self.backlog.add(block, size);
            } else {
                self.release_now(block, size);
            }
        }
    }

    /// # Safety
    /// As for [`Memory::release`].
    #[inline(always)]
    unsafe fn release_now(&self, block: NonNull<u8>, size: usize) {
        self.refund(size);
        // SAFETY: the caller's promise.
        unsafe { self.release_overhead(block, size) };
    }
}
