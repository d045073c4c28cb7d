//! Reading by format, and the iterators over lines.

#![forbid(unsafe_code)]

use core::ops::RangeInclusive;

use super::handle::Handle;
use super::{Current, numeral, push_named};
use crate::api::{Buffer, Builtin, Lua, Result, Returns, Value};
use crate::builtin;
use crate::dialect::library::LIBRARY;
use crate::dialect::{Lua52, Lua53, before, since};
use crate::number::Number;
use crate::sys::errno::Errno;
use crate::sys::file::File;

#[derive(Clone, Copy)]
enum Format {
    Number,
    Line { keeps_end: bool },
    All,
    Bytes(usize),
}

impl Format {
    const LINE: Self = Self::Line { keeps_end: false };

    fn check(lua: Lua, argument: i32) -> Result<Self> {
        let value = lua.get(argument);
        if value.as_number().is_some() {
            return Ok(Self::Bytes(lua.check_integer(argument)? as usize));
        }
        // Before 5.3 a format must start with `*`.
        let name = if since(Lua53) {
            let name = lua.check_bytes(argument)?;
            name.strip_prefix(b"*").unwrap_or(name)
        } else {
            let name = value.as_bytes().and_then(|name| name.strip_prefix(b"*"));
            name.ok_or_else(|| lua.argument_error(argument, "invalid option"))?
        };
        match name.first() {
            Some(b'n') => Ok(Self::Number),
            Some(b'l') => Ok(Self::LINE),
            Some(b'L') if since(Lua52) => Ok(Self::Line { keeps_end: true }),
            Some(b'a') => Ok(Self::All),
            _ => Err(lua.argument_error(argument, "invalid format")),
        }
    }

    /// Pushes what it reads, or nil, and gives the stream's status.
    fn read(self, lua: Lua, file: File) -> Result<Status> {
        file.clear_status();
        let number = match self {
            Self::Number if since(Lua53) => numeral::read(lua, file),
            // Older versions read whatever `scanf` does.
            Self::Number => file.scan_float().map(Number::Float),
            Self::Line { keeps_end } => return read_line(lua, file, keeps_end),
            Self::All => return read_bytes(lua, file, usize::MAX, true),
            Self::Bytes(0) => return read_bytes(lua, file, 0, file.peek().is_some()),
            Self::Bytes(count @ ..=LONGEST_BLOCK) => return read_block(lua, file, count),
            Self::Bytes(count) => return read_bytes(lua, file, count, false),
        };
        lua.push(number);
        Ok(file.status())
    }
}

/// Whether a read failed. It is taken before a string is made, since a finalizer may then close
/// the file.
type Status = core::result::Result<(), Errno>;

/// The most bytes that are read between two looks at the interrupt.
const LONGEST_STEP: usize = 1 << 20;

/// The most bytes that get room before the file has shown that it has them.
const LONGEST_BLOCK: usize = 1 << 17;

fn read_line(lua: Lua, file: File, keeps_end: bool) -> Result<Status> {
    let mut piece = [0; 256];
    let length = file.read_line(&mut piece);
    let trimmed = |line: &[u8]| line.len() - usize::from(!keeps_end && line.ends_with(b"\n"));
    let is_last = |read: &[u8], room: usize| read.len() < room || read.ends_with(b"\n");
    if is_last(&piece[..length], piece.len()) {
        let status = file.status();
        match &piece[..length] {
            [] => lua.push(Value::NIL),
            line => _ = lua.push_bytes(&line[..trimmed(line)])?,
        }
        return Ok(status);
    }
    let mut line = Buffer::new(lua);
    line.extend(&piece)?;
    loop {
        lua.check_interrupt()?;
        let (start, step) = (line.len(), line.len().min(LONGEST_STEP));
        let length = file.read_line(line.extend_with(step, 0)?);
        line.truncate(start + length);
        if is_last(&line.as_bytes()[start..], step) {
            break;
        }
    }
    let status = file.status();
    line.truncate(trimmed(line.as_bytes()));
    line.finish()?;
    Ok(status)
}

/// Reads up to `count` bytes straight into a string, since whoever names a count usually gets that
/// many.
fn read_block(lua: Lua, file: File, count: usize) -> Result<Status> {
    let (mut length, mut status) = (0, Ok(()));
    let block = lua.push_string_with(count, |out| {
        length = out.read(file);
        status = file.status();
    })?;
    if length == 0 {
        lua.set(-1, Value::NIL);
    } else if length < count {
        lua.push_bytes(&block.bytes()[..length])?;
        lua.replace(-2);
    }
    Ok(status)
}

/// Reads up to `count` bytes. Beyond a first step, memory grows with what the file has, and not
/// with what was asked for.
fn read_bytes(lua: Lua, file: File, count: usize, may_be_empty: bool) -> Result<Status> {
    let first_step = if count == usize::MAX { 256 } else { LONGEST_BLOCK };
    let mut text = Buffer::new(lua);
    while text.len() < count {
        let step = text.len().clamp(first_step, LONGEST_STEP).min(count - text.len());
        let missing = step - file.read(text.extend_with(step, 0)?);
        if missing > 0 {
            text.truncate(text.len() - missing);
            break;
        }
        lua.check_interrupt()?;
    }
    let (status, is_empty) = (file.status(), text.is_empty());
    text.finish()?;
    if is_empty && !may_be_empty {
        lua.set(-1, Value::NIL);
    }
    Ok(status)
}

/// Reads by the formats at `arguments` until one finds nothing. Gives how many values it pushed.
fn read_formats(
    lua: Lua,
    handle: Handle,
    arguments: RangeInclusive<i32>,
) -> Result<core::result::Result<usize, Errno>> {
    if arguments.is_empty() {
        return Ok(Format::LINE.read(lua, handle.file()?)?.map(|()| 1));
    }
    let mut count = 0;
    for argument in lua.each_argument(arguments) {
        let argument = argument?;
        lua.check_stack(4, "too many arguments")?;
        if let Err(errno) = Format::check(lua, argument)?.read(lua, handle.file()?)? {
            return Ok(Err(errno));
        }
        count += 1;
        if lua.get(-1).is_nil() {
            break;
        }
    }
    Ok(Ok(count))
}

fn read(lua: Lua, handle: Handle, arguments: RangeInclusive<i32>) -> Result<Returns> {
    match read_formats(lua, handle, arguments)? {
        Ok(count) => Ok(Returns(count)),
        Err(errno) => lua.file_result(Err(errno), None),
    }
}

/// `io.read(...)`
pub fn read_current(lua: Lua) -> Result<Returns> {
    let arguments = 1..=lua.top();
    read(lua, Current::Input.push(lua)?, arguments)
}

/// `file:read(...)`
pub fn read_method(lua: Lua) -> Result<Returns> {
    read(lua, Handle::check_open(lua, 1)?, 2..=lua.top())
}

/// The upvalues of an iterator. Its formats follow these.
const HANDLE: i32 = 1;
const FORMAT_COUNT: i32 = 2;
const CLOSES_AT_END: i32 = 3;
const FIXED_UPVALUES: i32 = 3;
const MAX_FORMATS: i32 = 250;

static NEXT_LINE: Builtin = builtin!(next_line);

/// Pushes an iterator over the handle at index 1, with the formats above it.
fn push_iterator(lua: Lua, closes_at_end: bool) -> Result<()> {
    // In 5.1 `lines` takes no formats.
    if before(Lua52) {
        lua.truncate(1);
    }
    let formats = lua.top() - 1;
    lua.check_argument(formats <= MAX_FORMATS, MAX_FORMATS + 2, "too many arguments")?;
    lua.push(lua.get(1));
    lua.push(i64::from(formats));
    lua.push(closes_at_end);
    lua.rotate(2, FIXED_UPVALUES);
    lua.push_builtin_closure(&NEXT_LINE, (FIXED_UPVALUES + formats) as usize)?;
    Ok(())
}

/// `file:lines(...)`
pub fn lines_method(lua: Lua) -> Result<Returns> {
    Handle::check_open(lua, 1)?;
    push_iterator(lua, false)?;
    Ok(Returns(1))
}

/// `io.lines([filename, ...])`
pub fn lines(lua: Lua) -> Result<Returns> {
    lua.truncate(lua.top().max(1));
    if lua.get(1).is_nil() {
        Current::Input.push_value(lua)?;
        lua.replace(1);
        return lines_method(lua);
    }
    push_named(lua, lua.check_c_str(1)?, c"r")?;
    lua.replace(1);
    push_iterator(lua, true)?;
    if !LIBRARY.has_closing_handles {
        return Ok(Returns(1));
    }
    // The fourth value is the one that a generic `for` closes.
    [Value::NIL, Value::NIL, lua.get(1)].into_iter().for_each(|value| lua.push(value));
    Ok(Returns(4))
}

fn next_line(mut lua: Lua) -> Result<Returns> {
    lua.truncate(0);
    lua.own_upvalue(HANDLE).push();
    let Some(handle) = Handle::test(lua, 1)?.filter(|handle| handle.is_open()) else {
        return Err(lua.error("file is already closed"));
    };
    let formats =
        lua.own_upvalue(FORMAT_COUNT).to_integer().unwrap_or(0).clamp(0, MAX_FORMATS.into()) as i32;
    lua.check_stack(formats as usize, "too many arguments")?;
    (1..=formats).for_each(|format| _ = lua.own_upvalue(FIXED_UPVALUES + format).push());
    let count = read_formats(lua, handle, 2..=formats + 1)?.map_err(|errno| lua.error(errno))?;
    if !lua.get(-(count as i32)).is_nil() {
        return Ok(Returns(count));
    }
    if lua.own_upvalue(CLOSES_AT_END).is_truthy() {
        handle.close()?;
    }
    Ok(Returns(0))
}
