//! When the collector runs, and for how long. The parameters are those of `lua_gc`.

use core::cell::Cell;

use super::Heap;
use crate::dialect::DIALECT;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Incremental,
    Generational,
}

pub struct Settings {
    pub(super) mode: Cell<Mode>,
    /// A cycle starts when the heap reaches this percentage of its live size.
    pub pause: Cell<u32>,
    /// The collector's speed relative to allocation.
    pub step_multiplier: Cell<u32>,
    /// The binary logarithm of the bytes allocated between steps.
    pub step_size: Cell<u32>,
    /// The percentage by which the heap grows between young collections.
    pub minor_multiplier: Cell<u32>,
    /// The percentage by which the old objects grow between major collections.
    pub major_multiplier: Cell<u32>,
}

const DEFAULT_PAUSE: u32 = 200;

/// Values visited, or paged objects swept, for each byte allocated at the default speed.
const WORK_PER_BYTE: usize = 4;

/// Each cycle has a fixed cost, which dominates in a small heap. So a state that collects often
/// earns the right to this much more garbage with each cycle, up to the ceiling.
const ALLOWANCE_PER_CYCLE: usize = 1024;
const ALLOWANCE_CEILING: usize = 24 * 1024;

impl Settings {
    pub(super) fn new() -> Self {
        Self {
            mode: Mode::Incremental.into(),
            pause: DEFAULT_PAUSE.into(),
            step_multiplier: DIALECT.runtime.default_step_multiplier.into(),
            step_size: 13.into(),
            minor_multiplier: 20.into(),
            major_multiplier: 100.into(),
        }
    }

    pub fn mode(&self) -> Mode {
        self.mode.get()
    }
}

fn percent_of(bytes: usize, percentage: u32) -> usize {
    (bytes / 100).saturating_mul(percentage as usize).min(isize::MAX as usize)
}

impl Heap {
    /// Whether a safe point should give the collector a step.
    #[inline(always)]
    pub fn is_step_due(&self) -> bool {
        self.memory.credit() < 0 || cfg!(feature = "gc-stress")
    }

    /// The garbage that is tolerated however small the heap. A host that counts every block, or
    /// has asked for a short pause, gets none.
    fn least_allowance(&self) -> usize {
        let is_relaxed = self.memory.is_paging() && self.settings.pause.get() >= DEFAULT_PAUSE;
        if is_relaxed {
            self.cycles.get().saturating_mul(ALLOWANCE_PER_CYCLE).min(ALLOWANCE_CEILING)
        } else {
            0
        }
    }

    /// The bytes by which the heap may exceed its live size before a cycle starts.
    pub(super) fn allowance(&self) -> usize {
        percent_of(self.estimate.get(), self.settings.pause.get().saturating_sub(100))
            .max(self.least_allowance())
    }

    pub(super) fn schedule_cycle(&self) {
        let threshold = self.estimate.get().saturating_add(self.allowance());
        self.memory.set_credit(
            threshold.saturating_sub(self.memory.in_use()).min(isize::MAX as usize) as isize,
        );
    }

    pub fn step_bytes(&self) -> usize {
        1 << self.settings.step_size.get().min(40)
    }

    pub(super) fn schedule_step(&self) {
        self.memory.set_credit(self.step_bytes() as isize);
    }

    pub(super) fn schedule_young_collection(&self) {
        let growth = percent_of(self.memory.in_use(), self.settings.minor_multiplier.get());
        self.memory.set_credit(growth.max(self.least_allowance()) as isize);
    }

    pub(super) fn is_major_due(&self) -> bool {
        let estimate = self.estimate.get();
        let growth = percent_of(estimate, self.settings.major_multiplier.get());
        self.memory.in_use()
            > estimate.saturating_add(growth).saturating_add(2 * self.least_allowance())
    }

    /// The work that pays for a step of `bytes`, and for what was allocated beyond the credit.
    pub fn budget_for(&self, bytes: usize) -> usize {
        let bytes = bytes + self.memory.credit().min(0).unsigned_abs();
        let speed = self.settings.step_multiplier.get().max(1) as usize;
        (bytes.saturating_mul(WORK_PER_BYTE * speed)
            / DIALECT.runtime.default_step_multiplier as usize)
            .max(1)
    }
}
