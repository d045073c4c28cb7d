//! Arithmetic. Each combination of integers and floats that has been seen gets code of its own.

use super::control::Odds;
use super::frames::Purpose;
use super::state::Term;
use super::{Builder, Step};
use crate::backend::{
    Class, Effect, FloatOperator, IntegerOperator, NodeId, Relation, UnaryOperator,
};
use crate::dialect::{Lua53, before};
use crate::number::Operator;
use crate::object::Tag;
use crate::vm::jit::action::{Otherwise, Source};
use crate::vm::jit::feedback::Marks;
use crate::vm::jit::helpers;
use crate::vm::jit::types::Types;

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
            let (left, right) = match operator {
                Operator::Add | Operator::Subtract => self.narrowed_addends(left, right)?,
                _ => (left, right),
            };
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

    pub(super) fn on_integers(
        &mut self,
        operator: Operator,
        left: NodeId,
        right: NodeId,
    ) -> Step<NodeId> {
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
