//! Where generated code finds the fields of objects. Beside each type, `assert_layout!` pins the same
//! numbers.

pub mod header {
    pub const COLOR: i32 = 1;
}

pub mod slot {
    pub const PAYLOAD: i32 = 0;
    pub const TAG: i32 = 8;
    pub const SPARE: i32 = 12;
}

pub mod thread {
    pub const TOP: i32 = 32;
    pub const FRAME: i32 = 40;
    pub const SHARED: i32 = 48;
    pub const ROOM_END: i32 = 56;
    pub const FRAMES_END: i32 = 64;
    pub const STACK: i32 = 72;
    pub const OPEN_UPVALUES: i32 = 88;
    pub const LAST_TO_CLOSE: i32 = 104;
    pub const NATIVE_CALLS: i32 = 112;
    pub const NESTED_CALLS: i32 = NATIVE_CALLS + 2;
    pub const CATCHING_DEPTH: i32 = NATIVE_CALLS + 8;
    pub const COUNTDOWN: i32 = 184 + 12;
    pub const DISPATCH: i32 = 208;
}

pub mod frame {
    pub const SIZE: i32 = size_of::<crate::object::Frame>() as i32;
    pub const BASE: i32 = 0;
    pub const RECORD: i32 = 8;
    pub const FLAGS: i32 = RECORD + 1;
    pub const OPERAND: i32 = RECORD + 2;
    pub const ARGUMENTS: i32 = 12;
    pub const OP: i32 = 16;
    pub const REPLACED_CALLS: i32 = 24;
}

pub mod op {
    pub const SIZE: i32 = size_of::<crate::object::Op>() as i32;
    pub const CODE: i32 = 0;
    pub const WIDE: i32 = 8;
}

pub mod prototype {
    pub const PARAMETERS: i32 = 2;
    pub const FRAME_BYTES: i32 = 4;
    pub const ENTRY: i32 = 16;
}

pub mod closure {
    /// A native closure has its own, and its environment, at the same place.
    pub const UPVALUE_COUNT: i32 = 2;
    pub const PROTOTYPE: i32 = 16;
    pub const ENVIRONMENT: i32 = 24;
    pub const UPVALUES: i32 = size_of::<crate::object::LuaClosure>() as i32;
}

pub mod native_closure {
    pub const FUNCTION_TAG: i32 = 3;
    pub const FUNCTION: i32 = 16;
    pub const UPVALUES: i32 = size_of::<crate::object::NativeClosure>() as i32;
}

pub mod upvalue {
    pub const IS_WATCHED: i32 = 2;
    pub const LOCATION: i32 = 8;
    pub const INSIDE: i32 = 16;
}

pub mod string {
    pub const SHORT_LENGTH: i32 = 2;
    pub const HASH: i32 = 4;
    pub const LONG_LENGTH: i32 = 8;
    pub const BYTES: i32 = size_of::<crate::object::LuaString>() as i32;
    /// Where a long string has the address of its bytes, in a dialect in which those may be external.
    pub const CONTENTS: i32 = BYTES;
}

pub mod table {
    pub const ABSENT_EVENTS: i32 = 2;
    pub const FLAGS: i32 = 3;
    pub const BORDER_HINT: i32 = 4;
    /// A userdata has its own at the same place.
    pub const METATABLE: i32 = 16;
    pub const ARRAY: i32 = 24;
    pub const NODES: i32 = 32;
    pub const ARRAY_SIZE: i32 = 40;
    pub const NODE_MASK: i32 = 44;

    /// The bits of `FLAGS`.
    pub const GAPLESS: u8 = crate::object::table::GAPLESS;
    pub const SCATTERS_STRINGS: u8 = crate::object::table::SCATTERS_STRINGS;
    pub const WATCHED: u8 = crate::object::table::WATCHED;
}

pub mod node {
    pub const SIZE: i32 = size_of::<crate::object::Node>() as i32;
    pub const VALUE: i32 = 0;
    /// Its low byte is the tag of the value.
    pub const STATE: i32 = 8;
    pub const KEY_TAG: i32 = 10;
    pub const NEXT: i32 = 12;
    pub const KEY: i32 = 16;
}
