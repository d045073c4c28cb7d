//! Generic loops. Those over `ipairs` and `next` make no call.

use super::callees::Callee;
use super::control::Odds;
use super::frames::Purpose;
use super::slots::address_of;
use super::state::Term;
use super::{Builder, Step};
use crate::backend::{Class, Effect, IntegerOperator, Relation, Temperature, Version, Width};
use crate::dialect::{DIALECT, Lua53, since};
use crate::object::offsets::{node, slot};
use crate::object::{Event, Tag};
use crate::vm::Intrinsic;
use crate::vm::jit::action::{
    Action, Source, closing_register, generic_registers, initial_closing_register,
};
use crate::vm::jit::feedback::Marks;
use crate::vm::jit::helpers;
use crate::vm::jit::types::Types;

use super::state::Region;

impl Builder<'_> {
    pub(super) fn prepare_generic(&mut self, base: u8, target: usize) -> Step {
        let odds = if self.seen.has(Marks::UNUSUAL) { Odds::Either } else { Odds::Surely(true) };
        let Some((initial, closing)) = initial_closing_register(base).zip(closing_register(base))
        else {
            return self.start_loop_at(target, true);
        };
        let [initial, closing] = [initial, closing].map(|register| self.slot_of(register));
        if !self.has_type(initial, Types::FALSY, odds)? {
            return self.generally();
        }
        if initial != closing {
            let (control, falsy) = (self.term_in(closing)?, self.term_in(initial)?);
            self.assign(closing, falsy)?;
            self.assign(initial, control)?;
        }
        self.start_loop_at(target, true)
    }

    pub(super) fn iterate(&mut self, base: u8, results: u8) -> Step {
        let [iterator, state, control, variable] = generic_registers(base);
        let callee = self.identify_callee(self.slot_of(iterator), 0)?;
        if let Callee::Builtin(builtin) = callee
            && let Some(kind @ (Intrinsic::Next | Intrinsic::NextElement)) = builtin.intrinsic
        {
            let table = self.typed(Source::Register(state), 1, Tag::Table.into())?.1;
            let table = self.real(table)?;
            return if matches!(kind, Intrinsic::Next) {
                self.next_entry(table, base, results)
            } else {
                self.next_element(table, base, results)
            };
        }
        self.guard_nesting()?;
        let caller = self.caller_for(Purpose::Iteration(results), self.slot_of(variable));
        if control == variable {
            // The function takes the place of the control value, so the instruction cannot start again.
            self.make_objects_unless_inlined(callee, &caller, 2)?;
        }
        for (offset, register) in [iterator, state, control].into_iter().enumerate().rev() {
            let value = self.term_in(self.slot_of(register))?;
            self.place(self.slot_of(variable) + offset, value)?;
        }
        self.call(callee, caller, Some(2))
    }

    /// Does the test that follows the call of an iterator.
    pub(super) fn repeat_if_present(&mut self, base: u8, head: usize) -> Step {
        let [.., control, variable] = generic_registers(base);
        if !self.state.ledger.owes_nested_call {
            self.leave_if_nested_call_has_yielded()?;
        }
        let is_over = self.has_type(self.slot_of(variable), Types::NIL, Odds::Either)?;
        if !is_over {
            let key = self.term_in(self.slot_of(variable))?;
            self.assign(self.slot_of(control), key)?;
        }
        if !core::mem::take(&mut self.state.ledger.owes_nested_call) {
            self.add_nested_calls(-1)?;
        }
        self.go_to(if is_over { self.at.pc + 1 } else { head })
    }

    /// Goes to the head of the loop, whose variables have been given `key` and a value.
    fn start_turn(&mut self, base: u8, results: u8, key: Term, value: Term) -> Step {
        let ([.., control, variable], nil) = (generic_registers(base), self.nil()?);
        self.assign(self.slot_of(control), key)?;
        for index in 0..results {
            self.assign(
                self.slot_of(variable + index),
                [key, value].get(usize::from(index)).copied().unwrap_or(nil),
            )?;
        }
        let Action::IteratorLoop { target, .. } =
            Action::at(self.frame().prototype, self.at.pc + 1)
        else {
            unreachable!()
        };
        self.go_to(target)
    }

    /// The tag of the dialect's indices.
    pub(super) fn index_tag() -> Tag {
        if DIALECT.has_integers { Tag::Integer } else { Tag::Float }
    }

    fn next_element(&mut self, table: Term, base: u8, results: u8) -> Step {
        let control = self.slot_of(generic_registers(base)[2]);
        self.has_type(control, Self::index_tag().into(), Odds::Surely(true))?
            .then_some(())
            .map_or_else(|| self.generally(), Ok)?;
        let last = self.term_in(control)?;
        let position = self.exact_integer(last)?;
        let (array, mut seen) = (self.array_of(table.payload)?, self.seen);
        // Every loop ends, although no end may have been recorded.
        seen.marks |= Marks::PRESENT
            | Marks::VACANT
            | if seen.has(Marks::HAS_METATABLE) { Marks::empty() } else { Marks::BARE };
        self.seen = seen;
        let index = self.graph.add(position, 1)?;
        let value = if self.fork(Relation::Below.of(position, array.size), Odds::Either)? {
            self.element_if_present(array, position)?
        } else {
            if !DIALECT.has_integers {
                let fits = self.fits_in_32_bits(position)?;
                self.check(fits)?;
            }
            self.hashed_integer_if_present(table.payload, index)?
        };
        match value {
            Some(value) => {
                let key = self.number_from(index, 33)?;
                self.start_turn(base, results, key, value)
            }
            None if since(Lua53) && self.metamethod(table, Event::Index)?.is_some() => {
                self.generally()
            }
            None => self.go_to(self.at.pc + 2),
        }
    }

    fn next_entry(&mut self, table: Term, base: u8, results: u8) -> Step {
        let control = self.slot_of(generic_registers(base)[2]);
        if self.seen.has(Marks::IN_ARRAY)
            && self.has_type(control, Self::index_tag().into(), Odds::Either)?
        {
            let last = self.term_in(control)?;
            let (position, is_exact) = self.truncated(last)?;
            let array = self.array_of(table.payload)?;
            // A key of zero is in the hash part, and so has no successor in the array.
            let (before, inner) = (self.graph.add(position, -1)?, self.graph.add(array.size, -1)?);
            let inner = self.graph.integer_with(IntegerOperator::Maximum, inner, 0)?;
            if is_exact.map_or(Ok(true), |it| self.fork(it, Odds::Either))?
                && self.fork(Relation::Below.of(before, inner), Odds::Either)?
            {
                self.seen.marks |= Marks::PRESENT | Marks::VACANT;
                if self.seen.has(Marks::OUTSIDE_ARRAY) {
                    self.seen.types[2] = Types::ANY;
                }
                if let Some(value) = self.element_if_present(array, position)? {
                    let index = self.graph.add(position, 1)?;
                    let key = self.number_from(index, 33)?;
                    return self.start_turn(base, results, key, value);
                }
            }
        } else if self.seen.has(Marks::OUTSIDE_ARRAY)
            && self.has_type(control, Tag::ShortString.into(), Odds::Either)?
        {
            return self.next_node(table, base, results);
        }
        self.next_entry_by_helper(table, base, results)
    }

    /// Goes on from a key that is a short string. The spare word of its slot is likely to have its node.
    fn next_node(&mut self, table: Term, base: u8, results: u8) -> Step {
        let control = self.slot_of(generic_registers(base)[2]);
        let (key, spare) = (self.term_in(control)?, address_of(control).plus(slot::SPARE));
        let (nodes, mask) = self.nodes_of(table.payload)?;
        let remembered = self.load(Width::U32, spare, Region::Cursors)?;
        let position = self.graph.integer(IntegerOperator::And, remembered, mask)?;
        let last = self.node_at(nodes, position)?;
        let its_key = self.load(Width::U64, last.at(node::KEY), Region::Structure)?;
        let its_tag = self.load(Width::U8, last.at(node::KEY_TAG), Region::Structure)?;
        if !self.fork(Relation::Equal.of(its_key, key.payload), Odds::Either)?
            || !self.fork_on_equal(its_tag, Tag::ShortString as u8, Odds::Either)?
        {
            return self.next_entry_by_helper(table, base, results);
        }
        let search = self.graph.new_block(self.graph.temperature())?;
        self.graph.add_parameters(search, &[Class::Word; 2])?;
        self.graph.jump(search, &[position, last])?;
        self.graph.enter(search)?;
        let (position, earlier) =
            (self.graph.parameter(search, 0), self.graph.parameter(search, 1));
        self.go_to_unless(self.at.pc + 2, !Relation::Equal.of(position, mask))?;
        let (position, found) =
            (self.graph.add(position, 1)?, self.graph.add(earlier, node::SIZE.into())?);
        let tag = self.fetch(Width::U8, found.at(node::STATE))?;
        let is_vacant = self.is_among(tag, Types::NIL)?;
        self.jump_with_if(is_vacant, search, &[position, found], Temperature::Hot)?;

        let value = self.load_value(
            tag,
            Types::ANY - Types::NIL,
            found.at(node::VALUE),
            Version::VOLATILE,
        )?;
        let key_tag = self.fetch(Width::U8, found.at(node::KEY_TAG))?;
        let mut key = self.load_value(
            key_tag,
            Types::ANY - Types::NIL,
            found.at(node::KEY),
            Version::VOLATILE,
        )?;
        if !DIALECT.has_integers {
            key = self.key_as_seen_by_scripts(key)?;
        }
        self.store(Width::U32, spare, position, Region::Cursors)?;
        self.start_turn(base, results, key, value)
    }

    /// A table keeps a whole number as an integer, also in a dialect that has none.
    fn key_as_seen_by_scripts(&mut self, key: Term) -> Step<Term> {
        let done = self.graph.new_block(self.graph.temperature())?;
        self.graph.add_parameters(done, &[Class::Word; 2])?;
        let is_integer = self.graph.compare(Relation::Equal, key.tag, Tag::Integer as i64)?;
        self.jump_with_if(!is_integer, done, &[key.tag, key.payload], Temperature::Cold)?;
        let float = self.whole_term(key.payload, 0)?;
        let bits = self.bits(float)?;
        self.graph.jump(done, &[float.tag, bits])?;
        self.graph.enter(done)?;
        Ok(Term {
            tag: self.graph.parameter(done, 0),
            payload: self.graph.parameter(done, 1),
            ..key
        })
    }

    fn next_entry_by_helper(&mut self, table: Term, base: u8, results: u8) -> Step {
        let [.., control, variable] =
            generic_registers(base).map(|register| self.slot_of(register));
        let key = self.term_in(control)?;
        let [bits, tag] = self.halves(key)?;
        let arguments =
            [table.payload, bits, tag, self.pointer_to(control)?, self.pointer_to(variable)?];
        let answer =
            self.call_helper(helpers::next as *const (), Effect::Leaf, &arguments, Class::Word)?;
        self.clobber([Region::Cursors]);
        let is_unknown = self.graph.compare(Relation::Equal, answer, helpers::UNKNOWN_KEY)?;
        self.check(!is_unknown)?;
        self.forget_slots(variable..usize::MAX);
        let is_over = self.graph.compare(Relation::Equal, answer, helpers::NO_MORE)?;
        self.go_to_unless(self.at.pc + 2, !is_over)?;
        let (key, value) = (self.term_in(variable)?, self.term_in(variable + 1)?);
        self.start_turn(base, results, key, value)
    }
}
