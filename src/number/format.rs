//! Numbers as text.
//!
//! A float is a 53-bit integer times a power of two. For everyday magnitudes, its product with a
//! power of ten fits in 128 bits, which gives the digits that `snprintf` would at a tenth of its
//! cost. Everything else, and any locale with another decimal point, goes to `snprintf`.

use super::Number;
use crate::dialect::{DIALECT, Lua55, before};
use crate::sys::locale;
use crate::sys::printf::{self, Layout, Notation};
use crate::text::Message;

/// Room for any float with a width and a precision of up to 99.
pub const FLOAT_ROOM: usize = 420;

const USUAL_DIGITS: u8 = if before(Lua55) { 14 } else { 15 };

/// A number as `tostring` shows it.
pub struct Text {
    bytes: [u8; 39],
    length: u8,
}

impl Text {
    #[inline]
    pub fn of(number: Number) -> Self {
        match number {
            Number::Integer(integer) => Self::of_integer(integer),
            Number::Float(float) => {
                Self::of_float(float, exact_digits(float), DIALECT.has_integers)
            }
        }
    }

    /// As [`Text::of`], but an integral float gets no `.0`.
    pub fn without_float_mark(number: Number) -> Self {
        match number {
            Number::Integer(integer) => Self::of_integer(integer),
            Number::Float(float) => Self::of_float(float, exact_digits(float), false),
        }
    }

    /// As [`Text::of`], but with the usual digits even if those do not read back as `float`.
    pub fn rounded(float: f64) -> Self {
        Self::of_float(float, USUAL_DIGITS, DIALECT.has_integers)
    }

    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..usize::from(self.length)]
    }

    fn of_integer(integer: i64) -> Self {
        let mut bytes = [0; 39];
        let mut out = Writer { bytes: &mut bytes, length: 0 };
        out.sign(integer < 0);
        out.digits(integer.unsigned_abs(), 0);
        Self { length: out.length as u8, bytes }
    }

    fn of_float(float: f64, digits: u8, mark_integral: bool) -> Self {
        let mut bytes = [0; 39];

        let mut length = format_general(&mut bytes, float, digits);
        let looks_integral = |byte: &u8| matches!(byte, b'-' | b'0'..=b'9');
        if mark_integral && bytes[..length].iter().all(looks_integral) {
            bytes[length..length + 2].copy_from_slice(&[locale::decimal_point(), b'0']);
            length += 2;
        }
        Self { bytes, length: length as u8 }
    }
}

fn format_general(out: &mut [u8], value: f64, digits: u8) -> usize {
    let layout = Layout { precision: Some(digits), ..Layout::default() };
    format_float(out, value, layout, Notation::General, false)
}

/// How many digits `tostring` shows. Since 5.5 its text reads back as the same float.
#[inline(always)]
fn exact_digits(value: f64) -> u8 {
    if before(Lua55) || reads_back(value) { USUAL_DIGITS } else { 17 }
}

/// Whether the usual digits tell `value` from all other floats.
fn reads_back(value: f64) -> bool {
    if let Some((digits, places)) = significant(value.abs(), USUAL_DIGITS.into()) {
        // Both operands are exact, so the quotient is what reading the text gives.
        return digits as f64 / POWERS_OF_TEN[places as usize] as f64 == value.abs();
    }
    let mut text = [0; 39];
    let length = format_general(&mut text, value, USUAL_DIGITS);
    super::parse(&text[..length]).map(Number::to_float) == Some(value)
}

impl Message for Number {
    fn write(&self, out: &mut dyn FnMut(&[u8])) {
        out(Text::of(*self).as_bytes());
    }
}

/// Formats `value` as `printf` does, and gives the length of the text. `out` has at least 32
/// bytes; text that does not fit is cut.
pub fn format_float(
    out: &mut [u8],
    value: f64,
    layout: Layout,
    notation: Notation,
    upper: bool,
) -> usize {
    let is_plain = layout == Layout { precision: layout.precision, ..Layout::default() };
    let precision = u32::from(layout.precision.unwrap_or(6));
    let decimal = match notation {
        Notation::Fixed if is_plain => scale(value.abs(), precision).map(|all| (all, precision)),
        Notation::General if is_plain => significant(value.abs(), precision.max(1)),
        _ => None,
    };
    match decimal {
        Some((digits, places)) if places == 0 || locale::decimal_point() == b'.' => {
            let mut writer = Writer { bytes: out, length: 0 };
            writer.sign(value.is_sign_negative());
            writer.digits(digits, places as usize);
            writer.length
        }
        _ => printf::float(out, value, layout, notation, upper),
    }
}

const POWERS_OF_TEN: [u64; 20] = {
    let mut powers = [1; 20];
    let mut index = 1;
    while index < powers.len() {
        powers[index] = powers[index - 1] * 10;
        index += 1;
    }
    powers
};

/// `value >> count`, rounded to the nearest, and to even from halfway.
pub(super) fn shift_right_rounded(value: u128, count: u32) -> u128 {
    if count == 0 {
        return value;
    }
    let below_half = (1 << (count - 1)) - 1;
    (value + below_half + (value >> count & 1)) >> count
}

/// `magnitude * 10^places`, correctly rounded, unless the arithmetic would overflow.
fn scale(magnitude: f64, places: u32) -> Option<u64> {
    if magnitude == 0.0 {
        return POWERS_OF_TEN.get(places as usize).map(|_| 0);
    }
    let bits = magnitude.to_bits();
    let significand = bits & ((1 << 52) - 1) | 1 << 52;
    let shift = 1075u32.checked_sub((bits >> 52) as u32).filter(|&shift| shift < 127)?;
    let product = u128::from(significand) * u128::from(*POWERS_OF_TEN.get(places as usize)?);
    shift_right_rounded(product, shift).try_into().ok()
}

/// What `%g` shows, as digits and how many of them follow the point, unless it has an exponent.
fn significant(magnitude: f64, precision: u32) -> Option<(u64, u32)> {
    let limit = *POWERS_OF_TEN.get(precision as usize)?;
    if let Some(integer) = super::float_to_integer(magnitude) {
        return (integer.unsigned_abs() < limit).then_some((integer.unsigned_abs(), 0));
    }
    if magnitude < 1e-4 {
        return None;
    }
    // The decimal exponent is this or one more; 1233 / 4096 is just below log10(2).
    let exponent = (((magnitude.to_bits() >> 52) as i32 - 1023) * 1233) >> 12;
    let mut places = (precision - 1).checked_add_signed(-exponent)?;
    let mut digits = scale(magnitude, places)?;
    while digits >= limit {
        places = places.checked_sub(1)?;
        digits = scale(magnitude, places)?;
    }
    for (power, zeros) in [(100_000_000, 8), (10_000, 4), (100, 2), (10, 1)] {
        while places >= zeros && digits % power == 0 {
            digits /= power;
            places -= zeros;
        }
    }
    Some((digits, places))
}

struct Writer<'a> {
    bytes: &'a mut [u8],
    length: usize,
}

impl Writer<'_> {
    fn sign(&mut self, negative: bool) {
        self.bytes[self.length] = b'-';
        self.length += usize::from(negative);
    }

    /// Writes `value`, with a point before its last `places` digits.
    #[inline]
    fn digits(&mut self, mut value: u64, places: usize) {
        let count = (value.checked_ilog10().unwrap_or(0) as usize).max(places) + 1;
        let end = self.length + count + usize::from(places > 0);
        let (whole, fraction) = self.bytes[self.length..end].split_at_mut(count - places);
        let mut fill = |digits: &mut [u8]| {
            for digit in digits.iter_mut().rev() {
                *digit = b'0' + (value % 10) as u8;
                value /= 10;
            }
        };
        if let [point, digits @ ..] = fraction {
            *point = b'.';
            fill(digits);
        }
        fill(whole);
        self.length = end;
    }
}
