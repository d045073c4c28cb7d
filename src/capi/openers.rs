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

#[cfg(since = "5.2")]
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

#[cfg(since = "5.3")]
#[unsafe(no_mangle)]
pub extern "C" fn luaopen_utf8(state: State) -> c_int {
    open(state, stdlib::utf8::open)
}

#[unsafe(no_mangle)]
pub extern "C" fn luaopen_debug(state: State) -> c_int {
    open(state, stdlib::debug::open)
}

#[cfg(any(abi = "5.2", abi = "5.3"))]
#[unsafe(no_mangle)]
pub extern "C" fn luaopen_bit32(state: State) -> c_int {
    open(state, stdlib::bit32::open)
}

/// In the order in which they are opened, which since 5.5 is also that of their bits in a mask.
const OPENERS: &[(&CStr, Opener)] = &[
    (if cfg!(abi = "5.1") { c"" } else { c"_G" }, luaopen_base),
    (c"package", luaopen_package),
    #[cfg(since = "5.2")]
    (c"coroutine", luaopen_coroutine),
    #[cfg(since = "5.5")]
    (c"debug", luaopen_debug),
    #[cfg(not(since = "5.5"))]
    (c"table", luaopen_table),
    (c"io", luaopen_io),
    #[cfg(since = "5.5")]
    (c"math", luaopen_math),
    (c"os", luaopen_os),
    (c"string", luaopen_string),
    #[cfg(since = "5.5")]
    (c"table", luaopen_table),
    #[cfg(not(since = "5.5"))]
    (c"math", luaopen_math),
    #[cfg(since = "5.3")]
    (c"utf8", luaopen_utf8),
    #[cfg(not(since = "5.5"))]
    (c"debug", luaopen_debug),
    #[cfg(any(abi = "5.2", abi = "5.3"))]
    (c"bit32", luaopen_bit32),
];

/// The name and the opener of each library whose bit is in `mask`.
fn selected(mask: c_int) -> impl Iterator<Item = (&'static CStr, CFunction)> {
    let chosen = OPENERS.iter().enumerate().filter(move |(bit, _)| mask >> bit & 1 != 0);
    chosen.map(|(_, &(name, opener))| {
        // SAFETY: `State` is a transparent wrapper of the pointer that a C function takes.
        (name, unsafe { core::mem::transmute::<Opener, CFunction>(opener) })
    })
}

fn open_selected(lua: Lua, mask: c_int) -> Result<()> {
    selected(mask).try_for_each(|(name, opener)| {
        if DIALECT.library.registers_globals {
            lua.push_c_closure(opener, 0)?;
            lua.push_c_str(name)?;
            lua.call(1, Wanted::exactly(0))
        } else {
            lua.require(name, Value::c_function(opener), true).map(|()| lua.discard(1))
        }
    })
}

/// `luaL_openlibs`, which since 5.5 is a macro.
pub fn open_standard_libraries(state: State) {
    #[cfg(since = "5.5")]
    luaL_openselectedlibs(state, !0, 0);
    #[cfg(not(since = "5.5"))]
    luaL_openlibs(state);
}

#[cfg(not(since = "5.5"))]
#[unsafe(no_mangle)]
pub extern "C" fn luaL_openlibs(state: State) {
    let lua = enter!(state.ours());
    lua.or_raise(open_selected(lua, !0));
}

#[cfg(since = "5.5")]
#[unsafe(no_mangle)]
pub extern "C" fn luaL_openselectedlibs(state: State, opened: c_int, preloaded: c_int) {
    let lua = enter!(state.ours());
    let (preload, _) =
        lua.or_raise(lua.sub_table(lua.registry().into(), crate::api::auxiliary::PRELOAD));
    for (name, opener) in selected(preloaded & !opened) {
        lua.or_raise(lua.set_field(preload, name, Value::c_function(opener)));
    }
    lua.or_raise(open_selected(lua, opened));
    lua.discard(1);
}
