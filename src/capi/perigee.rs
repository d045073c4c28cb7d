//! Perigee's own additions. cbindgen writes `include/perigee.h` from this file, comments included.

use core::ffi::c_int;

use super::states::paging_from_environment;
use super::types::State;
use crate::api::Paging;

/// Makes the running lua_pcall or lua_resume, and every later one, fail with an "interrupted" error
/// until perigee_clear_interrupt. It covers every coroutine of the state, and no script can catch it
/// for good. Call it from any OS thread, or from a signal handler, while the state is open.
/// A message handler in C runs once where it strikes, and so can tell which line hung.
#[unsafe(no_mangle)]
pub extern "C" fn perigee_interrupt(L: State) {
    enter!(L.ours()).interrupt();
}

/// Lets the state run scripts again.
#[unsafe(no_mangle)]
pub extern "C" fn perigee_clear_interrupt(L: State) {
    enter!(L.ours()).clear_interrupt();
}

/// An allocation that would take the state past `bytes` runs a full collection, and fails with
/// LUA_ERRMEM if that is not enough. 0 means no limit.
#[unsafe(no_mangle)]
pub extern "C" fn perigee_set_memory_limit(L: State, bytes: usize) {
    enter!(L.ours()).set_memory_limit(bytes);
}

/// With 0, every way of loading refuses binary chunks, whatever mode it asks for.
#[unsafe(no_mangle)]
pub extern "C" fn perigee_allow_binary_chunks(L: State, allow: c_int) {
    enter!(L.ours()).allow_binary_chunks(allow != 0);
}

/// With 0, the state drops its native code and only interprets. With any other value it compiles
/// again, unless PERIGEE_JIT=0 is in the environment, the build has no compiler, or the system
/// refuses.
#[unsafe(no_mangle)]
pub extern "C" fn perigee_set_jit(L: State, on: c_int) {
    enter!(L.ours()).set_compiler(on != 0);
}

/// Lets a state with the host's own allocator carve small blocks from pages of about 8 KB, which is
/// faster. The allocator then sees those pages, and no longer each object. It lasts for the life of the
/// state, through lua_setallocf too. PERIGEE_PAGES=0 in the environment overrules it.
#[unsafe(no_mangle)]
pub extern "C" fn perigee_use_pages(L: State) {
    let lua = enter!(L.ours());
    if paging_from_environment() != Some(Paging::Off) {
        lua.request_paging();
    }
}
