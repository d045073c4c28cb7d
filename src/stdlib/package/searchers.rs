//! The four standard searchers. Each gives a loader and its data, or says where it looked.

#![forbid(unsafe_code)]

use core::ffi::CStr;

use super::native::{self, Failure};
use super::{NEW_LINE, REQUIRE_STARTS_LINES, path, push_package_field, push_package_table};
use crate::api::auxiliary::PRELOAD;
use crate::api::auxiliary::Replaced;
use crate::api::{Builtin, Lua, Result, Returns, Status};
use crate::builtin;
use crate::dialect::{Lua52, Lua54, before};
use crate::sys::CONVENTIONS;

pub static ALL: [Builtin; 4] = [
    builtin!(search_preload),
    builtin!(|lua| search_files(lua, Container::Script)),
    builtin!(|lua| search_files(lua, Container::Library)),
    builtin!(|lua| search_files(lua, Container::ParentLibrary)),
];

/// What a complaint begins with, where `require` does not add it.
const LINE_START: &str = if REQUIRE_STARTS_LINES { "" } else { NEW_LINE };

fn search_preload(mut lua: Lua) -> Result<Returns> {
    let name = lua.check_string(1)?;
    // Only in 5.1 can a script replace the table.
    if before(Lua52) {
        push_package_table(lua, "preload")?;
    } else {
        lua.raw_field(lua.registry(), PRELOAD)?.push();
    }
    if lua.push_field(lua.get(-1), name.c_str())?.is_nil() {
        lua.push_message((LINE_START, "no field package.preload['", name, "']"))?;
        return Ok(Returns(1));
    }
    // Before 5.4 a preloaded module has no data.
    if before(Lua54) {
        return Ok(Returns(1));
    }
    lua.push_bytes(b":preload:")?;
    Ok(Returns(2))
}

/// The kind of file that a searcher expects a module to be in.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Container {
    Script,
    /// A C library with the module's name.
    Library,
    /// For the module `a.b.c`, the C library of `a`.
    ParentLibrary,
}

fn search_files(lua: Lua, container: Container) -> Result<Returns> {
    let name = lua.check_c_str(1)?.to_bytes();
    let (field, stem) = match (container, split_at(name, b'.')) {
        (Container::Script, _) => ("path", name),
        (Container::Library, _) => ("cpath", name),
        (Container::ParentLibrary, Some((parent, _))) => ("cpath", parent),
        (Container::ParentLibrary, None) => return Ok(Returns(0)),
    };
    push_package_field(lua, field)?;
    let templates =
        lua.to_string(-1)?.ok_or_else(|| lua.error(("'package.", field, "' must be a string")))?;
    let stem = Replaced { text: stem, pattern: b".", replacement: CONVENTIONS.directory_separator };
    let Some(file) = path::search(lua, stem, templates.c_str().to_bytes())? else {
        return Ok(Returns(1));
    };
    let file = file.c_str();

    let is_loaded = match container {
        Container::Script => lua.load_file(Some(file), None)? == Status::Ok,
        _ => match push_opener(lua, file, name)? {
            // A parent's library need not have this child, so the search goes on.
            Some(Failure::NoFunction) if container == Container::ParentLibrary => {
                lua.push_message((LINE_START, "no module '", name, "' in file '", file, "'"))?;
                return Ok(Returns(1));
            }
            failure => failure.is_none(),
        },
    };
    if !is_loaded {
        let (module, reason) = (("module '", name, "' from file '", file, "'"), lua.to_string(-1)?);
        return Err(lua.error(("error loading ", module, ":", NEW_LINE, reason)));
    }
    // Since 5.2 the name of the file is the loader's data.
    if before(Lua52) {
        return Ok(Returns(1));
    }
    lua.push_c_str(file)?;
    Ok(Returns(2))
}

fn split_at(name: &[u8], mark: u8) -> Option<(&[u8], &[u8])> {
    name.iter().position(|&byte| byte == mark).map(|index| (&name[..index], &name[index + 1..]))
}

/// Pushes the `luaopen_*` of the module `name`. A hyphen separates the name from a version. In 5.1
/// the name is the part after the hyphen. Later versions try the part before it first.
fn push_opener(lua: Lua, file: &CStr, name: &[u8]) -> Result<Option<Failure>> {
    let look_for = |text| {
        let symbol =
            lua.push_message(("luaopen_", Replaced { text, pattern: b".", replacement: "_" }))?;
        native::push_function(lua, file, symbol.c_str())
    };
    match split_at(name, b'-') {
        None => look_for(name),
        Some((_, after)) if before(Lua52) => look_for(after),
        Some((before, after)) => match look_for(before)? {
            Some(Failure::NoFunction) => look_for(after),
            outcome => Ok(outcome),
        },
    }
}
