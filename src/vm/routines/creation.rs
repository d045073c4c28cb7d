//! Making tables and closures. Each is a safe point once the object is in its register.

use super::Outcome;
use crate::memory::OutOfMemory;
use crate::object::{Capture, Gc, LuaClosure, Nursery, Prototype, Slot, Table, Upvalue, Weak};
use crate::vm::{Culprit, Lua, Result};

/// `to` = the table that `make` gives.
#[inline(never)]
pub fn new_table(
    lua: Lua,
    to: Slot,
    make: impl FnOnce(Nursery) -> core::result::Result<Gc<Table>, OutOfMemory>,
) -> Result<Outcome> {
    to.set(lua.allocated(make(lua.heap().nursery()))?);
    lua.collect_after_creating(to).map(|()| Outcome::DONE)
}

/// Stores the `count` values above the slot `table` in that table, after index `start`.
#[inline(never)]
pub fn set_list(lua: Lua, table: Slot, count: usize, start: usize) -> Result<Outcome> {
    let first = table.above(1);
    // SAFETY: nothing is read from it.
    let Some(table) = (unsafe { table.get().open_table() }) else {
        return Err(lua.operand_error("index", table.get(), Culprit::Unknown));
    };
    if start + count > table.array_size() {
        lua.allocated(table.reserve_array(lua.memory(), start + count))?;
        lua.heap().rewind_scan(table);
    }
    for (index, element) in table.array().elements(start..start + count).enumerate() {
        let value = first.above(index).get();
        element.set(value);
        lua.heap().table_barrier(table, ((start + index + 1) as i64).into(), value);
    }
    Ok(Outcome::DONE)
}

/// `to` = a closure of `prototype`, which is a child of the running function `parent`.
#[inline(never)]
pub fn new_closure(
    lua: Lua,
    to: Slot,
    prototype: Gc<Prototype>,
    parent: Gc<LuaClosure>,
) -> Result<Outcome> {
    let is_new =
        lua.allocated(make_closure(lua, to, prototype, parent, lua.thread.frame().base()))?;
    if is_new { lua.collect_after_creating(to) } else { Ok(()) }.map(|()| Outcome::DONE)
}

/// As [`new_closure`], for a `parent` whose registers start at `base`, and with no safe point. Says whether
/// the closure is a new one.
#[inline(always)]
pub fn make_closure(
    lua: Lua,
    to: Slot,
    prototype: Gc<Prototype>,
    parent: Gc<LuaClosure>,
    base: Slot,
) -> core::result::Result<bool, OutOfMemory> {
    let register = |capture: &Capture| base.above(capture.index.into());
    // SAFETY: the verifier has checked that the captures of a child are within its parent's upvalues.
    let inherited = |capture: &Capture| unsafe { parent.upvalue_unchecked(capture.index.into()) };

    let is_captured = |capture: &Capture, upvalue: Gc<Upvalue>| {
        if capture.in_stack {
            upvalue.slot() == register(capture)
        } else {
            upvalue == inherited(capture)
        }
    };
    if let Some(closure) = reusable_closure(lua, prototype, is_captured) {
        to.set(closure);
        return Ok(false);
    }
    let closure = lua.heap().nursery().lua_closure(prototype, parent.environment.get())?;
    to.set(closure);
    for (capture, upvalue) in prototype.captures().iter().zip(closure.upvalues()) {
        upvalue.set(Some(if capture.in_stack {
            // No script may get hold of a closure that lacks an upvalue.
            lua.capture(register(capture)).inspect_err(|_| to.clear())?
        } else {
            inherited(capture)
        }));
    }
    if let Some(last) = prototype.last_closure.first() {
        last.set(Some(Weak::new(closure, lua.heap().epoch())));
    }
    Ok(true)
}

/// The last closure of `prototype`, if the dialect keeps it and a new one would have its upvalues.
#[inline(always)]
fn reusable_closure(
    lua: Lua,
    prototype: Gc<Prototype>,
    is_captured: impl Fn(&Capture, Gc<Upvalue>) -> bool,
) -> Option<Gc<LuaClosure>> {
    let closure = prototype.last_closure.first()?.get()?.get(lua.heap().epoch())?;
    let mut pairs = prototype.captures().iter().zip(closure.upvalues());
    pairs
        .all(|(capture, upvalue)| upvalue.get().is_some_and(|held| is_captured(capture, held)))
        .then_some(closure)
}
