//! How the versions differ in the meaning of the collector's controls.
//!
//! Allocation buys *work*, at a rate that the step multiplier sets, and a step spends it. Each
//! version has its own unit of work: a value since 5.4, and before that a byte of its own objects.
//! `tests/pacing` holds these figures to what the reference is seen to do.

pub struct Pacing {
    pub default_pause: u32,
    pub default_multiplier: u32,
    pub default_step_bytes: usize,
    /// The percentage by which the old objects grow between major collections, by default.
    pub default_major_growth: u32,
    pub least_multiplier: i32,
    pub rounding: Rounding,
    /// A major collection of generational mode is made in steps, like an incremental cycle.
    pub has_incremental_majors: bool,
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
    /// A step that the host asks for brings so many bytes of credit, and does the less work the more
    /// credit there is, down to one object. Otherwise credit is no reason to do less than a basic step.
    pub credit_per_request: Option<usize>,
    /// What waits for a finalizer counts as live when the next cycle is planned.
    pub counts_due_objects: bool,
    /// Finalizers are called beside the sweep. Otherwise they have steps of their own after it.
    pub finalizes_while_sweeping: bool,
    /// The work of the atomic step earns credit like any other.
    pub pays_for_atomic_step: bool,
    /// Marking a thread costs only the slots that it uses, and not its whole stack.
    pub spares_unused_slots: bool,
    /// A step that has a budget ends with the atomic step, so that the sweep waits for the next.
    pub rests_after_atomic_step: bool,
    /// The step that ends the sweep calls all the finalizers that are left.
    pub finalizes_all_after_sweep: bool,
    /// Strings are swept by the bucket of the string table, empty ones too.
    pub sweeps_string_buckets: bool,
    /// Upvalues are objects that the sweep visits. Otherwise they go with their last closure.
    pub sweeps_upvalues: bool,
    pub prices: Prices,
}

/// What becomes of a percentage that a host sets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rounding {
    None,
    /// It is kept in a byte, in units of four.
    ToFours,
    /// It is kept in 128ths, with five significant bits.
    ToFiveBits,
}

/// The work of a step that no debt lengthens.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BasicStep {
    /// What the bytes of the step size buy.
    Adjustable,
    /// As that, or a whole cycle if they buy nothing. Every step is a basic one, and ends any debt.
    AdjustableOnly,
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
    /// The hash part of a table that has none.
    pub no_nodes: usize,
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

pub const LUA_5_5: Pacing = Pacing {
    default_pause: 250,
    default_multiplier: 200,
    default_step_bytes: 9600,
    default_major_growth: 68,
    rounding: Rounding::ToFiveBits,
    has_incremental_majors: true,
    bytes_per_purchase: 800,
    basic_step: BasicStep::AdjustableOnly,
    credit_while_stopped: 20_000,
    owes_while_stopped: false,
    pays_for_atomic_step: false,
    spares_unused_slots: true,
    rests_after_atomic_step: true,
    prices: Prices { no_nodes: 2, sweep_batch: 20, finalizer: 10, ..LUA_5_4.prices },
    ..LUA_5_4
};

pub const LUA_5_4: Pacing = Pacing {
    default_pause: 200,
    default_multiplier: 100,
    default_step_bytes: 8192,
    default_major_growth: 100,
    least_multiplier: 0,
    rounding: Rounding::ToFours,
    has_incremental_majors: false,
    bytes_per_purchase: 16,
    basic_step: BasicStep::Adjustable,
    bytes_per_safe_point: None,
    starts_in_debt: false,
    credit_while_stopped: 2000,
    owes_while_stopped: true,
    credit_per_request: None,
    counts_due_objects: true,
    finalizes_while_sweeping: false,
    pays_for_atomic_step: true,
    spares_unused_slots: false,
    rests_after_atomic_step: false,
    finalizes_all_after_sweep: false,
    sweeps_string_buckets: false,
    sweeps_upvalues: true,
    prices: Prices {
        table: 1,
        slot: 1,
        node: 2,
        no_nodes: 0,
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
    rounding: Rounding::None,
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
        no_nodes: 0,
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
    ..LUA_5_4
};

pub const LUA_5_2: Pacing = Pacing {
    credit_while_stopped: 2400,
    credit_per_request: Some(2400),
    finalizes_all_after_sweep: true,
    sweeps_string_buckets: true,
    sweeps_upvalues: true,
    prices: Prices { node: 40, no_nodes: 40, finalizer: 600, ..LUA_5_3.prices },
    ..LUA_5_3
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
