//! How the versions differ in the VM, the collector and the core of the API.

use super::pacing::{self, Pacing};

pub struct Runtime {
    /// `LUA_REGISTRYINDEX`.
    pub registry_index: i32,
    /// `LUA_RIDX_MAINTHREAD`, if the registry holds the main thread and the globals under fixed keys.
    pub main_thread_key: Option<i64>,
    /// The bytes of a string, and the code of a function, may stay in the host's memory.
    pub has_external_memory: bool,
    /// `lua_Alloc` learns the type of a new object from its `osize`.
    pub tells_allocator_the_type: bool,
    /// How many user values every userdata has, where the host does not choose.
    pub fixed_user_values: Option<u16>,
    /// Arithmetic converts strings itself. Otherwise the string library's metamethods do.
    pub coerces_strings: bool,
    pub tables_have_length_event: bool,
    pub le_falls_back_to_lt: bool,
    /// A frame knows through how many `__call` handlers it was reached, and there may be this many.
    pub counted_call_handlers: Option<usize>,
    /// A function expression may give its last closure again, if that has the same upvalues.
    pub reuses_closures: bool,
    /// The further depth of C calls that handling their overflow may use.
    pub depth_for_overflow: u16,

    /// Yields pass through `pcall`, metamethods and iterators, and C has continuations.
    pub has_continuations: bool,
    /// A continuation in C is a plain `lua_CFunction`, which asks for its status and context.
    pub has_plain_continuations: bool,
    /// The stack of a suspended coroutine shows only the values that it yielded.
    pub yield_hides_frame: bool,
    /// `lua_yield` returns to its caller, which returns its negative result.
    pub yield_returns: bool,
    pub unprotected_error: UnprotectedError,

    /// Each call that a tail call replaced shows as a level, and as an extra return event.
    pub shows_tail_calls_as_levels: bool,
    pub debug_record: DebugRecordLayout,

    pub has_ephemerons: bool,
    /// Only userdata are finalized: each at most once, in reverse order of creation, by the `__gc`
    /// that it has when it is first found unreached. From then on it cannot be a weak value.
    pub finalizes_userdata_once: bool,
    /// An object that has been finalized is not again, even if it gets a new metatable.
    pub finalizes_once: bool,
    pub finalizer_error: FinalizerError,
    pub pacing: Pacing,
    /// A buffer that outgrows this many bytes goes straight to the host's allocator. A refusal
    /// brings no collection, and is an ordinary error.
    pub largest_managed_buffer: Option<usize>,
}

/// What an error does to a thread that has no protected call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum UnprotectedError {
    /// Its stack is emptied. Then the main thread's protected call, or else the panic function.
    ResetsThenTriesMainThread,
    /// As that, but its stack is left as it is.
    TriesMainThread,
    /// Its stack is emptied and the panic function called. If that returns, the process exits.
    ResetsThenExits,
}

/// What becomes of an error in a finalizer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FinalizerError {
    Warns,
    /// It is raised again inside a message, with a status of its own.
    IsWrapped,
    Propagates,
}

/// Where `lua_Debug` has the fields that a call to a hook fills in, in bytes. `event` comes first.
pub struct DebugRecordLayout {
    pub current_line: usize,
    pub frame: usize,
    pub size: usize,
}

pub const LUA_5_5: Runtime = Runtime {
    registry_index: -(i32::MAX / 2 + 1000),
    main_thread_key: Some(3),
    has_external_memory: true,
    le_falls_back_to_lt: false,
    counted_call_handlers: Some(15),
    debug_record: DebugRecordLayout { current_line: 48, frame: 136, size: 144 },
    pacing: pacing::LUA_5_5,
    ..LUA_5_4
};

pub const LUA_5_4: Runtime = Runtime {
    registry_index: -1_001_000,
    main_thread_key: Some(1),
    has_external_memory: false,
    counted_call_handlers: None,
    has_plain_continuations: false,
    tells_allocator_the_type: true,
    fixed_user_values: None,
    coerces_strings: false,
    tables_have_length_event: true,
    le_falls_back_to_lt: true,
    reuses_closures: false,
    depth_for_overflow: 20,
    has_continuations: true,
    yield_hides_frame: false,
    yield_returns: false,
    unprotected_error: UnprotectedError::ResetsThenTriesMainThread,
    shows_tail_calls_as_levels: false,
    debug_record: DebugRecordLayout { current_line: 48, frame: 128, size: 136 },
    has_ephemerons: true,
    finalizes_userdata_once: false,
    finalizes_once: false,
    finalizer_error: FinalizerError::Warns,
    pacing: pacing::LUA_5_4,
    largest_managed_buffer: None,
};

pub const LUA_5_3: Runtime = Runtime {
    fixed_user_values: Some(1),
    coerces_strings: true,
    reuses_closures: true,
    depth_for_overflow: 25,
    yield_hides_frame: true,
    unprotected_error: UnprotectedError::TriesMainThread,
    debug_record: DebugRecordLayout { current_line: 40, frame: 120, size: 128 },
    finalizer_error: FinalizerError::IsWrapped,
    pacing: pacing::LUA_5_3,
    largest_managed_buffer: Some(8192),
    ..LUA_5_4
};

pub const LUA_5_2: Runtime = Runtime {
    has_plain_continuations: true,
    finalizes_once: true,
    pacing: pacing::LUA_5_2,
    largest_managed_buffer: None,
    ..LUA_5_3
};

pub const LUA_5_1: Runtime = Runtime {
    registry_index: -10_000,
    main_thread_key: None,
    tells_allocator_the_type: false,
    tables_have_length_event: false,
    reuses_closures: false,
    has_continuations: false,
    yield_returns: true,
    unprotected_error: UnprotectedError::ResetsThenExits,
    shows_tail_calls_as_levels: true,
    debug_record: DebugRecordLayout { current_line: 40, frame: 116, size: 120 },
    has_ephemerons: false,
    finalizes_userdata_once: true,
    finalizer_error: FinalizerError::Propagates,
    pacing: pacing::LUA_5_1,
    largest_managed_buffer: None,
    ..LUA_5_3
};
