# A toolchain file for conda-forge's GCC, which links against the old glibc of its sysroot.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR x86_64)
set(CMAKE_C_COMPILER x86_64-conda-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER x86_64-conda-linux-gnu-g++)
set(PERIGEE_RUST_TARGET x86_64-unknown-linux-gnu CACHE STRING "The Rust target to cross-compile for")
