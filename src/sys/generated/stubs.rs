//! The stubs, which each processor has in assembly.

#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
#[cfg_attr(target_arch = "x86_64", path = "x86_64.rs")]
mod processor;

pub use processor::{has_required_instructions, publish};

use super::{Client, FRAME_BYTES, SAVED_REGISTERS};
use crate::sys::convention::in_registers;

pub const IS_BUILT: bool = true;

in_registers!(
    unsafe extern "C" {
        /// Makes the frame and jumps to `code`. It returns what [`Client::after`] does.
        ///
        /// # Safety
        /// `code` is generated code that expects this thread and base, and stays mapped while it runs.
        #[link_name = "perigee_generated_enter"]
        pub fn enter(thread: *mut (), base: usize, code: usize, client: &'static Client) -> u32;
    }
);

unsafe extern "C" {
    /// Calls `function` with `argument`, on the stack that ends at `top`.
    ///
    /// # Safety
    /// That stack is aligned, unused and large enough, and the function may be called so.
    #[link_name = "perigee_generated_call_on_stack"]
    pub fn call_on_stack(argument: *mut (), function: unsafe extern "C" fn(*mut ()), top: *mut u8);

    fn perigee_generated_call();
    fn perigee_generated_delegate();
    fn perigee_generated_exit();
    fn perigee_generated_leave();
}

#[inline(always)]
pub fn leave_stub() -> usize {
    perigee_generated_leave as *const () as usize
}

pub fn exit_stub() -> usize {
    perigee_generated_exit as *const () as usize
}

pub fn call_stub() -> usize {
    perigee_generated_call as *const () as usize
}

pub fn delegate_stub() -> usize {
    perigee_generated_delegate as *const () as usize
}
