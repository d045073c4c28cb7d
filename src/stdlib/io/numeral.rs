//! Reading a numeral from a file, for the format `n`.
//!
//! Only one byte can be put back. So a state machine takes bytes for as long as they could be the
//! start of a numeral, and what it took is gone even if it turns out not to be one.

#![forbid(unsafe_code)]

use crate::api::Lua;
use crate::number::{self, Number};
use crate::sys::file::File;
use crate::sys::locale;

/// A longer numeral is refused, as on the reference, and the file is left just after this many
/// bytes.
const LONGEST: usize = 200;

/// What the bytes so far have been.
#[derive(Clone, Copy)]
enum Seen {
    Nothing,
    Sign,
    /// A first zero, which an `x` would make the prefix of a hexadecimal numeral.
    Zero,
    Mantissa {
        is_hexadecimal: bool,
        has_digits: bool,
        has_point: bool,
    },
    ExponentMark,
    Exponent,
}

impl Seen {
    const fn mantissa(is_hexadecimal: bool, has_digits: bool) -> Self {
        Self::Mantissa { is_hexadecimal, has_digits, has_point: false }
    }

    /// The state after `byte`, unless no numeral goes on that way.
    fn followed_by(self, byte: u8) -> Option<Self> {
        match (self, byte) {
            (Self::Nothing, b'+' | b'-') => Some(Self::Sign),
            (Self::Nothing | Self::Sign, b'0') => Some(Self::Zero),
            (Self::Nothing | Self::Sign, _) => Self::mantissa(false, false).followed_by(byte),
            (Self::Zero, b'x' | b'X') => Some(Self::mantissa(true, false)),
            (Self::Zero, _) => Self::mantissa(false, true).followed_by(byte),
            (Self::Mantissa { is_hexadecimal, has_digits, has_point }, _) => {
                let (radix, mark) = if is_hexadecimal { (16, b'p') } else { (10, b'e') };
                if char::from(byte).is_digit(radix) {
                    Some(Self::Mantissa { is_hexadecimal, has_digits: true, has_point })
                } else if !has_point && (byte == b'.' || byte == locale::decimal_point()) {
                    Some(Self::Mantissa { is_hexadecimal, has_digits, has_point: true })
                } else {
                    (has_digits && byte.to_ascii_lowercase() == mark).then_some(Self::ExponentMark)
                }
            }
            (Self::ExponentMark, b'+' | b'-') => Some(Self::Exponent),
            (Self::ExponentMark | Self::Exponent, _) => {
                byte.is_ascii_digit().then_some(Self::Exponent)
            }
        }
    }
}

/// Skips white space, and reads a numeral.
pub fn read(lua: Lua, file: File) -> Option<Number> {
    let bytes = core::iter::from_fn(|| file.read_byte());
    let (mut text, mut length, mut seen) = ([0; LONGEST], 0, Seen::Nothing);
    for byte in bytes.skip_while(|&byte| number::is_space(byte) && !lua.is_interrupted()) {
        let Some(next) = seen.followed_by(byte) else {
            file.unread(byte);
            break;
        };
        if length == LONGEST {
            file.unread(byte);
            return None;
        }
        (text[length], seen) = (byte, next);
        length += 1;
    }
    number::parse(&text[..length])
}
