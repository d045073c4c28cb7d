//! Pushing values and frames, and making room for them.

use super::{Lua, Result, Unanchored};
use crate::object::{Frame, MOST_SLOTS, Slot, Value};

/// Slots granted past the limit, so that a message handler can deal with the overflow.
const SLOTS_FOR_OVERFLOW: usize = 200;

impl Lua {
    #[inline(always)]
    pub(crate) fn top_slot(self) -> Slot {
        self.thread.top.get()
    }

    #[inline(always)]
    pub(crate) fn set_top_slot(self, top: Slot) {
        self.thread.top.set(top);
    }

    /// Pushes a value. A host that pushes more than it reserved gets a larger stack, where the
    /// reference would overwrite its heap.
    #[inline(always)]
    pub fn push(self, value: impl Into<Value>) {
        self.push_spare(value);
        self.keep_spare_slots_free();
    }

    /// Grows the stack if values lie in its spare slots. No object is freed, so a push may come
    /// between the reading of a value and its anchoring.
    #[inline(always)]
    pub(super) fn keep_spare_slots_free(self) {
        if self.top_slot() > self.thread.room_end() {
            self.recover_from_overrun();
        }
    }

    /// Pushes a value for which there is room, if only in the spare slots. The stack stays put.
    #[inline(always)]
    pub(crate) fn push_spare(self, value: impl Into<Value>) {
        let top = self.top_slot();
        top.set(value);
        self.set_top_slot(top.above(1));
    }

    #[cold]
    #[inline(never)]
    fn recover_from_overrun(self) {
        if self.has_room_once_awake(self.top_slot(), 0) {
            return;
        }
        let needed = self.thread.position_of(self.top_slot()) as usize + 1;
        let grow = || {
            if needed > MOST_SLOTS {
                self.grow_stack(self.top_slot(), 1)?;
            }
            let (memory, size) = (self.memory(), self.grown_size(needed));
            self.allocated(memory.without_reclaimer(|| self.thread.resize_stack(memory, size)))
        };
        // SAFETY: the error is new. Only a host pushes more than it reserved, and it expects a jump.
        unsafe { self.unwrap_or_raise(grow()) };
    }

    /// Removes the top value.
    #[inline(always)]
    pub fn pop(&mut self) -> Unanchored<'_> {
        self.discard(1);
        self.inspect(self.top_slot().get())
    }

    /// Pops a value into `slot`.
    #[inline(always)]
    pub(crate) fn pop_to(self, slot: Slot) {
        self.discard(1);
        slot.set(self.top_slot().get());
    }

    /// Removes the top `count` values, none of which is to be closed.
    #[inline(always)]
    pub fn discard(self, count: usize) {
        self.set_top_slot(self.top_slot().below(count));
    }

    /// Whether the stack has `bytes` from `start` up.
    #[inline(always)]
    pub(crate) fn has_room(self, start: Slot, bytes: usize) -> bool {
        start.address() + bytes <= self.thread.room_end().address()
    }

    /// Makes sure that there are `count` slots from `start` up, and gives `start`'s new place.
    #[inline(always)]
    pub(crate) fn ensure_room(self, start: Slot, count: usize) -> Result<Slot> {
        if self.has_room(start, count * Slot::SIZE) {
            Ok(start)
        } else {
            self.grow_stack(start, count)
        }
    }

    #[cold]
    #[inline(never)]
    fn grow_stack(self, start: Slot, count: usize) -> Result<Slot> {
        if self.has_room_once_awake(start, count) {
            return Ok(start);
        }
        let position = self.thread.position_of(start);
        let needed = position as usize + count;
        if self.thread.stack_size() > MOST_SLOTS {
            self.set_top_slot(self.top_slot().min(self.thread.stack_end()));
            return Err(self.error_in_error_handling());
        }
        if needed > MOST_SLOTS {
            self.allocated(
                self.thread.resize_stack(self.memory(), MOST_SLOTS + SLOTS_FOR_OVERFLOW),
            )?;
            return Err(self.runtime_error("stack overflow"));
        }
        self.allocated(self.thread.resize_stack(self.memory(), self.grown_size(needed)))?;
        Ok(self.thread.slot_at(position))
    }

    /// A stack that seems to lack `count` slots from `start` up may only be sealed.
    #[inline(always)]
    fn has_room_once_awake(self, start: Slot, count: usize) -> bool {
        self.thread.is_sealed() && {
            self.heap().wake(self.thread);
            self.has_room(start, count * Slot::SIZE)
        }
    }

    /// Precedes a change to the thread that neither pushes nor makes room, unless a call is under way
    /// on it.
    #[inline(always)]
    pub fn awake(self) -> Self {
        self.heap().thread_barrier(self.thread);
        self
    }

    fn grown_size(self, needed: usize) -> usize {
        (2 * self.thread.stack_size()).clamp(needed, MOST_SLOTS)
    }

    /// Reserves `count` more slots for the current frame, or says that it cannot: `lua_checkstack`.
    #[inline]
    pub fn reserve(self, count: usize) -> bool {
        if count > MOST_SLOTS || !self.make_room(count) {
            return false;
        }
        let frame = self.thread.frame();
        if frame.is_lua() {
            self.thread.keep_room(count);
        } else {
            let needed = self.top_slot().count_from(frame.base()) + count;
            frame.native().room.update(|room| room.max(needed as u32));
        }
        true
    }

    /// As [`Lua::reserve`], but only until the next safe point.
    #[inline(always)]
    pub fn make_room(self, count: usize) -> bool {
        self.has_room(self.top_slot(), count * Slot::SIZE) || self.try_to_grow(count)
    }

    #[cold]
    fn try_to_grow(self, count: usize) -> bool {
        if self.has_room_once_awake(self.top_slot(), count) {
            return true;
        }
        let needed = self.thread.position_of(self.top_slot()) as usize + count;
        needed <= MOST_SLOTS
            && self.thread.resize_stack(self.memory(), self.grown_size(needed)).is_ok()
    }

    /// Adds a frame for the caller to fill in. The stack stays put.
    #[inline(always)]
    pub(super) fn push_frame(&self) -> Result<&Frame> {
        self.thread.push_frame().map_or_else(|| self.grow_and_push_frame(), Ok)
    }

    #[cold]
    #[inline(never)]
    fn grow_and_push_frame(&self) -> Result<&Frame> {
        self.allocated(self.thread.resize_frames(self.memory(), 2 * self.thread.frame_capacity()))?;
        self.push_frame()
    }

    /// Raises `top` above the registers, if the newest frame is a Lua one.
    #[inline]
    pub(super) fn cover_registers(self) {
        let frame = self.thread.frame();
        if frame.is_lua() {
            self.set_top_slot(self.top_slot().max(frame.limit()));
        }
    }
}
