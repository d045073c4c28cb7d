//! The `debug` library.

mod hooks;
mod info;
mod variables;

use super::contents::{Fields, fields, push_library};
use crate::api::{Lua, Result, Returns, Status, Type, Wanted};
use crate::builtin;
use crate::dialect::library::LIBRARY;
use crate::dialect::{Lua52, Lua53, Lua54, Lua55, before, since};
use crate::sys::file::File;

pub(super) static FIELDS: Fields = fields![
    "debug" => Function(&builtin!(debug)),
    "getfenv" if before(Lua52) => Function(&builtin!(getfenv)),
    "gethook" => Function(&builtin!(hooks::gethook)),
    "getinfo" => Function(&builtin!(info::getinfo)),
    "getlocal" => Function(&builtin!(variables::getlocal)),
    "getregistry" => Function(&builtin!(|lua| lua.give(lua.registry()))),
    "getmetatable" => Function(&builtin!(getmetatable)),
    "getupvalue" => Function(&builtin!(variables::getupvalue)),
    "getuservalue" if since(Lua52) => Function(&builtin!(getuservalue)),
    "setcstacklimit" if since(Lua54) && before(Lua55) => Function(&builtin!(setcstacklimit)),
    "setfenv" if before(Lua52) => Function(&builtin!(setfenv)),
    "sethook" => Function(&builtin!(hooks::sethook)),
    "setlocal" => Function(&builtin!(variables::setlocal)),
    "setmetatable" => Function(&builtin!(setmetatable)),
    "setupvalue" => Function(&builtin!(variables::setupvalue)),
    "setuservalue" if since(Lua52) => Function(&builtin!(setuservalue)),
    "traceback" => Function(&builtin!(traceback)),
    "upvalueid" if since(Lua52) => Function(&builtin!(variables::upvalueid)),
    "upvaluejoin" if since(Lua52) => Function(&builtin!(variables::upvaluejoin)),
];

pub fn open(lua: Lua) -> Result<Returns> {
    push_library(lua, "debug", FIELDS, 0)?;
    Ok(Returns(1))
}

/// The thread that an optional first argument names, and the number of the argument after it.
fn chosen_thread(lua: Lua) -> (Lua, i32) {
    lua.get(1).as_thread().map_or((lua, 1), |thread| (thread, 2))
}

/// `debug.getmetatable(value)`
fn getmetatable(mut lua: Lua) -> Result<Returns> {
    match lua.metatable(lua.check_any(1)?) {
        Some(metatable) => metatable.give(),
        None => lua.give_nil(),
    }
}

/// `debug.setmetatable(value, table)`
fn setmetatable(lua: Lua) -> Result<Returns> {
    lua.set_metatable(lua.get(1), lua.check_table_or_nil(2)?);
    // 5.1 gives `true`, and later versions the value.
    if before(Lua52) { lua.give(true) } else { lua.give(lua.get(1)) }
}

/// `debug.getfenv(object)`
fn getfenv(lua: Lua) -> Result<Returns> {
    lua.push_environment(lua.check_any(1)?);
    Ok(Returns(1))
}

/// `debug.setfenv(object, table)`
fn setfenv(lua: Lua) -> Result<Returns> {
    if !lua.set_environment(lua.get(1), lua.check_table(2)?) {
        return Err(lua.error("'setfenv' cannot change environment of given object"));
    }
    lua.give(lua.get(1))
}

fn user_value_number(lua: Lua, argument: i32) -> Result<usize> {
    Ok(if LIBRARY.has_numbered_user_values { lua.opt_int(argument, 1)? as usize } else { 1 })
}

/// `debug.getuservalue(u [, n])`
fn getuservalue(mut lua: Lua) -> Result<Returns> {
    let number = user_value_number(lua, 2)?;
    let Some(value) =
        lua.get(1).as_userdata().and_then(|userdata| lua.user_value(userdata, number))
    else {
        return lua.give_nil();
    };
    value.push();
    if !LIBRARY.has_numbered_user_values {
        return Ok(Returns(1));
    }
    lua.push(true);
    Ok(Returns(2))
}

/// `debug.setuservalue(udata, value [, n])`
fn setuservalue(lua: Lua) -> Result<Returns> {
    let number = user_value_number(lua, 3)?;
    // In 5.2 the value is a table or nil.
    let is_light = before(Lua53) && lua.get(1).as_light_userdata().is_some();
    lua.check_argument(!is_light, 1, "full userdata expected, got light userdata")?;
    let userdata = lua.check_type(1, Type::Userdata)?;
    let value =
        if since(Lua53) { lua.check_any(2)? } else { lua.optional(2, Lua::check_table)?.into() };
    lua.give(userdata.as_userdata().filter(|&userdata| lua.set_user_value(userdata, number, value)))
}

/// `debug.setcstacklimit(limit)`, which is deprecated and gives the fixed limit.
fn setcstacklimit(lua: Lua) -> Result<Returns> {
    const LIMIT: i64 = 200;
    lua.check_integer(1)?;
    lua.give(LIMIT)
}

/// `debug.traceback([thread,] [message [, level]])`
fn traceback(lua: Lua) -> Result<Returns> {
    let (thread, argument) = chosen_thread(lua);
    let message = lua.to_string(argument)?;
    // 5.1 takes an explicit nil for a message, ignores a bad level, and keeps zero bytes.
    let is_absent = if before(Lua52) { lua.top() < argument } else { lua.get(argument).is_nil() };
    if message.is_none() && !is_absent {
        return lua.give(lua.get(argument));
    }
    let default = i32::from(thread == lua);
    let level = if before(Lua52) {
        lua.get(argument + 1).to_integer().map_or(default, |level| level as i32)
    } else {
        lua.opt_int(argument + 1, default)?
    };
    let message = message
        .as_ref()
        .map(|text| if before(Lua52) { text.bytes() } else { text.c_str().to_bytes() });
    lua.traceback(thread, message, level)?;
    Ok(Returns(1))
}

/// `debug.debug()`
fn debug(lua: Lua) -> Result<Returns> {
    /// A longer line is run in parts, as on the reference.
    const LONGEST_COMMAND: usize = 249;
    let mut line = [0; LONGEST_COMMAND];
    loop {
        File::standard_error().report("lua_debug> ");
        let length = File::standard_input().read_line(&mut line);
        if matches!(&line[..length], b"" | b"cont\n") {
            return Ok(Returns(0));
        }
        if lua.load_buffer(&line[..length], b"=(debug command)", None) != Status::Ok
            || lua.try_run(|| lua.call(0, Wanted::exactly(0))) != Status::Ok
        {
            File::standard_error().report((lua.push_display(lua.get(-1))?.c_str(), "\n"));
        }
        lua.truncate(0);
        lua.check_interrupt()?;
    }
}
