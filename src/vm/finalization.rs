//! Calling the finalizers that the collector has found due.

use core::ffi::CStr;

use super::depth::weighed;
use super::{DEEPEST_NESTING, Lua, Result, Unanchored};
use crate::dialect::runtime::FinalizerError;
use crate::dialect::{DIALECT, Lua52, before};
use crate::object::{Event, FrameFlags, MOST_SLOTS, NATIVE_SLOTS, Object, Status, Value, Wanted};

/// A finalizer waits unless it is this far from the limits of nesting and of the stack.
const NESTING_FOR_FINALIZER: u16 = 8;
const SLOTS_FOR_FINALIZER: usize = 1000;

/// A finalizer and its argument.
const CALL_SLOTS: usize = 2;

impl Lua {
    /// Has a table or userdata finalized, unless the state is closing: that might never end.
    #[inline]
    pub(crate) fn arrange_finalization(self, object: Object) {
        if self.shared().is_closing.get() {
            object.replace_finalizable(true);
        } else {
            self.heap().arrange_finalization(object);
        }
    }

    /// Whether a finalizer is running, on any thread.
    pub fn is_finalizing(self) -> bool {
        self.shared().running_finalizers.get() > 0
    }

    /// Calls up to `most` due finalizers, or with no limit all. Says whether the rest must wait, because an interrupt or
    /// an overflow would cut them short.
    pub(crate) fn call_finalizers(self, most: usize) -> Result<bool> {
        for _ in 0..most {
            let heap = self.heap();
            if !heap.has_due_finalizers() || most < usize::MAX && !heap.is_due_object_near() {
                break;
            }
            if self.is_interrupted() || !self.make_room_for_finalizer() {
                return Ok(true);
            }
            let Some(object) = self.heap().take_due() else { break };
            let propagates = DIALECT.runtime.finalizer_error == FinalizerError::Propagates;
            let message_handler = if propagates { self.thread.message_handler.get() } else { 0 };
            let status = self.finalize(object.into(), message_handler);
            if status.is_error() {
                self.report_finalizer_error(status)?;
            }
        }
        Ok(false)
    }

    /// Says whether the next finalizer can at least be entered.
    #[inline]
    fn make_room_for_finalizer(self) -> bool {
        let thread = self.thread;
        let is_near_limit = weighed(self.depth()) + NESTING_FOR_FINALIZER >= DEEPEST_NESTING
            || thread.position_of(self.top_slot()) as usize + SLOTS_FOR_FINALIZER >= MOST_SLOTS;
        if is_near_limit {
            // Finalizers that collect without end must meet the overflow, which is what stops them.
            return self.is_finalizing();
        }
        let frames = thread.frame_capacity();
        (thread.frame_index() + 1 < frames
            || thread.resize_frames(self.memory(), 2 * frames).is_ok())
            && (self.make_room(CALL_SLOTS + NATIVE_SLOTS) || self.has_room_for_small_finalizer())
    }

    /// With no memory for a larger stack, a Lua function may still fit in this one.
    #[cold]
    fn has_room_for_small_finalizer(mut self) -> bool {
        let object = self.heap().next_due();
        let handler = object.and_then(|object| self.metamethod(object.into(), Event::Finalize));
        let slots = handler.map_or(Some(0), Unanchored::frame_slots);
        slots.is_some_and(|slots| self.make_room(CALL_SLOTS + slots))
    }

    /// Calls the finalizers of all objects, dead or not, since the state is closing.
    pub(super) fn finalize_all(self) {
        self.shared().is_closing.set(true);
        self.finalize_due_regardless();
        self.heap().make_all_due();
        self.finalize_due_regardless();
    }

    /// Under an interrupt it skips the finalizers with which a script could still spend time.
    fn finalize_due_regardless(mut self) {
        while let Some(object) = self.heap().take_due() {
            let is_wanted = !self.is_interrupted()
                || self
                    .metamethod(object.into(), Event::Finalize)
                    .is_some_and(Unanchored::may_release_resource);
            if is_wanted && self.finalize(object.into(), 0).is_error() {
                self.warn_of_finalizer_error();
            }
        }
    }

    /// Calls the finalizer of `object`. If it fails, its error is left on the stack.
    fn finalize(mut self, object: Value, message_handler: u32) -> Status {
        let handler = self.metamethod(object, Event::Finalize);
        let is_strict = DIALECT.runtime.finalizer_error != FinalizerError::IsWrapped;
        let Some(handler) = handler.filter(|handler| is_strict || handler.is_function()) else {
            return Status::Ok;
        };
        handler.push_spare();
        self.push_spare(object);
        let running = &self.shared().running_finalizers;
        running.set(running.get() + 1);
        if before(Lua52) {
            self.shared().bytes_before_finalizer.set(self.memory().in_use());
        }
        let allowed_hooks = self.thread.calls.allows_hooks();
        self.thread.calls.set_allows_hooks(false);
        // A host may allocate on a suspended thread, and must not find it resumed.
        let own_status = self.thread.status.replace(Status::Ok);
        self.thread.frame().set(FrameFlags::FINALIZING);
        let status = self.try_call(1, Wanted::exactly(0), message_handler);
        self.thread.frame().clear(FrameFlags::FINALIZING);
        self.thread.status.set(own_status);
        self.thread.calls.set_allows_hooks(allowed_hooks);
        running.set(running.get() - 1);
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
            _ if self.is_interrupted() => Err(self.unwind(status)),
            FinalizerError::IsWrapped if status == Status::Runtime => {
                let error = self.top_slot().below(1).get();
                let text = error.as_c_str().unwrap_or(c"no message");
                Err(self.unwind_with(Status::Finalizer, &("error in __gc metamethod (", text, ")")))
            }
            _ => Err(self.unwind(status)),
        }
    }

    /// Pops the error.
    fn warn_of_finalizer_error(self) {
        let error = self.top_slot().below(1).get();
        let text = error.as_c_str().unwrap_or(c"error object is not a string");
        [c"error in ", c"__gc", c" (", text].into_iter().for_each(|piece| self.warn(piece, true));
        self.warn(c")", false);
        self.discard(1);
    }

    /// `lua_warning`.
    pub fn warn(self, piece: &CStr, is_continued: bool) {
        if let Some((function, context)) = self.shared().warning.get() {
            // SAFETY: the host gave us this function to call with this context.
            unsafe { function(context, piece.as_ptr(), is_continued.into()) };
        }
    }
}
