//! The `package` library and `require`.

mod libraries;
mod module;
mod native;
mod path;
mod searchers;

use core::ffi::CStr;

use super::contents::{Fields, fields, push_library};
use crate::api::auxiliary::PRELOAD;
use crate::api::{Buffer, Builtin, Lua, Result, Returns, TableRef, Value, Wanted};
use crate::builtin;
use crate::dialect::{DIALECT, Lua52, Lua53, Lua54, before, since};
use crate::sys::CONVENTIONS;

pub(super) static FIELDS: Fields = fields![
    "loadlib" => Function(&builtin!(native::loadlib)),
    "searchpath" if since(Lua52) => Function(&builtin!(path::searchpath)),
    "seeall" if before(Lua53) => Function(&builtin!(module::seeall)),
];

/// The field of `package` that lists the searchers.
const SEARCHERS: &str = if since(Lua52) { "searchers" } else { "loaders" };

/// What starts a new line in the message that a module was not found.
const NEW_LINE: &str = "\n\t";

/// Since 5.4 `require` starts a line for each searcher's complaint. Before, the searcher did.
const REQUIRE_STARTS_LINES: bool = since(Lua54);

/// 5.1 marks a module in `package.loaded` while it loads, and so notices one that requires itself.
const MARKS_LOADING: bool = before(Lua52);

static REQUIRE: Builtin = builtin!(require);
static MODULE: Builtin = builtin!(module::module);

pub fn open(mut lua: Lua) -> Result<Returns> {
    libraries::install(lua)?;
    // In 5.2 and 5.4 the table of C libraries stays on the stack, below the result.
    let below = lua.top() - i32::from(!matches!(DIALECT.version, Lua52 | Lua54));
    let package = push_library(lua, "package", FIELDS, 6)?;
    let push_with_package = move |function| {
        if !DIALECT.has_environments {
            lua.push(package);
            return lua.push_builtin_closure(function, 1);
        }
        // The functions of a C module inherit the environment from the searcher that loads them.
        lua.push_builtin_closure(function, 0)
            .map(|()| _ = lua.set_environment(lua.get(-1), package))
    };

    let list = lua.push_table(searchers::ALL.len(), 0)?;
    for (index, searcher) in (1..).zip(&searchers::ALL) {
        push_with_package(searcher)?;
        lua.raw_set_integer(list, index, lua.get(-1))?;
        lua.discard(1);
    }
    if DIALECT.version == Lua52 {
        lua.set_field(package, "loaders", list)?;
    }
    lua.pop_into(package, SEARCHERS)?;

    path::set_initial_paths(lua, package)?;
    lua.push_message((
        CONVENTIONS.directory_separator,
        "\n;\n?\n!\n-",
        since(Lua52).then_some("\n"),
    ))?;
    lua.pop_into(package, "config")?;
    lua.push_loaded()?;
    lua.pop_into(package, "loaded")?;
    // Since 5.2 the registry holds this table too.
    if before(Lua52) {
        lua.push_table(0, 0)?;
    } else {
        lua.sub_table(lua.registry().into(), PRELOAD)?;
    }
    lua.pop_into(package, "preload")?;

    lua.globals().push();
    let globals = lua.check_table(lua.top())?;
    if before(Lua53) {
        push_with_package(&MODULE)?;
        lua.pop_into(globals, "module")?;
    }
    push_with_package(&REQUIRE)?;
    lua.pop_into(globals, "require")?;
    lua.truncate(below);
    lua.give(package)
}

/// Pushes a field of `package`, which `require` and the searchers have as their upvalue, or
/// else as their environment.
fn push_package_field(mut lua: Lua, name: &str) -> Result<Value> {
    let package =
        if DIALECT.has_environments { lua.own_environment() } else { lua.own_upvalue(1) }.push();
    lua.push_field(package, name).inspect(|_| lua.replace(-2))
}

/// Pushes a field of `package` that must be a table.
fn push_package_table(lua: Lua, name: &str) -> Result<TableRef> {
    let table = push_package_field(lua, name)?.as_table();
    table.ok_or_else(|| lua.error(("'package.", name, "' must be a table")))
}

/// In 5.1, the entry in `package.loaded` of a module that is loading, or whose loading failed.
fn loading_mark() -> Value {
    Value::light_userdata((&raw const REQUIRE).cast())
}

/// `require(modname)`
fn require(lua: Lua) -> Result<Returns> {
    let name = lua.check_c_str(1)?;
    lua.truncate(1);
    let loaded = lua.push_loaded()?;
    let module = lua.push_field(loaded, name)?;
    if MARKS_LOADING && module.raw_equals(loading_mark()) {
        return Err(lua.error(("loop or previous error loading module '", name, "'")));
    }
    if module.is_truthy() {
        return Ok(Returns(1));
    }

    push_loader_and_data(lua, name)?;
    let (loader, data) = (lua.get(-2), lua.get(-1));
    lua.push(loader);
    lua.push(lua.get(1));
    if MARKS_LOADING {
        lua.set_field(loaded, name, loading_mark())?;
    }
    // Since 5.2 the loader also gets what its searcher found.
    if before(Lua52) {
        lua.call(1, Wanted::exactly(1))?;
    } else {
        lua.push(data);
        lua.call(2, Wanted::exactly(1))?;
    }
    if !lua.get(-1).is_nil() {
        lua.pop_into(loaded, name)?;
    }

    // The loader may have stored the module itself.
    let module = lua.push_field(loaded, name)?;
    let is_unset = if MARKS_LOADING { module.raw_equals(loading_mark()) } else { module.is_nil() };
    if is_unset {
        lua.set_field(loaded, name, true)?;
        lua.push(true);
    }
    // Since 5.4 what the searcher found is a second result.
    if before(Lua54) {
        return Ok(Returns(1));
    }
    lua.push(data);
    Ok(Returns(2))
}

/// Asks each searcher in turn, and pushes the answer of the first that finds the module. It is not
/// inlined, so that its buffer is off the native stack while the module runs and requires others.
#[inline(never)]
fn push_loader_and_data(mut lua: Lua, name: &CStr) -> Result<()> {
    let searchers = push_package_table(lua, SEARCHERS)?;
    let mut complaints = Buffer::new(lua);
    for index in 1.. {
        if lua.inspect(searchers).get_integer(index).push().is_nil() {
            break;
        }
        lua.push_c_str(name)?;
        lua.call(1, Wanted::exactly(2))?;
        if lua.get(-2).is_function() {
            return Ok(());
        }
        lua.discard(1);
        if let Some(complaint) = lua.to_string(-1)? {
            complaints.append((REQUIRE_STARTS_LINES.then_some(NEW_LINE), complaint.bytes()))?;
        }
        lua.discard(1);
        lua.check_interrupt()?;
    }
    Err(lua.error(("module '", name, "' not found:", complaints.as_bytes())))
}
