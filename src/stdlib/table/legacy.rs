//! The table functions that only Lua 5.1 has.

use crate::api::{Lua, Result, Returns, Type, Value, Wanted};
use crate::builtin;
use crate::stdlib::Functions;

pub const FUNCTIONS: Functions = &[
    ("foreach", &builtin!(foreach)),
    ("foreachi", &builtin!(foreachi)),
    ("getn", &builtin!(getn)),
    ("maxn", &builtin!(maxn)),
    ("setn", &builtin!(setn)),
];

/// Calls argument 2 with a key and a value. A result other than nil stays on the stack.
fn visit(lua: Lua, key: Value, value: Value) -> Result<bool> {
    [lua.get(2), key, value].into_iter().for_each(|value| lua.push(value));
    lua.call(2, Wanted::exactly(1))?;
    let has_result = !lua.get(-1).is_nil();
    if !has_result {
        lua.pop();
    }
    lua.check_interrupt()?;
    Ok(has_result)
}

/// `table.foreach(table, f)`
fn foreach(lua: Lua) -> Result<Returns> {
    let table = lua.check_table(1)?;
    lua.check_type(2, Type::Function)?;
    lua.push(Value::NIL);
    while let Some((key, value)) = lua.next(table, lua.get(-1))? {
        lua.set(-1, key);
        if visit(lua, key, value)? {
            return Ok(Returns(1));
        }
    }
    Ok(Returns(0))
}

/// `table.foreachi(table, f)`
fn foreachi(lua: Lua) -> Result<Returns> {
    let table = lua.check_table(1)?;
    lua.check_type(2, Type::Function)?;
    for index in 1..=table.length() {
        if visit(lua, index.into(), table.get_integer(index))? {
            return Ok(Returns(1));
        }
    }
    Ok(Returns(0))
}

/// `table.getn(table)`
fn getn(lua: Lua) -> Result<Returns> {
    lua.give(lua.check_table(1)?.length())
}

/// `table.setn(table, n)`
fn setn(lua: Lua) -> Result<Returns> {
    lua.check_table(1)?;
    Err(lua.error("'setn' is obsolete"))
}

/// `table.maxn(table)`
fn maxn(lua: Lua) -> Result<Returns> {
    let table = lua.check_table(1)?;
    let (mut greatest, mut position) = (0.0f64, 0);
    while let Some((key, _, next)) = table.entry_from(position) {
        greatest = greatest.max(key.as_float().unwrap_or(0.0));
        position = next;
    }
    lua.give(greatest)
}
