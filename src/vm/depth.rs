//! The limit on how deeply calls may nest where the reference recurses on the native stack.

use super::{Error, Lua, Result};
use crate::dialect::DIALECT;

/// `LUAI_MAXCCALLS`.
pub const DEEPEST_NESTING: u16 = 200;

/// How much deeper the message handler of an overflow may go.
const DEPTH_FOR_OVERFLOW: u16 = DIALECT.runtime.depth_for_overflow;

impl Lua {
    #[inline(always)]
    pub(crate) fn depth(self) -> u16 {
        self.thread.calls.depth()
    }

    /// Whether one more level is within the limit.
    #[inline(always)]
    pub(super) fn can_nest(self) -> bool {
        self.depth() < DEEPEST_NESTING - 1
    }

    /// Follows the counting of a call.
    #[inline(always)]
    pub(super) fn check_new_depth(self) -> Result<()> {
        if self.depth() >= DEEPEST_NESTING { self.check_depth_past_limit() } else { Ok(()) }
    }

    #[cold]
    fn check_depth_past_limit(self) -> Result<()> {
        match self.depth() - DEEPEST_NESTING {
            0 => Err(self.runtime_error("C stack overflow")),
            1..DEPTH_FOR_OVERFLOW => Ok(()),
            _ => Err(self.error_in_error_handling()),
        }
    }

    /// Runs `body`, which catches its own errors, as if under `levels` more native calls.
    #[inline(always)]
    pub(crate) fn below_native_levels<T>(self, levels: u32, body: impl FnOnce() -> T) -> T {
        let calls = &self.thread.calls;
        let room = (DEEPEST_NESTING - 1).saturating_sub(calls.depth());
        let outer_depth = calls.native_depth();
        calls.set_native_depth(outer_depth + levels.min(room.into()) as u16);
        let outcome = body();
        calls.set_native_depth(outer_depth);
        outcome
    }

    /// The error for source that nests past the limit from the present depth. Inside the handler
    /// of an overflow, that is the second limit.
    #[cold]
    pub(crate) fn nested_too_deeply(self) -> Error {
        if self.depth() < DEEPEST_NESTING {
            self.runtime_error("C stack overflow")
        } else {
            self.error_in_error_handling()
        }
    }
}
