//! Adding nodes that compute: each is folded if its inputs allow that, and else reused if a dominating
//! block has it already.
//!
//! Loads are reused in the same way. The client gives each a [`Version`] of the memory that it reads, and
//! takes a new version whenever that memory may have changed. A store tells later loads its value.

use super::graph::{BlockId, Graph};
use super::node::{
    Address, Class, Condition, Effect, FloatOperator, IntegerOperator, Kind, Node, NodeId,
    Relation, UnaryOperator, Width,
};
use super::{Abort, Result};
use crate::memory::{Memory, Vector};

/// Two loads from one address with one version give one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version(pub u16);

impl Version {
    /// For memory that never changes.
    pub const FIXED: Self = Self(0);
    /// For a load that is never reused.
    pub const VOLATILE: Self = Self(1);
    pub const FIRST_FREE: Self = Self(2);
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Question {
    /// What does this node give?
    Value(Kind, Class),
    /// Does this relation hold? The answer is a constant.
    Holds(Relation),
    /// Which constant does this value equal?
    Equals,
    /// One of the client's own.
    Note,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Key {
    question: Question,
    inputs: [NodeId; 2],
    version: Version,
    number: i64,
}

impl Key {
    fn about(question: Question, inputs: [NodeId; 2]) -> Self {
        Self { question, inputs, version: Version::FIXED, number: 0 }
    }

    fn of(node: &Node, version: Version) -> Self {
        let (question, [first, second, _]) = (Question::Value(node.kind, node.class), node.inputs);
        Self { question, inputs: [first, second], version, number: node.number }
    }

    fn bucket(&self) -> usize {
        let words = [self.inputs[0].0, self.inputs[1].0, self.version.0];
        let bits = words.iter().fold(0, |bits, &word| bits << 20 | u64::from(word));
        ((bits ^ self.number as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - BUCKET_BITS))
            as usize
    }
}

const BUCKET_BITS: u32 = 10;

/// A search gives up after this many facts, which keeps building linear.
const LONGEST_SEARCH: usize = 24;

/// An answer that is valid in the blocks that `block` dominates.
#[derive(Clone, Copy)]
struct Fact {
    key: Key,
    answer: NodeId,
    block: BlockId,
    /// One more than the index of the previous fact in its bucket.
    previous: u16,
}

pub(super) struct Facts<'m> {
    all: Vector<'m, Fact>,
    newest: Vector<'m, u16>,
}

impl<'m> Facts<'m> {
    pub fn new(memory: &'m Memory) -> Result<Self> {
        let mut newest = Vector::new(memory);
        newest.resize(1 << BUCKET_BITS, 0)?;
        Ok(Self { all: Vector::with_capacity(memory, 256)?, newest })
    }
}

/// Facts.
impl Graph<'_> {
    /// Frees what only the adding of nodes needs.
    pub fn forget_facts(&mut self) {
        self.facts.all = Vector::new(self.memory());
        self.facts.newest.fill(0);
    }

    fn recall_key(&self, key: Key) -> Option<NodeId> {
        let fact = |link: u16| Some(&self.facts.all[usize::from(link.checked_sub(1)?)]);
        core::iter::successors(fact(self.facts.newest[key.bucket()]), |it| fact(it.previous))
            .take(if key.inputs[0] == NodeId::NONE { usize::MAX } else { LONGEST_SEARCH })
            .find(|it| {
                it.key == key
                    && (it.block == BlockId::ORIGIN || self.block(it.block).is_entered)
                    && self.dominates(it.block, self.current())
            })
            .map(|it| it.answer)
    }

    fn record(&mut self, key: Key, answer: NodeId, block: BlockId) -> Result<()> {
        let link = u16::try_from(self.facts.all.len() + 1).map_err(|_| Abort::TooLarge)?;
        let previous = core::mem::replace(&mut self.facts.newest[key.bucket()], link);
        Ok(self.facts.all.push(Fact { key, answer, block, previous })?)
    }

    fn reuse_or_append(&mut self, node: Node, version: Version) -> Result<NodeId> {
        if version == Version::VOLATILE {
            return self.append(node);
        }
        let key = Key::of(&node, version);
        if let Some(known) = self.recall_key(key) {
            return Ok(known);
        }
        let id = self.append(node)?;
        self.record(key, id, self.current()).map(|()| id)
    }

    /// Keeps `answer` to a question of the client's own, which has a `topic` and two subjects.
    pub fn note(
        &mut self,
        topic: u32,
        about: [NodeId; 2],
        version: Version,
        answer: NodeId,
    ) -> Result<()> {
        let key = Key { version, number: topic.into(), ..Key::about(Question::Note, about) };
        self.record(key, answer, self.current())
    }

    /// A node that stands for two others as the subject of a note, and is good for nothing else.
    pub fn pair(&mut self, first: NodeId, second: NodeId) -> Result<NodeId> {
        self.reuse_or_append(
            Node::new(Kind::Address { shift: 0 }, Class::Word, [first, second], i32::MIN.into()),
            Version::FIXED,
        )
    }

    pub fn recall(&self, topic: u32, about: [NodeId; 2], version: Version) -> Option<NodeId> {
        self.recall_key(Key { version, number: topic.into(), ..Key::about(Question::Note, about) })
    }

    /// Records that `condition` is met in `block`.
    pub(super) fn learn(&mut self, condition: Condition, block: BlockId) -> Result<()> {
        let Condition { relation, holds, left, right } = condition;
        if relation == Relation::Equal && holds && self.is_constant(right) {
            return self.record(Key::about(Question::Equals, [left; 2]), right, block);
        }
        let answer = self.word(i64::from(holds))?;
        self.record(Key::about(Question::Holds(relation), [left, right]), answer, block)
    }

    /// The constant that `value` is, or has been found to equal on the way here.
    pub fn known_bits(&self, value: NodeId) -> Option<i64> {
        self.bits_of(value)
            .or_else(|| self.bits_of(self.recall_key(Key::about(Question::Equals, [value; 2]))?))
    }

    /// Whether `condition` is met, if that is known here.
    pub fn outcome(&self, condition: Condition) -> Option<bool> {
        let Condition { relation, holds, left, right } = condition;
        let constants = self.bits_of(right).and_then(|right| Some((self.known_bits(left)?, right)));
        let answer = match (constants, relation) {
            (Some((left, right)), _) => relation.evaluate(left, right),
            (None, Relation::Equal) if left == right => true,
            _ => {
                let key = Key::about(Question::Holds(relation), [left, right]);
                self.bits_of(self.recall_key(key)?)? != 0
            }
        };
        Some(answer == holds)
    }
}

impl Relation {
    fn evaluate(self, left: i64, right: i64) -> bool {
        let (x, y) = (f64::from_bits(left as u64), f64::from_bits(right as u64));
        match self {
            Self::Equal => left == right,
            Self::Less => left < right,
            Self::Below => (left as u64) < right as u64,
            Self::Overlaps => left & right != 0,
            Self::FloatEqual => x == y,
            Self::FloatLess => x < y,
            Self::FloatLessEqual => x <= y,
        }
    }
}

impl IntegerOperator {
    pub(super) fn is_commutative(self) -> bool {
        use IntegerOperator::*;
        matches!(self, Add | Multiply | MultiplyHigh | And | Or | Xor | Minimum | Maximum)
    }

    pub(super) fn evaluate(self, left: i64, right: i64) -> i64 {
        let (x, y) = (left as u64, right as u64);
        match self {
            Self::Add => left.wrapping_add(right),
            Self::Subtract => left.wrapping_sub(right),
            Self::Multiply => left.wrapping_mul(right),
            Self::MultiplyHigh => ((u128::from(x) * u128::from(y)) >> 64) as i64,
            // A guard that always fails comes before a division by a constant zero.
            Self::Divide => x.checked_div(y).unwrap_or(0) as i64,
            Self::And => left & right,
            Self::Or => left | right,
            Self::Xor => left ^ right,
            Self::ShiftLeft => left.wrapping_shl(right as u32),
            Self::ShiftRight => x.wrapping_shr(right as u32) as i64,
            Self::ShiftRightSigned => left.wrapping_shr(right as u32),
            Self::Minimum => left.min(right),
            Self::Maximum => left.max(right),
        }
    }
}

/// Constants.
impl Graph<'_> {
    pub fn constant(&mut self, class: Class, bits: i64) -> Result<NodeId> {
        let node = Node::new(Kind::Constant, class, [], bits);
        let key = Key::of(&node, Version::FIXED);
        if let Some(known) = self.recall_key(key) {
            return Ok(known);
        }
        let id = self.add_unplaced(node, BlockId::ORIGIN)?;
        self.record(key, id, BlockId::ORIGIN).map(|()| id)
    }

    pub fn word(&mut self, bits: impl Into<i64>) -> Result<NodeId> {
        self.constant(Class::Word, bits.into())
    }

    pub fn float(&mut self, value: f64) -> Result<NodeId> {
        self.constant(Class::Float, value.to_bits() as i64)
    }

    pub fn is_constant(&self, id: NodeId) -> bool {
        self.node(id).kind == Kind::Constant
    }

    pub fn bits_of(&self, id: NodeId) -> Option<i64> {
        self.is_constant(id).then(|| self.node(id).number)
    }

    pub fn float_of(&self, id: NodeId) -> Option<f64> {
        self.bits_of(id).map(|bits| f64::from_bits(bits as u64))
    }

    /// The input of `id`, if that is an `operator`.
    pub fn operand_of(&self, id: NodeId, operator: UnaryOperator) -> Option<NodeId> {
        (self.node(id).kind == Kind::Unary(operator)).then(|| self.node(id).inputs[0])
    }

    /// Whether the word `id` is plainly not negative.
    pub fn is_natural(&self, id: NodeId) -> bool {
        let Node { kind, inputs: [left, right, _], number, .. } = *self.node(id);
        let is_constant_from = |id, least| self.bits_of(id).is_some_and(|bits| bits >= least);
        match kind {
            Kind::Constant => number >= 0,
            Kind::Load { width, .. } => matches!(width, Width::U8 | Width::U16 | Width::U32),
            Kind::Integer(IntegerOperator::And) => {
                [left, right].iter().any(|&it| is_constant_from(it, 0))
            }
            Kind::Integer(IntegerOperator::ShiftRight) => is_constant_from(right, 1),
            _ => false,
        }
    }
}

/// Arithmetic.
impl Graph<'_> {
    pub fn integer(
        &mut self,
        operator: IntegerOperator,
        left: NodeId,
        right: NodeId,
    ) -> Result<NodeId> {
        use IntegerOperator::*;
        match (operator, self.bits_of(left), self.bits_of(right)) {
            (_, Some(left), Some(right)) => return self.word(operator.evaluate(left, right)),
            (_, Some(_), None) if operator.is_commutative() => {
                return self.integer(operator, right, left);
            }
            (Add | Or | Xor | ShiftLeft | ShiftRight | ShiftRightSigned, _, Some(0))
            | (Multiply | Divide, _, Some(1))
            | (And, _, Some(-1)) => return Ok(left),
            (Subtract, _, Some(bits)) => return self.integer_with(Add, left, bits.wrapping_neg()),
            (Multiply, _, Some(bits)) if bits.count_ones() == 1 => {
                return self.integer_with(ShiftLeft, left, bits.trailing_zeros().into());
            }
            (ShiftRightSigned, _, Some(63)) if self.is_natural(left) => return self.word(0),
            (Add, _, Some(bits)) if self.node(left).kind == Kind::Integer(Add) => {
                let [inner, addend, _] = self.node(left).inputs;
                // Any other sum is left alone, since it would keep `inner` alive beside `left`.
                if self.bits_of(addend) == Some(bits.wrapping_neg()) {
                    return Ok(inner);
                }
            }
            _ => {}
        }
        let node = Node::new(Kind::Integer(operator), Class::Word, [left, right], 0);
        self.reuse_or_append(node, Version::FIXED)
    }

    pub fn integer_with(
        &mut self,
        operator: IntegerOperator,
        left: NodeId,
        right: i64,
    ) -> Result<NodeId> {
        let right = self.word(right)?;
        self.integer(operator, left, right)
    }

    pub fn add(&mut self, left: NodeId, right: i64) -> Result<NodeId> {
        self.integer_with(IntegerOperator::Add, left, right)
    }

    /// The condition that `left` stands in `relation` to the word `right`.
    pub fn compare(&mut self, relation: Relation, left: NodeId, right: i64) -> Result<Condition> {
        Ok(relation.of(left, self.word(right)?))
    }

    pub fn arithmetic(
        &mut self,
        operator: FloatOperator,
        left: NodeId,
        right: NodeId,
    ) -> Result<NodeId> {
        use FloatOperator::*;
        const FRACTION: u64 = (1 << (f64::MANTISSA_DIGITS - 1)) - 1;
        let folded = match (operator, self.float_of(left), self.float_of(right)) {
            (Add, Some(x), Some(y)) => x + y,
            (Subtract, Some(x), Some(y)) => x - y,
            (Multiply, Some(x), Some(y)) => x * y,
            (Divide, Some(x), Some(y)) => x / y,
            // The order of the operands shows only if both are NaN.
            (Add | Multiply, Some(x), None) if !x.is_nan() => {
                return self.arithmetic(operator, right, left);
            }
            // The reciprocal of a power of two is exact.
            (Divide, _, Some(y))
                if y.to_bits() & FRACTION == 0 && y.is_normal() && y.recip().is_normal() =>
            {
                let reciprocal = self.float(y.recip())?;
                return self.arithmetic(Multiply, left, reciprocal);
            }
            _ => {
                let node = Node::new(Kind::Float(operator), Class::Float, [left, right], 0);
                return self.reuse_or_append(node, Version::FIXED);
            }
        };
        self.float(folded)
    }

    pub fn unary(&mut self, operator: UnaryOperator, input: NodeId) -> Result<NodeId> {
        use UnaryOperator::*;
        let class =
            if matches!(operator, Truncate | BitsOfFloat) { Class::Word } else { Class::Float };
        let undone = match operator {
            BitsOfFloat => self.operand_of(input, FloatOfBits),
            FloatOfBits => self.operand_of(input, BitsOfFloat),
            _ => None,
        };
        match (operator, self.bits_of(input), undone) {
            (.., Some(original)) => Ok(original),
            (BitsOfFloat | FloatOfBits, Some(bits), _) => self.constant(class, bits),
            (ToFloat, Some(bits), _) => self.float(bits as f64),
            (Truncate, Some(bits), _) => {
                self.word(crate::sys::math::truncate(f64::from_bits(bits as u64)))
            }
            (Negate, Some(bits), _) => self.constant(class, bits ^ i64::MIN),
            _ => self.reuse_or_append(
                Node::new(Kind::Unary(operator), class, [input], 0),
                Version::FIXED,
            ),
        }
    }
}

/// Memory and calls.
impl Graph<'_> {
    /// Moves small constants from the base and the index into the offset.
    fn simplified(&self, mut address: Address) -> Address {
        let base = self.node(address.base);
        if base.kind == Kind::Integer(IntegerOperator::Add)
            && let Some(offset) =
                self.bits_of(base.inputs[1]).and_then(|bits| i16::try_from(bits).ok())
        {
            address = Address { base: base.inputs[0], ..address.plus(offset.into()) };
        }
        match self.bits_of(address.index).and_then(|index| i16::try_from(index).ok()) {
            Some(index) => address.base.at(address.offset + (i32::from(index) << address.shift)),
            None => address,
        }
    }

    fn load_node(&self, width: Width, address: Address) -> Node {
        let Address { base, index, shift, offset } = self.simplified(address);
        let class = if width == Width::F64 { Class::Float } else { Class::Word };
        Node::new(Kind::Load { width, shift }, class, [base, index], offset.into())
    }

    pub fn load(&mut self, width: Width, address: Address, version: Version) -> Result<NodeId> {
        self.reuse_or_append(self.load_node(width, address), version)
    }

    /// What [`Graph::load`] would give, if that needs no new node.
    pub fn loaded(&self, width: Width, address: Address, version: Version) -> Option<NodeId> {
        self.recall_key(Key::of(&self.load_node(width, address), version))
    }

    /// Records that `address` holds `value`, which `width` does not cut short.
    pub fn assume_stored(
        &mut self,
        width: Width,
        address: Address,
        value: NodeId,
        version: Version,
    ) -> Result<()> {
        if version == Version::VOLATILE {
            return Ok(());
        }
        self.record(Key::of(&self.load_node(width, address), version), value, self.current())
    }

    /// `version` is that of the memory after the store.
    pub fn store(
        &mut self,
        width: Width,
        address: Address,
        value: NodeId,
        version: Version,
    ) -> Result<()> {
        let Address { base, index, shift, offset } = self.simplified(address);
        let kind = Kind::Store { width, shift };
        self.append(Node::new(kind, Class::Nothing, [base, index, value], offset.into()))?;
        self.assume_stored(width, address, value, version)
    }

    pub fn address(&mut self, address: Address) -> Result<NodeId> {
        let Address { base, index, shift, offset } = self.simplified(address);
        if index == NodeId::NONE {
            return self.add(base, offset.into());
        }
        let node = Node::new(Kind::Address { shift }, Class::Word, [base, index], offset.into());
        self.reuse_or_append(node, Version::FIXED)
    }

    /// Calls the C function at `function`, with at most six words and two floats.
    pub fn call(
        &mut self,
        function: usize,
        effect: Effect,
        arguments: &[NodeId],
        class: Class,
    ) -> Result<NodeId> {
        let node = Node::new(Kind::Call(effect), class, [], function as i64);
        let key = match (effect, arguments) {
            (Effect::Pure, &[first] | &[first, _]) => Some(Key {
                inputs: [first, arguments[arguments.len() - 1]],
                ..Key::of(&node, Version::FIXED)
            }),
            _ => None,
        };
        if let Some(known) = key.and_then(|key| self.recall_key(key)) {
            return Ok(known);
        }
        let list = self.list(arguments)?;
        let id = self.append(Node { list, ..node })?;
        key.map_or(Ok(()), |key| self.record(key, id, self.current())).map(|()| id)
    }

    /// As [`Graph::call`], for a function that gives a record of two words.
    pub fn call_for_pair(
        &mut self,
        function: usize,
        effect: Effect,
        arguments: &[NodeId],
    ) -> Result<[NodeId; 2]> {
        debug_assert!(effect != Effect::Pure);
        let first = self.call(function, effect, arguments, Class::Word)?;
        Ok([first, self.append(Node::new(Kind::SecondResult, Class::Word, [], 0))?])
    }
}
