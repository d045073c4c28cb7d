//! Which registers may be open upvalues or pending to-be-closed slots, at each instruction.
//!
//! A callee's frame starts at the register of its function, and a frame is reused once it has
//! returned, so neither may hold a register that is still to be closed.
//!
//! One pass in the order of the code settles most functions. For the others the flow of control is followed.
//! The facts at each jump target only grow, by at least one of 512 bits at a time, which bounds how
//! often any instruction is visited. Code from a compiler needs two or three visits.

use super::operands::{branch, falls_through, is_straight, straight_width};
use super::{Flaw, Verdict, require};
use crate::bytecode::{Function, Instruction, LOOP_SLOTS, Opcode, Operation};
use crate::memory::{Memory, OutOfMemory, Vector};

/// A set of registers, with enough words for a bit beyond the last of the frame.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Registers<const WORDS: usize>([u64; WORDS]);

impl<const WORDS: usize> Registers<WORDS> {
    const NONE: Self = Self([0; WORDS]);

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
        let (word, bit) = (usize::from(limit / 64), limit % 64);
        let is_below = self.0[word] >> bit == 0 && self.0[word + 1..].iter().all(|&it| it == 0);
        require(is_below, Flaw::Unclosed)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Facts<const WORDS: usize> {
    /// Open upvalues and pending slots together.
    open: Registers<WORDS>,
    pending: Registers<WORDS>,
}

impl<const WORDS: usize> Facts<WORDS> {
    const NONE: Self = Self { open: Registers::NONE, pending: Registers::NONE };

    fn union(self, other: Self) -> Self {
        Self { open: self.open.union(other.open), pending: self.pending.union(other.pending) }
    }

    /// Moves past `operation`, given what each child captures.
    #[inline(always)]
    fn apply(&mut self, operation: Operation, captures: &[Registers<WORDS>]) -> Verdict {
        use Operation::*;
        match operation {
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
struct Junction<const WORDS: usize> {
    pc: usize,
    /// `None` until a path reaches it.
    facts: Option<Facts<WORDS>>,
    is_queued: bool,
}

struct Flow<'m, const WORDS: usize> {
    junctions: Vector<'m, Junction<WORDS>>,
    /// The index of the junction at each instruction, if there is one.
    junction_at: Vector<'m, Option<u32>>,
    queue: Vector<'m, u32>,
}

impl<const WORDS: usize> Flow<'_, WORDS> {
    #[inline(always)]
    fn add_junction(&mut self, pc: usize) -> Result<(), OutOfMemory> {
        if self.junction_at[pc].is_none() {
            self.junction_at[pc] = Some(self.junctions.len() as u32);
            self.junctions.push(Junction { pc, facts: None, is_queued: false })?;
        }
        Ok(())
    }

    /// Brings `facts` to `pc`, and tells whether that is a junction.
    #[inline(always)]
    fn arrive(&mut self, pc: usize, facts: &Facts<WORDS>) -> Result<bool, OutOfMemory> {
        self.junction_at[pc].map_or(Ok(false), |index| self.merge(index, *facts).map(|()| true))
    }

    fn merge(&mut self, index: u32, facts: Facts<WORDS>) -> Result<(), OutOfMemory> {
        let junction = &mut self.junctions[index as usize];
        let merged = junction.facts.unwrap_or(facts).union(facts);
        if junction.facts.replace(merged) != Some(merged) && !junction.is_queued {
            junction.is_queued = true;
            self.queue.push(index)?;
        }
        Ok(())
    }
}

/// Checks a function whose operands and jumps are known to be in range.
pub fn check(memory: &Memory, function: &Function) -> Result<Verdict, OutOfMemory> {
    let has_captures =
        function.children.iter().any(|child| child.upvalues.iter().any(|it| it.in_stack));
    let occurs = |opcode: Opcode| opcode.occurs_in(&function.code);
    if !(has_captures || occurs(Opcode::MarkToClose) || occurs(Opcode::IteratorPrepare)) {
        return Ok(Ok(()));
    }
    if function.frame_size < 64 {
        check_with::<1>(memory, function)
    } else {
        check_with::<4>(memory, function)
    }
}

#[inline(never)]
fn check_with<const WORDS: usize>(
    memory: &Memory,
    function: &Function,
) -> Result<Verdict, OutOfMemory> {
    let mut captures = Vector::with_capacity(memory, function.children.len())?;
    for child in function.children.iter() {
        let captured = child.upvalues.iter().filter(|upvalue| upvalue.in_stack);
        captures.push(
            captured.fold(Registers::<WORDS>::NONE, |set, upvalue| set.with(upvalue.index)),
        )?;
    }
    // Large frames are too rare to be worth a second copy of that pass.
    if const { WORDS == 1 } && is_safe_if_nothing_closes(&function.code, &captures) {
        return Ok(Ok(()));
    }
    follow_flow(memory, function, &captures)
}

/// Takes all that earlier instructions have opened to be open still. That covers every path, unless a jump
/// leads back over an instruction that opened more.
#[inline(always)]
fn is_safe_if_nothing_closes<const WORDS: usize>(
    code: &[Instruction],
    captures: &[Registers<WORDS>],
) -> bool {
    let (mut facts, mut unchanged_from) = (Facts::NONE, 0);
    code.iter().enumerate().all(|(pc, instruction)| {
        let is_safe = instruction.specialise(
            #[inline(always)]
            |instruction, operation| {
                let mut after = facts;
                let is_allowed = after.apply(operation, captures).is_ok();
                if facts.union(after) != facts {
                    (facts, unchanged_from) = (facts.union(after), pc as isize + 1);
                }
                is_allowed && branch(instruction, pc).is_none_or(|target| target >= unchanged_from)
            },
        );
        is_safe == Some(true)
    })
}

#[inline(never)]
fn follow_flow<const WORDS: usize>(
    memory: &Memory,
    function: &Function,
    captures: &[Registers<WORDS>],
) -> Result<Verdict, OutOfMemory> {
    // In usual code, about one instruction in eight is the target of a jump.
    let junctions = Vector::with_capacity(memory, 1 + function.code.len() / 8)?;
    let junction_at = Vector::with_capacity(memory, function.code.len())?;
    let mut flow = Flow { junctions, junction_at, queue: Vector::new(memory) };
    flow.junction_at.resize(function.code.len(), None)?;
    flow.add_junction(0)?;
    for (pc, &instruction) in function.code.iter().enumerate() {
        if !is_straight(instruction)
            && let Some(target) = branch(instruction, pc)
        {
            flow.add_junction(target as usize)?;
        }
    }
    flow.arrive(0, &Facts::NONE)?;
    while let Some(index) = flow.queue.pop() {
        let junction = &mut flow.junctions[index as usize];
        junction.is_queued = false;
        let (mut pc, mut facts) = (junction.pc, junction.facts.unwrap_or(Facts::NONE));
        loop {
            let instruction = function.code[pc];
            if let Err(flaw) = facts.apply(instruction.decode(), captures) {
                return Ok(Err(flaw));
            }
            if is_straight(instruction) {
                pc += straight_width(instruction);
            } else {
                if let Some(target) = branch(instruction, pc) {
                    flow.arrive(target as usize, &facts)?;
                }
                if !falls_through(instruction) {
                    break;
                }
                pc += instruction.width();
            }
            if flow.arrive(pc, &facts)? {
                break;
            }
        }
    }
    Ok(Ok(()))
}
