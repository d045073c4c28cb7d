//! One entry of a hash part.

use core::cell::Cell;

use super::Key;
use crate::object::{Tag, Value};

#[derive(Clone)]
#[repr(C)]
pub struct Node {
    value: Cell<u64>,
    /// The tag of the value, or [`RESERVED`]. It is this wide so that one store replaces either.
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

/// The state of a node whose value is nil only because its constructor has not yet stored it.
const RESERVED: u16 = 0x100 | Tag::Nil as u16;

impl Node {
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

    /// Whether the key came from a template and still waits for its value. Such a key is alive.
    #[inline(always)]
    pub fn is_reserved(&self) -> bool {
        self.state.get() == RESERVED
    }

    pub(super) fn reserve(&self) {
        self.state.set(RESERVED);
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
