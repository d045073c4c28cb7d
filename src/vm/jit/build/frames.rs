//! The frames of inlined calls. They are pushed only when something is called that could see them.

use core::ptr::NonNull;

use super::state::Term;
use super::{Builder, Position, Step};
use crate::backend::{Address, Class, Effect, IntegerOperator, NodeId, Relation, Width};
use crate::description::Origin;
use crate::dialect::DIALECT;
use crate::object::offsets::{frame, thread};
use crate::object::{
    CallRecord, Destination, FrameFlags, Gc, INLINED_FRAMES, INLINED_SLOTS, Op, Prototype,
    Register, Slot, Value, Wanted,
};
use crate::vm::jit::helpers;
use crate::vm::jit::snapshot::{FrameShape, Protection, Reason};
use crate::vm::{Builtin, DEEPEST_NESTING};

/// What an instruction does with the results of a call that it makes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// So many of them replace the function, or all.
    Call(Option<u8>),
    /// So many become the variables of a loop.
    Iteration(u8),
    /// The first goes to this register.
    Register(u8),
    /// The test jumps if the truth of the first is this.
    Test(bool),
    Nothing,
}

impl Purpose {
    pub fn is_nested(self) -> bool {
        !matches!(self, Self::Call(_))
    }

    /// How many results it takes, if not all.
    pub fn wanted(self) -> Option<usize> {
        match self {
            Self::Call(count) => count.map(usize::from),
            Self::Iteration(count) => Some(count.into()),
            Self::Register(_) | Self::Test(_) => Some(1),
            Self::Nothing => Some(0),
        }
    }

    pub fn record(self) -> CallRecord {
        match self {
            Self::Call(_) | Self::Iteration(_) => {
                CallRecord::for_call_instruction(self.wanted().map_or(Wanted::ALL, Wanted::exactly))
            }
            Self::Register(register) => {
                CallRecord::for_register(Register::numbered(register.into()))
            }
            Self::Test(expected) => CallRecord::new(Destination::Test, expected.into()),
            Self::Nothing => CallRecord::new(Destination::Nowhere, 0),
        }
    }
}

/// The instruction that waits for a call, and all else that a tail call would pass on.
#[derive(Clone, Copy)]
pub struct Caller {
    pub at: Position,
    /// The index of the origin of the call.
    pub origin: u16,
    pub purpose: Purpose,
    /// The slot of the function that it called. With `protection`, that is `pcall` or `xpcall`.
    pub results: usize,
    /// Whether the protected call has a message handler.
    pub protection: Option<bool>,
    pub tail_calls: u8,
    /// What it called was an object, and the function is its `__call`.
    pub is_through_handler: bool,
}

impl Caller {
    /// The slot of the function that runs.
    pub fn function(&self) -> usize {
        self.results + self.protection.map_or(0, |has_handler| 1 + usize::from(has_handler))
    }

    pub fn record(&self) -> CallRecord {
        let record = if self.protection.is_some() {
            CallRecord::new(Destination::Protected, 0)
        } else {
            self.purpose.record()
        };
        let record = if self.is_through_handler { record.through_handlers() } else { record };
        if self.tail_calls > 0 { record.with(FrameFlags::TAIL) } else { record }
    }
}

#[derive(Clone, Copy)]
pub struct Frame {
    pub prototype: Gc<Prototype>,
    pub profile: usize,
    /// The slot of its first register.
    pub base: usize,
    /// How many extra arguments an inlined vararg function has.
    pub extras: usize,
    pub caller: Option<Caller>,
    pub depth: u8,
    /// How many frames of the thread it takes together with its callers, not counting the first.
    pub height: usize,
}

impl Frame {
    pub fn root(prototype: Gc<Prototype>, profile: usize) -> Self {
        Self { prototype, profile, base: 1, extras: 0, caller: None, depth: 0, height: 0 }
    }

    pub fn root_shape(&self) -> FrameShape {
        FrameShape {
            parent: 0,
            depth: 0,
            base: 1,
            arguments: 0,
            record: CallRecord::new(Destination::Nowhere, 0),
            replaced_calls: 0,
            is_nested: false,
            caller_op: self.prototype.entry(),
            protection: None,
        }
    }

    /// The origin of its instruction at `pc`, if it is the frame at `index`.
    pub fn origin_at(&self, index: usize, pc: usize) -> Origin {
        Origin {
            function: self.prototype.as_raw().addr().get() as u64,
            pc: pc as u16,
            base: self.base as u16,
            caller: self.caller.map_or(Origin::NO_CALLER, |caller| caller.origin),
            call: index as u16,
        }
    }

    /// The slot after its last register.
    pub fn end(&self) -> usize {
        self.base + self.prototype.frame_bytes() / Slot::SIZE
    }
}

impl Builder<'_> {
    pub(super) fn op_at(&self, frame: usize, pc: usize) -> NonNull<Op> {
        NonNull::from(&self.frames[frame].prototype.kept_ops()[pc])
    }

    /// Has the nodes that follow count as made from `origin`. With no room for that, they stay with the last.
    pub(super) fn set_origin(&mut self, origin: Origin) {
        let index = self.origins.len();
        if self.origins[usize::from(self.graph.origin)] != origin
            && index < Origin::NO_CALLER.into()
            && self.origins.push(origin).is_ok()
        {
            self.graph.origin = index as u16;
        }
    }

    /// Has them count as the work of `builtin`, which the present instruction calls.
    pub(super) fn enter_builtin(&mut self, builtin: &'static Builtin) {
        self.set_origin(Origin {
            function: Value::from(builtin).payload(),
            pc: Origin::IN_BUILTIN,
            base: 0,
            caller: self.graph.origin,
            call: self.at.frame as u16,
        });
    }

    /// The present position and those of its callers, innermost first.
    pub(super) fn positions(&self) -> impl Iterator<Item = Position> {
        core::iter::successors(Some(self.at), |at| {
            self.frames[at.frame].caller.map(|caller| caller.at)
        })
    }

    /// Whether `slot` may have an open upvalue.
    pub(super) fn is_captured(&self, slot: usize) -> bool {
        self.positions().find(|at| self.frames[at.frame].base <= slot).is_some_and(|at| {
            let frame = &self.frames[at.frame];
            self.registry.profile(frame.profile).flow.is_captured(slot - frame.base, at.pc)
        })
    }

    /// Has the code make sure of the slots below `end` when it starts, or says that they are too many.
    pub(super) fn claim_slots(&mut self, end: usize) -> bool {
        let fits = end <= self.frames[0].end() + INLINED_SLOTS;
        self.snapshots.slots_needed = self.snapshots.slots_needed.max(if fits { end } else { 0 });
        fits
    }

    /// The height of a frame for `caller`.
    pub(super) fn height_above(&self, caller: &Caller) -> usize {
        self.frames[caller.at.frame].height + 1 + usize::from(caller.protection.is_some())
    }

    /// Whether a frame for `caller` leaves room for the calls that it may make.
    pub(super) fn has_frames_for(&self, caller: &Caller) -> bool {
        self.height_above(caller) + 2 <= INLINED_FRAMES
    }

    /// The frame of a call for `caller`, for which the code is to make room.
    pub(super) fn shape_for(
        &mut self,
        caller: &Caller,
        base: usize,
        arguments: usize,
    ) -> FrameShape {
        self.snapshots.frames_needed = self.snapshots.frames_needed.max(self.height_above(caller));
        let record = caller.purpose.record();
        FrameShape {
            parent: caller.at.frame as u16,
            depth: self.frames[caller.at.frame].depth + 1,
            base: base as u16,
            arguments: arguments as u8,
            record: caller.record(),
            replaced_calls: caller.tail_calls,
            is_nested: caller.purpose.is_nested(),
            caller_op: self.op_at(caller.at.frame, caller.at.pc),
            protection: caller.protection.map(|has_handler| Protection {
                first: caller.results as u16 + 1,
                record,
                has_handler,
            }),
        }
    }

    /// Leaves unless the nested calls that the code may make, counted or not, are sure to stay below the limit.
    pub(super) fn guard_nesting(&mut self) -> Step {
        let native = self.load_fixed(Width::U16, NodeId::THREAD.at(thread::NATIVE_CALLS))?;
        let nested = self.load_fixed(Width::U16, NodeId::THREAD.at(thread::NESTED_CALLS))?;
        let depth = self.graph.integer(IntegerOperator::Add, native, nested)?;
        let is_shallow = self.graph.compare(
            Relation::Below,
            depth,
            i64::from(DEEPEST_NESTING) - INLINED_FRAMES as i64 - 2,
        )?;
        self.guard(is_shallow, Reason::Limit)
    }

    /// The count stops at zero, as it does in [`CallCounts`](crate::object::CallCounts).
    pub(super) fn add_nested_calls(&mut self, change: i64) -> Step {
        let address = NodeId::THREAD.at(thread::NESTED_CALLS);
        let count = self.fetch(Width::U16, address)?;
        let mut sum = self.graph.add(count, change)?;
        if change < 0 {
            sum = self.graph.integer_with(IntegerOperator::Maximum, sum, 0)?;
        }
        self.put(Width::U16, address, sum)
    }

    pub(super) fn newest_frame(&mut self) -> Step<NodeId> {
        self.fetch(Width::U64, NodeId::THREAD.at(thread::FRAME))
    }

    pub(super) fn set_newest_frame(&mut self, frame: Address) -> Step {
        let pointer = self.graph.address(frame)?;
        self.put(Width::U64, NodeId::THREAD.at(thread::FRAME), pointer)
    }

    /// Pushes the inlined frames down to `depth` that are not there, and then `callee`. If there is an op
    /// `stopped_at`, the last of the inlined ones stands there.
    pub(super) fn push_frames(
        &mut self,
        depth: u8,
        stopped_at: Option<NonNull<Op>>,
        callee: Option<FrameShape>,
    ) -> Step {
        let (mut newest, mut pushed) = (self.newest_frame()?, 0);
        let real_depth = self.state.ledger.real_depth;
        for level in real_depth + 1..=depth + u8::from(callee.is_some()) {
            let own = self.positions().find(|at| self.frames[at.frame].depth == level);
            let Some(mut shape) =
                own.filter(|_| level <= depth).map(|at| self.snapshots.frames[at.frame]).or(callee)
            else {
                break;
            };
            shape.caller_op = stopped_at.filter(|_| level > depth).unwrap_or(shape.caller_op);
            self.put_number(
                Width::U64,
                newest.at(pushed + frame::OP),
                shape.caller_op.expose_provenance().get() as i64,
            )?;
            if let Some(protection) = shape.protection {
                self.set_newest_frame(newest.at(pushed))?;
                self.start_protection(protection)?;
                (newest, pushed) = (self.newest_frame()?, 0);
            }
            pushed += frame::SIZE;
            self.fill_frame(newest.at(pushed), &shape)?;
        }
        if let Some(op) = stopped_at.filter(|_| callee.is_none()) {
            self.put_number(
                Width::U64,
                newest.at(pushed + frame::OP),
                op.expose_provenance().get() as i64,
            )?;
        }
        if pushed != 0 {
            self.set_newest_frame(newest.at(pushed))?;
        }
        (self.state.ledger.real_depth, self.snapshot) = (depth.max(real_depth), None);
        Ok(())
    }

    fn start_protection(&mut self, Protection { first, record, has_handler }: Protection) -> Step {
        let arguments = [
            NodeId::THREAD,
            self.pointer_to(first.into())?,
            self.graph.word(record.into_word())?,
            self.graph.word(has_handler)?,
        ];
        self.call_helper(
            helpers::start_protection as *const (),
            Effect::Leaf,
            &arguments,
            Class::Nothing,
        )
        .map(drop)
    }

    fn fill_frame(&mut self, at: Address, shape: &FrameShape) -> Step {
        let base = self.pointer_to(shape.base.into())?;
        self.put(Width::U64, at.plus(frame::BASE), base)?;
        self.put_number(Width::U32, at.plus(frame::RECORD), shape.record.into_word())?;
        self.put_number(Width::U32, at.plus(frame::ARGUMENTS), shape.arguments)?;
        if DIALECT.runtime.shows_tail_calls_as_levels && shape.replaced_calls > 0 {
            self.put_number(Width::U64, at.plus(frame::REPLACED_CALLS), shape.replaced_calls)?;
        }
        if shape.is_nested { self.add_nested_calls(1) } else { Ok(()) }
    }

    /// Pops the inlined frames that are deeper than `depth`. They can be pushed again.
    pub(super) fn pop_frames_to(&mut self, depth: u8) -> Step {
        let mut popped = 0;
        for level in (depth + 1..=self.state.ledger.real_depth).rev() {
            let Some(at) = self.positions().find(|at| self.frames[at.frame].depth == level) else {
                continue;
            };
            let shape = self.snapshots.frames[at.frame];
            popped += frame::SIZE;
            if shape.is_nested {
                self.add_nested_calls(-1)?;
            }
            if shape.protection.is_some() || level == depth + 1 {
                let newest = self.newest_frame()?;
                self.set_newest_frame(newest.at(-core::mem::take(&mut popped)))?;
            }
            if shape.protection.is_some() {
                self.call_helper(
                    helpers::stop_protection as *const (),
                    Effect::Leaf,
                    &[NodeId::THREAD],
                    Class::Nothing,
                )?;
            }
            (self.state.ledger.real_depth, self.snapshot) = (level - 1, None);
        }
        Ok(())
    }

    pub(super) fn call_helper(
        &mut self,
        helper: *const (),
        effect: Effect,
        arguments: &[NodeId],
        class: Class,
    ) -> Step<NodeId> {
        Ok(self.graph.call(helper.expose_provenance(), effect, arguments, class)?)
    }

    /// Calls a helper that gives a value.
    pub(super) fn call_for_value(&mut self, helper: *const (), arguments: &[NodeId]) -> Step<Term> {
        Ok(Self::term_of_halves(self.graph.call_for_pair(
            helper.expose_provenance(),
            Effect::Leaf,
            arguments,
        )?))
    }
}
