//! Ctrl-C: the first raises an error in the running script, and a second ends the process.

use std::ffi::c_int;
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};

use lua::door::{HookMask, HookRecord, Lua, RawState};

/// The thread that runs while the handler is installed.
static RUNNING: AtomicPtr<RawState> = AtomicPtr::new(ptr::null_mut());

/// Runs `body`, which calls a function of `lua`, with Ctrl-C handled.
pub fn with_handler<T>(lua: Lua, body: impl FnOnce() -> T) -> T {
    RUNNING.store(lua.as_raw(), Ordering::SeqCst);
    set_handler(on_signal as *const () as libc::sighandler_t);
    let outcome = body();
    set_handler(libc::SIG_DFL);
    outcome
}

/// Ends the process as Ctrl-C does while no script runs.
pub fn end_process() -> ! {
    // SAFETY: sending a signal to ourselves has no preconditions.
    unsafe { libc::raise(libc::SIGINT) };
    // The signal is ignored or blocked.
    std::process::exit(128 + libc::SIGINT)
}

/// The handler is used once, and a system call that it interrupts is not restarted.
fn set_handler(handler: libc::sighandler_t) {
    // SAFETY: zeros are an empty `sigaction`, and `on_signal` does only what a handler may.
    unsafe {
        let action = libc::sigaction {
            sa_sigaction: handler,
            sa_flags: libc::SA_RESETHAND,
            ..std::mem::zeroed()
        };
        libc::sigaction(libc::SIGINT, &raw const action, ptr::null_mut());
    }
}

/// A handler cannot touch the state, except to set a hook.
extern "C" fn on_signal(_: c_int) {
    // SAFETY: the thread is live while the handler is installed.
    let lua = unsafe { Lua::from_raw(RUNNING.load(Ordering::SeqCst)) };
    let events = HookMask::all();
    lua.set_hook(Some(stop), events, 1);
}

unsafe extern "C" fn stop(state: *mut RawState, _: *mut HookRecord) {
    // SAFETY: a hook is called with a live thread.
    let lua = unsafe { Lua::from_raw(state) };
    lua.set_hook(None, HookMask::empty(), 0);
    // SAFETY: the error is new, and a hook may leave by a jump.
    unsafe { lua.raise(lua.error("interrupted!")) }
}
