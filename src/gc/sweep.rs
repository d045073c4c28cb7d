//! Sweeping: freeing the objects that marking did not reach.

use core::ptr::NonNull;

use super::Heap;
use crate::dialect::DIALECT;
use crate::memory::Sweeper;
use crate::object::{
    Color, Gc, LuaClosure, LuaString, NativeClosure, Object, Prototype, Table, Tag, Thread,
    Upvalue, Userdata,
};

/// # Safety
/// The memory found this block among its objects.
#[inline(always)]
pub unsafe fn object_at(block: NonNull<u8>) -> Object {
    // SAFETY: the caller's promise; an object is initialised before the next allocation.
    unsafe { Gc::from_raw(block.cast()) }
}

/// The size that `object` was allocated with.
#[inline]
pub fn size_of_object(object: Object) -> usize {
    let size = object.downcast::<Table>().map(|table| table.size());
    size.or_else(|| object.downcast::<LuaString>().map(|string| string.size()))
        .or_else(|| object.downcast::<LuaClosure>().map(|closure| closure.size()))
        .or_else(|| object.downcast::<NativeClosure>().map(|closure| closure.size()))
        .or_else(|| object.downcast::<Userdata>().map(|userdata| userdata.block_size()))
        .or_else(|| object.downcast::<Prototype>().map(|prototype| prototype.size()))
        .or_else(|| object.downcast::<Thread>().map(|_| size_of::<Thread>()))
        .unwrap_or(size_of::<Upvalue>())
}

/// Frees the objects of one colour, and gives the others another.
pub struct Sweep<'heap> {
    pub heap: &'heap Heap,
    pub dead: Color,
    /// The colour for survivors, unless they keep their own.
    pub recolor: Option<Color>,
}

// SAFETY: an object that marking did not reach cannot be used again, by the rooting rule.
unsafe impl Sweeper for Sweep<'_> {
    #[inline(always)]
    fn survives(&self, block: NonNull<u8>) -> bool {
        // SAFETY: a sweep is given objects.
        let object = unsafe { object_at(block) };
        let survives = object.color() != self.dead;
        if let Some(color) = self.recolor.filter(|_| survives) {
            object.set_color(color);
        }
        survives
    }

    #[inline]
    fn size(&self, block: NonNull<u8>) -> usize {
        // SAFETY: a sweep is given objects.
        size_of_object(unsafe { object_at(block) })
    }

    #[inline(always)]
    fn has_price(&self, block: NonNull<u8>) -> bool {
        // SAFETY: a sweep is given objects.
        DIALECT.runtime.pacing.sweeps_upvalues || unsafe { object_at(block) }.tag != Tag::Upvalue
    }

    #[inline(always)]
    fn dismantle(&self, block: NonNull<u8>) {
        // SAFETY: a sweep is given objects, and this one is dead.
        unsafe {
            let object = object_at(block);
            match object.downcast::<LuaString>() {
                Some(string) if string.is_internable() => {
                    self.heap.strings().remove(string);
                    string.give_back_loan();
                }
                _ => self.heap.free_parts(object),
            }
        }
    }
}

/// Frees every object, with no care for the string table.
struct FreeEverything<'heap> {
    heap: &'heap Heap,
    /// But for the strings that keep C libraries loaded, whose code may be needed to free others.
    spares_libraries: bool,
}

// SAFETY: it is used only by `free_all`, whose caller promises that no object is used again.
unsafe impl Sweeper for FreeEverything<'_> {
    fn survives(&self, block: NonNull<u8>) -> bool {
        // SAFETY: a sweep is given objects.
        let string = unsafe { object_at(block) }.downcast::<LuaString>();
        string.is_some_and(Gc::is_given_back_last) && self.spares_libraries
    }

    fn size(&self, block: NonNull<u8>) -> usize {
        // SAFETY: a sweep is given objects.
        size_of_object(unsafe { object_at(block) })
    }

    fn dismantle(&self, block: NonNull<u8>) {
        // SAFETY: a sweep is given objects, and this one is not used again.
        unsafe { self.heap.free_parts(object_at(block)) };
    }
}

impl Heap {
    /// # Safety
    /// The object is not used again.
    #[inline(always)]
    unsafe fn free_parts(&self, object: Object) {
        // SAFETY: the caller's promise.
        unsafe {
            if let Some(table) = object.downcast::<Table>() {
                table.free_parts(&self.memory);
            } else if let Some(userdata) = object.downcast::<Userdata>() {
                userdata.release_scratch(&self.memory);
            } else if let Some(prototype) = object.downcast::<Prototype>() {
                prototype.free_parts(&self.memory);
            } else if let Some(thread) = object.downcast::<Thread>() {
                thread.free_parts(&self.memory);
            } else if let Some(string) = object.downcast::<LuaString>() {
                string.give_back_loan();
            }
        }
    }

    /// Gives all memory back to the allocator.
    ///
    /// # Safety
    /// Neither the heap nor any of its objects is used again.
    pub unsafe fn free_all(&self) {
        let passes: &[bool] =
            if DIALECT.runtime.has_external_memory { &[true, false] } else { &[false] };
        for &spares_libraries in passes {
            self.memory.begin_sweep();
            self.memory.finish_sweep(&FreeEverything { heap: self, spares_libraries });
        }
        // SAFETY: the caller's promise. The main thread is not among the swept objects.
        unsafe {
            self.roots.main_thread.get().inspect(|thread| thread.free_parts(&self.memory));
            self.strings.as_ref().inspect(|strings| strings.free(&self.memory));
            self.free_lists();
        }
        self.memory.release_all_pages();
    }
}
