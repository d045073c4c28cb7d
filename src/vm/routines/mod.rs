//! The routines: the whole meaning of each instruction that can fail, allocate or call.
//!
//! The interpreter's handlers deal with the common cases and call these for the rest. They know
//! nothing of the interpreter, so generated code can call them in the same way:
//!
//! - The newest frame is that of the running Lua function, and its op is saved. A routine reads the
//!   instruction there only to name a variable in a message, and never moves the op.
//! - The operands are arguments. The top is unused, unless the instruction takes an open one.
//! - The answer is an [`Outcome`] or an error. By then the stack and the frames may have moved, and
//!   a hook may have been set.

mod access;
mod calls;
mod closing;
mod concatenation;
mod creation;
pub mod loops;
mod operators;
pub mod varargs;

pub use access::{get, require_undefined, set};
pub use calls::{Epilogue, call, mark_tail_call, return_values, tail_call};
pub use closing::{close, mark_to_close};
pub use concatenation::{concatenate, continue_concatenation};
pub use creation::{make_closure, new_closure, new_table, set_list};
pub use operators::{arithmetic, length, test};

use super::call::Begun;
use super::delivery::Sequel;
use super::{Lua, Result};
use crate::object::CallRecord;

/// How a routine has left its instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
#[must_use]
pub enum Outcome<T = ()> {
    /// The instruction is done. `T` is the answer of one that branches.
    Done(T),
    /// The frame of a Lua function has been pushed, and is at its first op. Its return finishes the
    /// instruction.
    Called,
}

impl Outcome {
    pub const DONE: Self = Self::Done(());
}

impl<T> Outcome<T> {
    #[inline(always)]
    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Outcome<U> {
        match self {
            Self::Done(answer) => Outcome::Done(change(answer)),
            Self::Called => Outcome::Called,
        }
    }
}

/// Raises the top above the registers, so that a routine can push.
#[inline(always)]
fn prepare_to_push(lua: Lua) {
    let base = lua.thread.frame().base();
    // SAFETY: the slot below the base of a running Lua function holds its closure.
    let closure = unsafe { base.below(1).get().as_lua_closure().unwrap_unchecked() };
    lua.set_top_slot(base.bytes_above(closure.prototype.frame_bytes()));
}

/// Calls the metamethod that lies below the top `arguments` values. A native one runs at once.
#[inline(always)]
pub fn call_metamethod(lua: Lua, arguments: usize, record: CallRecord) -> Result<Outcome<Sequel>> {
    lua.thread.calls.enter_nested_call();
    lua.check_new_depth()?;
    match lua.begin_call(lua.top_slot().below(arguments + 1), record)? {
        Begun::Lua => Ok(Outcome::Called),
        Begun::Native(count) => lua.finish_native_call(record, count).map(Outcome::Done),
    }
}
