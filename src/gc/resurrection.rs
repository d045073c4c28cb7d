//! Finding and marking the objects to be finalized in steps, when there are many with finalizers.
//!
//! The atomic step is then taken twice. The first establishes what is dead, and clears the weak values.
//! Marking goes on: it flags the listed objects that were dead then, and after that marks them. The
//! second clears the weak keys, and does the usual for whatever has died in between.
//!
//! Meanwhile a script can reach dead objects through the weak entries that are still there, and they then
//! live on. It must not find one that leads to an object which is being flagged, nor one that has left a
//! weak value for no reason that it could see. A cycle in which it might takes a single atomic step.

use core::ops::ControlFlow::{self, Break, Continue};

use super::Heap;
use super::doubts::clear_if_value_is_dead;
use super::finalizers::Search;
use super::mark::GrayList;
use super::pacing::{PRICES, SHORT_PAUSE};
use super::references::try_for_each_reference;
use super::strides::STRIDE;
use super::weak::{Uncertainty, is_dead_weak_value};
use crate::dialect::DIALECT;
use crate::object::{Color, Gc, Object, Place, Table, Tag, Upvalue, Value};

/// One atomic step deals with this many listed objects in good time.
const MOST_AT_ONCE: usize = if cfg!(feature = "gc-stress") { 8 } else { 8 * 1024 };

/// Weak values stay until the resurrection is over.
const KEEPS_WEAK_VALUES: bool = DIALECT.runtime.finalizes_userdata_once;

/// How many values the look at the weak entries may visit.
const MOST_VISITS: usize = 4 * SHORT_PAUSE / PRICES.slot;

#[derive(Clone, Copy)]
pub struct Resurrection {
    pub search: Search,
    /// How many objects were listed at the first atomic step.
    listed: usize,
    /// The flagged objects before this entry have been marked.
    pub marked: usize,
}

/// A walk over the dead objects that weak entries lead to. It gives them the white that is not in use.
struct Walk {
    dead: Color,
    /// The key of the present entry, which alone may have a finalizer.
    key: Option<Object>,
    pending: GrayList,
    done: GrayList,
    visits_left: usize,
}

impl Walk {
    fn count_visit(&mut self) -> ControlFlow<()> {
        self.visits_left = self.visits_left.checked_sub(1).map_or(Break(()), Continue)?;
        Continue(())
    }

    /// Breaks if `value` is dead and has a finalizer, or the walk has become too long.
    fn visit(&mut self, value: Value) -> ControlFlow<()> {
        self.count_visit()?;
        let Some(object) = value.as_object().filter(|object| object.color() == self.dead) else {
            return Continue(());
        };
        if let Some(upvalue) = object.downcast::<Upvalue>() {
            return self.visit(upvalue.slot().get());
        }
        if object.is_finalizable() {
            return if self.key == Some(object) { Continue(()) } else { Break(()) };
        }
        if !object.tag.is_string() && object.tag != Tag::Prototype {
            object.set_color(self.dead.other_white());
            self.pending.link_in(object);
        }
        Continue(())
    }

    fn finish(&mut self) -> ControlFlow<()> {
        while let Some(object) = self.pending.pop() {
            self.done.link_in(object);
            try_for_each_reference(object, &mut |value| self.visit(value))?;
        }
        Continue(())
    }

    fn restore_colors(&self) {
        let objects = core::iter::from_fn(|| self.pending.pop().or_else(|| self.done.pop()));
        objects.for_each(|object| object.set_color(self.dead));
    }
}

impl Heap {
    /// In the atomic step of an incremental cycle, once all that is alive has been marked: says whether
    /// it is worth stopping there, and safe.
    pub(super) fn may_resurrect_in_steps(&self) -> bool {
        let is_wanted = self.finalizers.count() > MOST_AT_ONCE && self.resurrection.get().is_none();
        is_wanted && !self.has_due_finalizers() && !self.tickets.are_held() && self.hides_the_dead()
    }

    /// About the most work that a resurrection can take: each listed object is flagged, marked and scanned.
    pub(super) fn cost_of_resurrection(&self) -> isize {
        (self.finalizers.count() * 3 * PRICES.node) as isize
    }

    /// Follows the clearing of the weak values.
    pub(super) fn start_resurrection(&self) {
        let (search, listed) = (self.finalizers.start_search(), self.finalizers.count());
        self.resurrection.set(Some(Resurrection { search, listed, marked: search.kept }));
        // They are grey, so stores into them go unnoticed.
        self.weak.lists().into_iter().for_each(|list| self.weak.unsettled.absorb(list));
    }

    /// Whether the weak entries that will stay lead to nothing that a script must not find.
    #[cold]
    fn hides_the_dead(&self) -> bool {
        let (dead, pending, done) = (self.white.get(), GrayList::new(), GrayList::new());
        let mut walk = Walk { dead, key: None, pending, done, visits_left: MOST_VISITS };
        let mut outcome = self.try_for_each_uncertain_entry(|table, place, has_weak_value| {
            self.walk_from_entry(&mut walk, table, place, has_weak_value)
        });
        if outcome.is_continue() && !walk.done.is_empty() && !KEEPS_WEAK_VALUES {
            let was_walked = |object: Object| object.color() == dead.other_white();
            outcome = self.try_for_each_uncertain_entry(|_, place, has_weak_value| {
                let is_found = has_weak_value && place.get().as_object().is_some_and(was_walked);
                if is_found { Break(()) } else { Continue(()) }
            });
        }
        walk.restore_colors();
        outcome.is_continue()
    }

    /// Visits each entry that may have to go, and says whether its value is weak.
    fn try_for_each_uncertain_entry(
        &self,
        mut visit: impl FnMut(Gc<Table>, Place, bool) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        for doubt in self.each_doubt(Uncertainty::all()) {
            let has_weak_value = doubt.uncertainty.contains(Uncertainty::VALUE);
            doubt
                .place()
                .map_or(Continue(()), |place| visit(doubt.table, place, has_weak_value))?;
        }
        for (list, has_weak_values) in self.weak.lists().into_iter().zip([true, true, false, false])
        {
            for table in list.tables() {
                let elements = table.array().elements(0..table.array_size()).map(Place::Array);
                for place in elements.chain(table.nodes().as_slice().iter().map(Place::Hash)) {
                    visit(table, place, has_weak_values)?;
                }
            }
        }
        Continue(())
    }

    fn walk_from_entry(
        &self,
        walk: &mut Walk,
        table: Gc<Table>,
        place: Place,
        has_weak_value: bool,
    ) -> ControlFlow<()> {
        let value = place.get();
        if has_weak_value && is_dead_weak_value(value) {
            if !KEEPS_WEAK_VALUES {
                return walk.count_visit();
            }
            // A dead userdata is sure to go all the same.
            if value.as_userdata().is_some() {
                clear_if_value_is_dead(table, place);
                return walk.count_visit();
            }
        }
        let key = match place {
            Place::Hash(node) if !value.is_nil() => node.key().value(),
            _ => Value::NIL,
        };
        // The entry of an object that awaits its finalizer stays in any case, for scripts to see.
        walk.key = key.as_object().filter(|&key| key.color() == walk.dead && self.will_be_due(key));
        if let Some(key) = walk.key {
            try_for_each_reference(key, &mut |value| walk.visit(value))?;
        }
        walk.visit(key)?;
        walk.visit(value)?;
        walk.finish()
    }

    fn will_be_due(&self, dead: Object) -> bool {
        dead.is_finalizable()
            && (!DIALECT.runtime.finalizes_userdata_once || self.has_finalizer(dead))
    }

    pub(super) fn is_resurrecting(&self) -> bool {
        self.resurrection
            .get()
            .is_some_and(|it| it.search.next < it.listed || it.marked < it.search.kept)
    }

    /// Takes a stride of the resurrection, if one is under way, and gives the work. No object is marked
    /// before all are flagged, since one that only another leads to is dead too.
    pub(super) fn continue_resurrection(&self) -> Option<usize> {
        let mut resurrection = self.resurrection.get().filter(|_| self.is_resurrecting())?;
        let Resurrection { search, listed, marked } = &mut resurrection;
        if search.next < *listed {
            let end = (search.next + STRIDE).min(*listed);
            *search = self.continue_search(*search, end, |object| object.color().is_white());
        } else {
            let end = (*marked + STRIDE).min(search.kept);
            self.mark_flagged_objects(core::mem::replace(marked, end)..end);
        }
        self.resurrection.set(Some(resurrection));
        Some(STRIDE * PRICES.node)
    }

    /// Precedes the abandonment of a cycle. What was dead at its first atomic step has left the weak
    /// values, so it becomes due.
    pub(super) fn abandon_resurrection(&self) {
        if let Some(Resurrection { search, listed, .. }) = self.resurrection.take() {
            let search = self.continue_search(search, listed, |object| object.color().is_white());
            self.finish_search(search, |_| false);
        }
    }
}
