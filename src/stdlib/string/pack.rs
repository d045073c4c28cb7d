//! `string.pack`, `string.packsize` and `string.unpack`.

use super::MAX_SIZE;
use super::pack_format::{Encoding, Format, FormatError, Item, Word};
use crate::api::{Buffer, Lua, Result, Returns, Value};
use crate::dialect::{Lua54, Lua55, before, since};
use crate::sys::bytes::find_byte;
use crate::text::absolute_position;
use crate::text::until_zero;

fn check_format(lua: &Lua) -> Result<Format<'_>> {
    Ok(Format::new(until_zero(lua.check_bytes(1)?)))
}

fn next_item(lua: Lua, format: &mut Format, offset: usize) -> Result<Option<Item>> {
    lua.check_interrupt()?;
    format.next_item(offset).map_err(|error| match error {
        FormatError::NothingToAlignTo | FormatError::OddAlignment => lua.argument_error(1, error),
        _ => lua.error(error),
    })
}

/// `string.pack(fmt, ...)`
pub fn pack(lua: Lua) -> Result<Returns> {
    let mut format = check_format(&lua)?;
    // Without this nil, a missing argument would be read from the buffer's slot.
    lua.push(Value::NIL);
    let mut out = Buffer::new(lua);
    let mut argument = 2;
    while let Some(item) = next_item(lua, &mut format, out.len())? {
        // Since 5.5 a single item may be that large.
        let fits = before(Lua55) || item.fixed_size() <= MAX_SIZE - out.len();
        lua.check_argument(fits, argument - 1, "result too long")?;
        out.extend_with(item.padding, 0)?;
        if let Some(encoding) = item.value {
            write_argument(lua, argument, encoding, &mut out)?;
            argument += 1;
        }
    }
    out.finish()?;
    Ok(Returns(1))
}

fn write_argument(lua: Lua, argument: i32, encoding: Encoding, out: &mut Buffer) -> Result<()> {
    let require = |holds, complaint: &str| lua.check_argument(holds, argument, complaint);
    let mut write_word = |word: Word, bits: i128| word.encode(bits, |bytes| out.extend(bytes));
    match encoding {
        Encoding::Signed(word) => {
            let integer = lua.check_integer(argument)?;
            let magnitude = if integer < 0 { !integer } else { integer };
            require(word.holds(magnitude.cast_unsigned() << 1), "integer overflow")?;
            write_word(word, integer.into())
        }
        Encoding::Unsigned(word) => {
            let integer = lua.check_integer(argument)?.cast_unsigned();
            require(word.holds(integer), "unsigned overflow")?;
            write_word(word, integer.into())
        }
        Encoding::Float(word) => {
            let float = lua.check_float(argument)?;
            let bits =
                if word.size == 4 { (float as f32).to_bits().into() } else { float.to_bits() };
            write_word(word, bits.into())
        }
        Encoding::FixedString(size) => {
            let text = lua.check_bytes(argument)?;
            require(text.len() <= size, "string longer than given size")?;
            out.extend(text)?;
            out.extend_with(size - text.len(), 0).map(drop)
        }
        Encoding::CountedString(word) => {
            let text = lua.check_bytes(argument)?;
            require(word.holds(text.len() as u64), "string length does not fit in given size")?;
            write_word(word, text.len() as i128)?;
            out.extend(text)
        }
        Encoding::TerminatedString => {
            let text = lua.check_bytes(argument)?;
            require(find_byte(text, 0).is_none(), "string contains zeros")?;
            out.extend(text)?;
            out.push(0)
        }
    }
}

/// `string.packsize(fmt)`
pub fn packsize(lua: Lua) -> Result<Returns> {
    let mut format = check_format(&lua)?;
    let mut total = 0;
    while let Some(item) = next_item(lua, &mut format, total)? {
        let is_variable =
            matches!(item.value, Some(Encoding::CountedString(_) | Encoding::TerminatedString));
        lua.check_argument(!is_variable, 1, "variable-length format")?;
        total += item.fixed_size();
        lua.check_argument(total <= MAX_SIZE, 1, "format result too large")?;
    }
    lua.give(total as i64)
}

/// `string.unpack(fmt, s [, pos])`
pub fn unpack(lua: Lua) -> Result<Returns> {
    let mut format = check_format(&lua)?;
    let data = lua.check_bytes(2)?;
    let start = absolute_position(lua.opt_integer(3, 1)?, data.len());
    // Since 5.4 a position before the start means the start.
    let mut offset = if since(Lua54) { start.max(1) } else { start }.wrapping_sub(1);
    lua.check_argument(offset <= data.len(), 3, "initial position out of string")?;
    let take = |offset: &mut usize, count: usize| {
        let bytes = data.get(*offset..).and_then(|rest| rest.get(..count));
        *offset = offset.wrapping_add(count);
        bytes.ok_or_else(|| lua.argument_error(2, "data string too short"))
    };
    let arguments = lua.top();
    while let Some(item) = next_item(lua, &mut format, offset)? {
        let bytes = &take(&mut offset, item.fixed_size())?[item.padding..];
        lua.check_stack(2, "too many results")?;
        let Some(encoding) = item.value else { continue };
        match encoding {
            Encoding::Signed(word) => lua.push(read_integer(lua, word, bytes, true)?),
            Encoding::Unsigned(word) => lua.push(read_integer(lua, word, bytes, false)?),
            Encoding::Float(word) if word.size == 4 => {
                lua.push(f64::from(f32::from_bits(word.decode(bytes) as u32)));
            }
            Encoding::Float(word) => lua.push(f64::from_bits(word.decode(bytes) as u64)),
            Encoding::FixedString(_) => _ = lua.push_bytes(bytes)?,
            Encoding::CountedString(word) => {
                let length = read_integer(lua, word, bytes, false)? as usize;
                lua.push_bytes(take(&mut offset, length)?)?;
            }
            Encoding::TerminatedString => {
                let rest = &data[offset..];
                let length = match find_byte(rest, 0) {
                    Some(length) => length,
                    // In 5.3 the end of the data stands for the zero, and the offset goes past it.
                    None if before(Lua54) => rest.len(),
                    None => return Err(lua.argument_error(2, "unfinished string for format 'z'")),
                };
                lua.push_bytes(&rest[..length])?;
                offset += length + 1;
            }
        }
    }
    lua.push(offset as i64 + 1);
    Ok(Returns((lua.top() - arguments) as usize))
}

fn read_integer(lua: Lua, word: Word, bytes: &[u8], is_signed: bool) -> Result<i64> {
    let (bits, unused) = (word.decode(bytes), 128 - 8 * word.size);
    let integer = if is_signed {
        i64::try_from((bits << unused) as i128 >> unused).ok()
    } else {
        u64::try_from(bits).ok().map(u64::cast_signed)
    };
    integer.ok_or_else(|| lua.error((word.size, "-byte integer does not fit into Lua Integer")))
}
