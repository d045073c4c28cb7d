//! The ways in which an instruction deals with what is not known: guards, forks, and its general form.

use super::merging::Stage;
use super::{Builder, Position, Step, Stop};
use crate::backend::NodeId;
use crate::backend::{Condition, Relation, Temperature};
use crate::bytecode::Opcode;
use crate::vm::jit::action::Action;
use crate::vm::jit::feedback::Marks;
use crate::vm::jit::snapshot::{Reason, Top};

/// No path through one instruction forks more often.
const MOST_FORKS: u8 = 32;

/// What is expected of a condition.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Odds {
    /// It is [checked](Builder::check) to come out this way.
    Surely(bool),
    /// The other way leads to code that has never run.
    SoFar(bool),
    /// The instruction is translated for both.
    Either,
}

impl Odds {
    /// By which outcomes have been seen.
    pub fn seen(holds: bool, fails: bool) -> Self {
        if holds == fails { Self::Either } else { Self::Surely(holds) }
    }

    pub fn negated(self) -> Self {
        match self {
            Self::Surely(holds) => Self::Surely(!holds),
            Self::SoFar(holds) => Self::SoFar(!holds),
            Self::Either => self,
        }
    }
}

impl Builder<'_> {
    pub(super) fn action(&self) -> Action {
        Action::at(self.frame().prototype, self.at.pc)
    }

    pub(super) fn move_to(&mut self, at: Position) {
        (self.at, self.snapshot) = (at, None);
        self.set_origin(self.frame().origin_at(at.frame, at.pc));
        let record = &self.profile().records[at.pc];
        (self.seen, self.is_erratic) = (record.feedback, record.is_erratic);
    }

    /// Leaves to the interpreter, which does the instruction.
    pub(super) fn leave<T>(&mut self, reason: Reason) -> Step<T> {
        let (index, values) = self.snapshot()?;
        self.graph.exit(reason.label(index), values)?;
        Err(Stop::PathEnded)
    }

    /// Leaves unless `condition` is met.
    pub(super) fn guard(&mut self, condition: Condition, reason: Reason) -> Step {
        match self.graph.outcome(condition) {
            Some(true) => Ok(()),
            Some(false) => self.leave(reason),
            None => {
                let (index, values) = self.snapshot()?;
                Ok(self.graph.guard(condition, reason.label(index), values)?)
            }
        }
    }

    /// Goes on with the general form of the instruction.
    pub(super) fn generally<T>(&mut self) -> Step<T> {
        if !self.action().has_general_form() {
            return self.leave(Reason::Limit);
        }
        let state = self.state.take();
        self.add_edge(self.at, Stage::General, self.graph.current(), state)?;
        Err(Stop::PathEnded)
    }

    /// Whether a failed check is to lead to the general form, since leaving would teach nothing.
    fn stays_compiled(&self) -> bool {
        (self.is_erratic || !self.seen.has(Marks::RAN)) && self.action().has_general_form()
    }

    /// Does what a failed check does.
    pub(super) fn fail<T>(&mut self) -> Step<T> {
        if self.stays_compiled() { self.generally() } else { self.leave(self.reason_for_failure()) }
    }

    fn reason_for_failure(&self) -> Reason {
        if self.is_erratic { Reason::Limit } else { Reason::WrongGuess }
    }

    /// Goes on where `condition` is met. Where it is not, the instruction goes to `stage`.
    pub(super) fn branch_to(
        &mut self,
        stage: Stage,
        condition: Condition,
        otherwise: Temperature,
    ) -> Step {
        let [met, unmet] = self.graph.branch(condition, otherwise)?;
        self.add_edge(self.at, stage, unmet, self.state.copy()?)?;
        Ok(self.graph.enter(met)?)
    }

    /// Goes on where `condition` is met, as feedback says that it is.
    pub(super) fn check(&mut self, condition: Condition) -> Step {
        match self.graph.outcome(condition) {
            Some(true) => Ok(()),
            Some(false) => self.fail(),
            None if self.stays_compiled() => {
                self.branch_to(Stage::General, condition, Temperature::Cold)
            }
            None => self.guard(condition, self.reason_for_failure()),
        }
    }

    pub(super) fn check_equal(&mut self, value: NodeId, bits: impl Into<i64>) -> Step {
        let condition = self.graph.compare(Relation::Equal, value, bits.into())?;
        self.check(condition)
    }

    /// Says whether `condition` is met on the path that goes on.
    pub(super) fn fork(&mut self, condition: Condition, odds: Odds) -> Step<bool> {
        let as_expected = |holds| if holds { condition } else { !condition };
        match (self.graph.outcome(condition), odds) {
            (Some(holds), _) => Ok(holds),
            (None, Odds::Surely(holds)) => self.check(as_expected(holds)).map(|()| holds),
            (None, Odds::SoFar(holds)) => {
                self.guard(as_expected(holds), Reason::NewPath).map(|()| holds)
            }
            // Every fork is finite only as long as the graph remembers its outcome.
            (None, Odds::Either) if self.at.forks == MOST_FORKS => self.generally(),
            (None, Odds::Either) => {
                self.at.forks += 1;
                self.branch_to(Stage::Retry, condition, Temperature::Hot).map(|()| true)
            }
        }
    }

    pub(super) fn fork_on_equal(
        &mut self,
        value: NodeId,
        bits: impl Into<i64>,
        odds: Odds,
    ) -> Step<bool> {
        let condition = self.graph.compare(Relation::Equal, value, bits.into())?;
        self.fork(condition, odds)
    }

    /// The odds of a condition that is met where feedback has any of the first marks, and not where it has
    /// any of the second.
    pub(super) fn odds(&self, if_met: Marks, if_unmet: Marks) -> Odds {
        Odds::seen(self.seen.has(if_met), self.seen.has(if_unmet))
    }

    /// Whether code is wanted for the instruction at `pc`. The interpreter skips some that only lead on.
    pub(super) fn is_wanted(&self, pc: usize) -> bool {
        let (profile, code) = (self.profile(), self.frame().prototype.code());
        self.is_thorough
            || profile.has_run(pc)
            || match code[pc].opcode() {
                Opcode::Jump => code[pc]
                    .target(pc)
                    .is_some_and(|target| target as usize > pc && profile.has_run(target as usize)),
                opcode => matches!(
                    opcode,
                    Opcode::IteratorLoop
                        | Opcode::GeneratorLoop
                        | Opcode::Capture
                        | Opcode::ExtraArgument
                ),
            }
    }

    /// Ends the instruction. The next is at `pc`, and finds the top as `top` says.
    pub(super) fn go_to_with(&mut self, pc: usize, top: Top) -> Step {
        self.state.ledger.top = top;
        let Position { frame, order, .. } = self.at;
        // A loop starts with a copy of its last instruction, or for a generic one of its last two.
        let is_in_copy = match self.frame().prototype.code()[self.at.pc].opcode() {
            Opcode::IteratorCall | Opcode::GeneratorCall => pc == self.at.pc + 1,
            opcode => matches!(opcode, Opcode::StepPrepare | Opcode::IteratorPrepare),
        };
        if pc <= order {
            return self.go_back_to(pc);
        }
        let (at, state) = (
            if is_in_copy { self.at.copy_of(pc) } else { Position::start_of(frame, pc) },
            self.state.take(),
        );
        self.add_edge(at, Stage::Arrival, self.graph.current(), state)
    }

    pub(super) fn go_to(&mut self, pc: usize) -> Step {
        self.go_to_with(pc, Top::Closed)
    }

    pub(super) fn next_pc(&self) -> usize {
        self.at.pc + self.frame().prototype.code()[self.at.pc].width()
    }

    pub(super) fn go_on(&mut self) -> Step {
        self.go_to(self.next_pc())
    }

    /// Goes on where `condition` is met. Where it is not, the instruction is done and `pc`, a later one, is next.
    pub(super) fn go_to_unless(&mut self, pc: usize, condition: Condition) -> Step {
        match self.graph.outcome(condition) {
            Some(true) => Ok(()),
            Some(false) => self.go_to(pc).and(Err(Stop::PathEnded)),
            None => {
                let [met, unmet] = self.graph.branch(condition, Temperature::Hot)?;
                let at = Position::start_of(self.at.frame, pc);
                self.add_edge(at, Stage::Arrival, unmet, self.state.copy()?)?;
                Ok(self.graph.enter(met)?)
            }
        }
    }

    /// Runs `rare`, which changes no slot, out of the way unless `condition` is met.
    pub(super) fn unless(
        &mut self,
        condition: Condition,
        rare: impl FnOnce(&mut Self) -> Step,
    ) -> Step {
        match self.graph.outcome(condition) {
            Some(true) => return Ok(()),
            Some(false) => return rare(self),
            None => {}
        }
        let done = self.graph.new_block(self.graph.temperature())?;
        let [met, unmet] = self.graph.branch(condition, Temperature::Cold)?;
        self.graph.enter(met)?;
        self.graph.jump(done, &[])?;
        self.graph.enter(unmet)?;
        rare(self)?;
        self.graph.jump(done, &[])?;
        Ok(self.graph.enter(done)?)
    }
}
