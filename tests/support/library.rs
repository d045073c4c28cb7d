//! The shared library that C tests run on.
//!
//! `cargo test` builds the crate with `std` and with unwinding panics, and a C++ exception cannot
//! pass through such frames. So the tests build it once more, the way that it is installed.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use super::{Outcome, abi, compile, compiler, project, run, target};

/// A directory that holds the library, in both flavours, under its installed names.
pub struct Library {
    pub directory: PathBuf,
}

/// The library as it is installed, or the one in `PERIGEE_TEST_LIBDIR`.
pub static PLAIN: LazyLock<Library> = LazyLock::new(|| match env::var_os("PERIGEE_TEST_LIBDIR") {
    Some(directory) => Library { directory: directory.into() },
    None => Library::build("hosted", ""),
});

/// The library that collects at every allocation, checks each API call and each graph of the compiler, and
/// uses the portable gate.
pub static STRICT: LazyLock<Library> =
    LazyLock::new(|| Library::build("hosted-strict", "gc-stress checked jit-check portable-gate"));

/// Whether the tests were pointed at a library that is already built, which has no strict twin.
pub fn is_supplied() -> bool {
    env::var_os("PERIGEE_TEST_LIBDIR").is_some()
}

/// The libraries that a test should run on, by name. Each is built when first used.
pub fn variants() -> impl Iterator<Item = (&'static str, &'static LazyLock<Library>)> {
    [("plain", &PLAIN), ("strict", &STRICT)].into_iter().take(if is_supplied() { 1 } else { 2 })
}

impl Library {
    fn build(profile: &str, features: &str) -> Self {
        let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{profile}-{}", abi()));
        let library = Self { directory };
        library.update(profile, features).unwrap_or_else(|failure| panic!("{failure}"));
        library
    }

    fn update(&self, profile: &str, features: &str) -> Outcome {
        fs::create_dir_all(&self.directory).expect("a writable target directory");
        // Test runners may start several processes at once.
        let lock = fs::File::create(self.directory.join("lock")).expect("a lock file");
        lock.lock().expect("a file system with locks");

        let abi_feature = format!("lua{}", abi().replace('.', ""));
        run(Command::new(env!("CARGO"))
            .current_dir(project(""))
            .args(["rustc", "--lib", "--crate-type=staticlib", "--profile", profile])
            .args(["--no-default-features", "--features", &abi_feature, "--features", features])
            .arg("--target-dir")
            .arg(&self.directory))?;

        let archive = self.directory.join(profile).join("liblua.a");
        self.link(&archive, "", None)?;
        self.link(&archive, "-c++", Some(&project("src/sys/gate/exceptions.cpp")))
    }

    fn link(&self, archive: &Path, flavour: &str, gate: Option<&Path>) -> Outcome {
        let name = format!("liblua{}{flavour}.so", abi());
        let soname = format!("{name}.0");
        let modified = |path: &Path| fs::metadata(path).and_then(|file| file.modified()).ok();
        let file = self.directory.join(&soname);
        if modified(&file) > modified(archive).max(gate.and_then(modified)) {
            return Ok(());
        }
        let script = self.directory.join("exports.map");
        let template = super::read(&project("cmake/exports.map.in"));
        fs::write(&script, template.replace("@abi@", abi())).expect("a writable directory");
        run(compiler(gate.is_some())
            .args(gate)
            .args(["-shared", "-Wl,--gc-sections", "-Wl,-z,defs", "-Wl,--whole-archive"])
            .arg(archive)
            .args(["-Wl,--no-whole-archive", "-lm", "-ldl"])
            .arg(format!("-Wl,-soname,{soname}"))
            .arg(format!("-Wl,--version-script={}", script.display()))
            .arg(format!("-Wl,--dynamic-list={}", project("cmake/replaceable.list").display()))
            .arg("-o")
            .arg(&file))?;
        run(Command::new("ln").arg("-sf").arg(soname).arg(self.directory.join(name))).map(drop)
    }

    pub fn compile_host(&self, source: &Path, program: &Path) -> Outcome {
        self.link_host(&mut compile(source), program)
    }

    /// Ends a compiler command so that `program` runs on this library. On Linux that holds whatever the
    /// environment.
    pub fn link_host(&self, command: &mut Command, program: &Path) -> Outcome {
        command.arg(self.directory.join(target::library("")));
        if target::is_windows() {
            command.arg("-static");
        } else {
            command.arg(format!("-Wl,--disable-new-dtags,-rpath,{}", self.directory.display()));
        }
        run(command.args(target::thread_for_main()).args(["-pthread", "-lm", "-o"]).arg(program))
            .map(drop)
    }

    /// Ends a compiler command for a C module. On Linux that finds the API in its host.
    pub fn link_module(&self, command: &mut Command) -> Outcome {
        if target::is_windows() {
            command.arg(self.directory.join(target::library(""))).arg("-static");
        }
        run(command.args(["-shared", "-fPIC"])).map(drop)
    }
}
