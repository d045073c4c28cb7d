//! What does not depend on the version of Lua: formats, perf, and all that can go wrong.

mod hosts;

use std::fs;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use crate::stack::hanging;
use crate::support::*;

const NOBODY: u32 = 65534;

fn signal(name: &str, id: impl ToString) {
    Outcome::of(Command::new("kill").args(["-s", name, &id.to_string()])).success();
}

#[test]
fn check_says_why_a_program_cannot_switch() {
    let private = script(
        "private.c",
        "void luaO_chunkid(void), lua_gettop(void); void use(void) { luaO_chunkid(); lua_gettop(); }",
    );
    let module = compile("private.so", &["-shared", "-fPIC", &private]);
    for (program, reason) in [
        ("/usr/bin/lua5.4", "linked statically"),
        ("/usr/bin/luajit", "LuaJIT"),
        (&module, "missing from Perigee: luaO_chunkid"),
        ("/bin/true", "has no Lua"),
    ] {
        let outcome = ask(&["check", program]);
        assert!(outcome.status == Some(1) && outcome.output.contains(reason), "{outcome:#?}");
    }
    ask(&["run", "/usr/bin/lua5.4", "-v"]).is_refusal("linked statically");
    ask(&["run", "no-such-program"]).is_refusal("there is no program");
    ask(&["check", "hang.lua"]).is_refusal("is no program");
}

#[test]
fn run_passes_on_arguments_and_the_status() {
    let outcome = ask(&["run", &format!("lua{}", setting("ABI")), "-v", "-e", "os.exit(7)"]);
    assert!(outcome.status == Some(7) && (outcome.output + &outcome.errors).contains("Perigee"));
    assert_eq!(
        ask(&["profile", "--", &HOST, &script("fails.lua", "for i = 1, 3e7 do end error()")])
            .status,
        Some(3)
    );
}

#[test]
fn names_stay_text_in_each_format() {
    let source = script(
        "names.lua",
        r#"
        local t = {}
        t["<script>;\n\27&\255"] = function() local start = os.clock() repeat burn() until os.clock() - start > 0.1 end
        for _, it in pairs(t) do it() end"#,
    );
    let name = r"<script>;\n\u{1b}&\xff";
    let write = |extension: &str| {
        let file = scratch(&format!("names.{extension}"));
        assert_has(
            &ask(&["profile", "-r", "500", "-o", &file, "--", &HOST, &source]).success(),
            &["Function", "burn (C)", "Line", name],
        );
        fs::read_to_string(file).unwrap()
    };
    assert_has(&write("folded"), &[&format!(";{} (", name.replace(';', ",")), ";burn (C) "]);

    let (svg, options) =
        (write("svg"), roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() });
    let document = roxmltree::Document::parse_with_options(&svg, options).unwrap();
    assert_eq!(document.descendants().filter(|it| it.has_tag_name("script")).count(), 1);
    assert!(
        document
            .descendants()
            .any(|it| it.has_tag_name("title") && it.text().unwrap().starts_with("<script>"))
    );

    let json: serde_json::Value = serde_json::from_str(&write("json")).unwrap();
    let (frames, profile) = (json["shared"]["frames"].as_array().unwrap(), &json["profiles"][0]);
    assert!(frames.iter().any(|frame| frame["name"] == name && frame["line"] == 3));
    assert_eq!(
        profile["samples"].as_array().unwrap().len(),
        profile["weights"].as_array().unwrap().len()
    );
    ask(&["profile", "-o", "x.png", "--", &HOST]).is_refusal("must end in");
}

#[test]
fn a_profile_ends_with_ctrl_c_or_with_its_process() {
    for (ending, disposition) in [("INT", "default"), ("INT", "ignore"), ("KILL", "default")] {
        let (running, file) = (hanging("1"), scratch("attached.folded"));
        let _ = fs::remove_file(&file);
        let profiler = Command::new("env")
            .args([format!("--{disposition}-signal=INT"), installed("bin/perigee")])
            .args(["profile", "-r", "1000", "-o", &file, "--pid", &running.id])
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let switches = || {
            procfs::process::Process::new(profiler.id().cast_signed())
                .unwrap()
                .status()
                .unwrap()
                .voluntary_ctxt_switches
        };
        while switches() < Some(100) {}
        signal(
            ending,
            if ending == "INT" { profiler.id().to_string() } else { running.id.clone() },
        );
        assert_has(
            &Outcome::from(profiler.wait_with_output().unwrap()).success(),
            &["spin (hang.lua:4)", "hang.lua:6 in spin"],
        );
        assert_has(&fs::read_to_string(file).unwrap(), &["settle (hang.lua:9);spin (hang.lua:4) "]);
        if ending == "INT" {
            running.assert_is_free();
        }
    }
}

#[test]
fn children_are_profiled_too() {
    let report = ask(&["profile", "--", "sh", "-c", "\"$0\" shares.lua; true", &HOST]).success();
    assert_has(&report, &["Function", "heavy (shares.lua:2)"]);
}

#[test]
fn a_process_outlives_a_profiler_that_is_killed() {
    let source = script(
        "garbage.lua",
        "repeat ready() for i = 1, 2e6 do kept = {} end until not await_line()",
    );
    let mut running = Running::on_perigee(&source, &[]);
    for options in [&["--alloc"][..], &[]] {
        let mut profiler =
            perigee(&[&["profile", "-r", "10000", "--pid", &running.id], options].concat())
                .spawn()
                .unwrap();
        running.proceed();
        profiler.kill().unwrap();
        profiler.wait().unwrap();
        running.proceed();
        running.proceed();
        running.assert_is_free();
    }
}

#[test]
fn a_process_that_was_stopped_stays_so() {
    let running = hanging("0");
    let state = || {
        procfs::process::Process::new(running.id.parse().unwrap()).unwrap().stat().unwrap().state
    };
    signal("STOP", &running.id);
    while state() != 'T' {}
    assert_has(&ask(&["stack", &running.id]).success(), &["spin"]);
    while state() != 'T' {}
    signal("CONT", &running.id);
    while state() != 'R' {}
}

#[test]
fn a_process_that_cannot_be_traced_is_explained() {
    ask(&["stack", "2147483647"]).is_refusal("there is no process");
    let mut as_stranger = Command::new("/proc/self/fd/0");
    as_stranger.args(["stack", "1"]).stdin(fs::File::open(installed("bin/perigee")).unwrap());
    if nix::unistd::getuid().is_root() {
        as_stranger.uid(NOBODY).current_dir("/");
    }
    Outcome::of(&mut as_stranger).is_refusal("the right to trace it");

    let running = hanging("0");
    let inside = format!("shell {} stack {} 2>&1", installed("bin/perigee"), running.id);
    assert_has(&gdb(&["-p", &running.id], &[&inside]), &["is already tracing it"]);
}

#[test]
fn a_crash_is_found_in_gdb_and_in_its_core() {
    let (core, environment) =
        (scratch("crash.core"), format!("set environment LD_LIBRARY_PATH {}", installed("lib")));
    let session = gdb(
        &["--args", &HOST, "crash.lua"],
        &[&environment, "run", "lua-stack", "backtrace", &format!("gcore {core}")],
    );
    // The names of our own files come from the separate debug information.
    assert_has(&session, &["crash (C)\n    doomed (crash.lua:2)", "src/vm/"]);
    assert_has(
        &ask(&["stack", "--locals", &core]).success(),
        &["doomed (crash.lua:2)", "reason = \"no reason\""],
    );
    assert_has(&ask(&["heap", &core]).success(), &["2.86 MiB", "hoard"]);
}

#[test]
fn damaged_cores_and_other_versions_get_messages() {
    let source = script(
        "small.lua",
        "t = {} for i = 1, 300 do t[i] = { function() return i end, 'x' .. i } end coroutine.wrap(function() ready() await_line() end)()",
    );
    let whole = fs::read(Running::on_perigee(&source, &[]).dump("whole.core")).unwrap();
    let ask_about = |bytes: &[u8], command: &[&str]| {
        fs::write(scratch("damaged.core"), bytes).unwrap();
        ask(&[command, &[&scratch("damaged.core")]].concat())
    };
    ask_about(b"", &["stack"]).is_refusal("not a core");
    ask_about(&whole[..whole.len() / 2], &["heap"]).is_refusal("cut short");
    ask_about(b"{]", &["heap"]).is_refusal("no snapshot");

    let mut newer = whole.clone();
    memchr::memmem::find_iter(&whole, b"Perigee mailbox\x7f").for_each(|at| newer[at + 16] += 1);
    ask_about(&newer, &["stack"]).is_refusal("another version of Perigee");

    let used: Vec<usize> =
        (0..whole.len() - 8).step_by(8).filter(|&at| whole[at..at + 8] != [0; 8]).collect();
    for seed in 0..60 {
        let (mut damaged, mut random) = (whole.clone(), fastrand::Rng::with_seed(seed));
        for _ in 0..1 << (seed % 13) {
            let (at, from) = (used[random.usize(..used.len())], used[random.usize(..used.len())]);
            if random.bool() {
                damaged.copy_within(from..from + 8, at)
            } else {
                damaged[at + random.usize(..8)] = random.u8(..)
            }
        }
        for command in [&["stack", "--locals"][..], &["heap"]] {
            let outcome = ask_about(&damaged, command);
            assert!(matches!(outcome.status, Some(0 | 2)), "seed {seed}: {outcome:#?}");
        }
    }
}

#[test]
fn a_corrupt_heap_is_reported_as_far_as_it_goes() {
    let source = script(
        "corrupt.lua",
        "collectgarbage 'stop' good, bad = { ('x'):rep(1e6) }, { 1 } scribble(bad, 0x7f) ready() await_line()",
    );
    let running = Running::on_perigee(&source, &[]);
    let outcome = ask(&["heap", &running.id]);
    assert!(
        outcome.errors.contains("damaged") && outcome.output.contains("good (table of 1)"),
        "{outcome:#?}"
    );
    running.assert_is_free();
}

#[test]
fn perf_gets_the_names_of_functions_and_handlers() {
    let running = Running::on_perigee("hang.lua", &[("PERIGEE_PERF_MAP", "1")]);
    let file = format!("/tmp/perf-{}.map", running.id);
    let map = fs::read_to_string(&file).unwrap();
    drop(running);
    fs::remove_file(file).unwrap();
    assert_has(&map, &[" spin (hang.lua:4)\n"]);
    assert!(
        map.lines().all(|line| line
            .split(' ')
            .take(2)
            .all(|number| u64::from_str_radix(number, 16).is_ok())),
        "{map}"
    );

    let library = installed(&format!("lib/liblua{}.so.0", setting("ABI")));
    let symbols = Outcome::of(Command::new("nm").args(["--demangle", &library])).success();
    ["fast::Move", "fast::Call", "counted::Move"]
        .iter()
        .for_each(|name| assert_has(&symbols, &[name]));
}
