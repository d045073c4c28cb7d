//! An argument of the table library: a table, or anything with the right metamethods.

use core::ops::Range;

use crate::api::{ArrayPart, Event, Lua, Result, TableRef, Unanchored, Value};
use crate::dialect::{Lua52, Lua53, Lua55, before, since};

/// Before 5.3 the library takes only real tables, and ignores `__index` and `__newindex`.
const IS_RAW: bool = before(Lua53);

type Array<'lock> = Unanchored<'lock, ArrayPart>;

/// The metamethods that let another type stand in for a table.
#[derive(Clone, Copy)]
pub struct Access(&'static [Event]);

impl Access {
    pub const NONE: Self = Self(&[]);
    pub const READ: Self = Self(&[Event::Index]);
    pub const WRITE: Self = Self(&[Event::NewIndex]);
    pub const READ_ALL: Self = Self(&[Event::Index, Event::Length]);
    pub const ALL: Self = Self(&[Event::Index, Event::NewIndex, Event::Length]);
}

/// A list that is an argument of the running function, and so is anchored.
#[derive(Clone, Copy)]
pub struct Sequence {
    lua: Lua,
    value: Value,
}

impl Sequence {
    #[inline]
    pub fn check(lua: Lua, argument: i32, access: Access) -> Result<Self> {
        let value = lua.get(argument);
        // Since 5.5 a string needs no metamethod for its length.
        let is_built_in =
            |event| since(Lua55) && event == Event::Length && value.as_string().is_some();
        let stands_in =
            || access.0.iter().all(|&event| is_built_in(event) || lua.has_metamethod(value, event));
        if value.as_table().is_some() || (!IS_RAW && stands_in()) {
            Ok(Self { lua, value })
        } else {
            Err(lua.type_error(argument, "table"))
        }
    }

    /// The table, if it has no metamethod for `event`.
    #[inline(always)]
    fn table_without(self, event: Event) -> Option<TableRef> {
        let is_ignored = if event == Event::Length { before(Lua52) } else { IS_RAW };
        self.value.as_table().filter(|_| is_ignored || !self.lua.has_metamethod(self.value, event))
    }

    #[inline]
    pub fn length(self) -> Result<i64> {
        match self.table_without(Event::Length) {
            Some(table) => Ok(table.length()),
            None => self.lua.length_of(self.value),
        }
    }

    /// Pushes an element.
    #[inline(always)]
    pub fn push(mut self, index: i64) -> Result<Value> {
        if let Some(table) = self.value.as_table() {
            let element = self.lua.inspect(table).get_integer(index);
            if IS_RAW || !element.is_nil() || !table.has_metatable() {
                return Ok(element.push());
            }
        }
        self.lua.push_index(self.value, index.into())
    }

    #[inline(always)]
    pub fn set(mut self, index: i64, value: Value) -> Result<()> {
        let is_raw = |table: &TableRef| {
            IS_RAW
                || !table.has_metatable()
                || self.lua.inspect(*table).element(index).is_some_and(|old| !old.is_nil())
        };
        match self.value.as_table().filter(is_raw) {
            Some(table) => self.lua.raw_set_integer(table, index, value),
            None => self.set_absent(index, value),
        }
    }

    /// Sets an element that `__newindex` may have to be asked about.
    #[inline(never)]
    fn set_absent(self, index: i64, value: Value) -> Result<()> {
        match self.table_without(Event::NewIndex) {
            Some(table) => self.lua.raw_set_integer(table, index, value),
            None => self.lua.assign(self.value, index.into(), value),
        }
    }

    /// The array part, and whether a nil there is only a nil and calls no metamethod.
    #[inline(always)]
    fn array(&mut self) -> Option<(Array<'_>, bool)> {
        let table = self.value.as_table()?;
        Some((self.lua.inspect(table).array(), IS_RAW || !table.has_metatable()))
    }

    /// The array part and the place in it of `count` elements from `first`, if they all lie in that
    /// part and can be read and written with no metamethod.
    #[inline]
    pub fn in_array(&mut self, first: i64, count: i64) -> Option<(Array<'_>, Range<usize>)> {
        let (array, is_raw) = self.array()?;
        let start = usize::try_from(first).ok()?.checked_sub(1)?;
        let end = start + usize::try_from(count).ok()?;
        (end <= array.size() && (is_raw || array.is_full(start..end)))
            .then_some((array, start..end))
    }

    /// Moves the elements from `first` up by one, so that the last lands on `end`.
    pub fn shift_up(self, first: i64, end: i64) -> Result<()> {
        // The first step may grow the array part, which then has room for the rest.
        self.copy_one(end - 1, self, end)?;
        self.copy(first, (end - 1).saturating_sub(first), self, first + 1, true)
    }

    /// Copies `count` elements from `first` to the index `to` of `target`. The caller ensures that
    /// no index overflows.
    #[inline(always)]
    pub fn copy(
        mut self,
        first: i64,
        count: i64,
        target: Self,
        to: i64,
        is_backward: bool,
    ) -> Result<()> {
        if self.value.raw_equals(target.value)
            && let Some((_, to)) = self.in_array(to, count)
            && let Some((array, from)) = self.in_array(first, count)
            && array.try_copy_within(from, to.start)
        {
            return Ok(());
        }
        for step in 0..count {
            let offset = if is_backward { count - 1 - step } else { step };
            self.copy_one(first + offset, target, to + offset)?;
            self.lua.check_interrupt()?;
        }
        Ok(())
    }

    #[inline(always)]
    fn copy_one(self, from: i64, target: Self, to: i64) -> Result<()> {
        target.set(to, self.push(from)?)?;
        self.lua.discard(1);
        Ok(())
    }

    #[inline]
    pub fn swap(mut self, first: i64, second: i64) -> Result<()> {
        if let Some((array, is_raw)) = self.array()
            && let [first, second] = [first, second].map(|index| (index as usize).wrapping_sub(1))
            && first.max(second) < array.size()
            && (is_raw || array.has_value(first) && array.has_value(second))
        {
            array.swap(first, second);
            return Ok(());
        }
        self.swap_through_stack(first, second)
    }

    #[inline(never)]
    fn swap_through_stack(self, first: i64, second: i64) -> Result<()> {
        let value = self.push(first)?;
        self.copy_one(second, self, first)?;
        self.set(second, value)?;
        self.lua.discard(1);
        Ok(())
    }
}
