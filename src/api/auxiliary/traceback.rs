//! Tracebacks. Error reporters and test frameworks parse them, so they are the reference's to the
//! letter.

#![forbid(unsafe_code)]

use core::ops::Range;

use crate::api::{Buffer, FrameId, FunctionInfo, FunctionKind, Lua, Result};
use crate::dialect::{DIALECT, Lua52, Lua53, Lua54, Lua55, before, since};
use crate::text::{ShortSource, until_zero};

/// The levels that a long traceback from `first` leaves out, of `count` in all.
fn omitted(first: i32, count: i32) -> Option<Range<i32>> {
    // 5.2 marks the twelfth level of a deep stack, if it comes to that.
    if DIALECT.version == Lua52 {
        return (count > 23).then_some(11..count - 11);
    }
    // 5.1 counts the levels that it shows first from the top of the stack, and not from `first`.
    let (start, kept_at_end) =
        if since(Lua52) { (first.saturating_add(10), 11) } else { (first.max(12), 10) };
    // A single level takes no more room than the mark would.
    (count - kept_at_end - 1 > start).then_some(start..count - kept_at_end)
}

impl Lua {
    /// `luaL_traceback`: pushes `message` and the calls of `thread` from `level` down.
    pub fn traceback(self, thread: Self, message: Option<&[u8]>, mut level: i32) -> Result<()> {
        let omitted = omitted(level, thread.level_count().min(i32::MAX as usize) as i32);
        let mut out = Buffer::new(self);
        out.append((message.map(|message| (message, "\n")), "stack traceback:"))?;
        while let Some(frame) = thread.frame_at(level) {
            match &omitted {
                Some(omitted) if omitted.start == level => {
                    // Since 5.4 there is a count, which on the reference is one too few.
                    let count = ("\t(skipping ", omitted.len() - 1, " levels)");
                    out.append(("\n\t...", since(Lua54).then_some(count)))?;
                    level = omitted.end;
                }
                _ => {
                    self.write_level(thread, frame, &mut out)?;
                    level += 1;
                }
            }
        }
        out.finish()
    }

    fn write_level(self, thread: Self, frame: FrameId, out: &mut Buffer) -> Result<()> {
        let (top, function) = (self.top(), thread.frame_function(frame));
        self.push(function);
        let info = FunctionInfo::of(function);
        let source = ShortSource { name: info.source.bytes() };
        let line = thread.frame_line(frame).filter(|&line| line > 0).map(|line| (line, ":"));
        out.append(("\n\t", &source, ":", line))?;
        let called_as = thread.frame_name(frame);
        let wants_loaded_name = match DIALECT.version {
            Lua52 => called_as.is_none() && info.kind == FunctionKind::Native,
            Lua55 => called_as.is_none() && info.kind != FunctionKind::Main,
            _ => true,
        };
        let loaded_name = if wants_loaded_name { self.push_loaded_name(function)? } else { None };
        match (loaded_name, called_as, info.kind) {
            (Some(name), ..) => out.append((" in function '", name, "'")),
            // Before 5.3 a local, a field and a method are all called "function".
            (_, Some(name), _) if before(Lua53) => {
                out.append((" in function '", until_zero(name.text), "'"))
            }
            (_, Some(name), _) => out.append((" in ", name)),
            (.., FunctionKind::Main) => out.append(" in main chunk"),
            (.., FunctionKind::Lua) => {
                out.append((" in function <", &source, ":", info.first_line, ">"))
            }
            _ => out.append(if before(Lua52) { " ?" } else { " in ?" }),
        }?;
        // In 5.1 each tail call has a level of its own.
        if since(Lua52) && thread.frame_is_tail_call(frame) {
            out.append("\n\t(...tail calls...)")?;
        }
        self.truncate(top);
        Ok(())
    }
}
