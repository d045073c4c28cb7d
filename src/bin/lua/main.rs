//! The `lua` command.
//!
//! It has no Rust `main`, because Rust's start-up ignores SIGPIPE and children would inherit that.

#![no_main]

mod completion;
mod display;
mod errors;
mod interrupt;
mod lines;
mod options;
mod plan;
mod prompt;
mod session;

use std::ffi::{CStr, c_char, c_int};

use lua::door::{self, Body, Builtin, Define, Lua, Result, Returns, Value, Wanted};
use session::Session;

/// Runs the session whose command line is the argument. Lua calls it, so that its own errors are
/// caught, and so that tracebacks end with a C function as the reference's do.
struct Run;

impl Define for Run {
    const BODY: Body = |lua: Lua| -> Result<Returns> {
        let arguments = lua.get(1).as_light_userdata().expect("`main` passes the arguments");
        lua.discard(1);
        // SAFETY: `main` passes a pointer to this slice, which outlives the call.
        let arguments = unsafe { *arguments.cast::<&[&CStr]>() };
        let succeeded = Session::new(lua, arguments).run()?;
        lua.give(succeeded)
    };
}

static RUN: Builtin = Builtin::new::<Run>();

/// # Safety
/// `values` holds `count` C strings, which last as long as the process.
#[unsafe(no_mangle)]
unsafe extern "C" fn main(count: c_int, values: *const *const c_char) -> c_int {
    // SAFETY: the caller's promise.
    let argument = |index| unsafe { CStr::from_ptr(*values.add(index)) };
    let arguments: Vec<&CStr> = (0..count as usize).map(argument).collect();
    let arguments = arguments.as_slice();

    // SAFETY: the command keeps the rules of the handle. It uses each value while that is on the
    // stack, and reserves room for the only list that it pushes, the arguments of a script.
    let Some(lua) = (unsafe { door::new_state() }) else {
        session::complain(
            Some(session::program_name(arguments)),
            "cannot create state: not enough memory",
        );
        return libc::EXIT_FAILURE;
    };
    lua.push(&RUN);
    lua.push(Value::light_userdata((&raw const arguments).cast()));
    let status = lua.try_call_for_host(1, Wanted::exactly(1), None);
    let succeeded = Session::new(lua, arguments).report(status) && lua.get(-1).is_truthy();
    // SAFETY: nothing of the state is used again.
    unsafe { lua.close_state() };
    if succeeded { libc::EXIT_SUCCESS } else { libc::EXIT_FAILURE }
}
