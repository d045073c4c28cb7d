//! Ops that read from tables.
//!
//! The handlers use `open_table`, because the borrow that guards an `Unanchored` cannot pass from one
//! handler to the next. That is sound because what they read goes straight to a register. A read that
//! needs an allocation or a call starts afresh in the routine.

use super::machine::{Exit, Machine, Then};
use super::operands::{RegisterB, RegisterC, Source, StringKey, WideIndex};
use crate::object::{Event, Gc, LuaString, Node, Nodes, Table, Tag, Value, unlikely};
use crate::vm::routines;

/// How many `__index` tables a handler follows before it leaves the rest to the routine, which
/// detects loops.
const SHORT_CHAIN: usize = 16;

/// Reads the key `K` of the object `O` by any means.
#[inline(always)]
fn by_routine<O: Source, K: Source>(machine: Machine<impl Then>) -> Exit {
    machine.run_rarely(|machine| {
        routines::get(machine.lua, O::value(machine), K::value(machine), machine.destination())
    })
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
pub fn field<O: Source>(machine: Machine<impl Then>) -> Exit {
    field_of::<O>(machine, O::value(machine))
}

/// `object` is the operand `O`, or the `__index` table of its type.
#[inline(always)]
fn field_of<O: Source>(machine: Machine<impl Then>, object: Value) -> Exit {
    // SAFETY: the rule of this module.
    let Some(table) = (unsafe { object.open_table() }) else {
        return machine.divert_with(object, field_of_other_type::<O>);
    };
    match remembered_node(machine, &table).and_then(|node| node.value().present()) {
        Some(value) => machine.give(value),
        None => machine.divert_with(table, field_elsewhere::<O>),
    }
}

#[inline(always)]
fn field_elsewhere<O: Source>(machine: Machine, table: Gc<Table>) -> Exit {
    match present_node(&table, machine.key()) {
        Some(node) => give_and_remember(machine, table, node),
        None if table.scatters_strings() => machine.divert_with(table, scattered_field::<O>),
        None => inherited::<O>(machine, table.metatable(), machine.key()),
    }
}

#[inline(always)]
fn scattered_field<O: Source>(machine: Machine, table: Gc<Table>) -> Exit {
    match table.nodes().find_short_string(machine.key()).filter(|node| !node.value().is_nil()) {
        Some(node) => give_and_remember(machine, table, node),
        None => by_routine::<O, StringKey>(machine),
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
fn field_of_other_type<O: Source>(machine: Machine, object: Value) -> Exit {
    let mut lua = machine.lua;
    match lua.metamethod(object, Event::Index).and_then(|handler| handler.as_table()) {
        // SAFETY: the rule of this module.
        Some(class) => field_of::<O>(machine, unsafe { class.assume_anchored() }.into()),
        None => by_routine::<O, StringKey>(machine),
    }
}

/// Looks for `key` through the `__index` of a table that lacks it.
#[inline(always)]
fn inherited<O: Source>(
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
        crate::object::optimization_barrier();
    }
    by_routine::<O, StringKey>(machine)
}

#[inline(always)]
pub fn method(machine: Machine<impl Then>) -> Exit {
    let object = machine.b().get();
    machine.a().above(1).set(object);
    // SAFETY: the rule of this module.
    let Some(table) = (unsafe { object.open_table() }) else {
        return machine.divert_with(object, field_of_other_type::<RegisterB>);
    };
    match present_node(&table, machine.key()) {
        Some(node) => machine.give(node.value()),
        None if table.scatters_strings() => by_routine::<RegisterB, StringKey>(machine),
        None => inherited::<RegisterB>(machine, table.metatable(), machine.key()),
    }
}

#[inline(always)]
pub fn index<O: Source>(machine: Machine<impl Then>) -> Exit {
    // SAFETY: the rule of this module.
    let Some(table) = (unsafe { O::value(machine).open_table() }) else {
        return by_routine::<O, WideIndex>(machine);
    };
    element::<O, WideIndex>(machine, table, machine.wide() as i64)
}

#[inline(always)]
fn element<O: Source, K: Source>(
    machine: Machine<impl Then>,
    table: Gc<Table>,
    index: i64,
) -> Exit {
    match table.element(index).and_then(|element| element.get().present()) {
        Some(value) => machine.give(value),
        None => machine.divert_with((table, index), element_elsewhere::<O, K>),
    }
}

#[inline(always)]
fn element_elsewhere<O: Source, K: Source>(
    machine: Machine,
    (table, index): (Gc<Table>, i64),
) -> Exit {
    let value = table.find_integer(index).map_or(Value::NIL, |place| place.get());
    give_raw::<O, K>(machine.refreshed(), table, value)
}

/// Gives what `table` itself has, unless that is nil and a metatable may have more to say.
#[inline(always)]
fn give_raw<O: Source, K: Source>(
    machine: Machine<impl Then>,
    table: Gc<Table>,
    value: Value,
) -> Exit {
    if value.is_nil() && table.metatable().is_some() {
        by_routine::<O, K>(machine)
    } else {
        machine.give(value)
    }
}

#[inline(always)]
pub fn table<O: Source>(machine: Machine<impl Then>) -> Exit {
    // SAFETY: the rule of this module.
    let Some(table) = (unsafe { O::value(machine).open_table() }) else {
        return by_routine::<O, RegisterC>(machine);
    };
    let key = machine.c().get();
    if let Some(index) = key.as_index() {
        element::<O, RegisterC>(machine, table, index)
    } else if let Some(key) = key.as_short_string() {
        unlikely();
        match table.nodes().probe_short_string(key) {
            None if table.scatters_strings() => machine.divert_with(table, any_key::<O>),
            node => give_raw::<O, RegisterC>(machine, table, node.map_or(Value::NIL, Node::value)),
        }
    } else {
        machine.divert_with(table, any_key::<O>)
    }
}

#[inline(always)]
fn any_key<O: Source>(machine: Machine, table: Gc<Table>) -> Exit {
    let value = look_up(table, machine.c().get());
    give_raw::<O, RegisterC>(machine.refreshed(), table, value)
}

#[inline(never)]
fn look_up(table: Gc<Table>, key: Value) -> Value {
    table.get(key)
}

/// A read whose object and key are locations. A method call also copies the object.
#[inline(always)]
pub fn any<const IS_METHOD: bool>(machine: Machine<impl Then>) -> Exit {
    let (object, key) = machine.halves();
    let (object, key) = (machine.value_at(object), machine.value_at(key));
    if IS_METHOD {
        machine.a().above(1).set(object);
    }
    machine.run(|machine| routines::get(machine.lua, object, key, machine.destination()))
}
