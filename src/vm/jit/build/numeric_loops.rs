//! The instructions that start and repeat numeric loops.

use super::control::Odds;
use super::second_heads::CARRIED_MAGNITUDE;
use super::state::Term;
use super::{Builder, Step};
use crate::backend::{IntegerOperator, Relation};
use crate::dialect::DIALECT;
use crate::number::Operator;
use crate::object::{Tag, Value};
use crate::vm::jit::action::{Source, numeric_registers};
use crate::vm::jit::feedback::Marks;
use crate::vm::jit::snapshot::Reason;
use crate::vm::jit::types::Types;

impl Builder<'_> {
    /// The step in `register`, as a constant if it has always been the same.
    fn step_in(&mut self, register: u8) -> Step<Term> {
        let step = self.term_in(self.slot_of(register))?;
        let Some(usual) = self
            .seen
            .number()
            .filter(|&usual| usual != 0 && !self.is_erratic && !self.is_constant(step))
        else {
            return Ok(step);
        };
        let usual = self.literal(if step.types.is(Tag::Float) {
            f64::from(usual).into()
        } else {
            Value::exact_integer(usual.into())
        })?;
        let is_usual = Relation::Equal.of(self.bits(step)?, self.bits(usual)?);
        if self.graph.outcome(is_usual) != Some(false) {
            self.check(is_usual)?;
            self.identify(self.slot_of(register), usual)?;
        }
        self.term_in(self.slot_of(register))
    }

    fn is_ascending(&mut self, step: Term) -> Step<bool> {
        let zero = self.literal(if step.types.is(Tag::Float) {
            0.0.into()
        } else {
            Value::exact_integer(0)
        })?;
        let is_positive = self.relate_numbers(Relation::FloatLess, zero, step)?;
        let odds =
            if self.is_erratic { Odds::Either } else { self.odds(Marks::ASCENDS, Marks::DESCENDS) };
        self.fork(is_positive, odds)
    }

    /// The start, the limit and the step: all integers or all floats.
    fn range(&mut self, base: u8) -> Step<[Term; 3]> {
        let [start, limit, step] = [base, base + 1, base + 2];
        for (position, register) in [start, limit, step].into_iter().enumerate() {
            self.typed(Source::Register(register), position, Types::NUMBER)?;
        }
        let mut range = [
            self.term_in(self.slot_of(start))?,
            self.term_in(self.slot_of(limit))?,
            self.step_in(step)?,
        ];
        if (range[0].types | range[2].types).is(Tag::Integer) {
            return if range[1].types.is(Tag::Integer) { Ok(range) } else { self.generally() };
        }
        for term in range.iter_mut().filter(|term| term.types.is(Tag::Integer)) {
            let float = self.float_of(*term)?;
            *term = self.term_with(Tag::Float, float)?;
        }
        Ok(range)
    }

    fn set_control(&mut self, base: u8, values: &[Term]) -> Step {
        numeric_registers(base)
            .into_iter()
            .zip(values)
            .try_for_each(|(register, &value)| self.assign(self.slot_of(register), value))
    }

    pub(super) fn prepare_counted(&mut self, base: u8, exit: usize) -> Step {
        let [start, mut limit, step] = self.range(base)?;
        let is_ascending = self.is_ascending(step)?;
        if !is_ascending {
            let zero = self.literal(if step.types.is(Tag::Float) {
                0.0.into()
            } else {
                Value::exact_integer(0)
            })?;
            let is_negative = self.relate_numbers(Relation::FloatLess, step, zero)?;
            self.check(is_negative)?;
        }
        let (low, high) = if is_ascending { (start, limit) } else { (limit, start) };
        let is_empty = self.relate_numbers(Relation::FloatLess, high, low)?;
        self.go_to_unless(exit, !is_empty)?;
        if step.types.is(Tag::Integer) && !matches!(self.graph.bits_of(step.payload), Some(1 | -1))
        {
            use IntegerOperator::{Add, Divide, Multiply, Subtract};
            let (distance, zero) =
                (self.graph.integer(Subtract, high.payload, low.payload)?, self.graph.word(0)?);
            let stride = if is_ascending {
                step.payload
            } else {
                self.graph.integer(Subtract, zero, step.payload)?
            };
            let turns = self.graph.integer(Divide, distance, stride)?;
            let span = self.graph.integer(Multiply, turns, step.payload)?;
            limit.payload = self.graph.integer(Add, start.payload, span)?;
        }
        self.set_control(base, &[start, limit, step, start])?;
        self.go_on()
    }

    pub(super) fn prepare_stepped(&mut self, base: u8, target: usize) -> Step {
        let [start, limit, step] = self.range(base)?;
        let before = self.compute(Operator::Subtract, start, step)?;
        self.set_control(base, &[before, limit, step])?;
        self.start_loop_at(target, false)
    }

    /// The float `term` as a whole number, which it has always been.
    fn as_small_whole(&mut self, term: Term) -> Step<Term> {
        if self.whole(term).is_some_and(|whole| whole.magnitude <= CARRIED_MAGNITUDE) {
            return Ok(term);
        }
        let integer = self.exact_integer(term)?;
        let fits = self.fits_in_32_bits(integer)?;
        self.check(fits)?;
        self.whole_term(integer, CARRIED_MAGNITUDE)
    }

    /// Ends a turn. In an integer loop that `is_counted`, the limit is the value of the last turn.
    pub(super) fn advance(&mut self, base: u8, head: usize, is_counted: bool) -> Step {
        let [counter, limit, step, variable] = numeric_registers(base);
        let seen = if self.is_erratic || !self.seen.has(Marks::RAN) {
            Types::NUMBER
        } else {
            self.seen.types[0]
        };
        let tag = self.settle_tag(self.slot_of(counter), seen, Types::NUMBER)?;
        for slot in [limit, step].map(|register| self.slot_of(register)) {
            let actual = self.tag_in(slot)?;
            let is_alike = self.is_among(actual, tag.into())?;
            self.guard(is_alike, Reason::Limit)?;
            self.state.refine(slot, tag.into())?;
        }
        let mut control = [
            self.term_in(self.slot_of(counter))?,
            self.term_in(self.slot_of(limit))?,
            self.step_in(step)?,
        ];
        let is_whole = !DIALECT.has_integers
            && self.seen.has(Marks::RAN)
            && !self.seen.has(Marks::UNUSUAL)
            && !self.is_erratic;
        if is_whole && self.may_stay_in_registers(head) {
            for term in &mut control {
                *term = self.as_small_whole(*term)?;
            }
            let stands_still = self
                .literal(0.0.into())
                .and_then(|zero| self.relate_numbers(Relation::FloatEqual, control[2], zero))?;
            self.check(!stands_still)?;
        }
        let [now, limit, step] = control;
        let mut next = self.compute(Operator::Add, now, step)?;
        let goes_on = if is_counted && tag == Tag::Integer {
            !Relation::Equal.of(next.payload, self.compute(Operator::Add, limit, step)?.payload)
        } else {
            let (low, high) = if self.is_ascending(step)? { (next, limit) } else { (limit, next) };
            self.relate_numbers(Relation::FloatLessEqual, low, high)?
        };
        self.go_to_unless(self.at.pc + 1, goes_on)?;
        // It lies between the last value and the limit.
        if let Some((now, limit)) =
            self.whole(now).zip(self.whole(limit)).filter(|_| next.magnitude > 0)
        {
            next.magnitude = now.magnitude.max(limit.magnitude);
        }
        self.assign(self.slot_of(counter), next)?;
        self.assign(self.slot_of(variable), next)?;
        self.go_to(head)
    }
}
