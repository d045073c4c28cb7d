//! The `lua` command.

mod display;
mod errors;
mod interrupt;
mod lines;
mod options;
mod plan;
mod prompt;
mod session;

use core::ffi::{CStr, c_int};

use crate::door::{self, Body, Builtin, Define, Lua, Result, Returns, Value, Wanted};
pub use display::is_name;
use lines::OpenLines;
pub use lines::{Input, Lines, Stream};
use session::Session;

/// Runs the session that is the argument. Lua calls it, so that its own errors are
/// caught, and so that tracebacks end with a C function as the reference's do.
struct Run;

impl Define for Run {
    const BODY: Body = |lua: Lua| -> Result<Returns> {
        let session = lua.get(1).as_light_userdata().expect("`run` passes the session");
        lua.discard(1);
        // SAFETY: `run` passes a pointer to a session, which outlives the call.
        let succeeded = unsafe { *session.cast::<Session>() }.run()?;
        lua.give(succeeded)
    };
}

static RUN: Builtin = Builtin::new::<Run>();

/// Does what the command line says, and gives the exit status.
pub fn run(arguments: &[&CStr], open_lines: OpenLines) -> c_int {
    // SAFETY: the command keeps the rules of the handle. It uses each value while that is on the
    // stack, and reserves room for the only list that it pushes, the arguments of a script.
    let Some(lua) = (unsafe { door::new_state() }) else {
        session::complain(
            Some(session::program_name(arguments)),
            "cannot create state: not enough memory",
        );
        return libc::EXIT_FAILURE;
    };
    let session = Session::new(lua, arguments, open_lines);
    lua.push(&RUN);
    lua.push(Value::light_userdata((&raw const session).cast()));
    let status = lua.try_call_for_host(1, Wanted::exactly(1), None);
    let succeeded = session.report(status) && lua.get(-1).is_truthy();
    // SAFETY: nothing of the state is used again.
    unsafe { lua.close_state() };
    if succeeded { libc::EXIT_SUCCESS } else { libc::EXIT_FAILURE }
}
