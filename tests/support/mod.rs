//! What the integration tests share: finding cases, and building and running C against the library.
//!
//! `docs/testing.md` lists the environment variables that point them at another Lua.

#![allow(dead_code, reason = "each test crate uses a part of this module")]

pub mod library;
pub mod target;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use lua::door::DIALECT;

/// A failure carries the text to show.
pub type Outcome<T = ()> = Result<T, String>;

/// The ABI under test, such as `5.4`.
pub fn abi() -> &'static str {
    DIALECT.name.trim_start_matches("Lua ")
}

/// The absolute path of a file of the project.
pub fn project(path: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The directory of our headers for the ABI under test. The default ABI's are not in a subdirectory.
pub fn headers() -> PathBuf {
    let versioned = project("include").join(abi());
    if versioned.is_dir() { versioned } else { project("include") }
}

/// The files below `directory` that have one of `extensions`, sorted.
pub fn files_below(directory: &Path, extensions: &[&str]) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(directory).expect("a directory of the project") {
        let path = entry.expect("a readable directory").path();
        if path.is_dir() {
            files.extend(files_below(&path, extensions));
        } else if extensions.iter().any(|wanted| path.extension() == Some(wanted.as_ref())) {
            files.push(path);
        }
    }
    files.sort();
    files
}

pub fn read(path: &Path) -> String {
    let bytes = fs::read(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    String::from_utf8_lossy(&bytes).into_owned()
}

/// What follows `key` on the first line of `text` that has it, without the end of a C comment.
pub fn directive<'t>(text: &'t str, key: &str) -> Option<&'t str> {
    text.lines()
        .find_map(|line| Some(line.split_once(key)?.1.trim().trim_end_matches("*/").trim_end()))
}

/// Whether a list such as `5.3 5.4` has the ABI under test.
pub fn names_this_abi(list: &str) -> bool {
    list.split_whitespace().any(|listed| listed == abi())
}

/// A new, empty directory.
pub fn scratch() -> tempfile::TempDir {
    tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).expect("a scratch directory")
}

/// Runs `command` and gives its standard output, or everything that it printed if it fails.
pub fn run(command: &mut Command) -> Outcome<String> {
    let output = command.stdin(Stdio::null()).output();
    let output = output.map_err(|error| format!("cannot run {command:?}: {error}"))?;
    let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
    if output.status.success() {
        return Ok(stdout);
    }
    let stderr = String::from_utf8_lossy(&output.stderr);
    Err(format!("{command:?}\n{}\n{stdout}{stderr}", output.status))
}

/// A command for a program under test: with a time limit, so that a hang is a failure, without the
/// caller's Lua settings, and under `PERIGEE_TEST_RUNNER` (valgrind, qemu) if that is set.
pub fn under_test(program: impl AsRef<Path>) -> Command {
    let mut command = Command::new("timeout");
    command.args(["--verbose", "--kill-after=2"]);
    command.arg(env::var_os("PERIGEE_TEST_SECONDS").unwrap_or("300".into()));
    command.args(env::var("PERIGEE_TEST_RUNNER").unwrap_or_default().split_whitespace());
    command.arg(program.as_ref());
    for (name, _) in env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"LUA_"))
    {
        command.env_remove(name);
    }
    command
}

/// The variables that set the native-code compiler, for each run of a case: as users have it, and then
/// eager. The strict library is also disturbed at random in that run. A `PERIGEE_JIT` of the caller's own
/// makes the only run.
pub fn jit_settings() -> Vec<Vec<(&'static str, String)>> {
    let inherited = |name| Some((name, env::var(name).ok()?));
    let with_share = |mut own: Vec<_>| {
        own.extend(inherited("PERIGEE_JIT_SHARE"));
        own
    };
    let seed = inherited("PERIGEE_JIT_SEED").unwrap_or(("PERIGEE_JIT_SEED", "1".into()));
    match inherited("PERIGEE_JIT") {
        Some(mode) => {
            vec![with_share([mode].into_iter().chain(inherited("PERIGEE_JIT_SEED")).collect())]
        }
        None => vec![vec![], with_share(vec![("PERIGEE_JIT", "eager".into()), seed])],
    }
}

/// The C or the C++ compiler, with our headers on its path.
pub fn compiler(is_cpp: bool) -> Command {
    let mut build = cc::Build::new();
    build
        .cargo_metadata(false)
        .emit_rerun_if_env_changed(false)
        .target(&target::triple())
        .host(target::HOST);
    build.cpp(is_cpp).std(if is_cpp { "c++11" } else { "c99" }).opt_level(1).debug(true);
    build.warnings_into_errors(true).include(headers()).include(project("include"));
    // `to_command` would copy the whole environment into the command, and so into each failure.
    let tool = build.get_compiler();
    let mut command = Command::new(tool.path());
    command.args(tool.args());
    command
}

/// The start of a command that compiles `source`, which is C or C++.
pub fn compile(source: &Path) -> Command {
    let mut command = compiler(source.extension().is_some_and(|extension| extension == "cpp"));
    command.arg(source);
    command
}
