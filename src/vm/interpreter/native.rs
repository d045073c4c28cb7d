//! Calls from the interpreter to builtins and C functions.

use core::ptr::NonNull;

use super::machine::{Exit, Machine, Then};
use super::metamethods::handler_of;
use super::tables::Handlers;
use super::{calls, returns};
use crate::dialect::DIALECT;
use crate::object::{CallRecord, Event, NATIVE_SLOTS, Op, Slot, optimization_barrier, unlikely};
use crate::sys::convention::in_registers;
use crate::vm::delivery::Values;
use crate::vm::{Arguments, Lua, Result, Results, Shortcut, routines};

in_registers!(
    /// The rest of a call's handler, for one builtin. Its last argument says where the arguments of
    /// the call end.
    pub type BuiltinHandler = fn(Lua, Slot, NonNull<Op>, &'static Handlers, Slot) -> Exit;
);

/// Calls `a`, which is not a Lua function, with the arguments up to `end`.
#[inline(always)]
pub fn call(machine: Machine<impl Then>, end: Slot) -> Exit {
    match machine.a().get().as_library_function() {
        Some(builtin) => machine.jump_to(builtin.handler, end),
        None => machine.divert_with(end, call_other),
    }
}

#[inline(always)]
fn call_other(machine: Machine, end: Slot) -> Exit {
    let callee = machine.a().get();
    let function = callee.without_closure();
    if let Some(function) = function.as_light_c_function() {
        in_frame(
            machine,
            end,
            #[inline(always)]
            |lua| lua.invoke_c_function(function),
        )
    } else if let Some(builtin) = function.as_builtin() {
        machine.jump_to(builtin.handler, end)
    } else {
        machine.divert_with(end, call_object)
    }
}

/// Calls the `__call` of `a`, which becomes its first argument.
#[inline(always)]
fn call_object(machine: Machine, end: Slot) -> Exit {
    let function = machine.a();
    let handler = handler_of(machine, function.get(), Event::Call);
    if !handler.is_function() || !machine.lua.has_room(end, Slot::SIZE) {
        return machine.divert_with(end, calls::call_any);
    }
    let mut slot = end;
    while slot > function {
        slot.set(slot.below(1).get());
        slot = slot.below(1);
        optimization_barrier();
    }
    function.set(handler);
    if DIALECT.runtime.counted_call_handlers.is_some() {
        function.set_spare_word(1);
        return machine.divert_with(end.above(1), call_counted_handler);
    }
    machine.divert_with(end.count_from(function), calls::call_with)
}

/// Calls the handler that has taken the place of an object, in a frame that knows of that.
#[inline(always)]
fn call_counted_handler(machine: Machine, end: Slot) -> Exit {
    let (function, record) = (machine.a(), machine.record().through_handlers());
    let base = function.above(1);
    if let Some(prototype) = function.get().as_lua_closure().map(|closure| closure.prototype) {
        if calls::try_push_frame(machine, prototype, end.count_from(base), record) {
            return machine.enter(base, prototype.entry());
        }
    } else if let Some(callee) = function.get().without_closure().as_light_c_function()
        && try_push_frame(machine, function, end, record)
    {
        return finish_frame(machine, machine.lua.invoke_c_function(callee));
    }
    machine.divert_with(end, |machine, end| {
        machine.run(|machine| {
            routines::call(machine.lua, machine.a(), end, machine.record().through_handlers())
        })
    })
}

in_registers!(
    #[inline(never)]
    pub fn call_builtin_in_frame(
        lua: Lua,
        base: Slot,
        op: NonNull<Op>,
        handlers: &'static Handlers,
        end: Slot,
    ) -> Exit {
        let machine = Machine::new(lua, base, op, handlers);
        let callee = machine.a().get();
        let Some(builtin) = callee.without_closure().as_builtin() else {
            return machine.divert_with(end, calls::call_any);
        };
        in_frame(
            machine,
            end,
            #[inline(always)]
            |lua| builtin.run(lua).map(|returns| returns.0),
        )
    }
);

/// Pushes a native frame for the call, runs `body` in it, and returns from it.
#[inline(always)]
fn in_frame(machine: Machine, end: Slot, body: impl FnOnce(Lua) -> Result<usize>) -> Exit {
    let lua = machine.lua;
    if !try_push_frame(machine, machine.a(), end, machine.record()) {
        return machine.divert_with(end, calls::call_any);
    }
    finish_frame(machine, body(lua))
}

/// Returns from the newest frame, whose native function has given this many results.
#[inline(always)]
fn finish_frame(machine: Machine, outcome: Result<usize>) -> Exit {
    let (lua, Ok(count)) = (machine.lua, outcome) else { return Exit::Error };
    if lua.has_work_before_native_return() {
        return close_hook_and_return(lua, count);
    }
    let frame = lua.thread.frame();
    returns::to_call_instruction(machine, frame.record(), frame.function(), lua.top_values(count))
}

/// Pushes a native frame for `function` and the arguments up to `end`, if there is room for it.
#[inline(always)]
pub fn try_push_frame(machine: Machine, function: Slot, end: Slot, record: CallRecord) -> bool {
    let (lua, base) = (machine.lua, function.above(1));
    let caller = lua.thread.frame();
    let frame =
        if lua.has_room(end, NATIVE_SLOTS * Slot::SIZE) { lua.thread.push_frame() } else { None };
    caller.set_op(machine.op().into());
    let Some(frame) = frame else { return false };
    frame.start_native_call(base, end.count_from(base), record);
    lua.set_top_slot(end);
    true
}

in_registers!(
    #[cold]
    #[inline(never)]
    pub fn close_hook_and_return(lua: Lua, count: usize) -> Exit {
        returns::hand_over(lua, lua.return_from_native(count))
    }

    pub fn try_shortcut<S: Shortcut>(
        lua: Lua,
        base: Slot,
        op: NonNull<Op>,
        handlers: &'static Handlers,
        end: Slot,
    ) -> Exit {
        let machine: Machine = Machine::new(lua, base, op, handlers);
        let target = machine.a();
        let Some(results) = S::attempt(Arguments { lua, first: target.above(1), end }) else {
            unlikely();
            return machine.jump_to(call_builtin_in_frame, end);
        };
        let count = results.store_wanted(target, machine.record().wanted().count_or_max());
        lua.adjust_results(Values { first: target, count }, machine.record().wanted());
        machine.refreshed().next()
    }
);
