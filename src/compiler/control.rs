//! Blocks of statements, `if` and `return`.

use super::destination::count_field;
use super::jumps::Label;
use super::token::Token;
use super::value::Value;
use super::{Compiler, Result, SYNTAX};
use crate::bytecode::{Constant, IS_LEGACY, Instruction, Opcode};
use crate::dialect::{Lua52, Lua53, Lua54, Lua55, before, since};

impl Compiler<'_, '_> {
    pub fn block_ends(&self) -> bool {
        use Token::{Else, Elseif, End, Eof, Until};
        matches!(self.lexer.token, Else | Elseif | End | Until | Eof)
    }

    /// Whether the block ends here, with no `until` whose condition could use its variables.
    pub fn scope_ends(&self) -> bool {
        self.block_ends() && self.lexer.token != Token::Until
    }

    pub fn statements(&mut self) -> Result<()> {
        // Lua 5.1 counts blocks towards the limit on nesting, and later versions count statements.
        if before(Lua52) {
            self.descend()?;
        }
        while !self.block_ends() {
            let token = self.lexer.token;
            self.statement()?;
            // Lua 5.1 has no empty statement, and its `break` must be the last in a block.
            if token == Token::Return || before(Lua52) {
                self.accept(Token::Semicolon)?;
            }
            if token == Token::Return || token == Token::Break && before(Lua52) {
                break;
            }
        }
        self.depth -= u32::from(before(Lua52));
        Ok(())
    }

    pub fn statement(&mut self) -> Result<()> {
        if since(Lua52) {
            self.descend()?;
        }
        let line = self.lexer.line;
        let token = self.lexer.token;
        match token {
            Token::Name if self.starts_global_statement()? => self.global_statement(line)?,
            Token::Semicolon if since(Lua52) => self.lexer.advance()?,
            Token::If => self.if_statement(line)?,
            Token::While => self.while_loop(line)?,
            Token::For => self.for_loop(line)?,
            Token::Repeat => self.repeat_loop(line)?,
            Token::Do => {
                self.lexer.advance()?;
                self.scoped_statements()?;
                self.expect_closer(Token::End, Token::Do, line)?;
            }
            Token::Function => self.function_statement(line)?,
            Token::Local => {
                self.lexer.advance()?;
                if self.accept(Token::Function)? {
                    self.local_function()?;
                } else {
                    self.local_statement()?;
                }
            }
            Token::Return => self.return_statement()?,
            Token::Break if !SYNTAX.has_goto => {
                self.lexer.advance()?;
                self.close_and_break()?;
            }
            Token::Break | Token::Goto if since(Lua55) => self.late_goto(line)?,
            Token::Break | Token::Goto => self.goto_statement()?,
            Token::DoubleColon => self.label_statement()?,
            _ => self.expression_statement()?,
        }
        self.free_from(self.function.local_registers);
        self.depth -= u32::from(since(Lua52));
        Ok(())
    }

    pub fn scoped_statements(&mut self) -> Result<()> {
        self.open_block(false)?;
        self.statements()?;
        self.close_block()
    }

    /// Parses a condition, and returns the label that it goes to if it fails.
    #[inline(never)]
    pub fn condition(&mut self) -> Result<Label> {
        let mut value = Value::NIL;
        self.expression(&mut value)?;
        if let Value::Literal(literal @ Constant::Nil) = self.choices.default_of(&mut value) {
            *literal = Constant::Boolean(false);
        }
        self.branch(&mut value, false)
    }

    #[inline(never)]
    fn if_statement(&mut self, line: u32) -> Result<()> {
        let mut end = Label::UNUSED;
        loop {
            self.lexer.advance()?;
            if let Some(next_arm) = self.open_arm()? {
                self.statements()?;
                self.close_arm(next_arm, &mut end)?;
            }
            if self.lexer.token != Token::Elseif {
                break;
            }
        }
        if self.accept(Token::Else)? {
            self.scoped_statements()?;
        }
        self.expect_closer(Token::End, Token::If, line)?;
        self.land(end)
    }

    /// Parses `condition then`, opens the block, and returns the label that skips it. A block that
    /// is only a jump becomes the condition's own jump, and is over on return.
    #[inline(never)]
    fn open_arm(&mut self) -> Result<Option<Label>> {
        // Lua 5.1 and 5.5 never do that. They test before they read `then`, which shows in the line.
        if before(Lua52) || since(Lua55) {
            let skip = self.condition()?;
            self.expect(Token::Then)?;
            return self.open_block(false).map(|()| Some(skip));
        }
        let mut condition = Value::NIL;
        self.expression(&mut condition)?;
        self.expect(Token::Then)?;
        // Lua 5.4 leaves out `goto`, which there may need an instruction before its jump.
        let starts_with_jump =
            self.lexer.token == Token::Break || self.lexer.token == Token::Goto && before(Lua54);
        let label = self.branch(&mut condition, starts_with_jump)?;
        self.open_block(false)?;
        if !starts_with_jump {
            return Ok(Some(label));
        }
        self.goto_by(label)?;
        if before(Lua53) {
            self.empty_statements()?;
        }
        while self.accept(Token::Semicolon)? {}
        if self.scope_ends() { self.close_block().map(|()| None) } else { self.jump().map(Some) }
    }

    #[inline(never)]
    fn close_arm(&mut self, next_arm: Label, end: &mut Label) -> Result<()> {
        self.close_block()?;
        if matches!(self.lexer.token, Token::Else | Token::Elseif) {
            self.jump_to(end)?;
        }
        self.land(next_arm)
    }

    #[inline(never)]
    fn return_statement(&mut self) -> Result<()> {
        self.lexer.advance()?;
        let first = self.function.local_registers;
        if self.block_ends() || self.lexer.token == Token::Semicolon {
            return self.emit_return(first, Some(0));
        }
        let mut last = Value::NIL;
        let count = self.expression_list(&mut last)?;
        match last {
            Value::Call { base, arguments, line }
                if count == 1 && self.block().allows_tail_calls =>
            {
                let (arguments, varargs) = (count_field(arguments), self.varargs_field());
                self.emit_on(line, Instruction::abc(Opcode::TailCall, base, arguments, varargs))?;
                self.emit_return(first, None)
            }
            Value::Call { .. } | Value::Vararg { .. } => {
                self.spread(&last, None)?;
                self.emit_return(first, None)
            }
            _ if count == 1 => self.hold(&last).and_then(|only| self.emit_return(only, Some(1))),
            _ => {
                self.push(&last)?;
                self.check_count_field(count, "returns")?;
                self.emit_return(first, Some(count as u8))
            }
        }
    }

    /// Field C of a return or a tail call, which since Lua 5.4 counts a vararg function's parameters.
    fn varargs_field(&self) -> u8 {
        let is_counted = !IS_LEGACY && self.function.varargs.are_taken();
        count_field(is_counted.then_some(self.function.parameters))
    }

    /// Returns `count` values from register `first` up, or all up to the open top.
    pub fn emit_return(&mut self, first: u8, count: Option<u8>) -> Result<()> {
        let varargs = self.varargs_field();
        let (opcode, first) = match count {
            Some(0) if IS_LEGACY => (Opcode::Return, 0),
            _ if IS_LEGACY || varargs != 0 => (Opcode::Return, first),
            Some(0) => (Opcode::ReturnNothing, first),
            Some(1) => (Opcode::ReturnOne, first),
            _ => (Opcode::Return, first),
        };
        self.emit_abc(opcode, first, count_field(count), varargs)
    }

    /// Has every way out of the function that is ending close its variables. That it has any to close
    /// may have come to light only after some of its returns.
    pub fn make_returns_close(&mut self) {
        use Opcode::{Return, ReturnNothing, ReturnOne, TailCall};
        for instruction in &mut self.code[self.function.first_pc as usize..] {
            if instruction.is(TailCall) {
                *instruction = instruction.with_k(true);
            } else if [Return, ReturnNothing, ReturnOne].into_iter().any(|it| instruction.is(it)) {
                *instruction = instruction.with_opcode(Return).with_k(true);
            }
        }
    }
}
