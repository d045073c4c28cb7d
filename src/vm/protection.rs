//! Protected calls, and going on with frames whose native stack is gone.
//!
//! A protected call takes one of two forms. Where nothing may yield, it opens a gate and waits for
//! an `Err`. Otherwise it only marks its frame as `PROTECTING`. An error then travels to an enclosing
//! [`Lua::catch_for_frames`], which finds that frame and runs its continuation.
//!
//! Either way a gate is open only while a protected call or a resume is in progress. So a host may
//! leave any other call by a jump or an exception of its own.

use core::ffi::c_int;

use super::delivery::Successor;
use super::{Error, Lua, Result, Returns};
use crate::dialect::{DIALECT, Lua52, Lua55, since};
use crate::object::{
    CFunction, CallCounts, ContinuationKind, Frame, FrameFlags, MOST_SLOTS, RawState, Slot, Status,
    Wanted,
};
use crate::sys::gate::Passage;

/// `lua_KFunction`.
pub type ForeignContinuation = unsafe extern "C" fn(*mut RawState, c_int, isize) -> c_int;

type BuiltinContinuation = fn(Lua, Status, isize) -> Result<Returns>;

/// What a native function does after a yield, in place of going on from where it was.
#[derive(Clone, Copy)]
pub struct Continuation {
    kind: ContinuationKind,
    function: *const (),
    context: isize,
}

impl Continuation {
    pub const NONE: Self =
        Self { kind: ContinuationKind::None, function: core::ptr::null(), context: 0 };

    #[inline(always)]
    pub fn builtin(function: BuiltinContinuation, context: isize) -> Self {
        Self { kind: ContinuationKind::Builtin, function: function as *const (), context }
    }

    /// [`Continuation::NONE`] if there is no function.
    #[inline(always)]
    pub fn foreign(function: impl Into<Option<ForeignContinuation>>, context: isize) -> Self {
        let kind = ContinuationKind::Foreign;
        function.into().map_or(Self::NONE, |function| Self {
            kind,
            function: function as *const (),
            context,
        })
    }

    /// As [`Continuation::foreign`], in a dialect whose continuations are plain C functions.
    #[inline(always)]
    pub fn plain(function: Option<CFunction>, context: isize) -> Self {
        let kind = ContinuationKind::Foreign;
        function.map_or(Self::NONE, |function| Self {
            kind,
            function: function as *const (),
            context,
        })
    }

    #[inline(always)]
    pub(super) fn store(self, frame: &Frame) {
        let frame = frame.native();
        frame.continuation_kind.set(self.kind);
        frame.continuation.set(self.function);
        frame.continuation_context.set(self.context);
    }
}

impl Lua {
    /// Runs `body` inside a gate, so that a jump out of it comes back as an `Err`.
    #[inline(always)]
    pub(crate) fn gated(self, body: impl FnOnce() -> Result<()>) -> Result<()> {
        let mut outcome = Err(Error(()));
        let slot = &mut outcome;
        let exception = &self.shared().foreign_exception;
        if self.thread.gates.enter(exception, move || *slot = body()) == Passage::ForeignException {
            self.thread.raised.set(Status::Foreign);
        }
        outcome
    }

    /// Ends the journey of an error or a yield, and says which it was.
    #[inline(always)]
    pub(super) fn catch(self, _: Error) -> Status {
        let status = self.thread.raised.get();
        if status == Status::Foreign {
            self.shared().foreign_exception.discard();
        }
        if self.is_closing_itself() { Status::Runtime } else { status }
    }

    /// Whether what is unwinding is [`Status::Closing`].
    #[inline(always)]
    pub(super) fn is_closing_itself(self) -> bool {
        since(Lua55) && self.thread.raised.get() == Status::Closing
    }

    /// Runs `body`, which may not yield, with `handler` as the position of the message handler. If
    /// it fails, the stack from position `level` up is replaced by the error.
    #[inline(always)]
    pub(crate) fn with_recovery(
        self,
        level: u32,
        handler: u32,
        body: impl FnOnce() -> Result<()>,
    ) -> Status {
        let thread = self.thread;
        let (checkpoint, frame) = (self.thread.calls.clone(), thread.frame_index());
        let outer_handler = thread.message_handler.replace(handler);
        thread.calls.add_protection();
        thread.calls.add_yield_barrier();
        let outcome = body();
        self.thread.calls.restore(&checkpoint);
        let status =
            outcome.map_or_else(|error| self.recover(error, frame, level), |()| Status::Ok);
        thread.message_handler.set(outer_handler);
        status
    }

    #[inline(never)]
    fn recover(self, error: Error, frame: usize, level: u32) -> Status {
        let status = self.catch(error);
        self.thread.unwind_frames_to(frame);
        let status = self.close_despite_errors(level, status);
        self.leave_only_error(level, status);
        status
    }

    /// Closes all variables from position `level` up. An error in one becomes the error for the rest.
    pub(super) fn close_despite_errors(self, level: u32, mut status: Status) -> Status {
        let (checkpoint, frame) = (self.thread.calls.clone(), self.thread.frame_index());
        self.close_upvalues(self.thread.slot_at(level));
        while self.has_slots_to_close(self.thread.slot_at(level)) {
            self.thread.calls.add_protection();
            let outcome = self.gated(|| self.close_abandoned(level, status, false));
            self.thread.calls.restore(&checkpoint);
            if let Err(error) = outcome {
                // A thread that is being closed already has only to go on with that.
                let is_whole_thread = frame == 0 && level == 1;
                status = if self.is_closing_itself() && is_whole_thread {
                    Status::Ok
                } else {
                    self.catch(error)
                };
                self.thread.unwind_frames_to(frame);
                self.close_upvalues(self.thread.slot_at(level));
            }
        }
        status
    }

    /// Moves the error down to position `level`, and ends the allowance for a stack overflow.
    pub(super) fn leave_only_error(self, level: u32, status: Status) {
        // In 5.1 the error that stands for a host's exception is the function that was called.
        if status != Status::Foreign || since(Lua52) {
            self.pop_to(self.thread.slot_at(level));
        }
        self.set_top_slot(self.thread.slot_at(level + 1));
        // An emergency collection moves no stack, so one that has used up the memory must shrink here.
        if self.thread.stack_size() > MOST_SLOTS || status == Status::Memory {
            self.thread.shrink(self.memory());
        }
    }

    /// `lua_pcall`, with the position of the message handler or zero.
    #[inline(never)]
    pub(crate) fn try_call(self, arguments: usize, wanted: Wanted, handler: u32) -> Status {
        let function = self.top_slot().below(arguments + 1);
        let floor = self.thread.frame_index() + 1;
        let is_nested = self.thread.calls.is_protected();
        self.with_recovery(self.thread.position_of(function), handler, || {
            self.thread.calls.enter_native_call();
            let outcome = self.catch_for_frames(floor, move || {
                self.check_new_depth()?;
                self.run_call(function, wanted)
            });
            if outcome.is_err() && self.is_closing_itself() && is_nested && !self.is_finalizing() {
                // SAFETY: another protected call or the resume lies below this one, and only the
                // caller of a finalizer has anything to undo.
                unsafe { self.raise(Error(())) }
            }
            outcome
        })
    }

    /// Whether a call with this continuation may be left by a yield.
    #[inline(always)]
    fn can_continue(self, continuation: Continuation) -> bool {
        let is_resumed = self.thread.calls.is_protected() && !self.thread.calls.has_yield_barrier();
        DIALECT.runtime.has_continuations
            && continuation.kind != ContinuationKind::None
            && is_resumed
            && !self.thread.frame().is_lua()
    }

    /// As [`Lua::call`], but the callee may yield. Then `continuation` goes on in the caller's place.
    #[inline]
    pub fn call_k(
        self,
        arguments: usize,
        wanted: Wanted,
        continuation: Continuation,
    ) -> Result<()> {
        if !self.can_continue(continuation) {
            return self.call(arguments, wanted);
        }
        continuation.store(self.thread.frame());
        self.call_yieldably(self.top_slot().below(arguments + 1), wanted)
    }

    /// As [`Lua::try_call`], but the callee may yield. Where it may, an error too is reported
    /// to `continuation`.
    #[inline(always)]
    pub(crate) fn try_call_k(
        self,
        arguments: usize,
        wanted: Wanted,
        handler: u32,
        continuation: Continuation,
    ) -> Result<Status> {
        if !self.can_continue(continuation) {
            return Ok(self.try_call(arguments, wanted, handler));
        }
        let function = self.top_slot().below(arguments + 1);
        self.start_protecting(self.thread.frame(), function, handler, continuation);
        self.call_yieldably(function, wanted)?;
        self.stop_protecting(self.thread.frame());
        Ok(Status::Ok)
    }

    /// As [`Lua::try_call_k`], for the host, whose handler is told of an interrupt.
    #[inline(always)]
    pub fn try_call_k_for_host(
        self,
        arguments: usize,
        wanted: Wanted,
        handler: u32,
        continuation: Continuation,
    ) -> Result<Status> {
        let outer = self.begin_host_call(handler);
        if self.can_continue(continuation) {
            // An error or a yield does not come back here.
            self.thread.frame().native().outer_host_handler.set(outer);
        }
        self.try_call_k(arguments, wanted, handler, continuation)
            .inspect(|_| self.end_host_call(outer))
    }

    #[inline(always)]
    pub(super) fn start_protecting(
        self,
        frame: &Frame,
        callee: Slot,
        handler: u32,
        continuation: Continuation,
    ) {
        continuation.store(frame);
        let native = frame.native();
        native.protected_callee.set(self.thread.position_of(callee));
        native.outer_handler.set(self.thread.message_handler.replace(handler));
        native.outer_nested_calls.set(self.thread.calls.nested_calls());
        native.caught.set(Status::Ok);
        frame.set(FrameFlags::PROTECTING);
    }

    #[inline(always)]
    pub(super) fn stop_protecting(self, frame: &Frame) {
        frame.clear(FrameFlags::PROTECTING);
        self.thread.message_handler.set(frame.native().outer_handler.get());
        self.thread.calls.leave_nested_calls_since(frame.native().outer_nested_calls.get());
    }

    /// Runs `start`, which finishes the frames from index `floor` up. An error that one of them is
    /// `PROTECTING` against goes to that frame, and they are finished from there.
    #[inline(always)]
    pub(super) fn catch_for_frames(
        self,
        floor: usize,
        start: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        self.thread.calls.while_catching(
            #[inline(always)]
            || {
                let checkpoint = self.thread.calls.clone();
                let outcome = self.gated(start);
                if outcome.is_err() && self.thread.raised.get() != Status::Yield {
                    return self.keep_catching(floor, &{ checkpoint });
                }
                outcome
            },
        )
    }

    #[cold]
    #[inline(never)]
    fn keep_catching(self, floor: usize, checkpoint: &CallCounts) -> Result<()> {
        loop {
            let error = Error(());
            let frames = self
                .thread
                .frames()
                .get(floor..)
                .filter(|_| !self.is_closing_itself())
                .ok_or(error)?;
            let index =
                frames.iter().rposition(|frame| frame.has(FrameFlags::PROTECTING)).ok_or(error)?;
            let (frame, calls) = (frames[index].native(), &self.thread.calls);
            frame.caught.set(self.catch(error));
            self.thread.unwind_frames_to(floor + index);
            calls.restore_with_nested_calls(checkpoint, frame.outer_nested_calls.get());
            if !calls.has_yield_barrier() {
                // This is a resume, and the error cancels a yield that a hook may have prepared.
                self.thread.status.set(Status::Ok);
            }
            let outcome = self.gated(|| self.run_frames(floor));
            if outcome.is_ok() || self.thread.raised.get() == Status::Yield {
                return outcome;
            }
        }
    }

    #[inline(always)]
    pub(super) fn run_frames(self, floor: usize) -> Result<()> {
        while self.thread.frame_index() >= floor {
            if self.thread.frame().is_lua()
                || self.continue_native_frame()? == Successor::Interpreter
            {
                self.interpret()?;
            }
        }
        Ok(())
    }

    /// Finishes the newest frame, a native one whose own code can no longer do so.
    #[inline(never)]
    pub(super) fn continue_native_frame(self) -> Result<Successor> {
        let frame = self.thread.frame();
        let mut status = Status::Yield;
        if frame.has(FrameFlags::PROTECTING) {
            if frame.native().caught.get().is_error() {
                status = frame.native().caught.get();
                let callee = frame.native().protected_callee.get();
                self.close_abandoned(callee, status, true)?;
                self.leave_only_error(callee, status);
            }
            let frame = self.thread.frame();
            self.stop_protecting(frame);
            if frame.native().continuation_kind.get() == ContinuationKind::Foreign {
                self.end_host_call(frame.native().outer_host_handler.get());
            }
        }
        let count = self.run_continuation(status)?;
        self.return_from_native(count)
    }

    /// The status and the context of the running function, if it is a plain continuation: `lua_getctx`.
    pub fn continuation_context(self) -> Option<(Status, isize)> {
        let frame = self.thread.frame();
        (DIALECT.runtime.has_plain_continuations && frame.has(FrameFlags::CONTINUED)).then(|| {
            let caught = frame.native().caught.get();
            (
                if caught.is_error() { caught } else { Status::Yield },
                frame.native().continuation_context.get(),
            )
        })
    }

    /// Runs the newest frame's continuation. With none, all its values are its results.
    #[inline(always)]
    pub(super) fn run_continuation(self, status: Status) -> Result<usize> {
        let frame = self.thread.frame();
        let (function, context) =
            (frame.native().continuation.get(), frame.native().continuation_context.get());
        // SAFETY: `Continuation::store` set the kind together with the function, and the host gave
        // us a foreign one to call with a state.
        unsafe {
            match frame.native().continuation_kind.get() {
                ContinuationKind::None => Ok(self.top_slot().count_from(frame.base())),
                ContinuationKind::Builtin => {
                    core::mem::transmute::<*const (), BuiltinContinuation>(function)(
                        self, status, context,
                    )
                    .map(|returns| returns.0)
                }
                ContinuationKind::Foreign if DIALECT.runtime.has_plain_continuations => {
                    frame.set(FrameFlags::CONTINUED);
                    frame.native().caught.set(status);
                    self.invoke_c_function(core::mem::transmute::<*const (), CFunction>(function))
                }
                ContinuationKind::Foreign => {
                    let function = core::mem::transmute::<*const (), ForeignContinuation>(function);
                    self.run_foreign(|| function(self.as_raw(), status.code(), context))
                }
            }
        }
    }
}
