//! Calls of builtins. The commonest are done in place, for the arguments that their shortcuts take. Other
//! shortcuts are called as helpers, so that values stay in registers.

use super::callees::Callee;
use super::control::Odds;
use super::frames::{Caller, Purpose};
use super::slots::address_of;
use super::state::{Region, Term};
use super::{Builder, Step};
use crate::backend::{
    Class, Effect, FloatOperator, IntegerOperator, NodeId, Relation, UnaryOperator, Version, Width,
};
use crate::dialect::library::LIBRARY;
use crate::dialect::{DIALECT, Lua52, since};
use crate::object::offsets::{native_closure, slot, table};
use crate::object::{Event, Slot, Tag, Value};
use crate::vm::jit::feedback::Marks;
use crate::vm::jit::helpers;
use crate::vm::jit::snapshot::Top;
use crate::vm::jit::types::Types;
use crate::vm::{Builtin, Intrinsic};

/// `math.min` and `math.max` of more numbers are called.
const MOST_COMPARED: usize = 6;

/// The arguments of a call whose number is known.
#[derive(Clone, Copy)]
pub struct Arguments {
    pub first: usize,
    pub count: usize,
}

impl Builder<'_> {
    pub(super) fn call_builtin(
        &mut self,
        builtin: &'static Builtin,
        caller: Caller,
        count: Option<usize>,
    ) -> Step {
        self.enter_builtin(builtin);
        if let Some((intrinsic, count)) = builtin.intrinsic.zip(count) {
            let arguments = Arguments { first: caller.results + 1, count };
            if self.try_in_place(intrinsic, &caller, arguments)? {
                return Ok(());
            }
        }
        // A shortcut that allocates may run the collector, which must find every value in a frame.
        let allocates = matches!(
            builtin.intrinsic,
            Some(Intrinsic::Substring | Intrinsic::Character | Intrinsic::SetMetatable)
        );
        match builtin
            .shortcut
            .filter(|_| !allocates && !self.is_erratic && self.seen.has(Marks::RAN))
        {
            Some(shortcut) => self.call_shortcut(shortcut as *const (), builtin, &caller, count),
            None => self.call(Callee::Other, caller, count),
        }
    }

    fn call_shortcut(
        &mut self,
        shortcut: *const (),
        builtin: &'static Builtin,
        caller: &Caller,
        count: Option<usize>,
    ) -> Step {
        let function = caller.results;
        let end = count.map_or_else(|| self.live_end(), |count| function + 1 + count);
        self.store_slots(function..end)?;
        let end = if count.is_some() { self.pointer_to(end)? } else { self.open_top()? };
        let wanted = self.graph.word(caller.purpose.wanted().map_or(-1, |it| it as i64))?;
        let arguments = [NodeId::THREAD, self.pointer_to(function)?, end, wanted];
        let is_done = self.call_helper(shortcut, Effect::Foreign, &arguments, Class::Word)?;
        self.check_equal(is_done, 1)?;
        self.forget_slots(function..usize::MAX);
        if matches!(builtin.intrinsic, None | Some(Intrinsic::Insert)) {
            self.clobber_tables();
        }
        let top = if caller.purpose == Purpose::Call(None) {
            Top::Beyond(function as u16)
        } else {
            Top::Closed
        };
        self.go_to_with(self.at.pc + 1, top)
    }

    /// Argument `index`, with its tag settled, if all that it has been seen with are `allowed`.
    pub(super) fn argument(
        &mut self,
        arguments: Arguments,
        index: usize,
        allowed: Types,
    ) -> Step<Option<Term>> {
        let slot = arguments.first + index;
        let (known, seen) =
            (self.types_in(slot), self.seen.types.get(1 + index).copied().unwrap_or(allowed));
        let likely = if known.count() == 1 { known } else { known & seen };
        if index >= arguments.count
            || likely.is_empty()
            || !likely.is_within(allowed)
            || likely.count() > 4
        {
            return Ok(None);
        }
        self.settle_tag(slot, seen, allowed)?;
        self.term_in(slot).map(Some)
    }

    /// Ends the instruction with the results of `intrinsic`, or says that it cannot.
    fn try_in_place(
        &mut self,
        intrinsic: Intrinsic,
        caller: &Caller,
        arguments: Arguments,
    ) -> Step<bool> {
        let result = match intrinsic {
            Intrinsic::ProtectedCall => {
                return self.try_protected_call(*caller, arguments.count, false);
            }
            Intrinsic::ProtectedCallWithHandler => {
                return self.try_protected_call(*caller, arguments.count, true);
            }
            Intrinsic::Assert if arguments.count > 0 => {
                return if self.has_type(
                    arguments.first,
                    Types::FALSY,
                    Odds::seen(self.seen.types[1].overlaps(Types::FALSY), true),
                )? {
                    self.generally()
                } else {
                    self.give_slots(caller, arguments.first..arguments.first + arguments.count)
                };
            }
            Intrinsic::Select => return self.select(caller, arguments),
            Intrinsic::Pairs(iterator) => return self.pairs(caller, arguments, iterator),
            Intrinsic::Insert => return self.append(caller, arguments),
            Intrinsic::Type => self.type_name(arguments)?,
            Intrinsic::GetMetatable => self.get_metatable(arguments)?,
            Intrinsic::SetMetatable => self.set_metatable(arguments)?,
            Intrinsic::StringLength => self
                .argument(arguments, 0, Types::STRING)?
                .map(|it| self.string_length(it).and_then(|it| self.number_from(it, 48)))
                .transpose()?,
            Intrinsic::Byte => self.byte(arguments)?,
            Intrinsic::Substring => self.substring(arguments)?,
            Intrinsic::Character => self.character(arguments)?,
            Intrinsic::RawGet => self.raw_get(arguments)?,
            Intrinsic::Minimum | Intrinsic::Maximum => {
                self.extreme(arguments, matches!(intrinsic, Intrinsic::Maximum))?
            }
            Intrinsic::Absolute
            | Intrinsic::Floor
            | Intrinsic::Ceiling
            | Intrinsic::SquareRoot
            | Intrinsic::OfFloat(_) => self
                .argument(arguments, 0, Types::NUMBER)?
                .map(|number| self.of_number(intrinsic, number))
                .transpose()?,
            Intrinsic::Assert | Intrinsic::Next | Intrinsic::NextElement | Intrinsic::ReadOnly => {
                None
            }
        };
        result.map_or(Ok(false), |result| self.deliver(caller, &[result]).map(|()| true))
    }

    fn give_slots(&mut self, caller: &Caller, slots: core::ops::Range<usize>) -> Step<bool> {
        let mut values = self.items();
        for slot in slots.take(caller.purpose.wanted().unwrap_or(usize::MAX)) {
            values.push(self.term_in(slot)?)?;
        }
        self.deliver(caller, &values).map(|()| true)
    }

    fn type_name(&mut self, arguments: Arguments) -> Step<Option<Term>> {
        let Some(tag) = self.argument(arguments, 0, Types::ANY)?.and_then(|it| it.types.single())
        else {
            return Ok(None);
        };
        self.lua.heap().roots.type_names[tag.type_of() as usize]
            .get()
            .map(|name| self.literal(name.into()))
            .transpose()
    }

    fn select(&mut self, caller: &Caller, arguments: Arguments) -> Step<bool> {
        let Arguments { first, count } = arguments;
        let constant =
            self.state.content(first).term.and_then(|it| self.value_of(it)).filter(|_| count > 0);
        if constant
            .and_then(Value::as_short_string)
            .is_some_and(|it| it.bytes().first() == Some(&b'#'))
        {
            let total = self.literal((count as i64 - 1).into())?;
            return self.deliver(caller, &[total]).map(|()| true);
        }
        if let Some(index @ 1..) = constant.and_then(Value::as_index) {
            return self.give_slots(caller, first + count.min(index as usize)..first + count);
        }
        let Some(index) = self
            .argument(arguments, 0, Types::NUMBER)?
            .filter(|_| caller.purpose.wanted() == Some(1))
        else {
            return Ok(false);
        };
        self.store_slots(first + 1..first + count)?;
        let index = self.exact_integer(index)?;
        let position = self.graph.add(index, -1)?;
        let is_listed = self.graph.compare(Relation::Below, position, count as i64 - 1)?;
        self.check(is_listed)?;
        let bytes =
            self.graph.integer_with(IntegerOperator::Multiply, position, Slot::SIZE as i64)?;
        let address = self.graph.address(address_of(first + 1))?.item(bytes, 1);
        let (tag, types) = (
            self.fetch(Width::U8, address.plus(slot::TAG))?,
            (first + 1..first + count).fold(Types::NONE, |all, it| all | self.types_in(it)),
        );
        let value = self.load_value(tag, types, address, Version::VOLATILE)?;
        self.deliver(caller, &[value]).map(|()| true)
    }

    fn pairs(
        &mut self,
        caller: &Caller,
        arguments: Arguments,
        builtin: &'static Builtin,
    ) -> Step<bool> {
        let Some(table) = self.argument(arguments, 0, Tag::Table.into())? else { return Ok(false) };
        let is_indexed = matches!(builtin.intrinsic, Some(Intrinsic::NextElement));
        if is_indexed && LIBRARY.has_ipairs_metamethod {
            let metatable = self.metatable_of(table)?;
            if !self.is_null(metatable)? {
                return self.generally();
            }
        } else if !is_indexed
            && LIBRARY.has_pairs_metamethod
            && self.metamethod(table, Event::Pairs)?.is_some()
        {
            return self.generally();
        }
        let iterator = if DIALECT.has_environments {
            // The iterator must be a closure there, and is the upvalue of this function.
            let address = self.term_in(caller.results)?.payload.at(native_closure::UPVALUES);
            let tag = self.fetch(Width::U8, address.plus(slot::TAG))?;
            self.load_value(tag, Types::ANY, address, Version::VOLATILE)?
        } else {
            self.literal(builtin.into())?
        };
        let start = self.literal(if is_indexed { 0i64.into() } else { Value::NIL })?;
        let count = if is_indexed { 3 } else { LIBRARY.pairs_results };
        self.deliver(caller, &[iterator, table, start, start][..count]).map(|()| true)
    }

    /// `table.insert(list, value)`
    fn append(&mut self, caller: &Caller, arguments: Arguments) -> Step<bool> {
        if arguments.count != 2 {
            return self.call(Callee::Other, *caller, Some(arguments.count)).map(|()| true);
        }
        self.make_objects_among(arguments.first..arguments.first + 2)?;
        let Some(list) = self.argument(arguments, 0, Tag::Table.into())? else { return Ok(false) };
        // The library of 5.1 is raw, but the store below is not.
        let has_length_event = since(Lua52) && self.metamethod(list, Event::Length)?.is_some();
        if has_length_event || self.metamethod(list, Event::NewIndex)?.is_some() {
            return self.generally();
        }
        let (value, length) =
            (self.guessed(arguments.first + 1, self.seen.types[2])?, self.border(list)?);
        let index = self.graph.add(length, 1)?;
        let key = self.number_from(index, 48)?;
        self.seen.marks |=
            Marks::IN_ARRAY | Marks::OUTSIDE_ARRAY | Marks::VACANT | Marks::TAG_CHANGES;
        self.seen.marks -= Marks::UNUSUAL | Marks::PRESENT;
        self.raw_write(list, key, value)?;
        self.deliver(caller, &[]).map(|()| true)
    }

    fn raw_get(&mut self, arguments: Arguments) -> Step<Option<Term>> {
        self.make_objects_among(arguments.first..arguments.first + arguments.count)?;
        let table = self.argument(arguments, 0, Tag::Table.into())?;
        let Some((table, key)) = table.zip(self.argument(arguments, 1, Types::ANY)?) else {
            return Ok(None);
        };
        self.expect_any_entry();
        self.raw_value(table.payload, key)?.map_or_else(|| self.nil(), Ok).map(Some)
    }

    fn get_metatable(&mut self, arguments: Arguments) -> Step<Option<Term>> {
        let Some(object) = self.argument(arguments, 0, Types::OBJECT)? else { return Ok(None) };
        if let Some(field) = self.metamethod(object, Event::Metatable)? {
            return self.constant(field).map(Some);
        }
        let metatable = self.metatable_of(object)?;
        match self.object_equal_to(metatable, Tag::Table) {
            Some(known) => self.constant(known).map(Some),
            None if self.is_null(metatable)? => self.nil().map(Some),
            None => self.term_with(Tag::Table, metatable).map(Some),
        }
    }

    fn set_metatable(&mut self, arguments: Arguments) -> Step<Option<Term>> {
        let Some(metatable) = self.argument(arguments, 1, Tag::Table.into())? else {
            return Ok(None);
        };
        let metatable = self.real(metatable)?;
        let Some(owner) = self
            .argument(arguments, 0, Tag::Table.into())?
            .filter(|_| !self.seen.has(Marks::HAS_METATABLE))
        else {
            return Ok(None);
        };
        if !DIALECT.runtime.finalizes_userdata_once {
            match self.watched_event(metatable.payload, Event::Finalize)? {
                Some(finalizer) if !finalizer.is_nil() => return self.generally(),
                Some(_) => {}
                None => self.check_lacks(metatable.payload, Event::Finalize)?,
            }
        }
        if let Some(serial) = owner.object {
            self.check_equal(self.state.object(serial).metatable().payload, 0)?;
            self.set_metatable_of_unmade(serial, metatable);
            return Ok(Some(owner));
        }
        let present =
            self.load(Width::U64, owner.payload.at(table::METATABLE), Region::Metatables)?;
        self.check_equal(present, 0)?;
        self.check_flags_clear(owner.payload, table::WATCHED)?;
        self.store(
            Width::U64,
            owner.payload.at(table::METATABLE),
            metatable.payload,
            Region::Metatables,
        )?;
        self.barrier(owner.payload, metatable, helpers::metatable_barrier as *const (), None)?;
        Ok(Some(owner))
    }

    /// `math.min` or `math.max` of a few numbers. More than two must have the tag of the first.
    fn extreme(&mut self, arguments: Arguments, is_greatest: bool) -> Step<Option<Term>> {
        let first = self
            .argument(arguments, 0, Types::NUMBER)?
            .filter(|_| arguments.count <= MOST_COMPARED);
        let Some((mut best, second)) = first.zip(self.argument(arguments, 1, Types::NUMBER)?)
        else {
            return Ok(None);
        };
        for slot in arguments.first + 2..arguments.first + arguments.count {
            if second.types != best.types || !self.has_type(slot, best.types, Odds::Either)? {
                return Ok(None);
            }
        }
        for slot in arguments.first + 1..arguments.first + arguments.count {
            let next = self.term_in(slot)?;
            best = self.better(best, next, is_greatest)?;
        }
        Ok(Some(best))
    }

    /// The greater or the lesser of two numbers, and in a tie the `first`.
    fn better(&mut self, first: Term, second: Term, is_greatest: bool) -> Step<Term> {
        let for_integers =
            if is_greatest { IntegerOperator::Maximum } else { IntegerOperator::Minimum };
        if first.types != second.types {
            let (lesser, greater) = if is_greatest { (first, second) } else { (second, first) };
            let is_second_better = self.relate_numbers(Relation::FloatLess, lesser, greater)?;
            return Ok(if self.fork(is_second_better, Odds::Either)? { second } else { first });
        }
        if let Some((left, right)) = self.whole(first).zip(self.whole(second)) {
            let magnitude = left.magnitude.max(right.magnitude);
            let (left, right) = (self.integer_of(left)?, self.integer_of(right)?);
            let best = self.graph.integer(for_integers, left, right)?;
            return self.whole_term(best, magnitude);
        }
        let payload = if first.types.is(Tag::Integer) {
            self.graph.integer(for_integers, first.payload, second.payload)?
        } else {
            self.graph.arithmetic(
                if is_greatest { FloatOperator::Maximum } else { FloatOperator::Minimum },
                second.payload,
                first.payload,
            )?
        };
        Ok(Term { payload, magnitude: 0, ..first })
    }

    fn of_number(&mut self, intrinsic: Intrinsic, number: Term) -> Step<Term> {
        let is_integer = number.types.is(Tag::Integer);
        let operator = match intrinsic {
            Intrinsic::Floor | Intrinsic::Ceiling if is_integer || self.whole(number).is_some() => {
                return Ok(number);
            }
            Intrinsic::Absolute if is_integer => {
                let sign = self.graph.integer_with(
                    IntegerOperator::ShiftRightSigned,
                    number.payload,
                    63,
                )?;
                let flipped = self.graph.integer(IntegerOperator::Xor, number.payload, sign)?;
                return Ok(Term {
                    payload: self.graph.integer(IntegerOperator::Subtract, flipped, sign)?,
                    ..number
                });
            }
            Intrinsic::OfFloat(function) => {
                let float = self.float_of(number)?;
                let result =
                    self.call_helper(function as *const (), Effect::Pure, &[float], Class::Float)?;
                return self.term_with(Tag::Float, result);
            }
            Intrinsic::Absolute => UnaryOperator::Absolute,
            Intrinsic::Floor => UnaryOperator::Floor,
            Intrinsic::Ceiling => UnaryOperator::Ceiling,
            _ => UnaryOperator::SquareRoot,
        };
        let float = self.float_of(number)?;
        let result = self.graph.unary(operator, float)?;
        if !DIALECT.has_integers
            || !matches!(operator, UnaryOperator::Floor | UnaryOperator::Ceiling)
        {
            return self.term_with(Tag::Float, result);
        }
        let integer = self.graph.unary(UnaryOperator::Truncate, result)?;
        let may_not_fit = self.graph.compare(Relation::Equal, integer, i64::MIN)?;
        self.check(!may_not_fit)?;
        self.term_with(Tag::Integer, integer)
    }
}
