//! What comes from `kernel32.dll`: libraries, pages and threads.

use core::ffi::{CStr, c_char, c_void};
use core::ops::Range;
use core::ptr::{self, NonNull};

use crate::sys::system::Purpose;
use crate::text::Message;

type Handle = *mut c_void;

#[link(name = "kernel32")]
unsafe extern "system" {
    #[link_name = "FreeLibrary"]
    pub fn close_library(library: Handle) -> i32;
    #[link_name = "GetCurrentThreadId"]
    pub safe fn thread_id() -> u32;

    fn LoadLibraryA(path: *const c_char) -> Handle;
    fn GetProcAddress(library: Handle, name: *const c_char) -> *mut c_void;
    fn GetModuleFileNameA(module: Handle, out: *mut u8, size: u32) -> u32;
    safe fn GetLastError() -> u32;
    fn FormatMessageA(
        flags: u32,
        source: *const c_void,
        number: u32,
        language: u32,
        out: *mut u8,
        size: u32,
        arguments: *const c_void,
    ) -> u32;
    fn VirtualAlloc(start: *mut u8, size: usize, kind: u32, rights: u32) -> *mut u8;
    fn VirtualProtect(start: *mut u8, size: usize, rights: u32, old_rights: &mut u32) -> i32;
    fn VirtualFree(start: *mut u8, size: usize, kind: u32) -> i32;
    safe fn GetCurrentProcess() -> Handle;
    fn FlushInstructionCache(process: Handle, start: *const u8, size: usize) -> i32;
    safe fn Sleep(milliseconds: u32);
}

const FORMAT_MESSAGE_IGNORE_INSERTS: u32 = 0x200;
const FORMAT_MESSAGE_FROM_SYSTEM: u32 = 0x1000;
const MEM_COMMIT: u32 = 0x1000;
const MEM_RESERVE: u32 = 0x2000;
const MEM_DECOMMIT: u32 = 0x4000;
const MEM_RELEASE: u32 = 0x8000;
const PAGE_READWRITE: u32 = 0x04;
const PAGE_EXECUTE_READ: u32 = 0x20;

pub struct LoaderError(u32);

impl LoaderError {
    fn last() -> Self {
        Self(GetLastError())
    }
}

impl Message for LoaderError {
    fn write(&self, out: &mut dyn FnMut(&[u8])) {
        let flags = FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS;
        let (mut text, none) = ([0; 512], ptr::null());
        // SAFETY: the size is the buffer's, and with these flags it reads neither null pointer.
        let length = unsafe {
            FormatMessageA(flags, none, self.0, 0, text.as_mut_ptr(), text.len() as u32, none)
        };
        if length > 0 {
            out(&text[..length as usize])
        } else {
            ("system error ", self.0, "\n").write(out)
        }
    }
}

/// A DLL names those that it needs, so there are no symbols to share.
pub fn open_library(path: &CStr, _share_symbols: bool) -> Result<NonNull<c_void>, LoaderError> {
    // SAFETY: `path` is a C string. What the library runs as it loads is its user's choice.
    NonNull::new(unsafe { LoadLibraryA(path.as_ptr()) }).ok_or_else(LoaderError::last)
}

/// # Safety
/// `library` is open.
pub unsafe fn find_symbol(library: Handle, name: &CStr) -> Result<NonNull<c_void>, LoaderError> {
    // SAFETY: the caller's promise, and `name` is a C string.
    NonNull::new(unsafe { GetProcAddress(library, name.as_ptr()) }).ok_or_else(LoaderError::last)
}

struct Directory {
    path: [u8; 1024],
    length: usize,
}

impl Message for Directory {
    fn write(&self, out: &mut dyn FnMut(&[u8])) {
        out(&self.path[..self.length]);
    }
}

/// The directory of the program's `.exe`, unless its name is too long for `fopen` several times over.
pub fn program_directory() -> Option<impl Message> {
    let mut path = [0; 1024];
    // SAFETY: null means the program, and the size is the buffer's.
    let end = unsafe { GetModuleFileNameA(ptr::null_mut(), path.as_mut_ptr(), path.len() as u32) };
    let whole = path.get(..=end as usize)?;
    Some(Directory { length: whole.iter().rposition(|&byte| byte == b'\\')?, path })
}

pub fn page_size() -> usize {
    4096
}

pub fn map_pages(size: usize, _: Purpose) -> Option<NonNull<u8>> {
    // SAFETY: it asks for no particular address.
    NonNull::new(unsafe {
        VirtualAlloc(ptr::null_mut(), size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE)
    })
}

/// # Safety
/// Here and in the next two, `pages` are all that one call of [`map_pages`] gave, and are not borrowed.
pub unsafe fn make_executable(pages: NonNull<[u8]>) -> bool {
    let (start, size) = (pages.as_ptr().cast(), pages.len());
    // SAFETY: the caller's promise.
    unsafe {
        VirtualProtect(start, size, PAGE_EXECUTE_READ, &mut 0) != 0
            && FlushInstructionCache(GetCurrentProcess(), start, size) != 0
    }
}

pub unsafe fn discard_pages(pages: NonNull<[u8]>) {
    // SAFETY: the caller's promise.
    unsafe { VirtualFree(pages.as_ptr().cast(), pages.len(), MEM_DECOMMIT) };
}

pub unsafe fn unmap_pages(pages: NonNull<[u8]>) {
    // SAFETY: the caller's promise.
    unsafe { VirtualFree(pages.as_ptr().cast(), 0, MEM_RELEASE) };
}

pub fn nap(microseconds: u32) {
    Sleep(microseconds.div_ceil(1000));
}

pub fn thread_stack() -> Option<Range<usize>> {
    None
}
