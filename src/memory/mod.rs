//! All of a state's memory: the host's `lua_Alloc`, pages, accounting and fallible vectors.
//!
//! A state from `lua_newstate` asks its allocator once for each block, with exact sizes. A state
//! from `luaL_newstate` carves small blocks from pages (see [`pages`]). Either way,
//! [`Memory::in_use`] is the number of live bytes.
//!
//! A refused request runs the reclaimer, an emergency collection, and is tried once more. So any
//! allocation may free unanchored objects, but none moves a stack or runs a finalizer.

mod vector;

use core::cell::Cell;
use core::ffi::c_void;
use core::ptr::{NonNull, null_mut};

pub use vector::{Block, Vector};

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

pub struct Memory {
    in_use: Cell<usize>,
}

impl Memory {
    /// Memory from `malloc`, with no collector behind it.
    pub fn system() -> Self {
        Self { in_use: Cell::new(0) }
    }

    pub fn in_use(&self) -> usize {
        self.in_use.get()
    }

    /// # Safety
    /// `block` is null, or came from this function with size `old_size`.
    pub unsafe fn resize(
        &self,
        block: *mut u8,
        old_size: usize,
        new_size: usize,
    ) -> Result<NonNull<u8>, OutOfMemory> {
        // SAFETY: the caller's promise about `block`.
        let block = unsafe { system_alloc(null_mut(), block.cast(), old_size, new_size) };
        self.in_use.set(self.in_use.get() + new_size - old_size);
        NonNull::new(block.cast()).ok_or(OutOfMemory)
    }

    /// # Safety
    /// `block` came from [`Memory::resize`] with this size.
    pub unsafe fn free(&self, block: NonNull<u8>, size: usize) {
        // SAFETY: the caller's promise about `block`.
        unsafe { system_alloc(null_mut(), block.as_ptr().cast(), size, 0) };
        self.in_use.set(self.in_use.get() - size);
    }
}
