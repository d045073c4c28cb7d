//! The collector: mark and sweep with three colours, run incrementally or by generations.
//!
//! **The invariant.** While marking, no black object refers to a white one. The [barriers](barrier)
//! keep it. Stacks have no barrier, so [threads] are either scanned again or sealed. The entries of
//! weak tables are exempt, if [doubts] record them.
//!
//! **Generations** use the same marks. A collection leaves its survivors black, and so old, and the
//! heap stays in the marking phase. The objects that barriers turn grey are then exactly what a
//! young collection must scan, and it sweeps only what was allocated since the last one.
//!
//! The collector needs no memory to finish, because its lists run through the objects. It does
//! allocate where a refusal is harmless: to resize the string table, to shrink stacks, to record
//! doubts and to index ephemerons. It queues finalizers and never calls them.

mod atomic;
mod barrier;
mod check;
mod cycle;
mod doubts;
mod ephemerons;
mod finalizers;
mod generations;
mod hostility;
mod mark;
mod observer;
mod pacing;
mod references;
mod resurrection;
mod strides;
mod sweep;
mod threads;
mod tickets;
mod weak;

use core::cell::Cell;
use core::mem::MaybeUninit;
use core::ptr::NonNull;

pub use barrier::may_break_invariant;
use finalizers::Finalizers;
use mark::GrayList;
pub use observer::{Observer, Verdict};
use pacing::Accounts;
pub use pacing::{Mode, Occasion, Settings};
use resurrection::Resurrection;
use strides::Strides;
use threads::Threads;
use tickets::Tickets;
use weak::WeakTables;

use crate::memory::{Memory, OutOfMemory, Shortage};
use crate::object::{
    Color, Epoch, EventNames, Gc, LONGEST_SHORT_STRING, Loan, LuaString, Nursery, StringTable,
    StringWriter, Table, Thread, Type, Value,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Phase {
    /// Between cycles. Every object is white.
    Pause,
    Mark,
    /// The indivisible end of marking.
    Atomic,
    Sweep,
    /// The cycle waits for its finalizers to be called.
    Finalize,
}

/// The number of strings remembered by the address of the C string that they were made from.
const RECENT_STRINGS: usize = 64;

/// What is alive by definition.
pub struct Roots {
    pub main_thread: Cell<Option<Gc<Thread>>>,
    /// The thread whose safe point this is, which a host need not anchor. It is set only while the
    /// collector itself runs.
    pub collecting_thread: Cell<Option<Gc<Thread>>>,
    pub registry: Cell<Value>,
    /// The metatables of types whose values have none of their own.
    pub metatables: [Cell<Option<Gc<Table>>>; Type::ALL.len()],
    pub event_names: EventNames,
    /// What `type` gives, once it has been asked.
    pub type_names: [Cell<Option<Gc<LuaString>>>; Type::ALL.len()],
    /// Made in advance, since there is no memory to make it when it is needed.
    pub out_of_memory: Cell<Option<Gc<LuaString>>>,
}

/// The objects of one state. It does not move once it is [started](Heap::start).
#[repr(C)]
pub struct Heap {
    pub memory: Memory,
    /// The colour of new objects.
    white: Cell<Color>,
    phase: Cell<Phase>,
    /// Collector code is running, so an allocation that fails must not start it again.
    is_busy: Cell<bool>,
    /// The collection in progress interrupts an allocation, so no stack may move.
    is_emergency: Cell<bool>,
    /// How often this cycle has tried to [end its marking](atomic).
    attempts: Cell<u8>,
    strings: Option<StringTable>,
    pub roots: Roots,
    /// Not roots: a cycle forgets the dead ones.
    recent_strings: [Cell<Option<Gc<LuaString>>>; RECENT_STRINGS],
    gray: GrayList,
    /// Objects that wait for the end of marking: tables that were written to and threads that were
    /// woken since their scan, and some that were stored in large tables.
    gray_again: GrayList,
    strides: Strides,
    weak: WeakTables,
    threads: Threads,
    finalizers: Finalizers,
    resurrection: Cell<Option<Resurrection>>,
    tickets: Tickets,
    pub settings: Settings,
    accounts: Accounts,
    epoch: Cell<Epoch>,
    observer: Cell<Option<NonNull<dyn Observer>>>,
}

impl Heap {
    /// The offset of the colour of new objects, for generated code.
    pub const WHITE: usize = core::mem::offset_of!(Self, white);

    /// That of the flag that says the collector is running, for a profiler.
    pub const IS_BUSY: usize = core::mem::offset_of!(Self, is_busy);

    /// A heap that cannot be used until it is started.
    pub fn new(memory: Memory) -> Self {
        Self {
            memory,
            white: Color::EvenWhite.into(),
            phase: Phase::Pause.into(),
            is_busy: false.into(),
            is_emergency: false.into(),
            attempts: 0.into(),
            strings: None,
            roots: Roots {
                main_thread: None.into(),
                collecting_thread: None.into(),
                registry: Value::NIL.into(),
                metatables: [const { Cell::new(None) }; _],
                event_names: EventNames::UNSET,
                type_names: [const { Cell::new(None) }; _],
                out_of_memory: None.into(),
            },
            recent_strings: [const { Cell::new(None) }; _],
            gray: GrayList::new(),
            gray_again: GrayList::new(),
            strides: Strides::new(),
            weak: WeakTables::new(),
            threads: Threads::new(),
            finalizers: Finalizers::new(),
            resurrection: None.into(),
            tickets: Tickets::new(),
            settings: Settings::new(),
            accounts: Accounts::default(),
            epoch: Cell::default(),
            observer: None.into(),
        }
    }

    #[inline(always)]
    pub fn epoch(&self) -> Epoch {
        self.epoch.get()
    }

    /// Makes the strings that every state has. If it fails, only [`Heap::free_all`] may follow.
    pub fn start(&mut self, seed: u32) -> Result<(), OutOfMemory> {
        self.strings = Some(StringTable::new(&self.memory, seed)?);
        self.roots.out_of_memory.set(Some(self.string(b"not enough memory")?));
        self.roots.event_names.intern(|name| self.string(name))
    }

    /// Lets the collector run, now that the roots are set.
    ///
    /// # Safety
    /// The heap stays where it is.
    pub unsafe fn enable_collection(&self) {
        unsafe fn reclaim(memory: NonNull<Memory>, shortage: Shortage) {
            // SAFETY: the memory is the first field of a heap that has not moved.
            let heap = unsafe { memory.cast::<Heap>().as_ref() };
            if cfg!(feature = "gc-stress") && shortage == Shortage::Pretended {
                heap.stress_allocation();
            } else {
                heap.collect_in_emergency();
            }
        }
        // SAFETY: the caller's promise.
        unsafe { self.memory.set_reclaimer(Some(reclaim)) };
        self.accounts.estimate.set(self.memory.in_use());
        self.schedule_cycle();
    }

    #[inline(always)]
    fn strings(&self) -> &StringTable {
        // SAFETY: a heap is used only after `start` has made the table.
        unsafe { self.strings.as_ref().unwrap_unchecked() }
    }

    #[inline(always)]
    pub fn nursery(&self) -> Nursery<'_> {
        Nursery { memory: &self.memory, white: &self.white, takes_only_free_blocks: false }
    }

    /// A nursery that fails unless a free block is ready. It makes no call, and never collects.
    #[inline(always)]
    pub fn nursery_of_free_blocks(&self) -> Nursery<'_> {
        Nursery { takes_only_free_blocks: true, ..self.nursery() }
    }

    /// The string with these bytes, which are not those of an unanchored object.
    #[inline]
    pub fn string(&self, bytes: &[u8]) -> Result<Gc<LuaString>, OutOfMemory> {
        if bytes.len() <= LONGEST_SHORT_STRING {
            self.short_string(bytes)
        } else {
            self.long_string(bytes)
        }
    }

    pub fn external_string(&self, loan: Loan) -> Result<Gc<LuaString>, OutOfMemory> {
        self.strings().external(self.nursery(), loan)
    }

    /// Inlined, it would take the address of a local, and a handler could then not end in a jump.
    #[inline(never)]
    fn long_string(&self, bytes: &[u8]) -> Result<Gc<LuaString>, OutOfMemory> {
        self.strings().long_copy(self.nursery(), bytes).inspect(|_| hostility::check_text(bytes))
    }

    #[inline(never)]
    fn short_string(&self, bytes: &[u8]) -> Result<Gc<LuaString>, OutOfMemory> {
        hostility::check_text(bytes);
        self.strings().intern(self.nursery(), &bytes[..bytes.len().min(LONGEST_SHORT_STRING)])
    }

    /// A string of `length` bytes, which `fill` writes without allocating.
    #[inline]
    pub fn string_with(
        &self,
        length: usize,
        fill: impl FnOnce(&mut StringWriter),
    ) -> Result<Gc<LuaString>, OutOfMemory> {
        match [MaybeUninit::uninit(); LONGEST_SHORT_STRING].get_mut(..length) {
            Some(room) => self.short_string(StringWriter::fill(room, fill)),
            None => self
                .strings()
                .long_string(self.nursery(), length, fill)
                .inspect(|string| hostility::check_text(string.bytes())),
        }
    }

    /// Where to remember the string made from the text at `address`. Hosts pass the same literals
    /// again and again, and comparing is cheaper than hashing.
    #[inline(always)]
    pub fn recent_string(&self, address: usize) -> &Cell<Option<Gc<LuaString>>> {
        &self.recent_strings[(address ^ address >> 6) % RECENT_STRINGS]
    }
}
