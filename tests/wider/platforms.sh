# shellcheck shell=bash disable=SC2154 # common.sh sets the variables.
# The checks for other systems. Each builds with the oldest Rust that we support, and installs into a
# directory of its own name. They take the first of ABIS, or with CROSS_ABIS those that it lists.
# STAGE=build ends each once it has installed.

read -ra cross_abis <<<"${CROSS_ABIS:-${abis[0]}}"
oldest_rust=$work/oldest-rust

# conda_packages DIRECTORY ARGUMENT...
conda_packages() { [ -d "$1/conda-meta" ] || quietly micromamba create -y -p "$1" -c conda-forge "${@:2}"; }

# cross_install NAME CMAKE_ARGUMENT...
cross_install() {
  local build=$work/$1-build version=1.94.0
  tests/wider/install-packages.sh cmake
  conda_packages "$oldest_rust" --no-deps rust=$version rust-src=$version \
    rust-std-aarch64-unknown-linux-gnu=$version "rust-std-$(rustc --print host-tuple)=$version"
  local -x PATH=$oldest_rust/bin:$PATH
  quietly cmake -S . -B "$build" -DCMAKE_INSTALL_PREFIX="$work/$1" -DCMAKE_INSTALL_LIBDIR=lib \
    -DPERIGEE_CARGO="$oldest_rust/bin/cargo" -DPERIGEE_ABIS="$(IFS=';' && echo "${cross_abis[*]}")" "${@:2}"
  quietly cmake --build "$build" --parallel "$(nproc)"
  quietly cmake --install "$build"
}

# lint_for NAME TARGET COMPILER: clippy, with the settings of that check's build, so that they share dependencies.
lint_for() {
  local -x PATH=$oldest_rust/bin:$PATH TARGET_CC
  TARGET_CC=$(command -v "$3")
  quietly cargo-clippy clippy --locked --release --lib --no-default-features --features alloc \
    --target "$2" --config "target.$2.linker='$TARGET_CC'" \
    --target-dir "$work/$1-build/cargo/lua${cross_abis[0]}-archive" -- -D warnings
}

# conda-forge has no Rust libraries for musl or Windows, so cargo builds them. Users have rustup's.
from_source() { RUSTC_BOOTSTRAP=1 CARGO_UNSTABLE_BUILD_STD=core,alloc "$@"; }

# each_cross_abi FUNCTION
each_cross_abi() {
  local abi
  [ "${STAGE:-}" != build ] || return 0
  for abi in "${cross_abis[@]}"; do "$1" "$abi"; done
}

# build_driver NAME ABI COMPILER...: $outside/driver, which runs scripts on the shared library of that check.
build_driver() {
  quietly "${@:3}" -I"$work/$1/include/lua$2" tests/hosts/lib/driver.c -o "$outside/driver" \
    -L"$work/$1/lib" -Wl,-rpath,"$work/$1/lib" "-llua$2"
}

test_aarch64() {
  local libraries=$work/aarch64/lib reference=$work/aarch64-reference soname=liblua$1.so.0
  local qemu='qemu-aarch64 -L /usr/aarch64-linux-gnu'
  build_driver aarch64 "$1" aarch64-linux-gnu-gcc
  PERIGEE_JIT=eager PERIGEE_TEST_LUA=$outside/driver PERIGEE_TEST_LIBDIR=$libraries \
    PERIGEE_TEST_TARGET=aarch64-unknown-linux-gnu PERIGEE_TEST_RUNNER=$qemu \
    cargo_test "$1" --test contract --test samples --test scripts
  # A reference for the same processor has the same NaN and the same libm.
  [ "$1" != 5.5 ] || soname=liblua.so.5.5
  build_reference "$1" "$reference/$soname" aarch64-linux-gnu-gcc -fPIC -ffp-contract=off -DLUA_USE_LINUX \
    -Wl,-soname,"$soname"
  CC=aarch64-linux-gnu-gcc RUNNER=$qemu REFERENCE=$reference HEADERS=$(reference_source "$1") \
    tests/differential/run.sh "$libraries" "$1" "${FIRST_SEED:-1}" "${SEEDS:-40}"
}

check_aarch64() {
  tests/wider/install-packages.sh g++-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
  cross_install aarch64 --toolchain cmake/aarch64-linux-gnu.cmake -DPERIGEE_COMMANDS=OFF
  lint_for aarch64 aarch64-unknown-linux-gnu aarch64-linux-gnu-gcc
  each_cross_abi test_aarch64
}

# Every program runs on a thread with musl's default stack: the scripts in a static program and in a dynamic one.
test_musl() {
  local on_thread=(tests/contract/support/main_on_thread.c '-Wl,--wrap=main')
  local -x PERIGEE_TEST_TARGET=x86_64-unknown-linux-musl CC_x86_64_unknown_linux_musl=musl-gcc
  build_driver musl "$1" musl-gcc "${on_thread[@]}"
  PERIGEE_JIT=eager PERIGEE_TEST_LUA=$outside/driver PERIGEE_TEST_LIBDIR=$work/musl/lib \
    cargo_test "$1" --test contract --test samples --test scripts
  build_driver musl "$1" musl-gcc -static "${on_thread[@]}"
  # A static program can load no library.
  PERIGEE_JIT=1 PERIGEE_TEST_LUA=$outside/driver cargo_test "$1" --test scripts -- --skip library/package
}

check_musl() {
  tests/wider/install-packages.sh musl-tools
  from_source cross_install musl --toolchain cmake/x86_64-linux-musl.cmake -DPERIGEE_COMMANDS=OFF
  from_source lint_for musl x86_64-unknown-linux-musl musl-gcc
  each_cross_abi test_musl
}

# The scripts, on glibc 2.17 itself.
test_old_glibc() {
  local toolchain=$work/old-glibc-toolchain
  local libraries=$toolchain/x86_64-conda-linux-gnu/sysroot/lib64
  # Run as a command, that loader gives a position-independent program a null `stderr`.
  build_driver old-glibc "$1" "$toolchain/bin/x86_64-conda-linux-gnu-gcc" -no-pie
  PERIGEE_JIT=1 PERIGEE_TEST_LUA=$outside/driver \
    PERIGEE_TEST_RUNNER="$libraries/ld-linux-x86-64.so.2 --library-path $libraries" cargo_test "$1" --test scripts
}

# The tarball as it is released. COMMANDS=OFF leaves only the libraries in it.
check_old_glibc() {
  local toolchain=$work/old-glibc-toolchain newer
  conda_packages "$toolchain" gxx_linux-64=9 sysroot_linux-64=2.17
  rm -f "$toolchain"/lib/gcc/*/*/specs # It would give every file an rpath into the toolchain.
  local -x PATH=$toolchain/bin:$PATH
  cross_install old-glibc --toolchain cmake/x86_64-conda-linux-gnu.cmake -DPERIGEE_COMMANDS="${COMMANDS:-ON}"
  (cd "$work/old-glibc-build" && quietly cpack -G TGZ)
  mkdir -p "$outside/old-glibc"
  tar -xf "$work"/old-glibc-build/perigee-*.tar.gz -C "$outside/old-glibc"
  # The newest versions are those of CentOS 7.
  newer=$(find "$outside/old-glibc" -type f \( -path '*/bin/*' -o -name '*.so.0.0.0' \) -exec objdump -p {} + |
    grep -oE '\b(GLIBC|GLIBCXX|CXXABI|GCC)_[0-9.]+' | sort -u |
    grep -vxE 'GLIBC_2\.([0-9]|1[0-7])(\.[0-9]+)?|GLIBCXX_3\.4(\.1?[0-9])?|CXXABI_1\.3(\.[0-7])?|GCC_[34]\..*' || true)
  [ -z "$newer" ] || fail "the tarball needs $newer"
  ! grep -rlF "$toolchain/lib" "$outside"/old-glibc/*/{bin,lib} -s --exclude='*.debug' ||
    fail "the tarball refers to its toolchain"
  each_cross_abi test_old_glibc
}

wine=/usr/lib/wine/wine64

# Wine's server stays for a while, so that each program starts quickly.
start_wine() {
  mkdir -p "$WINEPREFIX"
  /usr/lib/wine/wineserver -p30 </dev/null >/dev/null 2>&1 || true # It may be running.
  "$wine" wineboot </dev/null >/dev/null 2>&1
}

# on_wine PROGRAM...: its output, with the line ends of Unix.
on_wine() { timeout 120 "$wine" "$@" | tr -d '\r'; }

# A project that finds the zip's CMake package runs the Student sample, on the DLL and on the static library.
test_windows_package() {
  local unpacked=$outside/zip-$1 build=$outside/windows-consumer-$1 tree program
  cmake -E make_directory "$unpacked"
  cmake -E chdir "$unpacked" cmake -E tar xf "$work"/windows-build/perigee-*.zip
  tree=$(echo "$unpacked"/perigee-*)
  quietly cmake -S tests/wider/windows -B "$build" --toolchain "$project/cmake/x86_64-w64-mingw32.cmake" \
    -DCMAKE_PREFIX_PATH="$tree" -DABI="$1"
  quietly cmake --build "$build"
  cp c-tests/student/student.lua "$build"
  (
    cd "$build" || exit
    export WINEPATH=$tree/bin
    "$wine" "$tree/bin/luac$1.exe" -o - - <student.lua >student.luac
    for program in host.exe "$tree/bin/lua$1.exe student.lua" "$tree/bin/lua$1.exe student.luac"; do
      # shellcheck disable=SC2086 # It may have an argument.
      on_wine $program | diff - "$project/c-tests/student/expected.txt" || fail "$program did not run the sample"
    done
    cd "$project/c-tests/config" || exit
    WINEPATH='' on_wine "$build/static.exe" | diff - expected.txt || fail "the static library did not run the sample"
    WINEPATH='' on_wine "$build/console.exe" "$tree/bin/lua$1.exe" || fail "lua.exe on a console"
  )
}

test_windows() {
  local bin=$work/windows/bin reference=$work/windows-reference/$1 dll=lua${1/./}.dll headers=$outside/headers-$1
  local driver=$work/windows-reference/driver-$1.exe
  local -x PERIGEE_TEST_TARGET=x86_64-pc-windows-gnu PERIGEE_TEST_LIBDIR=$bin PERIGEE_TEST_SECONDS=120
  local -x PERIGEE_TEST_RUNNER="env WINEPREFIX=$WINEPREFIX WINEDEBUG=-all WINEDLLOVERRIDES=$WINEDLLOVERRIDES $wine"
  build_reference "$1" "$reference/$dll" x86_64-w64-mingw32-gcc -DLUA_BUILD_AS_DLL
  mkdir "$headers"
  cp "$(reference_source "$1")"/{lua,luaconf,lualib,lauxlib}.h include/lua.hpp "$headers"
  quietly x86_64-w64-mingw32-gcc -DLUA_BUILD_AS_DLL -I"$headers" tests/hosts/lib/driver.c "$reference/$dll" -o "$driver"
  start_wine

  diff <(exported_by_dll "$reference/$dll") <(exported_by_dll "$bin/$dll" | grep -v '^perigee_\|^lua_ident$') ||
    fail "$dll does not export what the reference does"
  test_windows_package "$1"
  PERIGEE_JIT=0 PERIGEE_TEST_LUA=$bin/lua$1.exe cargo_test "$1" --test scripts
  # Programs that were built for the reference.
  WINEPATH=$bin PERIGEE_JIT=eager PERIGEE_TEST_LUA=$driver cargo_test "$1" --test scripts
  PERIGEE_TEST_HEADERS=$headers PERIGEE_TEST_LINK_LIBDIR=$reference cargo_test "$1" --test contract -- --skip /guards/
  cargo_test "$1" --test contract /guards/
  cargo_test "$1" --test samples
}

exported_by_dll() {
  x86_64-w64-mingw32-objdump -p "$1" | sed -n '/^\[Ordinal.Name Pointer\] Table/,/^$/s/^\t\[.*\] //p' | sort
}

check_windows() {
  local -x WINEPREFIX=$work/wine WINEDEBUG=-all WINEDLLOVERRIDES=mscoree,mshtml,winedbg.exe=d
  tests/wider/install-packages.sh g++-mingw-w64-x86-64-win32 wine wine64
  from_source cross_install windows --toolchain cmake/x86_64-w64-mingw32.cmake
  from_source lint_for windows x86_64-pc-windows-gnu x86_64-w64-mingw32-gcc
  (cd "$work/windows-build" && quietly cpack)
  each_cross_abi test_windows
}
