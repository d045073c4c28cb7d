//! Table constructors.
//!
//! List items wait in the registers above the table until a batch is full. Other fields are stored
//! one by one. The table's size is filled in at the end, so nothing is kept for each item.

use super::token::Token;
use super::value::{Table, Value};
use super::{Compiler, Pc, Result};
use crate::bytecode::{Instruction, TableSize};
use crate::dialect::{Lua55, since};

/// Nils take few instructions, so the limit on code does not bound the number of list items.
const MAX_ITEMS: u32 = i32::MAX as u32 / if since(Lua55) { 2 } else { 1 };

/// A constructor whose end has not been reached.
struct OpenTable {
    /// Where its `NewTable` is.
    pc: Pc,
    line: u32,
    register: u8,
    /// The list items and other fields that have been parsed.
    size: TableSize,
}

impl Compiler<'_, '_> {
    /// `{ ... }`. Each list item passes through `value`, which ends up as the table.
    #[inline(never)]
    pub fn constructor(&mut self, value: &mut Value) -> Result<()> {
        let mut table = self.open_table()?;
        let mut ends_with_item = false;
        while self.lexer.token != Token::CloseBrace {
            let is_item = match self.lexer.token {
                Token::Name => self.lexer.look_ahead()? != Token::Assign,
                token => token != Token::OpenBracket,
            };
            if !is_item {
                self.keyed_field(table.register, value)?;
                table.size.hash += 1;
            } else if table.size.array < MAX_ITEMS {
                self.expression(value)?;
                table.size.array += 1;
            } else {
                let line = self.function.first_line;
                return Err(self.too_many("items in a constructor", MAX_ITEMS as usize, line));
            }
            let has_separator = self.accept(Token::Comma)? || self.accept(Token::Semicolon)?;
            if !has_separator || self.lexer.token == Token::CloseBrace {
                ends_with_item = is_item;
                break;
            }
            if is_item {
                self.push_item(&table, value)?;
            }
        }
        self.close_table(&table, ends_with_item, value)
    }

    #[inline(never)]
    fn open_table(&mut self) -> Result<OpenTable> {
        let (pc, line, size) = (self.pc(), self.lexer.line, TableSize { array: 0, hash: 0 });
        self.emit_extended(Instruction::new_table(0, size))?;
        let register = self.take_registers(1)?;
        self.expect(Token::OpenBrace)?;
        Ok(OpenTable { pc, line, register, size })
    }

    /// How many list items are in registers.
    fn waiting_items(&self, table: &OpenTable) -> u8 {
        self.function.free_register - table.register - 1
    }

    #[inline(never)]
    fn push_item(&mut self, table: &OpenTable, item: &Value) -> Result<()> {
        self.push(item)?;
        if self.waiting_items(table) == Instruction::list_batch(u8::MAX - 1 - table.register) {
            self.store_items(table, false)
        } else {
            Ok(())
        }
    }

    /// Stores the waiting items. If `is_open`, the last of them runs up to the open top.
    fn store_items(&mut self, table: &OpenTable, is_open: bool) -> Result<()> {
        let waiting = self.waiting_items(table);
        let (count, stored) =
            (if is_open { 0 } else { waiting }, table.size.array - u32::from(waiting));
        self.free_from(table.register + 1);
        self.emit_extended(Instruction::set_list(table.register, count, stored))
    }

    /// Ends a constructor, whose last item is `value` if it `ends_with_item`.
    #[inline(never)]
    fn close_table(
        &mut self,
        table: &OpenTable,
        ends_with_item: bool,
        value: &mut Value,
    ) -> Result<()> {
        self.expect_closer(Token::CloseBrace, Token::OpenBrace, table.line)?;
        let is_open = ends_with_item && value.has_many_values();
        if is_open {
            self.spread(value, None)?;
        } else if ends_with_item {
            self.push(value)?;
        }
        if self.waiting_items(table) > 0 {
            self.store_items(table, is_open)?;
        }
        let size = TableSize { array: table.size.array - u32::from(is_open), ..table.size };
        let (instruction, extra) = Instruction::new_table(table.register, size);
        *self.at(table.pc) = instruction;
        if let Some(extra) = extra {
            *self.at(table.pc + 1) = extra;
        }
        *value = Value::Register(table.register);
        self.free_from(table.register);
        Ok(())
    }

    /// `name = value` or `[key] = value`, for the table in register `table`.
    #[inline(never)]
    fn keyed_field(&mut self, table: u8, scratch: &mut Value) -> Result<()> {
        let (table, base) = (Table::Register(table), self.function.free_register);
        let place = if self.lexer.token == Token::Name {
            let name = self.name()?;
            self.expect(Token::Assign)?;
            self.named_element(table, name)?
        } else {
            self.bracketed_key(scratch)?;
            self.expect(Token::Assign)?;
            self.element(table, scratch)?
        };
        self.expression(scratch)?;
        self.store(scratch, place)?;
        self.free_from(base);
        Ok(())
    }
}
