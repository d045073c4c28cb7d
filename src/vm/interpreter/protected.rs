//! `pcall` and `xpcall` of a Lua function, made without leaving the interpreter.
//!
//! The builtin gets the frame that its body would have, marked as `PROTECTING`, and the function a
//! frame above that. An error or a yield then finds the same frames as if the body had run.

use core::ptr::NonNull;

use super::machine::{Exit, Machine};
use super::native::call_builtin_in_frame;
use super::returns;
use super::tables::Handlers;
use crate::dialect::{Lua52, before};
use crate::object::{CallRecord, Destination, Frame, Op, Slot, Status};
use crate::sys::convention::in_registers;
use crate::vm::delivery::Values;
use crate::vm::{Continuation, Lua, Result, Returns};

in_registers!(
    pub fn pcall_shortcut(
        lua: Lua,
        base: Slot,
        op: NonNull<Op>,
        handlers: &'static Handlers,
        end: Slot,
    ) -> Exit {
        push_both_frames::<false>(Machine::new(lua, base, op, handlers), end)
    }

    pub fn xpcall_shortcut(
        lua: Lua,
        base: Slot,
        op: NonNull<Op>,
        handlers: &'static Handlers,
        end: Slot,
    ) -> Exit {
        push_both_frames::<true>(Machine::new(lua, base, op, handlers), end)
    }
);

#[inline(always)]
fn push_both_frames<const HAS_HANDLER: bool>(machine: Machine, end: Slot) -> Exit {
    let (lua, thread, first) = (machine.lua, machine.lua.thread, machine.a().above(1));
    let callee = first.above(HAS_HANDLER.into());
    let base = callee.above(1);
    let is_usual = base <= end && (!HAS_HANDLER || callee.get().is_function()) && lua.can_nest();
    // Only an interpreter that a protected call or a resume started can catch errors itself.
    let is_usual = is_usual && thread.calls.is_catching();
    let prototype =
        first.get().as_lua_closure().filter(|_| is_usual).map(|closure| closure.prototype);
    let Some(prototype) = prototype.filter(|prototype| lua.has_room(base, prototype.frame_bytes()))
    else {
        return machine.jump_to(call_builtin_in_frame, end);
    };
    machine.save();
    let Some((own, frame)) = thread.push_two_frames() else {
        return machine.jump_to(call_builtin_in_frame, end);
    };

    let function = first.get();
    first.set(callee.get());
    callee.set(function);
    start_protected_call(lua, own, first, machine.record(), HAS_HANDLER);

    frame.set_record(CallRecord::new(Destination::Protected, 0));
    // The `xpcall` of 5.1 passes no arguments.
    let count = if HAS_HANDLER && before(Lua52) { 0 } else { end.count_from(base) };
    frame.start_lua_call(base, count, prototype);
    machine.enter(base, prototype.entry())
}

/// Makes `own` the frame of a protected call that was called with `record`. Its arguments start at `first`,
/// with any handler before the function.
#[inline(always)]
pub fn start_protected_call(
    lua: Lua,
    own: &Frame,
    first: Slot,
    record: CallRecord,
    has_handler: bool,
) {
    own.start_native_frame(first, 2, record);
    let handler = if has_handler { lua.thread.position_of(first) } else { 0 };
    let continuation = Continuation::builtin(finish_protected_call, has_handler.into());
    lua.start_protecting(own, first.above(has_handler.into()), handler, continuation);
    lua.thread.calls.enter_nested_call();
}

/// Returns from the function and from the protected call around it.
#[inline(always)]
pub fn succeed(machine: Machine, results: Values) -> Exit {
    let own = machine.lua.thread.pop_frame();
    machine.lua.stop_protecting(own);
    // The slot below the results belongs to the frame that has just ended.
    let results = Values { first: results.first.below(1), count: results.count + 1 };
    results.first.set(true);
    returns::to_call_instruction(machine, own.record(), own.function(), results)
}

/// Gives the results of `pcall` or `xpcall`, whose frame has `skipped` values below those of the call.
pub fn finish_protected_call(lua: Lua, status: Status, skipped: isize) -> Result<Returns> {
    lua.push(false);
    let first = lua.thread.frame().base().above(skipped as usize);
    let count = lua.top_slot().count_from(first);
    (1..count).rev().for_each(|index| first.above(index).set(first.above(index - 1).get()));
    first.set(!status.is_error());
    Ok(Returns(count))
}
