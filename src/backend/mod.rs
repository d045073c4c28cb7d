//! From a graph of machine operations to machine code. This layer knows nothing of Lua.
//!
//! | Step | Module |
//! | --- | --- |
//! | A client adds nodes to a [`Graph`], which folds them and reuses those that it has | `graph`, `values` |
//! | Unused nodes are dropped, and the rest are put in order | `schedule` |
//! | One pass chooses registers and emits code | `generator`, `edges`, `layout`, and a module for each processor |
//!
//! Generated code runs in one fixed native frame, which has [`SPILL_SLOTS`] words. Two registers are
//! pinned: [`NodeId::THREAD`] and [`NodeId::BASE`].

#![forbid(unsafe_code)]

mod aarch64;
mod edges;
mod generator;
mod graph;
mod layout;
mod listing;
mod node;
mod schedule;
mod values;
mod verify;
mod x86_64;

pub use generator::{ExitRecord, Location, Output, REGISTERS, SPILL_SLOTS, Stubs};
pub use graph::{BlockId, Graph, RoomGuard, Temperature};
pub use node::{
    Address, Class, Condition, Effect, FloatOperator, IntegerOperator, NodeId, Relation, Span,
    UnaryOperator, Width,
};
pub use schedule::filled;
pub use values::Version;

use crate::memory::OutOfMemory;

/// Why a compilation was given up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Abort {
    OutOfMemory,
    TooLarge,
    /// More values were live at once than the registers and the frame hold.
    TooManyValues,
}

impl From<OutOfMemory> for Abort {
    fn from(_: OutOfMemory) -> Self {
        Self::OutOfMemory
    }
}

pub type Result<T> = core::result::Result<T, Abort>;

/// Whether this processor can run the code that [`generate`] makes.
pub fn is_supported() -> bool {
    crate::sys::generated::has_required_instructions()
}

/// Makes the code for a finished graph.
pub fn generate<'m>(graph: &Graph<'m>, stubs: Stubs) -> Result<Output<'m>> {
    let schedule = schedule::Schedule::new(graph)?;
    if cfg!(feature = "jit-check") {
        verify::verify(graph, &schedule);
    }
    if const { cfg!(target_arch = "aarch64") } {
        generator::Generator::<aarch64::Aarch64>::new(graph, schedule, stubs)?.run()
    } else {
        generator::Generator::<x86_64::X86_64>::new(graph, schedule, stubs)?.run()
    }
}
