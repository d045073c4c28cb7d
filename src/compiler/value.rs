//! What the parser knows about an expression that it has read.
//!
//! The code for an expression's operands is emitted while they are parsed. Its outermost operation
//! is not: that is a [`Value`], and becomes code only when [`destination`](super::destination) is
//! told where the result is wanted. Two rules make this work.
//!
//! - **A value holds no registers.** When an expression has been parsed, the first free register is
//!   the one that was free when it began, its *base*. Its operands may lie there and above.
//! - **So a value is used at once**, before any other code is emitted. Only a literal or a local may
//!   be kept for later, since it depends on no temporary.

use crate::bytecode::{Constant, Instruction, Opcode, Operand, StringId};
use crate::number::Number;

#[derive(Clone, Copy)]
pub enum Value {
    Literal(Constant),
    /// What is in a local's register, or has already been computed into the base.
    Register(u8),
    /// A variable that has not been read, and so may yet be assigned to.
    Variable(Place),
    /// An instruction that lacks only its field A, the register for the result.
    Operation {
        instruction: Instruction,
        line: u32,
    },
    /// As `Operation`, with the instruction that follows it to call a metamethod.
    Arithmetic {
        instruction: Instruction,
        fallback: Instruction,
        line: u32,
    },
    /// The strings in `count` registers from the base up, joined.
    Concatenation {
        base: u8,
        count: u8,
        line: u32,
    },
    /// A test that takes its jump if the comparison is true.
    Comparison {
        test: Instruction,
        line: u32,
    },
    /// A closure of the function that was parsed last.
    Closure {
        line: u32,
    },
    /// A call of the function in the base, with `arguments` above it or else all up to the open top.
    Call {
        base: u8,
        arguments: Option<u8>,
        line: u32,
    },
    Vararg {
        line: u32,
    },
    /// An expression that `and` or `or` may leave early: see [`choice`](super::choice).
    Choice {
        first_guard: u32,
    },
}

/// Something that has a name or a key.
#[derive(Clone, Copy)]
pub enum Place {
    /// `variable` is an index into the compiler's stack of them.
    Local {
        register: u8,
        variable: u32,
    },
    /// A `<const>` local that stands for a literal, and has no register.
    Folded {
        variable: u32,
    },
    /// The function's own named varargs, which get a table only if they are used as a whole.
    Varargs {
        variable: u32,
    },
    Upvalue(u8),
    /// A Lua 5.1 global, by the constant that names it.
    Global(u32),
    Element {
        table: Table,
        key: Key,
    },
    /// The element of `_ENV` for a global that was declared `<const>`.
    ConstantGlobal {
        table: Table,
        key: Key,
        name: StringId,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Table {
    Register(u8),
    Upvalue(u8),
    /// Named varargs, by their register. The key is in a register too.
    Varargs(u8),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Key {
    Register(u8),
    /// A small integer, where there are instructions for those.
    Index(u8),
    /// A constant that is a short string, where there are instructions for those.
    Field(u8),
    /// A constant of any type, where any can be an operand.
    Constant(u8),
}

/// The instructions that read and write one element, and the operands that they share.
pub struct Access {
    pub read: Opcode,
    pub write: Opcode,
    pub table: u8,
    pub key: Operand,
}

impl Access {
    #[inline(always)]
    pub fn new(table: Table, key: Key) -> Self {
        use Opcode::*;
        let (read, write, table) = match (table, key) {
            (Table::Upvalue(index), Key::Field(_)) => (GetUpvalueField, SetUpvalueField, index),
            (Table::Upvalue(index), _) => (GetUpvalueTable, SetUpvalueTable, index),
            (Table::Varargs(register), _) => (GetVararg, SetTable, register),
            (Table::Register(register), Key::Field(_)) => (GetField, SetField, register),
            (Table::Register(register), Key::Index(_)) => (GetIndex, SetIndex, register),
            (Table::Register(register), _) => (GetTable, SetTable, register),
        };
        // Where the opcode says what the key is, the key is encoded like a register, with no flag.
        let key = match key {
            Key::Constant(index) => Operand::Constant(index),
            Key::Register(bits) | Key::Index(bits) | Key::Field(bits) => Operand::Register(bits),
        };
        Self { read, write, table, key }
    }
}

impl Table {
    #[inline(always)]
    pub fn is_varargs(self) -> bool {
        super::SYNTAX.has_named_varargs && matches!(self, Self::Varargs(_))
    }
}

impl From<Operand> for Key {
    fn from(operand: Operand) -> Self {
        match operand {
            Operand::Register(register) => Self::Register(register),
            Operand::Constant(index) => Self::Constant(index),
        }
    }
}

impl From<Number> for Value {
    fn from(number: Number) -> Self {
        Self::Literal(match number {
            Number::Integer(value) => Constant::Integer(value),
            Number::Float(value) => Constant::Float(value),
        })
    }
}

impl Value {
    pub const NIL: Self = Self::Literal(Constant::Nil);

    pub fn has_many_values(&self) -> bool {
        matches!(self, Self::Call { .. } | Self::Vararg { .. })
    }

    pub fn as_number(&self) -> Option<Number> {
        match *self {
            Self::Literal(Constant::Integer(value)) => Some(Number::Integer(value)),
            Self::Literal(Constant::Float(value)) => Some(Number::Float(value)),
            _ => None,
        }
    }

    /// Whether the value is truthy, if that is known.
    pub fn truth(&self) -> Option<bool> {
        match self {
            Self::Literal(Constant::Nil | Constant::Boolean(false)) => Some(false),
            Self::Literal(_) => Some(true),
            _ => None,
        }
    }
}
