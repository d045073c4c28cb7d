//! The seam: all that differs between operating systems and C libraries.
//!
//! The rest of `sys` uses standard C and the names below, and a system is a module that has them all.
//!
//! | Module | Has |
//! | --- | --- |
//! | `windows` | Windows, with the C runtime that MinGW links |
//! | `linux` | Linux, from `posix` and one of `glibc` and `musl` |
//! | `posix` | what any Unix can share |
//! | `standard_characters` | classes of characters for a C library whose tables are private |

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod current;
#[cfg(unix)]
mod posix;
#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
mod standard_characters;

pub use current::{
    CONVENTIONS, CaseMap, Classes, LoaderError, StreamLock, UNIQUE_NAME_ROOM, break_down_time,
    close_library, collates_by_bytes, decimal_point, discard_pages, end_of_malloc_heap, ending_of,
    errno_place, find_symbol, format_float, is_privileged, make_binary, make_executable, make_time,
    map_pages, nap, on_interrupt, open_library, open_perf_map, page_size, peak_resident_bytes,
    program_directory, random, scan_float, seed_random, seek, standard_stream, thread_id,
    thread_stack, trim_malloc, try_in_copy, unique_name, unmap_pages,
};

/// The ways of a system that scripts and hosts can see, as the reference has them there.
pub struct Conventions {
    pub directory_separator: &'static str,
    /// The default `package.path`, where `{version}` and `{multiarch}` stand for the build's.
    pub lua_path: &'static str,
    pub c_path: &'static str,
    /// The directory under `/usr/lib` for this processor and C library.
    pub multiarch: &'static str,
    /// A stream that is not opened as binary changes line ends.
    pub has_text_mode: bool,
    /// The conversions of `strftime`, as the letters that may follow each modifier. The last has none.
    pub date_conversions: &'static [(&'static str, &'static str)],
    /// `CLOCKS_PER_SEC`
    pub ticks_per_second: f64,
    /// The greatest result of [`random`].
    pub greatest_random: i64,
    /// What `%p` writes for null. With none, it writes every address as sixteen digits and no `0x`.
    pub null_pointer: Option<&'static str>,
    /// A thread usually has less native stack than the deepest nesting takes, and [`thread_stack`] says where.
    pub has_small_stacks: bool,
    /// Any memory can serve as a native stack, with no word to the system.
    pub can_switch_stacks: bool,
    /// What a personality routine answers to let an exception pass.
    #[cfg_attr(any(feature = "std", test), allow(dead_code, reason = "`std` has the routine"))]
    pub continue_unwinding: core::ffi::c_int,
}

/// What new pages are for.
#[derive(Clone, Copy)]
pub enum Purpose {
    /// All of them are written at once.
    Code,
    /// Few of them are ever touched.
    Stack,
}

/// How a child process ended.
pub enum Ending {
    Exit(core::ffi::c_int),
    Signal(core::ffi::c_int),
}

/// How a call of [`try_in_copy`] returned.
#[derive(PartialEq, Eq)]
pub enum Fork {
    InCopy,
    /// The copy has ended by itself or run out of time, or could not be made.
    Survived,
    Crashed,
}
