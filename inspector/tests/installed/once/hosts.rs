//! Hosts that do more than call Lua: threads that end or `exec`, fibers, signals, daemons and shared memory.

use std::process::{Command, Stdio};

use crate::stack::hanging;
use crate::support::*;

#[test]
fn a_program_may_end_while_its_threads_are_sampled() {
    let source = script(
        "ends.lua",
        "for i = 1, 20 do spawn 'await_line() while true do end' end repeat until os.clock() > 0.05 os.exit(5)",
    );
    for _ in 0..20 {
        assert_eq!(
            ask(&["profile", "--idle", "-r", "10000", "--", &HOST, &source]).status,
            Some(5)
        );
    }
}

#[test]
fn any_thread_may_start_another_program() {
    let source = script(
        "becomes.lua",
        r#"
        local turn, here = tonumber((...)) or 0, debug.getinfo(1, "S").source:sub(2)
        if turn == 30 then os.exit(5) end
        spawn(("for i = 1, 50 do burn() end become(%q, %d)"):format(here, turn + 1))
        while true do end"#,
    );
    let outcome = ask(&["profile", "-r", "2000", "--", &HOST, &source]);
    assert_eq!(outcome.status, Some(5), "{outcome:#?}");
}

#[test]
fn a_daemon_is_followed() {
    let source = script(
        "daemon.lua",
        "become_daemon() local function serve() repeat burn() until os.clock() > 0.2 end serve()",
    );
    assert_has(&ask(&["profile", "--", &HOST, &source]).success(), &["serve ("]);
}

#[test]
fn two_commands_can_look_at_one_process() {
    let running = hanging("1");
    let mut profile = perigee(&["profile", "-r", "2000", "-d", "1", "--pid", &running.id]);
    let mut profiler = profile.stdout(Stdio::piped()).spawn().unwrap();
    while profiler.try_wait().unwrap().is_none() {
        assert_has(&ask(&["stack", &running.id]).success(), &["spin"]);
    }
    assert_has(&Outcome::from(profiler.wait_with_output().unwrap()).success(), &["spin"]);
}

#[test]
fn a_fiber_that_waits_is_no_caller() {
    let source = script(
        "fibers.lua",
        r#"
        fiber(1, "local function parked() park(1) end parked()")
        fiber(0, "local function active() for i = 1, 1e15 do if i == 1e6 then ready() end end end active()")"#,
    );
    for jit in ["0", "1"] {
        let running = Running::on_perigee(&source, &[("PERIGEE_JIT", jit)]);
        for _ in 0..10 {
            let report = ask(&["stack", &running.id]).success();
            assert!(report.contains("active") && !report.contains("parked"), "{report}");
        }
    }
}

#[test]
fn a_handler_with_its_own_stack_shows_what_it_interrupted() {
    let source = script("handled.lua", "local function doomed() crash_into_handler() end doomed()");
    let running = Running::on_perigee(&source, &[]);
    for subject in [running.id.clone(), running.dump("handled.core")] {
        assert_has(&ask(&["stack", &subject]).success(), &["crash_into_handler (C)", "doomed"]);
    }
}

#[test]
fn a_state_may_lie_in_shared_memory() {
    let source = script("shared.lua", "hoard = { ('x'):rep(1e6) } ready() await_line()");
    let running = Running::on_perigee(&source, &[("OWN_ALLOCATOR", "1"), ("SHARED_ARENA", "1")]);
    assert_has(&ask(&["stack", &running.id]).success(), &["main chunk"]);
    assert_has(&ask(&["heap", &running.id]).success(), &["hoard"]);
}

#[test]
fn ignored_signals_stay_ignored() {
    let ignored = |traps: &str, launcher: &str| {
        let line = format!("{traps} {launcher} grep SigIgn /proc/self/status");
        let output =
            Outcome::of(Command::new("sh").args(["-c", &line, &installed("bin/perigee")])).output;
        let mask = output.split_whitespace().nth(1).unwrap();
        // The C library uses the signals above these.
        u64::from_str_radix(mask, 16).unwrap() & 0x7fff_ffff
    };
    for traps in ["", "trap '' HUP INT PIPE;"] {
        for launcher in ["\"$0\" run", "\"$0\" profile --"] {
            assert_eq!(ignored(traps, launcher), ignored(traps, ""), "{traps} {launcher}");
        }
    }
}
