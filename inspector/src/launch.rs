//! `perigee run`, and starting a program for `perigee profile`.

use std::env;
use std::ffi::{OsStr, OsString, c_int};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, bail, ensure};
use nix::libc::{self, S_ISGID, S_ISUID};
use nix::sys::signal::{SigHandler, Signal, signal};
use nix::unistd::{getgid, getuid};

use crate::linkage::{Object, Verdict};

/// Where the libraries are, from the directory of this command. The build sets it.
const LIBRARIES_FROM_COMMANDS: &str = match option_env!("PERIGEE_LIBDIR") {
    Some(directory) => directory,
    None => "../lib",
};

#[derive(clap::Args)]
pub struct Installation {
    /// The directory of Perigee's libraries, if not the one that this command was installed with
    #[arg(long, value_name = "DIRECTORY")]
    libdir: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    installation: Installation,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

pub fn is_ignored(signal: c_int) -> bool {
    // SAFETY: zeros are a `sigaction`, and the call only fills it.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}

/// Rust ignores `SIGPIPE` before `main`, and has programs start with its default. But systemd, for one, starts a
/// server with it ignored, and the server may rely on that.
static WAS_SIGPIPE_IGNORED: AtomicBool = AtomicBool::new(false);

#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = {
    extern "C" fn note_sigpipe() {
        WAS_SIGPIPE_IGNORED.store(is_ignored(libc::SIGPIPE), Ordering::Relaxed);
    }
    note_sigpipe
};

pub fn find_program(name: &OsStr, search_path: Option<OsString>) -> Result<PathBuf> {
    which::which_in(name, search_path, ".")
        .ok()
        .with_context(|| format!("there is no program {}", name.display()))
}

/// The list in the variable `name`, with `first` before it.
fn prefixed(first: impl IntoIterator<Item = PathBuf>, name: &str) -> Result<OsString> {
    let rest = env::var_os(name).filter(|list| !list.is_empty());
    Ok(env::join_paths(first.into_iter().chain(rest.iter().flat_map(env::split_paths)))?)
}

/// Whether starting it changes the user or the group, for which the loader ignores our variables.
fn gains_rights(program: &Path) -> bool {
    program.metadata().is_ok_and(|it| {
        it.mode() & S_ISUID != 0 && it.uid() != getuid().as_raw()
            || it.mode() & S_ISGID != 0 && it.gid() != getgid().as_raw()
    })
}

impl Installation {
    fn commands() -> Result<PathBuf> {
        Ok(env::current_exe()?.with_file_name(""))
    }

    pub fn libraries(&self) -> Result<PathBuf> {
        let directory =
            self.libdir.clone().unwrap_or(Self::commands()?.join(LIBRARIES_FROM_COMMANDS));
        directory.canonicalize().with_context(|| {
            format!("Perigee's libraries are not in {}; give --libdir", directory.display())
        })
    }

    /// What runs `words` on Perigee. A program that has Lua, none of which can switch, is an error.
    pub fn command(&self, words: &[OsString]) -> Result<Command> {
        let (name, arguments) = words.split_first().context("no program was given")?;
        // Debian's `lua` has its Lua linked in, so that name must lead to ours.
        let (libraries, search_path) =
            (self.libraries()?, prefixed([Self::commands()?.components().collect()], "PATH")?);
        let find = |name: &OsStr| find_program(name, Some(search_path.clone()));
        let program = find(name)?;
        let objects = Object::needed_by(&program, find)?;
        let (mut replacements, mut obstacles, mut has_perigee) = (Vec::new(), Vec::new(), false);
        for (object, engine) in objects.iter().filter_map(|it| Some((it, it.engine.as_ref()?))) {
            match object.verdict(&objects, &libraries) {
                Verdict::IsPerigee => has_perigee = true,
                Verdict::Switches(ours) => replacements.push(ours),
                Verdict::Stays(reason) => obstacles
                    .push(format!("it uses {engine} in {}, and {reason}", object.path.display())),
            }
        }
        if replacements.is_empty() && !has_perigee && !obstacles.is_empty() {
            bail!("{} cannot run on Perigee: {}", name.display(), obstacles.join("; "));
        }
        obstacles.iter().for_each(|it| {
            crate::text::warn(format_args!("a part of {} cannot switch: {it}", name.display()))
        });
        ensure!(
            replacements.is_empty() || !gains_rights(&objects[0].path),
            "{} is set-user-ID or set-group-ID, so it must be linked again to switch",
            name.display()
        );

        let mut command = Command::new(program);
        command.arg0(name).args(arguments).env("PATH", &search_path);
        command.env("LD_LIBRARY_PATH", prefixed([libraries.clone()], "LD_LIBRARY_PATH")?);
        // Children inherit what is preloaded and may want another Lua, so that is only done where it must be.
        if objects.iter().any(|it| it.has_rpath) && !replacements.is_empty() {
            ensure!(
                !libraries.as_os_str().as_bytes().contains(&b' '),
                "the loader cannot preload from {}, which has a space",
                libraries.display()
            );
            command.env("LD_PRELOAD", prefixed(replacements, "LD_PRELOAD")?);
        }
        if WAS_SIGPIPE_IGNORED.load(Ordering::Relaxed) {
            // SAFETY: it makes one system call, and installs no handler.
            unsafe {
                command.pre_exec(|| Ok(signal(Signal::SIGPIPE, SigHandler::SigIgn).map(drop)?))
            };
        }
        Ok(command)
    }
}

pub fn run(options: &Options) -> Result<ExitCode> {
    let error = options.installation.command(&options.command)?.exec();
    Err(error).with_context(|| format!("cannot start {}", options.command[0].display()))
}
