//! Ops that read from tables.
//!
//! The handlers lay their tables open, since their machine cannot stay locked while they jump from
//! one to another. What they read goes straight to a register; one that would have to allocate or call
//! starts afresh in the general routine.

use super::machine::{Exit, Machine, Then};
use crate::bytecode::{Operand, Operation};
use crate::dialect::DIALECT;
use crate::object::{
    CallRecord, Destination, Event, Gc, LuaString, Node, Nodes, Table, Tag, Value,
};
use crate::vm::{Culprit, Resolution, Result};

/// How many `__index` tables a handler follows before it leaves the rest to the general routine,
/// which detects loops.
const SHORT_CHAIN: usize = 16;

/// The table in which an op looks for a global.
#[inline(always)]
pub fn global_table(machine: Machine<impl Then>, upvalue: usize) -> Value {
    if DIALECT.has_environments {
        machine.closure().environment.get().into()
    } else {
        machine.upvalue(upvalue).slot().get()
    }
}

/// The node that the op remembers, if it has the op's key.
#[inline(always)]
pub fn remembered_node(machine: Machine<impl Then>, table: &Table) -> Option<&Node> {
    Some(table.nodes().at(machine.c_count() as u32))
        .filter(|node| node.has_key(machine.wide(), Tag::ShortString))
}

/// Remembers `node`. The higher bits stay those of the hash, which is the best guess for a table of
/// another size.
#[inline(always)]
pub fn remember_node(machine: Machine, nodes: Nodes, node: &Node) {
    let (position, size) = (nodes.position_of(node), nodes.as_slice().len() as u32);
    machine.op().c.set((machine.key().short_hash() & size.wrapping_neg() | position) as u16);
}

#[inline(always)]
pub fn field(machine: Machine<impl Then>, object: Value) -> Exit {
    // SAFETY: the rule of this module.
    let Some(table) = (unsafe { object.open_table() }) else {
        return machine.divert_with(object, field_of_other_type);
    };
    match remembered_node(machine, &table).and_then(|node| node.value().present()) {
        Some(value) => machine.give(value),
        None => machine.divert_with(table, field_elsewhere),
    }
}

#[inline(always)]
fn field_elsewhere(machine: Machine, table: Gc<Table>) -> Exit {
    match present_node(&table, machine.key()) {
        Some(node) => give_and_remember(machine, table, node),
        None if table.scatters_strings() => machine.divert_with(table, scattered_field),
        None => inherited(machine, table.metatable(), machine.key()),
    }
}

#[inline(always)]
fn scattered_field(machine: Machine, table: Gc<Table>) -> Exit {
    match table.nodes().find_short_string(machine.key()).filter(|node| !node.value().is_nil()) {
        Some(node) => give_and_remember(machine, table, node),
        None => machine.slow(generally),
    }
}

#[inline(always)]
fn give_and_remember(machine: Machine, table: Gc<Table>, node: &Node) -> Exit {
    remember_node(machine, table.nodes(), node);
    machine.give(node.value())
}

/// The node with a value for `key`, if a probe finds one. It may miss one in a table that scatters
/// strings, but a whole search would cost each handler that has it a few saved registers.
#[inline(always)]
fn present_node(table: &Table, key: Gc<LuaString>) -> Option<&Node> {
    table.nodes().probe_short_string(key).filter(|node| !node.value().is_nil())
}

#[inline(always)]
fn field_of_other_type(machine: Machine, object: Value) -> Exit {
    let mut lua = machine.lua;
    match lua.metamethod(object, Event::Index).and_then(|handler| handler.as_table()) {
        // SAFETY: the rule of this module.
        Some(class) => field(machine, unsafe { class.assume_anchored() }.into()),
        None => machine.slow(generally),
    }
}

/// Looks for `key` through the `__index` of a table that lacks it.
#[inline(always)]
fn inherited(
    machine: Machine<impl Then>,
    mut metatable: Option<Gc<Table>>,
    key: Gc<LuaString>,
) -> Exit {
    let index = machine.lua.heap().roots.event_names.get(Event::Index);
    for _ in 0..SHORT_CHAIN {
        let Some(owner) = metatable else { return machine.give(Value::NIL) };
        let handler = owner.nodes().probe_short_string(index).map_or(Value::NIL, Node::value);
        // SAFETY: the rule of this module.
        let Some(class) = (unsafe { handler.open_table() }) else {
            if handler.is_nil() && !owner.scatters_strings() {
                return machine.give(Value::NIL);
            }
            break;
        };
        match present_node(&class, key) {
            Some(node) => return machine.give(node.value()),
            None if class.scatters_strings() => break,
            None => {}
        }
        metatable = class.metatable();
        crate::object::keep_apart();
    }
    machine.slow(generally)
}

#[inline(always)]
pub fn method(machine: Machine<impl Then>) -> Exit {
    let object = machine.b().get();
    machine.a().above(1).set(object);
    // SAFETY: the rule of this module.
    let Some(table) = (unsafe { object.open_table() }) else {
        return machine.divert_with(object, field_of_other_type);
    };
    match present_node(&table, machine.key()) {
        Some(node) => machine.give(node.value()),
        None if table.scatters_strings() => machine.slow(generally),
        None => inherited(machine, table.metatable(), machine.key()),
    }
}

#[inline(always)]
pub fn index(machine: Machine<impl Then>, object: Value) -> Exit {
    // SAFETY: the rule of this module.
    let Some(table) = (unsafe { object.open_table() }) else {
        return machine.slow(generally);
    };
    element(machine, table, machine.wide() as i64)
}

#[inline(always)]
fn element(machine: Machine<impl Then>, table: Gc<Table>, index: i64) -> Exit {
    match table.element(index).and_then(|element| element.get().present()) {
        Some(value) => machine.give(value),
        None => machine.divert_with((table, index), element_elsewhere),
    }
}

#[inline(always)]
fn element_elsewhere(machine: Machine, (table, index): (Gc<Table>, i64)) -> Exit {
    let value = table.find_integer(index).map_or(Value::NIL, |place| place.get());
    give_raw(machine.refreshed(), table, value)
}

/// Gives what `table` itself has, unless that is nil and a metatable may have more to say.
#[inline(always)]
fn give_raw(machine: Machine<impl Then>, table: Gc<Table>, value: Value) -> Exit {
    if value.is_nil() && table.metatable().is_some() {
        machine.slow(generally)
    } else {
        machine.give(value)
    }
}

#[inline(always)]
pub fn table(machine: Machine<impl Then>, object: Value) -> Exit {
    // SAFETY: the rule of this module.
    let Some(table) = (unsafe { object.open_table() }) else {
        return machine.slow(generally);
    };
    let key = machine.c().get();
    if let Some(index) = key.as_index() {
        element(machine, table, index)
    } else if let Some(key) = key.as_short_string() {
        super::machine::unlikely();
        match table.nodes().probe_short_string(key) {
            None if table.scatters_strings() => machine.divert_with(table, any_key),
            node => give_raw(machine, table, node.map_or(Value::NIL, Node::value)),
        }
    } else {
        machine.divert_with(table, any_key)
    }
}

#[inline(always)]
fn any_key(machine: Machine, table: Gc<Table>) -> Exit {
    let value = look_up(table, machine.c().get());
    give_raw(machine.refreshed(), table, value)
}

#[inline(never)]
fn look_up(table: Gc<Table>, key: Value) -> Value {
    table.get(key)
}

pub fn constant(machine: Machine, index: impl Into<u32>) -> Value {
    machine.closure().prototype.constants()[index.into() as usize]
}

pub fn operand(machine: Machine, operand: Operand) -> Value {
    match operand {
        Operand::Register(register) => machine.register(register).get(),
        Operand::Constant(index) => constant(machine, index),
    }
}

pub fn in_register(machine: Machine, register: u8) -> (Value, Culprit) {
    (machine.register(register).get(), Culprit::Register(register))
}

pub fn in_upvalue(machine: Machine, index: u8) -> (Value, Culprit) {
    (machine.upvalue(index).slot().get(), Culprit::Upvalue(index))
}

pub fn in_environment(machine: Machine) -> (Value, Culprit) {
    (machine.closure().environment.get().into(), Culprit::Unknown)
}

pub fn generally(machine: Machine) -> Result<()> {
    let (to, (object, culprit), key) = match machine.operation() {
        Operation::GetUpvalueField { to, upvalue, key } => {
            (to, in_upvalue(machine, upvalue), constant(machine, key))
        }
        Operation::GetUpvalueTable { to, upvalue, key } => {
            (to, in_upvalue(machine, upvalue), operand(machine, key))
        }
        Operation::GetTable { to, table, key } => {
            (to, in_register(machine, table), operand(machine, key))
        }
        Operation::GetIndex { to, table, index } => {
            (to, in_register(machine, table), i64::from(index).into())
        }
        Operation::GetField { to, table, key } => {
            (to, in_register(machine, table), constant(machine, key))
        }
        Operation::GetGlobal { to, key } => (to, in_environment(machine), constant(machine, key)),
        Operation::GetMethod { to, object, key } => {
            let (object, key) = (in_register(machine, object), operand(machine, key));
            machine.register(to).above(1).set(object.0);
            (to, object, key)
        }
        _ => unreachable!(),
    };
    machine.cover_registers();
    match machine.lua.resolve_index(object, key, culprit)? {
        Resolution::Done => {
            machine.lua.pop_to(machine.register(to));
            machine.advance(1)
        }
        Resolution::Call => {
            let record =
                CallRecord::new(Destination::Register, u16::from(to) * size_of::<Value>() as u16);
            machine.lua.call_for_instruction(2, record)
        }
    }
}
