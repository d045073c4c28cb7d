#!/usr/bin/env bash
# Runs measure.c on the reference and on LIBDIR's liblua, and shows the counts that differ by more than
# a factor of two. REFERENCE names the directory of another reference, and HEADERS that of its headers.
set -euo pipefail

if [ $# -lt 2 ]; then
  echo "usage: $0 LIBDIR ABI [SHAPE...]" >&2
  exit 2
fi
candidate=$(cd "$1" && pwd)
abi=$2
reference=${REFERENCE:-/usr/lib/$(cc -print-multiarch)}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Without this the loader would fall back on the system's library, and all would agree.
for directory in "$reference" "$candidate"; do
  [ -f "$directory/liblua$abi.so.0" ] || { echo "no liblua$abi.so.0 in $directory" >&2 && exit 2; }
done
# Debian has no 5.5.
linked=$([ "$abi" = 5.5 ] && echo "$reference" || echo "/usr/lib/$(cc -print-multiarch)")
"${CC:-cc}" -O2 -Wall -I"${HEADERS:-/usr/include/lua$abi}" "$(dirname "$0")/measure.c" -o "$work/measure" \
  -L"$linked" "-l:liblua$abi.so.0"

# The loader warns that conda-forge's library has no symbol versions.
LD_LIBRARY_PATH=$reference timeout 120 "$work/measure" "${@:3}" >"$work/reference" 2>/dev/null &
LD_LIBRARY_PATH=$candidate timeout 120 "$work/measure" "${@:3}" >"$work/candidate"
wait $!

# Once a cycle fits in one step, there is one for each allocation. Either library may get to that edge
# first, so more than a cycle to a kilobyte counts as that many. With a pause below 100 the edge is
# wider, and one count in ten may fall on it. 5.5 leaves its string table out of the live size, so there
# that holds up to 120; and its steps are so short that a cycle to a frame is such an edge too.
# 5.2 is not followed as closely at a multiplier of 5000 or a pause of 100, so one count in 40 may be off.
# A small state with pages earns half as much garbage again, which in 5.5 shows in young collections.
paste "$work/reference" "$work/candidate" | awk -F '\t' -v abi="$abi" '
  function capped(count) {
    most = abi == "5.5" && $1 ~ /size 6: cycles with steps/ ? 250 : 1024
    return $1 ~ /cycles/ && count > most ? most : count
  }
  { is_early = $1 ~ /pause [0-9][0-9]:/ || abi == "5.5" && $1 ~ /pause 1[0-9][0-9]: cycles/ }
  { ratio = capped($4) / capped($2); early += is_early }
  { least = abi == "5.5" && $1 ~ /^empty, luaL_newstate, minor/ ? 0.5 / 1.5 : 0.5 }
  ratio > 2 || ratio < least { print $1 ": " $4 ", and " $2 " in the reference"; off[is_early]++ }
  END {
    failed = !NR || (abi == "5.2" ? off[0] + off[1] > NR / 40 : off[0] || off[1] > early / 10)
    printf "%s %d of %d counts are within a factor of two\n", failed ? "FAIL" : "ok  ", NR - off[0] - off[1], NR
    exit failed
  }'
