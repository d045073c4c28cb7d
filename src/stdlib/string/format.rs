//! `string.format`. Integers and strings are laid out here, and floats by `number`.

use super::quote;
use crate::api::auxiliary::Address;
use crate::api::{Buffer, Error, Event, Lua, Result, Returns};
use crate::dialect::{DIALECT, Lua52, Lua53, Lua54, before, since};
use crate::number::{self, FLOAT_ROOM};
use crate::sys::bytes::find_byte;
use crate::sys::math::truncate;
use crate::sys::printf::{Flags, Layout, Notation};
use crate::text::{Message, until_zero};

/// Since 5.4 each conversion takes only the modifiers that mean something for it.
const IS_STRICT: bool = since(Lua54);

/// The least float that is too great for a signed integer.
const HALF_RANGE: f64 = (1u64 << 63) as f64;
/// More bytes than this between `%` and the letter are an error, where [`IS_STRICT`].
const MAX_MODIFIERS: usize = 20;
/// More flags than this are an error elsewhere, since one of them must be repeated.
const MAX_FLAGS: usize = Flags::all().bits().count_ones() as usize;
/// The flags of `%o` and `%x`.
const UNSIGNED_FLAGS: Flags = Flags::PLUS_SIGN.union(Flags::SPACE_FOR_SIGN).complement();

/// `string.format(formatstring, ...)`
pub fn format(lua: Lua) -> Result<Returns> {
    let mut template = lua.check_bytes(1)?;
    let mut arguments = 2..=lua.top();
    let mut out = Buffer::new(lua);
    while let Some(escape) = template.iter().position(|&byte| byte == b'%') {
        out.extend(&template[..escape])?;
        template = &template[escape + 1..];
        if let [b'%', rest @ ..] = template {
            out.push(b'%')?;
            template = rest;
            continue;
        }
        let Some(argument) = arguments.next() else {
            return Err(lua.argument_error(arguments.end() + 1, "no value"));
        };
        let conversion = Conversion::parse(lua, template, argument)?;
        template = template.get(conversion.modifiers.len() + 1..).unwrap_or_default();
        conversion.write(&mut out)?;
        lua.check_interrupt()?;
    }
    out.extend(template)?;
    out.finish()?;
    Ok(Returns(1))
}

/// One `%` item, and the argument that it shows.
struct Conversion<'a> {
    lua: Lua,
    argument: i32,
    /// The text between `%` and the letter.
    modifiers: &'a [u8],
    /// Zero at the end of the template.
    letter: u8,
    layout: Layout,
    /// The modifiers are flags, a width and a precision, and nothing more.
    is_well_formed: bool,
}

/// Reads a number of up to two digits from the start of `text`.
#[inline]
fn two_digits(text: &mut &[u8]) -> u8 {
    let mut value = 0;
    for _ in 0..2 {
        if let [digit @ b'0'..=b'9', rest @ ..] = *text {
            value = value * 10 + (digit - b'0');
            *text = rest;
        }
    }
    value
}

impl<'a> Conversion<'a> {
    /// Reads the item whose `%` comes just before `text`.
    #[inline]
    fn parse(lua: Lua, text: &'a [u8], argument: i32) -> Result<Self> {
        let mut layout = Layout::default();
        let mut rest = text;
        while let [byte, more @ ..] = rest
            && let Some(flag) = Flags::written_as(*byte)
        {
            layout.flags |= flag;
            rest = more;
        }
        let flags = text.len() - rest.len();
        layout.width = two_digits(&mut rest);
        if let [b'.', more @ ..] = rest {
            rest = more;
            layout.precision = Some(two_digits(&mut rest));
        }
        let mut length = text.len() - rest.len();
        let mut is_well_formed = true;
        if IS_STRICT {
            let is_modifier =
                |byte: &&u8| matches!(byte, b'-' | b'+' | b' ' | b'#' | b'.' | b'0'..=b'9');
            let excess = rest.iter().take_while(is_modifier).count();
            is_well_formed = excess == 0;
            length += excess;
            if length > MAX_MODIFIERS {
                return Err(lua.error("invalid format (too long)"));
            }
        } else if flags > MAX_FLAGS {
            return Err(lua.error("invalid format (repeated flags)"));
        } else if rest.first().is_some_and(u8::is_ascii_digit) {
            return Err(lua.error("invalid format (width or precision too long)"));
        }
        let (modifiers, letter) = (&text[..length], text.get(length).copied().unwrap_or(0));
        Ok(Self { lua, argument, modifiers, letter, layout, is_well_formed })
    }

    /// The layout, if the modifiers are among those that this conversion takes.
    #[inline]
    fn layout(&self, allowed: Flags, takes_precision: bool) -> Result<Layout> {
        let layout = self.layout;
        let is_valid = self.is_well_formed
            && allowed.contains(layout.flags)
            && (takes_precision || layout.precision.is_none());
        if is_valid || !IS_STRICT {
            return Ok(layout);
        }
        let message = ("invalid conversion specification: '%", self.modifiers, [self.letter], "'");
        Err(self.lua.error(message))
    }

    #[inline]
    fn write(&self, out: &mut Buffer) -> Result<()> {
        let (lua, argument) = (self.lua, self.argument);
        match self.letter {
            b's' => self.write_string(out),
            b'd' | b'i' => {
                let integer = self.signed()?;
                let layout = self.layout(!Flags::ALTERNATE, true)?;
                let sign: &[u8] = match layout.flags {
                    _ if integer < 0 => b"-",
                    flags if flags.contains(Flags::PLUS_SIGN) => b"+",
                    flags if flags.contains(Flags::SPACE_FOR_SIGN) => b" ",
                    _ => b"",
                };
                write_integer::<10>(out, layout, sign, integer.unsigned_abs(), false)
            }
            b'u' => {
                let integer = self.unsigned()?;
                let layout = self.layout(Flags::LEFT_ALIGNED | Flags::ZERO_PADDED, true)?;
                write_integer::<10>(out, layout, b"", integer, false)
            }
            b'o' => {
                let integer = self.unsigned()?;
                write_integer::<8>(out, self.layout(UNSIGNED_FLAGS, true)?, b"", integer, false)
            }
            b'x' | b'X' => {
                let integer = self.unsigned()?;
                let layout = self.layout(UNSIGNED_FLAGS, true)?;
                let prefix = [b'0', self.letter];
                let prefix =
                    if layout.has(Flags::ALTERNATE) && integer != 0 { &prefix[..] } else { b"" };
                write_integer::<16>(out, layout, prefix, integer, self.letter == b'X')
            }
            b'f' => self.write_float(out, Notation::Fixed),
            b'g' | b'G' => self.write_float(out, Notation::General),
            b'e' | b'E' => self.write_float(out, Notation::Exponent),
            b'a' | b'A' if since(Lua52) => {
                self.layout(Flags::all(), true)?;
                self.write_float(out, Notation::Hexadecimal)
            }
            b'c' => self.write_byte(out),
            b'p' if since(Lua54) => {
                let (layout, address) =
                    (self.layout(Flags::LEFT_ALIGNED, false)?, lua.get(argument).address());
                let text = (
                    address.is_null().then_some("(null)"),
                    (!address.is_null()).then_some(Address(address)),
                );
                write_padded(out, layout, text.length(), |out| out.append(&text))
            }
            b'q' if IS_STRICT && !self.modifiers.is_empty() => {
                Err(lua.error("specifier '%q' cannot have modifiers"))
            }
            b'q' => quote::write_literal(lua, argument, out),
            _ => Err(self.unknown_letter()),
        }
    }

    #[inline(always)]
    fn signed(&self) -> Result<i64> {
        if DIALECT.version == Lua52 {
            let fits = (-HALF_RANGE..HALF_RANGE).contains(&self.lua.check_float(self.argument)?);
            self.lua.check_argument(fits, self.argument, "not a number in proper range")?;
        }
        self.lua.check_integer(self.argument)
    }

    fn unsigned(&self) -> Result<u64> {
        if DIALECT.has_integers {
            return Ok(self.lua.check_integer(self.argument)? as u64);
        }
        // C's cast from `double`, as x86-64 makes it.

        let float = self.lua.check_float(self.argument)?;
        let fits = before(Lua52) || -1.0 < float && float < 2.0 * HALF_RANGE;
        self.lua.check_argument(
            fits,
            self.argument,
            "not a non-negative number in proper range",
        )?;
        Ok(if float >= HALF_RANGE {
            truncate(float - HALF_RANGE) ^ i64::MIN
        } else {
            truncate(float)
        } as u64)
    }

    #[inline(never)]
    fn write_float(&self, out: &mut Buffer, notation: Notation) -> Result<()> {
        let float = self.lua.check_float(self.argument)?;
        let (layout, upper) = (self.layout(Flags::all(), true)?, self.letter.is_ascii_uppercase());
        let mut text = [0; FLOAT_ROOM];
        let length = number::format_float(&mut text, float, layout, notation, upper);
        out.extend(&text[..length])
    }

    fn write_byte(&self, out: &mut Buffer) -> Result<()> {
        let layout = self.layout(Flags::LEFT_ALIGNED, false)?;
        let byte = self.lua.check_integer(self.argument)? as u8;
        // In 5.1 a zero byte ends the item, so only the padding before it is written.
        match byte {
            0 if before(Lua52) && layout.has(Flags::LEFT_ALIGNED) => Ok(()),
            0 if before(Lua52) => write_padded(out, layout, 1, |_| Ok(())),
            _ => write_padded(out, layout, 1, |out| out.push(byte)),
        }
    }

    fn write_string(&self, out: &mut Buffer) -> Result<()> {
        /// Before 5.3 a zero byte ends the text, unless it is this long and has no precision.
        const COPIED_WHOLE: usize = 100;
        let (lua, value) = (self.lua, self.lua.get(self.argument));
        let string = match value.as_string() {
            Some(string) if !lua.has_metamethod(value, Event::ToString) => string,
            // 5.1 takes only strings and numbers.
            _ if since(Lua52) => lua.push_display(value).inspect(|_| lua.replace(self.argument))?,
            _ => lua.check_string(self.argument)?,
        };
        let mut text = string.bytes();
        if before(Lua53) {
            if text.len() < COPIED_WHOLE || self.layout.precision.is_some() {
                text = until_zero(&text[..text.len().min(COPIED_WHOLE)]);
            }
        } else if self.modifiers.is_empty() {
            return out.extend(text);
        } else {
            lua.check_argument(
                find_byte(text, 0).is_none(),
                self.argument,
                "string contains zeros",
            )?;
        }
        let layout = self.layout(Flags::LEFT_ALIGNED, true)?;
        let text = layout.precision.and_then(|most| text.get(..most.into())).unwrap_or(text);
        write_padded(out, layout, text.len(), |out| out.extend(text))
    }

    #[cold]
    fn unknown_letter(&self) -> Error {
        let letter = [self.letter];
        let shown = until_zero(&letter);
        if since(Lua54) {
            self.lua.error(("invalid conversion '%", self.modifiers, shown, "' to 'format'"))
        } else if since(Lua53) && !matches!(self.letter, b' '..=b'~') {
            self.lua.error(("invalid option '%<\\", u32::from(self.letter), ">' to 'format'"))
        } else {
            self.lua.error(("invalid option '%", shown, "' to 'format'"))
        }
    }
}

/// Calls `write`, which adds `length` bytes, and pads those with spaces to the layout's width.
#[inline]
fn write_padded(
    out: &mut Buffer,
    layout: Layout,
    length: usize,
    write: impl FnOnce(&mut Buffer) -> Result<()>,
) -> Result<()> {
    let padding = usize::from(layout.width).saturating_sub(length);
    let (before, after) = if layout.has(Flags::LEFT_ALIGNED) { (0, padding) } else { (padding, 0) };
    (0..before).try_for_each(|_| out.push(b' '))?;
    write(out)?;
    (0..after).try_for_each(|_| out.push(b' '))
}

#[inline(never)]
fn write_integer<const RADIX: u64>(
    out: &mut Buffer,
    layout: Layout,
    prefix: &[u8],
    mut magnitude: u64,
    upper: bool,
) -> Result<()> {
    let alphabet = if upper { b"0123456789ABCDEF" } else { b"0123456789abcdef" };
    // Room for a precision of 99 after a prefix, filled from the end.
    let mut text = [b'0'; 104];
    let mut start = text.len();
    while magnitude != 0 {
        start -= 1;
        text[start] = alphabet[(magnitude % RADIX) as usize];
        magnitude /= RADIX;
    }
    start -= usize::from(RADIX == 8 && layout.has(Flags::ALTERNATE));
    let least_digits = match layout.precision {
        Some(precision) => precision.into(),
        None if layout.has(Flags::ZERO_PADDED) && !layout.has(Flags::LEFT_ALIGNED) => {
            usize::from(layout.width).saturating_sub(prefix.len()).max(1)
        }
        None => 1,
    };
    start = start.min(text.len() - least_digits);
    for &byte in prefix.iter().rev() {
        start -= 1;
        text[start] = byte;
    }
    write_padded(out, layout, text.len() - start, |out| out.extend(&text[start..]))
}
