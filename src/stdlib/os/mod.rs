//! The `os` library.

mod date;

use super::contents::{Fields, fields, push_library};
use crate::api::{Lua, Result, Returns, Type};
use crate::builtin;
use crate::dialect::{Lua52, before, since};
use crate::sys::errno::Errno;
use crate::sys::locale::{self, Category};
use crate::sys::{file, process, time};

pub(super) static FIELDS: Fields = fields![
    "clock" => Function(&builtin!(|lua| lua.give(time::processor_seconds()))),
    "date" => Function(&builtin!(date::date)),
    "difftime" => Function(&builtin!(date::difftime)),
    "execute" => Function(&builtin!(execute)),
    "exit" => Function(&builtin!(exit)),
    "getenv" => Function(&builtin!(getenv)),
    "remove" => Function(&builtin!(remove)),
    "rename" => Function(&builtin!(rename)),
    "setlocale" => Function(&builtin!(setlocale)),
    "time" => Function(&builtin!(date::time)),
    "tmpname" => Function(&builtin!(tmpname)),
];

pub fn open(lua: Lua) -> Result<Returns> {
    push_library(lua, "os", FIELDS, 0)?;
    Ok(Returns(1))
}

/// `os.execute([command])`
fn execute(lua: Lua) -> Result<Returns> {
    let command = lua.opt_c_str(1)?;
    Errno::clear();
    let status = process::run_shell(command);
    match command {
        // 5.1 gives the raw status.
        _ if before(Lua52) => lua.give(i64::from(status)),
        Some(_) => lua.exec_result(status),
        None => lua.give(status != 0),
    }
}

/// `os.exit([code [, close]])`. In 5.1 it takes only a number.
fn exit(lua: Lua) -> Result<Returns> {
    let code = lua.get(1);
    let status = match code.type_of() {
        Type::Boolean if since(Lua52) => i32::from(!code.is_truthy()),
        _ => lua.opt_int(1, 0)?,
    };
    if since(Lua52) && lua.get(2).is_truthy() {
        // SAFETY: the process ends without returning to any frame that uses the state.
        unsafe { lua.close_state() };
    }
    process::exit(status)
}

/// `os.getenv(varname)`
fn getenv(lua: Lua) -> Result<Returns> {
    match process::environment_variable(lua.check_c_str(1)?) {
        Some(value) => lua.give_bytes(value.to_bytes()),
        None => lua.give_nil(),
    }
}

/// `os.remove(filename)`
fn remove(lua: Lua) -> Result<Returns> {
    let name = lua.check_c_str(1)?;
    lua.file_result(file::remove(name), Some(name))
}

/// `os.rename(oldname, newname)`
fn rename(lua: Lua) -> Result<Returns> {
    let (from, to) = (lua.check_c_str(1)?, lua.check_c_str(2)?);
    // Only 5.1 names the file in its message.
    lua.file_result(file::rename(from, to), before(Lua52).then_some(from))
}

/// `os.setlocale(locale [, category])`
fn setlocale(lua: Lua) -> Result<Returns> {
    const CATEGORIES: &[(&str, Category)] = &[
        ("all", Category::All),
        ("collate", Category::Collation),
        ("ctype", Category::Characters),
        ("monetary", Category::Money),
        ("numeric", Category::Numbers),
        ("time", Category::Time),
    ];
    let name = lua.opt_c_str(1)?;
    match locale::set(lua.check_choice(2, Some("all"), CATEGORIES)?, name) {
        Some(name) => lua.give_bytes(name.to_bytes()),
        None => lua.give_nil(),
    }
}

/// `os.tmpname()`
fn tmpname(lua: Lua) -> Result<Returns> {
    file::with_unique_name(|name| lua.give_bytes(name))
        .unwrap_or_else(|_| Err(lua.error("unable to generate a unique filename")))
}
