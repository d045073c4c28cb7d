//! Resuming, yielding and resetting threads.
//!
//! A yield unwinds the native stack like an error, and leaves the frames as they are. The next resume
//! finishes them one by one: Lua frames in the interpreter, native ones by their continuations.

use core::num::NonZero;

use super::delivery::Successor;
use super::depth::weighed;
use super::{Continuation, DEEPEST_NESTING, Error, Lua, Result};
use crate::dialect::{DIALECT, Lua52, before, since};
use crate::object::{
    CallRecord, ContinuationKind, Destination, FrameFlags, HiddenFrame, Status, Value, Wanted,
};

/// The greatest depth of C calls at which a coroutine may start to run.
const DEEPEST_RESUME: u16 = if since(Lua52) { DEEPEST_NESTING - 1 } else { DEEPEST_NESTING };

/// How a resume ended.
#[derive(Clone, Copy)]
pub struct Resumption {
    pub status: Status,
    /// How many values were yielded or returned. They are on top of the coroutine's stack.
    pub count: usize,
}

/// What the caller of [`Lua::prepare_yield`] must do.
#[derive(Clone, Copy, PartialEq, Eq)]
#[must_use]
pub enum Suspension {
    /// Leave with [`Lua::suspend`].
    Now,
    /// Return as usual: it is a hook, and the interpreter yields afterwards.
    AfterHook,
}

impl Lua {
    #[inline]
    pub fn status(self) -> Status {
        self.thread.status.get()
    }

    /// Whether it has a call in progress, running or not.
    #[inline]
    pub fn has_frames(self) -> bool {
        self.thread.frame_index() > 0
    }

    #[inline]
    pub fn is_yieldable(self) -> bool {
        let calls = &self.thread.calls;
        let is_idle = DIALECT.runtime.yield_hides_frame && !calls.is_protected();
        !calls.has_yield_barrier()
            && !is_idle
            && (DIALECT.runtime.has_continuations || calls.nested_calls() == 0)
    }

    /// Starts or continues this thread with its top `arguments` values: `lua_resume`.
    #[inline(always)]
    pub fn resume(self, from: Option<Self>, arguments: usize) -> Resumption {
        let thread = self.awake().thread;
        let depth = from.map_or_else(|| thread.calls.native_depth(), Self::depth) + 1;
        if (self.status() != Status::Yield || weighed(depth) > DEEPEST_RESUME)
            && let Some(refusal) = self.refuse_resume(arguments, weighed(depth))
        {
            return refusal;
        }
        if let Some(from) = from {
            thread.resumer.set(Some(from.thread));
        }
        let outcome = thread.calls.while_resumed(
            depth,
            #[inline(always)]
            || {
                self.catch_for_frames(1, move || {
                    self.restart(arguments)?;
                    self.run_frames(1)
                })
            },
        );
        thread.resumer.set(None);

        let status = match outcome {
            Ok(()) => Status::Ok,
            Err(_) if self.is_closing_itself() => self.close_thread(from),
            Err(error) => self.catch(error),
        };
        if status == Status::Yield {
            return Resumption { status, count: thread.yielded.get() as usize };
        }
        if status.is_error() {
            self.die(status);
        }
        Resumption { status, count: self.top_slot().count_from(self.thread.frame().base()) }
    }

    /// Makes a resume that names no resumer take `from` for it: `lua_setlevel`.
    pub fn inherit_depth(self, from: Self) {
        if !self.thread.is_in_call() {
            self.awake().thread.calls.set_native_depth(from.depth());
            self.thread.resumer.set(Some(from.thread));
        }
    }

    /// The frames stay, for a traceback. So does a copy of the error, for whoever closes the thread.
    #[cold]
    fn die(self, status: Status) {
        self.thread.status.set(status);
        self.thread.calls.set_allows_hooks(true);
        self.push_error_value(self.top_slot().below(1).get());
    }

    #[inline(never)]
    fn refuse_resume(self, arguments: usize, depth: u16) -> Option<Resumption> {
        let message = match self.status() {
            Status::Ok if self.has_frames() => "cannot resume non-suspended coroutine",
            Status::Ok if self.top_slot().count_from(self.thread.frame().base()) <= arguments => {
                "cannot resume dead coroutine"
            }
            Status::Ok | Status::Yield if depth > DEEPEST_RESUME => "C stack overflow",
            Status::Ok | Status::Yield => return None,
            _ => "cannot resume dead coroutine",
        };
        self.set_top_slot(self.top_slot().below(arguments));
        let (status, message) = match self.heap().string(message.as_bytes()) {
            Ok(message) => (Status::Runtime, Some(message)),
            Err(_) => (Status::Memory, self.heap().roots.out_of_memory.get()),
        };
        self.push_error_value(message.into());
        Some(Resumption { status, count: 1 })
    }

    #[inline(always)]
    fn restart(self, arguments: usize) -> Result<()> {
        if self.thread.status.replace(Status::Ok) == Status::Ok {
            return self.run_call(self.top_slot().below(arguments + 1), Wanted::ALL);
        }
        let frame = self.thread.frame();
        if frame.is_lua() || DIALECT.runtime.yield_hides_frame && frame.is_cover() {
            self.return_to_hooked_frame();
            return Ok(());
        }
        if DIALECT.runtime.yield_hides_frame
            && let Some(hidden) = self.thread.hidden_frame.take()
        {
            frame.move_native_base(self.thread.slot_at(hidden.real_base.get()));
        }
        let has_continuation = frame.native().continuation_kind.get() != ContinuationKind::None;
        let count =
            if has_continuation { self.run_continuation(Status::Yield)? } else { arguments };
        match self.return_from_native(count)? {
            Successor::Interpreter => self.interpret(),
            Successor::NativeCode => Ok(()),
        }
    }

    /// Records that the newest frame yields its top `count` values. A hook can yield none.
    #[inline]
    pub fn prepare_yield(self, count: usize, continuation: Continuation) -> Result<Suspension> {
        if !self.is_yieldable() || !self.thread.calls.is_protected() {
            return Err(self.yield_error());
        }
        self.thread.status.set(Status::Yield);
        let frame = self.thread.frame();
        if frame.is_lua() {
            return Ok(Suspension::AfterHook);
        }
        self.thread.yielded.set(count as u32);
        continuation.store(frame);
        Ok(Suspension::Now)
    }

    #[cold]
    fn yield_error(self) -> Error {
        let is_coroutine = !self.is_main_thread() && self.thread.calls.has_yield_barrier();
        self.runtime_error(if before(Lua52) {
            "attempt to yield across metamethod/C-call boundary"
        } else if is_coroutine {
            "attempt to yield across a C-call boundary"
        } else {
            "attempt to yield from outside a coroutine"
        })
    }

    /// Leaves a native function that has prepared a yield.
    #[inline(always)]
    pub fn suspend(self) -> Error {
        if DIALECT.runtime.yield_hides_frame {
            let (thread, frame) = (self.thread, self.thread.frame());
            let (index, real_base) =
                (thread.frame_index() as u32, thread.position_of(frame.base()));
            thread
                .hidden_frame
                .set(NonZero::new(real_base).map(|real_base| HiddenFrame { index, real_base }));
            frame.move_native_base(self.top_slot().below(thread.yielded.get() as usize));
        }
        self.send(Status::Yield)
    }

    /// Yields the top `count` values from a builtin.
    #[inline]
    pub fn yield_values(self, count: usize) -> Error {
        self.prepare_yield(count, Continuation::NONE).err().unwrap_or_else(|| self.suspend())
    }

    /// Leaves a Lua frame whose hook has prepared a yield, before its current instruction.
    pub(super) fn suspend_hooked_frame(self) -> Error {
        let frame = self.thread.frame();
        frame.set(FrameFlags::HOOKS_DONE);
        frame.lua().saved_top.set(self.thread.position_of(self.top_slot()));
        self.thread.yielded.set(0);
        self.cover_registers();
        if DIALECT.runtime.yield_hides_frame {
            self.push_spare(Value::NIL);
            let cover = match self.push_frame() {
                Ok(cover) => cover,
                Err(error) => return error,
            };
            cover.start_native_frame(self.top_slot(), 0, CallRecord::new(Destination::Cover, 0));
        }
        self.send(Status::Yield)
    }

    fn return_to_hooked_frame(self) {
        let frame = if self.thread.frame().is_cover() {
            self.thread.pop_frame()
        } else {
            self.thread.frame()
        };
        self.set_top_slot(self.thread.slot_at(frame.lua().saved_top.get()));
    }

    /// Empties the thread and closes its variables: `lua_closethread`. If that gives an error status,
    /// the error is left on the stack.
    pub fn close_thread(self, from: Option<Self>) -> Status {
        self.awake().forget_native_calls();
        self.thread.calls.set_native_depth(from.map_or(0, Self::depth));
        self.thread.resumer.set(from.map(|from| from.thread));
        let status = self.reset(self.status());
        self.thread.resumer.set(None);
        self.thread.calls.set_native_depth(0);
        status
    }

    /// Leaves a running coroutine for its resume, which closes it. A finalizer or a reader function
    /// cannot be left like that, and gets the error.
    #[cold]
    pub fn close_itself(self) -> Error {
        let status = if self.is_protected() { Status::Closing } else { Status::Runtime };
        self.unwind_with(status, &"cannot close a running coroutine")
    }

    /// As [`Lua::close_thread`], for a thread that has stopped with `status`.
    pub(super) fn reset(self, status: Status) -> Status {
        let thread = self.thread;
        thread.unwind_frames_to(0);
        thread.hidden_frame.set(None);
        thread.frame().clear(FrameFlags::CLOSES);
        thread.status.set(Status::Ok);
        thread.message_handler.set(0);
        let status = if status.is_error() { status } else { Status::Ok };
        let status = self.close_despite_errors(1, status);
        if status.is_error() {
            self.leave_only_error(1, status);
        } else {
            self.set_top_slot(thread.slot_at(1));
        }
        thread.shrink(self.memory());
        status
    }
}
