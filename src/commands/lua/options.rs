//! The command line.

use alloc::vec::Vec;
use core::ffi::CStr;

use crate::door::Version::Lua52;
use crate::door::{DIALECT, before};

/// An option that takes effect in its turn.
#[derive(Clone, Copy)]
pub enum Action<'a> {
    Execute(&'a CStr),
    Require(&'a CStr),
    EnableWarnings,
}

#[derive(Clone, Copy)]
pub enum Mistake<'a> {
    Unrecognized(&'a CStr),
    NeedsArgument(&'a CStr),
}

#[derive(Clone, Copy)]
pub struct Script<'a> {
    /// Its place among the arguments.
    pub position: usize,
    /// `None` for standard input.
    pub path: Option<&'a CStr>,
}

#[derive(Default)]
pub struct Options<'a> {
    pub actions: Vec<Action<'a>>,
    pub script: Option<Script<'a>>,
    pub is_interactive: bool,
    pub shows_version: bool,
    pub ignores_environment: bool,
}

impl<'a> Options<'a> {
    /// Reads `arguments`, the first of which is the program's name.
    pub fn parse(arguments: &[&'a CStr]) -> Result<Self, Mistake<'a>> {
        let mut options = Self::default();
        let mut rest = arguments.iter().copied().enumerate().skip(1);
        let file = |(position, path)| Script { position, path: Some(path) };
        options.script = loop {
            let Some((position, argument)) = rest.next() else { break None };
            match argument.to_bytes() {
                b"-" => break Some(Script { position, path: None }),
                b"--" => break rest.next().map(file),
                [b'-', letter @ (b'e' | b'l'), attached @ ..] => {
                    let value = if attached.is_empty() {
                        let next = rest.next().map(|(_, next)| next);
                        // 5.1 takes even another option as the value.
                        next.filter(|next| before(Lua52) || !is_option(next))
                            .ok_or(Mistake::NeedsArgument(argument))?
                    } else {
                        &argument[2..]
                    };
                    let action = if *letter == b'e' { Action::Execute } else { Action::Require };
                    options.actions.push(action(value));
                }
                [b'-', flag] if DIALECT.command.flags.contains(flag) => match flag {
                    b'W' => options.actions.push(Action::EnableWarnings),
                    b'E' => options.ignores_environment = true,
                    _ => {
                        options.shows_version = true;
                        options.is_interactive |= *flag == b'i';
                    }
                },
                [b'-', ..] => return Err(Mistake::Unrecognized(argument)),
                _ => break Some(file((position, argument))),
            }
        };
        Ok(options)
    }

    /// Whether the command line leaves it to standard input to say what to run.
    pub fn asks_for_nothing(&self) -> bool {
        let executes = self.actions.iter().any(|action| matches!(action, Action::Execute(_)));
        self.script.is_none() && !executes && !self.shows_version
    }
}

fn is_option(argument: &CStr) -> bool {
    argument.to_bytes().starts_with(b"-")
}
