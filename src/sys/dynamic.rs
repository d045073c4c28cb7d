//! Shared libraries, for C modules.

use core::ffi::{CStr, c_void};
use core::ptr::NonNull;

use super::system;
pub use super::system::LoaderError;

/// An open shared library.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Library(NonNull<c_void>);

impl Library {
    /// With `share_symbols`, libraries that are loaded later can link to this one.
    pub fn open(path: &CStr, share_symbols: bool) -> Result<Self, LoaderError> {
        system::open_library(path, share_symbols).map(Self)
    }

    /// # Safety
    /// `handle` is null, or came from [`Library::as_raw`] and has not been closed.
    pub unsafe fn from_raw(handle: *mut c_void) -> Option<Self> {
        NonNull::new(handle).map(Self)
    }

    pub fn as_raw(self) -> *mut c_void {
        self.0.as_ptr()
    }

    pub fn symbol(self, name: &CStr) -> Result<NonNull<c_void>, LoaderError> {
        // SAFETY: the library is open.
        unsafe { system::find_symbol(self.as_raw(), name) }
    }

    /// # Safety
    /// Neither a copy of this handle nor any of the library's symbols is used afterwards.
    pub unsafe fn close(self) {
        // SAFETY: the caller's promise.
        unsafe { system::close_library(self.as_raw()) };
    }
}
