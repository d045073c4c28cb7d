//! Perigee: Lua as a drop-in replacement for `liblua`.
//!
//! The modules are layers, listed from the bottom up: each uses only those before it.
//! `docs/architecture.md` describes them. The stable interface is the C API that `capi` exports.
//! The commands, the tests and the fuzzers come in through `door`; all else is private.

#![no_std]
#![cfg_attr(
    not(feature = "std"),
    allow(dead_code, unused_imports, reason = "some items serve only the door")
)]

#[cfg(any(feature = "std", test))]
extern crate std;

#[cfg(feature = "alloc")]
extern crate alloc;

mod description;

mod dialect;

mod text;

mod sys;

mod memory;

mod number;

mod pattern;

mod bytecode;

mod chunk;

mod compiler;

mod backend;

mod object;

mod gc;

mod vm;

mod api;

mod stdlib;

mod capi;

#[cfg(feature = "alloc")]
#[doc(hidden)]
pub mod door;

#[cfg(feature = "alloc")]
#[doc(hidden)]
pub mod commands;

use api::builtin;
