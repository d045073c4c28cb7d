//! Safe points: where the collector takes its steps, and finalizers are called.

use super::{Lua, Result};
use crate::dialect::{DIALECT, Lua52, before, since};
use crate::gc::{Heap, Occasion};
use crate::object::Slot;

impl Lua {
    /// A safe point. `top` is above every live value, and any stack may move.
    #[inline(always)]
    pub fn collect_if_due(self) -> Result<()> {
        if self.heap().is_step_due() { self.collect_on_schedule() } else { Ok(()) }
    }

    /// Follows the safe point after a library built a string of `length` bytes, with the further ones
    /// that the reference passed while it built that string piece by piece.
    #[inline(always)]
    pub(crate) fn collect_for_built_string(self, length: usize) -> Result<()> {
        let count = DIALECT.runtime.pacing.bytes_per_safe_point.map_or(0, |bytes| length / bytes);
        (0..count)
            .take_while(|_| self.memory().credit() < 0)
            .try_for_each(|_| self.collect_on_schedule())
    }

    /// The safe point of an instruction that has made an object for `register`.
    #[inline(always)]
    pub(super) fn collect_after_creating(self, register: Slot) -> Result<()> {
        if self.heap().is_step_due() { self.collect_below(register.above(1)) } else { Ok(()) }
    }

    #[cold]
    fn collect_below(self, end: Slot) -> Result<()> {
        // Since 5.2 no register above the one that gets a new object is live.
        self.set_top_slot(if since(Lua52) { end } else { self.thread.frame().limit() });
        self.collect_on_schedule()
    }

    #[cold]
    #[inline(never)]
    fn collect_on_schedule(self) -> Result<()> {
        let heap = self.heap();
        if self.is_held_off() {
            heap.postpone_step();
        } else if self.shared().is_collector_stopped.get() {
            heap.skip_step();
        } else if heap.memory.credit() < 0 {
            self.collect_step(Occasion::Debt)?;
        } else if !self.is_collector_busy() {
            self.call_finalizers(usize::MAX)?;
            if cfg!(feature = "gc-stress") {
                self.with_collector(|heap| heap.stress_safe_point(self.thread));
            }
        }
        Ok(())
    }

    /// Precedes an allocation by compiled code, which is at no safe point. Says whether it can go on
    /// without one.
    #[inline]
    pub(super) fn try_collect_in_passing(self) -> bool {
        let heap = self.heap();
        if heap.memory.credit() >= 0 {
            return true;
        }
        if self.is_held_off() {
            heap.postpone_step();
        } else if self.shared().is_collector_stopped.get() {
            heap.skip_step();
        } else {
            return self.with_collector(Heap::try_step_without_roots);
        }
        true
    }

    /// Runs the collector with this thread as a root, since a host need not anchor the one that it uses.
    pub(crate) fn with_collector<T>(self, work: impl FnOnce(&Heap) -> T) -> T {
        let root = &self.heap().roots.collecting_thread;
        root.set(Some(self.thread));
        let outcome = work(self.heap());
        root.set(None);
        outcome
    }

    /// Whether a finalizer is running, or the state is closing.
    pub fn is_collector_busy(self) -> bool {
        self.is_finalizing() || self.shared().is_closing.get()
    }

    fn is_held_off(self) -> bool {
        let has_doubled =
            || self.memory().in_use() / 2 >= self.shared().bytes_before_finalizer.get();
        // In 5.1 a finalizer holds off the collector's steps only until it has doubled the heap.
        self.is_collector_busy() && !(before(Lua52) && has_doubled())
    }

    /// Takes a step, and calls some finalizers. Says whether a cycle ended.
    pub(crate) fn collect_step(self, occasion: Occasion) -> Result<bool> {
        let heap = self.heap();
        let step = self.with_collector(|heap| heap.step(occasion));
        if !heap.has_due_finalizers() {
            return Ok(step.has_ended_cycle);
        }
        let must_wait = if DIALECT.runtime.pacing.finalizes_while_sweeping {
            self.call_finalizers(step.finalizers)?
        } else {
            self.finalize_keeping_schedule(step.finalizers)?
        };
        Ok(heap.end_cycle_if_finalized(must_wait) || step.has_ended_cycle)
    }

    /// Collects everything that is unreachable, and calls its finalizers after those that were due.
    pub(crate) fn collect_all(self) -> Result<()> {
        self.heap().hasten_finalizers();
        self.call_finalizers(usize::MAX)?;
        self.with_collector(Heap::collect_all);
        self.finalize_keeping_schedule(usize::MAX).map(drop)
    }

    /// Calls finalizers, and takes back the credit that postponing steps inside them has given.
    fn finalize_keeping_schedule(self, most: usize) -> Result<bool> {
        let memory = self.memory();
        let credit = memory.credit();
        let must_wait = self.call_finalizers(most);
        memory.set_credit(credit.min(memory.credit()));
        must_wait
    }
}
