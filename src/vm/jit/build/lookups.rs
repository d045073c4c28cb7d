//! Finding the places of keys, the lengths of tables and strings, and metamethods.

use super::control::Odds;
use super::state::{Region, Term};
use super::{Builder, Step};
use crate::backend::{
    Address, BlockId, Class, Effect, IntegerOperator, NodeId, Relation, Temperature, Version, Width,
};
use crate::dialect::DIALECT;
use crate::object::offsets::{node, string, table};
use crate::object::{Event, Node, Tag, Value};
use crate::vm::jit::feedback::{Marks, Place};
use crate::vm::jit::helpers;
use crate::vm::jit::observer::table_of;
use crate::vm::jit::types::Types;

/// The topics of the graph's notes.
#[derive(Clone, Copy)]
pub enum Note {
    /// The node of a table that has a key.
    Holder,
    /// The same, or a vacant node if there is none.
    HolderOrVacant,
    /// What a helper has found for a key: its payload, and its tag.
    FoundPayload,
    FoundTag,
    Border,
}

/// The array part of a table.
#[derive(Clone, Copy)]
pub struct Array {
    payloads: NodeId,
    tags: NodeId,
    pub size: NodeId,
}

impl Array {
    /// Positions count from zero.
    pub fn payload_at(self, position: NodeId) -> Address {
        self.payloads.item(position, 8)
    }

    pub fn tag_at(self, position: NodeId) -> Address {
        self.tags.item(position, 1)
    }
}

impl Builder<'_> {
    pub(super) fn note(
        &mut self,
        note: Note,
        about: [NodeId; 2],
        region: Region,
        answer: NodeId,
    ) -> Step {
        Ok(self.graph.note(
            note as u32,
            about,
            self.state.ledger.versions[region.index()],
            answer,
        )?)
    }

    pub(super) fn recall(&self, note: Note, about: [NodeId; 2], region: Region) -> Option<NodeId> {
        self.graph.recall(note as u32, about, self.state.ledger.versions[region.index()])
    }

    pub(super) fn array_of(&mut self, owner: NodeId) -> Step<Array> {
        let size = self.load(Width::U32, owner.at(table::ARRAY_SIZE), Region::Structure)?;
        let payloads = self.load(Width::U64, owner.at(table::ARRAY), Region::Structure)?;
        Ok(Array { payloads, tags: self.graph.address(payloads.item(size, 8))?, size })
    }

    /// The first node and the mask.
    pub(super) fn nodes_of(&mut self, owner: NodeId) -> Step<(NodeId, NodeId)> {
        let mask = self.load(Width::U32, owner.at(table::NODE_MASK), Region::Structure)?;
        Ok((self.load(Width::U64, owner.at(table::NODES), Region::Structure)?, mask))
    }

    pub(super) fn node_at(&mut self, nodes: NodeId, position: NodeId) -> Step<NodeId> {
        const _: () = assert!(node::SIZE == 3 * 8);
        if let Some(position) = self.graph.bits_of(position) {
            return Ok(self.graph.add(nodes, position * i64::from(node::SIZE))?);
        }
        let words = self.graph.address(position.item(position, 2))?;
        Ok(self.graph.address(nodes.item(words, 8))?)
    }

    /// Checks that the table has none of `flags`.
    pub(super) fn check_flags_clear(&mut self, owner: NodeId, flags: u8) -> Step {
        if flags == 0 {
            return Ok(());
        }
        let own = self.load(Width::U8, owner.at(table::FLAGS), Region::Structure)?;
        let has_any = self.graph.compare(Relation::Overlaps, own, flags.into())?;
        self.check(!has_any)
    }

    /// The node at `place`, which is checked to have the payload of `key`. Its tag is yet to be checked.
    pub(super) fn node_in_place(
        &mut self,
        owner: NodeId,
        key: NodeId,
        place: Place,
    ) -> Step<NodeId> {
        let mask = self.load(Width::U32, owner.at(table::NODE_MASK), Region::Structure)?;
        if place.position > 0 {
            self.check_equal(mask, (1i64 << place.size_log) - 1)?;
        }
        let nodes = self.load(Width::U64, owner.at(table::NODES), Region::Structure)?;
        let found = self.graph.add(nodes, i64::from(place.position) * i64::from(node::SIZE))?;
        let its_key = self.load(Width::U64, found.at(node::KEY), Region::Structure)?;
        self.check(Relation::Equal.of(its_key, key)).map(|()| found)
    }

    /// Checks that a node from [`Builder::node_in_place`] has a short string as its key. With a `state`, it checks
    /// in the same step that the node has that.
    pub(super) fn check_node(
        &mut self,
        about: [NodeId; 2],
        found: NodeId,
        place: Place,
        state: Option<u16>,
    ) -> Step {
        match state.filter(|_| !self.seen.has(Marks::WATCHED)) {
            Some(state) => {
                let mut word = self.load(Width::U32, found.at(node::STATE), Region::NodeTags)?;
                let mut expected = u32::from(state) | (Tag::ShortString as u32) << 16;
                if self.seen.has(Marks::ORDINAL_VARIES) {
                    word = self.graph.integer_with(IntegerOperator::And, word, 0xff_ffff)?;
                } else {
                    expected |= u32::from(place.ordinal) << 24;
                }
                self.check_equal(word, expected)?;
                self.assume_state(found, state)?;
            }
            None => {
                let tag = self.load(Width::U8, found.at(node::KEY_TAG), Region::Structure)?;
                self.check_equal(tag, Tag::ShortString as u8)?;
            }
        }
        self.note(Note::Holder, about, Region::Structure, found)
    }

    pub(super) fn assume_state(&mut self, found: NodeId, state: u16) -> Step {
        let (whole, tag, version) = (
            self.graph.word(state)?,
            self.graph.word(state as u8)?,
            self.version(Region::NodeTags),
        );
        self.graph.assume_stored(Width::U16, found.at(node::STATE), whole, version)?;
        Ok(self.graph.assume_stored(Width::U8, found.at(node::STATE), tag, version)?)
    }

    /// Starts a loop over the chain of the short string `key`, and gives its block and its node.
    fn start_search(&mut self, owner: NodeId, key: Term) -> Step<(BlockId, NodeId)> {
        self.check_flags_clear(owner, table::SCATTERS_STRINGS)?;
        let hash = match self.name_in(key) {
            Some(name) => self.graph.word(name.short_key_hash() & i32::MAX as u32)?,
            None => self.load(Width::U32, key.payload.at(string::HASH), Region::Structure)?,
        };
        let (nodes, mask) = self.nodes_of(owner)?;
        let position = self.graph.integer(IntegerOperator::And, mask, hash)?;
        let (home, search) =
            (self.node_at(nodes, position)?, self.graph.new_block(self.graph.temperature())?);
        self.graph.add_parameters(search, &[Class::Word])?;
        self.graph.jump(search, &[home])?;
        self.graph.enter(search)?;
        Ok((search, self.graph.parameter(search, 0)))
    }

    /// Goes round a search again, unless its chain ends at `current`.
    fn continue_search(&mut self, search: BlockId, current: NodeId) -> Step {
        let distance = self.fetch(Width::I32, current.at(node::NEXT))?;
        let next = self.graph.address(current.item(distance, 8))?;
        let is_last = self.graph.compare(Relation::Equal, distance, 0)?;
        self.jump_with_if(!is_last, search, &[next], Temperature::Hot)
    }

    /// Checks that the short string `key` has no node.
    pub(super) fn check_missing(&mut self, owner: NodeId, key: Term) -> Step {
        let (search, current) = self.start_search(owner, key)?;
        let its_key = self.fetch(Width::U64, current.at(node::KEY))?;
        self.check(!Relation::Equal.of(its_key, key.payload))?;
        self.continue_search(search, current)?;
        let vacant = self.address_constant(Node::address_of_vacant())?;
        self.note(Note::HolderOrVacant, [owner, key.payload], Region::Structure, vacant)
    }

    /// The node of the short string `key`, or a vacant one.
    pub(super) fn search(&mut self, owner: NodeId, key: Term) -> Step<NodeId> {
        let (search, current) = self.start_search(owner, key)?;
        let [other, done] = [
            self.graph.new_block(self.graph.temperature())?,
            self.graph.new_block(self.graph.temperature())?,
        ];
        self.graph.add_parameters(done, &[Class::Word])?;
        let its_key = self.fetch(Width::U64, current.at(node::KEY))?;
        self.jump_if(!Relation::Equal.of(its_key, key.payload), other)?;
        let its_tag = self.fetch(Width::U8, current.at(node::KEY_TAG))?;
        let is_string = self.is_among(its_tag, Tag::ShortString.into())?;
        self.jump_with_if(is_string, done, &[current], Temperature::Hot)?;
        self.graph.jump(other, &[])?;
        self.graph.enter(other)?;
        self.continue_search(search, current)?;
        let vacant = self.address_constant(Node::address_of_vacant())?;
        self.graph.jump(done, &[vacant])?;
        self.graph.enter(done)?;
        let found = self.graph.parameter(done, 0);
        self.note(Note::HolderOrVacant, [owner, key.payload], Region::Structure, found)
            .map(|()| found)
    }

    /// A byte of `string`, which has one tag. Nothing else says where those are.
    pub(super) fn string_byte(&mut self, string: Term, position: NodeId) -> Step<NodeId> {
        let address = if DIALECT.runtime.has_external_memory && !string.types.is(Tag::ShortString) {
            self.load_fixed(Width::U64, string.payload.at(string::CONTENTS))?.item(position, 1)
        } else {
            string.payload.item(position, 1).plus(string::BYTES)
        };
        self.load_fixed(Width::U8, address)
    }

    /// `string` has one tag.
    pub(super) fn string_length(&mut self, string: Term) -> Step<NodeId> {
        match self.value_of(string).and_then(Value::as_string) {
            Some(constant) => Ok(self.graph.word(constant.len() as i64)?),
            None if string.types.is(Tag::ShortString) => {
                self.load_fixed(Width::U8, string.payload.at(string::SHORT_LENGTH))
            }
            None => self.load_fixed(Width::U64, string.payload.at(string::LONG_LENGTH)),
        }
    }

    /// What `#` gives for a table with no metamethod. It does as [`Table::length`](crate::object::Table::length)
    /// does, for an array that is full or has grown by at most one.
    pub(super) fn border(&mut self, owner: Term) -> Step<NodeId> {
        if let Some(length) = self.length_of_unmade(owner) {
            return Ok(self.graph.word(length as i64)?);
        }
        let owner = self.real(owner)?.payload;
        if let Some(known) = self.recall(Note::Border, [owner; 2], Region::ElementTags) {
            return Ok(known);
        }
        let (array, temperature) = (self.array_of(owner)?, self.graph.temperature());
        let [full, grown, search, done] =
            [temperature, temperature, Temperature::Cold, temperature]
                .map(|it| self.graph.new_block(it));
        let (full, grown, search, done) = (full?, grown?, search?, done?);
        self.graph.add_parameters(done, &[Class::Word])?;
        let is_nil = |this: &mut Self, position: NodeId, offset: i32| -> Step<_> {
            let tag = this.fetch(Width::U8, array.tag_at(position).plus(offset))?;
            this.is_among(tag, Types::NIL)
        };
        let is_empty = self.graph.compare(Relation::Equal, array.size, 0)?;
        self.jump_if(is_empty, full)?;
        let may_end_full = DIALECT.tables.seeks_border_near_hint;
        if !may_end_full {
            let ends_with_nil = is_nil(self, array.size, -1)?;
            self.jump_if(!ends_with_nil, full)?;
        }

        if !DIALECT.tables.remembers_border {
            let flags = self.fetch(Width::U8, owner.at(table::FLAGS))?;
            let is_gapless =
                self.graph.compare(Relation::Overlaps, flags, table::GAPLESS.into())?;
            self.jump_if(!is_gapless, search)?;
        }
        let hint = self.fetch(Width::U32, owner.at(table::BORDER_HINT))?;
        let is_zero = self.graph.compare(Relation::Equal, hint, 0)?;
        self.jump_if(is_zero, search)?;
        let search_if_shrunk = |this: &mut Self| {
            let has_shrunk = is_nil(this, hint, -1)?;
            this.jump_if(has_shrunk, search)
        };
        if may_end_full {
            self.jump_if(Relation::Below.of(array.size, hint), search)?;
            search_if_shrunk(self)?;
            self.jump_if(Relation::Equal.of(hint, array.size), full)?;
        } else {
            self.jump_if(!Relation::Below.of(hint, array.size), search)?;
        }
        let is_end = is_nil(self, hint, 0)?;
        self.jump_if(!is_end, grown)?;
        if !may_end_full {
            search_if_shrunk(self)?;
        }
        self.graph.jump(done, &[hint])?;

        self.graph.enter(grown)?;
        let longer = self.graph.add(hint, 1)?;
        if may_end_full {
            self.jump_if(Relation::Equal.of(longer, array.size), search)?;
        }
        let is_end = is_nil(self, hint, 1)?;
        self.jump_if(!is_end, search)?;
        self.put(Width::U32, owner.at(table::BORDER_HINT), longer)?;
        self.graph.jump(done, &[longer])?;

        self.graph.enter(full)?;
        let nodes = self.fetch(Width::U64, owner.at(table::NODES))?;
        let has_none =
            self.graph.compare(Relation::Equal, nodes, Node::address_of_vacant() as i64)?;
        self.jump_if(!has_none, search)?;
        self.graph.jump(done, &[array.size])?;

        self.graph.enter(search)?;
        let found =
            self.call_helper(helpers::length as *const (), Effect::Leaf, &[owner], Class::Word)?;
        self.graph.jump(done, &[found])?;
        self.graph.enter(done)?;
        let length = self.graph.parameter(done, 0);
        self.note(Note::Border, [owner; 2], Region::ElementTags, length).map(|()| length)
    }
}

/// Metatables.
impl Builder<'_> {
    /// The address of the metatable of `object`, which has one tag, or zero.
    pub(super) fn metatable_of(&mut self, object: Term) -> Step<NodeId> {
        if let Some(serial) = object.object {
            return Ok(self.state.object(serial).metatable().payload);
        }
        if let Some(table) = self.table_in(object)
            && let Some(watched) = self.watched_metatable(table)?
        {
            return Ok(watched);
        }
        let tag = object.types.single().unwrap_or(Tag::Nil);
        if Types::OBJECT.has(tag) {
            return self.load(Width::U64, object.payload.at(table::METATABLE), Region::Metatables);
        }
        let kind = tag.type_of() as usize;
        let present = self.lua.heap().roots.metatables[kind].get();
        let (address, expected) = (
            self.shared_field(|shared| &shared.heap.roots.metatables[kind])?,
            self.constant(present.into())?.payload,
        );
        let actual = self.graph.load(Width::U64, address, Version::FIXED)?;
        self.check(Relation::Equal.of(actual, expected)).map(|()| expected)
    }

    /// Says whether `metatable` is none, by what feedback has seen.
    pub(super) fn is_null(&mut self, metatable: NodeId) -> Step<bool> {
        self.fork_on_equal(metatable, 0, self.odds(Marks::BARE, Marks::HAS_METATABLE))
    }

    /// Checks that a metatable has been found to lack `event`, which is one that it remembers.
    pub(super) fn check_lacks(&mut self, metatable: NodeId, event: Event) -> Step {
        let absent = self.load(Width::U8, metatable.at(table::ABSENT_EVENTS), Region::NodeTags)?;
        let lacks = self.graph.compare(Relation::Overlaps, absent, event.absence_bit().into())?;
        self.check(lacks)
    }

    /// The field for `event` of `metatable`, if that is a constant that can be watched.
    pub(super) fn watched_event(&mut self, metatable: NodeId, event: Event) -> Step<Option<Value>> {
        let Some(table) = self.object_equal_to(metatable, Tag::Table).and_then(table_of) else {
            return Ok(None);
        };
        self.watched_field(table, self.lua.heap().roots.event_names.get(event), true)
    }

    /// Which of the metatables that feedback lists `metatable` is, if any.
    fn identify_metatable(&mut self, metatable: NodeId) -> Step {
        let targets = self
            .seen
            .targets
            .map(|handle| self.recorded(handle?).filter(|it| it.as_table().is_some()));
        let mut listed = targets.into_iter().flatten().peekable();
        while let Some(target) = listed.next() {
            let is_last = listed.peek().is_none() && !self.seen.has(Marks::MANY_TARGETS);
            let address = self.constant(target)?.payload;
            if self.fork(
                Relation::Equal.of(metatable, address),
                if is_last { Odds::Surely(true) } else { Odds::Either },
            )? {
                break;
            }
        }
        Ok(())
    }

    /// The metamethod of `object`, which has one tag. It is a constant.
    pub(super) fn metamethod(&mut self, object: Term, event: Event) -> Step<Option<Value>> {
        let metatable = self.metatable_of(object)?;
        let may_lack = !self.seen.has(Marks::HANDLED) && event.absence_bit() != 0;
        let usual = self.seen.targets[0]
            .filter(|_| self.seen.targets[1].is_none() && !self.seen.has(Marks::BARE));
        if self.graph.known_bits(metatable).is_none()
            && (!may_lack || usual.is_some() && !self.is_erratic)
        {
            if self.seen.has(Marks::BARE) && self.is_null(metatable)? {
                return Ok(None);
            }
            self.identify_metatable(metatable)?;
        }
        if let Some(handler) = self.watched_event(metatable, event)? {
            return Ok(handler.present());
        }
        if self.is_null(metatable)? {
            return Ok(None);
        }
        if may_lack { self.check_lacks(metatable, event).map(|()| None) } else { self.generally() }
    }
}
