//! What the library says about its own memory, for the `perigee` command, which reads a process or a
//! core from outside. That command compiles this file too, so it uses nothing else.
//!
//! A reader finds a `lua_State` by its [`SIGNATURE`]. [`STATE_TO_SHARED`] bytes on is the address of what
//! the threads of that state share, whose first word is the address of the [`Description`]. That starts
//! with [`MAGIC`] and its format. This much never changes. Any other change here needs a new [`FORMAT`].
//!
//! Fields are offsets in bytes unless they say otherwise, or [`ABSENT`] in a version that lacks them.

#![allow(dead_code, reason = "the library writes what only the command reads")]

use core::sync::atomic::AtomicU64;

pub const SIGNATURE: u64 = u64::from_be_bytes(*b"Perigee!");
pub const STATE_TO_SHARED: u64 = 24;
/// How far before its `lua_State` a thread starts. A reader may use that to search.
pub const THREAD_TO_STATE: u64 = 24;
pub const MAGIC: u64 = u64::from_le_bytes(*b"PerigeeD");
pub const FORMAT: u64 = 1;
pub const ABSENT: u64 = u64::MAX;

/// The tags of values, which are also the first bytes of objects.
pub mod tag {
    pub const NIL: u8 = 0;
    pub const FALSE: u8 = 1;
    pub const TRUE: u8 = 2;
    pub const INTEGER: u8 = 3;
    pub const FLOAT: u8 = 4;
    pub const LIGHT_USERDATA: u8 = 5;
    pub const C_FUNCTION: u8 = 6;
    pub const BUILTIN: u8 = 7;
    pub const SHORT_STRING: u8 = 9;
    pub const LONG_STRING: u8 = 10;
    pub const TABLE: u8 = 11;
    pub const USERDATA: u8 = 12;
    pub const LUA_CLOSURE: u8 = 13;
    pub const NATIVE_CLOSURE: u8 = 14;
    pub const THREAD: u8 = 15;
    pub const PROTOTYPE: u8 = 16;
    pub const UPVALUE: u8 = 17;
}

/// A value is an eight-byte payload and then its tag, in a slot of this size.
pub const SLOT_SIZE: u64 = 16;

/// All its fields are words, so any bytes are one.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Description {
    pub magic: u64,
    pub format: u64,
    /// 1 for Lua 5.1, and so on.
    pub minor_version: u64,
    pub shared: SharedLayout,
    pub thread: ThreadLayout,
    pub frame: FrameLayout,
    pub code: CodeLayout,
    pub prototype: PrototypeLayout,
    pub closure: ClosureLayout,
    pub string: StringLayout,
    pub table: TableLayout,
    pub userdata: UserdataLayout,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct SharedLayout {
    /// The thread itself, and not its address.
    pub main_thread: u64,
    pub registry: u64,
    /// The addresses of the metatables of the nine types.
    pub metatables: u64,
    /// The bytes in use are the second word here less the first.
    pub credit_and_threshold: u64,
    pub is_collecting: u64,
    pub is_compiling: u64,
    /// The address of the native-code compiler, if it has started.
    pub compiler: u64,
    /// From that compiler to the address and the number of its [`CodeMap`]s.
    pub code_maps: u64,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct ThreadLayout {
    pub size: u64,
    /// A byte that is zero unless the thread is suspended or dead.
    pub status: u64,
    pub stack: u64,
    /// The number of slots, in 32 bits.
    pub stack_size: u64,
    pub top: u64,
    pub frames: u64,
    pub newest_frame: u64,
    pub frames_end: u64,
    /// Two addresses in the native stack that runs the thread: of its innermost gate if it has one, and
    /// a little below where its last interpreter started.
    pub gate: u64,
    pub floor: u64,
    pub resumer: u64,
    pub environment: u64,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct FrameLayout {
    pub size: u64,
    /// The slot below the base has the function.
    pub base: u64,
    pub flags: u64,
    /// The bits of the flags that say the function is not written in Lua, and that its hook is running.
    pub native_flag: u64,
    pub hooked_flag: u64,
    pub op: u64,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct CodeLayout {
    pub op_size: u64,
    /// An op whose first byte is at most this is in a site, and stands for another. It has in 16 bits its
    /// index there, and in 32 how many ops its original lies after the one that the site's first names.
    pub last_site_code: u64,
    pub site_index: u64,
    pub site_distance: u64,
    pub site_original: u64,
    /// The bits of an instruction that are its opcode, the two that call, and the shift of their register.
    pub opcode_mask: u64,
    pub call_opcodes: [u64; 2],
    pub register_shift: u64,
    /// Unwind tables skip generated code that calls through a stub. That stub has a native frame of this
    /// size, whose second word is the address in that code.
    pub stub_frame_size: u64,
}

/// The arrays that follow a prototype's fixed fields, most strictly aligned first.
#[derive(Clone, Copy)]
pub enum Section {
    Constants,
    Children,
    Captures,
    Locals,
    Code,
    LineAnchors,
    LineDeltas,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct PrototypeLayout {
    pub size: u64,
    pub name: u64,
    pub source: u64,
    pub first_line: u64,
    /// The bytes of its registers, in 16 bits.
    pub frame_bytes: u64,
    pub ops: u64,
    /// If the first word has any of these bits, the first op stands for no instruction.
    pub prologue_bits: u64,
    /// Eight numbers of 32 bits: where each [`Section`] starts after the fixed fields, and where the last ends.
    pub bounds: u64,
    /// If this byte is set, the section of code has an address and a count for each of the last three.
    pub is_in_place: u64,
    pub capture_size: u64,
    pub capture_name: u64,
    /// A local has the address of its name, and then its first and its last `pc` in 32 bits each.
    pub local_size: u64,
}

/// The upvalues of a closure follow its fixed fields: addresses in a Lua one, and slots in a native one.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct ClosureLayout {
    pub lua_size: u64,
    pub native_size: u64,
    pub upvalue_count: u64,
    pub prototype: u64,
    pub function: u64,
    pub function_tag: u64,
    pub environment: u64,
    pub upvalue_size: u64,
    /// From an upvalue to the address of its slot.
    pub upvalue_location: u64,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct StringLayout {
    /// The bytes follow the fixed fields.
    pub size: u64,
    pub short_length: u64,
    pub long_length: u64,
    /// Where a long string has the address of its bytes instead.
    pub long_contents: u64,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct TableLayout {
    pub size: u64,
    pub metatable: u64,
    /// It has all the payloads, and then all the tags.
    pub array: u64,
    pub array_size: u64,
    pub nodes: u64,
    /// One less than the number of nodes.
    pub node_mask: u64,
    /// A node starts with its value.
    pub node_size: u64,
    pub node_key: u64,
    pub node_key_tag: u64,
}

/// The slots of the user values follow the fixed fields.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct UserdataLayout {
    pub size: u64,
    pub metatable: u64,
    pub user_value_count: u64,
    pub length: u64,
}

/// What each byte of one piece of generated code was compiled from. An unused map is all zeros.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct CodeMap {
    pub start: u64,
    pub size: u64,
    /// The address of its [`Spot`]s, in the order of their offsets.
    pub spots: u64,
    pub spot_count: u64,
    /// The address of its [`Origin`]s.
    pub origins: u64,
}

/// The code from `offset` up to the next spot has the origin with this index.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Spot {
    pub offset: u32,
    pub origin: u32,
}

/// An instruction of a function that was compiled or inlined, or a library function that has no frame.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub struct Origin {
    /// The address of the prototype, or the payload of the builtin.
    pub function: u64,
    pub pc: u16,
    /// Its first register, in slots from the function that was compiled.
    pub base: u16,
    /// The index of the origin of the call, which is lower than its own.
    pub caller: u16,
    /// The same number for all origins in one inlined call.
    pub call: u16,
}

impl Origin {
    /// The `pc` of a library function.
    pub const IN_BUILTIN: u16 = u16::MAX;
    /// The caller of the function that was compiled.
    pub const NO_CALLER: u16 = u16::MAX;
}

/// How a profiler asks for samples of allocations. Each copy of the library has one in its writable data.
#[repr(C)]
pub struct Mailbox {
    pub magic: [u64; 2],
    pub format: u64,
    /// The bytes between two samples, or zero for none. Only the profiler turns it on.
    pub interval: AtomicU64,
    /// A thread that waits to be sampled has put its id here, above [`Mailbox::BYTE_BITS`] bits that count
    /// the bytes of the sample. The profiler clears it.
    pub request: AtomicU64,
}

impl Mailbox {
    pub const MAGIC: [u64; 2] =
        [u64::from_le_bytes(*b"Perigee "), u64::from_le_bytes(*b"mailbox\x7f")];
    pub const BYTE_BITS: u32 = 40;
}
