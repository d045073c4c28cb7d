//! Inspecting and converting the values on the stack.

use core::ffi::{c_char, c_int, c_void};
use core::ptr;

use super::types::{Out, State, lend, lua_Integer, lua_Number, type_code, type_name};
use crate::api::{CFunction, Lua, Type};

#[unsafe(no_mangle)]
pub extern "C" fn lua_type(state: State, index: c_int) -> c_int {
    type_code(enter!(state, acceptable(index)).try_get(index))
}

#[unsafe(no_mangle)]
pub extern "C" fn lua_typename(_state: Option<State>, code: c_int) -> *const c_char {
    type_name(code).as_ptr()
}

#[unsafe(no_mangle)]
pub extern "C" fn lua_iscfunction(state: State, index: c_int) -> c_int {
    enter!(state, acceptable(index)).get(index).is_c_function().into()
}

#[cfg(since = "5.3")]
#[unsafe(no_mangle)]
pub extern "C" fn lua_isinteger(state: State, index: c_int) -> c_int {
    enter!(state, acceptable(index)).get(index).as_integer().is_some().into()
}

#[unsafe(no_mangle)]
pub extern "C" fn lua_isnumber(state: State, index: c_int) -> c_int {
    #[inline(never)]
    fn is_numeral(value: crate::api::Value) -> c_int {
        value.to_number().is_some().into()
    }
    let value = enter!(state, acceptable(index)).get(index);
    match value.as_string() {
        Some(string) if !crate::number::is_word(string.bytes()) => is_numeral(value),
        _ => value.as_number().is_some().into(),
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn lua_isstring(state: State, index: c_int) -> c_int {
    let kind = enter!(state, acceptable(index)).get(index).type_of();
    matches!(kind, Type::String | Type::Number).into()
}

#[unsafe(no_mangle)]
pub extern "C" fn lua_isuserdata(state: State, index: c_int) -> c_int {
    let kind = enter!(state, acceptable(index)).get(index).type_of();
    matches!(kind, Type::Userdata | Type::LightUserdata).into()
}

#[unsafe(no_mangle)]
pub extern "C" fn lua_toboolean(state: State, index: c_int) -> c_int {
    enter!(state, acceptable(index)).get(index).is_truthy().into()
}

/// Also tells the caller, through `converted`, whether there was a number.
#[cfg(since = "5.2")]
#[inline(always)]
fn number_or_zero<T: Default>(number: Option<T>, converted: Out<c_int>) -> T {
    converted.set(number.is_some().into());
    number.unwrap_or_default()
}

#[cfg(since = "5.2")]
#[unsafe(no_mangle)]
pub extern "C" fn lua_tointegerx(state: State, index: c_int, converted: Out<c_int>) -> lua_Integer {
    #[inline(never)]
    fn convert(value: crate::api::Value, converted: Out<c_int>) -> lua_Integer {
        number_or_zero(value.to_integer(), converted)
    }
    let value = enter!(state, acceptable(index)).get(index);
    match value.as_integer() {
        None => convert(value, converted),
        integer => number_or_zero(integer, converted),
    }
}

#[cfg(since = "5.2")]
#[unsafe(no_mangle)]
pub extern "C" fn lua_tonumberx(state: State, index: c_int, converted: Out<c_int>) -> lua_Number {
    #[inline(never)]
    fn convert(value: crate::api::Value, converted: Out<c_int>) -> lua_Number {
        number_or_zero(value.to_float(), converted)
    }
    let value = enter!(state, acceptable(index)).get(index);
    match value.as_number() {
        Some(number) => number_or_zero(Some(number.to_float()), converted),
        None => convert(value, converted),
    }
}

#[cfg(abi = "5.1")]
#[unsafe(no_mangle)]
pub extern "C" fn lua_tointeger(state: State, index: c_int) -> lua_Integer {
    enter!(state, acceptable(index)).get(index).to_integer().unwrap_or(0)
}

#[cfg(abi = "5.1")]
#[unsafe(no_mangle)]
pub extern "C" fn lua_tonumber(state: State, index: c_int) -> lua_Number {
    enter!(state, acceptable(index)).get(index).to_float().unwrap_or(0.0)
}

#[unsafe(no_mangle)]
pub extern "C" fn lua_tolstring(state: State, index: c_int, length: Out<usize>) -> *const c_char {
    #[inline(never)]
    fn convert(lua: Lua, index: c_int, length: Out<usize>) -> *const c_char {
        lua.or_raise(lua.to_string(index)).map_or(ptr::null(), |string| lend(string, length))
    }
    let lua = enter!(state, acceptable(index));
    match lua.get(index).as_string() {
        Some(string) => lend(string, length),
        None if lua.get(index).type_of() == Type::Number => convert(lua, index, length),
        None => {
            length.set(0);
            ptr::null()
        }
    }
}

/// # Safety
/// `buffer` has room for `LUA_N2SBUFFSZ` bytes.
#[cfg(since = "5.5")]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lua_numbertocstring(
    state: State,
    index: c_int,
    buffer: *mut c_char,
) -> core::ffi::c_uint {
    let Some(number) = enter!(state, acceptable(index)).get(index).as_number() else { return 0 };
    let text = crate::number::Text::of(number);
    let bytes = text.as_bytes();
    // SAFETY: the caller's promise; that size is 64, which is more than any number takes.
    unsafe {
        buffer.copy_from_nonoverlapping(bytes.as_ptr().cast(), bytes.len());
        buffer.add(bytes.len()).write(0);
    }
    bytes.len() as core::ffi::c_uint + 1
}

#[unsafe(no_mangle)]
pub extern "C" fn lua_tocfunction(state: State, index: c_int) -> Option<CFunction> {
    let lua = enter!(state, acceptable(index));
    lua.to_c_function(lua.get(index))
}

#[unsafe(no_mangle)]
pub extern "C" fn lua_touserdata(state: State, index: c_int) -> *mut c_void {
    let value = enter!(state, acceptable(index)).get(index);
    let block = value.as_userdata().map(|userdata| userdata.data());
    block.or(value.as_light_userdata()).unwrap_or(ptr::null_mut())
}

#[unsafe(no_mangle)]
pub extern "C" fn lua_tothread(state: State, index: c_int) -> Option<State> {
    enter!(state, acceptable(index)).get(index).as_thread().map(State::from)
}

#[unsafe(no_mangle)]
pub extern "C" fn lua_topointer(state: State, index: c_int) -> *const c_void {
    enter!(state, acceptable(index)).get(index).address()
}

#[cfg(since = "5.4")]
#[unsafe(no_mangle)]
pub extern "C" fn lua_rawlen(state: State, index: c_int) -> core::ffi::c_ulonglong {
    enter!(state, acceptable(index)).get(index).raw_length() as _
}

#[cfg(any(abi = "5.2", abi = "5.3"))]
#[unsafe(no_mangle)]
pub extern "C" fn lua_rawlen(state: State, index: c_int) -> usize {
    enter!(state, acceptable(index)).get(index).raw_length()
}

/// A number is measured as a string, and becomes one.
#[cfg(abi = "5.1")]
#[unsafe(no_mangle)]
pub extern "C" fn lua_objlen(state: State, index: c_int) -> usize {
    let lua = enter!(state, acceptable(index));
    if lua.get(index).type_of() == Type::Number {
        lua.or_raise(lua.to_string(index));
    }
    lua.get(index).raw_length()
}
