//! Weak tables, which lose the entries whose keys or values were unreached.
//!
//! A weak table waits until all else that is known to be reachable has been marked. Most of its entries
//! are then certain to stay. What becomes of the others is decided in the atomic step, which finds them
//! in one of two ways:
//!
//! - An incremental step leaves the table black, and lists them as [doubts](super::doubts).
//! - In the atomic step itself, the whole table is listed by what may have to go. An incremental step
//!   leaves a table to that, grey and *unsettled*, if the heap is small or the doubts are too many.

use core::cell::Cell;

use bitflags::bitflags;

use super::doubts::Doubt;
use super::mark::{GrayList, forget_key};
use super::pacing::{PRICES, SHORT_PAUSE};
use super::strides::{is_large, slots_of};
use super::{Heap, Phase};
use crate::dialect::{DIALECT, Lua54, since};
use crate::memory::List;
use crate::object::{Color, Event, Gc, Node, Table, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Weakness {
    Keys,
    Values,
    Both,
}

bitflags! {
    /// Why an entry, or any of a table's, may have to go.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub struct Uncertainty: u8 {
        const KEY = 1;
        const VALUE = 2;
        /// The value is unreached too, and must be marked if the key is reached.
        const WAITING = 4;
    }
}

pub struct WeakTables {
    pub waiting: GrayList,
    pub unsettled: GrayList,
    // The atomic step's lists, by what may have to go.
    pub with_values: GrayList,
    pub with_both: GrayList,
    pub with_keys: GrayList,
    pub ephemerons: GrayList,
    pub doubts: List<Doubt>,
    /// The table that is being scanned has had a doubt for which there was no room.
    pub has_lost_doubts: Cell<bool>,
    /// The work of marking, apart from that of weak tables, when the first of those was scanned.
    work_before: Cell<Option<usize>>,
}

impl WeakTables {
    pub const fn new() -> Self {
        Self {
            waiting: GrayList::new(),
            unsettled: GrayList::new(),
            with_values: GrayList::new(),
            with_both: GrayList::new(),
            with_keys: GrayList::new(),
            ephemerons: GrayList::new(),
            doubts: List::new(),
            has_lost_doubts: Cell::new(false),
            work_before: Cell::new(None),
        }
    }

    /// The atomic step's lists.
    pub fn lists(&self) -> [&GrayList; 4] {
        [&self.with_values, &self.with_both, &self.with_keys, &self.ephemerons]
    }

    pub fn count_as_own_work(&self, work: usize) {
        self.work_before.update(|before| before.map(|before| before + work));
    }
}

#[inline(always)]
pub(super) fn is_white(value: Value) -> bool {
    value.as_object().is_some_and(|object| object.color().is_white())
}

/// Whether a weak reference to `value` should be cleared. Strings are values, so they stay.
#[inline(always)]
pub(super) fn is_unreached(value: Value) -> bool {
    value.as_object().is_some_and(|object| {
        if value.tag().is_string() {
            object.set_color(Color::Black);
        }
        object.color().is_white()
    })
}

/// Whether `value` should leave the tables that have it as a weak value.
#[inline(always)]
pub(super) fn is_dead_weak_value(value: Value) -> bool {
    is_unreached(value)
        || (DIALECT.runtime.finalizes_userdata_once
            && value.as_userdata().is_some_and(|userdata| !userdata.is_finalizable()))
}

impl Heap {
    #[inline(always)]
    pub(super) fn weakness(&self, table: Gc<Table>) -> Option<Weakness> {
        if self.is_weakened(table) {
            return Some(Weakness::Both);
        }
        let metatable = table.metatable()?;
        if metatable.is_known_to_lack(Event::Mode) {
            return None;
        }
        self.weakness_given_by(metatable)
    }

    #[inline(never)]
    fn weakness_given_by(&self, metatable: Gc<Table>) -> Option<Weakness> {
        let mode = metatable.event_field(Event::Mode, &self.roots.event_names)?.as_string()?;
        // 5.4 ignores a mode that is a long string.
        if !mode.is_short() && since(Lua54) {
            return None;
        }
        match mode.has_k_and_v() {
            (true, true) => Some(Weakness::Both),
            (true, false) => Some(Weakness::Keys),
            (false, true) => Some(Weakness::Values),
            (false, false) => None,
        }
    }

    /// Marks what an entry holds strongly, and says what of it is uncertain. The key of a removed one
    /// is let go.
    #[inline(always)]
    pub(super) fn examine(&self, weakness: Weakness, node: &Node) -> Uncertainty {
        let (key, Some(value)) = (node.key().value(), node.value().present()) else {
            forget_key(node);
            return Uncertainty::empty();
        };
        let when = |holds, flag| if holds { flag } else { Uncertainty::empty() };
        match weakness {
            Weakness::Values => {
                self.mark_value(key);
                when(is_dead_weak_value(value), Uncertainty::VALUE)
            }
            Weakness::Both => {
                when(is_unreached(key), Uncertainty::KEY)
                    | when(is_dead_weak_value(value), Uncertainty::VALUE)
            }
            Weakness::Keys if DIALECT.runtime.has_ephemerons && is_unreached(key) => {
                Uncertainty::KEY | when(is_white(value), Uncertainty::WAITING)
            }
            Weakness::Keys => {
                self.mark_value(value);
                when(!DIALECT.runtime.has_ephemerons && is_unreached(key), Uncertainty::KEY)
            }
        }
    }

    /// Scans the next weak table, or starts to, and gives the work.
    pub(super) fn scan_waiting_weak_table(&self) -> Option<usize> {
        let (weak, table) = (&self.weak, self.weak.waiting.pop_table()?);
        let (work_so_far, slots) = (self.accounts.marking_work.get(), slots_of(table));
        weak.work_before.update(|before| before.or(Some(work_so_far)));
        table.set_color(Color::Black);
        let Some(weakness) = self.weakness(table) else { return Some(self.scan(table.erase())) };
        self.mark(table.metatable());
        let is_heap_small = work_so_far + PRICES.node * slots < SHORT_PAUSE;
        if self.phase.get() == Phase::Atomic {
            self.scan_whole_weak_table(table, weakness);
        } else if is_heap_small {
            self.mark_strong_parts(table, weakness);
            weak.unsettled.push(table.erase());
        } else if is_large(table) {
            self.strides.start(table.erase());
            return Some(0);
        } else {
            return Some(self.scan_part_of_table(table, 0..slots));
        }
        Some(PRICES.slot * table.array_size() + PRICES.node * table.nodes().capacity())
    }

    /// Gives what may be uncertain. Weak values are not looked at, since clearing them will.
    fn mark_strong_parts(&self, table: Gc<Table>, weakness: Weakness) -> Uncertainty {
        match weakness {
            Weakness::Both => Uncertainty::KEY | Uncertainty::VALUE,
            Weakness::Values => {
                let entries = table.nodes().as_slice().iter().filter(|node| !node.value().is_nil());
                entries.for_each(|node| self.mark_value(node.key().value()));
                Uncertainty::VALUE
            }
            Weakness::Keys => {
                self.mark_array(table, 0..table.array_size());
                self.mark_reached_entries(table)
            }
        }
    }

    fn scan_whole_weak_table(&self, table: Gc<Table>, weakness: Weakness) {
        self.list_weak_table(table, self.mark_strong_parts(table, weakness));
    }

    /// Lists a table in the atomic step, or leaves it black if all of it is certain.
    pub(super) fn list_weak_table(&self, table: Gc<Table>, uncertainty: Uncertainty) {
        let list = match uncertainty {
            Uncertainty::KEY => &self.weak.with_keys,
            Uncertainty::VALUE => &self.weak.with_values,
            _ if uncertainty.is_empty() => return table.set_color(Color::Black),
            _ if uncertainty.contains(Uncertainty::WAITING) => &self.weak.ephemerons,
            _ => &self.weak.with_both,
        };
        list.push(table.erase());
    }

    /// Lets the unsettled tables have another go, if weak tables have led to so much that most of the
    /// doubts may be gone. Says whether it did.
    pub(super) fn retry_unsettled_tables(&self) -> bool {
        let work_so_far = self.accounts.marking_work.get();
        let found = self.weak.work_before.take().map(|before| work_so_far.saturating_sub(before));
        let is_promising = !self.weak.unsettled.is_empty() && found > Some(SHORT_PAUSE);
        if is_promising {
            self.weak.waiting.absorb(&self.weak.unsettled);
        }
        is_promising
    }

    /// Removes the entries with unreached values from the tables that are listed so far.
    pub(super) fn clear_weak_values(&self) {
        while let Some(table) = self.weak.with_values.pop_table() {
            clear_values(table);
            table.set_color(Color::Black);
        }
        while let Some(table) = self.weak.with_both.pop_table() {
            clear_values(table);
            self.weak.with_keys.push(table.erase());
        }
        self.clear_doubted_values();
    }

    /// Removes the entries with unreached keys, and leaves the weak tables black and unlisted.
    pub(super) fn clear_weak_keys(&self) {
        for list in [&self.weak.with_keys, &self.weak.ephemerons] {
            while let Some(table) = list.pop_table() {
                table.set_color(Color::Black);
                table.nodes().as_slice().iter().for_each(clear_if_key_is_unreached);
            }
        }
        self.clear_doubted_keys();
    }

    /// Follows the end of marking, or its abandonment.
    pub(super) fn forget_weak_tables(&self) {
        self.weak.waiting.take();
        self.weak.unsettled.take();
        self.weak.has_lost_doubts.set(false);
        self.weak.work_before.set(None);
        // SAFETY: it is the heap's own list.
        unsafe { self.weak.doubts.free(&self.memory) };
    }
}

fn clear_values(table: Gc<Table>) {
    table.expect_gaps();
    let elements = table.array().elements(0..table.array_size());
    elements
        .filter(|element| is_dead_weak_value(element.get()))
        .for_each(|element| element.set(Value::NIL));
    for node in table.nodes().as_slice() {
        if is_dead_weak_value(node.value()) {
            node.set_value(Value::NIL);
        }
        if node.value().is_nil() {
            forget_key(node);
        }
    }
}

#[inline(always)]
pub(super) fn clear_if_key_is_unreached(node: &Node) {
    if node.value().is_nil() {
        forget_key(node);
    } else if is_unreached(node.key().value()) {
        node.kill_key();
    }
}
