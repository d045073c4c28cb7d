//! The array part of a table: all the payloads, then all the tags, nine bytes a slot.

use core::cell::Cell;
use core::ops::Range;
use core::ptr::NonNull;
use core::slice;

use crate::memory::PartHeader;
use crate::object::{Tag, Value};

/// A view of an array part, indexed from zero. It is valid until the table is resized or freed.
///
/// `payloads` points to `size` payloads that are followed by `size` tags, and each pair is a value.
/// Stores through the view apply no barrier.
#[derive(Clone, Copy)]
pub struct ArrayView {
    pub(super) payloads: NonNull<u64>,
    pub(super) size: usize,
}

impl ArrayView {
    pub(super) const EMPTY: Self = Self { payloads: NonNull::dangling(), size: 0 };

    pub(super) const fn bytes_for(size: usize) -> usize {
        size * (size_of::<u64>() + size_of::<Tag>())
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.size
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.size == 0
    }

    #[inline(always)]
    pub(super) fn first_tag(self) -> NonNull<Tag> {
        // SAFETY: the type's invariant.
        unsafe { self.payloads.add(self.size).cast() }
    }

    /// The tags, to be read only.
    #[inline(always)]
    pub(super) fn tags(&self) -> &[Cell<Tag>] {
        // SAFETY: the type's invariant.
        unsafe { slice::from_raw_parts(self.first_tag().as_ptr().cast(), self.size) }
    }

    #[inline(always)]
    pub fn element(self, index: usize) -> Option<Element> {
        // SAFETY: the type's invariant, for an index below the size.
        (index < self.size).then(|| unsafe {
            Element { payload: self.payloads.add(index), tag: self.first_tag().add(index) }
        })
    }

    /// The value at `index`, or nil past the end.
    #[inline(always)]
    pub fn get(self, index: usize) -> Value {
        self.element(index).map_or(Value::NIL, Element::get)
    }

    #[inline(always)]
    pub fn elements(self, range: Range<usize>) -> impl Iterator<Item = Element> {
        (range.start..range.end.min(self.size)).map_while(move |index| self.element(index))
    }

    #[inline(always)]
    pub fn swap(self, first: usize, second: usize) {
        if let (Some(first), Some(second)) = (self.element(first), self.element(second)) {
            let value = first.get();
            first.set(second.get());
            second.set(value);
        }
    }

    /// Whether copying the values in `from` to `to` is sure to leave no gap in an array that has none.
    #[inline]
    pub fn copies_without_gap(self, from: &Range<usize>, to: usize) -> bool {
        from.is_empty()
            || !self.get(from.end - 1).is_nil() && (to == 0 || !self.get(to - 1).is_nil())
    }

    /// Copies the values in `from` so that they start at `to`. Both ranges are inside the array.
    #[inline]
    pub fn copy_within(self, from: Range<usize>, to: usize) {
        let count = from.len();
        assert!(from.end <= self.size && to <= self.size - count);
        if count > 0 {
            // SAFETY: both ranges were checked, and payloads move together with their tags.
            unsafe {
                self.payloads.add(from.start).copy_to(self.payloads.add(to), count);
                self.first_tag().add(from.start).copy_to(self.first_tag().add(to), count);
            }
        }
    }

    /// How many values in `range` are not nil.
    pub fn count(self, range: Range<usize>) -> usize {
        const ONES: u64 = u64::MAX / 0xff;
        let (words, rest) = self.tags()[range].as_chunks::<8>();
        let in_word = |tags: &[Cell<Tag>; 8]| {
            // SAFETY: a tag is one initialised byte.
            let word = unsafe { tags.as_ptr().cast::<u64>().read_unaligned() };
            // Adding 127 carries into the top bit of each tag but nil. The product adds those bits up.
            (((word + 0x7f * ONES) >> 7 & ONES).wrapping_mul(ONES) >> 56) as usize
        };
        let in_rest = rest.iter().filter(|tag| tag.get() != Tag::Nil).count();
        words.iter().map(in_word).sum::<usize>() + in_rest
    }

    /// The first slot at or after `start` that is not nil.
    #[inline]
    pub(super) fn first_present_from(self, mut start: usize) -> Option<usize> {
        const STRIDE: usize = 32;
        let tags = self.tags();
        while tags.get(start)?.get() == Tag::Nil {
            let is_stride_empty = start.is_multiple_of(STRIDE)
                && tags[start..].first_chunk::<STRIDE>().is_some_and(|stride| {
                    stride.iter().fold(0, |bits, tag| bits | tag.get() as u8) == Tag::Nil as u8
                });
            start += if is_stride_empty { STRIDE } else { 1 };
        }
        Some(start)
    }

    /// Whether no value follows a nil.
    pub(super) fn is_gapless(self) -> bool {
        self.count(self.count(0..self.size)..self.size) == 0
    }

    /// Whether the size came from counting the keys, and not from a request.
    pub(super) fn was_counted(self) -> bool {
        self.counted_flag().is_some_and(|flag| flag.get() != 0)
    }

    #[inline(always)]
    pub(super) fn set_counted(self, is_counted: bool) {
        self.counted_flag().inspect(|flag| flag.set(is_counted.into()));
    }

    #[inline(always)]
    fn counted_flag(&self) -> Option<&Cell<u32>> {
        // SAFETY: the type's invariant; an array that has slots is a part.
        (!self.is_empty()).then(|| unsafe { &PartHeader::of(self.payloads.cast()).owner_word })
    }

    /// Fills a new part, whatever bytes it held, with the first values of a longer one.
    pub(super) fn initialize_with(self, longer: Self) {
        assert!(self.size < longer.size);
        self.set_counted(false);
        // SAFETY: both parts have that many slots, and their sizes show that they are not the same.
        unsafe {
            self.payloads.copy_from_nonoverlapping(longer.payloads, self.size);
            self.first_tag().copy_from_nonoverlapping(longer.first_tag(), self.size);
        }
    }

    /// Makes the slots from `start` on nil, whatever bytes they held.
    #[inline]
    pub(super) fn initialize_from(self, start: usize) {
        self.set_counted(false);
        // SAFETY: the slots are inside the part, and a zero tag is nil. Nil has no use for its
        // payload, but reading a value reads both.
        unsafe {
            self.payloads.add(start).write_bytes(0, self.size - start);
            self.first_tag().add(start).write_bytes(0, self.size - start);
        }
    }
}

/// One slot of an [`ArrayView`], valid as long as that is.
#[derive(Clone, Copy)]
pub struct Element {
    payload: NonNull<u64>,
    tag: NonNull<Tag>,
}

impl Element {
    /// Whether the slot before it is not nil. For the first slot the answer is arbitrary.
    #[inline(always)]
    pub fn follows_value(self) -> bool {
        // SAFETY: the view's invariant. The byte before the first tag belongs to the last payload.
        unsafe { self.tag.cast::<u8>().sub(1).read() != Tag::Nil as u8 }
    }

    #[inline(always)]
    pub fn get(self) -> Value {
        // SAFETY: the view's invariant.
        unsafe { Value::from_parts(self.payload.read(), self.tag.read()) }
    }

    #[inline(always)]
    pub fn set(self, value: Value) {
        // SAFETY: the view's invariant, which storing both halves keeps.
        unsafe {
            self.payload.write(value.payload());
            self.tag.write(value.tag());
        }
    }
}
