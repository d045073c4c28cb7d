//! Compiles and runs each sample of `c-tests`, and compares what it prints with `expected.txt`.

mod support;

use std::path::Path;
use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Trial};
use support::library::{self, Library};
use support::{
    Outcome, compile, jit_settings, names_this_abi, project, read, run, scratch, target, under_test,
};

const EVERY_ABI: &str = "5.5 5.4 5.3 5.2 5.1";

/// Builds a sample's `program`, and whatever else it needs in the same directory.
type Recipe = fn(library: &Library, sources: &Path, program: &Path) -> Outcome;

const SAMPLES: [(&str, &str, Recipe); 10] = [
    ("student", EVERY_ABI, host_and_module),
    ("config", EVERY_ABI, host),
    ("globals", EVERY_ABI, host),
    ("light_userdata", EVERY_ABI, host),
    ("stack_tour", EVERY_ABI, host),
    ("sandbox", EVERY_ABI, host),
    ("abs", "5.5 5.4 5.3", host),
    ("register", "5.1", host),
    ("extend", "5.1", host),
    ("tolua", "5.1", host_with_bindings),
];

fn host(library: &Library, sources: &Path, program: &Path) -> Outcome {
    library.compile_host(&sources.join("main.c"), program)
}

fn host_and_module(library: &Library, sources: &Path, program: &Path) -> Outcome {
    let module = target::module(program.with_file_name("mytestlib"));
    library.link_module(compile(&sources.join("mytestlib.cpp")).arg("-o").arg(module))?;
    host(library, sources, program)
}

fn host_with_bindings(library: &Library, sources: &Path, program: &Path) -> Outcome {
    let bindings = program.with_file_name("bindings.cpp");
    // The generator is itself a Lua 5.1 host.
    run(Command::new("tolua++5.1")
        .args(["-n", "scene", "-o"])
        .args([&bindings, &sources.join("scene.pkg")])
        .env("LD_LIBRARY_PATH", &library.directory))?;
    let mut command = compile(&sources.join("main.cpp"));
    command.args(["-w", "-I"]).arg(sources).arg(bindings).arg("-ltolua++5.1");
    library.link_host(&mut command, program)
}

fn check(name: &str, recipe: Recipe, library: &Library) -> Outcome {
    let (sources, build) = (project("c-tests").join(name), scratch());
    let program = target::program(build.path().join(name));
    recipe(library, &sources, &program)?;
    let expected = read(&sources.join("expected.txt"));
    for settings in jit_settings() {
        let mut command = under_test(&program);
        command.current_dir(&sources).env("LUA_CPATH", target::module(build.path().join("?")));
        command.env(target::library_variable(), &library.directory);
        let printed = run(command.envs(settings))?.replace("\r\n", "\n");
        if printed != expected {
            return Err(format!("{command:?} printed\n{printed}\nand not\n{expected}"));
        }
    }
    Ok(())
}

fn is_ignored(name: &str) -> bool {
    match name {
        // It needs a Debian package, so it is left to the wider checks.
        "tolua" => true,
        "student" => !target::has_cpp(),
        // Its timer is a signal.
        "sandbox" => target::is_windows(),
        _ => false,
    }
}

fn main() -> ExitCode {
    let mut trials = Vec::new();
    for (name, _, recipe) in SAMPLES.into_iter().filter(|(_, abis, _)| names_this_abi(abis)) {
        for (variant, library) in library::variants() {
            let trial =
                Trial::test(format!("{variant}/{name}"), move || Ok(check(name, recipe, library)?));
            trials.push(trial.with_ignored_flag(is_ignored(name)));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
