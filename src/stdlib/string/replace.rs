//! `string.gsub`.

use core::ops::Range;

use super::search::{Cursor, capture, push_captures, search};
use crate::api::{Buffer, Lua, Result, Returns, Type, Value, Wanted};
use crate::dialect::{DIALECT, Lua52, before};
use crate::pattern::{self, Capture, Matcher};
use crate::text::Decimal;

#[derive(Clone, Copy)]
enum Replacement<'a> {
    Template(&'a [u8]),
    Table(Value),
    Function(Value),
}

/// `string.gsub(s, pattern, repl [, n])`
pub fn gsub(lua: Lua) -> Result<Returns> {
    let (subject, pattern) = (lua.check_bytes(1)?, lua.check_bytes(2)?);
    let limit = match lua.opt_integer(4, i64::MAX)? {
        // 5.2 takes it as unsigned.
        ..0 if DIALECT.version == Lua52 => i64::MAX,
        limit => limit,
    };
    let replacement = match lua.get(3).type_of() {
        Type::String | Type::Number => Replacement::Template(lua.check_bytes(3)?),
        Type::Table => Replacement::Table(lua.get(3)),
        Type::Function => Replacement::Function(lua.get(3)),
        _ => return Err(lua.choice_error(3, "string/function/table")),
    };
    let (is_anchored, pattern) = pattern::split_anchor(pattern);
    let limit = if is_anchored { limit.min(1) } else { limit };
    let mut matcher = Matcher::new(subject, pattern, lua.interrupt_flag());
    let mut cursor = Cursor { offset: 0, is_after_match: false };
    let mut output = Output { subject, buffer: Buffer::new(lua), copied: None };
    let mut count = 0;
    while count < limit {
        let found = if is_anchored {
            search(lua, &mut matcher, 0, true)?
        } else {
            cursor.next(lua, &mut matcher)?
        };
        let Some(found) = found else { break };
        count += 1;
        replacement.apply(lua, &matcher, &found, &mut output)?;
        lua.check_interrupt()?;
    }
    match output.copied {
        Some(copied) => {
            output.buffer.extend(&subject[copied..])?;
            output.buffer.finish()?;
        }
        None => lua.push(lua.get(1)),
    }
    lua.push(count);
    Ok(Returns(2))
}

/// The result so far. Nothing is copied until something is replaced.
struct Output<'a> {
    subject: &'a [u8],
    buffer: Buffer,
    /// How much of the subject the buffer accounts for.
    copied: Option<usize>,
}

impl Output<'_> {
    /// Copies the subject up to `found`, and gives the buffer in which to write what replaces
    /// `found`.
    #[inline]
    fn replace(&mut self, found: &Range<usize>) -> Result<&mut Buffer> {
        let copied = self.copied.replace(found.end).unwrap_or(0);
        self.buffer.extend(&self.subject[copied..found.start])?;
        Ok(&mut self.buffer)
    }
}

impl Replacement<'_> {
    #[inline]
    fn apply(
        self,
        lua: Lua,
        matcher: &Matcher,
        found: &Range<usize>,
        output: &mut Output,
    ) -> Result<()> {
        match self {
            Self::Template(template) => {
                return expand(lua, template, matcher, found, output.replace(found)?);
            }
            Self::Table(table) => {
                push_captures(lua, matcher, 1, found)?;
                lua.replace_key(table)?;
            }
            Self::Function(function) => {
                let count = matcher.capture_count().max(1);
                lua.push(function);
                push_captures(lua, matcher, count, found)?;
                lua.call(count, Wanted::exactly(1))?;
            }
        }
        let value = lua.get(-1);
        if value.is_truthy() {
            let Some(text) = lua.to_string(-1)? else {
                return Err(lua.error((
                    "invalid replacement value (a ",
                    value.type_of().name(),
                    ")",
                )));
            };
            output.replace(found)?.extend(text.bytes())?;
        }
        lua.discard(1);
        Ok(())
    }
}

/// Writes `template` with its `%` escapes filled in.
fn expand(
    lua: Lua,
    mut template: &[u8],
    matcher: &Matcher,
    found: &Range<usize>,
    out: &mut Buffer,
) -> Result<()> {
    while let Some(escape) = template.iter().position(|&byte| byte == b'%') {
        out.extend(&template[..escape])?;
        match template.get(escape + 1).copied().unwrap_or(0) {
            b'0' => out.extend(&matcher.subject()[found.clone()]),
            digit @ b'1'..=b'9' => match capture(lua, matcher, usize::from(digit - b'1'), found)? {
                Capture::Text(text) => out.extend(text),
                Capture::Position(offset) => out.extend(Decimal::of(offset as i64 + 1).as_bytes()),
            },
            // In 5.1 any other byte stands for itself.
            byte if byte == b'%' || before(Lua52) => out.push(byte),
            _ => Err(lua.error("invalid use of '%' in replacement string")),
        }?;
        template = template.get(escape + 2..).unwrap_or_default();
        lua.check_interrupt()?;
    }
    out.extend(template)
}
