//! The `io` library, on C's stdio.

mod handle;
mod numeral;
mod read;

use core::ffi::CStr;

use handle::{Closer, Handle};

use super::contents::{Field, Fields, fields, push_library, set_fields};
use crate::api::auxiliary::Address;
use crate::api::{Builtin, Error, Lua, Result, Returns, TableRef, Value};
use crate::builtin;
use crate::dialect::library::LIBRARY;
use crate::dialect::{Lua52, Lua53, Lua54, Lua55, before, since};
use crate::number::Text;
use crate::sys::CONVENTIONS;
use crate::sys::errno::Errno;
use crate::sys::file::{Buffering, File, Origin};

pub(super) static FIELDS: Fields = fields![
    "close" => Function(&builtin!(close)),
    "flush" => Function(&builtin!(|lua| flush(lua, Current::Output.push(lua)?))),
    "input" => Function(&builtin!(|lua| Current::Input.choose(lua))),
    "lines" => Function(&builtin!(read::lines)),
    "open" => Function(&builtin!(open_file)),
    "output" => Function(&builtin!(|lua| Current::Output.choose(lua))),
    "popen" => Function(&builtin!(popen)),
    "read" => Function(&builtin!(read::read_current)),
    "tmpfile" => Function(&builtin!(tmpfile)),
    "type" => Function(&builtin!(handle_type)),
    "write" => Function(&builtin!(write_current)),
];

pub(super) static METHODS: Fields = fields![
    "close" => Function(&builtin!(close_method)),
    "flush" => Function(&builtin!(|lua| flush(lua, Handle::check(lua, 1)?))),
    "lines" => Function(&builtin!(read::lines_method)),
    "read" => Function(&builtin!(read::read_method)),
    "seek" => Function(&builtin!(seek)),
    "setvbuf" => Function(&builtin!(setvbuf)),
    "write" => Function(&builtin!(write_method)),
];

static RELEASE: Builtin = builtin!(release).releasing_resource();

pub(super) static METAMETHODS: Fields = fields![
    "__gc" => Function(&RELEASE),
    "__tostring" => Function(&builtin!(describe)),
    "__close" if LIBRARY.has_closing_handles => Function(&RELEASE),
];

/// Pushes the metatable of handles. Before 5.4 it holds the methods too, and is its own `__index`.
fn push_metatable(lua: Lua) -> Result<()> {
    let own_methods = if since(Lua54) { 0 } else { METHODS.len() };
    lua.new_metatable(handle::TYPE_NAME, METAMETHODS.len() + 1 + own_methods)?;
    let metatable = lua.check_table(lua.top())?;
    set_fields(lua, metatable, METAMETHODS)?;
    if since(Lua54) {
        set_fields(lua, lua.push_table(0, METHODS.len())?, METHODS)?;
    } else {
        set_fields(lua, metatable, METHODS)?;
        lua.push(metatable);
    }
    lua.pop_into(metatable, "__index")
}

pub fn open(lua: Lua) -> Result<Returns> {
    push_metatable(lua)?;
    let library = push_library(lua, "io", FIELDS, 3)?;
    let slot = lua.top();
    let defaults =
        if LIBRARY.has_streams { lua.registry() } else { set_environments(lua, library)? };
    let environment = (!LIBRARY.has_streams)
        .then(|| Closer::Standard.push_environment(lua, Some(defaults)))
        .transpose()?;
    let standard_files = [
        ("stdin", File::standard_input(), Some(Current::Input)),
        ("stdout", File::standard_output(), Some(Current::Output)),
        ("stderr", File::standard_error(), None),
    ];
    for (name, file, role) in standard_files {
        let handle = Handle::push(lua)?;
        environment.inspect(|&environment| _ = lua.set_environment(handle.value(), environment));
        handle.attach(file, Closer::Standard);
        if let Some(role) = role {
            role.set(lua, defaults, handle.value())?;
        }
        lua.pop_into(library, name)?;
    }
    lua.truncate(slot);
    lua.replace(-2);
    Ok(Returns(1))
}

/// Remakes the functions with an environment that holds `__close` and the current files, and pushes
/// that. C modules for 5.1 copy it to the handles that they make.
fn set_environments(lua: Lua, library: TableRef) -> Result<TableRef> {
    let shared = Closer::File.push_environment(lua, None)?;
    for &(name, field) in FIELDS {
        let Field::Function(function) = field else { continue };
        let environment = if name == "popen" {
            Closer::Pipe.push_environment(lua, Some(shared))?
        } else {
            shared
        };
        lua.push_builtin_closure(function, 0)?;
        lua.set_environment(lua.get(-1), environment);
        lua.pop_into(library, name)?;
    }
    Ok(shared)
}

/// The files that `io.read` and `io.write` use.
#[derive(Clone, Copy)]
enum Current {
    Input = 1,
    Output = 2,
}

impl Current {
    fn registry_key(self) -> &'static str {
        match self {
            Self::Input => "_IO_input",
            Self::Output => "_IO_output",
        }
    }

    /// Pushes the table that holds the current files.
    fn push_holder(mut lua: Lua) -> TableRef {
        let registry = lua.registry();
        let environment = lua.own_environment();
        environment.as_table().unwrap_or(environment.beside(registry)).push()
    }

    /// Pushes the value that is stored as this file, which the debug library may have made
    /// anything.
    fn push_value(self, mut lua: Lua) -> Result<Value> {
        if LIBRARY.has_streams {
            return Ok(lua.raw_field(lua.registry(), self.registry_key())?.push());
        }
        let holder = Self::push_holder(lua);
        Ok(lua.inspect(holder).get_integer(self as i64).replace(1))
    }

    fn set(self, lua: Lua, holder: TableRef, handle: Value) -> Result<()> {
        if LIBRARY.has_streams {
            lua.set_field(holder, self.registry_key(), handle)
        } else {
            lua.raw_set_integer(holder, self as i64, handle)
        }
    }

    /// Pushes the file's handle, which must be open.
    fn push(self, lua: Lua) -> Result<Handle> {
        self.push_value(lua)?;
        Handle::test(lua, -1)?.filter(|handle| handle.is_open()).ok_or_else(|| {
            let role = self.registry_key().trim_start_matches("_IO_");
            let adjective = if since(Lua54) { "default" } else { "standard" };
            lua.error((adjective, " ", role, " file is closed"))
        })
    }

    /// `io.input([file])` and `io.output([file])`
    fn choose(self, lua: Lua) -> Result<Returns> {
        if !lua.get(1).is_nil() {
            let handle = match (lua.to_string(1)?, self) {
                (Some(name), Self::Input) => push_named(lua, name.c_str(), c"r")?,
                (Some(name), Self::Output) => push_named(lua, name.c_str(), c"w")?,
                (None, _) => Handle::check_open(lua, 1)?,
            };
            self.set(lua, Self::push_holder(lua), handle.value())?;
        }
        self.push_value(lua).map(|_| Returns(1))
    }
}

/// Pushes a handle for the file that argument 1 names, or raises an error.
fn push_named(lua: Lua, name: &CStr, mode: &CStr) -> Result<Handle> {
    let handle = Handle::push(lua)?;
    let complain = |errno: Errno| -> Error {
        // 5.1 blames the argument.
        if since(Lua52) {
            lua.error(("cannot open file '", name, "' (", errno, ")"))
        } else {
            lua.argument_error(1, (name, ": ", errno))
        }
    };
    handle.attach(File::open(name, mode).map_err(complain)?, Closer::File);
    Ok(handle)
}

/// Gives a handle for the file that `open` opens. The handle comes first, so that running out of
/// memory cannot leak the file.
fn give_opened(
    lua: Lua,
    closer: Closer,
    name: Option<&CStr>,
    open: impl FnOnce() -> core::result::Result<File, Errno>,
) -> Result<Returns> {
    let handle = Handle::push(lua)?;
    match open() {
        Ok(file) => {
            handle.attach(file, closer);
            Ok(Returns(1))
        }
        Err(errno) => lua.file_result(Err(errno), name),
    }
}

/// `io.open(filename [, mode])`
fn open_file(lua: Lua) -> Result<Returns> {
    let (name, mode) = (lua.check_c_str(1)?, lua.opt_c_str(2)?.unwrap_or(c"r"));
    let is_valid = match mode.to_bytes() {
        [b'r' | b'w' | b'a', b'+', rest @ ..] | [b'r' | b'w' | b'a', rest @ ..] => {
            rest.iter().all(|&flag| flag == b'b')
        }
        _ => false,
    };
    // 5.1 leaves the check to `fopen`.
    lua.check_argument(is_valid || before(Lua52), 2, "invalid mode")?;
    give_opened(lua, Closer::File, Some(name), || File::open(name, mode))
}

/// `io.popen(prog [, mode])`
fn popen(lua: Lua) -> Result<Returns> {
    let (command, mode) = (lua.check_c_str(1)?, lua.opt_c_str(2)?.unwrap_or(c"r"));
    let is_valid = match mode.to_bytes() {
        [b'r' | b'w'] => true,
        [b'r' | b'w', b'b' | b't'] => CONVENTIONS.has_text_mode,
        _ => false,
    };
    // Versions before 5.3 leave the check to `popen`.
    lua.check_argument(is_valid || before(Lua53), 2, "invalid mode")?;
    give_opened(lua, Closer::Pipe, Some(command), || File::open_pipe(command, mode))
}

/// `io.tmpfile()`
fn tmpfile(lua: Lua) -> Result<Returns> {
    give_opened(lua, Closer::File, None, File::open_temporary)
}

/// `io.flush()` and `file:flush()`
fn flush(lua: Lua, handle: Handle) -> Result<Returns> {
    lua.file_result(handle.file()?.flush(), None)
}

/// `io.close([file])`
fn close(lua: Lua) -> Result<Returns> {
    if lua.top() == 0 {
        Current::Output.push_value(lua)?;
    }
    close_method(lua)
}

/// `file:close()`
fn close_method(lua: Lua) -> Result<Returns> {
    Handle::check_open(lua, 1)?.close()
}

/// `__gc` and `__close`
fn release(lua: Lua) -> Result<Returns> {
    let handle = Handle::check(lua, 1)?;
    if handle.is_open() {
        handle.close()?;
    }
    Ok(Returns(0))
}

/// `__tostring`
fn describe(lua: Lua) -> Result<Returns> {
    let handle = Handle::check(lua, 1)?;
    if !handle.is_open() {
        return lua.give_bytes(b"file (closed)");
    }
    lua.push_message(("file (", Address(handle.file()?.as_raw().cast()), ")"))?;
    Ok(Returns(1))
}

/// `io.type(obj)`
fn handle_type(lua: Lua) -> Result<Returns> {
    lua.check_any(1)?;
    match Handle::test(lua, 1)? {
        Some(handle) if handle.is_open() => lua.give_bytes(b"file"),
        Some(_) => lua.give_bytes(b"closed file"),
        None => lua.give_nil(),
    }
}

/// `io.write(...)`
fn write_current(lua: Lua) -> Result<Returns> {
    let last = lua.top();
    write(lua, Current::Output.push(lua)?, 1, last)
}

/// `file:write(...)`
fn write_method(lua: Lua) -> Result<Returns> {
    write(lua, Handle::check(lua, 1)?, 2, lua.top())
}

fn write(lua: Lua, handle: Handle, first: i32, last: i32) -> Result<Returns> {
    // Nothing below makes an object, so no finalizer can close the file.
    let file = handle.file()?;
    let (mut outcome, mut total) = (Ok(()), 0);
    for argument in lua.each_argument(first..=last) {
        let argument = argument?;
        let to_text = if since(Lua55) { Text::of } else { Text::without_float_mark };
        let number = lua.get(argument).as_number().map(to_text);
        let text =
            number.as_ref().map_or_else(|| lua.check_bytes(argument), |it| Ok(it.as_bytes()))?;
        if outcome.is_ok() {
            let count = file.write_some(text);
            (outcome, total) = (Errno::unless(count == text.len()), total + count);
        }
        // Since 5.5 a failure ends it at once, and it says how many bytes were written.
        if since(Lua55) && outcome.is_err() {
            let Returns(count) = lua.file_result(outcome, None)?;
            lua.push(total as i64);
            return Ok(Returns(count + 1));
        }
    }
    match outcome {
        // 5.1 gives `true`, and later versions the file.
        Ok(()) if since(Lua52) => lua.give(handle.value()),
        _ => lua.file_result(outcome, None),
    }
}

/// `file:seek([whence [, offset]])`
fn seek(lua: Lua) -> Result<Returns> {
    const ORIGINS: &[(&str, Origin)] =
        &[("set", Origin::Start), ("cur", Origin::Current), ("end", Origin::End)];
    let handle = Handle::check_open(lua, 1)?;
    let (origin, offset) = (lua.check_choice(2, Some("cur"), ORIGINS)?, lua.opt_integer(3, 0)?);
    if since(Lua52) && before(Lua53) {
        let is_exact = lua.optional(3, Lua::check_float)?.is_none_or(|it| it == offset as f64);
        lua.check_argument(is_exact, 3, "not an integer in proper range")?;
    }
    match handle.file()?.seek(origin, offset) {
        Ok(position) => lua.give(position),
        Err(errno) => lua.file_result(Err(errno), None),
    }
}

/// `file:setvbuf(mode [, size])`
fn setvbuf(lua: Lua) -> Result<Returns> {
    const MODES: &[(&str, Buffering)] =
        &[("no", Buffering::None), ("full", Buffering::Full), ("line", Buffering::Line)];
    let handle = Handle::check_open(lua, 1)?;
    let (mode, size) = (lua.check_choice(2, None, MODES)?, lua.opt_integer(3, 1024)?);
    lua.file_result(handle.file()?.set_buffering(mode, size as usize), None)
}
