//! Numerals, as `tonumber` and the lexer read them. Floats are rounded correctly.

use super::Number;
use crate::dialect::{DIALECT, Lua52, Lua53, before};
use crate::sys::{locale, math};
use crate::text::{Decimal, until_zero};

/// 5.1 converts a string as `strtod` does: `inf` and `nan` are numerals, and a zero byte ends the text.
const IS_LIKE_STRTOD: bool = before(Lua52);

/// The only decimal point in a string that is converted is the locale's.
const NEEDS_LOCAL_POINT: bool = before(Lua53);

/// White space in the C locale. Unlike `u8::is_ascii_whitespace`, it has the vertical tab.
#[inline]
pub fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

/// Whether the start of `text` shows that it is no numeral. Binders ask that of every property's name.
#[inline(always)]
pub fn is_word(text: &[u8]) -> bool {
    match *text {
        [first, second, ..]
            if IS_LIKE_STRTOD
                && matches!([first | 32, second | 32], [b'i', b'n'] | [b'n', b'a']) =>
        {
            false
        }
        [first, ..] => (b'A'..=b'z').contains(&first),
        [] => true,
    }
}

/// The number that a string converts to.
pub fn parse(text: &[u8]) -> Option<Number> {
    if is_word(text) {
        return None;
    }
    match short_integer(text) {
        Some(integer) if DIALECT.has_integers => Some(Number::Integer(integer)),
        Some(integer) => Some(Number::Float(integer as f64)),
        None => parse_with_locale(text),
    }
}

/// The value of a text that has only digits, and so few that a float would hold it exactly.
#[inline(always)]
fn short_integer(text: &[u8]) -> Option<i64> {
    let append =
        |sum: i64, digit: &u8| digit.is_ascii_digit().then(|| sum * 10 + i64::from(digit - b'0'));
    Some(text).filter(|text| text.len() <= f64::DIGITS as usize)?.iter().try_fold(0, append)
}

#[inline(never)]
fn parse_with_locale(text: &[u8]) -> Option<Number> {
    let has_foreign_point = || until_zero(text).contains(&b'.') && locale::decimal_point() != b'.';
    parse_numeral(text).filter(|_| !(NEEDS_LOCAL_POINT && has_foreign_point()))
}

/// The value of a numeral with an optional sign and space around it. Its point is a dot or the
/// locale's.
pub fn parse_numeral(text: &[u8]) -> Option<Number> {
    let text = if IS_LIKE_STRTOD { until_zero(text) } else { text };
    let start = text.iter().position(|&byte| !is_space(byte))?;
    let end = text.iter().rposition(|&byte| !is_space(byte))?;
    let (negative, text) = split_sign(&text[start..=end]);
    let magnitude = match text {
        [b'0', b'x' | b'X', digits @ ..] => hexadecimal(digits),
        [b'i' | b'I' | b'n' | b'N', ..] if IS_LIKE_STRTOD => {
            infinity_or_nan(text).map(Number::Float)
        }
        _ => decimal(text, negative),
    }?;
    Some(match magnitude {
        Number::Integer(integer) if negative => Number::Integer(integer.wrapping_neg()),
        Number::Float(float) if negative => Number::Float(-float),
        positive => positive,
    })
}

fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] => (false, rest),
        _ => (false, text),
    }
}

fn infinity_or_nan(text: &[u8]) -> Option<f64> {
    let (name, rest) = text.split_at_checked(3)?;
    if name.eq_ignore_ascii_case(b"inf") {
        return (rest.is_empty() || rest.eq_ignore_ascii_case(b"inity")).then_some(f64::INFINITY);
    }
    let has_valid_payload = match rest {
        [] => true,
        [b'(', payload @ .., b')'] => {
            payload.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_')
        }
        _ => false,
    };
    (name.eq_ignore_ascii_case(b"nan") && has_valid_payload).then_some(f64::NAN)
}

/// An unsigned numeral, cut into its parts.
struct Numeral<'a> {
    whole: &'a [u8],
    fraction: &'a [u8],
    exponent: i64,
    /// It has neither a point nor an exponent, and the dialect has integers.
    is_integer: bool,
}

/// Any exponent beyond this means zero or infinity, whatever digits fit in memory before it.
const HUGE_EXPONENT: i64 = 1 << 56;

impl<'a> Numeral<'a> {
    #[inline]
    fn split(text: &'a [u8], is_digit: impl Fn(&u8) -> bool, exponent_mark: u8) -> Option<Self> {
        let digits = |text: &'a [u8]| {
            text.split_at(text.iter().position(|byte| !is_digit(byte)).unwrap_or(text.len()))
        };
        let is_mark = |byte: u8| byte.to_ascii_lowercase() == exponent_mark;
        let is_point = |byte| byte == b'.' || (!is_mark(byte) && byte == locale::decimal_point());
        let (whole, rest) = digits(text);
        let is_integer = DIALECT.has_integers && rest.is_empty();
        let (fraction, rest) = match rest {
            [point, rest @ ..] if is_point(*point) => digits(rest),
            _ => (&[][..], rest),
        };
        let exponent = match rest {
            [] => 0,
            [mark, exponent @ ..] if is_mark(*mark) => Self::exponent(exponent)?,
            _ => return None,
        };
        let has_digits = !whole.is_empty() || !fraction.is_empty();
        has_digits.then_some(Self { whole, fraction, exponent, is_integer })
    }

    fn exponent(text: &[u8]) -> Option<i64> {
        let (negative, digits) = split_sign(text);
        let mut magnitude = None;
        for &digit in digits {
            let digit = i64::from(char::from(digit).to_digit(10)?);
            magnitude = Some(HUGE_EXPONENT.min(magnitude.unwrap_or(0) * 10 + digit));
        }
        magnitude.map(|magnitude| if negative { -magnitude } else { magnitude })
    }

    fn digits(&self) -> impl Iterator<Item = u8> {
        self.whole.iter().chain(self.fraction).copied()
    }
}

/// The powers of ten that a float holds exactly.
const EXACT_POWERS: [f64; 23] = [
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16,
    1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
];

fn decimal(text: &[u8], negative: bool) -> Option<Number> {
    let numeral = Numeral::split(text, u8::is_ascii_digit, b'e')?;
    let significand = numeral
        .digits()
        .fold(0u64, |sum, digit| sum.saturating_mul(10).saturating_add(u64::from(digit - b'0')));
    if numeral.is_integer && significand <= i64::MAX as u64 + u64::from(negative) {
        return Some(Number::Integer(significand as i64));
    }
    let exponent = numeral.exponent - numeral.fraction.len() as i64;
    // With two exact operands, the one rounding of the result is the correct one.
    Some(Number::Float(match EXACT_POWERS.get(exponent.unsigned_abs() as usize) {
        Some(power) if significand <= 1 << 53 && exponent < 0 => significand as f64 / power,
        Some(power) if significand <= 1 << 53 => significand as f64 * power,
        _ => long_decimal(&numeral, exponent)?,
    }))
}

/// No value halfway between two floats has more significant digits than this.
const DECIDING_DIGITS: usize = 768;

/// Converts with `core`, after rewriting the numeral with no point and a bounded number of digits.
#[inline(never)]
fn long_decimal(numeral: &Numeral, mut exponent: i64) -> Option<f64> {
    let mut text = [b'0'; DECIDING_DIGITS + 24];
    let mut length = 1;
    for digit in numeral.digits().skip_while(|&digit| digit == b'0') {
        if length <= DECIDING_DIGITS + 1 {
            text[length] = digit;
            length += 1;
        } else {
            // Later digits matter only by being all zeros or not.
            text[length - 1] = text[length - 1].max(digit);
            exponent += 1;
        }
    }
    let exponent = Decimal::of(exponent.clamp(-9999, 9999));
    let end = length + 1 + exponent.as_bytes().len();
    text[length] = b'e';
    text[length + 1..end].copy_from_slice(exponent.as_bytes());
    str::from_utf8(&text[..end]).ok()?.parse().ok()
}

fn hexadecimal(text: &[u8]) -> Option<Number> {
    let numeral = Numeral::split(text, u8::is_ascii_hexdigit, b'p')?;
    let digits = numeral.digits().filter_map(|digit| char::from(digit).to_digit(16)).map(u64::from);
    if numeral.is_integer {
        return Some(Number::Integer(digits.fold(0, |sum, digit| sum << 4 | digit) as i64));
    }
    let mut significand = 0u64;
    let mut exponent = numeral.exponent - 4 * numeral.fraction.len() as i64;
    for digit in digits {
        if significand >> 60 == 0 {
            significand = significand << 4 | digit;
        } else {
            significand |= u64::from(digit != 0);
            exponent += 4;
        }
    }
    // A subnormal result keeps fewer bits. Round to those here, or it would be rounded twice.
    let length = i64::from(u64::BITS - significand.leading_zeros());
    let excess = (length - 53).max(-1074 - exponent).clamp(0, 127);
    let kept = super::format::shift_right_rounded(significand.into(), excess as u32);
    Some(Number::Float(math::ldexp(kept as f64, (exponent + excess).clamp(-9999, 9999) as i32)))
}
