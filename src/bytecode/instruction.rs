//! The encoding of an instruction in 32 bits.
//!
//! ```text
//!  31      24 23      16 15 14       7 6      0
//! |    C     |    B     |k |    A     | opcode |
//! |        Bx or sBx       |    A     | opcode |
//! |             Ax or sJ              | opcode |
//! ```
//!
//! Signed fields (`sB`, `sC`, `sBx`, `sJ`) are stored with a bias of half their range.

use super::Opcode;

/// One packed instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Instruction(pub u32);

/// Field C, read as the `k` flag says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Register(u8),
    Constant(u8),
}

const SHORT_BIAS: i32 = 127;
const BX_BIAS: i32 = (Instruction::MAX_BX >> 1) as i32;
const JUMP_BIAS: i32 = (Instruction::MAX_AX >> 1) as i32;

impl Instruction {
    pub const MAX_BX: u32 = (1 << 17) - 1;
    pub const MAX_AX: u32 = (1 << 25) - 1;

    #[inline]
    pub const fn abck(opcode: Opcode, a: u8, b: u8, c: u8, k: bool) -> Self {
        let operands = (a as u32) << 7 | (k as u32) << 15 | (b as u32) << 16 | (c as u32) << 24;
        Self(opcode as u32 | operands)
    }

    #[inline]
    pub const fn abc(opcode: Opcode, a: u8, b: u8, c: u8) -> Self {
        Self::abck(opcode, a, b, c, false)
    }

    /// `bx` is at most [`Instruction::MAX_BX`].
    #[inline]
    pub const fn abx(opcode: Opcode, a: u8, bx: u32) -> Self {
        Self(opcode as u32 | (a as u32) << 7 | bx << 15)
    }

    /// An instruction with field `sBx`, if `value` fits in it.
    #[inline]
    pub fn asbx(opcode: Opcode, a: u8, value: i64) -> Option<Self> {
        let biased = u32::try_from(value.wrapping_add(BX_BIAS.into())).ok()?;
        (biased <= Self::MAX_BX).then(|| Self::abx(opcode, a, biased))
    }

    /// `value` is at most [`Instruction::MAX_AX`].
    #[inline]
    pub const fn extra_argument(value: u32) -> Self {
        Self(Opcode::ExtraArgument as u32 | value << 7)
    }

    /// A jump, if `offset` fits in field `sJ`.
    #[inline]
    pub const fn jump(offset: i64) -> Option<Self> {
        let biased = (offset + JUMP_BIAS as i64) as u64;
        if biased > Self::MAX_AX as u64 {
            return None;
        }
        Some(Self(Opcode::Jump as u32 | (biased as u32) << 7))
    }

    /// A `SetList`, and its extra argument if `offset` needs one.
    pub fn set_list(table: u8, count: u8, offset: u32) -> (Self, Option<Self>) {
        let extra = (offset > 0xff).then(|| Self::extra_argument(offset >> 8));
        (Self::abck(Opcode::SetList, table, count, offset as u8, extra.is_some()), extra)
    }

    /// The bits of field `sB` or `sC` for `value`, if it fits.
    #[inline]
    pub fn short_immediate(value: i64) -> Option<u8> {
        u8::try_from(value.wrapping_add(SHORT_BIAS.into())).ok()
    }

    #[inline(always)]
    pub const fn opcode(self) -> Opcode {
        Opcode::from_number(self.0 as u8 & 0x7f)
    }

    /// Whether the opcode is `opcode`: one comparison.
    #[inline(always)]
    pub const fn is(self, opcode: Opcode) -> bool {
        self.0 & 0x7f == opcode as u32
    }

    #[inline(always)]
    pub const fn a(self) -> u8 {
        (self.0 >> 7) as u8
    }

    #[inline(always)]
    pub const fn b(self) -> u8 {
        (self.0 >> 16) as u8
    }

    #[inline(always)]
    pub const fn c(self) -> u8 {
        (self.0 >> 24) as u8
    }

    #[inline(always)]
    pub const fn k(self) -> bool {
        self.0 & 1 << 15 != 0
    }

    #[inline(always)]
    pub const fn sb(self) -> i16 {
        self.b() as i16 - SHORT_BIAS as i16
    }

    #[inline(always)]
    pub const fn sc(self) -> i16 {
        self.c() as i16 - SHORT_BIAS as i16
    }

    #[inline(always)]
    pub const fn bx(self) -> u32 {
        self.0 >> 15
    }

    #[inline(always)]
    pub const fn sbx(self) -> i32 {
        self.bx() as i32 - BX_BIAS
    }

    #[inline(always)]
    pub const fn ax(self) -> u32 {
        self.0 >> 7
    }

    #[inline(always)]
    pub const fn sj(self) -> i32 {
        self.ax() as i32 - JUMP_BIAS
    }

    /// Field C as a register, or with `k` as a constant.
    #[inline(always)]
    pub const fn ck(self) -> Operand {
        if self.k() { Operand::Constant(self.c()) } else { Operand::Register(self.c()) }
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

    /// Field C as a flag.
    #[inline(always)]
    pub const fn c_flag(self) -> bool {
        self.c() != 0
    }

    /// For `NewTable` and `SetList`: field C, extended by the `extra` argument that follows.
    #[inline]
    pub const fn extended_c(self, extra: Instruction) -> u64 {
        self.c() as u64 + if self.k() { (extra.ax() as u64) << 8 } else { 0 }
    }

    /// Whether it takes the values up to an open top.
    #[inline]
    pub const fn takes_open_top(self) -> bool {
        matches!(self.opcode(), Opcode::Call | Opcode::TailCall | Opcode::Return | Opcode::SetList)
            && self.b() == 0
    }

    /// Where this instruction, standing at `pc`, may jump.
    #[inline]
    pub const fn target(self, pc: usize) -> Option<isize> {
        let offset = match self.opcode() {
            Opcode::Jump => self.sj() as isize,
            Opcode::LoadFalseSkip => 1,
            Opcode::ForPrepare => self.bx() as isize + 1,
            Opcode::IteratorPrepare | Opcode::StepPrepare => self.bx() as isize,
            Opcode::ForLoop | Opcode::IteratorLoop | Opcode::StepLoop | Opcode::GeneratorLoop => {
                -(self.bx() as isize)
            }
            _ => return None,
        };
        Some(pc as isize + 1 + offset)
    }

    /// This instruction, standing at `pc`, aimed at `target` if it can reach that.
    pub fn with_target(self, pc: usize, target: usize) -> Option<Self> {
        let offset = target as i64 - pc as i64 - 1;
        let distance = match self.opcode() {
            Opcode::Jump => return Self::jump(offset),
            Opcode::LoadFalseSkip => return (offset == 1).then_some(self),
            Opcode::ForPrepare => offset - 1,
            Opcode::IteratorPrepare | Opcode::StepPrepare => offset,
            _ => -offset,
        };
        let distance = u32::try_from(distance).ok().filter(|&it| it <= Self::MAX_BX)?;
        Some(Self::abx(self.opcode(), self.a(), distance))
    }

    #[inline]
    #[must_use]
    pub const fn with_opcode(self, opcode: Opcode) -> Self {
        Self(self.0 & !0x7f | opcode as u32)
    }

    #[inline]
    #[must_use]
    pub const fn with_a(self, a: u8) -> Self {
        Self(self.0 & !(0xff << 7) | (a as u32) << 7)
    }

    #[inline]
    #[must_use]
    pub const fn with_b(self, b: u8) -> Self {
        Self(self.0 & !(0xff << 16) | (b as u32) << 16)
    }

    #[inline]
    #[must_use]
    pub const fn with_c(self, c: u8) -> Self {
        Self(self.0 & !(0xff << 24) | (c as u32) << 24)
    }

    #[inline]
    #[must_use]
    pub const fn with_k(self, k: bool) -> Self {
        Self(self.0 & !(1 << 15) | (k as u32) << 15)
    }
}

/// How many list items and other fields a constructor has.
#[derive(Clone, Copy)]
pub struct TableSize {
    pub array: u32,
    pub hash: u32,
}

impl TableSize {
    /// The `NewTable` that makes such a table in register `to`, and its extra argument.
    pub fn instructions(self, to: u8) -> [Instruction; 2] {
        let hash_log = self.hash.checked_sub(1).map_or(0, |below| 33 - below.leading_zeros());
        let (low, high) = (self.array as u8, self.array >> 8);
        let new_table = Instruction::abck(Opcode::NewTable, to, hash_log as u8, low, high > 0);
        [new_table, Instruction::extra_argument(high)]
    }

    /// A size in the byte that older instruction sets have for it: five bits of exponent and
    /// three of fraction, rounded up.
    pub fn compress(size: u32) -> u8 {
        let excess = (size.max(16) - 1).ilog2() - 3;
        ((excess << 3) + size.div_ceil(1 << excess)) as u8
    }

    /// The size that [`TableSize::compress`] gave `byte` for.
    pub fn expand(byte: u8) -> u32 {
        match u32::from(byte >> 3).checked_sub(1) {
            Some(exponent) => u32::from(byte & 7 | 8).saturating_mul(1 << exponent),
            None => byte.into(),
        }
    }
}
