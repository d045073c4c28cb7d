//! The grammar of expressions, and the taking of tokens.
//!
//! Source may nest 200 deep on a small native stack. So the functions that recurse, here and for
//! statements, write to their caller's [`Value`] and leave all other work to functions that are not
//! inlined. Whatever can repeat without nesting, such as `a + b + c` or `a.b().c`, is a loop.

use super::operators::{Binary, OpenOperation};
use super::token::Token;
use super::value::{Table, Value};
use super::{Compiler, Result};
use crate::bytecode::{Constant, StringId};
use crate::dialect::{Lua52, Lua54, before, since};
use crate::number::Operator;

/// How tightly a unary operator binds.
const UNARY_PRIORITY: u8 = 12;

/// What a token between two operands means.
#[derive(Clone, Copy)]
enum Infix {
    /// `or`, whose chain is ended by a truthy operand, or `and`.
    Chain {
        ending_truth: bool,
    },
    Binary(Binary),
}

impl Infix {
    /// The operator that `token` spells, and how tightly it binds on its left and on its right.
    #[inline]
    fn of(token: Token) -> Option<(Self, u8, u8)> {
        let binary = |operator, priority| (Self::Binary(operator), priority, priority);
        let arithmetic = |operator, priority| binary(Binary::Arithmetic(operator), priority);
        let order = |or_equal, reversed| binary(Binary::Order { or_equal, reversed }, 3);
        Some(match token {
            Token::Or => (Self::Chain { ending_truth: true }, 1, 1),
            Token::And => (Self::Chain { ending_truth: false }, 2, 2),
            Token::Equal => binary(Binary::Equality { expected: true }, 3),
            Token::NotEqual => binary(Binary::Equality { expected: false }, 3),
            Token::Less => order(false, false),
            Token::LessEqual => order(true, false),
            Token::Greater => order(false, true),
            Token::GreaterEqual => order(true, true),
            Token::Bar => arithmetic(Operator::BitOr, 4),
            Token::Tilde => arithmetic(Operator::BitXor, 5),
            Token::Ampersand => arithmetic(Operator::BitAnd, 6),
            Token::ShiftLeft => arithmetic(Operator::ShiftLeft, 7),
            Token::ShiftRight => arithmetic(Operator::ShiftRight, 7),
            Token::Concatenate => (Self::Binary(Binary::Concatenate), 9, 8),
            Token::Plus => arithmetic(Operator::Add, 10),
            Token::Minus => arithmetic(Operator::Subtract, 10),
            Token::Star => arithmetic(Operator::Multiply, 11),
            Token::Slash => arithmetic(Operator::Divide, 11),
            Token::DoubleSlash => arithmetic(Operator::FloorDivide, 11),
            Token::Percent => arithmetic(Operator::Modulo, 11),
            Token::Caret => (Self::Binary(Binary::Arithmetic(Operator::Power)), 14, 13),
            _ => return None,
        })
    }
}

impl Compiler<'_, '_> {
    /// Takes the current token if it is `token`.
    #[inline]
    pub fn accept(&mut self, token: Token) -> Result<bool> {
        if self.lexer.token == token { self.lexer.advance().map(|()| true) } else { Ok(false) }
    }

    #[inline]
    pub fn expect(&mut self, token: Token) -> Result<()> {
        if self.lexer.token == token { self.lexer.advance() } else { Err(self.expected(token)) }
    }

    /// Takes the `closer` of the `opener` on `line`.
    #[inline]
    pub fn expect_closer(&mut self, closer: Token, opener: Token, line: u32) -> Result<()> {
        if self.accept(closer)? { Ok(()) } else { Err(self.unclosed(closer, opener, line)) }
    }

    #[inline]
    pub fn name(&mut self) -> Result<StringId> {
        let name = self.lexer.string;
        self.expect(Token::Name).map(|()| name)
    }

    #[inline]
    pub fn expression(&mut self, result: &mut Value) -> Result<()> {
        self.expression_above(0, result)
    }

    /// Pushes all but the last of a list of expressions, and returns how many there are.
    pub fn expression_list(&mut self, last: &mut Value) -> Result<usize> {
        let mut count = 1;
        self.expression(last)?;
        while self.accept(Token::Comma)? {
            self.push(last)?;
            self.expression(last)?;
            count += 1;
        }
        Ok(count)
    }

    /// An expression whose infix operators all have a priority above `floor`.
    #[inline(never)]
    fn expression_above(&mut self, floor: u8, result: &mut Value) -> Result<()> {
        self.descend()?;
        if matches!(self.lexer.token, Token::Not | Token::Minus | Token::Tilde | Token::Hash) {
            self.unary_operation(result)?;
        } else {
            self.term(result)?;
        }
        if Infix::of(self.lexer.token).is_some_and(|(_, priority, _)| priority > floor) {
            return self.infix_operations(floor, result);
        }
        self.depth -= 1;
        Ok(())
    }

    #[inline(never)]
    fn unary_operation(&mut self, result: &mut Value) -> Result<()> {
        let (token, line) = (self.lexer.token, self.lexer.line);
        self.lexer.advance()?;
        self.expression_above(UNARY_PRIORITY, result)?;
        self.apply_unary(token, result, line)
    }

    /// The rest of [`Compiler::expression_above`], whose first operand is `value`.
    #[inline(never)]
    fn infix_operations(&mut self, floor: u8, value: &mut Value) -> Result<()> {
        let mut open = OpenOperation::BLANK;
        while let Some((infix, _, right_priority)) =
            Infix::of(self.lexer.token).filter(|&(_, priority, _)| priority > floor)
        {
            match infix {
                Infix::Chain { ending_truth } => self.chain(ending_truth, right_priority, value)?,
                Infix::Binary(operator) => {
                    self.open_operation(operator, value, &mut open)?;
                    self.expression_above(right_priority, value)?;
                    self.close_operation(&open, value)?;
                }
            }
        }
        self.depth -= 1;
        Ok(())
    }

    /// The rest of a row of operands with `and` between them, or with `or`. The first is `value`.
    #[inline(never)]
    fn chain(&mut self, ending_truth: bool, priority: u8, value: &mut Value) -> Result<()> {
        let (keyword, first_guard) = (self.lexer.token, self.choices.first_guard(value));
        while self.accept(keyword)? {
            self.end_chain_if(value, ending_truth)?;
            self.expression_above(priority, value)?;
            self.make_single(value)?;
        }
        self.choices.close_chain(value, first_guard);
        Ok(())
    }

    /// An expression with no operator. Each way on from here is a call in tail position, so it
    /// adds no native frame.
    #[inline(never)]
    fn term(&mut self, result: &mut Value) -> Result<()> {
        *result = match self.lexer.token {
            Token::Number => self.lexer.number.into(),
            Token::String => {
                self.saw_string(self.lexer.string)?;
                Value::Literal(Constant::String(self.lexer.string))
            }
            Token::Nil => Value::NIL,
            Token::True => Value::Literal(Constant::Boolean(true)),
            Token::False => Value::Literal(Constant::Boolean(false)),
            Token::Ellipsis => self.vararg()?,
            Token::OpenBrace => return self.constructor(result),
            Token::Function => {
                self.lexer.advance()?;
                return self.function_body(result, false, self.lexer.line);
            }
            _ => return self.suffixed(result),
        };
        self.lexer.advance()
    }

    /// A name or a parenthesised expression, with any indexing and calls that follow it.
    #[inline(never)]
    pub fn suffixed(&mut self, value: &mut Value) -> Result<()> {
        let line = self.lexer.line;
        match self.lexer.token {
            Token::Name => {
                let name = self.name()?;
                self.variable(name, value)?;
            }
            Token::OpenParen => {
                self.lexer.advance()?;
                self.expression(value)?;
                self.expect_closer(Token::CloseParen, Token::OpenParen, line)?;
                self.make_single(value)?;
            }
            _ => return Err(self.syntax_error(&"unexpected symbol")),
        }
        loop {
            match self.lexer.token {
                Token::Dot => self.field(value)?,
                Token::OpenBracket => {
                    let base = self.function.free_register;
                    let table = self.hold_table(value)?;
                    self.bracketed_key(value)?;
                    self.apply_key(table, value)?;
                    self.free_from(base);
                }
                Token::Colon => {
                    self.lexer.advance()?;
                    let name = self.name()?;
                    let base = self.push_method(value, name)?;
                    self.call(base, line, value)?;
                }
                Token::OpenParen | Token::String | Token::OpenBrace => {
                    let base = self.push(value)?;
                    self.call(base, line, value)?;
                }
                _ => return Ok(()),
            }
        }
    }

    /// Turns `key` into that element of `table`.
    #[inline(never)]
    fn apply_key(&mut self, table: Table, key: &mut Value) -> Result<()> {
        *key = Value::Variable(self.element(table, key)?);
        Ok(())
    }

    /// A dot or a colon, and the name of a field of `value`.
    #[inline(never)]
    pub fn field(&mut self, value: &mut Value) -> Result<()> {
        let base = self.function.free_register;
        let table = self.hold_table(value)?;
        self.lexer.advance()?;
        let name = self.name()?;
        *value = Value::Variable(self.named_element(table, name)?);
        self.free_from(base);
        Ok(())
    }

    /// `[key]`
    #[inline(always)]
    pub fn bracketed_key(&mut self, key: &mut Value) -> Result<()> {
        self.lexer.advance()?;
        self.expression(key)?;
        self.finish_key(key)?;
        self.expect(Token::CloseBracket)
    }

    /// The arguments of a call to the function in register `base`. Each passes through `value`,
    /// which ends up as the call.
    #[inline(always)]
    fn call(&mut self, base: u8, callee_line: u32, value: &mut Value) -> Result<()> {
        // In two versions a call is on the line where its callee starts, not where its arguments do.
        let line = if since(Lua52) && before(Lua54) { callee_line } else { self.lexer.line };
        let (mut has_last, mut is_open) = (true, false);
        match self.lexer.token {
            Token::OpenParen => {
                if before(Lua52) && line != self.lexer.last_line {
                    let problem = "ambiguous syntax (function call x new statement)";
                    return Err(self.syntax_error(&problem));
                }
                self.lexer.advance()?;
                has_last = self.lexer.token != Token::CloseParen;
                if has_last {
                    self.expression_list(value)?;
                    is_open = value.has_many_values();
                }
                if is_open {
                    self.spread(value, None)?;
                }
                self.expect_closer(Token::CloseParen, Token::OpenParen, line)?;
            }
            Token::OpenBrace => self.constructor(value)?,
            Token::String => {
                *value = Value::Literal(Constant::String(self.lexer.string));
                self.lexer.advance()?;
            }
            _ => return Err(self.syntax_error(&"function arguments expected")),
        }
        if has_last && !is_open {
            self.push(value)?;
        }
        let arguments = (!is_open).then_some(self.function.free_register - base - 1);
        *value = Value::Call { base, arguments, line };
        self.free_from(base);
        self.backdate(1, line)
    }
}
