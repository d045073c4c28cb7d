//! Building a string of unknown length.
//!
//! A buffer starts on the native stack, and moves to a scratch userdata when it outgrows that. The
//! userdata lies in a slot that the buffer holds, so an error leaks nothing and `Drop` is not
//! needed.

use core::mem::MaybeUninit;
use core::ptr::NonNull;
use core::slice;

use super::{Lua, Result, Value};
use crate::dialect::DIALECT;
use crate::memory::OutOfMemory;
use crate::object::copy_bytes;

const INLINE: usize = 480;

/// A string under construction. Its first `length` of `capacity` bytes are initialised. They are in
/// `scratch` if that is set, and otherwise in `inline`.
pub struct Buffer {
    lua: Lua,
    index: i32,
    scratch: Option<NonNull<u8>>,
    length: usize,
    capacity: usize,
    inline: [MaybeUninit<u8>; INLINE],
}

impl Lua {
    /// Makes the value at `index` a scratch userdata, unless it is one, and gives it `size` bytes.
    /// Those that it had are kept.
    pub fn grow_scratch(self, index: i32, size: usize) -> Result<NonNull<u8>> {
        let scratch = match self.get(index).as_userdata().filter(|userdata| userdata.is_scratch()) {
            Some(scratch) => scratch,
            None => self.allocated(self.heap().nursery().scratch())?,
        };
        self.set(index, scratch);
        self.allocate_as_buffer(size, || scratch.resize_scratch(self.memory(), size))
    }

    /// Makes an allocation of `size` bytes that the reference would make for a `luaL_Buffer`. In
    /// some versions a large one bypasses the collector, and its failure has a message of its own.
    #[inline(always)]
    pub(super) fn allocate_as_buffer<T>(
        self,
        size: usize,
        allocate: impl FnOnce() -> core::result::Result<T, OutOfMemory>,
    ) -> Result<T> {
        let is_managed = DIALECT.runtime.largest_managed_buffer.is_none_or(|most| size <= most);
        if is_managed || self.memory().has_limit() {
            return self.allocated(allocate());
        }
        self.memory()
            .without_reclaimer(allocate)
            .map_err(|OutOfMemory| self.error("not enough memory for buffer allocation"))
    }

    /// Frees the bytes of the scratch userdata at `index` now, rather than when it is collected.
    pub fn release_scratch(self, index: i32) {
        self.get(index).as_userdata().inspect(|scratch| scratch.release_scratch(self.memory()));
    }
}

impl Buffer {
    /// An empty buffer. It pushes a slot, which must stay where it is until [`Buffer::finish`].
    #[inline(always)]
    pub fn new(lua: Lua) -> Self {
        lua.push(Value::NIL);
        Self {
            lua,
            index: lua.top(),
            scratch: None,
            length: 0,
            capacity: INLINE,
            inline: [MaybeUninit::uninit(); INLINE],
        }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.length
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    #[inline(always)]
    pub fn as_bytes(&self) -> &[u8] {
        // SAFETY: the type's invariant.
        unsafe {
            slice::from_raw_parts(
                self.scratch.map_or(self.inline.as_ptr().cast(), |start| start.as_ptr()),
                self.length,
            )
        }
    }

    #[inline]
    pub fn truncate(&mut self, length: usize) {
        self.length = self.length.min(length);
    }

    /// Makes room for `count` more bytes, and gives the address of the first.
    #[inline(always)]
    fn reserve(&mut self, count: usize) -> Result<NonNull<u8>> {
        if self.capacity - self.length < count {
            self.grow(count)?;
        }
        // SAFETY: the type's invariant.
        Ok(unsafe {
            self.scratch.unwrap_or(NonNull::from(&mut self.inline).cast()).add(self.length)
        })
    }

    #[cold]
    #[inline(never)]
    fn grow(&mut self, count: usize) -> Result<()> {
        let capacity = self.length.saturating_add(count).max(2 * self.capacity);
        let scratch = self.lua.grow_scratch(self.index, capacity)?;
        if self.scratch.is_none() {
            // SAFETY: the scratch has room for more than the inline bytes.
            unsafe { copy_bytes(self.as_bytes(), scratch) };
        }
        (self.scratch, self.capacity) = (Some(scratch), capacity);
        Ok(())
    }

    #[inline(always)]
    pub fn push(&mut self, byte: u8) -> Result<()> {
        self.extend(&[byte])
    }

    #[inline(always)]
    pub fn extend(&mut self, bytes: &[u8]) -> Result<()> {
        // SAFETY: there is room, and `bytes` cannot borrow from a buffer that we hold mutably.
        unsafe { copy_bytes(bytes, self.reserve(bytes.len())?) };
        self.length += bytes.len();
        Ok(())
    }

    /// Adds `count` copies of `byte`, and gives them to be overwritten.
    #[inline]
    pub fn extend_with(&mut self, count: usize, byte: u8) -> Result<&mut [u8]> {
        let start = self.reserve(count)?;
        self.length += count;
        // SAFETY: there is room, and the bytes are written before they are lent.
        unsafe {
            start.write_bytes(byte, count);
            Ok(slice::from_raw_parts_mut(start.as_ptr(), count))
        }
    }

    /// Puts the string in the buffer's slot, drops what lies above it, and leaves the buffer empty.
    #[inline]
    pub fn finish(&mut self) -> Result<()> {
        let lua = self.lua;
        let string = lua.allocated(lua.heap().string(self.as_bytes()))?;
        if self.scratch.take().is_some() {
            lua.release_scratch(self.index);
        }
        (self.length, self.capacity) = (0, INLINE);
        let slot = lua.awake().slot(self.index);
        slot.set(string);
        lua.set_top_slot(slot.above(1));
        lua.collect_if_due()?;
        lua.collect_for_built_string(string.bytes().len())
    }
}
