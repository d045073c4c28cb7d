//! A check of the collector's invariant, for the `gc-stress` feature.

use core::ops::ControlFlow;

use super::references::try_for_each_reference;
use super::sweep::object_at;
use super::{Heap, Phase};
use crate::object::{Color, Object, Upvalue};
use crate::sys;

impl Heap {
    /// Stops the process if a black object refers to a white one: a store lacked its barrier.
    pub(super) fn check_invariant(&self) {
        if self.phase.get() != Phase::Mark {
            return;
        }
        self.memory.for_each_object(|block| {
            // SAFETY: the memory gives objects.
            let object = unsafe { object_at(block) };
            if object.color() == Color::Black && !self.may_refer_to_white(object) {
                let _ = try_for_each_reference(object, &mut |value| {
                    if value.as_object().is_some_and(|target| target.color().is_white()) {
                        let (owner, target) = (object.tag as u32, value.tag() as u32);
                        sys::abort_with((
                            "a black object of tag ",
                            owner,
                            " refers to a white one of tag ",
                            target,
                        ));
                    }
                    ControlFlow::Continue(())
                });
            }
        });
    }

    /// The variable of an open upvalue is its thread's to answer for.
    fn may_refer_to_white(&self, object: Object) -> bool {
        self.strides.is_scanning(object)
            || object.downcast::<Upvalue>().is_some_and(|upvalue| upvalue.is_open())
            || object.downcast().is_some_and(|table| self.may_have_doubts_about(table, usize::MAX))
    }
}
