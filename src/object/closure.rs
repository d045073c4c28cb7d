//! Closures and upvalues.

use core::cell::Cell;
use core::ptr::NonNull;
use core::slice;

use super::{
    Collectable, Environment, Gc, GrayLink, Header, Nursery, Prototype, Slot, Storage, TableRef,
    Tag, Value, optimization_barrier,
};
use crate::memory::OutOfMemory;

/// A variable that closures share.
///
/// While the variable is on a stack the upvalue is *open*: it points there, and is in its thread's
/// list of open upvalues, highest slot first. Closing it moves the value inside.
#[repr(C)]
pub struct Upvalue {
    header: Header,
    /// Compiled code takes its value for a constant, and must hear of a store.
    pub is_watched: Cell<bool>,
    location: Cell<Slot>,
    /// The value once closed. Until then, the address of the next open upvalue.
    inside: Storage,
}

assert_layout!(Upvalue { is_watched: 2, location: 8, inside: 16 }, size: 32);

// SAFETY: it is `repr(C)`, starts with a header, and only this file uses the tag.
unsafe impl Collectable for Upvalue {
    fn has_tag(tag: Tag) -> bool {
        tag == Tag::Upvalue
    }
}

impl Gc<Upvalue> {
    #[inline(always)]
    fn own_slot(self) -> Slot {
        // SAFETY: the field is initialised, and lives as long as the upvalue.
        unsafe { Slot::new(NonNull::from(&self.inside)) }
    }

    /// Where the variable is now.
    #[inline(always)]
    pub fn slot(self) -> Slot {
        self.location.get()
    }

    #[inline(always)]
    pub fn is_open(self) -> bool {
        self.slot() != self.own_slot()
    }

    /// The next of an open upvalue's list.
    #[inline(always)]
    pub fn next_open(self) -> Option<Self> {
        debug_assert!(self.is_open());
        // SAFETY: `set_next_open` stored the address of an upvalue, or null.
        NonNull::new(self.inside.get().pointer()).map(|next| unsafe { Gc::from_raw(next) })
    }

    #[inline(always)]
    pub fn set_next_open(self, next: Option<Self>) {
        let address = next.map_or(core::ptr::null_mut(), |next| next.as_raw().as_ptr());
        self.inside.set(Value::light_userdata(address.cast()));
    }

    /// Follows the variable to the new place of its stack.
    pub(super) fn relocate(self, slot: Slot) {
        self.location.set(slot);
    }

    /// Moves the variable inside. The caller has taken the upvalue off its list.
    #[inline(always)]
    pub fn close(self) {
        self.inside.set(self.slot().get());
        self.location.set(self.own_slot());
    }
}

/// The fixed fields of a function written in Lua. Its upvalues follow.
#[repr(C)]
pub struct LuaClosure {
    header: Header,
    upvalue_count: u8,
    pub gray_link: GrayLink,
    pub prototype: Gc<Prototype>,
    pub environment: Environment,
}

assert_layout!(LuaClosure { upvalue_count: 2, prototype: 16, environment: 24 });

// SAFETY: it is `repr(C)`, starts with a header, and only this file uses the tag.
unsafe impl Collectable for LuaClosure {
    fn has_tag(tag: Tag) -> bool {
        tag == Tag::LuaClosure
    }
}

impl Gc<LuaClosure> {
    /// The upvalues. One is missing only while the closure is being made.
    #[inline(always)]
    pub fn upvalues(&self) -> &[Cell<Option<Gc<Upvalue>>>] {
        // SAFETY: the rooting rule; the tail holds that many.
        unsafe { slice::from_raw_parts(self.tail().as_ptr(), self.upvalue_count.into()) }
    }

    /// # Safety
    /// The closure is complete and has such an upvalue, as it has for every operand of its code.
    #[inline(always)]
    pub unsafe fn upvalue_unchecked(self, index: usize) -> Gc<Upvalue> {
        // SAFETY: the caller's promise.
        unsafe { self.tail().add(index).read() }
    }

    pub fn size(self) -> usize {
        size_of::<LuaClosure>() + size_of_val(self.upvalues())
    }
}

/// The fixed fields of a C function or builtin with upvalues. Their values follow.
#[repr(C)]
pub struct NativeClosure {
    header: Header,
    upvalue_count: u8,
    function_tag: Tag,
    pub gray_link: GrayLink,
    function: u64,
    pub environment: Environment,
}

assert_layout!(NativeClosure { upvalue_count: 2, function_tag: 3, function: 16, environment: 24 });

// SAFETY: it is `repr(C)`, starts with a header, and only this file uses the tag.
unsafe impl Collectable for NativeClosure {
    fn has_tag(tag: Tag) -> bool {
        tag == Tag::NativeClosure
    }
}

impl Gc<NativeClosure> {
    /// The light C function or the builtin that it runs.
    #[inline(always)]
    pub fn function(self) -> Value {
        // SAFETY: the two fields are the halves of a value.
        unsafe { Value::from_parts(self.function, self.function_tag) }
    }

    #[inline(always)]
    pub fn upvalues(&self) -> &[Storage] {
        // SAFETY: the rooting rule; the tail holds that many.
        unsafe { slice::from_raw_parts(self.tail().as_ptr(), self.upvalue_count.into()) }
    }

    pub fn size(self) -> usize {
        size_of::<NativeClosure>() + size_of_val(self.upvalues())
    }
}

impl Nursery<'_> {
    /// An upvalue for the variable in `slot`, which the caller enters in the thread's list.
    #[inline(always)]
    pub fn open_upvalue(self, slot: Slot) -> Result<Gc<Upvalue>, OutOfMemory> {
        self.make(Tag::Upvalue, 0, |header, _| Upvalue {
            header,
            is_watched: false.into(),
            location: slot.into(),
            inside: Storage::new(Value::NIL),
        })
    }

    pub fn closed_upvalue(self, value: Value) -> Result<Gc<Upvalue>, OutOfMemory> {
        let initial = Storage::new(value);
        // SAFETY: `initial` outlives its use, which ends with `close`.
        self.open_upvalue(unsafe { Slot::new(NonNull::from(&initial)) })
            .inspect(|upvalue| upvalue.close())
    }

    /// A closure whose upvalues are all missing.
    #[inline(always)]
    pub fn lua_closure(
        self,
        prototype: Gc<Prototype>,
        environment: Option<TableRef>,
    ) -> Result<Gc<LuaClosure>, OutOfMemory> {
        let count = prototype.captures().len() as u8;
        let tail = usize::from(count) * size_of::<Gc<Upvalue>>();
        let closure = self.make(Tag::LuaClosure, tail, |header, _| LuaClosure {
            header,
            upvalue_count: count,
            gray_link: None.into(),
            prototype,
            environment: Environment::new(environment),
        })?;
        for index in 0..count.into() {
            // SAFETY: the tail has room for that many.
            unsafe { closure.tail::<Option<Gc<Upvalue>>>().add(index).write(None) };
            optimization_barrier();
        }
        Ok(closure)
    }

    /// A closure of a light C function or a builtin, with the `count` values from `first` up.
    #[inline]
    pub fn native_closure(
        self,
        function: Value,
        first: Slot,
        count: u8,
        environment: Option<TableRef>,
    ) -> Result<Gc<NativeClosure>, OutOfMemory> {
        debug_assert!(matches!(function.tag(), Tag::CFunction | Tag::Builtin));
        let closure =
            self.make(Tag::NativeClosure, usize::from(count) * Slot::SIZE, |header, _| {
                NativeClosure {
                    header,
                    upvalue_count: count,
                    function_tag: function.tag(),
                    gray_link: None.into(),
                    function: function.payload(),
                    environment: Environment::new(environment),
                }
            })?;
        for index in 0..count.into() {
            // SAFETY: the tail has room for that many.
            unsafe { closure.tail().add(index).write(Storage::new(first.above(index).get())) };
        }
        Ok(closure)
    }
}
