//! The gate: how an error leaves foreign code that has no way to return it.
//!
//! `lua_error` never returns to its C caller, and that caller may have no unwind tables. So
//! whoever catches errors first enters a gate, which records a landing point, and an export that
//! fails jumps to the innermost one. The frames in between are discarded: nothing that needs
//! `Drop` may live in them.
//!
//! Two hidden, weak functions do the work, and there are three versions of the pair:
//!
//! - `x86_64.rs` saves the stack pointer and what System V has a callee save, on Linux;
//! - `portable.c` uses `setjmp`, on all else and under the `portable-gate` feature;
//! - `exceptions.cpp` uses `try` and `throw`. Linking it in overrides either of the others, so
//!   one Rust archive serves both the C and the C++ flavour of the library.

#[cfg(assembly_gate)]
mod x86_64;

use core::cell::Cell;
use core::ffi::c_void;
use core::mem::ManuallyDrop;
use core::ptr;

/// How control came back through a gate. The values are those of `gate.h`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub enum Passage {
    Returned = 0,
    Jumped = 1,
    /// The host threw an exception of its own. Only the C++ flavour stops these.
    ForeignException = 2,
}

/// The open gates of one Lua thread. The layout is that of `struct perigee_gates` in `gate.h`.
///
/// Calls on different Lua threads need not nest, since hosts switch between OS threads and fibers
/// in the middle of them. So each has a chain of its own, in which a gate remembers the one around
/// it in its native frame.
#[derive(Default)]
#[repr(C)]
pub struct Gates {
    /// Where a jump lands, or null when no gate is open.
    innermost: Cell<*mut c_void>,
}

/// Where a state keeps the host's exception that a gate has stopped, until a protected call drops
/// it or a jump throws it again. None of the host's code runs in between. The layout is that of
/// `struct perigee_exception`, and the address tells the state's own exceptions from all others.
#[derive(Default)]
#[repr(C)]
pub struct ForeignException {
    /// A `std::exception_ptr`.
    kept: Cell<*mut c_void>,
    /// Destroys `kept`, and clears itself. It is set exactly while an exception is kept.
    release: Cell<Option<unsafe extern "C" fn(&ForeignException)>>,
}

impl ForeignException {
    /// Destroys the exception, if one is kept.
    #[inline]
    pub fn discard(&self) {
        if let Some(release) = self.release.get() {
            // SAFETY: `release` was stored together with the exception.
            unsafe { release(self) }
        }
    }
}

unsafe extern "C" {
    fn perigee_gate_enter(
        argument: *mut c_void,
        body: unsafe extern "C" fn(*mut c_void),
        gates: &Gates,
        exception: &ForeignException,
    ) -> Passage;
    fn perigee_gate_jump(gates: &Gates, exception: &ForeignException, status: *mut u8) -> !;
}

impl Gates {
    /// Runs `body` inside a new gate.
    #[inline(always)]
    pub fn enter<F: FnOnce()>(&self, exception: &ForeignException, body: F) -> Passage {
        unsafe extern "C" fn run<F: FnOnce()>(body: *mut c_void) {
            // SAFETY: `enter` passes an `F` that it neither uses nor drops afterwards.
            unsafe { body.cast::<F>().read()() }
        }

        let mut body = ManuallyDrop::new(body);
        let outer = self.innermost.get();
        // SAFETY: the gate calls `run` once, with the argument that it is given, and returns once.
        let passage =
            unsafe { perigee_gate_enter((&raw mut body).cast(), run::<F>, self, exception) };
        self.innermost.set(outer);
        passage
    }

    /// Whether a jump has somewhere to land.
    #[inline]
    pub fn is_open(&self) -> bool {
        !self.innermost.get().is_null()
    }

    /// Leaves for the innermost gate. While a host's exception is kept, that is thrown again.
    /// Whatever destructors do on the way, `status` arrives as it is now.
    ///
    /// # Safety
    ///
    /// The innermost gate is still on this native stack, and no Rust frame between here and there
    /// owns anything that needs `Drop`.
    #[inline(always)]
    pub unsafe fn jump<S: Copy>(&self, exception: &ForeignException, status: &Cell<S>) -> ! {
        const { assert!(size_of::<S>() == 1) };
        debug_assert!(self.is_open());
        // SAFETY: the caller's promise.
        unsafe { perigee_gate_jump(self, exception, status.as_ptr().cast()) }
    }

    /// Forgets every open gate, because the host has left, or is about to leave, their frames.
    pub fn abandon(&self) {
        self.innermost.set(ptr::null_mut());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use core::hint::black_box;

    fn enter(gates: &Gates, body: impl FnOnce()) -> Passage {
        gates.enter(&ForeignException::default(), body)
    }

    fn jump(gates: &Gates) {
        // SAFETY: the tests call this inside a gate, from frames that own nothing.
        unsafe { gates.jump(&ForeignException::default(), &Cell::new(0u8)) }
    }

    #[test]
    fn a_body_that_returns_runs_once_and_closes_its_gate() {
        let gates = Gates::default();
        let mut runs = 0;
        assert_eq!(enter(&gates, || runs += u32::from(gates.is_open())), Passage::Returned);
        assert_eq!(runs, 1);
        assert!(!gates.is_open());
    }

    #[test]
    fn a_jump_lands_at_the_innermost_gate() {
        let gates = Gates::default();
        let mut inner = None;
        let outer = enter(&gates, || {
            inner = Some(enter(&gates, || jump(&gates)));
            jump(&gates);
        });
        assert_eq!((inner, outer), (Some(Passage::Jumped), Passage::Jumped));
        assert!(!gates.is_open());
    }

    #[test]
    fn a_jump_passes_the_gates_of_another_thread() {
        let (ours, theirs) = (Gates::default(), Gates::default());
        let mut stopped = false;
        let passage = enter(&ours, || {
            enter(&theirs, || jump(&ours));
            stopped = true;
        });
        assert_eq!((passage, stopped), (Passage::Jumped, false));
        theirs.abandon();
        assert!(!theirs.is_open());
    }

    #[test]
    fn values_held_in_registers_survive_a_jump() {
        let gates = Gates::default();
        let [a, b, c, d, e, f] = [1_u64, 2, 3, 4, 5, 6].map(black_box);
        enter(&gates, || {
            let [u, v, w, x, y, z] = [7_u64; 6].map(black_box);
            enter(&gates, || ());
            black_box(u + v + w + x + y + z);
            jump(&gates);
        });
        assert_eq!([a, b, c, d, e, f], [1, 2, 3, 4, 5, 6]);
    }
}
