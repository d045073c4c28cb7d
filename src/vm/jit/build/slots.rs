//! Reading and writing slots. A value is loaded when it is first needed, and stored when others must see it.

use super::control::Odds;
use super::state::{Content, NAMED_REGIONS, Region, Term};
use super::{Builder, Step};
use crate::backend::{Address, Class, Condition, NodeId, Relation, UnaryOperator, Version, Width};
use crate::object::offsets::slot::{PAYLOAD, TAG};
use crate::object::{Gc, LuaString, Slot, Tag};
use crate::vm::jit::action::Source;
use crate::vm::jit::feedback::Marks;
use crate::vm::jit::snapshot::Top;
use crate::vm::jit::types::{Types, tag_numbered};

/// With more values than this in registers, the lower slots go back to memory.
const MOST_HELD: usize = 28;

pub fn address_of(slot: usize) -> Address {
    NodeId::BASE.at((slot as i32 - 1) * Slot::SIZE as i32)
}

/// Memory.
impl Builder<'_> {
    pub(super) fn version(&self, region: Region) -> Version {
        if self.overruns >= 2 {
            Version::VOLATILE
        } else {
            self.state.ledger.versions[region.index()]
        }
    }

    pub(super) fn new_version(&mut self) -> Version {
        self.last_version += 1;
        Version(self.last_version)
    }

    /// Forgets what has been loaded from `regions`.
    pub(super) fn clobber(&mut self, regions: impl IntoIterator<Item = Region>) {
        let version = self.new_version();
        regions.into_iter().for_each(|region| self.state.ledger.versions[region.index()] = version);
    }

    pub(super) fn clobber_all_fields(&mut self) {
        self.clobber((0..NAMED_REGIONS as u8).map(Region::Field).chain([Region::AnyField]));
    }

    /// Follows what may have changed any table in any way but its metatable.
    pub(super) fn clobber_tables(&mut self) {
        self.clobber([Region::Structure, Region::ElementTags, Region::Elements, Region::NodeTags]);
        self.clobber_all_fields();
    }

    pub(super) fn region_of_field(&mut self, name: Gc<LuaString>) -> Step<Region> {
        let number =
            self.field_names.iter().position(|&it| it == name).unwrap_or(self.field_names.len());
        if number == self.field_names.len() {
            self.field_names.push(name)?;
        }
        Ok(Region::Field((number % NAMED_REGIONS) as u8))
    }

    pub(super) fn load(&mut self, width: Width, address: Address, region: Region) -> Step<NodeId> {
        Ok(self.graph.load(width, address, self.version(region))?)
    }

    /// Loads what does not change as long as values stay in registers.
    pub(super) fn load_fixed(&mut self, width: Width, address: Address) -> Step<NodeId> {
        Ok(self.graph.load(width, address, Version::FIXED)?)
    }

    /// Loads anew.
    pub(super) fn fetch(&mut self, width: Width, address: Address) -> Step<NodeId> {
        Ok(self.graph.load(width, address, Version::VOLATILE)?)
    }

    /// Stores what no load is reused for.
    pub(super) fn put(&mut self, width: Width, address: Address, value: NodeId) -> Step {
        Ok(self.graph.store(width, address, value, Version::VOLATILE)?)
    }

    pub(super) fn put_number(
        &mut self,
        width: Width,
        address: Address,
        bits: impl Into<i64>,
    ) -> Step {
        let value = self.graph.word(bits)?;
        self.put(width, address, value)
    }

    /// Stores, and forgets what else has been loaded from `region`.
    pub(super) fn store(
        &mut self,
        width: Width,
        address: Address,
        value: NodeId,
        region: Region,
    ) -> Step {
        self.clobber([region]);
        Ok(self.graph.store(width, address, value, self.version(region))?)
    }

    pub(super) fn width_of(&self, payload: NodeId) -> Width {
        if self.graph.class_of(payload) == Class::Float { Width::F64 } else { Width::U64 }
    }

    pub(super) fn pointer_to(&mut self, slot: usize) -> Step<NodeId> {
        Ok(self.graph.address(address_of(slot))?)
    }

    /// Stores a real value in the slot at `address`.
    pub(super) fn put_value(&mut self, address: Address, value: Term) -> Step {
        self.put_payload(address, value)?;
        self.put(Width::U8, address.plus(TAG), value.tag)
    }

    fn put_payload(&mut self, address: Address, value: Term) -> Step {
        if value.types == Types::NIL {
            return Ok(());
        }
        self.put(self.width_of(value.payload), address.plus(PAYLOAD), value.payload)
    }
}

/// Terms.
impl Builder<'_> {
    pub(super) fn term_with(&mut self, tag: Tag, payload: NodeId) -> Step<Term> {
        Ok(Term {
            types: tag.into(),
            tag: self.graph.word(tag as u8)?,
            payload,
            object: None,
            magnitude: 0,
        })
    }

    /// `term`, once it is known to have one of `types`.
    pub(super) fn narrowed(&mut self, term: Term, types: Types) -> Step<Term> {
        match types.single().filter(|_| term.types != types) {
            Some(Tag::Float) => {
                let payload = self.graph.unary(UnaryOperator::FloatOfBits, term.payload)?;
                self.term_with(Tag::Float, payload)
            }
            Some(tag) => {
                let payload =
                    if Types::TAG_ONLY.has(tag) { self.graph.word(0)? } else { term.payload };
                self.term_with(tag, payload)
            }
            None => Ok(Term { types, ..term }),
        }
    }

    /// The payload as a word, whatever its type.
    pub(super) fn bits(&mut self, term: Term) -> Step<NodeId> {
        if term.types.is(Tag::Float) {
            Ok(self.graph.unary(UnaryOperator::BitsOfFloat, term.payload)?)
        } else {
            Ok(term.payload)
        }
    }

    /// The value whose `tag`, one of `types`, has been loaded, and whose payload is at `address`.
    pub(super) fn load_value(
        &mut self,
        tag: NodeId,
        types: Types,
        address: Address,
        version: Version,
    ) -> Step<Term> {
        let types =
            self.graph.known_bits(tag).map_or(types, |known| tag_numbered(known as u64).into());
        let payload = match types.single() {
            _ if types.is_within(Types::TAG_ONLY) => self.graph.word(0)?,
            Some(Tag::Float) => self.graph.load(Width::F64, address, version)?,
            _ => self.graph.load(Width::U64, address, version)?,
        };
        let term = Term { types, tag, payload, object: None, magnitude: 0 };
        types.single().map_or(Ok(term), |tag| self.term_with(tag, payload))
    }

    /// The value that a helper has given.
    pub(super) fn term_of_halves([payload, tag]: [NodeId; 2]) -> Term {
        Term { types: Types::ANY, tag, payload, object: None, magnitude: 0 }
    }

    /// The two arguments in which a helper takes a value.
    pub(super) fn halves(&mut self, term: Term) -> Step<[NodeId; 2]> {
        let term = self.real(term)?;
        Ok([self.bits(term)?, term.tag])
    }

    /// The condition that `tag` is one of `types`, which are neighbours.
    pub(super) fn is_among(&mut self, tag: NodeId, types: Types) -> Step<Condition> {
        let first = types.first().map_or(0, |first| first as i64);
        Ok(if types.count() == 1 {
            self.graph.compare(Relation::Equal, tag, first)?
        } else if types == Types::COLLECTABLE {
            !self.graph.compare(Relation::Below, tag, first)?
        } else {
            let distance = self.graph.add(tag, -first)?;
            self.graph.compare(Relation::Below, distance, types.count().into())?
        })
    }
}

/// Slots.
impl Builder<'_> {
    pub(super) fn slot_of(&self, register: u8) -> usize {
        self.frame().base + usize::from(register)
    }

    pub(super) fn types_in(&self, slot: usize) -> Types {
        self.state.content(slot).types
    }

    /// The slots from this one up are dead.
    pub(super) fn live_end(&self) -> usize {
        let end = self.frame().base + usize::from(self.profile().flow.points[self.at.pc].extent);
        match self.state.ledger.top {
            Top::Closed => end,
            Top::At(top) | Top::Beyond(top) => end.max(top.into()),
        }
    }

    pub(super) fn tag_in(&mut self, slot: usize) -> Step<NodeId> {
        let content = self.state.content(slot);
        match (content.types.single(), content.term) {
            (Some(tag), _) => Ok(self.graph.word(tag as u8)?),
            (None, Some(term)) => Ok(term.tag),
            (None, None) => self.fetch(Width::U8, address_of(slot).plus(TAG)),
        }
    }

    pub(super) fn term_in(&mut self, slot: usize) -> Step<Term> {
        let Content { types, term, .. } = self.state.content(slot);
        let term = match term {
            Some(term) => return self.narrowed(term, types),
            None => {
                let tag = self.tag_in(slot)?;
                self.load_value(tag, types, address_of(slot).plus(PAYLOAD), Version::VOLATILE)?
            }
        };
        self.state.content_mut(slot)?.term = Some(term);
        Ok(term)
    }

    /// Records that the value in `slot`, and in every copy of it, is the same as `term`.
    pub(super) fn identify(&mut self, slot: usize, term: Term) -> Step {
        let own = self.term_in(slot)?;
        self.state.replace_copies(own, term);
        Ok(())
    }

    /// Puts `term` in a slot that no upvalue is open for.
    pub(super) fn place(&mut self, slot: usize, term: Term) -> Step {
        let content = self.state.content_mut(slot)?;
        let is_stored = content.is_stored && content.term == Some(term);
        *content = Content {
            types: term.types,
            term: Some(term),
            is_stored,
            stale_tag: content.tag_in_memory(),
        };
        self.snapshot = None;
        Ok(())
    }

    /// Assigns to a slot. One that may have an open upvalue is always in memory too.
    pub(super) fn assign(&mut self, slot: usize, term: Term) -> Step {
        if !self.is_captured(slot) {
            return self.place(slot, term);
        }
        let term = self.real(term)?;
        if term.types.single().is_none_or(|tag| !self.types_in(slot).is(tag)) {
            self.clobber([Region::UpvalueTags]);
        }
        self.clobber([Region::Upvalues]);
        self.place(slot, term)?;
        self.store_slot(slot)
    }

    /// Ends an instruction whose result goes to `register`.
    pub(super) fn give(&mut self, register: u8, term: Term) -> Step {
        self.assign(self.slot_of(register), term)?;
        self.go_on()
    }

    pub(super) fn store_slot(&mut self, slot: usize) -> Step {
        if self.state.content(slot).is_stored {
            return Ok(());
        }
        let term = self.term_in(slot)?;
        let term = self.real(term)?;
        self.put_payload(address_of(slot), term)?;
        if term.types.single().is_none_or(|tag| self.state.content(slot).stale_tag != Some(tag)) {
            self.put(Width::U8, address_of(slot).plus(TAG), term.tag)?;
        }
        self.state.slots[slot].is_stored = true;
        self.snapshot = None;
        Ok(())
    }

    /// Brings memory up to date for `slots`.
    pub(super) fn store_slots(&mut self, slots: core::ops::Range<usize>) -> Step {
        (slots.start..slots.end.min(self.state.slots.len()))
            .try_for_each(|slot| self.store_slot(slot))
    }

    /// Records that something else has written these slots, or may have.
    pub(super) fn forget_slots(&mut self, slots: core::ops::Range<usize>) {
        self.state
            .slots
            .iter_mut()
            .take(slots.end)
            .skip(slots.start)
            .for_each(|it| *it = Content::UNKNOWN);
        self.snapshot = None;
    }

    /// One that is not in memory has no upvalue yet, since making a closure stores what it captures.
    pub(super) fn forget_captured_slots(&mut self) {
        for slot in 0..self.state.slots.len() {
            if self.state.slots[slot].is_stored && self.is_captured(slot) {
                self.forget_slots(slot..slot + 1);
            }
        }
    }

    /// Keeps the number of values that are live at once within what the back end can hold.
    pub(super) fn shed_values(&mut self) -> Step {
        let is_held = |this: &Self, slot: usize| {
            this.state.slots[slot]
                .term
                .is_some_and(|it| it.object.is_none() && !this.is_constant(it))
        };
        let count = self.state.slots.len();
        if count > MOST_HELD && (0..count).filter(|&slot| is_held(self, slot)).count() > MOST_HELD {
            for slot in 0..count - MOST_HELD / 4 {
                if is_held(self, slot) {
                    self.store_slot(slot)?;
                    self.state.slots[slot].term = None;
                }
            }
        }
        Ok(())
    }
}

/// Operands, with what feedback says of their types.
impl Builder<'_> {
    /// Finds out whether the value in `slot` has one of `types`, which are neighbours.
    pub(super) fn has_type(&mut self, slot: usize, types: Types, odds: Odds) -> Step<bool> {
        let known = self.types_in(slot);
        if known.is_within(types) || !known.overlaps(types) {
            return Ok(known.overlaps(types));
        }
        let tag = self.tag_in(slot)?;
        let condition = self.is_among(tag, types)?;
        let forks = self.pending.len();
        let holds = self.fork(condition, odds)?;
        if let Some(other) = self.pending.get_mut(forks).filter(|_| odds == Odds::Either) {
            other.state.refine(slot, known - types)?;
        }
        self.state.refine(slot, if holds { known & types } else { known - types }).map(|()| holds)
    }

    /// Settles the tag of the value in `slot` as one of `allowed`. Each that has been `seen` gets a translation
    /// of the instruction, and any others the general one.
    pub(super) fn settle_tag(&mut self, slot: usize, seen: Types, allowed: Types) -> Step<Tag> {
        loop {
            let known = self.types_in(slot);
            let likely = if known.count() == 1 || !known.overlaps(seen) && known.count() == 2 {
                known
            } else {
                known & seen
            };
            let Some(tag) = (likely & allowed).first() else {
                return if likely.is_empty() && self.seen.has(Marks::RAN) {
                    self.fail()
                } else {
                    self.generally()
                };
            };
            let odds = if likely.is(tag) && known.count() > 2
                || likely.is(tag) && !known.is_within(allowed)
            {
                Odds::Surely(true)
            } else {
                Odds::Either
            };
            if self.has_type(slot, tag.into(), odds)? {
                return Ok(tag);
            }
        }
    }

    /// The value in `slot`, with its tag checked if it has only been `seen` with one.
    pub(super) fn guessed(&mut self, slot: usize, seen: Types) -> Step<Term> {
        if let Some(tag) =
            (self.types_in(slot) & seen).single().filter(|_| !self.is_erratic && seen.count() == 1)
        {
            self.has_type(slot, tag.into(), Odds::Surely(true))?;
        }
        self.term_in(slot)
    }

    /// Operand number `position` of the instruction.
    pub(super) fn operand(&mut self, source: Source, position: usize) -> Step<Term> {
        let seen = self.seen.types[position];
        match source {
            Source::Register(register) => self.guessed(self.slot_of(register), seen),
            Source::Constant(value) => self.literal(value),
            Source::Upvalue(index) => self.upvalue_value(index, seen, true),
            Source::Environment => self.environment(),
        }
    }

    /// As [`Builder::operand`], with its tag [settled](Builder::settle_tag).
    pub(super) fn typed(
        &mut self,
        source: Source,
        position: usize,
        allowed: Types,
    ) -> Step<(Tag, Term)> {
        if let Source::Register(register) = source {
            self.settle_tag(self.slot_of(register), self.seen.types[position], allowed)?;
        }
        let term = self.operand(source, position)?;
        term.types
            .single()
            .filter(|&tag| allowed.has(tag))
            .map_or_else(|| self.generally(), |tag| Ok((tag, term)))
    }

    /// The types that operand number `position` is likely to have.
    pub(super) fn likely_types(&self, source: Source, position: usize) -> Types {
        let known = match source {
            Source::Register(register) => self.types_in(self.slot_of(register)),
            Source::Constant(value) => value.tag().into(),
            Source::Upvalue(_) | Source::Environment => Types::ANY,
        };
        Some(known & self.seen.types[position]).filter(|likely| !likely.is_empty()).unwrap_or(known)
    }
}
