//! Ops that call Lua functions.

use super::machine::{Exit, Machine, Then};
use super::native;
use crate::object::{CallRecord, Gc, Prototype, Slot};
use crate::vm::routines::{self, Epilogue, mark_tail_call};

#[inline(always)]
pub fn call(machine: Machine<impl Then>) -> Exit {
    call_with(machine, machine.argument_count())
}

#[inline(always)]
pub fn call_open(machine: Machine<impl Then>) -> Exit {
    call_with(machine, machine.lua.top_slot().count_from(machine.a()) - 1)
}

/// Calls `a` with the `count` values above it, and the op's record.
#[inline(always)]
pub fn call_with(machine: Machine<impl Then>, count: usize) -> Exit {
    let base = machine.a().above(1);
    let Some(closure) = machine.a().get().as_lua_closure() else {
        return native::call(machine, base.above(count));
    };
    let prototype = closure.prototype;
    if try_push_frame(machine, prototype, count, machine.record()) {
        return machine.enter(base, prototype.entry());
    }
    machine.divert_with(base.above(count), call_any)
}

/// Pushes a frame for the Lua function in `a` and its `count` arguments, if there is room for it.
#[inline(always)]
pub fn try_push_frame(
    machine: Machine<impl Then>,
    prototype: Gc<Prototype>,
    count: usize,
    record: CallRecord,
) -> bool {
    let (lua, base) = (machine.lua, machine.a().above(1));
    if !lua.has_room(base, prototype.frame_bytes()) {
        return false;
    }
    let caller = lua.thread.frame();
    let Some(frame) = lua.thread.push_frame() else { return false };
    caller.set_op(machine.op().into());
    frame.set_record(record);
    frame.start_lua_call(base, count, prototype);
    true
}

/// Calls any value, with hooks, and makes room if there is none.
#[inline(always)]
pub fn call_any(machine: Machine<impl Then>, end: Slot) -> Exit {
    machine.run(|machine| routines::call(machine.lua, machine.a(), end, machine.record()))
}

/// A native function is called as usual, and the return that follows passes its results on.
#[inline(always)]
pub fn tail_call(machine: Machine<impl Then>, end: Slot, epilogue: Epilogue) -> Exit {
    let (lua, function) = (machine.lua, machine.a());
    let prototype = match function.get().as_lua_closure() {
        Some(closure) if lua.has_room(machine.base, closure.prototype.frame_bytes()) => {
            closure.prototype
        }
        None if function.get().is_c_function() => return native::call(machine, end),
        _ => return machine.divert_rarely(tail_call_any),
    };
    let (frame, count) = (lua.thread.frame(), end.count_from(function));
    let base = epilogue.run(lua, frame, machine.base);
    base.below(1).copy_from(function, count);
    mark_tail_call(frame);
    frame.start_lua_call(base, count - 1, prototype);
    machine.enter(base, prototype.entry())
}

/// As [`call_any`], in tail position.
#[inline(always)]
pub fn tail_call_any(machine: Machine<impl Then>) -> Exit {
    machine.run(|machine| {
        routines::tail_call(machine.lua, machine.a(), machine.arguments_end(), machine.epilogue())
    })
}
