//! Growable arrays that lie inside a state, and so cannot borrow its memory.

use core::cell::Cell;
use core::ptr::NonNull;

use super::{Memory, OutOfMemory};

/// A growable array of plain items. It lends none of them out, so it may grow at any time.
///
/// The first `length` of `capacity` items at `items` are initialised, which is a part of its owner's
/// memory unless `capacity` is zero.
pub struct List<T> {
    items: Cell<NonNull<T>>,
    length: Cell<usize>,
    capacity: Cell<usize>,
}

impl<T: Copy> List<T> {
    pub const fn new() -> Self {
        const { assert!(size_of::<T>() > 0 && align_of::<T>() <= 8) };
        Self { items: Cell::new(NonNull::dangling()), length: Cell::new(0), capacity: Cell::new(0) }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.length.get()
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline(always)]
    pub fn capacity(&self) -> usize {
        self.capacity.get()
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> T {
        assert!(index < self.len());
        // SAFETY: the type's invariant.
        unsafe { self.items.get().add(index).read() }
    }

    #[inline(always)]
    pub fn set(&self, index: usize, item: T) {
        assert!(index < self.len());
        // SAFETY: the type's invariant.
        unsafe { self.items.get().add(index).write(item) }
    }

    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = T> {
        (0..self.len()).map(|index| self.get(index))
    }

    /// Adds an item for which there is room.
    #[inline(always)]
    pub fn push(&self, item: T) {
        let index = self.len();
        assert!(index < self.capacity());
        self.length.set(index + 1);
        self.set(index, item);
    }

    #[inline(always)]
    pub fn truncate(&self, length: usize) {
        self.length.update(|own| own.min(length));
    }

    /// Replaces each item by what `change` gives for it, and drops those for which it gives nothing.
    #[inline(always)]
    pub fn retain_map(&self, mut change: impl FnMut(T) -> Option<T>) {
        let mut kept = 0;
        for item in self.iter().filter_map(&mut change) {
            self.set(kept, item);
            kept += 1;
        }
        self.truncate(kept);
    }

    /// Makes room for exactly `capacity` items, which is enough for the present ones.
    ///
    /// # Safety
    /// `memory` is the owner's, and no collection that this starts resizes the list.
    #[cold]
    pub unsafe fn set_capacity(&self, memory: &Memory, capacity: usize) -> Result<(), OutOfMemory> {
        assert!(capacity >= self.len());
        let (part, old_size) = (self.items.get().cast(), self.capacity() * size_of::<T>());
        // SAFETY: the type's invariant and the caller's promise.
        self.items.set(unsafe {
            match (old_size, capacity.checked_mul(size_of::<T>()).ok_or(OutOfMemory)?) {
                (0, 0) => return Ok(()),
                (0, size) => memory.allocate_part(size)?.cast(),
                (_, 0) => {
                    memory.free_part(part, old_size);
                    NonNull::dangling()
                }
                (_, size) => memory.resize_part(part, old_size, size)?.cast(),
            }
        });
        self.capacity.set(capacity);
        Ok(())
    }

    /// Empties the list, and gives its memory back.
    ///
    /// # Safety
    /// `memory` is the owner's.
    #[inline]
    pub unsafe fn free(&self, memory: &Memory) {
        if self.capacity() > 0 {
            self.truncate(0);
            // SAFETY: the caller's promise. Freeing neither fails nor collects.
            let _ = unsafe { self.set_capacity(memory, 0) };
        }
    }
}
