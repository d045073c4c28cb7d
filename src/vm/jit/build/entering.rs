//! Making a call: by inlining the function, by jumping to it, or by a delegate.

use super::frames::{Caller, Frame, Purpose};
use super::merging::Stage;
use super::{Builder, Position, Step, Stop};
use crate::backend::{IntegerOperator, NodeId, Relation, Temperature, Version, Width};
use crate::dialect::DIALECT;
use crate::object::offsets::{closure, frame, prototype, thread};
use crate::object::{FrameFlags, Gc, Prototype, Slot};
use crate::vm::jit::delegates;
use crate::vm::jit::known::Aspect;
use crate::vm::jit::registry::profile_index;
use crate::vm::jit::snapshot::Top;
use crate::vm::routines::Epilogue;

use super::callees::Callee;

impl Builder<'_> {
    /// Where the registers of `prototype` start, once it has set any extra arguments aside.
    fn base_for(prototype: Gc<Prototype>, function: usize, count: usize) -> usize {
        function
            + 1
            + if prototype.is_vararg() { count.max(prototype.parameters.into()) + 1 } else { 0 }
    }

    /// The prototype of `callee`, if its call is to be inlined.
    pub(super) fn inlinable(
        &mut self,
        callee: Callee,
        caller: &Caller,
        count: usize,
    ) -> Option<Gc<Prototype>> {
        let Callee::Lua(Some(prototype)) = callee else { return None };
        let end = Self::base_for(prototype, caller.function(), count)
            + prototype.frame_bytes() / Slot::SIZE;
        (count < u8::MAX.into()
            && self.can_inline(prototype)
            && self.has_frames_for(caller)
            && self.claim_slots(end))
        .then_some(prototype)
    }

    /// Precedes changes to the slots of a call, after which no object could be made. It may leave too few
    /// nodes for inlining, and so counts on none.
    pub(super) fn make_objects_unless_inlined(
        &mut self,
        callee: Callee,
        caller: &Caller,
        count: usize,
    ) -> Step {
        let is_safe = self
            .inlinable(callee, caller, count)
            .is_some_and(|it| self.has_room_for(it.code().len() + count + 8));
        if is_safe { Ok(()) } else { self.make_all_objects() }
    }

    /// Calls the function for `caller`, with `count` arguments or those up to the open top.
    pub(super) fn call(&mut self, callee: Callee, caller: Caller, count: Option<usize>) -> Step {
        match (callee, count, count.and_then(|count| self.inlinable(callee, &caller, count))) {
            (_, Some(count), Some(prototype)) => self.inline(prototype, caller, count),
            (Callee::Lua(prototype), Some(count), None) => {
                self.jump_to_lua(prototype, caller, count)
            }
            _ => {
                let (function, temperature) = (caller.function(), self.graph.temperature());
                let end = count.map_or_else(|| self.live_end(), |count| function + 1 + count);
                self.state.ledger.top = if count.is_some() {
                    self.keep_top_for_exits(end)?
                } else {
                    self.state.ledger.top
                };
                let site = self.depart(end, [1, 2], None)?;
                if caller.purpose.is_nested() {
                    self.add_nested_calls(1)?;
                }
                self.delegate_call(&caller, count)?;
                self.await_results(site, &caller, temperature)
            }
        }
    }

    /// Stores the slots below `end` while an exit can still tell the top, and gives the top for after that.
    fn keep_top_for_exits(&mut self, end: usize) -> Step<Top> {
        self.store_slots(0..end).map(|()| Top::Closed)
    }

    fn delegate_call(&mut self, caller: &Caller, count: Option<usize>) -> Step {
        let end = match count {
            Some(count) => self.pointer_to(caller.function() + 1 + count)?,
            None => self.open_top()?,
        };
        let arguments = [
            self.pointer_to(caller.function())?,
            end,
            self.graph.word(caller.record().into_word())?,
        ];
        self.delegate(delegates::caller_for(caller.record().destination), &arguments)
    }

    /// Adds the code that goes on once a call has returned to `site`.
    fn await_results(&mut self, site: usize, caller: &Caller, temperature: Temperature) -> Step {
        self.forget_for_departure(caller.results..usize::MAX);
        let (pc, mut top) = (self.at.pc, Top::Closed);
        match caller.purpose {
            Purpose::Call(None) => top = Top::Beyond(caller.results as u16),
            Purpose::Register(register) => {
                self.forget_slots(self.slot_of(register)..self.slot_of(register) + 1)
            }
            Purpose::Test(_) => self.continue_at((site, 2), pc + 2, top, temperature)?,
            _ => {}
        }
        self.continue_at((site, 1), pc + 1, top, temperature).and(Err(Stop::PathEnded))
    }

    /// Pushes the frame of a Lua function, and goes to its entry.
    pub(super) fn jump_to_lua(
        &mut self,
        prototype: Option<Gc<Prototype>>,
        caller: Caller,
        count: usize,
    ) -> Step {
        let (base, temperature) = (caller.function() + 1, self.graph.temperature());
        let known = prototype.filter(|it| self.claim_slots(base + it.frame_bytes() / Slot::SIZE));
        let (end, nil) =
            (base + count.max(known.map_or(0, |it| it.parameters.into())), self.nil()?);
        (base + count..end).try_for_each(|slot| self.place(slot, nil))?;
        self.state.ledger.top = self.keep_top_for_exits(end)?;
        let (closure, shape) =
            (self.term_in(base - 1)?.payload, self.shape_for(&caller, base, count));
        let site = self.depart(end, [1, 2], Some(shape))?;
        let base = self.pointer_to(base)?;
        let address = match known {
            Some(known) => self.object_constant(known.erase())?,
            None => self.prototype_with_room(closure, base, count, |this| {
                // The frame is pushed again by the routine, which makes room and clears parameters.
                let newest = this.newest_frame()?;
                this.set_newest_frame(newest.at(-frame::SIZE))?;
                this.delegate_call(&caller, Some(count))
            })?,
        };
        let entry = self.fetch(Width::U64, address.at(prototype::ENTRY))?;
        self.dispatch(entry, base)?;
        self.await_results(site, &caller, temperature)
    }

    /// The prototype of `closure`, if it has room at `base` and `count` arguments are enough for it. Else the
    /// code goes on with `otherwise`, which ends its block.
    fn prototype_with_room(
        &mut self,
        closure: NodeId,
        base: NodeId,
        count: usize,
        otherwise: impl FnOnce(&mut Self) -> Step,
    ) -> Step<NodeId> {
        let (address, unusual) = (
            self.load_fixed(Width::U64, closure.at(closure::PROTOTYPE))?,
            self.graph.new_block(Temperature::Cold)?,
        );
        let parameters = self.fetch(Width::U8, address.at(prototype::PARAMETERS))?;
        let has_enough = self.graph.compare(
            Relation::Below,
            parameters,
            (count as i64 + 1).min(u8::MAX.into()),
        )?;
        self.jump_if(!has_enough, unusual)?;
        let bytes = self.fetch(Width::U16, address.at(prototype::FRAME_BYTES))?;
        let end = self.graph.integer(IntegerOperator::Add, bytes, base)?;
        let room_end =
            self.graph.load(Width::U64, NodeId::THREAD.at(thread::ROOM_END), Version::VOLATILE)?;
        self.jump_if(Relation::Below.of(room_end, end), unusual)?;
        let usual = self.graph.current();
        self.graph.enter(unusual)?;
        otherwise(self)?;
        Ok(self.graph.enter(usual).map(|()| address)?)
    }

    /// Gives the frame of the compiled function to the Lua function in the first of `slots`.
    pub(super) fn replace_root(
        &mut self,
        slots: core::ops::Range<usize>,
        prototype: Option<Gc<Prototype>>,
        epilogue: Epilogue,
    ) -> Step {
        let (count, own) = (slots.len() - 1, *self.frame());
        let Some(known) = prototype
            .filter(|it| self.claim_slots(1 + it.frame_bytes() / Slot::SIZE))
            .map(Some)
            .or(prototype.is_none().then_some(None))
        else {
            return self.generally();
        };
        if own.prototype.is_vararg() || count > 16 {
            return self.generally();
        }
        self.make_objects_among(slots.clone())?;
        self.account_for_spared_objects()?;
        let closure = self.term_in(slots.start)?.payload;
        let address = match known {
            Some(known) => self.object_constant(known.erase())?,
            None => {
                let (at, state) = (self.at, self.state.copy()?);
                self.prototype_with_room(closure, NodeId::BASE, count, |this| {
                    this.add_edge(at, Stage::General, this.graph.current(), state)
                })?
            }
        };
        if epilogue.closes() {
            self.close_upvalues(own.base, slots.clone())?;
        }
        let (mut values, nil) = (self.items(), self.nil()?);
        for slot in slots {
            values.push(self.term_in(slot)?)?;
        }
        values
            .resize(values.len().max(1 + known.map_or(0, |it| usize::from(it.parameters))), nil)?;
        (0..).zip(values.iter()).try_for_each(|(slot, &value)| self.place(slot, value))?;
        self.store_slots(0..values.len())?;
        self.count_instructions_down_to(0)?;

        let newest = self.newest_frame()?;
        // A return loads the whole record, and would stall on a store of a part of it.
        let flags = self.fetch(Width::U32, newest.at(frame::RECORD))?;
        let tail = i64::from(FrameFlags::TAIL.bits()) << (8 * (frame::FLAGS - frame::RECORD));
        if DIALECT.runtime.shows_tail_calls_as_levels {
            // The count of replaced calls is valid only if the flag is set already.
            let (flag, earlier) = (
                self.graph.integer_with(IntegerOperator::And, flags, tail)?,
                self.fetch(Width::U64, newest.at(frame::REPLACED_CALLS))?,
            );
            let factor = self.graph.integer_with(IntegerOperator::Minimum, flag, 1)?;
            let earlier = self.graph.integer(IntegerOperator::Multiply, earlier, factor)?;
            let replaced = self.graph.add(earlier, 1)?;
            self.put(Width::U64, newest.at(frame::REPLACED_CALLS), replaced)?;
        }
        let flags = self.graph.integer_with(IntegerOperator::Or, flags, tail)?;
        self.put(Width::U32, newest.at(frame::RECORD), flags)?;
        self.put_number(Width::U32, newest.at(frame::ARGUMENTS), count as i64)?;
        let entry = self.fetch(Width::U64, address.at(prototype::ENTRY))?;
        self.dispatch(entry, NodeId::BASE)
    }

    pub(super) fn inline(
        &mut self,
        prototype: Gc<Prototype>,
        caller: Caller,
        count: usize,
    ) -> Step {
        self.depend(prototype.erase(), Aspect::Life)?;
        let (function, parameters, nil) =
            (caller.function(), usize::from(prototype.parameters), self.nil()?);
        let base = Self::base_for(prototype, function, count);
        (count..parameters).try_for_each(|index| self.place(function + 1 + index, nil))?;
        if prototype.is_vararg() {
            for offset in 0..=parameters {
                let value = self.term_in(function + offset)?;
                self.place(base - 1 + offset, value)?;
                if offset > 0 {
                    self.place(function + offset, nil)?;
                }
            }
        }
        let extras = count.saturating_sub(parameters);
        let shape =
            self.shape_for(&caller, base, if prototype.is_vararg() { extras } else { count });
        let profile = profile_index(prototype).expect("it has been recorded");
        let height = self.height_above(&caller);
        self.frames.push(Frame {
            prototype,
            profile,
            base,
            extras,
            caller: Some(caller),
            depth: shape.depth,
            height,
        })?;
        self.snapshots.frames.push(shape)?;

        let (frame, pc) = (self.frames.len() - 1, prototype.first_traced());
        self.move_to(Position::start_of(frame, pc));
        self.state.ledger.top = Top::Closed;
        self.state.slots.truncate(base + parameters);
        self.clear_first_registers()?;
        let state = self.state.take();
        self.add_edge(self.at, Stage::Arrival, self.graph.current(), state)?;
        self.walk(frame)
    }
}
