//! Recording what an instruction is about to meet. It only looks, before the interpreter does the work.

use super::action::{
    Action, Otherwise, Source, generic_registers, initial_closing_register, numeric_registers,
};
use super::build::may_be_inlined;
use super::feedback::{Feedback, Identity, Marks, Place};
use super::known::Aspect;
use super::profile::Displacement;
use super::registry::{Registry, profile_index};
use super::types::Types;
use crate::dialect::DIALECT;
use crate::number::{self, Number, Operator};
use crate::object::{
    self, CallRecord, Event, FrameFlags, Gc, Key, LuaClosure, Object, Op, Prototype, Slot, Table,
    Value,
};
use crate::vm::interpreter::{Code, counting_entry};
use crate::vm::{Comparison, Intrinsic, Lua};

/// How many `__index` tables the compiler follows.
pub const LONGEST_CLASS_CHAIN: usize = 16;

/// The table that `value` is.
pub fn table_of(value: Value) -> Option<Gc<Table>> {
    // SAFETY: nothing allocates from the state while the compiler works, and it keeps no view.
    unsafe { value.open_table() }
}

/// The metatable of any value.
pub fn metatable_of(lua: Lua, value: Value) -> Option<Gc<Table>> {
    value
        .metatable_field()
        .unwrap_or_else(|| &lua.heap().roots.metatables[value.type_of() as usize])
        .get()
}

/// Whether `value` is a float that a 32-bit integer stands for exactly.
fn is_small_whole(value: Value) -> bool {
    value
        .as_float()
        .and_then(number::float_to_immediate)
        .is_some_and(|it| i32::try_from(it).is_ok())
}

struct Observer<'a> {
    lua: Lua,
    registry: &'a mut Registry,
    profile: usize,
    closure: Gc<LuaClosure>,
    base: Slot,
    seen: Feedback,
}

impl Lua {
    /// The index of the profile of a function that has a displaced op, and the position of that.
    fn locate(prototype: Gc<Prototype>, op: &Op) -> (usize, usize) {
        (profile_index(prototype).expect("it has a displaced op"), prototype.position_of(op.into()))
    }

    pub(in crate::vm) fn displaced_code(self, prototype: Gc<Prototype>, op: &Op) -> Code {
        let (index, pc) = Self::locate(prototype, op);
        self.registry_of_compiler()
            .map_or(Code::Nothing, |registry| registry.profile(index).code_at(pc))
    }

    /// Changes the code of `op`, which may be displaced.
    pub(in crate::vm) fn set_code(self, prototype: Gc<Prototype>, op: &Op, code: Code) {
        match self.registry_of_compiler().filter(|_| Code::of(op) == Code::Displaced) {
            Some(mut registry) => {
                let (index, pc) = Self::locate(prototype, op);
                registry.profile_mut(index).set_code_at(pc, code);
            }
            None => op.code.set(code as u8),
        }
    }

    /// Precedes the displaced `op` of the newest frame.
    pub(in crate::vm) fn observe(self, prototype: Gc<Prototype>, op: &Op) -> Displacement {
        let (index, pc) = Self::locate(prototype, op);
        let mut registry = self.registry_of_compiler().expect("it has displaced an op");
        let profile = registry.profile_mut(index);
        let displacement =
            Displacement { code: profile.code_at(pc).unfused(), portal: profile.portal_at(pc) };
        if profile.take_sample(pc) {
            self.record(&mut registry, index, pc);
        }
        displacement
    }

    /// Adds to the feedback of the instruction at `pc`, at which the newest frame stands.
    pub(super) fn record(self, registry: &mut Registry, profile: usize, pc: usize) {
        let frame = self.thread.frame();
        let Some(closure) = frame.closure() else { return };
        let before = registry.profile(profile).records[pc].feedback;
        let mut observer =
            Observer { lua: self, registry, profile, closure, base: frame.base(), seen: before };
        observer.seen.marks |= Marks::RAN;
        observer.loop_head(pc);
        observer.action(Action::at(closure.prototype, pc));
        let (seen, compilations) = (observer.seen, registry.compilations);
        let record = &mut registry.profile_mut(profile).records[pc];
        record.feedback = seen;
        if !seen.is_same_as(&before) {
            record.grown_at = compilations;
        }
    }
}

impl Observer<'_> {
    fn register(&self, number: u8) -> Value {
        self.base.above(number.into()).get()
    }

    fn mark_if(&mut self, holds: bool, marks: Marks) {
        if holds {
            self.seen.marks |= marks;
        }
    }

    fn identity(&mut self, earlier: Identity, object: Object) -> Identity {
        match earlier {
            Identity::Unseen => {
                self.registry.known.add(object).map_or(Identity::Varies, Identity::Always)
            }
            Identity::Always(handle) if self.registry.known.object(handle) == Some(object) => {
                earlier
            }
            Identity::Always(_) => {
                self.registry.profile_mut(self.profile).identities_grown_at =
                    self.registry.compilations;
                Identity::Varies
            }
            Identity::Varies => earlier,
        }
    }

    fn upvalue(&mut self, index: u8) {
        let (profile, index) = (self.registry.profile(self.profile), usize::from(index));
        let Some(upvalue) = self.closure.upvalues()[index].get() else { return };
        let before = (profile.closure, profile.upvalues[index]);
        let now = (
            self.identity(before.0, self.closure.erase()),
            self.identity(before.1, upvalue.erase()),
        );
        let profile = self.registry.profile_mut(self.profile);
        (profile.closure, profile.upvalues[index]) = now;
    }

    /// The value of operand number `position`, whose type it notes.
    fn operand(&mut self, position: usize, source: Source) -> Value {
        let value = source.value(self.closure, self.base);
        match (source, value.as_object()) {
            (Source::Upvalue(index), _) => self.upvalue(index),
            (Source::Environment, Some(table)) => {
                let environment =
                    self.identity(self.registry.profile(self.profile).environment, table);
                self.registry.profile_mut(self.profile).environment = environment;
            }
            _ => {}
        }
        self.seen.types[position] |= value.tag().into();
        value
    }

    fn loop_head(&mut self, pc: usize) {
        let profile = self.registry.profile_mut(self.profile);
        let Some(index) = profile.flow.loop_index(pc) else { return };
        profile.closes_variables |=
            self.lua.thread.last_to_close.get() >= self.lua.thread.position_of(self.base);
        for register in 0..u32::from(profile.flow.points[pc].extent).min(u64::BITS) {
            let value = self.base.above(register as usize).get();
            profile.loops[index].integers &= !(u64::from(value.as_integer().is_none()) << register);
            profile.loops[index].floats &= !(u64::from(value.as_float().is_none()) << register);
            profile.loops[index].wholes &= !(u64::from(!is_small_whole(value)) << register);
        }
    }

    fn target(&mut self, object: Object) {
        let known = &mut self.registry.known;
        let object_of = |target: &Option<_>| known.object((*target)?);
        if self.seen.has(Marks::MANY_TARGETS)
            || self.seen.targets.iter().any(|it| object_of(it) == Some(object))
        {
            return;
        }
        match self.seen.targets.iter().position(Option::is_none).zip(known.add(object).ok()) {
            Some((free, handle)) => self.seen.targets[free] = Some(handle),
            None => self.seen.marks |= Marks::MANY_TARGETS,
        }
    }

    /// The metamethod of `value` for `event`.
    fn event(&mut self, value: Value, event: Event) -> Option<Value> {
        let metatable = metatable_of(self.lua, value);
        self.seen.marks |= if metatable.is_some() { Marks::HAS_METATABLE } else { Marks::BARE };
        self.target(metatable?.erase());
        let handler = metatable?.event_field(event, &self.lua.heap().roots.event_names)?;
        self.seen.marks |= Marks::HANDLED;
        self.mark_if(handler.is_function(), Marks::CALLED);
        handler.as_lua_closure().inspect(|closure| self.warm(closure.prototype));
        Some(handler)
    }

    /// Has a function recorded that may come to be inlined.
    fn warm(&mut self, prototype: Gc<Prototype>) {
        let is_counted = prototype.entry() == counting_entry();
        if is_counted && profile_index(prototype).is_none() && may_be_inlined(prototype) {
            self.lua.start_recording(self.registry, prototype);
        }
    }

    /// The raw value of `key` in `table`.
    fn lookup(&mut self, table: Gc<Table>, key: Value) -> Value {
        let place = Key::new(key).and_then(|key| table.find(key));
        if key.as_index().is_some() {
            let is_in_array = matches!(place, Some(object::Place::Array(_)));
            self.seen.marks |= if is_in_array { Marks::IN_ARRAY } else { Marks::OUTSIDE_ARRAY };
        } else {
            self.mark_if(key.as_float().is_some(), Marks::UNUSUAL);
        }
        let value = place.map_or(Value::NIL, object::Place::get);
        self.seen.marks |= match place {
            None => Marks::MISSING,
            Some(object::Place::Hash(node)) if node.is_reserved() => Marks::RESERVED,
            _ if value.is_nil() => Marks::VACANT,
            _ => Marks::PRESENT,
        };
        if let Some(object::Place::Hash(node)) = place {
            let nodes = table.nodes();
            let (size_log, ordinal) =
                (nodes.capacity().ilog2() as u8, (node.to_words()[1] >> 24) as u8);
            self.seen.see_place(Place {
                position: nodes.position_of(node) as u16,
                size_log,
                ordinal,
            });
            self.mark_if(nodes.capacity() > 1 << 10, Marks::PLACE_VARIES);
            self.mark_if(node.is_watched(), Marks::WATCHED);
        }
        value
    }

    fn read(&mut self, object: Value, key: Value) {
        let mut value = table_of(object).map_or(Value::NIL, |table| self.lookup(table, key));
        let mut next = if value.is_nil() { self.event(object, Event::Index) } else { None };
        for _ in 0..LONGEST_CLASS_CHAIN {
            let Some(class) = next.and_then(table_of) else { break };
            value = class.get(key);
            let names = &self.lua.heap().roots.event_names;
            next = class
                .metatable()
                .filter(|_| value.is_nil())
                .and_then(|it| it.event_field(Event::Index, names));
        }
        self.mark_if(next.is_some(), Marks::CALLED);
        self.seen.types[2] |= value.tag().into();
        self.see_identity_of(value);
    }

    fn see_identity_of(&mut self, value: Value) {
        let bits = if value.is_nil() { 0 } else { value.payload() };
        self.seen.see_number((bits ^ bits >> 32) as i32 ^ value.tag() as i32);
    }

    fn write(&mut self, object: Value, key: Value, value: Value) {
        let old = table_of(object).map_or(Value::NIL, |table| self.lookup(table, key));
        self.mark_if(old.tag() != value.tag(), Marks::TAG_CHANGES);
        self.mark_if(!Types::BOOLEAN.has(old.tag()), Marks::REPLACES_OTHERS);
        let changed = if old.is_nil() { self.event(object, Event::NewIndex) } else { Some(object) };
        if let Some((table, key)) = changed.and_then(table_of).zip(key.as_short_string()) {
            self.note_change(table.erase(), Aspect::key(key));
        }
    }

    /// Warns the compiler off a constant that is about to change.
    fn note_change(&mut self, object: Object, aspect: Aspect) {
        if let Some(handle) = self.registry.known.find(object) {
            self.registry.known.entry(handle).note_change(aspect);
        }
    }

    fn arithmetic(&mut self, operator: Operator, left: Value, right: Value, otherwise: Otherwise) {
        let Some((_, right)) = left.as_number().zip(right.as_number()) else {
            if otherwise == Otherwise::CallsMetamethod
                && self.own_event(left, operator.into()).is_none()
            {
                self.own_event(right, operator.into());
            }
            return;
        };
        let is_usual = match (operator, right) {
            (Operator::Modulo | Operator::FloorDivide, Number::Integer(divisor)) => divisor > 0,
            (Operator::ShiftLeft | Operator::ShiftRight, _) => {
                right.to_integer().is_some_and(|it| (0..64).contains(&it))
            }
            _ => true,
        };
        self.mark_if(!is_usual, Marks::UNUSUAL);
    }

    /// As [`Observer::event`], for values that have a metatable of their own.
    fn own_event(&mut self, value: Value, event: Event) -> Option<Value> {
        Types::OBJECT.has(value.tag()).then(|| self.event(value, event))?
    }

    fn compare(&mut self, comparison: Comparison, left: Value, right: Value) {
        if left.tag() == right.tag() && (comparison != Comparison::Equal || !left.raw_equals(right))
        {
            let event = [Event::Equal, Event::Less, Event::LessEqual][comparison as usize];
            self.own_event(left, event);
            self.own_event(right, event);
        }
    }

    /// Notes a Lua function as a target. Two closures of one prototype give way to that.
    fn lua_callee(&mut self, closure: Gc<LuaClosure>) {
        self.warm(closure.prototype);
        for index in 0..self.seen.targets.len() {
            let Some(known) =
                self.seen.targets[index].and_then(|it| self.registry.known.object(it))
            else {
                // The place of a closure that has died may have been a sibling's, so it goes to the prototype.
                if self.seen.targets[index].is_some() {
                    self.seen.targets[index] =
                        self.registry.known.add(closure.prototype.erase()).ok();
                    return;
                }
                continue;
            };
            if known == closure.erase() || known == closure.prototype.erase() {
                return;
            }
            if Value::from(known)
                .as_lua_closure()
                .is_some_and(|other| other.prototype == closure.prototype)
            {
                self.seen.targets[index] = self.registry.known.add(closure.prototype.erase()).ok();
                return;
            }
        }
        self.target(closure.erase());
    }

    /// Notes a call of the register `function`, with `count` arguments.
    fn call(&mut self, function: u8, count: usize) {
        let callee = self.operand(0, Source::Register(function));
        let argument =
            |base: Slot, index: usize| base.above(usize::from(function) + 1 + index).get();
        (0..count.min(2)).for_each(|index| {
            self.seen.types[1 + index] |= argument(self.base, index).tag().into()
        });
        if let Some(closure) = callee.as_lua_closure() {
            return self.lua_callee(closure);
        }
        let Some(builtin) = callee.as_library_function() else {
            self.seen.marks |= Marks::FOREIGN;
            self.own_event(callee, Event::Call);
            return;
        };
        self.mark_if(
            self.seen.builtin.is_some_and(|it| !core::ptr::eq(it, builtin)),
            Marks::FOREIGN,
        );
        self.seen.builtin.get_or_insert(builtin);
        let first = if count > 0 { argument(self.base, 0) } else { Value::NIL };
        match builtin.intrinsic {
            Some(Intrinsic::ProtectedCall | Intrinsic::ProtectedCallWithHandler) => {
                self.mark_if(!self.lua.thread.calls.is_catching(), Marks::UNUSUAL);
                first.as_lua_closure().into_iter().for_each(|closure| self.lua_callee(closure));
            }
            Some(Intrinsic::GetMetatable | Intrinsic::SetMetatable) => {
                self.own_event(first, Event::Metatable);
            }
            Some(Intrinsic::Pairs(_)) => {
                self.own_event(first, Event::Pairs);
            }
            Some(Intrinsic::Insert) => {
                self.own_event(first, Event::Length);
                self.own_event(first, Event::NewIndex);
            }
            _ => {}
        }
    }

    /// How many values lie from the register `first` up to the open top.
    fn open_count(&mut self, first: usize) -> usize {
        let count =
            self.lua.top_slot().max(self.base.above(first)).count_from(self.base.above(first));
        self.seen.see_number(count as i32);
        count
    }

    /// `control` has the registers of the counter, the limit and the step.
    fn numeric_loop(&mut self, control: [u8; 3]) {
        let values: [Value; 3] =
            core::array::from_fn(|index| self.operand(index, Source::Register(control[index])));
        let step = values[2].as_number().map_or(0.0, Number::to_float);
        self.seen.marks |= if step > 0.0 { Marks::ASCENDS } else { Marks::DESCENDS };
        // A loop that starts far beyond its limit has no turn that would need its counter.
        let [counter, limit] =
            [0, 1].map(|index| values[index].as_number().map_or(0.0, Number::to_float));
        let is_skipped = (counter - limit) * step > 0.0;
        let is_whole = is_skipped || values.into_iter().all(is_small_whole);
        self.mark_if(step == 0.0 || !DIALECT.has_integers && !is_whole, Marks::UNUSUAL);
        self.seen.see_number(step as i32);
        self.mark_if(f64::from(step as i32) != step, Marks::NUMBER_VARIES);
    }

    fn iterate(&mut self, base: u8) {
        let [iterator, state, control, _] = generic_registers(base);
        self.call(iterator, 0);
        let (state, control) = (self.operand(1, Source::Register(state)), self.register(control));
        let (Some(table), Some(builtin)) =
            (table_of(state), self.register(iterator).as_library_function())
        else {
            return;
        };
        let entry = match builtin.intrinsic {
            Some(Intrinsic::NextElement) => {
                let key = Value::from(control.as_index().unwrap_or(0).wrapping_add(1));
                let entry = self.lookup(table, key).present().map(|value| (key, value));
                entry.is_none().then(|| self.event(state, Event::Index));
                entry
            }
            Some(Intrinsic::Next) => table.next(control).ok().flatten(),
            _ => None,
        };
        if let Some((key, value)) = entry {
            let is_in_array = key.as_index().is_some_and(|index| table.element(index).is_some());
            self.seen.marks |= if is_in_array { Marks::IN_ARRAY } else { Marks::OUTSIDE_ARRAY };
            self.seen.types[2] |= value.tag().into();
        }
    }

    fn action(&mut self, action: Action) {
        match action {
            Action::Copy { from, .. } => {
                let value = self.operand(0, from);
                self.see_identity_of(value);
            }
            Action::SetUpvalue { from, upvalue } => {
                self.operand(0, Source::Register(from));
                self.upvalue(upvalue);
                let stored = self.closure.upvalues()[usize::from(upvalue)].get();
                stored.inspect(|it| self.note_change(it.erase(), Aspect::Contents));
            }
            Action::Read { object, key, .. } => {
                let (object, key) = (self.operand(0, object), self.operand(1, key));
                self.read(object, key);
            }
            Action::Write { object, key, value } => {
                let (object, key, value) =
                    (self.operand(0, object), self.operand(1, key), self.operand(2, value));
                self.write(object, key, value);
            }
            Action::Arithmetic { operator, left, right, otherwise, .. } => {
                let (left, right) = (self.operand(0, left), self.operand(1, right));
                self.arithmetic(operator, left, right, otherwise);
            }
            Action::Compare { comparison, left, right, .. } => {
                let (left, right) = (self.operand(0, left), self.operand(1, right));
                self.compare(comparison, left, right);
            }
            Action::Not { from, .. } | Action::Test { from, .. } => {
                self.operand(0, Source::Register(from));
            }
            Action::Concatenate { first, count, .. } => {
                let first = self.base.above(first.into());
                self.mark_if(
                    !Lua::are_short_pieces(first, first.above(count.into())),
                    Marks::UNUSUAL,
                );
            }
            Action::Length { from, .. } => {
                let object = self.operand(0, Source::Register(from));
                self.own_event(object, Event::Length);
            }
            Action::Call { function, arguments, .. }
            | Action::TailCall { function, arguments, .. } => {
                let count = arguments
                    .map_or_else(|| self.open_count(usize::from(function) + 1), usize::from);
                self.call(function, count);
            }
            Action::Return { first, count, .. } => {
                let count = count.map_or_else(|| self.open_count(first.into()), usize::from);
                (0..count.min(3)).for_each(|index| {
                    self.seen.types[index] |=
                        self.base.above(usize::from(first) + index).tag().into()
                });
                let record: CallRecord =
                    self.lua.thread.frame().record().without(FrameFlags::all());
                self.seen.see_record(record);
            }
            Action::SetList { table, count: None, .. } => {
                self.open_count(usize::from(table) + 1);
            }
            Action::Vararg { .. } => {
                self.seen.see_number(self.lua.thread.frame().lua().arguments.get() as i32)
            }
            Action::ForPrepare { base, .. } | Action::StepPrepare { base, .. } => {
                self.numeric_loop([base, base + 1, base + 2]);
            }
            Action::ForLoop { base, .. } | Action::StepLoop { base, .. } => {
                let [counter, limit, step, _] = numeric_registers(base);
                self.numeric_loop([counter, limit, step]);
            }
            Action::IteratorCall { base, .. } => self.iterate(base),
            Action::IteratorPrepare { base, .. }
                if initial_closing_register(base)
                    .is_none_or(|it| !self.register(it).is_truthy()) => {}
            Action::IteratorPrepare { .. } | Action::MarkToClose { .. } => {
                self.seen.marks |= Marks::UNUSUAL;
                self.registry.profile_mut(self.profile).closes_variables = true;
            }
            _ => {}
        }
    }
}
