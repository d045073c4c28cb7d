//! For builds that leave the compiler out. Nothing here is ever called.

use super::Client;

pub const IS_BUILT: bool = false;

pub fn has_required_instructions() -> bool {
    false
}

pub fn publish(_: &[u8]) {}

/// # Safety
/// It must not be called.
pub unsafe fn enter(_: *mut (), _: usize, _: usize, _: &'static Client) -> u32 {
    unreachable!()
}

pub fn leave_stub() -> usize {
    unreachable!()
}

pub fn exit_stub() -> usize {
    unreachable!()
}

pub fn call_stub() -> usize {
    unreachable!()
}

pub fn delegate_stub() -> usize {
    unreachable!()
}

/// # Safety
/// It must not be called.
pub unsafe fn call_on_stack(_: *mut (), _: unsafe extern "C" fn(*mut ()), _: *mut u8) {
    unreachable!("there is no compiler")
}
