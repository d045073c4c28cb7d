//! The ways into the code, and the ways out of it from which it is entered again.
//!
//! No value stays in a register across a call that may run other code. The code *departs* with everything
//! in memory, and goes on at a portal. The native stack is not involved, so yields and errors need not know.

use core::ptr::NonNull;

use super::merging::Stage;
use super::state::{Content, State};
use super::{Builder, Opens, Portal, Position, Step, Stop};
use crate::backend::{NodeId, Relation, Temperature, Width};

use crate::memory::Boxed;
use crate::object::offsets::{frame, op, thread};
use crate::object::{Op, Site, Slot, Tag};
use crate::sys::generated::leave_stub;
use crate::vm::jit::delegates::{self, Departure};
use crate::vm::jit::snapshot::{FrameShape, Reason, Top};

impl Builder<'_> {
    pub(super) fn add_site(&mut self, original: NonNull<Op>, distances: [u32; 2]) -> Step<usize> {
        Ok(self.registry.profile_mut(self.frames[0].profile).sites.add(original, distances)?)
    }

    /// Starts the code behind the op with `index` of `site`.
    pub(super) fn open_portal(
        &mut self,
        site: usize,
        index: usize,
        opens: Opens,
        temperature: Temperature,
    ) -> Step {
        let block = self.graph.new_root(temperature)?;
        self.portals.push(Portal { site, op: index, block, opens })?;
        self.snapshot = None;
        Ok(self.graph.enter(block)?)
    }

    /// Starts the code for a frame that stands at `original`, and about which nothing is known.
    pub(super) fn open_entry(
        &mut self,
        original: NonNull<Op>,
        pc: usize,
        opens: Opens,
        temperature: Temperature,
    ) -> Step {
        let site = self.add_site(original, [0, 0])?;
        self.open_portal(site, 1, opens, temperature)?;
        self.start_afresh(pc)
    }

    /// Stands at `pc` of the compiled function, with nothing known.
    pub(super) fn start_afresh(&mut self, pc: usize) -> Step {
        self.move_to(Position::start_of(0, pc));
        self.state = State::unknown(self.registry.memory);
        *self.state.content_mut(0)? = Content::in_memory(Tag::LuaClosure.into());
        Ok(())
    }

    pub(super) fn enter_function(&mut self) -> Step {
        let prototype = self.frames[0].prototype;
        let (first_op, pc) =
            (prototype.first_op().expect("it keeps its ops"), prototype.first_traced());
        self.open_entry(first_op, pc, Opens::Function, Temperature::Hot)?;
        if prototype.is_vararg() {
            let site = self.add_site(first_op, [1, 1])?;
            self.push_frames(0, Some(self.op_of_site(site)), None)?;
            self.delegate(delegates::set_varargs_aside as *const (), &[])?;
            self.open_portal(site, 1, Opens::Continuation, Temperature::Hot)?;
        } else {
            self.clear_first_registers()?;
            self.poll()?;
        }
        self.guard_room()?;
        let state = self.state.take();
        self.add_edge(self.at, Stage::Arrival, self.graph.current(), state)
    }

    /// Clears the registers that the present function takes to be nil when it starts.
    pub(super) fn clear_first_registers(&mut self) -> Step {
        let (prototype, nil) = (self.frame().prototype, self.nil()?);
        (0..prototype.nil_registers())
            .try_for_each(|index| self.place(self.slot_of(prototype.parameters + index), nil))
    }

    /// Leaves unless the thread has the slots and the frames that all the code needs.
    pub(super) fn guard_room(&mut self) -> Step {
        let (index, values) = self.snapshot()?;
        let room_end = self.fetch(Width::U64, NodeId::THREAD.at(thread::ROOM_END))?;
        let slots =
            self.graph.guard_room(NodeId::BASE, room_end, Reason::Room.label(index), values)?;
        let newest = self.newest_frame()?;
        let frames_end = self.fetch(Width::U64, NodeId::THREAD.at(thread::FRAMES_END))?;
        let frames =
            self.graph.guard_room(newest, frames_end, Reason::Room.label(index), values)?;
        Ok(self.room_guards.push([slots, frames])?)
    }

    pub(super) fn settle_room(&mut self) {
        let (slots, frames) = (self.snapshots.slots_needed, self.snapshots.frames_needed);
        for &[for_slots, for_frames] in self.room_guards.iter() {
            self.graph.settle(
                for_slots,
                (slots > self.frames[0].end()).then(|| (slots - 1) * Slot::SIZE),
            );
            self.graph
                .settle(for_frames, (frames > 0).then(|| (frames + 1) * frame::SIZE as usize));
        }
    }

    fn op_of_site(&self, site: usize) -> NonNull<Op> {
        self.registry.profile(self.frames[0].profile).sites.get(site).op(0)
    }

    /// Stores the slots below `end`, pushes all frames and then `callee`, and has the present frame stand at a
    /// new site. The site's other ops stand for the instructions at these `distances`.
    pub(super) fn depart(
        &mut self,
        end: usize,
        distances: [u32; 2],
        callee: Option<FrameShape>,
    ) -> Step<usize> {
        self.store_slots(0..end)?;
        if let Top::At(top) = self.state.ledger.top {
            self.set_top(top.into())?;
        }
        self.count_instructions_down_to(0)?;
        let site = self.add_site(self.op_at(self.at.frame, self.at.pc), distances)?;
        self.push_frames(self.frame().depth, Some(self.op_of_site(site)), callee).map(|()| site)
    }

    pub(super) fn set_top(&mut self, slot: usize) -> Step {
        let top = self.pointer_to(slot)?;
        self.put(Width::U64, NodeId::THREAD.at(thread::TOP), top)
    }

    pub(super) fn open_top(&mut self) -> Step<NodeId> {
        self.fetch(Width::U64, NodeId::THREAD.at(thread::TOP))
    }

    /// Ends the block with the call of a delegate, which gets the thread and then `arguments`.
    pub(super) fn delegate(&mut self, function: *const (), arguments: &[NodeId]) -> Step {
        let mut all = [NodeId::THREAD; 4];
        all[1..=arguments.len()].copy_from_slice(arguments);
        Ok(self.graph.delegate(function.expose_provenance(), &all[..=arguments.len()])?)
    }

    /// Forgets what a departure takes away: all that was in registers, and the slots that may be `written`.
    pub(super) fn forget_for_departure(&mut self, written: core::ops::Range<usize>) {
        self.forget_slots(written);
        self.forget_captured_slots();
        for slot in 0..self.state.slots.len() {
            let content = self.state.slots[slot];
            self.state.slots[slot] = match content.term {
                _ if !content.is_stored => Content::UNKNOWN,
                Some(term) if self.is_constant(term) => content,
                _ => Content::in_memory(content.types),
            };
        }
        self.state.objects.clear();
        self.state.ledger.countdown = None;
        (self.state.ledger.top, self.state.ledger.unchecked) =
            (Top::Closed, super::LONGEST_STRETCH);
    }

    /// Starts the code that goes on when the present frame has been moved to the op with `index` of `site`. It
    /// leads to `pc`. `temperature` is that of the departure.
    pub(super) fn continue_at(
        &mut self,
        (site, index): (usize, usize),
        pc: usize,
        top: Top,
        temperature: Temperature,
    ) -> Step {
        let (at, state) = (self.at, self.state.copy()?);
        self.open_portal(site, index, Opens::Continuation, temperature)?;
        self.graph.move_base(-((self.frame().base as i32 - 1) * Slot::SIZE as i32))?;
        let is_nested = self.positions().any(|at| self.snapshots.frames[at.frame].is_nested);
        let outcome =
            if is_nested { self.go_on_in_nested_call(pc, top) } else { self.go_to_with(pc, top) };
        self.move_to(at);
        self.state = state;
        Self::on_its_own_path(outcome)
    }

    fn go_on_in_nested_call(&mut self, pc: usize, top: Top) -> Step {
        let at = self.at;
        self.move_to(at.copy_of(pc));
        self.state.ledger.top = top;
        self.leave_if_nested_call_has_yielded()?;
        self.move_to(at);
        self.go_to_with(pc, top)
    }

    /// Does the instruction by its routine. It goes on at each of `successors` that it has.
    pub(super) fn run_by_routine(&mut self, successors: [Option<usize>; 2], top: Top) -> Step {
        let (pc, temperature, base) = (self.at.pc, self.graph.temperature(), self.frame().base);
        let site = self.depart(
            self.live_end(),
            successors.map(|it| it.map_or(1, |it| (it - pc) as u32)),
            None,
        )?;
        let action = Boxed::new(self.registry.memory, || self.action())?;
        let address = self.address_constant(core::ptr::from_ref(&*action).expose_provenance())?;
        self.actions.push(action)?;
        self.delegate(delegates::run_instruction as *const (), &[address])?;
        let written = self.action().written();
        self.forget_for_departure(base + written.start..base + written.end);
        for (index, successor) in (1..).zip(successors) {
            successor
                .map_or(Ok(()), |next| self.continue_at((site, index), next, top, temperature))?;
        }
        Err(Stop::PathEnded)
    }

    pub(super) fn leave_for(&mut self, departure: Departure) -> Step {
        let (stub, reason) =
            (self.address_constant(leave_stub())?, self.graph.word(departure as u8)?);
        Ok(self.graph.transfer(stub, reason)?)
    }

    /// Goes on at `next`, an op for the newest frame, which has `base`.
    pub(super) fn dispatch(&mut self, next: NodeId, base: NodeId) -> Step {
        let code = self.fetch(Width::U8, next.at(op::CODE))?;
        // Code that does not count runs only on threads that can run any.
        let is_portal = if self.plan.counts_instructions {
            self.graph.compare(Relation::Equal, code, Site::COUNTING_PORTAL.into())?
        } else {
            self.graph.compare(Relation::Below, code, Site::CLOSED.into())?
        };
        let [compiled, interpreted] = self.graph.branch(is_portal, Temperature::Cold)?;
        self.graph.enter(compiled)?;
        let target = self.fetch(Width::U64, next.at(op::WIDE))?;
        self.graph.transfer(target, base)?;
        self.graph.enter(interpreted)?;
        let newest = self.newest_frame()?;
        self.put(Width::U64, newest.at(frame::OP), next)?;
        self.leave_for(Departure::Interpreter)
    }
}
