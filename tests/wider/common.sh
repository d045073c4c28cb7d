# shellcheck shell=bash disable=SC2034 # The other scripts use the variables.
# What the wider checks share. They run from the top of the project.

project=$PWD
work=$project/target/wider
prefix=$work/prefix
read -ra abis <<<"${ABIS:-5.4 5.3 5.1 5.5 5.2}"

# Consumers are built outside the checkout.
outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# quietly COMMAND...: shows its output only if it fails.
quietly() {
  "$@" >"$outside/log" 2>&1 || {
    cat "$outside/log" >&2
    fail "$*"
  }
}

# side_by_side FUNCTION ARGUMENT...: calls it with each argument at once, each in its own $outside.
# Only for work with no timeout or a generous one, as the calls compete for the processors.
side_by_side() {
  local argument job jobs=() failed=0
  for argument in "${@:2}"; do
    outside=$(mktemp -d -p "$outside") "$1" "$argument" &
    jobs+=($!)
  done
  for job in "${jobs[@]}"; do wait "$job" || failed=1; done
  [ $failed = 0 ] || fail "$*"
}

# cargo_test ABI ARGUMENT...: for 5.4 it names no feature, and so shares the build of a plain `cargo test`.
cargo_test() {
  local feature=lua${1/./}
  cargo test --quiet --locked --features "${feature#lua54}" "${@:2}"
}

# runs_student ABI COMMAND...: the command, given student.lua, loads mytestlib and prints what it
# should, with no help from the loader's environment.
runs_student() {
  local modules=$outside/modules-$1 sample=$project/c-tests/student
  if [ ! -d "$modules" ]; then
    mkdir "$modules"
    c++ -shared -fPIC -I"$prefix/include/lua$1" "$sample/mytestlib.cpp" -o "$modules/mytestlib.so"
    cp "$sample/student.lua" "$modules"
  fi
  (cd "$modules" && env -u LD_LIBRARY_PATH LUA_CPATH='./?.so' "${@:2}" student.lua) |
    diff - "$sample/expected.txt" || fail "${*:2} did not run the Student sample"
  echo "ok   ${*:2}"
}

# Makes $outside/repository, a git repository of the files as they are now, committed or not.
snapshot() {
  [ ! -d "$outside/repository" ] || return 0
  mkdir "$outside/repository"
  git ls-files -z --cached --others --exclude-standard |
    tar -c --null --ignore-failed-read -T - | tar -x -C "$outside/repository"
  git -C "$outside/repository" init -q
  git -C "$outside/repository" add -A
  git -C "$outside/repository" -c user.name=test -c user.email=test@example.invalid commit -qm test
}
