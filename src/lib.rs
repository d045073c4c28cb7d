//! Perigee: Lua as a drop-in replacement for `liblua`.
//!
//! The modules are layers, listed from the bottom up: each uses only those before it.
//! `docs/architecture.md` describes them. The stable interface is the C API that `capi` exports.
//! The commands, the tests and the fuzzers come in through `door`.

#![no_std]

#[cfg(any(feature = "std", test))]
extern crate std;

pub mod dialect;

pub mod text;

pub mod sys;

pub mod memory;

pub mod number;

pub mod pattern;

pub mod bytecode;

pub mod chunk;

pub mod compiler;

pub mod object;

pub mod gc;

pub mod vm;

pub mod api;

pub mod stdlib;

pub mod capi;

#[cfg(feature = "std")]
#[doc(hidden)]
pub mod door;

use api::builtin;
