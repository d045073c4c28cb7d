//! The standard libraries, one module each. Every `open` is that library's `luaopen_*`.
//!
//! An argument is anchored by its slot, so its bytes stay valid for the whole call. What is read
//! from a table or an upvalue is [`Unanchored`](crate::api::Unanchored) until it is pushed.

pub mod base;
pub mod bit32;
mod contents;
pub mod coroutine;
pub mod debug;
mod identity;
pub mod io;
pub mod math;
pub mod os;
pub mod package;
mod shortcuts;
pub mod string;
pub mod table;
pub mod utf8;

pub use identity::function_value;
#[cfg(feature = "std")]
pub use identity::functions_with_shortcuts;

use crate::api::{Lua, Result, TableRef, Value};
use crate::dialect::{Lua53, Lua54, before, since};

/// Pushes a table that a library keeps in the registry, which is made if need be, and says whether
/// it was there. Its key is `name`, except that 5.3 uses the address of `owner`.
fn push_private_table<T>(mut lua: Lua, name: &str, owner: &'static T) -> Result<(TableRef, bool)> {
    let registry = lua.registry();
    if before(Lua53) || since(Lua54) {
        return lua.sub_table(registry.into(), name);
    }
    let key = Value::light_userdata(core::ptr::from_ref(owner).cast());
    if let Some(table) = lua.inspect(registry).get(key).as_table() {
        return Ok((table.push(), true));
    }
    let table = lua.push_table(0, 0)?;
    lua.raw_set(registry, key, table.into()).map(|()| (table, false))
}
