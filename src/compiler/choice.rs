//! `and`, `or` and `not`, and the branches of statements.
//!
//! However they are nested, these operators reduce to one flat form, a *choice*: a row of guards,
//! each of which may end the expression early, and a default for when none does.
//!
//! ```text
//! a < b or c and d or e      if a < b, the result is true
//!                            (if c is falsy, go on at e: this jump stays inside, and is no guard)
//!                            if d is truthy, the result is d
//!                            otherwise the result is e
//! ```
//!
//! A guard's code is a plain test and a jump. What the jump means is recorded in a [`Guard`], so
//! `not` and the operators around it work on those records and never on code. The destination of
//! the whole choice then uses them up: a branch only aims the jumps, and a register also has the
//! guards deliver their results.

use super::jumps::Label;
use super::value::Value;
use super::{Compiler, Result};
use crate::bytecode::{Constant, Instruction, Opcode};
use crate::memory::{Memory, Vector};

/// The choices that have no destination yet.
pub struct Choices<'m> {
    /// The guards of each, in the order of their code. A choice owns those from its first on.
    guards: Vector<'m, Guard>,
    /// The default of the innermost. The others have not been parsed as far as theirs.
    default: Value,
}

impl<'m> Choices<'m> {
    pub fn new(memory: &'m Memory) -> Self {
        Self { guards: Vector::new(memory), default: Value::NIL }
    }

    /// Where the guards of the expression that was just parsed start, whether or not it has any.
    pub fn first_guard(&self, value: &Value) -> usize {
        match *value {
            Value::Choice { first_guard } => first_guard as usize,
            _ => self.guards.len(),
        }
    }

    /// The value of an expression if no guard ends it.
    pub fn default_of<'a>(&'a mut self, value: &'a mut Value) -> &'a mut Value {
        if let Value::Choice { .. } = value { &mut self.default } else { value }
    }

    /// Turns the last operand of a chain into the whole chain, whose guards start at `first_guard`.
    pub fn close_chain(&mut self, last: &mut Value, first_guard: usize) {
        if self.guards.len() > first_guard {
            self.default = *self.default_of(last);
            *last = Value::Choice { first_guard: first_guard as u32 };
        }
    }
}

/// A test that ends a choice if it takes its jump.
#[derive(Clone, Copy)]
struct Guard {
    jump: Label,
    /// Whether the result is then truthy.
    truth: bool,
    /// The register that then holds the result. Without one the result is the boolean `truth`.
    result: Option<u8>,
}

impl Compiler<'_, '_> {
    /// Emits a test that jumps if `value`, which is no choice, has this `truth`. A literal that
    /// never has it needs none.
    #[inline(never)]
    fn guard(&mut self, value: &Value, truth: bool) -> Result<Option<Guard>> {
        let (test, line, result) = match *value {
            Value::Comparison { test, line } => {
                (test.expecting(test.expected() == truth), line, None)
            }
            Value::Operation { instruction, .. } if instruction.is(Opcode::Not) => {
                (truth_test(instruction.b(), !truth), self.lexer.last_line, None)
            }
            _ if value.truth() == Some(!truth) => return Ok(None),
            _ => {
                let register = self.hold_briefly(value)?;
                (truth_test(register, truth), self.lexer.last_line, Some(register))
            }
        };
        self.emit_on(line, test)?;
        Ok(Some(Guard { jump: self.jump_on(line)?, truth, result }))
    }

    /// Makes an operand of `or` (for which `truth` is true) or of `and` end its chain if it has that
    /// truth, and go on to the next instruction otherwise. Of the operand's own guards, those with
    /// that truth now end the whole chain, and the others are no longer guards.
    #[inline(never)]
    pub fn end_chain_if(&mut self, operand: &mut Value, truth: bool) -> Result<()> {
        self.make_single(operand)?;
        let first = self.choices.first_guard(operand);
        let default = *self.choices.default_of(operand);
        let last_guard = self.guard(&default, truth)?;
        self.mark_jump_target();
        let mut kept = first;
        for index in first..self.choices.guards.len() {
            let guard = self.choices.guards[index];
            if guard.truth == truth {
                self.choices.guards[kept] = guard;
                kept += 1;
            } else {
                self.land(guard.jump)?;
            }
        }
        self.choices.guards.truncate(kept);
        last_guard.map_or(Ok(()), |guard| Ok(self.choices.guards.push(guard)?))
    }

    /// Jumps to the label that it returns if the value has this `truth`, and otherwise goes on.
    #[inline(never)]
    pub fn branch(&mut self, value: &mut Value, truth: bool) -> Result<Label> {
        self.make_single(value)?;
        let Value::Choice { first_guard } = *value else {
            let guard = self.guard(value, truth)?;
            self.mark_jump_target();
            return Ok(guard.map_or(Label::UNUSED, |guard| guard.jump));
        };
        self.end_chain_if(value, truth)?;
        let mut label = Label::UNUSED;
        for index in first_guard as usize..self.choices.guards.len() {
            self.share_label(&mut label, self.choices.guards[index].jump);
        }
        self.choices.guards.truncate(first_guard as usize);
        Ok(label)
    }

    /// Turns a single value into `not value`.
    pub fn negate(&mut self, value: &mut Value) -> Result<()> {
        let first = self.choices.first_guard(value);
        for guard in &mut self.choices.guards[first..] {
            (guard.truth, guard.result) = (!guard.truth, None);
        }
        let default = *self.choices.default_of(value);
        *self.choices.default_of(value) = match (default, default.truth()) {
            (_, Some(truth)) => Value::Literal(Constant::Boolean(!truth)),
            (Value::Comparison { test, line }, _) => {
                Value::Comparison { test: test.expecting(!test.expected()), line }
            }
            _ => {
                let instruction = Instruction::abc(Opcode::Not, 0, self.hold_briefly(&default)?, 0);
                self.report_overlong_jump()?;
                Value::Operation { instruction, line: self.lexer.last_line }
            }
        };
        Ok(())
    }

    /// Puts the result of a choice or a comparison in register `to`.
    ///
    /// ```text
    ///     the default, and a jump to the end     unless the default is a comparison
    ///     to = false, and skip one               \ only if some guard
    ///     to = true                              / has a boolean result
    /// end:
    /// ```
    #[inline(never)]
    pub fn write_choice(&mut self, value: &Value, to: u8) -> Result<()> {
        let first = self.choices.first_guard(value);
        let default = if let Value::Choice { .. } = value { self.choices.default } else { *value };
        let (mut comparison, mut past_booleans) = (None, Label::UNUSED);
        let mut has_booleans = true;
        if let Value::Comparison { .. } = default {
            comparison = self.guard(&default, true)?;
        } else {
            self.write_to(&default, to)?;
            has_booleans = self.choices.guards[first..].iter().any(|guard| guard.result.is_none());
            if has_booleans {
                past_booleans = self.jump()?;
            }
        }
        let booleans = self.pc();
        if has_booleans {
            self.emit(Instruction::load_boolean(to, false, true))?;
            self.emit(Instruction::load_boolean(to, true, false))?;
        }
        self.land(past_booleans)?;
        if let Some(guard) = comparison {
            self.aim(guard.jump, booleans + 1)?;
        }
        for index in first..self.choices.guards.len() {
            let Guard { jump, truth, result } = self.choices.guards[index];
            if let Some(from) = result.filter(|&from| from != to) {
                let copying_test = Instruction::abc(Opcode::TestSet, to, from, 0).expecting(truth);
                *self.test_before(jump) = copying_test;
            }
            self.aim(jump, if result.is_some() { self.pc() } else { booleans + u32::from(truth) })?;
        }
        self.choices.guards.truncate(first);
        Ok(())
    }
}

fn truth_test(register: u8, truth: bool) -> Instruction {
    Instruction::abc(Opcode::Test, register, 0, 0).expecting(truth)
}
