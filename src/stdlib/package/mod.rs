//! The `package` library and `require`.

mod module;
mod native;
mod path;
mod searchers;

use core::ffi::CStr;

use super::{Functions, only_if, pop_into, push_library, set_functions};
use crate::api::{Buffer, Builtin, Gc, Lua, Result, Returns, Table, Value, Wanted, upvalue_index};
use crate::builtin;
use crate::dialect::DIALECT;
use crate::dialect::library::{LIBRARY, Search};

const HAS_LOADERS: bool = matches!(LIBRARY.search, Search::Loaders);
const IS_LISTED: bool = matches!(LIBRARY.search, Search::Listed);

const GROUPS: &[Functions] = &[
    &[("loadlib", &builtin!(native::loadlib))],
    only_if(!HAS_LOADERS, &[("searchpath", &builtin!(path::searchpath))]),
    only_if(HAS_LOADERS, &[("seeall", &builtin!(module::seeall))]),
];

const GLOBALS: Functions = only_if(HAS_LOADERS, &[("module", &builtin!(module::module))]);

/// The field of `package` that lists the searchers.
const SEARCHERS: &str = if HAS_LOADERS { "loaders" } else { "searchers" };

/// `require` and the searchers have the `package` table as their upvalue.
const PACKAGE: i32 = upvalue_index(1);

static REQUIRE: Builtin = builtin!(require);

pub fn open(lua: Lua) -> Result<Returns> {
    native::push_libraries(lua)?;
    let package = push_library(lua, "package", GROUPS, 6)?;
    let push_with_package = |function| {
        lua.push(package);
        lua.push_builtin_closure(function, 1)?;
        if DIALECT.has_environments {
            // The functions of a C module inherit it from the searcher that loads them.
            lua.set_environment(lua.get(-1), package);
        }
        Ok(())
    };

    let list = lua.push_table(searchers::ALL.len(), 0)?;
    for (index, searcher) in (1..).zip(&searchers::ALL) {
        push_with_package(searcher)?;
        lua.raw_set_integer(list, index, lua.get(-1))?;
        lua.pop();
    }
    pop_into(lua, package, SEARCHERS)?;

    path::set_initial_paths(lua, package)?;
    lua.push_message(("/\n;\n?\n!\n-", (!HAS_LOADERS).then_some("\n")))?;
    pop_into(lua, package, "config")?;
    lua.push_loaded()?;
    pop_into(lua, package, "loaded")?;
    if HAS_LOADERS {
        lua.push_table(0, 0)?;
    } else {
        lua.sub_table(lua.registry().into(), searchers::PRELOAD)?;
    }
    pop_into(lua, package, "preload")?;

    lua.push(lua.globals());
    let globals = lua.check_table(lua.top())?;
    set_functions(lua, globals, &[GLOBALS])?;
    push_with_package(&REQUIRE)?;
    pop_into(lua, globals, "require")?;
    lua.give(package)
}

/// Pushes a field of `package` that must be a table.
fn push_package_table(lua: Lua, name: &str) -> Result<Gc<Table>> {
    let table = lua.field(lua.get(PACKAGE), name)?.as_table();
    let table = table.ok_or_else(|| lua.error(("'package.", name, "' must be a table")))?;
    lua.push(table);
    Ok(table)
}

/// In 5.1, the entry in `package.loaded` of a module that is loading, or whose loading failed.
fn loading_mark() -> Value {
    Value::light_userdata((&raw const REQUIRE).cast())
}

/// `require(modname)`
fn require(lua: Lua) -> Result<Returns> {
    let name = lua.check_c_str(1)?;
    lua.truncate(1);
    let loaded = lua.push_loaded()?.into();
    let module = lua.field(loaded, name)?;
    if HAS_LOADERS && module.raw_equals(loading_mark()) {
        return Err(lua.error(("loop or previous error loading module '", name, "'")));
    }
    if module.is_truthy() {
        return lua.give(module);
    }

    push_loader_and_data(lua, name)?;
    let (loader, data) = (lua.get(-2), lua.get(-1));
    lua.push(loader);
    lua.push(lua.get(1));
    if HAS_LOADERS {
        lua.set_field(loaded, name, loading_mark())?;
        lua.call(1, Wanted::exactly(1))?;
    } else {
        lua.push(data);
        lua.call(2, Wanted::exactly(1))?;
    }
    if let Some(module) = lua.pop().present() {
        lua.set_field(loaded, name, module)?;
    }

    // The loader may have stored the module itself.
    let module = lua.field(loaded, name)?;
    if if HAS_LOADERS { module.raw_equals(loading_mark()) } else { module.is_nil() } {
        lua.set_field(loaded, name, true)?;
        lua.push(true);
    } else {
        lua.push(module);
    }
    if IS_LISTED {
        lua.push(data);
    }
    Ok(Returns(1 + usize::from(IS_LISTED)))
}

/// Asks each searcher in turn, and pushes the answer of the first that finds the module.
fn push_loader_and_data(lua: Lua, name: &CStr) -> Result<()> {
    let searchers = push_package_table(lua, SEARCHERS)?;
    let mut complaints = Buffer::new(lua);
    for searcher in (1..).map_while(|index| searchers.get_integer(index).present()) {
        lua.push(searcher);
        lua.push_c_str(name)?;
        lua.call(1, Wanted::exactly(2))?;
        if lua.get(-2).is_function() {
            return Ok(());
        }
        lua.pop();
        if let Some(complaint) = lua.to_string(-1)? {
            complaints.append((IS_LISTED.then_some("\n\t"), complaint.bytes()))?;
        }
        lua.pop();
        lua.check_interrupt()?;
    }
    Err(lua.error(("module '", name, "' not found:", complaints.as_bytes())))
}
