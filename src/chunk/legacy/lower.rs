//! From the portable form to an older instruction set.

use super::{BATCH, Code, FORMAT, Lua51, VarargFlags, Word};
use crate::bytecode::RewriteFailure::{self, Impossible};
use crate::bytecode::{
    Constant, ConstantIndices, Function, Instruction, Opcode, Operand, Operation, Rewriter,
    TableSize,
};
use crate::dialect::DIALECT;
use crate::memory::{Memory, Vector};
use crate::number::Operator;

type Result<T> = core::result::Result<T, RewriteFailure>;

/// A function as an older format stores it.
pub struct Lowered<'m> {
    /// Its `code` holds [`Word`]s, and it has no children of its own.
    pub function: Function<'m>,
    pub varargs: VarargFlags,
}

/// Translates one verified function, but not its children.
#[inline(never)]
pub fn lower<'m>(memory: &'m Memory, source: &Function) -> Result<Lowered<'m>> {
    let function = Function {
        source: source.source,
        first_line: source.first_line,
        last_line: source.last_line,
        parameters: source.parameters,
        is_vararg: source.is_vararg,
        frame_size: source.frame_size,
        constants: Vector::from_slice(memory, &source.constants)?,
        upvalues: Vector::from_slice(memory, &source.upvalues)?,
        locals: Vector::from_slice(memory, &source.locals)?,
        ..Function::new(memory)
    };
    let (out, indices) = (Rewriter::new(memory), ConstantIndices::new(memory));
    let mut lowerer = Lowerer { source, function, out, indices };
    for (index, &constant) in source.constants.iter().enumerate().rev() {
        if let Constant::Integer(_) | Constant::Float(_) = constant {
            *lowerer.indices.entry(constant)? = index as u32;
        }
    }
    let mut lines = source.lines.iter(source.first_line);
    for (pc, &instruction) in source.code.iter().enumerate() {
        lowerer.out.begin(lines.next().unwrap_or(0))?;
        lowerer.instruction(pc, instruction)?;
    }
    let Lowerer { out, mut function, .. } = lowerer;
    out.finish(&mut function, !source.lines.deltas.is_empty(), Word::aim)?;
    if u16::from(function.frame_size) > DIALECT.syntax.register_limit {
        return Err(Impossible);
    }
    Ok(Lowered { function, varargs: vararg_flags(source) })
}

fn vararg_flags(function: &Function) -> VarargFlags {
    VarargFlags(if !function.is_vararg || FORMAT != Lua51 {
        function.is_vararg.into()
    } else if function.code[1].is(Opcode::PackVarargs) {
        VarargFlags::IS_VARARG | VarargFlags::HAS_ARG | VarargFlags::FILLS_ARG
    } else if function.first_line > 0 && function.parameters < function.frame_size {
        VarargFlags::IS_VARARG | VarargFlags::HAS_ARG
    } else {
        VarargFlags::IS_VARARG
    })
}

fn constant_field(index: u8) -> u32 {
    Word::FIRST_CONSTANT + u32::from(index)
}

fn field(operand: Operand) -> u32 {
    match operand {
        Operand::Register(register) => register.into(),
        Operand::Constant(index) => constant_field(index),
    }
}

struct Lowerer<'a, 'm, 's> {
    source: &'a Function<'s>,
    function: Function<'m>,
    out: Rewriter<'m>,
    /// Where each number is among the constants.
    indices: ConstantIndices<'m>,
}

impl Lowerer<'_, '_, '_> {
    fn word(code: Code, a: u8, bx: u32) -> Result<Instruction> {
        let word = Word::ax(code, u32::from(a) | bx << 8).filter(|_| bx <= Word::MAX_BX);
        word.map(|word| Instruction(word.0)).ok_or(Impossible)
    }

    fn emit_bx(&mut self, code: Code, a: u8, bx: u32) -> Result<()> {
        self.out.push(Self::word(code, a, bx)?)
    }

    fn emit(&mut self, code: Code, a: u8, b: impl Into<u32>, c: impl Into<u32>) -> Result<()> {
        self.emit_bx(code, a, b.into() << 9 | c.into())
    }

    fn emit_ab(&mut self, code: Code, a: u8, b: u8) -> Result<()> {
        self.emit(code, a, b, 0u8)
    }

    fn emit_extension(&mut self, value: u32) -> Result<()> {
        let word =
            if FORMAT == Lua51 { Some(Word(value)) } else { Word::ax(Code::ExtraArgument, value) };
        self.out.push(Instruction(word.ok_or(Impossible)?.0))
    }

    fn load_constant(&mut self, to: u8, index: u32) -> Result<()> {
        if index <= Word::MAX_BX {
            return self.emit_bx(Code::LoadConstant, to, index);
        }
        self.emit_bx(Code::LoadConstantWide, to, 0).and(self.emit_extension(index))
    }

    /// The index of the constant that an immediate stands for.
    fn number(&mut self, value: impl Into<i32>, is_float: bool) -> Result<u32> {
        let value = value.into();
        let constant = if is_float || !DIALECT.has_integers {
            Constant::Float(value.into())
        } else {
            Constant::Integer(value.into())
        };
        let index = self.indices.entry(constant)?;
        if *index == ConstantIndices::UNLISTED {
            *index = self.function.constants.len() as u32;
            self.function.constants.push(constant)?;
        }
        Ok(*index)
    }

    /// A field that names the value of an immediate.
    fn immediate(&mut self, value: impl Into<i32>, is_float: bool) -> Result<u32> {
        let index = self.number(value, is_float)?;
        if let Ok(index) = index.try_into() {
            return Ok(constant_field(index));
        }
        let scratch = self.source.frame_size;
        self.function.frame_size = scratch.checked_add(1).ok_or(Impossible)?;
        self.load_constant(scratch, index).map(|()| scratch.into())
    }

    fn instruction(&mut self, pc: usize, instruction: Instruction) -> Result<()> {
        use Operation::*;
        let next = self.source.code.get(pc + 1).copied().unwrap_or(instruction);
        let (a, b, c) = (instruction.a(), instruction.b(), instruction.c());
        let mut jump = |code, a| {
            self.out.push_jump(Self::word(code, a, 0)?, instruction.target(pc).ok_or(Impossible)?)
        };
        match instruction.decode() {
            Jump { .. } => jump(Code::Jump, 0),
            StepPrepare { base, .. } => jump(Code::ForPrepare, base),
            StepLoop { base, .. } => jump(Code::ForLoop, base),
            GeneratorLoop { .. } if FORMAT == Lua51 => jump(Code::Jump, 0),
            GeneratorLoop { base, .. } => jump(Code::GeneratorLoop, base + 2),
            GeneratorCall { base, results } => self.emit(Code::GeneratorCall, base, 0u8, results),

            Move { to, from } => self.emit_ab(Code::Move, to, from),
            LoadInteger { to, value } | LoadFloat { to, value } => {
                let index = self.number(value, instruction.is(Opcode::LoadFloat))?;
                self.load_constant(to, index)
            }
            LoadConstant { to, constant } => self.load_constant(to, constant),
            LoadConstantWide { to } => self.load_constant(to, next.ax()),
            LoadFalse { to } => self.emit(Code::LoadBoolean, to, false, false),
            LoadFalseSkip { to } => self.emit(Code::LoadBoolean, to, false, true),
            LoadTrue { to } => self.emit(Code::LoadBoolean, to, true, false),
            LoadNil { first, more } => self.emit_ab(
                Code::LoadNil,
                first,
                if FORMAT == Lua51 { first + more } else { more },
            ),
            GetUpvalue { to, upvalue } => self.emit_ab(Code::GetUpvalue, to, upvalue),
            SetUpvalue { from, upvalue } => self.emit_ab(Code::SetUpvalue, from, upvalue),
            GetGlobal { to, key } => self.emit_bx(Code::GetGlobal, to, key),
            SetGlobal { from, key } => self.emit_bx(Code::SetGlobal, from, key),
            GetGlobalWide { to } => self.emit_bx(Code::GetGlobal, to, next.ax()),
            SetGlobalWide { from } => self.emit_bx(Code::SetGlobal, from, next.ax()),

            GetUpvalueField { to, upvalue, key } => {
                self.emit(Code::GetUpvalueTable, to, upvalue, constant_field(key))
            }
            GetTable { to, table, key } => self.emit(Code::GetTable, to, table, key),
            GetField { to, table, key } => {
                self.emit(Code::GetTable, to, table, constant_field(key))
            }
            GetIndex { to, table, index } => {
                let key = self.immediate(index, false)?;
                self.emit(Code::GetTable, to, table, key)
            }
            SetUpvalueField { upvalue, key, value } => {
                self.emit(Code::SetUpvalueTable, upvalue, constant_field(key), field(value))
            }
            SetTable { table, key, value } => self.emit(Code::SetTable, table, key, field(value)),
            SetField { table, key, value } => {
                self.emit(Code::SetTable, table, constant_field(key), field(value))
            }
            SetIndex { table, index, value } => {
                let key = self.immediate(index, false)?;
                self.emit(Code::SetTable, table, key, field(value))
            }
            GetMethod { to, object, key } => self.emit(Code::GetMethod, to, object, field(key)),
            NewTable { to, hash_log, .. } => {
                let array = TableSize::compress(instruction.extended_c(next) as u32);
                self.emit(
                    Code::NewTable,
                    to,
                    array,
                    TableSize::compress(((1u64 << hash_log) >> 1) as u32),
                )
            }
            SetList { table, count, .. } => {
                let batch = instruction.extended_c(next) as u32 / BATCH + 1;
                if batch <= Word::MAX_C {
                    return self.emit(Code::SetList, table, count, batch);
                }
                self.emit_ab(Code::SetList, table, count).and(self.emit_extension(batch))
            }

            // The fallback has the operator and its operands as the source had them.
            Metamethod { .. } | MetamethodImmediate { .. } | MetamethodConstant { .. } => Ok(()),
            _ if instruction.opcode().is_arithmetic() => self.arithmetic(a, next),
            Negate { to, from } => self.emit_ab(Code::Arithmetic(Operator::Negate), to, from),
            BitNot { to, from } => self.emit_ab(Code::Arithmetic(Operator::BitNot), to, from),
            Not { to, from } => self.emit_ab(Code::Not, to, from),
            Length { to, from } => self.emit_ab(Code::Length, to, from),
            Concatenate { first, count } => {
                self.emit(Code::Concatenate, first, first, first + count - 1)
            }

            Test { register, expected } => self.emit(Code::Test, register, 0u8, expected),
            TestSet { to, from, expected } => self.emit(Code::TestSet, to, from, expected),
            _ if instruction.opcode().is_test() => self.comparison(instruction),

            Close { first } if FORMAT == Lua51 => self.emit_ab(Code::Close, first, 0),
            Close { first } => self.emit_bx(Code::Jump, first + 1, Word::JUMP_BIAS as u32),
            Call { .. } => self.emit(Code::Call, a, b, c),
            TailCall { .. } => self.emit_ab(Code::TailCall, a, b),
            ReturnNothing { .. } | Return { count: Some(0), .. } => {
                self.emit_ab(Code::Return, 0, 1)
            }
            ReturnOne { from } => self.emit_ab(Code::Return, from, 2),
            Return { .. } => self.emit_ab(Code::Return, a, b),
            Closure { to, child } => self.closure(to, child),
            ClosureWide { to } => self.closure(to, next.ax()),
            Vararg { .. } => self.emit_ab(Code::Vararg, a, c),
            VarargPrepare { .. } | PackVarargs { .. } | ExtraArgument { .. } => Ok(()),
            _ => Err(Impossible),
        }
    }

    fn arithmetic(&mut self, to: u8, fallback: Instruction) -> Result<()> {
        let operator = Operator::ALL[usize::from(fallback.c() - Opcode::FIRST_EVENT)];
        let register = fallback.a().into();
        let other = match fallback.opcode() {
            Opcode::MetamethodImmediate => self.immediate(fallback.sb(), false)?,
            Opcode::MetamethodConstant => constant_field(fallback.b()),
            _ => fallback.b().into(),
        };
        let (left, right) = if fallback.k() { (other, register) } else { (register, other) };
        self.emit(Code::Arithmetic(operator), to, left, right)
    }

    fn comparison(&mut self, test: Instruction) -> Result<()> {
        use Opcode::*;
        let (opcode, register) = (test.opcode(), u32::from(test.a()));
        let other = match opcode {
            Equal | Less | LessEqual => test.b().into(),
            EqualConstant => constant_field(test.b()),
            _ => self.immediate(test.sb(), test.c_flag())?,
        };
        let (code, left, right) = match opcode {
            Less | LessImmediate => (Code::Less, register, other),
            LessEqual | LessEqualImmediate => (Code::LessEqual, register, other),
            GreaterImmediate => (Code::Less, other, register),
            GreaterEqualImmediate => (Code::LessEqual, other, register),
            _ => (Code::Equal, register, other),
        };
        self.emit(code, test.k().into(), left, right)
    }

    fn closure(&mut self, to: u8, child: u32) -> Result<()> {
        self.emit_bx(Code::Closure, to, child)?;
        if FORMAT == Lua51 {
            for upvalue in self.source.children[child as usize].upvalues.iter() {
                let code = if upvalue.in_stack { Code::Move } else { Code::GetUpvalue };
                self.emit_ab(code, 0, upvalue.index)?;
            }
        }
        Ok(())
    }
}
