//! The library functions that the interpreter knows. These bodies serve where it cannot help: under
//! hooks, for unusual arguments, and for callers that are not Lua functions.

use super::{
    Arguments, Builtin, Continuation, Intrinsic, Lua, Result, Returns, Type, Value, Wanted,
};
use crate::builtin;
use crate::dialect::{Lua52, Lua53, before, since};
use crate::vm::finish_protected_call;

/// `pcall(f, ...)`
pub static PCALL: Builtin = builtin!(pcall).known_as(Intrinsic::ProtectedCall);

/// `xpcall(f, handler, ...)`
pub static XPCALL: Builtin = builtin!(xpcall).known_as(Intrinsic::ProtectedCallWithHandler);

/// `next(table [, key])`
pub static NEXT: Builtin = builtin!(next, next_shortcut).known_as(Intrinsic::Next);

/// The iterator that `ipairs` gives.
pub static IPAIRS_STEP: Builtin = builtin!(ipairs_step).known_as(Intrinsic::NextElement);

fn pcall(lua: Lua) -> Result<Returns> {
    lua.check_any(1)?;
    call_and_finish(lua, None)
}

fn xpcall(lua: Lua) -> Result<Returns> {
    // Before 5.3 any value passes for a handler, and 5.1 passes on no arguments.
    let handler = if since(Lua53) { lua.check_type(2, Type::Function)? } else { lua.check_any(2)? };
    if before(Lua52) {
        lua.truncate(2);
    }
    lua.set(2, lua.get(1));
    lua.set(1, handler);
    call_and_finish(lua, Some(1))
}

/// Calls the function that follows the handler, if there is one, with all the values above it.
fn call_and_finish(lua: Lua, handler: Option<i32>) -> Result<Returns> {
    let skipped = usize::from(handler.is_some());
    let continuation = Continuation::builtin(finish_protected_call, skipped as isize);
    let status = lua.try_call_k(
        lua.argument_count() - skipped - 1,
        Wanted::ALL,
        lua.handler_position(handler),
        continuation,
    )?;
    finish_protected_call(lua, status, skipped as isize)
}

fn next(lua: Lua) -> Result<Returns> {
    let table = lua.check_table(1)?;
    lua.truncate(2);
    if lua.push_next(table)? { Ok(Returns(2)) } else { lua.give(Value::NIL) }
}

#[inline(always)]
fn next_shortcut(arguments: Arguments) -> Option<(Value, Option<Value>)> {
    // SAFETY: the results go straight to the caller's registers.
    let entry = unsafe { arguments.get(0).open_table() }?.next(arguments.get(1)).ok()?;
    Some(entry.map_or((Value::NIL, None), |(key, value)| (key, Some(value))))
}

fn ipairs_step(mut lua: Lua) -> Result<Returns> {
    let uses_events = since(Lua53);
    let index = lua.check_integer(2)?.wrapping_add(1);
    lua.push(index);
    let value = if uses_events {
        lua.push_index(lua.get(1), index.into())?
    } else {
        lua.inspect(lua.check_table(1)?).get_integer(index).push()
    };
    match value.present() {
        Some(_) => Ok(Returns(2)),
        None if since(Lua52) => lua.give(Value::NIL),
        None => Ok(Returns(0)),
    }
}
