//! Encoding x86-64 instructions.

use crate::backend::generator::Register;
use crate::backend::layout::{Jumps, Layout};

pub type Assembler<'m> = Layout<'m, Flags>;

/// A register or a place in memory.
#[derive(Clone, Copy)]
pub enum Operand {
    Register(Register),
    Memory {
        base: Register,
        index: Option<(Register, u8)>,
        offset: i32,
    },
    /// Eight bytes of the pool.
    Pooled(i64),
}

/// The size of the operands, as far as the prefix and the choice of registers show it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Size {
    Byte,
    Narrow,
    Wide,
}

/// An opcode, with any mandatory prefix apart, since REX comes between them.
#[derive(Clone, Copy)]
pub struct Opcode(pub Option<u8>, pub &'static [u8], pub Size);

/// The low four bits of a conditional instruction's opcode.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Flags(pub u8);

impl Flags {
    pub const BELOW: Self = Self(2);
    pub const NOT_BELOW: Self = Self(3);
    pub const EQUAL: Self = Self(4);
    pub const NOT_EQUAL: Self = Self(5);
    pub const ABOVE: Self = Self(7);
    pub const UNORDERED: Self = Self(10);
    pub const LESS: Self = Self(12);
    pub const GREATER: Self = Self(15);
}

impl Jumps for Flags {
    const JUMP: &[u8] = &[0xE9, 0, 0, 0, 0];
    const REACH: usize = i32::MAX as usize;

    fn branch(self) -> impl AsRef<[u8]> {
        [0x0F, 0x80 | self.0, 0, 0, 0, 0]
    }

    fn negated(self) -> Self {
        Self(self.0 ^ 1)
    }

    fn filler(length: usize) -> &'static [u8] {
        const NOPS: [&[u8]; 8] = [
            &[0x90],
            &[0x66, 0x90],
            &[0x0F, 0x1F, 0x00],
            &[0x0F, 0x1F, 0x40, 0],
            &[0x0F, 0x1F, 0x44, 0, 0],
            &[0x66, 0x0F, 0x1F, 0x44, 0, 0],
            &[0x0F, 0x1F, 0x80, 0, 0, 0, 0],
            &[0x0F, 0x1F, 0x84, 0, 0, 0, 0, 0],
        ];
        NOPS[length.min(NOPS.len()) - 1]
    }

    fn set_distance(field: &mut [u8; 4], distance: i32) {
        *field = distance.to_le_bytes();
    }
}

/// An instruction is put together here, and then added at once.
struct Bytes([u8; 16], usize);

impl Bytes {
    fn add(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.0[self.1] = byte;
            self.1 += 1;
        }
    }
}

impl Assembler<'_> {
    /// Adds an instruction. `field` is its other register, or the extension of its opcode.
    pub fn emit(&mut self, opcode: Opcode, field: Register, operand: Operand, immediate: &[u8]) {
        let Opcode(prefix, opcode, size) = opcode;
        let (number, mut bytes) = (|register: Register| register.0 & 15, Bytes([0; 16], 0));
        let (base, index) = match operand {
            Operand::Register(register) => (number(register), 0),
            Operand::Memory { base, index, .. } => (base.0, index.map_or(0, |it| it.0.0)),
            Operand::Pooled(_) => (0, 0),
        };
        let field = number(field);
        let rex = u8::from(size == Size::Wide) << 3 | field >> 3 << 2 | index >> 3 << 1 | base >> 3;
        bytes.add(prefix.as_slice());
        // With no REX, the bytes of registers 4 to 7 would be the second bytes of the first four.
        if rex != 0 || size == Size::Byte && field >= 4 {
            bytes.add(&[0x40 | rex]);
        }
        bytes.add(opcode);
        let mode = |mode: u8, rest: u8| mode << 6 | (field & 7) << 3 | rest & 7;
        match operand {
            Operand::Register(_) => bytes.add(&[mode(3, base)]),
            Operand::Pooled(_) => bytes.add(&[mode(0, 5), 0, 0, 0, 0]),
            Operand::Memory { index, offset, .. } => {
                let (kind, length) = match i8::try_from(offset) {
                    Ok(0) if base & 7 != 5 => (0, 0),
                    Ok(_) => (1, 1),
                    Err(_) => (2, 4),
                };
                match index {
                    Some((index, shift)) => {
                        bytes.add(&[mode(kind, 4), shift << 6 | (index.0 & 7) << 3 | base & 7])
                    }
                    None if base & 7 == 4 => bytes.add(&[mode(kind, 4), 0x24]),
                    None => bytes.add(&[mode(kind, base)]),
                }
                bytes.add(&offset.to_le_bytes()[..length]);
            }
        }
        bytes.add(immediate);
        self.raw(&bytes.0[..bytes.1]);
        if let Operand::Pooled(bits) = operand {
            self.refer_to_pool(immediate.len(), bits);
        }
    }
}
