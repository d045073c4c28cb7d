//! What a thread counts about the calls that are under way on it.

use core::cell::Cell;

/// No interpreter is catching errors. No depth is this great.
const NOT_CATCHING: u16 = u16::MAX;

/// The counts that a call raises when it starts and lowers when it returns.
///
/// An error or a yield skips the lowering. So whoever catches one has cloned the counts beforehand,
/// and [restores](CallCounts::restore) them. A resume starts them afresh.
#[derive(Clone)]
#[repr(C)]
pub struct CallCounts {
    /// Calls that have recursed on the native stack, those of the resumers included.
    native: Cell<u16>,
    /// Calls that the interpreter made from the middle of an instruction, or for `pcall`. They take
    /// no native stack here, but they do in the reference, so they count towards the same limit.
    nested: Cell<u16>,
    /// Calls that a yield may not cross.
    yield_barriers: Cell<u16>,
    /// Protected calls and resumes that have a gate open.
    protections: Cell<u16>,
    /// The value of `native` for the innermost interpreter that a gate stands directly around.
    catching_depth: Cell<u16>,
    /// False while a hook or a finalizer runs.
    allows_hooks: Cell<bool>,
}

assert_layout!(CallCounts { native: 0, nested: 2, catching_depth: 8 }, size: 12);

impl CallCounts {
    /// The counts of a thread that is running nothing. The main thread can never yield.
    #[inline]
    pub fn idle(is_main_thread: bool) -> Self {
        Self {
            native: 0.into(),
            nested: 0.into(),
            yield_barriers: u16::from(is_main_thread).into(),
            protections: 0.into(),
            catching_depth: NOT_CATCHING.into(),
            allows_hooks: true.into(),
        }
    }

    #[inline(always)]
    pub fn restore(&self, earlier: &Self) {
        self.native.set(earlier.native.get());
        self.nested.set(earlier.nested.get());
        self.yield_barriers.set(earlier.yield_barriers.get());
        self.protections.set(earlier.protections.get());
        self.catching_depth.set(earlier.catching_depth.get());
        self.allows_hooks.set(earlier.allows_hooks.get());
    }

    /// As [`CallCounts::restore`], for a `pcall` that started after `earlier`, in the same
    /// interpreter, with `nested_calls` under way.
    pub fn restore_with_nested_calls(&self, earlier: &Self, nested_calls: u16) {
        let nested = self.nested.get().min(nested_calls);
        self.restore(earlier);
        self.nested.set(nested);
    }

    /// The depth that the limit on C calls applies to.
    #[inline(always)]
    pub fn depth(&self) -> u16 {
        self.native.get() + self.nested.get()
    }

    #[inline(always)]
    pub fn native_depth(&self) -> u16 {
        self.native.get()
    }

    #[inline(always)]
    pub fn set_native_depth(&self, depth: u16) {
        self.native.set(depth);
    }

    #[inline(always)]
    pub fn enter_native_call(&self) {
        self.native.update(|depth| depth + 1);
    }

    #[inline(always)]
    pub fn leave_native_call(&self) {
        self.native.update(|depth| depth - 1);
    }

    /// Forgets the calls deeper than `depth`, which the host has left by a jump of its own, and says
    /// how many they were. Each was a `lua_call`, and so a yield barrier.
    pub fn abandon_native_calls(&self, depth: u16) -> u16 {
        let calls = self.native.replace(depth).saturating_sub(depth);
        self.yield_barriers.update(|barriers| barriers.saturating_sub(calls));
        calls
    }

    /// How many nested calls have started since the last resume, and not ended.
    #[inline(always)]
    pub fn nested_calls(&self) -> u16 {
        self.nested.get()
    }

    #[inline(always)]
    pub fn enter_nested_call(&self) {
        self.nested.update(|calls| calls + 1);
    }

    /// A call that started before a yield may find the count at zero.
    #[inline(always)]
    pub fn leave_nested_call(&self) {
        self.nested.update(|calls| calls.saturating_sub(1));
    }

    /// Ends the nested calls that started after the count was `earlier`.
    #[inline(always)]
    pub fn leave_nested_calls_since(&self, earlier: u16) {
        self.nested.update(|calls| calls.min(earlier));
    }

    #[inline(always)]
    pub fn has_yield_barrier(&self) -> bool {
        self.yield_barriers.get() > 0
    }

    #[inline(always)]
    pub fn add_yield_barrier(&self) {
        self.yield_barriers.update(|barriers| barriers + 1);
    }

    #[inline(always)]
    pub fn remove_yield_barrier(&self) {
        self.yield_barriers.update(|barriers| barriers - 1);
    }

    /// Whether an error has a gate to go to.
    #[inline(always)]
    pub fn is_protected(&self) -> bool {
        self.protections.get() > 0
    }

    /// Counts a protected call. Only [`CallCounts::restore`] ends it, whether it fails or not.
    #[inline(always)]
    pub fn add_protection(&self) {
        self.protections.update(|protections| protections + 1);
    }

    /// Runs `body`, which opens a gate and starts an interpreter directly inside it.
    #[inline(always)]
    pub fn while_catching<T>(&self, body: impl FnOnce() -> T) -> T {
        let outer = self.catching_depth.replace(self.native.get());
        let outcome = body();
        self.catching_depth.set(outer);
        outcome
    }

    /// Whether no native call lies between the running interpreter and its gate. Only then can that
    /// interpreter catch errors for a `pcall`.
    #[inline(always)]
    pub fn is_catching(&self) -> bool {
        self.catching_depth.get() == self.native.get()
    }

    /// Runs `body`, the resumption of a coroutine, at the resumer's `depth`.
    #[inline(always)]
    pub fn while_resumed<T>(&self, depth: u16, body: impl FnOnce() -> T) -> T {
        let barriers = self.yield_barriers.replace(0);
        self.native.set(depth);
        self.nested.set(0);
        self.protections.set(1);
        let outcome = body();
        self.protections.set(0);
        self.native.set(0);
        self.yield_barriers.set(barriers);
        outcome
    }

    #[inline(always)]
    pub fn allows_hooks(&self) -> bool {
        self.allows_hooks.get()
    }

    #[inline(always)]
    pub fn set_allows_hooks(&self, allows: bool) {
        self.allows_hooks.set(allows);
    }
}
