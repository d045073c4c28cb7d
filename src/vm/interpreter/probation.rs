//! Which functions keep their ops.
//!
//! Ops take four times the memory of the instructions, and much code runs only once. So a function is
//! on *probation* for its first calls. They start at the stand-in, which notes the frame, and when a
//! few more functions have started, the ops are dropped unless that frame is still running them.
//!
//! Invariant: a function with a [`Trial`] has no other frame than the one noted there. One that gets a
//! second frame, has a hot loop, or whose trial a collection has ended, keeps its ops.

use core::cell::Cell;

use crate::memory::{List, Memory};
use crate::object::{Epoch, Gc, Prototype, Thread, Weak};
use crate::vm::Lua;

/// A function keeps its ops from this call on, and so is translated no more often.
const CALLS_TO_PASS: u8 = 4;

/// How many functions may be on probation at a time.
const MOST_TRIALS: usize = 16;

/// So many ops of a state's first functions are kept in any case, since they cost less than the trials.
const UNTRIED_OPS: u16 = 512;

#[derive(Clone, Copy)]
struct Trial {
    prototype: Weak<Prototype>,
    /// Valid as long as the prototype is.
    thread: Gc<Thread>,
    frame: usize,
}

impl Trial {
    /// The function, if it is still on probation and is not running.
    fn finished(self, now: Epoch) -> Option<Gc<Prototype>> {
        let prototype = self.prototype.get(now).filter(|prototype| !prototype.keeps_ops())?;
        let frame = self.thread.frames().get(self.frame).filter(|frame| frame.is_lua());
        frame.is_none_or(|frame| !prototype.has_op(frame.original_op())).then_some(prototype)
    }
}

pub struct Probation {
    trials: List<Option<Trial>>,
    /// The place of the oldest trial.
    oldest: Cell<u8>,
    untried_ops: Cell<u16>,
}

impl Probation {
    pub fn new() -> Self {
        Self { trials: List::new(), oldest: 0.into(), untried_ops: UNTRIED_OPS.into() }
    }

    /// # Safety
    /// `memory` is the state's.
    pub unsafe fn free(&self, memory: &Memory) {
        // SAFETY: the caller's promise.
        unsafe { self.trials.free(memory) };
    }
}

impl Lua {
    /// Precedes a call of `prototype` that has started at the stand-in. Gives the place for its trial,
    /// or none if it is to keep its ops.
    pub(super) fn prepare_trial(self, prototype: Gc<Prototype>) -> Option<usize> {
        let (probation, now) = (&self.shared().probation, self.heap().epoch());
        prototype.early_calls.update(|calls| calls.saturating_add(1));
        if let Some(rest) =
            usize::from(probation.untried_ops.get()).checked_sub(prototype.op_count())
        {
            probation.untried_ops.set(rest as u16);
            return None;
        }
        if prototype.early_calls.get() >= if self.compiles_eagerly() { 2 } else { CALLS_TO_PASS } {
            return None;
        }
        if prototype.first_op().is_none() {
            return self.end_oldest_trial();
        }
        probation.trials.iter().position(|trial| {
            trial.is_some_and(|trial| {
                trial.prototype.get(now) == Some(prototype) && trial.finished(now).is_some()
            })
        })
    }

    /// Gives a place that is free, or has been freed.
    fn end_oldest_trial(self) -> Option<usize> {
        let (Probation { trials, oldest, .. }, memory) = (&self.shared().probation, self.memory());
        if trials.is_empty() {
            // SAFETY: it is the state's list, and this starts no collection.
            let make_room = || unsafe { trials.set_capacity(memory, MOST_TRIALS) };
            memory.without_reclaimer(make_room).ok()?;
            (0..MOST_TRIALS).for_each(|_| trials.push(None));
        }
        let now = self.heap().epoch();
        (0..MOST_TRIALS).find_map(|_| {
            let place = usize::from(oldest.replace((oldest.get() + 1) % MOST_TRIALS as u8));
            let trial = trials.get(place);
            let is_pending =
                |trial: &Trial| trial.prototype.get(now).is_some_and(|it| !it.keeps_ops());
            if let Some(trial) = trial.filter(is_pending) {
                // SAFETY: the module's invariant, and calls still start at the stand-in.
                unsafe { trial.finished(now)?.drop_ops(memory) };
            }
            trials.set(place, None);
            Some(place)
        })
    }

    /// Notes at `place` that the newest frame is about to run the ops of `prototype`.
    pub(super) fn start_trial(self, prototype: Gc<Prototype>, place: usize) {
        let (thread, prototype) = (self.thread, Weak::new(prototype, self.heap().epoch()));
        let trial = Trial { prototype, thread, frame: thread.frame_index() };
        self.shared().probation.trials.set(place, Some(trial));
    }
}
