//! The buffer of 5.1: the newest bytes are in the struct, and earlier ones in strings on the stack.
//!
//! Each of those strings is more than twice as long as the one above it. So they are few, and a
//! byte is copied a number of times that is logarithmic in the length of the result.

use core::cell::{Cell, UnsafeCell};
use core::ffi::{c_char, c_int};
use core::mem::MaybeUninit;
use core::ptr::NonNull;
use core::slice;

use crate::api::Lua;
use crate::capi::types::State;
use crate::object::copy_bytes;

const INLINE_SIZE: usize = libc::BUFSIZ as usize;

/// `buffer` is written up to `p`, and the top `lvl` values of the stack come before it.
#[repr(C)]
pub struct luaL_Buffer {
    pub p: Cell<NonNull<u8>>,
    pub lvl: Cell<c_int>,
    pub L: Cell<State>,
    pub buffer: UnsafeCell<[MaybeUninit<u8>; INLINE_SIZE]>,
}

impl luaL_Buffer {
    #[inline(always)]
    pub(super) fn start(&self, lua: Lua) {
        self.p.set(self.first_byte());
        self.lvl.set(0);
        self.L.set(lua.into());
    }

    pub(super) fn state(&self) -> State {
        self.L.get()
    }

    /// Whether the strings seem to be on top of the stack.
    pub(super) fn is_on_top(&self) -> bool {
        let (lua, count) = (self.state().lua(), self.lvl.get());
        count <= lua.top() && (1..=count).all(|depth| lua.get(-depth).as_string().is_some())
    }

    #[inline(always)]
    fn first_byte(&self) -> NonNull<u8> {
        NonNull::from(&self.buffer).cast()
    }

    #[inline(always)]
    fn bytes(&self) -> &[u8] {
        let start = self.first_byte();
        // SAFETY: the type's invariant.
        unsafe { slice::from_raw_parts(start.as_ptr(), self.p.get().offset_from_unsigned(start)) }
    }

    /// Adds `bytes` to those in the struct, if they fit.
    #[inline(always)]
    fn add_inline(&self, bytes: &[u8]) -> bool {
        let fits = bytes.len() <= INLINE_SIZE - self.bytes().len();
        if fits {
            // SAFETY: there is room, and it is not part of `bytes`.
            unsafe { copy_bytes(bytes, self.p.replace(self.p.get().add(bytes.len()))) };
        }
        fits
    }

    /// Moves the bytes in the struct to a new string on top of the stack.
    fn push_inline(&self) {
        let lua = self.state().lua();
        lua.or_raise(lua.push_bytes(self.bytes()));
        self.p.set(self.first_byte());
    }

    /// Makes the top `count` strings of the stack part of the buffer. It joins them, and any
    /// shorter ones below them, so that the lengths keep doubling.
    fn absorb_strings(&self, count: c_int) {
        let lua = self.state().lua();
        let (total, mut joined) = (self.lvl.get() + count, count);
        let length_at = |depth: c_int| lua.get(-depth).raw_length();
        let mut length: usize = (1..=count).map(length_at).sum();
        while joined < total && length_at(joined + 1) <= 2 * length {
            joined += 1;
            length += length_at(joined);
        }
        lua.or_raise(lua.concatenate(joined as usize));
        self.lvl.set(total - joined + 1);
        lua.or_raise(lua.check_stack(2, "buffer"));
    }

    #[inline(always)]
    pub(super) fn add(&self, bytes: &[u8]) {
        if !self.add_inline(bytes) {
            self.add_as_string(bytes);
        }
    }

    #[cold]
    #[inline(never)]
    fn add_as_string(&self, bytes: &[u8]) {
        let lua = self.state().lua();
        self.push_inline();
        lua.or_raise(lua.push_bytes(bytes));
        self.absorb_strings(2);
    }

    /// Adds `bytes`, which are those of the string on top of the stack, and pops that.
    pub(super) fn add_top(&self, bytes: &[u8]) {
        let lua = self.state().lua();
        if self.add_inline(bytes) {
            return lua.discard(1);
        }
        self.push_inline();
        lua.insert(-2);
        self.absorb_strings(2);
    }

    pub(super) fn finish(&self) {
        let lua = self.state().lua();
        self.push_inline();
        lua.or_raise(lua.concatenate(self.lvl.replace(1) as usize + 1));
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn luaL_prepbuffer(buffer: &luaL_Buffer) -> *mut c_char {
    if !buffer.bytes().is_empty() {
        buffer.push_inline();
        buffer.absorb_strings(1);
    }
    buffer.first_byte().as_ptr().cast()
}
