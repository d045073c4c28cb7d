//! Jumps, and the linking that gives them their offsets.
//!
//! While a function is open, each of its jumps is a blank in the code and a record in a table, which
//! says where it goes as soon as that is known. When the function ends, one pass over the table fills
//! in the blanks, and another sends jumps that land on jumps straight on.

use super::{Compiler, Pc, Result, Stop};
use crate::bytecode::{ENCODING, Instruction, Opcode};
use crate::dialect::{Lua54, before, since};

/// How many jumps in a row Lua 5.4 follows to find where the first ends. They may form a cycle.
const MAX_HOPS: usize = 100;

const BLANK: Instruction = Instruction::jump(0).unwrap();

/// A place that is still to be chosen, known by the first jump that goes there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Label(u32);

impl Label {
    /// A label that no jump goes to.
    pub const UNUSED: Self = Self(u32::MAX);
}

#[derive(Clone, Copy)]
pub struct Jump {
    pc: Pc,
    route: Route,
    /// The first register whose upvalue it closes, where jumps can close.
    closes: Option<u8>,
    /// The position of the earliest jump that will end where this one does, so the first to be
    /// out of reach.
    earliest: Pc,
}

#[derive(Clone, Copy)]
enum Route {
    Unknown,
    /// Wherever an earlier jump goes, closing what that closes.
    Shared(Label),
    /// To an instruction that had not been emitted when this was decided, and on with that if it
    /// is a jump.
    Landed(Pc),
    /// To this very instruction, though Lua 5.4 passes over a jump there too.
    Aimed(Pc),
}

/// The jumps that last landed in a function. Before Lua 5.4, they go on with a jump at that place.
#[derive(Clone, Copy)]
pub struct Landing {
    pc: Pc,
    earliest: Pc,
}

impl Landing {
    pub const NONE: Self = Self { pc: Pc::MAX, earliest: Pc::MAX };

    /// The earliest of the jump at `other` and those that land at `pc`.
    fn earliest_with(self, other: Pc, pc: Pc) -> Pc {
        if before(Lua54) && self.pc == pc { self.earliest.min(other) } else { other }
    }
}

/// The jump from `pc` to `target`, if one reaches that far.
#[inline]
fn jump_between(pc: Pc, target: Pc) -> Option<Instruction> {
    Instruction::jump(i64::from(target) - i64::from(pc) - 1)
}

impl Compiler<'_, '_> {
    #[cold]
    pub fn too_long(&mut self) -> Stop {
        self.syntax_error(&"control structure too long")
    }

    /// The jump from `pc` to `target`, or the error that it is too long.
    #[inline]
    fn reaching(&mut self, pc: Pc, target: Pc) -> Result<Instruction> {
        jump_between(pc, target).ok_or_else(|| self.too_long())
    }

    /// Emits a jump to a new label.
    pub fn jump(&mut self) -> Result<Label> {
        self.jump_on(self.lexer.last_line)
    }

    /// As [`Compiler::jump`], on `line`.
    pub fn jump_on(&mut self, line: u32) -> Result<Label> {
        let (pc, label) = (self.pc(), Label(self.jumps.len() as u32));
        let earliest = self.function.landing.earliest_with(pc, pc);
        self.jumps.push(Jump { pc, route: Route::Unknown, closes: None, earliest })?;
        self.emit_on(line, BLANK).map(|()| label)
    }

    /// The test that decides whether the first jump to `label` is taken.
    pub fn test_before(&mut self, label: Label) -> &mut Instruction {
        self.at(self.jumps[label.0 as usize].pc - 1)
    }

    /// Sends a `later` jump to `label` too.
    #[inline]
    pub fn share_label(&mut self, label: &mut Label, later: Label) {
        if *label == Label::UNUSED {
            *label = later;
            return;
        }
        let jump = &mut self.jumps[later.0 as usize];
        jump.route = Route::Shared(*label);
        let earliest = jump.earliest;
        let first = &mut self.jumps[label.0 as usize];
        first.earliest = first.earliest.min(earliest);
    }

    /// Emits a jump to `label`, which must still be within reach of the first jump to it.
    pub fn jump_to(&mut self, label: &mut Label) -> Result<()> {
        let (pc, jump) = (self.pc(), self.jump()?);
        self.share_label(label, jump);
        self.reaching(self.jumps[label.0 as usize].pc, pc).map(drop)
    }

    /// Has the jumps to `label` close the upvalues from register `first` up.
    pub fn close_on_the_way(&mut self, label: Label, first: u8) {
        if let Some(jump) = self.jumps.get_mut(label.0 as usize) {
            jump.closes = Some(first);
        }
    }

    /// Makes the one jump to `label` change places with the instruction after it, which becomes `first`.
    pub fn precede_jump(&mut self, label: Label, first: Instruction) {
        let jump = &mut self.jumps[label.0 as usize];
        self.code[jump.pc as usize] = first;
        jump.pc += 1;
    }

    /// The position of the next instruction, which is no longer reached only from the one before.
    #[inline]
    pub fn mark_jump_target(&mut self) -> Pc {
        self.function.last_jump_target = Some(self.pc());
        self.pc()
    }

    /// Puts `label` at `target`.
    #[inline]
    pub fn aim(&mut self, label: Label, target: Pc) -> Result<()> {
        let Some(jump) = self.jumps.get_mut(label.0 as usize) else { return Ok(()) };
        jump.route = Route::Aimed(target);
        let pc = jump.pc;
        self.reaching(pc, target).map(drop)
    }

    /// Puts `label` at the next instruction.
    #[inline]
    pub fn land(&mut self, label: Label) -> Result<()> {
        let here = self.mark_jump_target();
        let Some(jump) = self.jumps.get_mut(label.0 as usize) else { return Ok(()) };
        jump.route = Route::Landed(here);
        let earliest = self.function.landing.earliest_with(jump.earliest, here);
        if since(Lua54) {
            return self.reaching(earliest, here).map(drop);
        }
        self.function.landing = Landing { pc: here, earliest };
        self.function.has_overlong_jump |= jump_between(earliest, here).is_none();
        Ok(())
    }

    /// Before Lua 5.4, a forward jump that is too long is reported only when the instruction at its
    /// end has been parsed. This is called at those moments.
    #[inline]
    pub fn report_overlong_jump(&mut self) -> Result<()> {
        if before(Lua54) && self.function.has_overlong_jump { Err(self.too_long()) } else { Ok(()) }
    }

    /// Fills in the jumps of the function that is ending, all of whose labels have been placed.
    pub fn link_jumps(&mut self) -> Result<()> {
        let own = self.function.first_jump..self.jumps.len();
        for index in own.clone() {
            let mut jump = self.jumps[index];
            if let Route::Shared(label) = jump.route {
                jump = Jump { pc: jump.pc, ..self.jumps[label.0 as usize] };
                self.jumps[index] = jump;
            }
            let (Route::Landed(target) | Route::Aimed(target)) = jump.route else {
                unreachable!("a label was never placed")
            };
            self.write_jump(jump.pc, target, jump.closes)?;
        }
        // Line events show which jumps are passed over, and the versions differ in that.
        if since(Lua54) {
            own.clone().try_for_each(|index| self.bypass_all_jumps(self.jumps[index].pc))?;
        } else {
            own.clone().rev().try_for_each(|index| self.bypass_later_jump(self.jumps[index]))?;
        }
        self.jumps.truncate(own.start);
        Ok(())
    }

    #[inline]
    fn write_jump(&mut self, pc: Pc, target: Pc, closes: Option<u8>) -> Result<()> {
        let jump = self.reaching(pc, target)?;
        let closes = closes.filter(|_| ENCODING.jumps_close);
        *self.at(pc) = closes.map_or(jump, |first| jump.closing_from(first));
        Ok(())
    }

    /// Where the instruction at `pc` goes, if it is a jump.
    #[inline]
    fn linked_target(&self, pc: Pc) -> Option<Pc> {
        let instruction = self.code[pc as usize];
        instruction.is(Opcode::Jump).then(|| (pc + 1).wrapping_add_signed(instruction.sj()))
    }

    /// Sends the jump at `pc` to the first instruction on its way that is no jump.
    #[inline]
    fn bypass_all_jumps(&mut self, pc: Pc) -> Result<()> {
        let way = core::iter::successors(Some(pc), |&pc| self.linked_target(pc));
        match way.take(1 + MAX_HOPS).skip(2).last() {
            Some(end) => self.write_jump(pc, end, None),
            None => Ok(()),
        }
    }

    /// Has a jump that landed on another do what that one does, which is final by now.
    #[inline]
    fn bypass_later_jump(&mut self, jump: Jump) -> Result<()> {
        let Route::Landed(next) = jump.route else { return Ok(()) };
        let Some(end) = self.linked_target(next) else { return Ok(()) };
        let closes = self.at(next).first_closed().or(jump.closes);
        self.write_jump(jump.pc, end, closes)
    }
}
