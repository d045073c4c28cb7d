//! `while`, `repeat` and the two kinds of `for`.

use super::token::Token;
use super::value::Value;
use super::{Compiler, Pc, Result, SYNTAX};
use crate::bytecode::{
    ENCODING, GenericSlots, Instruction, LOOP_SLOTS, NumericSlots, Opcode, StringId, VariableKind,
};
use crate::dialect::{DIALECT, Lua52, Lua55, before, since};
use crate::number::Number;

const NUMERIC: NumericSlots = LOOP_SLOTS.numeric;
const GENERIC: GenericSlots = LOOP_SLOTS.generic;

impl Compiler<'_, '_> {
    #[inline(never)]
    pub fn while_loop(&mut self, line: u32) -> Result<()> {
        self.lexer.advance()?;
        let start = self.mark_jump_target();
        let exit = self.condition()?;
        self.open_block(true)?;
        self.expect(Token::Do)?;
        self.scoped_statements()?;
        self.jump_back(start)?;
        self.expect_closer(Token::End, Token::While, line)?;
        self.close_block()?;
        self.land(exit)
    }

    #[inline(never)]
    pub fn jump_back(&mut self, target: Pc) -> Result<()> {
        let jump = self.jump()?;
        self.aim(jump, target)
    }

    #[inline(never)]
    pub fn repeat_loop(&mut self, line: u32) -> Result<()> {
        let start = self.mark_jump_target();
        self.open_block(true)?;
        self.open_block(false)?;
        self.lexer.advance()?;
        self.statements()?;
        self.until(start, line)
    }

    /// The end of a `repeat` loop whose body began at `start`. The condition can see the body's
    /// variables, so those are closed after it, both on the way out and on the way round.
    #[inline(never)]
    fn until(&mut self, start: Pc, line: u32) -> Result<()> {
        self.expect_closer(Token::Until, Token::Repeat, line)?;
        let again = self.condition()?;
        let body = *self.block();
        if !body.needs_closing || ENCODING.jumps_close {
            if body.needs_closing {
                self.close_on_the_way(again, body.first_register);
            }
            self.close_block()?;
            self.aim(again, start)?;
        } else if SYNTAX.has_goto {
            // The way out passes the end of the block, and the way round closes for itself. Since
            // Lua 5.5 that end comes last, so the variables are in scope on both ways.
            if before(Lua55) {
                self.close_block()?;
            }
            let exit = self.jump()?;
            self.land(again)?;
            self.emit_abc(Opcode::Close, body.first_register, 0, 0)?;
            self.jump_back(start)?;
            self.land(exit)?;
            if since(Lua55) {
                self.close_block()?;
            }
        } else {
            // The way out is a `break`, and the way round passes the end of the block.
            self.close_and_break()?;
            self.land(again)?;
            self.close_block()?;
            self.jump_back(start)?;
        }
        self.close_block()
    }

    #[inline(never)]
    pub fn for_loop(&mut self, line: u32) -> Result<()> {
        self.open_block(true)?;
        self.lexer.advance()?;
        let name = self.name()?;
        match self.lexer.token {
            Token::Assign => self.numeric_loop(name, line)?,
            Token::Comma | Token::In => self.generic_loop(name)?,
            _ => return Err(self.syntax_error(&"'=' or 'in' expected")),
        }
        self.expect_closer(Token::End, Token::For, line)?;
        self.close_block()
    }

    fn declare_loop_variables(&mut self, hidden: &[&str], first: StringId) -> Result<()> {
        hidden.iter().try_for_each(|name| self.declare_hidden(name))?;
        self.declare_as(
            first,
            if since(Lua55) { VariableKind::Constant } else { VariableKind::Plain },
        )
    }

    /// The body of a `for`, with its `count` visible variables.
    fn loop_body(&mut self, count: usize) -> Result<()> {
        self.open_block(false)?;
        self.free_from(self.function.local_registers);
        self.bring_into_scope(count)?;
        self.take_registers(count)?;
        self.scoped_statements()?;
        self.close_block()
    }

    fn numeric_loop(&mut self, name: StringId, line: u32) -> Result<()> {
        let (opening, closing) = if Opcode::ForPrepare.exists() {
            (Opcode::ForPrepare, Opcode::ForLoop)
        } else {
            (Opcode::StepPrepare, Opcode::StepLoop)
        };
        let base = self.function.free_register;
        self.numeric_header(name)?;
        let prepare = self.pc();
        self.emit_abc(opening, base, 0, 0)?;
        self.loop_body(1)?;
        self.aim_loop_start(prepare)?;
        self.emit_loop_end(closing, base, prepare + 1, line)
    }

    /// `= start, limit, step do`
    #[inline(never)]
    fn numeric_header(&mut self, name: StringId) -> Result<()> {
        self.declare_loop_variables(NUMERIC.hidden_names, name)?;
        self.lexer.advance()?;
        let mut value = Value::NIL;
        self.expression(&mut value)?;
        self.push(&value)?;
        self.expect(Token::Comma)?;
        self.expression(&mut value)?;
        self.push(&value)?;
        if self.accept(Token::Comma)? {
            self.expression(&mut value)?;
        } else {
            value =
                if DIALECT.has_integers { Number::Integer(1) } else { Number::Float(1.0) }.into();
        }
        self.push(&value)?;
        self.bring_into_scope(NUMERIC.hidden().into())?;
        self.expect(Token::Do)
    }

    fn generic_loop(&mut self, name: StringId) -> Result<()> {
        let base = self.function.free_register;
        let (count, line) = self.generic_header(name)?;
        let prepare = self.pc();
        if GENERIC.closing.is_some() {
            self.add_to_be_closed();
            self.emit_abc(Opcode::IteratorPrepare, base, 0, 0)?;
            self.loop_body(count)?;
            self.aim_loop_start(prepare)?;
            self.backdate(1, line)?;
            self.emit_on(line, Instruction::abc(Opcode::IteratorCall, base, 0, count as u8))?;
            return self.emit_loop_end(Opcode::IteratorLoop, base, prepare + 1, line);
        }
        let call = self.jump()?;
        self.loop_body(count)?;
        self.land(call)?;
        self.emit_on(line, Instruction::abc(Opcode::GeneratorCall, base, 0, count as u8))?;
        // Lua 5.1 puts the jump back on the last line of the body.
        let line = if since(Lua52) { line } else { self.lexer.last_line };
        self.emit_loop_end(Opcode::GeneratorLoop, base + GENERIC.control, prepare + 1, line)
    }

    /// `, name in expressions do`. Returns the number of variables and the line of the expressions.
    #[inline(never)]
    fn generic_header(&mut self, first: StringId) -> Result<(usize, u32)> {
        let base = self.function.free_register;
        self.declare_loop_variables(GENERIC.hidden_names, first)?;
        let mut count = 1;
        while self.accept(Token::Comma)? {
            let name = self.name()?;
            self.declare(name)?;
            count += 1;
        }
        self.expect(Token::In)?;
        let (line, mut last) = (self.lexer.line, Value::NIL);
        let given = self.expression_list(&mut last)?;
        self.finish_list(&last, given, GENERIC.initial_values().into())?;
        self.free_from(base + GENERIC.hidden());
        self.require_registers(GenericSlots::CALL_REGISTERS.into())?;
        self.bring_into_scope(GENERIC.hidden().into())?;
        self.expect(Token::Do).map(|()| (count, line))
    }

    /// Aims the instruction that opens a loop at the next one to be emitted.
    fn aim_loop_start(&mut self, prepare: Pc) -> Result<()> {
        let end = self.mark_jump_target();
        *self.at(prepare) =
            self.at(prepare).paired_with(prepare, end).ok_or_else(|| self.too_long())?;
        Ok(())
    }

    fn emit_loop_end(&mut self, opcode: Opcode, a: u8, body: Pc, line: u32) -> Result<()> {
        let closing = Instruction::abc(opcode, a, 0, 0).paired_with(self.pc(), body);
        let closing = closing.ok_or_else(|| self.too_long())?;
        self.backdate(1, line)?;
        self.emit_on(line, closing)
    }
}
