//! Returning from a call: giving its results to the caller, as its [`Destination`] says.
//!
//! Every return goes through [`Lua::deliver`]. The interpreter, a resume and a call from C each
//! expect one kind of caller, and inline only that part of it.

use super::routines::{self, Outcome};
use super::{Continuation, Lua, Result, Returns};
use crate::object::{CallRecord, Destination, Frame, FrameFlags, Slot, Value, Wanted};

/// Neighbouring values on a stack.
#[derive(Clone, Copy)]
pub struct Values {
    pub first: Slot,
    pub count: usize,
}

impl Values {
    #[inline(always)]
    pub fn end(self) -> Slot {
        self.first.above(self.count)
    }

    #[inline(always)]
    fn first_or_nil(self) -> Value {
        if self.count > 0 { self.first.get() } else { Value::NIL }
    }
}

/// What is left to do for a caller that has been given its results. Where the call `has_yielded`, hooks
/// see what is left as an instruction of its own, as they do in the reference.
#[derive(Clone, Copy, PartialEq, Eq)]
#[must_use]
pub enum Sequel {
    /// Nothing: its instruction is done.
    NextInstruction,
    /// Its test is decided, and it takes or skips the jump that follows.
    Jump { is_taken: bool, has_yielded: bool },
    /// Its instruction runs again.
    SameInstruction { has_yielded: bool },
    /// Its concatenation has `count` values left to join.
    Concatenation { count: u16 },
    /// It is a `pcall`, which now returns in turn.
    ProtectedCall,
    /// It is native code, which waits for the interpreter to return.
    NativeCode,
}

/// Who goes on after a return.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Successor {
    /// The newest frame is a Lua one, and its op is the next to run.
    Interpreter,
    NativeCode,
}

impl Lua {
    #[inline(always)]
    pub(super) fn top_values(self, count: usize) -> Values {
        Values { first: self.top_slot().below(count), count }
    }

    /// Gives `results` to `caller`, the newest frame. The call had `record`, and its function was in
    /// the slot `function`. This neither fails nor calls anything.
    #[inline(always)]
    pub(super) fn deliver(
        self,
        caller: &Frame,
        record: CallRecord,
        function: Slot,
        results: Values,
    ) -> Sequel {
        // A resume starts the count of nested calls afresh.
        let has_yielded = || self.thread.calls.nested_calls() == 0;
        let sequel = match record.destination {
            Destination::Call | Destination::One => {
                self.deliver_to_call_instruction(record, function, results);
                return Sequel::NextInstruction;
            }
            Destination::Native => {
                self.deliver_to_native_code(record.wanted(), function, results);
                return Sequel::NativeCode;
            }
            Destination::Protected => {
                self.deliver_to_native_code(Wanted::ALL, function, results);
                return Sequel::ProtectedCall;
            }
            Destination::Register => {
                caller.base().bytes_above(record.operand.into()).set(results.first_or_nil());
                Sequel::NextInstruction
            }
            Destination::Nowhere | Destination::Cover => Sequel::NextInstruction,
            Destination::Test => Sequel::Jump {
                is_taken: results.first_or_nil().is_truthy() == (record.operand != 0),
                has_yielded: has_yielded(),
            },
            Destination::Concatenation => {
                let first = caller.lua().concatenation.get().first.at(caller.base());
                first.above(usize::from(record.operand) - 1).set(results.first_or_nil());
                Sequel::Concatenation { count: record.operand }
            }
            Destination::Again => {
                self.set_top_slot(self.thread.slot_at(caller.lua().saved_top.get()));
                Sequel::SameInstruction { has_yielded: has_yielded() }
            }
        };
        self.thread.calls.leave_nested_call();
        sequel
    }

    /// The results replace the function.
    #[inline(always)]
    pub(super) fn deliver_to_call_instruction(
        self,
        record: CallRecord,
        function: Slot,
        results: Values,
    ) {
        if record.destination == Destination::One {
            return function.set(results.first_or_nil());
        }
        let wanted = record.wanted();
        if wanted.count_or_max() <= results.count {
            function.copy_from(results.first, wanted.count_or_max());
        } else {
            function.copy_from(results.first, results.count);
            self.adjust_results(Values { first: function, ..results }, wanted);
        }
    }

    /// Pads `results`, which are in place, to as many as a call instruction wants. If it wants all,
    /// the top says where they end. Otherwise Lua code does not look at the top.
    #[inline(always)]
    pub(super) fn adjust_results(self, results: Values, wanted: Wanted) {
        if results.count < wanted.count_or_max() {
            match wanted.count() {
                Some(wanted) => results.end().clear_until(results.first.above(wanted)),
                None => self.set_top_slot(results.end()),
            }
        }
    }

    /// The results replace the function, and the top is above them.
    #[inline(always)]
    fn deliver_to_native_code(self, wanted: Wanted, function: Slot, results: Values) {
        let wanted = wanted.count().unwrap_or(results.count);
        self.set_top_slot(function.above(wanted));
        if wanted <= results.count {
            function.copy_from(results.first, wanted);
        } else {
            function.copy_from(results.first, results.count);
            function.above(results.count).clear_until(function.above(wanted));
        }
    }

    /// Does what is left for the newest frame after a delivery, and moves a Lua one to its next op.
    #[inline(never)]
    pub(super) fn follow(self, sequel: Sequel) -> Result<Successor> {
        let caller = self.thread.frame();
        match sequel {
            Sequel::NativeCode => return Ok(Successor::NativeCode),
            Sequel::ProtectedCall => return self.continue_native_frame(),
            Sequel::NextInstruction => caller.advance(1),
            Sequel::Jump { is_taken, has_yielded } => {
                if is_taken && has_yielded && self.is_hooked() {
                    caller.set(FrameFlags::TEST_YIELDED);
                }
                caller.advance(if is_taken { 1 } else { 2 });
            }
            Sequel::SameInstruction { has_yielded } => {
                if !has_yielded && self.is_hooked() {
                    caller.set(FrameFlags::HOOKS_DONE);
                }
            }
            Sequel::Concatenation { count } => {
                if routines::continue_concatenation(self, count.into())? == Outcome::DONE {
                    self.thread.frame().advance(1);
                }
            }
        }
        Ok(Successor::Interpreter)
    }

    /// Returns from the newest frame, whose base is where its caller put it.
    #[inline(always)]
    pub(super) fn leave_frame(self, results: Values) -> Result<Successor> {
        let (function, record) = (self.thread.frame().function(), self.thread.frame().record());
        let caller = self.thread.pop_frame();
        if !record.is_for_call_instruction() {
            return self.deliver_and_follow(record, function, results);
        }
        self.deliver_to_call_instruction(record, function, results);
        caller.advance(1);
        Ok(Successor::Interpreter)
    }

    #[inline(never)]
    fn deliver_and_follow(
        self,
        record: CallRecord,
        function: Slot,
        results: Values,
    ) -> Result<Successor> {
        self.follow(self.deliver(self.thread.frame(), record, function, results))
    }

    /// Returns the top `count` values from the newest frame, a native one, to any caller.
    #[inline(always)]
    pub(super) fn return_from_native(self, count: usize) -> Result<Successor> {
        self.prepare_native_return(count)?;
        self.leave_frame(self.top_values(count))
    }

    /// As [`Lua::return_from_native`], for the code that made the call with `record` and will itself
    /// do what is left.
    #[inline(always)]
    pub(super) fn finish_native_call(self, record: CallRecord, count: usize) -> Result<Sequel> {
        self.prepare_native_return(count)?;
        let function = self.thread.frame().function();
        Ok(self.deliver(self.thread.pop_frame(), record, function, self.top_values(count)))
    }

    /// Whether the newest frame, a native one, has slots to close or a hook to call as it returns.
    #[inline(always)]
    pub(super) fn has_work_before_native_return(self) -> bool {
        self.watches_returns() || self.thread.frame().has(FrameFlags::CLOSES)
    }

    #[inline(always)]
    fn prepare_native_return(self, count: usize) -> Result<()> {
        if self.has_work_before_native_return() { self.close_and_hook(count) } else { Ok(()) }
    }

    #[cold]
    fn close_and_hook(self, count: usize) -> Result<()> {
        let frame = self.thread.frame();
        if frame.has(FrameFlags::CLOSES) {
            // If a handler yields, the resume returns these values again, and closes the rest.
            Continuation::builtin(|_, _, count| Ok(Returns(count as usize)), count as isize)
                .store(frame);
            self.close_above_top(self.thread.position_of(frame.base()), true)?;
        }
        self.hook_return(self.top_values(count)).map(drop)
    }
}
