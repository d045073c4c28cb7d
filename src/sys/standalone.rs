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
    const CONTINUE_UNWIND: c_int = 8;
    CONTINUE_UNWIND
}

#[link(name = "c")]
#[link(name = "m")]
unsafe extern "C" {}
