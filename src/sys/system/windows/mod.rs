//! Windows. Its ways are those of upstream's build with MinGW.

mod c_runtime;
mod kernel;

pub use c_runtime::*;
pub use kernel::*;

use super::Conventions;
pub use super::standard_characters::{CaseMap, Classes};
use crate::dialect::{Lua52, Lua53, since};

pub const CONVENTIONS: Conventions = Conventions {
    directory_separator: r"\",
    lua_path: if since(Lua53) {
        concat!(
            r"!\lua\?.lua;!\lua\?\init.lua;!\?.lua;!\?\init.lua;",
            r"!\..\share\lua\{version}\?.lua;!\..\share\lua\{version}\?\init.lua;",
            r".\?.lua;.\?\init.lua",
        )
    } else if since(Lua52) {
        r"!\lua\?.lua;!\lua\?\init.lua;!\?.lua;!\?\init.lua;.\?.lua"
    } else {
        r".\?.lua;!\lua\?.lua;!\lua\?\init.lua;!\?.lua;!\?\init.lua"
    },
    c_path: if since(Lua53) {
        r"!\?.dll;!\..\lib\lua\{version}\?.dll;!\loadall.dll;.\?.dll"
    } else if since(Lua52) {
        r"!\?.dll;!\loadall.dll;.\?.dll"
    } else {
        r".\?.dll;!\?.dll;!\loadall.dll"
    },
    multiarch: "",
    has_text_mode: true,
    date_conversions: &[("#", "cxdHIjmMSUwWyY"), ("", "aAbBcdHIjmMpSUwWxXyYzZ%")],
    ticks_per_second: 1e3,
    greatest_random: libc::RAND_MAX as i64,
    null_pointer: None,
    has_small_stacks: false,
    can_switch_stacks: false,
    continue_unwinding: 1,
};
