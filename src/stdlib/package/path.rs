//! Search paths: their initial values, and looking for a file along one.

#![forbid(unsafe_code)]

use super::{NEW_LINE, REQUIRE_STARTS_LINES};
use crate::api::auxiliary::Replaced;
use crate::api::{Buffer, Gc, Lua, LuaString, Result, Returns, TableRef};
use crate::dialect::library::LIBRARY;
use crate::dialect::{Lua52, Lua54, since};
use crate::sys::{CONVENTIONS, bytes, file, process};
use crate::text::{Message, until_zero};

/// A default path, in which `{version}` and `{multiarch}` stand for this build's.
struct DefaultPath(&'static str);

impl Message for DefaultPath {
    fn write(&self, out: &mut dyn FnMut(&[u8])) {
        for piece in self.0.split(['{', '}']) {
            out(match piece {
                "version" => LIBRARY.version,
                "multiarch" => CONVENTIONS.multiarch,
                text => text,
            }
            .as_bytes());
        }
    }
}

pub fn set_initial_paths(mut lua: Lua, package: TableRef) -> Result<()> {
    let lua_path = option_env!("PERIGEE_LUA_PATH").unwrap_or(CONVENTIONS.lua_path);
    let c_path = option_env!("PERIGEE_LUA_CPATH").unwrap_or(CONVENTIONS.c_path);
    let ignores_environment =
        since(Lua52) && lua.raw_field(lua.registry(), "LUA_NOENV")?.is_truthy();
    let paths =
        [("path", LIBRARY.path_variables, lua_path), ("cpath", LIBRARY.c_path_variables, c_path)];
    for (field, variables, default) in paths {
        let default = DefaultPath(default);
        let path = match variables.iter().find_map(|name| process::environment_variable(name)) {
            Some(path) if !ignores_environment => push_with_default(lua, path.to_bytes(), &default),
            _ => lua.push_message(default),
        }?;
        if let Some(replacement) = process::program_directory() {
            lua.push_message(Replaced { text: path.bytes(), pattern: b"!", replacement })?;
            lua.replace(-2);
        }
        lua.pop_into(package, field)?;
    }
    Ok(())
}

/// Pushes `path` with `default` in the place of `;;`.
fn push_with_default(lua: Lua, path: &[u8], default: &DefaultPath) -> Result<Gc<LuaString>> {
    match bytes::find(path, b";;") {
        // Since 5.4 only the first mark counts, and no empty template is left at either end.
        Some(mark) if since(Lua54) => {
            let (before, after) = (&path[..mark], &path[mark + 2..]);
            let joint = |side: &[u8]| (!side.is_empty()).then_some(";");
            lua.push_message((before, joint(before), default, joint(after), after))
        }
        _ => lua.push_message(Replaced {
            text: path,
            pattern: b";;",
            replacement: (";", default, ";"),
        }),
    }
}

/// Pushes and gives the first readable file that the templates of `path` make of `name`. If there
/// is none, it pushes the list of those that it tried.
pub fn search(lua: Lua, name: impl Message, path: &[u8]) -> Result<Option<Gc<LuaString>>> {
    // The name is made once. Making it for each `?` of a long path would take quadratic time.
    let name = lua.push_message(name)?;
    let mut tried = Buffer::new(lua);
    let slot = lua.top();
    // Versions before 5.4 skip an empty template.
    for template in
        path.split(|&byte| byte == b';').filter(|template| since(Lua54) || !template.is_empty())
    {
        let candidate = lua.push_message(Replaced {
            text: template,
            pattern: b"?",
            replacement: name.bytes(),
        })?;
        if file::is_readable(candidate.c_str()) {
            lua.replace(slot);
            return Ok(Some(candidate));
        }
        let line_start = (!REQUIRE_STARTS_LINES || !tried.is_empty()).then_some(NEW_LINE);
        tried.append((line_start, "no file '", candidate, "'"))?;
        lua.discard(1);
        lua.check_interrupt()?;
    }
    tried.finish()?;
    Ok(None)
}

/// `package.searchpath(name, path [, sep [, rep]])`
pub fn searchpath(lua: Lua) -> Result<Returns> {
    let (text, path) = (until_zero(lua.check_bytes(1)?), until_zero(lua.check_bytes(2)?));
    let pattern = until_zero(lua.opt_bytes(3, b".")?);
    let replacement = until_zero(lua.opt_bytes(4, CONVENTIONS.directory_separator.as_bytes())?);
    match search(lua, Replaced { text, pattern, replacement }, path)? {
        Some(_) => Ok(Returns(1)),
        None => lua.give_failure(),
    }
}
