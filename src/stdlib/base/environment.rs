//! The basic functions that only Lua 5.1 has: environments and proxies.

use crate::api::{Lua, Result, Returns, TableRef, Type, Unanchored, Value};

/// The function that argument 1 is, or that runs at the level that it gives.
fn chosen_function(lua: Lua, default_level: Option<i32>) -> Result<Value> {
    if lua.get(1).is_function() {
        return Ok(lua.get(1));
    }
    let level = default_level.map_or_else(|| lua.check_int(1), |level| lua.opt_int(1, level))?;
    lua.check_argument(level >= 0, 1, "level must be non-negative")?;
    let frame = lua.frame_at(level).ok_or_else(|| lua.argument_error(1, "invalid level"))?;
    let function = lua.frame_function(frame).present();
    function.ok_or_else(|| lua.error(("no function environment for tail call at level ", level)))
}

/// `getfenv([f])`
pub fn getfenv(mut lua: Lua) -> Result<Returns> {
    let function = chosen_function(lua, Some(1))?;
    if function.is_c_function() {
        lua.globals().push();
    } else {
        lua.push_environment(function);
    }
    Ok(Returns(1))
}

/// `setfenv(f, table)`
pub fn setfenv(lua: Lua) -> Result<Returns> {
    let environment = lua.check_table(2)?;
    let function = chosen_function(lua, None)?;
    if lua.get(1).to_float() == Some(0.0) {
        lua.set_environment(lua.into(), environment);
        return Ok(Returns(0));
    }
    if function.is_c_function() || !lua.set_environment(function, environment) {
        return Err(lua.error("'setfenv' cannot change environment of given object"));
    }
    lua.give(function)
}

/// Pushes the upvalue of `newproxy`: the weak set of the metatables that it has made.
pub fn push_proxy_metatables(lua: Lua, _: TableRef) -> Result<()> {
    let metatables = lua.push_table(0, 1)?;
    lua.push_bytes(b"kv")?;
    lua.pop_into(metatables, "__mode")?;
    lua.set_metatable(metatables.into(), Some(metatables));
    Ok(())
}

/// `newproxy([boolean or proxy])`
pub fn newproxy(mut lua: Lua) -> Result<Returns> {
    lua.truncate(1);
    let (model, metatables) = (lua.get(1), lua.own_upvalue(1).push().as_table());
    let metatables = metatables.ok_or_else(|| lua.error("the set of proxies has been replaced"))?;
    let proxy = lua.push_userdata(0, 0)?;
    let metatable = match model.type_of() {
        _ if !model.is_truthy() => return Ok(Returns(1)),
        Type::Boolean => {
            let metatable = lua.push_table(0, 0)?;
            lua.raw_set(metatables, metatable.into(), true.into())?;
            metatable
        }
        _ => {
            let metatable = lua.metatable(model).map(Unanchored::push);
            let known = metatable.filter(|&key| lua.inspect(metatables).get(key).is_truthy());
            known.ok_or_else(|| lua.argument_error(1, "boolean or proxy expected"))?
        }
    };
    lua.set_metatable(proxy.into(), Some(metatable));
    lua.give(proxy)
}
