//! Protected calls and errors, with positions given as stack indices and levels.

use core::ffi::c_void;

use super::{CFunction, Error, Gc, Lua, LuaString, Result, Status, Wanted, WarningFunction};
use crate::text::Message;
use crate::vm::Position;

impl Lua {
    #[inline(always)]
    pub(crate) fn handler_position(self, handler: Option<i32>) -> u32 {
        handler.map_or(0, |index| self.thread.position_of(self.slot(index)))
    }

    /// `lua_pcall`, made by the host.
    #[inline]
    pub fn try_call_for_host(
        self,
        arguments: usize,
        wanted: Wanted,
        handler: Option<i32>,
    ) -> Status {
        let handler = self.handler_position(handler);
        let outer = self.begin_host_call(handler);
        let status = self.try_call(arguments, wanted, handler);
        self.end_host_call(outer);
        status
    }

    /// Runs `body` as a protected call with no frame of its own. If it fails, the error replaces
    /// whatever it pushed.
    pub fn try_run(self, body: impl FnOnce() -> Result<()>) -> Status {
        self.with_recovery(self.thread.position_of(self.top_slot()), 0, || self.gated(body))
    }

    /// Where the function at `level` is, if it is a Lua one with lines.
    fn position(self, level: i32) -> Option<Position> {
        Position::of(self.frame(self.frame_at(level)?)?).filter(|position| position.line.is_some())
    }

    /// `luaL_where`.
    pub fn push_position(self, level: i32) -> Result<Gc<LuaString>> {
        self.push_message(self.position(level))
    }

    /// Raises `message`, after the position of the running function's caller: `luaL_error`.
    #[cold]
    pub fn error(self, message: impl Message) -> Error {
        self.error_at(1, &message)
    }

    /// Raises `message`, after the position of the function at `level`.
    #[cold]
    #[inline(never)]
    pub fn error_at(self, level: i32, message: &dyn Message) -> Error {
        self.plain_error((self.position(level), message))
    }

    /// `lua_atpanic`.
    pub fn replace_panic_function(self, function: Option<CFunction>) -> Option<CFunction> {
        self.shared().panic.replace(function)
    }

    /// `lua_setwarnf`.
    pub fn set_warning_function(self, function: Option<WarningFunction>, context: *mut c_void) {
        self.shared().warning.set(function.map(|function| (function, context)));
    }
}
