//! Marking threads, and the variables that they share with closures.
//!
//! Stores into a stack have no barrier. So a thread that is *active*, because a call is under way on it
//! or its safe point runs the collector, stays grey and is scanned again when marking ends.
//!
//! Any other thread turns black, and is *sealed*: its stack seems to have no room. Whatever pushes or
//! calls then takes its slow path, which [wakes](Heap::wake) the thread. The few operations that change a
//! thread without asking for room wake it themselves. So suspended coroutines cost the atomic step
//! nothing, and pushes need no test for them.

use core::cell::Cell;
use core::ops::Range;

use super::mark::GrayList;
use super::pacing::PRICES;
use super::strides::STRIDE;
use super::{Heap, Phase};
use crate::dialect::{DIALECT, Lua53};
use crate::object::{Color, Gc, SPARE_SLOTS, Slot, Thread, Upvalue, Value};

/// How many threads with open upvalues are sorted at a time.
const SORTED_AT_A_TIME: usize = 64;

/// Threads that are linked by their `next_listed`.
#[derive(Default)]
struct Chain {
    first: Cell<Option<Gc<Thread>>>,
    /// Valid if there is a first.
    last: Cell<Option<Gc<Thread>>>,
}

impl Chain {
    #[inline(always)]
    fn push(&self, thread: Gc<Thread>) {
        let next = self.first.replace(Some(thread));
        thread.next_listed.set(next);
        if next.is_none() {
            self.last.set(Some(thread));
        }
    }

    fn pop(&self) -> Option<Gc<Thread>> {
        self.first.get().inspect(|thread| self.first.set(thread.next_listed.get()))
    }

    /// Moves the threads of `other` here.
    fn absorb(&self, other: &Self) {
        let Some((first, last)) = other.first.take().zip(other.last.get()) else { return };
        last.next_listed.set(self.first.replace(Some(first)));
        if last.next_listed.get().is_none() {
            self.last.set(Some(last));
        }
    }

    fn iter(&self) -> impl Iterator<Item = Gc<Thread>> {
        core::iter::successors(self.first.get(), |thread| thread.next_listed.get())
    }
}

/// Each thread that has open upvalues is in one of the chains, so that they can be closed if it dies.
/// Marking sorts them, and the sweep starts with those that were unreached.
pub struct Threads {
    pub active: GrayList,
    unsorted: Chain,
    reached: Chain,
    /// While they are sealed, their variables change only through their upvalues, which have a barrier.
    unreached: Chain,
    /// Some of the unreached ones may not be sealed.
    are_any_restless: Cell<bool>,
}

impl Threads {
    pub fn new() -> Self {
        let [unsorted, reached, unreached] = Default::default();
        Self {
            active: GrayList::new(),
            unsorted,
            reached,
            unreached,
            are_any_restless: false.into(),
        }
    }

    pub fn are_sorted(&self) -> bool {
        self.unsorted.first.get().is_none()
    }

    /// Precedes a marking of the whole heap.
    pub fn forget_sorting(&self) {
        self.unsorted.absorb(&self.reached);
    }
}

/// How many slots lie below the newest frame. While a thread is sealed, no value there moves.
fn slots_below_frame(thread: Gc<Thread>) -> usize {
    thread.frame().base().min(thread.top.get()).count_from(thread.stack())
}

impl Heap {
    /// Lists `thread`, which is about to have an open upvalue.
    #[inline(always)]
    pub fn track_open_upvalues(&self, thread: Gc<Thread>) {
        if !thread.is_listed.replace(true) {
            self.threads.unsorted.push(thread);
        }
    }

    /// Precedes a change to `thread` that does not ask for room on its stack.
    #[inline(always)]
    pub fn thread_barrier(&self, thread: Gc<Thread>) {
        if thread.is_sealed() {
            self.wake(thread);
        }
    }

    /// Gives a sealed thread its room back, and has it scanned again. A value that was pushed in the
    /// spare slots and popped again may have gone unmarked, so nothing stays above the top.
    #[cold]
    #[inline(never)]
    pub fn wake(&self, thread: Gc<Thread>) {
        thread.unseal();
        thread.top.get().clear_until(thread.stack_end().above(SPARE_SLOTS));
        if self.phase.get() != Phase::Mark {
            return;
        }
        if thread.color() == Color::Black {
            self.strides.cancel(thread.erase());
            self.gray_again.push(thread.erase());
        } else if thread.color().is_white() && self.threads.unreached.first.get().is_some() {
            self.threads.are_any_restless.set(true);
        }
    }

    /// Follows a store of `value` in `upvalue`, made on the thread `running`.
    #[inline(always)]
    pub fn barrier_for_upvalue(&self, running: Gc<Thread>, upvalue: Gc<Upvalue>, value: Value) {
        let is_on = |thread: Gc<Thread>| thread.has_slot(upvalue.slot());
        let is_on_active_thread =
            || is_on(running) || self.roots.main_thread.get().is_some_and(is_on);
        if !(upvalue.is_open() && is_on_active_thread()) {
            self.barrier(upvalue, value);
        }
    }

    fn is_active(&self, thread: Gc<Thread>) -> bool {
        let roots = [&self.roots.main_thread, &self.roots.collecting_thread];
        thread.is_in_call()
            || thread.calls.native_depth() > 0
            || roots.iter().any(|root| root.get() == Some(thread))
            || self.is_emergency.get()
    }

    /// Marks every thread that is in a call. An emergency collection does not know which thread is
    /// allocating, and a host need not have anchored that one.
    pub(super) fn mark_threads_in_calls(&self) {
        self.memory.for_each_object(|block| {
            // SAFETY: the memory gives objects.
            let thread = unsafe { super::sweep::object_at(block) }.downcast::<Thread>();
            self.mark(thread.filter(|thread| thread.is_in_call()));
        });
    }

    pub(super) fn scan_thread(&self, thread: Gc<Thread>) -> usize {
        let is_active = self.is_active(thread);
        let is_last_scan = !is_active || self.is_finishing();
        if is_last_scan && !self.is_emergency.get() {
            thread.shrink(&self.memory);
        }
        let mut end = thread.top.get();
        if self.is_emergency.get() && thread.frame().is_lua() {
            end = end.max(thread.frame().limit());
        }
        let mut deferred = 0;
        if is_active {
            // After the atomic step this is where a young collection finds it.
            self.threads.active.push(thread.erase());
        } else if slots_below_frame(thread) > STRIDE {
            deferred = slots_below_frame(thread);
            self.strides.waiting.push(thread.erase());
        } else {
            thread.seal();
        }
        if deferred == 0 {
            self.scan_rest_of_thread(thread, thread.stack(), end, is_last_scan);
        }
        let work = self.work_of_thread(thread.position_of(end) as usize, thread.stack_size());
        if !is_active {
            self.accounts.spared_work.update(|spared| spared + work);
        }
        work - PRICES.slot * deferred
    }

    /// Marks all that `thread` has but the slots below `start`. The values from `end` up are dead, and
    /// the last scan of a cycle `clears` them, since they may be freed.
    fn scan_rest_of_thread(&self, thread: Gc<Thread>, start: Slot, end: Slot, clears: bool) {
        start.until(end).for_each(|slot| self.mark_value(slot.get()));
        thread.each_open_upvalue().for_each(|upvalue| self.mark_upvalue(upvalue));
        self.mark(thread.environment.get());
        self.mark(thread.resumer.get());
        self.mark_value(thread.host_call.error.get());
        if clears {
            end.clear_until(thread.stack_end().above(SPARE_SLOTS));
        }
    }

    /// Scans the positions of a deep stack that `advance` picks, given their number.
    pub(super) fn scan_stride_of_stack(
        &self,
        thread: Gc<Thread>,
        advance: impl FnOnce(usize) -> Range<usize>,
    ) -> usize {
        // It may have been resumed while it waited for its turn.
        if self.is_active(thread) {
            self.strides.cancel(thread.erase());
            return self.scan_thread(thread);
        }
        let below = slots_below_frame(thread);
        let Range { start, end } = advance(below);
        if start == 0 {
            thread.seal();
            self.scan_rest_of_thread(thread, thread.stack().above(below), thread.top.get(), true);
        }
        let slots = thread.stack().above(start).until(thread.stack().above(end));
        slots.for_each(|slot| self.mark_value(slot.get()));
        PRICES.slot * (end - start)
    }

    /// Sorts some of the threads with open upvalues, if any are unsorted, and gives the work.
    pub(super) fn sort_threads_with_upvalues(&self) -> Option<usize> {
        let threads = core::iter::from_fn(|| self.threads.unsorted.pop()).take(SORTED_AT_A_TIME);
        let count = threads.map(|thread| self.sort_thread(thread)).count();
        (count > 0).then_some(count * PRICES.thread)
    }

    fn sort_thread(&self, thread: Gc<Thread>) {
        if !thread.color().is_white() || thread.open_upvalues.get().is_none() {
            self.list_as_reached(thread);
        } else {
            if self.is_active(thread) {
                self.threads.are_any_restless.set(true);
            } else {
                thread.seal();
            }
            self.mark_shared_variables(thread);
            self.threads.unreached.push(thread);
        }
    }

    fn list_as_reached(&self, thread: Gc<Thread>) {
        match thread.open_upvalues.get() {
            Some(_) => self.threads.reached.push(thread),
            None => thread.is_listed.set(false),
        }
    }

    /// Marks the variables that live closures share with an unreached thread. They may have changed
    /// since their upvalues were marked.
    fn mark_shared_variables(&self, thread: Gc<Thread>) {
        // In 5.3 all its captured variables survive the first collection that finds it unreached.
        let is_spared = DIALECT.version == Lua53 && !thread.was_spared.replace(true);
        for upvalue in thread.each_open_upvalue() {
            if is_spared || !upvalue.color().is_white() {
                self.mark_value(upvalue.slot().get());
            }
        }
    }

    /// In the atomic step, looks again at the unreached threads that may have run since they were sorted.
    pub(super) fn mark_orphaned_variables(&self) {
        if self.threads.are_any_restless.get() {
            let restless = self.threads.unreached.iter().filter(|thread| !thread.is_sealed());
            let orphans = restless.filter(|thread| thread.color().is_white());
            orphans.for_each(|thread| self.mark_shared_variables(thread));
        }
    }

    /// Precedes the freeing of any object: closes the upvalues of dead threads. It looks at up to `count`
    /// threads, and says whether that was all.
    #[inline]
    pub(super) fn close_orphaned_upvalues(&self, count: usize) -> bool {
        self.threads.are_any_restless.set(false);
        for thread in core::iter::from_fn(|| self.threads.unreached.pop()).take(count) {
            let is_dead = thread.color() == self.white.get().other_white();
            while let Some(upvalue) = thread.open_upvalues.get().filter(|_| is_dead) {
                thread.open_upvalues.set(upvalue.next_open());
                upvalue.close();
            }
            self.list_as_reached(thread);
        }
        self.threads.unreached.first.get().is_none()
    }
}
