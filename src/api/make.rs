//! Making objects. Each function pushes its object, and then lets the collector run if it is due.

use core::ffi::{CStr, c_void};

use super::{Builtin, CFunction, Gc, Key, Lua, LuaString, Result, TableRef, Type, Userdata, Value};
use crate::dialect::{DIALECT, Lua54, before};
use crate::memory::OutOfMemory;
use crate::object::{Loan, StringWriter};
use crate::text::Message;

impl Lua {
    #[inline(always)]
    fn push_new<T: Into<Value> + Copy>(
        self,
        object: core::result::Result<T, OutOfMemory>,
    ) -> Result<T> {
        self.push_at_safe_point(self.allocated(object)?)
    }

    #[inline(always)]
    fn push_at_safe_point<T: Into<Value> + Copy>(self, object: T) -> Result<T> {
        self.push(object);
        self.collect_if_due().map(|()| object)
    }

    #[inline]
    pub fn push_bytes(self, bytes: &[u8]) -> Result<Gc<LuaString>> {
        self.push_new(self.heap().string(bytes))
    }

    /// A string that uses the host's bytes in place: `lua_pushexternalstring`.
    pub fn push_external_string(self, loan: Loan) -> Result<Gc<LuaString>> {
        self.push_new(self.heap().external_string(loan))
    }

    #[inline]
    pub fn push_c_str(self, text: &CStr) -> Result<Gc<LuaString>> {
        self.push_name(text)
    }

    /// As [`Lua::push_bytes`], for text that is likely to come again from the same address.
    #[inline]
    pub fn push_name(self, name: impl Key) -> Result<Gc<LuaString>> {
        self.push_at_safe_point(name.to_lua_string(self)?)
    }

    /// The name of a type, if [`Lua::push_type_name`] has been asked for it.
    #[inline(always)]
    pub fn known_type_name(self, kind: Type) -> Option<Gc<LuaString>> {
        self.heap().roots.type_names[kind as usize].get()
    }

    pub fn push_type_name(self, kind: Type) -> Result<()> {
        self.push_name(kind.name())
            .map(|name| self.heap().roots.type_names[kind as usize].set(Some(name)))
    }

    pub fn push_message(self, message: impl Message) -> Result<Gc<LuaString>> {
        self.push_at_safe_point(self.render(&message)?)
    }

    /// A string of `length` bytes, which `fill` writes without touching the state.
    #[inline]
    pub fn push_string_with(
        self,
        length: usize,
        fill: impl FnOnce(&mut StringWriter),
    ) -> Result<Gc<LuaString>> {
        let string = self.allocate_as_buffer(length, || self.heap().string_with(length, fill))?;
        self.push_new(Ok(string))?;
        self.collect_for_built_string(length).map(|()| string)
    }

    /// The string at `index`. A number there is replaced by its text: `lua_tolstring`.
    #[inline(always)]
    pub fn to_string(self, index: i32) -> Result<Option<Gc<LuaString>>> {
        self.get(index)
            .as_string()
            .map_or_else(|| self.convert_in_place(index), |string| Ok(Some(string)))
    }

    #[inline(never)]
    fn convert_in_place(self, index: i32) -> Result<Option<Gc<LuaString>>> {
        let Some(number) = self.get(index).as_number() else { return Ok(None) };
        let string = self.number_to_string(number)?;
        self.set(index, string);
        self.collect_if_due().map(|()| Some(string))
    }

    /// A table with an array part of `array_size` and room for `entries` other keys.
    #[inline]
    pub fn push_table(self, array_size: usize, entries: usize) -> Result<TableRef> {
        let nursery = self.heap().nursery();
        self.push_new(if array_size == 0 && entries == 0 {
            nursery.empty_table()
        } else {
            nursery.table(array_size, entries)
        })
        .map(TableRef::from)
    }

    /// A userdata with uninitialised bytes. Older dialects fix the number of user values.
    #[inline]
    pub fn push_userdata(self, size: usize, user_values: usize) -> Result<Gc<Userdata>> {
        let count =
            DIALECT.runtime.fixed_user_values.unwrap_or(user_values.min(u16::MAX.into()) as u16);
        if DIALECT.runtime.finalizes_userdata_once {
            self.allocated(self.heap().reserve_finalizers(1))?;
        }
        let userdata = self.allocated(self.heap().nursery().userdata(size, count))?;
        if DIALECT.runtime.finalizes_userdata_once {
            self.arrange_finalization(userdata.erase());
        }
        if DIALECT.has_environments {
            self.set_user_value(userdata, 1, self.current_environment().into());
        }
        self.push_at_safe_point(userdata)
    }

    /// Replaces the top `upvalues` values by a closure of them: `lua_pushcclosure`.
    #[inline]
    pub fn push_c_closure(self, function: CFunction, upvalues: usize) -> Result<()> {
        self.push_function(Value::c_function(function), upvalues)
    }

    /// Replaces the top `upvalues` values by a closure of them.
    #[inline]
    pub fn push_builtin_closure(self, builtin: &'static Builtin, upvalues: usize) -> Result<()> {
        self.push_function(builtin.into(), upvalues)
    }

    /// Replaces the top `upvalues` values by a closure of them over a light C function or a
    /// builtin. With no upvalues no closure is made, unless the function must have an environment.
    #[inline(always)]
    pub fn push_function(self, function: Value, upvalues: usize) -> Result<()> {
        if upvalues == 0 && !DIALECT.has_environments {
            self.push(function);
            return Ok(());
        }
        self.push_closure(function, upvalues)
    }

    #[inline(never)]
    fn push_closure(self, function: Value, upvalues: usize) -> Result<()> {
        let (first, count) = (self.top_slot().below(upvalues), upvalues.min(u8::MAX.into()) as u8);
        let closure = self.allocated(self.heap().nursery().native_closure(
            function,
            first,
            count,
            self.current_environment(),
        ))?;
        self.set_top_slot(first);
        self.push_at_safe_point(closure).map(drop)
    }

    /// `lua_tocfunction`.
    pub fn to_c_function(self, value: Value) -> Option<CFunction> {
        let function = value.without_closure();
        function.as_builtin().map(Builtin::entry).or(function.as_light_c_function())
    }
}

impl Value {
    /// `lua_topointer`.
    pub fn address(self) -> *const c_void {
        if let Some(userdata) = self.as_userdata() {
            userdata.data()
        } else if let Some(thread) = self.as_thread() {
            thread.as_raw().cast()
        } else if let Some(builtin) = self.as_builtin() {
            builtin.entry() as *const _
        } else if self.as_string().is_some() && before(Lua54) {
            core::ptr::null()
        } else if self.as_object().is_some()
            || self.is_c_function()
            || self.as_light_userdata().is_some()
        {
            self.pointer()
        } else {
            core::ptr::null()
        }
    }
}
