//! `goto`, `break` and the labels of the source.
//!
//! Gotos that have to wait for their label are numbered in the order of the source, and each block
//! and each variable records how many came before it. Every question of scope is then a comparison
//! of those numbers: a goto lies inside the blocks and the scopes that began before it, and would
//! jump into the scope of any variable that began after it.
//!
//! A name leads to its latest visible label and to the chain of gotos that wait for it, so a label
//! looks at no other gotos. A `break` waits for the end of a loop under the name `break`.
//!
//! Lua 5.5 has the same labels, but resolves its gotos as in [`late_gotos`](super::late_gotos).

use super::errors::Piece::{Line, Name, Text};
use super::jumps::Label;
use super::scope::Block;
use super::token::Token;
use super::{Compiler, Link, Pc, Result, SYNTAX, Stop};
use crate::bytecode::{ENCODING, Opcode, StringId};
use crate::dialect::{Lua54, Lua55, before, since};
use crate::memory::{Memory, Vector};

/// How many labels may be visible, and how many gotos may wait, at once.
const MAX_ENTRIES: usize = i16::MAX as usize;

pub struct Gotos<'m> {
    /// The labels that are in scope.
    pub labels: Vector<'m, NamedLabel>,
    /// The gotos that have had to wait. One's index is its number.
    pub numbered: Vector<'m, Goto>,
    /// How many of those still wait.
    pub waiting: usize,
}

/// What is in scope at some point.
#[derive(Clone, Copy)]
pub struct Scope {
    /// The variables below this in the compiler's stack of them.
    pub variables: usize,
    /// The registers below this hold the locals among them.
    pub local_registers: u8,
}

#[derive(Clone, Copy)]
pub struct NamedLabel {
    name: StringId,
    line: u32,
    pub pc: Pc,
    pub scope: Scope,
    shadowed: Link,
}

#[derive(Clone, Copy)]
pub struct Goto {
    pub name: StringId,
    pub line: u32,
    /// Where its jumps go, or `None` once that has been placed.
    pub target: Option<Label>,
    pub scope: Scope,
    /// It leaves variables that its label must close, where jumps cannot.
    pub needs_closing: bool,
    /// The goto before it that waits for the same name.
    pub previous: Link,
}

/// The gotos that a label has ended the wait of.
struct Arrivals {
    /// The number of the earliest.
    earliest: Option<usize>,
    need_closing: bool,
}

impl<'m> Gotos<'m> {
    pub fn new(memory: &'m Memory) -> Self {
        Self { labels: Vector::new(memory), numbered: Vector::new(memory), waiting: 0 }
    }

    pub fn label_count(&self) -> usize {
        self.labels.len()
    }

    /// The number that the next goto to wait will get.
    pub fn next_number(&self) -> usize {
        self.numbered.len()
    }
}

impl Compiler<'_, '_> {
    pub fn scope(&self) -> Scope {
        Scope { variables: self.function.scope_end, local_registers: self.function.local_registers }
    }

    /// The label that a goto here is sure to mean, and that a new label may not share a name with.
    /// Before Lua 5.4 a block may reuse the name of a label outside it, so only its own are sure.
    fn visible_label(&mut self, name: StringId) -> Option<NamedLabel> {
        let block = if since(Lua54) { self.function.first_block } else { self.blocks.len() - 1 };
        let index = self.lexer.uses(name).label.at_least(self.blocks[block].first_label)?;
        Some(self.gotos.labels[index])
    }

    fn check_room(&mut self, count: usize) -> Result<()> {
        if count < MAX_ENTRIES || !SYNTAX.has_goto {
            return Ok(());
        }
        Err(self.table_full("labels/gotos", MAX_ENTRIES, ""))
    }

    /// `goto name` or `break`, with its keyword as the current token.
    #[inline(never)]
    pub fn goto_statement(&mut self) -> Result<()> {
        // Older versions emit the jump before they read the statement, which shows in its line.
        if before(Lua54) {
            let target = self.jump()?;
            return self.goto_by(target);
        }
        let (name, line) = self.goto_name()?;
        let Some(label) = self.visible_label(name) else {
            let target = self.jump()?;
            return self.wait_for_label(name, line, target);
        };
        if self.function.local_registers > label.scope.local_registers {
            self.emit_abc(Opcode::Close, label.scope.local_registers, 0, 0)?;
        }
        self.jump_back(label.pc)
    }

    /// As [`Compiler::goto_statement`], when jumps to `target` have been emitted for it.
    pub fn goto_by(&mut self, target: Label) -> Result<()> {
        let (name, line) = self.goto_name()?;
        self.wait_for_label(name, line, target)?;
        self.send_back_if_visible(name, self.gotos.next_number() - 1)
    }

    /// Reads `goto name` or `break`, and gives the label's name and the line for messages.
    fn goto_name(&mut self) -> Result<(StringId, u32)> {
        let (keyword, keyword_line) = (self.lexer.token, self.lexer.line);
        self.lexer.advance()?;
        if keyword == Token::Break {
            return Ok((self.break_name()?, keyword_line));
        }
        // Lua 5.4 reports the line of the name.
        let line = if since(Lua54) { self.lexer.line } else { keyword_line };
        Ok((self.name()?, line))
    }

    pub fn break_name(&mut self) -> Result<StringId> {
        self.lexer.intern("break")
    }

    /// Leaves the innermost loop in a dialect without `goto`, which closes upvalues before the jump.
    #[inline(never)]
    pub fn close_and_break(&mut self) -> Result<()> {
        let blocks = &self.blocks[self.function.first_block..];
        let Some(position) = blocks.iter().rposition(|block| block.is_loop) else {
            return Err(self.syntax_error(&"no loop to break"));
        };
        if blocks[position + 1..].iter().any(|block| block.needs_closing) {
            self.emit_abc(Opcode::Close, blocks[position].first_register, 0, 0)?;
        }
        let (name, target) = (self.break_name()?, self.jump()?);
        self.wait_for_label(name, self.lexer.line, target)
    }

    pub fn wait_for_label(&mut self, name: StringId, line: u32, target: Label) -> Result<()> {
        self.check_room(self.gotos.waiting)?;
        let link = Link::to(self.gotos.next_number());
        let previous = core::mem::replace(&mut self.lexer.uses(name).goto, link);
        self.gotos.waiting += 1;
        let (target, scope) = (Some(target), self.scope());
        let goto = Goto { name, line, target, scope, needs_closing: false, previous };
        Ok(self.gotos.numbered.push(goto)?)
    }

    /// Ends the wait of the gotos to `name` from number `first` on, and has `place` say where each goes.
    fn resolve_gotos(
        &mut self,
        name: StringId,
        first: usize,
        place: impl Fn(&mut Self, Label) -> Result<()>,
    ) -> Result<Arrivals> {
        let mut arrivals = Arrivals { earliest: None, need_closing: false };
        while let Some(number) = self.lexer.uses(name).goto.at_least(first) {
            let goto = &mut self.gotos.numbered[number];
            let target = goto.target.take().unwrap_or(Label::UNUSED);
            self.lexer.uses(name).goto = goto.previous;
            arrivals.earliest = Some(number);
            arrivals.need_closing |= goto.needs_closing;
            self.gotos.waiting -= 1;
            place(self, target)?;
        }
        Ok(arrivals)
    }

    /// Sends the gotos to `name` from number `first` on back to its label, if that is visible.
    fn send_back_if_visible(&mut self, name: StringId, first: usize) -> Result<()> {
        let Some(label) = self.visible_label(name) else { return Ok(()) };
        let place = |compiler: &mut Self, target| {
            if compiler.function.local_registers > label.scope.local_registers {
                compiler.close_on_the_way(target, label.scope.local_registers);
            }
            compiler.aim(target, label.pc)
        };
        self.resolve_gotos(name, first, place).map(drop)
    }

    /// `::name::`
    #[inline(never)]
    pub fn label_statement(&mut self) -> Result<()> {
        let line = self.lexer.line;
        self.lexer.advance()?;
        let name = self.name()?;
        // Lua 5.4 declares a label after those that follow it, so it finds another one repeated.
        if before(Lua54) {
            self.declare_label(name, line)?;
        }
        self.expect(Token::DoubleColon)?;
        self.empty_statements()?;
        if since(Lua54) {
            self.declare_label(name, line)?;
        }
        if since(Lua55) { Ok(()) } else { self.land_gotos(name) }
    }

    /// Takes the statements that make no code: semicolons and labels.
    pub fn empty_statements(&mut self) -> Result<()> {
        while matches!(self.lexer.token, Token::Semicolon | Token::DoubleColon) {
            self.statement()?;
        }
        Ok(())
    }

    fn declare_label(&mut self, name: StringId, line: u32) -> Result<()> {
        if let Some(other) = self.visible_label(name) {
            let defined = Text("' already defined on line ");
            return Err(self.name_error(&[Text("label '"), Name(name), defined, Line(other.line)]));
        }
        let index = self.gotos.label_count();
        self.check_room(index)?;
        let shadowed = core::mem::replace(&mut self.lexer.uses(name).label, Link::to(index));
        // At the end of a block, nothing follows that could use its variables.
        let is_outside = since(Lua55) && self.scope_ends();
        let scope = if is_outside { self.block().outer_scope() } else { self.scope() };
        let pc = self.mark_jump_target();
        Ok(self.gotos.labels.push(NamedLabel { name, line, pc, scope, shadowed })?)
    }

    /// Brings the current block's gotos to `name` here.
    #[inline(never)]
    fn land_gotos(&mut self, name: StringId) -> Result<()> {
        let Block { first_goto, first_variable, .. } = *self.block();
        let arrivals = self.resolve_gotos(name, first_goto, Self::land)?;
        // At the end of a block, nothing follows that could use its variables.
        if let Some(number) = arrivals.earliest.filter(|_| !self.scope_ends()) {
            let own = &self.variables[first_variable..];
            if let Some(entered) = own.iter().find(|it| it.first_goto as usize > number) {
                return Err(self.jumps_into_scope(self.gotos.numbered[number], entered.name));
            }
        }
        if arrivals.need_closing {
            self.emit_abc(Opcode::Close, self.function.local_registers, 0, 0)?;
        }
        Ok(())
    }

    #[cold]
    pub fn jumps_into_scope(&mut self, goto: Goto, variable: StringId) -> Stop {
        self.name_error(&[
            Text("<goto "),
            Name(goto.name),
            Text("> at line "),
            Line(goto.line),
            Text(" jumps into the scope of "),
            Text(if since(Lua55) { "'" } else { "local '" }),
            Name(variable),
            Text("'"),
        ])
    }

    /// Brings the breaks of the `ending` loop here, and tells whether upvalues must now be closed.
    pub fn land_breaks(&mut self, ending: &Block) -> Result<bool> {
        self.mark_jump_target();
        if self.gotos.next_number() == ending.first_goto {
            return Ok(false);
        }
        let name = self.break_name()?;
        Ok(self.resolve_gotos(name, ending.first_goto, Self::land)?.need_closing)
    }

    /// Sees to it that the waiting gotos from number `first` on close the registers from
    /// `first_register` up.
    pub fn close_on_gotos(&mut self, first: usize, first_register: u8) {
        for number in first..self.gotos.next_number() {
            let goto = &mut self.gotos.numbered[number];
            match goto.target {
                Some(target) if ENCODING.jumps_close => {
                    self.close_on_the_way(target, first_register)
                }
                _ => goto.needs_closing = true,
            }
        }
    }

    /// Takes the labels of a block that has ended out of scope.
    #[inline]
    pub fn hide_labels(&mut self, block: &Block) {
        for label in self.gotos.labels[block.first_label..].iter().rev() {
            self.lexer.uses(label.name).label = label.shadowed;
        }
        self.gotos.labels.truncate(block.first_label);
    }

    /// Deals with the gotos of a block that has ended, now that the one around it is current.
    #[inline(never)]
    pub fn review_gotos(&mut self, ended: &Block) -> Result<()> {
        if before(Lua54) && SYNTAX.has_goto {
            for number in ended.first_goto..self.gotos.next_number() {
                self.send_back_if_visible(self.gotos.numbered[number].name, ended.first_goto)?;
            }
        }
        // The numbers after the last goto that still waits are free again.
        let own = &self.gotos.numbered[ended.first_goto..];
        let kept = own.iter().rposition(|goto| goto.target.is_some()).map_or(0, |last| last + 1);
        self.gotos.numbered.truncate(ended.first_goto + kept);
        Ok(())
    }

    /// Every goto in a function's `outermost` block must have found its label by the end.
    pub fn refuse_waiting_gotos(&mut self, outermost: &Block) -> Result<()> {
        let own = &self.gotos.numbered[outermost.first_goto..];
        if let Some(&goto) = own.iter().find(|goto| goto.target.is_some()) {
            return Err(self.no_label(goto));
        }
        self.gotos.numbered.truncate(outermost.first_goto);
        Ok(())
    }

    #[cold]
    fn no_label(&mut self, Goto { name, line, .. }: Goto) -> Stop {
        if self.lexer.strings.get(name) != b"break" {
            let at_line = Text("' for <goto> at line ");
            self.name_error(&[Text("no visible label '"), Name(name), at_line, Line(line)])
        } else if since(Lua54) {
            self.name_error(&[Text("break outside loop at line "), Line(line)])
        } else {
            self.name_error(&[Text("<break> at line "), Line(line), Text(" not inside a loop")])
        }
    }
}
