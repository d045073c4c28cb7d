//! Compiles the little C that Rust cannot express.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=src/sys/gate");
    // The tests compile C for the same target.
    println!("cargo::rustc-env=PERIGEE_TARGET={}", env::var("TARGET").expect("cargo sets it"));
    let is_x86_64 = env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "x86_64");
    if !is_x86_64 || cfg!(feature = "portable-gate") {
        cc::Build::new().file("src/sys/gate/portable.c").compile("gate");
    }
}
