# shellcheck shell=bash disable=SC2154 # common.sh sets the variables.
# Where the C Lua of each ABI is: Debian's, but for 5.5 conda-forge's.

system=/usr/lib/$(cc -print-multiarch)

# reference_headers ABI
reference_headers() {
  if [ "$1" = 5.5 ]; then echo "$(tests/wider/reference-5.5.sh)/include"; else echo "/usr/include/lua$1"; fi
}

# reference_command NAME ABI
reference_command() {
  if [ "$2" = 5.5 ]; then echo "$(tests/wider/reference-5.5.sh)/bin/$1"; else echo "/usr/bin/$1$2"; fi
}

# reference_libraries ABI: the directory in which it has Debian's names.
reference_libraries() {
  local directory
  [ "$1" = 5.5 ] || { echo "$system" && return; }
  directory=$(tests/wider/reference-5.5.sh)/lib
  ln -sf liblua.so.5.5 "$directory/liblua5.5.so"
  echo "$directory"
}

# Builds the library of Lua 5.5.1, whose source is in the crate lua-src, in the given directory.
build_lua_5_5_1() {
  local package=$outside/lua-src
  quietly cargo new --quiet --lib --vcs none --name reference "$package"
  quietly cargo add --manifest-path "$package/Cargo.toml" lua-src@=551.1.1
  quietly cargo vendor --manifest-path "$package/Cargo.toml" "$package/vendor"
  mkdir -p "$1"
  quietly cc -O2 -fPIC -shared -DLUA_USE_LINUX -Wl,-soname,liblua.so.5.5 "$package"/vendor/lua-src/lua-5.5.1/*.c \
    -lm -o "$1/liblua.so.5.5"
  ln -sf liblua.so.5.5 "$1/liblua5.5.so.0"
}

# newest_libraries ABI: the directory of the release that we follow, for checks in which the faults of an
# earlier one would show as differences. Debian 12 has 5.4.4, and conda-forge 5.5.0.
newest_libraries() {
  local newest
  case $1 in
  5.4)
    newest=$work/lua-5.4.8/lib
    [ -d "$newest" ] || quietly micromamba create -y -p "$work/lua-5.4.8" -c conda-forge --no-deps lua=5.4.8 >&2
    ln -sf liblua.so.5.4 "$newest/liblua5.4.so.0"
    ;;
  5.5)
    newest=$work/lua-5.5.1/lib
    [ -e "$newest/liblua5.5.so.0" ] || build_lua_5_5_1 "$newest" >&2
    ;;
  *) newest=$system ;;
  esac
  echo "$newest"
}
