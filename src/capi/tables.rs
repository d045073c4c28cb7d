//! Tables, metatables, user values and environments.

use core::ffi::c_int;

#[cfg(since = "5.3")]
use super::types::lua_Integer;
use super::types::{ArrayKey, PushedType, State, Text, pushed_type, table};
use crate::api::{Key, Lua, TableRef, Unanchored, Value};

#[cfg(since = "5.2")]
#[unsafe(no_mangle)]
pub extern "C" fn lua_getglobal(state: State, name: Text) -> PushedType {
    #[inline(never)]
    fn look_up(lua: Lua, name: Text) -> PushedType {
        pushed_type(lua.or_raise(lua.push_global(name.bytes())))
    }
    let mut lua = enter!(state, room(1));
    match name.name().recall(lua).and_then(|key| lua.globals().plain_field(key)) {
        Some(value) => pushed_type(value.push()),
        None => look_up(lua, name),
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn lua_getfield(state: State, index: c_int, name: Text) -> PushedType {
    #[inline(never)]
    fn look_up(lua: Lua, object: Value, name: Text) -> PushedType {
        pushed_type(lua.or_raise(lua.push_any_field(object, name.bytes())))
    }
    let mut lua = enter!(state, acceptable(index), room(1));
    let object = lua.get(index);
    match name.name().recall(lua).and_then(|key| lua.inspect(object).plain_field(key)) {
        Some(value) => pushed_type(value.push()),
        None => look_up(lua, object, name),
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn lua_gettable(state: State, index: c_int) -> PushedType {
    #[inline(never)]
    fn look_up(lua: Lua, object: Value) -> PushedType {
        pushed_type(lua.or_raise(lua.replace_key(object)))
    }
    let mut lua = enter!(state, values(1), acceptable(index));
    let (object, key) = (lua.get(index), lua.get(-1));
    let field = object.as_table().zip(key.as_short_string());
    match field.and_then(|(table, key)| lua.inspect(table).probe(key)?.present()?.try_replace_top())
    {
        Some(value) => pushed_type(value),
        None => look_up(lua, object),
    }
}

#[cfg(since = "5.3")]
#[unsafe(no_mangle)]
pub extern "C" fn lua_geti(state: State, index: c_int, key: lua_Integer) -> PushedType {
    let lua = enter!(state, acceptable(index), room(1));
    pushed_type(lua.or_raise(lua.push_index(lua.get(index), key.into())))
}

#[unsafe(no_mangle)]
pub extern "C" fn lua_rawget(state: State, index: c_int) -> PushedType {
    #[inline(never)]
    fn look_up(mut lua: Lua, table: TableRef) -> PushedType {
        let key = lua.get(-1);
        pushed_type(lua.inspect(table).get(key).replace(1))
    }
    let mut lua = enter!(state, values(1), table(index));
    let (table, key) = (table(lua.get(index)), lua.get(-1));
    match key.as_short_string().and_then(|key| lua.inspect(table).probe(key)?.try_replace_top()) {
        Some(value) => pushed_type(value),
        None => look_up(lua, table),
    }
}

#[allow(clippy::useless_conversion, reason = "the key is narrower in some ABIs")]
#[unsafe(no_mangle)]
pub extern "C" fn lua_rawgeti(state: State, index: c_int, key: ArrayKey) -> PushedType {
    let mut lua = enter!(state, table(index), room(1));
    pushed_type(lua.inspect(table(lua.get(index))).get_integer(key.into()).push())
}

#[cfg(since = "5.2")]
#[unsafe(no_mangle)]
pub extern "C" fn lua_rawgetp(
    state: State,
    index: c_int,
    key: *const core::ffi::c_void,
) -> PushedType {
    let mut lua = enter!(state, table(index), room(1));
    pushed_type(lua.inspect(table(lua.get(index))).get(Value::light_userdata(key)).push())
}

#[cfg(since = "5.2")]
#[unsafe(no_mangle)]
pub extern "C" fn lua_setglobal(state: State, name: Text) {
    let lua = enter!(state, values(1));
    lua.or_raise(lua.pop_into_global(name.name()));
}

#[unsafe(no_mangle)]
pub extern "C" fn lua_setfield(state: State, index: c_int, name: Text) {
    let lua = enter!(state, values(1), acceptable(index));
    lua.or_raise(lua.set_field_inlined(lua.get(index), name.name(), lua.get(-1)));
    lua.discard(1);
}

#[unsafe(no_mangle)]
pub extern "C" fn lua_settable(state: State, index: c_int) {
    let lua = enter!(state, values(2), acceptable(index));
    let (object, key, value) = (lua.get(index), lua.get(-2), lua.get(-1));
    lua.or_raise(match object.as_table().filter(|table| !table.has_metatable()) {
        Some(table) => lua.raw_set(table, key, value),
        None => lua.assign(object, key, value),
    });
    lua.discard(2);
}

#[cfg(since = "5.3")]
#[unsafe(no_mangle)]
pub extern "C" fn lua_seti(state: State, index: c_int, key: lua_Integer) {
    let mut lua = enter!(state, values(1), acceptable(index));
    let object = lua.get(index);
    let raw = object.as_table().filter(|&table| {
        !table.has_metatable() || lua.inspect(table).element(key).is_some_and(|old| !old.is_nil())
    });
    lua.or_raise(match raw {
        Some(table) => lua.raw_set_integer(table, key, lua.get(-1)),
        None => lua.assign(object, key.into(), lua.get(-1)),
    });
    lua.discard(1);
}

#[unsafe(no_mangle)]
pub extern "C" fn lua_rawset(state: State, index: c_int) {
    let lua = enter!(state, values(2), table(index));
    lua.or_raise(lua.raw_set(table(lua.get(index)), lua.get(-2), lua.get(-1)));
    lua.discard(2);
}

#[allow(clippy::useless_conversion, reason = "the key is narrower in some ABIs")]
#[unsafe(no_mangle)]
pub extern "C" fn lua_rawseti(state: State, index: c_int, key: ArrayKey) {
    let lua = enter!(state, values(1), table(index));
    lua.or_raise(lua.raw_set_integer(table(lua.get(index)), key.into(), lua.get(-1)));
    lua.discard(1);
}

#[cfg(since = "5.2")]
#[unsafe(no_mangle)]
pub extern "C" fn lua_rawsetp(state: State, index: c_int, key: *const core::ffi::c_void) {
    let lua = enter!(state, values(1), table(index));
    lua.or_raise(lua.raw_set(table(lua.get(index)), Value::light_userdata(key), lua.get(-1)));
    lua.discard(1);
}

#[unsafe(no_mangle)]
pub extern "C" fn lua_next(state: State, index: c_int) -> c_int {
    let lua = enter!(state, values(1), table(index), room(1));
    lua.or_raise(lua.push_next(table(lua.get(index)))).into()
}

#[unsafe(no_mangle)]
pub extern "C" fn luaL_ref(state: State, index: c_int) -> c_int {
    let lua = enter!(state, values(1), table(index));
    lua.or_raise(lua.reference(table(lua.get(index))))
}

#[unsafe(no_mangle)]
pub extern "C" fn luaL_unref(state: State, index: c_int, reference: c_int) {
    // Hosts release `LUA_NOREF` even when the index names no table.
    if reference >= 0 {
        let lua = enter!(state, table(index));
        lua.or_raise(lua.unreference(table(lua.get(index)), reference));
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn lua_getmetatable(state: State, index: c_int) -> c_int {
    let mut lua = enter!(state, acceptable(index), room(1));
    lua.metatable(lua.get(index)).map(Unanchored::push).is_some().into()
}

#[unsafe(no_mangle)]
pub extern "C" fn lua_setmetatable(state: State, index: c_int) -> c_int {
    let lua = enter!(state, valid(index), table_or_nil(-1));
    lua.set_metatable(lua.get(index), lua.get(-1).present().map(table));
    lua.discard(1);
    1
}

#[cfg(since = "5.2")]
fn push_user_value(mut lua: Lua, index: c_int, n: c_int) -> c_int {
    let userdata = lua.get(index).as_userdata();
    let value = userdata.and_then(|userdata| Some(lua.user_value(userdata, n as usize)?.push()));
    if value.is_none() {
        lua.push(Value::NIL);
    }
    super::types::type_code(value)
}

#[cfg(since = "5.2")]
fn pop_user_value(lua: Lua, index: c_int, n: c_int) -> bool {
    let (userdata, value) = (lua.get(index).as_userdata(), lua.get(-1));
    lua.discard(1);
    userdata.is_some_and(|userdata| lua.set_user_value(userdata, n as usize, value))
}

#[cfg(since = "5.4")]
#[unsafe(no_mangle)]
pub extern "C" fn lua_getiuservalue(state: State, index: c_int, n: c_int) -> c_int {
    push_user_value(enter!(state, typed(index, crate::api::Type::Userdata), room(1)), index, n)
}

#[cfg(since = "5.4")]
#[unsafe(no_mangle)]
pub extern "C" fn lua_setiuservalue(state: State, index: c_int, n: c_int) -> c_int {
    pop_user_value(enter!(state, values(1), typed(index, crate::api::Type::Userdata)), index, n)
        .into()
}

#[cfg(any(abi = "5.2", abi = "5.3"))]
#[unsafe(no_mangle)]
pub extern "C" fn lua_getuservalue(state: State, index: c_int) -> PushedType {
    let _code =
        push_user_value(enter!(state, typed(index, crate::api::Type::Userdata), room(1)), index, 1);
    #[cfg(abi = "5.3")]
    return _code;
}

#[cfg(any(abi = "5.2", abi = "5.3"))]
#[unsafe(no_mangle)]
pub extern "C" fn lua_setuservalue(state: State, index: c_int) {
    pop_user_value(enter!(state, values(1), typed(index, crate::api::Type::Userdata)), index, 1);
}

#[cfg(abi = "5.1")]
#[unsafe(no_mangle)]
pub extern "C" fn lua_getfenv(state: State, index: c_int) {
    let lua = enter!(state, valid(index), room(1));
    lua.push_environment(lua.get(index));
}

#[cfg(abi = "5.1")]
#[unsafe(no_mangle)]
pub extern "C" fn lua_setfenv(state: State, index: c_int) -> c_int {
    let lua = enter!(state, valid(index), table(-1));
    let is_set = lua.set_environment(lua.get(index), table(lua.get(-1)));
    lua.discard(1);
    is_set.into()
}
