//! Choosing the translation of each instruction, and those that are short.

use super::control::Odds;
use super::frames::Purpose;
use super::merging::Stage;
use super::state::Region;
use super::{Builder, LARGEST_GRAPH, MOST_WITH_COPY, Step};
use crate::backend::{
    Abort, BlockId, Class, Condition, Effect, NodeId, Relation, Temperature, Width,
};
use crate::dialect::DIALECT;
use crate::object::offsets::{thread, upvalue};
use crate::object::{Event, Tag};
use crate::vm::jit::action::{Action, Otherwise, Source};

use crate::vm::jit::helpers;
use crate::vm::jit::snapshot::{Reason, Top};
use crate::vm::jit::types::Types;

impl Action {
    /// Whether a routine can do it. The others never fail, and are translated for any operands.
    pub(super) fn has_general_form(self) -> bool {
        !matches!(
            self,
            Self::Nothing
                | Self::Copy { .. }
                | Self::Clear { .. }
                | Self::SetUpvalue { .. }
                | Self::Not { .. }
                | Self::NewTable { .. }
                | Self::Closure { .. }
                | Self::Jump { .. }
                | Self::Test { .. }
                | Self::ForLoop { .. }
                | Self::StepLoop { .. }
                | Self::IteratorLoop { .. }
                | Self::Vararg { count: Some(_), .. }
                | Self::VarargPrepare
        )
    }
}

impl Builder<'_> {
    pub(super) fn translate(&mut self, stage: Stage) -> Step {
        match stage {
            Stage::Arrival => {
                if !self.is_wanted(self.at.pc) {
                    return self.leave(Reason::NewPath);
                }
                let starts_loop = self.profile().flow.points[self.at.pc].is_loop_head
                    && self.at.order == self.at.pc;
                if starts_loop && let Some(head) = self.head_at(self.at.pc) {
                    return self.jump_to_first_head(head);
                }
                if self.should_cross() {
                    return self.cross();
                }
                if starts_loop {
                    self.add_head(true)?;
                }
                self.translate_arrived()
            }
            Stage::Repeat => self.repeat_body().and_then(|()| self.translate_arrived()),
            Stage::Retry
                if self.graph.size() > MOST_WITH_COPY && self.action().has_general_form() =>
            {
                self.generally()
            }
            Stage::Retry => self.translate_action(),
            Stage::General => self.translate_generally(),
        }
    }

    pub(super) fn translate_arrived(&mut self) -> Step {
        if self.graph.size() > LARGEST_GRAPH {
            return Err(Abort::TooLarge.into());
        }
        let end = self.live_end();
        self.state.slots.truncate(end);
        self.make_intended_garbage()?;
        self.shed_values()?;
        self.count_instruction()?;
        self.translate_action()
    }

    fn translate_action(&mut self) -> Step {
        match self.action() {
            Action::Nothing | Action::VarargPrepare => self.go_on(),
            Action::Copy { to, from, skips } => {
                let value = match from {
                    Source::Upvalue(index) => {
                        self.upvalue_value(index, self.seen.types[0], self.seen.number().is_some())?
                    }
                    _ => self.operand(from, 0)?,
                };
                self.assign(self.slot_of(to), value)?;
                self.go_to(self.next_pc() + usize::from(skips))
            }
            Action::Clear { first, last } => {
                let nil = self.nil()?;
                (first..=last).try_for_each(|register| self.assign(self.slot_of(register), nil))?;
                self.go_on()
            }
            Action::SetUpvalue { from, upvalue } => self.set_upvalue(upvalue, from),
            Action::Read { to, object, key, is_method } => self.read(to, object, key, is_method),
            Action::Write { object, key, value } => self.write(object, key, value),
            Action::Arithmetic { operator, to, left, right, otherwise } => {
                self.arithmetic(operator, to, [left, right], otherwise)
            }
            Action::Not { to, from } => {
                let is_falsy = self.has_type(self.slot_of(from), Types::FALSY, Odds::Either)?;
                let result = self.literal(is_falsy.into())?;
                self.give(to, result)
            }
            Action::Length { to, from } => self.length(to, from),
            Action::Concatenate { to, first, count } => self.concatenate(to, first, count),
            Action::NewTable { to } => self.new_table(to),
            Action::SetList { table, count, offset } => self.set_list(table, count, offset),
            Action::Closure { to, child } => self.new_closure(to, child),
            Action::Close { first } => {
                self.close_variables(
                    self.slot_of(first),
                    self.slot_of(first)..self.slot_of(first),
                )?;
                self.go_on()
            }
            Action::MarkToClose { .. }
            | Action::Unpack { .. }
            | Action::RequireUndefined { .. } => self.generally(),
            Action::Jump { target, closed } => {
                let level = closed.map(|first| self.slot_of(first));
                level.map_or(Ok(()), |level| self.close_upvalues(level, level..level))?;
                self.jump(target)
            }
            Action::Compare { comparison, left, right, expected } => {
                self.compare(comparison, [left, right], expected)
            }
            Action::Test { from, kept_in, expected } => self.test(from, kept_in, expected),
            Action::Call { function, arguments, results } => {
                self.call_instruction(function, arguments, results)
            }
            Action::TailCall { function, arguments, epilogue } => {
                self.tail_call(function, arguments, epilogue)
            }
            Action::Return { first, count, epilogue } => self.return_values(first, count, epilogue),
            Action::ForPrepare { base, target } => self.prepare_counted(base, target),
            Action::ForLoop { base, target } => self.advance(base, target, true),
            Action::StepPrepare { base, target } => self.prepare_stepped(base, target),
            Action::StepLoop { base, target } => self.advance(base, target, false),
            Action::IteratorPrepare { base, target } => self.prepare_generic(base, target),
            Action::IteratorCall { base, results } => self.iterate(base, results),
            Action::IteratorLoop { base, target } => self.repeat_if_present(base, target),
            Action::Vararg { first, count } => self.varargs(first, count),
            Action::GetVararg { to, key } => self.vararg_field(to, key),
        }
    }

    fn translate_generally(&mut self) -> Step {
        let pc = self.at.pc;
        match self.action() {
            Action::Call { function, arguments, results } => {
                self.call_by_delegate(function, arguments, results)
            }
            Action::TailCall { function, .. } => self
                .run_by_routine([Some(pc + 1), None], Top::Beyond(self.slot_of(function) as u16)),
            Action::Vararg { first, .. } | Action::Unpack { first, count: None, .. } => {
                self.run_by_routine([Some(pc + 1), None], Top::Beyond(self.slot_of(first) as u16))
            }
            Action::Concatenate { to, first, count } => {
                self.concatenate_by_delegate(to, first, count)
            }
            Action::Return { .. } => self.run_by_routine([None, None], Top::Closed),
            Action::Compare { .. }
            | Action::Arithmetic { otherwise: Otherwise::FallsThrough, .. } => {
                self.run_by_routine([Some(pc + 1), Some(pc + 2)], Top::Closed)
            }
            Action::ForPrepare { target, .. } => {
                self.run_by_routine([Some(pc + 1), Some(target)], Top::Closed)
            }
            // Code that takes nothing to be marked must not go on once something is.
            Action::MarkToClose { .. } | Action::IteratorPrepare { .. }
                if !self.profile().closes_variables || self.at.frame != 0 =>
            {
                self.leave(Reason::NewPath)
            }
            // The first call of the iterator must not be counted, and the interpreter would count it.
            Action::IteratorPrepare { .. } if self.plan.counts_instructions => {
                self.leave(Reason::Limit)
            }
            Action::StepPrepare { target, .. } | Action::IteratorPrepare { target, .. }
                if target > pc =>
            {
                self.run_by_routine([Some(target), None], Top::Closed)
            }
            Action::StepPrepare { .. } | Action::IteratorPrepare { .. } => {
                self.leave(Reason::Limit)
            }
            _ => self.run_by_routine([Some(pc + 1), None], Top::Closed),
        }
    }

    /// A jump to the last instruction of a loop is how that loop starts.
    fn jump(&mut self, target: usize) -> Step {
        if target > self.at.pc
            && matches!(Action::at(self.frame().prototype, target), Action::IteratorCall { .. })
            && self.at.order == self.at.pc
        {
            let next_is_head = matches!(Action::at(self.frame().prototype, target + 1), Action::IteratorLoop { target, .. } if target > self.at.pc);
            if next_is_head {
                return self.start_loop_at(target, false);
            }
        }
        self.go_to(target)
    }

    /// Goes on with a copy of the instruction at `pc`, which ends the loop that starts here. So the loop is
    /// entered at its head. If it `is_sequel`, hooks see it as a part of the present instruction.
    pub(super) fn start_loop_at(&mut self, pc: usize, is_sequel: bool) -> Step {
        if pc <= self.at.pc {
            return self.go_to(pc);
        }
        self.state.ledger.uncounted -= i16::from(is_sequel);
        let (at, state) = (self.at.copy_of(pc), self.state.take());
        self.add_edge(at, Stage::Arrival, self.graph.current(), state)
    }

    /// Closes the variables from `level` up. The values in `kept` live on, beside those below `level`.
    pub(super) fn close_variables(&mut self, level: usize, kept: core::ops::Range<usize>) -> Step {
        if self.profile().closes_variables && self.may_be_open_from(level) {
            let has_none = self.has_nothing_to_close(level)?;
            self.branch_to(Stage::General, has_none, Temperature::Hot)?;
        }
        self.close_upvalues(level, kept)
    }

    fn may_be_open_from(&self, level: usize) -> bool {
        level < self.frame().base + usize::from(self.profile().flow.points[self.at.pc].open)
    }

    /// As [`Builder::close_variables`], for upvalues alone. Doing that twice does no harm.
    pub(super) fn close_upvalues(&mut self, level: usize, kept: core::ops::Range<usize>) -> Step {
        if !self.may_be_open_from(level) || self.profile().flow.captured.is_empty() {
            return Ok(());
        }
        self.make_closures_that_outlive(level, kept)?;
        let done = self.graph.new_block(self.graph.temperature())?;
        let first = self.fetch(Width::U64, NodeId::THREAD.at(thread::OPEN_UPVALUES))?;
        let is_empty = self.graph.compare(Relation::Equal, first, 0)?;
        self.jump_if(is_empty, done)?;
        let (highest, level) =
            (self.fetch(Width::U64, first.at(upvalue::LOCATION))?, self.pointer_to(level)?);
        self.jump_if(Relation::Below.of(highest, level), done)?;
        self.call_helper(
            helpers::close_upvalues as *const (),
            Effect::Leaf,
            &[NodeId::THREAD, level],
            Class::Nothing,
        )?;
        self.graph.jump(done, &[])?;
        self.graph.enter(done)?;
        self.clobber([Region::UpvaluePlaces]);
        Ok(())
    }

    /// Jumps to `block`, which has no parameters, if `condition` is met.
    pub(super) fn jump_if(&mut self, condition: Condition, block: BlockId) -> Step {
        self.jump_with_if(condition, block, &[], Temperature::Hot)
    }

    /// Jumps to `block` with `arguments` if `condition` is met. The rest has the temperature `otherwise`.
    pub(super) fn jump_with_if(
        &mut self,
        condition: Condition,
        block: BlockId,
        arguments: &[NodeId],
        otherwise: Temperature,
    ) -> Step {
        let [met, unmet] = self.graph.branch(condition, otherwise)?;
        self.graph.enter(met)?;
        self.graph.jump(block, arguments)?;
        Ok(self.graph.enter(unmet)?)
    }

    /// `R[to] = #R[from]`
    fn length(&mut self, to: u8, from: u8) -> Step {
        let (tag, object) = self.typed(Source::Register(from), 0, Types::STRING | Types::OBJECT)?;
        if tag == Tag::Userdata || tag == Tag::Table && DIALECT.runtime.tables_have_length_event {
            match self.metamethod(object, Event::Length)? {
                Some(handler) if tag == Tag::Table => {
                    return self.call_metamethod(handler, &[object, object], Purpose::Register(to));
                }
                None if tag == Tag::Table => {}
                _ => return self.generally(),
            }
        }
        let length =
            if tag == Tag::Table { self.border(object)? } else { self.string_length(object)? };
        let result = self.number_from(length, 48)?;
        self.give(to, result)
    }
}
