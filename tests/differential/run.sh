#!/usr/bin/env bash
# Runs generated programs, hot loops, tables and C API sequences on the reference and on LIBDIR's liblua, and
# compares what they print. REFERENCE names the directory of another reference, and KEEP one for
# the output. Debian has no 5.5, so its reference is the one that tests/wider/reference-5.5.sh installs.
# For another processor, CC names its compiler and RUNNER its emulator, and REFERENCE and HEADERS a build for it.
set -euo pipefail

if [ $# -lt 2 ]; then
  echo "usage: $0 LIBDIR ABI [FIRST_SEED [COUNT]]" >&2
  exit 2
fi
here=$(cd "$(dirname "$0")" && pwd)
candidate=$(cd "$1" && pwd)
abi=$2 first=${3:-1} count=${4:-1000}
if [ -n "${RUNNER:-}" ]; then
  headers=${HEADERS:?} libraries=${REFERENCE:?}
elif [ "$abi" = 5.5 ]; then
  prefix=$("$here/../wider/reference-5.5.sh")
  headers=$prefix/include libraries=$prefix/lib
else
  headers=/usr/include/lua$abi libraries=/usr/lib/$(cc -print-multiarch)
fi
reference=${REFERENCE:-$libraries}
batch=250
read -ra runner <<<"${RUNNER:-}"
work=${KEEP:-$(mktemp -d)}
[ -n "${KEEP:-}" ] || trap 'rm -rf "$work"' EXIT
mkdir -p "$work"

# The name that the programs ask the loader for.
[ "$abi" = 5.5 ] && soname=liblua.so.5.5 || soname=liblua$abi.so.0
# Without this the loader would fall back on the system's library, and all would agree.
for directory in "$reference" "$candidate"; do
  [ -f "$directory/$soname" ] || { echo "no $soname in $directory" >&2 && exit 2; }
done
release=$(grep -aoh "Lua $abi\.[0-9]*" "$reference/$soname" | sed -n '1s/Lua //p')
export REFERENCE_RELEASE=$release

build() { "${CC:-cc}" -O1 -Wall -I"$headers" "$1" -o "$work/$2" -L"$libraries" "-l:$soname" -lm; }
build "$here/../hosts/lib/driver.c" driver
build "$here/sequences/main.c" sequences

# on LIBDIR COMMAND...: runs it in $folder.
folder=programs
on() {
  (cd "$here/$folder" && ulimit -v 2097152 &&
    LD_LIBRARY_PATH=$1 LUA_PATH='./?.lua;../programs/?.lua;../../lua/support/?.lua' TZ=UTC timeout 60 "${runner[@]}" "${@:2}")
}

# record NAME LIBDIR COMMAND...: keeps the output, in which each line starts with its seed.
record() {
  { on "${@:2}" 2>"$work/errors" || echo "$1 ended with status $?: $(cat "$work/errors")"; } >"$work/$1"
}

# agree NAME NAME [LABELS]: shows each seed's first difference, unless its label has one of those.
failed=0
agree() {
  local unlisted="^[0-9a-z,]*,(${3:-none})[,:]"
  diff -a <(grep -aEv "$unlisted" "$work/$1") <(grep -aEv "$unlisted" "$work/$2") >"$work/differences" && return
  failed=1
  echo "FAIL $2 ('<' is $1)"
  awk '/^[<>]/ && !seen[$1 $2]++ && shown++ < 24 { print substr($0, 1, 1000) }' "$work/differences"
}

# compare KIND COMMAND...
compare() {
  record "$1.reference" "$reference" "${@:2}"
  record "$1.candidate" "$candidate" "${@:2}"
  agree "$1.reference" "$1.candidate"
}

# 5.4 and 5.5 leave the length of a list with holes open, and hooks see other code before 5.4.8.
case $release in
  5.4.[0-7]) unlike_reference='holes|hook' ;;
  5.[45].*) unlike_reference=holes ;;
  *) unlike_reference= ;;
esac

# compare_hot FIRST_SEED COUNT: the interpreter with the reference, and the compiler with the interpreter.
compare_hot() {
  local setting
  folder=hot on "$reference" "$work/driver" generate.lua "$@" 2>/dev/null >"$work/hot.lua"
  folder=hot record hot.reference "$reference" "$work/driver" execute.lua "$work/hot.lua"
  for setting in 0 early eager; do
    folder=hot PERIGEE_JIT=$setting record "hot.$setting" "$candidate" "$work/driver" execute.lua "$work/hot.lua"
  done
  agree hot.reference hot.0 "$unlike_reference"
  agree hot.0 hot.early
  agree hot.0 hot.eager
}

for ((seed = first; seed < first + count; seed += batch)); do
  size=$((first + count - seed < batch ? first + count - seed : batch))
  on "$reference" "$work/driver" generate.lua "$seed" "$size" 2>/dev/null >"$work/programs.lua"
  compare programs "$work/driver" execute.lua "$work/programs.lua"
  compare layouts "$work/driver" layouts.lua "$seed" "$size"
  compare sequences "$work/sequences" "$seed" "$size"
  compare_hot "$seed" "$size"
done
[ "$failed" = 0 ] && echo "ok   the programs, hot loops, tables and sequences of $count seeds agree with Lua $release"
