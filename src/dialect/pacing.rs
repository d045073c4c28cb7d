//! How the versions differ in the meaning of the collector's controls.
//!
//! Allocation buys *work*, at a rate that the step multiplier sets, and a step spends it. Each
//! version has its own unit of work: a value in 5.4, and before that a byte of its own objects.
//! `tests/pacing` holds these figures to what the reference is seen to do.

pub struct Pacing {
    pub default_multiplier: u32,
    pub least_multiplier: i32,
    /// The pause and the multipliers are kept in a byte, in units of four.
    pub rounds_settings: bool,
    /// This many bytes of allocation buy as much work as the multiplier says.
    pub bytes_per_purchase: usize,
    pub basic_step: BasicStep,
    /// A library function that builds a string passes a safe point for each so many bytes. That
    /// matters where steps have a fixed length.
    pub bytes_per_safe_point: Option<usize>,
    /// A cycle whose threshold is already past starts in debt, and not merely at once.
    pub starts_in_debt: bool,
    /// The bytes that may be allocated before a stopped collector puts off its step again.
    pub credit_while_stopped: usize,
    /// A step that the host asks for also pays for what was allocated while the collector was stopped.
    pub owes_while_stopped: bool,
    /// What waits for a finalizer counts as live when the next cycle is planned.
    pub counts_due_objects: bool,
    /// Finalizers are called beside the sweep. Otherwise they have steps of their own after it.
    pub finalizes_while_sweeping: bool,
    /// The work of the atomic step earns credit like any other.
    pub pays_for_atomic_step: bool,
    /// Strings are swept by the bucket of the string table, empty ones too.
    pub sweeps_string_buckets: bool,
    /// Upvalues are objects that the sweep visits. Otherwise they go with their last closure.
    pub sweeps_upvalues: bool,
    pub prices: Prices,
}

/// The work of a step that no debt lengthens.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BasicStep {
    /// What the bytes of the step size buy.
    Adjustable,
    /// This much, whatever the multiplier.
    Work(usize),
    /// What this many bytes buy, or a whole cycle if the multiplier is zero. Every step is a basic
    /// one and pays for that many bytes, so a debt brings more steps and not longer ones.
    Only(usize),
}

/// The work of marking each thing, and of the rest of a cycle.
pub struct Prices {
    pub table: usize,
    /// A place for a value: in an array part, a stack, a native closure or a prototype.
    pub slot: usize,
    pub node: usize,
    pub closure: usize,
    pub upvalue: usize,
    pub userdata: usize,
    pub user_value: usize,
    /// Where it is set, a string or userdata costs this and its bytes as soon as it is reached.
    pub leaf: Option<usize>,
    pub prototype: usize,
    pub instruction: usize,
    pub thread: usize,
    pub swept_object: usize,
    /// A step sweeps a multiple of this many objects.
    pub sweep_batch: usize,
    pub finalizer: usize,
}

pub const LUA_5_4: Pacing = Pacing {
    default_multiplier: 100,
    least_multiplier: 0,
    rounds_settings: true,
    bytes_per_purchase: 16,
    basic_step: BasicStep::Adjustable,
    bytes_per_safe_point: None,
    starts_in_debt: false,
    credit_while_stopped: 2000,
    owes_while_stopped: true,
    counts_due_objects: true,
    finalizes_while_sweeping: false,
    pays_for_atomic_step: true,
    sweeps_string_buckets: false,
    sweeps_upvalues: true,
    prices: Prices {
        table: 1,
        slot: 1,
        node: 2,
        closure: 1,
        upvalue: 1,
        userdata: 1,
        user_value: 1,
        leaf: None,
        prototype: 1,
        instruction: 0,
        thread: 14,
        swept_object: 1,
        sweep_batch: 100,
        finalizer: 50,
    },
};

pub const LUA_5_3: Pacing = Pacing {
    default_multiplier: 200,
    least_multiplier: 40,
    rounds_settings: false,
    bytes_per_purchase: 200,
    basic_step: BasicStep::Work(2400),
    bytes_per_safe_point: None,
    starts_in_debt: true,
    credit_while_stopped: 24_000,
    owes_while_stopped: false,
    counts_due_objects: true,
    finalizes_while_sweeping: true,
    pays_for_atomic_step: false,
    sweeps_string_buckets: false,
    sweeps_upvalues: false,
    prices: Prices {
        table: 56,
        slot: 16,
        node: 32,
        closure: 32,
        upvalue: 8,
        userdata: 0,
        user_value: 0,
        leaf: Some(32),
        prototype: 120,
        instruction: 8,
        thread: 400,
        swept_object: 7,
        sweep_batch: 85,
        finalizer: 7,
    },
};

pub const LUA_5_1: Pacing = Pacing {
    least_multiplier: 0,
    bytes_per_purchase: 100,
    basic_step: BasicStep::Only(1024),
    bytes_per_safe_point: Some(8192),
    counts_due_objects: false,
    finalizes_while_sweeping: false,
    sweeps_string_buckets: true,
    sweeps_upvalues: true,
    prices: Prices {
        table: 90,
        node: 40,
        closure: 40,
        leaf: None,
        thread: 780,
        swept_object: 10,
        sweep_batch: 40,
        finalizer: 100,
        ..LUA_5_3.prices
    },
    ..LUA_5_3
};
