//! Tests. Each finds out its answer by forks, and so ends with a plain jump.

use super::control::Odds;
use super::frames::Purpose;
use super::state::Term;
use super::{Builder, Step};
use crate::backend::{Class, Condition, Effect, IntegerOperator, NodeId, Relation, UnaryOperator};
use crate::dialect::DIALECT;
use crate::object::{Event, Tag, Value};
use crate::vm::Comparison;
use crate::vm::jit::action::Source;
use crate::vm::jit::feedback::Marks;
use crate::vm::jit::helpers;
use crate::vm::jit::types::Types;

impl Builder<'_> {
    /// The odds that the test comes out true, by which of its two ways have run.
    fn odds_of_test(&self, expected: bool) -> Odds {
        match (self.is_wanted(self.at.pc + 1), self.is_wanted(self.at.pc + 2)) {
            (jumps, skips) if jumps != skips => Odds::SoFar(jumps == expected),
            _ => Odds::Either,
        }
    }

    pub(super) fn end_test(&mut self, holds: bool, expected: bool) -> Step {
        self.go_to(self.at.pc + if holds == expected { 1 } else { 2 })
    }

    pub(super) fn test(&mut self, from: u8, kept_in: Option<u8>, expected: bool) -> Step {
        let (slot, odds) = (self.slot_of(from), self.odds_of_test(expected));
        let is_truthy = !self.has_type(slot, Types::FALSY, odds.negated())?;
        if let Some(to) = kept_in.filter(|_| is_truthy == expected) {
            let value = self.guessed(slot, self.seen.types[0] & self.types_in(slot))?;
            self.assign(self.slot_of(to), value)?;
        }
        self.end_test(is_truthy, expected)
    }

    pub(super) fn compare(
        &mut self,
        comparison: Comparison,
        sources: [Source; 2],
        expected: bool,
    ) -> Step {
        let odds = self.odds_of_test(expected);
        let holds = match (comparison, sources) {
            (
                Comparison::Equal,
                [Source::Register(register), Source::Constant(constant)]
                | [Source::Constant(constant), Source::Register(register)],
            ) if constant.tag() != Tag::LongString => {
                let position = usize::from(matches!(sources[0], Source::Constant(_)));
                self.equals_constant(register, position, constant, odds)?
            }
            (Comparison::Equal, _) => self.are_equal(sources, expected, odds)?,
            _ => self.are_in_order(comparison == Comparison::LessEqual, sources, expected, odds)?,
        };
        self.end_test(holds, expected)
    }

    fn equals_constant(
        &mut self,
        register: u8,
        position: usize,
        constant: Value,
        odds: Odds,
    ) -> Step<bool> {
        let (slot, likely) =
            (self.slot_of(register), self.likely_types(Source::Register(register), position));
        if Types::TAG_ONLY.has(constant.tag()) {
            return self.has_type(slot, constant.tag().into(), odds);
        }
        let candidates =
            if constant.as_number().is_some() { Types::NUMBER } else { constant.tag().into() };
        let constant = self.literal(constant)?;
        if !self.is_erratic && likely.count() == 1 {
            self.guessed(slot, likely)?;
        }
        for tag in (candidates & self.types_in(slot)).tags() {
            if self.has_type(slot, tag.into(), Odds::Either)? {
                let value = self.term_in(slot)?;
                return self.is_same_scalar(value, constant, odds);
            }
        }
        Ok(false)
    }

    /// For two numbers, or two values with one tag that are equal only if their payloads are.
    fn is_same_scalar(&mut self, left: Term, right: Term, odds: Odds) -> Step<bool> {
        let condition = if left.types.is_within(Types::NUMBER) {
            self.relate_numbers(Relation::FloatEqual, left, right)?
        } else if self.graph.is_constant(left.payload) {
            Relation::Equal.of(right.payload, left.payload)
        } else {
            Relation::Equal.of(left.payload, right.payload)
        };
        self.fork(condition, odds)
    }

    fn are_equal(&mut self, sources: [Source; 2], expected: bool, odds: Odds) -> Step<bool> {
        let combinations =
            self.likely_types(sources[0], 0).count() * self.likely_types(sources[1], 1).count();
        let is_long =
            |position: usize| self.likely_types(sources[position], position).has(Tag::LongString);
        if combinations > 4 || is_long(0) && is_long(1) && !DIALECT.tables.interns_long_strings {
            return self.are_equal_by_helper(sources, odds);
        }
        let ((left_tag, left), (right_tag, right)) =
            (self.typed(sources[0], 0, Types::ANY)?, self.typed(sources[1], 1, Types::ANY)?);
        if (left.types | right.types).is_within(Types::NUMBER) {
            return self.is_same_scalar(left, right, odds);
        }
        if left_tag != right_tag || Types::TAG_ONLY.has(left_tag) {
            return Ok(left_tag == right_tag);
        }
        if left_tag == Tag::LongString && !DIALECT.tables.interns_long_strings {
            return self.are_equal_by_helper(sources, odds);
        }
        if !Types::OBJECT.has(left_tag) {
            self.real(left)?;
            let right = self.operand(sources[1], 1).and_then(|it| self.real(it))?;
            let left = self.operand(sources[0], 0)?;
            return self.is_same_scalar(left, right, odds);
        }
        let may_ask = self.seen.has(Marks::HANDLED);
        let is_identical = match left.object.or(right.object) {
            Some(_) => left.object == right.object,
            None => self.is_same_scalar(left, right, if may_ask { Odds::Either } else { odds })?,
        };
        if is_identical {
            return Ok(true);
        }
        match (self.metamethod(left, Event::Equal)?, self.metamethod(right, Event::Equal)?) {
            (None, None) => Ok(false),
            handlers => self.ask(handlers, [left, right], expected),
        }
    }

    fn are_equal_by_helper(&mut self, sources: [Source; 2], odds: Odds) -> Step<bool> {
        self.make_objects_in(&sources)?;
        let (left, right) = (self.operand(sources[0], 0)?, self.operand(sources[1], 1)?);
        let ([left_bits, left_tag], [right_bits, right_tag]) =
            (self.halves(left)?, self.halves(right)?);
        let arguments = [NodeId::THREAD, left_bits, left_tag, right_bits, right_tag];
        let answer =
            self.call_helper(helpers::equal as *const (), Effect::Leaf, &arguments, Class::Word)?;
        let must_ask = self.graph.compare(Relation::Equal, answer, helpers::ASK_METAMETHOD)?;
        if self.seen.has(Marks::HANDLED) {
            self.is_erratic = true;
        }
        self.check(!must_ask)?;
        let is_equal = self.graph.compare(Relation::Equal, answer, 1)?;
        self.decide(is_equal, odds)
    }

    /// As [`Builder::fork`] for the answer of a test, where another translation would not find that again.
    fn decide(&mut self, condition: Condition, odds: Odds) -> Step<bool> {
        if odds != Odds::Either {
            return self.fork(condition, odds);
        }
        let jumps_if_unmet = !self.frame().prototype.code()[self.at.pc].expected();
        self.go_to_unless(self.at.pc + if jumps_if_unmet { 1 } else { 2 }, condition).map(|()| true)
    }

    /// Ends the test by a metamethod. Versions disagree on which, unless both operands have the same.
    fn ask<T>(
        &mut self,
        handlers: (Option<Value>, Option<Value>),
        operands: [Term; 2],
        expected: bool,
    ) -> Step<T> {
        match handlers {
            (Some(left), Some(right)) if left.raw_equals(right) => {
                self.call_metamethod(left, &operands, Purpose::Test(expected))?;
                Err(super::Stop::PathEnded)
            }
            _ => self.generally(),
        }
    }

    /// The integer that `number` is or stands for, if that takes no conversion.
    fn as_integer(&mut self, number: Term) -> Step<Option<NodeId>> {
        match self.whole(number) {
            Some(whole) => self.integer_of(whole).map(Some),
            None => Ok(number.types.is(Tag::Integer).then_some(number.payload)),
        }
    }

    /// The condition that two numbers, each with one tag, stand in what would be `relation` for floats.
    pub(super) fn relate_numbers(
        &mut self,
        relation: Relation,
        left: Term,
        right: Term,
    ) -> Step<Condition> {
        if let Some((left, right)) = self.as_integer(left)?.zip(self.as_integer(right)?) {
            // A constant is cheaper on the right.
            let successor = self.graph.bits_of(right).and_then(|bits| bits.checked_add(1));
            return Ok(match (relation, self.graph.bits_of(left), successor) {
                (Relation::FloatEqual, Some(_), _) => Relation::Equal.of(right, left),
                (Relation::FloatEqual, ..) => Relation::Equal.of(left, right),
                (Relation::FloatLess, Some(bits), _) if bits < i64::MAX => {
                    !self.graph.compare(Relation::Less, right, bits + 1)?
                }
                (Relation::FloatLess, ..) => Relation::Less.of(left, right),
                (_, _, Some(successor)) => self.graph.compare(Relation::Less, left, successor)?,
                _ => !Relation::Less.of(right, left),
            });
        }
        if let Some((integer, other)) =
            [(left, right), (right, left)].into_iter().find(|it| it.0.types.is(Tag::Integer))
        {
            // Rounding an integer cannot carry it to or past a float that is smaller than all that are rounded.
            const EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
            if !self
                .graph
                .float_of(other.payload)
                .is_some_and(|float| float.abs() < EXACT || !float.is_finite())
            {
                let shifted = self.graph.add(integer.payload, EXACT as i64)?;
                let upper = self.graph.integer_with(
                    IntegerOperator::ShiftRight,
                    shifted,
                    (f64::MANTISSA_DIGITS + 1).into(),
                )?;
                self.check_equal(upper, 0)?;
            }
        }
        let (left, right) = (self.float_of(left)?, self.float_of(right)?);
        // Only zero and NaN are not equal to just their own bits, and comparing bits takes one jump less.
        let is_plain = |it| self.graph.float_of(it).is_some_and(|float| float.abs() > 0.0);
        if relation == Relation::FloatEqual && is_plain(left) != is_plain(right) {
            let pair = if is_plain(left) { [right, left] } else { [left, right] };
            let [value, constant] = pair.map(|it| self.graph.unary(UnaryOperator::BitsOfFloat, it));
            return Ok(Relation::Equal.of(value?, constant?));
        }
        Ok(relation.of(left, right))
    }

    fn are_in_order(
        &mut self,
        or_equal: bool,
        sources: [Source; 2],
        expected: bool,
        odds: Odds,
    ) -> Step<bool> {
        let allowed = Types::NUMBER | Types::STRING | Types::OBJECT;
        let (left, right) =
            (self.typed(sources[0], 0, allowed)?.1, self.typed(sources[1], 1, allowed)?.1);
        let both = left.types | right.types;
        if both.is_within(Types::NUMBER) {
            let condition = self.relate_numbers(
                if or_equal { Relation::FloatLessEqual } else { Relation::FloatLess },
                left,
                right,
            )?;
            self.decide(condition, odds)
        } else if both.is_within(Types::STRING) {
            let order = self.call_helper(
                helpers::collate as *const (),
                Effect::Leaf,
                &[left.payload, right.payload],
                Class::Word,
            )?;
            self.poll()?;
            let condition = self.graph.compare(Relation::Less, order, or_equal.into())?;
            self.decide(condition, odds)
        } else if both.count() == 1 {
            let event = if or_equal { Event::LessEqual } else { Event::Less };
            let handlers = (self.metamethod(left, event)?, self.metamethod(right, event)?);
            self.ask(handlers, [left, right], expected)
        } else {
            self.generally()
        }
    }
}
