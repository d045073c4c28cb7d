//! The `[sets]` of a pattern, as they are written and decoded.
//!
//! Decoding a set costs as much as testing several bytes against its text, and most sets are asked
//! about only one or two.

use core::ops::ControlFlow;

use super::PatternError;
use super::class::Class;
use crate::sys::locale::Classes;

/// A set as the pattern has it.
#[derive(Clone, Copy)]
pub struct SetText<'a> {
    /// What stands between the brackets, after any `^`.
    members: &'a [u8],
    is_complement: bool,
}

enum Member {
    Range(u8, u8),
    /// The letter after a `%`.
    Escaped(u8),
}

impl<'a> SetText<'a> {
    /// The set whose `[` comes just before `pattern`, and the pattern after its `]`.
    #[inline(always)]
    pub fn parse(pattern: &'a [u8]) -> Result<(Self, &'a [u8]), PatternError> {
        let (is_complement, pattern) = super::split_anchor(pattern);
        // The first byte is a member even if it is `]`.
        let mut length = 0;
        loop {
            match pattern.get(length).ok_or(PatternError::UnclosedSet)? {
                b']' if length > 0 => break,
                b'%' => length += 2,
                _ => length += 1,
            }
        }
        Ok((Self { members: &pattern[..length], is_complement }, &pattern[length + 1..]))
    }

    #[inline(always)]
    fn each_member(self, mut visit: impl FnMut(Member) -> ControlFlow<()>) -> ControlFlow<()> {
        let mut members = self.members;
        loop {
            members = match members {
                [] => return ControlFlow::Continue(()),
                [b'%', letter, more @ ..] => {
                    visit(Member::Escaped(*letter)).map_continue(|()| more)?
                }
                // In `[a-%%]` the range ends at the first `%`. The second is left alone, and on the
                // reference it then escapes the closing bracket.
                [b'%'] => return visit(Member::Range(b']', b']')),
                [first, b'-', last, more @ ..] => {
                    visit(Member::Range(*first, *last)).map_continue(|()| more)?
                }
                [byte, more @ ..] => visit(Member::Range(*byte, *byte)).map_continue(|()| more)?,
            };
        }
    }

    #[inline(never)]
    pub fn contains(self, byte: u8, classes: Classes) -> bool {
        self.has_byte(byte, classes)
    }

    #[inline(always)]
    fn has_byte(self, byte: u8, classes: Classes) -> bool {
        let search = self.each_member(
            #[inline(always)]
            |member| {
                let is_member = match member {
                    Member::Range(first, last) => (first..=last).contains(&byte),
                    Member::Escaped(letter) => Class::escaped(letter).contains(byte, classes),
                };
                if is_member { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            },
        );
        search.is_break() != self.is_complement
    }

    #[inline]
    pub fn decode(self) -> Set {
        let mut set = Set { is_complement: self.is_complement, ..Set::default() };
        _ = self.each_member(
            #[inline(always)]
            |member| {
                match member {
                    Member::Range(first, last) if first == last => set.add(&Class::Byte(first)),
                    Member::Range(first, last) => set.add_range(first, last),
                    Member::Escaped(letter) => set.add(&Class::escaped(letter)),
                }
                ControlFlow::Continue(())
            },
        );
        set
    }

    /// The index of the first byte of `text` whose membership is as `inside`.
    #[inline(never)]
    pub fn first_where(self, inside: bool, text: &[u8], classes: Classes) -> Option<usize> {
        /// How many bytes are tested before the run is taken to be worth decoding for.
        const FEW: usize = 3;
        let (few, rest) = text.split_at(text.len().min(FEW));
        let found = few.iter().position(|&byte| self.has_byte(byte, classes) == inside);
        found.or_else(|| Some(FEW + self.first_by_decoding(inside, rest, classes)?))
    }

    #[inline(never)]
    fn first_by_decoding(self, inside: bool, text: &[u8], classes: Classes) -> Option<usize> {
        let set = self.decode();
        text.iter().position(|&byte| set.contains(byte, classes) == inside)
    }
}

/// A union of bytes and of the locale's classes, or its complement.
#[derive(Clone, Copy, Default)]
pub struct Set {
    bytes: [u64; 4],
    /// Bytes in any of these classes belong.
    classes: u16,
    /// Bytes outside any of these classes belong.
    opposite_classes: u16,
    is_complement: bool,
}

impl Set {
    /// Adds at least the members of `class`, and exactly those unless it is a set that is
    /// complemented or not decoded.
    #[inline(always)]
    pub fn add(&mut self, class: &Class) {
        match *class {
            Class::Byte(byte) => self.bytes[usize::from(byte / 64)] |= 1 << (byte % 64),
            Class::Locale { class, wanted: true } => self.classes |= class,
            Class::Locale { class, wanted: false } => self.opposite_classes |= class,
            Class::AllBut(byte) => {
                let word = usize::from(byte / 64);
                let kept = self.bytes[word] | !(1 << (byte % 64));
                self.bytes = [u64::MAX; 4];
                self.bytes[word] = kept;
            }
            Class::Any | Class::SetText(_) | Class::Set(Self { is_complement: true, .. }) => {
                self.bytes = [u64::MAX; 4]
            }
            Class::Set(other) => {
                self.bytes = core::array::from_fn(|word| self.bytes[word] | other.bytes[word]);
                self.classes |= other.classes;
                self.opposite_classes |= other.opposite_classes;
            }
        }
    }

    fn add_range(&mut self, first: u8, last: u8) {
        for word in first / 64..=last / 64 {
            let from_first = u64::MAX << first.saturating_sub(word * 64);
            let up_to_last = u64::MAX >> (word * 64 + 63).saturating_sub(last);
            self.bytes[usize::from(word)] |= from_first & up_to_last;
        }
    }

    #[inline(always)]
    pub fn contains(&self, byte: u8, classes: Classes) -> bool {
        let own = classes.among(self.classes | self.opposite_classes, byte);
        let by_class = own & self.classes | !own & self.opposite_classes;
        let by_byte = self.bytes[usize::from(byte / 64)] >> (byte % 64) & 1;
        (u64::from(by_class) | by_byte != 0) != self.is_complement
    }
}
