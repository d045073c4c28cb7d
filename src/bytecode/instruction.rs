//! Reading and writing the fields of an instruction, wherever the dialect puts them.

use super::{ENCODING, Field, IS_LEGACY, Opcode};

/// One packed instruction, in the dialect's own encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Instruction(pub u32);

/// What a field names that may hold either.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Register(u8),
    Constant(u8),
}

impl Operand {
    #[inline(always)]
    const fn new(index: u8, is_constant: bool) -> Self {
        if is_constant { Self::Constant(index) } else { Self::Register(index) }
    }

    #[inline(always)]
    const fn parts(self) -> (u8, bool) {
        match self {
            Self::Register(register) => (register, false),
            Self::Constant(index) => (index, true),
        }
    }
}

impl Field {
    pub(super) const OPCODE: Self = ENCODING.fields.opcode;
    pub(super) const A: Self = ENCODING.fields.a;
    pub(super) const B: Self = ENCODING.fields.b;
    pub(super) const C: Self = ENCODING.fields.c;
    pub(super) const K: Self = ENCODING.fields.k;
    pub(super) const KB: Self = ENCODING.fields.kb;
    pub(super) const WHOLE_C: Self = ENCODING.fields.whole_c;
    pub(super) const LIST_B: Self = ENCODING.fields.list_b;
    pub(super) const LIST_C: Self = ENCODING.fields.list_c;
    pub(super) const BX: Self = ENCODING.fields.bx;
    pub(super) const AX: Self = ENCODING.fields.ax;
    pub(super) const SJ: Self = ENCODING.fields.sj;

    #[inline(always)]
    pub const fn holds(self, value: u32) -> bool {
        value <= self.greatest
    }

    #[inline(always)]
    const fn bias(self) -> i32 {
        (self.greatest >> 1) as i32
    }

    /// The bits that stand for `value`, if it fits.
    #[inline(always)]
    const fn biased(self, value: i64) -> Option<u32> {
        let bits = value.wrapping_add(self.bias() as i64) as u64;
        if bits <= self.greatest as u64 { Some(bits as u32) } else { None }
    }
}

impl Instruction {
    pub const MAX_BX: u32 = Field::BX.greatest;
    pub const MAX_AX: u32 = Field::AX.greatest;

    #[inline(always)]
    pub(super) const fn get(self, field: Field) -> u32 {
        self.0 >> field.shift & field.greatest
    }

    #[inline(always)]
    const fn get_signed(self, field: Field) -> i32 {
        self.get(field) as i32 - field.bias()
    }

    /// This instruction with a `value` that `field` holds.
    #[inline(always)]
    pub(super) const fn with(self, field: Field, value: u32) -> Self {
        Self(self.0 & !(field.greatest << field.shift) | value << field.shift)
    }

    #[inline(always)]
    pub(super) const fn with_signed(self, field: Field, value: i64) -> Option<Self> {
        match field.biased(value) {
            Some(bits) => Some(self.with(field, bits)),
            None => None,
        }
    }

    #[inline(always)]
    pub const fn abck(opcode: Opcode, a: u8, b: u8, c: u8, k: bool) -> Self {
        Self(opcode.number()).with_a(a).with_b(b).with_c(c).with_k(k)
    }

    #[inline(always)]
    pub const fn abc(opcode: Opcode, a: u8, b: u8, c: u8) -> Self {
        Self::abck(opcode, a, b, c, false)
    }

    /// Only a legacy instruction can take a constant as `b`.
    #[inline(always)]
    pub const fn with_operands(opcode: Opcode, a: u8, b: Operand, c: Operand) -> Self {
        let ((b, b_is_constant), (c, c_is_constant)) = (b.parts(), c.parts());
        debug_assert!(IS_LEGACY || !b_is_constant);
        Self::abck(opcode, a, b, c, c_is_constant)
            .with(Field::KB, (IS_LEGACY && b_is_constant) as u32)
    }

    /// `bx` is at most [`Instruction::MAX_BX`].
    #[inline]
    pub const fn abx(opcode: Opcode, a: u8, bx: u32) -> Self {
        Self::abc(opcode, a, 0, 0).with(Field::BX, bx)
    }

    /// An instruction with field `sBx`, if `value` fits in it.
    #[inline]
    pub const fn asbx(opcode: Opcode, a: u8, value: i64) -> Option<Self> {
        Self::abc(opcode, a, 0, 0).with_signed(Field::BX, value)
    }

    /// `value` is at most [`Instruction::MAX_AX`].
    #[inline]
    pub const fn extra_argument(value: u32) -> Self {
        Self(Opcode::ExtraArgument.number()).with(Field::AX, value)
    }

    /// The bits of field `sB` or `sC` for `value`, if it fits.
    #[inline]
    pub fn short_immediate(value: i64) -> Option<u8> {
        Field::B.biased(value).map(|bits| bits as u8)
    }

    #[inline(always)]
    pub const fn opcode(self) -> Opcode {
        Opcode::numbered(self.get(Field::OPCODE))
    }

    /// Whether the opcode is `opcode`: one comparison.
    #[inline(always)]
    pub const fn is(self, opcode: Opcode) -> bool {
        opcode.exists() && self.get(Field::OPCODE) == opcode.number()
    }

    #[inline(always)]
    pub const fn a(self) -> u8 {
        self.get(Field::A) as u8
    }

    #[inline(always)]
    pub const fn b(self) -> u8 {
        self.get(Field::B) as u8
    }

    #[inline(always)]
    pub const fn c(self) -> u8 {
        self.get(Field::C) as u8
    }

    #[inline(always)]
    pub const fn k(self) -> bool {
        self.get(Field::K) != 0
    }

    #[inline(always)]
    pub const fn sb(self) -> i16 {
        self.get_signed(Field::B) as i16
    }

    #[inline(always)]
    pub const fn sc(self) -> i16 {
        self.get_signed(Field::C) as i16
    }

    #[inline(always)]
    pub const fn whole_c(self) -> u32 {
        self.get(Field::WHOLE_C)
    }

    #[inline(always)]
    pub const fn list_b(self) -> u8 {
        self.get(Field::LIST_B) as u8
    }

    #[inline(always)]
    pub const fn list_c(self) -> u32 {
        self.get(Field::LIST_C)
    }

    #[inline(always)]
    pub const fn bx(self) -> u32 {
        self.get(Field::BX)
    }

    #[inline(always)]
    pub const fn sbx(self) -> i32 {
        self.get_signed(Field::BX)
    }

    #[inline(always)]
    pub const fn ax(self) -> u32 {
        self.get(Field::AX)
    }

    #[inline(always)]
    pub const fn sj(self) -> i32 {
        self.get_signed(Field::SJ)
    }

    /// Field C as a register, or with `k` as a constant.
    #[inline(always)]
    pub const fn ck(self) -> Operand {
        Operand::new(self.c(), self.k())
    }

    /// Field B, which only in a legacy set may be a constant.
    #[inline(always)]
    pub const fn b_operand(self) -> Operand {
        Operand::new(self.b(), self.get(Field::KB) != 0)
    }

    /// Field C, which only in a legacy set may be a constant.
    #[inline(always)]
    pub const fn c_operand(self) -> Operand {
        Operand::new(self.c(), IS_LEGACY && self.k())
    }

    /// Field B as a count plus one, where zero means "up to the open top".
    #[inline(always)]
    pub const fn b_count(self) -> Option<u8> {
        self.b().checked_sub(1)
    }

    /// Field C as a count plus one, where zero means "all of them".
    #[inline(always)]
    pub const fn c_count(self) -> Option<u8> {
        self.c().checked_sub(1)
    }

    #[inline(always)]
    pub const fn b_flag(self) -> bool {
        self.b() != 0
    }

    #[inline(always)]
    pub const fn c_flag(self) -> bool {
        self.c() != 0
    }

    #[inline(always)]
    #[must_use]
    pub const fn with_opcode(self, opcode: Opcode) -> Self {
        self.with(Field::OPCODE, opcode.number())
    }

    #[inline(always)]
    #[must_use]
    pub const fn with_a(self, a: u8) -> Self {
        self.with(Field::A, a as u32)
    }

    #[inline(always)]
    #[must_use]
    pub const fn with_b(self, b: u8) -> Self {
        self.with(Field::B, b as u32)
    }

    #[inline(always)]
    #[must_use]
    pub const fn with_c(self, c: u8) -> Self {
        self.with(Field::C, c as u32)
    }

    #[inline(always)]
    #[must_use]
    pub const fn with_k(self, k: bool) -> Self {
        self.with(Field::K, k as u32)
    }
}
