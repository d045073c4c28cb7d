//! Safe points: where the collector takes its steps, and finalizers are called.

use core::ffi::CStr;
use core::sync::atomic::Ordering;

use super::{Lua, Result};
use crate::dialect::DIALECT;
use crate::dialect::runtime::FinalizerError;
use crate::gc::Mode;
use crate::object::{Event, FrameFlags, Slot, Status, Value, Wanted};

/// How much of a step's budget one finalizer uses up.
const FINALIZER_COST: usize = 32;

impl Lua {
    /// A safe point. `top` is above every live value, and any stack may move.
    #[inline(always)]
    pub fn collect_if_due(self) -> Result<()> {
        if self.heap().is_step_due() { self.collect_on_schedule() } else { Ok(()) }
    }

    /// Ends an instruction that made an object for `register`: a safe point, and then `steps` ops on.
    #[inline(always)]
    pub(super) fn finish_creation(self, register: Slot, steps: usize) -> Result<()> {
        if self.heap().is_step_due() {
            self.collect_below(register.above(1))?;
        }
        Self::advance(self.thread.frame(), steps);
        Ok(())
    }

    #[cold]
    fn collect_below(self, end: Slot) -> Result<()> {
        let is_highest = DIALECT.runtime.creates_in_highest_register;
        self.set_top_slot(if is_highest { end } else { self.thread.frame().limit() });
        self.collect_on_schedule()
    }

    #[cold]
    #[inline(never)]
    fn collect_on_schedule(self) -> Result<()> {
        let heap = self.heap();
        if self.shared().is_collector_stopped.get() || self.is_collector_busy() {
            heap.memory.set_credit(heap.step_bytes() as isize);
        } else if heap.memory.credit() < 0 {
            self.collect_step(heap.step_bytes())?;
        } else {
            self.call_finalizers(usize::MAX)?;
            heap.blacken_for_stress();
        }
        Ok(())
    }

    /// Whether a finalizer is running, or the state is closing. No step is taken then.
    pub fn is_collector_busy(self) -> bool {
        self.shared().is_finalizing.get() || self.shared().is_closing.get()
    }

    /// Takes a step that pays for `bytes`, and calls some finalizers. Says whether a cycle ended.
    pub(crate) fn collect_step(self, bytes: usize) -> Result<bool> {
        let heap = self.heap();
        let budget = heap.budget_for(bytes);
        let is_incremental = heap.settings.mode() == Mode::Incremental;
        let finalizers = if is_incremental { budget / FINALIZER_COST + 1 } else { usize::MAX };
        let has_ended = heap.step(budget);
        if !heap.has_due_finalizers() {
            return Ok(has_ended);
        }
        self.call_finalizers(finalizers)?;
        Ok(heap.end_cycle_if_finalized() || has_ended)
    }

    /// Collects everything that is unreachable, and calls its finalizers after those that were due.
    pub(crate) fn collect_all(self) -> Result<()> {
        self.call_finalizers(usize::MAX)?;
        self.heap().collect_all();
        self.call_finalizers(usize::MAX)
    }

    /// An interrupt would cut finalizers short, so they wait until it is cleared.
    pub(crate) fn call_finalizers(self, most: usize) -> Result<()> {
        for _ in 0..most {
            if self.interrupt_flag().load(Ordering::Relaxed) {
                break;
            }
            let Some(object) = self.heap().take_due() else { break };
            let status = self.finalize(object.into())?;
            if status.is_error() {
                self.report_finalizer_error(status)?;
            }
        }
        Ok(())
    }

    /// Calls the finalizers of all objects, dead or not, since the state is closing.
    pub(super) fn finalize_all(self) {
        self.shared().is_closing.set(true);
        for _ in 0..2 {
            while let Some(object) = self.heap().take_due() {
                if self.finalize(object.into()).is_ok_and(Status::is_error) {
                    self.warn_of_finalizer_error();
                }
            }
            self.heap().make_all_due();
        }
    }

    /// Calls the finalizer of `object`. If it fails, its error is left on the stack.
    fn finalize(self, object: Value) -> Result<Status> {
        let handler = self.metamethod(object, Event::Finalize);
        let is_strict = DIALECT.runtime.finalizer_error != FinalizerError::IsWrapped;
        let Some(handler) = handler.filter(|handler| is_strict || handler.is_function()) else {
            return Ok(Status::Ok);
        };
        self.push_spare(handler);
        self.push_spare(object);
        let was_finalizing = self.shared().is_finalizing.replace(true);
        let allowed_hooks = self.thread.allows_hooks.replace(false);
        // A host may allocate on a suspended thread, and must not find it resumed.
        let own_status = self.thread.status.replace(Status::Ok);
        self.thread.frame().set(FrameFlags::FINALIZING);
        let status = self.call_protected(1, Wanted::exactly(0), 0);
        if status.is_ok() {
            self.thread.frame().clear(FrameFlags::FINALIZING);
        }
        self.thread.status.set(own_status);
        self.thread.allows_hooks.set(allowed_hooks);
        self.shared().is_finalizing.set(was_finalizing);
        status
    }

    #[cold]
    fn report_finalizer_error(self, status: Status) -> Result<()> {
        match DIALECT.runtime.finalizer_error {
            FinalizerError::Warns => {
                self.warn_of_finalizer_error();
                Ok(())
            }
            // An interrupt keeps its own status, and reaches no message handler.
            _ if self.interrupt_flag().load(Ordering::Relaxed) => Err(self.unwind(status)),
            FinalizerError::IsWrapped if status == Status::Runtime => {
                let text = self
                    .top_slot()
                    .below(1)
                    .get()
                    .as_string()
                    .map_or(c"no message", |text| text.c_str());
                Err(self.unwind_with(Status::Finalizer, &("error in __gc metamethod (", text, ")")))
            }
            FinalizerError::Propagates if status == Status::Runtime => Err(self.throw()),
            _ => Err(self.unwind(status)),
        }
    }

    /// Pops the error.
    fn warn_of_finalizer_error(self) {
        let error = self.top_slot().below(1).get().as_string();
        let text = error.map_or(c"error object is not a string", |text| text.c_str());
        [c"error in ", c"__gc", c" (", text].into_iter().for_each(|piece| self.warn(piece, true));
        self.warn(c")", false);
        self.pop();
    }

    /// `lua_warning`.
    pub fn warn(self, piece: &CStr, is_continued: bool) {
        if let Some((function, context)) = self.shared().warning.get() {
            // SAFETY: the host gave us this function to call with this context.
            unsafe { function(context, piece.as_ptr(), is_continued.into()) };
        }
    }
}
