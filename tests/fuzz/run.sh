#!/usr/bin/env bash
# run.sh SECONDS [TARGET...]: fuzzes each target for that long. ABI=5.3 chooses another version.
# It needs cargo-fuzz, and the reference's interpreter of that version, which REFERENCE_LUA may name.
set -euo pipefail
cd "$(dirname "$0")/../.."

seconds=${1:?usage: run.sh SECONDS [TARGET...]}
abi=${ABI:-5.4}
shift
[ $# -gt 0 ] || set -- source chunk pattern format pack number hot
work=$PWD/target/fuzz/$abi

# The first lets stable Rust use AddressSanitizer, and the second lets that see every block.
export RUSTC_BOOTSTRAP=1 PERIGEE_PAGES=0
reference=${REFERENCE_LUA:-lua$abi}
release=$("$reference" -v 2>&1 | cut -d ' ' -f 2)
export PERIGEE_FUZZ_REFERENCE="LUA_PATH='tests/differential/hot/?.lua;tests/differential/programs/?.lua' \
  '$reference' tests/fuzz/hot_reference.lua $release"
for target; do
  mkdir -p "$work/$target/corpus"
  git ls-files 'tests/lua/*.lua' 'tests/contract/*.lua' |
    xargs "$reference" tests/fuzz/corpus.lua "$target" "$work/$target/corpus"
  cargo fuzz run --fuzz-dir tests/fuzz --target-dir "$work/build" --features "lua${abi/./}" \
    --codegen-units 4 "$target" "$work/$target/corpus" -- -max_total_time="$seconds" -max_len=4096 \
    -timeout=60 -print_final_stats=1 -artifact_prefix="$work/$target/"
done
