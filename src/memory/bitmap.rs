//! One bit for each word of a page.

use core::cell::Cell;
use core::ops::Range;

pub const BITS: usize = 1024;

const GROUP: usize = u64::BITS as usize;

#[derive(Default)]
pub struct Bitmap([Cell<u64>; BITS / GROUP]);

impl Bitmap {
    #[inline]
    pub fn set(&self, index: usize, value: bool) {
        self.fill_group(index / GROUP, 1 << (index % GROUP), value);
    }

    /// Gives one value to all the bits in a range that is not empty.
    #[inline]
    pub fn fill(&self, range: Range<usize>, value: bool) {
        let last = range.end - 1;
        let mut mask = u64::MAX << (range.start % GROUP);
        for group in range.start / GROUP..last / GROUP {
            self.fill_group(group, mask, value);
            mask = u64::MAX;
        }
        self.fill_group(last / GROUP, mask & u64::MAX >> (GROUP - 1 - last % GROUP), value);
    }

    #[inline]
    fn fill_group(&self, group: usize, mask: u64, value: bool) {
        self.0[group].update(|bits| if value { bits | mask } else { bits & !mask });
    }

    /// The first bit at or after `start` that has `value`.
    #[inline]
    pub fn find(&self, start: usize, value: bool) -> Option<usize> {
        let (mut group, mut mask) = (start / GROUP, u64::MAX << (start % GROUP));
        loop {
            let bits = self.0.get(group)?.get();
            let matches = if value { bits } else { !bits } & mask;
            if matches != 0 {
                return Some(group * GROUP + matches.trailing_zeros() as usize);
            }
            (group, mask) = (group + 1, u64::MAX);
        }
    }

    /// The longest range of clear bits that includes `index`, which is clear.
    #[inline]
    pub fn clear_range_at(&self, index: usize) -> Range<usize> {
        let mut group = index / GROUP;
        let mut below = self.0[group].get() & !(u64::MAX << (index % GROUP));
        while below == 0 && group > 0 {
            group -= 1;
            below = self.0[group].get();
        }
        let start = (group + 1) * GROUP - below.leading_zeros() as usize;
        start..self.find(index, true).unwrap_or(BITS)
    }

    /// The ranges of clear bits, in order. Each may be changed once it has been given.
    pub fn clear_ranges(&self) -> impl Iterator<Item = Range<usize>> {
        let mut end = 0;
        core::iter::from_fn(move || {
            let start = self.find(end, false)?;
            end = self.find(start, true).unwrap_or(BITS);
            Some(start..end)
        })
    }
}
