//! Finding C functions in libraries.

use core::ffi::{CStr, c_void};

use super::libraries;
use crate::api::{CFunction, Lua, Result, Returns};
use crate::dialect::{Lua52, since};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Failure {
    NoLibrary,
    NoFunction,
}

/// Pushes the C function `symbol` of the library at `path`, or else the loader's complaint. Since
/// 5.2 the symbol `*` only loads the library, for others to link to, and pushes `true`.
pub fn push_function(lua: Lua, path: &CStr, symbol: &CStr) -> Result<Option<Failure>> {
    let fail = |failure, complaint| lua.push_message(complaint).map(|_| Some(failure));
    let only_links = since(Lua52) && symbol.to_bytes().starts_with(b"*");
    let library = match libraries::load(lua, path, only_links)? {
        Ok(library) => library,
        Err(complaint) => return fail(Failure::NoLibrary, complaint),
    };
    if only_links {
        lua.push(true);
        return Ok(None);
    }
    match library.symbol(symbol) {
        Ok(address) => {
            // SAFETY: whoever names a symbol to Lua promises that it is a `lua_CFunction`.
            let function =
                unsafe { core::mem::transmute::<*mut c_void, CFunction>(address.as_ptr()) };
            lua.push_c_closure(function, 0)?;
            Ok(None)
        }
        Err(complaint) => fail(Failure::NoFunction, complaint),
    }
}

/// `package.loadlib(libname, funcname)`
pub fn loadlib(lua: Lua) -> Result<Returns> {
    let Some(failure) = push_function(lua, lua.check_c_str(1)?, lua.check_c_str(2)?)? else {
        return Ok(Returns(1));
    };
    lua.give_failure()?;
    lua.push_bytes(if failure == Failure::NoLibrary { b"open" } else { b"init" })?;
    Ok(Returns(3))
}
