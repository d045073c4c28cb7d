//! Values and the objects behind them, at fixed layouts.
//!
//! This layer knows how each object is laid out, made and freed. It consults no metamethod and
//! applies no barrier. Two rules make it sound, and the layers above keep them: the rooting rule of
//! [`Gc`] and the stack rule of [`Slot`].

/// Pins the offsets of fields, and optionally the size of their type. Generated code reads these
/// fields directly, so moving one must be a deliberate change.
macro_rules! assert_layout {
    ($type:ty { $($field:ident: $offset:expr),* } $(, size: $size:expr)?) => {
        const _: () = {
            $(assert!(core::mem::offset_of!($type, $field) == $offset);)*
            $(assert!(size_of::<$type>() == $size);)?
        };
    };
}
pub(crate) use assert_layout;

mod call_counts;
mod call_record;
mod closure;
mod codegen;
mod event;
mod external;
mod frame;
mod hash;
mod header;
pub mod layouts;
pub mod offsets;
mod op;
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

pub use call_counts::CallCounts;
pub use call_record::{CallRecord, Destination, FrameFlags, Wanted};
pub use closure::{LuaClosure, NativeClosure, Upvalue};
pub use codegen::{guessing, optimization_barrier, unlikely};
pub use event::{Event, EventNames};
pub use external::{FixedBytes, Loan};
pub use frame::{Concatenation, ContinuationKind, Frame};
pub use header::{Collectable, Color, Gc, GrayLink, Header, Nursery, Object};
pub use op::{Op, Site};
pub use prototype::{Capture, LocalVariable, Prototype};
pub use slot::{Register, Slot, Storage};
pub use status::Status;
pub use string::{LONGEST_SHORT_STRING, Label, LuaString, copy_bytes};
pub use string_table::StringTable;
pub use string_writer::StringWriter;
pub use table::{
    ArrayView, Blueprint, Element, Image, Key, Node, Nodes, Place, Table, TableRef, Template,
    UnknownKey,
};
pub use thread::{
    HiddenFrame, HostHandler, INLINED_FRAMES, INLINED_SLOTS, MOST_SLOTS, NATIVE_SLOTS, Report,
    SPARE_SLOTS, Thread,
};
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
