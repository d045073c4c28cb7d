//! Full userdata: a block of the host's bytes, a metatable and some user values.

use core::cell::Cell;
use core::ffi::c_void;
use core::mem::offset_of;
use core::ptr::NonNull;
use core::slice;

use super::{Collectable, Gc, GrayLink, Header, Nursery, Storage, Table, Tag, Ticket, Value};
use crate::description::UserdataLayout;
use crate::memory::{Memory, OutOfMemory};

/// The fixed fields of a userdata. The user values follow, and then the host's bytes.
#[repr(C)]
pub struct Userdata {
    header: Header,
    user_value_count: u16,
    /// The low byte counts the padding before the host's bytes. The flags and a ticket follow.
    packed: Cell<u32>,
    pub gray_link: GrayLink,
    pub metatable: Cell<Option<Gc<Table>>>,
    size: usize,
}

assert_layout!(Userdata { metatable: 16 }, size: 32);

impl Userdata {
    pub(super) const LAYOUT: UserdataLayout = UserdataLayout {
        size: size_of::<Self>() as u64,
        metatable: offset_of!(Self, metatable) as u64,
        user_value_count: offset_of!(Self, user_value_count) as u64,
        length: offset_of!(Self, size) as u64,
    };
}

/// The flag that says its bytes are a [`Scratch`].
const SCRATCH: u32 = 1 << 8;
/// The flag that says it is waiting to be finalized.
const FINALIZABLE: u32 = 1 << 9;
const TICKET_SHIFT: u32 = u32::BITS - Ticket::BITS;

// SAFETY: it is `repr(C)`, starts with a header, and only this file uses the tag.
unsafe impl Collectable for Userdata {
    fn has_tag(tag: Tag) -> bool {
        tag == Tag::Userdata
    }
}

/// A resizable part that is freed with its userdata. Buffers keep their text in one, so that an
/// error leaks nothing. With a size of zero there is no part.
#[derive(Clone, Copy)]
struct Scratch {
    part: NonNull<u8>,
    size: usize,
}

/// Lua promises an alignment of eight. But the reference happens to give sixteen to a userdata with
/// no user value, so a compiled module may rely on that.
fn padding(size: usize, user_values: u16) -> usize {
    if user_values == 0 && size >= 16 { 8 } else { 0 }
}

impl Nursery<'_> {
    #[inline]
    pub fn userdata(self, size: usize, user_values: u16) -> Result<Gc<Userdata>, OutOfMemory> {
        self.any_userdata(size, user_values, false)
    }

    pub fn scratch(self) -> Result<Gc<Userdata>, OutOfMemory> {
        let userdata = self.any_userdata(size_of::<Scratch>(), 0, true)?;
        // SAFETY: the bytes have room for it.
        unsafe {
            userdata.data().cast::<Scratch>().write(Scratch { part: NonNull::dangling(), size: 0 })
        };
        Ok(userdata)
    }

    #[inline]
    fn any_userdata(
        self,
        size: usize,
        user_values: u16,
        is_scratch: bool,
    ) -> Result<Gc<Userdata>, OutOfMemory> {
        let padding = padding(size, user_values);
        let tail = size.saturating_add(usize::from(user_values) * size_of::<Storage>() + padding);
        let userdata = self.make(Tag::Userdata, tail, |header, tail| Userdata {
            header,
            user_value_count: user_values,
            packed: Cell::new(
                (tail.addr().get() & padding) as u32 + SCRATCH * u32::from(is_scratch),
            ),
            gray_link: None.into(),
            metatable: None.into(),
            size,
        })?;
        for index in 0..user_values.into() {
            // SAFETY: the tail has room for that many.
            unsafe { userdata.tail().add(index).write(Storage::new(Value::NIL)) };
        }
        Ok(userdata)
    }
}

impl Gc<Userdata> {
    #[inline(always)]
    pub fn user_values(&self) -> &[Storage] {
        // SAFETY: the rooting rule; the tail starts with that many.
        unsafe { slice::from_raw_parts(self.tail().as_ptr(), self.user_value_count.into()) }
    }

    /// The host's bytes.
    #[inline(always)]
    pub fn data(self) -> *mut c_void {
        let offset = size_of_val(self.user_values()) + usize::from(self.packed.get() as u8);
        self.tail::<u8>().as_ptr().wrapping_add(offset).cast()
    }

    /// How many bytes are the host's.
    #[inline(always)]
    pub fn size(self) -> usize {
        self.size
    }

    pub fn block_size(self) -> usize {
        size_of::<Userdata>()
            + size_of_val(self.user_values())
            + padding(self.size, self.user_value_count)
            + self.size
    }

    #[inline]
    pub fn is_scratch(self) -> bool {
        self.packed.get() & SCRATCH != 0
    }

    #[inline]
    pub fn is_finalizable(self) -> bool {
        self.packed.get() & FINALIZABLE != 0
    }

    #[inline]
    pub(super) fn set_finalizable(self, is_finalizable: bool) {
        let flag = if is_finalizable { FINALIZABLE } else { 0 };
        self.packed.set(self.packed.get() & !FINALIZABLE | flag);
    }

    /// The bits of its [`Ticket`], or zero.
    pub(super) fn ticket_bits(self) -> u32 {
        self.packed.get() >> TICKET_SHIFT
    }

    pub(super) fn set_ticket_bits(self, bits: u32) {
        self.packed.set(self.packed.get() & ((1 << TICKET_SHIFT) - 1) | bits << TICKET_SHIFT);
    }

    /// Gives a scratch userdata `size` bytes, keeping those it has as far as they fit.
    pub fn resize_scratch(self, memory: &Memory, size: usize) -> Result<NonNull<u8>, OutOfMemory> {
        assert!(self.is_scratch());
        let scratch = self.data().cast::<Scratch>();
        // SAFETY: the bytes of a scratch userdata describe its part.
        unsafe {
            let old = scratch.read();
            let part = match (old.size, size) {
                (0, 0) => old.part,
                (0, _) => memory.allocate_part(size)?,
                (_, 0) => {
                    memory.free_part(old.part, old.size);
                    NonNull::dangling()
                }
                _ => memory.resize_part(old.part, old.size, size)?,
            };
            scratch.write(Scratch { part, size });
            Ok(part)
        }
    }

    /// Frees the part of a scratch userdata.
    #[inline]
    pub fn release_scratch(self, memory: &Memory) {
        if self.is_scratch() {
            // Giving memory back cannot fail.
            let _ = self.resize_scratch(memory, 0);
        }
    }
}
