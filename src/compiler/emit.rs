//! Appending instructions, and the registers that they use.
//!
//! Registers are a stack, with locals at the bottom and temporaries above them. Temporaries are not
//! freed one by one: whoever has emitted an operation goes back to the register that was the first
//! free one when it started.

use super::{Compiler, Pc, Result, SYNTAX, Stop};
use crate::bytecode::{IS_LEGACY, Instruction, MAX_LINE_DELTA, Opcode};
use crate::dialect::{Lua52, Lua53, Lua55, since};

const MAX_INSTRUCTIONS: usize = i32::MAX as usize;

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
    pub fn emit(&mut self, instruction: Instruction) -> Result<()> {
        self.emit_on(self.lexer.last_line, instruction)
    }

    pub fn emit_on(&mut self, line: u32, instruction: Instruction) -> Result<()> {
        self.report_overlong_jump()?;
        if self.code.len() == MAX_INSTRUCTIONS {
            return Err(self.table_full("opcodes", MAX_INSTRUCTIONS, "code size overflow"));
        }
        self.code.push(instruction)?;
        Ok(self.lines.push(line)?)
    }

    #[inline]
    pub fn emit_abc(&mut self, opcode: Opcode, a: u8, b: u8, c: u8) -> Result<()> {
        self.emit(Instruction::abc(opcode, a, b, c))
    }

    /// Emits an instruction and its extra argument, if it has one.
    pub fn emit_extended(
        &mut self,
        (first, extra): (Instruction, Option<Instruction>),
    ) -> Result<()> {
        self.emit(first)?;
        extra.map_or(Ok(()), |extra| self.emit(extra))
    }

    /// Announces that the next `count` instructions go on `line`, which may be before that of the last
    /// token taken.
    ///
    /// Since Lua 5.4 `luac` anchors such an instruction in the line table if it would have needed an anchor on
    /// the token's line. That changes no line, but it shows in the bytes of a chunk.
    #[inline(always)]
    pub fn backdate(&mut self, count: u32, line: u32) -> Result<()> {
        if IS_LEGACY || line == self.lexer.last_line {
            return Ok(());
        }
        self.force_anchors(self.pc(), count, line)
    }

    /// Moves the last instruction to an earlier line, as if it had been [backdated](Self::backdate).
    pub fn backdate_last(&mut self, line: u32) -> Result<()> {
        let last = self.pc() - 1;
        self.lines[last as usize] = line;
        if IS_LEGACY { Ok(()) } else { self.force_anchors(last, 1, line) }
    }

    #[inline(never)]
    fn force_anchors(&mut self, first: Pc, count: u32, line: u32) -> Result<()> {
        let earlier = &self.lines[self.function.first_pc as usize..first as usize];
        let mut previous = earlier.last().copied().unwrap_or(self.function.first_line);
        for pc in first..first + count {
            if self.lexer.last_line.abs_diff(previous) > MAX_LINE_DELTA {
                self.forced_anchors.push(pc)?;
            }
            previous = line;
        }
        Ok(())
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
        if since(Lua55) {
            return self.too_many("registers", u8::MAX.into(), self.function.first_line);
        }
        let problem = if since(Lua53) { "needs too many registers" } else { "too complex" };
        self.syntax_error(&("function or expression ", problem))
    }

    /// Takes `count` registers, and returns the first.
    #[inline]
    pub fn take_registers(&mut self, count: usize) -> Result<u8> {
        self.require_registers(count)?;
        let first = self.function.free_register;
        self.function.free_register += count as u8;
        Ok(first)
    }

    /// Frees the registers from `first` up.
    #[inline]
    pub fn free_from(&mut self, first: u8) {
        self.function.free_register = first;
    }

    /// Sets `count` registers to nil, by widening the instruction before if that does the same for
    /// their neighbours.
    #[inline(never)]
    pub fn load_nils(&mut self, first: u8, count: u8) -> Result<()> {
        let last = first + (count - 1);
        let (pc, function) = (self.pc(), &mut self.function);
        let is_at_start = pc == function.first_pc && function.last_jump_target.is_none();
        if SYNTAX.clears_registers && is_at_start && first >= function.local_registers {
            function.nil_registers = function.nil_registers.max(last + 1 - function.parameters);
            return Ok(());
        }
        if function.last_jump_target != Some(pc)
            && let [.., previous] = &mut self.code[function.first_pc as usize..]
            && previous.is(Opcode::LoadNil)
        {
            let (its_first, its_last) = (previous.a(), previous.a() + previous.further_nils());
            // Lua 5.1 widens only upwards.
            let highest_start = if since(Lua52) { last + 1 } else { first };
            if first <= its_last + 1 && its_first <= highest_start {
                *previous = Instruction::load_nil(first.min(its_first), last.max(its_last));
                return Ok(());
            }
        }
        self.emit(Instruction::load_nil(first, last))
    }
}
