//! Which registers may be open upvalues or pending to-be-closed slots, at each instruction.
//!
//! A callee's frame starts at the register of its function, and a frame is reused once it has
//! returned, so neither may hold a register that is still to be closed.
//!
//! The facts at each jump target only grow, by at least one of 512 bits at a time, which bounds how
//! often any instruction is visited. Code from a compiler needs two or three visits.

use super::operands::falls_through;
use super::{Flaw, Verdict, require};
use crate::bytecode::{Function, Instruction, LOOP_SLOTS, Opcode, Operation};
use crate::memory::{Memory, OutOfMemory, Vector};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Registers([u64; 4]);

impl Registers {
    fn with(mut self, register: u8) -> Self {
        self.0[usize::from(register / 64)] |= 1 << (register % 64);
        self
    }

    fn union(self, other: Self) -> Self {
        Self(core::array::from_fn(|word| self.0[word] | other.0[word]))
    }

    fn below(self, limit: u8) -> Self {
        Self(core::array::from_fn(|word| {
            let kept = u32::from(limit).saturating_sub(word as u32 * 64);
            self.0[word] & !u64::MAX.unbounded_shl(kept)
        }))
    }

    fn require_below(self, limit: u8) -> Verdict {
        require(self.below(limit) == self, Flaw::Unclosed)
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Facts {
    /// Open upvalues and pending slots together.
    open: Registers,
    pending: Registers,
}

impl Facts {
    /// Moves past `instruction`, given what each child captures.
    fn apply(&mut self, instruction: Instruction, captures: &[Registers]) -> Verdict {
        use Operation::*;
        match instruction.decode() {
            Closure { child, .. } => self.open = self.open.union(captures[child as usize]),
            MarkToClose { slot } => self.mark(slot)?,
            IteratorPrepare { base, .. } => {
                LOOP_SLOTS.generic.closing.map_or(Ok(()), |closing| self.mark(base + closing))?
            }
            Close { first } | Jump { closed: Some(first), .. } => self.close(first),
            Call { function: first, .. } | Concatenate { first, .. } => {
                self.open.require_below(first)?
            }
            IteratorCall { base, .. } | GeneratorCall { base, .. } => {
                self.open.require_below(base + LOOP_SLOTS.generic.hidden())?
            }
            TailCall { function, closes: true, .. } => {
                self.pending.require_below(0).and(self.open.require_below(function))?;
                self.close(0);
            }
            Return { closes: true, .. } => {}
            TailCall { .. } | Return { .. } | ReturnNothing { .. } | ReturnOne { .. } => {
                self.open.require_below(0)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn mark(&mut self, slot: u8) -> Verdict {
        self.pending.require_below(slot)?;
        *self = Self { open: self.open.with(slot), pending: self.pending.with(slot) };
        Ok(())
    }

    fn close(&mut self, first: u8) {
        *self = Self { open: self.open.below(first), pending: self.pending.below(first) };
    }
}

/// An instruction at which paths meet.
#[derive(Clone, Copy)]
struct Junction {
    pc: usize,
    /// `None` until a path reaches it.
    facts: Option<Facts>,
    is_queued: bool,
}

struct Flow<'m> {
    junctions: Vector<'m, Junction>,
    /// The index of the junction at each instruction, if there is one.
    junction_at: Vector<'m, Option<u32>>,
    queue: Vector<'m, u32>,
}

impl Flow<'_> {
    fn add_junction(&mut self, pc: usize) -> Result<(), OutOfMemory> {
        if self.junction_at[pc].is_none() {
            self.junction_at[pc] = Some(self.junctions.len() as u32);
            self.junctions.push(Junction { pc, facts: None, is_queued: false })?;
        }
        Ok(())
    }

    /// Brings `facts` to `pc`, and tells whether that is a junction.
    fn arrive(&mut self, pc: usize, facts: Facts) -> Result<bool, OutOfMemory> {
        let Some(index) = self.junction_at[pc] else { return Ok(false) };
        let junction = &mut self.junctions[index as usize];
        let known = junction.facts.unwrap_or(facts);
        let merged = Facts {
            open: known.open.union(facts.open),
            pending: known.pending.union(facts.pending),
        };
        if junction.facts.replace(merged) != Some(merged) && !junction.is_queued {
            junction.is_queued = true;
            self.queue.push(index)?;
        }
        Ok(true)
    }
}

/// Where `instruction` may go, other than to the next one.
fn branch(instruction: Instruction, pc: usize) -> Option<usize> {
    let skip = instruction.opcode().is_test().then_some(pc + 2);
    skip.or(instruction.target(pc).map(isize::cast_unsigned))
}

/// Checks a function whose operands and jumps are known to be in range.
pub fn check(memory: &Memory, function: &Function) -> Result<Verdict, OutOfMemory> {
    let mut captures = Vector::with_capacity(memory, function.children.len())?;
    for child in function.children.iter() {
        let captured = child.upvalues.iter().filter(|upvalue| upvalue.in_stack);
        captures
            .push(captured.fold(Registers::default(), |set, upvalue| set.with(upvalue.index)))?;
    }
    let marks = |it: &Instruction| it.is(Opcode::MarkToClose) || it.is(Opcode::IteratorPrepare);
    if captures.iter().all(|&set| set == Registers::default()) && !function.code.iter().any(marks) {
        return Ok(Ok(()));
    }

    let (junctions, junction_at) = (Vector::new(memory), Vector::new(memory));
    let mut flow = Flow { junctions, junction_at, queue: Vector::new(memory) };
    flow.junction_at.resize(function.code.len(), None)?;
    flow.add_junction(0)?;
    for (pc, &instruction) in function.code.iter().enumerate() {
        if let Some(target) = branch(instruction, pc) {
            flow.add_junction(target)?;
        }
    }
    flow.arrive(0, Facts::default())?;
    while let Some(index) = flow.queue.pop() {
        let junction = &mut flow.junctions[index as usize];
        junction.is_queued = false;
        let (mut pc, mut facts) = (junction.pc, junction.facts.unwrap_or_default());
        loop {
            let instruction = function.code[pc];
            if let Err(flaw) = facts.apply(instruction, &captures) {
                return Ok(Err(flaw));
            }
            if let Some(target) = branch(instruction, pc) {
                flow.arrive(target, facts)?;
            }
            pc += instruction.width();
            if !falls_through(instruction) || flow.arrive(pc, facts)? {
                break;
            }
        }
    }
    Ok(Ok(()))
}
