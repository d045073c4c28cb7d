//! Where a reader [outside the process](crate::description) finds the fields of objects.

use core::mem::offset_of;

use super::offsets::{closure, frame, native_closure, node, string, table, upvalue};
use super::{
    FrameFlags, LuaClosure, NativeClosure, Prototype, Slot, Table, Tag, Thread, Upvalue, Userdata,
};
use crate::description::{
    ABSENT, ClosureLayout, FrameLayout, PrototypeLayout, SLOT_SIZE, StringLayout, TableLayout,
    ThreadLayout, UserdataLayout, tag,
};
use crate::dialect::DIALECT;

pub(super) const fn only_if(exists: bool, offset: usize) -> u64 {
    if exists { offset as u64 } else { ABSENT }
}

pub const THREAD: ThreadLayout = Thread::LAYOUT;
pub const PROTOTYPE: PrototypeLayout = Prototype::LAYOUT;
pub const USERDATA: UserdataLayout = Userdata::LAYOUT;

pub const FRAME: FrameLayout = FrameLayout {
    size: frame::SIZE as u64,
    base: frame::BASE as u64,
    flags: frame::FLAGS as u64,
    native_flag: FrameFlags::NATIVE.bits() as u64,
    hooked_flag: FrameFlags::HOOKED.bits() as u64,
    op: frame::OP as u64,
};

pub const CLOSURE: ClosureLayout = ClosureLayout {
    lua_size: size_of::<LuaClosure>() as u64,
    native_size: size_of::<NativeClosure>() as u64,
    upvalue_count: closure::UPVALUE_COUNT as u64,
    prototype: closure::PROTOTYPE as u64,
    function: native_closure::FUNCTION as u64,
    function_tag: native_closure::FUNCTION_TAG as u64,
    environment: only_if(DIALECT.has_environments, offset_of!(LuaClosure, environment)),
    upvalue_size: size_of::<Upvalue>() as u64,
    upvalue_location: upvalue::LOCATION as u64,
};

pub const STRING: StringLayout = StringLayout {
    size: string::BYTES as u64,
    short_length: string::SHORT_LENGTH as u64,
    long_length: string::LONG_LENGTH as u64,
    long_contents: only_if(DIALECT.runtime.has_external_memory, string::CONTENTS as usize),
};

pub const TABLE: TableLayout = TableLayout {
    size: size_of::<Table>() as u64,
    metatable: table::METATABLE as u64,
    array: table::ARRAY as u64,
    array_size: table::ARRAY_SIZE as u64,
    nodes: table::NODES as u64,
    node_mask: table::NODE_MASK as u64,
    node_size: node::SIZE as u64,
    node_key: node::KEY as u64,
    node_key_tag: node::KEY_TAG as u64,
};

/// The tags are in one order in both places, so these fix them all.
const _: () = {
    assert!(Slot::SIZE as u64 == SLOT_SIZE);
    assert!(Tag::Integer as u8 == tag::INTEGER && Tag::Builtin as u8 == tag::BUILTIN);
    assert!(Tag::ShortString as u8 == tag::SHORT_STRING && Tag::Table as u8 == tag::TABLE);
    assert!(Tag::LuaClosure as u8 == tag::LUA_CLOSURE && Tag::Upvalue as u8 == tag::UPVALUE);
};
