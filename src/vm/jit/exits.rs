//! Leaving compiled code in the middle: rebuilding frames, slots and objects as the interpreter would
//! have them, and then attending to the reason.

use core::cell::Cell;
use core::ptr::NonNull;

use super::checks::Disturbance;
use super::delegates::Departure;
use super::observer::table_of;
use super::profile::FURTHER_SAMPLES;
use super::registry::{Registry, profile_index};
use super::snapshot::{
    Entry, FrameShape, MOST_FIELDS, MOST_OBJECTS, MOST_SLOTS, Payload, Reason, Recipe, Snapshot,
    Snapshots, Top, widened,
};
use super::types::tag_numbered;
use super::unit::{Unit, UnitId};
use crate::backend::{REGISTERS, SPILL_SLOTS};
use crate::object::{Gc, Slot, Value};
use crate::sys::convention::in_registers;
use crate::sys::generated::{FRAME_BYTES, SAVED_REGISTERS};
use crate::vm::interpreter::protected::start_protected_call;
use crate::vm::{HookMask, Lua, Result, routines};

const _: () = assert!(REGISTERS == SAVED_REGISTERS && SPILL_SLOTS * 8 == FRAME_BYTES);

type Saved = [u64; REGISTERS + SPILL_SLOTS];

/// A loop that does without its allocations must still bring the collector to its finalizers. So after this
/// many turns it runs up a debt of so many bytes, which is far less than the objects would have cost.
pub const SPARED_PER_TURN: i32 = 1 << 13;
const DEBT_PER_TURN: isize = 32 << 10;

/// The number of the first exit of a unit.
pub fn first_exit_number(id: UnitId) -> u32 {
    u32::from(id.index) << 16
}

in_registers!(
    /// What the exit stub calls.
    ///
    /// # Safety
    /// Compiled code of this thread has taken the exit with this number, and `saved` is what the stub gives.
    pub unsafe extern "C" fn take_exit(thread: *mut (), number: u32, saved: *const u64) -> usize {
        // SAFETY: the caller's promise.
        let (lua, saved) = unsafe {
            (Lua { thread: Gc::from_raw(NonNull::new_unchecked(thread.cast())) }, &*saved.cast())
        };
        (match lua.leave_by_exit((number >> 16) as u16, number as u16, saved) {
            Ok(()) => Departure::InterpreterFirst,
            Err(_) => Departure::Error,
        }) as usize
    }
);

const MOST_PARTS: usize = MOST_OBJECTS * (2 + 2 * MOST_FIELDS);

/// The objects of a snapshot, copied out so that the collector may run, and drop the unit, as they are made.
struct Objects {
    recipes: [Option<Recipe>; MOST_OBJECTS],
    /// The objects that have been made, and then the parts of all.
    values: [Cell<Value>; MOST_OBJECTS + MOST_PARTS],
    /// For each part, the object that it is.
    links: [Option<u8>; MOST_PARTS],
    parts: usize,
}

impl Objects {
    fn new(recipes: &[Recipe]) -> Self {
        Self {
            recipes: core::array::from_fn(|index| recipes.get(index).copied()),
            values: [const { Cell::new(Value::NIL) }; _],
            links: [None; _],
            parts: 0,
        }
    }

    fn add_part(&mut self, value: Value, payload: Payload) {
        self.values[MOST_OBJECTS + self.parts].set(value);
        self.links[self.parts] = payload.object();
        self.parts += 1;
    }

    fn part(&self, index: usize) -> Value {
        self.values[self.links[index].map_or(MOST_OBJECTS + index, usize::from)].get()
    }

    /// `origin` is slot 0. The stack stays put.
    fn make(&self, lua: Lua, origin: Slot) -> Result<()> {
        let mut first = 0;
        for (made, recipe) in self.values.iter().zip(self.recipes.into_iter().flatten()) {
            let part = |index: usize| self.part(first + index);
            match recipe {
                Recipe::Table { blueprint, items, fields } => {
                    let table = lua.allocated(blueprint.make(lua.heap().nursery()))?;
                    made.set(table.into());
                    for (index, element) in table.array().elements(0..items.into()).enumerate() {
                        element.set(part(2 + index));
                    }
                    for key in (2 + usize::from(items)..).step_by(2).take(fields.into()) {
                        lua.raw_set(table.into(), part(key), part(key + 1))?;
                    }
                    table.set_metatable(table_of(part(1)));
                }
                Recipe::Closure { prototype, base } => {
                    let parent = part(1).as_lua_closure().expect("a closure has made it");
                    lua.push_spare(Value::NIL);
                    let place = lua.top_slot().below(1);
                    lua.allocated(routines::make_closure(
                        lua,
                        place,
                        prototype,
                        parent,
                        origin.above(base.into()),
                    ))?;
                    made.set(place.get());
                    lua.discard(1);
                }
            }
            first += recipe.parts();
        }
        Ok(())
    }
}

/// The values of the entries of the exit at `index`. An object is nil for now.
fn values_of<'a>(
    unit: &'a Unit,
    index: u16,
    snapshot: &Snapshot,
    saved: &'a Saved,
) -> impl Iterator<Item = (Entry, Value)> + use<'a> {
    let locations = &unit.locations[unit.exits[usize::from(index)].first_location as usize..];
    let mut words = locations.iter().map(|location| saved[usize::from(location.0)]);
    unit.snapshots.entries[widened(&snapshot.entries)].iter().map(move |&entry| {
        let mut next = || words.next().unwrap_or(0);
        let tag = entry.tag.unwrap_or_else(|| tag_numbered(next()));
        let payload = match entry.payload {
            Payload::Constant(bits) => bits,
            Payload::Saved => next(),
            Payload::SavedWhole => (next() as i64 as f64).to_bits(),
            Payload::Object(_) => return (entry, Value::NIL),
        };
        // SAFETY: they are the two halves of a value that the code was using.
        (entry, unsafe { Value::from_parts(payload, tag) })
    })
}

impl Lua {
    /// Pushes the frame of a call that was inlined. The code has made sure of the room.
    fn push_inlined_frame(self, origin: Slot, shape: &FrameShape) {
        let push = || self.thread.push_frame().expect("the code has made room");
        self.thread.frame().set_op(shape.caller_op);
        if let Some(own) = shape.protection {
            start_protected_call(
                self,
                push(),
                origin.above(own.first.into()),
                own.record,
                own.has_handler,
            );
        }
        if shape.is_nested {
            self.thread.calls.enter_nested_call();
        }
        let frame = push();
        frame.set_record(shape.record);
        frame.set_base(origin.above(shape.base.into()));
        frame.lua().arguments.set(shape.arguments.into());
        frame.lua().replaced_calls.set(shape.replaced_calls.into());
    }

    /// Brings the frames and the counts of the thread up to date, and gives slot 0.
    fn restore_frames(self, snapshots: &Snapshots, snapshot: &Snapshot) -> Slot {
        let shape_at = |depth: u8| {
            let mut chain = core::iter::successors(
                Some(&snapshots.frames[usize::from(snapshot.frame)]),
                |shape| Some(&snapshots.frames[usize::from(shape.parent)]),
            );
            chain.find(|shape| shape.depth <= depth).expect("the first has depth zero")
        };
        let origin = self.thread.frame().base().below(shape_at(snapshot.real_depth).base.into());
        for depth in snapshot.real_depth..shape_at(u8::MAX).depth {
            self.push_inlined_frame(origin, shape_at(depth + 1));
        }
        self.thread.frame().set_op(snapshot.op);
        if snapshot.owes_nested_call {
            self.thread.calls.enter_nested_call();
        }
        if !matches!(snapshot.top, Top::Beyond(_)) {
            let top = if let Top::At(top) = snapshot.top { top } else { snapshot.end };
            self.set_top_slot(origin.above(top.into()));
        }
        origin
    }

    fn leave_by_exit(self, unit_index: u16, index: u16, saved: &Saved) -> Result<()> {
        let mut registry = self.registry_of_compiler().expect("its code is running");
        let unit = registry.unit_at(unit_index).expect("its code is running");
        let label = unit.exits[usize::from(index)].label;
        let (reason, snapshot_index) = Reason::of_label(label);
        let snapshot = unit.snapshots.all[snapshot_index].clone();
        unit.snapshots.all[snapshot_index].failures = snapshot
            .failures
            .wrapping_add((reason == Reason::Crossing || reason.as_failure().is_some()).into());
        let (id, origin) = (unit.id, self.restore_frames(&unit.snapshots, &snapshot));
        let room = (unit.snapshots.slots_needed, unit.snapshots.frames_needed);
        self.count_compiled_instructions(snapshot.uncounted, unit.counts_instructions);
        if snapshot.recipes.is_empty() {
            for (entry, value) in values_of(unit, index, &snapshot, saved) {
                entry.slot.into_iter().for_each(|slot| origin.above(slot.into()).set(value));
            }
            drop(registry);
        } else {
            drop(registry);
            self.restore_with_objects(unit_index, index, &snapshot, saved, origin)?;
        }
        match reason {
            Reason::Hook if !self.hook_mask().contains(HookMask::COUNT) => {
                self.thread.hook.countdown.set(i32::MAX)
            }
            Reason::Hook | Reason::Limit => {}
            Reason::Collector => return self.give_collector_its_turn(),
            Reason::Room => self.make_room_for_code(room),
            Reason::Crossing => self.count_crossing(snapshot.failures.wrapping_add(1)),
            Reason::Disturbance => return self.disturb(id),
            Reason::WrongGuess | Reason::NewPath | Reason::WrongAtLoop | Reason::Outgrown => {
                let mut registry = self.registry_of_compiler().expect("its code has run");
                self.learn_from(&mut registry, id, label, snapshot.failures);
            }
        }
        Ok(())
    }

    fn count_compiled_instructions(self, count: i16, is_for_hook: bool) {
        if is_for_hook {
            self.thread.hook.countdown.update(|left| left.wrapping_sub(count.into()));
        }
        if let Some(counters) = self.switch().checks.counters() {
            counters.compiled.update(|total| total.wrapping_add_signed(count.into()));
        }
    }

    /// Its room must be on the native stack only for the exits that need it.
    #[inline(never)]
    fn restore_with_objects(
        self,
        unit_index: u16,
        index: u16,
        snapshot: &Snapshot,
        saved: &Saved,
        origin: Slot,
    ) -> Result<()> {
        let compiler = self.switch().compiler().expect("its code is running");
        let mut registry = compiler.registry.borrow_mut();
        let unit = registry.unit_at(unit_index).expect("its code is running");
        let mut objects = Objects::new(&unit.snapshots.recipes[widened(&snapshot.recipes)]);
        let mut waiting = [None; MOST_SLOTS];
        for (entry, value) in values_of(unit, index, snapshot, saved) {
            match (entry.slot, entry.payload) {
                (Some(slot), payload) => {
                    waiting[usize::from(slot)] = payload.object();
                    origin.above(slot.into()).set(value);
                }
                (None, payload) => objects.add_part(value, payload),
            }
        }
        drop(registry);

        compiler.held.set(Some(NonNull::from(&objects.values[..])));
        let top = self.top_slot();
        let outcome = objects.make(self, origin);
        compiler.held.set(None);
        for (slot, object) in waiting.into_iter().enumerate() {
            object.into_iter().for_each(|object| {
                origin.above(slot).set(objects.values[usize::from(object)].get())
            });
        }
        outcome.map(|()| self.set_top_slot(top))
    }

    fn give_collector_its_turn(self) -> Result<()> {
        if self.switch().spared_allocations.get() <= 0 {
            self.switch().spared_allocations.set(SPARED_PER_TURN);
            self.memory().set_credit(self.memory().credit() - DEBT_PER_TURN);
        }
        self.collect_if_due()
    }

    /// If there is no memory for that, the interpreter does the work as long as there is none.
    fn make_room_for_code(self, (slots, frames): (usize, usize)) {
        let (thread, memory) = (self.thread, self.memory());
        memory.without_reclaimer(|| {
            self.make_room(slots);
            if thread.frame_index() + frames >= thread.frame_capacity() {
                let _ = thread.resize_frames(
                    memory,
                    (2 * thread.frame_capacity()).max(thread.frame_index() + frames + 1),
                );
            }
        });
    }

    fn disturb(self, id: UnitId) -> Result<()> {
        match self.switch().checks.next_disturbance() {
            Disturbance::Collect
                if !self.is_collector_busy() && !self.shared().is_collector_stopped.get() =>
            {
                self.collect_all()
            }
            Disturbance::DropCode => {
                let mut registry = self.registry_of_compiler().expect("its code has run");
                if let Some(index) = registry.unit(id).map(|unit| unit.profile) {
                    registry.drop_unit(id, "the seeded mode struck");
                    let profile = registry.profile_mut(index);
                    profile.compilations -= 1;
                    profile.prototype.patience.set(4);
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// Makes sure that the next compilation does not fail where the unit `id` just has, as it has
    /// `earlier` times before.
    fn learn_from(self, registry: &mut Registry, id: UnitId, label: u32, earlier: u16) {
        let (frame, (reason, _)) = (self.thread.frame(), Reason::of_label(label));
        let Some((prototype, index)) =
            frame.prototype().and_then(|&it| Some((it, profile_index(it)?)))
        else {
            return;
        };
        let pc = prototype.position_of(frame.op());
        self.record(registry, index, pc);
        if reason != Reason::NewPath && matches!(earlier, 0 | 10 | 100) {
            registry.profile_mut(index).arm(FURTHER_SAMPLES);
        }
        if earlier == 0 {
            registry.log.left(prototype, pc, label, reason.as_failure().unwrap_or_default());
            let profile = registry.profile_mut(index);
            let is_explained =
                profile.records[pc].grown_at.max(profile.identities_grown_at) >= id.serial;
            profile.records[pc].is_erratic |= reason == Reason::WrongGuess && !is_explained;
            if let Some(record) = profile.flow.loop_index(pc).map(|head| &mut profile.loops[head]) {
                record.failures =
                    record.failures.saturating_add((reason == Reason::WrongAtLoop).into());
            }
            for (span, record) in profile.flow.loops.iter().zip(profile.loops.iter_mut()) {
                record.has_large_numbers |=
                    reason == Reason::Outgrown && (span.head..=span.end).contains(&pc);
            }
        }
        registry.count_failure(id);
    }
}
