//! Jumps between blocks. The first jump to a block decides where its values are, and every jump moves
//! them there.

use super::Result;
use super::generator::{Assignment, Generator, Place, Processor, Register, Registers};
use super::graph::BlockId;
use super::node::NodeId;
use super::schedule::Loop;
use crate::memory::Vector;

/// How many registers of each class the head of a loop leaves for the values inside it.
const LEFT_FOR_LOOP: usize = 3;

/// A loop of fewer nodes only searches for something, and is not worth rearranging registers for.
const SHORTEST_ARRANGED_LOOP: u16 = 12;

impl<'m, P: Processor<'m>> Generator<'_, 'm, P> {
    pub(super) fn jump(&mut self, target: BlockId, arguments: &[NodeId]) -> Result<()> {
        if !self.graph.block(target).is_root {
            let wanted = match self.at_start[target.index()] {
                Some(decided) => decided,
                None => self.decide_start(target, arguments)?,
            };
            self.conform(&wanted, target, arguments)?;
        }
        self.processor.jump(target.into());
        Ok(())
    }

    /// Whether `value` is live at the start of `target`, other than as one of its parameters.
    fn is_carried(&self, value: NodeId, target: BlockId) -> bool {
        let block = self.graph.block_of(value);
        block != target && !self.ends_here(value) && self.graph.dominates(block, target)
    }

    /// The parameters of `target` that are needed, each with its argument.
    fn passed<'a>(
        &'a self,
        target: BlockId,
        arguments: &'a [NodeId],
    ) -> impl Iterator<Item = (NodeId, NodeId)> + 'a {
        let pairs = self.graph.block(target).parameters().zip(arguments.iter().copied());
        pairs.filter(|&(parameter, _)| self.schedule.is_needed(parameter))
    }

    fn decide_start(&mut self, target: BlockId, arguments: &[NodeId]) -> Result<Assignment> {
        let mut start = self.now;
        for register in start.taken.filter(|&it| !self.is_carried(self.now.value_in(it), target)) {
            start.release(register);
        }
        let arranged =
            self.schedule.loop_at(target).filter(|it| it.end - it.start >= SHORTEST_ARRANGED_LOOP);
        if let Some(body) = arranged {
            self.drop_unused_in(body, &mut start);
        }
        // A parameter stays where its argument is, if it can. The others take what is left.
        let mut homeless = Vector::new(self.graph.memory());
        for (parameter, argument) in self.passed(target, arguments) {
            let is_safe = |register| {
                P::PRESERVED.has(register)
                    || !arranged.is_some_and(|it| self.schedule.has_call_within(it.start..it.end))
            };
            match self.now.register_of(argument).filter(|&it| !start.taken.has(it) && is_safe(it)) {
                Some(register) => start.put(register, parameter, false),
                None => homeless.push(parameter)?,
            }
        }
        for &parameter in homeless.iter() {
            let class = self.registers_for(parameter);
            let register = self.choose(parameter, class.except(start.taken));
            match register.or_else(|| self.least_needed(&start, class, target)) {
                Some(register) => start.put(register, parameter, false),
                None => drop(self.slot_for(parameter)?),
            }
        }
        for register in start.taken.filter(|&it| self.graph.block_of(start.value_in(it)) == target)
        {
            self.homes[start.value_in(register).index()] = Some(register);
        }
        if let Some(body) = arranged {
            self.arrange_invariants(body, &mut start);
        }
        self.at_start[target.index()] = Some(start);
        Ok(start)
    }

    fn is_used_in(&mut self, value: NodeId, body: Loop) -> bool {
        self.schedule.next_use(value, self.position + 1).is_some_and(|next| next <= body.end)
    }

    fn drop_unused_in(&mut self, body: Loop, start: &mut Assignment) {
        for register in start.taken {
            if !self.is_used_in(start.value_in(register), body) {
                start.release(register);
            }
        }
    }

    /// The register of `class` whose value is wanted last, among those that are no parameter of `target`.
    fn least_needed(
        &mut self,
        start: &Assignment,
        class: Registers,
        target: BlockId,
    ) -> Option<Register> {
        let graph = self.graph;
        let candidates =
            class.among(start.taken).filter(|&it| graph.block_of(start.value_in(it)) != target);
        candidates.max_by_key(|&it| {
            self.schedule.next_use(start.value_in(it), self.position).unwrap_or(u16::MAX)
        })
    }

    /// Gives registers to the values that a loop only reads, as far as there is room. They are stored as
    /// well if the loop may have to let them go, so that it need not store them in every turn.
    fn arrange_invariants(&mut self, body: Loop, start: &mut Assignment) {
        let has_call = self.schedule.has_call_within(body.start..body.end);
        let graph = self.graph;
        let invariants = |start: Assignment| {
            start.taken.filter(move |&it| graph.block_of(start.value_in(it)) != body.head)
        };
        if has_call {
            invariants(*start).filter(|&it| !P::PRESERVED.has(it)).for_each(|it| start.release(it));
        }
        for class in [P::WORDS, P::FLOATS] {
            while class.except(start.taken).count() < LEFT_FOR_LOOP
                && let Some(register) = self.least_needed(start, class, body.head)
            {
                start.release(register);
            }
        }
        let waiting = self.now.taken.map({
            let now = self.now;
            move |it| now.value_in(it)
        });
        for value in waiting.chain(self.slot_owners).filter_map(NodeId::present) {
            let free = self.registers_for(value).except(start.taken);
            if free.count() > LEFT_FOR_LOOP
                && start.register_of(value).is_none()
                && self.is_carried(value, body.head)
                && self.is_used_in(value, body)
                && let Some(register) =
                    if has_call { free.among(P::PRESERVED) } else { free }.next()
            {
                start.put(register, value, true);
            }
        }
        for class in [P::WORDS, P::FLOATS] {
            if class.except(start.taken).count() <= 2 * LEFT_FOR_LOOP {
                let crowded = invariants(*start).filter(|&it| class.has(it));
                start.stored = crowded.fold(start.stored, Registers::with);
            }
        }
    }

    /// Emits the moves that lead from the present assignment to `wanted`.
    fn conform(
        &mut self,
        wanted: &Assignment,
        target: BlockId,
        arguments: &[NodeId],
    ) -> Result<()> {
        for register in self.now.taken {
            let value = self.now.value_in(register);
            let needs_slot = wanted.register_of(value).is_none_or(|it| wanted.stored.has(it));
            if needs_slot && self.is_carried(value, target) {
                self.store(register)?;
            }
        }
        let mut moves = Vector::new(self.graph.memory());
        for register in wanted.taken {
            let value = wanted.value_in(register);
            if self.graph.block_of(value) != target
                && let Some(place) = self.try_place_of(value)
            {
                moves.push((Place::Register(register), place))?;
            }
        }
        for (parameter, argument) in self.passed(target, arguments) {
            let slot = || Place::Slot(self.slots[parameter.index()].expect("it has no register"));
            let home = wanted.register_of(parameter).map_or_else(slot, Place::Register);
            moves.push((home, self.place_of(argument)))?;
        }
        self.move_at_once(&mut moves);
        Ok(())
    }

    /// Makes each of `moves`, a target and a source, as if all sources were read first.
    pub fn move_at_once(&mut self, moves: &mut [(Place, Place)]) {
        let mut pending = moves.len();
        while pending > 0 {
            let moves = &mut moves[..pending];
            let is_read = |place| moves.iter().any(|&(to, from)| from == place && to != from);
            if let Some(ready) = moves.iter().rposition(|&(to, from)| to == from || !is_read(to)) {
                let (to, from) = moves[ready];
                if to != from {
                    self.processor.copy(to, from);
                }
                pending -= 1;
                moves.swap(ready, pending);
            } else {
                // Only cycles are left, and setting one value aside opens one of them.
                let (saved, scratch) = (moves[0].0, Place::Register(P::SCRATCH));
                self.processor.copy(scratch, saved);
                moves.iter_mut().filter(|it| it.1 == saved).for_each(|it| it.1 = scratch);
            }
        }
    }
}
