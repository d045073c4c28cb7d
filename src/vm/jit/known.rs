//! The objects that feedback and compiled code refer to. None of them is kept alive by that.
//!
//! Invariant: an object is listed only until the atomic step that finds it dead. Code that *depends* on
//! it is dropped then, or when the [`Aspect`] that it relies on changes.

use core::num::NonZero;

use super::Items;
use super::unit::UnitId;
use crate::backend::{Abort, Result, filled};
use crate::memory::Memory;
use crate::object::{Gc, LuaString, Object};

/// The place of an object in the list. Once that object has died, it may stand for any other.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Handle(NonZero<u16>);

impl Handle {
    fn index(self) -> usize {
        usize::from(self.0.get()) - 1
    }
}

/// It bounds what the list adds to the atomic step.
const MOST_OBJECTS: usize = 1 << 15;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Aspect {
    /// That its address is still its own.
    Life,
    /// The value, or the absence, of the key with this address.
    Key(usize),
    /// A table's metatable, an upvalue's value or a closure's upvalues.
    Contents,
}

impl Aspect {
    pub fn key(key: Gc<LuaString>) -> Self {
        Self::Key(key.as_raw().addr().get())
    }

    /// Its bit in [`Entry::changed`]. Keys share theirs.
    fn bit(self) -> u64 {
        match self {
            Self::Life => 0,
            Self::Contents => 1,
            Self::Key(address) => {
                2 << (((address as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) % 63)
            }
        }
    }
}

pub struct Entry {
    object: Option<Object>,
    /// Some may be of code that is gone.
    pub dependents: Items<(UnitId, Aspect)>,
    /// The aspects that have been seen to change, and so are not relied on again.
    changed: u64,
    /// How many stores have been reported.
    pub reports: u8,
    /// The next entry of its bucket, or the next free one.
    next: Option<Handle>,
}

impl Entry {
    pub fn has_changed(&self, aspect: Aspect) -> bool {
        self.changed & aspect.bit() != 0
    }

    pub fn note_change(&mut self, aspect: Aspect) {
        self.changed |= aspect.bit();
    }
}

pub struct KnownObjects {
    entries: Items<Entry>,
    /// A power of two of chains, by address.
    buckets: Items<Option<Handle>>,
    first_free: Option<Handle>,
}

impl KnownObjects {
    pub fn new(memory: &'static Memory) -> Self {
        Self { entries: Items::new(memory), buckets: Items::new(memory), first_free: None }
    }

    fn bucket_of(&self, object: Object) -> usize {
        let hash = (object.as_raw().addr().get() as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32;
        hash as usize & self.buckets.len().wrapping_sub(1)
    }

    fn chain(&self, object: Object) -> impl Iterator<Item = Handle> {
        let first = self.buckets.get(self.bucket_of(object)).copied().flatten();
        core::iter::successors(first, |handle| self.entries[handle.index()].next)
    }

    pub fn handles(&self) -> impl Iterator<Item = Handle> + use<> {
        (1..=self.entries.len() as u16).filter_map(NonZero::new).map(Handle)
    }

    pub fn object(&self, handle: Handle) -> Option<Object> {
        self.entries[handle.index()].object
    }

    pub fn entry(&mut self, handle: Handle) -> &mut Entry {
        &mut self.entries[handle.index()]
    }

    pub fn find(&self, object: Object) -> Option<Handle> {
        self.chain(object).find(|&handle| self.object(handle) == Some(object))
    }

    /// The handle of `object`, which is reachable.
    pub fn add(&mut self, object: Object) -> Result<Handle> {
        if let Some(handle) = self.find(object) {
            return Ok(handle);
        }
        let handle = match self.first_free {
            Some(free) => free,
            None => self.grow()?,
        };
        let entry = self.entry(handle);
        (entry.object, entry.changed, entry.reports) = (Some(object), 0, 0);
        self.first_free = self.entry(handle).next;
        self.link(handle, object);
        Ok(handle)
    }

    fn link(&mut self, handle: Handle, object: Object) {
        let bucket = self.bucket_of(object);
        self.entry(handle).next = self.buckets[bucket].replace(handle);
    }

    /// Adds a free entry, when there is none.
    fn grow(&mut self) -> Result<Handle> {
        let (memory, count) = (self.entries.memory(), self.entries.len());
        let handle = NonZero::new(count as u16 + 1)
            .filter(|_| count < MOST_OBJECTS)
            .ok_or(Abort::TooLarge)?;
        if count == self.buckets.len() {
            self.buckets = filled(memory, (2 * count).max(32), None)?;
            for handle in self.handles() {
                self.object(handle).into_iter().for_each(|object| self.link(handle, object));
            }
        }
        self.entries.push(Entry {
            object: None,
            dependents: Items::new(memory),
            changed: 0,
            reports: 0,
            next: None,
        })?;
        Ok(Handle(handle))
    }

    pub fn remove(&mut self, handle: Handle) {
        let Some(object) = self.entry(handle).object.take() else { return };
        let (bucket, next) = (self.bucket_of(object), self.entry(handle).next);
        let previous = self.chain(object).take_while(|&other| other != handle).last();
        match previous {
            Some(previous) => self.entry(previous).next = next,
            None => self.buckets[bucket] = next,
        }
        self.entry(handle).dependents = Items::new(self.entries.memory());
        self.entry(handle).next = self.first_free.replace(handle);
    }
}
