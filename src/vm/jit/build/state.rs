//! What the builder knows at one point of the code.

use super::Step;
use super::virtuals::Virtual;
use crate::backend::{NodeId, Version};
use crate::memory::Memory;
use crate::object::Tag;
use crate::vm::jit::Items;
use crate::vm::jit::snapshot::Top;
use crate::vm::jit::types::Types;

/// A Lua value that is in registers, or is a constant.
///
/// If it can have only one tag, `tag` is a constant, and the payload of a float is in a register for floats.
/// Any other payload is a word.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Term {
    pub types: Types,
    pub tag: NodeId,
    /// It means nothing for an object that has not been made.
    pub payload: NodeId,
    /// The serial number of that object.
    pub object: Option<u16>,
    /// Unless this is zero, the payload is a float that was made from an integer of fewer bits than this.
    pub magnitude: u8,
}

/// What is known about one slot.
#[derive(Clone, Copy)]
pub struct Content {
    pub types: Types,
    /// Without one, the value is only in memory. Its own types may be wider.
    pub term: Option<Term>,
    /// Whether memory has the value.
    pub is_stored: bool,
    /// The tag that memory has, if it lacks the value.
    pub stale_tag: Option<Tag>,
}

impl Content {
    pub const UNKNOWN: Self = Self::in_memory(Types::ANY);

    pub const fn in_memory(types: Types) -> Self {
        Self { types, term: None, is_stored: true, stale_tag: None }
    }

    pub fn tag_in_memory(&self) -> Option<Tag> {
        if self.is_stored { self.types.single() } else { self.stale_tag }
    }

    pub fn object(&self) -> Option<u16> {
        self.term?.object
    }
}

/// A part of the heap that stores to the other parts leave alone.
#[derive(Clone, Copy)]
pub enum Region {
    /// Where the parts of tables are, how large they are, and which keys they have.
    Structure,
    Metatables,
    /// The tags in array parts.
    ElementTags,
    Elements,
    /// The tags in hash parts, and what metatables are known to lack.
    NodeTags,
    /// What has been found for a key that is no constant.
    AnyField,
    /// Where the variables of upvalues are.
    UpvaluePlaces,
    UpvalueTags,
    Upvalues,
    /// The spare words of slots, in which loops over tables remember their nodes.
    Cursors,
    /// The payloads of the fields whose names share this number, which is below [`NAMED_REGIONS`].
    Field(u8),
}

pub const NAMED_REGIONS: usize = 14;
const REGIONS: usize = 10 + NAMED_REGIONS;

impl Region {
    pub fn index(self) -> usize {
        match self {
            Self::Structure => 0,
            Self::Metatables => 1,
            Self::ElementTags => 2,
            Self::Elements => 3,
            Self::NodeTags => 4,
            Self::AnyField => 5,
            Self::UpvaluePlaces => 6,
            Self::UpvalueTags => 7,
            Self::Upvalues => 8,
            Self::Cursors => 9,
            Self::Field(number) => 10 + usize::from(number),
        }
    }
}

/// The part of a [`State`] that has a fixed size.
#[derive(Clone, Copy)]
pub struct Ledger {
    pub versions: [Version; REGIONS],
    /// The inlined frames down to this depth have been pushed.
    pub real_depth: u8,
    pub top: Top,
    /// Instructions that have run, and are not yet taken from the countdown.
    pub uncounted: i16,
    /// What the thread has as its countdown, if a register has that too.
    pub countdown: Option<NodeId>,
    /// Instructions since the last look at the countdown.
    pub unchecked: u8,
    /// Objects that have been done without since the collector was last given its due.
    pub spared: u8,
    /// An inlined iterator has returned, whose nested call was never counted.
    pub owes_nested_call: bool,
}

pub struct State {
    /// Nothing is known about the slots after these.
    pub slots: Items<Content>,
    pub objects: Items<Virtual>,
    pub ledger: Ledger,
}

impl State {
    pub fn unknown(memory: &'static Memory) -> Self {
        let ledger = Ledger {
            versions: [Version::FIRST_FREE; _],
            real_depth: 0,
            top: Top::Closed,
            uncounted: 0,
            countdown: None,
            unchecked: super::LONGEST_STRETCH,
            spared: 0,
            owes_nested_call: false,
        };
        Self { slots: Items::new(memory), objects: Items::new(memory), ledger }
    }

    pub fn copy(&self) -> Step<Self> {
        let memory = self.slots.memory();
        let mut slots = Items::with_capacity(memory, self.slots.len() + 6)?;
        slots.extend_from_slice(&self.slots)?;
        Ok(Self { slots, objects: Items::from_slice(memory, &self.objects)?, ledger: self.ledger })
    }

    pub fn take(&mut self) -> Self {
        core::mem::replace(self, Self::unknown(self.slots.memory()))
    }

    pub fn content(&self, slot: usize) -> Content {
        self.slots.get(slot).copied().unwrap_or(Content::UNKNOWN)
    }

    pub fn content_mut(&mut self, slot: usize) -> Step<&mut Content> {
        if slot >= self.slots.len() {
            self.slots.resize(slot + 1, Content::UNKNOWN)?;
        }
        Ok(&mut self.slots[slot])
    }

    /// Gives each slot that has `own` the term `same`, which has been found to equal that.
    pub fn replace_copies(&mut self, own: Term, same: Term) {
        let is_copy = |it: &&mut Content| {
            it.types == own.types
                && it.term.is_some_and(|it| it.payload == own.payload && it.object.is_none())
        };
        self.slots.iter_mut().filter(is_copy).for_each(|it| it.term = Some(same));
    }

    /// Records that the value in `slot`, and so every copy of it, has one of `types`.
    pub fn refine(&mut self, slot: usize, types: Types) -> Step {
        let content = self.content_mut(slot)?;
        content.types = types;
        if let Some(Term { tag, .. }) = content.term {
            let is_copy =
                |it: &&mut Content| it.types.count() > 1 && it.term.is_some_and(|it| it.tag == tag);
            self.slots
                .iter_mut()
                .filter(is_copy)
                .filter(|it| it.types.overlaps(types))
                .for_each(|it| it.types = it.types & types);
        }
        Ok(())
    }
}
