//! The course of a collection: incremental steps, and full collections.

use super::pacing::{Budget, PRICES, SHORT_PAUSE};
use super::sweep::Sweep;
use super::{Heap, Mode, Occasion, Phase};

/// The work that a sweep does between two looks at its budget.
const SWEEP_PIECE: isize = 2048 * PRICES.slot as isize;

/// What a step leaves to its caller.
pub struct Step {
    /// How many finalizers to call. [`Heap::end_cycle_if_finalized`] follows them.
    pub finalizers: usize,
    /// The collector has reached its pause.
    pub has_ended_cycle: bool,
}

impl Heap {
    /// Takes one incremental step, or makes one collection by generations.
    ///
    /// Like every collection but an emergency one, it may move any stack.
    pub fn step(&self, occasion: Occasion) -> Step {
        self.is_busy.set(true);
        let step = if self.collects_young() {
            Step { has_ended_cycle: self.step_by_generations(occasion), finalizers: usize::MAX }
        } else {
            self.step_incrementally(occasion, true).expect("it may finish")
        };
        self.is_busy.set(false);
        step
    }

    /// Takes the step that is due for a thread whose stack does not show all that it uses, or says that it
    /// cannot. Such a step does not end marking, and so frees nothing that was reachable before it. Nor
    /// does it move the stack of a thread that is in a call.
    pub fn try_step_without_roots(&self) -> bool {
        if self.collects_young() || self.has_due_finalizers() {
            return false;
        }
        self.is_busy.set(true);
        let step = self.step_incrementally(Occasion::Debt, false);
        self.is_busy.set(false);
        step.is_some()
    }

    /// Makes due all that a cycle has found dead so far, so that it need not survive a full collection.
    pub fn hasten_finalizers(&self) {
        if self.resurrection.get().is_some() {
            self.abandon_cycle();
        }
    }

    /// Collects everything that is unreachable now.
    pub fn collect_all(&self) {
        self.is_busy.set(true);
        match self.settings.mode.get() {
            Mode::Incremental => self.collect_in_one_go(),
            Mode::Generational => self.collect_generation(true),
        }
        if !self.is_emergency.get() {
            self.strings().shrink(&self.memory, 0, usize::MAX);
        }
        self.memory.release_spare_pages();
        self.is_busy.set(false);
    }

    /// Frees what it can in the middle of an allocation. It leaves every object white, so that a
    /// new object which is filled in across allocations needs no barrier.
    pub(super) fn collect_in_emergency(&self) {
        if self.is_busy.replace(true) {
            return;
        }
        if cfg!(feature = "gc-stress") {
            self.check_invariant();
        }
        self.is_emergency.set(true);
        self.collect_in_one_go();
        self.memory.release_spare_pages();
        self.is_emergency.set(false);
        self.is_busy.set(false);
    }

    /// With the `gc-stress` feature, runs at safe points: blackens all that is reachable, so that
    /// the check at the next allocation finds any store that lacked its barrier.
    pub(super) fn blacken_for_stress(&self) {
        self.is_busy.set(true);
        if self.collects_young() {
            self.check_invariant();
            self.collect_generation(false);
        } else if matches!(self.phase.get(), Phase::Pause | Phase::Finalize) {
            self.start_marking();
            self.propagate_all();
        }
        self.is_busy.set(false);
    }

    pub fn set_mode(&self, mode: Mode) -> Mode {
        let previous = self.settings.mode.replace(mode);
        if mode != previous {
            self.accounts.major.set(None);
            self.abandon_cycle();
            match mode {
                Mode::Generational => self.collect_all(),
                Mode::Incremental => self.schedule_cycle(),
            }
        }
        previous
    }

    /// Gives nothing if it has come to the end of marking, and is not one that `may_finish` it.
    pub(super) fn step_incrementally(&self, occasion: Occasion, may_finish: bool) -> Option<Step> {
        let (debt, mut budget) = (self.debt(), self.plan_step(occasion));
        let whole_budget = budget.work;
        // Even a step with no budget must get somewhere.
        let has_time = |budget: &Budget| budget.work > 0 || budget.work == whole_budget;
        if self.phase.get() == Phase::Pause {
            self.start_marking();
        }
        self.memory.release_expired_pages();
        if self.phase.get() == Phase::Mark {
            if !self.is_finishing() {
                // What costs nothing is no reason to stop.
                let least = isize::from(budget.work == 0);
                budget.work = self.propagate(budget.work + least) - least;
                budget.work -= self.hasten_strides(budget.longest_stride) as isize;
            }
            let is_ready = self.is_finishing() || self.is_marking_drained() && has_time(&budget);
            if is_ready && !may_finish {
                return None;
            }
            let doubts = self.weak.doubts.len();
            if is_ready && self.try_to_finish_marking(&mut budget) {
                if self.try_to_end_major() {
                    return Some(Step { finalizers: usize::MAX, has_ended_cycle: false });
                }
                self.charge_for_doubts(&mut budget, doubts);
                self.start_sweeping();
                self.charge_for_string_buckets();
                if self.rests_after_atomic_step(whole_budget) {
                    budget.work = 0;
                }
            }
        }
        if self.phase.get() == Phase::Sweep && has_time(&budget) {
            self.sweep_within(&mut budget);
        }
        let finalizers = if budget.finalizes_while_sweeping {
            self.finalizers_for(whole_budget)
        } else if self.phase.get() == Phase::Finalize && has_time(&budget) {
            self.finalizers_for(budget.work)
        } else {
            0
        };
        self.schedule_step(debt, budget.work.min(0).unsigned_abs() + budget.prepaid);
        // All the finalizers that are left need no further step.
        Some(Step {
            finalizers,
            has_ended_cycle: self.end_cycle_if_finalized(finalizers == usize::MAX),
        })
    }

    /// Ends the cycle if it has nothing left to wait for, and says whether it did.
    pub fn end_cycle_if_finalized(&self, ignores_finalizers: bool) -> bool {
        let has_ended = self.phase.get() == Phase::Finalize
            && (ignores_finalizers || !self.has_due_finalizers());
        if has_ended {
            self.phase.set(Phase::Pause);
            self.schedule_cycle();
        }
        has_ended && self.follow_cycle_of_major()
    }

    fn collect_in_one_go(&self) {
        self.abandon_cycle();
        self.start_marking();
        self.finish_marking();
        self.start_sweeping();
        self.finish_sweep();
        self.shrink_after_sweep(None);
        self.phase.set(Phase::Pause);
        self.schedule_cycle();
    }

    /// Returns to the pause, with every object white.
    pub(super) fn abandon_cycle(&self) {
        if self.phase.get() == Phase::Mark {
            self.start_whitening();
        }
        if self.phase.get() == Phase::Sweep {
            self.finish_sweep();
        }
        self.phase.set(Phase::Pause);
    }

    /// Gives up marking. No object has the other white, so the sweep that starts frees nothing.
    pub(super) fn start_whitening(&self) {
        self.abandon_resurrection();
        self.forget_weak_tables();
        self.start_sweeping();
    }

    pub(super) fn start_marking(&self) {
        // What the allocations since the last sweep did not need is not likely to be needed.
        self.memory.expire_spare_pages();
        if self.tickets.are_held() {
            self.list_ticket_holders();
        }
        self.forget_finalizer_ages();
        self.threads.forget_sorting();
        self.accounts.marking_work.set(0);
        self.accounts.spared_work.set(0);
        self.phase.set(Phase::Mark);
        self.mark_roots();
        if self.is_emergency.get() {
            self.mark_threads_in_calls();
        }
    }

    pub(super) fn start_sweeping(&self) {
        self.gray.take();
        self.gray_again.take();
        self.threads.active.take();
        self.strides.clear();
        self.attempts.set(0);
        // The main thread is part of the state's own block, which no sweep visits.
        self.roots.main_thread.get().inspect(|thread| thread.set_color(self.white.get()));
        self.memory.begin_sweep();
        self.accounts.swept_ahead.set(0);
        self.phase.set(Phase::Sweep);
    }

    fn whitening_sweep(&self) -> Sweep<'_> {
        let white = self.white.get();
        Sweep { heap: self, dead: white.other_white(), recolor: Some(white) }
    }

    fn finish_sweep(&self) {
        self.close_orphaned_upvalues(usize::MAX);
        let before = self.memory.in_use();
        self.memory.finish_sweep(&self.whitening_sweep());
        self.discount_freed_since(before);
    }

    fn sweep_within(&self, budget: &mut Budget) {
        if !self
            .close_orphaned_upvalues(SHORT_PAUSE.max(budget.work.unsigned_abs()) / PRICES.thread)
        {
            return;
        }
        let share = budget.work.max(1).unsigned_abs().next_multiple_of(budget.sweep_batch);
        let share = share.min(isize::MAX as usize) as isize;
        let mut rest = share - self.accounts.swept_ahead.get() as isize;
        let before = self.memory.in_use();
        let is_complete = self.sweep_in_pieces(&mut rest, budget);
        self.discount_freed_since(before);
        self.accounts.swept_ahead.set(rest.min(0).unsigned_abs());
        budget.work -= share - rest.max(0);
        if is_complete {
            let effort = (SHORT_PAUSE / 4).max(share.unsigned_abs() / 2) / PRICES.slot;
            self.shrink_after_sweep(Some(effort));
        }
    }

    /// Sweeps until `work` is spent, and says whether the sweep is complete. What dead strings and the
    /// allocator cost shows only afterwards, so it is charged after each piece.
    fn sweep_in_pieces(&self, work: &mut isize, budget: &Budget) -> bool {
        loop {
            let (strings, held) = (self.strings().count(), self.memory.held());
            let later = (*work - SWEEP_PIECE).max(0);
            *work -= later;
            let is_complete =
                self.memory.continue_sweep(&self.whitening_sweep(), work, budget.sweep_prices);
            let freed = held.saturating_sub(self.memory.held());
            *work += later - self.surcharge_for_sweep(strings - self.strings().count(), freed);
            if is_complete || later == 0 || *work <= 0 {
                return is_complete;
            }
        }
    }

    pub(super) fn discount_freed_since(&self, before: usize) {
        self.accounts
            .estimate
            .set(self.accounts.estimate.get().saturating_sub(before - self.memory.in_use()));
    }

    /// Ends a complete sweep, by shrinking the collector's own tables if they are mostly empty. If the
    /// string table needs more than `most_effort` for that, the next step goes on with it.
    pub(super) fn shrink_after_sweep(&self, most_effort: Option<usize>) {
        if !self.is_emergency.get() {
            let before = self.memory.in_use();
            let effort = most_effort.unwrap_or(usize::MAX);
            // A string takes at least 24 bytes.
            let is_done = self.strings().shrink(&self.memory, self.allowance() / 24, effort);
            if is_done {
                self.shrink_finalizers(most_effort.is_none());
            }
            let estimate = self.accounts.estimate.get() + self.memory.in_use();
            self.accounts.estimate.set(estimate.saturating_sub(before));
            if !is_done {
                return;
            }
        }
        self.accounts.cycles.set(self.accounts.cycles.get().saturating_add(1));
        self.phase.set(Phase::Finalize);
    }
}
