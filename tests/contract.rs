//! Runs the self-checking C and Lua cases of `tests/contract`, `tests/api` and `tests/guards`.
//! `tests/contract/README.md` describes their format.

mod support;

use std::collections::HashSet;
use std::ffi::OsString;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::{Arc, Mutex, OnceLock};
use std::{env, fs, io};

use libtest_mimic::{Arguments, Trial};
use support::library::{self, Library};
use support::{
    Outcome, abi, compiler, directive, files_below, headers, jit_settings, names_this_abi, project,
    read, run, scratch, target, under_test,
};
use tempfile::TempDir;

/// The most address space that a case may use.
const MEMORY_LIMIT: libc::rlim_t = 2 << 30;

/// Where `localedef` finds the definitions of locales. Debian has them in the package `locales`.
const LOCALE_SOURCES: &str = "/usr/share/i18n/locales";

/// A source file, and what its `contract-` lines ask for.
#[derive(Clone)]
struct Case {
    source: PathBuf,
    applies: bool,
    bears_stress: bool,
    compiler_flags: Vec<String>,
    uses_cpp_flavour: bool,
    is_unlinked: bool,
    module: Option<String>,
    locale: Option<String>,
    time_zone: String,
}

impl Case {
    fn read(source: PathBuf) -> Self {
        let text = read(&source);
        let value = |key| directive(&text, &format!("contract-{key}:"));
        let flags = value("cflags").unwrap_or_default().split_whitespace();
        let is_cpp = has_extension(&source, "cpp");
        let uses_cpp_flavour = is_cpp && value("flavour") != Some("c");
        let can_build =
            (target::has_cpp() || !is_cpp) && !(uses_cpp_flavour && target::is_windows());
        Self {
            applies: names_this_abi(value("abi").unwrap_or("5.4"))
                && value("systems").is_none_or(target::is_among)
                && can_build,
            bears_stress: value("no-stress").is_none(),
            compiler_flags: flags.map(String::from).collect(),
            uses_cpp_flavour,
            is_unlinked: value("link") == Some("none"),
            module: value("module").map(String::from),
            locale: value("locale").map(String::from),
            time_zone: value("tz").unwrap_or_default().into(),
            source,
        }
    }

    fn soname(&self) -> String {
        target::library(if self.uses_cpp_flavour { "-c++" } else { "" })
    }

    /// The start of a command that compiles the case. It has fewer flags than the other C tests,
    /// since cases stand for existing programs, and choose their own dialect and warnings.
    fn compile(&self, output: &Path) -> Command {
        let mut command = Command::new(compiler(has_extension(&self.source, "cpp")).get_program());
        command
            .args(["-O1", "-g", "-Wall"])
            .args(target::is_windows().then_some("-DLUA_BUILD_AS_DLL"));
        let directories = match env::var_os("PERIGEE_TEST_HEADERS") {
            Some(directory) => vec![directory.into()],
            None => vec![headers(), project("include")],
        };
        for directory in directories.into_iter().chain([project("tests/contract/support")]) {
            command.arg("-I").arg(directory);
        }
        command.arg(&self.source).arg("-o").arg(output);
        command
    }

    fn build_program(&self, library: &Library, program: &Path) -> Outcome {
        let mut command = self.compile(program);
        command.args(["-D_GNU_SOURCE", "-pthread"]).args(&self.compiler_flags);
        command.args(target::thread_for_main());
        if !self.is_unlinked {
            // The reference 5.5 has no C++ flavour.
            let has_reference = !(self.uses_cpp_flavour && abi() == "5.5");
            let directory = env::var_os("PERIGEE_TEST_LINK_LIBDIR").filter(|_| has_reference);
            command.arg("-L").arg(directory.unwrap_or(library.directory.clone().into()));
            command.arg(format!("-l:{}", self.soname()));
        }
        run(command.args([if target::is_windows() { "-static" } else { "-ldl" }, "-lm"])).map(drop)
    }
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own == extension)
}

/// What is built once for all the cases, when the first needs it.
struct Shared {
    directory: TempDir,
    lua_host: OnceLock<Outcome<PathBuf>>,
    locales: Mutex<HashSet<String>>,
}

impl Shared {
    /// The program that runs Lua cases. It finds its library at run time, so it serves every
    /// variant.
    fn lua_host(&self, library: &Library) -> Outcome<PathBuf> {
        let build = || {
            let program = target::program(self.directory.path().join("lua_host"));
            let host = Case::read(project("tests/contract/support/lua_host.c"));
            host.build_program(library, &program).map(|()| program)
        };
        self.lua_host.get_or_init(build).clone()
    }

    /// Builds a locale such as `de_DE.ISO-8859-1`, where `LOCPATH` will find it.
    fn build_locale(&self, name: &str) -> Outcome {
        let mut built = self.locales.lock().expect("no holder panics");
        if !built.contains(name) {
            let (language, charset) = name.split_once('.').ok_or("a locale needs a charset")?;
            let output = self.directory.path().join(name);
            run(Command::new("localedef").args(["-i", language, "-f", charset]).arg(output))?;
            built.insert(name.into());
        }
        Ok(())
    }
}

fn run_case(case: &Case, library: &Library, shared: &Shared) -> Outcome {
    let work = scratch();
    let (program, scripts) = if has_extension(&case.source, "lua") {
        let scripts = vec![project("tests/contract/support/check.lua"), case.source.clone()];
        (shared.lua_host(library)?, scripts)
    } else {
        let program = target::program(work.path().join("case"));
        case.build_program(library, &program)?;
        (program, vec![])
    };
    if let Some(locale) = &case.locale {
        shared.build_locale(locale)?;
    }
    for settings in jit_settings() {
        let own = scratch();
        let [directory, proof] = ["cwd", "proof"].map(|name| own.path().join(name));
        fs::create_dir(&directory).expect("a writable scratch directory");
        if let Some(module) = &case.module {
            library.link_module(
                case.compile(&target::module(directory.join(module))).arg("-DMODULE"),
            )?;
        }
        let environment: [(&str, OsString); _] = [
            ("PATH", env::var_os("PATH").unwrap_or_default()),
            ("TZ", case.time_zone.clone().into()),
            ("LOCPATH", shared.directory.path().into()),
            (target::library_variable(), library.directory.clone().into()),
            ("CONTRACT_PROOF", proof.clone().into()),
        ];
        let mut command = under_test(&program);
        command.args(&scripts).current_dir(directory).env_clear().envs(environment).envs(settings);
        // Wine reserves more address space than that for itself.
        if !target::is_windows() {
            // SAFETY: `set_limits` only makes system calls, which a child may do before `exec`.
            unsafe { command.pre_exec(set_limits) };
        }
        run(&mut command)?;
        check_proof(&proof, &library.directory.join(case.soname()))?;
    }
    Ok(())
}

fn set_limits() -> io::Result<()> {
    for (resource, limit) in [(libc::RLIMIT_CORE, 0), (libc::RLIMIT_AS, MEMORY_LIMIT)] {
        let limits = libc::rlimit { rlim_cur: limit, rlim_max: limit };
        // SAFETY: the pointer comes from a reference.
        if unsafe { libc::setrlimit(resource, &limits) } != 0 {
            return Err(io::Error::last_os_error());
        }
    }
    Ok(())
}

/// As its last act a case writes to `proof` the file that provides `lua_newstate`, and every liblua
/// that is loaded. All of them must be the `candidate`.
fn check_proof(proof: &Path, candidate: &Path) -> Outcome {
    let identity = |path: &Path| fs::metadata(path).map(|file| (file.dev(), file.ino())).ok();
    let expected = identity(candidate).ok_or(format!("there is no {}", candidate.display()))?;
    let loaded = fs::read_to_string(proof).unwrap_or_default();
    match loaded.lines().find(|path| identity(&target::own_path(path)) != Some(expected)) {
        Some(other) => Err(format!("it loaded {other}, which is not the candidate")),
        None if loaded.is_empty() => Err("the case exited before reaching its end".into()),
        None => Ok(()),
    }
}

fn main() -> ExitCode {
    let shared = Arc::new(Shared {
        directory: scratch(),
        lua_host: OnceLock::new(),
        locales: Mutex::default(),
    });
    let has_locales = Path::new(LOCALE_SOURCES).is_dir() && target::name() == "glibc";
    let mut trials = Vec::new();
    for suite in ["contract", "api", "guards"] {
        let root = project("tests").join(suite);
        for file in files_below(&root, &["c", "cpp", "lua"]) {
            let name = file.strip_prefix(&root).expect("found below it").with_extension("");
            let case = Case::read(file);
            if name.starts_with("support") || !case.applies {
                continue;
            }
            for (variant, library) in library::variants() {
                if variant == "strict" && !case.bears_stress {
                    continue;
                }
                let is_ignored = case.locale.is_some() && !has_locales;
                let (case, shared) = (case.clone(), Arc::clone(&shared));
                let trial =
                    Trial::test(format!("{variant}/{suite}/{}", name.display()), move || {
                        Ok(run_case(&case, library, &shared)?)
                    });
                trials.push(trial.with_ignored_flag(is_ignored));
            }
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
