//! Turning the name of a field into a Lua string, without hashing it each time.
//!
//! Hosts and libraries pass the same constant names over and over. So the heap remembers the string
//! that was last made from each address, and a name that still spells that string needs no lookup.

use core::ffi::{CStr, c_char};
use core::marker::PhantomData;
use core::ptr::NonNull;

use super::{Gc, Lua, LuaString, Result};
use crate::object::LONGEST_SHORT_STRING;

/// For a longer name, a call to `strcmp` costs less than a loop over its bytes.
const LONGEST_COMPARED_INLINE: usize = 3;

/// The name of a field.
pub trait Key: Copy {
    /// The name as a short string, if the string that was last made from this address still spells
    /// it.
    #[inline(always)]
    fn recall(self, lua: Lua) -> Option<Gc<LuaString>> {
        let name = self.name_bytes();
        lua.heap()
            .recent_string(name.as_ptr().addr())
            .get()
            .filter(|string| string.has_bytes(name) && (!name.is_empty() || string.is_short()))
    }

    fn name_bytes(&self) -> &[u8];

    /// The name as a string, which is not anchored.
    #[inline(always)]
    fn to_lua_string(self, lua: Lua) -> Result<Gc<LuaString>> {
        self.recall(lua).map_or_else(|| lua.remember(self.name_bytes()), Ok)
    }
}

impl Key for &[u8] {
    #[inline(always)]
    fn name_bytes(&self) -> &[u8] {
        self
    }
}

impl Key for &str {
    #[inline(always)]
    fn name_bytes(&self) -> &[u8] {
        self.as_bytes()
    }
}

impl Key for &CStr {
    #[inline(always)]
    fn name_bytes(&self) -> &[u8] {
        self.to_bytes()
    }
}

/// A C string whose length is not computed unless it is needed.
#[derive(Clone, Copy)]
pub struct CName<'a>(NonNull<c_char>, PhantomData<&'a CStr>);

impl<'a> CName<'a> {
    /// # Safety
    /// `text` is a C string for `'a`.
    #[inline(always)]
    pub unsafe fn from_ptr(text: *const c_char) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { NonNull::new_unchecked(text.cast_mut()) }, PhantomData)
    }

    #[inline]
    pub fn as_c_str(self) -> &'a CStr {
        // SAFETY: the promise of `from_ptr`.
        unsafe { CStr::from_ptr(self.0.as_ptr()) }
    }
}

impl Key for CName<'_> {
    #[inline(always)]
    fn recall(self, lua: Lua) -> Option<Gc<LuaString>> {
        let string = lua.heap().recent_string(self.0.addr().get()).get()?;
        // SAFETY: a remembered short string has no zero before its end. So a shorter name differs from it
        // at its own final zero, and nothing after that is read.
        let matches =
            |(index, &byte): (usize, &u8)| unsafe { self.0.cast::<u8>().add(index).read() } == byte;
        let own = string.short_bytes_with_zero();
        let is_same = if own.len() <= LONGEST_COMPARED_INLINE + 1 {
            string.is_short() && own.iter().enumerate().all(matches)
        } else {
            // SAFETY: both are C strings.
            unsafe { libc::strcmp(self.0.as_ptr(), own.as_ptr().cast()) == 0 }
        };
        is_same.then_some(string)
    }

    #[inline(always)]
    fn name_bytes(&self) -> &[u8] {
        self.as_c_str().to_bytes()
    }
}

impl Lua {
    /// Makes the string of `name`, which is not anchored, and remembers it.
    #[inline(never)]
    pub(super) fn remember(self, name: &[u8]) -> Result<Gc<LuaString>> {
        let is_long = name.len() > LONGEST_SHORT_STRING;
        // Binders name their metatables after C++ types, and those names are long.
        if is_long
            && let Some(recent) = self.heap().recent_string(name.as_ptr().addr()).get()
            && recent.bytes() == name
        {
            return Ok(recent);
        }
        let string = self.allocated(self.heap().string(name))?;
        if is_long || name.iter().all(|&byte| byte != 0) {
            self.heap().recent_string(name.as_ptr().addr()).set(Some(string));
        }
        Ok(string)
    }
}
