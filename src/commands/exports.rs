//! What `launcher.c` calls. No header declares these.

use alloc::boxed::Box;
use core::ffi::{c_char, c_int};

use super::lua::Stream;
use super::{command_line, lua, luac};

/// # Safety
/// The arguments are those of `main`.
#[unsafe(no_mangle)]
unsafe extern "C" fn perigee_run_lua(count: c_int, values: *const *const c_char) -> c_int {
    // SAFETY: the caller's promise.
    lua::run(&unsafe { command_line(count, values) }, |_| Box::new(Stream { echoes: false }))
}

/// # Safety
/// The arguments are those of `main`.
#[unsafe(no_mangle)]
unsafe extern "C" fn perigee_run_luac(count: c_int, values: *const *const c_char) -> c_int {
    // SAFETY: the caller's promise.
    luac::run(&unsafe { command_line(count, values) })
}
