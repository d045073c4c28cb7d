//! The `luac` command.

// Rust's own start-up would ignore SIGPIPE, and a listing is often cut short by a pipe.
#![no_main]

use std::ffi::{c_char, c_int};

use lua::commands::{command_line, luac};

/// # Safety
/// The C runtime calls it.
#[unsafe(no_mangle)]
unsafe extern "C" fn main(count: c_int, values: *const *const c_char) -> c_int {
    // SAFETY: the arguments are those of `main`.
    luac::run(&unsafe { command_line(count, values) })
}
