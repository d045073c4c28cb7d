//! Calls of metamethods from the middle of an op.
//!
//! Hosts bind the properties and operators of their objects this way, so it is as short as a call
//! instruction.

use super::machine::{Exit, Machine, Then};
use super::{native, returns};
use crate::dialect::{Lua55, since};
use crate::object::{CFunction, CallRecord, Destination, Event, Gc, Prototype, Slot, Value};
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
    /// Before 5.5 nil stands for no error.
    const ARGUMENTS: usize = if since(Lua55) { 1 } else { 2 };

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

/// A metamethod and its arguments, above the registers. The stack's spare slots make sure of the room.
/// Each value is stored as soon as it is known, so that the op need not save registers.
#[must_use]
pub struct MetamethodCall {
    machine: Machine,
    handler: Value,
    function: Slot,
    arguments: usize,
}

impl MetamethodCall {
    #[inline(always)]
    pub fn new(machine: Machine, handler: Value, first_argument: Value) -> Self {
        let function = machine.base.bytes_above(machine.closure().prototype.frame_bytes());
        function.set(handler);
        Self { machine, handler, function, arguments: 0 }.with(first_argument)
    }

    #[inline(always)]
    pub fn with(self, argument: Value) -> Self {
        self.function.above(1 + self.arguments).set(argument);
        Self { arguments: self.arguments + 1, ..self }
    }

    /// The result goes to the register `a`.
    #[inline(always)]
    pub fn for_result(self) -> Exit {
        self.start::<ForResult>()
    }

    #[inline(always)]
    pub fn for_assignment(self) -> Exit {
        self.start::<ForAssignment>()
    }

    /// The op takes its jump if the truth of the result is `expected`.
    #[inline(always)]
    pub fn for_test(self, expected: bool) -> Exit {
        if expected { self.start::<ForTest<true>>() } else { self.start::<ForTest<false>>() }
    }

    #[inline(always)]
    fn start<P: Purpose>(self) -> Exit {
        let Self { machine, handler, function, arguments } = self;
        debug_assert_eq!(arguments, P::ARGUMENTS);
        if machine.lua.watches_calls() || !machine.lua.can_nest() {
            return machine.divert_with(function, by_routine::<P>);
        }
        if let Some(closure) = handler.as_lua_closure() {
            return machine.divert_with((function, closure.prototype), call_lua_function::<P>);
        }
        match handler.without_closure().as_light_c_function() {
            Some(callee) => machine.divert_with((function, callee), call_c_function::<P>),
            None => machine.divert_with(function, by_routine::<P>),
        }
    }
}

/// Closes the newest variable that is to be closed. The op needs the values below `top`, which is not
/// above the registers.
#[inline(always)]
pub fn call_for_closing(machine: Machine, top: Slot) -> Exit {
    let (lua, thread) = (machine.lua, machine.lua.thread);
    let object = lua.take_slot_to_close(0).map_or(Value::NIL, Slot::get);
    thread.frame().lua().saved_top.set(thread.position_of(top));
    let handler = handler_of(machine, object, Event::Close);
    let call = MetamethodCall::new(machine, handler, object);
    (if ForClosing::ARGUMENTS == 1 { call } else { call.with(Value::NIL) }).start::<ForClosing>()
}

#[inline(always)]
fn call_lua_function<P: Purpose>(
    machine: Machine,
    (function, prototype): (Slot, Gc<Prototype>),
) -> Exit {
    let (lua, base, record) = (machine.lua, function.above(1), P::record(machine));
    let (caller, entry) = (lua.thread.frame(), prototype.entry());
    if lua.has_room(base, prototype.frame_bytes())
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
fn call_c_function<P: Purpose>(machine: Machine, (function, callee): (Slot, CFunction)) -> Exit {
    let (lua, record, end) = (machine.lua, P::record(machine), function.above(1 + P::ARGUMENTS));
    if !native::try_push_frame(machine, function, end, record) {
        return machine.divert_with(function, by_routine::<P>);
    }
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
