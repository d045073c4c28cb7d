//! Growable arrays whose memory comes from a state.

use core::ops::{Deref, DerefMut};
use core::ptr::{self, NonNull};
use core::slice;

use super::{Memory, OutOfMemory};

/// A growable array for which running out of memory is an ordinary error.
///
/// The first `length` of `capacity` items at `items` are initialised, which is a part of
/// `memory` unless `capacity` is zero.
pub struct Vector<'m, T> {
    items: NonNull<T>,
    length: usize,
    capacity: usize,
    memory: &'m Memory,
}

impl<'m, T> Vector<'m, T> {
    pub const fn new(memory: &'m Memory) -> Self {
        const { assert!(size_of::<T>() > 0 && align_of::<T>() <= 8) };
        Self { items: NonNull::dangling(), length: 0, capacity: 0, memory }
    }

    #[inline(always)]
    pub fn with_capacity(memory: &'m Memory, capacity: usize) -> Result<Self, OutOfMemory> {
        #[inline(never)]
        fn allocate(memory: &Memory, size: usize) -> Result<NonNull<u8>, OutOfMemory> {
            memory.allocate_part(size)
        }
        let items = match capacity.checked_mul(size_of::<T>()).ok_or(OutOfMemory)? {
            0 => NonNull::dangling(),
            size => allocate(memory, size)?.cast(),
        };
        Ok(Self { items, length: 0, capacity, memory })
    }

    pub fn memory(&self) -> &'m Memory {
        self.memory
    }

    /// Makes room for `additional` more items.
    #[inline]
    pub fn reserve(&mut self, additional: usize) -> Result<(), OutOfMemory> {
        if self.capacity - self.length < additional { self.grow(additional) } else { Ok(()) }
    }

    #[cold]
    #[inline(never)]
    fn grow(&mut self, additional: usize) -> Result<(), OutOfMemory> {
        let needed = self.length.checked_add(additional).ok_or(OutOfMemory)?;
        self.set_capacity(needed.max(self.capacity * 2).max(64usize.div_ceil(size_of::<T>())))
    }

    fn set_capacity(&mut self, capacity: usize) -> Result<(), OutOfMemory> {
        assert!(capacity >= self.length);
        if capacity == self.capacity {
            return Ok(());
        }
        let old_size = self.capacity * size_of::<T>();
        let new_size = capacity.checked_mul(size_of::<T>()).ok_or(OutOfMemory)?;
        let part = self.items.cast();
        // SAFETY: by the type's invariant, the part is ours and has `old_size` bytes.
        self.items = unsafe {
            match (old_size, new_size) {
                (0, _) => self.memory.allocate_part(new_size)?.cast(),
                (_, 0) => {
                    self.memory.free_part(part, old_size);
                    NonNull::dangling()
                }
                _ => self.memory.resize_part(part, old_size, new_size)?.cast(),
            }
        };
        self.capacity = capacity;
        Ok(())
    }

    #[inline]
    pub fn push(&mut self, item: T) -> Result<(), OutOfMemory> {
        self.reserve(1)?;
        // SAFETY: `reserve` made room for one more item.
        unsafe { self.items.add(self.length).write(item) };
        self.length += 1;
        Ok(())
    }

    #[inline]
    pub fn pop(&mut self) -> Option<T> {
        self.length = self.length.checked_sub(1)?;
        // SAFETY: the item was initialised, and is no longer counted.
        Some(unsafe { self.items.add(self.length).read() })
    }

    /// Gives back the room that it does not use, if there is memory for that.
    pub fn trim(&mut self) {
        let _ = self.set_capacity(self.length);
    }

    /// Removes the item at `index`, and puts the last in its place.
    pub fn swap_remove(&mut self, index: usize) -> T {
        let last = self.length - 1;
        self.swap(index, last);
        self.pop().expect("it has that item")
    }

    pub fn truncate(&mut self, length: usize) {
        if let Some(tail) = self.get_mut(length..).map(ptr::from_mut) {
            self.length = length;
            // SAFETY: those items were initialised, and are no longer counted.
            unsafe { tail.drop_in_place() };
        }
    }

    #[inline]
    pub fn clear(&mut self) {
        self.truncate(0);
    }
}

impl<'m, T: Copy> Vector<'m, T> {
    /// An exactly sized copy of `items`.
    pub fn from_slice(memory: &'m Memory, items: &[T]) -> Result<Self, OutOfMemory> {
        let mut vector = Self::with_capacity(memory, items.len())?;
        vector.extend_from_slice(items)?;
        Ok(vector)
    }

    #[inline]
    pub fn extend_from_slice(&mut self, items: &[T]) -> Result<(), OutOfMemory> {
        self.reserve(items.len())?;
        // SAFETY: `reserve` made room, and `items` cannot borrow from a vector we hold mutably.
        unsafe {
            let end = self.items.add(self.length).as_ptr();
            end.copy_from_nonoverlapping(items.as_ptr(), items.len());
        }
        self.length += items.len();
        Ok(())
    }

    /// Adds what `convert` makes of each of `items`.
    #[inline]
    pub fn extend_converted<S: Copy>(
        &mut self,
        items: &[S],
        convert: impl Fn(S) -> T,
    ) -> Result<(), OutOfMemory> {
        self.reserve(items.len())?;
        // SAFETY: `reserve` made room for them all.
        unsafe {
            let end = self.items.add(self.length);
            items.iter().enumerate().for_each(|(at, &item)| end.add(at).write(convert(item)));
        }
        self.length += items.len();
        Ok(())
    }

    /// Sets the length, adding copies of `item` if it grows.
    pub fn resize(&mut self, length: usize, item: T) -> Result<(), OutOfMemory> {
        self.reserve(length.saturating_sub(self.length))?;
        for index in self.length..length {
            // SAFETY: `reserve` made room up to `length`.
            unsafe { self.items.add(index).write(item) };
        }
        self.length = length;
        Ok(())
    }
}

impl<T> Drop for Vector<'_, T> {
    fn drop(&mut self) {
        self.clear();
        if self.capacity > 0 {
            // SAFETY: by the type's invariant, the part is ours and has this size.
            unsafe { self.memory.free_part(self.items.cast(), self.capacity * size_of::<T>()) };
        }
    }
}

impl<T> Deref for Vector<'_, T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        // SAFETY: the type's invariant.
        unsafe { slice::from_raw_parts(self.items.as_ptr(), self.length) }
    }
}

impl<T> DerefMut for Vector<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: the type's invariant.
        unsafe { slice::from_raw_parts_mut(self.items.as_ptr(), self.length) }
    }
}
