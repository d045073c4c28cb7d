//! What one instruction has been seen to meet. It only ever grows, and the compiler trusts none of it:
//! each use is checked as the code runs.

use bitflags::bitflags;

use super::known::Handle;
use super::types::Types;
use crate::object::CallRecord;
use crate::vm::Builtin;

/// How many metatables or functions an instruction tells apart.
pub const MOST_TARGETS: usize = 4;

bitflags! {
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub struct Marks: u32 {
        const RAN = 1;
        /// It has met more targets than it can list.
        const MANY_TARGETS = 1 << 1;
        const HAS_NUMBER = 1 << 2;
        const NUMBER_VARIES = 1 << 3;
        /// An operand was one that the short way to do it does not take, such as a negative divisor.
        const UNUSUAL = 1 << 4;

        /// The key was an integer that does, or does not, have a place in the array part.
        const IN_ARRAY = 1 << 5;
        const OUTSIDE_ARRAY = 1 << 6;
        /// The table had a value for the key; or only a place, which may be reserved; or neither.
        const PRESENT = 1 << 7;
        const VACANT = 1 << 8;
        const RESERVED = 1 << 9;
        const MISSING = 1 << 10;
        /// A store replaced a value by one with another tag.
        const TAG_CHANGES = 1 << 11;
        const HAS_PLACE = 1 << 12;
        const PLACE_VARIES = 1 << 13;
        /// The key's node was watched.
        const WATCHED = 1 << 14;

        /// Where a metamethod could have a say: there was no metatable, there was one, or it had the event.
        const BARE = 1 << 15;
        const HAS_METATABLE = 1 << 16;
        const HANDLED = 1 << 17;
        /// The answer came from a function.
        const CALLED = 1 << 18;

        /// A step of a loop was positive, or was not.
        const ASCENDS = 1 << 19;
        const DESCENDS = 1 << 20;
        /// The callee was a C function, or a builtin that is not listed.
        const FOREIGN = 1 << 21;
        /// The key stayed in its node, but in tables from different templates.
        const ORDINAL_VARIES = 1 << 22;
        /// A store replaced something other than a boolean.
        const REPLACES_OTHERS = 1 << 23;
    }
}

/// The node in which a key was found.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Place {
    pub position: u16,
    /// The hash part has two to this power nodes.
    pub size_log: u8,
    /// The byte after the tag of the key.
    pub ordinal: u8,
}

#[derive(Clone, Copy, Default)]
pub struct Feedback {
    pub marks: Marks,
    /// Those of its operands in order, and for a read then that of its result.
    pub types: [Types; 3],
    /// Metatables; or for a call, closures and the prototypes of closures that came in numbers.
    pub targets: [Option<Handle>; MOST_TARGETS],
    pub builtin: Option<&'static Builtin>,
    /// What the instruction has: a count of values, a step, or a hash of a result.
    number: i32,
    place: Place,
    pub records: [Option<CallRecord>; 2],
}

impl Feedback {
    pub fn has(&self, marks: Marks) -> bool {
        self.marks.intersects(marks)
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        (self.marks, self.types, self.targets) == (other.marks, other.types, other.targets)
            && self.builtin.is_some() == other.builtin.is_some()
    }

    pub fn see_number(&mut self, number: i32) {
        if self.has(Marks::HAS_NUMBER) && self.number != number {
            self.marks |= Marks::NUMBER_VARIES;
        }
        (self.marks, self.number) = (self.marks | Marks::HAS_NUMBER, number);
    }

    /// The number, if it has always been the same.
    pub fn number(&self) -> Option<i32> {
        (self.has(Marks::HAS_NUMBER) && !self.has(Marks::NUMBER_VARIES)).then_some(self.number)
    }

    /// Notes how the function of a return was called. Only the first two ways are kept.
    pub fn see_record(&mut self, record: CallRecord) {
        if let Some(free) = self.records.iter_mut().find(|it| it.is_none_or(|it| it == record)) {
            *free = Some(record);
        }
    }

    pub fn see_place(&mut self, place: Place) {
        if self.has(Marks::HAS_PLACE) && place != self.place {
            let has_moved = Place { ordinal: self.place.ordinal, ..place } != self.place;
            self.marks |= if has_moved { Marks::PLACE_VARIES } else { Marks::ORDINAL_VARIES };
        }
        (self.marks, self.place) = (self.marks | Marks::HAS_PLACE, place);
    }

    /// The place of the key, if it has always had one and the same.
    pub fn place(&self) -> Option<Place> {
        (self.has(Marks::HAS_PLACE) && !self.has(Marks::PLACE_VARIES | Marks::MISSING))
            .then_some(self.place)
    }
}

/// Whether something has always been one and the same object.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Identity {
    #[default]
    Unseen,
    Always(Handle),
    Varies,
}
