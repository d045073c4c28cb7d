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

/// The size of the native stack and how much of it is free, in bytes.
pub struct Room {
    pub size: usize,
    pub free: usize,
}

/// None where stacks are [large](super::CONVENTIONS), and on a fiber.
#[inline]
pub fn room() -> Option<Room> {
    let stack = super::system::thread_stack().filter(|stack| stack.contains(&position()))?;
    Some(Room { size: stack.len(), free: position() - stack.start })
}
