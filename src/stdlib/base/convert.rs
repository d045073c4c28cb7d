//! `tostring` and `tonumber`.

use crate::api::{Lua, Result, Returns, Type};
use crate::dialect::{Lua52, Lua53, before, since};
use crate::number::is_space;
use crate::text::until_zero;

/// `tostring(v)`
pub fn tostring(lua: Lua) -> Result<Returns> {
    let value = lua.check_any(1)?;
    // Before 5.3 `__tostring` may give any value, of which 5.2 turns a number into text.
    if since(Lua53) || !lua.push_custom_display(value)? {
        lua.push_display(value)?;
    } else if since(Lua52) {
        lua.to_string(-1)?;
    }
    Ok(Returns(1))
}

/// `tonumber(e [, base])`
pub fn tonumber(lua: Lua) -> Result<Returns> {
    let base = lua.optional(2, Lua::check_integer)?;
    // In 5.1 a base of 10 is the same as none.
    let Some(base) = base.filter(|&base| base != 10 || since(Lua52)) else {
        return lua.give(lua.check_any(1)?.to_number());
    };
    // Before 5.3 a number is taken as its text.
    if since(Lua53) {
        lua.check_type(1, Type::String)?;
    }
    let text = lua.check_bytes(1)?;
    lua.check_argument((2..=36).contains(&base), 2, "base out of range")?;
    if before(Lua52) {
        lua.give(parse_like_strtoul(until_zero(text), base as u32).map(|integer| integer as f64))
    } else if before(Lua53) {
        lua.give(parse_as_float(text, base as u32))
    } else {
        lua.give(parse_wrapping(text, base as u32).map(u64::cast_signed))
    }
}

/// Whether the numeral is negative, and its digits, without the space around it.
fn split_sign(text: &[u8]) -> Option<(bool, &[u8])> {
    let start = text.iter().position(|&byte| !is_space(byte))?;
    let end = text.iter().rposition(|&byte| !is_space(byte))?;
    let (is_negative, digits) = match &text[start..=end] {
        [sign @ (b'-' | b'+'), digits @ ..] => (*sign == b'-', digits),
        digits => (false, digits),
    };
    (!digits.is_empty()).then_some((is_negative, digits))
}

/// The value of an integer numeral, modulo 2^64.
fn parse_wrapping(text: &[u8], base: u32) -> Option<u64> {
    let (is_negative, digits) = split_sign(text)?;
    let magnitude = digits.iter().try_fold(0u64, |sum, &digit| {
        Some(sum.wrapping_mul(base.into()).wrapping_add(char::from(digit).to_digit(base)?.into()))
    })?;
    Some(if is_negative { magnitude.wrapping_neg() } else { magnitude })
}

/// How 5.2 reads a numeral: it rounds after each digit.
fn parse_as_float(text: &[u8], base: u32) -> Option<f64> {
    let (is_negative, digits) = split_sign(text)?;
    let magnitude = digits.iter().try_fold(0.0, |sum, &digit| {
        Some(sum * f64::from(base) + f64::from(char::from(digit).to_digit(base)?))
    })?;
    Some(if is_negative { -magnitude } else { magnitude })
}

/// How 5.1 reads a numeral. Base 16 may have its prefix, and a numeral that is too large gives the
/// greatest value.
fn parse_like_strtoul(text: &[u8], base: u32) -> Option<u64> {
    let (is_negative, digits) = split_sign(text)?;
    let digits = match digits {
        [b'0', b'x' | b'X', rest @ ..] if base == 16 && !rest.is_empty() => rest,
        _ => digits,
    };
    let magnitude = digits.iter().try_fold(0u128, |sum, &digit| {
        Some(sum.min(1 << 64) * u128::from(base) + u128::from(char::from(digit).to_digit(base)?))
    })?;
    Some(
        u64::try_from(magnitude)
            .map_or(u64::MAX, |fits| if is_negative { fits.wrapping_neg() } else { fits }),
    )
}
