//! Finding library functions among the lists of all the libraries.
//!
//! A C function with no upvalues is nothing but its pointer. So a host that pushes what
//! `lua_tocfunction` gave it for `print`, in any state, must get `print` itself.

use super::contents::{Field, Fields};
use super::{base, bit32, coroutine, debug, io, math, os, package, string, table, utf8};
use crate::api::{CFunction, Lua, Value};
use crate::dialect::{DIALECT, Lua52, Lua53, Lua54, before, since};

/// Every list of fields, with a Lua expression for the table that holds them.
fn lists() -> [(&'static str, Fields); 16] {
    [
        ("_G", base::FIELDS),
        ("bit32", if since(Lua52) && before(Lua54) { bit32::FIELDS } else { &[] }),
        ("coroutine", coroutine::FIELDS),
        ("debug", debug::FIELDS),
        ("io", io::FIELDS),
        ("io.stdin", io::METHODS),
        ("getmetatable(io.stdin)", io::METAMETHODS),
        ("math", math::FIELDS),
        ("os", os::FIELDS),
        ("package", package::FIELDS),
        ("string", string::FIELDS),
        ("getmetatable('')", string::METAMETHODS),
        ("table", table::FIELDS),
        ("utf8", if since(Lua53) { utf8::FIELDS } else { &[] }),
        // Iterators are values too, although no table holds them.
        ("nil", base::ITERATORS),
        ("nil", if since(Lua53) { utf8::ITERATORS } else { &[] }),
    ]
}

/// Each library function that has a shortcut, as an expression for its table and its name there.
#[cfg(feature = "std")]
pub fn functions_with_shortcuts() -> impl Iterator<Item = (&'static str, &'static str)> {
    lists().into_iter().flat_map(|(table, fields)| {
        fields.iter().filter_map(move |&(name, field)| match field {
            Field::Function(builtin) | Field::Closure(builtin, _) => {
                builtin.has_shortcut().then_some((table, name))
            }
            Field::Alias(_) | Field::Data(_) => None,
        })
    })
}

/// The value of the C function `function`, with no upvalues.
#[inline]
pub fn function_value(lua: Lua, function: CFunction) -> Value {
    let (lowest, highest) = lua.shared().entry_span.get();
    if DIALECT.has_environments || !(lowest..=highest).contains(&(function as usize)) {
        return Value::c_function(function);
    }
    search(lua, function)
}

/// Looks for `function` among the builtins that need no closure. It also records the lowest and the
/// highest of their addresses, so that the host's own functions, which lie outside, need no search.
#[cold]
fn search(lua: Lua, function: CFunction) -> Value {
    let (mut found, mut lowest, mut highest) = (Value::c_function(function), usize::MAX, 0);
    for (_, field) in lists().into_iter().flat_map(|(_, fields)| fields) {
        let &Field::Function(builtin) = field else { continue };
        let entry = builtin.entry() as usize;
        (lowest, highest) = (lowest.min(entry), highest.max(entry));
        if entry == function as usize {
            found = builtin.into();
        }
    }
    lua.shared().entry_span.set((lowest, highest));
    found
}
