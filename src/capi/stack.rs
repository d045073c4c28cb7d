//! Moving values on and between stacks.

use core::ffi::c_int;

use super::types::{State, Text, unsigned};

#[cfg(since = "5.2")]
#[unsafe(no_mangle)]
pub extern "C" fn lua_absindex(state: State, index: c_int) -> c_int {
    enter!(state).absolute(index)
}

#[unsafe(no_mangle)]
pub extern "C" fn lua_gettop(state: State) -> c_int {
    enter!(state).top()
}

#[unsafe(no_mangle)]
pub extern "C" fn lua_settop(state: State, index: c_int) {
    let lua =
        enter!(state, values((-1 - index).max(0)), room(index.saturating_sub(state.lua().top())));
    lua.or_raise(lua.set_top(index));
}

#[unsafe(no_mangle)]
pub extern "C" fn lua_checkstack(state: State, count: c_int) -> c_int {
    enter!(state).reserve(unsigned(count)).into()
}

#[unsafe(no_mangle)]
pub extern "C" fn luaL_checkstack(state: State, count: c_int, purpose: Option<Text>) {
    let lua = enter!(state);
    if !lua.reserve(unsigned(count)) {
        let purpose = purpose.map(|purpose| (" (", purpose.c_str(), ")"));
        lua.or_raise(Err(lua.error(("stack overflow", purpose))))
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn lua_pushvalue(state: State, index: c_int) {
    let lua = enter!(state, acceptable(index), room(1));
    lua.push(lua.get(index));
}

#[cfg(since = "5.2")]
#[unsafe(no_mangle)]
pub extern "C" fn lua_copy(state: State, from: c_int, to: c_int) {
    let lua = enter!(state, acceptable(from), valid(to));
    lua.set(to, lua.get(from));
}

#[cfg(since = "5.3")]
#[unsafe(no_mangle)]
pub extern "C" fn lua_rotate(state: State, index: c_int, places: c_int) {
    let span = || state.lua().top() - state.lua().absolute(index) + 1;
    enter!(state, on_stack(index), within("the rotation", places, -span()..=span()))
        .rotate(index, places);
}

#[cfg(not(since = "5.3"))]
#[unsafe(no_mangle)]
pub extern "C" fn lua_insert(state: State, index: c_int) {
    enter!(state, on_stack(index)).insert(index);
}

#[cfg(not(since = "5.3"))]
#[unsafe(no_mangle)]
pub extern "C" fn lua_remove(state: State, index: c_int) {
    enter!(state, on_stack(index)).remove(index);
}

#[cfg(not(since = "5.3"))]
#[unsafe(no_mangle)]
pub extern "C" fn lua_replace(state: State, index: c_int) {
    enter!(state, values(1), valid(index)).replace(index);
}

#[unsafe(no_mangle)]
pub extern "C" fn lua_xmove(from: State, to: State, count: c_int) {
    enter!(from, values(count), receives(to, count)).move_to(to.lua(), unsigned(count));
}

#[cfg(since = "5.4")]
#[unsafe(no_mangle)]
pub extern "C" fn lua_toclose(state: State, index: c_int) {
    let lua = enter!(state, on_stack(index));
    lua.or_raise(lua.mark_to_close(index));
}

#[cfg(since = "5.4")]
#[unsafe(no_mangle)]
pub extern "C" fn lua_closeslot(state: State, index: c_int) {
    let lua = enter!(state, on_stack(index));
    lua.or_raise(lua.close_slot(index));
}
