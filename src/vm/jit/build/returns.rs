//! Returns and varargs: passing lists of values between frames.

use super::control::Odds;
use super::frames::{Caller, Purpose};
use super::slots::address_of;
use super::state::{Content, Region, Term};
use super::{Builder, Step};
use crate::backend::{
    Address, Class, Effect, IntegerOperator, NodeId, Relation, Temperature, Version, Width,
};
use crate::object::offsets::{frame, op, slot, thread};
use crate::object::{CallRecord, Destination, FrameFlags, Slot, Value};
use crate::vm::Intrinsic;
use crate::vm::jit::action::Action;
use crate::vm::jit::delegates::{self, Departure};
use crate::vm::jit::helpers;
use crate::vm::jit::snapshot::{Reason, Top};
use crate::vm::jit::types::Types;
use crate::vm::routines::Epilogue;
use crate::vm::routines::varargs::COUNT_FIELD;

/// More results than this are returned by a delegate.
const MOST_RETURNED_INLINE: usize = 6;

/// More arguments are copied for `select`, since that copy may be what overflows the stack.
const MOST_SELECTED: i64 = 1 << 16;
const SLOT_SIZE: i32 = Slot::SIZE as i32;

impl Builder<'_> {
    pub(super) fn return_values(
        &mut self,
        first: u8,
        count: Option<u8>,
        epilogue: Epilogue,
    ) -> Step {
        let first = self.slot_of(first);
        let count =
            count.map_or_else(|| self.count_to_top(first), |count| Ok(Some(count.into())))?;
        let results = first..count.map_or_else(|| self.live_end(), |count| first + count);
        match self.frame().caller {
            Some(caller) => self.return_to_inliner(caller, results, count.is_some()),
            None => self.return_from_root(results, count.is_some(), epilogue),
        }
    }

    /// Has a helper move the values from `first` up to the open top to `to`.
    fn move_results(&mut self, first: usize, to: usize, wanted: Option<usize>) -> Step {
        self.store_slots(first..self.live_end())?;
        let arguments = [
            NodeId::THREAD,
            self.pointer_to(first)?,
            self.pointer_to(to)?,
            self.graph.word(wanted.map_or(-1, |it| it as i64))?,
        ];
        self.call_helper(
            helpers::move_results as *const (),
            Effect::Leaf,
            &arguments,
            Class::Nothing,
        )?;
        self.forget_slots(to..usize::MAX);
        Ok(())
    }

    /// Unless the results `are_counted`, more of them lie in memory up to the open top.
    fn return_to_inliner(
        &mut self,
        caller: Caller,
        mut results: core::ops::Range<usize>,
        are_counted: bool,
    ) -> Step {
        let (first, has_flag) = (results.start, usize::from(caller.protection.is_some()));
        let wanted = caller.purpose.wanted().map(|wanted| wanted.saturating_sub(has_flag));
        if let Some(wanted) = wanted.filter(|_| !are_counted) {
            if !self.claim_slots(first + wanted) {
                return self.generally();
            }
            self.move_results(first, first, Some(wanted))?;
            (self.state.ledger.top, self.snapshot, results) =
                (Top::At((first + wanted) as u16), None, first..first + wanted);
        }
        results.end = results.end.min(first.saturating_add(wanted.unwrap_or(usize::MAX)));
        match caller.purpose {
            Purpose::Test(_) if !results.is_empty() => {
                self.has_type(first, Types::FALSY, Odds::Either)?;
            }
            Purpose::Register(register)
                if self.is_captured(self.frames[caller.at.frame].base + usize::from(register)) =>
            {
                self.make_objects_among(results.clone())?
            }
            _ if !are_counted && wanted.is_none() => self.make_objects_among(results.clone())?,
            _ => {}
        }
        let mut values = self.items();
        for (position, slot) in
            results.clone().enumerate().filter(|_| are_counted || wanted.is_some())
        {
            self.guessed(slot, self.seen.types.get(position).copied().unwrap_or(Types::NONE))?;
        }
        self.close_upvalues(self.frame().base, results.clone())?;
        if has_flag > 0 {
            values.push(self.literal(true.into())?)?;
        }
        if !are_counted && wanted.is_none() {
            self.move_results(first, caller.results + has_flag, None)?;
            self.pop_frames_to(self.frame().depth - 1)?;
            self.move_to(caller.at);
            values.first().map_or(Ok(()), |&flag| self.place(caller.results, flag))?;
            return self
                .go_to_with(caller.at.pc + 1, Top::Beyond((caller.results + has_flag) as u16));
        }
        for slot in results {
            values.push(self.term_in(slot)?)?;
        }
        self.pop_frames_to(self.frame().depth - 1)?;
        self.move_to(caller.at);
        self.deliver(&caller, &values)
    }

    /// Ends the instruction of `caller`, which is the present one, with the results of its call.
    pub(super) fn deliver(&mut self, caller: &Caller, values: &[Term]) -> Step {
        let nil = self.nil()?;
        let (first, next) = (values.first().copied().unwrap_or(nil), caller.at.pc + 1);
        self.state.ledger.top = Top::Closed;
        match caller.purpose {
            Purpose::Register(register) => self.assign(self.slot_of(register), first)?,
            Purpose::Test(expected) => {
                return self.end_test(!first.types.is_within(Types::FALSY), expected);
            }
            Purpose::Nothing => {}
            Purpose::Call(_) | Purpose::Iteration(_) => {
                let count = caller.purpose.wanted().unwrap_or(values.len());
                (0..count).try_for_each(|index| {
                    self.place(caller.results + index, values.get(index).copied().unwrap_or(nil))
                })?;
                self.state.slots.truncate(caller.results + count);
                self.state.ledger.owes_nested_call =
                    matches!(caller.purpose, Purpose::Iteration(_));
                if caller.purpose == Purpose::Call(None) {
                    return self.go_to_with(next, Top::At((caller.results + count) as u16));
                }
            }
        }
        self.go_to(next)
    }

    fn return_from_root(
        &mut self,
        results: core::ops::Range<usize>,
        are_counted: bool,
        epilogue: Epilogue,
    ) -> Step {
        self.make_objects_among(results.clone())?;
        self.account_for_spared_objects()?;
        if epilogue.closes() {
            self.close_variables(self.frame().base, results.clone())?;
        }
        self.count_instructions_down_to(0)?;
        if are_counted && results.len() <= MOST_RETURNED_INLINE {
            for record in self.seen.records.into_iter().flatten() {
                self.return_if_called_with(record, results.clone())?;
            }
        }
        self.store_slots(results.clone())?;
        let end = if are_counted { self.pointer_to(results.end)? } else { self.open_top()? };
        let arguments = [self.pointer_to(results.start)?, end, self.graph.word(epilogue.0)?];
        self.delegate(delegates::return_values as *const (), &arguments)
    }

    /// Where the function of the compiled frame was when it was called.
    fn original_function(&mut self, newest: NodeId) -> Step<Address> {
        let prototype = self.frames[0].prototype;
        if !prototype.is_vararg() {
            return Ok(address_of(0));
        }
        let extras = self.fetch(Width::U32, newest.at(frame::ARGUMENTS))?;
        let bytes = self.graph.integer_with(IntegerOperator::Multiply, extras, SLOT_SIZE.into())?;
        let below = self.graph.integer(IntegerOperator::Subtract, NodeId::BASE, bytes)?;
        Ok(below.at(-SLOT_SIZE * (2 + i32::from(prototype.parameters))))
    }

    /// Returns if the frame has `record`, and else goes on.
    fn return_if_called_with(
        &mut self,
        record: CallRecord,
        results: core::ops::Range<usize>,
    ) -> Step {
        use Destination::{Call, Native, Nowhere, One, Register};
        let wanted = if matches!(record.destination, Call | Native) {
            record.wanted().count()
        } else {
            Some((record.destination != Nowhere).into())
        };
        if !matches!(record.destination, One | Call | Native | Register | Nowhere)
            || wanted.is_some_and(|it| it > MOST_RETURNED_INLINE)
        {
            return Ok(());
        }
        let (mut values, count) =
            ([self.nil()?; MOST_RETURNED_INLINE], wanted.unwrap_or(results.len()));
        for (value, slot) in values.iter_mut().zip(results).take(count) {
            *value = self.term_in(slot)?;
        }
        let newest = self.newest_frame()?;
        let has_record = if matches!(record.destination, Call | Native) {
            let (own, flags) = (
                self.fetch(Width::U32, newest.at(frame::RECORD))?,
                CallRecord::new(Call, 0).with(FrameFlags::all()),
            );
            let own = self.graph.integer_with(
                IntegerOperator::And,
                own,
                i64::from(!flags.into_word()),
            )?;
            self.graph.compare(Relation::Equal, own, record.into_word().into())?
        } else {
            let own = self.fetch(Width::U8, newest.at(frame::RECORD))?;
            self.graph.compare(Relation::Equal, own, record.destination as i64)?
        };
        let [met, unmet] = self.graph.branch(has_record, Temperature::Hot)?;
        self.graph.enter(met)?;
        let caller = newest.at(-frame::SIZE);
        let base = self.fetch(Width::U64, caller.plus(frame::BASE))?;
        let target = if record.destination == Register {
            base.item(self.fetch(Width::U16, newest.at(frame::OPERAND))?, 1)
        } else {
            self.original_function(newest)?
        };
        (0..).zip(&values[..count]).try_for_each(|(index, &value)| {
            self.put_value(target.plus(index * SLOT_SIZE), value)
        })?;
        if record.destination == Native || wanted.is_none() {
            let top = self.graph.address(target.plus(count as i32 * SLOT_SIZE))?;
            self.put(Width::U64, NodeId::THREAD.at(thread::TOP), top)?;
        }
        self.set_newest_frame(caller)?;
        if matches!(record.destination, Register | Nowhere) {
            self.add_nested_calls(-1)?;
        }
        if record.destination == Native {
            self.leave_for(Departure::NativeCode)?;
        } else {
            let waiting = self.fetch(Width::U64, caller.plus(frame::OP))?;
            let next = self.graph.add(waiting, op::SIZE.into())?;
            self.dispatch(next, base)?;
        }
        Ok(self.graph.enter(unmet)?)
    }

    /// Copies `count` extra arguments to the registers from `first` up, or all.
    pub(super) fn varargs(&mut self, first: u8, count: Option<u8>) -> Step {
        let (frame, to, nil) = (*self.frame(), self.slot_of(first), self.nil()?);
        let usual = self
            .seen
            .number()
            .and_then(|it| u8::try_from(it).ok())
            .filter(|&it| it <= 12 && !self.is_erratic);
        let present =
            if frame.caller.is_some() { Some(frame.extras) } else { usual.map(usize::from) };
        let count = count.map(usize::from);
        let Some((present, wanted)) =
            present.map(|it| (it, count.unwrap_or(it))).filter(|it| self.claim_slots(to + it.1))
        else {
            return if frame.caller.is_some() {
                self.generally()
            } else {
                self.varargs_by_helper(to, count)
            };
        };
        if frame.caller.is_none() {
            let actual = self.count_of_varargs()?;
            self.check_equal(actual, present as i64)?;
        } else if (to..to + wanted).any(|slot| self.is_captured(slot)) {
            self.make_objects_among(frame.base - 1 - present..frame.base - 1)?;
        }
        for index in 0..wanted {
            let value = match frame.caller {
                _ if index >= present => nil,
                Some(_) => self.term_in(frame.base - 1 - present + index)?,
                None => {
                    let address = address_of(0).plus((index as i32 - present as i32) * SLOT_SIZE);
                    let tag = self.load_fixed(Width::U8, address.plus(slot::TAG))?;
                    self.load_value(tag, Types::ANY, address, Version::FIXED)?
                }
            };
            self.assign(to + index, value)?;
        }
        self.go_to_with(
            self.at.pc + 1,
            if count.is_some() { Top::Closed } else { Top::At((to + wanted) as u16) },
        )
    }

    /// Does both instructions of `select(selector, ...)` with one result, and copies no arguments to `to`.
    /// Says whether they are that.
    fn try_select_from_varargs(&mut self, to: usize) -> Step<bool> {
        let Action::Call { function, arguments: None, results: Some(1) } =
            Action::at(self.frame().prototype, self.at.pc + 1)
        else {
            return Ok(false);
        };
        let constant = |slot| self.state.content(slot).term.and_then(|it| self.value_of(it));
        let (function, selector) = (self.slot_of(function), self.slot_of(function) + 1);
        let is_select = constant(function)
            .and_then(Value::as_library_function)
            .is_some_and(|it| matches!(it.intrinsic, Some(Intrinsic::Select)));
        let wants_count = constant(selector)
            .and_then(Value::as_short_string)
            .is_some_and(|it| it.bytes() == b"#");
        let has_no_room =
            self.plan.counts_instructions && self.state.ledger.unchecked >= super::LONGEST_STRETCH;
        if !is_select
            || selector + 1 != to
            || has_no_room
            || !wants_count && !self.has_type(selector, Self::index_tag().into(), Odds::Either)?
        {
            return Ok(false);
        }
        let (count, limit) = (self.count_of_varargs()?, self.graph.word(MOST_SELECTED)?);
        self.is_erratic = true;
        self.check(Relation::Below.of(count, limit))?;
        let result = if wants_count {
            self.number_from(count, 32)?
        } else {
            let index = self.term_in(selector).and_then(|it| self.exact_integer(it))?;
            let position = self.graph.add(index, -1)?;
            self.check(Relation::Below.of(position, count))?;
            self.vararg_at(position, count)?
        };
        self.count_one_more_instruction();
        self.assign(function, result)?;
        self.go_to(self.at.pc + 2).map(|()| true)
    }

    /// `R[to]` = what a table of the extra arguments would have under `R[key]`. No such function is inlined.
    pub(super) fn vararg_field(&mut self, to: u8, key: u8) -> Step {
        let (key, count) = (self.slot_of(key), self.count_of_varargs()?);
        let constant = self.state.content(key).term.and_then(|it| self.value_of(it));
        let result = if constant.is_some_and(|it| it.as_bytes() == Some(COUNT_FIELD)) {
            self.number_from(count, 32)?
        } else if self.has_type(key, Self::index_tag().into(), Odds::Either)? {
            let index = self.term_in(key)?.payload;
            let position = self.graph.add(index, -1)?;
            if self.fork(Relation::Below.of(position, count), Odds::Either)? {
                self.vararg_at(position, count)?
            } else {
                self.nil()?
            }
        } else {
            return self.generally();
        };
        self.give(to, result)
    }

    /// One of the `count` extra arguments of the compiled function, counting from zero.
    fn vararg_at(&mut self, position: NodeId, count: NodeId) -> Step<Term> {
        let distance = self.graph.integer(IntegerOperator::Subtract, position, count)?;
        let bytes =
            self.graph.integer_with(IntegerOperator::Multiply, distance, SLOT_SIZE.into())?;
        let address = NodeId::BASE.item(bytes, 1).plus(-SLOT_SIZE);
        let tag = self.fetch(Width::U8, address.plus(slot::TAG))?;
        self.load_value(tag, Types::ANY, address, Version::VOLATILE)
    }

    /// How many extra arguments the compiled function has.
    fn count_of_varargs(&mut self) -> Step<NodeId> {
        self.pop_frames_to(0)?;
        let newest = self.load_fixed(Width::U64, NodeId::THREAD.at(thread::FRAME))?;
        self.load_fixed(Width::U32, newest.at(frame::ARGUMENTS))
    }

    fn varargs_by_helper(&mut self, to: usize, count: Option<usize>) -> Step {
        if count.is_none() && self.try_select_from_varargs(to)? {
            return Ok(());
        }
        let arguments = [
            NodeId::THREAD,
            NodeId::BASE,
            self.pointer_to(to)?,
            self.graph.word(count.map_or(-1, |it| it as i64))?,
        ];
        let had_room = self.call_helper(
            helpers::copy_varargs as *const (),
            Effect::Leaf,
            &arguments,
            Class::Word,
        )?;
        let had_room = self.graph.compare(Relation::Equal, had_room, 1)?;
        self.guard(had_room, Reason::Limit)?;
        for slot in to..count.map_or(self.state.slots.len(), |count| to + count) {
            *self.state.content_mut(slot)? = Content::UNKNOWN;
        }
        self.clobber([Region::Upvalues, Region::UpvalueTags]);
        self.go_to_with(
            self.at.pc + 1,
            if count.is_some() { Top::Closed } else { Top::Beyond(to as u16) },
        )
    }
}
