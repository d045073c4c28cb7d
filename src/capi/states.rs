//! Creating and closing states, and their allocator, collector and warnings.

use core::ffi::{c_int, c_void};

use super::types::{Out, State};
use crate::api::{
    AllocFunction, Allocator, CFunction, CollectorRequest, Lua, Paging, Parameter, RawState,
};
use crate::dialect::{BANNER, DIALECT, Lua52, Lua53, Lua54, Lua55};
use crate::sys::process::setting;

/// The loader copies `lua_ident` into a program that uses it, so it must have the reference's size.
#[cfg(since = "5.2")]
const IDENT_SIZE: usize = 129;
#[cfg(abi = "5.1")]
const IDENT_SIZE: usize = 141;

#[allow(non_upper_case_globals, reason = "it is C's name")]
#[unsafe(no_mangle)]
pub static lua_ident: [u8; IDENT_SIZE] = {
    let pieces = ["$LuaVersion: ", BANNER.0, BANNER.1, " $"];
    let (mut ident, mut length, mut index) = ([0; IDENT_SIZE], 0, 0);
    while index < pieces.len() {
        let piece = pieces[index].as_bytes();
        ident.split_at_mut(length).1.split_at_mut(piece.len()).0.copy_from_slice(piece);
        (length, index) = (length + piece.len(), index + 1);
    }
    ident
};

/// What `PERIGEE_PAGES` asks for.
pub(super) fn paging_from_environment() -> Option<Paging> {
    match setting(c"PERIGEE_PAGES")?.to_bytes() {
        b"0" => Some(Paging::Off),
        b"1" => Some(Paging::Requested),
        _ => None,
    }
}

/// The system's allocator as hosts know it.
#[cfg(since = "5.5")]
const PUBLIC_SYSTEM_ALLOCATOR: AllocFunction = since_5_5::luaL_alloc;
#[cfg(not(since = "5.5"))]
const PUBLIC_SYSTEM_ALLOCATOR: AllocFunction = Allocator::SYSTEM.function();

/// # Safety
/// With `data`, `function` keeps the contract of `lua_Alloc`.
unsafe fn allocator_of_host(function: AllocFunction, data: *mut c_void) -> Allocator {
    let is_system = core::ptr::fn_addr_eq(function, PUBLIC_SYSTEM_ALLOCATOR);
    // SAFETY: the caller's promise. The system's two functions do the same.
    unsafe { Allocator::new(if is_system { Allocator::SYSTEM.function() } else { function }, data) }
}

/// # Safety
/// With `data`, `allocator` keeps the contract of `lua_Alloc`.
#[cfg(not(since = "5.5"))]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lua_newstate(
    allocator: AllocFunction,
    data: *mut c_void,
) -> Option<State> {
    let paging = paging_from_environment().unwrap_or(Paging::Off);
    // SAFETY: the caller's promise.
    Lua::new_state(unsafe { Allocator::new(allocator, data) }, paging, None).map(State::from)
}

#[cfg(since = "5.5")]
mod since_5_5 {
    use core::ffi::{c_uint, c_void};

    use super::{
        AllocFunction, Allocator, Lua, Paging, State, allocator_of_host, paging_from_environment,
    };

    /// # Safety
    /// With `data`, `allocator` keeps the contract of `lua_Alloc`.
    #[unsafe(no_mangle)]
    pub unsafe extern "C" fn lua_newstate(
        allocator: AllocFunction,
        data: *mut c_void,
        seed: c_uint,
    ) -> Option<State> {
        // SAFETY: the caller's promise.
        let allocator = unsafe { allocator_of_host(allocator, data) };
        let usual = if allocator.is_system() { Paging::ByDefault } else { Paging::Off };
        Lua::new_state(allocator, paging_from_environment().unwrap_or(usual), Some(seed))
            .map(State::from)
    }

    #[unsafe(no_mangle)]
    pub extern "C" fn luaL_makeseed(state: Option<State>) -> c_uint {
        crate::sys::random_seed(state.map_or(0, |state| state.lua().as_raw().addr())) as c_uint
    }

    /// # Safety
    /// `block` is null or came from this function.
    #[unsafe(no_mangle)]
    pub unsafe extern "C" fn luaL_alloc(
        data: *mut c_void,
        block: *mut c_void,
        old_size: usize,
        new_size: usize,
    ) -> *mut c_void {
        // SAFETY: the caller's promise.
        unsafe { Allocator::SYSTEM.function()(data, block, old_size, new_size) }
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn luaL_newstate() -> Option<State> {
    unsafe extern "C" fn report_panic(state: *mut RawState) -> c_int {
        // SAFETY: a panic function is called with a live thread.
        unsafe { Lua::from_raw(state) }.report_panic();
        0
    }
    let paging = paging_from_environment().unwrap_or(Paging::ByDefault);
    let lua = Lua::new_state(Allocator::SYSTEM, paging, None)?;
    lua.replace_panic_function(Some(report_panic));
    if cfg!(since = "5.4") {
        lua.use_default_warnings();
    }
    Some(lua.into())
}

/// # Safety
/// Nothing of the state is used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lua_close(state: State) {
    let lua = enter!(state);
    // SAFETY: the caller's promise.
    unsafe { lua.close_state() }
}

#[unsafe(no_mangle)]
pub extern "C" fn lua_atpanic(state: State, panic: Option<CFunction>) -> Option<CFunction> {
    enter!(state).replace_panic_function(panic)
}

#[unsafe(no_mangle)]
pub extern "C" fn lua_getallocf(state: State, data: Out<*mut c_void>) -> AllocFunction {
    let allocator = enter!(state).allocator();
    data.set(allocator.context());
    if allocator.is_system() { PUBLIC_SYSTEM_ALLOCATOR } else { allocator.function() }
}

/// # Safety
/// As for `lua_newstate`, and the allocator can resize and free the blocks of the present one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lua_setallocf(state: State, allocator: AllocFunction, data: *mut c_void) {
    let lua = enter!(state);
    // SAFETY: the caller's promises.
    unsafe { lua.set_allocator(allocator_of_host(allocator, data)) }
}

/// `lua_gc`, which takes from `argument` as many values as its option has, or the one from `size`.
pub(super) fn control_collector(
    lua: Lua,
    option: c_int,
    mut argument: impl FnMut() -> c_int,
    size: impl FnOnce() -> usize,
) -> c_int {
    use CollectorRequest as Request;
    let request = match (option, DIALECT.version) {
        (0, _) => Request::Stop,
        (1, _) => Request::Restart,
        (2, _) => Request::Collect,
        (3, _) => Request::Count,
        (4, _) => Request::CountRemainder,
        (5, Lua55) => Request::Step(size().cast_signed().max(0)),
        (5, _) => Request::step_of_kilobytes(argument()),
        (6, Lua55) | (9, Lua52 | Lua53 | Lua54) => Request::IsRunning,
        (7, Lua55) | (10, Lua52) => Request::TO_GENERATIONAL,
        (8, Lua55) | (11, Lua52) => Request::TO_INCREMENTAL,
        (10, Lua54) => {
            Request::Generational { minor_multiplier: argument(), major_multiplier: argument() }
        }
        (11, Lua54) => Request::Incremental {
            pause: argument(),
            step_multiplier: argument(),
            step_size: argument(),
        },
        (6, _) => Request::Parameter(Parameter::Pause, Some(argument())),
        (7, _) => Request::Parameter(Parameter::StepMultiplier, Some(argument())),
        (8, Lua52) => Request::Parameter(Parameter::MajorThreshold, Some(argument())),
        (9, Lua55) => match Parameter::NUMBERED.get(argument() as usize) {
            Some(&(_, parameter)) => {
                Request::Parameter(parameter, Some(argument()).filter(|&value| value >= 0))
            }
            None => return Request::REFUSED,
        },
        _ => return Request::REFUSED,
    };
    lua.or_raise(lua.collector_request(request))
}

#[cfg(not(since = "5.4"))]
#[unsafe(no_mangle)]
pub extern "C" fn lua_gc(state: State, option: c_int, argument: c_int) -> c_int {
    control_collector(enter!(state), option, || argument, || 0)
}

#[cfg(since = "5.2")]
mod versions {
    use super::{Lua, State};
    use crate::capi::types::lua_Number;
    use crate::dialect::DIALECT;
    use crate::number::Number;

    static VERSION: lua_Number = DIALECT.version.number() as lua_Number;

    #[cfg(since = "5.4")]
    #[unsafe(no_mangle)]
    pub extern "C" fn lua_version(_state: Option<State>) -> lua_Number {
        VERSION
    }

    #[cfg(any(abi = "5.2", abi = "5.3"))]
    #[unsafe(no_mangle)]
    pub extern "C" fn lua_version(_state: Option<State>) -> *const lua_Number {
        &raw const VERSION
    }

    #[cfg(since = "5.3")]
    #[unsafe(no_mangle)]
    pub extern "C" fn luaL_checkversion_(state: State, version: lua_Number, number_sizes: usize) {
        let lua = enter!(state.ours());
        if number_sizes
            != size_of::<crate::capi::types::lua_Integer>() * 16 + size_of::<lua_Number>()
        {
            lua.or_raise(Err(lua.error("core and library have incompatible numeric types")))
        }
        check_version(lua, version);
    }

    #[cfg(abi = "5.2")]
    #[unsafe(no_mangle)]
    pub extern "C" fn luaL_checkversion_(state: State, version: lua_Number) {
        check_version(enter!(state.ours()), version);
    }

    fn check_version(lua: Lua, version: lua_Number) {
        if version != VERSION {
            let [needed, provided] = [version, VERSION].map(Number::Float);
            lua.or_raise(Err(lua.error((
                "version mismatch: app. needs ",
                needed,
                ", Lua core provides ",
                provided,
            ))))
        }
    }
}

#[cfg(since = "5.4")]
mod since_5_4 {
    use core::ffi::{c_int, c_void};

    use crate::api::WarningFunction;
    use crate::capi::types::{State, Text};

    #[unsafe(no_mangle)]
    pub extern "C" fn lua_setwarnf(
        state: State,
        function: Option<WarningFunction>,
        data: *mut c_void,
    ) {
        enter!(state).set_warning_function(function, data);
    }

    #[unsafe(no_mangle)]
    pub extern "C" fn lua_warning(state: State, piece: Text, is_continued: c_int) {
        enter!(state).warn(piece.c_str(), is_continued != 0);
    }

    /// Deprecated: the limit is fixed, and this only reports it.
    #[cfg(abi = "5.4")]
    #[unsafe(no_mangle)]
    pub extern "C" fn lua_setcstacklimit(_state: State, _limit: core::ffi::c_uint) -> c_int {
        crate::vm::DEEPEST_NESTING.into()
    }
}
