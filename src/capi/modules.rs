//! Registering C functions and modules.

use core::ffi::c_int;

use super::types::{List, Named, State, Text, unsigned};
use crate::api::{CFunction, Lua, Result};
use crate::stdlib::function_value;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct luaL_Reg<'call> {
    pub name: Option<Text<'call>>,
    pub func: Option<CFunction>,
}

impl<'call> Named<'call> for luaL_Reg<'call> {
    fn name(self) -> Option<Text<'call>> {
        self.name
    }
}

/// Sets `functions` in the table below the top `upvalues` values, which each gets, and pops those.
fn set_functions(lua: Lua, functions: List<luaL_Reg>, upvalues: c_int) -> Result<()> {
    lua.check_stack(unsigned(upvalues), "too many upvalues")?;
    for (name, entry) in functions.named_items() {
        if let Some(function) = entry.func {
            (0..upvalues).for_each(|_| lua.push(lua.get(-upvalues)));
            lua.push_function(function_value(lua, function), unsigned(upvalues))?;
        } else {
            // A placeholder, for a field that the module sets later.
            lua.push(false);
        }
        lua.pop_into(lua.get(-2 - upvalues), name.name())?;
    }
    lua.discard(unsigned(upvalues));
    Ok(())
}

#[cfg(since = "5.2")]
mod since_5_2 {
    use super::{CFunction, List, State, Text, c_int, luaL_Reg, set_functions};
    use crate::api::Value;

    #[unsafe(no_mangle)]
    pub extern "C" fn luaL_setfuncs(state: State, functions: List<luaL_Reg>, upvalues: c_int) {
        let lua = enter!(state.ours(), values(upvalues), values(upvalues + 1));
        lua.or_raise(set_functions(lua, functions, upvalues));
    }

    #[unsafe(no_mangle)]
    pub extern "C" fn luaL_requiref(
        state: State,
        name: Text,
        opener: CFunction,
        sets_global: c_int,
    ) {
        let lua = enter!(state.ours(), room(1));
        lua.or_raise(lua.require(name.c_str(), Value::c_function(opener), sets_global != 0));
    }

    #[unsafe(no_mangle)]
    pub extern "C" fn luaL_getsubtable(state: State, index: c_int, name: Text) -> c_int {
        let lua = enter!(state, valid(index), room(1));
        lua.or_raise(lua.sub_table(lua.get(index), name.name())).1.into()
    }
}

#[cfg(not(since = "5.3"))]
mod before_5_3 {

    use super::{List, Lua, Result, State, Text, c_int, luaL_Reg, set_functions, unsigned};

    fn open_library(
        lua: Lua,
        name: Option<Text>,
        functions: Option<List<luaL_Reg>>,
        upvalues: c_int,
    ) -> Result<()> {
        if let Some(name) = name {
            lua.push_module(name.bytes(), functions.map_or(0, |list| list.named_items().count()))?;
            lua.insert(-1 - upvalues);
        }
        let Some(functions) = functions else {
            lua.discard(unsigned(upvalues));
            return Ok(());
        };
        set_functions(lua, functions, upvalues)
    }

    #[cfg(abi = "5.2")]
    #[unsafe(no_mangle)]
    pub extern "C" fn luaL_pushmodule(state: State, name: Text, fields: c_int) {
        let lua = enter!(state.ours(), room(1));
        lua.or_raise(lua.push_module(name.bytes(), unsigned(fields)));
    }

    #[cfg(abi = "5.1")]
    #[unsafe(no_mangle)]
    pub extern "C" fn luaL_register(
        state: State,
        name: Option<Text>,
        functions: Option<List<luaL_Reg>>,
    ) {
        let lua = enter!(state.ours(), values(name.is_none().into()));
        lua.or_raise(open_library(lua, name, functions, 0));
    }

    #[unsafe(no_mangle)]
    pub extern "C" fn luaL_openlib(
        state: State,
        name: Option<Text>,
        functions: Option<List<luaL_Reg>>,
        upvalues: c_int,
    ) {
        let lua =
            enter!(state.ours(), values(upvalues), values(upvalues + c_int::from(name.is_none())));
        lua.or_raise(open_library(lua, name, functions, upvalues));
    }

    /// Gives null, or the rest of `path` from the part that is not a table.
    #[cfg(abi = "5.1")]
    #[unsafe(no_mangle)]
    pub extern "C" fn luaL_findtable(
        state: State,
        index: c_int,
        path: Text,
        size: c_int,
    ) -> *const core::ffi::c_char {
        use crate::capi::types::{or_null, table};
        let lua = enter!(state, table(index), room(1));
        let found =
            lua.or_raise(lua.find_table(table(lua.get(index)), path.bytes(), unsigned(size)));
        or_null(found.err().map(|offset| &path.c_str()[offset..]))
    }
}
