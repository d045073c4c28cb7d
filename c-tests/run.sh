#!/bin/sh
# Builds the library, compiles the mytestlib module and a C host against it, and runs them.
set -eu
cd "$(dirname "$0")/.."

# This profile is optimised, and builds on all processors at once.
cargo build --profile hosted --lib --target-dir target
out=$PWD/target/hosted
c++ -shared -fPIC -Iinclude c-tests/student/mytestlib.cpp -o "$out/mytestlib.so"
cc -Iinclude c-tests/student/main.c -L"$out" -Wl,-rpath,"$out" -llua -o "$out/student"

cd c-tests/student
LUA_CPATH="$out/?.so" "$out/student"
