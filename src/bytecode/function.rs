//! Compiled functions, before they become objects of a state.

use super::{Instruction, Lines, StringId, StringPool};
use crate::memory::{Memory, Vector};

/// A main function, and the strings that it and its descendants use.
pub struct Chunk<'m> {
    pub strings: StringPool<'m>,
    pub main: Function<'m>,
}

/// One function's code and debug information.
pub struct Function<'m> {
    /// The chunk name, or `None` for the same as the parent's. A main function has none when it
    /// comes from the compiler, whose caller knows the name, or from a stripped binary chunk.
    pub source: Option<StringId>,
    /// Zero in a main function.
    pub first_line: u32,
    pub last_line: u32,
    pub parameters: u8,
    pub varargs: Varargs,
    /// How many registers after the parameters must be nil at the start. Only Lua 5.1 has any,
    /// and the vararg functions of Lua 5.5 one.
    pub nil_registers: u8,
    /// The number of registers.
    pub frame_size: u8,
    pub code: Vector<'m, Instruction>,
    pub constants: Vector<'m, Constant>,
    pub upvalues: Vector<'m, Upvalue>,
    pub children: Vector<'m, Function<'m>>,
    /// In order of declaration. Empty if stripped.
    pub locals: Vector<'m, Local>,
    pub lines: Lines<'m>,
    /// Known only for a function that was read from a chunk which can be used in place.
    pub stored_at: StoredAt,
}

/// Where a binary chunk has the arrays of a function, in bytes from its start.
#[derive(Clone, Copy)]
pub struct StoredAt {
    pub code: usize,
    pub line_deltas: usize,
    pub line_anchors: usize,
}

impl StoredAt {
    pub const NOWHERE: Self = Self { code: 0, line_deltas: 0, line_anchors: 0 };
}

impl<'m> Function<'m> {
    /// A function with nothing in it yet.
    pub const fn new(memory: &'m Memory) -> Self {
        Self {
            source: None,
            first_line: 0,
            last_line: 0,
            parameters: 0,
            varargs: Varargs::None,
            nil_registers: 0,
            frame_size: 0,
            code: Vector::new(memory),
            constants: Vector::new(memory),
            upvalues: Vector::new(memory),
            children: Vector::new(memory),
            locals: Vector::new(memory),
            lines: Lines::new(memory),
            stored_at: StoredAt::NOWHERE,
        }
    }
}

/// What a function does with extra arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Varargs {
    /// It drops them.
    None,
    /// It keeps them for `...`.
    Kept,
    /// Lua 5.1: it keeps them, and the register after its parameters is a local `arg` that is nil.
    KeptWithoutTable,
    /// That register starts as `{n = select("#", ...), ...}`. In Lua 5.5 `...` then reads the table.
    InTable,
}

impl Varargs {
    #[inline(always)]
    pub const fn are_taken(self) -> bool {
        !matches!(self, Self::None)
    }
}

/// A constant of a function. In this and the following types, `S` is how a string is held.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constant<S = StringId> {
    Nil,
    Boolean(bool),
    Integer(i64),
    Float(f64),
    String(S),
}

/// Where a closure finds one of its upvalues.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Upvalue<S = StringId> {
    /// `None` if stripped.
    pub name: Option<S>,
    /// Whether `index` is a register of the parent, rather than one of the parent's upvalues.
    pub in_stack: bool,
    pub index: u8,
    /// Of no use at run time, but recorded in binary chunks.
    pub kind: VariableKind,
}

/// A variable's attribute.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VariableKind {
    Plain,
    Constant,
    /// The name after `...` in a list of parameters.
    Varargs,
    ToClose,
}

/// A local variable, live in `start_pc..end_pc`. The n-th live local is in register n - 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Local<S = StringId> {
    pub name: S,
    pub start_pc: u32,
    pub end_pc: u32,
}
