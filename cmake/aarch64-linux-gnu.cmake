# A toolchain file for Debian's cross compilers.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
set(PERIGEE_RUST_TARGET aarch64-unknown-linux-gnu CACHE STRING "The Rust target to cross-compile for")
