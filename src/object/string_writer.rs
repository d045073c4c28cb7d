//! Writing the bytes of a new string, whose memory is not initialised.

use core::marker::PhantomData;
use core::mem::MaybeUninit;
use core::ptr::NonNull;
use core::slice;

use super::copy_bytes;
use crate::sys::file::File;

/// Fills a room of fixed size from its start. What does not fit is dropped.
///
/// Invariant: the three pointers are in order and span the room, which the writer has borrowed. The
/// bytes from `start` up to `next` are initialised.
pub struct StringWriter<'room> {
    start: NonNull<u8>,
    next: NonNull<u8>,
    end: NonNull<u8>,
    room: PhantomData<&'room mut [MaybeUninit<u8>]>,
}

// SAFETY: it stands for an exclusive borrow of bytes.
unsafe impl Send for StringWriter<'_> {}

impl<'room> StringWriter<'room> {
    /// Lets `write` fill `room`, and gives the bytes. Any that it leaves out are zeros.
    #[inline(always)]
    pub fn fill(
        room: &'room mut [MaybeUninit<u8>],
        write: impl FnOnce(&mut StringWriter),
    ) -> &'room [u8] {
        let (length, start) = (room.len(), NonNull::from(room).cast::<u8>());
        // SAFETY: that is the end of the room.
        let end = unsafe { start.add(length) };
        let mut writer = StringWriter { start, next: start, end, room: PhantomData };
        write(&mut writer);
        if writer.next != writer.end {
            writer.pad(0);
        }
        // SAFETY: by the invariant, since the writer is now full. `write` cannot have swapped it for
        // another: it works for every lifetime of the room, so no second writer has the same type.
        unsafe { slice::from_raw_parts(start.as_ptr(), length) }
    }

    #[inline(always)]
    fn free_bytes(&self) -> usize {
        // SAFETY: the type's invariant.
        unsafe { self.end.offset_from_unsigned(self.next) }
    }

    /// The bytes so far, which may be changed in place.
    #[inline(always)]
    pub fn written(&mut self) -> &mut [u8] {
        // SAFETY: the type's invariant.
        unsafe {
            slice::from_raw_parts_mut(
                self.start.as_ptr(),
                self.next.offset_from_unsigned(self.start),
            )
        }
    }

    /// Appends `bytes` if all of them fit.
    #[inline(always)]
    pub fn write(&mut self, bytes: &[u8]) {
        if bytes.len() <= self.free_bytes() {
            // SAFETY: they fit, and cannot lie in the room, which is borrowed.
            unsafe {
                copy_bytes(bytes, self.next);
                self.next = self.next.add(bytes.len());
            }
        }
    }

    /// Appends as many of `bytes` as fit.
    #[inline(always)]
    pub fn extend(&mut self, bytes: impl Iterator<Item = u8>) {
        let mut count = 0;
        for (index, byte) in (0..self.free_bytes()).zip(bytes) {
            // SAFETY: the index is within the free bytes.
            unsafe { self.next.add(index).write(byte) };
            count = index + 1;
        }
        // SAFETY: that many have been written.
        self.next = unsafe { self.next.add(count) };
    }

    /// Appends what `file` has, as far as it fits, and gives the number of bytes.
    pub fn read(&mut self, file: File) -> usize {
        // SAFETY: the free bytes are borrowed, and as many as the file counts have been written.
        unsafe {
            let free = slice::from_raw_parts_mut(self.next.cast().as_ptr(), self.free_bytes());
            let count = file.read_uninit(free);
            self.next = self.next.add(count);
            count
        }
    }

    /// Fills the rest of the room with `byte`.
    #[inline(always)]
    pub fn pad(&mut self, byte: u8) {
        // SAFETY: the type's invariant.
        unsafe { self.next.write_bytes(byte, self.free_bytes()) };
        self.next = self.end;
    }

    /// Fills the rest of the room by repeating what has been written, doubling it at each step.
    pub fn repeat(&mut self) {
        while let count @ 1.. = self.written().len().min(self.free_bytes()) {
            // SAFETY: that many bytes have been written, and as many fit after them.
            unsafe {
                self.next.copy_from_nonoverlapping(self.start, count);
                self.next = self.next.add(count);
            }
        }
    }
}
