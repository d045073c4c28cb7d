//! Ops that return.

use super::machine::{Exit, Machine, Then};
use super::metamethods::call_for_closing;
use super::protected;
use crate::object::{CallRecord, Destination, Slot, optimization_barrier};
use crate::sys::convention::in_registers;
use crate::vm::delivery::{Sequel, Successor, Values};
use crate::vm::{Lua, Result, routines};

#[inline(always)]
pub fn nothing(machine: Machine<impl Then>) -> Exit {
    let (record, results) =
        (machine.lua.thread.frame().record(), Values { first: machine.base, count: 0 });
    if record.destination == Destination::Call && record.operand == 0 {
        return to_call_instruction(machine, record, machine.base.below(1), results);
    }
    machine.divert(
        #[inline(always)]
        |machine| {
            let results = Values { first: machine.base, count: 0 };
            to_likely_caller(machine, [Destination::Nowhere, Destination::Again], results)
        },
    )
}

#[inline(always)]
pub fn one(machine: Machine<impl Then>) -> Exit {
    let record = machine.lua.thread.frame().record();
    if record.destination == Destination::One {
        let results = Values { first: machine.a(), count: 1 };
        return to_call_instruction(machine, record, machine.base.below(1), results);
    }
    machine.divert(
        #[inline(always)]
        |machine| {
            let results = Values { first: machine.a(), count: 1 };
            to_likely_caller(machine, [Destination::Register], results)
        },
    )
}

/// The values that any return op gives.
#[inline(always)]
fn results(machine: Machine<impl Then>) -> Values {
    let first = machine.a();
    let open_count = || machine.lua.top_slot().count_from(first);
    Values { first, count: machine.b_count().checked_sub(1).unwrap_or_else(open_count) }
}

#[inline(always)]
pub fn with_epilogue(machine: Machine<impl Then>) -> Exit {
    let (lua, epilogue) = (machine.lua, machine.epilogue());
    if epilogue.closes() && lua.has_slots_to_close(machine.base) {
        return machine.divert(close_first);
    }
    // Closing upvalues takes many registers, which the rest should not have to save.
    if epilogue.closes() && lua.has_upvalues_to_close(machine.base) {
        return machine.divert(|machine| {
            machine.lua.close_upvalues(machine.base);
            from_original_base(machine)
        });
    }
    from_original_base(machine)
}

#[inline(always)]
fn from_original_base(machine: Machine<impl Then>) -> Exit {
    let results = results(machine);
    machine.epilogue().restore_base(machine.lua.thread.frame(), machine.base);
    many(machine, results)
}

#[inline(always)]
fn close_first(machine: Machine) -> Exit {
    if machine.b_count() == 0 || machine.lua.has_upvalues_to_close(machine.base) {
        return machine.divert(by_routine);
    }
    call_for_closing(machine, results(machine).end())
}

/// Returns from a frame that has nothing left to undo.
#[inline(always)]
pub fn many(machine: Machine<impl Then>, results: Values) -> Exit {
    let frame = machine.lua.thread.frame();
    if frame.record().is_for_call_instruction() {
        return to_call_instruction(machine, frame.record(), frame.function(), results);
    }
    machine.divert_with(results, to_any_caller)
}

/// Pops the newest frame, which a call instruction made with `record` for the slot `function`, and
/// goes on after that instruction.
#[inline(always)]
pub fn to_call_instruction(
    machine: Machine<impl Then>,
    record: CallRecord,
    function: Slot,
    results: Values,
) -> Exit {
    let caller = machine.lua.thread.pop_frame();
    machine.lua.deliver_to_call_instruction(record, function, results);
    machine.return_to(caller)
}

/// As [`to_any_caller`]. The destinations that metamethods usually have are tested one by one, which
/// costs less than the two computed jumps of the general case.
#[inline(always)]
fn to_likely_caller<const N: usize>(
    machine: Machine,
    likely: [Destination; N],
    results: Values,
) -> Exit {
    let frame = machine.lua.thread.frame();
    let record = frame.record();
    for destination in likely {
        if record.destination == destination {
            let record = CallRecord { destination, ..record };
            return deliver_and_go_on(machine, record, frame.function(), results);
        }
    }
    optimization_barrier();
    to_any_caller(machine, results)
}

#[inline(always)]
fn to_any_caller(machine: Machine, results: Values) -> Exit {
    let frame = machine.lua.thread.frame();
    let (record, function) = (frame.record(), frame.function());
    if record.destination == Destination::Protected {
        return protected::succeed(machine, results);
    }
    deliver_and_go_on(machine, record, function, results)
}

/// As [`to_call_instruction`], for any caller but a `pcall`.
#[inline(always)]
pub fn deliver_and_go_on(
    machine: Machine,
    record: CallRecord,
    function: Slot,
    results: Values,
) -> Exit {
    let (lua, caller) = (machine.lua, machine.lua.thread.pop_frame());
    match lua.deliver(caller, record, function, results) {
        Sequel::NextInstruction => machine.return_to(caller),
        Sequel::NativeCode => Exit::Done,
        Sequel::Jump { is_taken, has_yielded: false } => {
            Machine::reloaded(lua).pass(if is_taken { 1 } else { 2 })
        }
        Sequel::SameInstruction { .. } if !lua.is_hooked() => Machine::reloaded(lua).dispatch(),
        sequel => follow(lua, sequel),
    }
}

in_registers!(
    #[inline(never)]
    fn follow(lua: Lua, sequel: Sequel) -> Exit {
        hand_over(lua, lua.follow(sequel))
    }
);

#[inline(always)]
pub fn hand_over(lua: Lua, successor: Result<Successor>) -> Exit {
    match successor {
        Ok(Successor::Interpreter) => Machine::resume(lua),
        Ok(Successor::NativeCode) => Exit::Done,
        Err(_) => Exit::Error,
    }
}

/// Returns with hooks, and closes variables.
#[inline(always)]
pub fn any(machine: Machine<impl Then>) -> Exit {
    if machine.lua.watches_returns() {
        by_routine(machine.alone())
    } else {
        machine.divert(with_epilogue)
    }
}

#[inline(always)]
fn by_routine(machine: Machine) -> Exit {
    machine.save();
    hand_over(
        machine.lua,
        routines::return_values(machine.lua, results(machine), machine.epilogue()),
    )
}
