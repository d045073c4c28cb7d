//! Lua's numbers: arithmetic, comparison, and conversion to and from text.
//!
//! Every shortcut here is exact: it gives, to the bit or the letter, what the C library would.

#![forbid(unsafe_code)]

mod arithmetic;
mod format;
mod parse;
#[cfg(test)]
pub(crate) mod tests;

pub use arithmetic::{
    ArithmeticError, Operator, apply, ceil, float_modulo, float_remainder, floor, floor_divide,
    modulo, power, shift_left,
};
pub use format::{FLOAT_ROOM, Text, format_float};
pub use parse::{is_space, is_word, parse, parse_numeral};

use crate::sys::math::truncate;

/// The derived `==` tells the subtypes apart. Lua's own equality is [`equal`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Integer(i64),
    Float(f64),
}

impl Number {
    #[inline]
    pub fn to_float(self) -> f64 {
        match self {
            Self::Integer(integer) => integer as f64,
            Self::Float(float) => float,
        }
    }

    /// The integer with exactly this value.
    #[inline]
    pub fn to_integer(self) -> Option<i64> {
        match self {
            Self::Integer(integer) => Some(integer),
            Self::Float(float) => float_to_integer(float),
        }
    }
}

/// The integer with exactly the value of `float`.
#[inline]
pub fn float_to_integer(float: f64) -> Option<i64> {
    let integer = truncate(float);
    (integer as f64 == float).then_some(integer)
}

/// The integer that converts back to the very same float, which none does for a negative zero.
pub fn float_to_immediate(float: f64) -> Option<i64> {
    float_to_integer(float).filter(|&integer| (integer as f64).to_bits() == float.to_bits())
}

/// The greatest integer not above `float`, if it fits.
#[inline]
pub fn floor_to_integer(float: f64) -> Option<i64> {
    let integer = truncate(float);
    if integer == i64::MIN {
        return float_to_integer(float);
    }
    Some(integer - i64::from(integer as f64 > float))
}

/// The least integer not below `float`, if it fits.
#[inline]
pub fn ceil_to_integer(float: f64) -> Option<i64> {
    let integer = truncate(float);
    if integer == i64::MIN {
        return float_to_integer(float);
    }
    Some(integer + i64::from((integer as f64) < float))
}

// Mixed comparisons round the float to an integer, since converting the integer to a float loses
// bits. A float beyond the integers is above or below them all, and NaN is neither.

#[inline]
pub fn equal(left: Number, right: Number) -> bool {
    use Number::{Float, Integer};
    match (left, right) {
        (Integer(left), Integer(right)) => left == right,
        (Float(left), Float(right)) => left == right,
        (Integer(integer), Float(float)) | (Float(float), Integer(integer)) => {
            float_to_integer(float) == Some(integer)
        }
    }
}

#[inline]
pub fn less_than(left: Number, right: Number) -> bool {
    use Number::{Float, Integer};
    match (left, right) {
        (Integer(left), Integer(right)) => left < right,
        (Float(left), Float(right)) => left < right,
        (Integer(left), Float(right)) => ceil_to_integer(right).map_or(right > 0.0, |up| left < up),
        (Float(left), Integer(right)) => {
            floor_to_integer(left).map_or(left < 0.0, |down| down < right)
        }
    }
}

#[inline]
pub fn less_equal(left: Number, right: Number) -> bool {
    use Number::{Float, Integer};
    match (left, right) {
        (Integer(left), Integer(right)) => left <= right,
        (Float(left), Float(right)) => left <= right,
        (Integer(left), Float(right)) => {
            floor_to_integer(right).map_or(right > 0.0, |down| left <= down)
        }
        (Float(left), Integer(right)) => ceil_to_integer(left).map_or(left < 0.0, |up| up <= right),
    }
}

/// `lua_Unsigned` of Lua 5.2: the nearest integer modulo 2^32, for a magnitude below 2^51. Adding this
/// constant leaves that in the low bits, and the reference too takes those whatever the magnitude.
#[inline(always)]
pub fn float_to_unsigned(float: f64) -> u32 {
    (float + (3u64 << 51) as f64).to_bits() as u32
}
