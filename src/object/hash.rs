//! Hash functions for strings and words.

/// Two words that, with the length, determine the last sixteen bytes, or all if there are fewer.
#[inline(always)]
pub(super) fn last_words(bytes: &[u8]) -> (u64, u64) {
    let bytes = &bytes[bytes.len().saturating_sub(16)..];
    if let (Some(&first), Some(&last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        (u64::from_le_bytes(first), u64::from_le_bytes(last))
    } else if let (Some(&first), Some(&last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        (u32::from_le_bytes(first).into(), u32::from_le_bytes(last).into())
    } else if let (Some(&first), Some(&last)) = (bytes.first(), bytes.last()) {
        (u64::from(first) << 8 | u64::from(bytes[bytes.len() / 2]), last.into())
    } else {
        (0, 0)
    }
}

/// Multiplies and folds the two halves of the product together.
#[inline(always)]
pub(super) fn mix(left: u64, right: u64) -> u64 {
    let product = u128::from(left) * u128::from(right);
    product as u64 ^ (product >> 64) as u64
}

/// An odd number with no pattern in its bits: 2^64 over the golden ratio.
pub(super) const SCATTER: u64 = 0x9e37_79b9_7f4a_7c15;

/// A hash of every byte. Both factors depend on the seed, so no fixed input makes one zero.
#[inline(always)]
pub(super) fn hash_bytes(bytes: &[u8], seed: u32) -> u32 {
    let secret = (u64::from(seed) | 1).wrapping_mul(SCATTER);
    let absorb = |state: u64, (first, second): (u64, u64)| mix(first ^ secret, second ^ state);
    let start = secret.rotate_left(29).wrapping_add((bytes.len() as u64) << 40);
    let whole_blocks = bytes[..bytes.len().saturating_sub(1)].as_chunks::<16>().0;
    let state = whole_blocks.iter().fold(start, |state, block| absorb(state, last_words(block)));
    (absorb(state, last_words(bytes)).wrapping_mul(SCATTER) >> 32) as u32
}

/// How many blocks of 16 bytes [`hash_sample`] reads at each end, and from the rest.
const SAMPLED_BLOCKS: usize = 4;
const SAMPLED_END: usize = 16 * SAMPLED_BLOCKS;

/// A seeded hash of the length and of a bounded number of bytes.
#[inline]
pub(super) fn hash_sample(bytes: &[u8], seed: u32) -> u32 {
    if bytes.len() <= 2 * SAMPLED_END + 16 * SAMPLED_BLOCKS {
        return hash_bytes(bytes, seed);
    }
    let (head, rest) = bytes.split_at(SAMPLED_END);
    let (middle, tail) = rest.split_at(rest.len() - SAMPLED_END);
    let spacing = middle.len() / SAMPLED_BLOCKS;
    // No lane waits for another, so the processor works on all three at once.
    let secret = (u64::from(seed) | 1).wrapping_mul(SCATTER);
    let absorb = |state: u64, (first, second): (u64, u64)| mix(first ^ secret, second ^ state);
    let mut lanes = [7, 29, 47].map(|places| secret.rotate_left(places));
    for block in 0..SAMPLED_BLOCKS {
        let starts = [&head[16 * block..], &middle[spacing * block..], &tail[16 * block..]];
        lanes = core::array::from_fn(|lane| absorb(lanes[lane], last_words(&starts[lane][..16])));
    }
    let state = absorb(lanes[0].wrapping_add(bytes.len() as u64), (lanes[1], lanes[2]));
    (state.wrapping_mul(SCATTER) >> 32) as u32
}

/// The hash that fixes the order of string keys in Lua 5.1. It reads at most 31 bytes, evenly spaced
/// from the last one down, so it is easy to make strings collide.
pub(super) fn fixed_hash(bytes: &[u8]) -> u32 {
    let spacing = bytes.len() / 32 + 1;
    let sampled = bytes.rchunks_exact(spacing).map(|chunk| u32::from(chunk[spacing - 1]));
    sampled.fold(bytes.len() as u32, |hash, byte| {
        hash ^ (hash << 5).wrapping_add(hash >> 2).wrapping_add(byte)
    })
}
