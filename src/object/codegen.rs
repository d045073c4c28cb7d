//! Hints to the Rust compiler and to the processor. None of them changes what the code does.

use super::{Collectable, Gc};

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

/// Gives `actual`, which is slow to load and often equals `guess`. While the processor predicts that
/// it does, the code that follows works with the guess and does not wait for the load.
#[inline(always)]
pub fn guessing<T: Collectable>(actual: Gc<T>, guess: Gc<T>) -> Gc<T> {
    let mut address = actual.as_raw().addr().get();
    // SAFETY: there is no instruction. It only keeps the compiler from seeing that both ways agree.
    unsafe {
        core::arch::asm!("/* {} */", inout(reg) address, options(nomem, nostack, preserves_flags));
    }
    if address == guess.as_raw().addr().get() {
        guess
    } else {
        optimization_barrier();
        actual
    }
}
