//! Checking a function's arguments.

#![forbid(unsafe_code)]

use core::ffi::CStr;
use core::ops::RangeInclusive;

use crate::api::{Error, Event, Gc, Key, Label, Lua, LuaString, Result, TableRef, Type, Value};
use crate::dialect::library::LIBRARY;
use crate::dialect::{DIALECT, Lua53, Lua54, Lua55, since};
use crate::number::float_to_unsigned;
use crate::text::{Message, until_zero};

impl Lua {
    /// `luaL_argerror`
    #[cold]
    pub fn argument_error(self, argument: i32, complaint: impl Message) -> Error {
        self.make_argument_error(argument, &complaint)
    }

    #[cold]
    #[inline(never)]
    fn make_argument_error(self, argument: i32, complaint: &dyn Message) -> Error {
        let complaint = (" (", complaint, ")");
        let Some(frame) = self.frame_at(0) else {
            return self.error(("bad argument #", argument, complaint));
        };
        let called_as = self.frame_name(frame);
        let is_method = called_as.is_some_and(|called_as| called_as.kind == c"method");
        let extra = i32::from(self.frame_extra_arguments(frame));
        let is_extra = since(Lua55) && argument <= extra;
        let argument = if is_extra { argument } else { argument - extra - i32::from(is_method) };
        let loaded_name;
        let name = match called_as {
            Some(called_as) => Some(until_zero(called_as.text)),
            None => match self.push_loaded_name(self.frame_function(frame)) {
                Ok(name) => {
                    loaded_name = name;
                    loaded_name.as_ref().map(Gc::bytes)
                }
                Err(error) => return error,
            },
        };
        let name = name.unwrap_or(b"?");
        if is_method && argument == 0 && !is_extra {
            self.error(("calling '", name, "' on bad self", complaint))
        } else {
            let word = if is_extra { "bad extra argument #" } else { "bad argument #" };
            self.error((word, argument, " to '", name, "'", complaint))
        }
    }

    /// `luaL_argcheck`
    #[inline(always)]
    pub fn check_argument(self, holds: bool, argument: i32, complaint: impl Message) -> Result<()> {
        if holds { Ok(()) } else { Err(self.argument_error(argument, complaint)) }
    }

    /// `luaL_typeerror`
    #[cold]
    pub fn type_error(self, argument: i32, expected: impl Message) -> Error {
        let value = self.try_get(argument);
        let actual = match (self.push_custom_type_name(value.into()), value.map(Value::type_of)) {
            (Some(name), _) => Label::String(name),
            (None, None) => Label::Fixed(c"no value"),
            // Before 5.3 both kinds are just "userdata".
            (None, Some(Type::LightUserdata)) if since(Lua53) => Label::Fixed(c"light userdata"),
            (None, Some(kind)) => Label::Fixed(kind.name()),
        };
        self.argument_error(argument, (expected, " expected, got ", actual))
    }

    /// The error for an argument that has none of several types. Since 5.4 it names the actual
    /// type.
    #[cold]
    pub fn choice_error(self, argument: i32, expected: &str) -> Error {
        if since(Lua54) {
            self.type_error(argument, expected)
        } else {
            self.argument_error(argument, (expected, " expected"))
        }
    }

    /// Pushes the `__name` of a value, if it has one.
    pub(super) fn push_custom_type_name(mut self, value: Value) -> Option<Gc<LuaString>> {
        let name = self.metamethod(value, Event::Name).filter(|_| LIBRARY.has_type_names);
        Some(name?.as_string()?.push())
    }

    /// The numbers of some arguments, for a loop over them. There may be a million, each a long
    /// string, so every turn looks at the interrupt.
    #[inline(always)]
    pub fn each_argument(self, numbers: RangeInclusive<i32>) -> impl Iterator<Item = Result<i32>> {
        (*numbers.start()..numbers.end() + 1)
            .map(move |number| self.check_interrupt().map(|()| number))
    }

    /// `luaL_checkany`
    #[inline(always)]
    pub fn check_any(self, argument: i32) -> Result<Value> {
        self.try_get(argument).ok_or_else(|| self.argument_error(argument, "value expected"))
    }

    /// `luaL_checktype`
    #[inline(always)]
    pub fn check_type(self, argument: i32, expected: Type) -> Result<Value> {
        let value = self.try_get(argument).filter(|value| value.type_of() == expected);
        value.ok_or_else(|| self.type_error(argument, expected.name()))
    }

    #[inline(always)]
    pub fn check_table(self, argument: i32) -> Result<TableRef> {
        self.get(argument).as_table().ok_or_else(|| self.type_error(argument, "table"))
    }

    /// A table, or an explicit nil.
    #[inline]
    pub fn check_table_or_nil(self, argument: i32) -> Result<Option<TableRef>> {
        match self.try_get(argument) {
            Some(value) if value.is_nil() || value.as_table().is_some() => Ok(value.as_table()),
            _ => Err(self.choice_error(argument, "nil or table")),
        }
    }

    /// `luaL_checknumber`
    #[inline(always)]
    pub fn check_float(self, argument: i32) -> Result<f64> {
        self.get(argument).to_float().ok_or_else(|| self.type_error(argument, "number"))
    }

    /// `luaL_checkinteger`
    #[inline(always)]
    pub fn check_integer(self, argument: i32) -> Result<i64> {
        self.get(argument).to_integer().ok_or_else(|| self.integer_error(argument))
    }

    #[cold]
    fn integer_error(self, argument: i32) -> Error {
        match self.get(argument).to_number() {
            Some(_) => self.argument_error(argument, "number has no integer representation"),
            None => self.type_error(argument, "number"),
        }
    }

    /// The low 32 bits of an integer. Without integers a fraction is rounded: `luaL_checkunsigned`.
    #[inline]
    pub fn check_unsigned(self, argument: i32) -> Result<u32> {
        if DIALECT.has_integers {
            Ok(self.check_integer(argument)? as u32)
        } else {
            self.check_float(argument).map(float_to_unsigned)
        }
    }

    /// An integer, cut to a C `int`.
    #[inline]
    pub fn check_int(self, argument: i32) -> Result<i32> {
        Ok(self.check_integer(argument)? as i32)
    }

    /// `luaL_checklstring`: a number becomes a string in its slot.
    #[inline(always)]
    pub fn check_string(self, argument: i32) -> Result<Gc<LuaString>> {
        match self.get(argument).as_string() {
            Some(string) => Ok(string),
            None => self.convert_to_string(argument),
        }
    }

    #[inline(never)]
    fn convert_to_string(self, argument: i32) -> Result<Gc<LuaString>> {
        self.to_string(argument)?.ok_or_else(|| self.type_error(argument, "string"))
    }

    #[inline(always)]
    pub fn check_bytes(&self, argument: i32) -> Result<&[u8]> {
        Ok(self.borrow_argument(self.check_string(argument)?))
    }

    #[inline]
    pub fn check_c_str(&self, argument: i32) -> Result<&CStr> {
        Ok(self.borrow_c_argument(self.check_string(argument)?))
    }

    /// `luaL_opt`: what `check` gives, unless the argument is nil or absent.
    #[inline(always)]
    pub fn optional<T>(
        self,
        argument: i32,
        check: impl FnOnce(Self, i32) -> Result<T>,
    ) -> Result<Option<T>> {
        if self.get(argument).is_nil() { Ok(None) } else { check(self, argument).map(Some) }
    }

    #[inline(always)]
    pub fn opt_float(self, argument: i32, default: f64) -> Result<f64> {
        Ok(self.optional(argument, Self::check_float)?.unwrap_or(default))
    }

    #[inline(always)]
    pub fn opt_integer(self, argument: i32, default: i64) -> Result<i64> {
        Ok(self.optional(argument, Self::check_integer)?.unwrap_or(default))
    }

    #[inline]
    pub fn opt_int(self, argument: i32, default: i32) -> Result<i32> {
        Ok(self.optional(argument, Self::check_int)?.unwrap_or(default))
    }

    #[inline(always)]
    pub fn opt_bytes<'a>(&'a self, argument: i32, default: &'a [u8]) -> Result<&'a [u8]> {
        if self.get(argument).is_nil() { Ok(default) } else { self.check_bytes(argument) }
    }

    pub fn opt_c_str(&self, argument: i32) -> Result<Option<&CStr>> {
        self.optional(argument, |_, argument| self.check_c_str(argument))
    }

    /// `luaL_checkoption`: the meaning of the name that the argument, or else `default`, gives.
    pub fn check_option<'a, T>(
        self,
        argument: i32,
        default: Option<&[u8]>,
        options: impl IntoIterator<Item = (&'a [u8], T)>,
    ) -> Result<T> {
        let name = until_zero(match default {
            Some(default) => self.opt_bytes(argument, default)?,
            None => self.check_bytes(argument)?,
        });
        let meaning =
            options.into_iter().find_map(|(option, meaning)| (option == name).then_some(meaning));
        meaning.ok_or_else(|| self.argument_error(argument, ("invalid option '", name, "'")))
    }

    /// [`Lua::check_option`] over a list.
    pub fn check_choice<T: Copy>(
        self,
        argument: i32,
        default: Option<&str>,
        options: &[(&str, T)],
    ) -> Result<T> {
        let options = options.iter().map(|&(name, meaning)| (name.as_bytes(), meaning));
        self.check_option(argument, default.map(str::as_bytes), options)
    }

    /// `luaL_testudata`: the userdata at `index`, if it has the metatable registered as `name`. A
    /// light one has the metatable of its type.
    #[inline]
    pub fn test_userdata(mut self, index: i32, name: impl Key) -> Result<Option<Value>> {
        let value = self.get(index);
        if !matches!(value.type_of(), Type::Userdata | Type::LightUserdata) {
            return Ok(None);
        }
        let Some(expected) = self.named_metatable(name)? else { return Ok(None) };
        let actual = expected.beside(value).metatable();
        Ok(actual.filter(|actual| actual.is_same_as(expected)).map(|_| value))
    }

    /// `luaL_checkudata`
    #[inline]
    pub fn check_userdata(self, argument: i32, name: &CStr) -> Result<Value> {
        self.test_userdata(argument, name)?.ok_or_else(|| self.type_error(argument, name))
    }

    /// `luaL_checkstack`
    #[inline]
    pub fn check_stack(self, slots: usize, purpose: impl Message) -> Result<()> {
        if self.reserve(slots) {
            Ok(())
        } else {
            Err(self.error(("stack overflow (", purpose, ")")))
        }
    }
}
