//! The `string` library, and the metatable of strings.

#![forbid(unsafe_code)]

mod arithmetic;
mod format;
mod pack;
mod pack_format;
mod quote;
mod replace;
mod search;

use core::ops::ControlFlow;

use super::contents::{Fields, fields, push_library, set_fields};
use super::shortcuts;
use crate::api::{Buffer, Intrinsic, Lua, Result, Returns, Type};
use crate::builtin;
use crate::dialect::{Lua52, Lua53, Lua55, before, since};
use crate::sys::locale::CaseMap;
use crate::text::between_positions;

pub(super) use arithmetic::METAMETHODS;

pub(super) static FIELDS: Fields = fields![
    "byte" => Function(&builtin!(byte, shortcuts::byte).known_as(Intrinsic::Byte)),
    "char" => Function(&builtin!(char, shortcuts::char).known_as(Intrinsic::Character)),
    "dump" => Function(&builtin!(dump)),
    "find" => Function(&builtin!(search::find)),
    "format" => Function(&builtin!(format::format)),
    "gfind" if before(Lua52) => Alias("gmatch"),
    "gmatch" => Function(&builtin!(search::gmatch)),
    "gsub" => Function(&builtin!(replace::gsub)),
    "len" => Function(&builtin!(len, shortcuts::string_length).known_as(Intrinsic::StringLength)),
    "lower" => Function(&builtin!(lower)),
    "match" => Function(&builtin!(search::first_match)),
    "pack" if since(Lua53) => Function(&builtin!(pack::pack)),
    "packsize" if since(Lua53) => Function(&builtin!(pack::packsize)),
    "rep" => Function(&builtin!(rep)),
    "reverse" => Function(&builtin!(reverse)),
    "sub" => Function(&builtin!(sub, shortcuts::sub).known_as(Intrinsic::Substring)),
    "unpack" if since(Lua53) => Function(&builtin!(pack::unpack)),
    "upper" => Function(&builtin!(upper)),
];

/// The longest result of `string.rep`, and the largest size in a format of `string.pack`.
const MAX_SIZE: usize = if since(Lua55) { isize::MAX as usize } else { i32::MAX as usize };

pub fn open(lua: Lua) -> Result<Returns> {
    let library = push_library(lua, "string", FIELDS, 0)?;
    let metatable = lua.push_table(0, METAMETHODS.len() + 1)?;
    set_fields(lua, metatable, METAMETHODS)?;
    lua.set_field(metatable, "__index", library)?;
    let any_string = lua.push_bytes(b"")?;
    lua.set_metatable(any_string.into(), Some(metatable));
    lua.discard(2);
    Ok(Returns(1))
}

/// `string.len(s)`
fn len(lua: Lua) -> Result<Returns> {
    lua.give(lua.check_bytes(1)?.len() as i64)
}

/// `string.sub(s, i [, j])`
fn sub(lua: Lua) -> Result<Returns> {
    let text = lua.check_bytes(1)?;
    lua.give_bytes(between_positions(text, lua.check_integer(2)?, lua.opt_integer(3, -1)?))
}

/// `string.byte(s [, i [, j]])`
fn byte(lua: Lua) -> Result<Returns> {
    let text = lua.check_bytes(1)?;
    let first = lua.opt_integer(2, 1)?;
    let bytes = between_positions(text, first, lua.opt_integer(3, first)?);
    if bytes.len() > 1 {
        lua.check_stack(bytes.len(), "string slice too long")?;
    }
    bytes.iter().for_each(|&byte| lua.push(i64::from(byte)));
    Ok(Returns(bytes.len()))
}

/// `string.char(...)`
fn char(lua: Lua) -> Result<Returns> {
    const COMPLAINT: &str = if since(Lua52) { "value out of range" } else { "invalid value" };
    let count = lua.top();
    for argument in lua.each_argument(1..=count) {
        let argument = argument?;
        let code = lua.check_integer(argument)?;
        lua.check_argument(u8::try_from(code).is_ok(), argument, COMPLAINT)?;
        lua.set(argument, code);
    }
    lua.push_string_with(count as usize, |out| {
        out.extend((1..=count).map(|argument| lua.get(argument).to_integer().unwrap_or(0) as u8));
    })?;
    Ok(Returns(1))
}

/// `string.lower(s)`
fn lower(lua: Lua) -> Result<Returns> {
    change_case(lua, CaseMap::to_lower())
}

/// `string.upper(s)`
fn upper(lua: Lua) -> Result<Returns> {
    change_case(lua, CaseMap::to_upper())
}

fn change_case(lua: Lua, map: CaseMap) -> Result<Returns> {
    let text = lua.check_bytes(1)?;
    lua.push_string_with(text.len(), |out| {
        out.extend(text.iter().map(|&byte| map.apply(byte)));
    })?;
    Ok(Returns(1))
}

/// `string.reverse(s)`
fn reverse(lua: Lua) -> Result<Returns> {
    let text = lua.check_bytes(1)?;
    lua.push_string_with(text.len(), |out| {
        out.extend(text.iter().rev().copied());
    })?;
    Ok(Returns(1))
}

/// `string.rep(s, n [, sep])`
fn rep(lua: Lua) -> Result<Returns> {
    let piece = lua.check_bytes(1)?;
    let count = usize::try_from(lua.check_integer(2)?).unwrap_or(0);
    // The separator is new in 5.2, and the limit of 2 GiB in 5.3.
    let separator = if since(Lua52) { lua.opt_bytes(3, b"")? } else { b"" };
    let limit = if since(Lua53) { MAX_SIZE } else { isize::MAX as usize };
    match (piece.len() + separator.len()).checked_mul(count).filter(|&total| total <= limit) {
        Some(total) => {
            let length = total.saturating_sub(separator.len());
            lua.push_string_with(length, |out| match (piece, separator) {
                ([byte], []) => out.pad(*byte),
                _ => {
                    out.write(piece);
                    out.write(separator);
                    out.repeat();
                }
            })?;
            Ok(Returns(1))
        }
        None => Err(lua.error("resulting string too large")),
    }
}

/// `string.dump(function [, strip])`
fn dump(lua: Lua) -> Result<Returns> {
    lua.check_argument(before(Lua55) || lua.get(1).is_lua_function(), 1, "Lua function expected")?;
    let function = lua.check_type(1, Type::Function)?;
    // The second argument is new in 5.3.
    let strip = since(Lua53) && lua.get(2).is_truthy();
    let mut buffer = Buffer::new(lua);
    let (top, mut outcome) = (lua.top(), Ok(()));
    let is_dumped = lua.dump(function, strip, &mut |piece| {
        outcome = lua.check_interrupt().and_then(|()| buffer.extend(piece));
        if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    outcome?;
    if !is_dumped? {
        return Err(lua.error("unable to dump given function"));
    }
    lua.truncate(top);
    buffer.finish()?;
    Ok(Returns(1))
}
