//! The standard libraries.
//!
//! A host may define any of these symbols itself. `luaL_openlibs` takes the openers' addresses and
//! never calls them directly, so the linker or the loader decides whose it gets.

use core::ffi::{CStr, c_int};

use super::types::State;
use crate::api::{CFunction, Lua, Result, Returns, Value, Wanted};
use crate::dialect::DIALECT;
use crate::stdlib;

type Opener = extern "C" fn(State) -> c_int;

fn open(state: State, library: fn(Lua) -> Result<Returns>) -> c_int {
    let lua = state.ours().lua();
    lua.or_raise(library(lua)).0 as c_int
}

#[unsafe(no_mangle)]
pub extern "C" fn luaopen_base(state: State) -> c_int {
    open(state, stdlib::base::open)
}

#[unsafe(no_mangle)]
pub extern "C" fn luaopen_package(state: State) -> c_int {
    open(state, stdlib::package::open)
}

#[cfg(not(abi = "5.1"))]
#[unsafe(no_mangle)]
pub extern "C" fn luaopen_coroutine(state: State) -> c_int {
    open(state, stdlib::coroutine::open)
}

#[unsafe(no_mangle)]
pub extern "C" fn luaopen_table(state: State) -> c_int {
    open(state, stdlib::table::open)
}

#[unsafe(no_mangle)]
pub extern "C" fn luaopen_io(state: State) -> c_int {
    open(state, stdlib::io::open)
}

#[unsafe(no_mangle)]
pub extern "C" fn luaopen_os(state: State) -> c_int {
    open(state, stdlib::os::open)
}

#[unsafe(no_mangle)]
pub extern "C" fn luaopen_string(state: State) -> c_int {
    open(state, stdlib::string::open)
}

#[unsafe(no_mangle)]
pub extern "C" fn luaopen_math(state: State) -> c_int {
    open(state, stdlib::math::open)
}

#[cfg(not(abi = "5.1"))]
#[unsafe(no_mangle)]
pub extern "C" fn luaopen_utf8(state: State) -> c_int {
    open(state, stdlib::utf8::open)
}

#[unsafe(no_mangle)]
pub extern "C" fn luaopen_debug(state: State) -> c_int {
    open(state, stdlib::debug::open)
}

#[cfg(abi = "5.3")]
#[unsafe(no_mangle)]
pub extern "C" fn luaopen_bit32(state: State) -> c_int {
    open(state, stdlib::bit32::open)
}

const OPENERS: &[(&CStr, Opener)] = &[
    (if cfg!(abi = "5.1") { c"" } else { c"_G" }, luaopen_base),
    (c"package", luaopen_package),
    #[cfg(not(abi = "5.1"))]
    (c"coroutine", luaopen_coroutine),
    (c"table", luaopen_table),
    (c"io", luaopen_io),
    (c"os", luaopen_os),
    (c"string", luaopen_string),
    (c"math", luaopen_math),
    #[cfg(not(abi = "5.1"))]
    (c"utf8", luaopen_utf8),
    (c"debug", luaopen_debug),
    #[cfg(abi = "5.3")]
    (c"bit32", luaopen_bit32),
];

#[unsafe(no_mangle)]
pub extern "C" fn luaL_openlibs(state: State) {
    let lua = enter!(state.ours());
    lua.or_raise(OPENERS.iter().try_for_each(|&(name, opener)| {
        // SAFETY: `State` is a transparent wrapper of the pointer that a C function takes.
        let opener = unsafe { core::mem::transmute::<Opener, CFunction>(opener) };
        if DIALECT.library.registers_globals {
            lua.push_c_closure(opener, 0)?;
            lua.push_c_str(name)?;
            lua.call(1, Wanted::exactly(0))
        } else {
            lua.require(name, Value::c_function(opener), true).map(|()| lua.discard(1))
        }
    }));
}
