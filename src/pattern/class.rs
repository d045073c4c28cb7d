//! The parts of a pattern that match one byte: literals, `.`, `%a` and `[sets]`.

use super::PatternError;
use super::set::{Set, SetText};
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
pub enum Class<'a> {
    Any,
    Byte(u8),
    AllBut(u8),
    /// The bytes whose membership of one of the locale's classes is as `wanted`.
    Locale {
        class: u16,
        wanted: bool,
    },
    SetText(SetText<'a>),
    Set(Set),
}

impl<'a> Class<'a> {
    /// The class at the start of `pattern`, which is not empty, and the rest of the pattern.
    #[inline(always)]
    pub fn parse(pattern: &'a [u8]) -> Result<(Self, &'a [u8]), PatternError> {
        match pattern {
            [b'.', rest @ ..] => Ok((Self::Any, rest)),
            [b'%', letter, rest @ ..] => Ok((Self::escaped(*letter), rest)),
            [b'%'] | [] => Err(PatternError::EndsWithEscape),
            [b'[', b'^', byte, b']', rest @ ..] if *byte != b'%' => Ok((Self::AllBut(*byte), rest)),
            [b'[', b'%', letter, b']', rest @ ..] => Ok((Self::escaped(*letter), rest)),
            [b'[', rest @ ..] => SetText::parse(rest).map(|(set, rest)| (Self::SetText(set), rest)),
            [byte, rest @ ..] => Ok((Self::Byte(*byte), rest)),
        }
    }

    /// Makes it ready to test many bytes.
    #[inline(always)]
    pub fn decode(&mut self) {
        if let Self::SetText(text) = self {
            *self = Self::Set(text.decode());
        }
    }

    /// What `%` and `letter` stand for.
    #[inline(always)]
    pub fn escaped(letter: u8) -> Self {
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
            Self::Locale { class, wanted } => (classes.among(*class, byte) != 0) == *wanted,
            Self::SetText(set) => set.contains(byte, classes),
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
                bytes.position(|byte| classes.among(*class, byte) != 0)
            }
            (Self::Locale { class, .. }, _) => {
                bytes.position(|byte| classes.among(*class, byte) == 0)
            }
            (Self::SetText(set), _) => set.first_where(inside, text, classes),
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

/// Whether `byte` stands for itself, at the start of an item that is not a capture.
#[inline(always)]
pub fn is_literal(byte: u8) -> bool {
    !matches!(byte, b'.' | b'%' | b'[')
}

#[inline(always)]
pub fn is_quantifier(byte: u8) -> bool {
    matches!(byte, b'*' | b'+' | b'-' | b'?')
}
