//! The `utf8` library.

#![forbid(unsafe_code)]

use super::contents::{Fields, fields, push_library};
use crate::api::{Buffer, Builtin, Lua, Result, Returns, TableRef, Value};
use crate::builtin;
use crate::dialect::library::LIBRARY;
use crate::dialect::{Lua54, Lua55, since};
use crate::text::Character;
use crate::text::absolute_position;

pub(super) static FIELDS: Fields = fields![
    "char" => Function(&builtin!(char)),
    "charpattern" => Data(push_character_pattern),
    "codepoint" => Function(&builtin!(codepoint)),
    "codes" => Function(&builtin!(codes)),
    "len" => Function(&builtin!(len)),
    "offset" => Function(&builtin!(offset)),
];

static STRICT_STEP: Builtin = builtin!(|lua| step(lua, false));
static LAX_STEP: Builtin = builtin!(|lua| step(lua, true));

const LAST_OF_UNICODE: u32 = 0x10_FFFF;
const INVALID: &str = "invalid UTF-8 code";
const STARTS_INSIDE: &str = "initial position is a continuation byte";
const OUTSIDE: &str = if since(Lua54) { "out of bounds" } else { "out of range" };

pub(super) static ITERATORS: Fields = fields![
    "strict" => Function(&STRICT_STEP),
    "lax" if LIBRARY.has_lax_utf8 => Function(&LAX_STEP),
];

#[allow(dead_code, reason = "only the ABIs that have this library export it")]
pub fn open(lua: Lua) -> Result<Returns> {
    push_library(lua, "utf8", FIELDS, 0)?;
    Ok(Returns(1))
}

fn push_character_pattern(lua: Lua, _: TableRef) -> Result<()> {
    let last_lead = if LIBRARY.has_lax_utf8 { b"\xFD" } else { b"\xF4" };
    lua.push_message((b"[\0-\x7F\xC2-", last_lead, b"][\x80-\xBF]*")).map(drop)
}

/// Whether the byte at `offset` continues a character. The end of the text does not.
#[inline]
fn continues(text: &[u8], offset: usize) -> bool {
    text.get(offset).is_some_and(|byte| byte & 0xC0 == 0x80)
}

/// The code point at the start of `text` and its length, if it is valid and not overlong.
#[inline(always)]
fn decode(text: &[u8], is_lax: bool) -> Option<(u32, usize)> {
    /// The least code point that needs two bytes, three bytes and so on.
    const LEAST: [u32; 5] = [0x80, 0x800, 0x1_0000, 0x20_0000, 0x400_0000];
    let &lead = text.first()?;
    if lead.is_ascii() {
        return Some((lead.into(), 1));
    }
    let length = lead.leading_ones() as usize;
    let &least = LEAST.get(length.checked_sub(2)?)?;
    let code =
        text.get(1..length)?.iter().try_fold(u32::from(lead & 0x7F >> length), |code, byte| {
            (byte & 0xC0 == 0x80).then_some(code << 6 | u32::from(byte & 0x3F))
        })?;
    let is_refused_surrogate = LIBRARY.has_lax_utf8 && (0xD800..=0xDFFF).contains(&code);
    let is_allowed = is_lax || (code <= LAST_OF_UNICODE && !is_refused_surrogate);
    (code >= least && is_allowed).then_some((code, length))
}

fn is_lax(lua: Lua, argument: i32) -> bool {
    LIBRARY.has_lax_utf8 && lua.get(argument).is_truthy()
}

/// `utf8.char(...)`
fn char(lua: Lua) -> Result<Returns> {
    let greatest = if LIBRARY.has_lax_utf8 { i32::MAX as u32 } else { LAST_OF_UNICODE };
    let arguments = 1..=lua.top();
    let mut out = Buffer::new(lua);
    for argument in lua.each_argument(arguments) {
        let argument = argument?;
        let code =
            u32::try_from(lua.check_integer(argument)?).ok().filter(|&code| code <= greatest);
        let code = code.ok_or_else(|| lua.argument_error(argument, "value out of range"))?;
        out.append(Character(code))?;
    }
    out.finish()?;
    Ok(Returns(1))
}

/// `utf8.codepoint(s [, i [, j [, lax]]])`
fn codepoint(lua: Lua) -> Result<Returns> {
    let text = lua.check_bytes(1)?;
    let first = lua.opt_integer(2, 1)?;
    let [first, last] =
        [first, lua.opt_integer(3, first)?].map(|at| absolute_position(at, text.len()));
    let is_lax = is_lax(lua, 4);
    lua.check_argument(first >= 1, 2, OUTSIDE)?;
    lua.check_argument(last <= text.len(), 3, OUTSIDE)?;
    let (mut offset, mut count) = (first - 1, 0);
    lua.check_stack(last.saturating_sub(offset), "string slice too long")?;
    while offset < last {
        let (code, length) = decode(&text[offset..], is_lax).ok_or_else(|| lua.error(INVALID))?;
        lua.push(i64::from(code));
        offset += length;
        count += 1;
    }
    Ok(Returns(count))
}

/// `utf8.len(s [, i [, j [, lax]]])`
fn len(lua: Lua) -> Result<Returns> {
    let text = lua.check_bytes(1)?;
    let mut offset = absolute_position(lua.opt_integer(2, 1)?, text.len()).wrapping_sub(1);
    let end = absolute_position(lua.opt_integer(3, -1)?, text.len());
    let is_lax = is_lax(lua, 4);
    let outside = if since(Lua54) { OUTSIDE } else { "out of string" };
    lua.check_argument(offset <= text.len(), 2, ("initial position ", outside))?;
    lua.check_argument(end <= text.len(), 3, ("final position ", outside))?;
    let mut count = 0i64;
    while offset < end {
        let Some((_, length)) = decode(&text[offset..], is_lax) else {
            lua.push(Value::NIL);
            lua.push(offset as i64 + 1);
            return Ok(Returns(2));
        };
        offset += length;
        count += 1;
    }
    lua.give(count)
}

/// `utf8.offset(s, n [, i])`
fn offset(lua: Lua) -> Result<Returns> {
    let text = lua.check_bytes(1)?;
    let count = lua.check_integer(2)?;
    let default = if count >= 0 { 1 } else { text.len() as i64 + 1 };
    let start = absolute_position(lua.opt_integer(3, default)?, text.len()).wrapping_sub(1);
    lua.check_argument(start <= text.len(), 3, ("position ", OUTSIDE))?;
    if count != 0 && continues(text, start) {
        return Err(lua.error(STARTS_INSIDE));
    }
    let begins = |offset: &usize| *offset == 0 || !continues(text, *offset);
    let skipped = count.unsigned_abs().saturating_sub(1) as usize;
    let found = match count {
        0 => (0..=start).rfind(begins),
        1.. => skip_characters(text, start, skipped),
        ..0 => (0..start).filter(begins).nth_back(skipped),
    };
    let Some(first) = found.filter(|_| since(Lua55)) else {
        return lua.give(found.map(|offset| offset as i64 + 1));
    };
    // Since 5.5 it also says where the character ends.
    if continues(text, first) {
        return Err(lua.error(STARTS_INSIDE));
    }
    let is_long = text.get(first).is_some_and(|byte| !byte.is_ascii());
    let further = (first + 1..).take_while(|&offset| is_long && continues(text, offset)).count();
    lua.push(first as i64 + 1);
    lua.push((first + further) as i64 + 1);
    Ok(Returns(2))
}

/// Where the character begins that is `count` after the one at `offset`. The end counts as one.
fn skip_characters(text: &[u8], mut offset: usize, mut count: usize) -> Option<usize> {
    const BLOCK: usize = 32;
    // Whole blocks are counted with vector instructions, while the goal cannot lie inside one.
    while count > BLOCK
        && let Some(block) = text.get(offset + 1..).and_then(<[u8]>::first_chunk::<BLOCK>)
    {
        let beginnings: u8 = block.iter().map(|byte| u8::from(byte & 0xC0 != 0x80)).sum();
        (offset, count) = (offset + BLOCK, count - usize::from(beginnings));
    }
    match count.checked_sub(1) {
        Some(passed) => (offset + 1..text.len() + 1).filter(|&at| !continues(text, at)).nth(passed),
        None => Some(offset),
    }
}

/// `utf8.codes(s [, lax])`
fn codes(lua: Lua) -> Result<Returns> {
    let text = lua.check_bytes(1)?;
    // 5.3 notices a bad first byte only at the first step.
    lua.check_argument(!(since(Lua54) && continues(text, 0)), 1, INVALID)?;
    lua.push(if is_lax(lua, 2) { &LAX_STEP } else { &STRICT_STEP });
    lua.push(lua.get(1));
    lua.push(0i64);
    Ok(Returns(3))
}

/// Gives the character after the one at the position in argument 2.
#[inline(always)]
fn step(lua: Lua, is_lax: bool) -> Result<Returns> {
    let text = lua.check_bytes(1)?;
    let previous = lua.get(2).to_integer().unwrap_or(0);
    // A negative position ends the loop since 5.4, and in 5.3 starts it again.
    let mut offset = if since(Lua54) { previous } else { previous.max(0) } as usize;
    while offset > 0 && continues(text, offset) {
        offset += 1;
    }
    if offset >= text.len() {
        return Ok(Returns(0));
    }
    match decode(&text[offset..], is_lax) {
        Some((code, length)) if !continues(text, offset + length) => {
            lua.push(offset as i64 + 1);
            lua.push(i64::from(code));
            Ok(Returns(2))
        }
        _ => Err(lua.error(INVALID)),
    }
}
