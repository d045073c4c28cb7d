//! The checks that need only an instruction and its neighbours.

use super::{Flaw, Verdict, require};
use crate::bytecode::{
    Constant, Field, Function, GenericSlots, IS_LEGACY, Instruction, LOOP_SLOTS, Opcode, Operand,
    Operation, StringPool, Varargs,
};
use crate::dialect::{Lua55, since};
use crate::number::Operator;

/// No code fills more slots of a table than this for each of its instructions: one `LoadNil` and
/// one `SetList` store about fifty.
const SLOTS_PER_INSTRUCTION: u64 = 32;

pub fn check(function: &Function, strings: &StringPool) -> Verdict {
    let checker = Checker { function, strings };
    let starts_with_prepare = checker.at(0)?.is(Opcode::VarargPrepare);
    require(starts_with_prepare == (function.varargs.are_taken() && !IS_LEGACY), Flaw::Vararg)?;
    let mut pc = 0;
    while let Some(&instruction) = function.code.get(pc) {
        let width = instruction.specialise(
            #[inline(always)]
            |instruction, operation| checker.instruction(pc, instruction, operation),
        );
        pc += width.unwrap_or(Err(Flaw::Opcode))?;
    }
    // An instruction of two words goes on, and so does its second word.
    require(!falls_through(checker.at(pc - 1)?), Flaw::Jump)
}

/// For each number of an opcode: the width of its instructions if they are all straight, or zero.
static STRAIGHT_WIDTHS: [u8; Field::OPCODE.greatest as usize + 1] = {
    use Opcode::*;
    let (mut widths, mut number) = ([0; _], 0);
    while number < widths.len() {
        let opcode = Opcode::numbered(number as u32);
        if opcode.is_between(Move, LoadFalse)
            || opcode.is_between(LoadTrue, MarkToClose)
            || opcode.is_between(GetVararg, Capture)
            || matches!(opcode, Closure | VarargPrepare)
        {
            widths[number] = Instruction::abc(opcode, 0, 0, 0).width() as u8;
        }
        number += 1;
    }
    widths
};

#[inline(always)]
pub fn straight_width(instruction: Instruction) -> usize {
    STRAIGHT_WIDTHS[instruction.get(Field::OPCODE) as usize].into()
}

/// Whether its opcode alone shows that `instruction` always goes on to the next one, and neither
/// leaves nor takes an open top. Most are like that, and are spared the checks of control flow.
#[inline(always)]
pub fn is_straight(instruction: Instruction) -> bool {
    straight_width(instruction) > 0
}

/// Where `instruction` may go, other than to the next one.
#[inline(always)]
pub fn branch(instruction: Instruction, pc: usize) -> Option<isize> {
    if instruction.opcode().is_test() { Some(pc as isize + 2) } else { instruction.target(pc) }
}

/// Whether control may pass to the next instruction.
#[inline(always)]
pub fn falls_through(instruction: Instruction) -> bool {
    use Opcode::*;
    let never =
        [Jump, LoadFalseSkip, IteratorPrepare, StepPrepare, Return, ReturnNothing, ReturnOne];
    !never.contains(&instruction.opcode())
}

#[inline(always)]
pub fn leaves_open_top(operation: Operation) -> bool {
    use Operation::{Call, TailCall, Vararg};
    matches!(operation, Call { results: None, .. } | Vararg { count: None, .. } | TailCall { .. })
}

/// The first register of a list that runs up to the open top.
#[inline(always)]
pub fn takes_open_top(instruction: Instruction) -> Option<usize> {
    // Most instructions are told apart by this alone.
    if instruction.list_b() != 0 {
        return None;
    }
    let first = usize::from(instruction.a()) + usize::from(!instruction.is(Opcode::Return));
    instruction.takes_open_top().then_some(first)
}

struct Checker<'a, 'm> {
    function: &'a Function<'m>,
    strings: &'a StringPool<'m>,
}

impl Checker<'_, '_> {
    /// Checks the instruction at `pc`, and gives its width.
    #[inline(always)]
    fn instruction(
        &self,
        pc: usize,
        instruction: Instruction,
        operation: Operation,
    ) -> Result<usize, Flaw> {
        if instruction.opcode().is_test() {
            self.companion(pc, Opcode::Jump)?;
        }
        self.operands(pc, instruction, operation)?;
        if let Some(target) = branch(instruction, pc) {
            self.landing(target)?;
        }
        // What leaves an open top and what takes it are neighbours.
        if leaves_open_top(operation) {
            require(takes_open_top(self.at(pc + 1)?).is_some(), Flaw::OpenTop)?;
        }
        if let Some(first) = takes_open_top(instruction) {
            self.follows_open_top(pc, first)?;
        }
        Ok(instruction.width())
    }

    /// The instruction before `pc` leaves an open top, at register `first` or above.
    fn follows_open_top(&self, pc: usize, first: usize) -> Verdict {
        let previous = self.function.code.get(pc.wrapping_sub(1));
        let is_left =
            previous.is_some_and(|it| leaves_open_top(it.decode()) && first <= it.a().into());
        require(is_left, Flaw::OpenTop)
    }

    fn at(&self, pc: usize) -> Result<Instruction, Flaw> {
        self.function.code.get(pc).copied().ok_or(Flaw::Jump)
    }

    /// The instruction after `pc`, which must be an `opcode`.
    fn companion(&self, pc: usize, opcode: Opcode) -> Result<Instruction, Flaw> {
        self.function.code.get(pc + 1).copied().filter(|next| next.is(opcode)).ok_or(Flaw::Sequence)
    }

    fn extra_argument(&self, pc: usize) -> Result<u32, Flaw> {
        self.companion(pc, Opcode::ExtraArgument).map(Instruction::ax)
    }

    /// The extra argument of `instruction`. If it has none, the instruction itself stands in for the
    /// word that its accessors will then ignore.
    fn extension(&self, pc: usize, instruction: Instruction) -> Result<Instruction, Flaw> {
        if instruction.width() > 1 {
            self.companion(pc, Opcode::ExtraArgument)
        } else {
            Ok(instruction)
        }
    }

    /// A jump may not land on an instruction that relies on the one before it.
    #[inline(always)]
    fn landing(&self, target: isize) -> Verdict {
        use Opcode::{Capture, ExtraArgument, GeneratorLoop, IteratorLoop, VarargPrepare};
        let instruction = self.at(target as usize)?;
        let opcode = instruction.opcode();
        let is_dependent = matches!(
            opcode,
            ExtraArgument | Capture | VarargPrepare | IteratorLoop | GeneratorLoop
        ) || opcode.is_fallback()
            || takes_open_top(instruction).is_some()
            || target > 0 && self.at(target as usize - 1)?.opcode().is_test();
        require(!is_dependent, Flaw::Jump)
    }

    fn range(&self, first: u8, count: impl Into<usize>) -> Verdict {
        let end = usize::from(first) + count.into();
        require(end <= self.function.frame_size.into(), Flaw::Register)
    }

    fn registers<const N: usize>(&self, registers: [u8; N]) -> Verdict {
        registers.into_iter().try_for_each(|register| self.range(register, 1u8))
    }

    /// The frame holds a numeric loop's hidden locals and its variable.
    fn numeric_loop(&self, base: u8) -> Verdict {
        self.range(base, LOOP_SLOTS.numeric.hidden() + 1)
    }

    /// The frame holds a generic loop's hidden locals, the call of its iterator and the results.
    fn iterator_call(&self, base: u8, results: u8) -> Verdict {
        require(results > 0, Flaw::Register)?;
        let above = results.max(GenericSlots::CALL_REGISTERS);
        self.range(base, usize::from(LOOP_SLOTS.generic.hidden()) + usize::from(above))
    }

    fn upvalue(&self, index: u8) -> Verdict {
        require(usize::from(index) < self.function.upvalues.len(), Flaw::Upvalue)
    }

    /// The child exists, and where captures follow a closure they are all there.
    fn child(&self, pc: usize, index: u32) -> Verdict {
        let child = self.function.children.get(index as usize).ok_or(Flaw::Child)?;
        let captures = if Opcode::Capture.exists() { child.upvalues.len() } else { 0 };
        (pc..pc + captures).try_for_each(|pc| self.companion(pc, Opcode::Capture).map(drop))
    }

    fn has_constant(&self, index: impl Into<u32>) -> Verdict {
        require((index.into() as usize) < self.function.constants.len(), Flaw::Constant)
    }

    fn constant(&self, index: impl Into<u32>) -> Result<Constant, Flaw> {
        self.function.constants.get(index.into() as usize).copied().ok_or(Flaw::Constant)
    }

    fn string(&self, index: impl Into<u32>) -> Verdict {
        require(matches!(self.constant(index)?, Constant::String(_)), Flaw::Constant)
    }

    #[inline(always)]
    fn short_string(&self, index: impl Into<u32>) -> Verdict {
        let is_short =
            matches!(self.constant(index)?, Constant::String(id) if self.strings.is_short(id));
        require(is_short, Flaw::Constant)
    }

    #[inline(always)]
    fn value(&self, operand: Operand) -> Verdict {
        match operand {
            Operand::Register(register) => self.registers([register]),
            Operand::Constant(index) => self.has_constant(index),
        }
    }

    #[inline(always)]
    fn values(&self, first: Operand, second: Operand) -> Verdict {
        self.value(first)?;
        self.value(second)
    }

    fn table_size(&self, slots: u32) -> Verdict {
        let most = self.function.code.len() as u64 * SLOTS_PER_INSTRUCTION;
        require(slots < u32::MAX && u64::from(slots) <= most, Flaw::TableSize)
    }

    /// A return or a tail call must say truly whether the function keeps varargs outside a table, and
    /// after how many parameters.
    fn exit(&self, vararg_parameters: Option<u8>) -> Verdict {
        let actual = (self.function.varargs == Varargs::Kept).then_some(self.function.parameters);
        require(IS_LEGACY || vararg_parameters == actual, Flaw::Vararg)
    }

    /// The instruction at `pc` is an `opcode` on the same loop.
    fn partner(&self, pc: isize, opcode: Opcode, base: u8) -> Verdict {
        let partner = self.at(pc as usize)?;
        let its_base =
            if opcode == Opcode::GeneratorLoop { partner.generator_base() } else { partner.a() };
        require(partner.is(opcode) && its_base == base, Flaw::Sequence)
    }

    #[inline(always)]
    fn operands(&self, pc: usize, instruction: Instruction, operation: Operation) -> Verdict {
        use Operation::*;
        let (a, here) = (instruction.a(), pc as isize);
        match operation {
            LoadInteger { .. }
            | LoadFloat { .. }
            | LoadFalse { .. }
            | LoadFalseSkip { .. }
            | LoadTrue { .. }
            | LoadBoolean { .. }
            | Close { .. }
            | MarkToClose { .. }
            | Test { .. }
            | EqualImmediate { .. }
            | LessImmediate { .. }
            | LessEqualImmediate { .. }
            | GreaterImmediate { .. }
            | GreaterEqualImmediate { .. } => {}
            Move { from: other, .. }
            | Negate { from: other, .. }
            | BitNot { from: other, .. }
            | Not { from: other, .. }
            | Length { from: other, .. }
            | TestSet { from: other, .. }
            | GetIndex { table: other, .. } => self.registers([other])?,
            Equal { left, right, .. }
            | Less { left, right, .. }
            | LessEqual { left, right, .. } => {
                return self.values(left, right);
            }
            LoadConstant { constant, .. } => self.has_constant(constant)?,
            LoadConstantWide { .. } => self.has_constant(self.extra_argument(pc)?)?,
            EqualConstant { constant, .. } => self.has_constant(constant)?,
            LoadNil { first, more } => self.range(first, usize::from(more) + 1)?,
            GetUpvalue { upvalue, .. } | SetUpvalue { upvalue, .. } => self.upvalue(upvalue)?,
            GetGlobal { key, .. } | SetGlobal { key, .. } => self.string(key)?,

            GetUpvalueField { upvalue, key, .. } => {
                self.upvalue(upvalue).and(self.short_string(key))?
            }
            GetUpvalueTable { upvalue, key, .. } => self.upvalue(upvalue).and(self.value(key))?,
            GetTable { table, key, .. } => self.registers([table]).and(self.value(key))?,
            GetField { table, key, .. } => self.registers([table]).and(self.short_string(key))?,
            SetUpvalueField { upvalue, key, value } => {
                return self.upvalue(upvalue).and(self.short_string(key)).and(self.value(value));
            }
            SetUpvalueTable { upvalue, key, value } => {
                return self.upvalue(upvalue).and(self.values(key, value));
            }
            SetTable { key, value, .. } => self.values(key, value)?,
            SetIndex { value, .. } => self.value(value)?,
            SetField { key, value, .. } => self.short_string(key).and(self.value(value))?,
            GetMethod { to, object, key } => {
                self.range(to, 2u8).and(self.registers([object])).and(self.value(key))?;
                if let Operand::Constant(key) = key {
                    self.string(key)?;
                }
            }
            NewTable { .. } => {
                let size = instruction.table_size(self.extension(pc, instruction)?);
                self.table_size(size.array).and(self.table_size(size.hash))?;
            }
            SetList { table, count, .. } => {
                self.table_size(instruction.list_offset(self.extension(pc, instruction)?))?;
                self.range(table, usize::from(count) + 1)?;
            }
            Concatenate { first, count, .. } => {
                self.range(first, count).and(require(count >= 2, Flaw::Register))?;
            }
            Closure { child, .. } => self.child(pc, child)?,
            Capture { .. } => return Ok(()),

            Jump { closed, .. } => return closed.map_or(Ok(()), |first| self.range(first, 0u8)),
            Call { function, arguments, results } => {
                self.range(function, usize::from(arguments.unwrap_or(0)) + 1)?;
                self.range(function, results.unwrap_or(0))?;
            }
            TailCall { function, arguments, .. } => {
                self.range(function, usize::from(arguments.unwrap_or(0)) + 1)?;
                self.exit(instruction.c_count()).and(self.partner(
                    here + 1,
                    Opcode::Return,
                    function,
                ))?;
            }
            Return { first, count, .. } => {
                return self.range(first, count.unwrap_or(0)).and(self.exit(instruction.c_count()));
            }
            ReturnNothing { first } => return self.range(first, 0u8).and(self.exit(None)),
            ReturnOne { .. } => self.exit(None)?,
            GetVararg { key, .. } => {
                require(self.function.varargs == Varargs::Kept, Flaw::Vararg)?;
                self.registers([key])?;
            }
            RequireUndefined { name, .. } => name.map_or(Ok(()), |name| self.string(name))?,
            Vararg { first, count, table } => {
                let Function { varargs, parameters, .. } = *self.function;
                let actual = (since(Lua55) && varargs == Varargs::InTable).then_some(parameters);
                require(varargs.are_taken() && table == actual, Flaw::Vararg)?;
                self.range(first, count.unwrap_or(0))?;
            }
            VarargPrepare {} => {
                // Lua 5.4 repeats the number of parameters here.
                let agrees = since(Lua55) || a == self.function.parameters;
                return require(pc == 0 && agrees, Flaw::Vararg);
            }

            ForPrepare { base, skip } => {
                self.numeric_loop(base)?;
                self.partner(here + 1 + skip as isize, Opcode::ForLoop, base)?;
            }
            ForLoop { base, .. } => self.numeric_loop(base)?,
            StepPrepare { base, offset } => {
                self.numeric_loop(base).and(require(offset >= 0, Flaw::Jump))?
            }
            StepLoop { base, .. } => self.numeric_loop(base)?,
            IteratorPrepare { base, forward } => {
                self.partner(here + 1 + forward as isize, Opcode::IteratorCall, base)?;
            }
            IteratorCall { base, results } => {
                self.iterator_call(base, results)?;
                self.partner(here + 1, Opcode::IteratorLoop, base)?;
            }
            GeneratorCall { base, results } => {
                self.iterator_call(base, results)?;
                self.partner(here + 1, Opcode::GeneratorLoop, base)?;
            }
            IteratorLoop { base, .. } => self.partner(here - 1, Opcode::IteratorCall, base)?,
            GeneratorLoop { base, .. } => self.partner(here - 1, Opcode::GeneratorCall, base)?,

            Metamethod { .. }
            | MetamethodImmediate { .. }
            | MetamethodConstant { .. }
            | ExtraArgument { .. } => return Err(Flaw::Sequence),
            Invalid => return Err(Flaw::Opcode),
            _ if IS_LEGACY => self.values(instruction.b_operand(), instruction.c_operand())?,
            _ => self.arithmetic(instruction, self.at(pc + 1)?)?,
        }
        self.registers([a])
    }

    /// The operands of arithmetic since Lua 5.4, and that its fallback does the same operation on them.
    #[inline(always)]
    fn arithmetic(&self, instruction: Instruction, fallback: Instruction) -> Verdict {
        use Operator::*;
        let (opcode, left, right) = (instruction.opcode(), instruction.b(), instruction.c());
        self.registers([left])?;
        let is = |kind, operator: Operator, operand, flipped| {
            let event = Opcode::FIRST_EVENT + operator as u8;
            fallback == Instruction::abck(kind, left, operand, event, flipped)
        };
        let is_immediate =
            |operator, flipped| is(Opcode::MetamethodImmediate, operator, right, flipped);
        let is_negated = |operator| {
            Instruction::short_immediate(-i64::from(instruction.sc()))
                .is_some_and(|negated| is(Opcode::MetamethodImmediate, operator, negated, false))
        };
        let agrees = match opcode {
            Opcode::AddImmediate => is_immediate(Add, fallback.k()) || is_negated(Subtract),
            Opcode::ShiftRightImmediate => is_immediate(ShiftRight, false) || is_negated(ShiftLeft),
            Opcode::ShiftLeftImmediate => is_immediate(ShiftLeft, true),
            _ if opcode >= Opcode::Add => {
                self.registers([right])?;
                let operator = Operator::ALL[opcode as usize - Opcode::Add as usize];
                is(Opcode::Metamethod, operator, right, false)
            }
            _ => {
                let operator = Operator::ALL[opcode as usize - Opcode::AddConstant as usize];
                match self.constant(right)? {
                    Constant::Integer(_) => {}
                    Constant::Float(_) if !operator.is_bitwise() => {}
                    _ => return Err(Flaw::Constant),
                }
                let commutes = matches!(operator, Add | Multiply) || operator.is_bitwise();
                is(Opcode::MetamethodConstant, operator, right, commutes && fallback.k())
            }
        };
        require(agrees, Flaw::Sequence)
    }
}
