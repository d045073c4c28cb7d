//! One entry of a hash part.

use core::cell::Cell;

use super::Key;
use crate::object::{Tag, Value};

#[derive(Clone)]
#[repr(C)]
pub struct Node {
    value: Cell<u64>,
    /// The tag of the value, with any of [`Node::RESERVED`] and [`WATCHED`]. It is this wide so that one
    /// store replaces them all.
    state: Cell<u16>,
    key_tag: Cell<Tag>,
    /// In a part that came from a template, the turn at which the constructor stores this key. In a
    /// large part, the depth of the node in its chain.
    pub(super) ordinal: Cell<u8>,
    /// The distance in words to the next node of the chain, or zero.
    pub(super) next: Cell<i32>,
    key: Cell<u64>,
}

assert_layout!(Node { value: 0, state: 8, key_tag: 10, next: 12, key: 16 }, size: 24);

/// The bit of `state` that says that compiled code takes the value for a constant.
const WATCHED: u16 = 0x200;

impl Node {
    /// The state of a node whose value is nil only because its constructor has not yet stored it.
    pub const RESERVED: u16 = 0x100 | Tag::Nil as u16;

    /// A node that has nothing, for generated code to find in the place of a key that is missing.
    pub fn address_of_vacant() -> usize {
        super::Nodes::none().first.expose_provenance().get()
    }

    pub(super) const fn vacant() -> Self {
        Self {
            value: Cell::new(0),
            state: Cell::new(Tag::Nil as u16),
            key_tag: Cell::new(Tag::Nil),
            ordinal: Cell::new(0),
            next: Cell::new(0),
            key: Cell::new(0),
        }
    }

    /// Whether the node has never had a key.
    #[inline(always)]
    pub(super) fn is_vacant(&self) -> bool {
        self.key_tag.get() == Tag::Nil
    }

    #[inline(always)]
    pub fn value(&self) -> Value {
        // SAFETY: `set_value` stores both halves of a value, and the low byte of `RESERVED` is nil.
        unsafe {
            let tag = core::mem::transmute::<u8, Tag>(self.state.get() as u8);
            Value::from_parts(self.value.get(), tag)
        }
    }

    /// Stores with no barrier.
    #[inline(always)]
    pub fn set_value(&self, value: Value) {
        self.value.set(value.payload());
        self.state.set(value.tag() as u16);
    }

    /// Whether it has a value that a store may simply replace: one that is neither nil nor watched.
    #[inline(always)]
    pub fn has_plain_value(&self) -> bool {
        self.state.get().wrapping_sub(1) < u8::MAX.into()
    }

    #[inline(always)]
    pub fn is_watched(&self) -> bool {
        self.state.get() & WATCHED != 0
    }

    /// Asks that the next store be reported. The value is not nil.
    pub fn watch(&self) {
        self.state.update(|state| state | WATCHED);
    }

    /// Takes the value of an entry that moves here, and any watch on it.
    #[inline(always)]
    pub(super) fn take_over_value(&self, other: &Self) {
        self.value.set(other.value.get());
        self.state.set(other.state.get());
    }

    /// The node as it lies in memory.
    pub fn to_words(&self) -> [u64; 3] {
        let bytes = [self.key_tag.get() as u8, self.ordinal.get()];
        let middle = u64::from(self.state.get()) | u64::from(u16::from_le_bytes(bytes)) << 16;
        [self.value.get(), middle | u64::from(self.next.get() as u32) << 32, self.key.get()]
    }

    /// Whether the key came from a template and still waits for its value. Such a key is alive.
    #[inline(always)]
    pub fn is_reserved(&self) -> bool {
        self.state.get() == Self::RESERVED
    }

    pub(super) fn reserve(&self) {
        self.state.set(Self::RESERVED);
    }

    /// The key. It means nothing unless the value is present or the node is reserved.
    #[inline(always)]
    pub fn key(&self) -> Key {
        // SAFETY: `set_key` stores both halves of a value.
        Key(unsafe { Value::from_parts(self.key.get(), self.key_tag.get()) })
    }

    #[inline(always)]
    pub(super) fn set_key(&self, key: Key) {
        self.key.set(key.0.payload());
        self.key_tag.set(key.0.tag());
    }

    /// Lets go of the object that is the key of a removed entry.
    #[inline]
    pub fn kill_key(&self) {
        self.key_tag.set(Tag::DeadKey);
        self.set_value(Value::NIL);
    }

    /// Whether the key has exactly this tag and payload.
    #[inline(always)]
    pub fn has_key(&self, payload: u64, tag: Tag) -> bool {
        self.key.get() == payload && self.key_tag.get() == tag
    }
}
