//! `...`, and the local in which some dialects give the extra arguments as a table.

use super::token::Token;
use super::value::Value;
use super::{Compiler, Result, SYNTAX};
use crate::bytecode::{Instruction, Opcode, Operation, Varargs, VariableKind};
use crate::dialect::{Lua55, since};

impl Compiler<'_, '_> {
    /// Declares the local that follows the `...` of a list of parameters, and says whether there is one.
    pub fn declare_vararg_local(&mut self) -> Result<bool> {
        if SYNTAX.has_named_varargs && self.lexer.token == Token::Name {
            let name = self.name()?;
            self.declare_as(name, VariableKind::Varargs)?;
        } else if SYNTAX.has_named_varargs {
            self.declare_hidden("(vararg table)")?;
        } else if SYNTAX.has_implicit_arg {
            self.declare_hidden("arg")?;
        }
        Ok(SYNTAX.has_named_varargs || SYNTAX.has_implicit_arg)
    }

    /// Starts a vararg function whose fixed parameters are in scope. If it `has_local`, that is declared.
    pub fn start_varargs(&mut self, has_local: bool) -> Result<()> {
        // Lua 5.1 makes a table unless `...` is used, and Lua 5.5 only if the local is.
        let has_table = has_local && SYNTAX.has_implicit_arg;
        self.function.varargs = if has_table { Varargs::InTable } else { Varargs::Kept };
        self.function.nil_registers = (has_local || SYNTAX.has_named_varargs).into();
        if Opcode::VarargPrepare.exists() {
            let parameters = if since(Lua55) { 0 } else { self.function.parameters };
            self.emit_abc(Opcode::VarargPrepare, parameters, 0, 0)?;
        }
        if has_local {
            self.bring_into_scope(1)?;
            self.take_registers(1)?;
        }
        Ok(())
    }

    /// `...`
    pub fn vararg(&mut self) -> Result<Value> {
        match self.function.varargs {
            Varargs::None => {
                return Err(self.syntax_error(&"cannot use '...' outside a vararg function"));
            }
            Varargs::InTable if SYNTAX.has_implicit_arg => {
                self.function.varargs = Varargs::KeptWithoutTable;
            }
            _ => {}
        }
        self.report_overlong_jump()?;
        Ok(Value::Vararg { line: self.lexer.last_line })
    }

    /// The instruction that gives `count` values of `...`, or all.
    pub fn vararg_copy(&self, first: u8, count: Option<u8>) -> Instruction {
        Instruction::vararg(first, count, self.function.parameters)
    }

    /// Has the function put its named varargs in a table, and gives the register of that.
    pub fn vararg_table(&mut self) -> u8 {
        self.function.varargs = Varargs::InTable;
        self.function.parameters
    }

    /// Rewrites the function that is ending, whose need for a table may have come to light only after
    /// it had read some extra arguments or returned.
    pub fn read_varargs_from_table(&mut self) {
        for instruction in &mut self.code[self.function.first_pc as usize..] {
            let leaving = instruction.with_c(0);
            *instruction = match instruction.decode() {
                Operation::GetVararg { .. } => instruction.with_opcode(Opcode::GetTable),
                Operation::Vararg { .. } => instruction.with_k(true),
                Operation::Return { count: Some(0), .. } => {
                    leaving.with_opcode(Opcode::ReturnNothing)
                }
                Operation::Return { count: Some(1), .. } => leaving.with_opcode(Opcode::ReturnOne),
                Operation::Return { .. } | Operation::TailCall { .. } => leaving,
                _ => continue,
            };
        }
    }
}
