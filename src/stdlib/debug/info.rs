//! `debug.getinfo`.

#![forbid(unsafe_code)]

use super::chosen_thread;
use crate::api::{FrameId, FunctionInfo, Lua, Result, Returns, TableRef, Value};
use crate::dialect::library::LIBRARY;
use crate::dialect::{DIALECT, Lua52, Lua53, Lua55, before, since};
use crate::text::{Message, ShortSource, until_zero};

/// The table that describes a function, and perhaps a frame in which it runs.
struct Report {
    lua: Lua,
    table: TableRef,
    function: Value,
    frame: Option<(Lua, FrameId)>,
}

/// `debug.getinfo([thread,] f [, what])`
pub fn getinfo(lua: Lua) -> Result<Returns> {
    let (thread, argument) = chosen_thread(lua);
    let options = lua.opt_c_str(argument + 1)?.map(|options| options.to_bytes());
    let is_internal = options.is_some_and(|options| options.starts_with(b">"));
    lua.check_argument(!is_internal, argument + 1, "invalid option '>'")?;
    let subject = lua.get(argument);
    let (function, frame) = if subject.is_function() {
        (subject, None)
    } else if before(Lua53) && subject.to_number().is_none() {
        // Later versions only ask for a number.
        return Err(lua.argument_error(argument, "function or level expected"));
    } else if let Some(frame) = thread.frame_at(lua.check_int(argument)?) {
        (thread.frame_function(frame), Some((thread, frame)))
    } else {
        return lua.give_nil();
    };
    let known = LIBRARY.info_options.as_bytes();
    let are_known = options.unwrap_or_default().iter().all(|option| known.contains(option));
    lua.check_argument(are_known, argument + 1, "invalid option")?;

    lua.push(function);
    let is_wanted =
        |option: &&u8| options.map_or(**option != b'L', |options| options.contains(option));
    // With a fixed hash the order of the fields shows, so the table must grow from two nodes as the
    // reference's does.
    let fields = if DIALECT.tables.has_fixed_string_hash {
        2
    } else {
        2 * known.iter().filter(is_wanted).count()
    };
    let report = Report { lua, table: lua.push_table(0, fields)?, function, frame };
    known.iter().filter(is_wanted).try_for_each(|&option| report.add(option))?;
    Ok(Returns(1))
}

impl Report {
    fn set(&self, name: &str, value: impl Into<Value>) -> Result<()> {
        self.lua.set_field(self.table, name, value.into())
    }

    fn set_text(&self, name: &str, text: impl Message) -> Result<()> {
        self.lua.push_message(text)?;
        self.lua.pop_into(self.table, name)
    }

    fn add(&self, option: u8) -> Result<()> {
        let info = FunctionInfo::of(self.function);
        match option {
            b'S' => {
                self.set_text("source", info.source.bytes())?;
                self.set_text("short_src", ShortSource { name: info.source.bytes() })?;
                self.set("linedefined", i64::from(info.first_line))?;
                self.set("lastlinedefined", i64::from(info.last_line))?;
                self.set_text("what", info.kind.word())
            }
            b'l' => {
                let line = self.frame.and_then(|(thread, frame)| thread.frame_line(frame));
                self.set("currentline", line.map_or(-1, i64::from))
            }
            // 5.1 says nothing of the parameters.
            b'u' if before(Lua52) => self.set("nups", i64::from(info.upvalues)),
            b'u' => {
                self.set("nups", i64::from(info.upvalues))?;
                self.set("nparams", i64::from(info.parameters))?;
                self.set("isvararg", info.is_vararg)
            }
            b'n' => {
                let name =
                    self.frame.as_ref().and_then(|(thread, frame)| thread.frame_name(*frame));
                match name {
                    Some(name) => self.set_text("name", until_zero(name.text))?,
                    None if self.function.is_nil() => self.set_text("name", "")?,
                    None => self.set("name", Value::NIL)?,
                }
                self.set_text("namewhat", name.map(|name| name.kind))
            }
            b'r' => {
                let (first, count) =
                    self.frame.map_or((0, 0), |(thread, frame)| thread.frame_transfer(frame));
                self.set("ftransfer", i64::from(first))?;
                self.set("ntransfer", i64::from(count))
            }
            b't' => {
                if since(Lua55) {
                    let count =
                        self.frame.map_or(0, |(thread, frame)| thread.frame_extra_arguments(frame));
                    self.set("extraargs", i64::from(count))?;
                }
                self.set(
                    "istailcall",
                    self.frame.is_some_and(|(thread, frame)| thread.frame_is_tail_call(frame)),
                )
            }
            b'L' => {
                self.lua.push_active_lines(self.function)?;
                self.lua.pop_into(self.table, "activelines")
            }
            _ => self.set("func", self.function),
        }
    }
}
