//! States: what their threads share, and their birth and death.

use core::cell::Cell;
use core::ffi::{c_char, c_int, c_void};
use core::mem::{MaybeUninit, offset_of};
use core::ptr::{NonNull, null_mut};

use super::description::DESCRIPTION;
use super::interpreter::{Dispatch, Probation};
use super::interrupt::Interrupt;
use super::jit::Switch;
use super::{HookMask, Lua, Result, Unanchored};
use crate::description::{Description, SharedLayout};
use crate::dialect::{DIALECT, Lua52, since};
use crate::gc::Heap;
use crate::memory::{Allocator, Memory, OutOfMemory, Paging};
use crate::object::{
    CFunction, CallCounts, Color, Gc, Status, TableRef, Thread, Type, assert_layout,
};
use crate::sys::{self, gate::ForeignException};

/// `lua_WarnFunction`.
pub type WarningFunction = unsafe extern "C" fn(*mut c_void, *const c_char, c_int);

/// The registry's key for the globals.
const GLOBALS_KEY: i64 = 2;

/// What all the threads of a state share. With the main thread, it is the state's first block.
#[repr(C)]
pub struct Shared {
    description: &'static Description,
    pub(super) dispatch: Dispatch,
    pub(super) foreign_exception: ForeignException,
    pub(super) interrupt: Interrupt,
    pub allows_binary_chunks: Cell<bool>,
    /// The host or a script has stopped the collector.
    pub is_collector_stopped: Cell<bool>,
    /// How many finalizers are running. Those on different threads need not end in any order.
    pub(super) running_finalizers: Cell<usize>,
    /// The bytes that were in use when the latest finalizer started.
    pub(super) bytes_before_finalizer: Cell<usize>,
    pub(super) is_closing: Cell<bool>,
    pub heap: Heap,
    pub panic: Cell<Option<CFunction>>,
    pub warning: Cell<Option<(WarningFunction, *mut c_void)>>,
    /// The lowest and the highest address among the C entry points of builtins, as far as is known.
    pub entry_span: Cell<(usize, usize)>,
    pub(super) probation: Probation,
    pub(super) compiler: Switch,
    main_thread: MaybeUninit<Thread>,
}

assert_layout!(Shared { description: 0, heap: 88 });

impl Shared {
    pub(super) const LAYOUT: SharedLayout = {
        let (heap, switch) = (offset_of!(Self, heap), offset_of!(Self, compiler));
        SharedLayout {
            main_thread: offset_of!(Self, main_thread) as u64,
            registry: (heap + offset_of!(Heap, roots.registry)) as u64,
            metatables: (heap + offset_of!(Heap, roots.metatables)) as u64,
            credit_and_threshold: (heap + offset_of!(Heap, memory)) as u64,
            is_collecting: (heap + Heap::IS_BUSY) as u64,
            is_compiling: (switch + Switch::IS_COMPILING) as u64,
            compiler: (switch + Switch::COMPILER) as u64,
            code_maps: Switch::CODE_MAPS as u64,
        }
    };
}

impl Lua {
    /// A new state, or none if there is no memory for one. `seed` fixes the hashes of its strings.
    pub(crate) fn new_state(
        allocator: Allocator,
        paging: Paging,
        seed: Option<u32>,
    ) -> Option<Self> {
        let code = if DIALECT.runtime.tells_allocator_the_type { Type::Thread as usize } else { 0 };
        // SAFETY: a request for a new block, which is initialised before anything refers to it. It
        // never moves, and on failure nothing of it is used again.
        unsafe {
            let shared =
                NonNull::new(allocator.call(null_mut(), code, size_of::<Shared>()))?.cast();
            shared.write(Shared {
                description: &DESCRIPTION,
                dispatch: Dispatch::new(),
                foreign_exception: ForeignException::default(),
                interrupt: Interrupt::default(),
                allows_binary_chunks: true.into(),
                is_collector_stopped: false.into(),
                running_finalizers: 0.into(),
                bytes_before_finalizer: 0.into(),
                is_closing: false.into(),
                heap: Heap::new(Memory::new(allocator, size_of::<Shared>(), paging)),
                panic: None.into(),
                warning: None.into(),
                entry_span: (0, usize::MAX).into(),
                probation: Probation::new(),
                compiler: Switch::from_environment(),
                main_thread: MaybeUninit::uninit(),
            });
            let seed = sys::process::fixed_seed()
                .map(|fixed| fixed as u32)
                .or(seed)
                .unwrap_or_else(|| sys::random_seed(shared.addr().get()) as u32);
            Self::start(shared, seed).inspect_err(|_| free_state(shared)).ok()
        }
    }

    /// # Safety
    /// `shared` is new, is in its final place, and nothing else refers to it.
    unsafe fn start(shared: NonNull<Shared>, seed: u32) -> core::result::Result<Self, OutOfMemory> {
        // SAFETY: the caller's promise.
        let lua = unsafe {
            let heap = &mut (*shared.as_ptr()).heap;
            heap.start(seed)?;
            let place = NonNull::new_unchecked(&raw mut (*shared.as_ptr()).main_thread).cast();
            place.write(Thread::new(&heap.memory, Color::EvenWhite, shared.cast())?);
            Self { thread: Gc::from_raw(place) }
        };
        let heap = lua.heap();
        heap.roots.main_thread.set(Some(lua.thread));
        lua.thread.calls.restore(&CallCounts::idle(true));
        lua.set_hook(None, HookMask::empty(), 0);

        // The first size of these tables shows in the order of a traversal.
        let entries = if since(Lua52) { 0 } else { 2 };
        let globals = heap.nursery().table(0, entries)?;
        let main_key = DIALECT.runtime.main_thread_key;
        let slots = main_key.map_or(0, |key| key.max(GLOBALS_KEY));
        let registry = heap.nursery().table(slots as usize, entries)?;
        for (key, element) in (1..).zip(registry.array().elements(0..slots as usize)) {
            element.set(match key {
                GLOBALS_KEY => globals.into(),
                _ if Some(key) == main_key => lua.into(),
                _ => false.into(),
            });
        }
        lua.thread.environment.set(Some(globals.into()));
        heap.roots.registry.set(registry.into());
        // SAFETY: the caller's promise.
        unsafe { heap.enable_collection() };
        Ok(lua)
    }

    /// Closes pending variables, calls all finalizers and frees the state.
    ///
    /// # Safety
    /// Nothing of the state is used again.
    pub unsafe fn close_state(self) {
        let lua = self.main_thread();
        // A host may close a state from inside one of its calls, or after jumping out of one.
        lua.forget_native_calls();
        lua.reset(Status::Ok);
        lua.finalize_all();
        // SAFETY: the caller's promise.
        unsafe { free_state(lua.thread.shared.cast()) };
    }

    #[inline]
    pub fn main_thread(self) -> Self {
        Self { thread: self.heap().roots.main_thread.get().unwrap_or(self.thread) }
    }

    #[inline]
    pub fn is_main_thread(self) -> bool {
        self == self.main_thread()
    }

    #[inline]
    pub fn shares_state_with(self, other: Self) -> bool {
        self.thread.shared == other.thread.shared
    }

    /// The table of globals, or whatever a host has put in its place.
    #[inline]
    pub fn globals(&mut self) -> Unanchored<'_> {
        if DIALECT.has_environments {
            return self.inspect(self.thread.environment.get().into());
        }
        self.inspect(self.registry()).get_integer(GLOBALS_KEY)
    }

    #[inline(always)]
    pub fn registry(self) -> TableRef {
        // SAFETY: the registry is made with the state, and only a table replaces it.
        unsafe { self.heap().roots.registry.get().as_table().unwrap_unchecked() }
    }

    /// Makes a thread, and pushes it.
    pub fn push_thread(self) -> Result<Self> {
        let thread = self.allocated(self.heap().nursery().thread(self.thread.shared))?;
        let new = Self { thread };
        self.push(new);
        thread.extra_space.set(self.main_thread().thread.extra_space.get());
        thread.environment.set(self.thread.environment.get());
        new.set_hook(self.hook(), self.hook_mask(), self.hook_period());
        self.collect_if_due().map(|()| new)
    }
}

/// # Safety
/// Nothing of the state is used again.
unsafe fn free_state(shared: NonNull<Shared>) {
    // SAFETY: the caller's promise; the block came from the state's allocator, or one that the
    // present one stands in for.
    unsafe {
        let heap = &shared.as_ref().heap;
        heap.roots.main_thread.get().inspect(|thread| thread.erase_signature());
        shared.as_ref().probation.free(&heap.memory);
        heap.free_all();
        shared.as_ref().compiler.free();
        debug_assert_eq!(heap.memory.in_use(), size_of::<Shared>());
        heap.memory.allocator().call(shared.as_ptr().cast(), size_of::<Shared>(), 0);
    }
}
