//! The second copy of a loop's body, which keeps values in registers.
//!
//! If the body is small and has a way round with no call and no inner loop, it is translated a second time,
//! behind a head whose parameters are the values that change. The first copy dominates the second, which
//! therefore reuses its checks and loads: that is how invariants leave a loop. A table that one turn makes for
//! the next passes as its fields, and so is never made. A jump back that does not fit the second head goes to
//! the first. Inner loops are not copied: the second copy jumps to their heads in the first.

use super::heads::Head;
use super::merging::Passage;
use super::state::{Content, Region, State};
use super::virtuals::Virtual;
use super::{Builder, MOST_WITH_COPY, Position, Step, Stop};
use crate::backend::{BlockId, Class, Temperature};
use crate::vm::jit::Items;
use crate::vm::jit::action::{Action, numeric_registers};
use crate::vm::jit::snapshot::Reason;
use crate::vm::jit::types::Types;

/// The integers that stand for floats at the second head have fewer bits than this.
pub const CARRIED_MAGNITUDE: u8 = 33;

pub struct SecondHead {
    block: BlockId,
    assumed: State,
    passages: Items<Carried>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Carried {
    By(Passage),
    /// It is the same as this earlier slot, as the variable of a numeric loop is its counter.
    Like(usize),
    /// It is a table that has not been made, and its values are parameters.
    AsValues,
}

impl Builder<'_> {
    /// Follows the first copy of a body, with the state of all its jumps back that made no call.
    pub(super) fn repeat_body(&mut self) -> Step {
        self.move_to(Position { order: self.at.pc, ..self.at });
        let head = self.head_at(self.at.pc).expect("it has been jumped back to");
        let size = self.graph.size() - self.heads[head].size_before;
        if self.overruns > 0 || self.graph.size() + size > MOST_WITH_COPY {
            return self.jump_to_first_head(head).and(Err(Stop::PathEnded));
        }
        self.make_objects_that_cannot_pass(head)?;
        let second = self.plan_second_head(head)?;
        let block = second.block;
        self.heads[head].second = Some(second);
        self.jump_to_second_head(head)?;
        self.graph.enter(block)?;

        let Some(mut second) = self.heads[head].second.take() else { unreachable!() };
        let mut next = 0;
        for (slot, &carried) in second.passages.iter().enumerate() {
            second.assumed.slots[slot].term = match carried {
                Carried::By(Passage::Unchanged | Passage::Memory) => continue,
                Carried::By(passage) => Some(self.receive(
                    passage,
                    second.assumed.slots[slot].types,
                    CARRIED_MAGNITUDE,
                    &mut next,
                )?),
                Carried::Like(earlier) => second.assumed.slots[earlier].term,
                Carried::AsValues => {
                    for value in second.assumed.object_in_mut(slot).values_mut() {
                        let passage = Passage::in_registers(value.types, false);
                        *value = self.receive(passage, value.types, 0, &mut next)?;
                    }
                    continue;
                }
            };
        }
        second.assumed.ledger.countdown =
            self.plan.counts_instructions.then(|| self.graph.parameter(block, next));
        (self.state, self.snapshot) = (second.assumed.copy()?, None);
        self.heads[head].second = Some(second);
        self.poll()
    }

    /// Makes every object but the tables that are plain, and that only one slot of the loop leads to.
    pub(super) fn make_objects_that_cannot_pass(&mut self, head: usize) -> Step {
        let end = self.live_end();
        self.state.slots.truncate(end);
        for slot in 0..end {
            let Head { second, changed, .. } = &self.heads[head];
            let is_expected = match second {
                Some(second) => second.passages.get(slot) == Some(&Carried::AsValues),
                None => changed.has(slot.wrapping_sub(self.frame().base)),
            };
            let is_plain =
                |object: &Virtual| object.is_flat_table() && self.is_constant(object.metatable());
            if !(is_expected
                && self.state.is_sole_holder(slot)
                && self.state.object_in(slot).is_some_and(is_plain))
            {
                self.make_objects_among(slot..slot + 1)?;
            }
        }
        Ok(())
    }

    fn plan_second_head(&mut self, head: usize) -> Step<SecondHead> {
        let (first, base, fresh) =
            (self.heads[head].assumed.ledger, self.frame().base, self.new_version());
        let mut assumed = State::unknown(self.registry.memory);
        assumed.ledger = first;
        let versions = assumed.ledger.versions.iter_mut().zip(self.state.ledger.versions);
        versions.filter(|(own, now)| *own != now).for_each(|(own, _)| *own = fresh);
        let stores_upvalues = assumed.ledger.versions[Region::Upvalues.index()] == fresh;
        let counted = match Action::at(self.frame().prototype, self.heads[head].end) {
            Action::ForLoop { base, .. } | Action::StepLoop { base, .. } => {
                Some(numeric_registers(base))
            }
            _ => None,
        };

        let (mut passages, mut classes) = (self.items(), self.items());
        for slot in 0..self.live_end() {
            let (own, is_open) = (self.state.content(slot), self.is_captured(slot));
            let is_changed =
                self.heads[head].changed.has(slot.wrapping_sub(base)) || is_open && stores_upvalues;
            if let Some(object) = self.state.object_in(slot).copied() {
                for value in object.values() {
                    classes.extend_from_slice(
                        Passage::in_registers(value.types, false).classes(value.types),
                    )?;
                }
                passages.push(Carried::AsValues)?;
                let term = Some(self.add_likeness(&object, &mut assumed)?);
                *assumed.content_mut(slot)? = Content { term, stale_tag: None, ..own };
                continue;
            }
            let counter = counted
                .filter(|it| it[0] != it[3] && self.slot_of(it[3]) == slot)
                .map(|it| self.slot_of(it[0]));
            let passage = match own.term {
                _ if !is_changed => Passage::Unchanged,
                Some(term) if !is_open => {
                    let is_whole = self.whole(term).is_some_and(|it| it.node.is_some())
                        && !(self.profile().loops[self.heads[head].index].has_large_numbers
                            && term.magnitude > CARRIED_MAGNITUDE);
                    Passage::in_registers(own.types, is_whole)
                }
                _ => Passage::Memory,
            };
            let twin = counter.filter(|&it| {
                let is_in_register =
                    matches!(passages[it], Carried::By(Passage::Payload | Passage::Whole));
                is_in_register && !is_open && self.state.content(it).term == own.term
            });
            passages.push(twin.map_or(Carried::By(passage), Carried::Like))?;
            classes.extend_from_slice(if twin.is_some() {
                &[]
            } else {
                passage.classes(own.types)
            })?;
            *assumed.content_mut(slot)? = match passage {
                Passage::Unchanged => own,
                Passage::Memory => {
                    Content::in_memory(own.types.single().map_or(Types::ANY, Types::from))
                }
                _ => Content { is_stored: false, stale_tag: None, ..own },
            };
        }
        classes
            .extend_from_slice(self.plan.counts_instructions.then_some(Class::Word).as_slice())?;
        let block = self.graph.new_block(Temperature::Hot)?;
        self.graph.add_parameters(block, &classes)?;
        Ok(SecondHead { block, assumed, passages })
    }

    pub(super) fn fits_second_head(&self, head: usize) -> bool {
        let Head { assumed: first, second: Some(second), .. } = &self.heads[head] else {
            return false;
        };
        let versions = second
            .assumed
            .ledger
            .versions
            .iter()
            .zip(first.ledger.versions)
            .zip(self.state.ledger.versions);
        let fits = |(slot, carried): (usize, &Carried)| {
            let own = self.state.content(slot);
            match *carried {
                Carried::By(Passage::Unchanged) => true,
                Carried::AsValues => second
                    .assumed
                    .object_in(slot)
                    .zip(self.state.object_in(slot))
                    .is_some_and(|(wanted, own)| own.can_stand_for(wanted)),
                Carried::By(Passage::Whole) => {
                    own.term.is_some_and(|term| self.whole(term).is_some())
                }
                Carried::By(_) => own.types.is_within(second.assumed.slots[slot].types),
                Carried::Like(earlier) => {
                    own.term.is_some() && own.term == self.state.content(earlier).term
                }
            }
        };
        { versions }.all(|((&assumed, first), now)| assumed != first || assumed == now)
            && second.passages.iter().enumerate().all(fits)
    }

    pub(super) fn jump_to_second_head(&mut self, head: usize) -> Step {
        let (mut arguments, mut slot) = (self.items(), 0);
        while let Some(second) = &self.heads[head].second
            && let Some(&carried) = second.passages.get(slot)
        {
            if let Carried::By(passage) = carried {
                self.pass(slot, passage, second.assumed.slots[slot].types, &mut arguments)?;
            } else if let Some((&wanted, &own)) =
                second.assumed.object_in(slot).zip(self.state.object_in(slot))
            {
                for (wanted, value) in wanted.values().zip(own.values()) {
                    self.pass_term(
                        value,
                        Passage::in_registers(wanted.types, false),
                        wanted.types,
                        &mut arguments,
                    )?;
                }
            }
            let whole = self.state.content(slot).term.and_then(|term| self.whole(term));
            if carried == Carried::By(Passage::Whole)
                && whole.is_some_and(|it| it.magnitude > CARRIED_MAGNITUDE)
            {
                let fits = self.fits_in_32_bits(arguments[arguments.len() - 1])?;
                self.guard(fits, Reason::Outgrown)?;
            }
            slot += 1;
        }
        self.prepare_jump(self.heads[head].assumed.ledger.real_depth)?;
        if self.plan.counts_instructions {
            arguments.push(self.countdown()?)?;
        }
        let block =
            self.heads[head].second.as_ref().map_or(self.heads[head].block, |second| second.block);
        Ok(self.graph.jump(block, &arguments)?)
    }
}
