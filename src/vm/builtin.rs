//! Our own library functions.
//!
//! A builtin has a *body*, which runs in a frame like any C function but returns its errors. It may
//! also have a *shortcut*, which the interpreter tries first, with no frame, when no hook is set.
//! A shortcut handles the usual arguments and declines all others; it never raises an error or
//! calls a function. Since it is found through the function's value, replacing a library function
//! needs no guard.

use core::ffi::c_int;
use core::ops::Range;

use super::delivery::Values;
use super::interpreter::native::{BuiltinHandler, call_builtin_in_frame, try_shortcut};
use super::interpreter::protected::{pcall_shortcut, xpcall_shortcut};
use super::{Lua, Result, Returns, Unanchored};
use crate::dialect::DIALECT;
use crate::object::{CFunction, Gc, LuaString, RawState, Slot, Tag, Value, Wanted};
use crate::sys::convention::in_registers;

pub type Body = fn(Lua) -> Result<Returns>;

/// A type that stands for a body, so that each body gets an entry point of its own.
pub trait Define {
    const BODY: Body;
}

/// Does for a C caller what the body does.
///
/// # Safety
/// See [`Builtin::run_for_c`].
unsafe extern "C" fn entry<D: Define>(state: *mut RawState) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { Builtin::run_for_c(state, D::BODY) }
}

in_registers!(
    /// A shortcut for compiled code. It takes the slot of the function, the end of the arguments and the code of
    /// what is [`Wanted`]. It gives 1 once it has delivered the results, or 0 if it declines.
    pub(super) type CallableShortcut = extern "C" fn(Lua, Slot, Slot, i32) -> usize;
);

in_registers!(
    pub type FloatFunction = extern "C" fn(f64) -> f64;
);

pub struct Builtin {
    /// What a call instruction jumps to.
    pub(super) handler: BuiltinHandler,
    pub(super) intrinsic: Option<Intrinsic>,
    pub(super) shortcut: Option<CallableShortcut>,
    releases_resource: bool,
    body: Body,
    entry: CFunction,
}

/// A library function that the interpreter or the compiler knows, and runs without calling its body if it
/// can.
#[derive(Clone, Copy)]
pub enum Intrinsic {
    /// `next`, as the iterator of a generic loop.
    Next,
    /// The iterator of `ipairs`.
    NextElement,
    ProtectedCall,
    ProtectedCallWithHandler,
    Assert,
    Type,
    Select,
    GetMetatable,
    SetMetatable,
    /// `pairs` or `ipairs`, with the iterator that it gives where that needs no closure.
    Pairs(&'static Builtin),
    Absolute,
    Floor,
    Ceiling,
    Minimum,
    Maximum,
    SquareRoot,
    /// Any other function from a float to a float.
    OfFloat(FloatFunction),
    StringLength,
    Byte,
    /// `string.sub`
    Substring,
    /// `string.char`
    Character,
    RawGet,
    /// `table.insert`
    Insert,
    /// Its shortcut changes no table.
    ReadOnly,
}

impl Builtin {
    pub const fn new<D: Define>() -> Self {
        Self {
            handler: call_builtin_in_frame,
            intrinsic: None,
            shortcut: None,
            releases_resource: false,
            body: D::BODY,
            entry: entry::<D>,
        }
    }

    pub const fn with_shortcut<S: Shortcut>(self) -> Self {
        in_registers!(
            extern "C" fn attempt<S: Shortcut>(
                lua: Lua,
                function: Slot,
                end: Slot,
                wanted: i32,
            ) -> usize {
                let Some(results) = S::attempt(Arguments { lua, first: function.above(1), end })
                else {
                    return 0;
                };
                let wanted = Wanted::from_code(wanted);
                let count = results.store_wanted(function, wanted.count_or_max());
                lua.adjust_results(Values { first: function, count }, wanted);
                1
            }
        );
        Self { handler: try_shortcut::<S>, shortcut: Some(attempt::<S>), ..self }
    }

    /// Whether it was made [`Builtin::with_shortcut`], for the test that compares the two ways.
    pub fn has_shortcut(&self) -> bool {
        self.shortcut.is_some()
    }

    /// Declares that it is a finalizer that gives something back to the system, which even the
    /// closing of an interrupted state must do.
    pub const fn releasing_resource(self) -> Self {
        Self { releases_resource: true, ..self }
    }

    /// Declares that the body does what `intrinsic` does.
    pub const fn known_as(self, intrinsic: Intrinsic) -> Self {
        let handler = match intrinsic {
            Intrinsic::ProtectedCall => pcall_shortcut,
            Intrinsic::ProtectedCallWithHandler => xpcall_shortcut,
            _ => self.handler,
        };
        Self { handler, intrinsic: Some(intrinsic), ..self }
    }

    #[inline(always)]
    pub(super) fn run(&self, lua: Lua) -> Result<Returns> {
        (self.body)(lua)
    }

    /// What `lua_tocfunction` gives.
    #[inline]
    pub fn entry(&self) -> CFunction {
        self.entry
    }

    /// # Safety
    /// `state` is a live thread, whose newest frame is that of a C function.
    #[inline(never)]
    pub unsafe fn run_for_c(state: *mut RawState, body: Body) -> c_int {
        // SAFETY: the caller's promise, and a caller of a C function expects it to jump.
        unsafe {
            let lua = Lua::from_raw(state);
            lua.unwrap_or_raise(body(lua)).0 as c_int
        }
    }
}

impl From<&'static Builtin> for Value {
    #[inline(always)]
    fn from(builtin: &'static Builtin) -> Self {
        // SAFETY: the payload is the address of a static builtin.
        unsafe {
            Self::from_parts(core::ptr::from_ref(builtin).expose_provenance() as u64, Tag::Builtin)
        }
    }
}

impl Value {
    #[inline(always)]
    pub fn as_builtin(self) -> Option<&'static Builtin> {
        // SAFETY: the payload is what the tag says.
        (self.tag() == Tag::Builtin).then(|| unsafe { self.non_null().as_ref() })
    }

    /// Whether it is a function of the host's, or a builtin that releases a resource.
    pub(super) fn may_release_resource(self) -> bool {
        let function = self.as_native_closure().map_or(self, Gc::function);
        function.as_builtin().map_or(function.is_c_function(), |builtin| builtin.releases_resource)
    }

    /// The builtin that this is, in the form that the dialect gives to a function of its libraries.
    #[inline(always)]
    pub(super) fn as_library_function(self) -> Option<&'static Builtin> {
        if DIALECT.has_environments { self.as_native_closure()?.function() } else { self }
            .as_builtin()
    }
}

pub trait Shortcut {
    fn attempt(arguments: Arguments) -> Option<impl Results>;
}

/// The arguments of a call that has no frame.
#[derive(Clone, Copy)]
pub struct Arguments {
    pub(super) lua: Lua,
    pub(super) first: Slot,
    pub(super) end: Slot,
}

impl Arguments {
    #[inline(always)]
    pub fn count(self) -> usize {
        self.end.count_from(self.first)
    }

    /// Whether there is an argument at `index`, counting from zero.
    #[inline(always)]
    pub fn has(self, index: usize) -> bool {
        self.first.address() + index * Slot::SIZE < self.end.address()
    }

    #[inline(always)]
    pub fn at(self, index: usize) -> Option<Value> {
        self.has(index).then(|| self.first.above(index).get())
    }

    /// The argument at `index`, or nil.
    #[inline(always)]
    pub fn get(self, index: usize) -> Value {
        self.at(index).unwrap_or(Value::NIL)
    }

    /// The arguments from `index` on, as results.
    #[inline(always)]
    pub fn tail(self, index: usize) -> Range<Slot> {
        self.first.above(index.min(self.count()))..self.end
    }

    /// The thread, for what can be done without a frame, an error or a call.
    #[inline(always)]
    pub fn lua(self) -> Lua {
        self.lua
    }

    /// The first upvalue of the function that is called.
    #[inline(always)]
    pub fn first_upvalue(self) -> Option<Value> {
        Some(self.first.below(1).get().as_native_closure()?.upvalues().first()?.get())
    }

    /// Ends a shortcut that can no longer decline: anchors `value` in the place of its result.
    #[inline(always)]
    pub fn result(self, value: Unanchored<impl Copy + Into<Value>>) -> Value {
        value.store(self.first.below(1)).into()
    }

    /// Prepares for an allocation, unless the collector should have its turn first.
    #[inline(always)]
    pub fn may_allocate(self) -> Option<()> {
        self.lua.set_top_slot(self.end);
        (self.lua.memory().credit() >= 0).then_some(())
    }

    /// A new string, if that needs no collection step and there is memory for it.
    #[inline(always)]
    pub fn string(self, bytes: &[u8]) -> Option<Gc<LuaString>> {
        self.may_allocate().and_then(|()| self.lua.heap().string(bytes).ok())
    }
}

/// What a shortcut gives: nothing, a value, a few values, or some of its arguments.
pub trait Results: Sized {
    /// Stores them from `target` up, which has room for three, and says how many they are.
    fn store(self, target: Slot) -> usize;

    /// As [`Results::store`], but those after the first `wanted` may be left out.
    #[inline(always)]
    fn store_wanted(self, target: Slot, _wanted: usize) -> usize {
        self.store(target)
    }
}

impl Results for () {
    #[inline(always)]
    fn store(self, _: Slot) -> usize {
        0
    }
}

impl Results for Value {
    #[inline(always)]
    fn store(self, target: Slot) -> usize {
        target.set(self);
        1
    }
}

impl Results for (Value, Option<Value>) {
    #[inline(always)]
    fn store(self, target: Slot) -> usize {
        self.0.store(target) + self.1.map_or(0, |second| second.store(target.above(1)))
    }
}

impl<const COUNT: usize> Results for [Value; COUNT] {
    #[inline(always)]
    fn store(self, target: Slot) -> usize {
        self.into_iter().enumerate().map(|(index, value)| value.store(target.above(index))).sum()
    }
}

impl Results for Range<Slot> {
    #[inline(always)]
    fn store(self, target: Slot) -> usize {
        self.store_wanted(target, usize::MAX)
    }

    #[inline(always)]
    fn store_wanted(self, target: Slot, wanted: usize) -> usize {
        let count = self.end.count_from(self.start).min(wanted);
        target.copy_from(self.start, count);
        count
    }
}

impl<A: Results, B: Results> Results for core::result::Result<A, B> {
    #[inline(always)]
    fn store(self, target: Slot) -> usize {
        self.store_wanted(target, usize::MAX)
    }

    #[inline(always)]
    fn store_wanted(self, target: Slot, wanted: usize) -> usize {
        match self {
            Ok(one) => one.store_wanted(target, wanted),
            Err(other) => other.store_wanted(target, wanted),
        }
    }
}
