//! Variables that need care when they go out of scope: upvalues and to-be-closed slots.
//!
//! The to-be-closed slots of a thread form a list, highest first, which is linked through their spare
//! words.

use super::{Lua, Result};
use crate::dialect::{Lua54, Lua55, since};
use crate::memory::OutOfMemory;
use crate::object::{Event, Frame, FrameFlags, Gc, Label, Slot, Status, Upvalue, Value, Wanted};

impl Lua {
    /// The upvalue for the variable in `slot`. The stack stays put.
    #[inline(always)]
    pub(super) fn capture(self, slot: Slot) -> core::result::Result<Gc<Upvalue>, OutOfMemory> {
        let (mut above, mut next) = (None, self.thread.open_upvalues.get());
        while let Some(upvalue) = next.filter(|upvalue| upvalue.slot() >= slot) {
            if upvalue.slot() == slot {
                return Ok(upvalue);
            }
            (above, next) = (next, upvalue.next_open());
        }
        let upvalue = self.heap().nursery().open_upvalue(slot)?;
        upvalue.set_next_open(next);
        match above {
            Some(above) => above.set_next_open(Some(upvalue)),
            None => self.thread.open_upvalues.set(Some(upvalue)),
        }
        self.heap().track_open_upvalues(self.thread);
        Ok(upvalue)
    }

    /// Closes the upvalues from `level` up.
    #[inline(always)]
    pub(super) fn close_upvalues(self, level: Slot) {
        while let Some(upvalue) =
            self.thread.open_upvalues.get().filter(|upvalue| upvalue.slot() >= level)
        {
            self.thread.open_upvalues.set(upvalue.next_open());
            upvalue.close();
            self.heap().barrier(upvalue, upvalue.slot().get());
        }
    }

    #[inline(always)]
    pub(super) fn has_upvalues_to_close(self, level: Slot) -> bool {
        self.thread.open_upvalues.get().is_some_and(|upvalue| upvalue.slot() >= level)
    }

    /// Whether a slot from `level` up is to be closed.
    #[inline(always)]
    pub(crate) fn has_slots_to_close(self, level: Slot) -> bool {
        let last = self.thread.last_to_close.get();
        last != 0 && self.thread.slot_at(last) >= level
    }

    /// Marks `slot` of the newest frame as to be closed. It is above all that are marked.
    pub(crate) fn mark_slot_to_close(self, slot: Slot) -> Result<()> {
        if !slot.get().is_truthy() {
            return Ok(());
        }
        let frame = self.thread.frame();
        if !self.has_metamethod(slot.get(), Event::Close) {
            let name = self.slot_name(frame, slot.count_from(frame.base()));
            return Err(self.runtime_error(("variable '", name, "' got a non-closable value")));
        }
        if !frame.is_lua() {
            frame.set(FrameFlags::CLOSES);
        }
        self.list_slot_to_close(slot);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn list_slot_to_close(self, slot: Slot) {
        slot.set_spare_word(self.thread.last_to_close.replace(self.thread.position_of(slot)));
    }

    /// What the debug interface calls slot number `index` of `frame`.
    pub(crate) fn slot_name(self, frame: &Frame, index: usize) -> Label {
        let (temporary, native_temporary) = if since(Lua54) {
            (c"(temporary)", c"(C temporary)")
        } else {
            (c"(*temporary)", c"(*temporary)")
        };
        let Some(prototype) = frame.prototype() else {
            return Label::Fixed(native_temporary);
        };
        let name = prototype.local_name(index, prototype.position_of(frame.original_op()));
        name.map_or(Label::Fixed(temporary), |&name| Label::String(name))
    }

    /// Unlists the highest to-be-closed slot from `level` up.
    #[inline(always)]
    pub(super) fn take_slot_to_close(self, level: u32) -> Option<Slot> {
        let last = self.thread.last_to_close.get();
        (last != 0 && last >= level).then(|| {
            let slot = self.thread.slot_at(last);
            self.thread.last_to_close.set(slot.spare_word().min(last - 1));
            slot
        })
    }

    /// Pushes the `__close` of `object` and its arguments, and gives their number.
    #[inline]
    pub(super) fn push_close_call(mut self, object: Value, error: Option<Value>) -> usize {
        let object = self.inspect(object);
        let handler = object.metamethod_or_nil(Event::Close);
        // Before 5.5 nil stands for no error.
        if since(Lua55) && error.is_none() {
            handler.push_call([object]);
            1
        } else {
            handler.push_call([object, object.beside(Value::from(error))]);
            2
        }
    }

    fn call_close_handler(
        self,
        object: Value,
        error: Option<Value>,
        may_yield: bool,
    ) -> Result<()> {
        self.check_interrupt()?;
        let function = self.top_slot();
        let arguments = self.push_close_call(object, error);
        if may_yield {
            self.call_yieldably(function, Wanted::exactly(0))
        } else {
            self.call(arguments, Wanted::exactly(0))
        }
    }

    /// Closes the slots from position `level` up, with no error and no change to the stack.
    pub(crate) fn close_above_top(self, level: u32, may_yield: bool) -> Result<()> {
        while let Some(object) = self.take_slot_to_close(level).map(Slot::get) {
            self.ensure_room(self.top_slot(), 0)?;
            self.call_close_handler(object, None, may_yield)?;
        }
        Ok(())
    }

    /// Closes all variables from position `level` up, whose frames are gone. For an error status,
    /// the error is on top of the stack before and after.
    #[inline]
    pub(super) fn close_abandoned(self, level: u32, status: Status, may_yield: bool) -> Result<()> {
        self.close_upvalues(self.thread.slot_at(level));
        while let Some(slot) = self.take_slot_to_close(level) {
            let error = status.is_error().then(|| self.top_slot().below(1).get());
            self.set_top_slot(slot.above(1));
            self.push_spare(error);
            self.call_close_handler(slot.get(), error, may_yield)?;
        }
        Ok(())
    }
}
