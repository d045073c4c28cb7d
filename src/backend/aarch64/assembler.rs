//! Encoding A64 instructions.
//!
//! What does not fit in one instruction goes through [`SPARE`].

use crate::backend::layout::{Jumps, Layout};
use crate::backend::node::Width;

pub type Assembler<'m> = Layout<'m, Test>;

/// A register of the processor. Its number is the same in both classes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hard {
    Word(u8),
    Float(u8),
}

/// The assembler's own register.
pub const SPARE: Hard = Hard::Word(17);

/// As the base of an address it is the stack pointer, and as most other operands it is zero.
pub const ZERO: Hard = Hard::Word(31);
pub const STACK_POINTER: Hard = Hard::Word(31);

impl Hard {
    fn number(self) -> u32 {
        let (Self::Word(number) | Self::Float(number)) = self;
        number.into()
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Float(_))
    }
}

/// An instruction whose register fields are zero.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Opcode(u32);

pub const ADD: Opcode = Opcode(0x8B00_0000);
pub const SUB: Opcode = Opcode(0xCB00_0000);
pub const SUBS: Opcode = Opcode(0xEB00_0000);
pub const AND: Opcode = Opcode(0x8A00_0000);
pub const ORR: Opcode = Opcode(0xAA00_0000);
pub const EOR: Opcode = Opcode(0xCA00_0000);
pub const ANDS: Opcode = Opcode(0xEA00_0000);
pub const MUL: Opcode = Opcode(0x9B00_7C00);
pub const UMULH: Opcode = Opcode(0x9BC0_7C00);
pub const UDIV: Opcode = Opcode(0x9AC0_0800);
pub const LSL: Opcode = Opcode(0x9AC0_2000);
pub const LSR: Opcode = Opcode(0x9AC0_2400);
pub const ASR: Opcode = Opcode(0x9AC0_2800);

pub const FADD: Opcode = Opcode(0x1E60_2800);
pub const FSUB: Opcode = Opcode(0x1E60_3800);
pub const FMUL: Opcode = Opcode(0x1E60_0800);
pub const FDIV: Opcode = Opcode(0x1E60_1800);

pub const FABS: Opcode = Opcode(0x1E60_C000);
pub const FNEG: Opcode = Opcode(0x1E61_4000);
pub const FSQRT: Opcode = Opcode(0x1E61_C000);
pub const FRINTM: Opcode = Opcode(0x1E65_4000);
pub const FRINTP: Opcode = Opcode(0x1E64_C000);
pub const SCVTF: Opcode = Opcode(0x9E62_0000);
pub const FCVTZS: Opcode = Opcode(0x9E78_0000);

/// A condition on the flags. After floats that are unordered, only `NOT_EQUAL` and `LESS` of these hold.
#[derive(Clone, Copy)]
pub struct Flags(u32);

impl Flags {
    pub const EQUAL: Self = Self(0);
    pub const NOT_EQUAL: Self = Self(1);
    pub const BELOW: Self = Self(3);
    pub const NEGATIVE: Self = Self(4);
    pub const NOT_ABOVE: Self = Self(9);
    pub const LESS: Self = Self(11);
    pub const GREATER: Self = Self(12);
}

/// What a branch asks.
#[derive(Clone, Copy)]
pub enum Test {
    Flags(Flags),
    Zero { register: Hard, is_zero: bool },
}

const JUMP: u32 = 0x1400_0000;

impl Jumps for Test {
    const JUMP: &[u8] = &JUMP.to_le_bytes();
    const REACH: usize = 1 << 20;

    fn branch(self) -> impl AsRef<[u8]> {
        u32::to_le_bytes(match self {
            Self::Flags(flags) => 0x5400_0000 | flags.0,
            Self::Zero { register, is_zero } => {
                0xB400_0000 | u32::from(!is_zero) << 24 | register.number()
            }
        })
    }

    fn negated(self) -> Self {
        match self {
            Self::Flags(flags) => Self::Flags(Flags(flags.0 ^ 1)),
            Self::Zero { register, is_zero } => Self::Zero { register, is_zero: !is_zero },
        }
    }

    fn filler(_: usize) -> &'static [u8] {
        &const { 0xD503_201F_u32.to_le_bytes() }
    }

    fn set_distance(field: &mut [u8; 4], distance: i32) {
        let (word, steps) = (u32::from_le_bytes(*field), (distance / 4 + 1).cast_unsigned());
        let bits = if word == JUMP { steps & 0x03FF_FFFF } else { (steps & 0x7FFFF) << 5 };
        *field = (word | bits).to_le_bytes();
    }
}

/// `base + (index << shift) + offset`
#[derive(Clone, Copy)]
pub struct Address {
    pub base: Hard,
    pub index: Option<(Hard, u8)>,
    pub offset: i32,
}

/// The field of an addition for `value`: twelve bits, which may be shifted by twelve.
fn addend_field(value: u64) -> Option<u32> {
    let is_shifted = value > 0xFFF;
    let bits = if is_shifted { value.rotate_right(12) } else { value };
    (bits <= 0xFFF).then(|| u32::from(is_shifted) << 12 | bits as u32)
}

/// The field of a logical instruction for `mask`, if that repeats one rotated run of ones.
fn mask_field(mask: u64) -> Option<u32> {
    // Clearing the lowest run leaves as the lowest bit the start of one that does not wrap round.
    let rotation = (mask & mask.wrapping_add(1)).trailing_zeros() % 64;
    let aligned = mask.rotate_right(rotation);
    let ones = aligned.trailing_ones();
    let period = ones + aligned.leading_zeros();
    let is_pattern = !ones.is_multiple_of(64) && mask.rotate_right(period) == mask;
    is_pattern.then(|| {
        let size_and_ones = (period.wrapping_neg() << 1 | (ones - 1)) & 0x3F;
        (period >> 6) << 12 | (rotation.wrapping_neg() & (period - 1)) << 6 | size_and_ones
    })
}

impl Assembler<'_> {
    fn word(&mut self, word: u32) {
        self.raw(&word.to_le_bytes());
    }

    pub fn unary(&mut self, opcode: Opcode, to: Hard, from: Hard) {
        self.word(opcode.0 | from.number() << 5 | to.number());
    }

    pub fn binary(&mut self, opcode: Opcode, to: Hard, left: Hard, right: Hard) {
        self.unary(Opcode(opcode.0 | right.number() << 16), to, left);
    }

    /// As [`Assembler::binary`], for words. `left` is not [`SPARE`].
    pub fn binary_with(&mut self, opcode: Opcode, to: Hard, left: Hard, right: i64) {
        const ADDITION: u32 = 0x1100_0000;
        const LOGIC: u32 = 0x1200_0000;
        const OPERATION: u32 = 0xE000_0000;
        const SUBTRACTS: u32 = 1 << 30;
        const UNSIGNED_FIELD: u32 = 0xD340_0000;
        const SIGNED_FIELD: u32 = 0x9340_0000;
        let (operation, count) = (opcode.0 & OPERATION, right as u32 & 63);
        let immediate = match opcode {
            ADD | SUB | SUBS => {
                let operation = if right < 0 { operation ^ SUBTRACTS } else { operation };
                addend_field(right.unsigned_abs()).map(|field| operation | ADDITION | field << 10)
            }
            AND | ORR | EOR | ANDS => {
                mask_field(right as u64).map(|field| operation | LOGIC | field << 10)
            }
            LSL => Some(UNSIGNED_FIELD | (count.wrapping_neg() & 63) << 16 | (63 - count) << 10),
            LSR => Some(UNSIGNED_FIELD | count << 16 | 63 << 10),
            ASR => Some(SIGNED_FIELD | count << 16 | 63 << 10),
            _ => None,
        };
        match immediate {
            Some(word) => self.unary(Opcode(word), to, left),
            None => {
                self.load_constant(SPARE, right);
                self.binary(opcode, to, left, SPARE);
            }
        }
    }

    pub fn compare_floats(&mut self, left: Hard, right: Hard) {
        self.binary(Opcode(0x1E60_2000), Hard::Float(0), left, right);
    }

    /// Takes `first` if the `flags` hold, and else `second`.
    pub fn select(&mut self, flags: Flags, to: Hard, first: Hard, second: Hard) {
        let opcode = if to.is_float() { 0x1E60_0C00 } else { 0x9A80_0000 };
        self.binary(Opcode(opcode | flags.0 << 12), to, first, second);
    }

    /// Copies the bits, also between classes.
    pub fn copy(&mut self, to: Hard, from: Hard) {
        match (to.is_float(), from.is_float()) {
            (false, false) => self.binary(ORR, to, ZERO, from),
            (true, true) => self.unary(Opcode(0x1E60_4000), to, from),
            (true, false) => self.unary(Opcode(0x9E67_0000), to, from),
            (false, true) => self.unary(Opcode(0x9E66_0000), to, from),
        }
    }

    /// Takes one or two instructions, or else a load from the pool.
    pub fn load_constant(&mut self, to: Hard, bits: i64) {
        const FROM_ONES: u32 = 0x9280_0000;
        const FROM_ZEROS: u32 = 0xD280_0000;
        const KEEPING: u32 = 0xF280_0000;
        let background = bits >> 63;
        let quarter =
            |bits: i64, index: u32| index << 21 | u32::from((bits >> (16 * index)) as u16) << 5;
        let mut wanted = (0..4).filter(|&index| ((bits ^ background) >> (16 * index)) as u16 != 0);
        if to.is_float() && bits == 0 {
            self.copy(to, ZERO);
        } else if !to.is_float() && wanted.clone().count() <= 2 {
            let start = if bits < 0 { FROM_ONES } else { FROM_ZEROS };
            self.word(start | quarter(bits ^ background, wanted.next().unwrap_or(0)) | to.number());
            wanted.for_each(|index| self.word(KEEPING | quarter(bits, index) | to.number()));
        } else {
            self.word(if to.is_float() { 0x5C00_0000 } else { 0x5800_0000 } | to.number());
            self.refer_to_pool(0, bits);
        }
    }

    /// `to` may be a register of the address.
    pub fn compute_address(&mut self, to: Hard, Address { mut base, index, offset }: Address) {
        if offset != 0 || index.is_none() {
            let sum = if index.is_some() { SPARE } else { to };
            self.binary_with(ADD, sum, base, offset.into());
            base = sum;
        }
        if let Some((index, shift)) = index {
            self.binary(Opcode(ADD.0 | u32::from(shift) << 10), to, base, index);
        }
    }

    pub fn load(&mut self, width: Width, to: Hard, address: Address) {
        self.access(width, if width == Width::I32 { 2 } else { 1 }, to, address);
    }

    pub fn store(&mut self, width: Width, from: Hard, address: Address) {
        self.access(width, 0, from, address);
    }

    fn access(&mut self, width: Width, direction: u32, register: Hard, address: Address) {
        const SCALED: u32 = 1 << 24;
        const INDEXED: u32 = 0x0020_6800;
        let scale = match width {
            Width::U8 => 0,
            Width::U16 => 1,
            Width::U32 | Width::I32 => 2,
            Width::U64 | Width::F64 => 3,
        };
        let opcode =
            scale << 30 | 0x3800_0000 | u32::from(register.is_float()) << 26 | direction << 22;
        let Address { base, index, offset } = address;
        let steps = offset.cast_unsigned().rotate_right(scale);
        let offset_field = match offset {
            _ if steps <= 0xFFF => Some(SCALED | steps << 10),
            -256..256 => Some((offset.cast_unsigned() & 0x1FF) << 12),
            _ => None,
        };
        match (index, offset_field) {
            (None, Some(field)) => self.unary(Opcode(opcode | field), register, base),
            (Some((index, shift)), _) if offset == 0 && [0, scale].contains(&shift.into()) => {
                self.binary(
                    Opcode(opcode | INDEXED | u32::from(shift != 0) << 12),
                    register,
                    base,
                    index,
                );
            }
            (_, field) => {
                self.compute_address(
                    SPARE,
                    Address { offset: field.map_or(offset, |_| 0), ..address },
                );
                self.unary(Opcode(opcode | field.unwrap_or(SCALED)), register, SPARE);
            }
        }
    }

    pub fn call(&mut self, target: Hard) {
        self.word(0xD63F_0000 | target.number() << 5);
    }

    pub fn jump_to(&mut self, target: Hard) {
        self.word(0xD61F_0000 | target.number() << 5);
        self.end_flow();
    }
}
