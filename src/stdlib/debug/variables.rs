//! Locals and upvalues.

#![forbid(unsafe_code)]

use super::chosen_thread;
use crate::api::{FrameId, Label, Lua, Result, Returns, Type, Value};
use crate::dialect::{Lua52, Lua54, since};

fn check_frame(lua: Lua, thread: Lua, argument: i32) -> Result<FrameId> {
    thread
        .frame_at(lua.check_int(argument)?)
        .ok_or_else(|| lua.argument_error(argument, "level out of range"))
}

fn give_name(lua: Lua, name: Option<Label>) -> Result<Returns> {
    name.map_or_else(|| lua.give_nil(), |name| lua.give_bytes(name.c_str().to_bytes()))
}

/// Gives `name`, and the value on top of the stack.
fn give_variable(lua: Lua, name: Label) -> Result<Returns> {
    lua.push_bytes(name.c_str().to_bytes())?;
    lua.insert(-2);
    Ok(Returns(2))
}

/// `debug.getlocal([thread,] f, local)`
pub fn getlocal(lua: Lua) -> Result<Returns> {
    let (mut thread, argument) = chosen_thread(lua);
    let number = lua.check_int(argument + 1)?;
    // Since 5.2 a function may stand for the level, to ask for the name of a parameter.
    if lua.get(argument).is_function() && since(Lua52) {
        return give_name(lua, lua.parameter_name(lua.get(argument), number));
    }
    let Some((name, value)) = thread.local(check_frame(lua, thread, argument)?, number) else {
        return lua.give_nil();
    };
    value.push_on(lua);
    give_variable(lua, name)
}

/// `debug.setlocal([thread,] level, local, value)`
pub fn setlocal(lua: Lua) -> Result<Returns> {
    let (thread, argument) = chosen_thread(lua);
    let (frame, number) = (check_frame(lua, thread, argument)?, lua.check_int(argument + 1)?);
    give_name(lua, thread.set_local(frame, number, lua.check_any(argument + 2)?))
}

/// A function and the number of one of its upvalues, from two arguments.
fn upvalue_at(lua: Lua, argument: i32) -> Result<(Value, i32)> {
    let number = lua.check_int(argument + 1)?;
    Ok((lua.check_type(argument, Type::Function)?, number))
}

/// In 5.1, scripts cannot touch the upvalues of C functions.
fn shows_upvalues(function: Value) -> bool {
    function.is_lua_function() || since(Lua52)
}

/// `debug.getupvalue(f, up)`
pub fn getupvalue(mut lua: Lua) -> Result<Returns> {
    let (function, number) = upvalue_at(lua, 1)?;
    let Some((name, value)) = lua.upvalue(function, number).filter(|_| shows_upvalues(function))
    else {
        return Ok(Returns(0));
    };
    value.push();
    give_variable(lua, name)
}

/// `debug.setupvalue(f, up, value)`
pub fn setupvalue(lua: Lua) -> Result<Returns> {
    let value = lua.check_any(3)?;
    let (function, number) = upvalue_at(lua, 1)?;
    let name = shows_upvalues(function).then(|| lua.set_upvalue(function, number, value)).flatten();
    name.map_or(Ok(Returns(0)), |name| lua.give_bytes(name.c_str().to_bytes()))
}

fn existing_upvalue_at(lua: Lua, argument: i32) -> Result<(Value, i32)> {
    let (function, number) = upvalue_at(lua, argument)?;
    lua.check_argument(
        lua.upvalue_id(function, number).is_some(),
        argument + 1,
        "invalid upvalue index",
    )?;
    Ok((function, number))
}

/// `debug.upvalueid(f, n)`
pub fn upvalueid(lua: Lua) -> Result<Returns> {
    // Since 5.4 an upvalue that does not exist gives nil, and not an error.
    let (function, number) =
        if since(Lua54) { upvalue_at(lua, 1) } else { existing_upvalue_at(lua, 1) }?;
    lua.give(lua.upvalue_id(function, number).map(|id| Value::light_userdata(id)))
}

/// `debug.upvaluejoin(f1, n1, f2, n2)`
pub fn upvaluejoin(lua: Lua) -> Result<Returns> {
    let (function, number) = existing_upvalue_at(lua, 1)?;
    let (source, source_number) = existing_upvalue_at(lua, 3)?;
    lua.check_argument(function.is_lua_function(), 1, "Lua function expected")?;
    lua.check_argument(source.is_lua_function(), 3, "Lua function expected")?;
    lua.join_upvalues(function, number, source, source_number);
    Ok(Returns(0))
}
