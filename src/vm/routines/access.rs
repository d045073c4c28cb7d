//! Reading and writing the fields of any value.

use super::{Outcome, call_metamethod, prepare_to_push};
use crate::object::{CallRecord, Destination, Register, Value};
use crate::vm::{Culprit, Lua, Resolution, Result};

/// `to = object[key]`
#[inline(never)]
pub fn get(lua: Lua, object: Value, key: Value, to: Register) -> Result<Outcome> {
    prepare_to_push(lua);
    match lua.resolve_index(object, key, Culprit::FirstOperand)? {
        Resolution::Done => {
            lua.pop_to(to.at(lua.thread.frame().base()));
            Ok(Outcome::DONE)
        }
        Resolution::Call => Ok(call_metamethod(lua, 2, CallRecord::for_register(to))?.map(drop)),
    }
}

/// `object[key] = value`
#[inline(never)]
pub fn set(lua: Lua, object: Value, key: Value, value: Value) -> Result<Outcome> {
    prepare_to_push(lua);
    match lua.resolve_assignment(object, key, value, Culprit::FirstOperand)? {
        Resolution::Done => Ok(Outcome::DONE),
        Resolution::Call => {
            Ok(call_metamethod(lua, 3, CallRecord::new(Destination::Nowhere, 0))?.map(drop))
        }
    }
}

/// Fails unless `value`, that of the global `name`, is nil. The name is nil if the code had no room for it.
#[inline(never)]
pub fn require_undefined(lua: Lua, value: Value, name: Value) -> Result<Outcome> {
    if value.is_nil() {
        return Ok(Outcome::DONE);
    }
    Err(lua.runtime_error(("global '", name.as_c_str().unwrap_or(c"?"), "' already defined")))
}
