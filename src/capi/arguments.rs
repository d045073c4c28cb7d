//! The auxiliary library's checks of arguments, and its userdata types.

use core::ffi::{c_char, c_int, c_void};

use super::types::{
    List, Out, State, Text, lend, lua_Integer, lua_Number, or_null, type_code, type_name,
};
use crate::api::{Key, Lua, Type, Wanted};

#[unsafe(no_mangle)]
pub extern "C" fn luaL_argerror(state: State, argument: c_int, complaint: Option<Text>) -> c_int {
    let lua = enter!(state);
    lua.or_raise(Err(lua.argument_error(argument, complaint.map_or(c"(null)", Text::c_str))))
}

#[cfg(since = "5.4")]
#[unsafe(no_mangle)]
pub extern "C" fn luaL_typeerror(state: State, argument: c_int, expected: Text) -> c_int {
    let lua = enter!(state, acceptable(argument));
    lua.or_raise(Err(lua.type_error(argument, expected.c_str())))
}

#[cfg(abi = "5.1")]
#[unsafe(no_mangle)]
pub extern "C" fn luaL_typerror(state: State, argument: c_int, expected: Text) -> c_int {
    let lua = enter!(state, acceptable(argument));
    lua.or_raise(Err(lua.type_error(argument, expected.c_str())))
}

#[unsafe(no_mangle)]
pub extern "C" fn luaL_checkany(state: State, argument: c_int) {
    let lua = enter!(state, acceptable(argument));
    lua.or_raise(lua.check_any(argument));
}

#[unsafe(no_mangle)]
pub extern "C" fn luaL_checktype(state: State, argument: c_int, code: c_int) {
    #[cold]
    #[inline(never)]
    fn refuse(lua: Lua, argument: c_int, code: c_int) {
        lua.or_raise(Err(lua.type_error(argument, type_name(code))))
    }
    let lua = enter!(state, acceptable(argument));
    if type_code(lua.try_get(argument)) != code {
        refuse(lua, argument, code);
    }
}

#[inline(always)]
fn check_integer(lua: Lua, argument: c_int) -> lua_Integer {
    #[inline(never)]
    fn convert(lua: Lua, argument: c_int) -> lua_Integer {
        lua.or_raise(lua.check_integer(argument))
    }
    lua.get(argument).as_index().unwrap_or_else(|| convert(lua, argument))
}

#[inline(always)]
fn check_float(lua: Lua, argument: c_int) -> lua_Number {
    #[inline(never)]
    fn convert(lua: Lua, argument: c_int) -> lua_Number {
        lua.or_raise(lua.check_float(argument))
    }
    lua.get(argument).as_number().map_or_else(|| convert(lua, argument), |number| number.to_float())
}

#[inline(always)]
fn check_string(lua: Lua, argument: c_int, length: Out<usize>) -> *const c_char {
    #[inline(never)]
    fn convert(lua: Lua, argument: c_int, length: Out<usize>) -> *const c_char {
        lend(lua.or_raise(lua.check_string(argument)), length)
    }
    match lua.get(argument).as_string() {
        Some(string) => lend(string, length),
        None => convert(lua, argument, length),
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn luaL_checkinteger(state: State, argument: c_int) -> lua_Integer {
    check_integer(enter!(state, acceptable(argument)), argument)
}

#[unsafe(no_mangle)]
pub extern "C" fn luaL_optinteger(
    state: State,
    argument: c_int,
    absent: lua_Integer,
) -> lua_Integer {
    let lua = enter!(state, acceptable(argument));
    if lua.get(argument).is_nil() { absent } else { check_integer(lua, argument) }
}

#[unsafe(no_mangle)]
pub extern "C" fn luaL_checknumber(state: State, argument: c_int) -> lua_Number {
    check_float(enter!(state, acceptable(argument)), argument)
}

#[unsafe(no_mangle)]
pub extern "C" fn luaL_optnumber(state: State, argument: c_int, absent: lua_Number) -> lua_Number {
    let lua = enter!(state, acceptable(argument));
    if lua.get(argument).is_nil() { absent } else { check_float(lua, argument) }
}

#[unsafe(no_mangle)]
pub extern "C" fn luaL_checklstring(
    state: State,
    argument: c_int,
    length: Out<usize>,
) -> *const c_char {
    check_string(enter!(state, acceptable(argument)), argument, length)
}

#[unsafe(no_mangle)]
pub extern "C" fn luaL_optlstring(
    state: State,
    argument: c_int,
    absent: Option<Text>,
    length: Out<usize>,
) -> *const c_char {
    let lua = enter!(state, acceptable(argument));
    if !lua.get(argument).is_nil() {
        return check_string(lua, argument, length);
    }
    length.set(absent.map_or(0, |text| text.bytes().len()));
    or_null(absent.map(Text::c_str))
}

#[unsafe(no_mangle)]
pub extern "C" fn luaL_checkoption(
    state: State,
    argument: c_int,
    absent: Option<Text>,
    options: List<Option<Text>>,
) -> c_int {
    let lua = enter!(state, acceptable(argument));
    let names = options.named_items().map(|(name, _)| name.bytes());
    lua.or_raise(lua.check_option(argument, absent.map(Text::bytes), names.zip(0..)))
}

#[unsafe(no_mangle)]
pub extern "C" fn luaL_newmetatable(state: State, name: Text) -> c_int {
    let lua = enter!(state.ours(), room(1));
    lua.or_raise(lua.new_metatable(name.c_str(), 1)).into()
}

#[cfg(since = "5.2")]
#[unsafe(no_mangle)]
pub extern "C" fn luaL_setmetatable(state: State, name: Text) {
    let lua = enter!(state, values(1));
    lua.or_raise(lua.set_named_metatable(lua.get(-1), name.name()));
}

#[cfg(since = "5.2")]
#[unsafe(no_mangle)]
pub extern "C" fn luaL_testudata(state: State, index: c_int, name: Text) -> *mut c_void {
    let lua = enter!(state, acceptable(index));
    let userdata = lua.or_raise(lua.test_userdata(index, name.name()));
    userdata.map_or(core::ptr::null_mut(), |userdata| userdata.address().cast_mut())
}

#[unsafe(no_mangle)]
pub extern "C" fn luaL_checkudata(state: State, argument: c_int, name: Text) -> *mut c_void {
    #[inline(never)]
    fn check(lua: Lua, argument: c_int, name: Text) -> *mut c_void {
        lua.or_raise(lua.check_userdata(argument, name.c_str())).address().cast_mut()
    }
    let mut lua = enter!(state, acceptable(argument));
    if let Some(userdata) = lua.get(argument).as_userdata()
        && let Some(key) = name.name().recall(lua)
        && let Some(expected) = lua.inspect(lua.registry()).get_short_string(key).as_table()
        && let Some(actual) = expected.beside(userdata).value().metatable()
        && actual.is_same_as(expected)
    {
        return userdata.data();
    }
    check(lua, argument, name)
}

#[unsafe(no_mangle)]
pub extern "C" fn luaL_getmetafield(state: State, index: c_int, name: Text) -> c_int {
    let lua = enter!(state, acceptable(index), room(1));
    let Some(field) = lua.or_raise(lua.push_metafield(lua.get(index), name.name())) else {
        return Type::Nil as c_int;
    };
    if cfg!(since = "5.3") { field.type_of() as c_int } else { 1 }
}

#[unsafe(no_mangle)]
pub extern "C" fn luaL_callmeta(state: State, index: c_int, name: Text) -> c_int {
    let lua = enter!(state, acceptable(index), room(1));
    let object = lua.get(index);
    if lua.or_raise(lua.push_metafield(object, name.name())).is_none() {
        return 0;
    }
    lua.push(object);
    lua.or_raise(lua.call(1, Wanted::exactly(1)));
    1
}
