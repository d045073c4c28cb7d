//! Building a function's code from other code, when instructions do not map one to one.

use super::{Function, Instruction, Lines, Opcode};
use crate::memory::{Memory, OutOfMemory, Vector};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RewriteFailure {
    OutOfMemory,
    /// The new code cannot say what the old does: a jump no longer reaches, for one.
    Impossible,
}

impl From<OutOfMemory> for RewriteFailure {
    fn from(_: OutOfMemory) -> Self {
        Self::OutOfMemory
    }
}

type Result<T> = core::result::Result<T, RewriteFailure>;

/// Collects the replacement of each old instruction in turn. Jumps name old positions.
pub struct Rewriter<'m> {
    code: Vector<'m, Instruction>,
    lines: Vector<'m, u32>,
    /// Where the replacement of each old instruction starts.
    starts: Vector<'m, u32>,
    /// The new position and the old target of each jump.
    jumps: Vector<'m, (usize, isize)>,
    line: u32,
}

impl<'m> Rewriter<'m> {
    pub fn new(memory: &'m Memory) -> Self {
        Self {
            code: Vector::new(memory),
            lines: Vector::new(memory),
            starts: Vector::new(memory),
            jumps: Vector::new(memory),
            line: 0,
        }
    }

    /// Sets the line of what is pushed next.
    pub fn set_line(&mut self, line: u32) {
        self.line = line;
    }

    /// Starts the replacement of the next old instruction.
    pub fn begin(&mut self, line: u32) -> Result<()> {
        self.set_line(line);
        Ok(self.starts.push(self.code.len() as u32)?)
    }

    pub fn push(&mut self, instruction: Instruction) -> Result<()> {
        self.lines.push(self.line)?;
        Ok(self.code.push(instruction)?)
    }

    /// Pushes a jump or a loop instruction, to be aimed at the old position `target`.
    pub fn push_jump(&mut self, instruction: Instruction, target: isize) -> Result<()> {
        self.jumps.push((self.code.len(), target))?;
        self.push(instruction)
    }

    /// Pushes a plain jump.
    pub fn push_goto(&mut self, target: isize) -> Result<()> {
        self.push_jump(Instruction::abc(Opcode::Jump, 0, 0, 0), target)
    }

    /// Replaces a jump that closes the upvalues from `first` up. It may be the jump of a test.
    pub fn push_closing_jump(&mut self, first: u8, target: isize) -> Result<()> {
        let next = self.starts.len() as isize;
        if let Some(test) = self.code.last_mut().filter(|last| last.opcode().is_test()) {
            *test = test.with_k(!test.k());
            self.push_goto(next)?;
        }
        self.push(Instruction::abc(Opcode::Close, first, 0, 0))?;
        if target == next { Ok(()) } else { self.push_goto(target) }
    }

    /// Gives `function` the new code, moves its locals to match, and if `has_lines` its lines.
    /// `aim` is [`Instruction::with_target`], or its like for another encoding.
    pub fn finish(
        mut self,
        function: &mut Function<'m>,
        has_lines: bool,
        aim: fn(Instruction, usize, usize) -> Option<Instruction>,
    ) -> Result<()> {
        for &(pc, target) in self.jumps.iter() {
            let start = self.starts.get(target as usize).ok_or(RewriteFailure::Impossible)?;
            let aimed = aim(self.code[pc], pc, *start as usize);
            self.code[pc] = aimed.ok_or(RewriteFailure::Impossible)?;
        }
        // A parameter is live from the very start, before any instructions put in front.
        let end = self.code.len() as u32;
        let moved = |pc: u32| self.starts.get(pc as usize).copied().unwrap_or(end);
        for (index, local) in function.locals.iter_mut().enumerate() {
            let is_parameter = index < function.parameters.into() && local.start_pc == 0;
            local.start_pc = if is_parameter { 0 } else { moved(local.start_pc) };
            local.end_pc = moved(local.end_pc);
        }
        if has_lines {
            function.lines = Lines::encode(self.code.memory(), function.first_line, &self.lines)?;
        }
        function.code = self.code;
        Ok(())
    }
}
