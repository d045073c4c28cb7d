//! The types of the exports' parameters. Most can only come from a C caller, so their invariants
//! are what the manual requires of that caller.

use core::ffi::{CStr, c_char, c_int};
use core::marker::PhantomData;
use core::ptr::{self, NonNull};
use core::slice;

use crate::api::{CName, Gc, Lua, LuaString, RawState, Result, TableRef, Type, Value};
use crate::sys::abort_with;

pub type lua_Integer = i64;
pub type lua_Number = f64;

/// `LUA_TNONE`
const NO_TYPE: c_int = -1;

/// `lua_State *`: a live thread.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct State(NonNull<RawState>);

impl State {
    #[inline(always)]
    pub fn lua(self) -> Lua {
        // SAFETY: the type's invariant.
        unsafe { Lua::from_raw(self.0.as_ptr()) }
    }

    /// Stops if the thread belongs to another copy of Lua. The calls with which a module opens make
    /// this check in every build.
    #[inline(always)]
    pub(super) fn ours(self) -> Self {
        // SAFETY: it is a live thread of some Lua.
        if unsafe { Lua::is_ours(self.0.as_ptr()) } { self } else { refuse_foreign_state() }
    }
}

impl Lua {
    /// The value of `outcome`, which an export has just got from this thread. An error leaves the
    /// export by a jump, as the manual says.
    #[inline(always)]
    pub(super) fn or_raise<T>(self, outcome: Result<T>) -> T {
        // SAFETY: exports keep no error across a call and own nothing that needs `Drop`, and their
        // callers expect the jump.
        unsafe { self.unwrap_or_raise(outcome) }
    }
}

#[cold]
#[inline(never)]
fn refuse_foreign_state() -> ! {
    abort_with(
        "Perigee: this lua_State was not created by Perigee. The process has two copies of Lua: \
         most likely the host has its own, and a module is linked to liblua. \
         Link the module to no Lua, or link the host to the same one.",
    )
}

impl From<Lua> for State {
    #[inline(always)]
    fn from(lua: Lua) -> Self {
        // SAFETY: a thread's address is not null.
        Self(unsafe { NonNull::new_unchecked(lua.as_raw()) })
    }
}

/// `const char *`: a string that ends with a zero, and is valid for the call. Where the manual
/// allows null, it is an `Option<Text>`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Text<'call>(NonNull<c_char>, PhantomData<&'call CStr>);

impl<'call> Text<'call> {
    #[inline(always)]
    pub fn name(self) -> CName<'call> {
        // SAFETY: the type's invariant.
        unsafe { CName::from_ptr(self.0.as_ptr()) }
    }

    #[inline(always)]
    pub fn c_str(self) -> &'call CStr {
        self.name().as_c_str()
    }

    #[inline(always)]
    pub fn bytes(self) -> &'call [u8] {
        self.c_str().to_bytes()
    }

    /// The bytes in turn, which for a few costs less than measuring them first.
    #[inline(always)]
    pub fn each_byte(self) -> impl Iterator<Item = u8> {
        let mut next = self.0.cast::<u8>();
        // SAFETY: the type's invariant; `next` never passes the final zero.
        core::iter::from_fn(move || unsafe {
            Some(next.read()).filter(|&byte| byte != 0).inspect(|_| next = next.add(1))
        })
    }
}

/// `const char *`: the start of as many bytes as the next argument says. For none it may be null.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Bytes(*const c_char);

impl Bytes {
    /// # Safety
    /// `length` is the one that came with the pointer.
    #[inline(always)]
    pub unsafe fn with_length<'call>(self, length: usize) -> &'call [u8] {
        let start = NonNull::new(self.0.cast_mut()).unwrap_or(NonNull::dangling());
        // SAFETY: the type's invariant.
        unsafe { slice::from_raw_parts(start.as_ptr().cast(), length) }
    }

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }
}

/// A place for a further result, or null if the caller does not want it.
#[repr(transparent)]
pub struct Out<T>(*mut T);

impl<T> Out<T> {
    #[inline(always)]
    pub fn set(self, value: T) {
        if !self.0.is_null() {
            // SAFETY: the type's invariant.
            unsafe { self.0.write(value) }
        }
    }
}

/// The bytes of an anchored string, for C, with their count in `length`.
#[inline(always)]
pub fn lend(string: Gc<LuaString>, length: Out<usize>) -> *const c_char {
    length.set(string.len());
    start_of(string)
}

#[inline(always)]
pub fn start_of(string: Gc<LuaString>) -> *const c_char {
    string.address_for_host().as_ptr().cast()
}

pub fn or_null(text: Option<&CStr>) -> *const c_char {
    text.map_or(ptr::null(), CStr::as_ptr)
}

/// A count or a size, where a negative one means none.
#[inline(always)]
pub fn unsigned(count: c_int) -> usize {
    count.max(0) as usize
}

/// A value that the manual requires to be a table.
#[inline(always)]
pub fn table(value: Value) -> TableRef {
    value.as_table().unwrap_or_else(|| misuse())
}

/// Aborts, for a wrong argument with which going on would corrupt memory.
#[cold]
#[inline(never)]
pub fn misuse() -> ! {
    abort_with("Perigee: a call to the Lua API had a wrong argument. The checked build names it.")
}

/// What a getter returns: the type of the value that it pushed, or before 5.3 nothing.
#[cfg(since = "5.3")]
pub type PushedType = c_int;
#[cfg(not(since = "5.3"))]
pub type PushedType = ();

#[inline(always)]
pub fn pushed_type(_value: Value) -> PushedType {
    #[cfg(since = "5.3")]
    return _value.type_of() as c_int;
}

/// What pushing a string returns: its bytes, or in 5.1 nothing.
#[cfg(since = "5.2")]
pub type PushedText = *const c_char;
#[cfg(abi = "5.1")]
pub type PushedText = ();

#[inline(always)]
pub fn pushed_text(_string: Option<Gc<LuaString>>) -> PushedText {
    #[cfg(since = "5.2")]
    return _string.map_or(ptr::null(), start_of);
}

/// The key of `lua_rawgeti` and `lua_rawseti`, and the result of `luaL_len`.
#[cfg(since = "5.3")]
pub type ArrayKey = lua_Integer;
#[cfg(not(since = "5.3"))]
pub type ArrayKey = c_int;

/// What `lua_type` gives.
#[inline(always)]
pub fn type_code(value: Option<Value>) -> c_int {
    value.map_or(NO_TYPE, |value| value.type_of() as c_int)
}

/// What `lua_typename` gives.
pub fn type_name(code: c_int) -> &'static CStr {
    Type::ALL.get(code as usize).map_or(c"no value", |kind| kind.name())
}

/// An item of a [`List`].
pub trait Named<'call>: Copy {
    fn name(self) -> Option<Text<'call>>;
}

impl<'call> Named<'call> for Option<Text<'call>> {
    fn name(self) -> Self {
        self
    }
}

/// An array that ends with the first item that has no name, and is valid for the call.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct List<T>(NonNull<T>);

impl<'call, T: Named<'call>> List<T> {
    pub fn named_items(self) -> impl Iterator<Item = (Text<'call>, T)> {
        // SAFETY: the type's invariant; nothing is read after the item that ends the list.
        let items = (0..).map(move |index| unsafe { self.0.add(index).read() });
        items.map_while(|item| Some((item.name()?, item))).fuse()
    }
}
