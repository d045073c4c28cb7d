//! The process's environment, its children and its end.

use core::ffi::{CStr, c_int};

use super::LentText;
use super::errno::Errno;

/// The value of an environment variable.
pub fn environment_variable(name: &CStr) -> Option<LentText> {
    // SAFETY: `getenv` takes a string, and gives a string or null.
    unsafe { LentText::new(libc::getenv(name.as_ptr())) }
}

/// The value of a variable that tunes Perigee. A program with more rights than its user has none.
pub fn setting(name: &CStr) -> Option<LentText> {
    // SAFETY: `getauxval` takes any number.
    environment_variable(name).filter(|_| unsafe { libc::getauxval(libc::AT_SECURE) } == 0)
}

/// The most memory that the process has had resident.
pub fn peak_resident_bytes() -> usize {
    // SAFETY: the record is all numbers, and `getrusage` only fills it.
    let usage = unsafe {
        let mut usage: libc::rusage = core::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &raw mut usage);
        usage
    };
    usage.ru_maxrss as usize * 1024
}

/// Has `malloc` give the system the whole pages among its free blocks, where it has a way to.
pub fn trim_malloc() {
    #[cfg(target_env = "gnu")]
    // SAFETY: it may be called at any time.
    unsafe {
        libc::malloc_trim(0)
    };
}

/// C's `system`: the wait status of `command`, or without one, whether there is a shell.
pub fn run_shell(command: Option<&CStr>) -> c_int {
    // SAFETY: `system` takes a string or null.
    unsafe { libc::system(command.map_or(core::ptr::null(), CStr::as_ptr)) }
}

/// How a child process ended.
pub enum Ending {
    Exit(c_int),
    Signal(c_int),
}

impl Ending {
    pub fn of(wait_status: c_int) -> Self {
        if libc::WIFEXITED(wait_status) {
            Self::Exit(libc::WEXITSTATUS(wait_status))
        } else if libc::WIFSIGNALED(wait_status) {
            Self::Signal(libc::WTERMSIG(wait_status))
        } else {
            Self::Exit(wait_status)
        }
    }
}

/// C's `exit`, which flushes stdio and runs the host's `atexit` functions.
pub fn exit(status: c_int) -> ! {
    // SAFETY: `exit` has no preconditions.
    unsafe { libc::exit(status) }
}

/// The address at which the main heap of `malloc` ends.
pub fn end_of_malloc_heap() -> usize {
    // SAFETY: with no increment it only asks.
    unsafe { libc::sbrk(0).addr() }
}

pub fn id() -> u32 {
    // SAFETY: it has no preconditions.
    unsafe { libc::getpid() }.cast_unsigned()
}

/// The number by which the system knows the calling thread.
pub fn thread_id() -> u32 {
    // SAFETY: it has no preconditions.
    unsafe { libc::syscall(libc::SYS_gettid) as u32 }
}

/// Sleeps for a moment. It leaves `errno` alone, and is no point at which a thread can be cancelled.
pub fn nap(microseconds: u32) {
    let time = libc::timespec { tv_sec: 0, tv_nsec: (microseconds * 1000).into() };
    let errno = Errno::last();
    // SAFETY: the call takes a time, and null for the remainder.
    unsafe { libc::syscall(libc::SYS_nanosleep, &raw const time, 0usize) };
    errno.restore();
}

/// The seed for hashes that `PERIGEE_SEED` fixes, which may be any text.
pub fn fixed_seed() -> Option<u64> {
    let text = setting(c"PERIGEE_SEED").filter(|text| !text.is_empty())?;
    Some(text.to_bytes().iter().fold(0, |seed, &byte| super::mix(seed, byte.into())))
}
