//! Tables: an array part for the keys from 1 to some size, and a hash part for all others.
//!
//! A key that fits the array part is never in the hash part. Both parts grow at the moments, and to
//! the sizes, that the reference chooses, because those decide the order of a traversal, and what
//! `#` gives for a table with holes. Everything here is raw: no metamethod is consulted and no
//! barrier applied.

mod array;
mod blueprint;
mod border;
mod census;
mod handle;
mod homes;
mod key;
mod layout;
mod node;
mod nodes;
mod refill;
mod resize;
mod sorting;
mod survey;
mod template;

use core::cell::Cell;
use core::ptr::NonNull;

pub use array::{ArrayView, Element};
pub use blueprint::{Blueprint, Image};
pub use handle::TableRef;
pub use key::Key;
pub use node::Node;
pub use nodes::Nodes;
pub use template::Template;

use super::{Collectable, Event, Gc, GrayLink, Header, LuaString, Tag, Value};
use crate::dialect::DIALECT;
use crate::memory::{LARGEST_PAGED, Memory, OutOfMemory};

/// The key given to [`Table::next`] is not in the table.
#[derive(Debug)]
pub struct UnknownKey;

#[repr(C)]
pub struct Table {
    header: Header,
    /// One bit for each of the first events, set once this table is known not to handle it. Any
    /// store that makes a string key present clears them.
    pub absent_events: Cell<u8>,
    /// The size in words of the parts that were made inside this block, and flags.
    block: Cell<u8>,
    /// A border that [`Table::length`] found in the array part earlier, or else a ticket.
    border_hint: Cell<u32>,
    pub gray_link: GrayLink,
    metatable: Cell<Option<Gc<Table>>>,
    array: Cell<NonNull<u64>>,
    nodes: Cell<NonNull<Node>>,
    array_size: Cell<u32>,
    node_mask: Cell<u32>,
}

assert_layout!(
    Table { absent_events: 2, block: 3, border_hint: 4, metatable: 16, array: 24, nodes: 32, array_size: 40, node_mask: 44 },
    size: 48
);

/// The bit of `block` that says the table is listed for finalization.
const FINALIZABLE: u8 = if DIALECT.runtime.finalizes_userdata_once { 0 } else { 0x80 };

/// The bit of `block` that says no value in the array part follows a nil.
pub(super) const GAPLESS: u8 = 0x40;

/// The bit of `block` that says the homes of strings depend on the secret of the hash part.
pub(super) const SCATTERS_STRINGS: u8 = if DIALECT.tables.has_fixed_string_hash { 0x80 } else { 0 };
const _: () = assert!(FINALIZABLE != SCATTERS_STRINGS, "no dialect has both");
/// The bit of `block` that says compiled code relies on the metatable, or on a key that is absent.
pub(super) const WATCHED: u8 = 0x20;

/// The bits of `block` that are not flags.
const WORDS: u8 = 0x1f;

const _: () = assert!((LARGEST_PAGED - size_of::<Table>()) / 8 <= WORDS as usize);

/// The bit of `border_hint` that says it holds a ticket. No array part reaches such a border.
const HOLDS_TICKET: u32 = 1 << 31;

// SAFETY: it is `repr(C)`, starts with a header, and only this module uses the tag.
unsafe impl Collectable for Table {
    fn has_tag(tag: Tag) -> bool {
        tag == Tag::Table
    }
}

/// Where the value of a key is kept. It is valid until the table is resized or gains a key.
#[derive(Clone, Copy)]
pub enum Place<'table> {
    Array(Element),
    Hash(&'table Node),
}

impl Place<'_> {
    #[inline(always)]
    pub fn get(self) -> Value {
        match self {
            Self::Array(element) => element.get(),
            Self::Hash(node) => node.value(),
        }
    }
}

impl Table {
    #[inline(always)]
    pub fn array(&self) -> ArrayView {
        ArrayView { payloads: self.array.get(), size: self.array_size() }
    }

    #[inline(always)]
    pub fn array_size(&self) -> usize {
        self.array_size.get() as usize
    }

    #[inline(always)]
    pub fn nodes(&self) -> Nodes<'_> {
        // SAFETY: the two fields are those of the table's hash part.
        unsafe { Nodes::new(self.nodes.get(), self.node_mask.get()) }
    }

    #[inline(always)]
    pub fn metatable(&self) -> Option<Gc<Table>> {
        self.metatable.get()
    }

    #[inline(always)]
    pub fn set_metatable(&self, metatable: Option<Gc<Table>>) {
        self.metatable.set(metatable);
    }

    /// Whether this metatable has been found to have no field for `event`.
    #[inline(always)]
    pub fn is_known_to_lack(&self, event: Event) -> bool {
        self.absent_events.get() & event.absence_bit() != 0
    }

    /// Whether a new string key or another metatable must be reported.
    #[inline(always)]
    pub fn is_watched(&self) -> bool {
        self.has_flag(WATCHED)
    }

    #[inline(always)]
    fn has_flag(&self, flag: u8) -> bool {
        self.block.get() & flag != 0
    }

    pub fn set_watched(&self, is_watched: bool) {
        self.set_flag(WATCHED, is_watched);
    }

    pub fn is_finalizable(&self) -> bool {
        self.has_flag(FINALIZABLE)
    }

    pub fn set_finalizable(&self, is_listed: bool) {
        self.set_flag(FINALIZABLE, is_listed);
    }

    #[inline(always)]
    fn set_flag(&self, flag: u8, is_set: bool) {
        self.block.set(self.block.get() & !flag | if is_set { flag } else { 0 });
    }

    /// Whether a [probe](Nodes::probe_short_string) may miss a key. The hash part knows that too, but
    /// asking it would keep two more registers busy during the probe.
    #[inline(always)]
    pub fn scatters_strings(&self) -> bool {
        self.has_flag(SCATTERS_STRINGS)
    }

    /// The bits of its [`Ticket`](super::Ticket), or zero.
    pub(super) fn ticket_bits(&self) -> u32 {
        self.border_hint.get().saturating_sub(HOLDS_TICKET)
    }

    pub(super) fn set_ticket_bits(&self, bits: u32) {
        self.border_hint.set(if bits == 0 { 0 } else { HOLDS_TICKET | bits });
    }

    /// The slot of the array part for `key`, if it has one.
    #[inline(always)]
    pub fn element(&self, key: i64) -> Option<Element> {
        self.array().element((key as usize).wrapping_sub(1))
    }

    #[inline(always)]
    pub fn find_integer(&self, key: i64) -> Option<Place<'_>> {
        match self.element(key) {
            Some(element) => Some(Place::Array(element)),
            None => self.nodes().find_integer(key).map(Place::Hash),
        }
    }

    /// Stores in `element`, which is the slot for `key`.
    #[inline(always)]
    pub fn set_element(&self, key: i64, element: Element, value: Value) {
        self.watch_for_gap(key as usize - 1, element.get(), value);
        element.set(value);
    }

    /// Stores in `place`, which is that of `key`.
    #[inline(always)]
    pub fn set_at(&self, key: Key, place: Place, value: Value) {
        match place {
            Place::Array(element) => self.set_element(key.0.payload() as i64, element, value),
            Place::Hash(node) => node.set_value(value),
        }
    }

    /// The place of `key`. Its value may be nil.
    #[inline(always)]
    pub fn find(&self, key: Key) -> Option<Place<'_>> {
        if let Some(string) = key.value().as_short_string() {
            self.nodes().find_short_string(string).map(Place::Hash)
        } else if let Some(integer) = key.as_integer() {
            self.find_integer(integer)
        } else if Key::by_identity(key.value()).is_some() {
            self.nodes().find_by_identity(key).map(Place::Hash)
        } else {
            self.nodes().find(key).map(Place::Hash)
        }
    }

    #[inline]
    pub fn get(&self, key: Value) -> Value {
        Key::new(key).and_then(|key| self.find(key)).map_or(Value::NIL, Place::get)
    }

    #[inline(always)]
    pub fn get_integer(&self, key: i64) -> Value {
        self.element(key).map_or_else(|| self.get_hashed_integer(key), Element::get)
    }

    #[inline(never)]
    fn get_hashed_integer(&self, key: i64) -> Value {
        self.nodes().find_integer(key).map_or(Value::NIL, Node::value)
    }

    #[inline(always)]
    pub fn get_short_string(&self, key: Gc<LuaString>) -> Value {
        let node = match self.nodes().probe_short_string(key) {
            None if self.scatters_strings() => self.nodes().find_short_string(key),
            node => node,
        };
        node.map_or(Value::NIL, Node::value)
    }

    /// Adds a key that has no place yet. The table, the key and the value must be anchored.
    #[inline(always)]
    pub fn insert(&self, memory: &Memory, key: Key, value: Value) -> Result<(), OutOfMemory> {
        self.absent_events.set(0);
        match self.nodes().insert(key) {
            Ok(node) => node.set_value(value),
            Err(_) => self.grow_and_insert(memory, key, value)?,
        }
        Ok(())
    }

    /// The first entry at or after `position`, and the position after it. Positions count the slots
    /// of the array part and then the nodes.
    #[inline]
    pub fn entry_from(&self, position: usize) -> Option<(Value, Value, usize)> {
        let array = self.array();
        if let Some(index) = (position..array.len()).find(|&index| !array.get(index).is_nil()) {
            return Some(((index as i64 + 1).into(), array.get(index), index + 1));
        }
        let nodes = self.nodes().as_slice();
        let start = position.saturating_sub(array.len());
        let index = (start..nodes.len()).find(|&index| !nodes[index].value().is_nil())?;
        Some((nodes[index].key().value(), nodes[index].value(), array.len() + index + 1))
    }

    /// The position after `key`, or the first one for nil.
    #[inline]
    pub fn position_after(&self, key: Value) -> Result<usize, UnknownKey> {
        if key.is_nil() {
            return Ok(0);
        }
        let key = Key::new(key).ok_or(UnknownKey)?;
        if let Some(index) = key.as_integer().filter(|&index| self.element(index).is_some()) {
            return Ok(index as usize);
        }
        let node = self.nodes().find_even_dead(key).ok_or(UnknownKey)?;
        Ok(self.array_size() + self.nodes().position_of(node) as usize + 1)
    }

    /// The entry that follows `key` in a traversal.
    #[inline]
    pub fn next(&self, key: Value) -> Result<Option<(Value, Value)>, UnknownKey> {
        Ok(self.entry_from(self.position_after(key)?).map(|(key, value, _)| (key, value)))
    }

    /// The size of the table's own block.
    pub fn size(&self) -> usize {
        size_of::<Self>() + usize::from(self.block.get() & WORDS) * 8
    }

    /// # Safety
    /// The parts are not used again.
    #[inline]
    pub unsafe fn free_parts(&self, memory: &Memory) {
        // SAFETY: the caller's promise.
        unsafe {
            resize::free_array(memory, self.array());
            resize::free_nodes(memory, self.nodes());
        }
    }
}
