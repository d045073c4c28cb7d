# A toolchain file for Debian's musl-tools, which has no C++ compiler.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR x86_64)
set(CMAKE_C_COMPILER musl-gcc)
set(PERIGEE_CXX OFF CACHE BOOL "Build the C++ flavour of the libraries")
set(PERIGEE_RUST_TARGET x86_64-unknown-linux-musl CACHE STRING "The Rust target to cross-compile for")
