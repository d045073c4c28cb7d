//! References: integer keys under which a host keeps values in a table.
//!
//! A free key holds the next free key, and one reserved key holds the first.

#![forbid(unsafe_code)]

use crate::api::{Gc, Lua, Result, Table};
use crate::dialect::library::LIBRARY;

/// `LUA_REFNIL`
pub const NIL_REFERENCE: i32 = -1;
/// `LUA_NOREF`
pub const NO_REFERENCE: i32 = -2;

const FIRST_FREE: i64 = LIBRARY.free_reference_key;

impl Lua {
    /// `luaL_ref`: pops a value into `table`, and gives its key.
    pub fn reference(self, table: Gc<Table>) -> Result<i32> {
        let value = self.get(-1);
        if value.is_nil() {
            self.pop();
            return Ok(NIL_REFERENCE);
        }
        let first_free = table.get_integer(FIRST_FREE);
        if FIRST_FREE > 0 && first_free.is_nil() {
            // Keeps the key from being handed out as the one after the border.
            self.raw_set_integer(table, FIRST_FREE, 0i64)?;
        }
        let key = match first_free.to_integer() {
            None | Some(0) => table.length() + 1,
            Some(key) => {
                self.raw_set_integer(table, FIRST_FREE, table.get_integer(key))?;
                key
            }
        };
        self.raw_set_integer(table, key, value)?;
        self.pop();
        Ok(key as i32)
    }

    /// `luaL_unref`
    pub fn unreference(self, table: Gc<Table>, reference: i32) -> Result<()> {
        if reference < 0 {
            return Ok(());
        }
        self.raw_set_integer(table, reference.into(), table.get_integer(FIRST_FREE))?;
        self.raw_set_integer(table, FIRST_FREE, i64::from(reference))
    }
}
