//! Hints to the processor's cache.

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
