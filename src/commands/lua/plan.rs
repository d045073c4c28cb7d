//! What a command line comes to: a list of steps. The versions differ mostly in their order.

use alloc::vec::Vec;
use core::ffi::CStr;

use super::options::{Action, Mistake, Options, Script};
use crate::door::Version::{Lua52, Lua53};
use crate::door::{before, since};

/// One thing for the command to do. If it fails, the later steps are not taken.
#[derive(Clone, Copy)]
pub enum Step<'a> {
    /// Prints the usage text, and fails.
    Refuse(Mistake<'a>),
    PrintVersion,
    OpenLibraries {
        ignores_environment: bool,
    },
    /// Makes the global `arg`, in which the argument at `origin` has the key 0.
    SetArguments {
        origin: usize,
    },
    /// Runs what `LUA_INIT` holds or names.
    RunInit,
    Perform(Action<'a>),
    RunScript(Script<'a>),
    Prompt,
    /// Prompts if standard input is a terminal, and otherwise runs all of it as a script.
    FollowStandardInput,
}

pub fn steps<'a>(arguments: &[&'a CStr]) -> Vec<Step<'a>> {
    let mut steps = Vec::new();
    // 5.1 runs `LUA_INIT` before it looks at the options.
    if before(Lua52) {
        steps.extend([Step::OpenLibraries { ignores_environment: false }, Step::RunInit]);
    }
    let options = match Options::parse(arguments) {
        Ok(options) => options,
        Err(mistake) => {
            steps.push(Step::Refuse(mistake));
            return steps;
        }
    };
    let Options { script, ignores_environment, .. } = options;
    let set_arguments = Step::SetArguments { origin: script.map_or(0, |script| script.position) };

    steps.extend(options.shows_version.then_some(Step::PrintVersion));
    if since(Lua52) {
        steps.push(Step::OpenLibraries { ignores_environment });
        // Since 5.3 all code sees `arg`. Before that only a script does.
        steps.extend(since(Lua53).then_some(set_arguments));
        steps.extend((!ignores_environment).then_some(Step::RunInit));
    }
    steps.extend(options.actions.iter().copied().map(Step::Perform));
    if let Some(script) = script {
        steps.extend(before(Lua53).then_some(set_arguments));
        steps.push(Step::RunScript(script));
    }
    if options.is_interactive {
        steps.push(Step::Prompt);
    } else if options.asks_for_nothing() {
        steps.push(Step::FollowStandardInput);
    }
    steps
}
