//! Memory for generated code, and the ways into and out of that code.
//!
//! Generated code runs in one fixed native frame, which [`enter`] makes. It has no unwind tables. Instead
//! it calls out through static stubs, whose tables describe that frame as if it were their own. So
//! exceptions and debuggers pass through, and never see an address of generated code.

use core::ptr::NonNull;

use super::convention::in_registers;
use super::system::{self, CONVENTIONS, Purpose};

/// The bytes of the frame that generated code may use, from the stack pointer up.
pub const FRAME_BYTES: usize = 512;

/// The whole frame as the tables of the [`call_stub`] describe it, with the two words that the call adds.
pub const CALL_STUB_FRAME: usize = FRAME_BYTES + 64 + 16;

/// How many registers an exit saves, just below those bytes.
pub const SAVED_REGISTERS: usize = 32;

/// Private pages.
struct Mapping {
    start: NonNull<u8>,
    size: usize,
    /// Its addresses are never given to other pages.
    is_unique: bool,
}

impl Mapping {
    fn new(size: usize, purpose: Purpose) -> Option<Self> {
        Some(Self { start: system::map_pages(size, purpose)?, size, is_unique: false })
    }

    fn all(&self) -> NonNull<[u8]> {
        NonNull::slice_from_raw_parts(self.start, self.size)
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        let release = if self.is_unique { system::discard_pages } else { system::unmap_pages };
        // SAFETY: the mapping is ours. Whoever jumps into it has promised to keep it until then.
        unsafe { release(self.all()) };
    }
}

/// Why there are no [`CodePages`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Refusal {
    NoMemory,
    NotExecutable,
}

/// Pages of code. They are never writable again.
pub struct CodePages(Mapping);

impl CodePages {
    /// The bytes that `length` bytes of code take.
    pub fn size_for(length: usize) -> usize {
        length.next_multiple_of(system::page_size())
    }

    /// Pages with `code` at `offset`.
    pub fn new(code: &[u8], offset: usize) -> Result<Self, Refusal> {
        let pages = Mapping::new(Self::size_for(offset + code.len()), Purpose::Code)
            .ok_or(Refusal::NoMemory)?;
        // SAFETY: the mapping is new, and has room for the code.
        let is_executable = unsafe {
            let start = pages.start.add(offset).as_ptr();
            start.copy_from_nonoverlapping(code.as_ptr(), code.len());
            stubs::publish(core::slice::from_raw_parts(start, code.len()));
            system::make_executable(pages.all())
        };
        if is_executable { Ok(Self(pages)) } else { Err(Refusal::NotExecutable) }
    }

    /// Keeps later code from getting the same addresses, which a profiler could not tell from this.
    pub fn make_unique(&mut self) {
        self.0.is_unique = true;
    }

    pub fn address(&self) -> usize {
        self.0.start.expose_provenance().get()
    }

    pub fn size(&self) -> usize {
        self.0.size
    }
}

/// Runs `work` on a native stack of its own, unless there is no memory for one. A compilation takes some
/// 20 KB, which the fiber of a host may not have to spare. Only the pages that are touched cost anything.
/// A system that keeps track of stacks also makes them large enough, so there `work` runs in place.
///
/// # Safety
/// `work` neither jumps nor unwinds, and needs less than a megabyte.
pub unsafe fn on_own_stack<W: FnOnce() -> T, T>(work: W) -> Option<T> {
    if const { !CONVENTIONS.can_switch_stacks } {
        return Some(work());
    }
    unsafe extern "C" fn run<W: FnOnce() -> T, T>(job: *mut ()) {
        // SAFETY: it is the job below, which nothing else refers to meanwhile.
        let (work, result) = unsafe { &mut *job.cast::<(Option<W>, Option<T>)>() };
        *result = work.take().map(|work| work());
    }
    let (stack, mut job) = (Mapping::new(1 << 20, Purpose::Stack)?, (Some(work), None::<T>));
    // SAFETY: the caller's promise; the stack is new, and ends at the end of a page.
    unsafe {
        stubs::call_on_stack(
            (&raw mut job).cast(),
            run::<W, T>,
            stack.start.add(stack.size).as_ptr(),
        );
    }
    job.1
}

/// What runs when generated code stops.
#[repr(C)]
pub struct Client {
    /// The exit stub calls it with the thread, the number of the exit, and the saved registers, which the
    /// frame follows.
    pub on_exit: OnExit,
    /// It takes the place of [`enter`] on the native stack. It gets the thread, and either the result of
    /// `on_exit` or the base with which the code has jumped to the [`leave_stub`].
    pub after: After,
}

in_registers!(
    type OnExit = unsafe extern "C" fn(*mut (), u32, *const u64) -> usize;
);
in_registers!(
    type After = unsafe extern "C" fn(*mut (), usize) -> u32;
);

#[cfg_attr(feature = "no-jit", path = "generated/absent.rs")]
mod stubs;

pub use stubs::{
    IS_BUILT, call_stub, delegate_stub, enter, exit_stub, has_required_instructions, leave_stub,
};
