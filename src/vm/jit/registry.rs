//! The compiler's books: profiles, units, and the objects that they depend on.

use super::Items;
use super::code_maps::{CodeMaps, Published};
use super::known::{Aspect, Handle, KnownObjects};
use super::log::Log;
use super::policy::{self, Pace};
use super::profile::{FIRST_SAMPLES, Profile};
use super::unit::{Unit, UnitId};
use crate::backend::{Abort, Result};
use crate::gc::Verdict;
use crate::memory::{Boxed, Memory};
use crate::object::{Gc, INLINED_FRAMES, Key, Object, Prototype, Slot, Table, Upvalue, Value};
use crate::vm::Lua;
use crate::vm::interpreter::counting_entry;

/// A function with more instructions is only interpreted, since even looking at it would be a pause.
pub const LONGEST_FUNCTION: usize = 8000;

/// A table that has reported this many new keys is no longer relied on to lack any.
pub const MOST_REPORTS: u8 = 100;

pub struct Registry {
    pub memory: &'static Memory,
    pub known: KnownObjects,
    /// A prototype has one more than its index here.
    profiles: Slots<Boxed<'static, Profile>>,
    units: Slots<Boxed<'static, Unit>>,
    pub code_maps: CodeMaps,
    pub compilations: u32,
    code_bytes: usize,
    pub pace: Pace,
    pub log: Log,
}

/// A list whose items keep their indices.
struct Slots<T> {
    items: Items<Option<T>>,
    /// No place before this one is free.
    first_free: usize,
}

impl<T> Slots<T> {
    /// The index of a free place.
    fn vacancy(&mut self) -> Result<usize> {
        self.first_free +=
            self.items[self.first_free..].iter().take_while(|item| item.is_some()).count();
        if self.first_free > u16::MAX.into() {
            return Err(Abort::TooLarge);
        }
        if self.first_free == self.items.len() {
            self.items.push(None)?;
        }
        Ok(self.first_free)
    }

    fn take(&mut self, index: usize) -> Option<T> {
        self.first_free = self.first_free.min(index);
        self.items[index].take()
    }
}

pub fn profile_index(prototype: Gc<Prototype>) -> Option<usize> {
    (prototype.profile.get() as usize).checked_sub(1)
}

impl Registry {
    pub fn new(memory: &'static Memory, code_maps: &'static Published, pace: Pace) -> Self {
        Self {
            memory,
            known: KnownObjects::new(memory),
            profiles: Slots { items: Items::new(memory), first_free: 0 },
            units: Slots { items: Items::new(memory), first_free: 0 },
            code_maps: CodeMaps::new(memory, code_maps),
            compilations: 0,
            code_bytes: 0,
            pace,
            log: Log::from_environment(),
        }
    }

    /// All the memory that it holds.
    pub fn size(&self) -> usize {
        self.memory.in_use() + self.code_bytes
    }

    pub fn profile(&self, index: usize) -> &Profile {
        self.profiles.items[index].as_ref().expect("its prototype is alive")
    }

    pub fn profile_mut(&mut self, index: usize) -> &mut Profile {
        self.profiles.items[index].as_mut().expect("its prototype is alive")
    }

    /// Starts to record a function that keeps its ops, and gives the index of its profile.
    pub fn add_profile(&mut self, prototype: Gc<Prototype>) -> Result<usize> {
        if prototype.code().len() > LONGEST_FUNCTION {
            return Err(Abort::TooLarge);
        }
        self.known.add(prototype.erase())?;
        let (index, profile) = (self.profiles.vacancy()?, Profile::new(self.memory, prototype)?);
        let boxed = self.profiles.items[index].insert(Boxed::new(self.memory, || profile)?);
        boxed.arm(FIRST_SAMPLES);
        prototype.profile.set(index as u32 + 1);
        Ok(index)
    }

    /// Drops the code of a profile, and has its function observed no more.
    pub fn stop_profile(&mut self, index: usize, why: &str) {
        if let Some(&unit) = self.profile(index).units.first() {
            self.drop_unit(unit, why);
        }
        self.profile_mut(index).disarm();
    }

    pub fn next_unit_id(&mut self) -> Result<UnitId> {
        self.compilations += 1;
        Ok(UnitId { index: self.units.vacancy()? as u16, serial: self.compilations })
    }

    pub fn unit_at(&mut self, index: u16) -> Option<&mut Unit> {
        self.units.items[usize::from(index)].as_deref_mut()
    }

    pub fn unit(&self, id: UnitId) -> Option<&Unit> {
        self.units.items[usize::from(id.index)].as_deref().filter(|unit| unit.id == id)
    }

    pub fn add_unit(&mut self, unit: Unit) -> Result<()> {
        let (id, profile, size) = (unit.id, unit.profile, unit.pages.size());
        let boxed = Boxed::new(self.memory, || unit)?;
        self.code_maps.add(id.index.into(), &boxed.provenance)?;
        let listed = self.profile_mut(profile).units.push(id);
        listed.inspect_err(|_| self.code_maps.remove(id.index.into()))?;
        self.units.items[usize::from(id.index)] = Some(boxed);
        self.code_bytes += size;
        Ok(())
    }

    /// Closes every way into a unit and into the others of its function, and frees them. The function is
    /// counted again.
    pub fn drop_unit(&mut self, id: UnitId, why: &str) {
        let Some(index) = self.unit(id).map(|unit| unit.profile) else { return };
        let mut first_site = usize::MAX;
        while let Some(unit) =
            self.profile_mut(index).units.pop().and_then(|id| self.units.take(id.index.into()))
        {
            self.code_bytes -= unit.pages.size();
            self.code_maps.remove(unit.id.index.into());
            first_site = unit.first_site;
        }
        let profile = self.profile_mut(index);
        (first_site..profile.sites.len()).for_each(|site| profile.sites.get(site).close());
        (0..profile.loops.len()).for_each(|index| profile.set_portal(index, None));
        profile.crossings.clear();
        let (prototype, compilations) = (profile.prototype, profile.compilations);
        prototype.patience.set(self.pace.after(compilations));
        // SAFETY: it is static, and leads to the first op.
        unsafe { prototype.set_entry(counting_entry()) };
        self.log.dropped(prototype, why);
    }

    /// Records that the unit `id`, which is being compiled, relies on an aspect of a reachable object.
    pub fn depend(&mut self, id: UnitId, object: Object, aspect: Aspect) -> Result<()> {
        let handle = self.known.add(object)?;
        let dependents = &mut self.known.entry(handle).dependents;
        let mut own = dependents.iter().rev().take_while(|it| it.0 == id);
        if own.any(|it| it.1 == aspect || aspect == Aspect::Life) {
            return Ok(());
        }
        dependents.push((id, aspect))?;
        if dependents.len().is_power_of_two() {
            self.keep_dependents(handle, |registry, (unit, _)| {
                unit == id || registry.unit(unit).is_some()
            });
        }
        Ok(())
    }

    fn keep_dependents(
        &mut self,
        handle: Handle,
        mut keeps: impl FnMut(&mut Self, (UnitId, Aspect)) -> bool,
    ) {
        let mut kept = 0;
        for index in 0..self.known.entry(handle).dependents.len() {
            let dependent = self.known.entry(handle).dependents[index];
            self.known.entry(handle).dependents[kept] = dependent;
            kept += usize::from(keeps(self, dependent));
        }
        self.known.entry(handle).dependents.truncate(kept);
    }

    /// Drops the units that rely on `aspect` of an object, or with none on anything about it.
    fn drop_dependents(&mut self, handle: Handle, aspect: Option<Aspect>, why: &str) {
        self.keep_dependents(handle, |registry, (unit, own)| {
            let is_affected = aspect.is_none_or(|aspect| aspect == own);
            if is_affected {
                aspect
                    .into_iter()
                    .for_each(|aspect| registry.known.entry(handle).note_change(aspect));
                registry.drop_unit(unit, why);
            }
            !is_affected
        });
    }

    /// Keeps code from relying on an aspect of a reachable object.
    pub fn note_change(&mut self, object: Object, aspect: Aspect) -> Result<()> {
        let handle = self.known.add(object)?;
        self.known.entry(handle).note_change(aspect);
        Ok(())
    }

    pub fn has_changed(&mut self, object: Object, aspect: Aspect) -> bool {
        self.known.find(object).is_some_and(|handle| self.known.entry(handle).has_changed(aspect))
    }

    pub fn review(&mut self, verdict: Verdict) {
        for handle in self.known.handles() {
            let Some(object) = self.known.object(handle).filter(|it| it.color().is_white()) else {
                continue;
            };
            self.drop_dependents(handle, None, "a constant was collected");
            if verdict == Verdict::Dead {
                if let Some(index) = object.as_prototype().and_then(profile_index) {
                    self.stop_profile(index, "it was collected");
                    self.profiles.take(index);
                }
                self.known.remove(handle);
            }
        }
    }
}

/// Reports of changes to what compiled code may rely on.
impl Lua {
    /// Precedes a store in a table that is watched, or in a node that is.
    #[cold]
    pub(crate) fn report_store(self, table: Gc<Table>, key: Key, value: Value) {
        let Some(key) = key.value().as_short_string() else { return };
        let node = table.nodes().find_short_string(key);
        let is_new = node.is_none_or(|node| node.value().is_nil()) && !value.is_nil();
        if !is_new && !node.is_some_and(|node| node.is_watched()) {
            return;
        }
        let Some(mut registry) = self.registry_of_compiler() else { return };
        let Some(handle) = registry.known.find(table.erase()) else {
            return table.set_watched(false);
        };
        registry.drop_dependents(handle, Some(Aspect::key(key)), "a field was assigned");
        let entry = registry.known.entry(handle);
        entry.reports =
            entry.reports.saturating_add(if is_new { 1 } else { policy::REPORTS_PER_CHANGE });
        if entry.reports >= MOST_REPORTS && table.is_watched() {
            registry.drop_dependents(handle, None, "a table keeps changing");
            table.set_watched(false);
        }
    }

    /// Goes with a change of a table's metatable, or of which upvalues a closure has.
    #[cold]
    pub(crate) fn report_change(self, object: Object) {
        if let Some(mut registry) = self.registry_of_compiler()
            && let Some(handle) = registry.known.find(object)
        {
            registry.drop_dependents(
                handle,
                Some(Aspect::Contents),
                "an upvalue or a metatable was changed",
            );
        }
    }

    /// Goes with a store in an upvalue.
    #[inline]
    pub(crate) fn report_store_in(self, upvalue: Gc<Upvalue>) {
        if upvalue.is_watched.replace(false) {
            self.report_change(upvalue.erase());
        }
    }

    /// Follows a debugger's store in `slot`, of the frame at `index`. The code of that frame, and of those
    /// inlined in it, knows what was there. So they go on in the interpreter.
    pub(crate) fn report_store_in_frame(self, index: usize, slot: Slot) {
        let frames = self.thread.frames()[index..].iter().take(INLINED_FRAMES + 1);
        frames.filter(|frame| frame.is_lua()).for_each(|frame| frame.set_op(frame.original_op()));
        let mut upvalues = self.thread.each_open_upvalue();
        upvalues.find(|it| it.slot() == slot).into_iter().for_each(|it| self.report_store_in(it));
    }
}
