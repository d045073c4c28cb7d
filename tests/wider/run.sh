#!/usr/bin/env bash
# run.sh [CHECK...]: the checks that need more than Rust and a C compiler. It installs the Debian 12
# packages that it lacks. docs/testing.md describes each check, and the variables that narrow a run.
set -euo pipefail
cd "$(dirname "$0")/../.."
# shellcheck source=tests/wider/common.sh
. tests/wider/common.sh
# shellcheck source=tests/wider/references.sh
. tests/wider/references.sh
# shellcheck source=tests/wider/consumers.sh
. tests/wider/consumers.sh
# shellcheck source=tests/wider/chunks.sh
. tests/wider/chunks.sh
# shellcheck source=tests/wider/platforms.sh
. tests/wider/platforms.sh

installed_checks=(reference chunks contract differential pacing hosts memory inspector consumers fetch packages)
every_check=("${installed_checks[@]}" aarch64 musl old_glibc windows)

install_perigee() {
  # shellcheck disable=SC2046 # One word for each package.
  tests/wider/install-packages.sh $(cat tests/wider/packages.txt tests/hosts/cases/*/packages.txt)
  quietly cmake -S . -B "$work/build" -DCMAKE_BUILD_TYPE=Release -DCMAKE_INSTALL_PREFIX="$prefix" \
    -DCMAKE_INSTALL_LIBDIR=lib -DPERIGEE_ABIS="$(IFS=';' && echo "${abis[*]}")"
  quietly cmake --build "$work/build" --parallel "$(nproc)"
  quietly cmake --install "$work/build"
  # Checks that run side by side must find these in place.
  for abi in "${abis[@]}"; do newest_libraries "$abi" >/dev/null; done
}

exported() { nm -D --defined-only "$1" | awk '$2 != "A" { print $3 }' | sort; }

# cases_built_for_reference ABI FILTER...: the C and Lua cases, built with the reference's headers and library.
cases_built_for_reference() {
  PERIGEE_TEST_HEADERS=$(reference_headers "$1") PERIGEE_TEST_LINK_LIBDIR=$(reference_libraries "$1") PERIGEE_TEST_SECONDS=20 \
    cargo_test "$1" --test contract -- --include-ignored "${@:2}"
}

# Our tests expect what the reference does, and our headers and exports are the reference's.
check_reference() {
  local additions libraries
  local -x PERIGEE_JIT=1 # The reference needs no second run.
  for abi in "${abis[@]}"; do
    cargo_test "$abi" --test headers -- --ignored
    PERIGEE_TEST_REFERENCE=1 PERIGEE_TEST_LUA=$(reference_command lua "$abi") cargo_test "$abi" --test scripts
    libraries=$(reference_libraries "$abi")
    PERIGEE_TEST_LIBDIR=$libraries cargo_test "$abi" --test samples -- --include-ignored --skip sandbox
    PERIGEE_TEST_LIBDIR=$libraries cases_built_for_reference "$abi" /api/
    ! readelf -d "$prefix/lib/liblua$abi.so.0" | grep NEEDED | grep -v 'lib[cm]\.so\|ld-linux' ||
      fail "liblua$abi needs more than libc and libm"
    if [ "$abi" = 5.5 ]; then
      # Upstream's build has no symbol versions, and no C++ flavour.
      diff <(exported "$libraries/liblua5.5.so.0" | grep '^lua' | sed 's/$/@@LUA_5.5/' | sort) \
        <(exported "$prefix/lib/liblua5.5.so.0" | grep -v @PERIGEE_) ||
        fail "liblua5.5 does not export what upstream's does"
      continue
    fi
    for flavour in "" -c++; do
      # Debian's 5.4.4 predates lua_closethread, and C++ gave its 5.1 a private lua_ident.
      additions='@PERIGEE_[123]$\|^lua_closethread@'
      [ "$abi$flavour" != 5.1-c++ ] || additions+='\|^lua_ident@'
      diff <(exported "$system/liblua$abi$flavour.so.0" | grep '^lua') \
        <(exported "$prefix/lib/liblua$abi$flavour.so.0" | grep -v "$additions") ||
        fail "liblua$abi$flavour does not export what Debian's does"
    done
  done
}

# Binaries built for the reference, run on the installed one.
check_contract() {
  for abi in "${abis[@]}"; do
    PERIGEE_TEST_LIBDIR=$prefix/lib cases_built_for_reference "$abi" --skip /guards/
    PERIGEE_TEST_LIBDIR=$prefix/lib PERIGEE_TEST_HEADERS=$prefix/include/lua$abi PERIGEE_TEST_SECONDS=120 \
      cargo_test "$abi" --test contract /guards/
  done
}

compare_generated() {
  REFERENCE=$(newest_libraries "$1") tests/differential/run.sh "$prefix/lib" "$1" "${FIRST_SEED:-1}" "${SEEDS:-500}"
}

check_differential() { side_by_side compare_generated "${abis[@]}"; }

check_pacing() {
  for abi in "${abis[@]}"; do
    HEADERS=$(reference_headers "$abi") REFERENCE=$(newest_libraries "$abi") tests/pacing/run.sh "$prefix/lib" "$abi"
  done
}

check_hosts() {
  for abi in "${abis[@]}"; do
    tests/hosts/run.sh "$prefix/lib" "$abi" | tee "$outside/hosts"
    grep -q ' 0 skipped$' "$outside/hosts" || fail "some hosts were skipped"
    # Again with everything compiled: the first ABI, 5.2 for its floats and 5.5 for its instructions.
    case $abi in
    "${abis[0]}" | 5.2 | 5.5) PERIGEE_JIT=eager tests/hosts/run.sh "$prefix/lib" "$abi" ;;
    esac
  done
}

check_memory() {
  local valgrind='valgrind -q --error-exitcode=99 --leak-check=full'
  local -x PERIGEE_JIT=eager
  for abi in "${abis[@]}"; do
    [ "$abi" != 5.2 ] || continue # It manages no memory in a way of its own.
    PERIGEE_PAGES=0 PERIGEE_TEST_RUNNER=$valgrind PERIGEE_TEST_LIBDIR=$prefix/lib \
      cargo_test "$abi" --test samples -- --include-ignored
    # error_classes forks thousands of children, which end in the panic function with the state open.
    PERIGEE_TEST_RUNNER="env PERIGEE_PAGES=0 $valgrind" PERIGEE_TEST_LIBDIR=$prefix/lib \
      cargo_test "$abi" --test contract /api/ -- --skip error_classes
  done
  # A jump must not leave AddressSanitizer with poisoned frames that no longer exist.
  quietly cc -fsanitize=address -D_GNU_SOURCE -I"$prefix/include/lua${abis[0]}" -Itests/contract/support \
    tests/api/c/buffers.c "$prefix/lib/liblua${abis[0]}.a" -lm -o "$outside/sanitized"
  PERIGEE_PAGES=0 quietly "$outside/sanitized"
}

# The perigee command. It is tested in the directory in which it was built, which has its dependencies.
check_inspector() {
  local skipped=()
  local -x PERIGEE_LIBDIR=../lib PERIGEE_TEST_PREFIX=$prefix
  local test=(cargo test --quiet --locked --package perigee --profile inspector
    --target-dir "$work/build/cargo/perigee-command")
  "${test[@]}"
  for abi in "${abis[@]}"; do
    # Profiles that ran side by side would take each other's time.
    PERIGEE_TEST_ABI=$abi PERIGEE_TEST_HEADERS=$(reference_headers "$abi") PERIGEE_TEST_LINK_LIBDIR=$(reference_libraries "$abi") \
      "${test[@]}" --test installed -- --test-threads=1 "${skipped[@]}"
    skipped=(--skip once::)
  done
}

[ $# -gt 0 ] || set -- "${every_check[@]}"
for check; do
  [[ " ${every_check[*]} " == *" $check "* ]] || fail "no check '$check'; there are: ${every_check[*]}"
done
is_installed=false
[ "${STAGE:-}" != test ] || is_installed=true
for check; do
  echo "== $check (at $SECONDS s)"
  if [[ " ${installed_checks[*]} " == *" $check "* ]]; then
    $is_installed || install_perigee
    is_installed=true
    [ "${STAGE:-}" != build ] || continue
  fi
  "check_$check"
done
echo "== all passed (at $SECONDS s)"
