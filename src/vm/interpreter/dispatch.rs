//! Which table of handlers a thread runs with.
//!
//! A state has an *entry* for each way in which a thread can be watched, and each thread points to
//! one of them. An entry holds the table for its threads, or the tracing table during an interrupt.
//! So a hook slows down no other thread, and an interrupt reaches whichever one is running.

use core::ptr;
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};

use super::tables::{CALLS, COUNTING, FAST, Handlers, STEPPING, TRACING};
use crate::vm::{HookMask, Lua};

type Entry = AtomicPtr<Handlers>;

const fn entry(handlers: &'static Handlers) -> Entry {
    AtomicPtr::new(ptr::from_ref(handlers).cast_mut())
}

/// What the hook of a thread needs to see.
#[derive(Clone, Copy)]
enum Interest {
    Nothing,
    Calls,
    Count,
    /// Lines, or a count together with anything else.
    Steps,
}

/// The table for each [`Interest`].
static TABLES: [&Handlers; 4] = [&FAST, &CALLS, &COUNTING, &STEPPING];

impl From<HookMask> for Interest {
    fn from(mask: HookMask) -> Self {
        if mask.is_empty() {
            Self::Nothing
        } else if mask == HookMask::COUNT {
            Self::Count
        } else if mask.intersects(HookMask::COUNT | HookMask::LINE) {
            Self::Steps
        } else {
            Self::Calls
        }
    }
}

/// The entry of a thread whose count must start afresh. Only the interpreter touches a countdown,
/// so that a signal handler cannot come between its load and its store.
static RESTARTING: Entry = entry(&TRACING);

pub struct Dispatch([Entry; 4]);

impl Dispatch {
    pub fn new() -> Self {
        Self(TABLES.map(entry))
    }

    fn address_for(&self, interest: Interest) -> *mut () {
        ptr::from_ref(&self.0[interest as usize]).cast_mut().cast()
    }

    /// Sends the next op of every thread to the tracer. The first entry changes last, so if any stays
    /// changed after [`Lua::stop_tracing_all`], that one does too.
    pub fn start_tracing_all(&self) {
        for entry in self.0.iter().rev() {
            entry.store((&raw const TRACING).cast_mut(), SeqCst);
        }
    }

    #[inline(always)]
    pub(super) fn is_tracing_all(&self) -> bool {
        ptr::eq(self.0[0].load(Relaxed), &TRACING)
    }
}

fn restarting() -> *mut () {
    (&raw const RESTARTING).cast_mut().cast()
}

impl Lua {
    /// The table that this thread should run with now.
    #[inline(always)]
    pub(super) fn handlers(self) -> &'static Handlers {
        // SAFETY: a thread has an entry before it runs: a static one, or one of its state, which
        // outlives it. Entries hold only the addresses of statics.
        unsafe { &*(*self.thread.dispatch.load(Relaxed).cast::<Entry>()).load(Relaxed) }
    }

    /// Follows a change of the hook. It may be called from a signal handler.
    pub(in crate::vm) fn choose_handlers(self, mask: HookMask) {
        let counts = mask.contains(HookMask::COUNT);
        let entry =
            if counts { restarting() } else { self.shared().dispatch.address_for(mask.into()) };
        self.thread.dispatch.store(entry, Release);
    }

    /// Starts the count of a hook that has been set since the last op.
    #[inline(always)]
    pub(super) fn restart_count_if_due(self) {
        if self.thread.dispatch.load(Relaxed) == restarting() {
            self.restart_count();
        }
    }

    /// The interim entry tells whether the hook has changed again while this was reading it.
    #[cold]
    fn restart_count(self) {
        static INTERIM: Entry = entry(&TRACING);
        let (own, interim) = (&self.thread.dispatch, (&raw const INTERIM).cast_mut().cast());
        own.swap(interim, Acquire);
        self.thread.hook.countdown.set(self.hook_period());
        let chosen = self.shared().dispatch.address_for(self.hook_mask().into());
        let _ = own.compare_exchange(interim, chosen, Relaxed, Relaxed);
    }

    /// Gives each entry its own table back, once the interrupt is over.
    #[cold]
    pub(super) fn stop_tracing_all(self) {
        let dispatch = &self.shared().dispatch;
        for (entry, table) in dispatch.0.iter().zip(TABLES) {
            entry.store(ptr::from_ref(table).cast_mut(), SeqCst);
        }
        // Whoever interrupts meanwhile sets the flag before it changes the entries.
        if self.interrupt_flag().load(SeqCst) {
            dispatch.start_tracing_all();
        }
    }
}
