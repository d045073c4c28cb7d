//! Misuse of the C API stops the process with a message that names the function and the cause.

mod support;

use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use rstest::rstest;
use support::library::{Library, PLAIN, STRICT};
use support::{project, scratch};

/// What the case `name` of `misuse/main.c` prints as it aborts.
fn complaint(library: &Library, name: &str) -> String {
    let directory = scratch();
    let program = directory.path().join("misuse");
    library.compile_host(&project("tests/misuse/main.c"), &program).unwrap();
    let output = Command::new(program).arg(name).current_dir(&directory).output().unwrap();
    assert_eq!(output.status.signal(), Some(libc::SIGABRT), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

const OVERFLOW: &str = "stack overflow: no reserved slot is left; call lua_checkstack first";

/// `functions` lists what the call is named in the different ABIs.
#[rstest]
#[case("zero_index", "lua_type", "index 0 is not on the stack, whose top is 2")]
#[case("below_the_stack", "lua_toboolean", "index -3 is not on the stack, whose top is 2")]
#[case("beyond_the_reserve", "lua_isstring", "index 500 is beyond the 20 reserved slots")]
#[case("beyond_the_pseudo_indices", "lua_pushvalue", "is not a pseudo-index")]
#[case("above_the_top", "lua_setmetatable", "index 5 is not on the stack, whose top is 2")]
#[case("missing_upvalue", "lua_copy lua_replace", "the running function has no upvalue 1")]
#[case("pseudo_index_for_a_slot", "lua_rotate lua_insert", "is not on the stack, whose top is 2")]
#[case("absent_handler", "lua_pcallk lua_pcall", "index 7 is not on the stack, whose top is 2")]
#[case("pop_too_many", "lua_settop", "too few values: it needs 3 and the stack has 2")]
#[case("too_few_arguments", "lua_callk lua_call", "too few values: it needs 3 and the stack has 2")]
#[case("too_few_upvalues", "lua_pushcclosure", "too few values: it needs 3 and the stack has 2")]
#[case("negative_count", "lua_concat", "a count of values is negative")]
#[case("push_too_many", "lua_pushinteger", OVERFLOW)]
#[case("push_past_a_reserve", "lua_pushnil", OVERFLOW)]
#[case("format_too_many", "lua_pushfstring", OVERFLOW)]
#[case("results_do_not_fit", "lua_callk lua_call", OVERFLOW)]
#[case("top_too_high", "lua_settop", OVERFLOW)]
#[case("not_a_table", "lua_rawget", "the value at index 1 is a number, not a table")]
#[case("not_a_metatable", "lua_setmetatable", "the value at index -1 is a string, not a table")]
#[case("not_a_function", "lua_getinfo", "the value at index -1 is a table, not a function")]
#[case("unrelated_states", "lua_xmove", "the threads belong to unrelated states")]
#[case("full_receiver", "lua_xmove", OVERFLOW)]
#[case("too_many_upvalues", "lua_pushcclosure", "the number of upvalues 256 is out of range")]
#[case("buffer_disturbed", "luaL_pushresult", "the stack has changed since the buffer's last use")]
fn the_checked_build_names_the_function_and_the_cause(
    #[case] name: &str,
    #[case] functions: &str,
    #[case] cause: &str,
) {
    let message = complaint(&STRICT, name);
    let is_named = |function| message.starts_with(&format!("Perigee: {function}: "));
    assert!(functions.split(' ').any(is_named) && message.trim_end().ends_with(cause), "{message}");
}

#[rstest]
fn every_build_refuses_a_state_of_another_lua(
    #[values("createtable", "newmetatable", "pushcclosure", "library")] call: &str,
) {
    let message = complaint(&PLAIN, &format!("foreign_{call}"));
    assert!(message.contains("this lua_State was not created by Perigee"), "{message}");
}
