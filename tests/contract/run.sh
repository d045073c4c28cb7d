#!/usr/bin/env bash
# Runs the contract cases against the liblua found in LIBDIR. See README.md.
set -u

if [ $# -lt 1 ]; then
  echo "usage: $0 LIBDIR [CASE...]" >&2
  exit 2
fi

give_up() {
  echo "run.sh: $1"
  echo "0 passed, 1 failed"
  exit 1
}

here=$(cd "$(dirname "$0")" && pwd)
[ -d "$1" ] || give_up "LIBDIR '$1' is not a directory"
libdir=$(cd "$1" && pwd)
shift
cases_dir=$(cd "${CASES_DIR:-$here}" && pwd) || give_up "CASES_DIR is not a directory"
seconds=${CASE_SECONDS:-20}
memory_kib=$((${CASE_MEMORY_MIB:-2048} * 1024))
abi=${ABI:-5.4}
include=${LUA_INCLUDE:-/usr/include/lua$abi}
read -ra runner <<<"${RUNNER:-}"
work=$(mktemp -d) || give_up "cannot make a scratch directory"
trap 'rm -rf "$work"' EXIT

# A CASE is a file or a directory under the cases directory; the extension is optional.
mapfile -t all < <(cd "$cases_dir" &&
  find c lua -type f \( -name '*.c' -o -name '*.cpp' -o -name '*.lua' \) 2>/dev/null | LC_ALL=C sort)
selected=()
[ $# -eq 0 ] && selected=("${all[@]}")
for wanted in "$@"; do
  before=${#selected[@]}
  for name in "${all[@]}"; do
    case $name in "$wanted" | "$wanted".* | "${wanted%/}"/*) selected+=("$name") ;; esac
  done
  [ ${#selected[@]} -gt "$before" ] || give_up "no case matches '$wanted'"
done
[ ${#selected[@]} -gt 0 ] || give_up "no cases in $cases_dir"

# directive FILE KEY: the value of a "contract-KEY: value" line in FILE.
directive() { sed -n "s/^.*contract-$2: *//p" "$1" | sed 's| *\*/$||'; }

# build SOURCE OUTPUT SONAME: by default it links against the system's library, as an existing program was.
build() {
  local compiler=${CC:-cc} link=(${LUA_LIBDIR:+"-L$LUA_LIBDIR"} "-l:$3")
  [[ $1 == *.cpp ]] && compiler=${CXX:-c++}
  [ "$(directive "$1" link)" = none ] && link=()
  # shellcheck disable=SC2046
  $compiler -O1 -g -Wall -D_GNU_SOURCE -pthread $(directive "$1" cflags) \
    -I"$include" -I"$here/support" "$1" -o "$2" "${link[@]}" -ldl -lm
}

run_case() {
  local source=$cases_dir/$1 soname=liblua$abi.so.0 command locale module status
  [[ $1 == *.cpp && $(directive "$source" flavour) != c ]] && soname=liblua$abi-c++.so.0
  [ -f "$libdir/$soname" ] || { echo "no $soname in $libdir"; return 1; }

  if [[ $1 == *.lua ]]; then
    [ -x "$work/lua_host" ] || build "$here/support/lua_host.c" "$work/lua_host" "$soname" || return 1
    command=("$work/lua_host" "$here/support/check.lua" "$source")
  else
    build "$source" "$work/case" "$soname" || return 1
    command=("$work/case")
  fi

  locale=$(directive "$source" locale)
  if [ -n "$locale" ] && [ ! -d "$work/locales/$locale" ]; then
    mkdir -p "$work/locales"
    localedef -i "${locale%%.*}" -f "${locale#*.}" "$work/locales/$locale" ||
      { echo "cannot build $locale (is the 'locales' package installed?)"; return 1; }
  fi

  rm -rf "$work/cwd" "$work/proof"
  mkdir "$work/cwd"
  module=$(directive "$source" module)
  if [ -n "$module" ]; then
    ${CC:-cc} -O1 -Wall -DMODULE -shared -fPIC -I"$include" "$source" -o "$work/cwd/$module" || return 1
  fi

  (
    cd "$work/cwd" && ulimit -c 0 && ulimit -v "$memory_kib" &&
      exec timeout -k 2 "$seconds" env -i PATH="$PATH" TZ="$(directive "$source" tz)" \
        LOCPATH="$work/locales" LD_LIBRARY_PATH="$libdir" CONTRACT_PROOF="$work/proof" \
        "${runner[@]}" "${command[@]}"
  ) </dev/null
  status=$?
  [ $status -eq 124 ] && { echo "still running after $seconds s"; return 1; }
  [ $status -gt 128 ] && { echo "killed by SIG$(kill -l $status)"; return 1; }
  [ $status -eq 0 ] || { echo "exit status $status"; return 1; }

  # As its last act a case lists the file that provides lua_newstate and every loaded liblua.
  [ -s "$work/proof" ] || { echo "the case exited before reaching its end"; return 1; }
  while read -r loaded; do
    [ "$loaded" -ef "$libdir/$soname" ] || { echo "loaded $loaded, which is not the candidate"; return 1; }
  done <"$work/proof"
}

passed=0 failed=0
for name in "${selected[@]}"; do
  abis=$(directive "$cases_dir/$name" abi)
  if [[ ${abis:-5.4} != *"$abi"* ]]; then
    continue
  elif [ -n "${EXCLUDE:-}" ] && [[ $name =~ $EXCLUDE ]]; then
    echo "excluded $name"
  elif run_case "$name" >"$work/log" 2>&1; then
    echo "ok   $name"
    passed=$((passed + 1))
  else
    echo "FAIL $name"
    grep -av -e 'no version information available' -e 'ulimit -c 0' "$work/log" |
      tail -n "${LOG_LINES:-30}" | sed 's/^/     /'
    failed=$((failed + 1))
  fi
done
echo "$passed passed, $failed failed"
[ $failed -eq 0 ] && [ $passed -gt 0 ]
