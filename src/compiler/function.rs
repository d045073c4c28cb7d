//! Opening and closing functions.

use core::mem::replace;

use super::constants::ARE_LISTED_ONCE;
use super::globals::Globals;
use super::jumps::Landing;
use super::token::Token;
use super::value::Value;
use super::{Compiler, Pc, Result, SYNTAX};
use crate::bytecode::{
    Function, IS_LEGACY, Instruction, Lines, Opcode, StoredAt, StringId, Upvalue, Varargs,
    VariableKind,
};
use crate::dialect::{DIALECT, Lua52, Lua55, before, since};
use crate::memory::{Memory, OutOfMemory, Vector};

/// A function whose end has not been reached. Each `first_` field is where its part of one of the
/// compiler's stacks starts.
pub struct OpenFunction<'m> {
    pub first_line: u32,
    pub parameters: u8,
    pub varargs: Varargs,
    pub nil_registers: u8,
    pub frame_size: u8,
    /// The registers below this are in use.
    pub free_register: u8,
    /// The registers below this hold locals.
    pub local_registers: u8,
    /// Some variable is captured or to be closed.
    pub needs_closing: bool,
    pub first_pc: Pc,
    /// The last position that a jump may go to.
    pub last_jump_target: Option<Pc>,
    pub landing: Landing,
    /// A forward jump has landed beyond its reach, which is still to be reported.
    pub has_overlong_jump: bool,
    pub first_jump: usize,
    pub first_constant: usize,
    pub first_variable: usize,
    /// The variables from here on are declared, but not yet in scope.
    pub scope_end: usize,
    pub first_local: usize,
    pub first_block: usize,
    pub upvalues: Vector<'m, Upvalue>,
    pub children: Vector<'m, Function<'m>>,
}

impl<'m> OpenFunction<'m> {
    pub fn new(memory: &'m Memory) -> Self {
        Self {
            first_line: 0,
            parameters: 0,
            varargs: Varargs::None,
            nil_registers: 0,
            frame_size: 2,
            free_register: 0,
            local_registers: 0,
            needs_closing: false,
            first_pc: 0,
            last_jump_target: None,
            landing: Landing::NONE,
            has_overlong_jump: false,
            first_jump: 0,
            first_constant: 0,
            first_variable: 0,
            scope_end: 0,
            first_local: 0,
            first_block: 0,
            upvalues: Vector::new(memory),
            children: Vector::new(memory),
        }
    }

    #[inline]
    pub fn find_upvalue(&self, name: StringId) -> Option<u8> {
        self.upvalues.iter().position(|upvalue| upvalue.name == Some(name)).map(|index| index as u8)
    }
}

/// Removes the items of `stack` from `first` on. The main function takes the stack itself.
fn split_off<'m, T: Copy>(
    stack: &mut Vector<'m, T>,
    first: usize,
    is_main: bool,
) -> core::result::Result<Vector<'m, T>, OutOfMemory> {
    if is_main {
        return Ok(replace(stack, Vector::new(stack.memory())));
    }
    let items = Vector::from_slice(stack.memory(), &stack[first..])?;
    stack.truncate(first);
    Ok(items)
}

impl<'m> Compiler<'m, '_> {
    /// Parses the whole source, and leaves its function open.
    pub fn main_function(&mut self) -> Result<()> {
        self.open_main_function()?;
        self.lexer.advance()?;
        self.statements()?;
        if self.lexer.token == Token::Eof { Ok(()) } else { Err(self.expected(Token::Eof)) }
    }

    #[inline(never)]
    fn open_main_function(&mut self) -> Result<()> {
        // Enough for a line or two of source, so that small chunks never grow these.
        self.code.reserve(32)?;
        self.lines.reserve(32)?;
        self.constants.reserve(16)?;
        self.lexer.uses.reserve(16)?;
        self.open_block(false)?;
        if !DIALECT.has_environments {
            self.globals = Globals::new(&mut self.lexer)?;
            let (name, kind) = (Some(self.globals.environment), VariableKind::Plain);
            self.function.upvalues.push(Upvalue { name, in_stack: true, index: 0, kind })?;
        }
        self.start_varargs(false)
    }

    /// Parameters and a body.
    pub fn function_body(&mut self, closure: &mut Value, is_method: bool, line: u32) -> Result<()> {
        self.open_function(is_method, line)?;
        self.statements()?;
        self.close_function(closure)
    }

    #[inline(never)]
    fn open_function(&mut self, is_method: bool, first_line: u32) -> Result<()> {
        self.push_function(first_line)?;
        self.expect(Token::OpenParen)?;
        if is_method {
            self.declare_hidden("self")?;
        }
        self.parameters()?;
        self.expect(Token::CloseParen)
    }

    #[inline(never)]
    fn push_function(&mut self, first_line: u32) -> Result<()> {
        if self.function.children.len() >= SYNTAX.max_children {
            return Err(self.table_full(
                "functions",
                SYNTAX.max_children,
                "constant table overflow",
            ));
        }
        let inner = OpenFunction {
            first_line,
            first_pc: self.pc(),
            first_jump: self.jumps.len(),
            first_constant: self.constants.len(),
            first_variable: self.variables.len(),
            scope_end: self.variables.len(),
            first_local: self.locals.len(),
            first_block: self.blocks.len(),
            ..OpenFunction::new(self.memory)
        };
        self.enclosing.push(replace(&mut self.function, inner))?;
        self.open_block(false)
    }

    fn parameters(&mut self) -> Result<()> {
        let mut is_vararg = false;
        let mut has_more = self.lexer.token != Token::CloseParen;
        while has_more {
            is_vararg = self.accept(Token::Ellipsis)?;
            if !is_vararg {
                if self.lexer.token != Token::Name {
                    return Err(self.syntax_error(&"<name> or '...' expected"));
                }
                let name = self.name()?;
                self.declare(name)?;
            }
            has_more = !is_vararg && self.accept(Token::Comma)?;
        }
        let count = self.variables.len() - self.function.first_variable;
        let has_vararg_local = is_vararg && self.declare_vararg_local()?;
        self.bring_into_scope(count)?;
        self.take_registers(count)?;
        self.function.parameters = count as u8;
        if is_vararg { self.start_varargs(has_vararg_local) } else { Ok(()) }
    }

    #[inline(never)]
    fn close_function(&mut self, closure: &mut Value) -> Result<()> {
        let last_line = self.lexer.line;
        self.expect_closer(Token::End, Token::Function, self.function.first_line)?;
        let function = self.finish_function(last_line)?;
        if let Some(outer) = self.enclosing.pop() {
            self.function = outer;
        }
        self.function.children.push(function)?;
        *closure = Value::Closure { line: self.lexer.last_line };
        // Only Lua 5.1 builds a closure straight in the local that it is assigned to.
        if since(Lua52) { self.compute_now(closure) } else { self.report_overlong_jump() }
    }

    /// Makes a closure of the function that was parsed last.
    pub fn emit_closure(&mut self, to: u8, line: u32) -> Result<()> {
        let child = self.function.children.len() - 1;
        self.emit_on(line, Instruction::abx(Opcode::Closure, to, child as u32))?;
        if Opcode::Capture.exists() {
            for index in 0..self.function.children[child].upvalues.len() {
                let Upvalue { index, in_stack, .. } = self.function.children[child].upvalues[index];
                self.emit_on(line, Instruction::abc(Opcode::Capture, 0, index, in_stack.into()))?;
            }
        }
        Ok(())
    }

    #[inline(never)]
    pub fn finish_function(&mut self, last_line: u32) -> Result<Function<'m>> {
        let block = *self.block();
        // In Lua 5.1 the outermost locals are no longer live at the final return.
        if before(Lua52) {
            self.end_scope(&block);
        }
        self.emit_return(self.function.local_registers, Some(0))?;
        if since(Lua55) {
            self.settle_gotos(&block)?;
        }
        self.end_scope(&block);
        self.blocks.pop();
        self.hide_labels(&block);
        self.refuse_waiting_gotos(&block)?;
        self.link_jumps()?;
        if SYNTAX.has_named_varargs && self.function.varargs == Varargs::InTable {
            self.read_varargs_from_table();
        }
        if self.function.needs_closing && !IS_LEGACY {
            self.make_returns_close();
        }
        if ARE_LISTED_ONCE && !self.enclosing.is_empty() {
            self.restore_constant_indices()?;
        }

        let (open, is_main) = (&mut self.function, self.enclosing.is_empty());
        let first_pc = open.first_pc as usize;
        let first_forced = self.forced_anchors.partition_point(|&pc| pc < open.first_pc);
        let forced = self.forced_anchors[first_forced..].iter().map(|&pc| pc as usize - first_pc);
        let function = Function {
            source: None,
            first_line: open.first_line,
            last_line,
            parameters: open.parameters,
            varargs: open.varargs,
            nil_registers: open.nil_registers,
            frame_size: open.frame_size,
            code: split_off(&mut self.code, first_pc, is_main)?,
            constants: split_off(&mut self.constants, open.first_constant, is_main)?,
            upvalues: replace(&mut open.upvalues, Vector::new(self.memory)),
            children: replace(&mut open.children, Vector::new(self.memory)),
            locals: split_off(&mut self.locals, open.first_local, is_main)?,
            lines: Lines::encode(
                self.memory,
                open.first_line,
                self.lines[first_pc..].iter().copied(),
                forced,
            )?,
            stored_at: StoredAt::NOWHERE,
        };
        self.lines.truncate(first_pc);
        self.forced_anchors.truncate(first_forced);
        Ok(function)
    }
}
