//! Sets of tags: what a value may be, or has been seen to be.

use core::ops::{BitAnd, BitOr, BitOrAssign, Sub};

use crate::dialect::DIALECT;
use crate::object::Tag;

/// The tags that values have, each at its own number.
const TAGS: [Tag; 16] = {
    use Tag::*;
    [
        Nil,
        False,
        True,
        Integer,
        Float,
        LightUserdata,
        CFunction,
        Builtin,
        DeadKey,
        ShortString,
        LongString,
        Table,
        Userdata,
        LuaClosure,
        NativeClosure,
        Thread,
    ]
};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Types(u16);

impl Types {
    pub const NONE: Self = Self(0);
    pub const ANY: Self =
        Self(!Self::of(Tag::DeadKey).0 & !((!DIALECT.has_integers as u16) << Tag::Integer as u8));
    pub const NIL: Self = Self::of(Tag::Nil);
    pub const FALSY: Self = Self::between(Tag::Nil, Tag::False);
    pub const BOOLEAN: Self = Self::between(Tag::False, Tag::True);
    /// Their tag says all about them.
    pub const TAG_ONLY: Self = Self::between(Tag::Nil, Tag::True);
    pub const NUMBER: Self = Self::between(Tag::Integer, Tag::Float);
    pub const STRING: Self = Self::between(Tag::ShortString, Tag::LongString);
    /// Each has a metatable of its own.
    pub const OBJECT: Self = Self::between(Tag::Table, Tag::Userdata);
    pub const COLLECTABLE: Self = Self::between(Tag::ShortString, Tag::Thread);

    pub const fn of(tag: Tag) -> Self {
        Self(1 << tag as u8)
    }

    const fn between(first: Tag, last: Tag) -> Self {
        Self(((2 << last as u8) - (1u32 << first as u8)) as u16)
    }

    pub fn is_empty(self) -> bool {
        self == Self::NONE
    }

    pub fn count(self) -> u32 {
        self.0.count_ones()
    }

    pub fn has(self, tag: Tag) -> bool {
        self.overlaps(Self::of(tag))
    }

    pub fn is(self, tag: Tag) -> bool {
        self == Self::of(tag)
    }

    pub fn overlaps(self, other: Self) -> bool {
        !(self & other).is_empty()
    }

    pub fn is_within(self, other: Self) -> bool {
        (self - other).is_empty()
    }

    pub fn first(self) -> Option<Tag> {
        TAGS.get(self.0.trailing_zeros() as usize).copied()
    }

    /// Its tag, if it has exactly one.
    pub fn single(self) -> Option<Tag> {
        self.first().filter(|_| self.count() == 1)
    }

    pub fn tags(self) -> impl Iterator<Item = Tag> {
        TAGS.into_iter().filter(move |&tag| self.has(tag))
    }
}

/// The tag with this number.
pub fn tag_numbered(number: u64) -> Tag {
    TAGS[number as usize % TAGS.len()]
}

impl From<Tag> for Types {
    fn from(tag: Tag) -> Self {
        Self::of(tag)
    }
}

impl BitOr for Types {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Types {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl BitAnd for Types {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for Types {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}
