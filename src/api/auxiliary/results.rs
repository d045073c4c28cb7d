//! The results that library functions give.

#![forbid(unsafe_code)]

use core::ffi::{CStr, c_int};

use crate::api::{Lua, Result, Returns, Value};
use crate::dialect::{Lua54, since};
use crate::sys::errno::Errno;
use crate::sys::process::{Ending, ending_of};

/// Since 5.4 `errno` is cleared before a system call, so it tells whether and why the call failed.
const TRUSTS_ERRNO: bool = since(Lua54);

impl Lua {
    #[inline]
    pub fn give_nil(self) -> Result<Returns> {
        self.give(Value::NIL)
    }

    #[inline]
    pub fn give_bytes(self, bytes: &[u8]) -> Result<Returns> {
        self.push_bytes(bytes)?;
        Ok(Returns(1))
    }

    /// Gives nil, and then the message that is on top of the stack.
    pub fn give_failure(self) -> Result<Returns> {
        self.push(Value::NIL);
        self.insert(-2);
        Ok(Returns(2))
    }

    /// `luaL_fileresult`: `true`, or nil with a message and the error number.
    pub fn file_result(
        self,
        outcome: core::result::Result<(), Errno>,
        name: Option<&CStr>,
    ) -> Result<Returns> {
        let Err(errno) = outcome else { return self.give(true) };
        let name = name.map(|name| (name, ": "));
        self.push(Value::NIL);
        match errno {
            Errno(0) if TRUSTS_ERRNO => self.push_message((name, "(no extra info)")),
            _ => self.push_message((name, errno)),
        }?;
        self.push(i64::from(errno.0));
        Ok(Returns(3))
    }

    /// `luaL_execresult`, for the status that `system` or `pclose` has just given.
    pub fn exec_result(self, status: c_int) -> Result<Returns> {
        let errno = Errno::last();
        let has_not_run = if TRUSTS_ERRNO { status != 0 && errno.0 != 0 } else { status == -1 };
        if has_not_run {
            return self.file_result(Err(errno), None);
        }
        let (how, code) = match ending_of(status) {
            Ending::Exit(code) => ("exit", code),
            Ending::Signal(signal) => ("signal", signal),
        };
        self.push((how == "exit" && code == 0).then_some(true));
        self.push_message(how)?;
        self.push(i64::from(code));
        Ok(Returns(3))
    }
}
