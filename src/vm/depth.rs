//! The limit on how deeply calls may nest where the reference recurses on the native stack.
//!
//! Where the stacks of threads are too small for that limit, a stack that is nearly full counts as deep nesting.

use super::{Error, Lua, Result};
use crate::dialect::{DIALECT, Lua52, since};
use crate::sys::{CONVENTIONS, stack};

/// `LUAI_MAXCCALLS`.
pub const DEEPEST_NESTING: u16 = 200;

/// How much deeper the message handler of an overflow may go.
const DEPTH_FOR_OVERFLOW: u16 = DIALECT.runtime.depth_for_overflow;

/// Calls that nest less deeply need no look at the stack.
const FIRST_CHECKED_DEPTH: u16 = if CONVENTIONS.has_small_stacks { 16 } else { DEEPEST_NESTING };

/// The depth that leaves as few levels as the native stack has room for.
#[inline(always)]
fn depth_of_native_stack() -> u16 {
    /// It is for the message handler, and for library functions that recurse by themselves.
    const RESERVE: usize = 40 << 10;
    /// What a level of nesting takes in the parser.
    const BYTES_PER_LEVEL: usize = if since(Lua52) { 300 } else { 600 };
    let Some(stack::Room { size, free }) = stack::room() else { return 0 };
    let reserve = RESERVE.min(size / 3);
    if free < reserve / 2 {
        return DEEPEST_NESTING + DEPTH_FOR_OVERFLOW;
    }
    let levels = free.saturating_sub(reserve) / BYTES_PER_LEVEL;
    usize::from(DEEPEST_NESTING).saturating_sub(levels) as u16
}

/// `depth`, or more if the native stack is running out.
#[inline(always)]
pub(super) fn weighed(depth: u16) -> u16 {
    if depth < FIRST_CHECKED_DEPTH { depth } else { depth.max(depth_of_native_stack()) }
}

impl Lua {
    #[inline(always)]
    pub(crate) fn depth(self) -> u16 {
        self.thread.calls.depth()
    }

    /// The depth at which the parser starts. Its locals must not stay below a reader, which may load in turn.
    #[inline(never)]
    pub(crate) fn depth_for_parser(self) -> u16 {
        self.depth().max(depth_of_native_stack().min(DEEPEST_NESTING - 1))
    }

    /// Whether one more level is within the limit.
    #[inline(always)]
    pub(super) fn can_nest(self) -> bool {
        self.depth() < DEEPEST_NESTING - 1
    }

    /// Follows the counting of a call.
    #[inline(always)]
    pub(super) fn check_new_depth(self) -> Result<()> {
        if self.depth() >= FIRST_CHECKED_DEPTH { self.check_great_depth() } else { Ok(()) }
    }

    #[cold]
    fn check_great_depth(self) -> Result<()> {
        let depth = weighed(self.depth());
        let Some(excess) = depth.checked_sub(DEEPEST_NESTING) else { return Ok(()) };
        // Any more levels come with an error. They let its handler run, and whoever catches it drops them.
        (self.depth()..depth).for_each(|_| self.thread.calls.enter_nested_call());
        match excess {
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
