//! Doing what the command line asks for.
//!
//! A step gives `Ok(false)` when a script has failed and that has been reported. Scripts run in
//! protected calls, so no jump passes the frames here that own something.

use std::ffi::CStr;
use std::io::{IsTerminal, stdin};

use lua::api::{Builtin, CollectorRequest, Lua, Result, Returns, Status, Type, Wanted};
use lua::dialect::BANNER;
use lua::sys::file::File;
use lua::sys::process::environment_variable;
use lua::text::Message;
use lua::{builtin, capi};

use crate::options::{Action, Mistake, Options, Script};
use crate::{COMMAND, interrupt, prompt};

#[derive(Clone, Copy)]
pub struct Session<'a> {
    pub lua: Lua,
    arguments: &'a [&'a CStr],
    /// What goes before an error message. At the prompt there is nothing.
    program: Option<&'a CStr>,
}

pub fn program_name<'a>(arguments: &[&'a CStr]) -> &'a CStr {
    arguments.first().copied().filter(|name| !name.is_empty()).unwrap_or(c"lua")
}

pub fn complain(program: Option<&CStr>, message: impl Message) {
    File::standard_error().report((program.map(|name| (name, ": ")), message, "\n"));
}

fn print_version() {
    let stream = if COMMAND.prints_version_on_stderr {
        File::standard_error()
    } else {
        File::standard_output()
    };
    stream.report((BANNER, "\n"));
}

/// The message handler: turns any error into text, with a traceback.
static DESCRIBE_ERROR: Builtin = builtin!(describe_error);

fn describe_error(lua: Lua) -> Result<Returns> {
    let error = lua.get(1);
    let text = match lua.to_string(1)? {
        _ if COMMAND.traces_through_debug_library => return call_debug_traceback(lua),
        Some(text) => text,
        None if lua.push_custom_display(error)? && lua.get(-1).type_of() == Type::String => {
            return Ok(Returns(1));
        }
        None => lua.push_message(("(error object is a ", error.type_of().name(), " value)"))?,
    };
    lua.traceback(lua, Some(text.c_str().to_bytes()), 1)?;
    Ok(Returns(1))
}

fn call_debug_traceback(lua: Lua) -> Result<Returns> {
    let (error, library) = (lua.get(1), lua.push_global("debug")?);
    if error.as_string().is_none() || library.as_table().is_none() {
        return lua.give(error);
    }
    let traceback = lua.push_field(library, "traceback")?;
    if !traceback.is_function() {
        return lua.give(error);
    }
    let level_of_the_error = 2_i64;
    [error, level_of_the_error.into()].into_iter().for_each(|value| lua.push(value));
    lua.call(2, Wanted::exactly(1)).map(|()| Returns(1))
}

impl<'a> Session<'a> {
    pub fn new(lua: Lua, arguments: &'a [&'a CStr]) -> Self {
        Self { lua, arguments, program: Some(program_name(arguments)) }
    }

    pub fn run(self) -> Result<bool> {
        let lua = self.lua;
        if !COMMAND.reads_options_first {
            self.open_libraries()?;
            if !self.run_init()? {
                return Ok(false);
            }
        }
        let options = match Options::parse(self.arguments) {
            Ok(options) => options,
            Err(mistake) => {
                self.print_usage(mistake);
                return Ok(false);
            }
        };
        if options.shows_version {
            print_version();
        }
        if COMMAND.reads_options_first {
            if options.ignores_environment {
                lua.set_field(lua.registry(), "LUA_NOENV", true)?;
            }
            self.open_libraries()?;
            self.set_arg_table(options.script.map_or(0, |script| script.position))?;
            if !options.ignores_environment && !self.run_init()? {
                return Ok(false);
            }
        }
        self.follow(&options)
    }

    fn follow(self, options: &Options) -> Result<bool> {
        for &action in &options.actions {
            if !self.perform(action)? {
                return Ok(false);
            }
        }
        if let Some(script) = options.script
            && !self.run_script(script)?
        {
            return Ok(false);
        }
        let at_prompt = Self { program: None, ..self };
        if options.is_interactive {
            prompt::run(at_prompt)?;
        } else if options.asks_for_nothing() && stdin().is_terminal() {
            print_version();
            prompt::run(at_prompt)?;
        } else if options.asks_for_nothing() {
            // As in the C Lua, an error here does not change the exit status.
            self.run_loaded(self.lua.load_file(None, None)?);
        }
        Ok(true)
    }

    fn print_usage(self, mistake: Mistake) {
        match mistake {
            _ if !COMMAND.names_bad_options => {}
            Mistake::Unrecognized(option) => self.complain(("unrecognized option '", option, "'")),
            Mistake::NeedsArgument(option) => self.complain(("'", option, "' needs argument")),
        }
        File::standard_error().report(("usage: ", self.program, COMMAND.usage));
    }

    fn open_libraries(self) -> Result<()> {
        capi::luaL_openlibs(self.lua.into());
        if COMMAND.starts_generational {
            let request =
                CollectorRequest::Generational { minor_multiplier: 0, major_multiplier: 0 };
            self.lua.collector_request(request)?;
        }
        Ok(())
    }

    /// Makes the global `arg`, in which the argument at `origin` has the key 0.
    fn set_arg_table(self, origin: usize) -> Result<()> {
        let lua = self.lua;
        let table = lua.push_table(self.arguments.len().saturating_sub(origin + 1), origin + 1)?;
        for (argument, key) in self.arguments.iter().zip(-(origin as i64)..) {
            lua.raw_set_integer(table, key, lua.push_c_str(argument)?)?;
            lua.discard(1);
        }
        lua.pop_into_global("arg")
    }

    fn run_init(self) -> Result<bool> {
        let mut variables = COMMAND.init_variables.iter();
        let Some((name, code)) =
            variables.find_map(|name| Some((name, environment_variable(name)?)))
        else {
            return Ok(true);
        };
        Ok(self.run_loaded(if code.to_bytes().starts_with(b"@") {
            self.lua.load_file(Some(&code[1..]), None)?
        } else {
            self.lua.load_buffer(code.to_bytes(), &[b"=", name.to_bytes()].concat(), None)
        }))
    }

    fn perform(self, action: Action) -> Result<bool> {
        match action {
            Action::Execute(code) => {
                Ok(self.run_loaded(self.lua.load_buffer(code.to_bytes(), b"=(command line)", None)))
            }
            Action::Require(request) => self.require(request.to_bytes()),
            Action::EnableWarnings => {
                self.lua.warn(c"@on", false);
                Ok(true)
            }
        }
    }

    /// `request` is `module`, or where the version allows it `global=module`.
    fn require(self, request: &[u8]) -> Result<bool> {
        let lua = self.lua;
        let find = |mark| {
            request.iter().position(|&byte| byte == mark).filter(|_| COMMAND.renames_modules)
        };
        let (global, module) = match find(b'=') {
            Some(at) => (&request[..at], &request[at + 1..]),
            None => (&request[..find(b'-').unwrap_or(request.len())], request),
        };
        lua.push_global("require")?;
        lua.push_bytes(module)?;
        let status = self.call(1, Wanted::exactly(COMMAND.assigns_modules.into()));
        if status == Status::Ok && COMMAND.assigns_modules {
            lua.pop_into_global(global)?;
        }
        Ok(self.report(status))
    }

    fn run_script(self, script: Script) -> Result<bool> {
        if !COMMAND.reads_options_first {
            self.set_arg_table(script.position)?;
        }
        let mut status = self.lua.load_file(script.path, None)?;
        if status == Status::Ok {
            status = self.call(self.push_script_arguments()?, Wanted::exactly(0));
        }
        Ok(self.report(status))
    }

    /// Pushes what `arg` holds by now, which an option may have changed.
    fn push_script_arguments(self) -> Result<usize> {
        let mut lua = self.lua;
        let arg = lua.push_global("arg")?;
        let table = arg.as_table().ok_or_else(|| lua.error("'arg' is not a table"))?;
        let (slot, count) = (lua.top(), lua.length_of(arg)?.max(0));
        lua.check_stack(count as usize, "too many arguments to script")?;
        (1..=count).for_each(|key| _ = lua.inspect(table).get_integer(key).push());
        lua.remove(slot);
        Ok(count as usize)
    }

    /// Runs the chunk that a load with this `status` has pushed.
    fn run_loaded(self, status: Status) -> bool {
        self.report(if status == Status::Ok { self.call(0, Wanted::exactly(0)) } else { status })
    }

    /// A protected call in which errors get a traceback, and Ctrl-C is an error.
    pub fn call(self, arguments: usize, wanted: Wanted) -> Status {
        let lua = self.lua;
        let handler = lua.top() - arguments as i32;
        lua.push(&DESCRIBE_ERROR);
        lua.insert(handler);
        let status =
            interrupt::during(lua, || lua.try_call_for_host(arguments, wanted, Some(handler)));
        lua.remove(handler);
        status
    }

    /// Says whether `status` is a success. If it is not, prints and pops the error.
    pub fn report(self, status: Status) -> bool {
        if status == Status::Ok {
            return true;
        }
        if let Some(error) = self.lua.get(-1).present() {
            self.complain(error.as_c_str().unwrap_or(c"(error object is not a string)"));
        }
        self.lua.discard(1);
        false
    }

    pub fn complain(self, message: impl Message) {
        complain(self.program, message);
    }
}
