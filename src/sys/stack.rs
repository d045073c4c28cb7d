//! The native stack, which grows downwards.

/// The stack pointer. Taking the address of a local would do, but would rule out tail calls.
#[inline(always)]
pub fn position() -> usize {
    let position;
    // SAFETY: it only copies a register.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        core::arch::asm!("mov {}, rsp", out(reg) position, options(nomem, nostack, preserves_flags));
        #[cfg(target_arch = "aarch64")]
        core::arch::asm!("mov {}, sp", out(reg) position, options(nomem, nostack, preserves_flags));
    }
    position
}
