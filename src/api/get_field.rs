//! Reading fields by name.

#![forbid(unsafe_code)]

use super::{Key, Lua, Result, TableRef, Unanchored, Value};

impl Lua {
    /// Pushes `object[name]`.
    #[inline(never)]
    pub fn push_field(mut self, object: impl Into<Value>, name: impl Key) -> Result<Value> {
        let object = object.into();
        match name.recall(self).and_then(|key| self.inspect(object).plain_field(key)) {
            Some(value) => Ok(value.push()),
            None => self.push_any_field(object, name.name_bytes()),
        }
    }

    /// [`Lua::push_field`] for any object and any name, with metamethods.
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

    /// `table[name]`, with no metamethod.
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
