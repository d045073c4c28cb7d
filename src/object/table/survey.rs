//! Fitting the [layout](super::layout) of a new hash part to a sample of its keys.
//!
//! A survey that misjudges the keys costs only time, and not much: the layout notices long chains.

use core::ops::Range;

use super::layout::{Layout, Pattern};
use super::{ArrayView, Key, Nodes};
use crate::object::Tag;
use crate::object::hash::{SCATTER, mix};

/// The old slots and nodes are cut into this many stretches, and each gives a few keys.
const STRETCHES: usize = 24;
const KEYS_PER_STRETCH: usize = 2;

/// Fewer keys of a kind say nothing about the others.
const FEWEST_KEYS: usize = 8;

/// Keys that fill their range have runs this long, so that a range which slides along, as a queue's
/// does, wraps around the nodes and never meets itself.
const DENSE_RUN_BITS: u32 = 40;

/// The sampled keys of one kind.
struct Sample {
    keys: [i64; STRETCHES * KEYS_PER_STRETCH],
    length: usize,
}

impl Sample {
    const EMPTY: Self = Self { keys: [0; _], length: 0 };

    fn add(&mut self, bits: u64) {
        self.keys[self.length] = bits as i64;
        self.length += 1;
    }

    fn sorted(&mut self) -> Option<&[i64]> {
        let keys = &mut self.keys[..self.length];
        for end in 1..keys.len() {
            let place = keys[..end].partition_point(|&key| key < keys[end]);
            (place..end).rev().for_each(|index| keys.swap(index, index + 1));
        }
        (keys.len() >= FEWEST_KEYS).then_some(keys)
    }

    /// The pattern for a part of `count` nodes in which keys a common stride apart are neighbours.
    fn pattern(&mut self, count: usize) -> Option<Pattern> {
        let keys = self.sorted()?;
        let distances = keys.windows(2).map(|pair| pair[1].abs_diff(pair[0]));
        let stride = distances.fold(0, greatest_common_divisor).max(1);
        let span = keys[keys.len() - 1].abs_diff(keys[0]) / stride;
        let is_dense = span <= (count + count / 4) as u64;
        Some(Pattern::with_stride(stride, if is_dense { DENSE_RUN_BITS } else { count.ilog2() }))
    }

    /// How many low bits can be dropped from `total` such keys, leaving most of them a few apart. That
    /// room is for later floats, which lie twice as close with each power of two.
    fn insignificant_bits(&mut self, total: usize) -> Option<u8> {
        let keys = self.sorted()?;
        let middle_half = keys[keys.len() * 3 / 4].abs_diff(keys[keys.len() / 4]);
        let distance = middle_half / (total as u64 / 2).max(1);
        Some((distance / 4).checked_ilog2()? as u8)
    }
}

fn greatest_common_divisor(mut left: u64, mut right: u64) -> u64 {
    while right != 0 {
        (left, right) = (right, left % right);
    }
    left
}

/// The layout for a part of `count` nodes that takes about `entries` keys, from `nodes` and from the
/// slots of `array` that are `leaving` it.
#[inline(never)]
pub(super) fn fit_layout(
    count: usize,
    entries: usize,
    array: ArrayView,
    leaving: Range<usize>,
    nodes: Nodes,
) -> Layout {
    let key_at = |position: usize| match position.checked_sub(leaving.len()) {
        Some(index) => {
            let node = nodes.at(index as u32);
            (!node.value().is_nil()).then(|| node.key())
        }
        None => {
            let index = leaving.start + position;
            (!array.get(index).is_nil()).then(|| Key::integer(index as i64 + 1))
        }
    };
    let stretch = (leaving.len() + nodes.capacity()) / STRETCHES;
    let keys = (0..STRETCHES).flat_map(|number| {
        // Even steps would find a stride in keys that have none.
        let skipped = mix(number as u64, SCATTER) as usize % (stretch / 2).max(1);
        let positions = number * stretch + skipped..(number + 1) * stretch;
        positions.filter_map(key_at).take(KEYS_PER_STRETCH)
    });
    let [mut integers, mut floats, mut addresses] = [Sample::EMPTY; 3];
    let mut sampled = 0;
    for key in keys {
        sampled += 1;
        match key.0.tag() {
            Tag::Integer => integers.add(key.0.payload()),
            // Each sign has runs of its own.
            Tag::Float => floats.add(key.0.payload() << 1 >> 1),
            Tag::False | Tag::True | Tag::ShortString | Tag::LongString => {}
            _ => addresses.add(key.0.payload()),
        }
    }
    let ignored_float_bits = floats.insignificant_bits(entries * floats.length / sampled.max(1));
    Layout::fitted(
        count,
        integers.pattern(count),
        addresses.pattern(count),
        ignored_float_bits.unwrap_or(0),
    )
}
