//! The collector's dealings with the compiler, which refers to objects without keeping them alive.

use core::ptr::NonNull;

use super::Heap;
use super::sweep::object_at;
use crate::object::{Gc, Object, Prototype, Value};

/// What is known about the objects that are still white.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    /// They are about to leave weak tables, but a finalizer may bring them back.
    Unreached,
    /// They will be freed.
    Dead,
}

pub trait Observer {
    /// It is called in the atomic step, and must leave the heap alone.
    fn review(&self, verdict: Verdict);

    /// Visits the values that it needs to stay alive at this moment.
    fn for_each_held(&self, visit: &mut dyn FnMut(Value));
}

impl Heap {
    /// # Safety
    /// `observer` lives until the heap is freed.
    pub unsafe fn set_observer(&self, observer: NonNull<dyn Observer>) {
        self.observer.set(Some(observer));
    }

    fn with_observer(&self, work: impl FnOnce(&dyn Observer)) {
        if let Some(observer) = self.observer.get() {
            // SAFETY: the promise of `set_observer`.
            work(unsafe { observer.as_ref() });
        }
    }

    pub(super) fn report(&self, verdict: Verdict) {
        self.with_observer(|observer| observer.review(verdict));
    }

    pub(super) fn mark_held_by_observer(&self) {
        self.with_observer(|observer| observer.for_each_held(&mut |value| self.mark_value(value)));
    }

    /// Visits each prototype that has not been found dead.
    pub fn for_each_prototype(&self, mut visit: impl FnMut(Gc<Prototype>)) {
        self.memory.for_each_object(|block| {
            // SAFETY: the memory gives objects.
            let object: Object = unsafe { object_at(block) };
            if let Some(prototype) =
                object.downcast().filter(|_| object.color() != self.white.get().other_white())
            {
                visit(prototype);
            }
        });
    }
}
