//! The `debug` library.

mod hooks;
mod info;
mod variables;

use super::{Functions, only_if, push_library};
use crate::api::{Lua, Result, Returns, Status, Type, Wanted};
use crate::builtin;
use crate::dialect::DIALECT;
use crate::dialect::library::LIBRARY;
use crate::sys::file::File;

const COMMON: Functions = &[
    ("debug", &builtin!(debug)),
    ("gethook", &builtin!(hooks::gethook)),
    ("getinfo", &builtin!(info::getinfo)),
    ("getlocal", &builtin!(variables::getlocal)),
    ("getmetatable", &builtin!(getmetatable)),
    ("getregistry", &builtin!(|lua| lua.give(lua.registry()))),
    ("getupvalue", &builtin!(variables::getupvalue)),
    ("sethook", &builtin!(hooks::sethook)),
    ("setlocal", &builtin!(variables::setlocal)),
    ("setmetatable", &builtin!(setmetatable)),
    ("setupvalue", &builtin!(variables::setupvalue)),
    ("traceback", &builtin!(traceback)),
];

const FOR_ENVIRONMENTS: Functions = &[
    (
        "getfenv",
        &builtin!(|lua| lua
            .check_any(1)
            .map(|value| lua.push_environment(value))
            .map(|_| Returns(1))),
    ),
    ("setfenv", &builtin!(setfenv)),
];

const IN_THEIR_PLACE: Functions = &[
    ("getuservalue", &builtin!(getuservalue)),
    ("setuservalue", &builtin!(setuservalue)),
    ("upvalueid", &builtin!(variables::upvalueid)),
    ("upvaluejoin", &builtin!(variables::upvaluejoin)),
];

pub(super) static GROUPS: &[Functions] = &[
    COMMON,
    if DIALECT.has_environments { FOR_ENVIRONMENTS } else { IN_THEIR_PLACE },
    only_if(LIBRARY.has_numbered_user_values, &[("setcstacklimit", &builtin!(setcstacklimit))]),
];

pub fn open(lua: Lua) -> Result<Returns> {
    push_library(lua, "debug", GROUPS, 0)?;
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
    if DIALECT.has_environments { lua.give(true) } else { lua.give(lua.get(1)) }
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
    let (userdata, value) = (lua.check_type(1, Type::Userdata)?, lua.check_any(2)?);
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
    let is_absent =
        if LIBRARY.coerces_eagerly { lua.top() < argument } else { lua.get(argument).is_nil() };
    if message.is_none() && !is_absent {
        return lua.give(lua.get(argument));
    }
    let default = i32::from(thread == lua);
    let level = if LIBRARY.coerces_eagerly {
        lua.get(argument + 1).to_integer().map_or(default, |level| level as i32)
    } else {
        lua.opt_int(argument + 1, default)?
    };
    let message = message
        .as_ref()
        .map(|text| if LIBRARY.coerces_eagerly { text.bytes() } else { text.c_str().to_bytes() });
    lua.traceback(thread, message, level)?;
    Ok(Returns(1))
}

/// `debug.debug()`
fn debug(lua: Lua) -> Result<Returns> {
    let mut line = [0; 249];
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
