# shellcheck shell=bash disable=SC2154 # common.sh sets the variables.
# Builds someone else's project against the installed tree in each way that the docs give.

# with_cmake NAME OPTION...: builds the consumer project in $outside/NAME.
with_cmake() {
  quietly cmake -S "$outside/consumer" -B "$outside/$1" "${@:2}"
  quietly cmake --build "$outside/$1" --parallel "$(nproc)"
}

# runs_every_target ABI NAME: the hosts and commands of a project that got the Lua:: targets.
runs_every_target() {
  local host
  for host in host host-Static host-CXX host-CXXStatic; do runs_student "$1" "$outside/$2/$host"; done
}

# with_cc ABI NAME FLAG...: compiles the consumer by hand and runs it.
with_cc() {
  quietly cc "$outside/consumer/main.c" -o "$outside/$2" "${@:3}"
  runs_student "$1" "$outside/$2"
}

# finds_installed_modules ABI TREE: both ways that the docs give to make `require` see a module
# that was installed where the .pc files say.
finds_installed_modules() {
  local lua=$2/bin/lua$1 scripts libraries variable
  scripts=$(pkg-config --variable=INSTALL_LMOD "lua$1")
  libraries=$(pkg-config --variable=INSTALL_CMOD "lua$1")
  mkdir -p "$scripts" "$libraries"
  echo 'return true' >"$scripts/installed.lua"
  echo 'int luaopen_compiled(void *L) { return 0; }' | cc -shared -fPIC -xc - -o "$libraries/compiled.so"
  LUA_PATH="$scripts/?.lua;$scripts/?/init.lua;;" LUA_CPATH="$libraries/?.so;;" \
    quietly "$lua" -l installed -l compiled -e ''
  for variable in INSTALL_LMOD INSTALL_CMOD; do
    [[ $("$lua" -e 'print(package.path, package.cpath)') == \
      *"$(pkg-config --define-variable=prefix=/usr/local --variable=$variable "lua$1")/?."* ]] ||
      fail "$variable under /usr/local is not searched"
  done
}

consume_abi() {
  local abi=$1 tree=$2 layout=$2/lib/perigee/$1 flags
  with_cc "$abi" "plain-$abi" -I"$layout/include" -L"$layout/lib" -Wl,-rpath,"$layout/lib" -llua

  export PKG_CONFIG_PATH=$tree/lib/pkgconfig
  for name in "lua$abi" "lua-$abi" "lua${abi/./}" "lua$abi-c++"; do
    read -ra flags <<<"$(pkg-config --cflags --libs "$name")"
    with_cc "$abi" "pkg-config-$name" "${flags[@]}"
  done
  read -ra flags <<<"$(pkg-config --cflags --libs --static "lua$abi")"
  with_cc "$abi" "static-$abi" "${flags[@]/#-llua$abi/-l:liblua$abi.a}"
  [ "$(pkg-config --define-variable=prefix=/p --variable=INSTALL_CMOD "lua$abi")" = "/p/lib/lua/$abi" ] ||
    fail "INSTALL_CMOD does not follow the prefix"
  finds_installed_modules "$abi" "$tree"
  unset PKG_CONFIG_PATH

  # Debian's Lua is further down the search path in all of these.
  with_cmake "find-$abi" -DABI="$abi" -DCMAKE_PREFIX_PATH="$tree"
  runs_student "$abi" "$outside/find-$abi/host"
  with_cmake "layout-$abi" -DABI="$abi" -DCMAKE_PREFIX_PATH="$layout"
  runs_student "$abi" "$outside/layout-$abi/host"
  with_cmake "config-$abi" -DWAY=config -DABI="$abi" -DCMAKE_PREFIX_PATH="$tree"
  runs_every_target "$abi" "config-$abi"
  runs_student "$abi" "$outside/config-$abi/host-variables"
  quietly cmake --build "$outside/config-$abi" --target commands
  if [ "$abi" = 5.1 ]; then
    with_cmake Lua51 -DWAY=Lua51 -DCMAKE_PREFIX_PATH="$tree"
    runs_student 5.1 "$outside/Lua51/host"
  fi
  runs_student "$abi" "$layout/bin/lua"
}

# A program from a distribution whose library has another soname and no symbol versions.
consume_unversioned() {
  local abi=$1 tree=$2
  mkdir "$outside/stub-$abi"
  nm -D --defined-only --without-symbol-versions "$tree/lib/liblua$abi.so" |
    awk '$2 == "T" { print "void " $3 "(void) {}" } END { print "char lua_ident[256];" }' |
    cc -shared -fPIC -xc - -Wl,-soname,"liblua.so.$abi" -o "$outside/stub-$abi/liblua.so"
  with_cc "$abi" "unversioned-$abi" -fPIC -I"$tree/include/lua$abi" -L"$outside/stub-$abi" -llua \
    -Wl,-rpath,"$tree/lib"
}

# The archive lets a host replace an opener, and links beside another Rust archive.
consume_archive() {
  local abi=$1 tree=$2
  echo '#[no_mangle] pub extern "C" fn other() { println!("{:?}", std::panic::catch_unwind(|| 1).ok()) }' |
    rustc --crate-type staticlib -o "$outside/libother.a" -
  with_cc "$abi" "beside-rust-$abi" -I"$tree/include/lua$abi" -Wl,-E,-u,other \
    "$tree/lib/liblua$abi.a" "$outside/libother.a" -lm
  quietly cc -D_GNU_SOURCE -I"$tree/include/lua$abi" -Itests/contract/support \
    tests/api/c/own_openers.c "$tree/lib/liblua$abi.a" -lm -o "$outside/own-openers"
  quietly "$outside/own-openers"
}

# first_installed ABI...: prints the first of them that is under test, if any is.
first_installed() {
  local abi
  for abi; do
    [[ " ${abis[*]} " != *" $abi "* ]] || { echo "$abi" && return; }
  done
}

# resolves TREE REQUEST ABI...: the CMake package answers with the first of them that is installed,
# in whichever order CMake visits the versions' directories.
resolves() {
  local direction found
  for direction in ASC DEC; do
    rm -rf "$outside/request"
    found=$(cmake -S tests/wider/request -B "$outside/request" -DTREE="$1" -DREQUEST="$2" \
      -DCMAKE_FIND_PACKAGE_SORT_ORDER=NATURAL -DCMAKE_FIND_PACKAGE_SORT_DIRECTION=$direction |
      sed -n 's/^-- abi=//p')
    [ "$found" = "$(first_installed "${@:3}")" ] || fail "find_package(Lua $2 CONFIG) gives '$found'"
  done
}

# Whatever does not ask for 5.5 or 5.2 gets what it would get without them.
keeps_unversioned_names() {
  local tree=$1 abi name
  abi=$(first_installed 5.4 5.3 5.1)
  for name in bin/lua@ bin/luac@ lib/liblua@.so lib/liblua@.a lib/pkgconfig/lua@.pc \
    lib/pkgconfig/lua@-c++.pc share/man/man1/lua@.1 share/man/man1/luac@.1; do
    if [ -n "$abi" ]; then
      [ "$tree/${name/@/}" -ef "$tree/${name/@/$abi}" ] || fail "${name/@/} is not $abi's"
    else
      [ ! -L "$tree/${name/@/}" ] || fail "${name/@/} would replace another version's"
    fi
  done
  resolves "$tree" "" 5.4 5.3 5.1 5.5 5.2
  resolves "$tree" 5 5.4 5.3 5.1 5.5 5.2
  resolves "$tree" 5.3...5.5 5.4 5.3 5.5
  resolves "$tree" '5.1...<5.3' 5.1 5.2
  resolves "$tree" '5.5...<6' 5.5
  resolves "$tree" 5.5.99
  for abi in 5.1 5.2 5.3 5.4 5.5; do resolves "$tree" $abi $abi; done
  echo "ok   requests that name no single version"
}

check_consumers() {
  cp -R tests/wider/consumer "$outside"
  # Installed with DESTDIR and then moved, so nothing may depend on the configured prefix.
  DESTDIR=$outside/staged quietly cmake --install "$work/build"
  mv "$outside/staged$prefix" "$outside/moved"
  for abi in "${abis[@]}"; do
    consume_abi "$abi" "$outside/moved"
    consume_unversioned "$abi" "$outside/moved"
    consume_archive "$abi" "$outside/moved"
  done

  keeps_unversioned_names "$outside/moved"
  with_cmake any-version -DWAY=config -DCMAKE_PREFIX_PATH="$outside/moved"
  runs_student "$(first_installed 5.4 5.3 5.1 5.5 5.2)" "$outside/any-version/host"
  quietly cc tests/wider/two_abis.c -o "$outside/two-abis"
  LD_LIBRARY_PATH=$outside/moved/lib "$outside/two-abis" "${abis[@]}"

  printf '#!/bin/sh\necho cargo 1.70.0\n' >"$outside/old-cargo"
  chmod +x "$outside/old-cargo"
  [[ $(cmake -S . -B "$outside/old" -DPERIGEE_CARGO="$outside/old-cargo" 2>&1) == *"too old"* ]] ||
    fail "an old cargo is not reported"
  [[ $(cmake -S . -B "$outside/old" -DPERIGEE_CARGO="$outside/absent" 2>&1) == *"was not found"* ]] ||
    fail "a missing cargo is not reported"
}

check_fetch() {
  cp -R tests/wider/consumer "$outside"
  snapshot
  with_cmake fetch -DWAY=fetch -DREPOSITORY="file://$outside/repository"
  runs_every_target 5.4 fetch
}

# with_cargo install|package: what a user or a publisher does with the repository. Neither needs optimising.
with_cargo() {
  snapshot
  cd "$outside" || exit
  if [ "$1" = install ]; then
    CARGO_PROFILE_RELEASE_OPT_LEVEL=0 quietly cargo install --locked --git "file://$outside/repository" --root cargo --bin lua perigee-lua
    runs_student 5.4 "$outside/cargo/bin/lua"
  else
    # The crate is only compiled, to show that it lacks no file.
    CARGO_PROFILE_DEV_OPT_LEVEL=0 quietly cargo package --locked --manifest-path repository/Cargo.toml
  fi
}

# Every relative link in the pages under a directory leads to a file.
links_hold() {
  local page link
  while IFS=: read -r page link; do
    [ -e "$(dirname "$page")/${link#](}" ] || fail "$page links to ${link#](}, which is not installed"
  done < <(grep -roP --include='*.md' '\]\((?!https?:)[^)#]+' "$1")
}

check_packages() {
  quietly cpack --config "$work/build/CPackConfig.cmake" -B "$outside/packages"
  mkdir "$outside/tarball"
  tar -xf "$outside"/packages/*.tar.gz -C "$outside/tarball" --strip-components=1
  dpkg-deb --extract "$outside"/packages/*.deb "$outside/deb"
  [ "$(ls "$outside/deb")/$(ls "$outside/deb/opt")" = opt/perigee ] ||
    fail "the .deb has files outside /opt/perigee"
  links_hold "$outside/tarball/share/doc/perigee"
  for abi in "${abis[@]}"; do
    runs_student "$abi" "$outside/tarball/bin/lua$abi"
    runs_student "$abi" "$outside/deb/opt/perigee/bin/lua$abi"
  done

  side_by_side with_cargo install package
}
