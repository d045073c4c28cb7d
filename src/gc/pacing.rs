//! When the collector runs, and for how long. The parameters are those of `lua_gc`.
//!
//! Once a host changes a parameter or asks for a step, the collector keeps *the reference's pace*,
//! which [`Pacing`] describes: such a host has tuned itself to it. Until then it keeps *its own*,
//! which finishes a cycle soon after starting it, in short steps, and so needs less memory.

use core::cell::Cell;

use super::generations::Major;
use super::{Heap, Phase};
use crate::dialect::DIALECT;
use crate::dialect::pacing::{BasicStep, Pacing, Prices};
use crate::memory::SweepPrices;
use crate::object::Storage;

const PACING: &Pacing = &DIALECT.runtime.pacing;
pub(super) const PRICES: &Prices = &PACING.prices;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Incremental,
    Generational,
}

/// Why a step is taken.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Occasion {
    /// The credit has run out.
    Debt,
    /// The host wants a basic step, whatever the credit.
    Request,
}

pub struct Settings {
    pub(super) mode: Cell<Mode>,
    /// A cycle starts when the heap reaches this percentage of its live size.
    pub pause: Cell<u32>,
    /// The collector's speed relative to allocation.
    pub step_multiplier: Cell<u32>,
    /// The bytes allocated between steps.
    pub step_bytes: Cell<usize>,
    /// The percentage by which the heap grows between young collections.
    pub minor_multiplier: Cell<u32>,
    /// The percentage by which the old objects grow between major collections.
    pub major_multiplier: Cell<u32>,
    /// That as 5.2 reads it back: the percentage of their size that they reach.
    pub major_threshold: Cell<u32>,
    /// Young collections follow a major one that has freed this percentage of that growth.
    pub least_major_yield: Cell<u32>,
    /// The host has asked for an incremental step.
    pub is_stepped_by_hand: Cell<bool>,
}

/// What the pace remembers from step to step.
#[derive(Default)]
pub(super) struct Accounts {
    /// The live bytes that the last whole cycle found.
    pub estimate: Cell<usize>,
    pub cycles: Cell<usize>,
    /// The work of marking in this cycle so far, and in the last.
    pub marking_work: Cell<usize>,
    pub last_marking_work: Cell<usize>,
    /// The work of the sealed threads, which the reference scans again in its atomic step.
    pub spared_work: Cell<usize>,
    /// The work of the strings and userdata that the object being scanned has reached.
    pub leaf_work: Cell<usize>,
    /// Work that the sweep has done ahead of its budget, since it takes a page at a time.
    pub swept_ahead: Cell<usize>,
    /// Bytes that no step of this cycle has paid for.
    backlog: Cell<usize>,
    /// Debt that was set aside while the collector was stopped, for the next step that the host asks for.
    arrears: Cell<usize>,
    /// The last major collection freed little, so young ones would be wasted.
    pub is_growing: Cell<bool>,
    /// The young collections that allocation has brought about since the last major one.
    pub young_collections: Cell<u16>,
    /// The major collection that is being made in steps, if any.
    pub major: Cell<Option<Major>>,
}

/// What one incremental step may do.
pub(super) struct Budget {
    /// The work that is left. It goes below zero by as much as the last piece was too large.
    pub work: isize,
    /// The credit that the step leaves untouched, as work.
    pub prepaid: usize,
    /// If the work runs out inside a large table, the step goes on with this many of its values. The
    /// reference finishes the table, and a host that counts steps relies on most of that.
    pub longest_stride: usize,
    /// The work that a resurrection may take, if that is more than a short pause. The reference does it all
    /// in its atomic step, so under a host that takes a few long steps it must not need many of them.
    pub for_resurrection: isize,
    pub sweep_prices: SweepPrices,
    pub sweep_batch: usize,
    pub finalizes_while_sweeping: bool,
}

/// The work of a pause that is well under a millisecond, even if every value misses the cache. The
/// strict build takes a far shorter one, so that small tests reach what large heaps do.
pub(super) const SHORT_PAUSE: usize =
    if cfg!(feature = "gc-stress") { 64 } else { 32 * 1024 } * PRICES.slot;

/// A shorter pause than this is a host's wish to save memory.
const USUAL_PAUSE: u32 = 200;

/// At its own pace, the collector takes a step after this many bytes, and for each of them visits
/// this many values or sweeps as many paged objects. A loose one takes longer to free, and a
/// bulky block as long as a value for each 64 bytes.
const OWN_STEP_BYTES: usize = 4096;
const OWN_VALUES_PER_BYTE: usize = 4;
const OWN_SWEEP_PRICES: SweepPrices = SweepPrices {
    paged: PRICES.slot,
    loose: 4 * PRICES.slot,
    bytes_per_unit: Some(64 / PRICES.slot),
};
const OWN_FINALIZER_PRICE: usize = 32 * PRICES.slot;
const OWN_DOUBT_PRICE: usize = 16 * PRICES.slot;

/// On top of that, the sweep pays for taking a string out of the table, and a value's worth for so many
/// bytes that go back to the allocator.
const OWN_DEAD_STRING_PRICE: usize = 6 * PRICES.slot;
const OWN_FREED_BYTES_PER_VALUE: usize = 32;

/// At its own pace, the collector lets a program allocate between two cycles at least this
/// percentage of what the reference would.
const LEAST_PERIOD: u32 = 58;

/// Each cycle has a fixed cost, which dominates in a small heap. So a state that collects often
/// earns the right to this much more garbage with each cycle, up to the ceiling.
const ALLOWANCE_PER_CYCLE: usize = 1024;
const ALLOWANCE_CEILING: usize = 24 * 1024;

impl Settings {
    pub(super) fn new() -> Self {
        Self {
            mode: Mode::Incremental.into(),
            pause: PACING.default_pause.into(),
            step_multiplier: PACING.default_multiplier.into(),
            step_bytes: PACING.default_step_bytes.into(),
            minor_multiplier: 20.into(),
            major_multiplier: PACING.default_major_growth.into(),
            major_threshold: (100 + PACING.default_major_growth).into(),
            least_major_yield: 50.into(),
            is_stepped_by_hand: false.into(),
        }
    }

    pub fn mode(&self) -> Mode {
        self.mode.get()
    }

    pub(super) fn keeps_own_pace(&self) -> bool {
        self.pause.get() == PACING.default_pause
            && self.step_multiplier.get() == PACING.default_multiplier
            && self.step_bytes.get() == PACING.default_step_bytes
            && !self.is_stepped_by_hand.get()
    }

    fn multiplier(&self) -> usize {
        self.step_multiplier.get().max(PACING.least_multiplier.max(1) as u32) as usize
    }

    fn work_bought_by(&self, bytes: usize) -> usize {
        (bytes / PACING.bytes_per_purchase).saturating_mul(self.multiplier())
    }

    fn bytes_that_buy(&self, work: usize) -> usize {
        (work / self.multiplier()).saturating_mul(PACING.bytes_per_purchase)
    }

    fn basic_work(&self) -> usize {
        match PACING.basic_step {
            BasicStep::Adjustable => self.work_bought_by(self.step_bytes.get()),
            BasicStep::AdjustableOnly => {
                let price =
                    self.step_bytes.get().saturating_mul(self.step_multiplier.get() as usize);
                Some(price / PACING.bytes_per_purchase)
                    .filter(|&work| work > 0)
                    .unwrap_or(usize::MAX)
            }
            BasicStep::Work(work) => work,
            BasicStep::Only(_) if self.step_multiplier.get() == 0 => usize::MAX,
            BasicStep::Only(bytes) => self.work_bought_by(bytes),
        }
    }
}

pub(super) fn percent_of(bytes: usize, percentage: u32) -> usize {
    (bytes / 100).saturating_mul(percentage as usize).min(isize::MAX as usize)
}

fn signed(amount: usize) -> isize {
    amount.min(isize::MAX as usize) as isize
}

impl Heap {
    /// Whether a safe point should give the collector a step.
    #[inline(always)]
    pub fn is_step_due(&self) -> bool {
        self.memory.credit() < 0 || cfg!(feature = "gc-stress")
    }

    pub(super) fn debt(&self) -> usize {
        self.memory.credit().min(0).unsigned_abs()
    }

    /// Forgives the debt of a collector that cannot run now.
    pub fn postpone_step(&self) {
        self.memory.set_credit(PACING.credit_while_stopped as isize);
    }

    /// Lets a stopped collector sleep on.
    pub fn skip_step(&self) {
        if PACING.owes_while_stopped {
            let granted = signed(PACING.credit_while_stopped) - self.memory.credit().min(0);
            self.accounts.arrears.update(|arrears| arrears.saturating_add(granted.unsigned_abs()));
        }
        self.postpone_step();
    }

    /// Makes a step due at the next allocation, with no debt.
    pub fn restart_pace(&self) {
        self.accounts.arrears.set(0);
        self.memory.set_credit(0);
    }

    /// Runs up a debt as if `bytes` had been allocated, for a host that asks for a step.
    pub fn pretend_to_allocate(&self, bytes: isize) {
        self.memory.set_credit(if let BasicStep::Only(_) = PACING.basic_step {
            // The reference moves a threshold, which cannot go below an empty heap.
            let heap_bytes = self.memory.in_use().max(self.accounts.last_marking_work.get());
            -signed((bytes as usize).min(heap_bytes))
        } else {
            let arrears = signed(self.accounts.arrears.take());
            self.memory.credit().saturating_sub(bytes).saturating_sub(arrears)
        });
    }

    /// Raises `allowance`, the garbage that may pile up before a cycle, by at most half if the heap is
    /// small and collects often. It does not for a host that counts every block, or has asked for a
    /// short pause.
    fn with_small_heap_bonus(&self, allowance: usize) -> usize {
        if !self.memory.is_paging() || self.settings.pause.get() < USUAL_PAUSE {
            return allowance;
        }
        let earned = self.accounts.cycles.get().saturating_mul(ALLOWANCE_PER_CYCLE);
        earned.min(ALLOWANCE_CEILING).clamp(allowance, allowance + allowance / 2)
    }

    /// The size of the heap at which a cycle starts.
    fn threshold(&self) -> usize {
        let (settings, estimate) = (&self.settings, self.accounts.estimate.get());
        let (pause, work) = (settings.pause.get(), self.accounts.last_marking_work.get());
        // The reference's objects are larger than ours. Marking is priced by their sizes, so the work
        // of the last cycle tells how large the reference's heap would be.
        let reference_bytes = work / PRICES.slot * size_of::<Storage>();
        if settings.keeps_own_pace() {
            let grown = |bytes| bytes + percent_of(bytes, PACING.default_pause - USUAL_PAUSE);
            let reference_period = grown(reference_bytes) + settings.bytes_that_buy(work);
            estimate
                + self
                    .with_small_heap_bonus(grown(estimate))
                    .max(percent_of(reference_period, LEAST_PERIOD))
        } else if pause < 100 {
            let counts_all_bytes = PRICES.leaf.is_some();
            let live = reference_bytes.max(if counts_all_bytes { 0 } else { estimate });
            estimate.saturating_sub(percent_of(live, 100 - pause))
        } else {
            percent_of(estimate, pause)
        }
    }

    /// The bytes by which the heap may exceed its live size before a cycle starts.
    pub(super) fn allowance(&self) -> usize {
        self.threshold().saturating_sub(self.accounts.estimate.get())
    }

    /// How many of the `due_bytes` that wait for finalizers do not count as live. With a long pause,
    /// counting them all would let each cycle leave more of them than the last, without bound.
    pub(super) fn discount_for_due_objects(&self, due_bytes: usize) -> usize {
        let pause = self.settings.pause.get();
        if PACING.counts_due_objects && pause < USUAL_PAUSE {
            0
        } else if PACING.counts_due_objects && !self.memory.is_paging() {
            // A cycle over loose objects costs more, so these must not bring the next one nearer.
            due_bytes - due_bytes / pause as usize * 100
        } else {
            due_bytes
        }
    }

    pub(super) fn schedule_cycle(&self) {
        let credit = signed(self.threshold()) - signed(self.memory.in_use());
        let may_owe = PACING.starts_in_debt && !self.settings.keeps_own_pace();
        self.memory.set_credit(if may_owe { credit } else { credit.max(0) });
        self.accounts.backlog.set(0);
        self.accounts.arrears.set(0);
    }

    /// One large allocation would buy a long step. So most of its debt is let off, as long as that
    /// makes up no more than a quarter of the heap in a cycle.
    fn debt_to_pay(&self) -> usize {
        let (debt, backlog) = (self.debt(), &self.accounts.backlog);
        let unpaid = backlog.get().saturating_add(debt.saturating_sub(OWN_STEP_BYTES));
        if unpaid > self.memory.in_use() / 4 {
            return debt;
        }
        backlog.set(unpaid);
        debt.min(OWN_STEP_BYTES)
    }

    pub(super) fn plan_step(&self, occasion: Occasion) -> Budget {
        let settings = &self.settings;
        if settings.keeps_own_pace() {
            let values = (OWN_STEP_BYTES + self.debt_to_pay()).saturating_mul(OWN_VALUES_PER_BYTE);
            return Budget {
                work: signed(values.saturating_mul(PRICES.slot)),
                prepaid: 0,
                longest_stride: 0,
                for_resurrection: 0,
                sweep_prices: OWN_SWEEP_PRICES,
                sweep_batch: 1,
                finalizes_while_sweeping: true,
            };
        }
        // A step that pays off debt earns credit for any work beyond its budget. So the pace stays the
        // same if it stops in the middle of a large table, and the pause is shorter.
        let pays_off_debt = occasion == Occasion::Debt
            && matches!(PACING.basic_step, BasicStep::Adjustable | BasicStep::Work(_));
        let debt = if pays_off_debt { self.debt() } else { 0 };
        let owed = settings.work_bought_by(debt.next_multiple_of(PACING.bytes_per_purchase));
        let short_pauses = match occasion {
            _ if pays_off_debt => 0,
            // The reference finishes the table for free, so a faster pace needs longer strides to keep up.
            Occasion::Debt => settings.multiplier().div_ceil(PACING.default_multiplier as usize),
            Occasion::Request => 1,
        };
        let credit =
            PACING.credit_per_request.map_or(0, |_| self.memory.credit().max(0).unsigned_abs());
        let (due, paid) =
            (settings.basic_work().saturating_add(owed), settings.work_bought_by(credit));
        let work = due.saturating_sub(paid);
        Budget {
            work: signed(work),
            prepaid: paid.saturating_sub(due),
            // That takes about as long as a sweep with the same budget.
            for_resurrection: signed((work / PRICES.swept_object).saturating_mul(4 * PRICES.node)),
            longest_stride: short_pauses.saturating_mul(SHORT_PAUSE / PRICES.slot),
            sweep_prices: SweepPrices {
                paged: PRICES.swept_object,
                loose: PRICES.swept_object,
                bytes_per_unit: None,
            },
            sweep_batch: PRICES.sweep_batch * PRICES.swept_object,
            finalizes_while_sweeping: PACING.finalizes_while_sweeping,
        }
    }

    /// Follows a part of the end of marking that took `work`.
    pub(super) fn charge_for_atomic_step(&self, budget: &mut Budget, work: usize) {
        if PACING.pays_for_atomic_step && !self.settings.keeps_own_pace() {
            budget.work -= signed(work);
        }
    }

    /// The work of marking a thread that has `used` so many of its `slots`.
    pub(super) fn work_of_thread(&self, used: usize, slots: usize) -> usize {
        if PACING.spares_unused_slots && !self.settings.keeps_own_pace() {
            PRICES.slot * (1 + used)
        } else {
            PRICES.thread + PRICES.slot * slots
        }
    }

    /// Whether a step that had `whole_budget` leaves the sweep to the next.
    pub(super) fn rests_after_atomic_step(&self, whole_budget: isize) -> bool {
        PACING.rests_after_atomic_step
            && whole_budget < isize::MAX
            && !self.settings.keeps_own_pace()
    }

    /// Follows an atomic step that has settled so many `doubts`.
    pub(super) fn charge_for_doubts(&self, budget: &mut Budget, doubts: usize) {
        if self.settings.keeps_own_pace() {
            budget.work -= signed(doubts * OWN_DOUBT_PRICE);
        }
    }

    /// The work, beyond the price of each object, of a sweep that has freed these strings and bytes.
    pub(super) fn surcharge_for_sweep(&self, strings: usize, bytes: usize) -> isize {
        let work =
            strings * OWN_DEAD_STRING_PRICE + bytes / OWN_FREED_BYTES_PER_VALUE * PRICES.slot;
        if self.settings.keeps_own_pace() { signed(work) } else { 0 }
    }

    /// Follows the start of the sweep.
    pub(super) fn charge_for_string_buckets(&self) {
        if PACING.sweeps_string_buckets && !self.settings.keeps_own_pace() {
            // The reference makes more short-lived strings, so its table is as large or twice that.
            let buckets = self.strings().capacity() * 3 / 2;
            let extra = buckets.saturating_sub(self.strings().count());
            self.accounts.swept_ahead.set(extra * PRICES.swept_object);
        }
    }

    /// How many finalizers `work` pays for.
    pub(super) fn finalizers_for(&self, work: isize) -> usize {
        let is_own = self.settings.keeps_own_pace();
        if PACING.finalizes_all_after_sweep && !is_own && self.phase.get() == Phase::Finalize {
            return usize::MAX;
        }
        let price = if is_own { OWN_FINALIZER_PRICE } else { PRICES.finalizer };
        work.max(1).unsigned_abs().div_ceil(price)
    }

    /// Follows a step that began with `debt` bytes owed, and did `excess` work beyond its budget.
    pub(super) fn schedule_step(&self, debt: usize, excess: usize) {
        let settings = &self.settings;
        self.memory.set_credit(if settings.keeps_own_pace() {
            signed(OWN_STEP_BYTES + excess / PRICES.slot / OWN_VALUES_PER_BYTE)
        } else if PACING.basic_step == BasicStep::AdjustableOnly {
            signed(settings.step_bytes.get())
        } else if let BasicStep::Only(bytes) = PACING.basic_step {
            let backlog = self.accounts.backlog.get().saturating_add(debt);
            let rest = backlog.checked_sub(bytes);
            self.accounts.backlog.set(rest.unwrap_or(backlog));
            if rest.is_some() { -1 } else { bytes as isize }
        } else {
            signed(settings.bytes_that_buy(settings.basic_work().saturating_add(excess)))
        });
    }

    pub(super) fn schedule_young_collection(&self) {
        let growth = percent_of(self.memory.in_use(), self.settings.minor_multiplier.get());
        self.memory.set_credit(signed(self.with_small_heap_bonus(growth)));
        self.accounts.arrears.set(0);
    }

    /// The bytes by which the heap may grow before a major collection.
    pub(super) fn major_allowance(&self) -> usize {
        self.with_small_heap_bonus(percent_of(
            self.accounts.estimate.get(),
            self.settings.major_multiplier.get(),
        ))
    }
}
