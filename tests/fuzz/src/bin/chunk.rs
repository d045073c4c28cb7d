#![no_main]

use perigee_fuzz::Checker;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    Checker::new(include_str!("../../checks/chunk.lua")).check(input);
});
