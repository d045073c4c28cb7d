//! `perigee run` and `perigee check`, and the seed.

use std::process::Command;

use crate::support::*;

#[test]
fn a_program_switches_also_with_an_rpath() {
    let rpath = format!("-Wl,--disable-new-dtags,-rpath,{}", setting("LINK_LIBDIR"));
    let wait = script("wait.lua", "ready()");
    for host in [&HOST, &compile("rpath", &["../host.c", &library_option(), &rpath])] {
        let version = format!("Lua {}", setting("ABI"));
        assert_has(&ask(&["check", host]).success(), &["the C", &version, "It can switch"]);
        let before = Running::start(Command::new(host).arg(&wait));
        assert_has(&ask(&["check", &before.id]).success(), &["the C", &version, "It can switch"]);
        ask(&["stack", &before.id]).is_refusal("does not run on Perigee");
        let after = Running::start(&mut perigee(&["run", host, &wait]));
        assert_has(&ask(&["check", &after.id]).success(), &["Perigee's", &version]);
        assert_has(&ask(&["heap", &after.id]).success(), &["in 1 state"]);
    }
}

#[test]
fn a_program_with_perigee_linked_in_is_known() {
    let archive = installed(&format!("lib/liblua{}.a", setting("ABI")));
    let host = compile("static", &["../host.c", &archive, "-lm", "-s", "-Wl,--gc-sections"]);
    assert_has(&ask(&["check", &host]).success(), &["Perigee's Lua"]);
    let running = Running::start(&mut perigee(&["run", &host, "leak.lua"]));
    assert_has(&ask(&["stack", &running.id]).success(), &["serve (leak.lua:"]);
}

#[test]
fn a_seed_fixes_the_order_of_string_keys() {
    let source = script(
        "order.lua",
        "local t = {} for i = 1, 3000 do t['k' .. i] = i end for k in pairs(t) do io.write(k) end",
    );
    let order = |seed| {
        Outcome::of(
            perigee(&["run", &HOST, &source]).env("PERIGEE_SEED", seed).env("OWN_ALLOCATOR", "1"),
        )
        .success()
    };
    assert_eq!(order("7"), order("7"));
    // The hash that tables use in 5.1 has no seed.
    assert_eq!(order("7") == order("8"), setting("ABI") == "5.1");
}
