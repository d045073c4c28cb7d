//! Raising errors, and deciding who catches them.

use super::{Error, Lua, Result};
use crate::dialect::runtime::UnprotectedError;
use crate::dialect::{DIALECT, Lua53, Lua54, Lua55, before, since};
use crate::object::{CallCounts, Frame, Gc, HostHandler, LuaString, Report, Status, Value, Wanted};
use crate::sys::process;
use crate::text::{Message, ShortSource};

/// The line that a Lua frame is at, as in `file:12:`.
#[derive(Clone, Copy)]
pub struct Position {
    source: Option<Gc<LuaString>>,
    pub line: Option<u32>,
}

impl Position {
    /// The position of `frame`, if it is a Lua frame.
    pub fn of(frame: &Frame) -> Option<Self> {
        let prototype = frame.closure()?.prototype;
        Some(Self {
            source: prototype.source,
            line: prototype.line(prototype.position_of(frame.original_op())),
        })
    }
}

impl Message for Position {
    fn write(&self, out: &mut dyn FnMut(&[u8])) {
        if since(Lua55) && self.source.is_none() {
            return out(b"?:?: ");
        }
        let name = self.source.as_ref().map_or(&b"=?"[..], Gc::bytes);
        // The line of code whose lines were stripped.
        let unknown_line = if since(Lua53) { -1 } else { 0 };
        (ShortSource { name }, ":", self.line.map_or(unknown_line, i64::from), ": ").write(out);
    }
}

impl Lua {
    /// The string that `message` spells. It is not anchored.
    pub(crate) fn render(self, message: &dyn Message) -> Result<Gc<LuaString>> {
        // Most messages fit here, and then are written only once.
        let (mut text, mut length) = ([0; 200], 0);
        message.write(&mut |piece| {
            if let Some(room) = text.get_mut(length..length + piece.len()) {
                room.copy_from_slice(piece);
            }
            length += piece.len();
        });
        self.allocated(match text.get(..length) {
            Some(text) => self.heap().string(text),
            None => {
                self.heap().string_with(length, |out| message.write(&mut |piece| out.write(piece)))
            }
        })
    }

    /// Raises `message` as it is.
    #[cold]
    pub fn plain_error(self, message: impl Message) -> Error {
        self.throw_pushed(self.push_error_message(&message))
    }

    /// Raises `message`, after the position of the running function if that is a Lua one.
    #[cold]
    pub fn runtime_error(self, message: impl Message) -> Error {
        self.throw_pushed(self.push_runtime_message(&message))
    }

    #[inline(never)]
    pub(super) fn push_runtime_message(self, message: &dyn Message) -> Result<()> {
        self.push_error_message(&(Position::of(self.thread.frame()), message))
    }

    /// Raises the message that was just pushed, or else the error of pushing it. A message handler may
    /// fail in turn, so whatever made the message should have left the native stack.
    #[inline(never)]
    pub(super) fn throw_pushed(self, pushing: Result<()>) -> Error {
        pushing.and_then(|()| self.collect_if_due()).err().unwrap_or_else(|| self.throw())
    }

    #[inline(never)]
    pub(super) fn push_error_message(self, message: &dyn Message) -> Result<()> {
        self.cover_registers();
        self.render(message).map(|message| self.push_error_value(message.into()))
    }

    /// Pushes with no chance of a further error. On a full stack it replaces the top value.
    pub(super) fn push_error_value(self, value: Value) {
        self.awake().set_top_slot(self.top_slot().min(self.thread.stack_end().above(1)));
        self.push_spare(value);
    }

    /// Raises the value on top of the stack, after giving it to the message handler: `lua_error`.
    #[cold]
    pub fn throw(self) -> Error {
        let value = self.top_slot().below(1).get();
        let is_memory_error = value.as_short_string() == self.heap().roots.out_of_memory.get();
        // Since 5.4, raising the text of a memory error raises a memory error.
        if since(Lua54) && is_memory_error {
            return self.unwind(Status::Memory);
        }
        let handler = self.thread.message_handler.get();
        if handler != 0 {
            let handler = self.thread.slot_at(handler).get();
            // Since 5.3 a handler may be any value that can be called.
            if before(Lua53) && !handler.is_function() {
                return self.error_in_error_handling();
            }
            self.top_slot().below(1).set(handler);
            self.push_spare(value);
            if let Err(error) = self.call(1, Wanted::exactly(1)) {
                return error;
            }
        }
        if since(Lua55) && self.top_slot().below(1).get().is_nil() {
            self.set_top_slot(self.top_slot().below(1));
            return self.unwind_with(Status::Runtime, &"<no error object>");
        }
        self.unwind(Status::Runtime)
    }

    #[cold]
    #[inline(never)]
    pub fn out_of_memory(self) -> Error {
        self.cover_registers();
        self.push_error_value(self.heap().roots.out_of_memory.get().into());
        self.unwind(Status::Memory)
    }

    #[cold]
    pub(super) fn error_in_error_handling(self) -> Error {
        self.unwind_with(Status::Handler, &"error in error handling")
    }

    /// Raises `message` with no call to the message handler.
    pub(crate) fn unwind_with(self, status: Status, message: &dyn Message) -> Error {
        self.push_error_message(message).err().unwrap_or_else(|| self.unwind(status))
    }

    /// Raises the value on top of the stack, with no call to the message handler.
    #[inline]
    pub(crate) fn unwind(self, status: Status) -> Error {
        if self.is_protected() { self.send(status) } else { self.unwind_unprotected(status) }
    }

    /// Starts an error or a yield on its way to this thread's innermost protected call.
    #[inline(always)]
    pub(super) fn send(self, status: Status) -> Error {
        self.thread.raised.set(status);
        Error(())
    }

    /// The token for an error that was raised, and came back through a layer that has its own type.
    pub(crate) fn error_under_way(self) -> Error {
        Error(())
    }

    /// Whether a protected call or a resume of this thread is in progress.
    pub fn is_protected(self) -> bool {
        self.thread.calls.is_protected()
    }

    #[cold]
    fn unwind_unprotected(self, mut status: Status) -> Error {
        let rule = DIALECT.runtime.unprotected_error;
        if rule != UnprotectedError::TriesMainThread {
            status = self.reset(status);
        }
        self.thread.status.set(status);
        let main = self.main_thread();
        if rule != UnprotectedError::ResetsThenExits && main != self && main.is_protected() {
            main.push_error_value(self.top_slot().below(1).get());
            // SAFETY: the main thread is protected, and no frame that can raise an error owns
            // anything that needs `Drop`.
            unsafe { main.raise(main.send(status)) };
        }
        if rule == UnprotectedError::TriesMainThread && since(Lua53) {
            // It finds the error twice: where it was raised, and where a catcher would put it.
            self.push_error_value(self.top_slot().below(1).get());
        }
        // The panic function leaves by a jump or an exception of the host's own, if at all.
        self.forget_native_calls();
        if let Some(panic) = self.shared().panic.get() {
            // SAFETY: the host gave us this function to call with a state.
            unsafe { panic(self.as_raw()) };
        }
        if rule == UnprotectedError::ResetsThenExits {
            process::exit(libc::EXIT_FAILURE);
        }
        process::abort()
    }

    /// Forgets the calls that the thread had on the native stack, which are being abandoned.
    pub(super) fn forget_native_calls(self) {
        let thread = self.thread;
        thread.gates.abandon();
        thread.resumer.set(None);
        thread.host_call.report.set(Report::NotMade);
        self.end_host_call(HostHandler::NO_CALL);
        thread.calls.restore(&CallCounts::idle(self.is_main_thread()));
    }

    /// Passes on an error that cannot be returned, by a jump to this thread's innermost gate.
    ///
    /// # Safety
    /// `error` was raised on this thread and has not been caught since, so the gate of the protected
    /// call that it is on its way to is still open. No frame between here and that gate owns
    /// anything that needs `Drop`.
    #[inline]
    pub unsafe fn raise(self, _error: Error) -> ! {
        // SAFETY: the caller's promise.
        unsafe { self.thread.gates.jump(&self.shared().foreign_exception, &self.thread.raised) }
    }

    /// The value of `outcome`, for a caller that cannot return an error.
    ///
    /// # Safety
    /// As for [`Lua::raise`], if `outcome` is an error.
    #[inline(always)]
    pub unsafe fn unwrap_or_raise<T>(self, outcome: Result<T>) -> T {
        // SAFETY: the caller's promise.
        outcome.unwrap_or_else(|error| unsafe { self.raise(error) })
    }
}
