//! `perigee stack`, and `lua-stack` in gdb.

use crate::support::*;

const HANG: [&str; 10] = [
    "spin (hang.lua:6)",
    "settle (hang.lua:13)",
    "anonymous (hang.lua:18)",
    "unlisted_function (C)",
    "pcall (library)",
    "worker (hang.lua:18)",
    "start of coroutine",
    "call_back (C)",
    "main chunk (hang.lua:25)",
    "await_line (C)\n    idle_worker (worker.lua:1)",
];

/// Waits until both threads are where they stay.
pub fn hanging(jit: &str) -> Running {
    let running = Running::on_perigee("hang.lua", &[("PERIGEE_JIT", jit)]);
    let wanted = if jit == "0" { "spin (hang.lua:6)\n" } else { "spin (hang.lua:6) [compiled]" };
    let look = || ask(&["stack", &running.id]).success();
    assert!(
        (0..200).any(|_| look().split_once(wanted).is_some_and(|it| it.1.contains("await_line"))),
        "{}",
        look()
    );
    running
}

#[test]
fn a_hang_is_found_by_name_and_goes_on() {
    for jit in ["0", "1", "eager"] {
        let running = hanging(jit);
        assert_has(&ask(&["stack", &running.id]).success(), &HANG);
        let locals = ask(&["stack", "--locals", &running.id]).success();
        assert_has(
            &locals,
            &[
                "spin",
                "limit = 2000\n",
                "settle",
                "order = table: 0x",
                r#"label = "order\u{1b}[2J 42""#,
                "turn = 1",
                "id = 42",
            ],
        );
        running.assert_is_free();
    }
}

#[test]
fn a_core_and_gdb_show_the_same() {
    let running = hanging("1");
    let core = scratch("hang.core");
    assert_has(&gdb(&["-p", &running.id], &["lua-stack", &format!("gcore {core}")]), &HANG);
    assert_has(&ask(&["stack", &core]).success(), &HANG);
    assert_has(&gdb(&[&HOST, &core], &["lua-stack --locals"]), &["settle", "turn = 1"]);
}
