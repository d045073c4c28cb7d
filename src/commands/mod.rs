//! The `lua` and `luac` commands. Unlike the library they use Rust's allocator, and they reach it only
//! through the [`door`](crate::door).
//!
//! They are here, and need no `std`, so that they can lie in the DLL on Windows. A C module there names
//! the DLL that it takes the API from, so `lua.exe` cannot have a Lua of its own.

#[cfg(not(feature = "std"))]
mod exports;
pub mod lua;
pub mod luac;

use alloc::vec::Vec;
use core::ffi::{CStr, c_char, c_int};

/// The arguments of C's `main`.
///
/// # Safety
/// `values` holds `count` C strings, which last as long as the process.
pub unsafe fn command_line(count: c_int, values: *const *const c_char) -> Vec<&'static CStr> {
    // SAFETY: the caller's promise.
    (0..count as usize).map(|index| unsafe { CStr::from_ptr(*values.add(index)) }).collect()
}
