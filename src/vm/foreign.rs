//! Running the host's C functions, which may return having broken the rules of the manual.

use core::ffi::c_int;

use super::{Lua, Result};
use crate::dialect::DIALECT;
use crate::object::{CFunction, Destination, Frame, Slot, Status};

impl Lua {
    #[inline(always)]
    pub(super) fn invoke_c_function(self, function: CFunction) -> Result<usize> {
        // SAFETY: the host gave us this function to call with a state.
        self.run_foreign(|| unsafe { function(self.as_raw()) })
    }

    /// Runs the host's code for the newest frame, and gives the number of its results.
    #[inline(always)]
    pub(super) fn run_foreign(self, function: impl FnOnce() -> c_int) -> Result<usize> {
        let depth = self.thread.calls.native_depth();
        let count = function();
        if self.thread.calls.native_depth() != depth {
            self.drop_abandoned_calls(depth);
        }
        self.count_c_results(count)
    }

    /// The host has left calls by a jump or an exception of its own, and now returns from the function
    /// that made them at `depth`. Their frames go, and its results stay on top.
    #[cold]
    #[inline(never)]
    fn drop_abandoned_calls(self, depth: u16) {
        let thread = self.thread;
        let calls = thread.calls.abandon_native_calls(depth);
        let is_entry =
            |(_, frame): &(usize, &Frame)| frame.record().destination == Destination::Native;
        let entries = thread.frames().iter().enumerate().skip(1).rev().filter(is_entry);
        let Some((index, outermost)) = entries.take(calls.into()).last() else { return };
        let level = outermost.function();
        self.close_upvalues(level);
        while self.take_slot_to_close(thread.position_of(level)).is_some() {}
        thread.unwind_frames_to(index - 1);
    }

    /// The number of results of a C function that has returned `count`.
    #[inline(always)]
    fn count_c_results(self, count: c_int) -> Result<usize> {
        let present =
            self.top_slot().address() as isize - self.thread.frame().base().address() as isize;
        let is_usual = i64::from(count as u32) * Slot::SIZE as i64 <= present as i64;
        Ok(if is_usual { count as u32 as usize } else { self.count_odd_c_results(count)? })
    }

    /// The reference reads below the frame if a function returns more values than it has, and modules
    /// get away with that: some pop more than they were given, and then push their results. What would
    /// lie below the whole stack is nil.
    #[cold]
    fn count_odd_c_results(self, count: c_int) -> Result<usize> {
        if DIALECT.runtime.yield_returns && count < 0 && self.status() == Status::Yield {
            return Err(self.suspend());
        }
        let count = count.max(0) as usize;
        let base = self.ensure_room(self.thread.frame().base(), count)?;
        let lowest = self.thread.stack();
        let present = self.top_slot().count_from(lowest).min(count);
        let (first, missing) = (self.top_slot().below(present), count - present);
        (0..present)
            .rev()
            .for_each(|index| base.above(index + missing).set(first.above(index).get()));
        base.clear_until(base.above(missing));
        self.set_top_slot(base.above(count));
        Ok(count)
    }
}
