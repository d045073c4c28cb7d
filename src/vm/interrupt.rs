//! The interrupt: a flag that makes whatever a script does fail, until the host clears it.
//!
//! **The rule.** Between two looks at the flag, a script can cause no more work than one pass over
//! one object, or one collection. The interpreter looks by way of its table of handlers, at each
//! backward jump, call and return, and after each op that takes more than constant time. Every native
//! call looks, and so does every loop of the libraries that repeats such work.
//!
//! The first look that finds the flag set raises an error, and lets the message handler of the host's
//! innermost `lua_pcall` describe the place. A script may catch the error, but its next step raises
//! the same value again.

use core::sync::atomic::{AtomicBool, AtomicU8, Ordering};

use super::{Error, Lua, Result};
use crate::object::{HostHandler, Report, Status, Value, Wanted};

#[derive(Default)]
pub struct Interrupt {
    is_set: AtomicBool,
    /// Tells one interrupt from the next, so that no error describes an earlier one.
    number: AtomicU8,
}

impl Lua {
    /// It may be called from any thread of the process, and from a signal handler.
    pub fn interrupt(self) {
        self.interrupt_flag().store(true, Ordering::SeqCst);
        self.shared().dispatch.start_tracing_all();
    }

    pub fn clear_interrupt(self) {
        if self.interrupt_flag().swap(false, Ordering::SeqCst) {
            self.shared().interrupt.number.fetch_add(1, Ordering::SeqCst);
        }
    }

    #[inline(always)]
    pub fn interrupt_flag(&self) -> &AtomicBool {
        &self.shared().interrupt.is_set
    }

    #[inline(always)]
    pub fn is_interrupted(self) -> bool {
        self.interrupt_flag().load(Ordering::Relaxed)
    }

    #[inline(always)]
    pub fn check_interrupt(self) -> Result<()> {
        if self.is_interrupted() { Err(self.raise_interrupt()) } else { Ok(()) }
    }

    /// Precedes the call of a native function. Some calls are the host's own doing and go ahead: those
    /// that it makes from outside any function, its finalizers at `lua_close`, and its message handler.
    #[inline(always)]
    pub(super) fn check_interrupt_before_native_call(self) -> Result<()> {
        if self.is_interrupted() && !self.is_host_calling() {
            Err(self.raise_interrupt())
        } else {
            Ok(())
        }
    }

    #[cold]
    fn is_host_calling(self) -> bool {
        let is_reporting = |owner: Self| owner.thread.host_call.report.get() == Report::Running;
        self.thread.frame_index() == 0
            || self.shared().is_closing.get()
            || self.host_call_owner().is_some_and(is_reporting)
    }

    /// The thread of the host's innermost `lua_pcall`: this one, or one that waits for it.
    fn host_call_owner(self) -> Option<Self> {
        core::iter::successors(Some(self.thread), |thread| thread.resumer.get())
            .take(super::DEEPEST_NESTING.into())
            .find(|thread| thread.host_call.handler.get() != HostHandler::NO_CALL)
            .map(|thread| Self { thread })
    }

    #[cold]
    #[inline(never)]
    fn raise_interrupt(self) -> Error {
        if let Err(error) = self.push_error_message(&"interrupted") {
            return error;
        }
        if let Some(owner) = self.host_call_owner() {
            let (call, message) = (&owner.thread.host_call, self.top_slot().below(1).get());
            let made = Report::Made(self.shared().interrupt.number.load(Ordering::SeqCst));
            if ![made, Report::Running].contains(&call.report.get()) {
                call.report.set(Report::Running);
                call.error.set(self.describe_interrupt(owner, message).unwrap_or(message));
                call.report.set(made);
            }
            if call.report.get() == made {
                self.top_slot().below(1).set(call.error.get());
            }
        }
        self.unwind(Status::Runtime)
    }

    /// What the message handler of the host's call on `owner` makes of `message`, if it is written in
    /// C and succeeds. One in Lua could only be interrupted in turn.
    fn describe_interrupt(self, owner: Self, message: Value) -> Option<Value> {
        let position = Some(owner.thread.host_call.handler.get().0).filter(|&at| at != 0)?;
        let handler = owner.thread.slot_at(position).get();
        if !handler.is_c_function() {
            return None;
        }
        self.push_spare(handler);
        self.push_spare(message);
        let status = self.try_call(1, Wanted::exactly(1), 0);
        self.discard(1);
        (status == Status::Ok).then(|| self.top_slot().get())
    }

    /// Marks the start of a host's `lua_pcall`, and gives what [`Lua::end_host_call`] must put back.
    #[inline(always)]
    pub(crate) fn begin_host_call(self, handler: u32) -> HostHandler {
        self.thread.host_call.handler.replace(HostHandler(handler))
    }

    #[inline(always)]
    pub(crate) fn end_host_call(self, outer: HostHandler) {
        let call = &self.thread.host_call;
        call.handler.set(outer);
        if let Report::Made(_) = call.report.get() {
            call.report.set(Report::NotMade);
            call.error.set(Value::NIL);
        }
    }
}
