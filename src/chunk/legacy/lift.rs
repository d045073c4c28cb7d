//! From an older instruction set to the portable form.
//!
//! The words may be anything. Translation fails only where it cannot go on, and leaves it to the
//! verifier to judge the result.

use super::{BATCH, Code, FORMAT, Lua51, VarargFlags, Word};
use crate::bytecode::RewriteFailure::{self, Impossible};
use crate::bytecode::{
    Constant, Function, Instruction, Lines, Opcode, Operand, Rewriter, StringPool, TableSize,
};
use crate::number::{Operator, float_to_immediate};

type Result<T> = core::result::Result<T, RewriteFailure>;

/// A loop over more old instructions than this could outgrow the reach of a loop instruction.
const FAR: usize = Instruction::MAX_BX as usize / 5;

/// Replaces the words in `function.code` by portable instructions.
pub fn lift<'m>(
    function: &mut Function<'m>,
    varargs: VarargFlags,
    strings: &StringPool,
) -> Result<()> {
    let has_lines = !function.lines.deltas.is_empty();
    if !function.lines.fits(function.code.len()) {
        return Err(Impossible);
    }
    let mut captures = function.children.iter().flat_map(|child| child.upvalues.iter());
    let mut lifter = Lifter {
        closes: captures.any(|upvalue| upvalue.in_stack),
        out: Rewriter::new(function.code.memory()),
        first_scratch: function.frame_size,
        next_scratch: function.frame_size,
        pc: 0,
        strings,
        function,
    };
    let memory = lifter.function.code.memory();
    let lines = core::mem::replace(&mut lifter.function.lines, Lines::new(memory));
    let mut lines = lines.iter(lifter.function.first_line).peekable();
    lifter.out.set_line(lines.peek().copied().unwrap_or(0));
    lifter.prologue(varargs)?;
    while lifter.pc < lifter.function.code.len() {
        let start = lifter.pc;
        lifter.out.begin(lines.next().unwrap_or(0))?;
        lifter.next_scratch = lifter.first_scratch;
        lifter.instruction()?;
        for _ in start + 1..lifter.pc {
            lifter.out.begin(lines.next().unwrap_or(0))?;
        }
    }
    lifter.out.finish(lifter.function, has_lines, Instruction::with_target)
}

fn narrow(field: u32) -> Result<u8> {
    field.try_into().map_err(|_| Impossible)
}

struct Lifter<'a, 'm, 's> {
    function: &'a mut Function<'m>,
    strings: &'a StringPool<'s>,
    out: Rewriter<'m>,
    /// The position of the next word.
    pc: usize,
    /// Whether returns must close upvalues.
    closes: bool,
    first_scratch: u8,
    next_scratch: u8,
}

impl Lifter<'_, '_, '_> {
    fn peek(&self) -> Result<Word> {
        self.function.code.get(self.pc).map(|stored| Word(stored.0)).ok_or(Impossible)
    }

    fn take(&mut self) -> Result<Word> {
        self.peek().inspect(|_| self.pc += 1)
    }

    fn emit(&mut self, opcode: Opcode, a: u8, b: u8, c: u8) -> Result<()> {
        self.out.push(Instruction::abc(opcode, a, b, c))
    }

    fn emit_with_operand(&mut self, opcode: Opcode, a: u8, b: u8, field: u32) -> Result<()> {
        self.out.push(Instruction::abck(opcode, a, b, field as u8, field >= Word::FIRST_CONSTANT))
    }

    fn emit_with_index(
        &mut self,
        narrow: Option<Opcode>,
        wide: Opcode,
        a: u8,
        index: u32,
    ) -> Result<()> {
        match narrow {
            Some(narrow) if index <= Instruction::MAX_BX => {
                self.out.push(Instruction::abx(narrow, a, index))
            }
            _ if index > Instruction::MAX_AX => Err(Impossible),
            _ => self.emit(wide, a, 0, 0).and(self.out.push(Instruction::extra_argument(index))),
        }
    }

    fn load_constant(&mut self, to: u8, index: u32) -> Result<()> {
        self.emit_with_index(Some(Opcode::LoadConstant), Opcode::LoadConstantWide, to, index)
    }

    fn scratch(&mut self) -> Result<u8> {
        let register = self.next_scratch;
        self.next_scratch = register.checked_add(1).ok_or(Impossible)?;
        self.function.frame_size = self.function.frame_size.max(self.next_scratch);
        Ok(register)
    }

    /// A register that holds what `field` names.
    fn register(&mut self, field: u32) -> Result<u8> {
        match Word::operand(field) {
            Operand::Register(register) => Ok(register),
            Operand::Constant(index) => {
                let scratch = self.scratch()?;
                self.load_constant(scratch, index.into()).map(|()| scratch)
            }
        }
    }

    /// The constant that `field` names, if it names one.
    fn constant(&self, field: u32) -> Option<Constant> {
        self.function.constants.get(field.checked_sub(Word::FIRST_CONSTANT)? as usize).copied()
    }

    fn is_short_string(&self, constant: Option<Constant>) -> bool {
        matches!(constant, Some(Constant::String(id)) if self.strings.is_short(id))
    }

    fn prologue(&mut self, VarargFlags(varargs): VarargFlags) -> Result<()> {
        let mut first_unset = self.function.parameters;
        if self.function.is_vararg {
            self.emit(Opcode::VarargPrepare, first_unset, 0, 0)?;
        }
        if FORMAT != Lua51 {
            return Ok(());
        }
        if varargs & VarargFlags::FILLS_ARG != 0 {
            self.emit(Opcode::PackVarargs, first_unset, 0, 0)?;
            first_unset = first_unset.saturating_add(1);
        }
        match self.first_scratch.saturating_sub(first_unset) {
            0 => Ok(()),
            count => self.emit(Opcode::LoadNil, first_unset, count - 1, 0),
        }
    }

    fn instruction(&mut self) -> Result<()> {
        let word = self.take()?;
        let (a, b, c) = (word.a(), word.b(), word.c());
        let target = self.pc as isize + word.sbx();
        match word.code().ok_or(Impossible)? {
            Code::Move => self.emit(Opcode::Move, a, narrow(b)?, 0),
            Code::LoadConstant => self.load_constant(a, word.bx()),
            Code::LoadConstantWide => {
                let index = self.take()?.extension();
                self.load_constant(a, index)
            }
            Code::LoadBoolean => self.load_boolean(a, b != 0, c != 0),
            Code::LoadNil => {
                let more = if FORMAT == Lua51 { b.wrapping_sub(a.into()) } else { b };
                self.emit(Opcode::LoadNil, a, narrow(more)?, 0)
            }
            Code::GetUpvalue => self.emit(Opcode::GetUpvalue, a, narrow(b)?, 0),
            Code::SetUpvalue => self.emit(Opcode::SetUpvalue, a, narrow(b)?, 0),
            Code::GetGlobal => self.global(Opcode::GetGlobal, Opcode::GetGlobalWide, word),
            Code::SetGlobal => self.global(Opcode::SetGlobal, Opcode::SetGlobalWide, word),
            Code::GetUpvalueTable if self.is_short_string(self.constant(c)) => {
                self.emit(Opcode::GetUpvalueField, a, narrow(b)?, c as u8)
            }
            Code::SetUpvalueTable if self.is_short_string(self.constant(b)) => {
                self.emit_with_operand(Opcode::SetUpvalueField, a, b as u8, c)
            }
            Code::GetUpvalueTable => {
                self.upvalue(narrow(b)?).and_then(|table| self.get(a, table, c))
            }
            Code::SetUpvalueTable => self.upvalue(a).and_then(|table| self.set(table, b, c)),
            Code::GetTable => self.get(a, narrow(b)?, c),
            Code::SetTable => self.set(a, b, c),
            Code::NewTable => {
                let (array, hash) = (TableSize::expand(narrow(b)?), TableSize::expand(narrow(c)?));
                let instructions = TableSize { array, hash }.instructions(a);
                instructions.into_iter().try_for_each(|instruction| self.out.push(instruction))
            }
            Code::GetMethod => self.emit_with_operand(Opcode::GetMethod, a, narrow(b)?, c),
            Code::Arithmetic(Operator::Negate) => self.emit(Opcode::Negate, a, narrow(b)?, 0),
            Code::Arithmetic(Operator::BitNot) => self.emit(Opcode::BitNot, a, narrow(b)?, 0),
            Code::Arithmetic(operator) => self.arithmetic(operator, a, b, c),
            Code::Not => self.emit(Opcode::Not, a, narrow(b)?, 0),
            Code::Length => self.emit(Opcode::Length, a, narrow(b)?, 0),
            Code::Concatenate => {
                let first = narrow(b)?;
                self.emit(Opcode::Concatenate, first, narrow((c + 1).wrapping_sub(b))?, 0)?;
                if a == first { Ok(()) } else { self.emit(Opcode::Move, a, first, 0) }
            }
            Code::Jump if FORMAT != Lua51 && a > 0 => self.out.push_closing_jump(a - 1, target),
            Code::Jump => self.out.push_goto(target),
            Code::Equal => self.equality(a != 0, b, c),
            Code::Less => self.order(0, a != 0, b, c),
            Code::LessEqual => self.order(1, a != 0, b, c),
            Code::Test => self.out.push(Instruction::abck(Opcode::Test, a, 0, 0, c != 0)),
            Code::TestSet => {
                self.out.push(Instruction::abck(Opcode::TestSet, a, narrow(b)?, 0, c != 0))
            }
            Code::Call => self.emit(Opcode::Call, a, narrow(b)?, narrow(c)?),
            Code::TailCall => self.exit(Opcode::TailCall, a, narrow(b)?),
            Code::Return => self.exit(Opcode::Return, a, narrow(b)?),
            Code::ForPrepare if self.is_far(target) => {
                self.emit(Opcode::StepPrepare, a, 0, 0).and(self.out.push_goto(target))
            }
            Code::ForPrepare => {
                self.out.push_jump(Instruction::abx(Opcode::StepPrepare, a, 0), target)
            }
            Code::ForLoop => self.end_loop(None, Opcode::StepLoop, a, target),
            Code::GeneratorCall => {
                let back = self.take()?;
                let expected = if FORMAT == Lua51 { Code::Jump } else { Code::GeneratorLoop };
                if back.code() != Some(expected) {
                    return Err(Impossible);
                }
                let call = Instruction::abc(Opcode::GeneratorCall, a, 0, narrow(c)?);
                self.end_loop(Some(call), Opcode::GeneratorLoop, a, self.pc as isize + back.sbx())
            }
            Code::SetList => {
                let batch = if c == 0 { self.take()?.extension() } else { c };
                let offset = batch.wrapping_sub(1).checked_mul(BATCH).ok_or(Impossible)?;
                let (instruction, extra) = Instruction::set_list(a, narrow(b)?, offset);
                self.out.push(instruction).and(extra.map_or(Ok(()), |extra| self.out.push(extra)))
            }
            Code::Close => self.emit(Opcode::Close, a, 0, 0),
            Code::Closure => self.closure(a, word.bx()),
            Code::Vararg => self.emit(Opcode::Vararg, a, 0, narrow(b)?),
            Code::GeneratorLoop | Code::ExtraArgument => Err(Impossible),
        }
    }

    fn load_boolean(&mut self, to: u8, value: bool, skips: bool) -> Result<()> {
        let is_plain_load = |next: Word| next.code() == Some(Code::LoadBoolean) && next.c() == 0;
        if skips && !value && is_plain_load(self.peek()?) {
            return self.emit(Opcode::LoadFalseSkip, to, 0, 0);
        }
        self.emit(if value { Opcode::LoadTrue } else { Opcode::LoadFalse }, to, 0, 0)?;
        if skips { self.out.push_goto(self.pc as isize + 1) } else { Ok(()) }
    }

    fn global(&mut self, narrow: Opcode, wide: Opcode, word: Word) -> Result<()> {
        let is_short =
            self.is_short_string(self.function.constants.get(word.bx() as usize).copied());
        self.emit_with_index(is_short.then_some(narrow), wide, word.a(), word.bx())
    }

    fn upvalue(&mut self, index: u8) -> Result<u8> {
        let scratch = self.scratch()?;
        self.emit(Opcode::GetUpvalue, scratch, index, 0).map(|()| scratch)
    }

    /// The operand for a key, and which of the opcodes for a register, an index and a field takes it.
    fn key(&mut self, field: u32, opcodes: [Opcode; 3]) -> Result<(Opcode, u8)> {
        let constant = self.constant(field);
        let index = match constant {
            Some(Constant::Integer(index)) => Some(index),
            Some(Constant::Float(index)) if FORMAT == Lua51 => float_to_immediate(index),
            _ => None,
        };
        Ok(match index.and_then(|index| index.try_into().ok()) {
            Some(index) => (opcodes[1], index),
            None if self.is_short_string(constant) => (opcodes[2], field as u8),
            None => (opcodes[0], self.register(field)?),
        })
    }

    fn get(&mut self, to: u8, table: u8, key: u32) -> Result<()> {
        let (opcode, key) =
            self.key(key, [Opcode::GetTable, Opcode::GetIndex, Opcode::GetField])?;
        self.emit(opcode, to, table, key)
    }

    fn set(&mut self, table: u8, key: u32, value: u32) -> Result<()> {
        let (opcode, key) =
            self.key(key, [Opcode::SetTable, Opcode::SetIndex, Opcode::SetField])?;
        self.emit_with_operand(opcode, table, key, value)
    }

    fn arithmetic(&mut self, operator: Operator, to: u8, left: u32, right: u32) -> Result<()> {
        use Operator::{Add, Multiply, ShiftLeft, ShiftRight};
        let suits = |field| match self.constant(field) {
            Some(Constant::Integer(_)) => !matches!(operator, ShiftLeft | ShiftRight),
            Some(Constant::Float(_)) => !operator.is_bitwise(),
            _ => false,
        };
        let commutes = matches!(operator, Add | Multiply) || operator.is_bitwise();
        let flipped = commutes && suits(left) && !suits(right);
        let (left, right) = if flipped { (right, left) } else { (left, right) };
        let (first, fallback, right) = if suits(right) {
            (Opcode::AddConstant, Opcode::MetamethodConstant, right as u8)
        } else {
            (Opcode::Add, Opcode::Metamethod, self.register(right)?)
        };
        let left = self.register(left)?;
        self.emit(Opcode::from_number(first as u8 + operator as u8), to, left, right)?;
        let event = Opcode::FIRST_EVENT + operator as u8;
        self.out.push(Instruction::abck(fallback, left, right, event, flipped))
    }

    fn equality(&mut self, expected: bool, left: u32, right: u32) -> Result<()> {
        let (left, right) =
            if left >= Word::FIRST_CONSTANT { (right, left) } else { (left, right) };
        let opcode =
            if right >= Word::FIRST_CONSTANT { Opcode::EqualConstant } else { Opcode::Equal };
        let left = self.register(left)?;
        self.out.push(Instruction::abck(opcode, left, right as u8, 0, expected))
    }

    /// The bits of a constant as an immediate, and whether it is a float.
    fn immediate(&self, field: u32) -> Option<(u8, bool)> {
        let (value, is_float) = match self.constant(field)? {
            Constant::Integer(value) => (value, false),
            Constant::Float(value) => (float_to_immediate(value)?, true),
            _ => return None,
        };
        Some((Instruction::short_immediate(value)?, is_float))
    }

    /// `<`, or with `or_equal` one, `<=`, whose opcodes follow those of `<`.
    fn order(&mut self, or_equal: u8, expected: bool, left: u32, right: u32) -> Result<()> {
        let (strict, a, (b, is_float)) = match (self.immediate(left), self.immediate(right)) {
            (_, Some(value)) => (Opcode::LessImmediate, self.register(left)?, value),
            (Some(value), _) => (Opcode::GreaterImmediate, self.register(right)?, value),
            _ => (Opcode::Less, self.register(left)?, (self.register(right)?, false)),
        };
        let opcode = Opcode::from_number(strict as u8 + or_equal);
        self.out.push(Instruction::abck(opcode, a, b, is_float.into(), expected))
    }

    fn exit(&mut self, opcode: Opcode, first: u8, count_and_one: u8) -> Result<()> {
        let Function { is_vararg, parameters, .. } = *self.function;
        let is_simple = opcode == Opcode::Return && !is_vararg && !self.closes;
        let opcode = match count_and_one {
            1 if is_simple => Opcode::ReturnNothing,
            2 if is_simple => Opcode::ReturnOne,
            _ => opcode,
        };
        let varargs = if is_vararg { parameters.wrapping_add(1) } else { 0 };
        self.out.push(Instruction::abck(opcode, first, count_and_one, varargs, self.closes))
    }

    fn is_far(&self, target: isize) -> bool {
        target.abs_diff(self.pc as isize) > FAR
    }

    /// Emits the end of a loop, which goes back to a far `body` by way of a plain jump.
    fn end_loop(
        &mut self,
        call: Option<Instruction>,
        opcode: Opcode,
        base: u8,
        body: isize,
    ) -> Result<()> {
        let is_far = self.is_far(body);
        if is_far {
            self.out.push(const { Instruction::jump(1).unwrap() })?;
            self.out.push_goto(body)?;
        }
        call.map_or(Ok(()), |call| self.out.push(call))?;
        let to_relay = Instruction::abx(opcode, base, 2 + u32::from(call.is_some()));
        if is_far { self.out.push(to_relay) } else { self.out.push_jump(to_relay, body) }
    }

    fn closure(&mut self, to: u8, child: u32) -> Result<()> {
        if FORMAT != Lua51 {
            return self.emit_with_index(Some(Opcode::Closure), Opcode::ClosureWide, to, child);
        }
        // One pseudo-instruction follows for each upvalue.
        let count = self.function.children.get(child as usize).ok_or(Impossible)?.upvalues.len();
        for index in 0..count {
            let word = self.take()?;
            let upvalue = &mut self.function.children[child as usize].upvalues[index];
            (upvalue.in_stack, upvalue.index) =
                (word.code() == Some(Code::Move), narrow(word.b())?);
        }
        // Here the destination may be below live registers, which the portable form rules out.
        let scratch = self.scratch()?;
        self.emit_with_index(Some(Opcode::Closure), Opcode::ClosureWide, scratch, child)?;
        self.emit(Opcode::Move, to, scratch, 0)
    }
}
