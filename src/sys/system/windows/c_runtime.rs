//! What comes from the C runtime. Numbers are written and read by MinGW's functions, which follow C99.

use core::ffi::{CStr, c_char, c_int, c_uint};
use core::ptr;

use crate::sys::errno::Errno;
use crate::sys::file::File;
use crate::sys::system::{Ending, Fork};
use crate::sys::{math, optional_c_str};
use crate::text::Message;

unsafe extern "C" {
    #[link_name = "_errno"]
    pub fn errno_place() -> *mut c_int;
    #[link_name = "_mktime64"]
    pub fn make_time(fields: *mut libc::tm) -> i64;
    #[link_name = "__mingw_fscanf"]
    pub fn scan_float(stream: *mut libc::FILE, format: *const c_char, ...) -> c_int;
    #[link_name = "srand"]
    pub safe fn seed_random(seed: c_uint);

    safe fn rand() -> c_int;
    safe fn __acrt_iob_func(descriptor: c_uint) -> *mut libc::FILE;
    fn __mingw_snprintf(out: *mut u8, size: usize, format: *const c_char, ...) -> c_int;
    fn _fseeki64(stream: *mut libc::FILE, offset: i64, origin: c_int) -> c_int;
    fn _ftelli64(stream: *mut libc::FILE) -> i64;
    fn _setmode(descriptor: c_int, mode: c_int) -> c_int;
    fn tmpnam(name: *mut u8) -> *mut u8;
    /// The record starts with the text of the decimal point.
    safe fn localeconv() -> *const *const u8;
}

pub fn random() -> i64 {
    rand().into()
}

pub fn standard_stream(descriptor: u8) -> *mut libc::FILE {
    __acrt_iob_func(descriptor.into())
}

/// The buffer of a stream is private, and each read takes the lock by itself.
pub struct StreamLock(File);

impl StreamLock {
    pub fn new(file: File) -> Self {
        Self(file)
    }

    pub fn read_buffered(&mut self, _: impl FnOnce(&[u8]) -> usize) -> usize {
        0
    }

    pub fn read_byte(&mut self) -> Option<u8> {
        self.0.read_byte()
    }
}

/// # Safety
/// `stream` is open.
pub unsafe fn seek(stream: *mut libc::FILE, offset: i64, origin: c_int) -> Result<i64, Errno> {
    // SAFETY: the caller's promise.
    unsafe { Errno::unless(_fseeki64(stream, offset, origin) == 0).map(|()| _ftelli64(stream)) }
}

pub fn make_binary(file: File) {
    // SAFETY: a `File` is open.
    unsafe { _setmode(libc::fileno(file.as_raw()), libc::O_BINARY) };
}

pub const UNIQUE_NAME_ROOM: usize = libc::L_tmpnam as usize;

/// The name starts with a backslash, and scripts put a directory of their choice before it.
pub fn unique_name(name: &mut [u8; UNIQUE_NAME_ROOM]) -> Result<(), Errno> {
    // SAFETY: the buffer has the size that the function asks for.
    Errno::unless(!unsafe { tmpnam(name.as_mut_ptr()) }.is_null())
}

pub fn decimal_point() -> u8 {
    // SAFETY: there always is a record, with a string.
    unsafe { **localeconv() }
}

pub fn collates_by_bytes() -> bool {
    // SAFETY: with no name `setlocale` only asks, and gives a string or null.
    unsafe { optional_c_str(libc::setlocale(libc::LC_COLLATE, ptr::null())) == Some(c"C") }
}

/// # Safety
/// `format` takes a width, a precision and a `double`.
pub unsafe fn format_float(
    out: &mut [u8],
    format: &CStr,
    width: c_int,
    precision: c_int,
    value: f64,
) -> c_int {
    if let (b"%*.*a" | b"%*.*A", 0, -1) = (format.to_bytes(), width, precision)
        && value.is_finite()
    {
        let length = format_hexadecimal(out, value);
        if format.to_bytes().ends_with(b"A") {
            out[..length].make_ascii_uppercase();
        }
        return length as c_int;
    }
    // SAFETY: the caller's promise, and the size is `out`'s.
    unsafe {
        __mingw_snprintf(out.as_mut_ptr(), out.len(), format.as_ptr(), width, precision, value)
    }
}

/// `%a` with a leading 1, as the reference has it. MinGW would write `0x8p-3` for one.
fn format_hexadecimal(out: &mut [u8], value: f64) -> usize {
    let (fraction, power) = math::frexp(value);
    let (first, power) = if value == 0.0 { ("0x0", 0) } else { ("0x1", i64::from(power - 1)) };
    let bits = fraction.to_bits() << 12;
    let digits: [u8; 13] =
        core::array::from_fn(|index| b"0123456789abcdef"[(bits >> (60 - 4 * index) & 15) as usize]);
    let digits = &digits[..16 - bits.trailing_zeros() as usize / 4];
    let point = [decimal_point()];
    let significand = (first, (bits != 0).then_some(&point[..]), digits);
    let exponent = (if power < 0 { "p" } else { "p+" }, power);
    let mut length = 0;
    (value.is_sign_negative().then_some("-"), significand, exponent).write(&mut |piece| {
        out[length..][..piece.len()].copy_from_slice(piece);
        length += piece.len();
    });
    length
}

pub fn break_down_time(time: i64, utc: bool, fields: &mut libc::tm) -> bool {
    let convert = if utc { libc::gmtime_s } else { libc::localtime_s };
    // SAFETY: both pointers come from references.
    unsafe { convert(fields, &time) == 0 }
}

/// No process ends by a signal.
pub fn ending_of(status: c_int) -> Ending {
    Ending::Exit(status)
}

/// # Safety
/// `handler` is `SIG_DFL`, `SIG_IGN` or a function that may run at any moment, on another thread.
pub unsafe fn on_interrupt(handler: libc::sighandler_t) {
    // SAFETY: the caller's promise.
    unsafe { libc::signal(libc::SIGINT, handler) };
}

// Windows has nothing like the rest: no set-user-ID programs, no `fork` and no `perf`, and its `malloc`
// gives back what it can by itself.

pub fn is_privileged() -> bool {
    false
}

pub fn try_in_copy() -> Fork {
    Fork::Survived
}

pub fn open_perf_map() -> Option<File> {
    None
}

pub fn trim_malloc() {}

pub fn peak_resident_bytes() -> usize {
    0
}

pub fn end_of_malloc_heap() -> usize {
    0
}
