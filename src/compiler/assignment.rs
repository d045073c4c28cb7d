//! Statements that give values to variables, and calls as statements.

use super::errors::Piece;
use super::token::Token;
use super::value::{Key, Place, Table, Value};
use super::{Compiler, Result, SYNTAX};
use crate::bytecode::{Opcode, VariableKind};
use crate::dialect::{Lua52, Lua55, before, since};

impl Compiler<'_, '_> {
    /// Ends a list of `given` expressions, all pushed but the `last`, so that it leaves `wanted`
    /// values in consecutive registers.
    pub fn finish_list(&mut self, last: &Value, given: usize, wanted: usize) -> Result<()> {
        let (missing, surplus) = (wanted.saturating_sub(given), given.saturating_sub(wanted));
        if last.has_many_values() {
            self.check_results(1 + missing)?;
            self.spread(last, Some(if surplus > 0 { 0 } else { 1 + missing as u8 }))?;
            self.take_registers(missing)?;
        } else {
            // 5.5's frame has room for the nils even while the table and the key of an element are held.
            if since(Lua55)
                && let Value::Variable(Place::Element { table, key }) = *last
                && let (Table::Register(table), Key::Register(key)) = (table, key)
                && table.min(key) >= self.function.free_register
            {
                self.require_registers(2 + missing)?;
            }
            self.push(last)?;
            self.push_nils(missing)?;
        }
        self.free_from(self.function.free_register - surplus as u8);
        Ok(())
    }

    /// Before Lua 5.5, other limits keep the results of one call within what its instruction can say.
    fn check_results(&mut self, count: usize) -> Result<()> {
        if before(Lua55) {
            return Ok(());
        }
        self.require_registers(count)?;
        self.check_count_field(count, "multiple results")
    }

    fn push_nils(&mut self, count: usize) -> Result<()> {
        if count == 0 {
            return Ok(());
        }
        let first = self.take_registers(count)?;
        self.load_nils(first, count as u8)
    }

    /// What follows `local`, unless it is a function.
    #[inline(never)]
    pub fn local_statement(&mut self) -> Result<()> {
        let (mut count, mut to_close) = (0, None);
        let plain = VariableKind::Plain;
        let shared = if since(Lua55) { self.attribute(plain)? } else { plain };
        let last_attribute = loop {
            let name = self.name()?;
            self.declare(name)?;
            let attribute = self.attribute(shared)?;
            self.variables[self.function.scope_end + count].attribute = attribute;
            if attribute == VariableKind::ToClose && to_close.replace(count as u8).is_some() {
                let problem = "multiple to-be-closed variables in local list";
                return Err(self.name_error(&[Piece::Text(problem)]));
            }
            count += 1;
            if !self.accept(Token::Comma)? {
                break attribute;
            }
        };
        let first = self.function.local_registers;
        if self.accept(Token::Assign)? {
            let mut last = Value::NIL;
            let given = self.expression_list(&mut last)?;
            let may_fold = last_attribute == VariableKind::Constant && given == count;
            self.initialise_locals(&last, given, count, may_fold)?;
        } else {
            self.push_nils(count)?;
            self.bring_into_scope(count)?;
        }
        if let Some(position) = to_close {
            self.add_to_be_closed();
            self.emit_abc(Opcode::MarkToClose, first + position, 0, 0)?;
        }
        Ok(())
    }

    /// Gives `count` declared locals the values of a list. If it `may_fold`, the last one stands for
    /// its value where that is a literal.
    #[inline(never)]
    fn initialise_locals(
        &mut self,
        last: &Value,
        given: usize,
        count: usize,
        may_fold: bool,
    ) -> Result<()> {
        let literal = match *last {
            Value::Literal(literal) if may_fold => literal,
            Value::Variable(Place::Folded { variable }) if may_fold => self.folded(variable),
            _ => {
                self.finish_list(last, given, count)?;
                return self.bring_into_scope(count);
            }
        };
        self.bring_into_scope(count - 1)?;
        self.bring_folded_into_scope(literal);
        Ok(())
    }

    /// The attribute that follows, if there is one.
    pub fn attribute(&mut self, otherwise: VariableKind) -> Result<VariableKind> {
        if !SYNTAX.has_attributes || !self.accept(Token::Less)? {
            return Ok(otherwise);
        }
        let name = self.name()?;
        self.expect(Token::Greater)?;
        match self.lexer.strings.get(name) {
            b"const" => Ok(VariableKind::Constant),
            b"close" => Ok(VariableKind::ToClose),
            _ => Err(self.name_error(&[
                Piece::Text("unknown attribute '"),
                Piece::Name(name),
                Piece::Text("'"),
            ])),
        }
    }

    /// What follows `local function`.
    #[inline(never)]
    pub fn local_function(&mut self) -> Result<()> {
        let name = self.name()?;
        self.declare(name)?;
        self.bring_into_scope(1)?;
        let mut closure = Value::NIL;
        self.function_body(&mut closure, false, self.lexer.line)?;
        self.push(&closure)?;
        self.show_last_local_from_here();
        Ok(())
    }

    /// `function a.b:c() end`
    #[inline(never)]
    pub fn function_statement(&mut self, line: u32) -> Result<()> {
        self.lexer.advance()?;
        let name = self.name()?;
        let mut value = Value::NIL;
        self.variable(name, &mut value)?;
        while self.lexer.token == Token::Dot {
            self.field(&mut value)?;
        }
        let is_method = self.lexer.token == Token::Colon;
        if is_method {
            self.field(&mut value)?;
        }
        let target = self.hold_target(&value)?;
        // When the target is checked shows in the line of the error.
        if since(Lua55) {
            self.check_writable(target)?;
        }
        self.function_body(&mut value, is_method, line)?;
        self.check_writable(target)?;
        self.store(&value, target)?;
        self.backdate_last(line)
    }

    /// A call or an assignment.
    #[inline(never)]
    pub fn expression_statement(&mut self) -> Result<()> {
        let mut first = Value::NIL;
        self.suffixed(&mut first)?;
        let is_call = matches!(first, Value::Call { .. });
        // Lua 5.1 decides by the expression and later versions by the next token, so the two
        // word their errors differently.
        let assigns = match self.lexer.token {
            _ if before(Lua52) => !is_call,
            token => matches!(token, Token::Assign | Token::Comma),
        };
        match (assigns, is_call) {
            (true, _) => self.assignment(&mut first),
            (false, true) => self.spread(&first, Some(0)),
            (false, false) => Err(self.syntax_error(&"syntax error")),
        }
    }

    /// The rest of an assignment whose first target is `value`.
    fn assignment(&mut self, value: &mut Value) -> Result<()> {
        let (first_target, depth) = (self.targets.len(), self.depth);
        let mut last_target = self.hold_target(value)?;
        self.check_writable(last_target)?;
        while self.accept(Token::Comma)? {
            self.targets.push(last_target)?;
            self.suffixed(value)?;
            self.copy_if_earlier_targets_use(first_target, value)?;
            self.count_target(self.targets.len() - first_target)?;
            last_target = self.hold_target(value)?;
            self.check_writable(last_target)?;
        }
        let count = self.targets.len() - first_target + 1;
        self.expect(Token::Assign)?;
        let given = self.expression_list(value)?;
        if given == count {
            self.store(value, last_target)?;
        } else {
            self.finish_list(value, given, count)?;
            self.pop_into(last_target)?;
        }
        for index in (first_target..self.targets.len()).rev() {
            self.pop_into(self.targets[index])?;
        }
        self.targets.truncate(first_target);
        self.depth = depth;
        Ok(())
    }

    /// Assigns the value in the highest register that is taken, and frees that.
    #[inline(never)]
    pub fn pop_into(&mut self, target: Place) -> Result<()> {
        let top = self.function.free_register - 1;
        self.free_from(top);
        self.store(&Value::Register(top), target)
    }

    /// The place that `value` names, kept safe while the rest of the statement is parsed.
    fn hold_target(&mut self, value: &Value) -> Result<Place> {
        let Value::Variable(place) = *value else { return Err(self.syntax_error(&"syntax error")) };
        self.hold_place(place);
        Ok(place)
    }

    /// Targets are assigned from right to left. If an earlier one indexes with the variable
    /// `assigned`, it is given a copy of the old value.
    #[inline(never)]
    fn copy_if_earlier_targets_use(&mut self, first_target: usize, assigned: &Value) -> Result<()> {
        let (as_table, as_key) = match *assigned {
            Value::Variable(Place::Local { register, .. }) => {
                (Table::Register(register), Some(Key::Register(register)))
            }
            Value::Variable(Place::Upvalue(index)) => (Table::Upvalue(index), None),
            _ => return Ok(()),
        };
        let copy = self.function.free_register;
        let mut is_used = false;
        for target in &mut self.targets[first_target..] {
            let Place::Element { table, key } = target else { continue };
            if *table == as_table {
                (*table, is_used) = (Table::Register(copy), true);
            }
            if Some(*key) == as_key {
                (*key, is_used) = (Key::Register(copy), true);
            }
        }
        if is_used { self.push(assigned).map(drop) } else { Ok(()) }
    }
}
