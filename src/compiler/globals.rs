//! Names that are no locals, and the declarations that Lua 5.5 has for them.
//!
//! A declaration is a variable with no register, so it shadows and is shadowed like any other.
//! `global *` is one with the name `*`.

use super::errors::Piece::{Name, Text};
use super::lexer::Lexer;
use super::token::Token;
use super::value::{Place, Value};
use super::{Compiler, Result, SYNTAX};
use crate::bytecode::{Instruction, StringId, VariableKind};

/// The names that matter to globals, in the dialects that have them.
pub struct Globals {
    /// `_ENV`
    pub environment: StringId,
    /// `global`, which is not reserved.
    keyword: StringId,
    /// `*`
    any_name: StringId,
    /// How many declarations are in scope. While there is one, an undeclared name is an error.
    pub declarations: usize,
}

impl Globals {
    pub const BLANK: Self = Self {
        environment: StringId(0),
        keyword: StringId(0),
        any_name: StringId(0),
        declarations: 0,
    };

    pub fn new(lexer: &mut Lexer) -> Result<Self> {
        let mut globals = Self { environment: lexer.intern("_ENV")?, ..Self::BLANK };
        if SYNTAX.has_global_declarations {
            (globals.keyword, globals.any_name) = (lexer.intern("global")?, lexer.intern("*")?);
        }
        Ok(globals)
    }
}

impl Compiler<'_, '_> {
    /// The global `name`, which no local hides.
    #[inline(never)]
    pub fn global(&mut self, name: StringId, result: &mut Value) -> Result<()> {
        let is_constant = SYNTAX.has_global_declarations
            && self.globals.declarations > 0
            && self.declared_attribute(name)? == VariableKind::Constant;
        *result = Value::Variable(match self.environment_element(name)? {
            Place::Element { table, key } if is_constant => {
                Place::ConstantGlobal { table, key, name }
            }
            place => place,
        });
        Ok(())
    }

    /// The attribute in the declaration of `name`, or else in that of all names.
    fn declared_attribute(&mut self, name: StringId) -> Result<VariableKind> {
        let [own, any] =
            [name, self.globals.any_name].map(|name| self.lexer.uses(name).variable.at_least(0));
        match own.or(any) {
            Some(index) => Ok(self.variables[index].attribute),
            None => Err(self.name_error(&[Text("variable '"), Name(name), Text("' not declared")])),
        }
    }

    /// `_ENV.name`
    #[inline(always)]
    fn environment_element(&mut self, name: StringId) -> Result<Place> {
        let base = self.function.free_register;
        let Some(environment) = self.resolve(self.globals.environment)? else {
            let problem = Text("_ENV is global when accessing variable '");
            return Err(self.name_error(&[problem, Name(name), Text("'")]));
        };
        let table = self.hold_table(&Value::Variable(environment))?;
        let place = self.named_element(table, name)?;
        self.free_from(base);
        Ok(place)
    }

    /// Whether the statement that starts with the current token, a name, is a declaration.
    #[inline]
    pub fn starts_global_statement(&mut self) -> Result<bool> {
        use Token::{Function, Less, Name, Star};
        Ok(SYNTAX.has_global_declarations
            && self.lexer.string == self.globals.keyword
            && matches!(self.lexer.look_ahead()?, Less | Name | Star | Function))
    }

    #[inline(never)]
    pub fn global_statement(&mut self, line: u32) -> Result<()> {
        self.lexer.advance()?;
        if self.accept(Token::Function)? {
            return self.global_function(line);
        }
        let shared = self.global_attribute(VariableKind::Plain)?;
        if self.accept(Token::Star)? {
            self.declare_as(self.globals.any_name, shared)?;
        } else {
            self.global_names(shared)?;
        }
        self.bring_globals_into_scope();
        Ok(())
    }

    fn global_attribute(&mut self, otherwise: VariableKind) -> Result<VariableKind> {
        match self.attribute(otherwise)? {
            VariableKind::ToClose => {
                Err(self.name_error(&[Text("global variables cannot be to-be-closed")]))
            }
            attribute => Ok(attribute),
        }
    }

    /// A list of names with any values. The names are not in scope in those.
    fn global_names(&mut self, shared: VariableKind) -> Result<()> {
        loop {
            let name = self.name()?;
            let attribute = self.global_attribute(shared)?;
            self.declare_as(name, attribute)?;
            if !self.accept(Token::Comma)? {
                break;
            }
        }
        if !self.accept(Token::Assign)? {
            return Ok(());
        }
        let declared = self.function.scope_end..self.variables.len();
        let (first_target, line, depth) = (self.targets.len(), self.lexer.line, self.depth);
        for index in declared.clone() {
            let target = self.hold_global(self.variables[index].name)?;
            self.targets.push(target)?;
            self.descend()?;
        }
        let mut last = Value::NIL;
        let given = self.expression_list(&mut last)?;
        self.finish_list(&last, given, declared.len())?;
        for (position, index) in declared.enumerate().rev() {
            self.define(self.variables[index].name, self.targets[first_target + position], line)?;
        }
        self.targets.truncate(first_target);
        self.depth = depth;
        Ok(())
    }

    /// What follows `global function`.
    fn global_function(&mut self, line: u32) -> Result<()> {
        let name = self.name()?;
        self.declare(name)?;
        self.bring_globals_into_scope();
        let (target, mut closure) = (self.hold_global(name)?, Value::NIL);
        self.function_body(&mut closure, false, self.lexer.line)?;
        self.push(&closure)?;
        self.define(name, target, line)?;
        self.backdate_last(line)
    }

    #[inline(never)]
    fn hold_global(&mut self, name: StringId) -> Result<Place> {
        self.environment_element(name).inspect(|&place| self.hold_place(place))
    }

    /// Gives the value in the highest register to the global `name` at `target`, which must have none.
    #[inline(never)]
    fn define(&mut self, name: StringId, target: Place, line: u32) -> Result<()> {
        let place = self.environment_element(name)?;
        let present = self.hold_briefly(&Value::Variable(place))?;
        self.backdate_last(line)?;
        let index = self.string_constant(name)?;
        self.emit(Instruction::require_undefined(present, index))?;
        self.backdate_last(line)?;
        self.pop_into(target)
    }
}
