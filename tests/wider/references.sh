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

# reference_source ABI: the directory of its newest release, from the crate lua-src.
reference_source() {
  local package=$outside/lua-src
  if [ ! -d "$work/lua-src" ]; then
    quietly cargo new --quiet --lib --vcs none --name reference "$package"
    quietly cargo add --manifest-path "$package/Cargo.toml" lua-src@=551.1.1
    quietly cargo vendor --manifest-path "$package/Cargo.toml" "$package/vendor"
    mv -T "$package/vendor/lua-src" "$work/lua-src"
  fi
  echo "$work/lua-src/lua-$1".*
}

# build_reference ABI FILE COMPILER...: makes that shared library from the source, with upstream's options.
build_reference() {
  local -A options=([5.2]=-DLUA_COMPAT_ALL [5.3]=-DLUA_COMPAT_5_2 [5.4]=-DLUA_COMPAT_5_3)
  [ ! -f "$2" ] || return 0
  mkdir -p "$(dirname "$2")"
  # shellcheck disable=SC2086 # There may be no option.
  quietly "${@:3}" -std=gnu99 -O2 -shared ${options[$1]:-} "$(reference_source "$1")"/*.c -lm -o "$2"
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
    build_reference 5.5 "$newest/liblua.so.5.5" cc -fPIC -DLUA_USE_LINUX -Wl,-soname,liblua.so.5.5
    ln -sf liblua.so.5.5 "$newest/liblua5.5.so.0"
    ;;
  *) newest=$system ;;
  esac
  echo "$newest"
}
