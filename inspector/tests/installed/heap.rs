//! `perigee heap`

use crate::support::*;

#[test]
fn the_largest_objects_have_their_paths() {
    let running = Running::on_perigee("leak.lua", &[]);
    for subject in [running.id.clone(), running.dump("leak.core")] {
        let report = ask(&["heap", &subject]).success();
        assert_has(
            &report,
            &[
                "in 1 state",
                "string",
                "table",
                "3.81 MiB           2  cache.entries[3].owner (table of 1)",
            ],
        );
        assert_has(
            &report,
            &["20,000  <main thread>->list (table of 1)", r#"_G["odd\u{1b}name"]"#],
        );
        assert!(!report.contains("weak") && !report.contains("next.next"), "{report}");
    }
    running.assert_is_free();
}

#[test]
fn a_leak_is_what_has_grown() {
    for variables in [&[][..], &[("OWN_ALLOCATOR", "1")]] {
        let (mut running, snapshot) =
            (Running::on_perigee("leak.lua", variables), scratch("before.json"));
        ask(&["heap", "-o", &snapshot, &running.id]).success();
        running.proceed();
        let report = ask(&["heap", "--since", &snapshot, &running.id]).success();
        assert_has(&report, &["+5,000  function"]);
        let first = report.split_once("Path\n").unwrap().1.lines().next().unwrap();
        assert_has(first, &["+10,000", "->listeners (table of 10,000)"]);
    }
}
