//! Fields by name, and what else objects hold: user values and environments.

use core::ffi::{CStr, c_char};
use core::marker::PhantomData;
use core::ptr::NonNull;

use super::{ArrayView, Gc, Lua, LuaString, Result, Table, Userdata, Value};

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

    /// `object[name]`, if that needs no new string, no metamethod and no call.
    #[inline(always)]
    pub fn field_at_hand(self, object: Value, name: impl Key) -> Option<Value> {
        let table = object.as_table()?;
        let value = table.get_short_string(name.recall(self)?);
        (!value.is_nil() || table.metatable().is_none()).then_some(value)
    }

    /// `object[name]`
    #[inline(never)]
    pub fn field(self, object: Value, name: impl Key) -> Result<Value> {
        self.field_at_hand(object, name)
            .map_or_else(|| self.named_field(object, name.name_bytes()), Ok)
    }

    #[inline(never)]
    fn named_field(self, object: Value, name: &[u8]) -> Result<Value> {
        let key = name.to_lua_string(self)?.into();
        self.push(key);
        self.index_generally(object, key).inspect(|_| _ = self.pop())
    }

    /// `object[name] = value`. The value need not be anchored.
    #[inline(always)]
    pub fn set_field(self, object: Value, name: impl Key, value: impl Into<Value>) -> Result<()> {
        self.set_field_apart(object, name, value.into())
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
    fn set_short_field(self, table: Gc<Table>, key: Gc<LuaString>, value: Value) -> Result<()> {
        match table.nodes().find_short_string(key) {
            Some(node) if !node.value().is_nil() => {
                node.set_value(value);
                self.heap().table_barrier(table, value);
                Ok(())
            }
            node => self.set_vacant_field(table, key, value, node.is_some()),
        }
    }

    #[inline(never)]
    fn set_vacant_field(
        self,
        table: Gc<Table>,
        key: Gc<LuaString>,
        value: Value,
        has_node: bool,
    ) -> Result<()> {
        self.push_spare(key);
        self.push_spare(value);
        if has_node || table.metatable().is_some() {
            self.assign(table.into(), key.into(), value)?;
        } else {
            self.add_entry(table, object::Key::string(key), value)?;
        }
        self.set_top_slot(self.top_slot().below(2));
        Ok(())
    }

    #[inline(never)]
    fn set_named_field(self, object: Value, name: &[u8], value: Value) -> Result<()> {
        self.push(value);
        let key = self.remember(name)?;
        if let Some(table) = object.as_table().filter(|_| key.is_short()) {
            self.pop();
            return self.set_short_field(table, key, value);
        }
        self.push(key);
        self.assign(object, key.into(), value)?;
        self.set_top_slot(self.top_slot().below(2));
        Ok(())
    }

    #[inline(always)]
    pub fn raw_field(self, table: Gc<Table>, name: impl Key) -> Result<Value> {
        match name.recall(self) {
            Some(key) => Ok(table.get_short_string(key)),
            None => self.remember(name.name_bytes()).map(|key| table.get_string(key)),
        }
    }

    /// The field `name` of the metatable of `value`, or nil.
    pub fn metafield(self, value: Value, name: impl Key) -> Result<Value> {
        self.metatable(value).map_or(Ok(Value::NIL), |metatable| self.raw_field(metatable, name))
    }

    /// The array part of a table that has no metatable. Its values may be rearranged until the next
    /// allocation or call; storing any other needs [`Lua::raw_set_integer`].
    #[inline(always)]
    pub fn plain_array(self, value: Value) -> Option<ArrayView> {
        let table = value.as_table().filter(|table| table.metatable().is_none())?;
        self.heap().prepare_to_rearrange(table);
        Some(table.array())
    }

    /// Sets user value `n`, counting from one, if there is one.
    #[inline]
    pub fn set_user_value(self, userdata: Gc<Userdata>, n: usize, value: Value) -> bool {
        let Some(place) = userdata.user_values().get(n.wrapping_sub(1)) else { return false };
        place.set(value);
        self.heap().barrier(userdata, value);
        true
    }

    /// `lua_getfenv`, for a value that has an environment.
    pub fn environment(self, value: Value) -> Option<Value> {
        if let Some(userdata) = value.as_userdata() {
            return userdata.user_value(1);
        }
        let own = value.as_lua_closure().map(|closure| closure.environment.get());
        let own = own.or(value.as_native_closure().map(|closure| closure.environment.get()));
        let own = own.or(value.as_thread().map(|other| other.thread.environment.get()));
        let given = || self.registry().get(value).present().unwrap_or(self.main_thread().globals());
        own.map(Value::from).or_else(|| value.is_c_function().then(given))
    }

    /// `lua_setfenv`, both being anchored. Says whether `value` can have an environment. A library
    /// function is no object, so the registry holds its environment.
    pub fn give_environment(self, value: Value, environment: Gc<Table>) -> Result<bool> {
        if value.as_builtin().is_some() {
            return self.raw_set(self.registry(), value, environment.into()).map(|()| true);
        }
        Ok(self.set_environment(value, environment))
    }

    /// Says whether `value` is an object that has an environment.
    pub fn set_environment(self, value: Value, environment: Gc<Table>) -> bool {
        if let Some(userdata) = value.as_userdata() {
            return self.set_user_value(userdata, 1, environment.into());
        } else if let Some(closure) = value.as_lua_closure() {
            closure.environment.set(Some(environment));
        } else if let Some(closure) = value.as_native_closure() {
            closure.environment.set(Some(environment));
        } else if let Some(other) = value.as_thread() {
            other.thread.environment.set(Some(environment));
        } else {
            return false;
        }
        value.as_object().inspect(|&owner| self.heap().barrier(owner, environment.into()));
        true
    }
}
