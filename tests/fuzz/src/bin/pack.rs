#![no_main]

use perigee_fuzz::Checker;

thread_local! {
    static CHECKER: Checker = Checker::new(include_str!("../../checks/pack.lua"));
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| CHECKER.with(|checker| checker.check(input)));
