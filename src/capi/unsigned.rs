//! `lua_Unsigned` of Lua 5.2: numbers modulo 2^32.

use core::ffi::{c_int, c_uint};

use super::types::{Out, State};
use crate::number::float_to_unsigned;

#[unsafe(no_mangle)]
pub extern "C" fn lua_pushunsigned(state: State, number: c_uint) {
    enter!(state, room(1)).push(f64::from(number));
}

#[unsafe(no_mangle)]
pub extern "C" fn lua_tounsignedx(state: State, index: c_int, converted: Out<c_int>) -> c_uint {
    let number = enter!(state, acceptable(index)).get(index).to_float();
    converted.set(number.is_some().into());
    number.map_or(0, float_to_unsigned)
}

#[unsafe(no_mangle)]
pub extern "C" fn luaL_checkunsigned(state: State, argument: c_int) -> c_uint {
    let lua = enter!(state, acceptable(argument));
    lua.or_raise(lua.check_unsigned(argument))
}

#[unsafe(no_mangle)]
pub extern "C" fn luaL_optunsigned(state: State, argument: c_int, absent: c_uint) -> c_uint {
    let lua = enter!(state, acceptable(argument));
    if lua.get(argument).is_nil() { absent } else { lua.or_raise(lua.check_unsigned(argument)) }
}
