//! The operating system and the C library, and the little assembly that the other layers need.
//!
//! Whatever differs between systems is behind [`system`].

pub mod bytes;
pub mod cache;
pub mod convention;
pub mod dynamic;
pub mod errno;
pub mod file;
pub mod gate;
pub mod generated;
pub mod jump;
pub mod locale;
pub mod math;
pub mod printf;
pub mod process;
pub mod stack;
#[cfg(not(any(feature = "std", test)))]
mod standalone;
mod system;
pub mod time;

use core::ffi::{CStr, c_char, c_int};
use core::ops::Deref;
use core::ptr::NonNull;

pub use system::CONVENTIONS;

use crate::text::Message;

/// Writes `message` and a newline to standard error, and aborts the process.
#[cold]
pub fn abort_with(message: impl Message) -> ! {
    const STANDARD_ERROR: c_int = 2;
    (message, "\n").write(&mut |piece| {
        // SAFETY: `piece` is readable for its length.
        unsafe { libc::write(STANDARD_ERROR, piece.as_ptr().cast(), piece.len() as _) };
    });
    process::abort()
}

/// Bits that differ from run to run, from the clock and from randomised addresses. It makes no
/// system call, since sandboxes forbid them.
pub fn random_seed(address: usize) -> u64 {
    let now = time::now();
    let stack = (&raw const now).addr();
    let code = (random_seed as *const ()).addr();
    [address as u64, stack as u64, code as u64].into_iter().fold(now as u64, mix)
}

fn mix(seed: u64, bits: u64) -> u64 {
    let mixed = (seed ^ bits).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    mixed ^ (mixed >> 32)
}

/// Text that belongs to the C library, which may overwrite it at the next call of the function that
/// gave it. Copy it at once.
pub struct LentText(NonNull<c_char>);

impl LentText {
    /// # Safety
    /// `text` is null or a C string.
    unsafe fn new(text: *const c_char) -> Option<Self> {
        NonNull::new(text.cast_mut()).map(Self)
    }
}

impl Deref for LentText {
    type Target = CStr;

    fn deref(&self) -> &CStr {
        // SAFETY: the promise of `new`.
        unsafe { CStr::from_ptr(self.0.as_ptr()) }
    }
}

impl Message for LentText {
    fn write(&self, out: &mut dyn FnMut(&[u8])) {
        out(self.to_bytes());
    }
}

/// # Safety
/// `text` is null, or a C string that outlives the result.
pub unsafe fn optional_c_str<'a>(text: *const c_char) -> Option<&'a CStr> {
    // SAFETY: the caller's promise.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) })
}
