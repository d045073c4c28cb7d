//! The installed `perigee` command, on a host that was built for the C Lua.
//!
//! `PERIGEE_TEST_PREFIX` is the installation, and `PERIGEE_TEST_ABI` the version. `PERIGEE_TEST_HEADERS` and
//! `PERIGEE_TEST_LINK_LIBDIR` are the directories of the reference. What is in `once` is alike for all versions.

mod heap;
mod once;
mod profile;
mod stack;
mod support;
mod switching;
