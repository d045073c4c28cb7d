//! Taking the steps of a plan.
//!
//! A step gives `Ok(false)` when a script has failed and that has been reported. Scripts run in
//! protected calls, so no jump passes the frames here that own something.

use alloc::ffi::CString;
use core::ffi::CStr;

use super::lines::OpenLines;
use super::options::{Action, Mistake, Script};
use super::plan::{self, Step};
use super::{errors, interrupt, prompt};
use crate::door::Version::{Lua52, Lua54};
use crate::door::{
    self, BANNER, CollectorRequest, DIALECT, File, Lua, Message, Result, Status, Wanted, before,
    since,
};

#[derive(Clone, Copy)]
pub struct Session<'a> {
    pub lua: Lua,
    arguments: &'a [&'a CStr],
    /// What goes before an error message. At the prompt there is nothing.
    program: Option<&'a CStr>,
    /// It is at the prompt, on a terminal.
    pub is_for_person: bool,
    pub open_lines: OpenLines,
}

pub fn program_name<'a>(arguments: &[&'a CStr]) -> &'a CStr {
    arguments.first().copied().filter(|name| !name.is_empty()).unwrap_or(c"lua")
}

pub fn complain(program: Option<&CStr>, message: impl Message) {
    File::standard_error().report((program.map(|name| (name, ": ")), message, "\n"));
}

fn print_version() {
    let stream = if since(Lua52) { File::standard_output() } else { File::standard_error() };
    stream.report((BANNER, "\n"));
}

impl<'a> Session<'a> {
    pub fn new(lua: Lua, arguments: &'a [&'a CStr], open_lines: OpenLines) -> Self {
        Self {
            lua,
            arguments,
            program: Some(program_name(arguments)),
            is_for_person: false,
            open_lines,
        }
    }

    pub fn run(self) -> Result<bool> {
        for step in plan::steps(self.arguments) {
            if !self.take(step)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn take(self, step: Step) -> Result<bool> {
        let lua = self.lua;
        match step {
            Step::Refuse(mistake) => {
                self.print_usage(mistake);
                return Ok(false);
            }
            Step::RunInit => return self.run_init(),
            Step::RunScript(script) => return self.run_script(script),
            Step::Perform(Action::Require(request)) => return self.require(request.to_bytes()),
            Step::Perform(Action::Execute(code)) => {
                return Ok(self.run_loaded(lua.load_buffer(
                    code.to_bytes(),
                    b"=(command line)",
                    None,
                )));
            }
            Step::Perform(Action::EnableWarnings) => lua.warn(c"@on", false),
            Step::PrintVersion => print_version(),
            Step::OpenLibraries { ignores_environment } => {
                self.open_libraries(ignores_environment)?
            }
            Step::SetArguments { origin } => self.set_arg_table(origin)?,
            Step::Prompt => prompt::run(Self {
                program: None,
                is_for_person: prompt::is_on_terminal(),
                ..self
            })?,
            Step::FollowStandardInput if File::standard_input().is_terminal() => {
                print_version();
                return self.take(Step::Prompt);
            }
            // As on the reference, an error here does not change the exit status.
            Step::FollowStandardInput => _ = self.run_loaded(lua.load_file(None, None)?),
        }
        Ok(true)
    }

    fn print_usage(self, mistake: Mistake) {
        match mistake {
            // 5.1 does not say what is wrong.
            _ if before(Lua52) => {}
            Mistake::Unrecognized(option) => self.complain(("unrecognized option '", option, "'")),
            Mistake::NeedsArgument(option) => self.complain(("'", option, "' needs argument")),
        }
        File::standard_error().report(("usage: ", self.program, DIALECT.command.usage));
    }

    fn open_libraries(self, ignores_environment: bool) -> Result<()> {
        if ignores_environment {
            self.lua.set_field(self.lua.registry(), "LUA_NOENV", true)?;
        }
        // Since 5.5 a new state shows warnings, but the command only with `-W`.
        self.lua.warn(c"@off", false);
        door::open_libraries(self.lua)?;
        if DIALECT.command.starts_generational {
            self.lua.collector_request(CollectorRequest::TO_GENERATIONAL)?;
        }
        Ok(())
    }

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
        let mut variables = DIALECT.command.init_variables.iter();
        let Some((name, code)) = variables
            .find_map(|name| Some((name, CString::from(&*door::environment_variable(name)?))))
        else {
            return Ok(true);
        };
        Ok(self.run_loaded(if code.to_bytes().starts_with(b"@") {
            self.lua.load_file(Some(&code.as_c_str()[1..]), None)?
        } else {
            self.lua.load_buffer(code.to_bytes(), &[b"=", name.to_bytes()].concat(), None)
        }))
    }

    /// `request` is `module`. Since 5.4 it may be `global=module`, and a version after a hyphen is
    /// left out of the global's name.
    fn require(self, request: &[u8]) -> Result<bool> {
        let lua = self.lua;
        let find = |mark| request.iter().position(|&byte| byte == mark).filter(|_| since(Lua54));
        let (global, module) = match find(b'=') {
            Some(at) => (&request[..at], &request[at + 1..]),
            None => (&request[..find(b'-').unwrap_or(request.len())], request),
        };
        lua.push_global("require")?;
        lua.push_bytes(module)?;
        // 5.1 does not store the module in a global.
        let assigns = since(Lua52);
        let status = self.call(1, Wanted::exactly(assigns.into()));
        if status == Status::Ok && assigns {
            lua.pop_into_global(global)?;
        }
        Ok(self.report(status))
    }

    fn run_script(self, script: Script) -> Result<bool> {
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
        lua.push(&errors::HANDLER);
        lua.insert(handler);
        let call = || lua.try_call_for_host(arguments, wanted, Some(handler));
        let status = if self.is_for_person {
            interrupt::stopping_anything(lua, call)
        } else {
            interrupt::with_handler(lua, call)
        };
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
