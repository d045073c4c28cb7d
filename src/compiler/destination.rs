//! The code that takes a [`Value`] to where it is wanted.
//!
//! | Destination | Function |
//! | --- | --- |
//! | a given register | [`write_to`](Compiler::write_to) |
//! | the first free register | [`push`](Compiler::push) |
//! | any register | [`hold`](Compiler::hold) |
//! | a register or a constant | [`operand`](Compiler::operand) |
//! | several registers, or none | [`spread`](Compiler::spread) |
//! | a variable or an element | [`store`](Compiler::store) |
//! | a branch | [`branch`](Compiler::branch), in [`choice`](super::choice) |
//!
//! A register that one of them takes stays taken until the caller goes back to its own base.

use super::value::{Access, Place, Table, Value};
use super::{Compiler, Result};
use crate::bytecode::{Constant, IS_LEGACY, Instruction, Opcode, Operand};
use crate::dialect::{Lua52, Lua53, before};
use crate::number::float_to_immediate;

/// How a field counts arguments or results: one more than there are, and zero for all.
pub fn count_field(count: Option<u8>) -> u8 {
    count.map_or(0, |count| count + 1)
}

impl Compiler<'_, '_> {
    /// Makes a single value of an expression that is part of a larger one. A variable is read, on
    /// the current line, and a call or `...` is cut to its first value.
    #[inline]
    pub fn make_single(&mut self, value: &mut Value) -> Result<()> {
        match *value {
            Value::Variable(Place::Local { register, .. }) => *value = Value::Register(register),
            Value::Variable(_) | Value::Call { .. } | Value::Vararg { .. } => {
                self.make_other_single(value)?;
            }
            _ => {}
        }
        Ok(())
    }

    #[inline(never)]
    fn make_other_single(&mut self, value: &mut Value) -> Result<()> {
        *value = match *value {
            Value::Variable(Place::Folded { variable }) => Value::Literal(self.folded(variable)),
            Value::Variable(Place::Varargs { .. }) => Value::Register(self.vararg_table()),
            Value::Variable(place) => {
                self.report_overlong_jump()?;
                Value::Operation { instruction: load_of(place), line: self.lexer.last_line }
            }
            Value::Call { base, arguments, line } => {
                self.emit_call(base, arguments, Some(1), line)?;
                Value::Register(base)
            }
            Value::Vararg { line } => {
                Value::Operation { instruction: self.vararg_copy(0, Some(1)), line }
            }
            single => single,
        };
        Ok(())
    }

    /// Puts the value in register `to`.
    #[inline(never)]
    pub fn write_to(&mut self, value: &Value, to: u8) -> Result<()> {
        match *value {
            Value::Literal(literal) => self.load_literal(literal, to),
            Value::Register(from) | Value::Variable(Place::Local { register: from, .. }) => {
                self.copy(from, to)
            }
            Value::Variable(Place::Folded { variable }) => {
                self.load_literal(self.folded(variable), to)
            }
            Value::Variable(Place::Varargs { .. }) => {
                let table = self.vararg_table();
                self.copy(table, to)
            }
            Value::Variable(place) => self.emit(load_of(place).with_a(to)),
            Value::Operation { instruction, line } => self.emit_on(line, instruction.with_a(to)),
            Value::Vararg { line } => self.emit_on(line, self.vararg_copy(to, Some(1))),
            _ => self.write_in_steps(value, to),
        }
    }

    /// As [`Compiler::write_to`], for the values that may take more than one instruction.
    #[inline(never)]
    fn write_in_steps(&mut self, value: &Value, to: u8) -> Result<()> {
        match *value {
            Value::Arithmetic { instruction, fallback, line } => {
                self.emit_on(line, instruction.with_a(to))?;
                self.emit_on(line, fallback)
            }
            Value::Concatenation { base, count, line } if IS_LEGACY => self
                .emit_on(line, Instruction::abc(Opcode::Concatenate, to, base, base + (count - 1))),
            Value::Concatenation { base, count, line } => {
                self.emit_on(line, Instruction::abc(Opcode::Concatenate, base, count, 0))?;
                self.copy(base, to)
            }
            Value::Call { base, arguments, line } => {
                self.emit_call(base, arguments, Some(1), line)?;
                self.copy(base, to)
            }
            Value::Closure { line } => self.emit_closure(to, line),
            _ => self.write_choice(value, to),
        }
    }

    /// Puts the value in the first free register, and takes that.
    #[inline]
    pub fn push(&mut self, value: &Value) -> Result<u8> {
        let register = self.take_registers(1)?;
        self.write_to(value, register).map(|()| register)
    }

    /// The register of a local, or else the one that the value is pushed to.
    #[inline]
    pub fn hold(&mut self, value: &Value) -> Result<u8> {
        match *value {
            Value::Variable(Place::Local { register, .. }) => Ok(register),
            Value::Register(register) if register < self.function.local_registers => Ok(register),
            Value::Variable(Place::Varargs { .. }) => Ok(self.vararg_table()),
            _ => self.push(value),
        }
    }

    /// As [`Compiler::hold`], for the only operand of an instruction, so the register is left free.
    pub fn hold_briefly(&mut self, value: &Value) -> Result<u8> {
        let base = self.function.free_register;
        let register = self.hold(value)?;
        self.free_from(base);
        Ok(register)
    }

    /// Computes the value into its base now, where `luac` does not wait to learn its destination.
    pub fn compute_now(&mut self, value: &mut Value) -> Result<()> {
        let base = self.push(value)?;
        self.free_from(base);
        *value = Value::Register(base);
        Ok(())
    }

    /// The value as a constant, if it is a literal whose index fits an operand, or else in a register.
    pub fn operand(&mut self, value: &Value) -> Result<Operand> {
        if let Value::Literal(literal) = *value
            && self.tries_as_operand(literal)
        {
            let index = self.constant(literal)?;
            if let Ok(index) = index.try_into() {
                return Ok(Operand::Constant(index));
            }
            if IS_LEGACY {
                // Even a nil or a boolean is loaded from the constants, now that it is among them.
                let register = self.take_registers(1)?;
                return self.load_constant(index, register).map(|()| Operand::Register(register));
            }
        }
        self.hold(value).map(Operand::Register)
    }

    /// Once a function has 256 constants, old versions no longer look for some literals among them.
    fn tries_as_operand(&self, literal: Constant) -> bool {
        let gives_up = match literal {
            Constant::Nil | Constant::Boolean(_) => before(Lua53),
            Constant::Integer(_) | Constant::Float(_) => before(Lua52),
            Constant::String(_) => false,
        };
        !gives_up || self.constants.len() - self.function.first_constant <= u8::MAX.into()
    }

    /// Has a call or `...` leave `count` values, or all that it has, from its base up. Of their
    /// registers it takes only the first.
    pub fn spread(&mut self, value: &Value, count: Option<u8>) -> Result<()> {
        let first = self.take_registers(1)?;
        match *value {
            Value::Call { base, arguments, line } => self.emit_call(base, arguments, count, line),
            Value::Vararg { line } => self.emit_on(line, self.vararg_copy(first, count)),
            _ => unreachable!("a single value cannot be spread"),
        }
    }

    /// Assigns the value to `place`.
    pub fn store(&mut self, value: &Value, place: Place) -> Result<()> {
        let base = self.function.free_register;
        let instruction = match place {
            Place::Local { register, .. } => return self.write_to(value, register),
            Place::Folded { .. } | Place::Varargs { .. } | Place::ConstantGlobal { .. } => {
                unreachable!("a constant is refused as a target")
            }
            Place::Upvalue(index) => {
                Instruction::abc(Opcode::SetUpvalue, self.hold(value)?, index, 0)
            }
            Place::Global(key) => Instruction::abx(Opcode::SetGlobal, self.hold(value)?, key),
            Place::Element { table, key } => {
                if let Table::Varargs(_) = table {
                    self.vararg_table();
                }
                let Access { write, table, key, .. } = Access::new(table, key);
                Instruction::with_operands(write, table, key, self.operand(value)?)
            }
        };
        self.free_from(base);
        self.emit(instruction)
    }

    #[inline]
    fn emit_call(
        &mut self,
        base: u8,
        arguments: Option<u8>,
        results: Option<u8>,
        line: u32,
    ) -> Result<()> {
        let (arguments, results) = (count_field(arguments), count_field(results));
        self.emit_on(line, Instruction::abc(Opcode::Call, base, arguments, results))
    }

    #[inline]
    fn copy(&mut self, from: u8, to: u8) -> Result<()> {
        if from == to { Ok(()) } else { self.emit_abc(Opcode::Move, to, from, 0) }
    }

    #[inline(never)]
    fn load_literal(&mut self, literal: Constant, to: u8) -> Result<()> {
        let self_contained = match literal {
            Constant::Nil => return self.load_nils(to, 1),
            Constant::Boolean(value) => Some(Instruction::load_boolean(to, value, false)),
            Constant::Integer(value) if Opcode::LoadInteger.exists() => {
                Instruction::asbx(Opcode::LoadInteger, to, value)
            }
            Constant::Float(value) if Opcode::LoadFloat.exists() => float_to_immediate(value)
                .and_then(|value| Instruction::asbx(Opcode::LoadFloat, to, value)),
            _ => None,
        };
        match self_contained {
            Some(instruction) => self.emit(instruction),
            None => self.constant(literal).and_then(|index| self.load_constant(index, to)),
        }
    }

    fn load_constant(&mut self, index: u32, to: u8) -> Result<()> {
        if index <= Instruction::MAX_BX {
            return self.emit(Instruction::abx(Opcode::LoadConstant, to, index));
        }
        self.emit_abc(Opcode::LoadConstantWide, to, 0, 0)?;
        self.emit(Instruction::extra_argument(index))
    }
}

/// The instruction that reads a place outside the frame, without its field A.
#[inline(always)]
fn load_of(place: Place) -> Instruction {
    match place {
        Place::Upvalue(index) => Instruction::abc(Opcode::GetUpvalue, 0, index, 0),
        Place::Global(key) => Instruction::abx(Opcode::GetGlobal, 0, key),
        Place::Element { table, key } | Place::ConstantGlobal { table, key, .. } => {
            let Access { read, table, key, .. } = Access::new(table, key);
            Instruction::with_operands(read, 0, Operand::Register(table), key)
        }
        Place::Local { .. } | Place::Folded { .. } | Place::Varargs { .. } => {
            unreachable!("a local needs no load")
        }
    }
}
