//! The `lua` command: its options, its environment, its prompt and its signals.

mod support;

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use lua::door::DIALECT;
use rstest::rstest;
use support::{compile, names_this_abi, project, read, run, scratch};

const LUA: &str = env!("CARGO_BIN_EXE_lua");

/// Runs a shell `script` in which `lua` is our command, and gives all that it prints.
fn shell(script: &str) -> String {
    let directory = scratch();
    std::os::unix::fs::symlink(LUA, directory.path().join("lua")).unwrap();
    fs::write(directory.path().join("show.lua"), "print(#arg, arg[-1], arg[0], ...)").unwrap();
    fs::write(directory.path().join("mod-v2.lua"), "print 'loading' return 'module'").unwrap();
    let mut command = Command::new("sh");
    command.env_clear().env("PATH", ".:/usr/bin:/bin").current_dir(&directory);
    run(command.arg("-c").arg(format!("exec 2>&1; {script}; true"))).unwrap()
}

const ALL: &str = "5.5 5.4 5.3 5.2 5.1";
const BEFORE_5_5: &str = "5.4 5.3 5.2 5.1";
const SINCE_5_2: &str = "5.5 5.4 5.3 5.2";

#[rstest]
#[case::statements_in_order(ALL, "lua -e 'x = 1' '-ex = x + 1' -e 'print(x)'", "2\n")]
#[case::script_and_arguments(ALL, "lua -- show.lua a -b", "2\t--\tshow.lua\ta\t-b\n")]
#[case::standard_input_as_script(ALL, "lua - a < show.lua", "1\tlua\t-\ta\n")]
#[case::standard_input_by_default(ALL, "echo 'print(1)' | lua", "1\n")]
#[case::no_standard_input_after_a_statement(ALL, "echo 'print(1)' | lua -e 'print(2)'", "2\n")]
#[case::module(ALL, "lua -lmod-v2 -e 'print(package.loaded[\"mod-v2\"])'", "loading\nmodule\n")]
#[case::module_without_its_suffix("5.5 5.4", "lua -l mod-v2 -e 'print(mod)'", "loading\nmodule\n")]
#[case::module_under_another_name("5.5 5.4", "lua -l m=math -e 'print(m == math)'", "true\n")]
#[case::init_code(ALL, "LUA_INIT='x = 5' lua -e 'print(x)'", "5\n")]
#[case::init_file(ALL, "LUA_INIT=@mod-v2.lua lua -e ' '", "loading\n")]
#[case::versioned_init("5.4", "LUA_INIT='x = 1' LUA_INIT_5_4='x = 2' lua -e 'print(x)'", "2\n")]
#[case::init_in_5_5("5.5", "LUA_INIT='x = 1' LUA_INIT_5_5='x = 2' lua -e 'print(x)'", "2\n")]
#[case::init_in_5_2("5.2", "LUA_INIT='x = 1' LUA_INIT_5_2='x = 2' lua -e 'print(x)'", "2\n")]
#[case::no_environment(
    SINCE_5_2,
    "LUA_INIT='x = 1' LUA_PATH=p lua -E -e 'print(x, #package.path > 1)'",
    "nil\ttrue\n"
)]
#[case::warnings("5.5 5.4", "lua -e 'warn \"a\"' -W -e 'warn \"b\"'", "Lua warning: b\n")]
#[case::generational("5.5 5.4", "lua -e 'print(collectgarbage \"incremental\")'", "generational\n")]
#[case::exit_status(
    ALL,
    "lua -e 'os.exit(3)'; echo $?; lua -e 'error()' 2>/dev/null; echo $?",
    "3\n1\n"
)]
#[case::missing_script(ALL, "lua absent", "lua: cannot open absent: No such file or directory\n")]
#[case::traceback(
    BEFORE_5_5,
    "lua -e 'error \"x\"' 2>&1 | head -n 3",
    "lua: (command line):1: x\nstack traceback:\n\t[C]: in function 'error'\n"
)]
#[case::traceback_in_5_5(
    "5.5",
    "lua -e 'error \"x\"' 2>&1 | head -n 3",
    "lua: (command line):1: x\nstack traceback:\n\t[C]: in global 'error'\n"
)]
#[case::error_object_in_5_2("5.2", "lua -e 'error {}'", "lua: (no error message)\n")]
#[case::error_object_with_text(
    SINCE_5_2,
    "lua -e 'error(setmetatable({}, {__tostring = function() return \"text\" end}))'",
    "lua: text\n"
)]
#[case::error_object(
    "5.5 5.4 5.3",
    "lua -e 'error {}' 2>&1 | head -n 1",
    "lua: (error object is a table value)\n"
)]
#[case::error_object_in_5_1("5.1", "lua -e 'error {}'", "lua: (error object is not a string)\n")]
#[case::bad_option(
    SINCE_5_2,
    "lua -vx 2>&1 | head -n 2",
    "lua: unrecognized option '-vx'\nusage: lua [options] [script [args]]\n"
)]
#[case::missing_argument(SINCE_5_2, "lua -l -v 2>&1 | head -n 1", "lua: '-l' needs argument\n")]
#[case::usage_in_5_1("5.1", "lua -E 2>&1 | head -n 1", "usage: lua [options] [script [args]].\n")]
#[case::prompt(
    BEFORE_5_5,
    "printf 'x =\\n4\\n=x, nil\\n' | lua -i 2>&1 | tail -n +2",
    "> x =\n>> 4\n> =x, nil\n4\tnil\n> \n"
)]
#[case::prompt_in_5_5(
    "5.5",
    "printf 'x =\\n4\\nx, nil\\n=x\\n' | lua -i 2>&1 | tail -n +2",
    "> x =\n>> 4\n> x, nil\n4\tnil\n> =x\nstdin:1: unexpected symbol near '='\n> \n"
)]
#[case::prompt_local(
    "5.5",
    "echo 'local x' | lua -i 2>&1 | tail -n +3",
    "warning: locals do not survive across lines in interactive mode\n> \n"
)]
#[case::no_prompt_expression(
    "5.2 5.1",
    "echo '1 + 1' | lua -i 2>&1 | tail -n +3",
    "stdin:1: unexpected symbol near '1'\n> \n"
)]
#[case::prompt_expression(
    "5.5 5.4 5.3",
    "echo '1 + 1' | lua -e '_PROMPT = \"? \"' -i | tail -n +2",
    "? 1 + 1\n2\n? \n"
)]
#[case::prompt_error(
    ALL,
    "echo ')' | lua -i 2>&1 | tail -n +3",
    "stdin:1: unexpected symbol near ')'\n> \n"
)]
#[case::closing_runs_finalizers(
    SINCE_5_2,
    "lua -e 'x = setmetatable({}, {__gc = function() print(1) end})'",
    "1\n"
)]
#[case::children_keep_sigpipe(ALL, "lua -e 'os.execute \"yes | head -n 1\"'", "y\n")]
fn it_behaves_as_the_reference_does(
    #[case] abis: &str,
    #[case] script: &str,
    #[case] expected: &str,
) {
    if names_this_abi(abis) {
        assert_eq!(shell(script), expected);
    }
}

#[test]
fn the_version_is_one_line_that_tools_and_people_can_read() {
    let line = shell("lua -v");
    assert!(line.starts_with(&format!("{} ", DIALECT.release)), "{line}");
    assert!(line.contains(concat!("Perigee ", env!("CARGO_PKG_VERSION"))), "{line}");
    assert!(line.ends_with("Lua.org, PUC-Rio\n") && line.lines().count() == 1, "{line}");
}

#[test]
fn it_loads_c_modules() {
    let (sample, directory) = (project("c-tests/student"), scratch());
    let module = directory.path().join("mytestlib.so");
    run(compile(&sample.join("mytestlib.cpp")).args(["-shared", "-o"]).arg(module)).unwrap();
    let printed =
        run(support::under_test(LUA).arg(sample.join("student.lua")).current_dir(&directory));
    assert_eq!(printed.unwrap(), read(&sample.join("expected.txt")));
}

#[test]
fn the_first_ctrl_c_is_an_error_and_the_second_ends_the_process() {
    let script = "local function spin() io.write('spinning\\n') io.flush() while true do end end \
                  print(select(2, pcall(spin))) spin()";
    let mut child = Command::new(LUA).args(["-e", script]).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    let interrupt =
        || run(Command::new("sh").arg("-c").arg(format!("kill -INT {}", child.id()))).unwrap();
    assert_eq!(lines.next().unwrap(), "spinning");
    interrupt();
    assert!(lines.next().unwrap().ends_with("interrupted!"));
    assert_eq!(lines.next().unwrap(), "spinning");
    interrupt();
    assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGINT));
}
