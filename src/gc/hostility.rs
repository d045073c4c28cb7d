//! The hostile modes of the `gc-stress` feature, which look for values that the runtime uses without
//! having anchored them. `PERIGEE_HOSTILE` chooses one.
//!
//! A *sabotage* does the worst that a script could have arranged. No script survives it, so it happens
//! in a copy of the process, which goes on for a little and must not crash. The original is left
//! alone, and so reaches the next place to sabotage. The state here is the whole process's.

use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicU8, AtomicU32};

use super::Heap;
use super::sweep::object_at;
use crate::memory::{Allocator, has_poison};
use crate::object::{Gc, LuaClosure, Object, Table, Thread, Value};
use crate::sys;
use crate::sys::process::{self, Fork, end_copy, try_in_copy};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Hostility {
    None,
    /// `weak`: at an allocation, every table with a hash part, and so every metatable, turns out
    /// to be weak.
    Weak,
    /// `clear`: at a safe point, a finalizer empties every table and upvalue.
    Clear,
}

/// How many more occasions a copy takes before it ends. It is zero in the original.
static OCCASIONS_LEFT: AtomicU32 = AtomicU32::new(0);
const OCCASIONS_IN_A_COPY: u32 = 8;

/// How often each place has been reached, by a hash of the place.
static VISITS: [AtomicU32; 1 << 16] = [const { AtomicU32::new(0) }; _];

fn hostility() -> Hostility {
    const ALL: [Hostility; 3] = [Hostility::None, Hostility::Weak, Hostility::Clear];
    static CHOSEN: AtomicU8 = AtomicU8::new(u8::MAX);
    if !cfg!(feature = "gc-stress") {
        return Hostility::None;
    }
    ALL.get(usize::from(CHOSEN.load(Relaxed))).copied().unwrap_or_else(|| {
        let chosen = match process::environment_variable(c"PERIGEE_HOSTILE")
            .as_ref()
            .map(|text| text.to_bytes())
        {
            None => Hostility::None,
            Some(b"weak") => Hostility::Weak,
            Some(b"clear") => Hostility::Clear,
            Some(_) => sys::abort_with("PERIGEE_HOSTILE is neither weak nor clear"),
        };
        CHOSEN.store(chosen as u8, Relaxed);
        chosen
    })
}

#[inline(always)]
fn is_in_copy() -> bool {
    cfg!(feature = "gc-stress") && OCCASIONS_LEFT.load(Relaxed) > 0
}

/// Stops a copy that makes a string from freed memory.
#[inline(always)]
pub(super) fn check_text(text: &[u8]) {
    if is_in_copy() && has_poison(text) {
        sys::abort_with("a string was made from freed memory");
    }
}

/// Counts a visit to the present place, which is known by the depth of the native stack and by the
/// newest instructions of `thread`. Says whether to sabotage: a loop gets ever fewer attempts.
fn is_time_to_sabotage(thread: Gc<Thread>) -> bool {
    let frames = thread.frames().iter().rev().filter(|frame| frame.is_lua()).take(3);
    let addresses = frames.map(|frame| frame.op().addr().get());
    let place = addresses.chain([(&raw const thread).addr()]).fold(0, |hash: u64, address| {
        (hash.rotate_left(17) ^ address as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15)
    });
    let visits = VISITS[(place >> 48) as usize].fetch_add(1, Relaxed).wrapping_add(1);
    visits.is_power_of_two() && visits.ilog2().is_multiple_of(4)
}

fn clear(object: Object) {
    if let Some(table) = object.downcast::<Table>() {
        table.array().elements(0..table.array_size()).for_each(|element| element.set(Value::NIL));
        let entries = table.nodes().as_slice().iter().filter(|node| !node.value().is_nil());
        entries.for_each(|node| node.set_value(Value::NIL));
        table.set_metatable(None);
    } else if let Some(closure) = object.downcast::<LuaClosure>() {
        let upvalues = closure.upvalues().iter().filter_map(|upvalue| upvalue.get());
        upvalues.for_each(|upvalue| upvalue.slot().set(Value::NIL));
    }
}

impl Heap {
    /// Whether `table` is to be treated as weak, whatever its metatable says. Plain arrays are not,
    /// since the linker anchors its work in one that no script can reach.
    #[inline(always)]
    pub(super) fn is_weakened(&self, table: Gc<Table>) -> bool {
        is_in_copy()
            && hostility() == Hostility::Weak
            && !table.nodes().is_none()
            && !self.is_registry(table.erase())
    }

    /// A sabotage spares the registry, since only the `debug` library reaches it.
    fn is_registry(&self, object: Object) -> bool {
        self.roots.registry.get().as_object() == Some(object)
    }

    /// Says whether the caller is in a copy of the process, and should sabotage.
    fn enter_copy(&self, thread: Gc<Thread>) -> bool {
        if is_in_copy() {
            if OCCASIONS_LEFT.fetch_sub(1, Relaxed) == 1 {
                end_copy();
            }
            return true;
        }
        // Outside a script, an error would be a panic.
        let is_in_script = thread.frames().iter().rev().any(|frame| frame.is_lua());
        if !is_in_script || !is_time_to_sabotage(thread) {
            return false;
        }
        match try_in_copy() {
            Fork::Survived => false,
            Fork::Crashed => {
                let frame = thread.frames().iter().rev().find_map(|frame| {
                    let prototype = frame.closure()?.prototype;
                    prototype.source.zip(prototype.line(prototype.position_of(frame.original_op())))
                });
                frame
                    .inspect(|&(source, line)| sys::abort_with(("crashed at ", source, ":", line)));
                sys::abort_with("crashed in code with no lines")
            }
            Fork::InCopy => {
                OCCASIONS_LEFT.store(OCCASIONS_IN_A_COPY, Relaxed);
                // SAFETY: it takes over from any allocator.
                unsafe { self.memory.set_allocator(Allocator::QUARANTINE) };
                true
            }
        }
    }

    /// With the `gc-stress` feature, precedes every allocation.
    pub(super) fn stress_allocation(&self) {
        let should_collect = match (hostility(), self.roots.main_thread.get()) {
            _ if self.is_busy.get() => false,
            (Hostility::None, _) => true,
            (Hostility::Weak, Some(thread)) => self.enter_copy(thread),
            _ => is_in_copy(),
        };
        if should_collect {
            self.collect_in_emergency();
        }
    }

    /// With the `gc-stress` feature, runs at the safe points of `thread` that take no step.
    pub fn stress_safe_point(&self, thread: Gc<Thread>) {
        if hostility() == Hostility::None {
            self.blacken_for_stress();
        } else if hostility() == Hostility::Clear && self.enter_copy(thread) {
            self.abandon_cycle();
            self.memory.for_each_object(|block| {
                // SAFETY: the memory gives objects.
                let object = unsafe { object_at(block) };
                if !self.is_registry(object) {
                    clear(object);
                }
            });
            self.collect_all();
        }
    }
}
