#!/usr/bin/env bash
# reference-5.5.sh: prints the prefix of the reference Lua 5.5, and installs it first if it is not
# there. Debian 12 has no 5.5, so it comes from conda-forge.
set -euo pipefail

version=5.5.0
work=$(cd "$(dirname "$0")/../.." && pwd -P)/target/wider
prefix=$work/lua-$version

mkdir -p "$work"
exec 9>"$prefix.lock"
flock 9
# The link has the name that the checks load a library by. It is made last, so it also shows
# that the installation is complete.
if [ ! -e "$prefix/lib/liblua5.5.so.0" ]; then
  rm -rf "$prefix"
  micromamba create --quiet -y -p "$prefix" --override-channels -c conda-forge "lua=$version" >&2
  ln -s liblua.so.5.5 "$prefix/lib/liblua5.5.so.0"
fi
echo "$prefix"
