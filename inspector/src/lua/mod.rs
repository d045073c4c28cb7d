//! Lua's states, objects and stacks in the memory of a target.

mod compiled;
mod functions;
mod names;
mod objects;
mod stacks;
mod threads;

use std::ops::Range;

use anyhow::{Result, bail};

pub use functions::{Function, Prototype};
pub use names::Names;
pub use objects::Value;
pub use stacks::{Depth, Frame, Stack, stack_of};
pub use threads::{Call, running_threads};

use crate::description::{
    ABSENT, Description, FORMAT, MAGIC, Mailbox, SIGNATURE, STATE_TO_SHARED, THREAD_TO_STATE,
};
use crate::target::{Memory, Plain, Reading, Target, Unreadable};

const OTHER_VERSION: &str =
    "it runs on another version of Perigee; use the perigee command that came with that";

/// The registry has the table of globals at this key, unless threads have environments.
const GLOBALS_KEY: i64 = 2;

// SAFETY: it is all numbers.
unsafe impl Plain for Description {}

/// A state in a target.
#[derive(Clone, Copy)]
pub struct State<'t> {
    pub memory: &'t Memory,
    pub layout: Description,
    /// The address of what its threads share.
    pub shared: u64,
}

impl<'t> State<'t> {
    /// The state of the thread at `thread`, if there is one of our version.
    fn of_thread(memory: &'t Memory, thread: u64) -> Reading<Self> {
        let state = thread.wrapping_add(THREAD_TO_STATE);
        let shared = memory.word(state.wrapping_add(STATE_TO_SHARED))?;
        let layout: Description = memory.record(memory.word(shared)?)?;
        let has_sizes = [
            layout.frame.size,
            layout.code.op_size,
            layout.table.node_size,
            layout.prototype.local_size,
            layout.prototype.capture_size,
        ]
        .iter()
        .all(|size| (8..256).contains(size));
        let is_ours =
            memory.word(state)? == SIGNATURE && (layout.magic, layout.format) == (MAGIC, FORMAT);
        if is_ours && has_sizes { Ok(Self { memory, layout, shared }) } else { Err(Unreadable) }
    }

    /// The state whose main thread is at `thread`.
    pub fn with_main_thread(memory: &'t Memory, thread: u64) -> Option<Self> {
        Self::of_thread(memory, thread).ok().filter(|state| state.main_thread() == thread)
    }

    pub fn main_thread(&self) -> u64 {
        self.shared + self.layout.shared.main_thread
    }

    /// The address that the field at `offset` of `object` holds, if this version has it and it is not null.
    pub fn link(&self, object: u64, offset: u64) -> Reading<Option<u64>> {
        if offset == ABSENT {
            return Ok(None);
        }
        Ok(Some(self.memory.word(object + offset)?).filter(|&address| address != 0))
    }

    pub fn registry(&self) -> Reading<Value> {
        self.value_at(self.shared + self.layout.shared.registry)
    }

    pub fn globals(&self) -> Reading<Value> {
        match self.link(self.main_thread(), self.layout.thread.environment)? {
            Some(table) => Ok(Value::table(table)),
            None => self.element(self.registry()?.payload, GLOBALS_KEY),
        }
    }

    /// What `collectgarbage("count")` would say, in bytes.
    pub fn bytes_in_use(&self) -> Reading<u64> {
        let credit = self.shared + self.layout.shared.credit_and_threshold;
        Ok(self.memory.word(credit + 8)?.wrapping_sub(self.memory.word(credit)?))
    }

    fn has_flag(&self, offset: u64) -> bool {
        self.memory.byte(self.shared + offset).is_ok_and(|flag| flag != 0)
    }
}

/// The addresses of the main threads of all states. It reads all private writable memory. Shared memory is read
/// only if that has no state, since it can be vast, and reading it makes it resident.
pub fn find_main_threads(target: &Target) -> Vec<u64> {
    let search = |ranges: &Vec<Range<u64>>| -> Vec<u64> {
        let signatures = ranges.iter().flat_map(|it| target.memory.search(it.clone(), SIGNATURE));
        let threads = signatures.map(|state| state.wrapping_sub(THREAD_TO_STATE));
        threads
            .filter(|&thread| State::with_main_thread(&target.memory, thread).is_some())
            .collect()
    };
    let kinds = [&target.space.writable, &target.space.shared];
    kinds.into_iter().map(search).find(|threads| !threads.is_empty()).unwrap_or_default()
}

/// The address of the [`Mailbox`] of each copy of Perigee in the target. Another version is an error.
pub fn find_mailboxes(target: &Target) -> Result<Vec<u64>> {
    let data = target.space.writable.iter().filter(|it| target.space.file_at(it.start).is_some());
    let mut mailboxes = Vec::new();
    for address in data.flat_map(|it| target.memory.search(it.clone(), Mailbox::MAGIC[0])) {
        match target.memory.peek(address) {
            Ok([first, second, FORMAT]) if [first, second] == Mailbox::MAGIC => {
                mailboxes.push(address)
            }
            Ok([first, second, _]) if [first, second] == Mailbox::MAGIC => bail!(OTHER_VERSION),
            _ => {}
        }
    }
    Ok(mailboxes)
}

/// Fails with the reason unless the target has our version of Perigee.
pub fn require_perigee(target: &Target) -> Result<()> {
    if !find_mailboxes(target)?.is_empty() {
        return Ok(());
    }
    match crate::linkage::Object::mapped_in(&target.space).iter().find(|it| it.is_perigee()) {
        Some(object) if object.has_mailbox => {
            bail!("its memory is damaged or incomplete where Perigee's data should be")
        }
        Some(_) => bail!(OTHER_VERSION),
        None => bail!(
            "it does not run on Perigee; `perigee check` says what it has, and `perigee run` switches it"
        ),
    }
}
