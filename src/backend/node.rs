//! The operations that a graph is made of. Each is a few instructions on any processor.

/// A node, and the value that it gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NodeId(pub(super) u16);

impl NodeId {
    /// An input that a node does not have.
    pub(super) const NONE: Self = Self(0);
    /// A word that never changes while generated code runs.
    pub const THREAD: Self = Self(1);
    /// A word that each jump to other code passes on, and that only [`Kind::MoveBase`] changes.
    pub const BASE: Self = Self(2);

    pub(super) fn index(self) -> usize {
        self.0.into()
    }

    pub(super) fn present(self) -> Option<Self> {
        (self != Self::NONE).then_some(self)
    }
}

/// A list of nodes that the graph keeps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub(super) start: u16,
    pub(super) length: u16,
}

/// The kind of register that a value needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Nothing,
    Word,
    Float,
}

/// What a load or a store moves. A narrow load extends with zeros.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    U8,
    U16,
    U32,
    /// Extends with the sign.
    I32,
    U64,
    F64,
}

/// `base + (index << shift) + offset`
#[derive(Clone, Copy)]
pub struct Address {
    pub(super) base: NodeId,
    pub(super) index: NodeId,
    pub(super) shift: u8,
    pub(super) offset: i32,
}

impl NodeId {
    /// The address `offset` bytes after this one.
    pub fn at(self, offset: impl TryInto<i32>) -> Address {
        let Ok(offset) = offset.try_into() else { panic!("offsets are small") };
        Address { base: self, index: Self::NONE, shift: 0, offset }
    }

    /// The address of item `index` of the array that starts here. `size` is 1, 2, 4 or 8.
    pub fn item(self, index: Self, size: u8) -> Address {
        Address { base: self, index, shift: size.trailing_zeros() as u8, offset: 0 }
    }
}

impl Address {
    pub fn plus(self, offset: i32) -> Self {
        Self { offset: self.offset + offset, ..self }
    }
}

/// Operations on 64-bit words. They wrap, and a count of bits must be below 64.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntegerOperator {
    Add,
    Subtract,
    Multiply,
    /// The upper half of the unsigned product.
    MultiplyHigh,
    /// Unsigned, by a divisor that is not zero.
    Divide,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    /// Brings in copies of the sign.
    ShiftRightSigned,
    Minimum,
    Maximum,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatOperator {
    Add,
    Subtract,
    Multiply,
    Divide,
    /// The left operand if it is less, and else the right one.
    Minimum,
    /// The left operand if it is greater, and else the right one.
    Maximum,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOperator {
    Negate,
    Absolute,
    SquareRoot,
    Floor,
    Ceiling,
    /// From a word to the nearest float.
    ToFloat,
    /// From a float to a word, towards zero. One that does not fit gives `i64::MIN`.
    Truncate,
    /// The same bits in the other class of register.
    BitsOfFloat,
    FloatOfBits,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Equal,
    Less,
    /// Less, as unsigned numbers.
    Below,
    /// The two words have a bit in common.
    Overlaps,
    FloatEqual,
    FloatLess,
    FloatLessEqual,
}

/// That `relation` between two values `holds`, or that it does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Condition {
    pub(super) relation: Relation,
    pub(super) holds: bool,
    pub(super) left: NodeId,
    pub(super) right: NodeId,
}

impl Relation {
    pub fn of(self, left: NodeId, right: NodeId) -> Condition {
        Condition { relation: self, holds: true, left, right }
    }
}

impl core::ops::Not for Condition {
    type Output = Self;

    fn not(self) -> Self {
        Self { holds: !self.holds, ..self }
    }
}

/// What a called function may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Its result depends on its arguments alone, and it changes nothing.
    Pure,
    /// It reads or writes memory, and calls nothing of the host's.
    Leaf,
    /// It may reach the host, so debuggers and exceptions must be able to unwind from it.
    Foreign,
}

/// What a node does. The comments say what its inputs, its `number` and its `list` are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A register that the allocator does not manage.
    Pinned,
    /// The bits in `number`. It is in no block.
    Constant,
    /// What the jumps to its block pass.
    Parameter,
    /// The base and the index; `number` is the offset.
    Load {
        width: Width,
        shift: u8,
    },
    /// As `Load`, and then the value.
    Store {
        width: Width,
        shift: u8,
    },
    /// As `Load`, but it gives the address.
    Address {
        shift: u8,
    },
    Integer(IntegerOperator),
    Float(FloatOperator),
    Unary(UnaryOperator),
    /// Calls the C function at `number`, with the arguments in `list`.
    Call(Effect),
    /// The second word of the result of the call that comes just before it.
    SecondResult,
    /// Adds `number` to [`NodeId::BASE`].
    MoveBase,
    /// Unless the condition on its two inputs is met, it does what `Exit` does.
    Guard(Relation, bool),

    /// Leaves through the exit stub. `number` is the client's label, and `list` has the values that
    /// the client wants to find.
    Exit,
    /// Passes `list` to the parameters of the block `number`.
    Jump,
    /// Goes to the block `number` if the condition is met, and else to the block after that one.
    Branch(Relation, bool),
    /// Jumps to the code at its first input, with the second as the base.
    Transfer,
    /// As `Call`, but it does not come back: the two words of the result are those of a `Transfer`.
    Delegate,
}

#[derive(Clone, Copy)]
pub struct Node {
    pub kind: Kind,
    pub class: Class,
    pub inputs: [NodeId; 3],
    pub list: Span,
    pub number: i64,
}

impl Node {
    pub fn new<const N: usize>(kind: Kind, class: Class, given: [NodeId; N], number: i64) -> Self {
        let mut inputs = [NodeId::NONE; 3];
        inputs[..N].copy_from_slice(&given);
        Self { kind, class, inputs, list: Span::default(), number }
    }

    pub fn ends_block(&self) -> bool {
        matches!(
            self.kind,
            Kind::Exit | Kind::Jump | Kind::Branch(..) | Kind::Transfer | Kind::Delegate
        )
    }

    /// Whether it must stay although nothing uses its value.
    pub fn has_effect(&self) -> bool {
        self.class == Class::Nothing
            || matches!(self.kind, Kind::Call(effect) if effect != Effect::Pure)
    }
}
