//! Variables, upvalues and blocks.
//!
//! A name leads straight to the innermost variable that bears it, and each variable remembers the
//! one that it shadows.

use super::errors::Piece;
use super::function::OpenFunction;
use super::gotos::Scope;
use super::value::{Place, Value};
use super::{Compiler, Link, Result, SYNTAX};
use crate::bytecode::{
    Constant, ENCODING, Local, Opcode, StringId, Upvalue, Varargs, VariableKind,
};
use crate::dialect::{DIALECT, Lua52, Lua55, before, since};

/// How many of a function's variables may be in scope at once. Lua 5.5 counts only those in registers.
const MAX_VARIABLES: usize = 200;

/// How many locals a function may have in all, and in Lua 5.5 how many variables may be declared at once.
const MAX_LOCALS: usize = i16::MAX as usize;

#[derive(Clone, Copy)]
pub struct Variable {
    pub name: StringId,
    pub attribute: VariableKind,
    /// This and the rest are set when it comes into scope.
    storage: Storage,
    /// The number of the first goto in its scope.
    pub first_goto: u32,
    shadowed: Link,
    /// Its block's index in the compiler's stack of them.
    block: u32,
}

#[derive(Clone, Copy)]
enum Storage {
    /// `local` is the index of its debug information.
    Register { register: u8, local: u32 },
    /// It stands for this literal.
    Folded(Constant),
    /// It only declares its name to be that of a global.
    Global,
}

/// Each `first_` field is where the block's own items of that kind start.
#[derive(Clone, Copy)]
pub struct Block {
    pub first_variable: usize,
    pub first_register: u8,
    pub first_label: usize,
    pub first_goto: usize,
    pub is_loop: bool,
    /// One of its variables is captured or to be closed.
    pub needs_closing: bool,
    /// No to-be-closed variable is in scope.
    pub allows_tail_calls: bool,
}

impl Block {
    /// What is in scope just before it, and just after.
    pub fn outer_scope(&self) -> Scope {
        Scope { variables: self.first_variable, local_registers: self.first_register }
    }
}

impl<'m> Compiler<'m, '_> {
    /// The innermost block.
    pub fn block(&mut self) -> &mut Block {
        let innermost = self.blocks.len() - 1;
        &mut self.blocks[innermost]
    }

    /// Adds a variable that is not yet in scope.
    pub fn declare(&mut self, name: StringId) -> Result<()> {
        self.declare_as(name, VariableKind::Plain)
    }

    pub fn declare_as(&mut self, name: StringId, attribute: VariableKind) -> Result<()> {
        if before(Lua55) && self.variables.len() - self.function.first_variable >= MAX_VARIABLES {
            return Err(self.too_many("local variables", MAX_VARIABLES, self.function.first_line));
        }
        if since(Lua55) && self.variables.len() >= MAX_LOCALS {
            return Err(self.table_full("variable declarations", MAX_LOCALS, ""));
        }
        Ok(self.variables.push(Variable {
            name,
            attribute,
            storage: Storage::Folded(Constant::Nil),
            first_goto: 0,
            shadowed: Link::default(),
            block: 0,
        })?)
    }

    /// Declares a variable that the source does not name.
    pub fn declare_hidden(&mut self, name: &str) -> Result<()> {
        let name = self.lexer.intern(name)?;
        self.declare(name)
    }

    /// Brings the next `count` declared variables into scope, in the next registers.
    pub fn bring_into_scope(&mut self, count: usize) -> Result<()> {
        for _ in 0..count {
            let local = self.locals.len();
            if local - self.function.first_local >= MAX_LOCALS {
                return Err(self.table_full(
                    "local variables",
                    MAX_LOCALS,
                    "too many local variables",
                ));
            }
            let register = self.function.local_registers;
            if since(Lua55) && usize::from(register) == MAX_VARIABLES {
                let first_line = self.function.first_line;
                return Err(self.too_many("local variables", MAX_VARIABLES, first_line));
            }
            self.function.local_registers += 1;
            let name = self.bind_next(Storage::Register { register, local: local as u32 });
            let start_pc = self.pc() - self.function.first_pc;
            self.locals.push(Local { name, start_pc, end_pc: 0 })?;
        }
        Ok(())
    }

    /// Brings the next declared variable into scope, standing for `literal`.
    pub fn bring_folded_into_scope(&mut self, literal: Constant) {
        self.bind_next(Storage::Folded(literal));
    }

    /// Brings all declared variables into scope, as globals.
    pub fn bring_globals_into_scope(&mut self) {
        while self.function.scope_end < self.variables.len() {
            self.bind_next(Storage::Global);
            self.globals.declarations += 1;
        }
    }

    /// Has the name of the next declared variable lead to it, and returns that name.
    #[inline]
    fn bind_next(&mut self, storage: Storage) -> StringId {
        let index = self.function.scope_end;
        self.function.scope_end += 1;
        let variable = &mut self.variables[index];
        let latest = &mut self.lexer.uses(variable.name).variable;
        variable.shadowed = core::mem::replace(latest, Link::to(index));
        variable.storage = storage;
        variable.first_goto = self.gotos.next_number() as u32;
        variable.block = self.blocks.len() as u32 - 1;
        variable.name
    }

    /// The literal that a folded variable stands for.
    pub fn folded(&self, variable: u32) -> Constant {
        match self.variables[variable as usize].storage {
            Storage::Folded(literal) => literal,
            _ => unreachable!("the variable is not folded"),
        }
    }

    /// Has the debug information show the last local as live only from here.
    pub fn show_last_local_from_here(&mut self) {
        let start_pc = self.pc() - self.function.first_pc;
        if let Some(local) = self.locals.last_mut() {
            local.start_pc = start_pc;
        }
    }

    /// Takes the variables of `block` out of scope.
    pub fn end_scope(&mut self, block: &Block) {
        let end_pc = self.pc() - self.function.first_pc;
        for variable in self.variables[block.first_variable..].iter().rev() {
            self.lexer.uses(variable.name).variable = variable.shadowed;
            match variable.storage {
                Storage::Register { local, .. } => self.locals[local as usize].end_pc = end_pc,
                Storage::Global if SYNTAX.has_global_declarations => self.globals.declarations -= 1,
                _ => {}
            }
        }
        self.variables.truncate(block.first_variable);
        self.function.scope_end = block.first_variable;
        self.function.local_registers = block.first_register;
        self.free_from(block.first_register);
    }

    /// Records that the current block has a to-be-closed variable.
    pub fn add_to_be_closed(&mut self) {
        self.function.needs_closing = true;
        let block = self.block();
        (block.needs_closing, block.allows_tail_calls) = (true, false);
    }

    #[inline(never)]
    pub fn open_block(&mut self, is_loop: bool) -> Result<()> {
        let own_blocks = &self.blocks[self.function.first_block..];
        Ok(self.blocks.push(Block {
            first_variable: self.function.scope_end,
            first_register: self.function.local_registers,
            first_label: self.gotos.label_count(),
            first_goto: self.gotos.next_number(),
            is_loop,
            needs_closing: false,
            allows_tail_calls: own_blocks.last().is_none_or(|block| block.allows_tail_calls),
        })?)
    }

    /// Ends any block but a function's outermost.
    #[inline(never)]
    pub fn close_block(&mut self) -> Result<()> {
        let block = *self.block();
        if since(Lua55) {
            return self.close_block_and_settle_gotos(&block);
        }
        if block.needs_closing && SYNTAX.has_goto {
            self.close_on_jumps_out(&block)?;
        }
        self.end_scope(&block);
        let breaks_need_closing = block.is_loop && self.land_breaks(&block)?;
        if !ENCODING.jumps_close && (block.needs_closing || breaks_need_closing) {
            self.emit_abc(Opcode::Close, block.first_register, 0, 0)?;
        }
        // Lua 5.1 takes the end of any block for a place where a `break` may land.
        if before(Lua52) {
            self.mark_jump_target();
        }
        self.blocks.pop();
        self.hide_labels(&block);
        if self.gotos.next_number() > block.first_goto { self.review_gotos(&block) } else { Ok(()) }
    }

    /// Has the jumps that leave `block` close its variables. Where only jumps can close, its end
    /// gets a jump to the next instruction.
    #[inline(never)]
    fn close_on_jumps_out(&mut self, block: &Block) -> Result<()> {
        let mut own = self.variables[block.first_variable..].iter();
        if let Some(first) = own.find(|it| matches!(it.storage, Storage::Register { .. })) {
            self.close_on_gotos(first.first_goto as usize, block.first_register);
        }
        if ENCODING.jumps_close {
            let next = self.jump()?;
            self.close_on_the_way(next, block.first_register);
            self.land(next)?;
        }
        Ok(())
    }

    /// What `name` refers to.
    #[inline(never)]
    pub fn variable(&mut self, name: StringId, result: &mut Value) -> Result<()> {
        *result = Value::Variable(match self.resolve(name)? {
            Some(place) => place,
            None if DIALECT.has_environments => Place::Global(self.string_constant(name)?),
            None => return self.global(name, result),
        });
        Ok(())
    }

    /// The variable called `name`, unless it is a global.
    #[inline(always)]
    pub fn resolve(&mut self, name: StringId) -> Result<Option<Place>> {
        let declared = self.lexer.uses(name).variable.at_least(0);
        if let Some(index) = declared {
            let variable = index as u32;
            match self.variables[index].storage {
                Storage::Register { register, .. } if index >= self.function.first_variable => {
                    let is_varargs = SYNTAX.has_named_varargs
                        && self.variables[index].attribute == VariableKind::Varargs;
                    return Ok(Some(match is_varargs {
                        true => Place::Varargs { variable },
                        false => Place::Local { register, variable },
                    }));
                }
                Storage::Global => return Ok(None),
                Storage::Register { .. } => {}
                Storage::Folded(_) => return Ok(Some(Place::Folded { variable })),
            }
        } else if DIALECT.has_environments || name != self.globals.environment {
            return Ok(None);
        }
        let index = match self.function.find_upvalue(name) {
            Some(index) => index,
            None => self.capture(name, declared)?,
        };
        Ok(Some(Place::Upvalue(index)))
    }

    /// The open function at `level`, counting from the main one.
    fn function_at(&mut self, level: usize) -> &mut OpenFunction<'m> {
        self.enclosing.get_mut(level).unwrap_or(&mut self.function)
    }

    /// Threads a new upvalue from the nearest function that has `name` down to the current one.
    /// Without a `variable` it is the main function's `_ENV`.
    #[inline(never)]
    fn capture(&mut self, name: StringId, variable: Option<usize>) -> Result<u8> {
        let mut level = self.enclosing.len();
        let mut upvalue = loop {
            level -= 1;
            let function = &mut self.enclosing[level];
            let owned = variable.filter(|&index| index >= function.first_variable);
            if let Some(&Variable {
                storage: Storage::Register { register, .. },
                attribute,
                block,
                ..
            }) = owned.map(|index| &self.variables[index])
            {
                function.needs_closing = true;
                if attribute == VariableKind::Varargs {
                    function.varargs = Varargs::InTable;
                }
                self.blocks[block as usize].needs_closing = true;
                break Upvalue {
                    name: Some(name),
                    in_stack: true,
                    index: register,
                    kind: attribute,
                };
            }
            if let Some(index) = function.find_upvalue(name) {
                break Upvalue { in_stack: false, index, ..function.upvalues[usize::from(index)] };
            }
        };
        for level in level + 1..=self.enclosing.len() {
            let function = self.function_at(level);
            let (index, first_line) = (function.upvalues.len(), function.first_line);
            if index >= SYNTAX.max_upvalues {
                return Err(self.too_many("upvalues", SYNTAX.max_upvalues, first_line));
            }
            function.upvalues.push(upvalue)?;
            (upvalue.in_stack, upvalue.index) = (false, index as u8);
        }
        Ok(upvalue.index)
    }

    /// Refuses an assignment to a variable with an attribute.
    pub fn check_writable(&mut self, target: Place) -> Result<()> {
        let (name, attribute) = match target {
            _ if !SYNTAX.has_attributes => return Ok(()),
            Place::ConstantGlobal { name, .. } => (Some(name), VariableKind::Constant),
            Place::Local { variable, .. }
            | Place::Folded { variable }
            | Place::Varargs { variable } => {
                let variable = &self.variables[variable as usize];
                (Some(variable.name), variable.attribute)
            }
            Place::Upvalue(index) => {
                let upvalue = self.function.upvalues[usize::from(index)];
                (upvalue.name, upvalue.kind)
            }
            _ => return Ok(()),
        };
        match name.filter(|_| attribute != VariableKind::Plain) {
            None => Ok(()),
            Some(name) => Err(self.name_error(&[
                Piece::Text("attempt to assign to const variable '"),
                Piece::Name(name),
                Piece::Text("'"),
            ])),
        }
    }
}
