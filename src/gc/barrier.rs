//! Write barriers. One follows every store of a value into an object other than a thread.
//!
//! A *forward* barrier marks the value. A *backward* one has the table scanned again instead, which
//! is cheaper when it is written many times. Large tables take the forward one: scanning them again
//! would lengthen the atomic step, and every young collection. If they are weak, they get a
//! [doubt](super::doubts) instead, except in generational mode.

use super::strides::is_large;
use super::{Heap, Phase};
use crate::dialect::DIALECT;
use crate::object::{Collectable, Color, Event, Gc, Object, Table, TableRef, Value};

/// Whether storing `value` in `owner` needs the rest of a barrier. Nearly always it does not.
#[inline(always)]
pub fn may_break_invariant<T: Collectable>(owner: Gc<T>, value: Value) -> bool {
    value
        .as_object()
        .is_some_and(|object| owner.color() == Color::Black && object.color().is_white())
}

impl TableRef {
    /// Stores in the array part, counting from zero, if the slot exists and no barrier is needed.
    #[inline(always)]
    pub fn try_set_element(self, index: usize, value: Value) -> bool {
        // SAFETY: nothing is read from it.
        let table = unsafe { self.open() };
        let element = table.array().element(index).filter(|_| !may_break_invariant(table, value));
        element.map(|element| table.set_element(index as i64 + 1, element, value)).is_some()
    }

    /// Sets the metatable, if that needs no barrier and no report, and is known to bring no finalizer.
    #[inline(always)]
    pub fn try_set_metatable(self, metatable: Self) -> bool {
        // SAFETY: only a flag is read.
        let (table, metatable) = unsafe { (self.open(), metatable.open()) };
        let has_no_finalizer =
            DIALECT.runtime.finalizes_userdata_once || metatable.is_known_to_lack(Event::Finalize);
        let is_simple = has_no_finalizer
            && !table.is_watched()
            && !may_break_invariant(table, metatable.into());
        if is_simple {
            table.set_metatable(Some(metatable));
        }
        is_simple
    }
}

impl Heap {
    /// Follows a store of `value` into `owner`.
    #[inline(always)]
    pub fn barrier<T: Collectable>(&self, owner: Gc<T>, value: Value) {
        if may_break_invariant(owner, value) {
            self.barrier_forward(owner.erase(), value);
        }
    }

    /// Follows a store of `value` under a `key` that `table` already had.
    #[inline(always)]
    pub fn table_barrier(&self, table: Gc<Table>, key: Value, value: Value) {
        if may_break_invariant(table, value) {
            self.barrier_for_table(table, key, value);
        }
    }

    /// Follows the insertion of a key, which may have moved other entries.
    #[inline(always)]
    pub fn insertion_barrier(&self, table: Gc<Table>, key: Value, value: Value) {
        if table.color() == Color::Black {
            self.barrier_for_insertion(table, key, value);
        }
    }

    #[inline(never)]
    fn barrier_forward(&self, owner: Object, value: Value) {
        if self.phase.get() == Phase::Sweep {
            // The sweep would whiten it anyway, and this spares further barriers.
            owner.set_color(self.white.get());
        } else {
            self.mark_value(value);
        }
    }

    #[inline(never)]
    fn barrier_for_table(&self, table: Gc<Table>, key: Value, value: Value) {
        if self.phase.get() == Phase::Sweep {
            self.barrier_forward(table.erase(), value);
        } else if is_large(table) || self.strides.is_scanning(table.erase()) {
            self.barrier_for_large_table(table, key, value);
        } else {
            self.gray_again.push(table.erase());
        }
    }

    #[inline(never)]
    fn barrier_for_large_table(&self, table: Gc<Table>, key: Value, value: Value) {
        if self.weakness(table).is_some() {
            return if self.collects_young() {
                self.gray_again.push(table.erase())
            } else {
                self.doubt_stored_entry(table, key)
            };
        }
        match value.as_object().filter(|_| !value.tag().is_string()) {
            // The reference's pace is too slow to keep up with all that a program stores, so those
            // objects wait for the end of marking, as they do there.
            Some(object) if !self.settings.keeps_own_pace() => self.gray_again.push(object),
            _ => self.mark_value(value),
        }
    }

    #[inline(never)]
    fn barrier_for_insertion(&self, table: Gc<Table>, key: Value, value: Value) {
        self.table_barrier(table, key, key);
        self.table_barrier(table, key, value);
        self.update_scan_after_insertion(table);
    }
}
