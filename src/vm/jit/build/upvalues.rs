//! Upvalues and environments. Most never change, and become constants.

use super::constants::can_be_constant;
use super::control::Odds;
use super::state::{Region, Term};
use super::{Builder, Step};
use crate::backend::{NodeId, Relation, Width};
use crate::object::offsets::{closure, slot, upvalue};
use crate::object::{Gc, Object, Tag, Upvalue, Value};
use crate::vm::Lua;
use crate::vm::jit::action::Source;
use crate::vm::jit::feedback::Identity;
use crate::vm::jit::flow::changed_from;
use crate::vm::jit::helpers;
use crate::vm::jit::known::Aspect;
use crate::vm::jit::registry::LONGEST_FUNCTION;
use crate::vm::jit::snapshot::{Reason, Recipe};
use crate::vm::jit::types::Types;

/// Where the variable of an upvalue is.
enum Variable {
    /// The closure has not been made, and the variable is in this slot.
    Slot(usize),
    Constant(Gc<Upvalue>),
    /// The address of the upvalue.
    Loaded(NodeId),
}

impl Builder<'_> {
    fn object_always_seen(&self, identity: Identity) -> Option<Object> {
        let Identity::Always(handle) = identity else { return None };
        self.registry.known.object(handle).filter(|_| !self.is_erratic)
    }

    /// The running closure, as a constant if it has always been the same.
    fn closure(&mut self) -> Step<Term> {
        let (slot, prototype) = (self.frame().base - 1, self.frame().prototype);
        let closure = self.term_in(slot)?;
        let usual = self.object_always_seen(self.profile().closure).map(Value::from);
        let usual =
            usual.filter(|it| it.as_lua_closure().is_some_and(|it| it.prototype == prototype));
        if let Some(usual) =
            usual.filter(|_| closure.object.is_none() && !self.is_constant(closure))
        {
            let usual = self.constant(usual)?;
            self.check(Relation::Equal.of(closure.payload, usual.payload))?;
            self.identify(slot, usual)?;
        }
        self.term_in(slot)
    }

    /// Upvalue `index` of the running closure. If it `may_be_fixed`, it is worth a check to know which that is.
    fn variable(&mut self, index: u8, may_be_fixed: bool) -> Step<Variable> {
        let (mut closure, mut own_index) = (self.closure()?, index);
        if let Some(object) = closure.object.map(|serial| *self.state.object(serial))
            && let Recipe::Closure { prototype, base } = object.recipe
        {
            let capture = prototype.captures()[usize::from(index)];
            if capture.in_stack {
                return Ok(Variable::Slot(usize::from(base) + usize::from(capture.index)));
            }
            (closure, own_index) = (object.maker(), capture.index);
        }
        if let Some(constant) = self.value_of(closure).and_then(|it| it.as_lua_closure())
            && !self.registry.has_changed(constant.erase(), Aspect::Contents)
            && let Some(upvalue) = constant.upvalues()[usize::from(own_index)].get()
        {
            return self
                .depend(constant.erase(), Aspect::Contents)
                .map(|()| Variable::Constant(upvalue));
        }
        let address = self.load_fixed(
            Width::U64,
            closure.payload.at(closure::UPVALUES + 8 * i32::from(own_index)),
        )?;
        let usual = self
            .object_always_seen(self.profile().upvalues[usize::from(index)])
            .and_then(|it| it.as_upvalue());
        if let Some(usual) = usual.filter(|&it| may_be_fixed && self.is_fixed(it)) {
            let expected = self.object_constant(usual.erase())?;
            return self
                .check(Relation::Equal.of(address, expected))
                .map(|()| Variable::Constant(usual));
        }
        Ok(Variable::Loaded(address))
    }

    /// Whether every store in the variable would be reported, and none has been.
    fn is_fixed(&mut self, upvalue: Gc<Upvalue>) -> bool {
        let owners = [self.lua, self.lua.main_thread()];
        let is_out_of_reach = |this: &mut Self| {
            !upvalue.is_open() || owners.into_iter().any(|lua| this.is_left_alone_by(lua, upvalue))
        };
        can_be_constant(upvalue.slot().get())
            && !self.registry.has_changed(upvalue.erase(), Aspect::Contents)
            && is_out_of_reach(self)
    }

    /// Whether an open upvalue is for a register of a frame of `lua` whose code will not assign to it again.
    fn is_left_alone_by(&mut self, lua: Lua, upvalue: Gc<Upvalue>) -> bool {
        let (frames, variable) = (lua.thread.frames(), upvalue.slot());
        let Some(index) = frames
            .partition_point(|frame| frame.base() <= variable)
            .checked_sub(1)
            .filter(|_| lua.thread.has_slot(variable))
        else {
            return false;
        };
        let frame = &frames[index];
        let Some(&prototype) = frame.prototype().filter(|it| it.code().len() <= LONGEST_FUNCTION)
        else {
            return false;
        };
        let known = self.owners.iter().flatten().find(|it| it.0 == lua && it.1 == index);
        let changed = match (known.map(|it| it.2), self.owners.iter_mut().find(|it| it.is_none())) {
            (Some(changed), _) => changed,
            (None, Some(free)) => {
                let pc = prototype.position_of(frame.original_op());
                free.insert((lua, index, changed_from(prototype, pc))).2
            }
            (None, None) => return false,
        };
        !changed.has(variable.count_from(frame.base()))
    }

    /// The address of an upvalue, and that of its variable.
    fn place_of(&mut self, variable: &Variable) -> Step<(NodeId, NodeId)> {
        let upvalue = match *variable {
            Variable::Constant(upvalue) => self.object_constant(upvalue.erase())?,
            Variable::Loaded(address) => address,
            Variable::Slot(_) => unreachable!(),
        };
        let location = match variable {
            Variable::Constant(it) if !it.is_open() => {
                self.graph.add(upvalue, upvalue::INSIDE.into())?
            }
            _ => self.load(Width::U64, upvalue.at(upvalue::LOCATION), Region::UpvaluePlaces)?,
        };
        Ok((upvalue, location))
    }

    /// The value of upvalue `index`, which has been `seen` with these types.
    pub(super) fn upvalue_value(
        &mut self,
        index: u8,
        seen: Types,
        seems_fixed: bool,
    ) -> Step<Term> {
        let variable = self.variable(index, seems_fixed)?;
        match variable {
            Variable::Slot(slot) => return self.guessed(slot, seen),
            Variable::Constant(upvalue)
                if (seems_fixed || upvalue.slot().get().is_function())
                    && self.is_fixed(upvalue) =>
            {
                self.depend(upvalue.erase(), Aspect::Contents)?;
                upvalue.is_watched.set(true);
                return self.constant(upvalue.slot().get());
            }
            _ => {}
        }
        let (_, location) = self.place_of(&variable)?;
        let tag = self.load(Width::U8, location.at(slot::TAG), Region::UpvalueTags)?;
        if let Some(usual) =
            seen.single().filter(|_| !self.is_erratic && self.graph.known_bits(tag).is_none())
        {
            self.check_equal(tag, usual as u8)?;
        }
        self.load_value(tag, Types::ANY, location.at(slot::PAYLOAD), self.version(Region::Upvalues))
    }

    pub(super) fn set_upvalue(&mut self, index: u8, from: u8) -> Step {
        self.make_objects_in(&[Source::Register(from)])?;
        let (variable, value) =
            (self.variable(index, false)?, self.operand(Source::Register(from), 0)?);
        let (upvalue, location) = self.place_of(&variable)?;
        let (mut may_be_watched, mut may_be_open) = (true, true);
        if let Variable::Constant(constant) = variable {
            self.registry.note_change(constant.erase(), Aspect::Contents)?;
            (may_be_watched, may_be_open) = (constant.is_watched.get(), constant.is_open());
        }
        if may_be_watched {
            let flag = self.load_fixed(Width::U8, upvalue.at(upvalue::IS_WATCHED))?;
            let is_plain = self.graph.compare(Relation::Equal, flag, 0)?;
            self.guard(is_plain, Reason::Limit)?;
        }
        let old =
            self.graph.loaded(Width::U8, location.at(slot::TAG), self.version(Region::UpvalueTags));
        let keeps_tag = old.is_some_and(|old| {
            self.graph.outcome(Relation::Equal.of(old, value.tag)) == Some(true)
        });
        if !keeps_tag {
            self.store(Width::U8, location.at(slot::TAG), value.tag, Region::UpvalueTags)?;
        }
        self.store(
            self.width_of(value.payload),
            location.at(slot::PAYLOAD),
            value.payload,
            Region::Upvalues,
        )?;
        self.barrier(upvalue, value, helpers::upvalue_barrier as *const (), None)?;
        if may_be_open {
            self.forget_captured_slots();
        }
        self.go_on()
    }

    /// The table of globals, in a dialect where that is no upvalue.
    pub(super) fn environment(&mut self) -> Step<Term> {
        let own = self.term_in(self.frame().base - 1)?;
        let closure = own.object.map_or(own, |serial| self.state.object(serial).maker());
        let table = self.load_fixed(Width::U64, closure.payload.at(closure::ENVIRONMENT))?;
        let usual = self.object_always_seen(self.profile().environment).map(Value::from);
        if let Some(usual) = usual.filter(|it| it.as_table().is_some()) {
            let usual = self.constant(usual)?;
            if self.fork(Relation::Equal.of(table, usual.payload), Odds::Surely(true))? {
                return Ok(usual);
            }
        }
        self.term_with(Tag::Table, table)
    }
}
