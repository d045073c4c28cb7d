//! Runs each script below `tests/lua` as a test. `tests/lua/README.md` describes their format.

mod support;

use std::env;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use libtest_mimic::{Arguments, Trial};
use lua::door::functions_with_shortcuts;
use support::library::{self, Library, PLAIN, STRICT};
use support::{
    Outcome, directive, files_below, jit_settings, names_this_abi, project, read, run, target,
    under_test,
};

static PLAIN_RUNNER: LazyLock<PathBuf> = LazyLock::new(|| runner_on(&PLAIN));
static STRICT_RUNNER: LazyLock<PathBuf> = LazyLock::new(|| runner_on(&STRICT));

/// Builds a program that runs scripts on `library`.
fn runner_on(library: &Library) -> PathBuf {
    let runner = support::scratch().keep().join("runner");
    library.compile_host(&project("tests/hosts/lib/driver.c"), &runner).expect("a C compiler");
    runner
}

/// The values of `PERIGEE_HOSTILE`.
const HOSTILE_MODES: [&str; 2] = ["weak", "clear"];

/// The value of `PERIGEE_TEST_SHORTCUTS`: Lua expressions for the functions that have a shortcut.
fn shortcuts() -> String {
    let expressions = functions_with_shortcuts().map(|(table, name)| format!("({table}).{name}"));
    expressions.collect::<Vec<_>>().join(" ")
}

fn run_once(interpreter: &Path, arguments: &[PathBuf], variables: Vec<(&str, String)>) -> Outcome {
    let directory = support::scratch();
    let mut command = under_test(interpreter);
    command.env("LUA_PATH", project("tests/lua/support/?.lua;;"));
    command.env("PERIGEE_TEST_SYSTEM", target::name());
    command.env("PERIGEE_TEST_SHORTCUTS", shortcuts()).envs(variables);
    run(command.args(arguments).current_dir(&directory)).map(drop)
}

fn run_script(interpreter: &Path, arguments: &[PathBuf], is_stressed: bool) -> Outcome {
    jit_settings().into_iter().try_for_each(|mut settings| {
        settings.extend(is_stressed.then(|| ("PERIGEE_TEST_STRESS", "1".into())));
        run_once(interpreter, arguments, settings)
    })
}

/// Each mode of the collector, with the script that turns it on.
fn strict_variants() -> impl Iterator<Item = (&'static str, Option<PathBuf>)> {
    let generational = ("strict-generational", Some(project("tests/lua/support/generational.lua")));
    [("strict", None)].into_iter().chain(names_this_abi("5.2 5.4 5.5").then_some(generational))
}

fn main() -> std::process::ExitCode {
    let supplied = env::var_os("PERIGEE_TEST_LUA").map(PathBuf::from);
    let is_reference = env::var_os("PERIGEE_TEST_REFERENCE").is_some();

    let root = project("tests/lua");
    let mut trials = Vec::new();
    for script in files_below(&root, &["lua"]) {
        let name = script.strip_prefix(&root).expect("found below it").with_extension("");
        let text = read(&script);
        let applies = directive(&text, "-- abi:").is_none_or(names_this_abi)
            && directive(&text, "-- systems:").is_none_or(target::is_among);
        if name.starts_with("support") || !applies {
            continue;
        }
        let bears_stress = directive(&text, "-- no-stress:").is_none();
        let is_ignored = is_reference && directive(&text, "-- no-reference:").is_some();
        if bears_stress && supplied.is_none() && !library::is_supplied() {
            for (variant, launcher) in strict_variants() {
                let arguments: Vec<_> = launcher.into_iter().chain([script.clone()]).collect();
                trials.push(Trial::test(format!("{variant}/{}", name.display()), move || {
                    Ok(run_script(&STRICT_RUNNER, &arguments, true)?)
                }));
            }
            for mode in HOSTILE_MODES {
                let arguments = [project("tests/lua/support/tolerant.lua"), script.clone()];
                trials.push(Trial::test(format!("hostile-{mode}/{}", name.display()), move || {
                    Ok(run_once(
                        &STRICT_RUNNER,
                        &arguments,
                        vec![("PERIGEE_HOSTILE", mode.into())],
                    )?)
                }));
            }
        }
        let interpreter = supplied.clone();
        let trial = Trial::test(format!("plain/{}", name.display()), move || {
            Ok(run_script(&interpreter.unwrap_or_else(|| PLAIN_RUNNER.clone()), &[script], false)?)
        });
        trials.push(trial.with_ignored_flag(is_ignored));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
