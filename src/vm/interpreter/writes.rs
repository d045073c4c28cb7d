//! Ops that write to tables.
//!
//! A key that has a value is simply overwritten. So is one that has a place but no value, in a table
//! with no `__newindex`: that is how constructors fill in their templates. Only nil in a reserved node
//! needs more, and a store that compiled code must hear of.
//!
//! The handlers use `open_table`, and keep nothing that they read from one. Their type parameters say
//! where the op has its object (`O`), its key (`K`) and its value (`V`).

use super::machine::{Exit, Machine, Then};
use super::metamethods::{MetamethodCall, handler_of};
use super::operands::{IndexB, RegisterB, Source, StringKey};
use super::reads::{remember_node, remembered_node};
use crate::dialect::{DIALECT, Lua52, before, since};
use crate::gc::may_break_invariant;
use crate::object::{Element, Event, Gc, Key, Node, Place, Table, Value, unlikely};
use crate::vm::{Lua, Result, routines};

#[inline(always)]
fn by_routine<O: Source, K: Source, V: Source>(machine: Machine<impl Then>) -> Exit {
    machine.run_rarely(|machine| {
        routines::set(machine.lua, O::value(machine), K::value(machine), V::value(machine))
    })
}

/// Stores in the operand `O`, which has no value for the key and may have a `__newindex`.
#[inline(always)]
fn by_handler<O: Source, K: Source, V: Source>(machine: Machine<impl Then>) -> Exit {
    machine.divert(
        #[inline(always)]
        |machine| {
            let object = O::value(machine);
            let handler = handler_of(machine, object, Event::NewIndex);
            if handler.is_function() {
                let call = MetamethodCall::new(machine, handler, object).with(K::value(machine));
                return call.with(V::value(machine)).for_assignment();
            }
            // SAFETY: the rule of this module.
            match unsafe { handler.open_table() } {
                Some(target) => machine.divert_with(target, overwrite_in::<O, K, V>),
                None => by_routine::<O, K, V>(machine),
            }
        },
    )
}

/// Stores in `target`, the `__newindex` of the operand `O`.
#[inline(always)]
fn overwrite_in<O: Source, K: Source, V: Source>(machine: Machine, target: Gc<Table>) -> Exit {
    let (key, value) = (K::value(machine), V::value(machine));
    let node = key.as_short_string().and_then(|key| target.nodes().probe_short_string(key));
    if let Some(node) = node.filter(|node| node.has_plain_value()) {
        node.set_value(value);
    } else if let Some(index) = key.as_index()
        && let Some(element) = target.element(index).filter(|element| !element.get().is_nil())
    {
        target.set_element(index, element, value);
    } else if takes_new_keys(target) {
        return machine.divert_with(target, |machine, target| {
            machine.run(|machine| {
                routines::set(machine.lua, target.into(), K::value(machine), V::value(machine))
            })
        });
    } else {
        return by_routine::<O, K, V>(machine);
    }
    finish::<K, V>(machine, target, value)
}

/// Follows the store of `value` in `table`.
#[inline(always)]
fn finish<K: Source, V: Source>(
    machine: Machine<impl Then>,
    table: Gc<Table>,
    value: Value,
) -> Exit {
    if may_break_invariant(table, value) {
        machine.divert_with(table, barrier::<K, V>)
    } else {
        machine.next()
    }
}

#[inline(always)]
fn barrier<K: Source, V: Source>(machine: Machine, table: Gc<Table>) -> Exit {
    machine.lua.heap().table_barrier(table, K::value(machine), V::value(machine));
    machine.next()
}

/// Whether `table` is known to have no `__newindex`.
#[inline(always)]
fn takes_new_keys(table: Gc<Table>) -> bool {
    table.metatable().is_none_or(|metatable| metatable.is_known_to_lack(Event::NewIndex))
}

/// Stores in the node of the key, unless a metamethod may have a say.
#[inline(always)]
fn store_in_node<O: Source, K: Source, V: Source>(
    machine: Machine<impl Then>,
    table: Gc<Table>,
    node: &Node,
) -> Exit {
    if !node.has_plain_value() {
        if node.is_watched() || table.is_watched() {
            return by_routine::<O, K, V>(machine);
        }
        if !takes_new_keys(table) {
            return by_handler::<O, K, V>(machine);
        }
        if V::value(machine).is_nil() && node.is_reserved() {
            return by_routine::<O, K, V>(machine);
        }
        table.absent_events.set(0);
    }
    let value = V::value(machine);
    node.set_value(value);
    finish::<K, V>(machine, table, value)
}

#[inline(always)]
pub fn field<O: Source, V: Source>(machine: Machine<impl Then>) -> Exit {
    // SAFETY: the rule of this module.
    let Some(table) = (unsafe { O::value(machine).open_table() }) else {
        return by_handler::<O, StringKey, V>(machine);
    };
    match remembered_node(machine, &table) {
        Some(node) => store_in_node::<O, StringKey, V>(machine, table, node),
        None => machine.divert_with(table, field_elsewhere::<O, V>),
    }
}

#[inline(always)]
fn field_elsewhere<O: Source, V: Source>(machine: Machine, table: Gc<Table>) -> Exit {
    match table.nodes().probe_short_string(machine.key()) {
        Some(node) => {
            remember_node(machine, table.nodes(), node);
            store_in_node::<O, StringKey, V>(machine, table, node)
        }
        None if since(Lua52) && !takes_new_keys(table) && !table.scatters_strings() => {
            by_handler::<O, StringKey, V>(machine)
        }
        None => machine.divert_with(table, |machine, table| {
            add::<O, StringKey, V>(machine, table, Key::string(machine.key()))
        }),
    }
}

/// Stores under a key that a probe has not found in `table`.
#[inline(always)]
fn add<O: Source, K: Source, V: Source>(machine: Machine, table: Gc<Table>, key: Key) -> Exit {
    #[inline(never)]
    fn add_entry(lua: Lua, table: Gc<Table>, key: Key, value: Value) -> Result<()> {
        lua.add_entry(table.into(), key, value)
    }
    if table.scatters_strings() {
        return by_routine::<O, K, V>(machine);
    }
    let is_raw = takes_new_keys(table);
    // 5.1 gives the key a place even if a `__newindex` takes the value.
    if is_raw || before(Lua52) {
        machine.save();
        let value = if is_raw { V::value(machine) } else { Value::NIL };
        if add_entry(machine.lua, table, key, value).is_err() {
            return Exit::Error;
        }
    }
    if is_raw { machine.refreshed().next() } else { by_handler::<O, K, V>(machine) }
}

/// Whether a store in `element` is sure to involve no metamethod, and to leave no gap that the table
/// must know of.
#[inline(always)]
fn is_plain_store<V: Source>(
    machine: Machine<impl Then>,
    table: Gc<Table>,
    element: Element,
) -> bool {
    if DIALECT.tables.remembers_border {
        table.metatable().is_none() || !element.get().is_nil()
    } else if element.get().is_nil() {
        table.metatable().is_none() && element.follows_value()
    } else {
        !V::value(machine).is_nil()
    }
}

#[inline(always)]
fn element<O: Source, K: Source, V: Source>(
    machine: Machine<impl Then>,
    table: Gc<Table>,
    index: i64,
) -> Exit {
    match table.element(index).filter(|&element| is_plain_store::<V>(machine, table, element)) {
        Some(element) => {
            let value = V::value(machine);
            element.set(value);
            finish::<K, V>(machine, table, value)
        }
        None => machine.divert_with((table, index), element_elsewhere::<O, K, V>),
    }
}

#[inline(always)]
fn element_elsewhere<O: Source, K: Source, V: Source>(
    machine: Machine,
    (table, index): (Gc<Table>, i64),
) -> Exit {
    match table.element(index) {
        Some(element) => store_at::<O, K, V>(machine, table, index, Place::Array(element)),
        None if table.nodes().is_none() => add_element::<O, K, V>(machine, table, index),
        // The search needs many more registers.
        None => machine.divert_with((table, index), |machine, (table, index)| {
            match table.nodes().find_integer(index) {
                Some(node) => {
                    store_at::<O, K, V>(machine.refreshed(), table, index, Place::Hash(node))
                }
                None => add_element::<O, K, V>(machine, table, index),
            }
        }),
    }
}

#[inline(always)]
fn store_at<O: Source, K: Source, V: Source>(
    machine: Machine,
    table: Gc<Table>,
    index: i64,
    place: Place,
) -> Exit {
    if place.get().is_nil() && !takes_new_keys(table) {
        return by_handler::<O, K, V>(machine);
    }
    let value = V::value(machine);
    table.set_at(Key::integer(index), place, value);
    finish::<K, V>(machine, table, value)
}

#[inline(always)]
fn add_element<O: Source, K: Source, V: Source>(
    machine: Machine,
    table: Gc<Table>,
    index: i64,
) -> Exit {
    // The index has lost the sign of a zero.
    if DIALECT.tables.keeps_negative_zero && index == 0 {
        return by_routine::<O, K, V>(machine);
    }
    machine.divert_with((table, index), |machine, (table, index)| {
        add::<O, K, V>(machine, table, Key::integer(index))
    })
}

#[inline(always)]
pub fn index<O: Source, V: Source>(machine: Machine<impl Then>) -> Exit {
    // SAFETY: the rule of this module.
    let Some(table) = (unsafe { O::value(machine).open_table() }) else {
        return by_handler::<O, IndexB, V>(machine);
    };
    element::<O, IndexB, V>(machine, table, machine.b_count() as i64)
}

#[inline(always)]
pub fn table<O: Source, V: Source>(machine: Machine<impl Then>) -> Exit {
    // SAFETY: the rule of this module.
    let Some(table) = (unsafe { O::value(machine).open_table() }) else {
        return by_handler::<O, RegisterB, V>(machine);
    };
    let key = machine.b().get();
    if let Some(index) = key.as_index() {
        return element::<O, RegisterB, V>(machine, table, index);
    }
    unlikely();
    let Some(key) = key.as_short_string() else {
        return machine.divert_with(table, any_key::<O, V>);
    };
    match table.nodes().probe_short_string(key) {
        Some(node) => store_in_node::<O, RegisterB, V>(machine, table, node),
        None => machine.divert_with((table, key), |machine, (table, key)| {
            add::<O, RegisterB, V>(machine, table, Key::string(key))
        }),
    }
}

/// Stores under the key in `b`, which is neither an index nor a short string.
#[inline(always)]
fn any_key<O: Source, V: Source>(machine: Machine, table: Gc<Table>) -> Exit {
    let Some(key) = Key::by_identity(machine.b().get()) else {
        return machine.divert_with(table, rarer_key::<O, V>);
    };
    match table.nodes().find_by_identity(key) {
        Some(node) => store_in_node::<O, RegisterB, V>(machine.refreshed(), table, node),
        None => {
            machine.divert_with(table, |machine, table| match Key::by_identity(machine.b().get()) {
                Some(key) => add::<O, RegisterB, V>(machine, table, key),
                None => by_routine::<O, RegisterB, V>(machine),
            })
        }
    }
}

/// Stores under a float or a long string, or raises the error for nil or NaN.
#[inline(always)]
fn rarer_key<O: Source, V: Source>(machine: Machine, table: Gc<Table>) -> Exit {
    if !takes_new_keys(table) {
        return by_routine::<O, RegisterB, V>(machine);
    }
    machine.save();
    match machine.lua.raw_set(table.into(), machine.b().get(), V::value(machine)) {
        Ok(()) => machine.refreshed().next(),
        Err(_) => Exit::Error,
    }
}

/// A write whose object, key and value are locations.
#[inline(always)]
pub fn any(machine: Machine<impl Then>) -> Exit {
    let ((object, key), value) = (machine.halves(), machine.value_at(machine.op().b.get()));
    let (object, key) = (machine.value_at(object), machine.value_at(key));
    // SAFETY: the rule of this module.
    if let Some((table, key)) = unsafe { object.open_table() }.zip(Key::by_identity(key))
        && let Some(node) = table.nodes().find_by_identity(key)
        && node.has_plain_value()
        && !may_break_invariant(table, value)
    {
        node.set_value(value);
        return machine.refreshed().next();
    }
    machine.run(|machine| routines::set(machine.lua, object, key, value))
}
