//! The formats of `string.pack`, as a sequence of items.
//!
//! Reading a format needs no Lua state. Byte order and alignment are resolved here, so each item
//! says all there is to know about its bytes.

use core::ffi::{c_int, c_long, c_short};

use super::MAX_SIZE;
use crate::dialect::{Lua55, since};
use crate::text::Message;

const MAX_INTEGER_SIZE: usize = size_of::<u128>();
/// Since 5.5 it is that of `long double`.
const NATIVE_ALIGNMENT: usize = if since(Lua55) { 16 } else { 8 };
const IS_NATIVE_LITTLE: bool = cfg!(target_endian = "little");

/// How a number is stored: in `size` bytes, from 1 to 16, in one order or the other.
#[derive(Clone, Copy)]
pub struct Word {
    pub size: usize,
    is_little_endian: bool,
}

impl Word {
    /// Whether the word has room for all the `bits`.
    pub fn holds(self, bits: u64) -> bool {
        bits.unbounded_shr(8 * self.size as u32) == 0
    }

    /// Gives `write` the bytes that store the low part of `bits`.
    pub fn encode<T>(self, bits: i128, write: impl FnOnce(&[u8]) -> T) -> T {
        if self.is_little_endian {
            write(&bits.to_le_bytes()[..self.size])
        } else {
            write(&bits.to_be_bytes()[MAX_INTEGER_SIZE - self.size..])
        }
    }

    /// The unsigned value that `bytes` store.
    pub fn decode(self, bytes: &[u8]) -> u128 {
        let append = |bits: u128, &byte: &u8| bits << 8 | u128::from(byte);
        if self.is_little_endian {
            bytes.iter().rev().fold(0, append)
        } else {
            bytes.iter().fold(0, append)
        }
    }
}

/// How one Lua value is stored.
#[derive(Clone, Copy)]
pub enum Encoding {
    Signed(Word),
    Unsigned(Word),
    Float(Word),
    /// A string that is padded with zeros to this size.
    FixedString(usize),
    /// A string that follows its length.
    CountedString(Word),
    /// A string that a zero byte follows.
    TerminatedString,
}

/// Some zero bytes, and then perhaps a value. An option that only changes a setting has neither.
#[derive(Clone, Copy)]
pub struct Item {
    pub padding: usize,
    pub value: Option<Encoding>,
}

impl Item {
    const EMPTY: Self = Self { padding: 0, value: None };

    /// The bytes that the item takes whatever its value is, padding included.
    pub fn fixed_size(self) -> usize {
        match self.value {
            Some(Encoding::FixedString(size)) => self.padding + size,
            _ => self.padding + self.word().map_or(0, |word| word.size),
        }
    }

    /// The number that the value is or starts with. Only numbers are aligned.
    fn word(self) -> Option<Word> {
        use Encoding::{CountedString, Float, Signed, Unsigned};
        match self.value? {
            Signed(word) | Unsigned(word) | Float(word) | CountedString(word) => Some(word),
            Encoding::FixedString(_) | Encoding::TerminatedString => None,
        }
    }
}

#[derive(Clone, Copy)]
pub enum FormatError {
    UnknownOption(u8),
    IntegerSize(usize),
    MissingSize,
    NothingToAlignTo,
    OddAlignment,
}

impl Message for FormatError {
    fn write(&self, out: &mut dyn FnMut(&[u8])) {
        match *self {
            Self::UnknownOption(letter) => ("invalid format option '", [letter], "'").write(out),
            Self::IntegerSize(size) => {
                ("integral size (", size, ") out of limits [1,16]").write(out)
            }
            Self::MissingSize => out(b"missing size for format option 'c'"),
            Self::NothingToAlignTo => out(b"invalid next option for option 'X'"),
            Self::OddAlignment => out(b"format asks for alignment not power of 2"),
        }
    }
}

/// The part of a format that is yet to be read, and the settings that are in force there.
pub struct Format<'a> {
    rest: &'a [u8],
    is_little_endian: bool,
    max_alignment: usize,
}

impl<'a> Format<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { rest: text, is_little_endian: IS_NATIVE_LITTLE, max_alignment: 1 }
    }

    /// The next item, padded for a place `offset` bytes into the data.
    #[inline(always)]
    pub fn next_item(&mut self, offset: usize) -> Result<Option<Item>, FormatError> {
        // `X` takes the alignment of the option after it, and nothing else of that.
        let only_aligns = match self.rest {
            [] => return Ok(None),
            [first, ..] => *first == b'X',
        };
        self.rest = &self.rest[usize::from(only_aligns)..];
        let item = self.unaligned_item()?;
        let (item, boundary) = if only_aligns {
            (Item::EMPTY, item.word().map_or(item.padding, |word| word.size))
        } else if self.max_alignment == 1 {
            return Ok(Some(item));
        } else {
            (item, item.word().map_or(1, |word| word.size))
        };
        match boundary.min(self.max_alignment) {
            0 => Err(FormatError::NothingToAlignTo),
            boundary if !boundary.is_power_of_two() => Err(FormatError::OddAlignment),
            boundary => {
                let padding = item.padding + (offset.wrapping_neg() & (boundary - 1));
                Ok(Some(Item { padding, ..item }))
            }
        }
    }

    /// Reads one letter, and the size that may follow it.
    #[inline(always)]
    fn unaligned_item(&mut self) -> Result<Item, FormatError> {
        let Some(&letter) = self.rest.split_off_first() else { return Ok(Item::EMPTY) };
        let given = if matches!(letter, b'i' | b'I' | b's' | b'c' | b'!') {
            self.take_size()
        } else {
            None
        };
        let is_little_endian = self.is_little_endian;
        let word = |default| match given.unwrap_or(default) {
            size @ 1..=MAX_INTEGER_SIZE => Ok(Word { size, is_little_endian }),
            size => Err(FormatError::IntegerSize(size)),
        };
        let integer = |word| {
            if letter.is_ascii_lowercase() {
                Encoding::Signed(word)
            } else {
                Encoding::Unsigned(word)
            }
        };
        let mut item = Item::EMPTY;
        match letter {
            b'b' | b'B' => item.value = Some(integer(word(1)?)),
            b'h' | b'H' => item.value = Some(integer(word(size_of::<c_short>())?)),
            b'i' | b'I' => item.value = Some(integer(word(size_of::<c_int>())?)),
            b'l' | b'L' => item.value = Some(integer(word(size_of::<c_long>())?)),
            b'j' | b'J' => item.value = Some(integer(word(size_of::<i64>())?)),
            b'T' => item.value = Some(integer(word(size_of::<usize>())?)),
            b'f' => item.value = Some(Encoding::Float(word(size_of::<f32>())?)),
            b'd' | b'n' => item.value = Some(Encoding::Float(word(size_of::<f64>())?)),
            b's' => item.value = Some(Encoding::CountedString(word(size_of::<usize>())?)),
            b'c' => {
                item.value = Some(Encoding::FixedString(given.ok_or(FormatError::MissingSize)?))
            }
            b'z' => item.value = Some(Encoding::TerminatedString),
            b'x' => item.padding = 1,
            b'<' => self.is_little_endian = true,
            b'>' => self.is_little_endian = false,
            b'=' => self.is_little_endian = IS_NATIVE_LITTLE,
            b'!' => self.max_alignment = word(NATIVE_ALIGNMENT)?.size,
            b' ' | b'X' => {}
            _ => return Err(FormatError::UnknownOption(letter)),
        }
        Ok(item)
    }

    /// Reads digits while any further one would keep their value within [`MAX_SIZE`]. A digit that
    /// is left over is then reported as an unknown option, which is the reference's message too.
    fn take_size(&mut self) -> Option<usize> {
        let mut size = None;
        while let [digit @ b'0'..=b'9', rest @ ..] = self.rest
            && let tens = size.unwrap_or(0usize).saturating_mul(10)
            && tens <= MAX_SIZE - 9
        {
            (size, self.rest) = (Some(tens + usize::from(digit - b'0')), rest);
        }
        size
    }
}
