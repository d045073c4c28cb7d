//! Linux, with the module paths of Debian.

#[cfg_attr(target_env = "gnu", path = "glibc.rs")]
#[cfg_attr(target_env = "musl", path = "musl.rs")]
mod c_library;

use core::ffi::{CStr, c_int};
use core::ptr::{self, NonNull};

pub use c_library::{
    CaseMap, Classes, collates_by_bytes, end_of_malloc_heap, thread_stack, trim_malloc,
};
pub use libc::__errno_location as errno_place;

pub use super::posix::*;
use super::{Conventions, Purpose};
use crate::dialect::{Lua52, Lua53, since};
use crate::sys::errno::Errno;
use crate::sys::file::File;
use crate::text::Message;

macro_rules! lua_directories {
    () => {
        concat!(
            "/usr/local/share/lua/{version}/?.lua;/usr/local/share/lua/{version}/?/init.lua;",
            "/usr/local/lib/lua/{version}/?.lua;/usr/local/lib/lua/{version}/?/init.lua;",
            "/usr/share/lua/{version}/?.lua;/usr/share/lua/{version}/?/init.lua",
        )
    };
}

macro_rules! c_directories {
    () => {
        concat!(
            "/usr/local/lib/lua/{version}/?.so;/usr/lib/{multiarch}/lua/{version}/?.so;",
            "/usr/lib/lua/{version}/?.so;/usr/local/lib/lua/{version}/loadall.so",
        )
    };
}

pub const CONVENTIONS: Conventions = Conventions {
    directory_separator: "/",
    lua_path: if since(Lua53) {
        concat!(lua_directories!(), ";./?.lua;./?/init.lua")
    } else if since(Lua52) {
        concat!(lua_directories!(), ";./?.lua")
    } else {
        concat!("./?.lua;", lua_directories!())
    },
    c_path: if since(Lua52) {
        concat!(c_directories!(), ";./?.so")
    } else {
        concat!("./?.so;", c_directories!())
    },
    multiarch: c_library::MULTIARCH,
    has_text_mode: false,
    date_conversions: DATE_CONVERSIONS,
    ticks_per_second: 1e6,
    greatest_random: i32::MAX as i64,
    null_pointer: Some(c_library::NULL_POINTER),
    has_small_stacks: c_library::HAS_SMALL_STACKS,
    can_switch_stacks: true,
    continue_unwinding: 8,
};

unsafe extern "C" {
    static mut stdin: *mut libc::FILE;
    static mut stdout: *mut libc::FILE;
    static mut stderr: *mut libc::FILE;
    fn flockfile(stream: *mut libc::FILE);
    fn funlockfile(stream: *mut libc::FILE);
    fn getc_unlocked(stream: *mut libc::FILE) -> c_int;
}

/// The stream for the descriptor 0, 1 or 2.
#[inline(always)]
pub fn standard_stream(descriptor: u8) -> *mut libc::FILE {
    // SAFETY: the C library sets the variables before any code runs, and hosts only replace them.
    unsafe {
        match descriptor {
            0 => stdin,
            1 => stdout,
            _ => stderr,
        }
    }
}

/// A stream that no other thread reads meanwhile.
pub struct StreamLock(File);

impl StreamLock {
    #[inline]
    pub fn new(file: File) -> Self {
        // SAFETY: a `File` is open.
        unsafe { flockfile(file.as_raw()) };
        Self(file)
    }

    /// Shows `take` the next bytes, as far as they are buffered, and passes as many as it counts.
    #[inline]
    pub fn read_buffered(&mut self, take: impl FnOnce(&[u8]) -> usize) -> usize {
        // SAFETY: the stream is open and locked, and no more is passed than it has buffered.
        unsafe {
            let bytes = c_library::buffered(self.0.as_raw());
            let count = take(bytes).min(bytes.len());
            c_library::consume(self.0.as_raw(), count);
            count
        }
    }

    #[inline]
    pub fn read_byte(&mut self) -> Option<u8> {
        // SAFETY: the stream is open and locked.
        u8::try_from(unsafe { getc_unlocked(self.0.as_raw()) }).ok()
    }
}

impl Drop for StreamLock {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the stream is open, and this thread has locked it.
        unsafe { funlockfile(self.0.as_raw()) };
    }
}

/// Whether the program has more rights than its user.
pub fn is_privileged() -> bool {
    // SAFETY: `getauxval` takes any number.
    unsafe { libc::getauxval(libc::AT_SECURE) != 0 }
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

/// The file in which `perf` looks for the names of generated code, open for appending.
pub fn open_perf_map() -> Option<File> {
    let (mut path, mut length) = ([0; 32], 0);
    // SAFETY: it has no preconditions.
    let process = unsafe { libc::getpid() }.cast_unsigned();
    ("/tmp/perf-", process, ".map").write(&mut |piece| {
        path[length..][..piece.len()].copy_from_slice(piece);
        length += piece.len();
    });
    File::open(CStr::from_bytes_until_nul(&path).ok()?, c"ae").ok()
}

/// Writable pages that belong to no file, so a fork has its own.
pub fn map_pages(size: usize, purpose: Purpose) -> Option<NonNull<u8>> {
    let hint = match purpose {
        Purpose::Code => libc::MAP_POPULATE,
        Purpose::Stack => libc::MAP_STACK,
    };
    let (rights, kind) =
        (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | hint);
    // SAFETY: it asks for no particular address.
    let start = unsafe { libc::mmap(ptr::null_mut(), size, rights, kind, -1, 0) };
    NonNull::new(start.cast()).filter(|_| start != libc::MAP_FAILED)
}
