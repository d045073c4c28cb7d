//! Reading from tables, and from what has an `__index`.

use super::control::Odds;
use super::frames::Purpose;
use super::lookups::{Array, Note};
use super::state::{Region, Term};
use super::{Builder, Step};
use crate::backend::{Address, NodeId, Relation, Width};
use crate::dialect::DIALECT;
use crate::object::offsets::{node, table};
use crate::object::{Event, Node, Tag};
use crate::vm::jit::action::Source;
use crate::vm::jit::feedback::{Feedback, Marks};
use crate::vm::jit::helpers;
use crate::vm::jit::observer::LONGEST_CLASS_CHAIN;
use crate::vm::jit::types::{Types, tag_numbered};

/// The marks of a key that has been seen without a value.
pub const ABSENT: Marks = Marks::VACANT.union(Marks::RESERVED).union(Marks::MISSING);

impl Builder<'_> {
    /// The key of an access, with its tag settled if that takes few forks.
    pub(super) fn key(&mut self, source: Source) -> Step<Term> {
        let likely = self.likely_types(source, 1);
        let key = if likely.count() <= 2
            && (likely.count() == 1 || likely.overlaps(Types::NUMBER | Tag::ShortString.into()))
            && matches!(source, Source::Register(_))
        {
            self.typed(source, 1, Types::ANY)?.1
        } else {
            self.operand(source, 1)?
        };
        self.real(key)
    }

    /// The integer that `key` is, if it is one of the dialect's indices.
    pub(super) fn index_in(&mut self, key: Term) -> Step<Option<NodeId>> {
        if !key.types.is(if DIALECT.has_integers { Tag::Integer } else { Tag::Float }) {
            return Ok(None);
        }
        let (index, is_exact) = self.truncated(key)?;
        let odds = self.odds(Marks::IN_ARRAY | Marks::OUTSIDE_ARRAY, Marks::UNUSUAL);
        Ok(is_exact.map_or(Ok(true), |is_exact| self.fork(is_exact, odds))?.then_some(index))
    }

    pub(super) fn read(&mut self, to: u8, object: Source, key: Source, is_method: bool) -> Step {
        let key = self.key(key)?;
        let (tag, receiver) = self.typed(object, 0, Types::OBJECT | Types::STRING)?;
        let mut value = if tag == Tag::Table { self.own_value(receiver, key)? } else { None };
        // The lookup may have had to make the object.
        let receiver = self.operand(object, 0)?;
        let mut holder = receiver;
        for link in 0..=LONGEST_CLASS_CHAIN {
            if value.is_some() {
                break;
            }
            if link == LONGEST_CLASS_CHAIN || self.is_inheritance_open(holder)? {
                value = Some(self.inherited_by_helper(holder, key)?);
                break;
            }
            match self.metamethod(holder, Event::Index)? {
                None if holder.types.is(Tag::Table) => value = Some(self.nil()?),
                Some(class) if class.as_table().is_some() => {
                    holder = self.constant(class)?;
                    // Feedback describes the object and the result, and not the classes.
                    let result = self.seen.types[2];
                    self.expect_any_entry();
                    self.seen.types[2] = result;
                    value = self.value_in_class(holder, key)?;
                }
                Some(handler) if !is_method || self.may_overwrite_early(to) => {
                    self.guard_nesting()?;
                    if is_method {
                        self.assign(self.slot_of(to) + 1, receiver)?;
                    }
                    return self.call_metamethod(handler, &[holder, key], Purpose::Register(to));
                }
                _ => return self.generally(),
            }
        }
        if is_method {
            self.assign(self.slot_of(to) + 1, receiver)?;
        }
        self.give(to, value.expect("the last link has one"))
    }

    /// Prepares for an access to a table that feedback says nothing about.
    pub(super) fn expect_any_entry(&mut self) {
        self.seen.marks = Marks::RAN
            | Marks::PRESENT
            | ABSENT
            | Marks::IN_ARRAY
            | Marks::OUTSIDE_ARRAY
            | Marks::UNUSUAL
            | self.seen.marks & Marks::CALLED;
        (self.seen.targets, self.seen.types[2]) = (Feedback::default().targets, Types::ANY);
    }

    /// Whether the copy of a method's object may be made before the lookup is done, as its register is dead.
    fn may_overwrite_early(&self, to: u8) -> bool {
        self.slot_of(to) + 1 >= self.live_end()
    }

    /// Whether `holder` may have any of too many metatables to tell apart.
    fn is_inheritance_open(&mut self, holder: Term) -> Step<bool> {
        let metatable = self.metatable_of(holder)?;
        let is_varied = self.seen.has(Marks::MANY_TARGETS)
            || self.seen.targets[0].is_none() && !self.seen.has(Marks::BARE);
        Ok(is_varied && !self.seen.has(Marks::CALLED) && self.graph.known_bits(metatable).is_none())
    }

    fn inherited_by_helper(&mut self, holder: Term, key: Term) -> Step<Term> {
        if holder.object.is_some() {
            return self.generally();
        }
        let helper = helpers::inheritor_for(key.types.single());
        let ([object, object_tag], [key, key_tag]) = (self.halves(holder)?, self.halves(key)?);
        let value =
            self.call_for_value(helper, &[NodeId::THREAD, object, object_tag, key, key_tag])?;
        let has_declined =
            self.graph.compare(Relation::Equal, value.tag, helpers::DECLINED as i64)?;
        self.check(!has_declined).map(|()| value)
    }

    fn value_in_class(&mut self, class: Term, key: Term) -> Step<Option<Term>> {
        match self.watched_value(class, key, true)? {
            Some(value) => Ok(Some(value).filter(|it| it.types != Types::NIL)),
            None => self.raw_value(class.payload, key),
        }
    }

    /// The raw value, if the table and the key are constants and the value can be one too.
    fn watched_value(&mut self, owner: Term, key: Term, seems_fixed: bool) -> Step<Option<Term>> {
        let Some((table, name)) = self.table_in(owner).zip(self.name_in(key)) else {
            return Ok(None);
        };
        self.watched_field(table, name, seems_fixed)?.map(|value| self.constant(value)).transpose()
    }

    /// The value that `owner` itself has for `key`, unless it has none.
    fn own_value(&mut self, owner: Term, key: Term) -> Step<Option<Term>> {
        let known = match self.unmade_value(owner, key)? {
            None => self.watched_value(owner, key, self.seen.number().is_some())?,
            known => known,
        };
        if let Some(value) = known {
            return Ok(Some(value).filter(|it| it.types != Types::NIL));
        }
        let owner = self.real(owner)?;
        self.raw_value(owner.payload, key)
    }

    pub(super) fn raw_value(&mut self, owner: NodeId, key: Term) -> Step<Option<Term>> {
        if key.types.is(Tag::ShortString) {
            return self.field_if_present(owner, key);
        }
        let Some(index) = self.index_in(key)? else {
            let [bits, tag] = self.halves(key)?;
            return self
                .found_if_present(helpers::getter_for(key.types.single()), &[owner, bits, tag]);
        };
        let (array, position) = (self.array_of(owner)?, self.graph.add(index, -1)?);
        if self.fork(
            Relation::Below.of(position, array.size),
            self.odds(Marks::IN_ARRAY, Marks::OUTSIDE_ARRAY),
        )? {
            self.note_index(key, index)?;
            self.element_if_present(array, position)
        } else {
            self.hashed_integer_if_present(owner, index)
        }
    }

    /// The one tag that values which were present have had.
    fn usual_tag(&self) -> Option<Tag> {
        (self.seen.types[2] - Types::NIL)
            .single()
            .filter(|_| !self.is_erratic && self.seen.has(Marks::PRESENT))
    }

    /// Finds out whether `tag` is that of a value, and gives the types that it may then have.
    fn types_if_present(&mut self, tag: NodeId, may_be_absent: bool) -> Step<Option<Types>> {
        if let Some(usual) = self.usual_tag().filter(|_| self.graph.known_bits(tag).is_none()) {
            if self.fork_on_equal(tag, usual as u8, Odds::seen(true, may_be_absent))? {
                return Ok(Some(usual.into()));
            }
            return self.check_equal(tag, Tag::Nil as u8).map(|()| None);
        }
        let is_nil = self.fork_on_equal(
            tag,
            Tag::Nil as u8,
            Odds::seen(may_be_absent, self.seen.has(Marks::PRESENT)),
        )?;
        Ok((!is_nil).then_some(Types::ANY - Types::NIL))
    }

    fn load_if_present(
        &mut self,
        tag: NodeId,
        payload: Address,
        region: Region,
        may_be_absent: bool,
    ) -> Step<Option<Term>> {
        let types = self.types_if_present(tag, may_be_absent)?;
        types.map(|types| self.load_value(tag, types, payload, self.version(region))).transpose()
    }

    pub(super) fn element_if_present(
        &mut self,
        array: Array,
        position: NodeId,
    ) -> Step<Option<Term>> {
        let tag = self.load(Width::U8, array.tag_at(position), Region::ElementTags)?;
        self.load_if_present(
            tag,
            array.payload_at(position),
            Region::Elements,
            self.seen.has(Marks::VACANT),
        )
    }

    pub(super) fn hashed_integer_if_present(
        &mut self,
        owner: NodeId,
        index: NodeId,
    ) -> Step<Option<Term>> {
        if !self.seen.has(Marks::HAS_PLACE) {
            let nodes = self.load(Width::U64, owner.at(table::NODES), Region::Structure)?;
            if self.fork_on_equal(nodes, Node::address_of_vacant() as i64, Odds::Either)? {
                return Ok(None);
            }
            self.seen.marks |= Marks::MISSING;
        }
        self.found_if_present(helpers::get_integer as *const (), &[owner, index])
    }

    /// What a helper finds for `arguments`: a table and an integer, or a table and the halves of a key.
    fn found_if_present(&mut self, helper: *const (), arguments: &[NodeId]) -> Step<Option<Term>> {
        let key =
            arguments.get(2).map_or(Ok(arguments[1]), |&tag| self.graph.pair(arguments[1], tag))?;
        let about = [arguments[0], key];
        let known = [Note::FoundPayload, Note::FoundTag]
            .map(|note| self.recall(note, about, Region::AnyField));
        let value = match known {
            [Some(payload), Some(tag)] => Self::term_of_halves([payload, tag]),
            _ => self.call_for_value(helper, arguments)?,
        };
        self.note(Note::FoundPayload, about, Region::AnyField, value.payload)?;
        self.note(Note::FoundTag, about, Region::AnyField, value.tag)?;
        let types = self.types_if_present(value.tag, self.seen.has(ABSENT))?;
        let types = types.map(|types| {
            self.graph.known_bits(value.tag).map_or(types, |it| tag_numbered(it as u64).into())
        });
        types.map(|types| self.narrowed(value, types)).transpose()
    }

    pub(super) fn region_of_key(&mut self, key: Term) -> Step<Region> {
        self.name_in(key).map_or(Ok(Region::AnyField), |name| self.region_of_field(name))
    }

    /// The node of a short string, or a vacant one. If it is found by feedback and there is a `state`, that is
    /// checked on the way.
    pub(super) fn node_of(&mut self, owner: NodeId, key: Term, state: Option<u16>) -> Step<NodeId> {
        let about = [owner, key.payload];
        let known = [Note::Holder, Note::HolderOrVacant]
            .into_iter()
            .find_map(|note| self.recall(note, about, Region::Structure));
        match (known, self.seen.place().filter(|_| self.name_in(key).is_some() && !self.is_erratic))
        {
            (Some(found), _) => Ok(found),
            (None, Some(place)) => {
                let found = self.node_in_place(owner, key.payload, place)?;
                self.check_node(about, found, place, state).map(|()| found)
            }
            (None, None)
                if self.seen.has(Marks::MISSING)
                    && !self.seen.has(Marks::HAS_PLACE | Marks::PRESENT)
                    && !self.is_erratic =>
            {
                self.check_missing(owner, key)?;
                self.address_constant(Node::address_of_vacant())
            }
            (None, None) => self.search(owner, key),
        }
    }

    fn field_if_present(&mut self, owner: NodeId, key: Term) -> Step<Option<Term>> {
        let may_be_absent = self.seen.has(ABSENT);
        let found = self.node_of(
            owner,
            key,
            self.usual_tag().filter(|_| !may_be_absent).map(|tag| tag as u16),
        )?;
        if self.graph.is_constant(found) {
            return Ok(None);
        }
        let (tag, region) = (
            self.load(Width::U8, found.at(node::STATE), Region::NodeTags)?,
            self.region_of_key(key)?,
        );
        self.load_if_present(tag, found.at(node::VALUE), region, may_be_absent)
    }
}
