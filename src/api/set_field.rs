//! Assigning fields by name.

use super::{Gc, Key, Lua, LuaString, Result, TableRef, Value};
use crate::object;

impl Lua {
    /// Pops a value into the global `name`.
    #[inline(always)]
    pub fn pop_into_global(mut self, name: impl Key) -> Result<()> {
        let value = self.get(-1);
        let globals = self.globals().push_spare();
        self.set_field_inlined(globals, name, value).map(|()| self.discard(2))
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
        self.set_field_not_inlined(object.into(), name, value.into())
    }

    #[inline(never)]
    fn set_field_not_inlined(self, object: Value, name: impl Key, value: Value) -> Result<()> {
        self.set_field_inlined(object, name, value)
    }

    /// [`Lua::set_field`], for the few callers whose speed is worth its size.
    #[inline(always)]
    pub fn set_field_inlined(self, object: Value, name: impl Key, value: Value) -> Result<()> {
        match object.as_table().zip(name.recall(self)) {
            Some((table, key)) => self.set_short_field(table, key, value),
            None => self.set_field_by_new_name(object, name.name_bytes(), value),
        }
    }

    #[inline(always)]
    fn set_short_field(self, table: TableRef, key: Gc<LuaString>, value: Value) -> Result<()> {
        // SAFETY: nothing that is read from it is kept.
        let open = unsafe { table.open() };
        match open.nodes().find_short_string(key) {
            Some(node) if node.has_plain_value() => {
                node.set_value(value);
                self.heap().table_barrier(open, key.into(), value);
                Ok(())
            }
            node => self.set_vacant_field(table, key, value, node.is_some()),
        }
    }

    /// Assigns a field that is watched, or nil now, where `__newindex` may apply or the table may have to grow.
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

    /// The general case: the object is not a table, or the name is not remembered.
    #[inline(never)]
    fn set_field_by_new_name(self, object: Value, name: &[u8], value: Value) -> Result<()> {
        let key = self.remember(name)?;
        if let Some(table) = object.as_table().filter(|_| key.is_short()) {
            return self.set_short_field(table, key, value);
        }
        self.push_spare(key);
        self.assign(object, key.into(), value).map(|()| self.discard(1))
    }
}
