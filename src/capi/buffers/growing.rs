//! The buffer of 5.2 and later: its bytes are in the struct, and then in a scratch userdata.
//!
//! Since 5.4 the scratch's slot is on the stack from the start. Before that it is pushed when needed.

use core::cell::{Cell, UnsafeCell};
use core::ffi::{c_char, c_int};
use core::mem::MaybeUninit;
use core::ptr::NonNull;
use core::slice;

use crate::api::{Lua, Value};
use crate::capi::types::State;
use crate::object::copy_bytes;
#[cfg(since = "5.4")]
use crate::{api::auxiliary::Replaced, capi::types::Text, text::Message};

#[cfg(since = "5.4")]
const INLINE_SIZE: usize = 1024;
#[cfg(abi = "5.3")]
const INLINE_SIZE: usize = 8192;
#[cfg(abi = "5.2")]
const INLINE_SIZE: usize = libc::BUFSIZ as usize;

const HAS_SLOT_FROM_START: bool = cfg!(since = "5.4");

/// `b` has room for `size` bytes, of which `n` are written.
#[repr(C)]
pub struct luaL_Buffer {
    pub b: Cell<NonNull<u8>>,
    pub size: Cell<usize>,
    pub n: Cell<usize>,
    pub L: Cell<State>,
    pub init: UnsafeCell<[MaybeUninit<u8>; INLINE_SIZE]>,
}

impl luaL_Buffer {
    #[inline(always)]
    pub(super) fn start(&self, lua: Lua) {
        self.b.set(NonNull::from(&self.init).cast());
        self.size.set(INLINE_SIZE);
        self.n.set(0);
        self.L.set(lua.into());
        if HAS_SLOT_FROM_START {
            lua.push(Value::light_userdata(core::ptr::from_ref(self).cast()));
        }
    }

    pub(super) fn state(&self) -> State {
        self.L.get()
    }

    fn has_scratch(&self) -> bool {
        self.b.get() != NonNull::from(&self.init).cast()
    }

    fn has_slot(&self) -> bool {
        HAS_SLOT_FROM_START || self.has_scratch()
    }

    /// Whether the buffer's slot, if it has one, seems to be on top of the stack.
    pub(super) fn is_on_top(&self) -> bool {
        let lua = self.state().lua();
        let is_slot =
            |value: Value| value.as_userdata().is_some() || value.as_light_userdata().is_some();
        !self.has_slot() || (lua.top() > 0 && is_slot(lua.get(-1)))
    }

    fn bytes(&self) -> &[u8] {
        // SAFETY: the type's invariant.
        unsafe { slice::from_raw_parts(self.b.get().as_ptr(), self.n.get()) }
    }

    #[inline(always)]
    fn has_room(&self, count: usize) -> bool {
        self.size.get() - self.n.get() >= count
    }

    #[inline(always)]
    fn end(&self) -> NonNull<u8> {
        // SAFETY: the type's invariant.
        unsafe { self.b.get().add(self.n.get()) }
    }

    /// The address of room for `count` more bytes. The buffer's slot is, or will be, at `slot`.
    #[inline(always)]
    fn reserve(&self, count: usize, slot: c_int) -> NonNull<u8> {
        if self.has_room(count) { self.end() } else { self.grow(count, slot) }
    }

    #[cold]
    #[inline(never)]
    fn grow(&self, count: usize, slot: c_int) -> NonNull<u8> {
        let lua = self.state().lua();
        let complaint =
            if cfg!(since = "5.5") { "resulting string too large" } else { "buffer too large" };
        let needed = self.n.get().checked_add(count).ok_or_else(|| lua.error(complaint));
        let size = lua.or_raise(needed).max(2 * self.size.get());
        if !self.has_slot() {
            lua.push(Value::NIL);
            lua.insert(slot);
        }
        let scratch = lua.or_raise(lua.grow_scratch(slot, size));
        if !self.has_scratch() {
            // SAFETY: the scratch has room for more than the inline bytes.
            unsafe { copy_bytes(self.bytes(), scratch) };
        }
        self.b.set(scratch);
        self.size.set(size);
        self.end()
    }

    #[inline(always)]
    fn add_with_slot_at(&self, bytes: &[u8], slot: c_int) {
        let room = self.reserve(bytes.len(), slot);
        self.n.set(self.n.get() + bytes.len());
        // SAFETY: the room is reserved, and is not part of `bytes`.
        unsafe { copy_bytes(bytes, room) };
    }

    #[inline(always)]
    pub(super) fn add(&self, bytes: &[u8]) {
        self.add_with_slot_at(bytes, -1);
    }

    /// Adds `bytes`, which are those of the string on top of the stack, and pops that.
    pub(super) fn add_top(&self, bytes: &[u8]) {
        self.add_with_slot_at(bytes, -2);
        self.state().lua().discard(1);
    }

    pub(super) fn finish(&self) {
        let lua = self.state().lua();
        let string = lua.or_raise(lua.push_bytes(self.bytes()));
        if self.has_scratch() {
            lua.release_scratch(-2);
        }
        if self.has_slot() {
            lua.set(-2, string);
            lua.discard(1);
        }
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn luaL_prepbuffsize(buffer: &luaL_Buffer, size: usize) -> *mut c_char {
    buffer.reserve(size, -1).as_ptr().cast()
}

#[unsafe(no_mangle)]
pub extern "C" fn luaL_buffinitsize(
    state: State,
    buffer: &luaL_Buffer,
    size: usize,
) -> *mut c_char {
    buffer.start(enter!(state, room(HAS_SLOT_FROM_START.into())));
    buffer.reserve(size, -1).as_ptr().cast()
}

#[unsafe(no_mangle)]
pub extern "C" fn luaL_pushresultsize(buffer: &luaL_Buffer, size: usize) {
    enter!(buffer.state(), holds(buffer.has_room(size), "the size is more than was prepared"));
    buffer.n.set(buffer.n.get() + size);
    buffer.finish();
}

#[cfg(since = "5.4")]
#[unsafe(no_mangle)]
pub extern "C" fn luaL_addgsub(buffer: &luaL_Buffer, text: Text, from: Text, to: Text) {
    let replaced = Replaced { text: text.bytes(), pattern: from.bytes(), replacement: to.bytes() };
    replaced.write(&mut |piece| buffer.add(piece));
}
