//! What an exit needs to rebuild the interpreter's frames.
//!
//! Slots are numbered from the function of the compiled frame, so its first register is slot 1.

use core::ops::Range;
use core::ptr::NonNull;

use super::Items;
use crate::memory::Memory;
use crate::object::{Blueprint, CallRecord, Gc, INLINED_SLOTS, Op, Prototype, Tag};

/// No slot of compiled code has a higher number.
pub const MOST_SLOTS: usize = 1 + 256 + INLINED_SLOTS;

/// Why compiled code leaves.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reason {
    /// An instruction met what its feedback did not foresee.
    WrongGuess,
    /// The code came to a path that had never run.
    NewPath,
    /// A value at the head of a loop was not as assumed.
    WrongAtLoop,
    /// A number of a loop is no longer small and whole, so it cannot be carried as an integer.
    Outgrown,
    /// A hook or an interrupt needs the interpreter.
    Hook,
    /// The collector needs a safe point, or an allocation was refused.
    Collector,
    /// The stack or the frames must grow.
    Room,
    /// Only the interpreter can do this, and compiling again would not change that.
    Limit,
    /// The unit ends here, and no other has been made to go on.
    Crossing,
    /// The seeded mode has struck.
    Disturbance,
}

impl Reason {
    const ALL: [Self; 10] = [
        Self::WrongGuess,
        Self::NewPath,
        Self::WrongAtLoop,
        Self::Outgrown,
        Self::Hook,
        Self::Collector,
        Self::Room,
        Self::Limit,
        Self::Crossing,
        Self::Disturbance,
    ];

    /// The label of an exit that has this reason and the snapshot at `index`.
    pub fn label(self, index: usize) -> u32 {
        (index * Self::ALL.len() + self as usize) as u32
    }

    pub fn of_label(label: u32) -> (Self, usize) {
        (Self::ALL[label as usize % Self::ALL.len()], label as usize / Self::ALL.len())
    }

    /// The words for it in the log, if it says that the code should be different.
    pub fn as_failure(self) -> Option<&'static str> {
        match self {
            Self::WrongGuess => Some("an operand was not as recorded"),
            Self::NewPath => Some("this path had not run"),
            Self::WrongAtLoop => Some("a variable of the loop was not as recorded"),
            Self::Outgrown => Some("a number of the loop is no longer small and whole"),
            _ => None,
        }
    }
}

/// The frame that `pcall` or `xpcall` has below that of its function.
#[derive(Clone, Copy)]
pub struct Protection {
    /// The slot of its first argument.
    pub first: u16,
    pub record: CallRecord,
    pub has_handler: bool,
}

/// The frame of a call that compiled code makes.
#[derive(Clone, Copy)]
pub struct FrameShape {
    /// The index of its caller's. The compiled function's own is the first, and has no use for the rest.
    pub parent: u16,
    pub depth: u8,
    pub base: u16,
    pub arguments: u8,
    pub record: CallRecord,
    pub replaced_calls: u8,
    /// The call counts as a nested one.
    pub is_nested: bool,
    /// Where its caller stands.
    pub caller_op: NonNull<Op>,
    pub protection: Option<Protection>,
}

#[derive(Clone, Copy)]
pub enum Payload {
    Constant(u64),
    /// It is the next of the values of the exit.
    Saved,
    /// The same, as an integer that stands for a float.
    SavedWhole,
    /// The object with this index in its snapshot.
    Object(u8),
}

impl Payload {
    pub fn object(self) -> Option<u8> {
        if let Self::Object(index) = self { Some(index) } else { None }
    }
}

/// One value. With no `tag`, that is the next of the values of the exit, and comes before the payload.
#[derive(Clone, Copy)]
pub struct Entry {
    /// Where it belongs, unless it is a part of an object.
    pub slot: Option<u16>,
    pub tag: Option<Tag>,
    pub payload: Payload,
}

/// An object that compiled code has done without.
#[derive(Clone, Copy, PartialEq)]
pub enum Recipe {
    /// Its parts are the prototype of the constructor, the metatable, `items` values for its array part, and
    /// then a key and a value for each of its `fields`.
    Table { blueprint: Blueprint, items: u8, fields: u8 },
    /// Its parts are its prototype and the closure that made it, whose registers start at the slot `base`.
    Closure { prototype: Gc<Prototype>, base: u16 },
}

impl Recipe {
    pub fn parts(self) -> usize {
        match self {
            Self::Table { items, fields, .. } => 2 + usize::from(items) + 2 * usize::from(fields),
            Self::Closure { .. } => 2,
        }
    }
}

/// No snapshot has more objects, and no object more items or fields.
pub const MOST_OBJECTS: usize = 6;
pub const MOST_FIELDS: usize = 8;

#[derive(Clone)]
pub struct Snapshot {
    /// The index of the newest frame's shape, and the op at which that goes on.
    pub frame: u16,
    pub op: NonNull<Op>,
    /// The frames down to this depth exist already.
    pub real_depth: u8,
    /// The slots from this one up are dead.
    pub end: u16,
    pub top: Top,
    /// Instructions that have run, and are not yet taken from the countdown.
    pub uncounted: i16,
    /// An iterator has returned whose nested call was never counted.
    pub owes_nested_call: bool,
    /// The parts of the objects come in their order, and an object comes after those in it.
    pub entries: Range<u16>,
    pub recipes: Range<u16>,
    /// How often it has been taken for a failure or at a crossing. It wraps.
    pub failures: u16,
}

/// Whether the next instruction takes an open top, and where that is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Top {
    Closed,
    /// At this slot, which the thread has not been told.
    At(u16),
    /// Where the thread says. The values from this slot on are in memory.
    Beyond(u16),
}

pub struct Snapshots {
    pub all: Items<Snapshot>,
    pub entries: Items<Entry>,
    pub recipes: Items<Recipe>,
    pub frames: Items<FrameShape>,
    /// How many slots the code uses, and how many frames above its own.
    pub slots_needed: usize,
    pub frames_needed: usize,
}

impl Snapshots {
    pub fn new(memory: &'static Memory) -> Self {
        Self {
            all: Items::new(memory),
            entries: Items::new(memory),
            recipes: Items::new(memory),
            frames: Items::new(memory),
            slots_needed: 0,
            frames_needed: 0,
        }
    }

    pub fn trim(&mut self) {
        self.all.trim();
        self.entries.trim();
        self.frames.trim();
    }
}

pub fn widened(range: &Range<u16>) -> Range<usize> {
    range.start.into()..range.end.into()
}
