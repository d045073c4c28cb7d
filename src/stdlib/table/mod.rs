//! The `table` library.
//!
//! Each function is defined by reads and writes of a [`Sequence`], and works directly on
//! the array part when the range lies inside that part. A metatable has a say only in the elements
//! that are nil, so it stands in the way only if the range has one.

mod legacy;
mod sequence;
mod sort;

use sequence::{Access, Sequence};

use super::contents::{Fields, fields, push_library};
use super::shortcuts;
use crate::api::{Buffer, Builtin, Intrinsic, Lua, Result, Returns, Unanchored, Value};
use crate::builtin;
use crate::dialect::{Lua52, Lua53, Lua54, Lua55, before, since};
use crate::number::Text;

pub static UNPACK: Builtin = builtin!(unpack);

pub(super) static FIELDS: Fields = fields![
    "concat" => Function(&builtin!(concat)),
    "create" if since(Lua55) => Function(&builtin!(create)),
    "foreach" if before(Lua52) => Function(&builtin!(legacy::foreach)),
    "foreachi" if before(Lua52) => Function(&builtin!(legacy::foreachi)),
    "getn" if before(Lua52) => Function(&builtin!(legacy::getn)),
    "maxn" if before(Lua53) => Function(&builtin!(legacy::maxn)),
    "insert" => Function(&builtin!(insert, shortcuts::append).known_as(Intrinsic::Insert)),
    "move" if since(Lua53) => Function(&builtin!(move_elements)),
    "pack" if since(Lua52) => Function(&builtin!(pack)),
    "remove" => Function(&builtin!(remove, shortcuts::remove_last)),
    "setn" if before(Lua52) => Function(&builtin!(legacy::setn)),
    "sort" => Function(&builtin!(sort::sort)),
    "unpack" if since(Lua52) => Function(&UNPACK),
];

pub fn open(lua: Lua) -> Result<Returns> {
    push_library(lua, "table", FIELDS, 0)?;
    Ok(Returns(1))
}

/// `table.create(nseq [, nrec])`
fn create(lua: Lua) -> Result<Returns> {
    let (elements, others) = (lua.check_integer(1)?, lua.opt_integer(2, 0)?);
    for (argument, size) in [(1, elements), (2, others)] {
        lua.check_argument((0..=i32::MAX.into()).contains(&size), argument, "out of range")?;
    }
    if others > 1 << 30 {
        return Err(lua.runtime_error("table overflow"));
    }
    lua.push_table(elements as usize, others as usize).map(|_| Returns(1))
}

/// `table.insert(list, [pos,] value)`
fn insert(lua: Lua) -> Result<Returns> {
    let list = Sequence::check(lua, 1, Access::ALL)?;
    let end = list.length()?.wrapping_add(1);
    let position = match lua.top() {
        2 => end,
        3 => {
            let position = lua.check_integer(2)?;
            let is_inside = (position as u64).wrapping_sub(1) < end as u64;
            // 5.1 takes any position.
            lua.check_argument(is_inside || before(Lua52), 2, "position out of bounds")?;
            if position < end {
                list.shift_up(position, end)?;
            }
            position
        }
        _ => return Err(lua.error("wrong number of arguments to 'insert'")),
    };
    list.set(position, lua.get(-1))?;
    Ok(Returns(0))
}

/// `table.remove(list [, pos])`
fn remove(lua: Lua) -> Result<Returns> {
    let list = Sequence::check(lua, 1, Access::ALL)?;
    let length = list.length()?;
    let position = lua.opt_integer(2, length)?;
    // In 5.1 a position outside the list removes nothing.
    if before(Lua52) && !(1..=length).contains(&position) {
        return Ok(Returns(0));
    }
    let is_inside = position == length || (position as u64).wrapping_sub(1) <= length as u64;
    // Versions before 5.4 blame the list.
    lua.check_argument(is_inside, if since(Lua54) { 2 } else { 1 }, "position out of bounds")?;
    list.push(position)?;
    if position < length {
        list.copy(position + 1, length.wrapping_sub(position), list, position, false)?;
    }
    list.set(position.max(length), Value::NIL)?;
    Ok(Returns(1))
}

/// `table.move(a1, f, e, t [, a2])`
fn move_elements(lua: Lua) -> Result<Returns> {
    let (first, last, to) = (lua.check_integer(2)?, lua.check_integer(3)?, lua.check_integer(4)?);
    let target_argument = if lua.get(5).is_nil() { 1 } else { 5 };
    let source = Sequence::check(lua, 1, Access::READ)?;
    let target = Sequence::check(lua, target_argument, Access::WRITE)?;
    if first <= last {
        let Some(count) = last.checked_sub(first).and_then(|span| span.checked_add(1)) else {
            return Err(lua.argument_error(3, "too many elements to move"));
        };
        lua.check_argument(to.checked_add(count - 1).is_some(), 4, "destination wrap around")?;
        let overlaps =
            first < to && to <= last && lua.equals(lua.get(1), lua.get(target_argument))?;
        source.copy(first, count, target, to, overlaps)?;
    }
    lua.give(lua.get(target_argument))
}

/// `table.pack(...)`
fn pack(lua: Lua) -> Result<Returns> {
    let count = lua.top();
    let table = lua.push_table(count as usize, 1)?;
    for index in 1..=count {
        lua.raw_set_integer(table, index.into(), lua.get(index))?;
    }
    lua.set_field(table, "n", i64::from(count))?;
    Ok(Returns(1))
}

/// `table.unpack(list [, i [, j]])`
fn unpack(lua: Lua) -> Result<Returns> {
    // Since 5.5 it always measures the list, and so needs one that has a length.
    let mut list =
        Sequence::check(lua, 1, if since(Lua55) { Access::READ_ALL } else { Access::NONE })?;
    let length = since(Lua55).then(|| list.length()).transpose()?;
    let first = lua.opt_integer(2, 1)?;
    let last = if lua.get(3).is_nil() {
        length.map_or_else(|| list.length(), Ok)?
    } else {
        lua.check_integer(3)?
    };
    if first > last {
        return Ok(Returns(0));
    }
    let count = (last.abs_diff(first) as usize).saturating_add(1);
    if count > i32::MAX as usize || !lua.reserve(count) {
        return Err(lua.error("too many results to unpack"));
    }
    match list.in_array(first, count as i64) {
        Some((array, range)) => array.values(range).for_each(|value| _ = value.push()),
        None => (first..=last)
            .try_for_each(|index| list.push(index).and_then(|_| lua.check_interrupt()))?,
    }
    Ok(Returns(count))
}

/// `table.concat(list [, sep [, i [, j]]])`
fn concat(lua: Lua) -> Result<Returns> {
    // Before 5.3 a bad separator is noticed before a bad list.
    if before(Lua53) {
        lua.opt_bytes(2, b"")?;
    }
    let list = Sequence::check(lua, 1, Access::READ_ALL)?;
    let length = list.length()?;
    let separator = lua.opt_bytes(2, b"")?;
    let (first, last) = (lua.opt_integer(3, 1)?, lua.opt_integer(4, length)?);
    if first <= last && push_joined_strings(lua, list, first, last, separator)? {
        return Ok(Returns(1));
    }
    let mut out = Buffer::new(lua);
    for index in first..=last {
        let value = list.push(index)?;
        if let Some(string) = value.as_string() {
            out.extend(string.bytes())?;
        } else if let Some(number) = value.as_number() {
            out.extend(Text::of(number).as_bytes())?;
        } else {
            let (kind, place) = (value.type_of().name(), (" at index ", index, " in table"));
            return Err(lua.error(("invalid value (", kind, ")", place, " for 'concat'")));
        }
        lua.discard(1);
        if index < last {
            out.extend(separator)?;
        }
        lua.check_interrupt()?;
    }
    out.finish()?;
    Ok(Returns(1))
}

/// Joins a range of an array part in place, with no buffer, if it holds only strings.
fn push_joined_strings(
    lua: Lua,
    mut list: Sequence,
    first: i64,
    last: i64,
    separator: &[u8],
) -> Result<bool> {
    let count = last.saturating_sub(first).saturating_add(1);
    let total = list.in_array(first, count).and_then(|(array, range)| {
        array.values(range).try_fold(0usize, |total, value| {
            total.checked_add(value.as_string()?.with_bytes(<[u8]>::len) + separator.len())
        })
    });
    let Some(total) = total else { return Ok(false) };
    // Making a string runs no finalizer until it is filled, so the array is still as measured.
    lua.push_string_with(total - separator.len(), |out| {
        let Some((array, range)) = list.in_array(first, count) else { return };
        for string in array.values(range).filter_map(Unanchored::as_string) {
            string.with_bytes(|text| out.write(text));
            out.write(separator);
        }
    })?;
    Ok(true)
}
