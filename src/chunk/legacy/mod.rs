//! The instruction sets of Lua 5.3 and 5.1, and translation to and from the portable form.
//!
//! ```text
//!  31     23 22     14 13      6 5      0
//! |    B    |    C    |    A    | opcode |
//! |     Bx or sBx     |    A    | opcode |
//! |             Ax              | opcode |
//! ```
//!
//! In many instructions B and C name either a register or, from 256 on, a constant. There are no
//! immediates and no fallbacks. Where one form lacks an operand that the other has, a scratch
//! register above the frame carries it.

mod lift;
mod lower;

pub(super) use lift::lift;
pub(super) use lower::lower;

use super::{FORMAT, Lua51};
use crate::bytecode::{Instruction, Operand};
use crate::number::Operator;

/// How many list items one `SetList` stores, except the last.
const BATCH: u32 = 50;

/// The byte that says how a function takes extra arguments.
#[derive(Clone, Copy)]
pub(super) struct VarargFlags(pub u8);

impl VarargFlags {
    /// Lua 5.1's bits: a register is set aside for `arg`, `...` is allowed, and `arg` is a table.
    const HAS_ARG: u8 = 1;
    const IS_VARARG: u8 = 2;
    const FILLS_ARG: u8 = 4;
}

/// An opcode of either instruction set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    Move,
    LoadConstant,
    LoadConstantWide,
    LoadBoolean,
    LoadNil,
    GetUpvalue,
    SetUpvalue,
    GetGlobal,
    SetGlobal,
    GetUpvalueTable,
    SetUpvalueTable,
    GetTable,
    SetTable,
    NewTable,
    GetMethod,
    Arithmetic(Operator),
    Not,
    Length,
    Concatenate,
    Jump,
    Equal,
    Less,
    LessEqual,
    Test,
    TestSet,
    Call,
    TailCall,
    Return,
    ForLoop,
    ForPrepare,
    /// In Lua 5.1 it also tests the first result, and a plain jump follows.
    GeneratorCall,
    GeneratorLoop,
    SetList,
    Close,
    Closure,
    Vararg,
    ExtraArgument,
}

/// The dialect's opcodes in order, with their names in listings.
#[rustfmt::skip]
const CODES: &[(Code, &str)] = {
    use Code::*;
    use Operator::*;
    if matches!(FORMAT, Lua51) {
        &[
            (Move, "MOVE"), (LoadConstant, "LOADK"), (LoadBoolean, "LOADBOOL"), (LoadNil, "LOADNIL"),
            (GetUpvalue, "GETUPVAL"), (GetGlobal, "GETGLOBAL"), (GetTable, "GETTABLE"),
            (SetGlobal, "SETGLOBAL"), (SetUpvalue, "SETUPVAL"), (SetTable, "SETTABLE"),
            (NewTable, "NEWTABLE"), (GetMethod, "SELF"), (Arithmetic(Add), "ADD"),
            (Arithmetic(Subtract), "SUB"), (Arithmetic(Multiply), "MUL"), (Arithmetic(Divide), "DIV"),
            (Arithmetic(Modulo), "MOD"), (Arithmetic(Power), "POW"), (Arithmetic(Negate), "UNM"),
            (Not, "NOT"), (Length, "LEN"), (Concatenate, "CONCAT"), (Jump, "JMP"), (Equal, "EQ"),
            (Less, "LT"), (LessEqual, "LE"), (Test, "TEST"), (TestSet, "TESTSET"), (Call, "CALL"),
            (TailCall, "TAILCALL"), (Return, "RETURN"), (ForLoop, "FORLOOP"), (ForPrepare, "FORPREP"),
            (GeneratorCall, "TFORLOOP"), (SetList, "SETLIST"), (Close, "CLOSE"), (Closure, "CLOSURE"),
            (Vararg, "VARARG"),
        ]
    } else {
        &[
            (Move, "MOVE"), (LoadConstant, "LOADK"), (LoadConstantWide, "LOADKX"),
            (LoadBoolean, "LOADBOOL"), (LoadNil, "LOADNIL"), (GetUpvalue, "GETUPVAL"),
            (GetUpvalueTable, "GETTABUP"), (GetTable, "GETTABLE"), (SetUpvalueTable, "SETTABUP"),
            (SetUpvalue, "SETUPVAL"), (SetTable, "SETTABLE"), (NewTable, "NEWTABLE"),
            (GetMethod, "SELF"), (Arithmetic(Add), "ADD"), (Arithmetic(Subtract), "SUB"),
            (Arithmetic(Multiply), "MUL"), (Arithmetic(Modulo), "MOD"), (Arithmetic(Power), "POW"),
            (Arithmetic(Divide), "DIV"), (Arithmetic(FloorDivide), "IDIV"),
            (Arithmetic(BitAnd), "BAND"), (Arithmetic(BitOr), "BOR"), (Arithmetic(BitXor), "BXOR"),
            (Arithmetic(ShiftLeft), "SHL"), (Arithmetic(ShiftRight), "SHR"),
            (Arithmetic(Negate), "UNM"), (Arithmetic(BitNot), "BNOT"), (Not, "NOT"), (Length, "LEN"),
            (Concatenate, "CONCAT"), (Jump, "JMP"), (Equal, "EQ"), (Less, "LT"), (LessEqual, "LE"),
            (Test, "TEST"), (TestSet, "TESTSET"), (Call, "CALL"), (TailCall, "TAILCALL"),
            (Return, "RETURN"), (ForLoop, "FORLOOP"), (ForPrepare, "FORPREP"),
            (GeneratorCall, "TFORCALL"), (GeneratorLoop, "TFORLOOP"), (SetList, "SETLIST"),
            (Closure, "CLOSURE"), (Vararg, "VARARG"), (ExtraArgument, "EXTRAARG"),
        ]
    }
};

/// One packed instruction. A [`Function`](crate::bytecode::Function) that is on its way to or from
/// a chunk keeps these bits in its `code`.
#[derive(Clone, Copy)]
pub struct Word(pub u32);

impl Word {
    const MAX_BX: u32 = (1 << 18) - 1;
    const MAX_C: u32 = (1 << 9) - 1;
    const JUMP_BIAS: i64 = (Self::MAX_BX >> 1) as i64;
    /// The value of B or C that names the first constant.
    const FIRST_CONSTANT: u32 = 256;

    /// An instruction with all 26 bits after its opcode, if the dialect has that.
    fn ax(code: Code, operands: u32) -> Option<Self> {
        let number = CODES.iter().position(|entry| entry.0 == code)?;
        Some(Self(number as u32 | operands << 6))
    }

    pub fn code(self) -> Option<Code> {
        self.entry().map(|entry| entry.0)
    }

    pub fn listed_name(self) -> &'static str {
        self.entry().map_or("?", |entry| entry.1)
    }

    fn entry(self) -> Option<(Code, &'static str)> {
        CODES.get(self.0 as usize & 0x3f).copied()
    }

    pub fn a(self) -> u8 {
        (self.0 >> 6) as u8
    }

    pub fn b(self) -> u32 {
        self.0 >> 23
    }

    pub fn c(self) -> u32 {
        self.0 >> 14 & Self::MAX_C
    }

    pub fn bx(self) -> u32 {
        self.0 >> 14
    }

    pub fn sbx(self) -> isize {
        self.bx() as isize - Self::JUMP_BIAS as isize
    }

    /// The value of a word that extends the instruction before it.
    pub fn extension(self) -> u32 {
        if FORMAT == Lua51 { self.0 } else { self.0 >> 6 }
    }

    /// What the value of field B or C names.
    pub fn operand(field: u32) -> Operand {
        if field < Self::FIRST_CONSTANT {
            Operand::Register(field as u8)
        } else {
            Operand::Constant(field as u8)
        }
    }

    /// A jump or a loop instruction, standing at `pc`, aimed at `target` if it can reach that.
    fn aim(stored: Instruction, pc: usize, target: usize) -> Option<Instruction> {
        let biased = u32::try_from(target as i64 - pc as i64 - 1 + Self::JUMP_BIAS).ok()?;
        (biased <= Self::MAX_BX).then_some(Instruction(stored.0 | biased << 14))
    }
}
