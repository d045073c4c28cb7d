//! Names for the values in registers, recovered from verified code.
//!
//! Error messages say "global 'x'" or "field 'y'", and `lua_getinfo` names a function by how it
//! was called. Nothing is recorded for that: we look for the instruction that last set a register.
//! Lua 5.1 has no names for string constants, keys held in registers, metamethods or iterators.

use core::ffi::CStr;
use core::iter::successors;

use super::{IS_LEGACY, Instruction, Opcode, Operand, Operation};
use crate::dialect::{DIALECT, Lua52, Lua54, Lua55, before, since};
use crate::text::{Message, until_zero};

/// What a function knows about itself.
pub trait Symbols {
    /// The portable instruction at `pc`.
    fn instruction(&self, pc: usize) -> Instruction;
    /// The constant at `index`, if it is a string.
    fn string_constant(&self, index: usize) -> Option<&[u8]>;
    /// The name of an upvalue, unless it was stripped.
    fn upvalue_name(&self, index: usize) -> Option<&[u8]>;
    /// The name of the local that lives in `register` at `pc`.
    fn local_name(&self, register: u8, pc: usize) -> Option<&[u8]>;
}

/// A name and its kind. As a message it reads `global 'x'`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Name<'a> {
    pub kind: Kind,
    /// A string given by [`Symbols`], or a static one that is followed by a zero byte.
    pub text: &'a [u8],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Global,
    Local,
    Upvalue,
    Field,
    Method,
    Constant,
    Metamethod,
    Iterator,
}

impl Kind {
    /// The `namewhat` of `lua_Debug`.
    pub const fn word(self) -> &'static CStr {
        match self {
            Self::Global => c"global",
            Self::Local => c"local",
            Self::Upvalue => c"upvalue",
            Self::Field => c"field",
            Self::Method => c"method",
            Self::Constant => c"constant",
            Self::Metamethod => c"metamethod",
            Self::Iterator => c"for iterator",
        }
    }
}

impl Message for Name<'_> {
    fn write(&self, out: &mut dyn FnMut(&[u8])) {
        (self.kind.word(), " '", until_zero(self.text), "'").write(out);
    }
}

const UNKNOWN: &[u8] = c"?".to_bytes();

/// The name of an upvalue.
pub fn upvalue(function: &dyn Symbols, index: u8) -> Name<'_> {
    Name { kind: Kind::Upvalue, text: function.upvalue_name(index.into()).unwrap_or(UNKNOWN) }
}

/// The name of what `register` holds when the instruction at `pc` starts.
pub fn register(function: &dyn Symbols, pc: usize, register: u8) -> Option<Name<'_>> {
    let (setter, instruction) = match origin(function, pc, register)? {
        Origin::Variable(name) => return Some(name),
        Origin::Constant(text) => {
            return since(Lua52).then_some(Name { kind: Kind::Constant, text });
        }
        Origin::Computed(setter) => (setter, function.instruction(setter)),
    };
    let constant = |index: u32| function.string_constant(index as usize).unwrap_or(UNKNOWN);
    let key_name = |key| match key {
        Operand::Constant(index) => constant(index.into()),
        Operand::Register(register) => match origin(function, setter, register) {
            Some(Origin::Constant(text)) if since(Lua52) => text,
            _ => UNKNOWN,
        },
    };
    let access = |table: Name| match table {
        Name { kind: Kind::Local | Kind::Upvalue, text: b"_ENV" } if !DIALECT.has_environments => {
            Kind::Global
        }
        _ => Kind::Field,
    };
    let access_in = |register| match origin(function, setter, register) {
        Some(Origin::Variable(table)) => access(table),
        _ => Kind::Field,
    };
    let (kind, text) = match instruction.decode() {
        Operation::GetGlobal { key, .. } => (Kind::Global, constant(key)),
        Operation::GetUpvalueTable { upvalue: table, key, .. } => {
            (access(upvalue(function, table)), key_name(key))
        }
        Operation::GetUpvalueField { upvalue: table, key, .. } => {
            (access(upvalue(function, table)), constant(key.into()))
        }
        Operation::GetField { table, key, .. } => (access_in(table), constant(key.into())),
        Operation::GetTable { table, key, .. } => (access_in(table), key_name(key)),
        Operation::GetVararg { key, .. } => {
            (access_in(instruction.b()), key_name(Operand::Register(key)))
        }
        Operation::GetIndex { .. } => (Kind::Field, c"integer index".to_bytes()),
        Operation::GetMethod { key, .. } => (Kind::Method, key_name(key)),
        _ => return None,
    };
    Some(Name { kind, text })
}

/// The metamethod that the `event` of a fallback names.
pub fn operator_event(event: u8) -> Option<&'static CStr> {
    const OPERATORS: [&CStr; 12] = [
        c"__add", c"__sub", c"__mul", c"__mod", c"__pow", c"__div", c"__idiv", c"__band", c"__bor",
        c"__bxor", c"__shl", c"__shr",
    ];
    OPERATORS.get(usize::from(event.wrapping_sub(Opcode::FIRST_EVENT))).copied()
}

/// The name of the function that the instruction at `pc` calls.
pub fn callee(function: &dyn Symbols, pc: usize) -> Option<Name<'_>> {
    let instruction = function.instruction(pc);
    use Opcode::*;
    let event = match instruction.opcode() {
        Call | TailCall => return register(function, pc, instruction.a()),
        GeneratorCall if before(Lua52) => return register(function, pc, instruction.a()),
        _ if before(Lua52) => return None,
        IteratorCall | GeneratorCall => {
            return Some(Name { kind: Kind::Iterator, text: Kind::Iterator.word().to_bytes() });
        }
        GetUpvalueField | GetUpvalueTable | GetTable | GetIndex | GetField | GetMethod => {
            c"__index"
        }
        SetUpvalueField | SetUpvalueTable | SetTable | SetIndex | SetField => c"__newindex",
        Metamethod | MetamethodImmediate | MetamethodConstant => operator_event(instruction.c())?,
        Negate => c"__unm",
        BitNot => c"__bnot",
        Length => c"__len",
        Concatenate => c"__concat",
        Equal => c"__eq",
        Less | LessImmediate | GreaterImmediate => c"__lt",
        LessEqual | LessEqualImmediate | GreaterEqualImmediate => c"__le",
        Close | Return if DIALECT.syntax.has_attributes => c"__close",
        // With no fallback, the operation itself calls.
        opcode if IS_LEGACY => operator_event(Opcode::FIRST_EVENT + opcode.operator()? as u8)?,
        _ => return None,
    };
    // Since Lua 5.4 the underscores are left out.
    let start = if since(Lua54) { 2 } else { 0 };
    Some(Name { kind: Kind::Metamethod, text: &event.to_bytes()[start..] })
}

enum Origin<'a> {
    Variable(Name<'a>),
    /// A string.
    Constant(&'a [u8]),
    /// The result of the instruction at this position.
    Computed(usize),
}

fn origin(function: &dyn Symbols, mut pc: usize, mut register: u8) -> Option<Origin<'_>> {
    loop {
        if let Some(text) = function.local_name(register, pc) {
            return Some(Origin::Variable(Name { kind: Kind::Local, text }));
        }
        pc = last_setter(function, pc, register)?;
        let constant = match function.instruction(pc).decode() {
            Operation::Move { to, from } if from < to => {
                register = from;
                continue;
            }
            Operation::GetUpvalue { upvalue: index, .. } => {
                return Some(Origin::Variable(upvalue(function, index)));
            }
            Operation::LoadConstant { constant, .. } => constant,
            Operation::LoadConstantWide { .. } => function.instruction(pc + 1).ax(),
            _ => return Some(Origin::Computed(pc)),
        };
        return function.string_constant(constant as usize).map(Origin::Constant);
    }
}

/// The instruction that gave `register` the value that it has at `end`, if that can be told.
fn last_setter(function: &dyn Symbols, mut end: usize, register: u8) -> Option<usize> {
    if function.instruction(end).opcode().is_fallback() {
        // The arithmetic before it did not store its result.
        end -= 1;
    }
    let is_setter = |&pc: &usize| sets(function.instruction(pc), register);
    let skip_from = |pc| forward_target(function.instruction(pc), pc).filter(|&to| to <= end);
    if before(Lua52) {
        // Lua 5.1 assumes that every jump towards `end` was taken.
        let next = |&pc: &usize| (pc < end).then(|| skip_from(pc).unwrap_or(pc + 1));
        return successors(Some(0), next).filter(|&pc| pc < end).filter(is_setter).last();
    }
    // Later versions give no name if a jump may have passed the setter.
    let setter = (0..end).rev().find(is_setter)?;
    (0..setter).filter_map(skip_from).all(|to| to <= setter).then_some(setter)
}

/// Where the instruction at `pc` goes, if it is a jump that goes forward.
fn forward_target(instruction: Instruction, pc: usize) -> Option<usize> {
    let jumps =
        instruction.is(Opcode::Jump) || instruction.is(Opcode::StepPrepare) && before(Lua52);
    let distance = usize::try_from(instruction.sj()).ok().filter(|_| jumps)?;
    Some(pc + 1 + distance)
}

/// Whether `instruction` counts as setting `register`. The names in messages depend on this, so it
/// follows each version even where that is not what the instruction does.
fn sets(instruction: Instruction, register: u8) -> bool {
    use Opcode::*;
    let Some(distance) = register.checked_sub(instruction.a()) else { return false };
    match instruction.opcode() {
        LoadNil => distance <= instruction.further_nils(),
        GetMethod if before(Lua52) => distance <= 1,
        Call | TailCall => true,
        IteratorCall | GeneratorCall => distance >= 2,
        VarargPrepare => distance == 0 && before(Lua55),
        TestSet => distance == 0,
        Test => distance == 0 && before(Lua52),
        SetUpvalue | SetUpvalueField | SetUpvalueTable | SetTable | SetIndex | SetField
        | SetGlobal | SetList | Close | MarkToClose | Jump | Return | ReturnNothing | ReturnOne
        | IteratorPrepare | ExtraArgument | Capture | RequireUndefined => false,
        opcode => distance == 0 && !opcode.is_test() && !opcode.is_fallback(),
    }
}
