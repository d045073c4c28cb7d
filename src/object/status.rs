//! How a call or a thread ended.

use core::ffi::c_int;

use crate::dialect::runtime::FinalizerError;
use crate::dialect::{DIALECT, Lua55, since};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Status {
    Ok,
    Yield,
    Runtime,
    Syntax,
    Memory,
    /// An error in a finalizer, where those propagate.
    Finalizer,
    /// An error while handling an error.
    Handler,
    /// A file could not be opened or read.
    File,
    /// A C++ exception of the host's.
    Foreign,
    /// A coroutine closes itself, and is on its way to its resume. Whatever else catches this takes
    /// it for a run-time error.
    Closing,
}

impl Status {
    /// The number that the C API uses.
    #[inline]
    pub const fn code(self) -> c_int {
        match self {
            // 5.5 keeps a status in a byte.
            Self::Foreign if since(Lua55) => u8::MAX as c_int,
            Self::Foreign => -1,
            // Without `LUA_ERRGCMM`, the codes after it are one less.
            Self::Handler | Self::File
                if !matches!(DIALECT.runtime.finalizer_error, FinalizerError::IsWrapped) =>
            {
                self as c_int - 1
            }
            _ => self as c_int,
        }
    }

    #[inline]
    pub fn is_error(self) -> bool {
        !matches!(self, Self::Ok | Self::Yield)
    }
}
