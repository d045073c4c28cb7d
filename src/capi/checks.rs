//! The checked build: what the manual requires of a caller, with a message for each breach.

use core::ffi::c_int;
use core::ops::RangeInclusive;

use super::types::State;
use crate::api::{Lua, REGISTRY_INDEX, Type, upvalue_index};
use crate::sys::abort_with;
use crate::text::Message;

pub const MOST_UPVALUES: c_int = 255;

/// A call to an export. Each method returns only if its requirement is met.
#[derive(Clone, Copy)]
pub struct Call {
    /// The Rust path of an item inside the export.
    path: &'static str,
    lua: Lua,
}

impl Call {
    pub fn new(path: &'static str, state: State) -> Self {
        Self { path, lua: state.ours().lua() }
    }

    #[cold]
    fn fail(self, cause: &dyn Message) -> ! {
        abort_with(("Perigee: ", self.path.rsplit("::").nth(1), ": ", cause))
    }

    pub fn holds(self, condition: bool, cause: impl Message) {
        if !condition {
            self.fail(&cause);
        }
    }

    /// `index` may be read, though it need not hold a value.
    pub fn acceptable(self, index: c_int) {
        let top = self.lua.top();
        let reserved = top as isize + self.lua.reserved_room().max(0);
        if index > 0 {
            let cause = ("index ", index, " is beyond the ", reserved as i64, " reserved slots");
            self.holds(index as isize <= reserved, cause);
        } else if index > REGISTRY_INDEX {
            self.on_stack(index);
        } else {
            let is_upvalue = index >= upvalue_index(MOST_UPVALUES + 1);
            self.holds(is_upvalue, ("index ", index, " is not a pseudo-index"));
        }
    }

    /// `index` holds a value.
    pub fn valid(self, index: c_int) {
        if index > REGISTRY_INDEX {
            return self.on_stack(index);
        }
        let n = upvalue_index(0) - index;
        self.holds(self.lua.try_get(index).is_some(), ("the running function has no upvalue ", n));
    }

    /// `index` holds a value, and is no pseudo-index.
    pub fn on_stack(self, index: c_int) {
        let top = self.lua.top();
        let cause = ("index ", index, " is not on the stack, whose top is ", top);
        self.holds(index != 0 && index.unsigned_abs() <= top as u32, cause);
    }

    /// The stack has at least `count` values.
    pub fn values(self, count: c_int) {
        let top = self.lua.top();
        self.holds(count >= 0, "a count of values is negative");
        self.holds(count <= top, ("too few values: it needs ", count, " and the stack has ", top));
    }

    /// The stack has room for `count` more values.
    pub fn room(self, count: c_int) {
        let fits = count <= 0 || count as isize <= self.lua.reserved_room();
        self.holds(fits, "stack overflow: no reserved slot is left; call lua_checkstack first");
    }

    pub fn typed(self, index: c_int, expected: Type) {
        self.valid(index);
        let actual = self.lua.get(index).type_of();
        let types = (actual.name(), ", not a ", expected.name());
        self.holds(actual == expected, ("the value at index ", index, " is a ", types));
    }

    pub fn table(self, index: c_int) {
        self.typed(index, Type::Table);
    }

    pub fn table_or_nil(self, index: c_int) {
        self.valid(index);
        if !self.lua.get(index).is_nil() {
            self.table(index);
        }
    }

    pub fn within(self, what: &str, value: c_int, range: RangeInclusive<c_int>) {
        self.holds(range.contains(&value), (what, " ", value, " is out of range"));
    }

    /// `other` is a thread of the same state, with room for `count` more values.
    pub fn receives(self, other: State, count: c_int) {
        let other = Self::new(self.path, other);
        self.holds(self.lua.shares_state_with(other.lua), "the threads belong to unrelated states");
        if other.lua != self.lua {
            other.room(count);
        }
    }

    /// A function and its `arguments` are on the stack, and its `results` will fit.
    pub fn call(self, arguments: c_int, results: c_int) {
        self.values(arguments);
        self.values(arguments + 1);
        self.within("the number of results", results, -1..=i16::MAX.into());
        self.room(results - arguments - 1);
    }

    /// `index` is zero, or that of a message handler.
    pub fn handler(self, index: c_int) {
        if index != 0 {
            self.on_stack(index);
        }
    }
}
