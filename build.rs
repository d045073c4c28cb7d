//! Compiles the little C that Rust cannot express, and says which ABI is being built.

use std::env;

const ABIS: [&str; 5] = ["5.1", "5.2", "5.3", "5.4", "5.5"];
const DEFAULT_ABI: &str = "5.4";

/// The symbols that C modules look for in the `lua` command.
const API_SYMBOLS: [&str; 4] = ["lua_*", "luaL_*", "luaopen_*", "perigee_*"];

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

fn main() {
    configure_abi();
    configure_dispatch();

    let mut shim = cc::Build::new();
    // A host's exception may pass through these functions.
    shim.flag("-funwind-tables").file("src/capi/variadic.c");
    let is_linux = variable("CARGO_CFG_TARGET_OS") == "linux";
    println!("cargo::rustc-check-cfg=cfg(assembly_gate)");
    if is_linux && variable("CARGO_CFG_TARGET_ARCH") == "x86_64" && !cfg!(feature = "portable-gate")
    {
        println!("cargo::rustc-cfg=assembly_gate");
    } else {
        shim.file("src/sys/gate/portable.c");
    }
    shim.compile("shim");
    for source in ["src/capi/variadic.c", "src/sys/gate/portable.c", "src/sys/gate/gate.h"] {
        println!("cargo::rerun-if-changed={source}");
    }

    for symbols in API_SYMBOLS.iter().filter(|_| is_linux) {
        println!("cargo::rustc-link-arg-bin=lua=-Wl,--export-dynamic-symbol={symbols}");
    }
    // The tests compile C for the same target.
    println!("cargo::rustc-env=PERIGEE_TARGET={}", variable("TARGET"));
}

/// Sets `abi` to the chosen version, and `since` to that one and to each older one.
fn configure_abi() {
    let is_chosen =
        |abi: &&str| env::var_os(format!("CARGO_FEATURE_LUA{}", abi.replace('.', ""))).is_some();
    let abi = match *Vec::from_iter(ABIS.into_iter().filter(is_chosen)) {
        [] => DEFAULT_ABI,
        [abi] => abi,
        _ => return println!("cargo::error=choose only one of the features lua51 to lua55"),
    };
    let values = ABIS.map(|abi| format!("{abi:?}")).join(", ");
    println!("cargo::rustc-check-cfg=cfg(abi, since, values({values}))");
    println!("cargo::rustc-cfg=abi={abi:?}");
    for older in ABIS.into_iter().filter(|&older| older <= abi) {
        println!("cargo::rustc-cfg=since={older:?}");
    }
}

/// Lets instruction handlers jump to one another, if this build turns such calls into jumps. In any
/// other build the native stack would grow with every instruction, so handlers return to a loop.
fn configure_dispatch() {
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
