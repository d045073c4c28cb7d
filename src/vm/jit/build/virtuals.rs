//! Tables and closures that have not been made, and may never have to be.
//!
//! A constructor only starts a description. Reads and writes that it can answer go to that. The object is
//! *made* where it escapes: into the heap, into a call that is not inlined, or round a loop. An exit makes it
//! from its [`Recipe`].

use core::ops::BitOr;

use super::control::Odds;
use super::state::{State, Term};
use super::{Builder, Step};
use crate::backend::{Abort, Version};
use crate::bytecode::Opcode;
use crate::object::{Event, Gc, Prototype, Tag};
use crate::vm::interpreter::blueprint_of;
use crate::vm::jit::action::Source;
use crate::vm::jit::snapshot::{MOST_FIELDS, MOST_OBJECTS, Recipe};
use crate::vm::jit::types::Types;

#[derive(Clone, Copy)]
pub struct Virtual {
    serial: u16,
    pub recipe: Recipe,
    /// Whether anything has been read from it.
    is_read: bool,
    /// As [`Recipe`] lists them. No object holds itself, however indirectly.
    parts: [Term; 2 + 2 * MOST_FIELDS],
}

impl Virtual {
    pub fn parts(&self) -> impl Iterator<Item = Term> + Clone {
        self.parts[..self.recipe.parts()].iter().copied()
    }

    /// That of a table. Its payload is zero if there is none.
    pub fn metatable(&self) -> Term {
        self.parts[1]
    }

    /// The closure that has made this one.
    pub fn maker(&self) -> Term {
        self.parts[1]
    }

    /// A table's items, or its keys and values in turn. It has not both.
    pub fn contents(&self) -> &[Term] {
        &self.parts[2..self.recipe.parts()]
    }

    /// Where the first value of a table is among its parts, and how far apart the others are.
    fn places_of_values(&self) -> (usize, usize) {
        if matches!(self.recipe, Recipe::Table { items: 0, .. }) { (3, 2) } else { (2, 1) }
    }

    /// A table's values, without their keys.
    pub fn values(&self) -> impl Iterator<Item = Term> {
        let (first, step) = self.places_of_values();
        self.parts().skip(first).step_by(step)
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Term> {
        let (first, step) = self.places_of_values();
        self.parts[..self.recipe.parts()].iter_mut().skip(first).step_by(step)
    }

    /// Whether it is a table that holds no object which has not been made.
    pub fn is_flat_table(&self) -> bool {
        matches!(self.recipe, Recipe::Table { .. }) && self.parts().all(|it| it.object.is_none())
    }

    /// Whether this table differs from `other` only in its values, and has no types there that those lack.
    pub fn can_stand_for(&self, other: &Self) -> bool {
        let mut alike = *self;
        alike.values_mut().zip(other.values()).for_each(|(own, theirs)| *own = theirs);
        self.recipe == other.recipe
            && alike.parts().eq(other.parts())
            && self
                .values()
                .zip(other.values())
                .all(|(own, theirs)| own.types.is_within(theirs.types))
    }
}

impl State {
    pub fn object(&self, serial: u16) -> &Virtual {
        self.objects
            .iter()
            .find(|it| it.serial == serial)
            .expect("a term names an object of its state")
    }

    fn object_mut(&mut self, serial: u16) -> &mut Virtual {
        self.objects
            .iter_mut()
            .find(|it| it.serial == serial)
            .expect("a term names an object of its state")
    }

    pub fn object_in(&self, slot: usize) -> Option<&Virtual> {
        self.content(slot).object().map(|serial| self.object(serial))
    }

    pub fn object_in_mut(&mut self, slot: usize) -> &mut Virtual {
        self.object_mut(self.content(slot).object().expect("the slot has an object"))
    }

    /// Whether `slot` has an object that no other slot leads to.
    pub fn is_sole_holder(&self, slot: usize) -> bool {
        let holders = |serial| {
            self.slots
                .iter()
                .filter(move |it| it.term.is_some_and(|term| self.leads_to(term, serial)))
        };
        self.content(slot).object().is_some_and(|serial| holders(serial).count() == 1)
    }

    /// The objects that `first` is or holds, each once.
    fn objects_from(&self, first: Option<u16>) -> impl Iterator<Item = &Virtual> {
        let bit = |serial| {
            self.objects.iter().position(|it| it.serial == serial).map_or(0, |index| 1u32 << index)
        };
        let (mut found, mut visited) = (first.map_or(0, bit), 0);
        core::iter::from_fn(move || {
            let index = (found & !visited).trailing_zeros();
            let object = self.objects.get(index as usize)?;
            visited |= 1 << index;
            found = object.parts().filter_map(|it| it.object).map(bit).fold(found, BitOr::bitor);
            Some(object)
        })
    }

    /// Whether `term` is the object `serial`, or holds it.
    pub fn leads_to(&self, term: Term, serial: u16) -> bool {
        term.object.is_some() && self.objects_from(term.object).any(|it| it.serial == serial)
    }

    /// Whether the object `own` is the same here as `theirs` is in `other`, or neither is any.
    pub fn has_same_object(&self, own: Option<u16>, other: &Self, theirs: Option<u16>) -> bool {
        let is_same = |own: &Virtual| {
            other.objects.iter().any(|it| it.serial == own.serial && it.parts().eq(own.parts()))
        };
        own == theirs && self.objects_from(own).all(is_same)
    }

    fn is_live(&self, serial: u16) -> bool {
        self.slots.iter().any(|it| it.term.is_some_and(|term| self.leads_to(term, serial)))
    }

    /// Drops the objects that no slot leads to.
    pub fn drop_dead_objects(&mut self) {
        let dead = (0..self.objects.len()).fold(0, |dead, index| {
            dead | u32::from(!self.is_live(self.objects[index].serial)) << index
        });
        for index in (0..self.objects.len()).rev().filter(|index| dead >> index & 1 != 0) {
            self.objects.swap_remove(index);
        }
    }

    /// Puts `made` in every place of the object `serial`.
    fn replace_object(&mut self, serial: u16, made: Term) {
        let in_slots = self.slots.iter_mut().filter_map(|it| it.term.as_mut());
        let terms = in_slots.chain(self.objects.iter_mut().flat_map(|it| &mut it.parts));
        terms.filter(|term| term.object == Some(serial)).for_each(|term| *term = made);
        if let Some(index) = self.objects.iter().position(|it| it.serial == serial) {
            self.objects.swap_remove(index);
        }
    }
}

/// The topic of the note that says what an object has been made as.
const MADE_AS: u32 = 1 << 16;

impl Builder<'_> {
    /// `term`, with its object made if it was not.
    pub(super) fn real(&mut self, term: Term) -> Step<Term> {
        let Some(serial) = term.object else { return Ok(term) };
        let topic = MADE_AS + u32::from(serial);
        // A term that was read before its object was made still names that.
        if let Some(payload) = self.graph.recall(topic, [term.tag; 2], Version::FIXED) {
            return Ok(Term { payload, object: None, ..term });
        } else if !self.is_unmade(term) {
            // The graph has too many facts to find that one.
            return Err(Abort::TooLarge.into());
        }
        for index in 0..self.state.object(serial).recipe.parts() {
            self.real(self.state.object(serial).parts[index])?;
        }
        let object = *self.state.object(serial);
        let made = Term { payload: self.make(&object)?, object: None, ..term };
        self.graph.note(topic, [term.tag; 2], Version::FIXED, made.payload)?;
        self.state.replace_object(serial, made);
        self.state.ledger.spared = self.state.ledger.spared.saturating_sub(1);
        self.snapshot = None;
        Ok(made)
    }

    /// Whether `term` is an object that has not been made since it was read either.
    pub(super) fn is_unmade(&self, term: Term) -> bool {
        term.object.is_some_and(|serial| self.state.objects.iter().any(|it| it.serial == serial))
    }

    pub(super) fn make_objects_among(&mut self, slots: core::ops::Range<usize>) -> Step {
        for slot in slots.start..slots.end.min(self.state.slots.len()) {
            self.state.slots[slot].term.map(|term| self.real(term)).transpose()?;
        }
        Ok(())
    }

    /// Makes the tables that have died unread. A program has those only to make garbage, and may wait for
    /// the effects of that.
    pub(super) fn make_intended_garbage(&mut self) -> Step {
        while let Some(object) = self
            .state
            .objects
            .iter()
            .find(|it| !it.is_read && it.is_flat_table() && !self.state.is_live(it.serial))
        {
            let table = self.term_for(Tag::Table, object.serial)?;
            self.real(table)?;
        }
        Ok(())
    }

    /// Makes the objects in all live slots.
    pub(super) fn make_all_objects(&mut self) -> Step {
        self.make_objects_among(0..self.live_end())
    }

    pub(super) fn make_objects_in(&mut self, sources: &[Source]) -> Step {
        for &source in sources {
            if let Source::Register(register) = source {
                self.make_objects_among(self.slot_of(register)..self.slot_of(register) + 1)?;
            }
        }
        Ok(())
    }

    /// Makes the closures that capture a slot from `level` up, and that a slot below it or in `kept` leads to.
    pub(super) fn make_closures_that_outlive(
        &mut self,
        level: usize,
        kept: core::ops::Range<usize>,
    ) -> Step {
        loop {
            let state = &self.state;
            let is_kept = |serial| {
                (0..level).chain(kept.clone()).any(|slot| {
                    state.content(slot).term.is_some_and(|it| state.leads_to(it, serial))
                })
            };
            let captures = |object: &Virtual| match object.recipe {
                Recipe::Closure { prototype, base } => prototype
                    .captures()
                    .iter()
                    .any(|it| it.in_stack && usize::from(base) + usize::from(it.index) >= level),
                Recipe::Table { .. } => false,
            };
            let Some(serial) = state
                .objects
                .iter()
                .find(|it| captures(it) && is_kept(it.serial))
                .map(|it| it.serial)
            else {
                return Ok(());
            };
            let term = self.term_for(Tag::LuaClosure, serial)?;
            self.real(term)?;
        }
    }

    fn term_for(&mut self, tag: Tag, serial: u16) -> Step<Term> {
        let zero = self.graph.word(0)?;
        Ok(Term { object: Some(serial), ..self.term_with(tag, zero)? })
    }

    /// Gives `state` another table that is like `table`.
    pub(super) fn add_likeness(&mut self, table: &Virtual, state: &mut State) -> Step<Term> {
        let serial = self.new_version().0;
        state.objects.push(Virtual { serial, is_read: false, ..*table })?;
        self.term_for(Tag::Table, serial)
    }

    /// Starts the description of an object whose second part is `second`, and whose others are nil.
    fn add_object(
        &mut self,
        tag: Tag,
        recipe: Recipe,
        anchor: Gc<Prototype>,
        second: Term,
    ) -> Step<Term> {
        self.state.drop_dead_objects();
        if self.state.objects.len() == MOST_OBJECTS {
            self.make_all_objects()?;
            self.state.objects.clear();
        }
        let (serial, mut parts) = (self.new_version().0, [self.nil()?; _]);
        (parts[0], parts[1]) = (self.constant(anchor.erase().into())?, second);
        self.state.objects.push(Virtual { serial, recipe, is_read: false, parts })?;
        self.state.ledger.spared = self.state.ledger.spared.saturating_add(1);
        self.term_for(tag, serial)
    }

    pub(super) fn new_table(&mut self, to: u8) -> Step {
        let prototype = self.frame().prototype;
        let blueprint =
            blueprint_of(&prototype.kept_ops()[self.at.pc], self.profile().code_at(self.at.pc));
        let is_small = blueprint.array.max(blueprint.entries) as usize <= MOST_FIELDS
            && blueprint.array.min(blueprint.entries) == 0;
        let table = if is_small && !blueprint.keeps_nodes_apart {
            let (recipe, none) =
                (Recipe::Table { blueprint, items: blueprint.array as u8, fields: 0 }, self.nil()?);
            self.add_object(Tag::Table, recipe, prototype, none)?
        } else {
            self.make_by_helper(blueprint)?
        };
        self.give(to, table)
    }

    pub(super) fn new_closure(&mut self, to: u8, child: Gc<Prototype>) -> Step {
        let base = self.frame().base;
        let maker = self.term_in(base - 1).and_then(|it| self.real(it))?;
        for capture in child.captures().iter().filter(|it| it.in_stack && it.index != to) {
            self.store_slot(self.slot_of(capture.index))?;
        }
        let mut closure = self.add_object(
            Tag::LuaClosure,
            Recipe::Closure { prototype: child, base: base as u16 },
            child,
            maker,
        )?;
        let captures_itself = child.captures().iter().any(|it| it.in_stack && it.index == to);
        // A store through a closure that is not made would go unreported, if the upvalue is watched.
        if captures_itself || Opcode::SetUpvalue.occurs_in(child.code()) {
            closure = self.real(closure)?;
        }
        self.assign(self.slot_of(to), closure)?;
        if captures_itself {
            self.store_slot(self.slot_of(to))?;
        }
        self.go_to(
            self.at.pc + 1 + if Opcode::Capture.exists() { child.captures().len() } else { 0 },
        )
    }

    /// The value, perhaps nil, of `key` in a table that has not been made, if the description tells.
    pub(super) fn unmade_value(&mut self, owner: Term, key: Term) -> Step<Option<Term>> {
        let Some((serial, key)) = owner.object.zip(self.value_of(key)) else { return Ok(None) };
        self.state.object_mut(serial).is_read = true;
        let (nil, object) = (self.nil()?, self.state.object(serial));
        let value = match object.recipe {
            Recipe::Table { items: 0, .. } => {
                let mut fields = object.contents().chunks(2);
                fields
                    .find(|it| self.value_of(it[0]).is_some_and(|own| own.raw_equals(key)))
                    .map_or(nil, |it| it[1])
            }
            _ if key.as_index().is_none() && key.as_number().is_some() => return Ok(None),
            _ => key
                .as_index()
                .and_then(|index| object.contents().get((index as usize).wrapping_sub(1)))
                .copied()
                .unwrap_or(nil),
        };
        let is_clear = value.types == Types::NIL
            || !value.types.has(Tag::Nil)
            || object.metatable().types == Types::NIL;
        Ok(is_clear.then_some(value))
    }

    pub(super) fn length_of_unmade(&mut self, owner: Term) -> Option<usize> {
        let object = self.state.object_mut(owner.object?);
        object.is_read = true;
        let Recipe::Table { items, .. } = object.recipe else { return None };
        (items == 0 || object.contents().iter().all(|it| !it.types.has(Tag::Nil)))
            .then_some(items.into())
    }

    /// Stores in a table that has not been made, and says whether the description could take that.
    pub(super) fn store_in_unmade(&mut self, owner: Term, key: Term, value: Source) -> Step<bool> {
        if let Source::Register(register) = value
            && !self.seen.types[2].has(Tag::Nil)
            && !self.seen.types[2].is_empty()
            && !self.is_erratic
        {
            self.operand(value, 2)?;
            self.has_type(self.slot_of(register), Types::NIL, Odds::Surely(false))?;
        }
        let value = self.operand(value, 2)?;
        let Some(serial) = owner.object.filter(|_| self.is_unmade(owner)) else { return Ok(false) };
        let object = *self.state.object(serial);
        let (Recipe::Table { blueprint, items: 0, fields }, Some(_)) =
            (object.recipe, self.name_in(key))
        else {
            return Ok(false);
        };
        if value.types.has(Tag::Nil) || self.state.leads_to(value, serial) {
            return Ok(false);
        }
        let index =
            object.contents().chunks(2).position(|it| it[0] == key).unwrap_or(fields.into());
        let is_new = index == usize::from(fields);
        if is_new && (index == MOST_FIELDS || self.metamethod(owner, Event::NewIndex)?.is_some()) {
            return Ok(false);
        }
        let object = self.state.object_mut(serial);
        object.recipe = Recipe::Table { blueprint, items: 0, fields: fields + u8::from(is_new) };
        object.parts[2 + 2 * index..][..2].copy_from_slice(&[key, value]);
        self.snapshot = None;
        Ok(true)
    }

    /// Gives a table that has not been made its first `count` items, from the slots above `table`. Says whether
    /// the description could take them.
    pub(super) fn set_items_of_unmade(&mut self, table: usize, count: usize) -> Step<bool> {
        let Some(serial) = self.state.content(table).object() else { return Ok(false) };
        let Recipe::Table { mut blueprint, items, fields: 0 } = self.state.object(serial).recipe
        else {
            return Ok(false);
        };
        let holds_itself = (1..=count).any(|it| {
            self.state.content(table + it).term.is_some_and(|it| self.state.leads_to(it, serial))
        });
        if blueprint.entries > 0 || count > MOST_FIELDS || holds_itself {
            return Ok(false);
        }
        for index in 0..count {
            self.state.object_mut(serial).parts[2 + index] = self.term_in(table + 1 + index)?;
        }
        blueprint.array = blueprint.array.max(count as u32);
        self.state.object_mut(serial).recipe =
            Recipe::Table { blueprint, items: items.max(count as u8), fields: 0 };
        self.snapshot = None;
        Ok(true)
    }

    pub(super) fn set_metatable_of_unmade(&mut self, serial: u16, metatable: Term) {
        self.state.object_mut(serial).parts[1] = metatable;
        self.snapshot = None;
    }
}
