//! `%q`: a value as source text that reads back as the same value.

use crate::api::{Buffer, Lua, Result, Type};
use crate::dialect::{Lua52, Lua53, Lua54, before, since};
use crate::number::Number;
use crate::sys::locale::{self, Classes, class};
use crate::sys::printf::{self, Layout, Notation};

pub fn write_literal(lua: Lua, argument: i32, out: &mut Buffer) -> Result<()> {
    let value = lua.get(argument);
    // Before 5.3 only strings are quoted, and a number counts as one.
    if before(Lua53) || value.as_string().is_some() {
        return write_string(lua.check_bytes(argument)?, out);
    }
    match (value.as_number(), value.type_of()) {
        // In decimal, this would be the negation of a numeral too large for an integer.
        (Some(Number::Integer(i64::MIN)), _) => out.append("0x8000000000000000"),
        (Some(Number::Integer(integer)), _) => out.append(integer),
        (Some(Number::Float(float)), _) => write_float(float, out),
        (_, Type::Nil) => out.append("nil"),
        (_, Type::Boolean) => out.append(if value.is_truthy() { "true" } else { "false" }),
        _ => Err(lua.argument_error(argument, "value has no literal form")),
    }
}

fn write_float(float: f64, out: &mut Buffer) -> Result<()> {
    // 5.3 writes `inf` and `nan`, which do not read back.
    if since(Lua54) && !float.is_finite() {
        return out.append(match float {
            f64::INFINITY => "1e9999",
            f64::NEG_INFINITY => "-1e9999",
            _ => "(0/0)",
        });
    }
    let mut text = [0; 40];
    let length = printf::float(&mut text, float, Layout::default(), Notation::Hexadecimal, false);
    let point = locale::decimal_point();
    text[..length].iter().try_for_each(|&byte| out.push(if byte == point { b'.' } else { byte }))
}

fn write_string(mut text: &[u8], out: &mut Buffer) -> Result<()> {
    let classes = Classes::current();
    // 5.1 escapes only the control characters that it could not read back.
    let escapes_little = before(Lua52);
    out.push(b'"')?;
    let needs_escape = |&byte: &u8| match byte {
        b'"' | b'\\' | b'\n' => true,
        _ if escapes_little => matches!(byte, b'\r' | 0),
        _ => classes.among(class::CONTROL, byte) != 0,
    };
    while let Some(index) = text.iter().position(needs_escape) {
        out.extend(&text[..index])?;
        let byte = text[index];
        text = &text[index + 1..];
        let digits = [byte / 100, byte / 10 % 10, byte % 10].map(|digit| b'0' + digit);
        out.push(b'\\')?;
        match byte {
            b'"' | b'\\' | b'\n' => out.push(byte),
            b'\r' if escapes_little => out.push(b'r'),
            // A digit that follows must not join the escape.
            _ if escapes_little || text.first().is_some_and(u8::is_ascii_digit) => {
                out.extend(&digits)
            }
            _ => out.extend(&digits[usize::from(byte < 100) + usize::from(byte < 10)..]),
        }?;
    }
    out.extend(text)?;
    out.push(b'"')
}
