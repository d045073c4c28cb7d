//! The interactive prompt.

use alloc::vec::Vec;

use super::lines::{Input, Lines};
use super::session::Session;
use super::{display, interrupt};
use crate::door::Version::{Lua52, Lua53, Lua54, Lua55};
use crate::door::{File, Lua, Result, Status, Wanted, before, since};

/// How a syntax error ends when the statement is merely incomplete.
const INCOMPLETE_MARK: &[u8] = if since(Lua52) { b"<eof>" } else { b"'<eof>'" };

/// A person is at the keys and the screen, and no program expects the reference's very output.
pub fn is_on_terminal() -> bool {
    File::standard_input().is_terminal() && File::standard_output().is_terminal()
}

pub fn run(session: Session) -> Result<()> {
    let lua = session.lua;
    let mut lines = (session.open_lines)(lua);
    let base = lua.top();
    while let Some(mut status) = load_statement(session, &mut *lines)? {
        if status == Status::Ok {
            status = session.call(0, Wanted::ALL);
        }
        if session.report(status) && lua.top() > base {
            if session.is_for_person {
                interrupt::stopping_anything(lua, || {
                    display::expand_tables(lua, base).and_then(|()| print_results(session, base))
                })?;
            } else {
                print_results(session, base)?;
            }
        }
        lua.truncate(base);
    }
    interrupt::restore_default();
    File::standard_output().report("\n");
    Ok(())
}

/// Reads a line after the prompt that the global `name` holds, or else `default`.
fn read_line(lua: Lua, lines: &mut dyn Lines, name: &str, default: &[u8]) -> Result<Input> {
    let (base, prompt) = (lua.top(), lua.push_global(name)?);
    // Since 5.4 a prompt may be any value, and is converted as by `tostring`.
    let converts = since(Lua54) && !prompt.is_nil();
    let text = if converts { Some(lua.push_display(prompt)?) } else { lua.to_string(-1)? };
    let line = lines.read(text.as_ref().map_or(default, |text| text.c_str().to_bytes()));
    lua.truncate(base);
    Ok(line)
}

/// Reads lines until they make a statement or an expression, and pushes its function or its error.
/// Gives `None` at the end of the input.
fn load_statement(session: Session, lines: &mut dyn Lines) -> Result<Option<Status>> {
    let lua = session.lua;
    let load = |source: &[u8]| lua.load_buffer(source, b"=stdin", None);
    let mut source = match read_line(lua, lines, "_PROMPT", b"> ")? {
        Input::Line(line) => line,
        Input::Cancelled => Vec::new(),
        Input::End => return Ok(None),
    };
    if source.starts_with(b"=") && before(Lua55) {
        source.splice(..1, *b"return ");
    }
    // Since 5.3 an expression needs no leading `=`.
    if since(Lua53) || session.is_for_person {
        if load(&[b"return ", source.as_slice(), b";"].concat()) == Status::Ok {
            lines.remember(&source);
            return Ok(Some(Status::Ok));
        }
        lua.discard(1);
    }
    if since(Lua55) && declares_local(&source) {
        File::standard_error()
            .report("warning: locals do not survive across lines in interactive mode\n");
    }
    loop {
        let status = load(&source);
        let message = lua.get(-1).as_string().filter(|_| status == Status::Syntax);
        if !message.is_some_and(|message| message.bytes().ends_with(INCOMPLETE_MARK)) {
            lines.remember(&source);
            return Ok(Some(status));
        }
        match read_line(lua, lines, "_PROMPT2", b">> ")? {
            Input::Line(line) => source.extend([b'\n'].into_iter().chain(line)),
            Input::Cancelled => source.clear(),
            // Before 5.3 a statement that the end of the input cuts short is dropped in silence.
            Input::End => return Ok(since(Lua53).then_some(status)),
        }
        lua.discard(1);
    }
}

fn declares_local(line: &[u8]) -> bool {
    line.split(|byte| b" \t".contains(byte)).find(|word| !word.is_empty()) == Some(b"local")
}

/// Calls `print` with the values above `base`.
fn print_results(session: Session, base: i32) -> Result<()> {
    let lua = session.lua;
    let count = (lua.top() - base) as usize;
    lua.push_global("print")?;
    lua.insert(base + 1);
    if lua.try_call_for_host(count, Wanted::exactly(0), None) != Status::Ok {
        let reason = lua.to_string(-1)?;
        let reason = reason.as_ref().map_or(c"(null)", |text| text.c_str());
        session.complain(("error calling 'print' (", reason, ")"));
    }
    Ok(())
}
