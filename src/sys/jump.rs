//! Forwarding a call with all its arguments untouched.

/// The body of a naked function that hands its call to `target`.
#[cfg(target_arch = "x86_64")]
macro_rules! tail_jump {
    ($target:path) => {
        core::arch::naked_asm!("jmp {}", sym $target)
    };
}

/// The body of a naked function that hands its call to `target`.
#[cfg(target_arch = "aarch64")]
macro_rules! tail_jump {
    ($target:path) => {
        core::arch::naked_asm!("b {}", sym $target)
    };
}

pub(crate) use tail_jump;
