//! Hints to the Rust compiler about the code that it generates. None of them is an instruction.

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
