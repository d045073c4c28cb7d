//! Compiles the little C that Rust cannot express.

use std::env;

fn main() {
    configure_dispatch();
    println!("cargo::rerun-if-changed=src/sys/gate");
    // The tests compile C for the same target.
    println!("cargo::rustc-env=PERIGEE_TARGET={}", env::var("TARGET").expect("cargo sets it"));
    let is_x86_64 = env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "x86_64");
    if !is_x86_64 || cfg!(feature = "portable-gate") {
        cc::Build::new().file("src/sys/gate/portable.c").compile("gate");
    }
}

/// Lets instruction handlers jump to one another, if this build turns such calls into jumps. In any
/// other build the native stack would grow with every instruction, so handlers return to a loop.
fn configure_dispatch() {
    let variable = |name| env::var(name).unwrap_or_default();
    let is_optimized = matches!(&*variable("OPT_LEVEL"), "2" | "3");
    let is_tested_target = matches!(&*variable("CARGO_CFG_TARGET_ARCH"), "x86_64" | "aarch64");
    let flags = variable("CARGO_ENCODED_RUSTFLAGS");
    let is_instrumented = env::var_os("CARGO_CFG_DEBUG_ASSERTIONS").is_some()
        || ["sanitize", "instrument", "sancov", "profile-generate"]
            .iter()
            .any(|flag| flags.contains(flag));
    println!("cargo::rustc-check-cfg=cfg(tail_calls)");
    if is_optimized && is_tested_target && !is_instrumented {
        println!("cargo::rustc-cfg=tail_calls");
    }
}
