//! The table functions that later versions dropped.

use crate::api::{Lua, Result, Returns, Type, Value, Wanted};

/// Calls argument 2 with the key and the value that it pops. A result other than nil stays on the
/// stack.
fn visit(lua: Lua) -> Result<bool> {
    lua.push(lua.get(2));
    lua.insert(-3);
    lua.call(2, Wanted::exactly(1))?;
    let has_result = !lua.get(-1).is_nil();
    if !has_result {
        lua.discard(1);
    }
    lua.check_interrupt()?;
    Ok(has_result)
}

/// `table.foreach(table, f)`
pub fn foreach(lua: Lua) -> Result<Returns> {
    let table = lua.check_table(1)?;
    lua.check_type(2, Type::Function)?;
    lua.push(Value::NIL);
    while lua.push_next(table)? {
        lua.push(lua.get(-2));
        lua.insert(-2);
        if visit(lua)? {
            return Ok(Returns(1));
        }
    }
    Ok(Returns(0))
}

/// `table.foreachi(table, f)`
pub fn foreachi(mut lua: Lua) -> Result<Returns> {
    let table = lua.check_table(1)?;
    lua.check_type(2, Type::Function)?;
    for index in 1..=table.length() {
        lua.push(index);
        lua.inspect(table).get_integer(index).push();
        if visit(lua)? {
            return Ok(Returns(1));
        }
    }
    Ok(Returns(0))
}

/// `table.getn(table)`
pub fn getn(lua: Lua) -> Result<Returns> {
    lua.give(lua.check_table(1)?.length())
}

/// `table.setn(table, n)`
pub fn setn(lua: Lua) -> Result<Returns> {
    lua.check_table(1)?;
    Err(lua.error("'setn' is obsolete"))
}

/// `table.maxn(table)`
pub fn maxn(mut lua: Lua) -> Result<Returns> {
    let table = lua.check_table(1)?;
    let keys = lua.inspect(table).entries().filter_map(|(key, _)| key.as_number());
    let greatest = keys.fold(0.0f64, |greatest, key| greatest.max(key.to_float()));
    lua.give(greatest)
}
