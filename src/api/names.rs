//! Fields by name.

use core::ffi::{CStr, c_char};
use core::marker::PhantomData;
use core::ptr::NonNull;

use super::{Gc, Lua, LuaString, Result, TableRef, Unanchored, Value};
use crate::object::{self, LONGEST_SHORT_STRING};

/// For a longer name, a call to `strcmp` costs less than a loop over its bytes.
const LONGEST_COMPARED_IN_LINE: usize = 3;

/// The name of a field.
pub trait Key: Copy {
    /// The name as a string, if it is the one last made from the same address.
    #[inline(always)]
    fn recall(self, lua: Lua) -> Option<Gc<LuaString>> {
        let name = self.name_bytes();
        lua.heap().recent_string(name.as_ptr().addr()).get().filter(|string| string.spells(name))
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

/// A C string that is not measured unless it has to be.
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
        // SAFETY: a remembered string has no zero before its end. So a shorter name differs from it
        // at its own final zero, and nothing after that is read.
        let matches =
            |(index, &byte): (usize, &u8)| unsafe { self.0.cast::<u8>().add(index).read() } == byte;
        let own = string.short_bytes_with_zero();
        let is_same = if own.len() <= LONGEST_COMPARED_IN_LINE + 1 {
            own.iter().enumerate().all(matches)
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
    #[inline(never)]
    fn remember(self, name: &[u8]) -> Result<Gc<LuaString>> {
        let string = self.allocated(self.heap().string(name))?;
        if name.len() <= LONGEST_SHORT_STRING && name.iter().all(|&byte| byte != 0) {
            self.heap().recent_string(name.as_ptr().addr()).set(Some(string));
        }
        Ok(string)
    }

    /// Pushes `object[name]`.
    #[inline(never)]
    pub fn push_field(mut self, object: impl Into<Value>, name: impl Key) -> Result<Value> {
        let object = object.into();
        match name.recall(self).and_then(|key| self.inspect(object).plain_field(key)) {
            Some(value) => Ok(value.push()),
            None => self.push_any_field(object, name.name_bytes()),
        }
    }

    /// [`Lua::push_field`] without its shortcut.
    #[inline(never)]
    pub fn push_any_field(self, object: Value, name: &[u8]) -> Result<Value> {
        let key = name.to_lua_string(self)?.into();
        self.push(key);
        self.push_any_index(object, key).inspect(|_| self.replace(-2))
    }

    /// Pushes the global `name`.
    pub fn push_global(mut self, name: impl Key) -> Result<Value> {
        let globals = self.globals().push();
        self.push_field(globals, name).inspect(|_| self.replace(-2))
    }

    /// Pops a value into the global `name`.
    #[inline(always)]
    pub fn pop_into_global(mut self, name: impl Key) -> Result<()> {
        let value = self.get(-1);
        let globals = self.globals().push_spare();
        self.set_field_in_line(globals, name, value).map(|()| self.discard(2))
    }

    /// Pops a value into `object[name]`.
    #[inline(always)]
    pub fn pop_into(self, object: impl Into<Value>, name: impl Key) -> Result<()> {
        self.set_field(object, name, self.get(-1)).map(|()| self.discard(1))
    }

    /// `object[name] = value`
    #[inline(always)]
    pub fn set_field(
        self,
        object: impl Into<Value>,
        name: impl Key,
        value: impl Into<Value>,
    ) -> Result<()> {
        self.set_field_apart(object.into(), name, value.into())
    }

    #[inline(never)]
    fn set_field_apart(self, object: Value, name: impl Key, value: Value) -> Result<()> {
        self.set_field_in_line(object, name, value)
    }

    /// [`Lua::set_field`], for the few callers whose speed is worth its size.
    #[inline(always)]
    pub fn set_field_in_line(self, object: Value, name: impl Key, value: Value) -> Result<()> {
        match object.as_table().zip(name.recall(self)) {
            Some((table, key)) => self.set_short_field(table, key, value),
            None => self.set_named_field(object, name.name_bytes(), value),
        }
    }

    #[inline(always)]
    fn set_short_field(self, table: TableRef, key: Gc<LuaString>, value: Value) -> Result<()> {
        // SAFETY: nothing that is read from it is kept.
        let open = unsafe { table.open() };
        match open.nodes().find_short_string(key) {
            Some(node) if !node.value().is_nil() => {
                node.set_value(value);
                self.heap().table_barrier(open, value);
                Ok(())
            }
            node => self.set_vacant_field(table, key, value, node.is_some()),
        }
    }

    #[inline(never)]
    fn set_vacant_field(
        self,
        table: TableRef,
        key: Gc<LuaString>,
        value: Value,
        has_node: bool,
    ) -> Result<()> {
        self.push_spare(key);
        if has_node || table.has_metatable() {
            self.assign(table.into(), key.into(), value)?;
        } else {
            self.add_entry(table, object::Key::string(key), value)?;
        }
        self.discard(1);
        Ok(())
    }

    #[inline(never)]
    fn set_named_field(self, object: Value, name: &[u8], value: Value) -> Result<()> {
        let key = self.remember(name)?;
        if let Some(table) = object.as_table().filter(|_| key.is_short()) {
            return self.set_short_field(table, key, value);
        }
        self.push_spare(key);
        self.assign(object, key.into(), value).map(|()| self.discard(1))
    }

    #[inline(always)]
    pub fn raw_field(&mut self, table: TableRef, name: impl Key) -> Result<Unanchored<'_>> {
        match name.recall(*self) {
            Some(key) => Ok(self.inspect(table).get_short_string(key)),
            None => self.remember(name.name_bytes()).map(|key| self.inspect(table).get(key)),
        }
    }

    /// Pushes the field `name` of the metatable of `value`, unless it is nil.
    pub fn push_metafield(mut self, value: Value, name: impl Key) -> Result<Option<Value>> {
        if self.metatable(value).is_none() {
            return Ok(None);
        }
        let key = name.to_lua_string(self)?;
        Ok(self.metatable(value).and_then(|metatable| Some(metatable.get(key).present()?.push())))
    }
}
