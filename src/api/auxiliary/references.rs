//! References: integer keys under which a host keeps values in a table.
//!
//! A free key holds the next free key, and one reserved key holds the first.

#![forbid(unsafe_code)]

use crate::api::{Lua, Result, TableRef};
use crate::dialect::library::LIBRARY;

/// `LUA_REFNIL`
const NIL_REFERENCE: i32 = -1;

const FIRST_FREE: i64 = LIBRARY.free_reference_key;

impl Lua {
    /// `luaL_ref`: pops a value into `table`, and gives its key.
    pub fn reference(mut self, table: TableRef) -> Result<i32> {
        let value = self.get(-1);
        if value.is_nil() {
            self.discard(1);
            return Ok(NIL_REFERENCE);
        }
        let first_free = self.inspect(table).get_integer(FIRST_FREE);
        let (is_new, first_free) = (!first_free.is_truthy(), first_free.to_integer());
        if FIRST_FREE > 0 && is_new {
            // New keys are taken from the end of the sequence, so the reserved key must be part of
            // it.
            self.raw_set_integer(table, FIRST_FREE, 0i64)?;
        }
        let key = match first_free {
            None | Some(0) => table.length() + 1,
            Some(key) => {
                self.copy_link(table, key, FIRST_FREE)?;
                key
            }
        };
        self.raw_set_integer(table, key, value)?;
        self.discard(1);
        Ok(key as i32)
    }

    /// Copies a link of the free list from one key to another.
    #[inline(always)]
    fn copy_link(mut self, table: TableRef, from: i64, to: i64) -> Result<()> {
        let link = self.inspect(table).get_integer(from).as_scalar();
        self.raw_set_integer(table, to, link)
    }

    /// `luaL_unref`
    pub fn unreference(self, table: TableRef, reference: i32) -> Result<()> {
        if reference < 0 {
            return Ok(());
        }
        self.copy_link(table, FIRST_FREE, reference.into())?;
        self.raw_set_integer(table, FIRST_FREE, i64::from(reference))
    }
}
