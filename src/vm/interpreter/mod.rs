//! The interpreter.
//!
//! It runs a private form of the code, made at a function's first call: one [`Op`] for each portable
//! instruction, at the same position, with its operands decoded and its constants in place. So
//! lines, names and hooks need no map back. In a legacy set, one more op may come first and do what a
//! function's start needs.
//!
//! Each op has a handler, a small function that gets the [`Machine`] in registers and ends by jumping
//! to the next one. [`codes`] lists them. A handler deals with the common case, and hands all others
//! to one of the [`routines`](super::routines), which has the whole meaning of the instruction.
//!
//! Handlers dispatch through a table, and a hook or an interrupt takes effect by swapping that for
//! another of the [`tables`]. The table is read anew at backward jumps, calls and returns, and after
//! any op that may take long, so a signal handler can stop any script.

mod arithmetic;
mod calls;
mod codes;
mod comparisons;
mod compiled;
mod construction;
mod dispatch;
mod loads;
mod loops;
mod machine;
mod metamethods;
pub mod native;
mod operands;
mod probation;
pub mod protected;
mod reads;
mod returns;
mod tables;
mod template_keys;
mod tracing;
mod translate;
mod varargs;
mod writes;

use core::ptr::NonNull;

pub use codes::Code;
pub use compiled::{Watch, counting_entry};
pub use construction::blueprint_of;
pub use dispatch::Dispatch;
use machine::{Exit, Machine};
pub use probation::Probation;
pub use translate::choose_codes;

use super::{Error, Lua, Result};
use crate::object::Op;
use crate::sys;

/// How much native stack the handlers may take before they return to [`Lua::interpret`]. One
/// handler needs far less.
const HANDLER_STACK: usize = 1024;

/// The op at which every function starts until it keeps its own.
pub fn untranslated() -> NonNull<Op> {
    struct StandIn(Op);
    // SAFETY: its handler does not write to it.
    unsafe impl Sync for StandIn {}
    static STAND_IN: StandIn = StandIn(translate::op(Code::Translate));
    NonNull::from(&STAND_IN.0)
}

impl Lua {
    /// Runs Lua frames, starting with the newest, until one returns to native code.
    #[inline(always)]
    pub(super) fn interpret(self) -> Result<()> {
        loop {
            self.thread.native_stack_floor.set(sys::stack::position() - HANDLER_STACK);
            match Machine::resume(self) {
                Exit::Done => return Ok(()),
                Exit::Error => return Err(Error(())),
                Exit::Continue => {}
            }
        }
    }
}
