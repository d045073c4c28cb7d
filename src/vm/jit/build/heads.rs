//! The heads of loops.
//!
//! Every loop has a head at which all values are in memory and only their types are known. Any jump back
//! can go there, and so can a frame that the interpreter was running.
//! A loop may get a [second head](super::second_heads) as well.

use super::merging::Stage;
use super::second_heads::SecondHead;
use super::state::{Content, State};
use super::wholes::Narrowable;
use super::{Builder, FULL_GRAPH, Opens, Position, Step};
use crate::backend::{BlockId, Condition, IntegerOperator, NodeId, Relation, Temperature, Width};
use crate::object::offsets::thread;
use crate::object::{Slot, Tag};
use crate::vm::jit::action::{Action, closing_register};
use crate::vm::jit::flow::RegisterSet;
use crate::vm::jit::snapshot::Reason;
use crate::vm::jit::types::Types;

pub struct Head {
    pub at: Position,
    /// Its index among the loops of its function.
    pub index: usize,
    pub end: usize,
    pub block: BlockId,
    pub assumed: State,
    /// The registers that the body may change.
    pub changed: RegisterSet,
    pub narrowable: Narrowable,
    /// The size of the graph before the body.
    pub size_before: usize,
    pub second: Option<SecondHead>,
}

impl Builder<'_> {
    /// Starts the next loop of the compiled function if it comes before `order`, so that nothing leads to it,
    /// and the running frame is in it. Says whether there was such a loop.
    pub(super) fn seed_loop(&mut self, next: &mut usize, order: usize) -> Step<bool> {
        let profile = self.registry.profile(self.frames[0].profile);
        let Some(&own) = profile.flow.loops.get(*next).filter(|it| it.head <= order) else {
            return Ok(false);
        };
        *next += 1;
        let is_asked_for = self.plan.running.is_some_and(|pc| profile.lacks_portal(*next - 1, pc));
        if own.head < order && is_asked_for && self.graph.size() < FULL_GRAPH / 2 {
            self.start_afresh(own.head)?;
            let outcome = self.add_head(false).and_then(|()| self.translate_arrived());
            Self::on_its_own_path(outcome)?;
        }
        Ok(true)
    }

    /// The registers that the instructions from `head` to `end` may change, and those whose types they may.
    fn changes_in(&self, head: usize, end: usize) -> [RegisterSet; 2] {
        let (mut values, mut types) = Default::default();
        for action in (head..=end).map(|pc| Action::at(self.frame().prototype, pc)) {
            action.add_changed_to(&mut values);
            if !matches!(action, Action::ForLoop { .. } | Action::StepLoop { .. }) {
                action.add_changed_to(&mut types);
            }
        }
        [values, types]
    }

    /// What the head at the present position is to assume, given the present state.
    fn assumptions(&mut self, index: usize, [changed, retyped]: &[RegisterSet; 2]) -> Step<State> {
        let (record, base) = (self.profile().loops[index], self.frame().base);
        let mut assumed = State::unknown(self.registry.memory);
        assumed.ledger.real_depth = self.state.ledger.real_depth;
        for slot in 0..self.live_end() {
            let (own, register) = (self.state.content(slot), slot.wrapping_sub(base));
            let is_recorded =
                |bits: u64| register < 64 && (bits & record.seen()) >> register & 1 != 0;
            let is_open = self.is_captured(slot);
            let recorded = [(record.integers, Tag::Integer), (record.floats, Tag::Float)]
                .into_iter()
                .find(|it| is_recorded(it.0) && own.types.has(it.1));
            let kept = own.types.single().filter(|_| !is_open && !retyped.has(register));
            let tag = kept
                .or(recorded.map(|it| it.1))
                .filter(|_| record.failures < 2 || slot < base && kept.is_some());
            let term = own.term.filter(|&it| {
                self.is_constant(it)
                    && kept.is_some()
                    && tag.is_some()
                    && !changed.has(register)
                    && record.failures < 1
            });
            *assumed.content_mut(slot)? =
                Content { term, ..Content::in_memory(tag.map_or(Types::ANY, Types::from)) };
        }
        Ok(assumed)
    }

    /// Starts the loop whose head is at the present position. If it `is_reached`, the present block leads there.
    pub(super) fn add_head(&mut self, is_reached: bool) -> Step {
        let flow = &self.profile().flow;
        let index = flow.loop_index(self.at.pc).expect("it is the head of a loop");
        let end = flow.loops[index].end;
        let changes = self.changes_in(self.at.pc, end);
        let assumed = self.assumptions(index, &changes)?;
        let block = self.graph.new_root(Temperature::Hot)?;
        let size_before = self.graph.size();
        self.heads.push(Head {
            at: self.at,
            index,
            end,
            block,
            assumed,
            changed: changes[0],
            narrowable: self.narrowable_in(index, &changes[0]),
            size_before,
            second: None,
        })?;
        let head = self.heads.len() - 1;
        if is_reached {
            Self::on_its_own_path(self.jump_to_first_head(head))?;
        }
        self.graph.enter(block)?;
        (self.state, self.snapshot) = (self.heads[head].assumed.copy()?, None);
        self.poll()
    }

    /// Does what every jump to a head needs, once the objects that cannot pass have been made.
    pub(super) fn prepare_jump(&mut self, real_depth: u8) -> Step {
        self.account_for_spared_objects()?;
        self.count_instructions_down_to(0)?;
        self.pop_frames_to(real_depth)?;
        if self.state.ledger.real_depth < real_depth {
            self.push_frames(real_depth, None, None)
        } else {
            Ok(())
        }
    }

    pub(super) fn jump_to_first_head(&mut self, head: usize) -> Step {
        let end = self.live_end();
        self.state.slots.truncate(end);
        self.store_slots(0..end)?;
        for slot in 0..end {
            let (wanted, own) = (self.heads[head].assumed.content(slot), self.state.content(slot));
            if let Some(tag) = wanted.types.single().filter(|_| own.types != wanted.types) {
                let actual = self.tag_in(slot)?;
                let has_tag = self.is_among(actual, tag.into())?;
                self.guard(has_tag, Reason::WrongAtLoop)?;
                self.state.refine(slot, tag.into())?;
            }
            if let Some(constant) = wanted.term.filter(|&it| own.term != Some(it)) {
                let actual = self.term_in(slot)?;
                let is_same = Relation::Equal.of(self.bits(actual)?, self.bits(constant)?);
                self.guard(is_same, Reason::WrongAtLoop)?;
            }
        }
        self.prepare_jump(self.heads[head].assumed.ledger.real_depth)?;
        Ok(self.graph.jump(self.heads[head].block, &[])?)
    }

    pub(super) fn head_at(&self, pc: usize) -> Option<usize> {
        self.heads.iter().rposition(|head| head.at.frame == self.at.frame && head.at.pc == pc)
    }

    /// The innermost loop around the present instruction whose head this unit has.
    pub(super) fn present_loop(&self) -> Option<&Head> {
        let is_around =
            |it: &&Head| it.at.frame == self.at.frame && (it.at.pc..=it.end).contains(&self.at.pc);
        self.heads.iter().rfind(is_around)
    }

    /// Whether the present block has come from the head at `head_pc` with no call and no other loop in between.
    pub(super) fn may_stay_in_registers(&self, head_pc: usize) -> bool {
        self.head_at(head_pc).is_some_and(|head| self.graph.is_dominated_by(self.heads[head].block))
    }

    /// The same, where `at` is one of the two instructions that end the loop.
    pub(super) fn ends_turn_in_registers(&self, at: Position) -> bool {
        self.heads.iter().any(|head| {
            head.at.frame == at.frame
                && (at.pc..at.pc + 2).contains(&head.end)
                && self.graph.is_dominated_by(head.block)
        })
    }

    pub(super) fn go_back_to(&mut self, pc: usize) -> Step {
        self.move_to(Position::start_of(self.at.frame, pc));
        let Some(head) = self.head_at(pc) else {
            return match self.is_wanted(pc) {
                true if self.can_cross() => self.cross(),
                true => self.leave(Reason::Limit),
                false => self.leave(Reason::NewPath),
            };
        };
        if self.may_stay_in_registers(pc) {
            self.narrow_keys()?;
            if self.heads[head].second.is_none() {
                let (at, state) =
                    (Position { order: self.heads[head].end, ..self.at }, self.state.take());
                return self.add_edge(at, Stage::Repeat, self.graph.current(), state);
            }
            self.make_objects_that_cannot_pass(head)?;
            if self.fits_second_head(head) {
                return self.jump_to_second_head(head);
            }
        }
        self.jump_to_first_head(head)
    }

    /// Adds the portal by which a frame that the interpreter was running comes to a head.
    pub(super) fn add_loop_entry(&mut self, head: usize) -> Step {
        let Head { at, index, .. } = self.heads[head];
        if at.frame != 0 || !self.registry.profile(self.frames[0].profile).can_enter_at(at.pc) {
            return Ok(());
        }
        self.open_entry(self.op_at(0, at.pc), at.pc, Opens::Loop(index), Temperature::Cold)?;
        self.guard_room()?;
        if !self.profile().closes_variables
            && self.profile().flow.points[at.pc].open > 0
            && closing_register(0).is_some()
        {
            let has_none = self.has_nothing_to_close(self.slot_of(0))?;
            self.guard(has_none, Reason::WrongAtLoop)?;
        }
        self.jump_to_first_head(head)
    }

    /// The condition that no slot from `level` up is to be closed.
    pub(super) fn has_nothing_to_close(&mut self, level: usize) -> Step<Condition> {
        let position = self.fetch(Width::U32, NodeId::THREAD.at(thread::LAST_TO_CLOSE))?;
        let bytes =
            self.graph.integer_with(IntegerOperator::Multiply, position, Slot::SIZE as i64)?;
        let stack = self.fetch(Width::U64, NodeId::THREAD.at(thread::STACK))?;
        let last = self.graph.integer(IntegerOperator::Add, stack, bytes)?;
        Ok(Relation::Below.of(last, self.pointer_to(level)?))
    }
}
