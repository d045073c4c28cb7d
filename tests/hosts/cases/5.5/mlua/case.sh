# A Rust program on mlua, linked to the shared library: userdata, callbacks, errors and panics
# across Lua frames, futures, hooks, external strings and a memory limit.
packages="$toolchain pkg-config"

provide() {
    LUA_LIB=$sysdir LUA_LIB_NAME=lua LUA_LINK=dylib \
        cargo build --quiet --locked --manifest-path "$CASE/Cargo.toml" --target-dir .
}

workload() { host "$CACHE/debug/mlua-host"; }
