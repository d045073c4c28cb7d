//! `%q`: a value as source text that reads back as the same value.

use crate::api::{Buffer, Lua, Result, Type};
use crate::dialect::library::{Format, LIBRARY};
use crate::number::Number;
use crate::sys::locale::{self, Classes, class};
use crate::sys::printf::{self, Layout, Notation};

pub fn write_literal(lua: Lua, argument: i32, out: &mut Buffer) -> Result<()> {
    let value = lua.get(argument);
    if LIBRARY.coerces_eagerly || value.as_string().is_some() {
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
    if LIBRARY.format == Format::Strict && !float.is_finite() {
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

fn write_string(text: &[u8], out: &mut Buffer) -> Result<()> {
    let classes = Classes::current();
    let is_classic = LIBRARY.format == Format::Classic;
    out.push(b'"')?;
    for (index, &byte) in text.iter().enumerate() {
        match byte {
            b'"' | b'\\' | b'\n' => out.extend(&[b'\\', byte]),
            b'\r' if is_classic => out.extend(b"\\r"),
            0 if is_classic => out.extend(b"\\000"),
            _ if is_classic || classes.of(byte) & class::CONTROL == 0 => out.push(byte),
            // A digit that follows must not join the escape.
            _ if text.get(index + 1).is_some_and(u8::is_ascii_digit) => {
                out.extend(&[b'\\', b'0' + byte / 100, b'0' + byte / 10 % 10, b'0' + byte % 10])
            }
            _ => out.append(("\\", u32::from(byte))),
        }?;
    }
    out.push(b'"')
}
