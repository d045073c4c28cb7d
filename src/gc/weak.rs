//! Weak tables. They are scanned in the atomic step, and then lose the entries that were unreached.

use super::mark::{GrayList, forget_key};
use super::{Heap, Phase};
use crate::dialect::{DIALECT, Lua54, since};
use crate::object::{Color, Event, Gc, Table, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Weakness {
    Keys,
    Values,
    Both,
}

/// Whether a weak reference to `value` should be cleared. Strings are values, so they stay.
pub(super) fn is_unreached(value: Value) -> bool {
    value.as_object().is_some_and(|object| {
        if value.tag().is_string() {
            object.set_color(Color::Black);
        }
        object.color().is_white()
    })
}

/// Whether `value` should leave the tables that have it as a weak value.
fn is_dead_weak_value(value: Value) -> bool {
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

    /// Marks what `table` holds strongly, and lists it for the atomic step.
    #[inline(never)]
    pub(super) fn scan_weak(&self, table: Gc<Table>, weakness: Weakness) {
        let list = match weakness {
            Weakness::Both => &self.all_weak,
            Weakness::Values => {
                let entries = table.nodes().as_slice().iter().filter(|node| !node.value().is_nil());
                entries.for_each(|node| self.mark_value(node.key().value()));
                &self.weak_values
            }
            Weakness::Keys => {
                self.mark_array(table, 0..table.array_size());
                self.mark_reached_entries(table);
                &self.ephemerons
            }
        };
        (if self.phase.get() == Phase::Atomic { list } else { &self.gray_again })
            .push(table.erase());
    }

    pub(super) fn clear_weak_values(&self) {
        for table in self.weak_values.tables().chain(self.all_weak.tables()) {
            table.expect_gaps();
            let elements = table.array().elements(0..table.array_size());
            elements
                .filter(|element| is_dead_weak_value(element.get()))
                .for_each(|element| element.set(Value::NIL));
            let nodes = table.nodes().as_slice().iter();
            nodes
                .filter(|node| is_dead_weak_value(node.value()))
                .for_each(|node| node.set_value(Value::NIL));
        }
    }

    /// Clears the entries with unreached keys, and leaves the weak tables black and unlisted.
    pub(super) fn finish_weak_tables(&self) {
        for list in [&self.weak_values, &self.ephemerons, &self.all_weak].map(GrayList::take) {
            for table in list.tables() {
                table.set_color(Color::Black);
                for node in table.nodes().as_slice() {
                    if !node.value().is_nil() && is_unreached(node.key().value()) {
                        node.set_value(Value::NIL);
                    }
                    if node.value().is_nil() {
                        forget_key(node);
                    }
                }
            }
        }
    }
}
