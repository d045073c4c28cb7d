//! The message handler, which turns an error into the text that the command prints.

use crate::door::Version::{Lua52, Lua53};
use crate::door::{Body, Builtin, Define, Lua, Result, Returns, Type, Wanted, since};

pub static HANDLER: Builtin = Builtin::new::<Handler>();

struct Handler;

impl Define for Handler {
    const BODY: Body = if since(Lua53) {
        describe_error
    } else if since(Lua52) {
        describe_text
    } else {
        call_debug_traceback
    };
}

/// Gives any error as text. Unless that comes from `__tostring`, a traceback follows it.
fn describe_error(lua: Lua) -> Result<Returns> {
    let error = lua.get(1);
    let text = match lua.to_string(1)? {
        Some(text) => text,
        None if lua.push_custom_display(error)? && lua.get(-1).type_of() == Type::String => {
            return Ok(Returns(1));
        }
        None => lua.push_message(("(error object is a ", error.type_of().name(), " value)"))?,
    };
    lua.traceback(lua, Some(text.c_str().to_bytes()), 1)?;
    Ok(Returns(1))
}

/// 5.2 leaves nil alone, and takes whatever `__tostring` gives.
fn describe_text(lua: Lua) -> Result<Returns> {
    let error = lua.get(1);
    if let Some(text) = lua.to_string(1)? {
        lua.traceback(lua, Some(text.c_str().to_bytes()), 1)?;
    } else if !error.is_nil() && !lua.push_custom_display(error)? {
        lua.push_message("(no error message)")?;
    }
    lua.to_string(-1)?;
    Ok(Returns(1))
}

/// 5.1 uses `debug.traceback`, as the script has left it, and only for an error that is text.
fn call_debug_traceback(lua: Lua) -> Result<Returns> {
    // A number counts as text, and this turns it into that.
    lua.to_string(1)?;
    let (error, library) = (lua.get(1), lua.push_global("debug")?);
    if error.as_string().is_none() || library.as_table().is_none() {
        return lua.give(error);
    }
    let traceback = lua.push_field(library, "traceback")?;
    if !traceback.is_function() {
        return lua.give(error);
    }
    let level_of_the_error = 2_i64;
    [error, level_of_the_error.into()].into_iter().for_each(|value| lua.push(value));
    lua.call(2, Wanted::exactly(1)).map(|()| Returns(1))
}
