//! Lua values: an eight-byte payload and a one-byte tag.

use core::cell::Cell;
use core::ffi::{CStr, c_int, c_void};
use core::mem::offset_of;
use core::ptr::{self, NonNull};

use super::{
    Collectable, Gc, LuaClosure, LuaString, NativeClosure, Object, Table, TableRef, Thread,
    Userdata, optimization_barrier,
};
use crate::dialect::DIALECT;
use crate::number::{self, Number};

/// `lua_State`, as C sees it.
#[repr(C)]
pub struct RawState([u8; 0]);

/// `lua_CFunction`.
pub type CFunction = unsafe extern "C" fn(*mut RawState) -> c_int;

/// What a payload or a heap object is. They are ordered so that a test for a group of them, such as
/// all strings or all objects, is one comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
pub enum Tag {
    Nil,
    False,
    True,
    Integer,
    Float,
    LightUserdata,
    /// A C function with no upvalues.
    CFunction,
    /// One of our own library functions: the address of a static record.
    Builtin,
    /// The key of a removed table entry, whose object may be gone. Never the tag of a value.
    DeadKey,
    ShortString,
    LongString,
    Table,
    Userdata,
    LuaClosure,
    NativeClosure,
    Thread,
    Prototype,
    Upvalue,
}

impl Tag {
    #[inline(always)]
    pub fn is_collectable(self) -> bool {
        self >= Self::ShortString
    }

    #[inline(always)]
    pub fn is_string(self) -> bool {
        matches!(self, Self::ShortString | Self::LongString)
    }

    #[inline]
    pub fn type_of(self) -> Type {
        match self {
            Self::Nil | Self::DeadKey | Self::Prototype | Self::Upvalue => Type::Nil,
            Self::False | Self::True => Type::Boolean,
            Self::LightUserdata => Type::LightUserdata,
            Self::Integer | Self::Float => Type::Number,
            Self::ShortString | Self::LongString => Type::String,
            Self::Table => Type::Table,
            Self::CFunction | Self::Builtin | Self::LuaClosure | Self::NativeClosure => {
                Type::Function
            }
            Self::Userdata => Type::Userdata,
            Self::Thread => Type::Thread,
        }
    }

    /// What `lua_Alloc` is told that a new object is. Zero stands for "something else".
    #[inline]
    pub fn allocation_code(self) -> u8 {
        if DIALECT.runtime.tells_allocator_the_type { self.type_of() as u8 } else { 0 }
    }
}

/// A type as scripts see it, numbered as in `lua.h`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Type {
    Nil,
    Boolean,
    LightUserdata,
    Number,
    String,
    Table,
    Function,
    Userdata,
    Thread,
}

impl Type {
    pub const ALL: [Self; 9] = [
        Self::Nil,
        Self::Boolean,
        Self::LightUserdata,
        Self::Number,
        Self::String,
        Self::Table,
        Self::Function,
        Self::Userdata,
        Self::Thread,
    ];

    pub fn name(self) -> &'static CStr {
        match self {
            Self::Nil => c"nil",
            Self::Boolean => c"boolean",
            Self::Number => c"number",
            Self::String => c"string",
            Self::Table => c"table",
            Self::Function => c"function",
            Self::LightUserdata | Self::Userdata => c"userdata",
            Self::Thread => c"thread",
        }
    }
}

/// A Lua value.
///
/// The payload is what the tag says: a number's bits, or an address. That of a boolean is zero, and
/// that of nil is arbitrary. A collectable value is subject to the rooting rule of [`Gc`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Value {
    payload: u64,
    tag: Tag,
}

impl Value {
    pub const NIL: Self = Self { payload: 0, tag: Tag::Nil };

    /// # Safety
    /// The payload is what the tag says.
    #[inline(always)]
    pub const unsafe fn from_parts(payload: u64, tag: Tag) -> Self {
        Self { payload, tag }
    }

    /// An integer even where the dialect has none: the form of a table key.
    #[inline(always)]
    pub const fn exact_integer(integer: i64) -> Self {
        Self { payload: integer as u64, tag: Tag::Integer }
    }

    #[inline(always)]
    pub fn light_userdata(pointer: *const c_void) -> Self {
        Self { payload: pointer.expose_provenance() as u64, tag: Tag::LightUserdata }
    }

    #[inline(always)]
    pub fn c_function(function: CFunction) -> Self {
        Self { payload: (function as *const ()).expose_provenance() as u64, tag: Tag::CFunction }
    }

    #[inline(always)]
    fn object<T: Collectable>(object: Gc<T>, tag: Tag) -> Self {
        Self { payload: object.as_raw().expose_provenance().get() as u64, tag }
    }

    #[inline(always)]
    pub fn tag(self) -> Tag {
        self.tag
    }

    #[inline(always)]
    pub fn payload(self) -> u64 {
        self.payload
    }

    #[inline(always)]
    pub fn pointer<T>(self) -> *mut T {
        ptr::with_exposed_provenance_mut(self.payload as usize)
    }

    #[inline(always)]
    pub fn type_of(self) -> Type {
        self.tag.type_of()
    }

    #[inline(always)]
    pub fn is_nil(self) -> bool {
        self.tag == Tag::Nil
    }

    #[inline(always)]
    pub fn is_truthy(self) -> bool {
        self.tag > Tag::False
    }

    /// The value, unless it is nil.
    #[inline(always)]
    pub fn present(self) -> Option<Self> {
        (!self.is_nil()).then_some(self)
    }

    #[inline(always)]
    pub fn is_lua_function(self) -> bool {
        self.tag == Tag::LuaClosure
    }

    #[inline(always)]
    pub fn is_c_function(self) -> bool {
        matches!(self.tag, Tag::CFunction | Tag::Builtin | Tag::NativeClosure)
    }

    #[inline(always)]
    pub fn is_function(self) -> bool {
        self.is_lua_function() || self.is_c_function()
    }

    #[inline(always)]
    pub fn as_integer(self) -> Option<i64> {
        (DIALECT.has_integers && self.tag == Tag::Integer).then_some(self.payload as i64)
    }

    #[inline(always)]
    pub fn as_float(self) -> Option<f64> {
        (self.tag == Tag::Float).then_some(f64::from_bits(self.payload))
    }

    #[inline(always)]
    pub fn as_number(self) -> Option<Number> {
        self.as_integer().map(Number::Integer).or(self.as_float().map(Number::Float))
    }

    /// The integer that a number is, in the form in which the dialect keeps whole numbers.
    #[inline(always)]
    pub fn as_index(self) -> Option<i64> {
        if DIALECT.has_integers {
            self.as_integer()
        } else {
            number::float_to_integer(self.as_float()?)
        }
    }

    #[inline(always)]
    pub fn as_light_userdata(self) -> Option<*mut c_void> {
        (self.tag == Tag::LightUserdata).then(|| self.pointer())
    }

    #[inline(always)]
    pub fn as_light_c_function(self) -> Option<CFunction> {
        // SAFETY: the payload is what the tag says.
        let function =
            || unsafe { core::mem::transmute::<NonNull<()>, CFunction>(self.non_null()) };
        (self.tag == Tag::CFunction).then(function)
    }

    #[inline(always)]
    fn downcast<T: Collectable>(self, matches: bool) -> Option<Gc<T>> {
        // SAFETY: callers test for a tag of `T`, and the payload is what the tag says.
        matches.then(|| unsafe { Gc::from_raw(self.non_null()) })
    }

    /// # Safety
    /// The payload is the address of an object or a function.
    #[inline(always)]
    pub unsafe fn non_null<T>(self) -> NonNull<T> {
        // The caller's test of the tag must stay a branch, or each `Option` of this costs a second one.
        optimization_barrier();
        // SAFETY: the caller's promise.
        unsafe {
            core::hint::assert_unchecked(!self.pointer::<T>().is_null());
            NonNull::new_unchecked(self.pointer())
        }
    }

    #[inline(always)]
    pub fn as_object(self) -> Option<Object> {
        self.downcast(self.tag.is_collectable())
    }

    #[inline(always)]
    pub fn as_string(self) -> Option<Gc<LuaString>> {
        self.downcast(self.tag.is_string())
    }

    #[inline(always)]
    pub fn as_short_string(self) -> Option<Gc<LuaString>> {
        self.downcast(self.tag == Tag::ShortString)
    }

    #[inline(always)]
    pub fn as_table(self) -> Option<TableRef> {
        self.downcast(self.tag == Tag::Table).map(TableRef::from)
    }

    /// The table that this is, with direct access to its entries.
    ///
    /// # Safety
    /// As for [`TableRef::open`].
    #[inline(always)]
    pub unsafe fn open_table(self) -> Option<Gc<Table>> {
        self.downcast(self.tag == Tag::Table)
    }

    /// The contents of the string that this is.
    #[inline(always)]
    pub fn as_bytes(&self) -> Option<&[u8]> {
        // SAFETY: the bytes are the string's, which lives as long as this value may be used.
        self.as_string().map(|string| unsafe { &*ptr::from_ref(string.bytes()) })
    }

    /// As [`Value::as_bytes`], up to the first zero.
    #[inline]
    pub fn as_c_str(&self) -> Option<&CStr> {
        // SAFETY: as in `as_bytes`.
        self.as_string().map(|string| unsafe { &*ptr::from_ref(string.c_str()) })
    }

    #[inline(always)]
    pub fn as_userdata(self) -> Option<Gc<Userdata>> {
        self.downcast(self.tag == Tag::Userdata)
    }

    /// Where a table or a full userdata has its metatable. One test serves for both.
    #[inline(always)]
    pub fn metatable_field(&self) -> Option<&Cell<Option<Gc<Table>>>> {
        const OFFSET: usize = offset_of!(Userdata, metatable);
        if !matches!(self.tag, Tag::Table | Tag::Userdata) {
            return None;
        }
        // SAFETY: these tags are of objects, which live by the rooting rule. The layout of `Table` is
        // asserted to have the field in the same place.
        Some(unsafe { self.non_null::<u8>().byte_add(OFFSET).cast().as_ref() })
    }

    #[inline(always)]
    pub fn as_lua_closure(self) -> Option<Gc<LuaClosure>> {
        self.downcast(self.tag == Tag::LuaClosure)
    }

    #[inline(always)]
    pub fn as_native_closure(self) -> Option<Gc<NativeClosure>> {
        self.downcast(self.tag == Tag::NativeClosure)
    }

    /// The light C function or the builtin that a native closure runs. Any other value is itself.
    #[inline(always)]
    pub fn without_closure(self) -> Self {
        self.as_native_closure().map_or(self, |closure| closure.function())
    }

    #[inline(always)]
    pub fn as_thread_object(self) -> Option<Gc<Thread>> {
        self.downcast(self.tag == Tag::Thread)
    }

    /// The number that this is, or that this string spells.
    #[inline]
    pub fn to_number(self) -> Option<Number> {
        self.as_number().or_else(|| self.parsed()?.as_number())
    }

    #[inline(never)]
    fn parsed(self) -> Option<Self> {
        number::parse(self.as_string()?.bytes()).map(Self::from)
    }

    #[inline]
    pub fn to_float(self) -> Option<f64> {
        self.to_number().map(Number::to_float)
    }

    /// As `lua_tointegerx`: exact where the dialect has integers, and truncating where it has none.
    #[inline]
    pub fn to_integer(self) -> Option<i64> {
        if DIALECT.has_integers {
            self.as_integer().or_else(|| self.converted_to_integer())
        } else {
            let float = self.to_float()?;
            // What the processor's conversion gives for a number out of range.
            Some(if float.abs() < -(i64::MIN as f64) { float as i64 } else { i64::MIN })
        }
    }

    #[inline(never)]
    fn converted_to_integer(self) -> Option<i64> {
        self.to_number()?.to_integer()
    }

    /// Equality with no metamethod.
    #[inline]
    pub fn raw_equals(self, other: Self) -> bool {
        match (self.as_number(), other.as_number()) {
            (Some(left), Some(right)) => number::equal(left, right),
            _ => self.tag == other.tag && (self.is_nil() || self.is_same_key(other)),
        }
    }

    /// Equality of two table keys with the same tag.
    #[inline]
    pub(super) fn is_same_key(self, other: Self) -> bool {
        let long = |value: Self| value.downcast::<LuaString>(value.tag == Tag::LongString);
        self.payload == other.payload
            || !DIALECT.tables.interns_long_strings
                && long(self)
                    .zip(long(other))
                    .is_some_and(|(left, right)| left.bytes() == right.bytes())
    }

    /// As `lua_rawlen`.
    #[inline]
    pub fn raw_length(self) -> usize {
        if let Some(table) = self.as_table() {
            table.length() as usize
        } else if let Some(string) = self.as_string() {
            string.len()
        } else {
            self.as_userdata().map_or(0, |userdata| userdata.size())
        }
    }
}

impl From<bool> for Value {
    #[inline(always)]
    fn from(boolean: bool) -> Self {
        Self { payload: 0, tag: if boolean { Tag::True } else { Tag::False } }
    }
}

impl From<i64> for Value {
    #[inline(always)]
    fn from(integer: i64) -> Self {
        if DIALECT.has_integers { Self::exact_integer(integer) } else { Self::from(integer as f64) }
    }
}

impl From<f64> for Value {
    #[inline(always)]
    fn from(float: f64) -> Self {
        Self { payload: float.to_bits(), tag: Tag::Float }
    }
}

impl From<Number> for Value {
    #[inline(always)]
    fn from(number: Number) -> Self {
        match number {
            Number::Integer(integer) => integer.into(),
            Number::Float(float) => float.into(),
        }
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    #[inline(always)]
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::NIL, T::into)
    }
}

impl From<Gc<LuaString>> for Value {
    #[inline(always)]
    fn from(string: Gc<LuaString>) -> Self {
        Self::object(string, string.erase().tag)
    }
}

/// Any object, with the tag in its header. Prototypes and upvalues can be anchored this way.
impl From<Object> for Value {
    #[inline(always)]
    fn from(object: Object) -> Self {
        Self::object(object, object.tag)
    }
}

macro_rules! objects_are_values {
    ($($type:ident),*) => {$(
        impl From<Gc<$type>> for Value {
            #[inline(always)]
            fn from(object: Gc<$type>) -> Self {
                Self::object(object, Tag::$type)
            }
        }
    )*};
}
objects_are_values!(Table, Userdata, LuaClosure, NativeClosure, Thread);
