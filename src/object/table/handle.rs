//! A table as the layers above the collector hold it.

use super::Table;
use crate::memory::{Memory, OutOfMemory};
use crate::object::{Gc, Value};

/// An anchored table.
///
/// It has no way to read a key, a value or the metatable. Being in a table anchors nothing: the
/// table may be weak, and a finalizer may empty it. Safe code reads through `vm::Unanchored`.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct TableRef(Gc<Table>);

impl TableRef {
    /// The table, with direct access to its entries and its metatable.
    ///
    /// # Safety
    /// No object that is read through the result is used after an allocation or a call, unless it
    /// was anchored first. No view of a part is used after the table has gained a key.
    #[inline(always)]
    pub unsafe fn open(self) -> Gc<Table> {
        self.0
    }

    /// A border, as `#` gives it.
    #[inline(always)]
    pub fn length(self) -> i64 {
        self.0.length()
    }

    #[inline(always)]
    pub fn length_without_search(self) -> Option<usize> {
        self.0.length_without_search()
    }

    #[inline(always)]
    pub fn has_metatable(self) -> bool {
        self.0.metatable().is_some()
    }

    /// Makes room for `entries` keys in all, if the table has no hash part yet.
    pub fn reserve_nodes(self, memory: &Memory, entries: usize) -> Result<(), OutOfMemory> {
        self.0.reserve_nodes(memory, entries)
    }
}

impl From<Gc<Table>> for TableRef {
    #[inline(always)]
    fn from(table: Gc<Table>) -> Self {
        Self(table)
    }
}

impl From<TableRef> for Value {
    #[inline(always)]
    fn from(table: TableRef) -> Self {
        table.0.into()
    }
}
