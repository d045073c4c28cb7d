//! How each dialect packs an instruction into a word: the numbers of its opcodes, and where its
//! operands lie.
//!
//! ```text
//!  Lua 5.4 and 5.5                            legacy: Lua 5.1 to 5.3
//!  31      24 23      16 15 14       7 6  0    31 30    23 22 21    14 13     6 5  0
//! |    C     |    B     |k |    A     | op |  |kB|   B    |k |   C    |   A    | op |
//! |        Bx or sBx       |    A     | op |  |     Bx, sBx or sJ     |   A    | op |
//! |             Ax or sJ              | op |  |               Ax               | op |
//! ```
//!
//! Signed fields (`sB`, `sC`, `sBx`, `sJ`) are stored with a bias of half their range. Where C may
//! be a register or a constant, `k` says which, and `kB` does the same for B. In Lua 5.5 the two
//! instructions of constructors give two bits of B to C.

use super::Opcode::{self, *};
use crate::dialect::DIALECT;
use crate::dialect::syntax::ChunkFormat;

/// One dialect's instruction set.
pub struct Encoding {
    /// Its opcodes in the order of their numbers, each with its name in listings.
    pub opcodes: &'static [(Opcode, &'static str)],
    pub fields: Fields,
    /// A `Jump` can close upvalues, so no `Close` is needed.
    pub jumps_close: bool,
    /// `LoadNil` names its last register. Otherwise it counts those after the first.
    pub nil_loads_name_last: bool,
}

/// Where each operand lies.
pub struct Fields {
    pub opcode: Field,
    pub a: Field,
    pub b: Field,
    pub c: Field,
    pub k: Field,
    /// Has no bits where B cannot be a constant.
    pub kb: Field,
    /// C together with the flag above it, where that is a ninth bit.
    pub whole_c: Field,
    /// B and C as `NewTable` and `SetList` have them.
    pub list_b: Field,
    pub list_c: Field,
    pub bx: Field,
    pub ax: Field,
    pub sj: Field,
}

/// A run of bits in an instruction.
#[derive(Clone, Copy)]
pub struct Field {
    pub shift: u32,
    pub greatest: u32,
}

/// The instruction set of this build.
pub const ENCODING: Encoding = match DIALECT.syntax.chunk_format {
    ChunkFormat::Lua55 => Encoding {
        opcodes: OPCODES_5_5,
        fields: Fields { list_b: bits(16, 6), list_c: bits(22, 10), ..FIELDS_5_4 },
        jumps_close: false,
        nil_loads_name_last: false,
    },
    ChunkFormat::Lua54 => Encoding {
        opcodes: OPCODES_5_4,
        fields: FIELDS_5_4,
        jumps_close: false,
        nil_loads_name_last: false,
    },
    ChunkFormat::Lua53 => Encoding {
        opcodes: OPCODES_5_3,
        fields: LEGACY_FIELDS,
        jumps_close: true,
        nil_loads_name_last: false,
    },
    ChunkFormat::Lua52 => Encoding {
        opcodes: OPCODES_5_2,
        fields: LEGACY_FIELDS,
        jumps_close: true,
        nil_loads_name_last: false,
    },
    ChunkFormat::Lua51 => Encoding {
        opcodes: OPCODES_5_1,
        fields: LEGACY_FIELDS,
        jumps_close: false,
        nil_loads_name_last: true,
    },
};

/// Whether the instruction set is of the family before Lua 5.4's. There both B and C may name any
/// constant, and there are no immediates and no fallbacks.
pub const IS_LEGACY: bool = ENCODING.fields.kb.greatest != 0;

const fn bits(shift: u32, width: u32) -> Field {
    Field { shift, greatest: (1 << width) - 1 }
}

const FIELDS_5_4: Fields = Fields {
    opcode: bits(0, 7),
    a: bits(7, 8),
    b: bits(16, 8),
    c: bits(24, 8),
    k: bits(15, 1),
    kb: bits(0, 0),
    whole_c: bits(24, 8),
    list_b: bits(16, 8),
    list_c: bits(24, 8),
    bx: bits(15, 17),
    ax: bits(7, 25),
    sj: bits(7, 25),
};

const LEGACY_FIELDS: Fields = Fields {
    opcode: bits(0, 6),
    a: bits(6, 8),
    b: bits(23, 8),
    c: bits(14, 8),
    k: bits(22, 1),
    kb: bits(31, 1),
    whole_c: bits(14, 9),
    list_b: bits(23, 8),
    list_c: bits(14, 8),
    bx: bits(14, 18),
    ax: bits(6, 26),
    sj: bits(14, 18),
};

#[rustfmt::skip]
const OPCODES_5_5: &[(Opcode, &str)] = &[
    (Move, "MOVE"), (LoadInteger, "LOADI"), (LoadFloat, "LOADF"), (LoadConstant, "LOADK"),
    (LoadConstantWide, "LOADKX"), (LoadFalse, "LOADFALSE"), (LoadFalseSkip, "LFALSESKIP"),
    (LoadTrue, "LOADTRUE"), (LoadNil, "LOADNIL"), (GetUpvalue, "GETUPVAL"),
    (SetUpvalue, "SETUPVAL"), (GetUpvalueField, "GETTABUP"), (GetTable, "GETTABLE"),
    (GetIndex, "GETI"), (GetField, "GETFIELD"), (SetUpvalueField, "SETTABUP"),
    (SetTable, "SETTABLE"), (SetIndex, "SETI"), (SetField, "SETFIELD"), (NewTable, "NEWTABLE"),
    (GetMethod, "SELF"), (AddImmediate, "ADDI"), (AddConstant, "ADDK"), (SubtractConstant, "SUBK"),
    (MultiplyConstant, "MULK"), (ModuloConstant, "MODK"), (PowerConstant, "POWK"),
    (DivideConstant, "DIVK"), (FloorDivideConstant, "IDIVK"), (BitAndConstant, "BANDK"),
    (BitOrConstant, "BORK"), (BitXorConstant, "BXORK"), (ShiftLeftImmediate, "SHLI"),
    (ShiftRightImmediate, "SHRI"), (Add, "ADD"), (Subtract, "SUB"), (Multiply, "MUL"),
    (Modulo, "MOD"), (Power, "POW"), (Divide, "DIV"), (FloorDivide, "IDIV"), (BitAnd, "BAND"),
    (BitOr, "BOR"), (BitXor, "BXOR"), (ShiftLeft, "SHL"), (ShiftRight, "SHR"),
    (Metamethod, "MMBIN"), (MetamethodImmediate, "MMBINI"), (MetamethodConstant, "MMBINK"),
    (Negate, "UNM"), (BitNot, "BNOT"), (Not, "NOT"), (Length, "LEN"), (Concatenate, "CONCAT"),
    (Close, "CLOSE"), (MarkToClose, "TBC"), (Jump, "JMP"), (Equal, "EQ"), (Less, "LT"),
    (LessEqual, "LE"), (EqualConstant, "EQK"), (EqualImmediate, "EQI"), (LessImmediate, "LTI"),
    (LessEqualImmediate, "LEI"), (GreaterImmediate, "GTI"), (GreaterEqualImmediate, "GEI"),
    (Test, "TEST"), (TestSet, "TESTSET"), (Call, "CALL"), (TailCall, "TAILCALL"),
    (Return, "RETURN"), (ReturnNothing, "RETURN0"), (ReturnOne, "RETURN1"), (ForLoop, "FORLOOP"),
    (ForPrepare, "FORPREP"), (IteratorPrepare, "TFORPREP"), (IteratorCall, "TFORCALL"),
    (IteratorLoop, "TFORLOOP"), (SetList, "SETLIST"), (Closure, "CLOSURE"), (Vararg, "VARARG"),
    (GetVararg, "GETVARG"), (RequireUndefined, "ERRNNIL"), (VarargPrepare, "VARARGPREP"),
    (ExtraArgument, "EXTRAARG"),
];

#[rustfmt::skip]
const OPCODES_5_4: &[(Opcode, &str)] = &[
    (Move, "MOVE"), (LoadInteger, "LOADI"), (LoadFloat, "LOADF"), (LoadConstant, "LOADK"),
    (LoadConstantWide, "LOADKX"), (LoadFalse, "LOADFALSE"), (LoadFalseSkip, "LFALSESKIP"),
    (LoadTrue, "LOADTRUE"), (LoadNil, "LOADNIL"), (GetUpvalue, "GETUPVAL"),
    (SetUpvalue, "SETUPVAL"), (GetUpvalueField, "GETTABUP"), (GetTable, "GETTABLE"),
    (GetIndex, "GETI"), (GetField, "GETFIELD"), (SetUpvalueField, "SETTABUP"),
    (SetTable, "SETTABLE"), (SetIndex, "SETI"), (SetField, "SETFIELD"), (NewTable, "NEWTABLE"),
    (GetMethod, "SELF"), (AddImmediate, "ADDI"), (AddConstant, "ADDK"), (SubtractConstant, "SUBK"),
    (MultiplyConstant, "MULK"), (ModuloConstant, "MODK"), (PowerConstant, "POWK"),
    (DivideConstant, "DIVK"), (FloorDivideConstant, "IDIVK"), (BitAndConstant, "BANDK"),
    (BitOrConstant, "BORK"), (BitXorConstant, "BXORK"), (ShiftRightImmediate, "SHRI"),
    (ShiftLeftImmediate, "SHLI"), (Add, "ADD"), (Subtract, "SUB"), (Multiply, "MUL"),
    (Modulo, "MOD"), (Power, "POW"), (Divide, "DIV"), (FloorDivide, "IDIV"), (BitAnd, "BAND"),
    (BitOr, "BOR"), (BitXor, "BXOR"), (ShiftLeft, "SHL"), (ShiftRight, "SHR"),
    (Metamethod, "MMBIN"), (MetamethodImmediate, "MMBINI"), (MetamethodConstant, "MMBINK"),
    (Negate, "UNM"), (BitNot, "BNOT"), (Not, "NOT"), (Length, "LEN"), (Concatenate, "CONCAT"),
    (Close, "CLOSE"), (MarkToClose, "TBC"), (Jump, "JMP"), (Equal, "EQ"), (Less, "LT"),
    (LessEqual, "LE"), (EqualConstant, "EQK"), (EqualImmediate, "EQI"), (LessImmediate, "LTI"),
    (LessEqualImmediate, "LEI"), (GreaterImmediate, "GTI"), (GreaterEqualImmediate, "GEI"),
    (Test, "TEST"), (TestSet, "TESTSET"), (Call, "CALL"), (TailCall, "TAILCALL"),
    (Return, "RETURN"), (ReturnNothing, "RETURN0"), (ReturnOne, "RETURN1"), (ForLoop, "FORLOOP"),
    (ForPrepare, "FORPREP"), (IteratorPrepare, "TFORPREP"), (IteratorCall, "TFORCALL"),
    (IteratorLoop, "TFORLOOP"), (SetList, "SETLIST"), (Closure, "CLOSURE"), (Vararg, "VARARG"),
    (VarargPrepare, "VARARGPREP"), (ExtraArgument, "EXTRAARG"),
];

#[rustfmt::skip]
const OPCODES_5_3: &[(Opcode, &str)] = &[
    (Move, "MOVE"), (LoadConstant, "LOADK"), (LoadConstantWide, "LOADKX"),
    (LoadBoolean, "LOADBOOL"), (LoadNil, "LOADNIL"), (GetUpvalue, "GETUPVAL"),
    (GetUpvalueTable, "GETTABUP"), (GetTable, "GETTABLE"), (SetUpvalueTable, "SETTABUP"),
    (SetUpvalue, "SETUPVAL"), (SetTable, "SETTABLE"), (NewTable, "NEWTABLE"), (GetMethod, "SELF"),
    (Add, "ADD"), (Subtract, "SUB"), (Multiply, "MUL"), (Modulo, "MOD"), (Power, "POW"),
    (Divide, "DIV"), (FloorDivide, "IDIV"), (BitAnd, "BAND"), (BitOr, "BOR"), (BitXor, "BXOR"),
    (ShiftLeft, "SHL"), (ShiftRight, "SHR"), (Negate, "UNM"), (BitNot, "BNOT"), (Not, "NOT"),
    (Length, "LEN"), (Concatenate, "CONCAT"), (Jump, "JMP"), (Equal, "EQ"), (Less, "LT"),
    (LessEqual, "LE"), (Test, "TEST"), (TestSet, "TESTSET"), (Call, "CALL"), (TailCall, "TAILCALL"),
    (Return, "RETURN"), (StepLoop, "FORLOOP"), (StepPrepare, "FORPREP"),
    (GeneratorCall, "TFORCALL"), (GeneratorLoop, "TFORLOOP"), (SetList, "SETLIST"),
    (Closure, "CLOSURE"), (Vararg, "VARARG"), (ExtraArgument, "EXTRAARG"),
];

#[rustfmt::skip]
const OPCODES_5_2: &[(Opcode, &str)] = &[
    (Move, "MOVE"), (LoadConstant, "LOADK"), (LoadConstantWide, "LOADKX"),
    (LoadBoolean, "LOADBOOL"), (LoadNil, "LOADNIL"), (GetUpvalue, "GETUPVAL"),
    (GetUpvalueTable, "GETTABUP"), (GetTable, "GETTABLE"), (SetUpvalueTable, "SETTABUP"),
    (SetUpvalue, "SETUPVAL"), (SetTable, "SETTABLE"), (NewTable, "NEWTABLE"), (GetMethod, "SELF"),
    (Add, "ADD"), (Subtract, "SUB"), (Multiply, "MUL"), (Divide, "DIV"), (Modulo, "MOD"),
    (Power, "POW"), (Negate, "UNM"), (Not, "NOT"), (Length, "LEN"), (Concatenate, "CONCAT"),
    (Jump, "JMP"), (Equal, "EQ"), (Less, "LT"), (LessEqual, "LE"), (Test, "TEST"),
    (TestSet, "TESTSET"), (Call, "CALL"), (TailCall, "TAILCALL"), (Return, "RETURN"),
    (StepLoop, "FORLOOP"), (StepPrepare, "FORPREP"), (GeneratorCall, "TFORCALL"),
    (GeneratorLoop, "TFORLOOP"), (SetList, "SETLIST"), (Closure, "CLOSURE"), (Vararg, "VARARG"),
    (ExtraArgument, "EXTRAARG"),
];

/// The last three stand for words that a chunk gives no opcode of their own: see
/// `chunk::companions`.
#[rustfmt::skip]
const OPCODES_5_1: &[(Opcode, &str)] = &[
    (Move, "MOVE"), (LoadConstant, "LOADK"), (LoadBoolean, "LOADBOOL"), (LoadNil, "LOADNIL"),
    (GetUpvalue, "GETUPVAL"), (GetGlobal, "GETGLOBAL"), (GetTable, "GETTABLE"),
    (SetGlobal, "SETGLOBAL"), (SetUpvalue, "SETUPVAL"), (SetTable, "SETTABLE"),
    (NewTable, "NEWTABLE"), (GetMethod, "SELF"), (Add, "ADD"), (Subtract, "SUB"), (Multiply, "MUL"),
    (Divide, "DIV"), (Modulo, "MOD"), (Power, "POW"), (Negate, "UNM"), (Not, "NOT"),
    (Length, "LEN"), (Concatenate, "CONCAT"), (Jump, "JMP"), (Equal, "EQ"), (Less, "LT"),
    (LessEqual, "LE"), (Test, "TEST"), (TestSet, "TESTSET"), (Call, "CALL"), (TailCall, "TAILCALL"),
    (Return, "RETURN"), (StepLoop, "FORLOOP"), (StepPrepare, "FORPREP"),
    (GeneratorCall, "TFORLOOP"), (SetList, "SETLIST"), (Close, "CLOSE"), (Closure, "CLOSURE"),
    (Vararg, "VARARG"), (GeneratorLoop, "?"), (Capture, "?"), (ExtraArgument, "?"),
];

/// A number that no dialect gives to an opcode.
const UNASSIGNED: u8 = ENCODING.fields.opcode.greatest as u8;
const _: () = assert!(ENCODING.opcodes.len() <= UNASSIGNED as usize);

/// [`Encoding::opcodes`] as tables, to look up in either direction.
struct Numbering {
    opcodes: [Opcode; UNASSIGNED as usize + 1],
    numbers: [u8; Invalid as usize + 1],
    /// Each opcode's number is its position in [`Opcode`], so neither table needs to be read.
    is_positional: bool,
}

const NUMBERING: &Numbering = &{
    let mut numbering =
        Numbering { opcodes: [Invalid; _], numbers: [UNASSIGNED; _], is_positional: true };
    let mut number = 0;
    while number < ENCODING.opcodes.len() {
        let opcode = ENCODING.opcodes[number].0;
        numbering.opcodes[number] = opcode;
        numbering.numbers[opcode as usize] = number as u8;
        numbering.is_positional &= opcode as usize == number;
        number += 1;
    }
    numbering
};

impl Opcode {
    /// The opcode for the bits of an instruction's opcode field.
    #[inline(always)]
    pub(super) const fn numbered(number: u32) -> Self {
        if !const { NUMBERING.is_positional } {
            NUMBERING.opcodes[number as usize]
        } else if (number as usize) < ENCODING.opcodes.len() {
            Self::at_position(number as u8)
        } else {
            Invalid
        }
    }

    /// An opcode that the dialect lacks gets a number that reads back as `Invalid`.
    #[inline(always)]
    pub(super) const fn number(self) -> u32 {
        if const { NUMBERING.is_positional } {
            self as u32
        } else {
            NUMBERING.numbers[self as usize] as u32
        }
    }

    /// Whether the dialect has this opcode.
    #[inline(always)]
    pub const fn exists(self) -> bool {
        (self.number() as usize) < ENCODING.opcodes.len()
    }

    /// The name in listings.
    pub fn listed_name(self) -> &'static str {
        ENCODING.opcodes.get(self.number() as usize).map_or("?", |entry| entry.1)
    }
}
