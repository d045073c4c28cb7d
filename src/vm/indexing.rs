//! Reading and writing fields, with `__index` and `__newindex`.

use super::{Culprit, Lua, Result};
use crate::dialect::{DIALECT, Lua52, Lua53, before, since};
use crate::object::{Event, Key, Place, TableRef, Value, Wanted};

/// A chain of tables that is longer than this looks at the interrupt with each link.
const SHORT_CHAIN: usize = 4;

/// A chain that is longer than this is taken for a loop.
pub const LONGEST_CHAIN: usize = if since(Lua53) { 2000 } else { 100 };

/// How far an operation got without a call. The interpreter and the API make the call differently.
#[derive(Clone, Copy, PartialEq, Eq)]
#[must_use]
pub(super) enum Resolution {
    /// Its result, if it has one, is on top of the stack.
    Done,
    /// A metamethod and its arguments are on top of the stack.
    Call,
}

impl Lua {
    /// Follows `__index` from `object` until there is a value for `key`, or a function to call.
    #[inline]
    pub(super) fn resolve_index(
        mut self,
        object: Value,
        key: Value,
        mut culprit: Culprit,
    ) -> Result<Resolution> {
        let mut object = self.inspect(object);
        for link in 0..LONGEST_CHAIN {
            let table = object.as_table();
            if let Some(value) = table.and_then(|table| table.get(key).present()) {
                value.push_spare();
                return Ok(Resolution::Done);
            }
            match object.metamethod(Event::Index) {
                Some(handler) if handler.is_function() => {
                    handler.push_call([object, object.beside(key)]);
                    return Ok(Resolution::Call);
                }
                Some(_) if link >= SHORT_CHAIN && object.is_interrupted() => break,
                Some(next) => (object, culprit) = (next, Culprit::Unknown),
                None if table.is_some() => {
                    self.push_spare(Value::NIL);
                    return Ok(Resolution::Done);
                }
                None => {
                    let object = object.push_spare();
                    return Err(self.operand_error("index", object, culprit));
                }
            }
        }
        self.check_interrupt()?;
        Err(self.runtime_error(if since(Lua53) {
            "'__index' chain too long; possible loop"
        } else {
            "loop in gettable"
        }))
    }

    /// Follows `__newindex` from `object` until `value` is stored, or there is a function to call.
    #[inline]
    pub(super) fn resolve_assignment(
        mut self,
        object: Value,
        key: Value,
        value: Value,
        mut culprit: Culprit,
    ) -> Result<Resolution> {
        let mut object = self.inspect(object);
        for link in 0..LONGEST_CHAIN {
            // 5.1 gives the key a place, or refuses the key, before it looks for `__newindex`.
            if before(Lua52)
                && object.metamethod(Event::NewIndex).is_some()
                && let Some(table) = object.as_table().filter(|table| table.get(key).is_nil())
            {
                let table = table.push_spare();
                self.raw_set(table, key, Value::NIL)?;
                self.discard(1);
                object = self.inspect(table.into());
            }
            let handler = object.metamethod(Event::NewIndex);
            if let Some(table) = object.as_table()
                && (handler.is_none() || !table.get(key).is_nil())
            {
                let table = table.push_spare();
                self.raw_set(table, key, value)?;
                self.discard(1);
                return Ok(Resolution::Done);
            }
            match handler {
                Some(handler) if handler.is_function() => {
                    handler.push_call([object, object.beside(key), object.beside(value)]);
                    return Ok(Resolution::Call);
                }
                Some(_) if link >= SHORT_CHAIN && object.is_interrupted() => break,
                Some(next) => (object, culprit) = (next, Culprit::Unknown),
                None => {
                    let object = object.push_spare();
                    return Err(self.operand_error("index", object, culprit));
                }
            }
        }
        self.check_interrupt()?;
        Err(self.runtime_error(if since(Lua53) {
            "'__newindex' chain too long; possible loop"
        } else {
            "loop in settable"
        }))
    }

    /// Pushes `object[key]`.
    #[inline(always)]
    pub fn push_index(mut self, object: Value, key: Value) -> Result<Value> {
        let place = self.inspect(object).as_table().zip(key.as_index());
        match place.and_then(|(table, index)| table.element(index)?.present()) {
            Some(value) => Ok(value.push()),
            None => self.push_any_index(object, key),
        }
    }

    #[inline(always)]
    pub(crate) fn push_any_index(self, object: Value, key: Value) -> Result<Value> {
        self.index_with_metamethods(object, key).map(|()| self.top_slot().below(1).get())
    }

    /// It ends with the call of the metamethod, so that its frame can be gone by then.
    #[inline(never)]
    fn index_with_metamethods(self, object: Value, key: Value) -> Result<()> {
        match self.resolve_index(object, key, Culprit::Unknown)? {
            Resolution::Done => {
                self.keep_spare_slots_free();
                Ok(())
            }
            Resolution::Call => self.call_metamethod(2, Wanted::exactly(1)),
        }
    }

    /// Replaces the key on top of the stack by its value in `object`: `lua_gettable`.
    #[inline(always)]
    pub fn replace_key(self, object: Value) -> Result<Value> {
        if let Some(value) = self.replace_key_if_present(object) {
            return Ok(value);
        }
        let key = self.top_slot().below(1).get();
        let value = self.push_any_index(object, key)?;
        self.pop_to(self.top_slot().below(2));
        Ok(value)
    }

    /// The search needs a large native frame, which must be gone before a metamethod recurses.
    #[inline(never)]
    fn replace_key_if_present(mut self, object: Value) -> Option<Value> {
        let key = self.top_slot().below(1).get();
        Some(self.inspect(object).as_table()?.get(key).present()?.replace(1))
    }

    /// Makes the call that an operation of the API needs, if any, and gives the result that is then
    /// on top of the stack.
    #[inline(always)]
    pub(super) fn complete(self, resolution: Resolution, arguments: usize) -> Result<Value> {
        match resolution {
            Resolution::Done => self.keep_spare_slots_free(),
            Resolution::Call => self.call(arguments, Wanted::exactly(1))?,
        }
        Ok(self.top_slot().below(1).get())
    }

    /// `object[key] = value`
    #[inline(never)]
    pub fn assign(self, object: Value, key: Value, value: Value) -> Result<()> {
        match self.resolve_assignment(object, key, value, Culprit::Unknown)? {
            Resolution::Done => Ok(()),
            Resolution::Call => self.call_metamethod(3, Wanted::exactly(0)),
        }
    }

    /// Replaces the key on top of the stack by the key and the value that follow it in a traversal of
    /// `table`. If there are none, it pops the key and says so: `lua_next`.
    #[inline]
    pub fn push_next(mut self, table: TableRef) -> Result<bool> {
        let slot = self.top_slot().below(1);
        match self.inspect(table).next(slot.get()) {
            Ok(Some((key, value))) => {
                key.store(slot);
                value.push();
                Ok(true)
            }
            Ok(None) => {
                self.discard(1);
                Ok(false)
            }
            Err(_) => Err(self.runtime_error("invalid key to 'next'")),
        }
    }

    /// `rawset`
    #[inline(never)]
    pub fn raw_set(self, table: TableRef, key: Value, value: Value) -> Result<()> {
        let Some(key) = Key::new(key) else {
            return Err(self.runtime_error(if key.is_nil() {
                "table index is nil"
            } else {
                "table index is NaN"
            }));
        };
        // SAFETY: nothing is read from it.
        let open = unsafe { table.open() };
        match open.find(key) {
            Some(Place::Hash(node)) if value.is_nil() && node.is_reserved() => {
                self.withdraw_reservations(table);
                self.add_entry(table, key, value)
            }
            Some(place) => {
                if open.is_watched() || matches!(place, Place::Hash(node) if node.is_watched()) {
                    self.report_store(open, key, value);
                }
                open.set_at(key, place, value);
                open.absent_events.set(0);
                self.heap().table_barrier(open, key.value(), value);
                Ok(())
            }
            None => self.add_entry(table, key, value),
        }
    }

    #[inline(always)]
    pub fn raw_set_integer(self, table: TableRef, key: i64, value: impl Into<Value>) -> Result<()> {
        let value = value.into();
        // SAFETY: nothing is read from it.
        let open = unsafe { table.open() };
        let Some(element) = open.element(key) else {
            return self.raw_set(table, Value::exact_integer(key), value);
        };
        open.set_element(key, element, value);
        self.heap().table_barrier(open, key.into(), value);
        Ok(())
    }

    /// Undoes what a template has done ahead of time for a table that is still being constructed.
    #[inline]
    pub(crate) fn withdraw_reservations(self, table: TableRef) {
        // SAFETY: nothing is read from it.
        let table = unsafe { table.open() };
        if table.withdraw_reservations() {
            self.heap().rewind_scan(table);
        }
    }

    /// Stores `value` under a key that has no place in `table`.
    #[inline(always)]
    pub(crate) fn add_entry(self, table: TableRef, key: Key, value: Value) -> Result<()> {
        if !value.is_nil() || DIALECT.tables.nil_takes_a_place {
            // SAFETY: nothing is read from it.
            let table = unsafe { table.open() };
            if table.is_watched() {
                self.report_store(table, key, value);
            }
            self.allocated(table.insert(self.memory(), key, value))?;
            self.heap().insertion_barrier(table, key.value(), value);
        }
        Ok(())
    }

    /// Sets the metatable of a value. It needs no memory, and never collects.
    #[inline]
    pub fn set_metatable(self, value: Value, metatable: Option<TableRef>) {
        let heap = self.heap();
        // SAFETY: nothing that is read from either is kept.
        let (table, metatable) =
            unsafe { (value.open_table(), metatable.map(|table| table.open())) };
        let object = if let Some(table) = table {
            if table.is_watched() && table.metatable() != metatable {
                self.report_change(table.erase());
            }
            table.set_metatable(metatable);
            table.erase()
        } else if let Some(userdata) = value.as_userdata() {
            userdata.metatable.set(metatable);
            userdata.erase()
        } else {
            return heap.roots.metatables[value.type_of() as usize].set(metatable);
        };
        heap.barrier(object, metatable.into());
        if !DIALECT.runtime.finalizes_userdata_once
            && metatable.is_some_and(|metatable| {
                metatable.event_field(Event::Finalize, &heap.roots.event_names).is_some()
            })
        {
            self.arrange_finalization(object);
        }
    }
}
