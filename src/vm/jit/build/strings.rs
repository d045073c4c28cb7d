//! Taking strings apart, and joining them.

use super::control::Odds;
use super::intrinsics::Arguments;
use super::state::{Region, Term};
use super::{Builder, Step, Stop};
use crate::backend::{Class, Effect, NodeId, Relation, Temperature, Width};
use crate::object::{Register, Tag};
use crate::vm::jit::feedback::Marks;
use crate::vm::jit::snapshot::{Reason, Top};
use crate::vm::jit::types::Types;
use crate::vm::jit::{delegates, helpers};

impl Builder<'_> {
    /// `string.byte(s [, i])`, for a position that counts from the start.
    pub(super) fn byte(&mut self, arguments: Arguments) -> Step<Option<Term>> {
        let Some(string) = self.argument(arguments, 0, Types::STRING)? else { return Ok(None) };
        let index = if arguments.count == 1 {
            Some(self.literal(1i64.into())?)
        } else {
            self.argument(arguments, 1, Types::NUMBER)?
        };
        let is_single = arguments.count <= 2
            || arguments.count == 3
                && self.state.content(arguments.first + 2).term.is_some_and(|it| Some(it) == index);
        let Some(index) = index
            .filter(|&it| is_single && self.graph.bits_of(it.payload).is_none_or(|bits| bits > 0))
        else {
            return Ok(None);
        };
        let index = self.exact_integer(index)?;
        let (position, length) = (self.graph.add(index, -1)?, self.string_length(string)?);
        self.check(Relation::Below.of(position, length))?;
        let byte = self.string_byte(string, position)?;
        self.number_from(byte, 8).map(Some)
    }

    /// `string.sub(s, i [, j])`
    pub(super) fn substring(&mut self, arguments: Arguments) -> Step<Option<Term>> {
        let string = self.argument(arguments, 0, Types::STRING)?;
        let Some((string, start)) = string.zip(self.argument(arguments, 1, Types::NUMBER)?) else {
            return Ok(None);
        };
        let end = match arguments.count {
            2 => self.literal((-1i64).into())?,
            _ if self.has_type(arguments.first + 2, start.types, Odds::Either)? => {
                self.term_in(arguments.first + 2)?
            }
            _ => return Ok(None),
        };
        let (start, end) = (self.exact_integer(start)?, self.exact_integer(end)?);
        if start == end {
            let (position, length) = (self.graph.add(start, -1)?, self.string_length(string)?);
            if self.fork(Relation::Below.of(position, length), Odds::Either)? {
                let byte = self.string_byte(string, position)?;
                return self.string_of_byte(byte).map(Some);
            }
        }
        self.make_string(
            helpers::substring as *const (),
            &[NodeId::THREAD, string.payload, start, end],
        )
        .map(Some)
    }

    /// `string.char(code)`
    pub(super) fn character(&mut self, arguments: Arguments) -> Step<Option<Term>> {
        let Some(code) =
            self.argument(arguments, 0, Types::NUMBER)?.filter(|_| arguments.count == 1)
        else {
            return Ok(None);
        };
        let code = self.exact_integer(code)?;
        let is_byte = self.graph.compare(Relation::Below, code, 256)?;
        self.check(is_byte)?;
        self.string_of_byte(code).map(Some)
    }

    fn string_of_byte(&mut self, byte: NodeId) -> Step<Term> {
        let compiler = self.lua.switch().compiler().expect("it is running");
        let all = self.address_constant(compiler.one_byte_strings.as_ptr().expose_provenance())?;
        let (known, done) = (
            self.fetch(Width::U64, all.item(byte, 8))?,
            self.graph.new_block(self.graph.temperature())?,
        );
        self.graph.add_parameters(done, &[Class::Word])?;
        let is_missing = self.graph.compare(Relation::Equal, known, 0)?;
        self.jump_with_if(!is_missing, done, &[known], Temperature::Cold)?;
        let made =
            self.allocate_by(helpers::string_of_byte as *const (), &[NodeId::THREAD, byte])?;
        self.graph.jump(done, &[made])?;
        self.graph.enter(done)?;
        self.term_with(Tag::ShortString, self.graph.parameter(done, 0))
    }

    /// Calls a helper that gives a string, or nil if the collector needs a safe point.
    fn make_string(&mut self, helper: *const (), arguments: &[NodeId]) -> Step<Term> {
        let halves =
            self.graph.call_for_pair(helper.expose_provenance(), Effect::Foreign, arguments)?;
        let string = Term { types: Types::STRING, ..Self::term_of_halves(halves) };
        // A step of the collector may move the stacks of other threads.
        self.clobber([Region::UpvaluePlaces]);
        let is_due = self.is_among(string.tag, Types::NIL)?;
        self.guard(!is_due, Reason::Collector).map(|()| string)
    }

    pub(super) fn concatenate(&mut self, to: u8, first: u8, count: u8) -> Step {
        if !self.seen.has(Marks::RAN) || self.seen.has(Marks::UNUSUAL) || self.is_erratic {
            return self.concatenate_by_delegate(to, first, count);
        }
        let slots = self.slot_of(first)..self.slot_of(first) + usize::from(count);
        self.store_slots(slots.clone())?;
        let arguments =
            [NodeId::THREAD, self.pointer_to(slots.start)?, self.pointer_to(slots.end)?];
        let joined = self.make_string(helpers::join as *const (), &arguments)?;
        let has_declined =
            self.graph.compare(Relation::Equal, joined.tag, helpers::DECLINED as i64)?;
        self.check(!has_declined)?;
        self.give(to, joined)
    }

    pub(super) fn concatenate_by_delegate(&mut self, to: u8, first: u8, count: u8) -> Step {
        let is_text = |register| {
            self.types_in(self.slot_of(register)).is_within(Types::STRING | Types::NUMBER)
        };
        let gives_string = (0..count).all(|index| is_text(first + index));
        let temperature = self.graph.temperature();
        let site = self.depart(self.live_end(), [1, 1], None)?;
        let offset = |register: u8| Register::numbered(register.into()).0;
        let arguments = [
            self.graph.word(offset(first))?,
            self.graph.word(offset(to))?,
            self.graph.word(count)?,
        ];
        self.delegate(delegates::concatenate as *const (), &arguments)?;
        self.forget_for_departure(self.slot_of(first)..usize::MAX);
        let result = self.slot_of(to);
        self.forget_slots(result..result + 1);
        if gives_string && !self.is_captured(result) {
            self.state.content_mut(result)?.types = Types::STRING;
        }
        self.continue_at((site, 1), self.at.pc + 1, Top::Closed, temperature)
            .and(Err(Stop::PathEnded))
    }
}
