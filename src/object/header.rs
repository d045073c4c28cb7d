//! What all heap objects share: a header, a colour, and the pointer type [`Gc`].

use core::cell::Cell;
use core::ops::Deref;
use core::ptr::NonNull;

use super::Tag;
use crate::memory::{Memory, OutOfMemory, marks_freed_object};
use crate::sys;

/// An object's state in the collector: one of two whites, grey or black.
///
/// The whites swap roles at the end of marking, so that a sweep can tell the objects that marking
/// did not reach from those made since.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Color {
    Black,
    Gray,
    EvenWhite,
    OddWhite,
}

impl Color {
    #[inline]
    pub fn is_white(self) -> bool {
        self as u8 >= Self::EvenWhite as u8
    }

    #[inline]
    pub fn other_white(self) -> Self {
        if self == Self::EvenWhite { Self::OddWhite } else { Self::EvenWhite }
    }
}

/// The start of every object. The tag says which type the object has.
#[repr(C)]
pub struct Header {
    pub tag: Tag,
    pub color: Cell<Color>,
}

assert_layout!(Header { tag: 0, color: 1 }, size: 2);

/// An object of any type.
pub type Object = Gc<Header>;

/// The link of an object that waits in one of the collector's lists.
pub type GrayLink = Cell<Option<Object>>;

/// A type of heap object.
///
/// # Safety
/// The type is `repr(C)` and starts with a [`Header`], and only its objects carry a tag for which
/// `has_tag` holds.
pub unsafe trait Collectable {
    fn has_tag(tag: Tag) -> bool;
}

// SAFETY: every object starts with a header.
unsafe impl Collectable for Header {
    fn has_tag(_: Tag) -> bool {
        true
    }
}

/// A pointer to a heap object.
///
/// **The rooting rule.** It may be used only while the object is *anchored*: reachable from a stack
/// slot or another root, or made since the last allocation. Objects never move, and all their
/// mutable fields are cells, so no `&mut` to one exists.
#[repr(transparent)]
pub struct Gc<T>(NonNull<T>);

impl<T> Clone for Gc<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Gc<T> {}

impl<T> PartialEq for Gc<T> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Deref for Gc<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: the rooting rule.
        unsafe {
            if cfg!(feature = "gc-stress") && marks_freed_object(self.0.cast().read()) {
                sys::abort_with("an object was used after it was freed");
            }
            self.0.as_ref()
        }
    }
}

impl<T: Collectable> Gc<T> {
    /// # Safety
    /// `pointer` points to an initialised object of this type.
    #[inline(always)]
    pub unsafe fn from_raw(pointer: NonNull<T>) -> Self {
        Self(pointer)
    }

    #[inline(always)]
    pub fn as_raw(self) -> NonNull<T> {
        self.0
    }

    #[inline(always)]
    pub fn erase(self) -> Object {
        Gc(self.0.cast())
    }

    #[inline(always)]
    pub fn color(self) -> Color {
        self.erase().color.get()
    }

    #[inline(always)]
    pub fn set_color(self, color: Color) {
        self.erase().color.set(color);
    }

    /// The address of whatever follows the fixed fields in the object's block.
    #[inline(always)]
    pub(super) fn tail<U>(self) -> NonNull<U> {
        // SAFETY: the end of the fixed fields is inside the block, or at its end.
        unsafe { self.0.add(1).cast() }
    }
}

impl Object {
    #[inline(always)]
    pub fn downcast<T: Collectable>(self) -> Option<Gc<T>> {
        T::has_tag(self.tag).then_some(Gc(self.0.cast()))
    }
}

/// Where new objects come from: a memory, and the colour that they start with.
#[derive(Clone, Copy)]
pub struct Nursery<'heap> {
    pub memory: &'heap Memory,
    pub white: &'heap Cell<Color>,
    /// It fails if no free block is ready, and so never makes a call. The interpreter's handlers try
    /// that first, because a function that makes no call need not save any registers.
    pub takes_only_free_blocks: bool,
}

impl Nursery<'_> {
    /// Makes an object with `tail` more bytes, which the caller initialises before it allocates
    /// again. `fields` gets the header and the address of the tail.
    #[inline(always)]
    pub(super) fn make<T: Collectable>(
        self,
        tag: Tag,
        tail: usize,
        fields: impl FnOnce(Header, NonNull<u8>) -> T,
    ) -> Result<Gc<T>, OutOfMemory> {
        let size = tail.saturating_add(size_of::<T>());
        let block = if self.takes_only_free_blocks {
            self.memory.take_object(size).ok_or(OutOfMemory)?
        } else {
            self.memory.allocate_object(size, tag.allocation_code())?
        };
        let object = block.cast::<T>();
        let header = Header { tag, color: Cell::new(self.white.get()) };
        // SAFETY: the block is new, aligned and large enough.
        unsafe { object.write(fields(header, object.add(1).cast())) };
        Ok(Gc(object))
    }
}

/// What an object is, for those who hold one weakly and may find that it is of any type.
impl Object {
    pub fn as_prototype(self) -> Option<Gc<super::Prototype>> {
        self.downcast()
    }

    pub fn as_upvalue(self) -> Option<Gc<super::Upvalue>> {
        self.downcast()
    }
}
