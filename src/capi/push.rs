//! Pushing new values.

use core::ffi::{c_char, c_int, c_void};

use super::checks::MOST_UPVALUES;
use super::types::{
    Bytes, PushedText, State, Text, lua_Integer, lua_Number, pushed_text, start_of, unsigned,
};
use crate::api::auxiliary::Replaced;
use crate::api::{CFunction, Value};
use crate::stdlib::function_value;

#[unsafe(no_mangle)]
pub extern "C" fn lua_pushnil(state: State) {
    enter!(state, room(1)).push(Value::NIL);
}

#[unsafe(no_mangle)]
pub extern "C" fn lua_pushboolean(state: State, truth: c_int) {
    enter!(state, room(1)).push(truth != 0);
}

#[unsafe(no_mangle)]
pub extern "C" fn lua_pushinteger(state: State, integer: lua_Integer) {
    enter!(state, room(1)).push(integer);
}

#[unsafe(no_mangle)]
pub extern "C" fn lua_pushnumber(state: State, float: lua_Number) {
    enter!(state, room(1)).push(float);
}

#[unsafe(no_mangle)]
pub extern "C" fn lua_pushlightuserdata(state: State, pointer: *mut c_void) {
    enter!(state, room(1)).push(Value::light_userdata(pointer));
}

#[unsafe(no_mangle)]
pub extern "C" fn lua_pushthread(state: State) -> c_int {
    let lua = enter!(state, room(1));
    lua.push(lua);
    lua.is_main_thread().into()
}

#[unsafe(no_mangle)]
pub extern "C" fn lua_pushlstring(state: State, bytes: Bytes, length: usize) -> PushedText {
    let lua = enter!(state, room(1));
    // SAFETY: the two arguments belong together.
    let bytes = unsafe { bytes.with_length(length) };
    pushed_text(Some(lua.or_raise(lua.push_bytes(bytes))))
}

#[unsafe(no_mangle)]
pub extern "C" fn lua_pushstring(state: State, text: Option<Text>) -> PushedText {
    let lua = enter!(state, room(1));
    let Some(text) = text else {
        lua.push(Value::NIL);
        return pushed_text(None);
    };
    pushed_text(Some(lua.or_raise(lua.push_name(text.name()))))
}

/// # Safety
/// `bytes` and the zero after them do not change until `release`, if there is one, is called to free them.
#[cfg(since = "5.5")]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lua_pushexternalstring(
    state: State,
    bytes: Bytes,
    length: usize,
    release: Option<crate::api::AllocFunction>,
    data: *mut c_void,
) -> *const c_char {
    // SAFETY: the caller's promise.
    let loan = unsafe {
        crate::api::Loan::new(bytes.with_length(length).into(), release.map(|it| (it, data)))
    };
    let lua = enter!(state, room(1), holds(loan.is_terminated(), "no zero follows the bytes"));
    start_of(lua.or_raise(lua.push_external_string(loan)))
}

#[unsafe(no_mangle)]
pub extern "C" fn luaL_gsub(state: State, text: Text, from: Text, to: Text) -> *const c_char {
    let lua = enter!(state, room(1));
    let replaced = Replaced { text: text.bytes(), pattern: from.bytes(), replacement: to.bytes() };
    start_of(lua.or_raise(lua.push_replaced(replaced)))
}

#[cfg(since = "5.3")]
#[unsafe(no_mangle)]
pub extern "C" fn lua_stringtonumber(state: State, text: Text) -> usize {
    let (lua, text) = (enter!(state, room(1)), text.bytes());
    let Some(number) = crate::number::parse(text) else { return 0 };
    lua.push(number);
    text.len() + 1
}

#[unsafe(no_mangle)]
pub extern "C" fn lua_pushcclosure(state: State, function: CFunction, upvalues: c_int) {
    let lua = enter!(
        state.ours(),
        within("the number of upvalues", upvalues, 0..=MOST_UPVALUES),
        values(upvalues),
        room(1 - upvalues)
    );
    lua.or_raise(lua.push_function(function_value(lua, function), unsigned(upvalues)));
}

#[unsafe(no_mangle)]
pub extern "C" fn lua_createtable(state: State, array_size: c_int, hash_size: c_int) {
    let lua = enter!(state.ours(), room(1));
    lua.or_raise(lua.push_table(unsigned(array_size), unsigned(hash_size)));
}

#[cfg(since = "5.4")]
#[unsafe(no_mangle)]
pub extern "C" fn lua_newuserdatauv(state: State, size: usize, user_values: c_int) -> *mut c_void {
    let most = c_int::from(u16::MAX) - 1;
    let lua = enter!(state, within("the number of user values", user_values, 0..=most), room(1));
    lua.or_raise(lua.push_userdata(size, unsigned(user_values))).data()
}

#[cfg(not(since = "5.4"))]
#[unsafe(no_mangle)]
pub extern "C" fn lua_newuserdata(state: State, size: usize) -> *mut c_void {
    let lua = enter!(state, room(1));
    lua.or_raise(lua.push_userdata(size, 1)).data()
}

#[unsafe(no_mangle)]
pub extern "C" fn lua_newthread(state: State) -> State {
    let lua = enter!(state, room(1));
    lua.or_raise(lua.push_thread()).into()
}
