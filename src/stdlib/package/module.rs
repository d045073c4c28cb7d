//! `module` and `package.seeall` of Lua 5.1, which 5.2 keeps.

#![forbid(unsafe_code)]

use crate::api::{Lua, Result, Returns, Unanchored, Wanted};
use crate::dialect::{Lua52, before};

/// `module(name [, ...])`
pub fn module(lua: Lua) -> Result<Returns> {
    let name = lua.check_c_str(1)?.to_bytes();
    let options = 2..=lua.top();
    let module = lua.push_module(name, 1)?;
    if lua.push_field(module, "_NAME")?.is_nil() {
        lua.set_field(module, "_M", module)?;
        let package_length = name.iter().rposition(|&byte| byte == b'.').map_or(0, |dot| dot + 1);
        for (field, text) in [("_NAME", name), ("_PACKAGE", &name[..package_length])] {
            lua.push_bytes(text)?;
            lua.pop_into(module, field)?;
        }
    }
    match lua.frame_at(1).map(|frame| lua.frame_function(frame)) {
        Some(caller) if caller.is_lua_function() && before(Lua52) => {
            _ = lua.set_environment(caller, module)
        }
        Some(caller) if caller.is_lua_function() => _ = lua.set_upvalue(caller, 1, module.into()),
        _ => return Err(lua.error("'module' not called from a Lua function")),
    }
    // In 5.2 a loader also gets its file's name, which `module(...)` must pass over.
    for option in options.filter(|&option| before(Lua52) || lua.get(option).is_function()) {
        lua.push(lua.get(option));
        lua.push(module);
        lua.call(1, Wanted::exactly(0))?;
    }
    if before(Lua52) { Ok(Returns(0)) } else { lua.give(module) }
}

/// `package.seeall(module)`
pub fn seeall(mut lua: Lua) -> Result<Returns> {
    let module = lua.check_table(1)?;
    let metatable = lua
        .metatable(module.into())
        .map(Unanchored::push)
        .map_or_else(|| lua.push_table(0, 1), Ok)?;
    lua.set_metatable(module.into(), Some(metatable));
    lua.globals().push();
    lua.pop_into(metatable, "__index")?;
    Ok(Returns(0))
}
