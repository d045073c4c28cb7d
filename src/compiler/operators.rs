//! Unary and binary operators other than `and` and `or`: folding them, or choosing their instruction.

use super::token::Token;
use super::value::Value;
use super::{Compiler, Result};
use crate::bytecode::{Constant, IS_LEGACY, Instruction, Opcode, Operand};
use crate::dialect::{DIALECT, Lua52, Lua53, since};
use crate::number::{self, Number, Operator};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Binary {
    Arithmetic(Operator),
    Concatenate,
    Equality {
        expected: bool,
    },
    /// `<` or `<=`, or if `reversed` `>` or `>=`.
    Order {
        or_equal: bool,
        reversed: bool,
    },
}

/// A binary operation whose right operand is still to be parsed.
pub struct OpenOperation {
    operator: Binary,
    left: Left,
    line: u32,
    /// The first free register before the left operand.
    base: u8,
}

impl OpenOperation {
    /// One to be overwritten. Filling it in place keeps the parser's native frame small.
    pub const BLANK: Self = Self {
        operator: Binary::Concatenate,
        left: Left::Operand(Operand::Register(0)),
        line: 0,
        base: 0,
    };
}

#[derive(Clone, Copy)]
enum Left {
    /// It has no code yet, since it may be folded or become part of the instruction.
    Numeral(Number),
    Operand(Operand),
}

/// The result of an operation on numerals, unless it would raise an error or be a float that a
/// constant cannot stand for.
fn fold(operator: Operator, left: Number, right: Number) -> Option<Number> {
    let divides = matches!(operator, Operator::Divide | Operator::FloorDivide | Operator::Modulo);
    if divides && right.to_float() == 0.0 {
        return None;
    }
    match number::apply(operator, left, right).ok()? {
        Number::Float(result) if result.is_nan() && DIALECT.version != Lua52 => None,
        // Later versions leave a zero to run time, since it may be negative.
        Number::Float(0.0) if since(Lua53) => None,
        result => Some(result),
    }
}

/// The bits of a small integer as an immediate operand.
fn integer_immediate(number: Number) -> Option<u8> {
    match number {
        Number::Integer(value) => Instruction::short_immediate(value),
        Number::Float(_) => None,
    }
}

/// The bits of a small whole number of either subtype as an immediate operand.
fn whole_immediate(number: Number) -> Option<u8> {
    Instruction::short_immediate(number.to_integer()?)
}

fn is_whole_float(value: &Value) -> bool {
    matches!(*value, Value::Literal(Constant::Float(it)) if number::float_to_integer(it).is_some())
}

/// Whether Lua 5.4 looks for an instruction that has this left operand in its right one's field.
fn swaps_sides(operator: Operator, left: Number) -> bool {
    use Operator::*;
    match operator {
        Add | Multiply => true,
        BitAnd | BitOr | BitXor => matches!(left, Number::Integer(_)),
        ShiftLeft => integer_immediate(left).is_some(),
        _ => false,
    }
}

/// The opcode and the second operand of arithmetic in Lua 5.4, and those of its fallback.
struct Form {
    opcode: Opcode,
    operand: u8,
    fallback: Opcode,
    fallback_operand: u8,
}

impl Form {
    /// `first` is the opcode for addition, which the other operators follow in order.
    fn plain(first: Opcode, fallback: Opcode, operator: Operator, operand: u8) -> Self {
        Self { opcode: first.for_operator(operator), operand, fallback, fallback_operand: operand }
    }

    /// The form that holds `numeral` in the instruction itself, if there is one.
    fn immediate(operator: Operator, numeral: Number, is_swapped: bool) -> Option<Self> {
        let fallback_operand = integer_immediate(numeral)?;
        // Two operators are done as their opposites, but a metamethod still gets the original.
        let negated = || Instruction::short_immediate(-numeral.to_integer()?);
        let (opcode, operand) = match operator {
            Operator::Add => (Opcode::AddImmediate, fallback_operand),
            Operator::Subtract => (Opcode::AddImmediate, negated()?),
            Operator::ShiftRight => (Opcode::ShiftRightImmediate, fallback_operand),
            Operator::ShiftLeft if is_swapped => (Opcode::ShiftLeftImmediate, fallback_operand),
            Operator::ShiftLeft => (Opcode::ShiftRightImmediate, negated()?),
            _ => return None,
        };
        Some(Self { opcode, operand, fallback: Opcode::MetamethodImmediate, fallback_operand })
    }
}

impl Compiler<'_, '_> {
    /// Lua 5.1 puts an operation on the line where its operands end, not on that of its operator.
    fn operator_line(&self, line: u32) -> u32 {
        if since(Lua52) { line } else { self.lexer.last_line }
    }

    /// Turns `value` into the result of the unary operator that `token` spells on `line`.
    #[inline(never)]
    pub fn apply_unary(&mut self, token: Token, value: &mut Value, line: u32) -> Result<()> {
        self.make_single(value)?;
        let (opcode, operator) = match token {
            Token::Not => return self.negate(value),
            Token::Minus => (Opcode::Negate, Some(Operator::Negate)),
            Token::Tilde => (Opcode::BitNot, Some(Operator::BitNot)),
            _ => (Opcode::Length, None),
        };
        if let (Some(operator), Some(number)) = (operator, value.as_number())
            && let Some(result) = fold(operator, number, number)
        {
            *value = result.into();
            return Ok(());
        }
        let instruction = Instruction::abc(opcode, 0, self.hold_briefly(value)?, 0);
        *value = Value::Operation { instruction, line: self.operator_line(line) };
        self.backdate(1, line)?;
        self.report_overlong_jump()
    }

    /// Takes the token of `operator`, whose left operand is `value`.
    #[inline(never)]
    pub fn open_operation(
        &mut self,
        operator: Binary,
        value: &mut Value,
        open: &mut OpenOperation,
    ) -> Result<()> {
        let (line, base) = (self.lexer.line, self.function.free_register);
        self.lexer.advance()?;
        *open = OpenOperation { operator, left: self.hold_left(operator, value)?, line, base };
        Ok(())
    }

    /// Keeps the left operand of `operator` safe while the right one is parsed.
    #[inline(always)]
    fn hold_left(&mut self, operator: Binary, value: &mut Value) -> Result<Left> {
        self.make_single(value)?;
        let waiting = value.as_number().filter(|&number| match operator {
            Binary::Arithmetic(_) => true,
            Binary::Concatenate => false,
            Binary::Equality { .. } => !IS_LEGACY,
            Binary::Order { .. } => !IS_LEGACY && whole_immediate(number).is_some(),
        });
        if let Some(number) = waiting {
            return Ok(Left::Numeral(number));
        }
        Ok(Left::Operand(match operator {
            Binary::Concatenate => Operand::Register(self.push(value)?),
            Binary::Arithmetic(_) | Binary::Order { .. } if !IS_LEGACY => {
                Operand::Register(self.hold(value)?)
            }
            _ => self.operand(value)?,
        }))
    }

    fn left_operand(&mut self, left: &Left) -> Result<Operand> {
        match *left {
            Left::Numeral(number) => self.operand(&number.into()),
            Left::Operand(operand) => Ok(operand),
        }
    }

    /// The register of a left operand that was not allowed to become a constant.
    fn left_register(&mut self, left: &Left) -> Result<u8> {
        match *left {
            Left::Numeral(number) => self.push(&number.into()),
            Left::Operand(Operand::Register(register)) => Ok(register),
            Left::Operand(Operand::Constant(_)) => unreachable!("this operator takes no constant"),
        }
    }

    /// Turns the `right` operand into the result of the operation.
    #[inline(never)]
    pub fn close_operation(&mut self, open: &OpenOperation, right: &mut Value) -> Result<()> {
        let OpenOperation { operator, ref left, line, base } = *open;
        self.make_single(right)?;
        let line = self.operator_line(line);
        *right = match operator {
            Binary::Arithmetic(operator) => {
                if let (&Left::Numeral(first), Some(second)) = (left, right.as_number())
                    && let Some(result) = fold(operator, first, second)
                {
                    *right = result.into();
                    return Ok(());
                }
                self.arithmetic(operator, left, right, line)?
            }
            Binary::Concatenate => {
                match *right {
                    // The operator groups to the right, and a whole row of them is one instruction.
                    Value::Concatenation { count, line, .. } => {
                        Value::Concatenation { base, count: count + 1, line }
                    }
                    _ => {
                        self.push(right)?;
                        self.backdate(1, line)?;
                        Value::Concatenation { base, count: 2, line }
                    }
                }
            }
            Binary::Equality { expected } => {
                let test = self.equality_test(left, right)?.expecting(expected);
                Value::Comparison { test, line: self.lexer.last_line }
            }
            Binary::Order { or_equal, reversed } => {
                let test = self.order_test(or_equal, reversed, left, right)?.expecting(true);
                Value::Comparison { test, line: self.lexer.last_line }
            }
        };
        self.free_from(base);
        self.report_overlong_jump()
    }

    #[inline(always)]
    fn arithmetic(
        &mut self,
        operator: Operator,
        left: &Left,
        right: &Value,
        line: u32,
    ) -> Result<Value> {
        if IS_LEGACY {
            let (second, first) = (self.operand(right)?, self.left_operand(left)?);
            let opcode = Opcode::Add.for_operator(operator);
            let instruction = Instruction::with_operands(opcode, 0, first, second);
            return Ok(Value::Operation { instruction, line });
        }
        let (numeral, is_swapped) = match *left {
            Left::Numeral(number) if swaps_sides(operator, number) => (Some(number), true),
            _ => (right.as_number(), false),
        };
        let form = match numeral {
            Some(numeral) => self.numeral_form(operator, numeral, is_swapped)?,
            None => None,
        };
        let is_swapped = is_swapped && form.is_some();
        let form = match form {
            Some(form) => form,
            None => Form::plain(Opcode::Add, Opcode::Metamethod, operator, self.hold(right)?),
        };
        let register = if is_swapped { self.hold(right)? } else { self.left_register(left)? };
        let Form { opcode, operand, fallback, fallback_operand } = form;
        let event = Opcode::FIRST_EVENT + operator as u8;
        self.backdate(2, line)?;
        Ok(Value::Arithmetic {
            instruction: Instruction::abc(opcode, 0, register, operand),
            fallback: Instruction::abck(fallback, register, fallback_operand, event, is_swapped),
            line,
        })
    }

    /// The form that spares `numeral` a register, if there is one.
    fn numeral_form(
        &mut self,
        operator: Operator,
        numeral: Number,
        is_swapped: bool,
    ) -> Result<Option<Form>> {
        if let Some(form) = Form::immediate(operator, numeral, is_swapped) {
            return Ok(Some(form));
        }
        let constant = match numeral {
            _ if matches!(operator, Operator::ShiftLeft | Operator::ShiftRight) => return Ok(None),
            Number::Float(_) if operator.is_bitwise() => return Ok(None),
            Number::Float(value) => Constant::Float(value),
            Number::Integer(value) => Constant::Integer(value),
        };
        let index = u8::try_from(self.constant(constant)?).ok();
        Ok(index
            .map(|it| Form::plain(Opcode::AddConstant, Opcode::MetamethodConstant, operator, it)))
    }

    /// Field C of a comparison in Lua 5.4 says that its numeral is a whole float. `luac` sets it for
    /// the default of a choice too, where it means nothing.
    fn ends_in_whole_float(&mut self, value: &mut Value) -> bool {
        is_whole_float(self.choices.default_of(value))
    }

    #[inline(always)]
    fn equality_test(&mut self, left: &Left, right: &mut Value) -> Result<Instruction> {
        if IS_LEGACY {
            let (first, second) = (self.left_operand(left)?, self.operand(right)?);
            return Ok(Instruction::with_operands(Opcode::Equal, 0, first, second));
        }
        // The first operand must be a register, so a literal on the left changes sides.
        let (register, other) = match *left {
            Left::Operand(Operand::Register(register)) => (register, right),
            Left::Operand(Operand::Constant(index)) => {
                return Ok(Instruction::abc(Opcode::EqualConstant, self.hold(right)?, index, 0));
            }
            Left::Numeral(number) => (self.hold(right)?, &mut number.into()),
        };
        let is_float = self.ends_in_whole_float(other);
        let (opcode, other) = match other.as_number().and_then(whole_immediate) {
            Some(bits) => (Opcode::EqualImmediate, bits),
            None => match self.operand(other)? {
                Operand::Constant(index) => (Opcode::EqualConstant, index),
                Operand::Register(other) => (Opcode::Equal, other),
            },
        };
        Ok(Instruction::abc(opcode, register, other, is_float.into()))
    }

    #[inline(always)]
    fn order_test(
        &mut self,
        or_equal: bool,
        reversed: bool,
        left: &Left,
        right: &mut Value,
    ) -> Result<Instruction> {
        use Opcode::*;
        let less = if or_equal { LessEqual } else { Less };
        if IS_LEGACY {
            let (left, right) = (self.left_operand(left)?, self.operand(right)?);
            let (low, high) = if reversed { (right, left) } else { (left, right) };
            return Ok(Instruction::with_operands(less, 0, low, high));
        }
        let (below, above) = match or_equal {
            true => (LessEqualImmediate, GreaterEqualImmediate),
            false => (LessImmediate, GreaterImmediate),
        };
        let right_is_float = self.ends_in_whole_float(right);
        let left_numeral = if let Left::Numeral(number) = *left { Some(number) } else { None };
        let left_is_float = matches!(left_numeral, Some(Number::Float(_)));
        let immediates = [left_numeral, right.as_number()].map(|it| it.and_then(whole_immediate));
        // Of two immediates, the one that should be the greater is kept in the instruction.
        let (opcode, a, b, is_float) = match (immediates, reversed) {
            ([Some(bits), _], true) => (below, self.hold(right)?, bits, left_is_float),
            ([_, Some(bits)], false) => (below, self.left_register(left)?, bits, right_is_float),
            ([None, Some(bits)], true) => (above, self.left_register(left)?, bits, right_is_float),
            ([Some(bits), None], false) => {
                (above, self.hold(right)?, bits, left_is_float || right_is_float)
            }
            ([None, None], _) => {
                let (left, right) = (self.left_register(left)?, self.hold(right)?);
                let (low, high) = if reversed { (right, left) } else { (left, right) };
                (less, low, high, right_is_float)
            }
        };
        Ok(Instruction::abc(opcode, a, b, is_float.into()))
    }
}
