//! Calls, tail calls and returns of any kind, with hooks.

use super::{Outcome, close};
use crate::dialect::DIALECT;
use crate::object::{CallRecord, Frame, FrameFlags, Gc, Prototype, Slot, Wanted};
use crate::vm::call::Begun;
use crate::vm::delivery::{Successor, Values};
use crate::vm::{HookMask, Lua, Result};

/// What a return or a tail call must undo before it gives up its frame.
///
/// The low bit says whether there may be variables to close. The rest is the number of slots that a
/// vararg function copied above its arguments when it started: itself and its fixed parameters.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Epilogue(pub u16);

impl Epilogue {
    pub const EMPTY: Self = Self(0);

    pub fn new(prototype: Gc<Prototype>, closes: bool) -> Self {
        let copied = if prototype.is_vararg() { u16::from(prototype.parameters) + 1 } else { 0 };
        Self(copied << 1 | u16::from(closes))
    }

    #[inline(always)]
    pub fn closes(self) -> bool {
        self.0 & 1 != 0
    }

    /// Closes the upvalues of `frame`, moves its `base` back to where its caller put it, and gives that.
    #[inline(always)]
    pub fn run(self, lua: Lua, frame: &Frame, base: Slot) -> Slot {
        if self.closes() {
            lua.close_upvalues(base);
        }
        self.restore_base(frame, base)
    }

    /// The second part of [`Epilogue::run`]: undoes the move of a vararg function's parameters.
    #[inline(always)]
    pub fn restore_base(self, frame: &Frame, base: Slot) -> Slot {
        let copied = usize::from(self.0 >> 1);
        if copied == 0 {
            return base;
        }
        let original = base.below(copied + frame.lua().arguments.get() as usize);
        frame.set_base(original);
        original
    }
}

/// Calls `function` with the arguments up to `end`. `record` is that of a call instruction.
#[inline(never)]
pub fn call(lua: Lua, function: Slot, end: Slot, record: CallRecord) -> Result<Outcome> {
    lua.set_top_slot(end);
    match lua.begin_call(function, record)? {
        Begun::Lua => Ok(Outcome::Called),
        Begun::Native(count) => lua.finish_native_call(record, count).map(|_| Outcome::DONE),
    }
}

/// As [`call`], but a Lua function takes over the newest frame. A native one is called as usual, and
/// the return that follows passes its results on.
#[inline(never)]
pub fn tail_call(lua: Lua, function: Slot, end: Slot, epilogue: Epilogue) -> Result<Outcome> {
    lua.set_top_slot(end);
    let is_function = function.get().is_function();
    let function = if is_function { function } else { lua.insert_call_handlers(function)? };
    let Some(prototype) = function.get().as_lua_closure().map(|closure| closure.prototype) else {
        let record = CallRecord::for_call_instruction(Wanted::ALL);
        return call(
            lua,
            function,
            lua.top_slot(),
            if is_function { record } else { record.through_handlers() },
        );
    };
    let mut function = lua.ensure_room(function, 1 + prototype.frame_bytes() / Slot::SIZE)?;
    if DIALECT.runtime.shows_tail_calls_as_levels && lua.hook_mask().contains(HookMask::CALL) {
        function = lua.hook_call_before_tail(function, prototype)?;
    }
    let (frame, count) = (lua.thread.frame(), lua.top_slot().count_from(function));
    let base = epilogue.run(lua, frame, frame.base());
    base.below(1).copy_from(function, count);
    lua.set_top_slot(base.above(count - 1));
    mark_tail_call(frame);
    lua.enter_lua_function(frame, base, prototype).map(|()| Outcome::Called)
}

/// Records that `frame` now belongs to a function that its own called in tail position.
#[inline(always)]
pub fn mark_tail_call(frame: &Frame) {
    if DIALECT.runtime.shows_tail_calls_as_levels {
        let replaced = &frame.lua().replaced_calls;
        replaced.set(if frame.has(FrameFlags::TAIL) { replaced.get() + 1 } else { 1 });
    }
    frame.set(FrameFlags::TAIL);
}

/// Returns `results` from the newest frame. Unlike the other routines it says who goes on, since
/// that is no longer this frame: it is the caller, or a `__close` handler that must run first.
#[inline(never)]
pub fn return_values(lua: Lua, mut results: Values, epilogue: Epilogue) -> Result<Successor> {
    if epilogue.closes() {
        if close(lua, lua.thread.frame().base(), results.end())? == Outcome::Called {
            return Ok(Successor::Interpreter);
        }
        results = lua.top_values(results.count);
    }
    if lua.watches_returns() {
        results = lua.hook_return(results)?;
    }
    epilogue.run(lua, lua.thread.frame(), lua.thread.frame().base());
    lua.leave_frame(results)
}
