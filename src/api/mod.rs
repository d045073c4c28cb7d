//! The stack API in Rust. The libraries are written against it, and `capi` exports it.
//!
//! It differs from the C API in two ways. Errors come back as `Err`. And most operations take and
//! give [`Value`]s rather than stack indices. A `Value` is anchored: an operation pushes the one
//! that it gives, or else gives an [`Unanchored`]. Code that pops a slot must stop using its value.

mod attachments;
pub mod auxiliary;
mod buffer;
mod calls;
mod chunks;
mod collector;
mod debug;
mod get_field;
mod intrinsics;
mod macros;
mod make;
mod names;
mod set_field;
mod stack;
mod variables;

pub use buffer::Buffer;
pub use chunks::allows_fixed_chunk;
pub use collector::{CollectorRequest, Parameter};
pub use debug::{FrameId, FunctionInfo, FunctionKind};
pub use intrinsics::{IPAIRS_STEP, NEXT, PCALL, XPCALL};
pub(crate) use macros::builtin;
pub use names::{CName, Key};
pub use stack::{REGISTRY_INDEX, upvalue_index};

pub use crate::memory::{AllocFunction, Allocator, Paging};
pub use crate::object::{
    CFunction, Event, Gc, Label, Loan, LuaString, RawState, Status, TableRef, Type, Userdata,
    Value, Wanted,
};
pub use crate::vm::{
    Activation, Arguments, ArrayPart, Body, Builtin, CallName, Comparison, Continuation, Define,
    Error, Hook, HookEvent, HookMask, HookRecord, Intrinsic, Lua, Result, Results, Returns,
    Shortcut, Suspension, Unanchored, WarningFunction,
};

#[allow(unused_imports, reason = "no export before 5.3 takes such a continuation")]
pub use crate::vm::ForeignContinuation;
