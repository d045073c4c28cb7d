//! Hints to the Rust compiler and to the processor. None of them changes what the code does.

/// Lays out the path that calls this away from the others.
#[cold]
#[inline(always)]
pub fn unlikely() {}

/// Keeps the compiler from unrolling a loop around it, merging it with another, or turning a branch
/// around it into a conditional move. Those are losses in loops that run for a turn or two, and in
/// branches that the processor predicts.
#[inline(always)]
pub fn optimization_barrier() {
    // SAFETY: there is no instruction.
    unsafe { core::arch::asm!("", options(nomem, nostack, preserves_flags)) };
}

/// Starts to bring what lies at `address` into the cache. It may be any address.
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    // SAFETY: a prefetch neither faults nor changes anything.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        core::arch::asm!("prefetcht0 [{}]", in(reg) address, options(readonly, nostack, preserves_flags));
        #[cfg(target_arch = "aarch64")]
        core::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(readonly, nostack, preserves_flags));
    }
}
