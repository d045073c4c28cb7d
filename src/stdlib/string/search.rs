//! `string.find`, `string.match` and `string.gmatch`.

use core::ops::Range;

use crate::api::{Builtin, Error, Lua, Result, Returns};
use crate::builtin;
use crate::dialect::{Lua52, Lua53, Lua54, before, since};
use crate::pattern::{self, Capture, Matcher, PatternError};
use crate::sys::bytes;
use crate::text::absolute_position;

static GMATCH_STEP: Builtin = builtin!(gmatch_step);

/// This many captures fit in the slots that every builtin is given, besides its other values.
const CAPTURES_THAT_FIT: usize = 12;

#[cold]
pub fn pattern_error(lua: Lua, error: PatternError) -> Error {
    match (error, lua.check_interrupt()) {
        (PatternError::Interrupted, Err(interruption)) => interruption,
        _ => lua.error(error),
    }
}

/// The offset that argument `argument` names, which may be past the end of `subject`.
#[inline]
fn start_offset(lua: Lua, argument: i32, subject: &[u8]) -> Result<usize> {
    let start = absolute_position(lua.opt_integer(argument, 1)?, subject.len()).saturating_sub(1);
    // In 5.1 a search that starts past the end starts at the end.
    Ok(if before(Lua52) { start.min(subject.len()) } else { start })
}

/// [`search`], for the loops over all matches.
#[inline(always)]
fn search_inlined(
    lua: Lua,
    matcher: &mut Matcher,
    start: usize,
    is_anchored: bool,
) -> Result<Option<Range<usize>>> {
    let found = if is_anchored { matcher.match_at(start) } else { matcher.search(start) };
    found.map_err(|error| pattern_error(lua, error))
}

/// The first match at `start`, or unless `is_anchored`, after it.
#[inline(never)]
pub fn search(
    lua: Lua,
    matcher: &mut Matcher,
    start: usize,
    is_anchored: bool,
) -> Result<Option<Range<usize>>> {
    search_inlined(lua, matcher, start, is_anchored)
}

/// The position of a scan through all the matches in a subject.
#[derive(Clone, Copy)]
pub struct Cursor {
    pub offset: usize,
    /// A match ended at `offset`, and no empty one may follow it there.
    pub is_after_match: bool,
}

impl Cursor {
    fn to_integer(self) -> i64 {
        (self.offset as i64) << 1 | i64::from(self.is_after_match)
    }

    fn from_integer(integer: i64) -> Self {
        Self { offset: integer as usize >> 1, is_after_match: integer & 1 != 0 }
    }

    #[inline(always)]
    pub fn next(&mut self, lua: Lua, matcher: &mut Matcher) -> Result<Option<Range<usize>>> {
        let mut found = search_inlined(lua, matcher, self.offset, false)?;
        if self.is_after_match && found.as_ref().is_some_and(|found| found.end == self.offset) {
            found = search(lua, matcher, self.offset + 1, false)?;
        }
        if let Some(found) = &found {
            // Where an empty match was found, another try would only find it again. Before 5.3 an
            // empty match may follow directly on one that is not empty.
            let offset = found.end + usize::from(found.is_empty());
            *self = Self { offset, is_after_match: since(Lua53) && !found.is_empty() };
        }
        Ok(found)
    }
}

/// A capture, counted from 0. With no captures, the whole match stands for the first.
#[inline]
pub fn capture<'a>(
    lua: Lua,
    matcher: &Matcher<'a>,
    index: usize,
    whole: &Range<usize>,
) -> Result<Capture<'a>> {
    if index == 0 && matcher.capture_count() == 0 {
        return Ok(Capture::Text(&matcher.subject()[whole.clone()]));
    }
    matcher.capture(index).map_err(|error| pattern_error(lua, error))
}

/// Pushes the first `count` captures.
#[inline]
pub fn push_captures(
    lua: Lua,
    matcher: &Matcher,
    count: usize,
    whole: &Range<usize>,
) -> Result<()> {
    if count > CAPTURES_THAT_FIT {
        lua.check_stack(count, "too many captures")?;
    }
    for index in 0..count {
        match capture(lua, matcher, index, whole)? {
            Capture::Text(text) => _ = lua.push_bytes(text)?,
            Capture::Position(offset) => lua.push(offset as i64 + 1),
        }
    }
    Ok(())
}

#[inline(always)]
fn give_captures(lua: Lua, matcher: &Matcher, whole: &Range<usize>) -> Result<Returns> {
    match matcher.capture_count() {
        0 => lua.give_bytes(&matcher.subject()[whole.clone()]),
        count => push_captures(lua, matcher, count, whole).map(|()| Returns(count)),
    }
}

fn push_bounds(lua: Lua, found: &Range<usize>) {
    lua.push(found.start as i64 + 1);
    lua.push(found.end as i64);
}

/// `string.find(s, pattern [, init [, plain]])`
pub fn find(lua: Lua) -> Result<Returns> {
    let (subject, pattern) = (lua.check_bytes(1)?, lua.check_bytes(2)?);
    let start = start_offset(lua, 3, subject)?;
    let Some(text) = subject.get(start..) else { return lua.give_nil() };
    if lua.get(4).is_truthy() || pattern::is_plain(pattern) {
        let Some(offset) = bytes::find(text, pattern) else { return lua.give_nil() };
        push_bounds(lua, &(start + offset..start + offset + pattern.len()));
        return Ok(Returns(2));
    }
    let (is_anchored, pattern) = pattern::split_anchor(pattern);
    let mut matcher = Matcher::new(subject, pattern, lua.interrupt_flag());
    let Some(found) = search(lua, &mut matcher, start, is_anchored)? else { return lua.give_nil() };
    push_bounds(lua, &found);
    let count = matcher.capture_count();
    if count > 0 {
        push_captures(lua, &matcher, count, &found)?;
    }
    Ok(Returns(2 + count))
}

/// `string.match(s, pattern [, init])`
pub fn first_match(lua: Lua) -> Result<Returns> {
    let (subject, pattern) = (lua.check_bytes(1)?, lua.check_bytes(2)?);
    let start = start_offset(lua, 3, subject)?;
    if start > subject.len() {
        return lua.give_nil();
    }
    let (is_anchored, pattern) = pattern::split_anchor(pattern);
    let mut matcher = Matcher::new(subject, pattern, lua.interrupt_flag());
    match search(lua, &mut matcher, start, is_anchored)? {
        Some(found) => give_captures(lua, &matcher, &found),
        None => lua.give_nil(),
    }
}

/// The upvalue of an iterator from `gmatch` that follows its subject and its pattern.
const CURSOR: i32 = 3;

/// `string.gmatch(s, pattern [, init])`
pub fn gmatch(lua: Lua) -> Result<Returns> {
    let subject = lua.check_bytes(1)?;
    lua.check_bytes(2)?;
    // The third argument is new in 5.4.
    let start = if since(Lua54) { start_offset(lua, 3, subject)? } else { 0 };
    lua.truncate(2);
    lua.push(Cursor { offset: start, is_after_match: false }.to_integer());
    lua.push_builtin_closure(&GMATCH_STEP, 3)?;
    Ok(Returns(1))
}

fn gmatch_step(mut lua: Lua) -> Result<Returns> {
    let Some([subject, pattern, cursor]) = lua.own_upvalues() else { return Ok(Returns(0)) };
    let mut cursor = Cursor::from_integer(cursor.to_integer().unwrap_or(0));
    let (subject, pattern) = (subject.push(), pattern.push());
    let [subject, pattern] = [&subject, &pattern].map(|text| text.as_bytes().unwrap_or_default());
    let mut matcher = Matcher::new(subject, pattern, lua.interrupt_flag());
    let Some(found) = cursor.next(lua, &mut matcher)? else { return Ok(Returns(0)) };
    lua.set_own_upvalue(CURSOR, cursor.to_integer());
    give_captures(lua, &matcher, &found)
}
