//! Extra arguments.
//!
//! A function that takes them starts by copying itself and its fixed parameters above all its
//! arguments. The extra ones then lie just below its frame, which keeps their number.

use super::Outcome;
use crate::bytecode::Varargs;
use crate::dialect::DIALECT;
use crate::number::float_to_integer;
use crate::object::{Frame, Gc, Prototype, Slot, Value};
use crate::vm::delivery::Values;
use crate::vm::{Lua, Result};

/// The field of a table of extra arguments that has their number.
pub const COUNT_FIELD: &[u8] = b"n";

/// Where the base of `frame` will be, once the extra arguments are set aside.
#[inline(always)]
pub fn raised_base(frame: &Frame, parameters: usize) -> Slot {
    frame.base().above(parameters.max(frame.lua().arguments.get() as usize)).above(1)
}

/// Moves `frame` up to its [`raised_base`], where there is room for it.
#[inline(always)]
pub fn raise_frame(frame: &Frame, parameters: usize) {
    let (old, new) = (frame.base(), raised_base(frame, parameters));
    new.below(1).set(old.below(1).get());
    for index in 0..parameters {
        new.above(index).set(old.above(index).get());
        old.above(index).clear();
        crate::object::optimization_barrier();
    }
    frame.lua().arguments.update(|arguments| arguments.saturating_sub(parameters as u32));
    frame.set_base(new);
}

/// Clears the registers that a function at `base` takes to be nil when it starts.
#[inline(always)]
pub fn clear_first_registers(base: Slot, prototype: Gc<Prototype>) {
    let first = base.above(prototype.parameters.into());
    first.clear_until(first.above(prototype.nil_registers().into()));
}

/// Does all that comes before the first instruction of a vararg function.
#[inline(never)]
pub fn set_aside(lua: Lua, prototype: Gc<Prototype>) -> Result<()> {
    let parameters = prototype.parameters.into();
    let base = raised_base(lua.thread.frame(), parameters);
    lua.set_top_slot(base.below(1));
    let base = lua.ensure_room(base, prototype.frame_bytes() / Slot::SIZE)?;
    raise_frame(lua.thread.frame(), parameters);
    clear_first_registers(base, prototype);
    lua.set_top_slot(base.above(parameters));
    let has_tables = DIALECT.syntax.has_implicit_arg || DIALECT.syntax.has_named_varargs;
    if has_tables && prototype.varargs == Varargs::InTable {
        pack(lua, extras(lua, base), base.above(parameters))?;
    }
    Ok(())
}

/// The extra arguments of the newest frame, whose base is `base`.
#[inline(always)]
pub fn extras(lua: Lua, base: Slot) -> Values {
    let count = lua.thread.frame().lua().arguments.get() as usize;
    Values { first: base.below(1 + count), count }
}

/// Copies all extra arguments to `to` and up, and leaves an open top.
#[inline(never)]
pub fn copy_all(lua: Lua, to: Slot) -> Result<Outcome> {
    let to = lua.ensure_room(to, lua.thread.frame().lua().arguments.get() as usize)?;
    let extras = extras(lua, lua.thread.frame().base());
    to.copy_block_from(extras.first, extras.count);
    lua.set_top_slot(to.above(extras.count));
    Ok(Outcome::DONE)
}

/// What a table of `extras` would have under `key`.
#[inline(always)]
pub fn field(extras: Values, key: Value) -> Value {
    let index = key.as_integer().or_else(|| key.as_float().and_then(float_to_integer));
    match index.map(|index| (index as usize).wrapping_sub(1)) {
        Some(index) if index < extras.count => extras.first.above(index).get(),
        None if key.as_bytes() == Some(COUNT_FIELD) => (extras.count as i64).into(),
        _ => Value::NIL,
    }
}

/// Copies `wanted` extra arguments from their `table` to `to` and up. With no number it copies all, and
/// leaves an open top.
#[inline(never)]
pub fn unpack(mut lua: Lua, table: Value, to: Slot, wanted: Option<usize>) -> Result<Outcome> {
    const MOST: i64 = i32::MAX as i64 / 2;
    super::prepare_to_push(lua);
    let (position, name) =
        (lua.thread.position_of(to), lua.allocated(lua.heap().string(COUNT_FIELD))?);
    let counted = table.as_table().and_then(|table| {
        let count = lua.inspect(table).get_short_string(name).as_scalar()?.as_integer()?;
        (0..=MOST).contains(&count).then_some((table, count as usize))
    });
    let (table, count) =
        counted.ok_or_else(|| lua.runtime_error("vararg table has no proper 'n'"))?;
    let wanted = wanted.unwrap_or(count);
    let to = lua.ensure_room(lua.thread.slot_at(position), wanted)?;
    let present = count.min(wanted);
    for index in 0..present {
        lua.inspect(table).get_integer(index as i64 + 1).store(to.above(index));
    }
    to.above(present).clear_until(to.above(wanted));
    lua.set_top_slot(to.above(wanted));
    Ok(Outcome::DONE)
}

/// `to` = a table of `values`, with their number as its field `n`.
fn pack(lua: Lua, values: Values, to: Slot) -> Result<()> {
    let table = lua.allocated(lua.heap().nursery().table(values.count, 1))?;
    to.set(table);
    for (index, element) in table.array().elements(0..values.count).enumerate() {
        element.set(values.first.above(index).get());
    }
    if DIALECT.syntax.has_named_varargs {
        // Only the table keeps them alive from now on.
        values.first.clear_until(values.end());
    }
    super::prepare_to_push(lua);
    lua.push_spare(lua.allocated(lua.heap().string(COUNT_FIELD))?);
    lua.raw_set(table.into(), lua.top_slot().below(1).get(), Value::from(values.count as i64))?;
    lua.collect_after_creating(to)
}
