//! The `lua` command, with a line editor.
//!
//! It has no Rust `main`, because Rust's start-up ignores SIGPIPE and children would inherit that.

#![no_main]

mod completion;
mod terminal;

use std::ffi::{c_char, c_int};

use lua::commands::{self, command_line};

/// # Safety
/// The C runtime calls it.
#[unsafe(no_mangle)]
unsafe extern "C" fn main(count: c_int, values: *const *const c_char) -> c_int {
    // SAFETY: the arguments are those of `main`.
    commands::lua::run(&unsafe { command_line(count, values) }, terminal::open)
}
