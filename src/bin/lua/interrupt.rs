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
    restore_default();
    outcome
}

/// The same, but with the interrupt, which reaches coroutines and which no `pcall` outlasts. Afterwards Ctrl-C
/// is ignored, so that one too many does not end the prompt.
pub fn stopping_anything<T>(lua: Lua, body: impl FnOnce() -> T) -> T {
    extern "C" fn interrupt(_: c_int) {
        // SAFETY: the thread is live while the handler is installed.
        unsafe { Lua::from_raw(RUNNING.load(Ordering::SeqCst)) }.interrupt();
    }
    RUNNING.store(lua.as_raw(), Ordering::SeqCst);
    set_handler(interrupt as *const () as libc::sighandler_t);
    let outcome = body();
    set_handler(libc::SIG_IGN);
    lua.clear_interrupt();
    outcome
}

pub fn restore_default() {
    set_handler(libc::SIG_DFL);
}

/// The handler is used once, and a system call that it interrupts is not restarted.
fn set_handler(handler: libc::sighandler_t) {
    // SAFETY: zeros are an empty `sigaction`, and our handlers do only what one may.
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
