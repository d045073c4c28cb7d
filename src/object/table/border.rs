//! The length operator.
//!
//! A table with holes has several borders, and the manual allows any. Programs lean on the
//! reference's choice, so the searches here probe the same keys in the same order.
//!
//! The last answer is kept as a hint. Where the reference keeps none, the hint must not change an
//! answer, so it is used only while the array part is known to be *gapless*, and has but one border.
//! Growing the array part finds that out, and every store that may leave a gap forgets it.

use super::{GAPLESS, Table};
use crate::dialect::{DIALECT, Lua55, since};
use crate::object::hash::{SCATTER, mix};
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
        } else if DIALECT.tables.seeks_border_near_hint {
            self.remember_border(self.array_size() as u64 / 2);
        }
    }

    #[inline(always)]
    fn remember_border(&self, border: u64) {
        if self.ticket_bits() == 0 {
            self.border_hint.set(border as u32);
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
        if DIALECT.tables.seeks_border_near_hint {
            return self.border_beside_hint(tags.len(), is_present);
        }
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

    /// The part of [`Table::border_near_hint`] that looks no further than one element.
    /// `is_present` counts from zero, and has no answer outside the array.
    #[inline(always)]
    fn border_beside_hint(
        &self,
        size: usize,
        is_present: impl Fn(usize) -> Option<bool>,
    ) -> Option<usize> {
        let hint = self.border_hint.get() as usize;
        let border = match is_present(hint.wrapping_sub(1)) {
            None => return (size == 0 && self.nodes().is_none()).then_some(0),
            Some(false) => is_present(hint.wrapping_sub(2))?.then_some(hint - 1)?,
            Some(true) => match is_present(hint) {
                None => return self.nodes().is_none().then_some(size),
                Some(false) => return Some(hint),
                Some(true) => (!is_present(hint + 1)?).then_some(hint + 1)?,
            },
        };
        self.border_hint.set(border as u32);
        Some(border)
    }

    /// A border inside an array part that is not empty, or else its size. A hint of zero stands for
    /// the middle.
    fn border_near_hint(&self) -> u64 {
        const REACH: u64 = 4;
        let (array, size) = (self.array(), self.array_size() as u64);
        let is_present = |key: u64| !array.get(key as usize - 1).is_nil();
        let hint = Some(self.border_hint.get().into()).filter(|hint| (1..=size).contains(hint));
        let start = hint.unwrap_or(size / 2).max(1);
        let border = if is_present(start) {
            let end = size.min(start + REACH);
            (start..end).find(|&key| !is_present(key + 1)).unwrap_or_else(|| {
                if is_present(size) { size } else { bisect(end, size, is_present) }
            })
        } else {
            let end = start.saturating_sub(REACH).max(1);
            (end..start).rfind(|&key| is_present(key)).unwrap_or_else(|| bisect(0, end, is_present))
        };
        self.remember_border(border.max(1));
        border
    }

    #[inline(never)]
    fn search_for_border(&self) -> i64 {
        let is_present = |key: u64| !self.get_integer(key as i64).is_nil();
        let size = self.array_size() as u64;
        if size > 0 && DIALECT.tables.seeks_border_near_hint {
            let border = self.border_near_hint();
            if border < size || self.nodes().is_none() {
                return border as i64;
            }
        } else if size > 0 && !is_present(size) {
            let border =
                if DIALECT.tables.border_search_tries_neighbors && size > 1 && is_present(size - 1)
                {
                    size - 1
                } else {
                    bisect(0, size, is_present)
                };
            self.remember_border(border);
            return border as i64;
        }
        if !is_present(size + 1) {
            return size as i64;
        }
        let mut present =
            if DIALECT.tables.border_search_tries_neighbors { size.max(1) } else { size + 1 };
        // Since 5.5 the probes after the first vary from run to run, so that no few keys can make the
        // answer huge.
        let mut chance = 0;
        if since(Lua55) {
            if !is_present(size + 2) {
                return size as i64 + 1;
            }
            (present, chance) = (size + 2, mix(core::ptr::from_ref(self).addr() as u64, SCATTER));
        }
        loop {
            chance = chance.rotate_right(1);
            let probe = (present * 2 + chance % 2).min(i64::MAX as u64);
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
