//! Calls, errors and coroutines.

use core::ffi::c_int;

use super::types::{State, unsigned};
use crate::api::{Continuation, Lua, Suspension, Wanted};
use crate::dialect::DIALECT;

#[inline(always)]
fn handler_index(handler: c_int) -> Option<c_int> {
    (handler != 0).then_some(handler)
}

#[inline(always)]
fn suspend(lua: Lua, results: c_int, continuation: Continuation) -> c_int {
    match lua.or_raise(lua.prepare_yield(unsigned(results), continuation)) {
        _ if DIALECT.runtime.yield_returns => -1,
        Suspension::AfterHook => 0,
        Suspension::Now => lua.or_raise(Err(lua.suspend())),
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn lua_error(state: State) -> c_int {
    let lua = enter!(state, values(1));
    lua.or_raise(Err(lua.throw()))
}

#[unsafe(no_mangle)]
pub extern "C" fn luaL_where(state: State, level: c_int) {
    let lua = enter!(state, room(1));
    lua.or_raise(lua.push_position(level));
}

#[unsafe(no_mangle)]
pub extern "C" fn lua_status(state: State) -> c_int {
    enter!(state).status().code()
}

#[cfg(since = "5.4")]
#[unsafe(no_mangle)]
pub extern "C" fn lua_resume(
    state: State,
    from: Option<State>,
    arguments: c_int,
    results: super::types::Out<c_int>,
) -> c_int {
    let resumption =
        enter!(state, values(arguments)).resume(from.map(State::lua), unsigned(arguments));
    results.set(resumption.count as c_int);
    resumption.status.code()
}

#[cfg(any(abi = "5.2", abi = "5.3"))]
#[unsafe(no_mangle)]
pub extern "C" fn lua_resume(state: State, from: Option<State>, arguments: c_int) -> c_int {
    enter!(state, values(arguments)).resume(from.map(State::lua), unsigned(arguments)).status.code()
}

#[cfg(since = "5.4")]
#[unsafe(no_mangle)]
pub extern "C" fn lua_closethread(state: State, from: Option<State>) -> c_int {
    let (lua, from) = (enter!(state), from.map(State::lua));
    if cfg!(since = "5.5") && from == Some(lua) && lua.is_protected() {
        return lua.or_raise(Err(lua.close_itself()));
    }
    lua.close_thread(from).code()
}

#[cfg(abi = "5.4")]
#[unsafe(no_mangle)]
pub extern "C" fn lua_resetthread(state: State) -> c_int {
    enter!(state).close_thread(None).code()
}

#[cfg(since = "5.2")]
mod since_5_2 {
    use super::{Continuation, State, Wanted, c_int, handler_index, suspend, unsigned};
    use crate::capi::types::Text;
    use crate::sys::errno::Errno;

    #[cfg(since = "5.3")]
    type lua_KContext = isize;
    #[cfg(since = "5.3")]
    type lua_KFunction = crate::api::ForeignContinuation;
    #[cfg(abi = "5.2")]
    type lua_KContext = c_int;
    #[cfg(abi = "5.2")]
    type lua_KFunction = crate::api::CFunction;

    #[inline(always)]
    fn continuation_of(function: Option<lua_KFunction>, context: lua_KContext) -> Continuation {
        #[cfg(since = "5.3")]
        return Continuation::foreign(function, context);
        #[cfg(abi = "5.2")]
        return Continuation::plain(function, context as isize);
    }

    #[cfg(abi = "5.2")]
    #[unsafe(no_mangle)]
    pub extern "C" fn lua_getctx(state: State, context: crate::capi::types::Out<c_int>) -> c_int {
        enter!(state).continuation_context().map_or(0, |(status, value)| {
            context.set(value as c_int);
            status.code()
        })
    }

    #[unsafe(no_mangle)]
    pub extern "C" fn lua_callk(
        state: State,
        arguments: c_int,
        results: c_int,
        context: lua_KContext,
        continuation: Option<lua_KFunction>,
    ) {
        let lua = enter!(state, call(arguments, results));
        let continuation = continuation_of(continuation, context);
        lua.or_raise(lua.call_k(unsigned(arguments), Wanted::from_code(results), continuation));
    }

    #[unsafe(no_mangle)]
    pub extern "C" fn lua_pcallk(
        state: State,
        arguments: c_int,
        results: c_int,
        handler: c_int,
        context: lua_KContext,
        continuation: Option<lua_KFunction>,
    ) -> c_int {
        let lua = enter!(state, call(arguments, results), handler(handler));
        let (wanted, handler) = (Wanted::from_code(results), handler_index(handler));
        let continuation = continuation_of(continuation, context);
        lua.or_raise(lua.try_call_k_for_host(
            unsigned(arguments),
            wanted,
            lua.handler_position(handler),
            continuation,
        ))
        .code()
    }

    #[unsafe(no_mangle)]
    pub extern "C" fn lua_yieldk(
        state: State,
        results: c_int,
        context: lua_KContext,
        continuation: Option<lua_KFunction>,
    ) -> c_int {
        suspend(enter!(state, values(results)), results, continuation_of(continuation, context))
    }

    #[cfg(since = "5.3")]
    #[unsafe(no_mangle)]
    pub extern "C" fn lua_isyieldable(state: State) -> c_int {
        enter!(state).is_yieldable().into()
    }

    #[unsafe(no_mangle)]
    pub extern "C" fn luaL_traceback(
        state: State,
        thread: State,
        message: Option<Text>,
        level: c_int,
    ) {
        let lua = enter!(state, room(1));
        lua.or_raise(lua.traceback(thread.lua(), message.map(Text::bytes), level));
    }

    #[unsafe(no_mangle)]
    pub extern "C" fn luaL_fileresult(state: State, succeeded: c_int, path: Option<Text>) -> c_int {
        let outcome = Errno::unless(succeeded != 0);
        let lua = enter!(state, room(if succeeded != 0 { 1 } else { 3 }));
        lua.or_raise(lua.file_result(outcome, path.map(Text::c_str))).0 as c_int
    }

    #[unsafe(no_mangle)]
    pub extern "C" fn luaL_execresult(state: State, status: c_int) -> c_int {
        let lua = enter!(state, room(3));
        lua.or_raise(lua.exec_result(status)).0 as c_int
    }
}

#[cfg(abi = "5.1")]
mod only_5_1 {
    use core::ffi::c_void;

    use super::{Continuation, State, Wanted, c_int, handler_index, suspend, unsigned};
    use crate::api::{CFunction, Value};

    #[unsafe(no_mangle)]
    pub extern "C" fn lua_call(state: State, arguments: c_int, results: c_int) {
        let lua = enter!(state, call(arguments, results));
        lua.or_raise(lua.call(unsigned(arguments), Wanted::from_code(results)));
    }

    #[unsafe(no_mangle)]
    pub extern "C" fn lua_pcall(
        state: State,
        arguments: c_int,
        results: c_int,
        handler: c_int,
    ) -> c_int {
        let lua = enter!(state, call(arguments, results), handler(handler));
        let (wanted, handler) = (Wanted::from_code(results), handler_index(handler));
        lua.try_call_for_host(unsigned(arguments), wanted, handler).code()
    }

    #[unsafe(no_mangle)]
    pub extern "C" fn lua_cpcall(state: State, function: CFunction, data: *mut c_void) -> c_int {
        let lua = enter!(state);
        let status = lua.try_run(|| {
            lua.push_c_closure(function, 0)?;
            lua.push(Value::light_userdata(data));
            lua.call(1, Wanted::exactly(0))
        });
        status.code()
    }

    #[unsafe(no_mangle)]
    pub extern "C" fn lua_resume(state: State, arguments: c_int) -> c_int {
        enter!(state, values(arguments)).resume(None, unsigned(arguments)).status.code()
    }

    #[unsafe(no_mangle)]
    pub extern "C" fn lua_setlevel(from: State, to: State) {
        enter!(to).inherit_depth(enter!(from));
    }

    #[unsafe(no_mangle)]
    pub extern "C" fn lua_yield(state: State, results: c_int) -> c_int {
        suspend(enter!(state, values(results)), results, Continuation::NONE)
    }
}
