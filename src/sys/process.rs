//! The process's environment, its children and its end.

use core::ffi::{CStr, c_int};

use super::LentText;
use super::errno::Errno;
pub use super::system::{
    Ending, Fork, end_of_malloc_heap, ending_of, nap, open_perf_map, peak_resident_bytes,
    program_directory, thread_id, trim_malloc, try_in_copy,
};
use super::system::{is_privileged, on_interrupt};

/// The value of an environment variable.
pub fn environment_variable(name: &CStr) -> Option<LentText> {
    // SAFETY: `getenv` takes a string, and gives a string or null.
    unsafe { LentText::new(libc::getenv(name.as_ptr())) }
}

/// The value of a variable that tunes Perigee. A program with more rights than its user has none.
pub fn setting(name: &CStr) -> Option<LentText> {
    environment_variable(name).filter(|_| !is_privileged())
}

/// C's `system`: the status of `command`, or without one, whether there is a shell.
pub fn run_shell(command: Option<&CStr>) -> c_int {
    // SAFETY: `system` takes a string or null.
    child_status(unsafe { libc::system(command.map_or(core::ptr::null(), CStr::as_ptr)) })
}

/// Follows `system` or `pclose`. If the child has run, `errno` says nothing about it, and is cleared.
pub(super) fn child_status(status: c_int) -> c_int {
    if status != -1 {
        Errno::clear();
    }
    status
}

/// C's `exit`, which flushes stdio and runs the host's `atexit` functions.
pub fn exit(status: c_int) -> ! {
    // SAFETY: `exit` has no preconditions.
    unsafe { libc::exit(status) }
}

/// Ends a [copy](try_in_copy), with no flushing of the streams that it shares with the original.
pub fn end_copy() -> ! {
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(0) }
}

pub fn abort() -> ! {
    // SAFETY: `abort` has no preconditions.
    unsafe { libc::abort() }
}

/// What Ctrl-C does.
#[derive(Clone, Copy)]
pub enum OnInterrupt {
    End,
    Ignore,
    /// It calls the function once, and then ends the process again.
    Call(extern "C" fn(c_int)),
}

impl OnInterrupt {
    /// # Safety
    /// The function may run at any moment, on any thread.
    pub unsafe fn install(self) {
        let handler = match self {
            Self::End => libc::SIG_DFL,
            Self::Ignore => libc::SIG_IGN,
            Self::Call(function) => function as *const () as libc::sighandler_t,
        };
        // SAFETY: the caller's promise.
        unsafe { on_interrupt(handler) }
    }
}

/// The seed for hashes that `PERIGEE_SEED` fixes, which may be any text.
pub fn fixed_seed() -> Option<u64> {
    let text = setting(c"PERIGEE_SEED").filter(|text| !text.is_empty())?;
    Some(text.to_bytes().iter().fold(0, |seed, &byte| super::mix(seed, byte.into())))
}
