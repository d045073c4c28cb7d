//! The end of marking, which must see the whole heap at one instant.
//!
//! An incremental cycle first makes *attempts*. Each scans the roots and whatever has changed since it
//! was scanned. If that leads to more than a short pause can mark, the script goes on meanwhile, and
//! another attempt follows. The atomic step proper is then left with what has died.

use super::pacing::{Budget, SHORT_PAUSE};
use super::{Heap, Phase, Verdict};
use crate::dialect::DIALECT;

/// A script that changes more than the collector can follow gets a longer pause with each attempt, and
/// with this one as long a pause as it takes.
const LAST_ATTEMPT: u8 = 12;

/// The attempts that are usual, and so get no more time than the first. A resurrection needs two more.
const USUAL_ATTEMPTS: u8 = 6;

impl Heap {
    /// Whether a scan of an active thread may be its last in this cycle.
    pub(super) fn is_finishing(&self) -> bool {
        self.attempts.get() > 0 || self.phase.get() == Phase::Atomic
    }

    /// Takes a step towards the end of marking, and says whether that has come.
    pub(super) fn try_to_finish_marking(&self, budget: &mut Budget) -> bool {
        let (accounts, before) = (&self.accounts, self.accounts.marking_work.get());
        if self.attempts.get() == 0 {
            // The work so far is a measure of the heap's size. What follows mostly scans objects for a
            // second time, so it is left out.
            accounts.last_marking_work.set(before);
        }
        let allowance = match self.attempts.get() {
            LAST_ATTEMPT.. => isize::MAX,
            made => (SHORT_PAUSE << made.saturating_sub(USUAL_ATTEMPTS)) as isize,
        };
        let share = if self.resurrection.get().is_some() { budget.for_resurrection } else { 0 };
        let work = budget.work.max(allowance).max(share);
        let rest = self.propagate(work);
        // An attempt may end in the atomic step, which should have its pause to itself.
        let may_pause = self.cost_of_resurrection() > budget.for_resurrection;
        let is_finished = rest > work / 2 && self.attempt(rest) && self.take_atomic_step(may_pause);
        let spared = if is_finished { accounts.spared_work.get() } else { 0 };
        self.charge_for_atomic_step(budget, accounts.marking_work.get() - before + spared);
        is_finished
    }

    /// Says whether all that is reachable is now marked, as far as weak tables have no say.
    fn attempt(&self, budget: isize) -> bool {
        self.attempts.update(|made| made.saturating_add(1));
        self.scan_what_changed();
        self.propagate(budget);
        let may_retry = self.attempts.get() < USUAL_ATTEMPTS;
        self.is_marking_drained() && !(may_retry && self.retry_unsettled_tables())
    }

    /// Marks all that is left in one go, and takes the atomic step.
    pub(super) fn finish_marking(&self) {
        self.phase.set(Phase::Atomic);
        self.scan_what_changed();
        self.propagate_all();
        self.accounts.last_marking_work.set(self.accounts.marking_work.get());
        self.take_atomic_step(false);
        self.accounts.marking_work.set(0);
    }

    /// Active threads are scanned at once, since each attempt has them to do, whatever its budget.
    fn scan_what_changed(&self) {
        self.gray.absorb(&self.gray_again);
        self.mark_roots();
        let threads = self.threads.active.take();
        while let Some(thread) = threads.pop() {
            self.record_marking(self.scan(thread));
        }
        self.review_doubts();
    }

    /// Decides what is dead. If it `may_pause` and does, for a resurrection, it gives false.
    fn take_atomic_step(&self, may_pause: bool) -> bool {
        self.phase.set(Phase::Atomic);
        self.weak.waiting.absorb(&self.weak.unsettled);
        self.propagate_all();
        self.mark_orphaned_variables();
        self.mark_ephemerons();

        self.report(Verdict::Unreached);
        let pauses = may_pause && self.may_resurrect_in_steps();
        // An object leaves weak values before it is resurrected, and weak keys only once it is freed.
        // A dialect that finalizes userdata once needs only the later pass, which drops every
        // userdata that is no longer finalizable.
        if !DIALECT.runtime.finalizes_userdata_once {
            self.clear_weak_values();
        }
        if pauses {
            self.start_resurrection();
            self.phase.set(Phase::Mark);
            return false;
        }
        let (search, marked) = match self.resurrection.take() {
            Some(resurrection) => (resurrection.search, resurrection.marked),
            None => (self.finalizers.start_search(), 0),
        };
        let due_bytes = self.finish_search(search, |object| object.color().is_white());
        if self.has_due_finalizers() || DIALECT.runtime.finalizes_userdata_once {
            self.mark_due_objects(marked);
            self.mark_ephemerons();
            self.clear_weak_values();
        }
        self.clear_weak_keys();
        self.report(Verdict::Dead);
        self.forget_weak_tables();
        for recent in &self.recent_strings {
            recent.set(recent.get().filter(|string| !string.color().is_white()));
        }
        self.white.set(self.white.get().other_white());
        self.epoch.set(self.epoch().next());
        let discount = self.discount_for_due_objects(due_bytes);
        self.accounts.estimate.set(self.memory.in_use().saturating_sub(discount));
        true
    }
}
