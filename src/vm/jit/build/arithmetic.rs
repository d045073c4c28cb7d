//! Arithmetic. Each combination of integers and floats that has been seen gets code of its own.
//!
//! In a dialect without integers, a float that is known to be a small whole number is computed as an
//! integer, and converted only where the float itself is needed.

use super::control::Odds;
use super::frames::Purpose;
use super::second_heads::CARRIED_MAGNITUDE;
use super::state::Term;
use super::{Builder, Step};
use crate::backend::{
    Class, Condition, Effect, FloatOperator, IntegerOperator, NodeId, Relation, UnaryOperator,
};
use crate::dialect::{DIALECT, Lua53, before};
use crate::number::{self, Operator};
use crate::object::Tag;
use crate::vm::jit::action::{Otherwise, Source};
use crate::vm::jit::feedback::Marks;
use crate::vm::jit::helpers;
use crate::vm::jit::types::Types;

/// Integers of fewer bits than this, and their quotients, are computed alike as floats and as integers.
const EXACT_MAGNITUDE: u8 = 52;

/// A float that is a whole number, and not -0.
#[derive(Clone, Copy)]
pub struct Whole {
    /// The integer, unless it is `constant`.
    pub node: Option<NodeId>,
    constant: i64,
    /// Its absolute value is below two to this power.
    pub magnitude: u8,
}

/// Whole numbers.
impl Builder<'_> {
    pub(super) fn whole(&self, term: Term) -> Option<Whole> {
        if DIALECT.has_integers || !term.types.is(Tag::Float) {
            return None;
        }
        if let Some(float) = self.graph.float_of(term.payload) {
            let constant = number::float_to_immediate(float)?;
            let magnitude = (u64::BITS - constant.unsigned_abs().leading_zeros()).max(1) as u8;
            return (magnitude <= EXACT_MAGNITUDE).then_some(Whole {
                node: None,
                constant,
                magnitude,
            });
        }
        let node = self
            .graph
            .operand_of(term.payload, UnaryOperator::ToFloat)
            .filter(|_| term.magnitude > 0)?;
        Some(Whole { node: Some(node), constant: 0, magnitude: term.magnitude })
    }

    pub(super) fn integer_of(&mut self, whole: Whole) -> Step<NodeId> {
        whole.node.map_or_else(|| Ok(self.graph.word(whole.constant)?), Ok)
    }

    pub(super) fn whole_term(&mut self, integer: NodeId, magnitude: u8) -> Step<Term> {
        let float = self.graph.unary(UnaryOperator::ToFloat, integer)?;
        Ok(Term { magnitude, ..self.term_with(Tag::Float, float)? })
    }

    /// The dialect's number for an `integer` of that `magnitude`.
    pub(super) fn number_from(&mut self, integer: NodeId, magnitude: u8) -> Step<Term> {
        if DIALECT.has_integers {
            self.term_with(Tag::Integer, integer)
        } else {
            self.whole_term(integer, magnitude)
        }
    }

    /// Records that `key` has been found to equal `index`, which has a place in an array.
    pub(super) fn note_index(&mut self, key: Term, index: NodeId) -> Step {
        if !DIALECT.has_integers && self.whole(key).is_none() {
            let whole = self.whole_term(index, CARRIED_MAGNITUDE)?;
            self.state.replace_copies(key, whole);
        }
        Ok(())
    }

    pub(super) fn fits_in_32_bits(&mut self, integer: NodeId) -> Step<Condition> {
        let shifted = self.graph.add(integer, 1 << 31)?;
        let upper = self.graph.integer_with(IntegerOperator::ShiftRight, shifted, 32)?;
        Ok(self.graph.compare(Relation::Equal, upper, 0)?)
    }

    /// The integer part of the number `term`, and the condition that it has no other.
    pub(super) fn truncated(&mut self, term: Term) -> Step<(NodeId, Option<Condition>)> {
        match self.whole(term) {
            _ if term.types.is(Tag::Integer) => Ok((term.payload, None)),
            Some(whole) => Ok((self.integer_of(whole)?, None)),
            None => {
                let integer = self.graph.unary(UnaryOperator::Truncate, term.payload)?;
                let back = self.graph.unary(UnaryOperator::ToFloat, integer)?;
                Ok((integer, Some(Relation::FloatEqual.of(back, term.payload))))
            }
        }
    }

    /// The integer that the number `term` is checked to equal.
    pub(super) fn exact_integer(&mut self, term: Term) -> Step<NodeId> {
        let (integer, is_exact) = self.truncated(term)?;
        is_exact.map_or(Ok(()), |is_exact| self.check(is_exact)).map(|()| integer)
    }

    pub(super) fn float_of(&mut self, number: Term) -> Step<NodeId> {
        if number.types.is(Tag::Float) {
            Ok(number.payload)
        } else {
            Ok(self.graph.unary(UnaryOperator::ToFloat, number.payload)?)
        }
    }

    /// The result for two whole numbers, where it is sure to be one too.
    fn on_wholes(&mut self, operator: Operator, left: Term, right: Term) -> Step<Option<Term>> {
        let Some((left, right)) = self.whole(left).zip(self.whole(right)) else { return Ok(None) };
        let is_positive = |whole: Whole| whole.node.is_none() && whole.constant > 0;
        let magnitude = match operator {
            Operator::Add | Operator::Subtract => left.magnitude.max(right.magnitude) + 1,
            // Any other product may be -0.
            Operator::Multiply if is_positive(left) || is_positive(right) => {
                left.magnitude + right.magnitude
            }
            Operator::Modulo if is_positive(right) => right.magnitude,
            _ => u8::MAX,
        };
        if magnitude > EXACT_MAGNITUDE {
            return Ok(None);
        }
        let (left, right) = (self.integer_of(left)?, self.integer_of(right)?);
        let result = self.on_integers(operator, left, right)?;
        self.whole_term(result, magnitude).map(Some)
    }
}

impl Builder<'_> {
    pub(super) fn arithmetic(
        &mut self,
        operator: Operator,
        to: u8,
        sources: [Source; 2],
        otherwise: Otherwise,
    ) -> Step {
        let allowed = Types::NUMBER | Types::OBJECT;
        let (left, right) =
            (self.typed(sources[0], 0, allowed)?.1, self.typed(sources[1], 1, allowed)?.1);
        if (left.types | right.types).is_within(Types::NUMBER) {
            let result = self.compute(operator, left, right)?;
            return self.give(to, result);
        }
        if otherwise == Otherwise::FallsThrough {
            return self.go_to(self.at.pc + 1);
        }
        for operand in [left, right] {
            if let Some(handler) = self.metamethod(operand, operator.into())? {
                return self.call_metamethod(handler, &[left, right], Purpose::Register(to));
            }
        }
        self.generally()
    }

    /// The result for two numbers, each with one tag.
    pub(super) fn compute(&mut self, operator: Operator, left: Term, right: Term) -> Step<Term> {
        let are_integers = (left.types | right.types).is(Tag::Integer);
        if operator.is_bitwise()
            || are_integers && !matches!(operator, Operator::Divide | Operator::Power)
        {
            let (left, right) = (self.exact_integer(left)?, self.exact_integer(right)?);
            let result = self.on_integers(operator, left, right)?;
            return self.term_with(Tag::Integer, result);
        }
        if let Some(result) = self.on_wholes(operator, left, right)? {
            return Ok(result);
        }
        let (left, right) = (self.float_of(left)?, self.float_of(right)?);
        let result = self.on_floats(operator, left, right)?;
        self.term_with(Tag::Float, result)
    }

    fn on_integers(&mut self, operator: Operator, left: NodeId, right: NodeId) -> Step<NodeId> {
        use IntegerOperator as I;
        let simple = match operator {
            Operator::Add => I::Add,
            Operator::Subtract => I::Subtract,
            Operator::Multiply => I::Multiply,
            Operator::BitAnd => I::And,
            Operator::BitOr => I::Or,
            Operator::BitXor => I::Xor,
            Operator::BitNot => return Ok(self.graph.integer_with(I::Xor, left, -1)?),
            Operator::Negate => {
                let zero = self.graph.word(0)?;
                return Ok(self.graph.integer(I::Subtract, zero, left)?);
            }
            Operator::ShiftLeft | Operator::ShiftRight => {
                return self.shift(operator == Operator::ShiftLeft, left, right);
            }
            _ => return self.divide(operator == Operator::Modulo, left, right),
        };
        Ok(self.graph.integer(simple, left, right)?)
    }

    fn shift(&mut self, is_left: bool, value: NodeId, count: NodeId) -> Step<NodeId> {
        let direction = |is_left| {
            if is_left { IntegerOperator::ShiftLeft } else { IntegerOperator::ShiftRight }
        };
        match self.graph.bits_of(count) {
            Some(count @ -63..=63) => Ok(self.graph.integer_with(
                direction(is_left == (count >= 0)),
                value,
                count.abs(),
            )?),
            Some(_) => Ok(self.graph.word(0)?),
            None if self.seen.has(Marks::UNUSUAL) => {
                let count =
                    if is_left { count } else { self.on_integers(Operator::Negate, count, count)? };
                self.call_helper(
                    helpers::shift_left as *const (),
                    Effect::Pure,
                    &[value, count],
                    Class::Word,
                )
            }
            None => {
                let is_in_range = self.graph.compare(Relation::Below, count, 64)?;
                self.check(is_in_range)?;
                Ok(self.graph.integer(direction(is_left), value, count)?)
            }
        }
    }

    /// The quotient, rounded down, or else the remainder.
    fn divide(&mut self, wants_remainder: bool, dividend: NodeId, divisor: NodeId) -> Step<NodeId> {
        use IntegerOperator as I;
        let constant = self.graph.bits_of(divisor);
        if constant.map_or(self.seen.has(Marks::UNUSUAL), |divisor| divisor <= 0) {
            let is_zero = self.graph.compare(Relation::Equal, divisor, 0)?;
            self.check(!is_zero)?;
            let helper = if wants_remainder { helpers::modulo } else { helpers::floor_divide };
            return self.call_helper(
                helper as *const (),
                Effect::Pure,
                &[dividend, divisor],
                Class::Word,
            );
        }
        if let Some(power) = constant.filter(|divisor| divisor.count_ones() == 1) {
            let (operator, operand) = if wants_remainder {
                (I::And, power - 1)
            } else {
                (I::ShiftRightSigned, power.ilog2().into())
            };
            return Ok(self.graph.integer_with(operator, dividend, operand)?);
        }
        let is_small = self.graph.compare(Relation::Less, divisor, 1)?;
        self.check(!is_small)?;
        // For a negative dividend, the complement of the quotient is the quotient of the complement.
        let sign = self.graph.integer_with(I::ShiftRightSigned, dividend, 63)?;
        let natural = self.graph.integer(I::Xor, dividend, sign)?;
        let quotient = match constant {
            Some(divisor) => {
                // This reciprocal is rounded up by so little that no dividend of 63 bits can show it.
                let shift = divisor.ilog2();
                let reciprocal = ((1u128 << (64 + shift)) / divisor as u128 + 1) as i64;
                let upper = self.graph.integer_with(I::MultiplyHigh, natural, reciprocal)?;
                self.graph.integer_with(I::ShiftRight, upper, shift.into())?
            }
            None => self.graph.integer(I::Divide, natural, divisor)?,
        };
        let quotient = self.graph.integer(I::Xor, quotient, sign)?;
        if !wants_remainder {
            return Ok(quotient);
        }
        let product = self.graph.integer(I::Multiply, quotient, divisor)?;
        Ok(self.graph.integer(I::Subtract, dividend, product)?)
    }

    /// Whether the floats are a finite one that is not negative and a power of two from 1 up. Every step
    /// of the plain formula for their remainder is then exact.
    fn is_plain_remainder(&mut self, left: NodeId, right: NodeId) -> Step<bool> {
        let is_power = |it: f64| it >= 1.0 && it.is_finite() && it.to_bits() << 12 == 0;
        if !self.graph.float_of(right).is_some_and(is_power) {
            return Ok(false);
        }
        let bits = self.graph.unary(UnaryOperator::BitsOfFloat, left)?;
        let is_plain = self.graph.compare(Relation::Below, bits, f64::INFINITY.to_bits() as i64)?;
        self.fork(is_plain, Odds::Either)
    }

    fn on_floats(&mut self, operator: Operator, left: NodeId, right: NodeId) -> Step<NodeId> {
        use FloatOperator as F;
        Ok(match operator {
            Operator::Add => self.graph.arithmetic(F::Add, left, right)?,
            Operator::Subtract => self.graph.arithmetic(F::Subtract, left, right)?,
            Operator::Multiply => self.graph.arithmetic(F::Multiply, left, right)?,
            Operator::Divide => self.graph.arithmetic(F::Divide, left, right)?,
            Operator::Negate => self.graph.unary(UnaryOperator::Negate, left)?,
            Operator::Power if self.graph.float_of(right) == Some(2.0) => {
                self.graph.arithmetic(F::Multiply, left, left)?
            }
            Operator::Power => self.call_helper(
                helpers::power as *const (),
                Effect::Pure,
                &[left, right],
                Class::Float,
            )?,
            Operator::FloorDivide => {
                let quotient = self.graph.arithmetic(F::Divide, left, right)?;
                self.graph.unary(UnaryOperator::Floor, quotient)?
            }
            _ if before(Lua53) || self.is_plain_remainder(left, right)? => {
                let quotient = self.on_floats(Operator::FloorDivide, left, right)?;
                let product = self.graph.arithmetic(F::Multiply, quotient, right)?;
                self.graph.arithmetic(F::Subtract, left, product)?
            }
            _ => self.call_helper(
                helpers::float_modulo as *const (),
                Effect::Pure,
                &[left, right],
                Class::Float,
            )?,
        })
    }
}
