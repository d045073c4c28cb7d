//! Ops that read from tables.
//!
//! The handlers use `open_table`, because the borrow that guards an `Unanchored` cannot pass from one
//! handler to the next. That is sound because what they read goes straight to a register. A read that
//! needs an allocation or a call starts afresh in the routine.

use super::machine::{Exit, Machine, Then, inlined};
use super::metamethods::{MetamethodCall, handler_of};
use super::operands::{RegisterB, RegisterC, Source, StringKey, WideIndex};
use crate::object::{
    Event, Gc, Key, LuaString, Node, Nodes, Table, Tag, Value, guessing, optimization_barrier,
    unlikely,
};
use crate::vm::indexing::LONGEST_CHAIN;
use crate::vm::routines;

/// How many `__index` tables a handler follows before it leaves the read to the routine, which
/// reports a loop. The object and the `__index` of its type may come before them.
const MOST_LINKS: usize = LONGEST_CHAIN - 2;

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
    let object = O::value(machine);
    // SAFETY: the rule of this module.
    match unsafe { object.open_table() } {
        Some(table) => field_of::<O>(machine, table),
        None => machine.divert_with(object, field_of_other_type::<O>),
    }
}

/// `table` is the operand `O`, or the `__index` table of its type.
#[inline(always)]
fn field_of<O: Source>(machine: Machine<impl Then>, table: Gc<Table>) -> Exit {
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
        None => inherited_field::<O, StringKey>(machine, table, machine.key()),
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
pub fn present_node(table: &Table, key: Gc<LuaString>) -> Option<&Node> {
    table.nodes().probe_short_string(key).filter(|node| !node.value().is_nil())
}

#[inline(always)]
fn field_of_other_type<O: Source>(machine: Machine, object: Value) -> Exit {
    of_other_type::<O, StringKey>(machine, object, inlined!(field_of::<O>, machine, class))
}

/// Reads from `object`, the operand `O`, which is no table. If its `__index` is one, `read` goes on with that.
#[inline(always)]
fn of_other_type<O: Source, K: Source>(
    machine: Machine,
    object: Value,
    read: impl FnOnce(Machine, Gc<Table>) -> Exit,
) -> Exit {
    let handler = handler_of(machine, object, Event::Index);
    // SAFETY: the rule of this module.
    match unsafe { handler.open_table() } {
        Some(class) => read(machine, class),
        None => machine.divert_with(handler, |machine, handler| {
            call_handler::<O, K>(machine, handler, O::value(machine))
        }),
    }
}

/// Calls `handler`, the `__index` of `holder`, if it is a function.
#[inline(always)]
fn call_handler<O: Source, K: Source>(machine: Machine, handler: Value, holder: Value) -> Exit {
    #[inline(always)]
    fn call<K: Source>(machine: Machine, handler: Value, holder: Value) -> Exit {
        MetamethodCall::new(machine, handler, holder).with(K::value(machine)).for_result()
    }
    // The first test spares the commonest kind all others.
    if handler.as_lua_closure().is_some() {
        return call::<K>(machine, handler, holder);
    }
    optimization_barrier();
    if handler.is_function() {
        call::<K>(machine, handler, holder)
    } else {
        by_routine::<O, K>(machine)
    }
}

/// Follows the `__index` of `holder`, a table that lacks the key, until `find` gives a value.
#[inline(always)]
fn inherited<O: Source, K: Source>(
    machine: Machine<impl Then>,
    mut holder: Gc<Table>,
    find: impl Fn(&Table) -> Option<Value>,
) -> Exit {
    let index = machine.lua.heap().roots.event_names.get(Event::Index);
    for _ in 0..MOST_LINKS {
        let Some(metatable) = holder.metatable() else { return machine.give(Value::NIL) };
        let Some(field) = metatable.nodes().probe_short_string(index) else {
            if metatable.scatters_strings() {
                break;
            }
            return machine.give(Value::NIL);
        };
        // SAFETY: the rule of this module.
        let Some(class) = (unsafe { field.value().open_table() }) else {
            return machine.divert_with((holder, field), |machine, (holder, field)| {
                call_handler::<O, K>(machine, field.value(), holder.into())
            });
        };
        // Most classes are their own `__index`.
        let class = guessing(class, metatable);
        match find(&class) {
            Some(value) => return machine.give(value),
            None if class.scatters_strings() => break,
            None => holder = class,
        }
        optimization_barrier();
    }
    by_routine::<O, K>(machine)
}

#[inline(always)]
fn inherited_field<O: Source, K: Source>(
    machine: Machine<impl Then>,
    holder: Gc<Table>,
    key: Gc<LuaString>,
) -> Exit {
    inherited::<O, K>(
        machine,
        holder,
        #[inline(always)]
        |class| present_node(class, key).map(Node::value),
    )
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
        None => inherited_field::<RegisterB, StringKey>(machine, table, machine.key()),
    }
}

#[inline(always)]
pub fn index<O: Source>(machine: Machine<impl Then>) -> Exit {
    // SAFETY: the rule of this module.
    let Some(table) = (unsafe { O::value(machine).open_table() }) else {
        return machine.divert(|machine| {
            of_other_type::<O, WideIndex>(machine, O::value(machine), |machine, class| {
                element::<O, WideIndex>(machine, class, machine.wide() as i64)
            })
        });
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
    if table.nodes().is_none() || table.element(index).is_some() {
        return absent_element::<O, K>(machine, table, index);
    }
    // The search needs many more registers.
    machine.divert_with((table, index), |machine, (table, index)| {
        match table.nodes().find_integer(index).and_then(|node| node.value().present()) {
            Some(value) => machine.refreshed().give(value),
            None => absent_element::<O, K>(machine.refreshed(), table, index),
        }
    })
}

#[inline(always)]
fn absent_element<O: Source, K: Source>(machine: Machine, table: Gc<Table>, index: i64) -> Exit {
    if table.metatable().is_none() {
        return machine.give(Value::NIL);
    }
    machine.divert_with((table, index), |machine, (table, index)| {
        inherited::<O, K>(
            machine.refreshed(),
            table,
            #[inline(always)]
            |class| present_element(class, index),
        )
    })
}

#[inline(always)]
fn present_element(table: &Table, index: i64) -> Option<Value> {
    match table.element(index) {
        Some(element) => element.get().present(),
        None if table.nodes().is_none() => None,
        None => table.nodes().find_integer(index)?.value().present(),
    }
}

#[inline(always)]
pub fn table<O: Source>(machine: Machine<impl Then>) -> Exit {
    // SAFETY: the rule of this module.
    let Some(table) = (unsafe { O::value(machine).open_table() }) else {
        return machine.divert(|machine| {
            of_other_type::<O, RegisterC>(machine, O::value(machine), by_key::<O>)
        });
    };
    by_key::<O>(machine, table)
}

/// Reads the key in `c` from `table`, which is the operand `O` or the `__index` table of its type.
#[inline(always)]
fn by_key<O: Source>(machine: Machine<impl Then>, table: Gc<Table>) -> Exit {
    let key = machine.c().get();
    if let Some(index) = key.as_index() {
        return element::<O, RegisterC>(machine, table, index);
    }
    unlikely();
    let Some(key) = key.as_short_string() else { return machine.divert_with(table, any_key::<O>) };
    match present_node(&table, key) {
        Some(node) => machine.give(node.value()),
        None if table.scatters_strings() => machine.divert_with(table, rarer_key::<O>),
        None if table.metatable().is_none() => machine.give(Value::NIL),
        None => machine.divert_with((table, key), |machine, (table, key)| {
            inherited_field::<O, RegisterC>(machine, table, key)
        }),
    }
}

#[inline(always)]
fn any_key<O: Source>(machine: Machine, table: Gc<Table>) -> Exit {
    let Some(key) = Key::by_identity(machine.c().get()) else {
        if machine.c().get().is_nil() && table.metatable().is_none() {
            return machine.give(Value::NIL);
        }
        return machine.divert_with(table, rarer_key::<O>);
    };
    match table.nodes().find_by_identity(key).and_then(|node| node.value().present()) {
        Some(value) => machine.give(value),
        None if table.metatable().is_none() => machine.give(Value::NIL),
        None => machine.divert_with(table, |machine, table| {
            let key = Key::by_identity(machine.c().get());
            inherited::<O, RegisterC>(
                machine.refreshed(),
                table,
                #[inline(always)]
                |class| class.nodes().find_by_identity(key?)?.value().present(),
            )
        }),
    }
}

/// Reads a float or a long string, or a short one from a table that scatters them.
#[inline(always)]
fn rarer_key<O: Source>(machine: Machine, table: Gc<Table>) -> Exit {
    let value = look_up(table, machine.c().get());
    match table.metatable() {
        Some(metatable) if value.is_nil() && !metatable.is_known_to_lack(Event::Index) => {
            by_routine::<O, RegisterC>(machine)
        }
        _ => machine.refreshed().give(value),
    }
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
    // SAFETY: the rule of this module.
    if let Some((table, key)) = unsafe { object.open_table() }.zip(Key::by_identity(key))
        && let Some(value) = table.nodes().find_by_identity(key).and_then(|it| it.value().present())
    {
        return machine.refreshed().give(value);
    }
    machine.run(|machine| routines::get(machine.lua, object, key, machine.destination()))
}
