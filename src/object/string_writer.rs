//! Writing the bytes of a new string, whose memory is not initialised.

use core::mem::MaybeUninit;

/// Fills a room of fixed size from its start. What does not fit is dropped.
///
/// Invariant: the first `written` bytes of `room` are initialised.
pub struct StringWriter<'room> {
    room: &'room mut [MaybeUninit<u8>],
    written: usize,
}

impl<'room> StringWriter<'room> {
    /// Lets `write` fill `room`, and gives the bytes. Any that it leaves out are zeros.
    #[inline(always)]
    pub fn fill(
        room: &'room mut [MaybeUninit<u8>],
        write: impl FnOnce(&mut StringWriter),
    ) -> &'room [u8] {
        let mut writer = StringWriter { room: &mut *room, written: 0 };
        write(&mut writer);
        if !writer.rest().is_empty() {
            writer.pad(0);
        }
        // SAFETY: by the invariant, since the writer is now full. `write` cannot have swapped it for
        // another: it works for every lifetime of the room, so no second writer has the same type.
        unsafe { room.assume_init_ref() }
    }

    #[inline(always)]
    fn rest(&mut self) -> &mut [MaybeUninit<u8>] {
        // SAFETY: `written` never exceeds the length of the room.
        unsafe { self.room.get_unchecked_mut(self.written..) }
    }

    /// Appends `bytes` if all of them fit.
    #[inline(always)]
    pub fn write(&mut self, bytes: &[u8]) {
        match (self.rest().get_mut(..bytes.len()), bytes) {
            (None, _) | (_, []) => return,
            // Separators are mostly one byte, which is not worth a call of `memcpy`.
            (Some([place]), [byte]) => _ = place.write(*byte),
            (Some(places), _) => _ = places.write_copy_of_slice(bytes),
        }
        self.written += bytes.len();
    }

    /// Appends as many of `bytes` as fit.
    #[inline(always)]
    pub fn extend(&mut self, bytes: impl Iterator<Item = u8>) {
        self.written += self.rest().iter_mut().zip(bytes).map(|(to, byte)| to.write(byte)).count();
    }

    /// Fills the rest of the room with `byte`.
    #[inline(always)]
    pub fn pad(&mut self, byte: u8) {
        self.rest().fill(MaybeUninit::new(byte));
        self.written = self.room.len();
    }

    /// Fills the rest of the room by repeating what has been written, doubling it at each step.
    pub fn repeat(&mut self) {
        while (1..self.room.len()).contains(&self.written) {
            let length = self.written.min(self.room.len() - self.written);
            self.room.copy_within(..length, self.written);
            self.written += length;
        }
    }
}
