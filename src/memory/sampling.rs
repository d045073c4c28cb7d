//! Samples of allocations, for `perigee profile --alloc`.
//!
//! Only the slow paths look at the [`Mailbox`]. While a profiler has turned that on, a thread that has
//! allocated enough waits there until the profiler has read its stack. If none comes, it turns the
//! mailbox off and goes on.

use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};

use super::Memory;
use crate::description::{FORMAT, Mailbox};
use crate::sys::process::{nap, thread_id};

/// A thread gives up on the profiler after a tenth of a second or more.
const NAP_MICROSECONDS: u32 = 50;
const MOST_NAPS: u32 = 2000;

static MAILBOX: Mailbox = Mailbox {
    magic: Mailbox::MAGIC,
    format: FORMAT,
    interval: AtomicU64::new(0),
    request: AtomicU64::new(0),
};

#[inline(always)]
pub(super) fn is_sampling() -> bool {
    MAILBOX.interval.load(Relaxed) != 0
}

impl Memory {
    /// Precedes the allocation of so many bytes.
    #[inline(always)]
    pub(super) fn offer_for_sampling(&self, bytes: usize) {
        if is_sampling() {
            self.count_for_sampling(bytes);
        }
    }

    #[cold]
    #[inline(never)]
    fn count_for_sampling(&self, bytes: usize) {
        if !self.is_sampled {
            return;
        }
        self.unsampled.update(|sum| sum.saturating_add(bytes));
        let bytes = (self.unsampled.get() as u64).min((1 << Mailbox::BYTE_BITS) - 1);
        if bytes < MAILBOX.interval.load(Relaxed) {
            return;
        }
        let request = u64::from(thread_id()) << Mailbox::BYTE_BITS | bytes;
        // While another thread has the mailbox, the bytes go towards a later sample.
        if MAILBOX.request.compare_exchange(0, request, SeqCst, Relaxed).is_err() {
            return;
        }
        self.unsampled.set(0);
        for _ in 0..MOST_NAPS {
            nap(NAP_MICROSECONDS);
            if MAILBOX.request.load(SeqCst) != request {
                return;
            }
        }
        MAILBOX.interval.store(0, SeqCst);
        MAILBOX.request.store(0, SeqCst);
    }
}
