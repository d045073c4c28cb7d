//! The concatenation instruction, which may stop for a metamethod between any two of its values.

use super::{Outcome, call_metamethod, prepare_to_push};
use crate::bytecode::IS_LEGACY;
use crate::object::{CallRecord, Concatenation, Destination, Gc, LuaString, Slot, Value};
use crate::vm::{Culprit, Lua, Result};

/// Joins the `count` values that start at `registers.first`.
#[inline(never)]
pub fn concatenate(lua: Lua, registers: Concatenation, count: usize) -> Result<Outcome> {
    let base = lua.thread.frame().base();
    let first = registers.first.at(base);
    if count == 2
        && let Some(whole) = beside_empty_string(first.get(), first.above(1).get())
    {
        first.set(whole);
        return store_result(lua, first, registers.to.at(base));
    }
    let Some(joined) = lua.join(first, first.above(count))? else {
        lua.thread.frame().lua().concatenation.set(registers);
        return continue_concatenation(lua, count);
    };
    first.set(joined);
    store_result(lua, first, registers.to.at(base))
}

/// One of two strings, if the other is empty.
#[inline(always)]
fn beside_empty_string(left: Value, right: Value) -> Option<Gc<LuaString>> {
    let is_empty = |value: Value| value.as_short_string().is_some_and(Gc::is_empty);
    if is_empty(left) { right.as_string() } else { left.as_string().filter(|_| is_empty(right)) }
}

/// Goes on with the concatenation that the newest frame has recorded, which has `count` values left.
#[inline(never)]
pub fn continue_concatenation(lua: Lua, mut count: usize) -> Result<Outcome> {
    let registers = lua.thread.frame().lua().concatenation.get();
    loop {
        let base = lua.thread.frame().base();
        let first = registers.first.at(base);
        count = lua.join_trailing_text(first, count)? - 1;
        if count == 0 {
            return store_result(lua, first, registers.to.at(base));
        }
        prepare_to_push(lua);
        lua.push_joining_call(first.above(count - 1), |slot| {
            Culprit::Register(slot.count_from(base) as u8)
        })?;
        let record = CallRecord::new(Destination::Concatenation, count as u16);
        if call_metamethod(lua, 2, record)? == Outcome::Called {
            return Ok(Outcome::Called);
        }
    }
}

/// Since 5.4 the result stays in the first register.
#[inline(always)]
fn store_result(lua: Lua, first: Slot, to: Slot) -> Result<Outcome> {
    if IS_LEGACY {
        to.set(first.get());
    }
    lua.collect_after_creating(if IS_LEGACY { to.max(first) } else { first })?;
    Ok(Outcome::DONE)
}
