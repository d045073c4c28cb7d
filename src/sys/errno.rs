//! The C library's error numbers.

use core::ffi::{CStr, c_int};

use super::system::errno_place;
use crate::text::Message;

/// A value of `errno`. As a message, it is the text of `strerror`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Errno(pub c_int);

impl Errno {
    pub fn last() -> Self {
        // SAFETY: every thread has an `errno`.
        Self(unsafe { *errno_place() })
    }

    pub fn clear() {
        Self(0).restore();
    }

    pub fn restore(self) {
        // SAFETY: every thread has an `errno`.
        unsafe { *errno_place() = self.0 };
    }

    /// The outcome of the C call that has just returned: its `errno`, unless it `succeeded`.
    pub fn unless(succeeded: bool) -> Result<(), Self> {
        if succeeded { Ok(()) } else { Err(Self::last()) }
    }
}

impl Message for Errno {
    fn write(&self, out: &mut dyn FnMut(&[u8])) {
        // SAFETY: `strerror` gives a string for any number, valid until its next call.
        out(unsafe { CStr::from_ptr(libc::strerror(self.0)) }.to_bytes());
    }
}
