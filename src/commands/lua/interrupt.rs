//! Ctrl-C: the first raises an error in the running script, and a second ends the process.

use core::ffi::c_int;
use core::ptr;
use core::sync::atomic::{AtomicPtr, Ordering};

use crate::door::{HookMask, HookRecord, Lua, OnInterrupt, RawState};

/// The thread that runs while the handler is installed.
static RUNNING: AtomicPtr<RawState> = AtomicPtr::new(ptr::null_mut());

/// Runs `body`, which calls a function of `lua`, with Ctrl-C handled.
pub fn with_handler<T>(lua: Lua, body: impl FnOnce() -> T) -> T {
    RUNNING.store(lua.as_raw(), Ordering::SeqCst);
    set(OnInterrupt::Call(on_signal));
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
    set(OnInterrupt::Call(interrupt));
    let outcome = body();
    set(OnInterrupt::Ignore);
    lua.clear_interrupt();
    outcome
}

pub fn restore_default() {
    set(OnInterrupt::End);
}

fn set(reaction: OnInterrupt) {
    // SAFETY: our handlers only set a hook or the interrupt, which any thread may do at any moment.
    unsafe { reaction.install() }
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
