//! Runs the self-checking C and Lua cases of `tests/contract` and `tests/api`, built against our
//! headers. `tests/contract/README.md` describes their format.

mod support;

use std::env;
use std::path::Path;
use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Trial};
use support::library::{self, Library};
use support::{
    Outcome, abi, compiler, directive, files_below, headers, names_this_abi, project, read, run,
};

fn run_case(suite: &Path, case: &Path, library: &Library) -> Outcome {
    run(Command::new("bash")
        .arg(project("tests/contract/run.sh"))
        .args([&library.directory, case])
        .env("ABI", abi())
        .env("CC", compiler(false).get_program())
        .env("CXX", compiler(true).get_program())
        .env("CASES_DIR", suite)
        .env("CASE_SECONDS", "300")
        .env("LUA_INCLUDE", headers())
        .env("CPATH", project("include"))
        .env("LUA_LIBDIR", &library.directory)
        .env("RUNNER", env::var_os("PERIGEE_TEST_RUNNER").unwrap_or_default()))
    .map(drop)
}

fn main() -> ExitCode {
    let mut trials = Vec::new();
    for suite in ["contract", "api", "guards"] {
        let root = project("tests").join(suite);
        for file in files_below(&root, &["c", "cpp", "lua"]) {
            let case = file.strip_prefix(&root).expect("found below it");
            let text = read(&file);
            let abis = directive(&text, "contract-abi:").unwrap_or("5.4");
            if case.starts_with("support") || !names_this_abi(abis) {
                continue;
            }
            let needs_locale = directive(&text, "contract-locale:").is_some();
            for (variant, library) in library::variants() {
                if variant == "strict" && directive(&text, "contract-no-stress:").is_some() {
                    continue;
                }
                let name = format!("{variant}/{suite}/{}", case.with_extension("").display());
                let (root, case) = (root.clone(), case.to_owned());
                let trial = Trial::test(name, move || Ok(run_case(&root, &case, library)?));
                trials.push(trial.with_ignored_flag(needs_locale));
            }
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
