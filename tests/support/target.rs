//! The system that the C tests are compiled for, which `PERIGEE_TEST_TARGET` may name.

use std::env;
use std::path::{Path, PathBuf};

use super::{abi, project};

pub const HOST: &str = env!("PERIGEE_TARGET");

pub fn triple() -> String {
    env::var("PERIGEE_TEST_TARGET").unwrap_or(HOST.into())
}

/// Its name in the lists of cases: `glibc`, `musl` or `windows`.
pub fn name() -> &'static str {
    ["windows", "musl"].into_iter().find(|name| triple().contains(name)).unwrap_or("glibc")
}

pub fn is_among(list: &str) -> bool {
    list.split_whitespace().any(|listed| listed == name())
}

pub fn is_windows() -> bool {
    name() == "windows"
}

/// Debian has no C++ compiler for musl, so only a native build has one.
pub fn has_cpp() -> bool {
    name() != "musl" || triple() == HOST
}

/// The compiler's arguments that move `main` to a thread, on the system whose threads have small stacks.
pub fn thread_for_main() -> Vec<PathBuf> {
    let arguments = [project("tests/contract/support/main_on_thread.c"), "-Wl,--wrap=main".into()];
    if name() == "musl" { arguments.into() } else { Vec::new() }
}

/// The file of the shared library. `flavour` is empty or `-c++`.
pub fn library(flavour: &str) -> String {
    if is_windows() {
        format!("lua{}.dll", abi().replace('.', ""))
    } else {
        format!("liblua{}{flavour}.so.0", abi())
    }
}

pub fn program(path: impl AsRef<Path>) -> PathBuf {
    path.as_ref().with_extension(if is_windows() { "exe" } else { "" })
}

pub fn module(path: impl AsRef<Path>) -> PathBuf {
    path.as_ref().with_extension(if is_windows() { "dll" } else { "so" })
}

/// The variable in which the loader takes a directory of libraries.
pub fn library_variable() -> &'static str {
    if is_windows() { "WINEPATH" } else { "LD_LIBRARY_PATH" }
}

/// A path as a program has written it. Wine has the whole file system as the drive `Z:`.
pub fn own_path(written: &str) -> PathBuf {
    written.strip_prefix("Z:").map_or(written.into(), |path| path.replace('\\', "/").into())
}
