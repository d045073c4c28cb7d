//! The instructions that call, and the calls of metamethods and through `pcall`.

use super::control::Odds;
use super::frames::{Caller, Purpose};
use super::slots::address_of;
use super::state::{Region, Term};
use super::{Builder, Step};
use crate::backend::{NodeId, Relation, Width};
use crate::dialect::{DIALECT, Lua52, before};
use crate::object::offsets::{slot, thread};
use crate::object::{Event, Tag, Value};
use crate::vm::jit::feedback::Marks;
use crate::vm::jit::snapshot::Top;
use crate::vm::jit::types::Types;
use crate::vm::routines::Epilogue;

use super::callees::Callee;

impl Builder<'_> {
    pub(super) fn caller_for(&self, purpose: Purpose, function: usize) -> Caller {
        Caller {
            at: self.at,
            origin: self.graph.origin,
            purpose,
            results: function,
            protection: None,
            tail_calls: 0,
            is_through_handler: false,
        }
    }

    fn count_arguments(&mut self, function: usize, arguments: Option<u8>) -> Step<Option<usize>> {
        arguments.map_or_else(|| self.count_to_top(function + 1), |count| Ok(Some(count.into())))
    }

    pub(super) fn call_instruction(
        &mut self,
        function: u8,
        arguments: Option<u8>,
        results: Option<u8>,
    ) -> Step {
        let function = self.slot_of(function);
        let (count, callee) =
            (self.count_arguments(function, arguments)?, self.identify_callee(function, 0)?);
        let caller = self.caller_for(Purpose::Call(results), function);
        match (callee, count) {
            (Callee::Builtin(builtin), _) => self.call_builtin(builtin, caller, count),
            (Callee::Other, Some(count))
                if self.seen.types[0].is_within(Types::OBJECT) && self.seen.has(Marks::CALLED) =>
            {
                self.call_object(caller, count)
            }
            _ => self.call(callee, caller, count),
        }
    }

    pub(super) fn call_by_delegate(
        &mut self,
        function: u8,
        arguments: Option<u8>,
        results: Option<u8>,
    ) -> Step {
        let function = self.slot_of(function);
        let open = if let Top::At(top) = self.state.ledger.top {
            usize::from(top).checked_sub(function + 1)
        } else {
            None
        };
        self.call(
            Callee::Other,
            self.caller_for(Purpose::Call(results), function),
            arguments.map(usize::from).or(open),
        )
    }

    /// Calls the `__call` of a table or a userdata, which becomes its first argument.
    fn call_object(&mut self, caller: Caller, count: usize) -> Step {
        let function = caller.results;
        self.settle_tag(function, self.seen.types[0], Types::OBJECT)?;
        let object = self.term_in(function)?;
        let handler = self
            .metamethod(object, Event::Call)?
            .filter(|it| it.is_function() && self.claim_slots(function + count + 2));
        let Some(handler) = handler else { return self.generally() };
        self.make_objects_unless_inlined(handler.into(), &caller, count + 1)?;
        for slot in (function..=function + count).rev() {
            let value = self.term_in(slot)?;
            self.place(slot + 1, value)?;
        }
        let constant = self.constant(handler)?;
        self.place(function, constant)?;
        if DIALECT.runtime.counted_call_handlers.is_some() {
            let one = self.graph.word(1)?;
            self.store(Width::U32, address_of(function).plus(slot::SPARE), one, Region::Cursors)?;
        }
        self.call(handler.into(), Caller { is_through_handler: true, ..caller }, Some(count + 1))
    }

    pub(super) fn call_metamethod(
        &mut self,
        handler: Value,
        arguments: &[Term],
        purpose: Purpose,
    ) -> Step {
        let function = self.frame().end();
        if !handler.is_function() || !self.claim_slots(function + 1 + arguments.len()) {
            return self.generally();
        }
        self.guard_nesting()?;
        let constant = self.constant(handler)?;
        for (slot, &value) in (function..).zip([constant].iter().chain(arguments)) {
            let value = if self.is_unmade(value) { value } else { self.real(value)? };
            self.place(slot, value)?;
        }
        self.call(handler.into(), self.caller_for(purpose, function), Some(arguments.len()))
    }

    /// `pcall` or `xpcall` of a Lua function. Says whether it was that.
    pub(super) fn try_protected_call(
        &mut self,
        mut caller: Caller,
        mut count: usize,
        has_handler: bool,
    ) -> Step<bool> {
        let first = caller.results + 1;
        (caller.protection, caller.origin) = (Some(has_handler), self.graph.origin);
        if count <= has_handler.into()
            || self.seen.has(Marks::UNUSUAL)
            || !self.has_frames_for(&caller)
        {
            return Ok(false);
        }
        let callee @ Callee::Lua(_) = self.identify_callee(first, 1)? else { return Ok(false) };
        if has_handler
            && !self.has_type(first + 1, Tag::LuaClosure.into(), Odds::Either)?
            && !self.has_type(first + 1, Tag::Builtin.into(), Odds::Either)?
        {
            return Ok(false);
        }
        // Only an interpreter that a protected call or a resume started can catch errors itself.
        let catching = self.load_fixed(Width::U16, NodeId::THREAD.at(thread::CATCHING_DEPTH))?;
        let native = self.load_fixed(Width::U16, NodeId::THREAD.at(thread::NATIVE_CALLS))?;
        self.check(Relation::Equal.of(catching, native))?;
        self.guard_nesting()?;
        // If an exit found no memory for an object of the caller's, this call would catch the error, and the
        // caller would go on without its object.
        self.make_objects_among(0..caller.results)?;
        // The `xpcall` of 5.1 passes no arguments.
        count = if has_handler && before(Lua52) { 0 } else { count - 1 - usize::from(has_handler) };
        self.make_objects_unless_inlined(callee, &caller, count)?;
        if has_handler {
            let (function, handler) = (self.term_in(first)?, self.term_in(first + 1)?);
            self.place(first, handler)?;
            self.place(first + 1, function)?;
        }
        self.call(callee, caller, Some(count)).map(|()| true)
    }

    pub(super) fn tail_call(
        &mut self,
        function: u8,
        arguments: Option<u8>,
        epilogue: Epilogue,
    ) -> Step {
        let function = self.slot_of(function);
        let (count, callee) =
            (self.count_arguments(function, arguments)?, self.identify_callee(function, 0)?);
        // A native function is called as usual, and the return that follows passes its results on.
        let as_usual = self.caller_for(Purpose::Call(None), function);
        let (prototype, count) = match (callee, count) {
            (Callee::Builtin(builtin), _) => return self.call_builtin(builtin, as_usual, count),
            (Callee::Lua(prototype), Some(count)) => (prototype, count),
            _ if self.types_in(function).is(Tag::CFunction)
                || self.seen.types[0].is(Tag::CFunction) =>
            {
                self.settle_tag(function, self.seen.types[0], Tag::CFunction.into())?;
                return self.call(callee, as_usual, count);
            }
            _ => return self.generally(),
        };
        let (base, end) = (self.frame().base, function + 1 + count);
        let Some(caller) =
            self.frame().caller.map(|it| Caller { tail_calls: it.tail_calls + 1, ..it })
        else {
            return self.replace_root(function..end, prototype, epilogue);
        };
        // The decision to inline is the caller's, but checks must be made while this frame stands.
        let is_inlined = self.inlinable(callee, &caller, count).is_some();
        if !is_inlined {
            self.make_objects_among(0..base)?;
            self.make_objects_among(function..end)?;
        }
        self.close_upvalues(base, function..end)?;
        self.pop_frames_to(self.frame().depth - 1)?;
        for (target, source) in (caller.function()..).zip(function..end) {
            let value = self.term_in(source)?;
            self.place(target, value)?;
        }
        self.state.slots.truncate(caller.function() + 1 + count);
        self.state.ledger.top = Top::Closed;
        self.move_to(caller.at);
        match prototype.filter(|_| is_inlined) {
            Some(prototype) => self.inline(prototype, caller, count),
            None => self.jump_to_lua(prototype, caller, count),
        }
    }
}
