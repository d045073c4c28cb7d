//! Choosing the sizes of a table's parts when it has no node for a key.
//!
//! They are the reference's sizes, except where keys that come and go would have it rebuild the table
//! at nearly every insertion.

use super::resize::LARGEST_ARRAY_LOG;
use super::{ArrayView, Key, Table};
use crate::dialect::DIALECT;

/// A table with a small hash part gets no slack until it has been rebuilt this often to clear away
/// removed entries.
const WASTEFUL_REBUILDS_ALLOWED: u8 = 64;

/// Slack can double a hash part. Beyond this many entries that would cost more than the rebuilds which
/// it saves, so there is only enough to keep their cost linear.
const MOST_ENTRIES_WITH_AMPLE_SLACK: usize = 1 << 16;

fn slack_for(entries: usize) -> usize {
    match entries {
        0..=16 => 0,
        17..=MOST_ENTRIES_WITH_AMPLE_SLACK => entries / 4,
        _ => entries / 32,
    }
}

fn is_full_enough(array_size: usize, keys: usize) -> bool {
    if DIALECT.tables.has_sparse_arrays { array_size <= 3 * keys } else { keys > array_size / 2 }
}

pub(super) struct Sizes {
    pub array: usize,
    /// The room for other keys.
    pub entries: usize,
    /// Removed entries take up nodes at present.
    pub has_waste: bool,
}

/// How many present keys could go in an array part, by the power of two that would hold them.
struct Census {
    by_log: [u32; LARGEST_ARRAY_LOG + 1],
    candidates: usize,
}

impl Census {
    fn add(&mut self, key: Key) {
        if let Some(index @ 1..=0x8000_0000) = key.as_integer() {
            self.by_log[(index as u64).next_power_of_two().ilog2() as usize] += 1;
            self.candidates += 1;
        }
    }

    fn add_array(&mut self, array: ArrayView) {
        let mut start = 0;
        for (log, count) in self.by_log.iter_mut().enumerate() {
            if start == array.len() {
                break;
            }
            let end = array.len().min(1 << log);
            let present = array.count(start..end);
            *count += present as u32;
            self.candidates += present;
            start = end;
        }
    }

    /// The largest power of two that would be full enough, and how many keys it would hold.
    fn best_array(&self) -> (usize, usize) {
        let (mut best, mut held) = ((0, 0), 0);
        for (log, &count) in self.by_log.iter().enumerate() {
            let size = 1 << log;
            if !is_full_enough(size, self.candidates) {
                break;
            }
            held += count as usize;
            if count > 0 && is_full_enough(size, held) {
                best = (size, held);
            }
        }
        best
    }
}

impl Table {
    /// The sizes that suit the present keys and `new_key`.
    pub(super) fn best_sizes(&self, new_key: Key) -> Sizes {
        let (array, nodes) = (self.array(), self.nodes());
        let mut census = Census { by_log: [0; LARGEST_ARRAY_LOG + 1], candidates: 0 };
        census.add(new_key);
        let mut hashed = 0;
        for node in nodes.as_slice().iter().filter(|node| !node.value().is_nil()) {
            census.add(node.key());
            hashed += 1;
        }
        let has_waste = hashed < nodes.capacity();
        let needs_slack = has_waste
            && (nodes.is_large() || nodes.wasteful_rebuilds().get() >= WASTEFUL_REBUILDS_ALLOWED);
        let with_slack = |entries: usize| match DIALECT.tables.has_sparse_arrays {
            true if has_waste => entries + entries / 4,
            _ if needs_slack => entries + slack_for(entries),
            _ => entries,
        };
        // Counting a long array whenever a small hash part fills would take quadratic time. The
        // answer would be the same as last time, unless elements were removed.
        let is_count_known = || array.len() > 64 * (hashed + 16) && array.was_counted();
        if census.candidates == 0 && (DIALECT.tables.has_sparse_arrays || is_count_known()) {
            return Sizes { array: array.len(), entries: with_slack(hashed + 1), has_waste };
        }
        let outside_array = census.candidates;
        census.add_array(array);
        let (array_size, held) = census.best_array();
        let mut entries = with_slack(hashed + 1 + census.candidates - outside_array - held);
        if needs_slack && entries > 0 {
            // For the same reason, integer keys that come and go beside a long array get more room.
            entries = entries.max(array_size / 256);
        }
        Sizes { array: array_size, entries, has_waste }
    }
}
