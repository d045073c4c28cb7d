//! Reading from tables, metatables and upvalues, with the rooting rule checked by the compiler.
//!
//! Being in a table anchors nothing. The table may be weak, so that any allocation frees the value,
//! and a finalizer may empty it at any safe point. So a read gives an [`Unanchored`], which borrows
//! the [`Lua`] handle exclusively. Every allocation and every call needs that handle, so none can
//! happen until the value has been pushed, stored or forgotten.
//!
//! ```
//! # use lua::door::{Event, Lua, Result};
//! fn push_name(mut lua: Lua) -> Result<()> {
//!     let name = lua.metamethod(lua.get(1), Event::Name).map(|name| name.push());
//!     lua.push_message(name.and_then(|name| name.as_string())).map(drop)
//! }
//! ```
//!
//! An allocation between the read and the push does not compile:
//!
//! ```compile_fail,E0503
//! # use lua::door::{Event, Lua, Result};
//! fn push_name(mut lua: Lua) -> Result<()> {
//!     let name = lua.metamethod(lua.get(1), Event::Name);
//!     lua.push_bytes(b"a safe point")?;
//!     name.map(|name| name.push());
//!     Ok(())
//! }
//! ```
//!
//! Nor does growing a table that nothing anchors:
//!
//! ```compile_fail,E0308
//! # use lua::door::{Event, Lua, Result};
//! fn store(mut lua: Lua) -> Result<()> {
//!     let target = lua.metamethod(lua.get(1), Event::NewIndex).unwrap().as_table().unwrap();
//!     lua.raw_set(target, lua.get(2), lua.get(3))
//! }
//! ```
//!
//! Nor keeping bytes longer than the handle that stands for their anchor:
//!
//! ```compile_fail,E0515
//! # use lua::door::{Lua, Result};
//! fn text(lua: Lua) -> Result<&'static [u8]> {
//!     Ok(lua.push_bytes(b"text")?.bytes())
//! }
//! ```

use core::marker::PhantomData;
use core::ops::Range;

use super::{Lua, Returns};
use crate::dialect::DIALECT;
use crate::number::Number;
use crate::object::{
    ArrayView, Event, Gc, LuaString, Slot, Table, TableRef, Type, UnknownKey, Value, unlikely,
};

/// A value, a table or an array part that nothing is known to anchor. Nothing allocates or calls
/// during `'lock`, and no method here does.
#[derive(Clone, Copy)]
pub struct Unanchored<'lock, T = Value> {
    item: T,
    lua: Lua,
    lock: PhantomData<&'lock mut Lua>,
}

/// A key and its value.
pub type Entry<'lock> = (Unanchored<'lock>, Unanchored<'lock>);

impl Lua {
    /// Starts to read from `item`.
    #[inline(always)]
    pub fn inspect<T>(&mut self, item: T) -> Unanchored<'_, T> {
        Unanchored { item, lua: *self, lock: PhantomData }
    }

    #[inline(always)]
    pub fn metatable(&mut self, value: Value) -> Option<Unanchored<'_, TableRef>> {
        self.inspect(value).metatable()
    }

    /// What the metatable of `value` has for `event`.
    #[inline(always)]
    pub fn metamethod(&mut self, value: Value, event: Event) -> Option<Unanchored<'_>> {
        self.inspect(value).metamethod(event)
    }

    #[inline(always)]
    pub fn has_metamethod(mut self, value: Value, event: Event) -> bool {
        self.metamethod(value, event).is_some()
    }
}

impl<'lock, T: Copy> Unanchored<'lock, T> {
    /// Another item under the same lock.
    #[inline(always)]
    pub fn beside<U>(self, item: U) -> Unanchored<'lock, U> {
        Unanchored { item, lua: self.lua, lock: PhantomData }
    }

    /// For a long search, which cannot use the handle.
    #[inline(always)]
    pub fn is_interrupted(self) -> bool {
        self.lua.is_interrupted()
    }

    /// # Safety
    /// The result is not used after an allocation or a call, unless it was anchored first.
    #[inline(always)]
    pub unsafe fn assume_anchored(self) -> T {
        self.item
    }
}

impl<'lock, T: Copy + Into<Value>> Unanchored<'lock, T> {
    #[inline(always)]
    pub fn value(self) -> Unanchored<'lock> {
        self.beside(self.item.into())
    }

    /// Anchors it on top of the stack.
    #[inline(always)]
    pub fn push(self) -> T {
        self.lua.push(self.item);
        self.item
    }

    /// Anchors it on top of the stack of another thread of the state.
    pub fn push_on(self, lua: Lua) {
        lua.push(self.item);
    }

    /// Pushes it as the one result of the running function.
    #[inline(always)]
    pub fn give(self) -> super::Result<Returns> {
        self.push();
        Ok(Returns(1))
    }

    /// As [`Unanchored::push`], where there is room, if only in the spare slots.
    #[inline(always)]
    pub(crate) fn push_spare(self) -> T {
        self.lua.push_spare(self.item);
        self.item
    }

    /// Anchors it in place of the value that is `depth` slots below the top, counting from one.
    #[inline(always)]
    pub fn replace(self, depth: usize) -> T {
        self.store(self.lua.awake().top_slot().below(depth))
    }

    /// As [`Unanchored::replace`] for the top value, unless that would need a call to wake the thread.
    #[inline(always)]
    pub fn try_replace_top(self) -> Option<T> {
        (!self.lua.thread.is_sealed()).then(|| self.store(self.lua.top_slot().below(1)))
    }

    /// Anchors it in a slot of a stack.
    #[inline(always)]
    pub(crate) fn store(self, slot: Slot) -> T {
        slot.set(self.item);
        self.item
    }

    #[inline(always)]
    pub fn raw_equals(self, other: impl Into<Value>) -> bool {
        self.item.into().raw_equals(other.into())
    }

    #[inline(always)]
    pub fn is_same_as(self, other: Self) -> bool {
        self.raw_equals(other.item)
    }
}

impl<'lock> Unanchored<'lock> {
    #[inline(always)]
    pub fn type_of(self) -> Type {
        self.item.type_of()
    }

    #[inline(always)]
    pub fn is_nil(self) -> bool {
        self.item.is_nil()
    }

    #[inline(always)]
    pub fn is_truthy(self) -> bool {
        self.item.is_truthy()
    }

    #[inline(always)]
    pub fn is_function(self) -> bool {
        self.item.is_function()
    }

    #[inline(always)]
    pub fn present(self) -> Option<Self> {
        (!self.is_nil()).then_some(self)
    }

    /// The value, unless it is an object and so needs an anchor.
    #[inline(always)]
    pub fn as_scalar(self) -> Option<Value> {
        (!self.item.tag().is_collectable()).then_some(self.item)
    }

    #[inline(always)]
    pub fn as_number(self) -> Option<Number> {
        self.item.as_number()
    }

    #[inline(always)]
    pub fn to_integer(self) -> Option<i64> {
        self.item.to_integer()
    }

    pub(super) fn may_release_resource(self) -> bool {
        self.item.may_release_resource()
    }

    /// How many registers a Lua function has.
    pub(super) fn frame_slots(self) -> Option<usize> {
        Some(self.item.as_lua_closure()?.prototype.frame_bytes() / Slot::SIZE)
    }

    #[inline(always)]
    pub fn as_string(self) -> Option<Unanchored<'lock, Gc<LuaString>>> {
        self.item.as_string().map(|string| self.beside(string))
    }

    #[inline(always)]
    pub fn as_table(self) -> Option<Unanchored<'lock, TableRef>> {
        self.item.as_table().map(|table| self.beside(table))
    }

    #[inline(always)]
    pub fn metatable(self) -> Option<Unanchored<'lock, TableRef>> {
        let field = match self.item.metatable_field() {
            Some(own) => own,
            None => {
                unlikely();
                &self.lua.heap().roots.metatables[self.type_of() as usize]
            }
        };
        field.get().map(|metatable| self.beside(metatable.into()))
    }

    /// Pushes this function and its arguments, for which the spare slots have room.
    #[inline(always)]
    pub(crate) fn push_call<const N: usize>(self, arguments: [Self; N]) {
        self.push_spare();
        arguments.into_iter().for_each(|argument| _ = argument.push_spare());
    }

    /// The field `key` of this table, unless a metamethod may have a say.
    #[inline(always)]
    pub fn plain_field(self, key: Gc<LuaString>) -> Option<Self> {
        let table = self.as_table()?;
        Some(table.get_short_string(key)).filter(|value| !value.is_nil() || !table.has_metatable())
    }

    /// What its metatable has for `event`.
    #[inline(always)]
    pub fn metamethod(self, event: Event) -> Option<Self> {
        let handler =
            self.metatable()?.open().event_field(event, &self.lua.heap().roots.event_names);
        handler.map(|handler| self.beside(handler))
    }

    #[inline(always)]
    pub(crate) fn metamethod_or_nil(self, event: Event) -> Self {
        self.metamethod(event).unwrap_or(self.beside(Value::NIL))
    }
}

impl Unanchored<'_, Gc<LuaString>> {
    /// Lends the contents to `read`. It is `Send`, which a [`Lua`] is not, so it holds no other
    /// handle with which to allocate.
    #[inline(always)]
    pub fn with_bytes<R>(self, read: impl FnOnce(&[u8]) -> R + Send) -> R {
        read(self.item.bytes())
    }
}

impl<'lock> Unanchored<'lock, TableRef> {
    #[inline(always)]
    fn open(self) -> Gc<Table> {
        // SAFETY: whatever this file reads from a table, it hands out under the same lock.
        unsafe { self.item.open() }
    }

    #[inline(always)]
    pub fn length(self) -> i64 {
        self.item.length()
    }

    /// Whether this metatable has been found to have no field for `event`.
    #[inline(always)]
    pub fn is_known_to_lack(self, event: Event) -> bool {
        self.open().is_known_to_lack(event)
    }

    #[inline(always)]
    pub fn has_metatable(self) -> bool {
        self.item.has_metatable()
    }

    #[inline(always)]
    pub fn get(self, key: impl Into<Value>) -> Unanchored<'lock> {
        self.beside(self.open().get(key.into()))
    }

    #[inline(always)]
    pub fn get_integer(self, key: i64) -> Unanchored<'lock> {
        self.beside(self.open().get_integer(key))
    }

    #[inline(always)]
    pub fn get_short_string(self, key: Gc<LuaString>) -> Unanchored<'lock> {
        self.beside(self.open().get_short_string(key))
    }

    /// As [`Unanchored::get_short_string`], if a search that makes no call can tell.
    #[inline(always)]
    pub fn probe(self, key: Gc<LuaString>) -> Option<Unanchored<'lock>> {
        match self.open().nodes().probe_short_string(key) {
            Some(node) => Some(self.beside(node.value())),
            None => (!self.open().scatters_strings()).then(|| self.beside(Value::NIL)),
        }
    }

    /// The value of `key`, if the array part has a slot for it.
    #[inline(always)]
    pub fn element(self, key: i64) -> Option<Unanchored<'lock>> {
        self.open().element(key).map(|element| self.beside(element.get()))
    }

    /// The entry that follows `key` in a traversal.
    #[inline(always)]
    pub fn next(self, key: Value) -> Result<Option<Entry<'lock>>, UnknownKey> {
        Ok(self.open().next(key)?.map(|(key, value)| (self.beside(key), self.beside(value))))
    }

    pub fn entries(self) -> impl Iterator<Item = Entry<'lock>> {
        let table = self.open();
        core::iter::successors(table.entry_from(0), move |&(_, _, next)| table.entry_from(next))
            .map(move |(key, value, _)| (self.beside(key), self.beside(value)))
    }

    /// The array part, whose values may be rearranged.
    #[inline(always)]
    pub fn array(self) -> Unanchored<'lock, ArrayPart> {
        self.beside(ArrayPart { table: self.open(), view: self.open().array() })
    }
}

/// The array part of a table, together with the table, since the collector must hear of moves.
#[derive(Clone, Copy)]
pub struct ArrayPart {
    table: Gc<Table>,
    view: ArrayView,
}

/// Indices count from zero.
impl<'lock> Unanchored<'lock, ArrayPart> {
    #[inline(always)]
    fn report_move(self, indices: Range<usize>, distance: usize) {
        self.lua.heap().barrier_for_move(self.item.table, indices, distance);
    }

    #[inline(always)]
    pub fn size(self) -> usize {
        self.item.view.len()
    }

    #[inline(always)]
    pub fn values(self, range: Range<usize>) -> impl Iterator<Item = Unanchored<'lock>> {
        self.item.view.elements(range).map(move |element| self.beside(element.get()))
    }

    #[inline(always)]
    pub fn has_value(self, index: usize) -> bool {
        !self.item.view.get(index).is_nil()
    }

    /// Whether `range`, which is inside the array, holds no nil.
    #[inline]
    pub fn is_full(self, range: Range<usize>) -> bool {
        self.item.view.count(range.clone()) == range.len()
    }

    #[inline(always)]
    pub fn swap(self, first: usize, second: usize) {
        self.item.view.swap(first, second);
        self.report_move(first..first + 1, usize::MAX);
        self.report_move(second..second + 1, usize::MAX);
    }

    /// Copies the values in `from` to `to`, unless the table would have to be told of a gap that this
    /// leaves. Says whether it did.
    #[inline(always)]
    pub fn try_copy_within(self, from: Range<usize>, to: usize) -> bool {
        let can_copy =
            DIALECT.tables.remembers_border || self.item.view.copies_without_gap(&from, to);
        if can_copy {
            self.item.view.copy_within(from.clone(), to);
            self.report_move(to..to + from.len(), from.start.saturating_sub(to));
        }
        can_copy
    }

    /// Sorts `range` if its values are all alike and no order among ties can show. Says whether it did.
    pub fn sort_alike(self, range: Range<usize>) -> bool {
        if self.item.view.sort_numbers(range.clone()) {
            return true;
        }
        let is_sorted = crate::sys::locale::collates_by_bytes()
            && self.item.view.sort_short_strings(range.clone());
        if is_sorted {
            self.report_move(range, usize::MAX);
        }
        is_sorted
    }
}
