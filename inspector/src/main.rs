//! The `perigee` command: runs a program on Perigee, and looks inside it from outside.
//!
//! | Module | Job |
//! | --- | --- |
//! | [`target`] | the memory, registers and native stacks of a process or a core |
//! | [`lua`] | Lua's objects and stacks in that memory, read by the library's own [`description`] |
//! | [`linkage`] | which Lua the files of a program have |
//! | [`launch`], [`check`], [`stack`], [`profile`], [`heap`] | the subcommands |
//!
//! Nothing that is read from a target is trusted, and all its text goes through [`text`].

#[path = "../../src/description.rs"]
mod description;

mod check;
mod heap;
mod launch;
mod linkage;
mod lua;
mod profile;
mod stack;
mod target;
mod text;

use std::io::{self, ErrorKind};
use std::process::ExitCode;

use clap::Parser;

/// Run a program on Perigee, and see what its Lua is doing.
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Run a program on Perigee in place of the system's Lua
    Run(launch::Options),
    /// Say which Lua a program or a process uses, and whether it can switch
    Check(check::Options),
    /// Print the Lua stack of each thread of a process or a core
    Stack(stack::Options),
    /// Sample where time goes, or where memory is allocated
    Profile(profile::Options),
    /// Show what holds the memory of a process or a core
    Heap(heap::Options),
}

/// The exit status after any failure of our own, as after a mistake in the arguments.
const TROUBLE: u8 = 2;

fn main() -> ExitCode {
    let out = &mut io::stdout().lock();
    let outcome = match Command::parse() {
        Command::Run(options) => launch::run(&options),
        Command::Check(options) => check::run(&options, out),
        Command::Stack(options) => stack::run(&options, out),
        Command::Profile(options) => profile::run(&options, out),
        Command::Heap(options) => heap::run(&options, out),
    };
    outcome.unwrap_or_else(|error| {
        if error.downcast_ref::<io::Error>().is_none_or(|it| it.kind() != ErrorKind::BrokenPipe) {
            text::warn(format_args!("{error:#}"));
        }
        TROUBLE.into()
    })
}
