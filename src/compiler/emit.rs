//! Appending instructions, and the registers that they use.
//!
//! Registers are a stack: locals at the bottom, then temporaries, which are freed in the reverse
//! order of their reservation.

use super::{Compiler, Pc, Result, SYNTAX, Stop};
use crate::bytecode::{Constant, Instruction, Opcode};
use crate::number::float_to_immediate;

/// The line of an instruction that the dialect's own code would not have. It ends up on the line
/// of the next instruction, so that it causes no line event.
pub const NO_LINE: u32 = u32::MAX;

impl Compiler<'_, '_> {
    /// The position of the next instruction.
    #[inline]
    pub fn pc(&self) -> Pc {
        self.code.len() as Pc
    }

    #[inline]
    pub fn at(&mut self, pc: Pc) -> &mut Instruction {
        &mut self.code[pc as usize]
    }

    /// Appends an instruction on the line of the last token taken.
    #[inline]
    pub fn emit(&mut self, instruction: Instruction) -> Result<Pc> {
        self.emit_on(self.lexer.last_line, instruction)
    }

    pub fn emit_on(&mut self, line: u32, instruction: Instruction) -> Result<Pc> {
        if SYNTAX.threads_jumps_early {
            self.land_arriving_jumps()?;
        }
        let pc = self.pc();
        if pc == i32::MAX as Pc {
            return Err(self.table_full("opcodes", pc as usize, "code size overflow"));
        }
        self.code.push(instruction)?;
        self.lines.push(line)?;
        Ok(pc)
    }

    #[inline]
    pub fn emit_abc(&mut self, opcode: Opcode, a: u8, b: u8, c: u8) -> Result<Pc> {
        self.emit(Instruction::abc(opcode, a, b, c))
    }

    /// Emits `narrow` with the index of a constant or a child, or `wide` and an extra argument if it must.
    pub fn emit_with_index(
        &mut self,
        narrow: Option<Opcode>,
        wide: Opcode,
        a: u8,
        index: u32,
    ) -> Result<Pc> {
        if let Some(narrow) = narrow.filter(|_| index <= Instruction::MAX_BX) {
            return self.emit(Instruction::abx(narrow, a, index));
        }
        let pc = self.emit_abc(wide, a, 0, 0)?;
        self.emit(Instruction::extra_argument(index))?;
        Ok(pc)
    }

    pub fn move_last_to_line(&mut self, line: u32) {
        if let Some(last) = self.lines.last_mut() {
            *last = line;
        }
    }

    pub fn remove_last_instruction(&mut self) {
        self.code.pop();
        self.lines.pop();
    }

    /// The last instruction, unless a jump may arrive after it.
    #[inline]
    pub fn previous_instruction(&mut self) -> Option<&mut Instruction> {
        let is_certain = self.function.last_label != Some(self.pc());
        self.code[self.function.first_pc as usize..].last_mut().filter(|_| is_certain)
    }

    /// Makes sure that the frame has `count` registers beyond those in use.
    #[inline]
    pub fn require_registers(&mut self, count: usize) -> Result<()> {
        let needed = usize::from(self.function.free_register) + count;
        if needed > self.function.frame_size.into() {
            if needed >= SYNTAX.register_limit.into() {
                return Err(self.out_of_registers());
            }
            self.function.frame_size = needed as u8;
        }
        Ok(())
    }

    #[cold]
    fn out_of_registers(&mut self) -> Stop {
        let problem =
            if SYNTAX.has_early_wording { "too complex" } else { "needs too many registers" };
        self.syntax_error(&("function or expression ", problem))
    }

    /// Takes `count` registers, and returns the first.
    #[inline]
    pub fn reserve_registers(&mut self, count: usize) -> Result<u8> {
        self.require_registers(count)?;
        let first = self.function.free_register;
        self.function.free_register += count as u8;
        Ok(first)
    }

    /// Frees `register`, unless a local holds it.
    #[inline]
    pub fn release_register(&mut self, register: u8) {
        self.function.free_register -= u8::from(register >= self.function.local_registers);
    }

    pub fn load_nil(&mut self, first: u8, count: u8) -> Result<()> {
        let last = first + count - 1;
        if let Some(previous) = self.previous_instruction().filter(|it| it.is(Opcode::LoadNil)) {
            let (other_first, other_last) = (previous.a(), previous.a() + previous.b());
            if first <= other_last + 1 && other_first <= last + 1 {
                let (first, last) = (first.min(other_first), last.max(other_last));
                *previous = previous.with_a(first).with_b(last - first);
                return Ok(());
            }
        }
        let is_implicit = SYNTAX.clears_registers
            && first >= self.function.local_registers
            && self.function.last_label.is_none()
            && self.lines[self.function.first_pc as usize..].iter().all(|&line| line == NO_LINE);
        let line = if is_implicit { NO_LINE } else { self.lexer.last_line };
        self.emit_on(line, Instruction::abc(Opcode::LoadNil, first, count - 1, 0)).map(drop)
    }

    pub fn load_constant(&mut self, to: u8, index: u32) -> Result<()> {
        self.emit_with_index(Some(Opcode::LoadConstant), Opcode::LoadConstantWide, to, index)
            .map(drop)
    }

    pub fn load_integer(&mut self, to: u8, value: i64) -> Result<()> {
        let immediate = Instruction::asbx(Opcode::LoadInteger, to, value);
        self.load_number(to, immediate, Constant::Integer(value))
    }

    pub fn load_float(&mut self, to: u8, value: f64) -> Result<()> {
        let immediate =
            float_to_immediate(value).and_then(|it| Instruction::asbx(Opcode::LoadFloat, to, it));
        self.load_number(to, immediate, Constant::Float(value))
    }

    fn load_number(
        &mut self,
        to: u8,
        immediate: Option<Instruction>,
        value: Constant,
    ) -> Result<()> {
        match immediate.filter(|_| !SYNTAX.has_constant_operands) {
            Some(instruction) => self.emit(instruction).map(drop),
            None => self.constant(value).and_then(|index| self.load_constant(to, index)),
        }
    }
}
