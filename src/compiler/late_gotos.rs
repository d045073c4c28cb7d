//! `goto` and `break` in Lua 5.5, where the jump closes what it leaves, and its label nothing.
//!
//! Whether a variable is captured is known only when its block ends. So every goto, even a backward
//! one, waits for the end of the block that has its label, and keeps an instruction free for a `Close`.

use super::gotos::Scope;
use super::scope::Block;
use super::token::Token;
use super::{Compiler, Link, Pc, Result};
use crate::bytecode::{Instruction, Opcode, StringId};

/// What follows the jump of a goto that needs no `Close`. It never runs.
const UNUSED_CLOSE: Instruction = Instruction::abc(Opcode::Close, 0, 1, 0);

impl Compiler<'_, '_> {
    /// `goto name` or `break`, with its keyword on `line` as the current token.
    #[inline(never)]
    pub fn late_goto(&mut self, line: u32) -> Result<()> {
        let is_break = self.lexer.token == Token::Break;
        if is_break && !self.blocks[self.function.first_block..].iter().any(|block| block.is_loop) {
            return Err(self.syntax_error(&"break outside loop"));
        }
        self.lexer.advance()?;
        let name = if is_break { self.break_name()? } else { self.name()? };
        let target = self.jump()?;
        self.emit(UNUSED_CLOSE)?;
        self.wait_for_label(name, line, target)?;
        // No label looks for its gotos here, so they need no chain.
        self.lexer.uses(name).goto = Link::default();
        Ok(())
    }

    /// Ends `block`, which is the innermost and not a function's outermost.
    pub fn close_block_and_settle_gotos(&mut self, block: &Block) -> Result<()> {
        if block.needs_closing {
            self.emit_abc(Opcode::Close, block.first_register, 0, 0)?;
        }
        self.settle_gotos(block)?;
        self.end_scope(block);
        self.blocks.pop();
        self.hide_labels(block);
        Ok(())
    }

    /// Where a goto to `name` goes and what is in scope there, if that is in the `ending` block.
    fn destination_in(&mut self, ending: &Block, name: StringId) -> Option<(Pc, Scope)> {
        if ending.is_loop && self.lexer.strings.get(name) == b"break" {
            return Some((self.mark_jump_target(), ending.outer_scope()));
        }
        let label = self.gotos.labels[self.lexer.uses(name).label.at_least(ending.first_label)?];
        Some((label.pc, label.scope))
    }

    /// Sends the gotos of the `ending` block to its labels, and hands the others to the block around it.
    pub fn settle_gotos(&mut self, ending: &Block) -> Result<()> {
        let mut kept = ending.first_goto;
        for number in ending.first_goto..self.gotos.next_number() {
            let mut goto = self.gotos.numbered[number];
            let (Some(jump), Some((pc, scope))) =
                (goto.target, self.destination_in(ending, goto.name))
            else {
                let leaves_registers = goto.scope.local_registers > ending.first_register;
                goto.needs_closing |= ending.needs_closing && leaves_registers;
                goto.scope = ending.outer_scope();
                self.gotos.numbered[kept] = goto;
                kept += 1;
                continue;
            };
            if goto.scope.variables < scope.variables {
                return Err(self.jumps_into_scope(goto, self.variables[goto.scope.variables].name));
            }
            if goto.needs_closing || ending.needs_closing && goto.scope.variables > scope.variables
            {
                self.precede_jump(
                    jump,
                    Instruction::abc(Opcode::Close, scope.local_registers, 0, 0),
                );
            }
            self.aim(jump, pc)?;
        }
        self.gotos.numbered.truncate(kept);
        self.gotos.waiting = kept;
        Ok(())
    }
}
