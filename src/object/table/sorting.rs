//! Sorting a range of an array part whose values all have one tag, by their payloads alone.

use core::cmp::Ordering;
use core::ops::Range;
use core::slice;

use super::ArrayView;
use crate::object::{Gc, LuaString, Tag, Value};

/// Maps the bits of floats to integers that sort in the same order. Doing it twice undoes it.
fn flip_negative(bits: &mut i64) {
    *bits ^= *bits >> 63 & i64::MAX;
}

/// It is not inlined, because the sort would then hold dozens of copies of it.
#[inline(never)]
fn order_by_bytes(left: Option<Gc<LuaString>>, right: Option<Gc<LuaString>>) -> Ordering {
    left.as_ref().map(Gc::bytes).cmp(&right.as_ref().map(Gc::bytes))
}

impl ArrayView {
    /// The payloads in `range`, if their tags are all `tag`.
    ///
    /// # Safety
    /// Nothing else reaches the array while the slice lives, and in the end it holds the same
    /// payloads, in any order.
    unsafe fn uniform_payloads<'table>(
        self,
        range: Range<usize>,
        tag: Tag,
    ) -> Option<&'table mut [i64]> {
        let is_uniform = self.tags().get(range.clone())?.iter().all(|other| other.get() == tag);
        // SAFETY: the range is inside the part, and the caller's promise.
        is_uniform.then(|| unsafe {
            slice::from_raw_parts_mut(self.payloads.add(range.start).cast().as_ptr(), range.len())
        })
    }

    /// Sorts `range` if it holds only integers, or only floats of which equal ones are identical.
    /// Says whether it did.
    pub fn sort_numbers(self, range: Range<usize>) -> bool {
        let tag = self.get(range.start).tag();
        // SAFETY: sorting only reorders, and floats get their own bits back.
        let Some(payloads) = (unsafe { self.uniform_payloads(range, tag) }) else { return false };
        // NaN has no place in the order. And -0 equals 0 but prints differently, so where it ends
        // up depends on the algorithm.
        let has_rank = |&bits: &i64| bits != i64::MIN && !f64::from_bits(bits as u64).is_nan();
        match tag {
            Tag::Integer => payloads.sort_unstable(),
            Tag::Float if payloads.iter().all(has_rank) => {
                payloads.iter_mut().for_each(flip_negative);
                payloads.sort_unstable();
                payloads.iter_mut().for_each(flip_negative);
            }
            _ => return false,
        }
        true
    }

    /// Sorts `range` by bytes if it holds only short strings, and says whether it did.
    pub fn sort_short_strings(self, range: Range<usize>) -> bool {
        // SAFETY: sorting only reorders, and each payload is that of a short string.
        unsafe {
            let Some(payloads) = self.uniform_payloads(range, Tag::ShortString) else {
                return false;
            };
            let string = |payload: i64| {
                Value::from_parts(payload as u64, Tag::ShortString).as_short_string()
            };
            payloads.sort_unstable_by(|&left, &right| order_by_bytes(string(left), string(right)));
        }
        true
    }
}
