//! The length operator.
//!
//! A table with holes has several borders, and the manual allows any. Programs lean on the
//! reference's choice, so the searches here probe the same keys in the same order.
//!
//! The last answer is kept as a hint. Where the reference keeps none, the hint must not change an
//! answer, so it is used only while the array part is known to be *gapless*, and has but one border.
//! Growing the array part finds that out, and every store that may leave a gap forgets it.

use super::{GAPLESS, Table};
use crate::dialect::DIALECT;
use crate::object::{Tag, Value};

/// A border between a key that is present, or zero, and a greater one that is absent.
fn bisect(mut present: u64, mut absent: u64, is_present: impl Fn(u64) -> bool) -> u64 {
    while absent - present > 1 {
        let middle = (present + absent) / 2;
        *(if is_present(middle) { &mut present } else { &mut absent }) = middle;
    }
    present
}

impl Table {
    /// Precedes a store of `new` over `old` in the array part, counting from zero.
    #[inline(always)]
    pub(super) fn watch_for_gap(&self, index: usize, old: Value, new: Value) {
        if DIALECT.tables.remembers_border {
            return;
        }
        let array = self.array();
        let leaves_gap = if old.is_nil() {
            index > 0 && array.get(index - 1).is_nil() && !new.is_nil()
        } else {
            new.is_nil() && !array.get(index + 1).is_nil()
        };
        if leaves_gap {
            self.expect_gaps();
        }
    }

    /// Goes with any other stores that may leave a gap in the array part.
    #[inline(always)]
    pub fn expect_gaps(&self) {
        if !DIALECT.tables.remembers_border {
            self.set_flag(GAPLESS, false);
        }
    }

    /// Follows a resize. It calls `is_gapless` only if the dialect has a use for the answer.
    #[inline(always)]
    pub(super) fn record_whether_gapless(&self, is_gapless: impl FnOnce() -> bool) {
        if !DIALECT.tables.remembers_border {
            self.set_flag(GAPLESS, is_gapless());
        }
    }

    /// A border, as `#` gives it.
    #[inline(always)]
    pub fn length(&self) -> i64 {
        self.length_without_search()
            .map_or_else(|| self.search_for_border(), |length| length as i64)
    }

    /// The border, if the array part is full or has changed by at most one element at its end.
    #[inline(always)]
    pub fn length_without_search(&self) -> Option<usize> {
        let array = self.array();
        let tags = array.tags();
        let is_present = |index: usize| Some(tags.get(index)?.get() != Tag::Nil);
        if is_present(tags.len().wrapping_sub(1)) != Some(false) {
            return self.nodes().is_none().then_some(tags.len());
        }
        if !DIALECT.tables.remembers_border && self.block.get() & GAPLESS == 0 {
            return None;
        }
        let hint = self.border_hint.get() as usize;
        let border = if is_present(hint)? {
            (!is_present(hint + 1)? && hint > 0).then_some(hint + 1)?
        } else if is_present(hint.wrapping_sub(1))? {
            return Some(hint);
        } else {
            is_present(hint.wrapping_sub(2))?.then_some(hint - 1)?
        };
        self.border_hint.set(border as u32);
        Some(border)
    }

    #[inline(never)]
    fn search_for_border(&self) -> i64 {
        let is_present = |key: u64| !self.get_integer(key as i64).is_nil();
        let size = self.array_size() as u64;
        if size > 0 && !is_present(size) {
            let border =
                if DIALECT.tables.border_search_tries_neighbors && size > 1 && is_present(size - 1)
                {
                    size - 1
                } else {
                    bisect(0, size, is_present)
                };
            if self.ticket_bits() == 0 {
                self.border_hint.set(border as u32);
            }
            return border as i64;
        }
        if !is_present(size + 1) {
            return size as i64;
        }
        let mut present =
            if DIALECT.tables.border_search_tries_neighbors { size.max(1) } else { size + 1 };
        loop {
            let probe = (present * 2).min(i64::MAX as u64);
            if !is_present(probe) {
                return bisect(present, probe, is_present) as i64;
            }
            if probe == present {
                return i64::MAX;
            }
            present = probe;
        }
    }
}
