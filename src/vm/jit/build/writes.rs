//! Writing to tables, and to what has a `__newindex`.

use super::control::Odds;
use super::frames::Purpose;
use super::lookups::Array;
use super::reads::ABSENT;
use super::state::{Region, Term};
use super::{Builder, Step};
use crate::backend::{Class, Effect, NodeId, Relation, Temperature, Width};
use crate::dialect::{DIALECT, Lua52, before};
use crate::object::offsets::{header, node, table};
use crate::object::{Color, Event, Node, Tag, Value};
use crate::vm::jit::action::Source;
use crate::vm::jit::feedback::Marks;
use crate::vm::jit::helpers;
use crate::vm::jit::known::Aspect;
use crate::vm::jit::types::{Types, tag_numbered};

impl Builder<'_> {
    pub(super) fn write(&mut self, object: Source, key: Source, value: Source) -> Step {
        let key_term = self.key(key)?;
        let (tag, owner) = self.typed(object, 0, Types::OBJECT)?;
        if owner.object.is_some() && self.store_in_unmade(owner, key_term, value)? {
            return self.go_on();
        }
        if tag == Tag::Userdata {
            return match self.metamethod(owner, Event::NewIndex)? {
                Some(handler) => self.write_by_metamethod(handler, [object, key, value]),
                None => self.generally(),
            };
        }
        self.make_objects_in(&[object])?;
        let owner = self.operand(object, 0)?;
        if self.seen.has(Marks::HANDLED)
            && self.lacks_value(owner, key_term)?
            && let Some(handler) = self.metamethod(owner, Event::NewIndex)?
        {
            // 5.1 gives the key a place even so, which shows only if it has none yet.
            if before(Lua52) && !self.has_place(owner, key_term)? {
                return self.generally();
            }
            return self.write_by_metamethod(handler, [object, key, value]);
        }
        self.make_objects_in(&[value])?;
        let value = self.operand(value, 2)?;
        self.write_and_go_on(owner, key_term, value)
    }

    fn write_by_metamethod(&mut self, handler: Value, sources: [Source; 3]) -> Step {
        if handler.as_table().is_some() {
            return self.write_through(handler, sources);
        }
        let arguments = [
            self.operand(sources[0], 0)?,
            self.operand(sources[1], 1)?,
            self.operand(sources[2], 2)?,
        ];
        self.call_metamethod(handler, &arguments, Purpose::Nothing)
    }

    /// Stores in `target`, the `__newindex` of the object, unless that passes the store on in turn.
    fn write_through(&mut self, target: Value, [_, key, value]: [Source; 3]) -> Step {
        self.make_objects_in(&[value])?;
        let (owner, key, value) = (self.constant(target)?, self.key(key)?, self.operand(value, 2)?);
        // Feedback describes the object, and not this table.
        self.expect_any_entry();
        (self.seen.marks, self.is_erratic) = (self.seen.marks | Marks::HAS_PLACE, true);
        self.write_and_go_on(owner, key, value)
    }

    fn write_and_go_on(&mut self, owner: Term, key: Term, value: Term) -> Step {
        if let Some((table, name)) = self.table_in(owner).zip(self.name_in(key)) {
            self.registry.note_change(table.erase(), Aspect::key(name))?;
        }
        self.raw_write(owner, key, value)?;
        self.go_on()
    }

    /// Says whether `owner` has no value for `key`, where a metamethod has been seen to take such a store.
    fn lacks_value(&mut self, owner: Term, key: Term) -> Step<bool> {
        let seen = self.seen;
        self.seen.types[2] = Types::ANY;
        let value = self.raw_value(owner.payload, key);
        self.seen = seen;
        Ok(value?.is_none())
    }

    fn has_place(&mut self, owner: Term, key: Term) -> Step<bool> {
        if !key.types.is(Tag::ShortString) {
            return Ok(false);
        }
        let found = self.node_of(owner.payload, key, None)?;
        Ok(!self.fork_on_equal(
            found,
            Node::address_of_vacant() as i64,
            self.odds(Marks::MISSING, Marks::VACANT),
        )?)
    }

    /// Checks that a new value needs no metamethod.
    fn check_takes_new_keys(&mut self, owner: Term) -> Step {
        self.metamethod(owner, Event::NewIndex)?.map_or(Ok(()), |_| self.generally())
    }

    /// Stores a real value in a real table.
    pub(super) fn raw_write(&mut self, owner: Term, key: Term, value: Term) -> Step {
        let is_stored = if key.types.is(Tag::ShortString) {
            self.try_store_field(owner, key, value)?
        } else if let Some(index) = self.index_in(key)? {
            let (array, position) = (self.array_of(owner.payload)?, self.graph.add(index, -1)?);
            // An array that is appended to is full now and then, whether or not that has been recorded.
            let may_be_outside = self.seen.has(Marks::OUTSIDE_ARRAY | Marks::VACANT);
            let is_inside = self.fork(
                Relation::Below.of(position, array.size),
                Odds::seen(self.seen.has(Marks::IN_ARRAY), may_be_outside),
            )?;
            if is_inside {
                self.note_index(key, index)?;
            }
            is_inside && self.try_store_element(owner, array, position, value)?
        } else {
            false
        };
        if is_stored {
            return self.barrier(
                owner.payload,
                value,
                helpers::table_barrier as *const (),
                Some(key),
            );
        }
        let helper = helpers::setter_for(key.types.single());
        let ([key, key_tag], [bits, tag]) = (self.halves(key)?, self.halves(value)?);
        let has_stored = self.call_helper(
            helper,
            Effect::Foreign,
            &[NodeId::THREAD, owner.payload, key, key_tag, bits, tag],
            Class::Word,
        )?;
        self.check_equal(has_stored, 1)?;
        self.clobber_tables();
        Ok(())
    }

    /// The tag of `value`, if the one that it replaces has always had that too.
    fn kept_tag(&self, value: Term) -> Option<Tag> {
        let is_kept = self.seen.has(Marks::PRESENT)
            && !self.seen.has(Marks::TAG_CHANGES | ABSENT)
            && !self.is_erratic;
        value.types.single().filter(|&tag| is_kept && self.seen.types[2].is(tag))
    }

    fn try_store_element(
        &mut self,
        owner: Term,
        array: Array,
        position: NodeId,
        value: Term,
    ) -> Step<bool> {
        let old = self.load(Width::U8, array.tag_at(position), Region::ElementTags)?;
        let known = self.graph.known_bits(old).map(|tag| tag_numbered(tag as u64));
        let kept = value.types.single().filter(|&tag| {
            tag != Tag::Nil && known.map_or(self.kept_tag(value).is_some(), |it| it == tag)
        });
        let is_flag = value.types.is_within(Types::BOOLEAN)
            && !self.is_erratic
            && self.seen.has(Marks::PRESENT)
            && !self.seen.has(Marks::REPLACES_OTHERS);
        if is_flag {
            // All booleans have one payload, so a list of flags is only its tags.
            let was_flag = self.is_among(old, Types::BOOLEAN)?;
            self.check(was_flag)?;
            self.clobber([Region::AnyField]);
            return self
                .store(Width::U8, array.tag_at(position), value.tag, Region::ElementTags)
                .map(|()| true);
        } else if let Some(tag) = kept {
            self.check_equal(old, tag as u8)?;
        } else {
            // The older versions must know whether an array has gaps.
            let minds_gaps = !DIALECT.tables.remembers_border;
            if minds_gaps
                && value.types.has(Tag::Nil)
                && (self.seen.types[2].has(Tag::Nil) || value.types == Types::NIL)
            {
                return Ok(false);
            }
            if minds_gaps && value.types.has(Tag::Nil) {
                let is_nil = self.is_among(value.tag, Types::NIL)?;
                self.check(!is_nil)?;
            }
            let has_no_metatable =
                !minds_gaps && self.seen.has(Marks::BARE) && !self.seen.has(Marks::HAS_METATABLE);
            if has_no_metatable
                || self.fork_on_equal(
                    old,
                    Tag::Nil as u8,
                    self.odds(Marks::VACANT | Marks::MISSING, Marks::PRESENT),
                )?
            {
                self.check_takes_new_keys(owner)?;
                if minds_gaps {
                    let previous =
                        self.load(Width::U8, array.tag_at(position).plus(-1), Region::ElementTags)?;
                    if self.fork_on_equal(previous, Tag::Nil as u8, Odds::Either)? {
                        return Ok(false);
                    }
                }
            }
            self.store(Width::U8, array.tag_at(position), value.tag, Region::ElementTags)?;
        }
        self.clobber([Region::AnyField]);
        if value.types != Types::NIL {
            self.store(
                self.width_of(value.payload),
                array.payload_at(position),
                value.payload,
                Region::Elements,
            )?;
        }
        Ok(true)
    }

    fn try_store_field(&mut self, owner: Term, key: Term, value: Term) -> Step<bool> {
        if self.seen.has(Marks::MISSING) && !self.seen.has(Marks::HAS_PLACE) {
            return Ok(false);
        }
        let is_reserved = self.seen.has(Marks::RESERVED)
            && !self.seen.has(Marks::PRESENT | Marks::VACANT | Marks::MISSING);
        let usual = if is_reserved {
            Some(Node::RESERVED)
        } else {
            self.kept_tag(value).map(|tag| tag as u16)
        };
        let found = self.node_of(owner.payload, key, usual)?;
        if self.graph.is_constant(found) {
            return Ok(false);
        }
        let state = self.load(Width::U16, found.at(node::STATE), Region::NodeTags)?;
        if let Some(usual) = usual.filter(|_| self.graph.known_bits(state).is_none()) {
            self.check_equal(state, usual)?;
        }
        let known = self.graph.known_bits(state);
        let keeps_tag =
            value.types.single().is_some_and(|tag| tag != Tag::Nil && known == Some(tag as i64));
        if known == Some(Node::RESERVED.into()) {
            // Nothing else has seen the table yet, so it has no metatable and is not watched.
            let is_nil = self.is_among(value.tag, Types::NIL)?;
            if value.types.has(Tag::Nil) {
                self.check(!is_nil)?;
            }
        } else if !keeps_tag {
            let current = known.map_or(Ok(state), |it| self.graph.word(it))?;
            let plain = self.graph.add(current, -1)?;
            let is_plain = self.graph.compare(Relation::Below, plain, u8::MAX.into())?;
            if !self.fork(is_plain, self.odds(Marks::PRESENT, ABSENT))?
                && !self.try_revive(owner, found, state)?
            {
                return Ok(false);
            }
        }
        if !keeps_tag {
            self.store(Width::U16, found.at(node::STATE), value.tag, Region::NodeTags)?;
            self.graph.assume_stored(
                Width::U8,
                found.at(node::STATE),
                value.tag,
                self.version(Region::NodeTags),
            )?;
        }
        match self.region_of_key(key)? {
            Region::AnyField => self.clobber_all_fields(),
            _ => self.clobber([Region::AnyField]),
        }
        let region = self.region_of_key(key)?;
        self.store(self.width_of(value.payload), found.at(node::VALUE), value.payload, region)
            .map(|()| true)
    }

    /// Prepares for a store in a node whose value is not a plain one, if it is a nil whose key still lives.
    fn try_revive(&mut self, owner: Term, found: NodeId, state: NodeId) -> Step<bool> {
        if !self.seen.has(Marks::VACANT) || self.seen.has(Marks::MISSING | Marks::RESERVED) {
            return Ok(false);
        }
        self.check_equal(state, Tag::Nil as u8)?;
        // The collector may have let the key go since it was found.
        let key_tag = self.fetch(Width::U8, found.at(node::KEY_TAG))?;
        self.check_equal(key_tag, Tag::ShortString as u8)?;
        self.check_flags_clear(owner.payload, table::WATCHED)?;
        self.check_takes_new_keys(owner)?;
        self.put_number(Width::U8, owner.payload.at(table::ABSENT_EVENTS), 0).map(|()| true)
    }

    /// Follows the store of `value` in `owner`. The helper gets the thread, the owner, any key, and the value.
    pub(super) fn barrier(
        &mut self,
        owner: NodeId,
        value: Term,
        helper: *const (),
        key: Option<Term>,
    ) -> Step {
        if !value.types.overlaps(Types::COLLECTABLE) {
            return Ok(());
        }
        let done = self.graph.new_block(self.graph.temperature())?;
        let color = self.fetch(Width::U8, owner.at(header::COLOR))?;
        let is_black = self.graph.compare(Relation::Equal, color, Color::Black as i64)?;
        self.jump_with_if(!is_black, done, &[], Temperature::Cold)?;
        if !value.types.is_within(Types::COLLECTABLE) {
            let is_object = self.is_among(value.tag, Types::COLLECTABLE)?;
            self.jump_if(!is_object, done)?;
        }
        let color = self.fetch(Width::U8, value.payload.at(header::COLOR))?;
        let is_marked = self.graph.compare(Relation::Below, color, Color::EvenWhite as i64)?;
        self.jump_if(is_marked, done)?;
        match key.map(|key| self.halves(key)).transpose()? {
            Some([bits, tag]) => self.call_helper(
                helper,
                Effect::Foreign,
                &[NodeId::THREAD, owner, bits, tag, value.payload, value.tag],
                Class::Nothing,
            )?,
            None => self.call_helper(
                helper,
                Effect::Foreign,
                &[NodeId::THREAD, owner, value.payload, value.tag],
                Class::Nothing,
            )?,
        };
        self.graph.jump(done, &[])?;
        Ok(self.graph.enter(done)?)
    }
}
