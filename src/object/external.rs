//! Memory of the host's that objects use in place: the bytes of strings, and binary chunks.

use core::ffi::c_void;
use core::ptr::NonNull;

use crate::memory::AllocFunction;

/// Text that a zero byte follows, and which stays as it is until the loan is given back.
#[repr(C)]
pub struct Loan {
    /// A long string finds its bytes by its first word, whether they are lent or not.
    pub(super) contents: NonNull<u8>,
    pub(super) length: usize,
    lender: Option<(AllocFunction, *mut c_void)>,
}

impl Loan {
    /// # Safety
    /// `contents` and the zero after them keep the type's invariant. `lender` is a function to call
    /// with its data, in the way that frees a block of that size.
    pub unsafe fn new(
        contents: NonNull<[u8]>,
        lender: Option<(AllocFunction, *mut c_void)>,
    ) -> Self {
        Self { contents: contents.cast(), length: contents.len(), lender }
    }

    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the type's invariant.
        unsafe { NonNull::slice_from_raw_parts(self.contents, self.length).as_ref() }
    }

    /// Whether the host has kept its promise of a zero.
    pub fn is_terminated(&self) -> bool {
        // SAFETY: the type's invariant.
        unsafe { self.contents.add(self.length).read() == 0 }
    }

    pub fn give_back(self) {
        if let Some((release, data)) = self.lender {
            // SAFETY: the promise of `new`.
            unsafe { release(data, self.contents.as_ptr().cast(), self.length + 1, 0) };
        }
    }
}

/// A binary chunk that outlives all that is made from it.
#[derive(Clone, Copy)]
pub struct FixedBytes(NonNull<[u8]>);

impl FixedBytes {
    /// # Safety
    /// `block` keeps the type's invariant, and does not change.
    pub unsafe fn new(block: NonNull<[u8]>) -> Self {
        Self(block)
    }

    fn from(&self, start: usize) -> Option<&[u8]> {
        // SAFETY: the type's invariant.
        unsafe { self.0.as_ref() }.get(start..)
    }

    /// The `length` bytes at `start`, if a zero follows them.
    pub fn text(self, start: usize, length: usize) -> Option<Loan> {
        let (text, rest) = self.from(start)?.split_at_checked(length)?;
        // SAFETY: the type's invariant.
        rest.starts_with(&[0]).then(|| unsafe { Loan::new(text.into(), None) })
    }

    /// The copy of `items` at `start`, if there is one and it is aligned. `T` has no padding.
    pub(super) fn copy_of<T: Copy>(self, items: &[T], start: usize) -> Option<NonNull<[T]>> {
        // SAFETY: all bytes of the items are initialised.
        let bytes =
            unsafe { core::slice::from_raw_parts(items.as_ptr().cast(), size_of_val(items)) };
        let first =
            NonNull::from(self.from(start).filter(|rest| rest.starts_with(bytes))?).cast::<T>();
        first.is_aligned().then_some(NonNull::slice_from_raw_parts(first, items.len()))
    }
}
