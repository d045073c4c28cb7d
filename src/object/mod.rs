//! Values and the objects behind them, at fixed layouts.
//!
//! This layer knows how each object is laid out, made and freed. It consults no metamethod and
//! applies no barrier. Two rules make it sound, and the layers above keep them: the rooting rule of
//! [`Gc`] and the stack rule of [`Slot`].

mod closure;
mod event;
mod frame;
mod hash;
mod header;
mod prototype;
mod slot;
mod status;
mod string;
mod string_table;
mod string_writer;
mod table;
mod thread;
mod ticket;
mod userdata;
mod value;
mod weak;

pub use closure::{LuaClosure, NativeClosure, Upvalue};
pub use event::{Event, EventNames};
pub use frame::{CallRecord, ContinuationKind, Destination, Frame, FrameFlags, Wanted};
pub use header::{Collectable, Color, Gc, GrayLink, Header, Nursery, Object};
pub use prototype::{Capture, LocalVariable, Op, Prototype};
pub use slot::{Slot, Storage, keep_apart};
pub use status::Status;
pub use string::{LONGEST_SHORT_STRING, Label, LuaString, copy_bytes};
pub use string_table::StringTable;
pub use string_writer::StringWriter;
pub use table::{
    ArrayView, Element, Key, Node, Nodes, Place, Table, TableRef, Template, UnknownKey,
};
pub use thread::{HookState, HostHandler, MOST_SLOTS, NATIVE_SLOTS, Report, SPARE_SLOTS, Thread};
pub use ticket::Ticket;
pub use userdata::Userdata;
pub use value::{CFunction, RawState, Tag, Type, Value};
pub use weak::{Epoch, Weak};

/// The environment of a function, thread or userdata. It takes no room in dialects without them.
#[repr(transparent)]
pub struct Environment(
    [core::cell::Cell<Option<TableRef>>; crate::dialect::DIALECT.has_environments as usize],
);

impl Environment {
    #[inline(always)]
    pub fn new(table: Option<TableRef>) -> Self {
        Self(core::array::from_fn(|_| table.into()))
    }

    #[inline(always)]
    pub fn get(&self) -> Option<TableRef> {
        self.0.first()?.get()
    }

    #[inline(always)]
    pub fn set(&self, table: Option<TableRef>) {
        self.0.iter().for_each(|cell| cell.set(table));
    }
}
