//! What any Unix has.

use core::ffi::{CStr, c_char, c_int, c_uint, c_void};
use core::ptr::{self, NonNull};

use super::{Ending, Fork};
use crate::dialect::{Lua53, before};
use crate::sys::LentText;
use crate::sys::errno::Errno;
use crate::sys::file::File;
use crate::text::Message;

pub use libc::{fscanf as scan_float, mktime as make_time};

/// Those of C99.
pub const DATE_CONVERSIONS: &[(&str, &str)] =
    &[("E", "cCxXyY"), ("O", "deHImMSuUVwWy"), ("", "aAbBcCdDeFgGhHIjmMnprRStTuUVwWxXyYzZ%")];

mod c {
    use core::ffi::{c_int, c_long, c_uint};

    unsafe extern "C" {
        pub safe fn rand() -> c_int;
        pub safe fn srand(seed: c_uint);
        pub safe fn random() -> c_long;
        pub safe fn srandom(seed: c_uint);
    }
}

/// The next number of the generator that the reference shares with its process.
#[inline(always)]
pub fn random() -> i64 {
    if before(Lua53) { c::rand().into() } else { c::random() }
}

pub fn seed_random(seed: c_uint) {
    if before(Lua53) { c::srand(seed) } else { c::srandom(seed) }
}

/// The first byte of the locale's decimal point.
#[inline]
pub fn decimal_point() -> u8 {
    // SAFETY: `nl_langinfo` always gives a string, so at least its final zero is readable.
    unsafe { *libc::nl_langinfo(libc::RADIXCHAR).cast::<u8>() }
}

/// `snprintf`
///
/// # Safety
/// `format` takes a width, a precision and a `double`.
pub unsafe fn format_float(
    out: &mut [u8],
    format: &CStr,
    width: c_int,
    precision: c_int,
    value: f64,
) -> c_int {
    let start = out.as_mut_ptr().cast();
    // SAFETY: the caller's promise, and the size is `out`'s.
    unsafe { libc::snprintf(start, out.len(), format.as_ptr(), width, precision, value) }
}

/// Gives the position from the start.
///
/// # Safety
/// `stream` is open.
pub unsafe fn seek(stream: *mut libc::FILE, offset: i64, origin: c_int) -> Result<i64, Errno> {
    // SAFETY: the caller's promise.
    unsafe {
        Errno::unless(libc::fseeko(stream, offset, origin) == 0).map(|()| libc::ftello(stream))
    }
}

/// Ends the text mode of a stream. Here none has one.
pub fn make_binary(_: File) {}

const UNIQUE_NAME: &[u8; 16] = b"/tmp/lua_XXXXXX\0";
pub const UNIQUE_NAME_ROOM: usize = UNIQUE_NAME.len();

/// Writes a name that no other file has, with a final zero. Here it also creates that file.
pub fn unique_name(name: &mut [u8; UNIQUE_NAME_ROOM]) -> Result<(), Errno> {
    *name = *UNIQUE_NAME;
    // SAFETY: the template is a writable C string, and the descriptor is ours to close.
    unsafe {
        let descriptor = libc::mkstemp(name.as_mut_ptr().cast::<c_char>());
        Errno::unless(descriptor != -1).map(|()| _ = libc::close(descriptor))
    }
}

/// Fills `fields` for `time`, in UTC or in the local zone, and says whether it could.
pub fn break_down_time(time: i64, utc: bool, fields: &mut libc::tm) -> bool {
    let convert = if utc { libc::gmtime_r } else { libc::localtime_r };
    // SAFETY: both pointers come from references.
    !unsafe { convert(&time, fields) }.is_null()
}

/// The meaning of a result of `system` or `pclose`.
pub fn ending_of(status: c_int) -> Ending {
    if libc::WIFEXITED(status) {
        Ending::Exit(libc::WEXITSTATUS(status))
    } else if libc::WIFSIGNALED(status) {
        Ending::Signal(libc::WTERMSIG(status))
    } else {
        Ending::Exit(status)
    }
}

/// Has the next Ctrl-C call `handler`, and fail the system call that it interrupts.
///
/// # Safety
/// `handler` is `SIG_DFL`, `SIG_IGN` or a function that may run at any moment, on any thread.
pub unsafe fn on_interrupt(handler: libc::sighandler_t) {
    // SAFETY: the caller's promise, and zeros are an empty `sigaction`.
    unsafe {
        let mut action: libc::sigaction = core::mem::zeroed();
        (action.sa_sigaction, action.sa_flags) = (handler, libc::SA_RESETHAND);
        libc::sigaction(libc::SIGINT, &raw const action, ptr::null_mut());
    }
}

/// Why a library or a symbol was not found. Copy its text at once.
pub struct LoaderError(Option<LentText>);

impl LoaderError {
    fn last() -> Self {
        // SAFETY: `dlerror` gives a string or null.
        Self(unsafe { LentText::new(libc::dlerror()) })
    }
}

impl Message for LoaderError {
    fn write(&self, out: &mut dyn FnMut(&[u8])) {
        self.0.write(out);
    }
}

/// With `share_symbols`, libraries that are loaded later can link to this one.
pub fn open_library(path: &CStr, share_symbols: bool) -> Result<NonNull<c_void>, LoaderError> {
    let scope = if share_symbols { libc::RTLD_GLOBAL } else { libc::RTLD_LOCAL };
    // SAFETY: `path` is a C string. What the library runs as it loads is its user's choice.
    let handle = unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_NOW | scope) };
    NonNull::new(handle).ok_or_else(LoaderError::last)
}

/// # Safety
/// `library` is open.
pub unsafe fn find_symbol(
    library: *mut c_void,
    name: &CStr,
) -> Result<NonNull<c_void>, LoaderError> {
    // SAFETY: the caller's promise, and `name` is a C string.
    NonNull::new(unsafe { libc::dlsym(library, name.as_ptr()) }).ok_or_else(LoaderError::last)
}

pub use libc::dlclose as close_library;

/// What `!` stands for in module paths. Here it has no meaning.
pub fn program_directory() -> Option<&'static str> {
    None
}

pub fn page_size() -> usize {
    // SAFETY: it has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// Makes pages read-only and executable, and says whether the system allows that.
///
/// # Safety
/// Here and in the next two, `pages` are all that one call of `map_pages` gave, and are not borrowed.
pub unsafe fn make_executable(pages: NonNull<[u8]>) -> bool {
    let rights = libc::PROT_READ | libc::PROT_EXEC;
    // SAFETY: the caller's promise.
    unsafe { libc::mprotect(pages.as_ptr().cast(), pages.len(), rights) == 0 }
}

/// Frees the memory of pages, but keeps their addresses from being used again.
pub unsafe fn discard_pages(pages: NonNull<[u8]>) {
    // SAFETY: the caller's promise.
    unsafe { libc::madvise(pages.as_ptr().cast(), pages.len(), libc::MADV_DONTNEED) };
}

pub unsafe fn unmap_pages(pages: NonNull<[u8]>) {
    // SAFETY: the caller's promise.
    unsafe { libc::munmap(pages.as_ptr().cast(), pages.len()) };
}

/// Returns first in a copy of the process, and then in the original once the copy has ended. The
/// copy has a second to run, can open no file, and has none open but standard error.
pub fn try_in_copy() -> Fork {
    const MOST_FILES: i32 = 64;
    // SAFETY: these calls get valid pointers. Streams whose files are closed only report errors.
    unsafe {
        let copy = libc::fork();
        if copy == 0 {
            for file in (0..MOST_FILES).filter(|&file| file != libc::STDERR_FILENO) {
                libc::close(file);
            }
            libc::setrlimit(libc::RLIMIT_NOFILE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
            libc::signal(libc::SIGALRM, libc::SIG_DFL);
            libc::alarm(1);
            return Fork::InCopy;
        }
        let mut status = 0;
        let has_ended = copy > 0 && libc::waitpid(copy, &raw mut status, 0) == copy;
        let has_crashed = libc::WIFSIGNALED(status) && libc::WTERMSIG(status) != libc::SIGALRM;
        if has_ended && has_crashed { Fork::Crashed } else { Fork::Survived }
    }
}
