//! Finding out what is called, and whether it is worth inlining.

use super::control::Odds;
use super::{Builder, Step};
use crate::backend::{Relation, Temperature, Width};
use crate::bytecode::{Opcode, Varargs};
use crate::dialect::DIALECT;
use crate::object::offsets::{closure, native_closure};
use crate::object::{Gc, Prototype, Tag, Value};
use crate::vm::Builtin;
use crate::vm::jit::feedback::Marks;
use crate::vm::jit::registry::profile_index;
use crate::vm::jit::snapshot::{Recipe, Top};

/// Limits on inlining, in instructions: for any function; for one that has a loop, or is inlined in itself;
/// and for one whose call has seldom run.
const LONGEST_INLINED: usize = 150;
const LONGEST_REPEATED: usize = 48;
const LONGEST_RARE: usize = 16;

/// How many calls may be inlined in one another, tail calls included.
const DEEPEST_INLINING: usize = 7;

/// A call that has been observed less often than this is a rare one.
const FEWEST_SAMPLES: u8 = 8;

pub fn may_be_inlined(prototype: Gc<Prototype>) -> bool {
    prototype.code().len() <= LONGEST_INLINED
        && prototype.varargs != Varargs::InTable
        && !(prototype.is_vararg() && Opcode::GetVararg.occurs_in(prototype.code()))
}

/// What is known about a function that is called.
#[derive(Clone, Copy)]
pub enum Callee {
    Lua(Option<Gc<Prototype>>),
    Builtin(&'static Builtin),
    /// It may be any value.
    Other,
}

impl From<Value> for Callee {
    fn from(value: Value) -> Self {
        match (value.as_lua_closure(), value.without_closure().as_builtin()) {
            (Some(closure), _) => Self::Lua(Some(closure.prototype)),
            (_, builtin) => builtin.map_or(Self::Other, Self::Builtin),
        }
    }
}

impl Builder<'_> {
    /// The function in `slot`, which is operand number `position` of the instruction.
    pub(super) fn identify_callee(&mut self, slot: usize, position: usize) -> Step<Callee> {
        let (known, seen) = (self.state.content(slot).term, self.seen.types[position]);
        if let Some(Recipe::Closure { prototype, .. }) =
            known.and_then(|it| it.object).map(|it| self.state.object(it).recipe)
        {
            return Ok(Callee::Lua(Some(prototype)));
        }
        if let Some(value) = known.and_then(|it| self.value_of(it)) {
            return Ok(value.into());
        }
        let odds = |tag: Tag| if seen.is(tag) { Odds::Surely(true) } else { Odds::Either };
        if (seen.has(Tag::LuaClosure) || self.types_in(slot).is(Tag::LuaClosure))
            && self.has_type(slot, Tag::LuaClosure.into(), odds(Tag::LuaClosure))?
        {
            return self.identify_closure(slot).map(Callee::Lua);
        }
        let tag = if DIALECT.has_environments { Tag::NativeClosure } else { Tag::Builtin };
        let Some(builtin) = self
            .seen
            .builtin
            .filter(|it| position == 0 && (it.intrinsic.is_some() || it.shortcut.is_some()))
        else {
            return Ok(Callee::Other);
        };
        if !self.has_type(slot, tag.into(), odds(tag))? {
            return Ok(Callee::Other);
        }
        let (own, expected) = (self.term_in(slot)?, self.literal(builtin.into())?);
        let function = if DIALECT.has_environments {
            self.load_fixed(Width::U64, own.payload.at(native_closure::FUNCTION))?
        } else {
            own.payload
        };
        if !self.fork(
            Relation::Equal.of(function, expected.payload),
            Odds::seen(true, self.seen.has(Marks::FOREIGN)),
        )? {
            return Ok(Callee::Other);
        }
        if !DIALECT.has_environments {
            self.identify(slot, expected)?;
        }
        Ok(Callee::Builtin(builtin))
    }

    /// The prototype of the closure in `slot`, if that is one of the few that it has been seen to have.
    fn identify_closure(&mut self, slot: usize) -> Step<Option<Gc<Prototype>>> {
        let own = self.term_in(slot)?.payload;
        let prototype_of = |target: Value| {
            target
                .as_lua_closure()
                .map(|it| it.prototype)
                .or_else(|| target.as_object()?.as_prototype())
        };
        let targets = self
            .seen
            .targets
            .map(|handle| self.recorded(handle?).and_then(|it| Some((it, prototype_of(it)?))));
        let (count, listed) =
            (targets.iter().flatten().count(), self.seen.targets.iter().flatten().count());
        if self.seen.has(Marks::MANY_TARGETS) || self.is_erratic {
            return Ok(None);
        }
        for (index, (target, prototype)) in targets.into_iter().flatten().enumerate() {
            let is_inlined = self.can_inline(prototype);
            if !is_inlined && count > 1 {
                continue;
            }
            let is_last = index + 1 == listed
                && targets.iter().flatten().all(|it| count == 1 || self.can_inline(it.1));
            let odds = if is_last { Odds::Surely(true) } else { Odds::Either };
            if is_inlined && target.is_lua_function() {
                let target = self.constant(target)?;
                if self.fork(Relation::Equal.of(own, target.payload), odds)? {
                    return self.identify(slot, target).map(|()| Some(prototype));
                }
            } else {
                let (expected, actual) = (
                    self.object_constant(prototype.erase())?,
                    self.load_fixed(Width::U64, own.at(closure::PROTOTYPE))?,
                );
                if self.fork(Relation::Equal.of(actual, expected), odds)? {
                    return Ok(Some(prototype));
                }
            }
        }
        Ok(None)
    }

    /// Whether a call of `prototype` from the present instruction is worth inlining, if there is room for it.
    pub(super) fn can_inline(&self, prototype: Gc<Prototype>) -> bool {
        let Some(profile) = profile_index(prototype).map(|index| self.registry.profile(index))
        else {
            return false;
        };
        let repeats =
            self.walks.iter().filter(|&&frame| self.frames[frame].prototype == prototype).count();
        let is_rare = self.profile().records[self.at.pc].samples < FEWEST_SAMPLES
            && !self.lua.switch().is_eager();
        let longest = match () {
            () if is_rare || self.graph.temperature() == Temperature::Cold => LONGEST_RARE,
            () if repeats > 0 || !profile.flow.loops.is_empty() => LONGEST_REPEATED,
            () => LONGEST_INLINED,
        };
        may_be_inlined(prototype)
            && prototype.code().len() <= longest
            && repeats < 2
            && self.walks.len() <= DEEPEST_INLINING
            && self.has_room_for(prototype.code().len())
            && profile.has_run(prototype.first_traced())
            && !profile.closes_variables
    }

    /// How many values lie from `first` up to the open top, if that is known or has always been the same.
    pub(super) fn count_to_top(&mut self, first: usize) -> Step<Option<usize>> {
        let usual = self
            .seen
            .number()
            .and_then(|count| u8::try_from(count).ok())
            .filter(|_| !self.is_erratic);
        if let (Top::Beyond(open), Some(count)) = (self.state.ledger.top, usual.map(usize::from))
            && first + count >= open.into()
            && self.claim_slots(first + count)
        {
            let (expected, top) = (self.pointer_to(first + count)?, self.open_top()?);
            self.check(Relation::Equal.of(top, expected))?;
            (self.state.ledger.top, self.snapshot) = (Top::At((first + count) as u16), None);
        }
        Ok(if let Top::At(top) = self.state.ledger.top {
            usize::from(top).checked_sub(first)
        } else {
            None
        })
    }
}
