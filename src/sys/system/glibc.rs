//! glibc, whose macros make a few of its structures part of its ABI.

use core::ffi::{CStr, c_int};
use core::ops::Range;

pub const MULTIARCH: &str =
    if cfg!(target_arch = "aarch64") { "aarch64-linux-gnu" } else { "x86_64-linux-gnu" };

pub const NULL_POINTER: &str = "(nil)";

pub const HAS_SMALL_STACKS: bool = false;

pub fn thread_stack() -> Option<Range<usize>> {
    None
}

/// The start of a `FILE`, as the macro `getc_unlocked` compiles it into programs.
#[repr(C)]
struct ReadWindow {
    flags: c_int,
    next: *const u8,
    end: *const u8,
}

/// The bytes that are buffered and unread.
///
/// # Safety
/// `stream` is open and locked for as long as the result is used.
#[inline]
pub unsafe fn buffered<'a>(stream: *mut libc::FILE) -> &'a [u8] {
    // SAFETY: the caller's promise, under which the bytes of the window are readable.
    unsafe {
        let ReadWindow { next, end, .. } = *stream.cast();
        if next < end { core::slice::from_raw_parts(next, end.addr() - next.addr()) } else { &[] }
    }
}

/// # Safety
/// `stream` is open and locked, and has `count` bytes [`buffered`].
#[inline]
pub unsafe fn consume(stream: *mut libc::FILE, count: usize) {
    let window = stream.cast::<ReadWindow>();
    // SAFETY: the caller's promise, and moving `next` is what `getc_unlocked` does.
    unsafe { (*window).next = (*window).next.wrapping_add(count) };
}

/// Has `malloc` give the system the whole pages among its free blocks.
pub fn trim_malloc() {
    // SAFETY: it may be called at any time.
    unsafe { libc::malloc_trim(0) };
}

/// The end of the heap that `malloc` grows and trims as one piece, or zero if it has none.
pub fn end_of_malloc_heap() -> usize {
    // SAFETY: with no increment it only asks.
    unsafe { libc::sbrk(0).addr() }
}

/// Whether `strcoll` orders strings by their bytes.
pub fn collates_by_bytes() -> bool {
    /// `NL_LOCALE_NAME(LC_COLLATE)`, which unlike `setlocale` sees a thread's own locale.
    const COLLATION_NAME: libc::nl_item = libc::LC_COLLATE << 16 | 0xFFFF;
    // SAFETY: `nl_langinfo` always gives a string.
    unsafe { CStr::from_ptr(libc::nl_langinfo(COLLATION_NAME)) == c"C" }
}

// The tables behind the macros of glibc's <ctype.h>. Each has an entry for every byte, and those
// that `setlocale` loads are never unloaded.
unsafe extern "C" {
    safe fn __ctype_b_loc() -> *const *const [u16; 256];
    safe fn __ctype_tolower_loc() -> *const *const [i32; 256];
    safe fn __ctype_toupper_loc() -> *const *const [i32; 256];
}

/// The classes of each byte in the current locale.
#[derive(Clone, Copy)]
pub struct Classes(&'static [u16; 256]);

impl Classes {
    #[inline]
    pub fn current() -> Self {
        // SAFETY: see the declaration of the tables.
        Self(unsafe { &**__ctype_b_loc() })
    }

    /// Which of the [classes](crate::sys::locale::class) in `wanted` have `byte`.
    #[inline]
    pub fn among(self, wanted: u16, byte: u8) -> u16 {
        self.0[usize::from(byte)] & wanted
    }
}

/// A change of case in the current locale.
#[derive(Clone, Copy)]
pub struct CaseMap(&'static [i32; 256]);

impl CaseMap {
    pub fn to_lower() -> Self {
        // SAFETY: see the declaration of the tables.
        Self(unsafe { &**__ctype_tolower_loc() })
    }

    pub fn to_upper() -> Self {
        // SAFETY: see the declaration of the tables.
        Self(unsafe { &**__ctype_toupper_loc() })
    }

    #[inline]
    pub fn apply(self, byte: u8) -> u8 {
        self.0[usize::from(byte)] as u8
    }
}
