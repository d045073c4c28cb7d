//! What `std` would provide, for the installed libraries, which are built without it.

use core::ffi::c_int;
use core::panic::PanicInfo;

/// A panic is a bug of ours. The message leaves out values, which would need `core::fmt`.
#[panic_handler]
fn report_panic(panic: &PanicInfo) -> ! {
    let place = panic.location().map(|place| (" at ", place.file(), ":", i64::from(place.line())));
    let reason = panic.message().as_str().map(|reason| (": ", reason));
    super::abort_with(("Perigee: internal error", place, reason))
}

/// The precompiled `core` names this in its unwind tables. No frame of ours has anything to clean
/// up, so a host's exception goes on past them.
#[unsafe(no_mangle)]
extern "C" fn rust_eh_personality() -> c_int {
    super::CONVENTIONS.continue_unwinding
}

#[cfg(unix)]
#[link(name = "c")]
#[link(name = "m")]
unsafe extern "C" {}

/// Rust's allocator, for the commands.
#[cfg(feature = "alloc")]
mod allocator {
    use core::alloc::{GlobalAlloc, Layout};

    struct Malloc;

    #[global_allocator]
    static MALLOC: Malloc = Malloc;

    // SAFETY: `malloc` keeps the contract, for all but the alignments that are refused.
    unsafe impl GlobalAlloc for Malloc {
        unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
            if layout.align() > align_of::<u128>() {
                return core::ptr::null_mut();
            }
            // SAFETY: it has no preconditions.
            unsafe { libc::malloc(layout.size()).cast() }
        }

        unsafe fn dealloc(&self, block: *mut u8, _: Layout) {
            // SAFETY: the caller promises that the block came from `alloc`.
            unsafe { libc::free(block.cast()) }
        }
    }
}
