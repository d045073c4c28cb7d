//! musl.

use core::mem::MaybeUninit;
use core::ops::Range;

pub use crate::sys::system::standard_characters::{CaseMap, Classes};

pub const MULTIARCH: &str =
    if cfg!(target_arch = "aarch64") { "aarch64-linux-musl" } else { "x86_64-linux-musl" };

pub const NULL_POINTER: &str = "0";

/// A thread gets 128 KB.
pub const HAS_SMALL_STACKS: bool = true;

/// The addresses of the calling thread's stack, unless it is the main thread, whose stack grows. It makes no
/// system call.
#[inline(never)]
pub fn thread_stack() -> Option<Range<usize>> {
    /// The kernel keeps at least this much for the main stack, below the name of the program.
    const MAIN_STACK: usize = 128 << 20;
    let (mut attributes, mut start, mut size) = (MaybeUninit::uninit(), core::ptr::null_mut(), 0);
    // SAFETY: the first call fills the attributes, which in musl own nothing.
    unsafe {
        let top_of_main = libc::getauxval(libc::AT_EXECFN) as usize;
        (top_of_main.wrapping_sub(crate::sys::stack::position()) > MAIN_STACK
            && libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) == 0
            && libc::pthread_attr_getstack(attributes.as_ptr(), &mut start, &mut size) == 0)
            .then(|| start.addr()..start.addr() + size)
    }
}

unsafe extern "C" {
    fn __freadptr(stream: *mut libc::FILE, count: &mut usize) -> *const u8;

    #[link_name = "__freadptrinc"]
    pub fn consume(stream: *mut libc::FILE, count: usize);
}

/// The bytes that are buffered and unread.
///
/// # Safety
/// `stream` is open and locked for as long as the result is used.
pub unsafe fn buffered<'a>(stream: *mut libc::FILE) -> &'a [u8] {
    let mut count = 0;
    // SAFETY: the caller's promise, and the function gives null or that many bytes.
    unsafe {
        let next = __freadptr(stream, &mut count);
        if next.is_null() { &[] } else { core::slice::from_raw_parts(next, count) }
    }
}

/// Its `malloc` gives back what it can by itself.
pub fn trim_malloc() {}

pub fn end_of_malloc_heap() -> usize {
    0
}

/// It has no other collation.
pub fn collates_by_bytes() -> bool {
    true
}
