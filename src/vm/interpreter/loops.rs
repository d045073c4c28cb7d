//! Ops for numeric and generic loops.
//!
//! A debugger or a damaged chunk may change a loop's hidden registers. So these ops store a payload
//! only together with its tag, and no payload that they read can make them unsafe.

use super::calls;
use super::machine::{Exit, Machine, Then};
use super::tables::{FAST, PLAIN};
use crate::bytecode::LOOP_SLOTS;
use crate::dialect::DIALECT;
use crate::object::{Gc, Slot, Table, Value, unlikely};
use crate::vm::Intrinsic;
use crate::vm::routines::loops::{self, GenericLoop, NumericLoop, is_within};

fn float_in(slot: Slot) -> f64 {
    f64::from_bits(slot.get().payload())
}

fn integer_in(slot: Slot) -> i64 {
    slot.get().payload() as i64
}

/// Starts another turn of the numeric loop at `a`, with this value.
#[inline(always)]
fn start_turn(machine: Machine<impl Then>, value: impl Into<Value> + Copy) -> Exit {
    let slots = NumericLoop(machine.a());
    slots.counter().set(value);
    if !LOOP_SLOTS.numeric.counts_in_variable() {
        slots.variable().set(value);
    }
    machine.jumped().poll()
}

#[inline(always)]
pub fn prepare(machine: Machine<impl Then>) -> Exit {
    let slots = NumericLoop(machine.a());
    let ([start, limit, step], integer) = (slots.initial(), |slot: Slot| slot.get().as_integer());
    let (Some(start), Some(limit), Some(step @ (1 | -1))) =
        (integer(start), integer(limit), integer(step))
    else {
        return machine.divert_rarely(prepare_any);
    };
    if !is_within(start, limit, step) {
        return machine.jumped().dispatch();
    }
    if LOOP_SLOTS.numeric.counts_in_variable() {
        slots.store([start, limit, step]);
    } else {
        slots.variable().set(start);
    }
    machine.next()
}

#[inline(always)]
fn prepare_any(machine: Machine) -> Exit {
    machine.run_and_branch(
        |machine| loops::prepare_counted(machine.lua, NumericLoop(machine.a())),
        |machine, has_turns| if has_turns { machine.after(1) } else { machine.jumped() },
    )
}

#[inline(always)]
pub fn prepare_step(machine: Machine<impl Then>) -> Exit {
    machine.run_and_branch(
        |machine| loops::prepare_stepped(machine.lua, NumericLoop(machine.a())),
        |machine, ()| machine.jumped(),
    )
}

#[inline(always)]
pub fn advance(machine: Machine<impl Then>) -> Exit {
    let slots = NumericLoop(machine.a());
    let Some(value) = slots.counter().get().as_integer() else { return machine.divert(step_float) };
    if value == integer_in(slots.limit()) {
        unlikely();
        return machine.next();
    }
    start_turn(machine, value.wrapping_add(integer_in(slots.step())))
}

#[inline(always)]
fn step_float(machine: Machine<impl Then>) -> Exit {
    let slots = NumericLoop(machine.a());
    let step = float_in(slots.step());
    let value = float_in(slots.counter()) + step;
    if is_within(value, float_in(slots.limit()), step) {
        start_turn(machine, value)
    } else {
        machine.next()
    }
}

#[inline(always)]
pub fn step(machine: Machine<impl Then>) -> Exit {
    if !DIALECT.has_integers {
        return step_float(machine);
    }
    let slots = NumericLoop(machine.a());
    let Some(value) = slots.counter().get().as_integer() else { return machine.divert(step_float) };
    let step = integer_in(slots.step());
    let value = value.wrapping_add(step);
    if is_within(value, integer_in(slots.limit()), step) {
        start_turn(machine, value)
    } else {
        machine.next()
    }
}

/// The first call of the iterator is part of this instruction, as far as hooks can tell.
#[inline(always)]
pub fn prepare_iterator(machine: Machine<impl Then>) -> Exit {
    let slots = GenericLoop(machine.a());
    if slots.has_closing_value() {
        return machine.divert(prepare_closing_iterator);
    }
    slots.arrange();
    machine.jumped().run_from(&FAST)
}

#[inline(always)]
pub fn prepare_closing_iterator(machine: Machine<impl Then>) -> Exit {
    machine.save();
    match loops::prepare_generic(machine.lua, GenericLoop(machine.a())) {
        Ok(_) => machine.jumped().run_from(&PLAIN),
        Err(_) => Exit::Error,
    }
}

#[inline(always)]
pub fn iterate(machine: Machine<impl Then>) -> Exit {
    let slots = GenericLoop::with_variables_at(machine.a());
    // SAFETY: what the loop reads goes straight to its registers.
    if let Some(table) = unsafe { slots.state().get().open_table() } {
        match slots.iterator().get().as_library_function().and_then(|builtin| builtin.intrinsic) {
            Some(Intrinsic::NextElement) => return next_element(machine, table),
            Some(Intrinsic::Next) => return machine.divert_with(table, next_entry),
            _ => {}
        }
    }
    machine.divert(call_iterator)
}

/// That is a nested call, which the op after this one ends.
#[inline(always)]
fn call_iterator(machine: Machine) -> Exit {
    if !machine.lua.can_nest() {
        return machine.divert_rarely(call_any_iterator);
    }
    machine.lua.thread.calls.enter_nested_call();
    GenericLoop::with_variables_at(machine.a()).push_iterator_call();
    calls::call_with(machine, 2)
}

#[inline(always)]
pub fn call_any_iterator(machine: Machine<impl Then>) -> Exit {
    machine.run(|machine| {
        loops::call_iterator(
            machine.lua,
            GenericLoop::with_variables_at(machine.a()),
            machine.record(),
        )
    })
}

#[inline(always)]
fn control_slot(machine: Machine<impl Then>) -> Slot {
    GenericLoop::with_variables_at(machine.a()).control()
}

/// Goes with a store of `key` in the first variable.
#[inline(always)]
fn set_control(machine: Machine<impl Then>, key: Value) {
    if !LOOP_SLOTS.generic.is_controlled_by_variable() {
        control_slot(machine).set(key);
    }
}

/// Starts a turn as if the iterator had given these values.
#[inline(always)]
fn start_turn_with(machine: Machine<impl Then>, key: Value, value: Value) -> Exit {
    set_control(machine, key);
    machine.a().set(key);
    machine.a().above(1).set(value);
    machine.moved(machine.narrow_distance()).poll()
}

/// What the iterator of `ipairs` does.
#[inline(always)]
fn next_element(machine: Machine<impl Then>, table: Gc<Table>) -> Exit {
    let Some(index) = control_slot(machine).get().as_index() else {
        return machine.divert(call_iterator);
    };
    if let Some(value) = table.array().get(index as usize).present() {
        return start_turn_with(machine, (index + 1).into(), value);
    }
    unlikely();
    let is_in_array = (index as usize) < table.array_size();
    if table.metatable().is_none() && (is_in_array || table.nodes().is_none()) {
        machine.skip()
    } else {
        machine.divert(call_iterator)
    }
}

/// What `next` does. The control slot's spare word remembers the node where its key was found.
#[inline(always)]
fn next_entry(machine: Machine, table: Gc<Table>) -> Exit {
    let (control, nodes) = (control_slot(machine), table.nodes());
    let key = control.get();
    let remembered = nodes.as_slice().get(control.spare_word() as usize);
    let mut position =
        if !key.is_nil() && remembered.is_some_and(|node| node.has_key(key.payload(), key.tag())) {
            control.spare_word() as usize + 1
        } else {
            let array = table.array();
            let start = if key.is_nil() {
                Some(0)
            } else {
                key.as_index().filter(|&index| table.element(index).is_some())
            };
            let Some(start) = start else { return machine.divert(call_iterator) };
            for index in start as usize..array.len() {
                if let Some(value) = array.get(index).present() {
                    return start_turn_with(machine, (index as i64 + 1).into(), value);
                }
            }
            0
        };
    while let Some(node) = nodes.as_slice().get(position) {
        if let Some(value) = node.value().present() {
            control.set_spare_word(position as u32);
            return start_turn_with(machine, node.key().value(), value);
        }
        position += 1;
    }
    machine.refreshed().skip()
}

#[inline(always)]
pub fn repeat_if_present(machine: Machine<impl Then>) -> Exit {
    machine.lua.thread.calls.leave_nested_call();
    let Some(key) = machine.a().get().present() else { return machine.next() };
    set_control(machine, key);
    machine.jumped().poll()
}
