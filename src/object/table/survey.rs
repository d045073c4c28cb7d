//! Fitting the [layout](super::layout) of a new hash part to a sample of its keys.
//!
//! A survey that misjudges the keys costs only time, and not much: the layout notices long chains.

use core::ops::Range;

use super::layout::{FloatPattern, Layout, Pattern};
use super::{ArrayView, Key, Nodes, Table};
use crate::object::hash::{SCATTER, mix};
use crate::object::{LuaClosure, Object, Tag, Userdata};

/// The old slots and nodes are cut into this many stretches, and each gives a few keys.
const STRETCHES: usize = 24;
const KEYS_PER_STRETCH: usize = 2;

/// Fewer keys of a kind say nothing about the others.
const FEWEST_KEYS: usize = 8;

/// Keys that fill their range have runs this long, so that a range which slides along, as a queue's
/// does, wraps around the nodes and never meets itself.
const DENSE_RUN_BITS: u32 = 40;

/// Floats that are closer than this get no scale. Where a processor treats the tiniest ones as zero, they
/// must have the same home.
const LEAST_FLOAT_DISTANCE: f64 = 1e-100;

fn run_bits_for(span: u64, count: usize) -> u32 {
    if span <= (count + count / 4) as u64 { DENSE_RUN_BITS } else { count.ilog2() }
}

/// The sampled keys of one kind, in ascending order.
struct Sample<T> {
    keys: [T; STRETCHES * KEYS_PER_STRETCH],
    length: usize,
}

impl<T: Copy + Default + PartialOrd> Sample<T> {
    fn new() -> Self {
        Self { keys: [T::default(); _], length: 0 }
    }

    fn add(&mut self, key: T) {
        let place = self.keys[..self.length].partition_point(|&other| other < key);
        self.keys.copy_within(place..self.length, place + 1);
        self.keys[place] = key;
        self.length += 1;
    }

    fn keys(&self) -> Option<&[T]> {
        Some(&self.keys[..self.length]).filter(|keys| keys.len() >= FEWEST_KEYS)
    }
}

impl Sample<i64> {
    /// A distance that most of `total` such keys keep from each other, unless they come in clusters.
    fn usual_distance(&self, total: usize) -> Option<u64> {
        let keys = self.keys()?;
        let middle_half = keys[keys.len() * 3 / 4].abs_diff(keys[keys.len() / 4]);
        let half_of_mean = middle_half.checked_div(total as u64).filter(|&half| half > 0)?;
        let is_close = |pair: &&[i64]| pair[1].abs_diff(pair[0]) <= half_of_mean / 8 + 1;
        (keys.windows(2).filter(is_close).count() <= keys.len() / 8).then_some(half_of_mean)
    }

    /// The pattern for a part of `count` nodes in which keys a common stride apart are neighbours.
    /// Few keys are closer than `least_distance`, which serves as the stride if that is longer.
    fn pattern(&self, count: usize, least_distance: u64) -> Option<Pattern> {
        let keys = self.keys()?;
        let distances = keys.windows(2).map(|pair| pair[1].abs_diff(pair[0]));
        let stride = distances.fold(0, greatest_common_divisor).max(1);
        let ignored_bits = least_distance.ilog2();
        let span = keys[keys.len() - 1].abs_diff(keys[0]) / stride.max(1 << ignored_bits);
        let run_bits = run_bits_for(span, count);
        Some(if stride >> ignored_bits == 0 {
            Pattern::ignoring(ignored_bits, run_bits)
        } else {
            Pattern::with_stride(stride, run_bits)
        })
    }
}

impl Sample<f64> {
    /// The pattern for a part of `count` nodes that keeps `total` such floats in order, a node or two apart.
    fn pattern(&self, count: usize, total: usize) -> Option<FloatPattern> {
        let keys = self.keys()?;
        let middle_half = keys[keys.len() * 3 / 4] - keys[keys.len() / 4];
        let mean = middle_half * 2.0 / total as f64;
        // Keys from one stretch tend to be neighbours. If they are evenly spaced, that gives the distance.
        let least = keys.windows(2).map(|pair| pair[1] - pair[0]).fold(f64::MAX, f64::min);
        let distance = if (mean / 2.5..mean * 1.5).contains(&least) { least } else { mean / 1.5 };
        if !(LEAST_FLOAT_DISTANCE..f64::MAX).contains(&distance) {
            return None;
        }
        let fraction_bits = f64::MANTISSA_DIGITS - 1;
        let scale = 1.0 / f64::from_bits(distance.to_bits() >> fraction_bits << fraction_bits);
        let span = (keys[keys.len() - 1] - keys[0]) * scale;
        let pattern = Pattern::with_stride(1, run_bits_for(span as u64, count));
        Some(FloatPattern { scale: Some(scale), pattern })
    }
}

/// How many bytes at the address `key` are known to belong to it, so that no other key lies there.
fn extent(key: Key) -> u64 {
    let of_object = |object: Object| {
        let size = object.downcast::<Table>().map(|table| table.size());
        size.or_else(|| object.downcast::<Userdata>().map(|userdata| userdata.block_size()))
            .or_else(|| object.downcast::<LuaClosure>().map(|closure| closure.size()))
    };
    key.0.as_object().and_then(of_object).unwrap_or(1) as u64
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
    let (mut integers, mut addresses) = (Sample::<i64>::new(), Sample::<i64>::new());
    let mut floats = Sample::<f64>::new();
    let (mut sampled, mut least_extent) = (0, u64::MAX);
    for key in keys {
        sampled += 1;
        match key.0.tag() {
            Tag::Integer => integers.add(key.0.payload() as i64),
            Tag::Float => floats.add(f64::from_bits(key.0.payload())),
            Tag::False | Tag::True | Tag::ShortString | Tag::LongString => {}
            _ => {
                addresses.add(key.0.payload() as i64);
                least_extent = least_extent.min(extent(key));
            }
        }
    }
    let total = |length: usize| entries * length / sampled.max(1);
    Layout::fitted(
        count,
        integers.pattern(count, integers.usual_distance(total(integers.length)).unwrap_or(1)),
        addresses.pattern(count, least_extent),
        floats.pattern(count, total(floats.length)),
    )
}
