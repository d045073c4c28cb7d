//! Generational mode: young collections, and the choice and the course of major ones.
//!
//! Between collections the phase is that of marking, and the old objects are black. Where the dialect
//! makes major collections in steps, those are incremental cycles, and no young collection runs meanwhile.

use super::pacing::percent_of;
use super::sweep::Sweep;
use super::{Heap, Mode, Occasion, Phase};
use crate::dialect::DIALECT;

const HAS_INCREMENTAL_MAJORS: bool = DIALECT.runtime.pacing.has_incremental_majors;

/// An object is old once it has survived one collection, where the reference asks for two. So one that
/// lived for an instant can be old, and in a heap that does not grow it would never be finalized. After this
/// many young collections, which by default is fifty times the heap in allocations, a major one comes anyway.
const MOST_YOUNG_COLLECTIONS: u16 = 256;

/// A major collection that is made in steps.
#[derive(Clone, Copy)]
pub(super) struct Major {
    /// The old objects are still being turned white.
    is_whitening: bool,
    /// The live bytes that the last one found.
    earlier_estimate: usize,
    /// The bytes that were in use when its marking ended.
    before_sweep: usize,
}

impl Heap {
    /// Whether the next step is a young collection, or else a major one that is made at once.
    #[inline(always)]
    pub(super) fn collects_young(&self) -> bool {
        self.settings.mode() == Mode::Generational && self.major().is_none()
    }

    #[inline(always)]
    fn major(&self) -> Option<Major> {
        self.accounts.major.get().filter(|_| HAS_INCREMENTAL_MAJORS)
    }

    /// Makes a young or a major collection. While the heap keeps growing there are only major ones,
    /// with the pause of incremental mode between them. Says whether it was one of those.
    pub(super) fn step_by_generations(&self, occasion: Occasion) -> bool {
        let accounts = &self.accounts;
        let (estimate, allowance) = (accounts.estimate.get(), self.major_allowance());
        let is_for_debt = occasion == Occasion::Debt;
        accounts.young_collections.update(|count| count.saturating_add(is_for_debt.into()));
        let is_overdue = accounts.young_collections.get() > MOST_YOUNG_COLLECTIONS;
        if HAS_INCREMENTAL_MAJORS {
            self.collect_generation(false);
            let has_grown = self.memory.in_use() > accounts.estimate.get() + allowance;
            if allowance > 0 && (has_grown || is_overdue) {
                self.start_major();
            }
            return false;
        }
        let (was_growing, work) = (accounts.is_growing.get(), accounts.last_marking_work.get());
        let has_grown = is_for_debt && self.memory.in_use() > estimate + allowance;
        let is_major = was_growing || has_grown || is_overdue;
        self.collect_generation(is_major);
        let is_growing = if was_growing {
            accounts.last_marking_work.get() >= work + work / 8
        } else {
            is_major && accounts.estimate.get() >= estimate + allowance / 2
        };
        if is_growing {
            accounts.is_growing.set(true);
            self.schedule_cycle();
        }
        was_growing && is_growing
    }

    pub(super) fn collect_generation(&self, is_major: bool) {
        let is_major = is_major || self.phase.get() != Phase::Mark || self.tickets.are_held();
        if is_major {
            self.abandon_cycle();
            self.start_marking();
        } else {
            self.memory.release_spare_pages();
        }
        let estimate = self.accounts.estimate.get();
        self.finish_marking();
        self.sweep_generation(is_major);
        if !is_major {
            self.accounts.estimate.set(estimate);
        }
    }

    /// Follows marking. What survives stays black, and so is old.
    fn sweep_generation(&self, is_major: bool) {
        let sweep = Sweep { heap: self, dead: self.white.get().other_white(), recolor: None };
        self.close_orphaned_upvalues(usize::MAX);
        let before = self.memory.in_use();
        if is_major {
            self.accounts.young_collections.set(0);
            self.memory.begin_sweep();
            self.memory.finish_sweep(&sweep);
            self.discount_freed_since(before);
            self.shrink_after_sweep(None);
        } else {
            self.memory.sweep_young(&sweep);
        }
        self.memory.begin_generation();
        self.accounts.is_growing.set(false);
        self.accounts.major.set(None);
        self.phase.set(Phase::Mark);
        self.schedule_young_collection();
    }

    fn start_major(&self) {
        let earlier_estimate = self.accounts.estimate.get();
        self.accounts.major.set(Some(Major {
            is_whitening: true,
            earlier_estimate,
            before_sweep: 0,
        }));
        self.start_whitening();
        self.schedule_step(0, 0);
    }

    /// Whether the sweep of `major` has freed too little of what was added since the last one.
    fn has_freed_little(&self, major: Major) -> bool {
        let added = major.before_sweep.saturating_sub(major.earlier_estimate);
        let freed = major.before_sweep.saturating_sub(self.accounts.estimate.get());
        freed <= percent_of(added, self.settings.least_major_yield.get())
    }

    /// Follows the marking of an incremental cycle. If that is a major collection and the heap is not
    /// known to grow, it sweeps at once so that young collections can follow, and says so.
    pub(super) fn try_to_end_major(&self) -> bool {
        let Some(major) = self.major() else { return false };
        let major = Major { is_whitening: false, before_sweep: self.memory.in_use(), ..major };
        if self.accounts.is_growing.get() {
            self.accounts.major.set(Some(major));
            return false;
        }
        self.sweep_generation(true);
        if self.has_freed_little(major) {
            self.accounts.is_growing.set(true);
            self.start_major();
        }
        true
    }

    /// Follows an incremental cycle. Says whether it was a whole one, and not only a whitening.
    pub(super) fn follow_cycle_of_major(&self) -> bool {
        let Some(major) = self.major() else { return true };
        let accounts = &self.accounts;
        if !major.is_whitening {
            accounts.is_growing.set(self.has_freed_little(major));
        } else if !accounts.is_growing.get() {
            self.schedule_step(0, 0);
        }
        accounts.major.set(Some(Major {
            is_whitening: false,
            earlier_estimate: accounts.estimate.get(),
            ..major
        }));
        !major.is_whitening || accounts.is_growing.get()
    }
}
