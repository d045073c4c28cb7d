//! Whole numbers in a dialect without integers. A float that is known to be a small whole number is computed
//! as an integer, and converted only where the float itself is needed.
//!
//! Such numbers start from constants, lengths, the counters of loops, and keys that were found in an array.
//! A loop also *narrows* those of its variables that have always been small and whole at its head: the ones
//! that it changes and uses as keys, and the ones that it leaves alone and adds to whole numbers.

use super::heads::Head;
use super::second_heads::CARRIED_MAGNITUDE;
use super::state::Term;
use super::{Builder, Step};
use crate::backend::{Condition, IntegerOperator, NodeId, Relation, UnaryOperator};
use crate::dialect::DIALECT;
use crate::number::{self, Operator};
use crate::object::Tag;
use crate::vm::jit::action::{Action, Source};
use crate::vm::jit::feedback::Marks;
use crate::vm::jit::flow::RegisterSet;
use crate::vm::jit::snapshot::Reason;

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
    pub(super) fn on_wholes(
        &mut self,
        operator: Operator,
        left: Term,
        right: Term,
    ) -> Step<Option<Term>> {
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

/// The variables of a loop that are worth narrowing, as bits for its first 64 registers.
#[derive(Clone, Copy, Default)]
pub struct Narrowable {
    keys: u64,
    invariants: u64,
}

fn registers_in(mut bits: u64) -> impl Iterator<Item = usize> {
    core::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}

/// Narrowing.
impl Builder<'_> {
    /// For loop `index` of the present function, which starts here and may change the registers `changed`.
    pub(super) fn narrowable_in(&self, index: usize, changed: &RegisterSet) -> Narrowable {
        let (record, flow) = (self.profile().loops[index], &self.profile().flow);
        if DIALECT.has_integers || record.has_large_numbers {
            return Narrowable::default();
        }
        let mut keys = RegisterSet::default();
        for pc in self.at.pc..=flow.loops[index].end {
            if let Action::Read { key: Source::Register(key), .. }
            | Action::Write { key: Source::Register(key), .. } =
                Action::at(self.frame().prototype, pc)
            {
                keys.add(key.into()..usize::from(key) + 1);
            }
        }
        let mut found = Narrowable::default();
        let is_variable = |&register: &usize| {
            register < flow.points[self.at.pc].extent.into() && !flow.captured.has(register)
        };
        for register in registers_in(record.wholes & record.seen()).filter(is_variable) {
            found.keys |= u64::from(changed.has(register) && keys.has(register)) << register;
            found.invariants |= u64::from(!changed.has(register)) << register;
        }
        found
    }

    /// The whole number that the float `term` is if the condition is met.
    fn as_32_bits(&mut self, term: Term) -> Step<(Term, Condition)> {
        let integer = self.graph.unary(UnaryOperator::Truncate, term.payload)?;
        let raised = self.graph.integer_with(IntegerOperator::ShiftLeft, integer, 32)?;
        let integer = self.graph.integer_with(IntegerOperator::ShiftRightSigned, raised, 32)?;
        let whole = self.whole_term(integer, CARRIED_MAGNITUDE)?;
        // The bits tell -0 from 0.
        Ok((whole, Relation::Equal.of(self.bits(whole)?, self.bits(term)?)))
    }

    /// Narrows the keys of the present loop, between two instructions, so that they pass on as integers.
    pub(super) fn narrow_keys(&mut self) -> Step {
        let Some(head) = self.present_loop().filter(|it| self.graph.is_dominated_by(it.block))
        else {
            return Ok(());
        };
        let base = self.frame().base;
        for slot in registers_in(head.narrowable.keys).map(|register| base + register) {
            if !self.types_in(slot).is(Tag::Float) {
                continue;
            }
            let term = self.term_in(slot)?;
            if self.whole(term).is_none() && !self.is_constant(term) {
                let (whole, is_whole) = self.as_32_bits(term)?;
                self.guard(is_whole, Reason::Outgrown)?;
                self.state.replace_copies(term, whole);
            }
        }
        Ok(())
    }

    /// `term`, narrowed if it is an invariant of the innermost loop and is to be added to the whole `other`.
    fn narrowed_beside(&mut self, term: Term, other: Term) -> Step<Term> {
        let is_wanted = self.whole(other).is_some_and(|it| it.node.is_some())
            && self.whole(term).is_none()
            && !self.is_constant(term)
            && self.seen.has(Marks::RAN);
        let is_invariant = |head: &Head| {
            let base = self.frames[head.at.frame].base;
            registers_in(head.narrowable.invariants).any(|register| {
                self.state
                    .content(base + register)
                    .term
                    .is_some_and(|it| it.payload == term.payload)
            })
        };
        let innermost = || self.heads.iter().rfind(|it| self.graph.is_dominated_by(it.block));
        if !is_wanted || self.is_erratic || !innermost().is_some_and(is_invariant) {
            return Ok(term);
        }
        let (whole, is_whole) = self.as_32_bits(term)?;
        self.check(is_whole)?;
        self.state.replace_copies(term, whole);
        Ok(whole)
    }

    /// The operands of an instruction that adds or subtracts.
    pub(super) fn narrowed_addends(&mut self, left: Term, right: Term) -> Step<(Term, Term)> {
        Ok((self.narrowed_beside(left, right)?, self.narrowed_beside(right, left)?))
    }
}
