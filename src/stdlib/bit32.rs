//! The `bit32` library of Lua 5.2, which 5.3 keeps: operations on the low 32 bits of integers.

#![forbid(unsafe_code)]

use super::contents::{Fields, fields, push_library};
use crate::api::{Lua, Result, Returns};
use crate::builtin;
use crate::dialect::{Lua53, before};
use crate::number::shift_left;

pub(super) static FIELDS: Fields = fields![
    "arshift" => Function(&builtin!(arshift)),
    "band" => Function(&builtin!(|lua| give(lua, conjunction(lua)?))),
    "bnot" => Function(&builtin!(|lua| give(lua, !lua.check_unsigned(1)?))),
    "bor" => Function(&builtin!(|lua| give(lua, fold(lua, 0, |left, right| left | right)?))),
    "btest" => Function(&builtin!(|lua| lua.give(conjunction(lua)? != 0))),
    "bxor" => Function(&builtin!(|lua| give(lua, fold(lua, 0, |left, right| left ^ right)?))),
    "extract" => Function(&builtin!(extract)),
    "lrotate" => Function(&builtin!(|lua| rotate(lua, u32::rotate_left))),
    "lshift" => Function(&builtin!(|lua| shift(lua, 1))),
    "replace" => Function(&builtin!(replace)),
    "rrotate" => Function(&builtin!(|lua| rotate(lua, u32::rotate_right))),
    "rshift" => Function(&builtin!(|lua| shift(lua, -1))),
];

#[allow(dead_code, reason = "only the ABIs that have this library export it")]
pub fn open(lua: Lua) -> Result<Returns> {
    push_library(lua, "bit32", FIELDS, 0)?;
    Ok(Returns(1))
}

fn give(lua: Lua, bits: u32) -> Result<Returns> {
    lua.give(i64::from(bits))
}

/// A number of bits. 5.2 cuts it to a C `int`, so that the library's own unsigned results count as signed.
fn count(lua: Lua, argument: i32) -> Result<i64> {
    if before(Lua53) { lua.check_int(argument).map(i64::from) } else { lua.check_integer(argument) }
}

fn fold(lua: Lua, start: u32, combine: impl Fn(u32, u32) -> u32) -> Result<u32> {
    lua.each_argument(1..=lua.top())
        .try_fold(start, |all, argument| Ok(combine(all, lua.check_unsigned(argument?)?)))
}

fn conjunction(lua: Lua) -> Result<u32> {
    fold(lua, u32::MAX, |left, right| left & right)
}

/// Shifts left by the second argument times `direction`.
fn shift(lua: Lua, direction: i64) -> Result<Returns> {
    let left = count(lua, 2)?.wrapping_mul(direction);
    give(lua, shift_left(lua.check_unsigned(1)?.into(), left) as u32)
}

/// `bit32.arshift(x, disp)`
fn arshift(lua: Lua) -> Result<Returns> {
    let signed = lua.check_unsigned(1)?.cast_signed();
    match count(lua, 2)? {
        ..0 => shift(lua, -1),
        right => give(lua, (signed >> right.min(31)).cast_unsigned()),
    }
}

fn rotate(lua: Lua, rotate: fn(u32, u32) -> u32) -> Result<Returns> {
    let turns = count(lua, 2)? as u32;
    give(lua, rotate(lua.check_unsigned(1)?, turns))
}

/// The offset and the unshifted mask of the field that two arguments from `argument` describe.
fn field(lua: Lua, argument: i32) -> Result<(i64, u32)> {
    let (offset, width) = (count(lua, argument)?, lua.optional(argument + 1, count)?.unwrap_or(1));
    lua.check_argument(offset >= 0, argument, "field cannot be negative")?;
    lua.check_argument(width > 0, argument + 1, "width must be positive")?;
    if offset.saturating_add(width) > 32 {
        return Err(lua.error("trying to access non-existent bits"));
    }
    Ok((offset, u32::MAX >> (32 - width)))
}

/// `bit32.extract(n, field [, width])`
fn extract(lua: Lua) -> Result<Returns> {
    let whole = lua.check_unsigned(1)?;
    let (offset, mask) = field(lua, 2)?;
    give(lua, whole >> offset & mask)
}

/// `bit32.replace(n, v, field [, width])`
fn replace(lua: Lua) -> Result<Returns> {
    let (whole, part) = (lua.check_unsigned(1)?, lua.check_unsigned(2)?);
    let (offset, mask) = field(lua, 3)?;
    give(lua, whole & !(mask << offset) | (part & mask) << offset)
}
