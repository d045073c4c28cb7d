//! The operations that the instruction sets spell differently: how to write each, and to read it.

use super::{ENCODING, Field, IS_LEGACY, Instruction, LOOP_SLOTS, Opcode, Operand};
use crate::dialect::{DIALECT, Lua55, before, since};

/// Before Lua 5.5: how many list items one `SetList` stores, except the last of a constructor.
const LIST_BATCH: u8 = 50;

/// Loads.
impl Instruction {
    /// Only a load of `false` can skip.
    pub const fn load_boolean(to: u8, value: bool, skips: bool) -> Self {
        match (value, skips) {
            _ if IS_LEGACY => Self::abc(Opcode::LoadBoolean, to, value as u8, skips as u8),
            (true, _) => Self::abc(Opcode::LoadTrue, to, 0, 0),
            (false, false) => Self::abc(Opcode::LoadFalse, to, 0, 0),
            (false, true) => Self::abc(Opcode::LoadFalseSkip, to, 0, 0),
        }
    }

    pub const fn load_nil(first: u8, last: u8) -> Self {
        Self::abc(
            Opcode::LoadNil,
            first,
            if ENCODING.nil_loads_name_last { last } else { last - first },
            0,
        )
    }

    /// For `LoadNil`: how many registers follow the first.
    #[inline(always)]
    pub const fn further_nils(self) -> u8 {
        if ENCODING.nil_loads_name_last { self.b().wrapping_sub(self.a()) } else { self.b() }
    }

    /// A `Vararg` that gives `count` values, or all, in a function with so many fixed `parameters`.
    pub const fn vararg(first: u8, count: Option<u8>, parameters: u8) -> Self {
        let field = match count {
            Some(count) => count as u32 + 1,
            None => 0,
        };
        Self::abc(Opcode::Vararg, first, if since(Lua55) { parameters } else { 0 }, 0)
            .with(if IS_LEGACY { Field::B } else { Field::C }, field)
    }

    #[inline(always)]
    pub const fn vararg_count(self) -> Option<u8> {
        if IS_LEGACY { self.b_count() } else { self.c_count() }
    }

    #[inline(always)]
    pub const fn vararg_table(self) -> Option<u8> {
        if DIALECT.syntax.has_named_varargs && self.k() { Some(self.b()) } else { None }
    }

    /// For `GetMethod`. Since Lua 5.5 the key is always a constant, and no flag says so.
    #[inline(always)]
    pub const fn method_key(self) -> Operand {
        if since(Lua55) { Operand::Constant(self.c()) } else { self.ck() }
    }

    /// A `RequireUndefined`. It leaves out a `name` that does not fit.
    pub const fn require_undefined(from: u8, name: u32) -> Self {
        Self::abx(Opcode::RequireUndefined, from, if name < Self::MAX_BX { name + 1 } else { 0 })
    }

    #[inline(always)]
    pub const fn defined_name(self) -> Option<u32> {
        self.bx().checked_sub(1)
    }

    /// For `Concatenate`: the first register to join.
    #[inline(always)]
    pub const fn first_joined(self) -> u8 {
        if IS_LEGACY { self.b() } else { self.a() }
    }

    #[inline(always)]
    pub const fn joined_count(self) -> u8 {
        if IS_LEGACY { self.c().wrapping_sub(self.b()).wrapping_add(1) } else { self.b() }
    }
}

/// Tests.
impl Instruction {
    /// The field in which a test says on which outcome it jumps.
    #[inline(always)]
    const fn expectation(self) -> Field {
        if !IS_LEGACY {
            Field::K
        } else if self.is(Opcode::Test) || self.is(Opcode::TestSet) {
            Field::C
        } else {
            Field::A
        }
    }

    #[inline(always)]
    pub const fn expected(self) -> bool {
        self.get(self.expectation()) != 0
    }

    #[inline(always)]
    #[must_use]
    pub const fn expecting(self, outcome: bool) -> Self {
        self.with(self.expectation(), outcome as u32)
    }

    /// For `Equal`, `Less` and `LessEqual`.
    #[inline(always)]
    pub const fn left_compared(self) -> Operand {
        if IS_LEGACY { self.b_operand() } else { Operand::Register(self.a()) }
    }

    #[inline(always)]
    pub const fn right_compared(self) -> Operand {
        if IS_LEGACY { self.c_operand() } else { self.b_operand() }
    }
}

/// Jumps and returns.
impl Instruction {
    /// A jump, if it can reach that far.
    #[inline]
    pub const fn jump(offset: i64) -> Option<Self> {
        Self(Opcode::Jump.number()).with_offset(offset)
    }

    /// This `Jump` with another offset, if it can reach that far.
    #[inline]
    pub const fn with_offset(self, offset: i64) -> Option<Self> {
        self.with_signed(Field::SJ, offset)
    }

    /// For `Jump`: the first register whose upvalue it closes, where jumps can close.
    #[inline(always)]
    pub const fn first_closed(self) -> Option<u8> {
        if ENCODING.jumps_close { self.a().checked_sub(1) } else { None }
    }

    #[must_use]
    pub const fn closing_from(self, first: u8) -> Self {
        self.with_a(first + 1)
    }

    /// For `GeneratorLoop`, which names the loop's control value: the loop's first register.
    #[inline(always)]
    pub const fn generator_base(self) -> u8 {
        self.a().wrapping_sub(LOOP_SLOTS.generic.control)
    }

    /// Where this instruction, standing at `pc`, may jump.
    #[inline(always)]
    pub const fn target(self, pc: usize) -> Option<isize> {
        let offset = match self.opcode() {
            Opcode::Jump => self.sj() as isize,
            Opcode::LoadFalseSkip => 1,
            Opcode::LoadBoolean if self.c_flag() => 1,
            Opcode::ForPrepare => self.bx() as isize + 1,
            Opcode::IteratorPrepare => self.bx() as isize,
            Opcode::ForLoop | Opcode::IteratorLoop => -(self.bx() as isize),
            Opcode::StepPrepare | Opcode::StepLoop | Opcode::GeneratorLoop => self.sbx() as isize,
            _ => return None,
        };
        Some(pc as isize + 1 + offset)
    }

    /// This loop instruction, standing at `pc`, with the other end of its loop at `partner`: for
    /// one that opens a loop the instruction after the body, and otherwise the body's first.
    pub fn paired_with(self, pc: u32, partner: u32) -> Option<Self> {
        let offset = i64::from(partner) - i64::from(pc) - 1;
        if IS_LEGACY {
            return self.with_signed(Field::BX, offset);
        }
        let distance = u32::try_from(offset.abs()).ok().filter(|&it| Field::BX.holds(it))?;
        Some(self.with(Field::BX, distance))
    }

    /// For `Return` and `TailCall`: whether anything may be left to close. A legacy instruction
    /// does not say, and so always closes.
    #[inline(always)]
    pub const fn may_close(self) -> bool {
        IS_LEGACY || self.k()
    }

    /// Whether it takes the values up to an open top.
    #[inline]
    pub const fn takes_open_top(self) -> bool {
        match self.opcode() {
            Opcode::Call | Opcode::TailCall | Opcode::Return => self.b() == 0,
            Opcode::SetList => self.list_b() == 0,
            _ => false,
        }
    }
}

/// How many list items and other fields a constructor has.
#[derive(Clone, Copy)]
pub struct TableSize {
    pub array: u32,
    pub hash: u32,
}

impl TableSize {
    /// A size in the byte that legacy sets have for it: five bits of exponent and three of
    /// fraction, rounded up.
    pub(super) fn compress(size: u32) -> u8 {
        let excess = (size.max(16) - 1).ilog2() - 3;
        ((excess << 3) + size.div_ceil(1 << excess)) as u8
    }

    /// The size that [`TableSize::compress`] gave `byte` for.
    pub(super) fn expand(byte: u8) -> u32 {
        match u32::from(byte >> 3).checked_sub(1) {
            Some(exponent) => u32::from(byte & 7 | 8).saturating_mul(1 << exponent),
            None => byte.into(),
        }
    }
}

/// Constructors.
impl Instruction {
    /// The number of words in a `NewTable` and its extra argument.
    pub const NEW_TABLE_WIDTH: usize = if IS_LEGACY { 1 } else { 2 };

    /// How many list items a constructor stores at a time, if its table leaves so many registers.
    pub const fn list_batch(free_registers: u8) -> u8 {
        match free_registers {
            _ if before(Lua55) => LIST_BATCH,
            160.. => free_registers / 5,
            80.. => 10,
            _ => 1,
        }
    }

    /// A `NewTable` or a `SetList` whose field C is `value`, and the part of that which does not fit.
    fn with_extended_c(opcode: Opcode, a: u8, b: u8, value: u32) -> (Self, u32) {
        let (low, high) = (value & Field::LIST_C.greatest, value / (Field::LIST_C.greatest + 1));
        let blank = Self::abck(opcode, a, 0, 0, high > 0);
        (blank.with(Field::LIST_B, b.into()).with(Field::LIST_C, low), high)
    }

    /// The `NewTable` that makes a table of this size in register `to`, and its extra argument.
    pub fn new_table(to: u8, TableSize { array, hash }: TableSize) -> (Self, Option<Self>) {
        if IS_LEGACY {
            let [array, hash] = [array, hash].map(TableSize::compress);
            return (Self::abc(Opcode::NewTable, to, array, hash), None);
        }
        let hash_log = hash.checked_sub(1).map_or(0, |below| 33 - below.leading_zeros());
        let (new_table, high) = Self::with_extended_c(Opcode::NewTable, to, hash_log as u8, array);
        (new_table, Some(Self::extra_argument(high)))
    }

    /// For `NewTable`: the sizes of the table's parts. That of the hash part is zero or a power of
    /// two, and either is `u32::MAX` if it is more than that.
    #[inline]
    pub fn table_size(self, next: Self) -> TableSize {
        if IS_LEGACY {
            let hash = match TableSize::expand(self.c()) {
                0 => 0,
                fields => fields.checked_next_power_of_two().unwrap_or(u32::MAX),
            };
            return TableSize { array: TableSize::expand(self.b()), hash };
        }
        let power = |log: u8| 1u32.checked_shl(log.into()).unwrap_or(u32::MAX);
        TableSize {
            array: self.extended_c(next),
            hash: self.list_b().checked_sub(1).map_or(0, power),
        }
    }

    /// A `SetList`, and its extra argument if it needs one. `offset` is a whole number of batches.
    pub fn set_list(table: u8, count: u8, offset: u32) -> (Self, Option<Self>) {
        if !IS_LEGACY {
            let (instruction, high) = Self::with_extended_c(Opcode::SetList, table, count, offset);
            return (instruction, (high > 0).then(|| Self::extra_argument(high)));
        }
        let instruction = Self::abc(Opcode::SetList, table, count, 0);
        match offset / u32::from(LIST_BATCH) + 1 {
            batch if Field::WHOLE_C.holds(batch) => (instruction.with(Field::WHOLE_C, batch), None),
            batch => (instruction, Some(Self::extra_argument(batch))),
        }
    }

    /// For `SetList`: whether an extra argument follows.
    #[inline(always)]
    pub const fn is_extended(self) -> bool {
        if IS_LEGACY { self.whole_c() == 0 } else { self.k() }
    }

    /// For `SetList`: how many items come before those that it stores, or `u32::MAX` if more.
    #[inline]
    pub const fn list_offset(self, next: Self) -> u32 {
        if !IS_LEGACY {
            return self.extended_c(next);
        }
        let batch = if self.is_extended() { next.ax() } else { self.whole_c() };
        batch.wrapping_sub(1).saturating_mul(LIST_BATCH as u32)
    }

    /// Field C, with the extra argument above it if `k` says so.
    #[inline]
    const fn extended_c(self, next: Self) -> u32 {
        let high = if self.k() { next.ax().saturating_mul(Field::LIST_C.greatest + 1) } else { 0 };
        high.saturating_add(self.list_c())
    }
}

/// Lengths.
impl Instruction {
    /// The number of words in a binary operation and its fallback.
    pub const ARITHMETIC_WIDTH: usize = if IS_LEGACY { 1 } else { 2 };

    /// The number of words in this instruction and its extra argument or fallback.
    #[inline(always)]
    pub const fn width(self) -> usize {
        match self.opcode() {
            Opcode::LoadConstantWide => 2,
            Opcode::NewTable => Self::NEW_TABLE_WIDTH,
            Opcode::SetList => 1 + self.is_extended() as usize,
            opcode if opcode.is_arithmetic() => Self::ARITHMETIC_WIDTH,
            _ => 1,
        }
    }
}
