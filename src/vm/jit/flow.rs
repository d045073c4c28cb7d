//! What the code of a function shows by itself: its loops, and which registers matter where.
//!
//! Registers are used like a stack, so one number says which are live: all below the *extent*. A local that
//! is in scope counts as live, since a debugger can see it and it keeps its value from being collected.

use core::ops::Range;

use super::Items;
use super::action::{
    Action, Otherwise, Source, closing_register, generic_registers, numeric_registers,
};
use crate::backend::{Result, filled};
use crate::bytecode::{LOOP_SLOTS, NumericSlots};
use crate::memory::Memory;
use crate::object::{Gc, Prototype, Slot};

/// After this many passes an analysis settles for the answer that is always safe.
const MOST_PASSES: usize = 12;

#[derive(Clone, Copy, Default)]
pub struct RegisterSet([u64; 4]);

impl RegisterSet {
    pub fn has(&self, register: usize) -> bool {
        self.0.get(register / 64).is_some_and(|word| word >> (register % 64) & 1 != 0)
    }

    pub fn add(&mut self, registers: Range<usize>) {
        for register in registers.start..registers.end.min(256) {
            self.0[register / 64] |= 1 << (register % 64);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0 == [0; 4]
    }
}

/// The instructions from the target of a backward jump to the last such jump.
#[derive(Clone, Copy)]
pub struct Loop {
    pub head: usize,
    pub end: usize,
}

#[derive(Clone, Copy, Default)]
pub struct Point {
    pub extent: u8,
    /// No register from this one up has an open upvalue, or is to be closed.
    pub open: u8,
    pub is_loop_head: bool,
}

pub struct Flow {
    /// What holds before each instruction.
    pub points: Items<Point>,
    /// In the order of their heads.
    pub loops: Items<Loop>,
    /// The registers that any closure captures.
    pub captured: RegisterSet,
}

fn range(first: u8, count: impl Into<usize>) -> Range<usize> {
    usize::from(first)..usize::from(first) + count.into()
}

impl Action {
    /// The registers that it may write, apart from those of the functions that it calls.
    pub fn written(self) -> Range<usize> {
        match self {
            Self::Read { to, is_method, .. } => range(to, 1 + u8::from(is_method)),
            Self::Copy { to, .. }
            | Self::Arithmetic { to, .. }
            | Self::Not { to, .. }
            | Self::Length { to, .. }
            | Self::NewTable { to }
            | Self::GetVararg { to, .. }
            | Self::Closure { to, .. }
            | Self::Concatenate { to, .. }
            | Self::Test { kept_in: Some(to), .. } => range(to, 1u8),
            Self::Clear { first, last } => first.into()..usize::from(last) + 1,
            Self::Call { function: first, .. }
            | Self::TailCall { function: first, .. }
            | Self::Vararg { first, count: None }
            | Self::Unpack { first, count: None, .. } => first.into()..256,
            Self::Vararg { first, count: Some(count) }
            | Self::Unpack { first, count: Some(count), .. } => range(first, count),
            Self::ForPrepare { base, .. } | Self::StepPrepare { base, .. } => {
                range(base, LOOP_SLOTS.numeric.hidden() + 1)
            }
            Self::IteratorPrepare { base, .. }
                if LOOP_SLOTS.generic.is_controlled_by_variable() =>
            {
                range(generic_registers(base)[2] - 1, 2u8)
            }
            Self::IteratorCall { base, .. } => generic_registers(base)[3].into()..256,
            Self::ForLoop { base, .. } | Self::StepLoop { base, .. } => {
                range(numeric_registers(base)[3], 1u8)
            }
            _ => 0..0,
        }
    }

    /// Adds all registers whose values it may change.
    pub fn add_changed_to(self, set: &mut RegisterSet) {
        set.add(self.written());
        set.add(match self {
            Self::ForLoop { base, .. } | Self::StepLoop { base, .. } => {
                range(numeric_registers(base)[0], 1u8)
            }
            Self::IteratorCall { base, .. } | Self::IteratorLoop { base, .. } => {
                range(generic_registers(base)[2], 1u8)
            }
            Self::Concatenate { first, .. } => first.into()..256,
            _ => 0..0,
        });
    }

    /// One more than the highest register that it reads, or that a collection in it would keep.
    fn end_of_reads(self) -> usize {
        let end = |sources: &[Source]| {
            let ends = sources.iter().map(|source| {
                if let Source::Register(it) = *source { usize::from(it) + 1 } else { 0 }
            });
            ends.max().unwrap_or(0)
        };
        let own = match self {
            Self::Copy { from, .. } => end(&[from]),
            Self::Read { object, key, .. } => end(&[object, key]),
            Self::Write { object, key, value } => end(&[object, key, value]),
            Self::Arithmetic { left, right, .. } | Self::Compare { left, right, .. } => {
                end(&[left, right])
            }
            Self::SetUpvalue { from, .. }
            | Self::Not { from, .. }
            | Self::Length { from, .. }
            | Self::Test { from, .. }
            | Self::GetVararg { key: from, .. }
            | Self::Unpack { table: from, .. }
            | Self::RequireUndefined { from, .. }
            | Self::MarkToClose { slot: from } => usize::from(from) + 1,
            Self::Concatenate { first, count, .. } => range(first, count).end,
            Self::Return { first, count, .. } => range(first, count.unwrap_or(0)).end,
            Self::SetList { table: first, count, .. }
            | Self::Call { function: first, arguments: count, .. }
            | Self::TailCall { function: first, arguments: count, .. } => {
                range(first, count.unwrap_or(0)).end + 1
            }
            Self::Closure { to, child } => {
                let captures = child.captures().iter().filter(|it| it.in_stack && it.index != to);
                captures.map(|it| usize::from(it.index) + 1).max().unwrap_or(0)
            }
            Self::ForPrepare { base, .. }
            | Self::ForLoop { base, .. }
            | Self::StepPrepare { base, .. }
            | Self::StepLoop { base, .. } => range(base, NumericSlots::INITIAL_VALUES).end,
            Self::IteratorPrepare { base, .. } | Self::IteratorCall { base, .. } => {
                range(base, LOOP_SLOTS.generic.initial_values()).end
            }
            Self::IteratorLoop { base, .. } => usize::from(generic_registers(base)[3]) + 1,
            _ => 0,
        };
        own.max(self.written().start)
    }

    /// The positions that may follow it, where it stands at `pc` and the next instruction at `next`.
    fn successors(self, pc: usize, next: usize) -> [Option<usize>; 2] {
        match self {
            Self::Return { .. } => [None, None],
            Self::Jump { target, .. }
            | Self::StepPrepare { target, .. }
            | Self::IteratorPrepare { target, .. } => [Some(target), None],
            Self::ForPrepare { target, .. }
            | Self::ForLoop { target, .. }
            | Self::StepLoop { target, .. }
            | Self::IteratorLoop { target, .. } => [Some(target), Some(next)],
            Self::Copy { skips: true, .. } => [Some(pc + 2), None],
            Self::Compare { .. }
            | Self::Test { .. }
            | Self::Arithmetic { otherwise: Otherwise::FallsThrough, .. } => {
                [Some(pc + 1), Some(pc + 2)]
            }
            _ => [Some(next), None],
        }
    }

    /// [`Point::open`] after it, given that before it.
    fn open_after(self, open: u8) -> u8 {
        match self {
            Self::Closure { child, .. } => child
                .captures()
                .iter()
                .filter(|it| it.in_stack)
                .map(|it| it.index.saturating_add(1))
                .fold(open, u8::max),
            Self::MarkToClose { slot } => open.max(slot + 1),
            Self::IteratorPrepare { base, .. } => {
                open.max(closing_register(base).map_or(0, |it| it + 1))
            }
            Self::Close { first } | Self::Jump { closed: Some(first), .. } => open.min(first),
            _ => open,
        }
    }
}

/// What the analyses need of one instruction.
#[derive(Clone, Copy)]
struct Summary {
    action: Action,
    successors: [Option<usize>; 2],
}

impl Flow {
    pub fn new(memory: &'static Memory, prototype: Gc<Prototype>) -> Result<Self> {
        let code = prototype.code();
        let points = filled(memory, code.len(), Point::default())?;
        let mut flow = Self { points, loops: Items::new(memory), captured: RegisterSet::default() };
        let mut summaries = Items::with_capacity(memory, code.len())?;
        for (pc, instruction) in code.iter().enumerate() {
            let action = Action::at(prototype, pc);
            let successors = action
                .successors(pc, pc + instruction.width())
                .map(|it| it.filter(|&it| it < code.len()));
            summaries.push(Summary { action, successors })?;
            if let Some(head) = successors[0].filter(|&target| target <= pc) {
                flow.add_loop(Loop { head, end: pc })?;
            }
            if let Action::Closure { child, .. } = action {
                child
                    .captures()
                    .iter()
                    .filter(|it| it.in_stack)
                    .for_each(|it| flow.captured.add(range(it.index, 1u8)));
            }
        }
        flow.loops.sort_unstable_by_key(|it| it.head);
        let registers = (prototype.frame_bytes() / Slot::SIZE) as u8;
        if !(0..MOST_PASSES).any(|_| flow.spread_open(&summaries)) {
            flow.points.iter_mut().for_each(|point| point.open = registers);
        }
        flow.count_locals(prototype, registers)?;
        if !(0..MOST_PASSES).any(|_| flow.spread_extents(&summaries)) {
            flow.points.iter_mut().for_each(|point| point.extent = registers);
        }
        Ok(flow)
    }

    fn add_loop(&mut self, new: Loop) -> Result<()> {
        if !core::mem::replace(&mut self.points[new.head].is_loop_head, true) {
            return Ok(self.loops.push(new)?);
        }
        self.loops
            .iter_mut()
            .rfind(|it| it.head == new.head)
            .into_iter()
            .for_each(|it| it.end = new.end);
        Ok(())
    }

    /// Makes a forward pass, and says whether it was the last that is needed.
    fn spread_open(&mut self, summaries: &[Summary]) -> bool {
        let mut is_done = true;
        for (pc, Summary { action, successors }) in summaries.iter().enumerate() {
            let open = action.open_after(self.points[pc].open);
            for &successor in successors.iter().flatten() {
                is_done &= successor > pc || self.points[successor].open >= open;
                self.points[successor].open = self.points[successor].open.max(open);
            }
        }
        is_done
    }

    /// Starts each extent at the locals that are in scope, or open.
    fn count_locals(&mut self, prototype: Gc<Prototype>, registers: u8) -> Result<()> {
        let length = self.points.len();
        let mut changes = filled(self.points.memory(), length + 1, 0i32)?;
        for local in prototype.locals().iter().filter(|it| it.start_pc < it.end_pc) {
            changes[length.min(local.start_pc as usize)] += 1;
            changes[length.min(local.end_pc as usize)] -= 1;
        }
        let mut in_scope = 0;
        for (point, change) in self.points.iter_mut().zip(changes.iter()) {
            in_scope += change;
            point.extent = point.open.max(in_scope.min(registers.into()) as u8);
        }
        Ok(())
    }

    /// Makes a backward pass, and says whether it was the last that is needed.
    fn spread_extents(&mut self, summaries: &[Summary]) -> bool {
        let mut is_done = true;
        for (pc, &Summary { action, successors }) in summaries.iter().enumerate().rev() {
            let written = action.written();
            let through = successors.iter().flatten().map(|&successor| {
                let later = usize::from(self.points[successor].extent);
                // Whatever such an instruction leaves unwritten, it leaves on its way to the one after it.
                let is_certain = !matches!(action, Action::Test { .. }) || successor == pc + 1;
                if is_certain && written.end >= later { later.min(written.start) } else { later }
            });
            let extent = through.fold(action.end_of_reads(), usize::max).min(255) as u8;
            let point = &mut self.points[pc];
            is_done &= !point.is_loop_head || point.extent >= extent;
            point.extent = point.extent.max(extent);
        }
        is_done
    }

    pub fn loop_index(&self, head: usize) -> Option<usize> {
        self.loops.binary_search_by_key(&head, |it| it.head).ok()
    }

    /// Whether `register` may have an open upvalue before the instruction at `pc`.
    pub fn is_captured(&self, register: usize, pc: usize) -> bool {
        register < self.points[pc].open.into() && self.captured.has(register)
    }
}

/// The registers that a call of `prototype` may still change, once it has come to `pc`.
pub fn changed_from(prototype: Gc<Prototype>, pc: usize) -> RegisterSet {
    let (code, mut changed, mut earliest) = (prototype.code(), RegisterSet::default(), pc);
    for at in (0..code.len()).rev() {
        if at < earliest {
            break;
        }
        earliest = earliest.min(code[at].target(at).map_or(at, |target| target as usize));
        Action::at(prototype, at).add_changed_to(&mut changed);
    }
    changed
}
