//! Hooks and interrupts: looking for them, and counting instructions exactly as the interpreter does.
//!
//! Code that counts never lets the countdown reach zero. It leaves while a *stretch* of instructions is
//! still left, and the interpreter does the rest of the period.

use super::{Builder, Step};
use crate::backend::{Address, NodeId, Relation, Width};
use crate::bytecode::Opcode;
use crate::object::offsets::thread::{COUNTDOWN, DISPATCH, NESTED_CALLS, SHARED};
use crate::vm::Shared;
use crate::vm::interpreter::Watch;
use crate::vm::jit::snapshot::Reason;

/// The most instructions that run between two looks at the countdown.
pub const LONGEST_STRETCH: u8 = 32;

impl Builder<'_> {
    pub(super) fn shared(&mut self) -> Step<NodeId> {
        self.load_fixed(Width::U64, NodeId::THREAD.at(SHARED))
    }

    /// Where a field of the state's shared part is.
    pub(super) fn shared_field<T>(&mut self, field: impl FnOnce(&Shared) -> &T) -> Step<Address> {
        let shared = self.lua.shared();
        let offset = core::ptr::from_ref(field(shared)).addr() - core::ptr::from_ref(shared).addr();
        Ok(self.shared()?.at(offset))
    }

    /// Leaves if the thread has got a hook that the code does not serve, or is interrupted.
    pub(super) fn poll(&mut self) -> Step {
        let entry = self.fetch(Width::U64, NodeId::THREAD.at(DISPATCH))?;
        // The tables are all in one image, so the lower halves of their addresses tell them apart.
        let has_table = |this: &mut Self, watch: Watch| -> Step<_> {
            let table = this.fetch(Width::I32, entry.at(0))?;
            Ok(this.graph.compare(
                Relation::Equal,
                table,
                (watch.address_of_table() as i32).into(),
            )?)
        };
        let guard = |this: &mut Self| {
            has_table(this, Watch::Not).and_then(|it| this.guard(it, Reason::Hook))
        };
        if !self.plan.counts_instructions {
            return guard(self);
        }
        let is_counted = has_table(self, Watch::Counted)?;
        self.unless(is_counted, guard)
    }

    fn add_in_memory(&mut self, width: Width, address: Address, amount: i64) -> Step {
        let value = self.fetch(width, address)?;
        let sum = self.graph.add(value, amount)?;
        self.put(width, address, sum)
    }

    /// It is kept in a register, since a short loop would otherwise wait for each store of it.
    pub(super) fn countdown(&mut self) -> Step<NodeId> {
        let known = self.state.ledger.countdown;
        let countdown =
            known.map_or_else(|| self.fetch(Width::I32, NodeId::THREAD.at(COUNTDOWN)), Ok)?;
        Ok(*self.state.ledger.countdown.insert(countdown))
    }

    /// Takes all but `rest` of the instructions that have run from the countdown.
    pub(super) fn count_instructions_down_to(&mut self, rest: i16) -> Step {
        let count = i64::from(core::mem::replace(&mut self.state.ledger.uncounted, rest) - rest);
        if count == 0 {
            return Ok(());
        }
        if self.plan.counts_instructions {
            self.snapshot = None;
            let countdown = self.countdown()?;
            let left = self.graph.add(countdown, -count)?;
            self.put(Width::I32, NodeId::THREAD.at(COUNTDOWN), left)?;
            self.state.ledger.countdown = Some(left);
        }
        if let Some(counters) = self.lua.switch().checks.counters() {
            let address = core::ptr::from_ref(&counters.compiled).addr();
            let total = self.address_constant(address)?;
            self.snapshot = None;
            self.add_in_memory(Width::U64, total.at(0), count)?;
        }
        Ok(())
    }

    /// Whether hooks see the instruction as one of its own.
    pub(super) fn is_counted(&self) -> bool {
        let prototype = self.frame().prototype;
        match prototype.code()[self.at.pc].opcode() {
            Opcode::IteratorLoop
            | Opcode::GeneratorLoop
            | Opcode::Capture
            | Opcode::ExtraArgument
            | Opcode::VarargPrepare => false,
            _ => !prototype.kept_ops()[self.at.pc].is_sequel(),
        }
    }

    /// Precedes each instruction.
    pub(super) fn count_instruction(&mut self) -> Step {
        if self.plan.counts_instructions && self.state.ledger.unchecked >= LONGEST_STRETCH {
            self.count_instructions_down_to(0)?;
            let countdown = self.countdown()?;
            let is_near =
                self.graph.compare(Relation::Less, countdown, i64::from(LONGEST_STRETCH) + 1)?;
            self.guard(!is_near, Reason::Hook)?;
            self.state.ledger.unchecked = 0;
        }
        self.disturb_at_random()?;
        if self.is_counted() {
            self.count_one_more_instruction();
            self.at.is_started = true;
        }
        Ok(())
    }

    pub(super) fn count_one_more_instruction(&mut self) {
        let ledger = &mut self.state.ledger;
        (ledger.uncounted, ledger.unchecked) =
            (ledger.uncounted + 1, ledger.unchecked.saturating_add(1));
    }

    /// Follows a call that may have yielded from inside a nested one. The interpreter counts one more
    /// instruction when that ends.
    pub(super) fn leave_if_nested_call_has_yielded(&mut self) -> Step {
        if !self.plan.counts_instructions {
            return Ok(());
        }
        let nested = self.fetch(Width::U16, NodeId::THREAD.at(NESTED_CALLS))?;
        let has_yielded = self.graph.compare(Relation::Equal, nested, 0)?;
        self.guard(!has_yielded, Reason::Limit)
    }

    /// In the seeded mode, lets some instructions leave for no reason.
    fn disturb_at_random(&mut self) -> Step {
        let checks = &self.lua.switch().checks;
        let Some(counters) = checks.counters().filter(|_| checks.random(3) == Some(0)) else {
            return Ok(());
        };
        let calm = self.address_constant(core::ptr::from_ref(&counters.calm).addr())?;
        self.add_in_memory(Width::U64, calm.at(0), -1)?;
        let left = self.fetch(Width::U64, calm.at(0))?;
        let is_over = self.graph.compare(Relation::Less, left, 0)?;
        self.guard(!is_over, Reason::Disturbance)
    }

    /// Lets the collector have its due now and then, for the objects that the code has done without.
    pub(super) fn account_for_spared_objects(&mut self) -> Step {
        if self.state.ledger.spared == 0 {
            return Ok(());
        }
        let counter = self.shared_field(|shared| &shared.compiler.spared_allocations)?;
        let left = self.fetch(Width::I32, counter)?;
        let is_due = self.graph.compare(Relation::Less, left, 1)?;
        self.guard(!is_due, Reason::Collector)?;
        self.state.ledger.spared = 0;
        let rest = self.graph.add(left, -1)?;
        self.put(Width::I32, counter, rest)
    }
}
