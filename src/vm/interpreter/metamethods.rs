//! Calls of metamethods from the middle of an op.
//!
//! Hosts bind the properties and operators of their objects this way, so it is as short as a call
//! instruction. The op has found the metamethod, and put it and its arguments above the registers.

use super::machine::{Exit, Machine, Then};
use super::{native, returns};
use crate::object::{CallRecord, Destination, Event, Gc, Prototype, Slot, Value};
use crate::vm::delivery::Successor;
use crate::vm::routines::{self, Outcome};
use crate::vm::{Lua, Result};

/// What an op does with the result of its metamethod.
trait Purpose {
    const ARGUMENTS: usize;
    fn record(machine: Machine) -> CallRecord;
}

/// The result of a call with two arguments goes to the register `a`.
struct ForResult;

impl Purpose for ForResult {
    const ARGUMENTS: usize = 2;

    #[inline(always)]
    fn record(machine: Machine) -> CallRecord {
        CallRecord::for_register(machine.destination())
    }
}

/// The call of a `__newindex`.
struct ForAssignment;

impl Purpose for ForAssignment {
    const ARGUMENTS: usize = 3;

    #[inline(always)]
    fn record(_: Machine) -> CallRecord {
        CallRecord::new(Destination::Nowhere, 0)
    }
}

/// The test takes its jump if the truth of the result is `EXPECTED`.
struct ForTest<const EXPECTED: bool>;

impl<const EXPECTED: bool> Purpose for ForTest<EXPECTED> {
    const ARGUMENTS: usize = 2;

    #[inline(always)]
    fn record(_: Machine) -> CallRecord {
        CallRecord::new(Destination::Test, EXPECTED.into())
    }
}

/// The call of a `__close`, after which the op runs again.
struct ForClosing;

impl Purpose for ForClosing {
    const ARGUMENTS: usize = 2;

    #[inline(always)]
    fn record(_: Machine) -> CallRecord {
        CallRecord::new(Destination::Again, 0)
    }
}

/// The metamethod of `object` for `event`, or nil. Nothing anchors it, so it goes straight to a slot.
#[inline(always)]
pub fn handler_of(machine: Machine<impl Then>, object: Value, event: Event) -> Value {
    let mut lua = machine.lua;
    // SAFETY: as said above.
    unsafe { lua.inspect(object).metamethod_or_nil(event).assume_anchored() }
}

/// Calls `a = handler(left, right)`.
#[inline(always)]
pub fn call_for_result(machine: Machine, handler: Value, left: Value, right: Value) -> Exit {
    call::<ForResult, _>(machine, [handler, left, right])
}

/// Calls `handler(object, key, value)`.
#[inline(always)]
pub fn call_for_assignment(machine: Machine, call_values: [Value; 4]) -> Exit {
    call::<ForAssignment, _>(machine, call_values)
}

/// Tests by `handler(left, right)`.
#[inline(always)]
pub fn call_for_test(machine: Machine, call_values: [Value; 3], expected: bool) -> Exit {
    if expected {
        call::<ForTest<true>, _>(machine, call_values)
    } else {
        call::<ForTest<false>, _>(machine, call_values)
    }
}

/// Closes the newest variable that is to be closed. The op needs the values below `top`, which is not
/// above the registers.
#[inline(always)]
pub fn call_for_closing(machine: Machine, top: Slot) -> Exit {
    let (lua, thread) = (machine.lua, machine.lua.thread);
    let object = lua.take_slot_to_close(0).map_or(Value::NIL, Slot::get);
    thread.frame().lua().saved_top.set(thread.position_of(top));
    call::<ForClosing, _>(machine, [handler_of(machine, object, Event::Close), object, Value::NIL])
}

/// Puts a metamethod and its arguments above the registers, and calls it. The stack's spare slots make
/// sure of the room.
#[inline(always)]
fn call<P: Purpose, const N: usize>(machine: Machine, call_values: [Value; N]) -> Exit {
    let function = machine.base.bytes_above(machine.closure().prototype.frame_bytes());
    let prototype = call_values[0].as_lua_closure().map(|closure| closure.prototype);
    (0..N).for_each(|index| function.above(index).set(call_values[index]));
    match prototype {
        Some(prototype) => machine.divert_with((function, prototype), call_lua_function::<P>),
        None => machine.divert_with(function, call_c_function::<P>),
    }
}

#[inline(always)]
fn needs_routine(lua: Lua) -> bool {
    lua.watches_calls() || !lua.can_nest()
}

#[inline(always)]
fn call_lua_function<P: Purpose>(
    machine: Machine,
    (function, prototype): (Slot, Gc<Prototype>),
) -> Exit {
    let (lua, base, record) = (machine.lua, function.above(1), P::record(machine));
    let (caller, entry) = (lua.thread.frame(), prototype.entry());
    if !needs_routine(lua)
        && lua.has_room(base, prototype.frame_bytes())
        && let Some(frame) = lua.thread.push_frame()
    {
        caller.set_op(machine.op().into());
        lua.thread.calls.enter_nested_call();
        frame.set_record(record);
        frame.start_lua_call(base, P::ARGUMENTS, prototype);
        return machine.enter(base, entry);
    }
    machine.divert_with(function, by_routine::<P>)
}

#[inline(always)]
fn call_c_function<P: Purpose>(machine: Machine, function: Slot) -> Exit {
    let (lua, record) = (machine.lua, P::record(machine));
    let callee = function.get().without_closure().as_light_c_function();
    let end = function.above(1 + P::ARGUMENTS);
    let Some(callee) = callee
        .filter(|_| !needs_routine(lua) && native::try_push_frame(machine, function, end, record))
    else {
        return machine.divert_with(function, by_routine::<P>);
    };
    lua.thread.calls.enter_nested_call();
    let Ok(count) = lua.invoke_c_function(callee) else { return Exit::Error };
    if lua.has_work_before_native_return() {
        return native::close_hook_and_return(lua, count);
    }
    // Only the operand is read back, so that the kind of delivery is known here.
    let frame = lua.thread.frame();
    let (record, function) =
        (CallRecord { operand: frame.record().operand, ..record }, frame.function());
    returns::deliver_and_go_on(machine, record, function, lua.top_values(count))
}

#[inline(always)]
fn by_routine<P: Purpose>(machine: Machine, function: Slot) -> Exit {
    #[inline(never)]
    fn call_and_follow(lua: Lua, arguments: usize, record: CallRecord) -> Result<Successor> {
        match routines::call_metamethod(lua, arguments, record)? {
            Outcome::Called => Ok(Successor::Interpreter),
            Outcome::Done(sequel) => lua.follow(sequel),
        }
    }
    machine.save();
    machine.lua.set_top_slot(function.above(1 + P::ARGUMENTS));
    returns::hand_over(machine.lua, call_and_follow(machine.lua, P::ARGUMENTS, P::record(machine)))
}
