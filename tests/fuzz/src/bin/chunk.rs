#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    perigee_fuzz::check(include_str!("../../checks/chunk.lua"), input);
});
