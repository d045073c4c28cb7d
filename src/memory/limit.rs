//! The memory limit.
//!
//! It is on live bytes. But a script that keeps a few blocks of each size, and moves on to ever larger
//! sizes, leaves holes in `malloc`'s heap that nothing fits in. So a state with a limit also has `malloc`
//! give its holes back to the system, while the process has grown by a suspicious amount.

use core::cell::Cell;
use core::ops::Range;

use super::pools::MOST_LENT;
use super::{LARGEST_BLOCK, Memory};
use crate::sys::process::{peak_resident_bytes, trim_malloc};

/// A *period* is the time in which a state requests this fraction of its limit from the allocator.
const PERIODS_PER_LIMIT: usize = 16;

/// With a lower limit, the rest of the process would drown out the state.
const LOWEST_WATCHED_LIMIT: usize = 1 << 20;

/// The growth of the process that calls for trimming, in periods' worth of bytes. Less is harmless, and
/// more is not the state's doing. The peak must rise between trims, so this also bounds their number.
const SUSPICIOUS_GROWTH: Range<usize> = 24..56;

pub struct Limit {
    bytes: Cell<usize>,
    /// The bytes that have been requested since the limit was set.
    requested: Cell<usize>,
    /// The peak size of the process, in periods' worth: when it was first seen, and at the last trim.
    first_peak: Cell<Option<u32>>,
    trimmed_peak: Cell<u32>,
}

impl Limit {
    pub const fn none() -> Self {
        Self {
            bytes: Cell::new(LARGEST_BLOCK),
            requested: Cell::new(0),
            first_peak: Cell::new(None),
            trimmed_peak: Cell::new(0),
        }
    }

    /// Says whether `malloc` should be trimmed before a request for `size` more bytes.
    fn calls_for_trim(&self, size: usize) -> bool {
        let period = self.bytes.get() / PERIODS_PER_LIMIT;
        let before = self.requested.replace(self.requested.get().saturating_add(size));
        let periods = self.requested.get() / period;
        if periods == before / period {
            return false;
        }
        let peak =
            u32::try_from(peak_resident_bytes().saturating_add(size) / period).unwrap_or(u32::MAX);
        let first_peak = self.first_peak.get().unwrap_or(peak);
        self.first_peak.set(Some(first_peak));
        periods >= SUSPICIOUS_GROWTH.start
            && SUSPICIOUS_GROWTH.contains(&(peak.saturating_sub(first_peak) as usize))
            && self.trimmed_peak.replace(peak.max(self.trimmed_peak.get())) < peak
    }
}

impl Memory {
    /// Refuses requests that would take [`Memory::in_use`] past `limit`.
    pub fn set_limit(&self, limit: Option<usize>) {
        let bytes = limit.map_or(LARGEST_BLOCK, |limit| limit.min(LARGEST_BLOCK));
        if self.limit.bytes.replace(bytes) != bytes {
            self.limit.requested.set(0);
            self.limit.first_peak.set(None);
            self.limit.trimmed_peak.set(0);
        }
        self.recall_lent_blocks();
    }

    #[inline]
    pub fn has_limit(&self) -> bool {
        self.limit.bytes.get() < LARGEST_BLOCK
    }

    #[inline]
    pub fn limit(&self) -> usize {
        self.limit.bytes.get()
    }

    pub(super) fn room(&self) -> usize {
        self.limit.bytes.get().saturating_sub(self.in_use())
    }

    /// Precedes a request for `growth` more bytes, if there is a limit.
    #[inline(never)]
    pub(super) fn limit_allows(&self, growth: usize) -> bool {
        // Lent blocks are taken with no look at the limit, so near it there must be none.
        if self.room() < growth.saturating_add(MOST_LENT) {
            self.recall_lent_blocks();
        }
        let is_allowed = self.room() >= growth;
        if is_allowed {
            self.watch_process(growth);
        }
        is_allowed
    }

    /// Precedes any request for `size` more bytes, if there is a limit.
    pub(super) fn watch_process(&self, size: usize) {
        let is_watched =
            self.allocator().is_system() && self.limit.bytes.get() >= LOWEST_WATCHED_LIMIT;
        if is_watched && self.limit.calls_for_trim(size) {
            trim_malloc();
        }
    }
}
