//! The registers and the instructions that the back end uses, by name.

use super::assembler::Size::{Byte, Narrow, Wide};
use super::assembler::{Assembler, Flags, Opcode, Operand, Size};
use crate::backend::generator::Register;

pub const RAX: Register = Register(0);
pub const RCX: Register = Register(1);
pub const RDX: Register = Register(2);
pub const RBX: Register = Register(3);
pub const RSP: Register = Register(4);
pub const RBP: Register = Register(5);
pub const RSI: Register = Register(6);
pub const RDI: Register = Register(7);
pub const R8: Register = Register(8);
pub const R9: Register = Register(9);
pub const R12: Register = Register(12);
pub const R13: Register = Register(13);
pub const R14: Register = Register(14);
pub const R15: Register = Register(15);
pub const XMM0: Register = Register(16);
pub const XMM1: Register = Register(17);
pub const XMM15: Register = Register(31);

pub fn is_float(register: Register) -> bool {
    register.0 >= XMM0.0
}

pub const MOV_LOAD: Opcode = Opcode(None, &[0x8B], Wide);
pub const MOV_LOAD_32: Opcode = Opcode(None, &[0x8B], Narrow);
pub const MOVSXD: Opcode = Opcode(None, &[0x63], Wide);
pub const MOVZX_8: Opcode = Opcode(None, &[0x0F, 0xB6], Narrow);
pub const MOVZX_16: Opcode = Opcode(None, &[0x0F, 0xB7], Narrow);
pub const MOV_STORE: Opcode = Opcode(None, &[0x89], Wide);
pub const MOV_STORE_32: Opcode = Opcode(None, &[0x89], Narrow);
pub const MOV_STORE_16: Opcode = Opcode(Some(0x66), &[0x89], Narrow);
pub const MOV_STORE_8: Opcode = Opcode(None, &[0x88], Byte);
pub const MOV_IMMEDIATE: Opcode = Opcode(None, &[0xC7], Wide);
pub const MOV_IMMEDIATE_32: Opcode = Opcode(None, &[0xC7], Narrow);
pub const MOV_IMMEDIATE_16: Opcode = Opcode(Some(0x66), &[0xC7], Narrow);
pub const MOV_IMMEDIATE_8: Opcode = Opcode(None, &[0xC6], Narrow);
pub const LEA: Opcode = Opcode(None, &[0x8D], Wide);
pub const IMUL: Opcode = Opcode(None, &[0x0F, 0xAF], Wide);
pub const IMUL_IMMEDIATE: Opcode = Opcode(None, &[0x69], Wide);
pub const CMP_STORED: Opcode = Opcode(None, &[0x39], Wide);
pub const TEST: Opcode = Opcode(None, &[0x85], Wide);
pub const CMOVL: Opcode = Opcode(None, &[0x0F, 0x40 | Flags::LESS.0], Wide);
pub const CMOVG: Opcode = Opcode(None, &[0x0F, 0x40 | Flags::GREATER.0], Wide);

pub const MOVSD_LOAD: Opcode = Opcode(Some(0xF2), &[0x0F, 0x10], Narrow);
pub const MOVSD_STORE: Opcode = Opcode(Some(0xF2), &[0x0F, 0x11], Narrow);
pub const MOVAPS: Opcode = Opcode(None, &[0x0F, 0x28], Narrow);
pub const MOVQ_TO_FLOAT: Opcode = Opcode(Some(0x66), &[0x0F, 0x6E], Wide);
pub const MOVQ_FROM_FLOAT: Opcode = Opcode(Some(0x66), &[0x0F, 0x7E], Wide);
pub const ADDSD: Opcode = Opcode(Some(0xF2), &[0x0F, 0x58], Narrow);
pub const MULSD: Opcode = Opcode(Some(0xF2), &[0x0F, 0x59], Narrow);
pub const SUBSD: Opcode = Opcode(Some(0xF2), &[0x0F, 0x5C], Narrow);
pub const MINSD: Opcode = Opcode(Some(0xF2), &[0x0F, 0x5D], Narrow);
pub const DIVSD: Opcode = Opcode(Some(0xF2), &[0x0F, 0x5E], Narrow);
pub const MAXSD: Opcode = Opcode(Some(0xF2), &[0x0F, 0x5F], Narrow);
pub const SQRTSD: Opcode = Opcode(Some(0xF2), &[0x0F, 0x51], Narrow);
pub const ROUNDSD: Opcode = Opcode(Some(0x66), &[0x0F, 0x3A, 0x0B], Narrow);
pub const ANDPS: Opcode = Opcode(None, &[0x0F, 0x54], Narrow);
pub const XORPS: Opcode = Opcode(None, &[0x0F, 0x57], Narrow);
pub const UCOMISD: Opcode = Opcode(Some(0x66), &[0x0F, 0x2E], Narrow);
pub const CVTSI2SD: Opcode = Opcode(Some(0xF2), &[0x0F, 0x2A], Wide);
pub const CVTTSD2SI: Opcode = Opcode(Some(0xF2), &[0x0F, 0x2C], Wide);

/// The operations that share their forms. Each has the number that selects it there.
#[derive(Clone, Copy)]
pub enum Arithmetic {
    Add = 0,
    Or = 1,
    And = 4,
    Subtract = 5,
    Xor = 6,
    Compare = 7,
}

#[derive(Clone, Copy)]
pub enum Shift {
    Left = 4,
    Right = 5,
    RightSigned = 7,
}

/// The operations whose other operand and result are in `rax` and `rdx`.
#[derive(Clone, Copy)]
pub enum Widening {
    Multiply = 4,
    Divide = 6,
}

impl Assembler<'_> {
    pub fn op(&mut self, opcode: Opcode, register: Register, operand: Operand) {
        self.emit(opcode, register, operand, &[]);
    }

    pub fn arithmetic(&mut self, operation: Arithmetic, register: Register, operand: Operand) {
        const OPCODES: [&[u8]; 8] =
            [&[0x03], &[0x0B], &[], &[], &[0x23], &[0x2B], &[0x33], &[0x3B]];
        self.op(Opcode(None, OPCODES[operation as usize], Wide), register, operand);
    }

    pub fn arithmetic_with(
        &mut self,
        operation: Arithmetic,
        size: Size,
        operand: Operand,
        immediate: i32,
    ) {
        let (opcode, length) = match size {
            Byte => (Opcode(None, &[0x80], Narrow), 1),
            _ if i8::try_from(immediate).is_ok() => (Opcode(None, &[0x83], size), 1),
            _ => (Opcode(None, &[0x81], size), 4),
        };
        self.emit(opcode, Register(operation as u8), operand, &immediate.to_le_bytes()[..length]);
    }

    pub fn test_with(&mut self, size: Size, operand: Operand, immediate: i32) {
        let (opcode, length) = if size == Byte {
            (Opcode(None, &[0xF6], Narrow), 1)
        } else {
            (Opcode(None, &[0xF7], size), 4)
        };
        self.emit(opcode, Register(0), operand, &immediate.to_le_bytes()[..length]);
    }

    /// With no `count`, it is in `rcx`.
    pub fn shift(&mut self, shift: Shift, register: Register, count: Option<u8>) {
        let opcode = Opcode(None, if count.is_some() { &[0xC1] } else { &[0xD3] }, Wide);
        self.emit(opcode, Register(shift as u8), Operand::Register(register), count.as_slice());
    }

    pub fn widening(&mut self, operation: Widening, operand: Operand) {
        self.op(Opcode(None, &[0xF7], Wide), Register(operation as u8), operand);
    }

    /// It leaves the flags as they are.
    pub fn load_constant(&mut self, register: Register, bits: i64) {
        let (high, mut bytes) = (register.0 >> 3, [0; 10]);
        bytes[1] = 0xB8 | register.0 & 7;
        bytes[2..].copy_from_slice(&bits.to_le_bytes());
        if u32::try_from(bits).is_ok() {
            bytes[0] = 0x41;
            self.raw(&bytes[usize::from(1 - high)..6]);
        } else if i32::try_from(bits).is_ok() {
            self.emit(MOV_IMMEDIATE, Register(0), Operand::Register(register), &bytes[2..6]);
        } else {
            bytes[0] = 0x48 | high;
            self.raw(&bytes);
        }
    }

    pub fn call(&mut self, target: Operand) {
        self.op(Opcode(None, &[0xFF], Narrow), Register(2), target);
    }

    pub fn jump_to(&mut self, target: Operand) {
        self.op(Opcode(None, &[0xFF], Narrow), Register(4), target);
        self.end_flow();
    }
}
