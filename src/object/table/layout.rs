//! How a large hash part spreads numbers and addresses over its nodes.
//!
//! Programs use keys that lie near each other one after another, so such keys should have homes that
//! lie near each other too. Each kind of key has a [`Pattern`], which turns the key into an index.
//! Indices are cut into *runs*. A run keeps its order, and starts at a node that looks random.
//!
//! | Stage | Patterns | Is left |
//! | --- | --- | --- |
//! | fitted | suit the keys that a [survey](super::survey) has seen | if one chain is long, or many are longer than chance would make them |
//! | plain | assume nothing about the keys | if one chain is long |
//! | scattered | depend on a secret, so that no script can choose keys that collide | never |
//!
//! Only a part that is full goes back from plain to fitted. So long chains cause at most two rebuilds
//! for each one that was due anyway.

use core::cell::Cell;

use crate::object::hash::SCATTER;
use crate::sys;
use crate::sys::math::truncate;

/// The most that a home's depth and the length of its chain add up to, in a part that is not
/// scattered. Keys that are spread at random stay far below it.
const LONGEST_CHAIN: usize = 24;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    Fitted,
    Plain,
    Scattered,
}

/// A function from the bits of a key to the position of its home.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Pattern {
    /// Multiplying by this odd number and then rotating loses no bit. It divides the distance between
    /// two keys by the stride, if that is a multiple of it.
    factor: u64,
    rotation: u8,
    /// The binary logarithm of the length of a run.
    run_bits: u8,
    /// How many low bits are dropped first.
    ignored_bits: u8,
}

impl Pattern {
    /// For keys that are `stride` apart, which is not zero.
    pub(super) fn with_stride(stride: u64, run_bits: u32) -> Self {
        let rotation = stride.trailing_zeros();
        let odd = stride >> rotation;
        // An odd number is its own inverse in three bits, and each of Newton's steps doubles them.
        let refine =
            |inverse: u64, _| inverse.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(inverse)));
        Self {
            factor: (0..5).fold(odd, refine),
            rotation: rotation as u8,
            run_bits: run_bits as u8,
            ignored_bits: 0,
        }
    }

    /// For keys that differ in more than their lowest `ignored_bits`.
    pub(super) fn ignoring(ignored_bits: u32, run_bits: u32) -> Self {
        Self { ignored_bits: ignored_bits as u8, ..Self::with_stride(1, run_bits) }
    }

    /// Only narrow products are used, since they leave the registers of a handler alone.
    #[inline(always)]
    pub(super) fn position(&self, bits: u64) -> u32 {
        let index = bits
            .wrapping_shr(self.ignored_bits.into())
            .wrapping_mul(self.factor)
            .rotate_right(self.rotation.into());
        let run = index.wrapping_shr(self.run_bits.into()).wrapping_mul(SCATTER);
        let start = (run ^ run >> 32).wrapping_mul(SCATTER) >> 32;
        (index as u32).wrapping_add(start as u32)
    }
}

/// A [`Pattern`] for floats.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct FloatPattern {
    /// If it is set, the pattern gets the whole part of the key times this, and not the key's bits. It is
    /// a power of two, so no mode of rounding can move a home.
    pub(super) scale: Option<f64>,
    pub(super) pattern: Pattern,
}

/// What decides the homes in a large part. It lies after the last node.
pub(super) struct Layout {
    pub(super) integers: Pattern,
    pub(super) addresses: Pattern,
    floats: FloatPattern,
    pub(super) stage: Stage,
    /// How many more nodes insertions may find in their chains while the layout is fitted.
    patience: Cell<u32>,
}

impl Layout {
    /// For a part of `count` nodes.
    pub(super) fn plain(count: usize) -> Self {
        let with_stride = |stride| Pattern::with_stride(stride, count.ilog2());
        Self {
            integers: with_stride(1),
            addresses: with_stride(align_of::<u64>() as u64),
            floats: FloatPattern { scale: None, pattern: with_stride(1) },
            stage: Stage::Plain,
            patience: 0.into(),
        }
    }

    /// The plain layout, but for the kinds of key about which something is known.
    pub(super) fn fitted(
        count: usize,
        integers: Option<Pattern>,
        addresses: Option<Pattern>,
        floats: Option<FloatPattern>,
    ) -> Self {
        let plain = Self::plain(count);
        let integers = integers.unwrap_or(plain.integers);
        let addresses = addresses.unwrap_or(plain.addresses);
        let floats = floats.unwrap_or(plain.floats);
        if (integers, addresses, floats) == (plain.integers, plain.addresses, plain.floats) {
            return plain;
        }
        // Filling a part with keys that are spread at random takes a third of this.
        let patience = Cell::new((count + count / 2) as u32);
        Self { integers, addresses, floats, stage: Stage::Fitted, patience }
    }

    /// The layout for a part of `count` nodes whose chains grew long at `stage`.
    #[cold]
    pub(super) fn after(stage: Stage, count: usize) -> Self {
        let plain = Self::plain(count);
        if stage == Stage::Fitted {
            return plain;
        }
        let secret = sys::process::fixed_seed()
            .unwrap_or_else(|| sys::random_seed((&raw const plain).addr()))
            | 1;
        let pattern = Pattern { factor: secret, rotation: 0, run_bits: 0, ignored_bits: 0 };
        Self {
            integers: pattern,
            addresses: pattern,
            floats: FloatPattern { scale: None, pattern },
            stage: Stage::Scattered,
            ..plain
        }
    }

    #[inline(always)]
    pub(super) fn float_position(&self, key: f64) -> u32 {
        let FloatPattern { scale, pattern } = &self.floats;
        pattern.position(scale.map_or(key.to_bits(), |scale| truncate(key * scale) as u64))
    }

    /// Whether a chain of `length` nodes, from a home at `depth`, may take one more key.
    #[inline(always)]
    pub(super) fn tolerates(&self, depth: u8, length: usize) -> bool {
        let is_short = usize::from(depth) + length <= LONGEST_CHAIN;
        match self.stage {
            Stage::Fitted => {
                self.patience.set(self.patience.get().saturating_sub(length as u32));
                is_short && self.patience.get() > 0
            }
            Stage::Plain => is_short,
            Stage::Scattered => true,
        }
    }
}
