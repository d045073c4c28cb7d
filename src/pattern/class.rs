//! The parts of a pattern that match one byte: literals, `.`, `%a` and `[sets]`.

use super::PatternError;
use crate::dialect::{Lua52, since};
use crate::sys::bytes::find_byte;
use crate::sys::locale::{Classes, class};

/// The locale's class for each letter that can follow `%`, in either case; otherwise zero.
static CLASS_OF_LETTER: [u16; 128] = {
    // `%g` is new in 5.2.
    let visible = if since(Lua52) { class::VISIBLE } else { 0 };
    let letters = [
        (b'a', class::LETTER),
        (b'c', class::CONTROL),
        (b'd', class::DIGIT),
        (b'g', visible),
        (b'l', class::LOWER),
        (b'p', class::PUNCTUATION),
        (b's', class::SPACE),
        (b'u', class::UPPER),
        (b'w', class::ALPHANUMERIC),
        (b'x', class::HEX_DIGIT),
    ];
    let mut table = [0; 128];
    let mut index = 0;
    while index < letters.len() {
        let (letter, class) = letters[index];
        table[letter as usize] = class;
        table[letter.to_ascii_uppercase() as usize] = class;
        index += 1;
    }
    table
};

#[derive(Clone, Copy)]
pub enum Class {
    Any,
    Byte(u8),
    AllBut(u8),
    /// The bytes whose membership of one of the locale's classes is as `wanted`.
    Locale {
        class: u16,
        wanted: bool,
    },
    Set(Set),
}

impl Class {
    /// The class at the start of `pattern`, which is not empty, and the rest of the pattern.
    #[inline(always)]
    pub fn parse(pattern: &[u8]) -> Result<(Self, &[u8]), PatternError> {
        match pattern {
            [b'.', rest @ ..] => Ok((Self::Any, rest)),
            [b'%', letter, rest @ ..] => Ok((Self::escaped(*letter), rest)),
            [b'%'] | [] => Err(PatternError::EndsWithEscape),
            [b'[', b'^', byte, b']', rest @ ..] if *byte != b'%' => Ok((Self::AllBut(*byte), rest)),
            [b'[', b'%', letter, b']', rest @ ..] => Ok((Self::escaped(*letter), rest)),
            [b'[', rest @ ..] => Set::parse(rest).map(|(set, rest)| (Self::Set(set), rest)),
            [byte, rest @ ..] => Ok((Self::Byte(*byte), rest)),
        }
    }

    /// What `%` and `letter` stand for.
    #[inline(always)]
    fn escaped(letter: u8) -> Self {
        match (CLASS_OF_LETTER.get(usize::from(letter)), letter) {
            (Some(&class), _) if class != 0 => Self::Locale { class, wanted: letter >= b'a' },
            (_, b'z') => Self::Byte(0),
            (_, b'Z') => Self::AllBut(0),
            _ => Self::Byte(letter),
        }
    }

    #[inline(always)]
    pub fn contains(&self, byte: u8, classes: Classes) -> bool {
        match self {
            Self::Any => true,
            Self::Byte(only) => byte == *only,
            Self::AllBut(other) => byte != *other,
            Self::Locale { class, wanted } => (classes.of(byte) & class != 0) == *wanted,
            Self::Set(set) => set.contains(byte, classes),
        }
    }

    /// How many bytes at the start of `text` are in the class.
    #[inline(always)]
    pub fn count_inside(&self, text: &[u8], classes: Classes) -> usize {
        self.first_where(false, text, classes).unwrap_or(text.len())
    }

    /// How many bytes at the start of `text` are not in the class.
    #[inline(always)]
    pub fn count_outside(&self, text: &[u8], classes: Classes) -> usize {
        self.first_where(true, text, classes).unwrap_or(text.len())
    }

    /// The index of the first byte whose membership is as `inside`, with a loop for each kind.
    #[inline(always)]
    fn first_where(&self, inside: bool, text: &[u8], classes: Classes) -> Option<usize> {
        let mut bytes = text.iter().copied();
        match (self, inside) {
            (Self::Any, _) => inside.then_some(0),
            (Self::Byte(stop), true) | (Self::AllBut(stop), false) => find_byte(text, *stop),
            (Self::Byte(same), false) | (Self::AllBut(same), true) => {
                bytes.position(|byte| byte != *same)
            }
            (Self::Locale { class, wanted }, _) if *wanted == inside => {
                bytes.position(|byte| classes.of(byte) & class != 0)
            }
            (Self::Locale { class, .. }, _) => bytes.position(|byte| classes.of(byte) & class == 0),
            (Self::Set(set), _) => bytes.position(|byte| set.contains(byte, classes) == inside),
        }
    }

    /// The index of the last byte of `text` that is in the class.
    pub fn last_inside(&self, text: &[u8], classes: Classes) -> Option<usize> {
        match self {
            Self::Byte(only) => text.iter().rposition(|byte| byte == only),
            _ => text.iter().rposition(|&byte| self.contains(byte, classes)),
        }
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
    /// The set whose `[` comes just before `pattern`, and the pattern after its `]`.
    #[inline(always)]
    fn parse(pattern: &[u8]) -> Result<(Self, &[u8]), PatternError> {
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
        let (mut members, rest) = (&pattern[..length], &pattern[length + 1..]);
        let mut set = Self { is_complement, ..Self::default() };
        loop {
            members = match members {
                [] => return Ok((set, rest)),
                [b'%', letter, more @ ..] => {
                    set.add(&Class::escaped(*letter));
                    more
                }
                // In `[a-%%]` the range ends at the first `%`. The second is left alone, and on the
                // reference it then escapes the closing bracket.
                [b'%'] => b"]",
                [first, b'-', last, more @ ..] => {
                    set.add_range(*first, *last);
                    more
                }
                [byte, more @ ..] => {
                    set.add(&Class::Byte(*byte));
                    more
                }
            };
        }
    }

    /// Adds at least the members of `class`, and exactly those unless it is a complemented set.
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
            Class::Any | Class::Set(Self { is_complement: true, .. }) => self.bytes = [u64::MAX; 4],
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
        let own = classes.of(byte);
        let by_class = own & self.classes | !own & self.opposite_classes;
        let by_byte = self.bytes[usize::from(byte / 64)] >> (byte % 64) & 1;
        (u64::from(by_class) | by_byte != 0) != self.is_complement
    }
}
