//! The functions that compiled code calls with its values still in registers, and its frames not made.
//!
//! So none may raise an error, run Lua code, end a cycle of the collector, move the stack or drop code. One
//! that would have to, declines: the code then leaves, or hands the instruction to a delegate. Only compiled
//! code calls them, with what their parameters say.

use core::cmp::Ordering;

use super::observer::{LONGEST_CLASS_CHAIN, metatable_of, table_of};
use super::types::tag_numbered;
use crate::dialect::DIALECT;
use crate::memory::OutOfMemory;
use crate::number;
use crate::object::{
    Blueprint, CallRecord, Event, Gc, Key, LuaClosure, LuaString, Object, Place, Prototype, Slot,
    Storage, Table, Tag, Template, Upvalue, Value, Wanted,
};
use crate::sys::convention::in_registers;
use crate::text::between_positions;
use crate::vm::delivery::Values;
use crate::vm::interpreter::protected::start_protected_call;
use crate::vm::{Lua, routines};

/// A value in two registers.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Halves {
    payload: u64,
    tag: u64,
}

/// The tag with which a helper that gives a value declines.
pub const DECLINED: Tag = Tag::DeadKey;

impl Halves {
    const DECLINED: Self = Self { payload: 0, tag: DECLINED as u64 };

    #[inline(always)]
    fn value(self) -> Value {
        // SAFETY: compiled code passes the halves of a value.
        unsafe { Value::from_parts(self.payload, tag_numbered(self.tag)) }
    }
}

impl From<Value> for Halves {
    #[inline(always)]
    fn from(value: Value) -> Self {
        Self { payload: value.payload(), tag: value.tag() as u64 }
    }
}

/// Runs `allocate` after any step of the collector that is due, and with no emergency collection.
#[inline(always)]
fn in_passing<T>(lua: Lua, allocate: impl FnOnce() -> Result<T, OutOfMemory>) -> Option<T> {
    lua.try_collect_in_passing().then(|| lua.memory().without_reclaimer(allocate).ok())?
}

in_registers!(
    /// The block for a table of `size` bytes, or null.
    pub extern "C" fn allocate_table(lua: Lua, size: usize) -> *mut u8 {
        let block =
            in_passing(lua, || lua.memory().allocate_object(size, Tag::Table.allocation_code()));
        block.map_or(core::ptr::null_mut(), |block| block.as_ptr())
    }

    /// `template` is the word of one with `entries`, or zero.
    pub extern "C" fn new_table(
        lua: Lua,
        template: u64,
        array: u32,
        entries: u32,
    ) -> Option<Gc<Table>> {
        // SAFETY: the code depends on the prototype that owns the template.
        let template =
            (template != 0).then(|| unsafe { Template::from_word(template, entries as usize) });
        in_passing(lua, || {
            Blueprint { template, array, entries, keeps_nodes_apart: true }
                .make(lua.heap().nursery())
        })
    }

    /// A closure of `prototype`, for a call of `parent` whose registers start at `base`.
    pub extern "C" fn new_closure(
        lua: Lua,
        prototype: Gc<Prototype>,
        parent: Gc<LuaClosure>,
        base: Slot,
    ) -> Option<Gc<LuaClosure>> {
        let place = Storage::new(Value::NIL);
        // SAFETY: the storage is initialised, and outlives the slot.
        let slot = unsafe { Slot::new((&place).into()) };
        in_passing(lua, || routines::make_closure(lua, slot, prototype, parent, base))?;
        place.get().as_lua_closure()
    }

    pub extern "C" fn string_of_byte(lua: Lua, byte: u8) -> Option<Gc<LuaString>> {
        let string = in_passing(lua, || lua.heap().string(&[byte]));
        lua.switch().compiler()?.one_byte_strings[usize::from(byte)].set(string);
        string
    }

    /// What `string.sub` gives, or nil.
    pub extern "C" fn substring(lua: Lua, string: Gc<LuaString>, first: i64, last: i64) -> Halves {
        let made =
            in_passing(lua, || lua.heap().string(between_positions(string.bytes(), first, last)));
        made.map_or(Value::NIL, Value::from).into()
    }

    /// The values from `first` up to `end` as one string, or nil. It declines all but short pieces of text.
    pub extern "C" fn join(lua: Lua, first: Slot, end: Slot) -> Halves {
        match in_passing(lua, || lua.join_short(first, end).transpose()) {
            Some(joined) => joined.map_or(Halves::DECLINED, |joined| Value::from(joined).into()),
            None => Value::NIL.into(),
        }
    }

    pub extern "C" fn close_upvalues(lua: Lua, level: Slot) {
        lua.close_upvalues(level);
    }

    pub extern "C" fn table_barrier(lua: Lua, table: Gc<Table>, key: Halves, value: Halves) {
        lua.heap().table_barrier(table, key.value(), value.value());
    }

    pub extern "C" fn upvalue_barrier(lua: Lua, upvalue: Gc<Upvalue>, value: Halves) {
        lua.heap().barrier_for_upvalue(lua.thread, upvalue, value.value());
    }

    pub extern "C" fn metatable_barrier(lua: Lua, owner: Object, metatable: Halves) {
        lua.heap().barrier(owner, metatable.value());
    }
);

/// Stands for the tag of a key that may have any.
const ANY_TAG: u8 = u8::MAX;

impl Halves {
    /// As [`Halves::value`], for a helper that is made for keys with `TAG`.
    #[inline(always)]
    fn key<const TAG: u8>(self) -> Value {
        if TAG == ANY_TAG { self } else { Self { tag: TAG.into(), ..self } }.value()
    }
}

/// Defines a function that gives the form of a helper for a key with a tag, if that is known.
macro_rules! forms_by_key {
    ($name:ident: $helper:ident for $($tag:ident)|+) => {
        pub fn $name(tag: Option<Tag>) -> *const () {
            match tag {
                $(Some(Tag::$tag) => $helper::<{ Tag::$tag as u8 }> as *const (),)+
                _ => $helper::<ANY_TAG> as *const (),
            }
        }
    };
}
forms_by_key!(getter_for: get for True | Table | Userdata | LuaClosure);
forms_by_key!(inheritor_for: get_inherited for ShortString);
forms_by_key!(setter_for: set for True | Integer | ShortString | Table | Userdata | LuaClosure);

in_registers!(
    extern "C" fn get<const TAG: u8>(table: Gc<Table>, key: Halves) -> Halves {
        Key::new(key.key::<TAG>())
            .and_then(|key| table.find(key))
            .map_or(Value::NIL, Place::get)
            .into()
    }

    pub extern "C" fn get_integer(table: Gc<Table>, key: i64) -> Halves {
        table.nodes().find_integer(key).map_or(Value::NIL, |node| node.value()).into()
    }

    /// What the `__index` tables of `object` have for a key that it lacks itself. It declines a function.
    extern "C" fn get_inherited<const TAG: u8>(lua: Lua, object: Halves, key: Halves) -> Halves {
        let (mut object, key) = (object.value(), key.key::<TAG>());
        for _ in 0..LONGEST_CLASS_CHAIN {
            let handler = metatable_of(lua, object)
                .and_then(|it| it.event_field(Event::Index, &lua.heap().roots.event_names));
            let Some(class) = handler.and_then(table_of) else {
                return if handler.is_none() && object.as_table().is_some() {
                    Value::NIL.into()
                } else {
                    Halves::DECLINED
                };
            };
            let value = key
                .as_short_string()
                .map_or_else(|| class.get(key), |key| class.get_short_string(key));
            if !value.is_nil() {
                return value.into();
            }
            object = class.into();
        }
        Halves::DECLINED
    }

    /// Stores in `table`, unless that takes a metamethod, an error or a report. Says whether it has.
    extern "C" fn set<const TAG: u8>(
        lua: Lua,
        table: Gc<Table>,
        key: Halves,
        value: Halves,
    ) -> usize {
        let (Some(key), value) = (Key::new(key.key::<TAG>()), value.value()) else { return 0 };
        let place = table.find(key);
        let is_plain = match place {
            Some(Place::Hash(node))
                if node.is_watched() || node.is_reserved() && value.is_nil() =>
            {
                false
            }
            Some(place) if !place.get().is_nil() => true,
            _ => {
                let names = &lua.heap().roots.event_names;
                !(table.is_watched() && key.value().as_short_string().is_some())
                    && table
                        .metatable()
                        .is_none_or(|it| it.event_field(Event::NewIndex, names).is_none())
            }
        };
        match place {
            _ if !is_plain => return 0,
            Some(place) => {
                table.set_at(key, place, value);
                table.absent_events.set(0);
                lua.heap().table_barrier(table, key.value(), value);
            }
            None if value.is_nil() && !DIALECT.tables.nil_takes_a_place => {}
            None => {
                if lua
                    .memory()
                    .without_reclaimer(|| table.insert(lua.memory(), key, value))
                    .is_err()
                {
                    return 0;
                }
                lua.heap().insertion_barrier(table, key.value(), value);
            }
        }
        1
    }

    pub extern "C" fn length(table: Gc<Table>) -> i64 {
        table.length()
    }
);

/// What [`next`] says.
pub const NO_MORE: i64 = 0;
pub const UNKNOWN_KEY: i64 = 2;

in_registers!(
    /// Puts the entry of `table` that follows `key` in `variables`. `control` is the loop's slot for the key,
    /// whose spare word remembers the node where that was found.
    pub extern "C" fn next(table: Gc<Table>, key: Halves, control: Slot, variables: Slot) -> i64 {
        let (key, nodes) = (key.value(), table.nodes().as_slice());
        let remembered = control.spare_word() as usize;
        let position = match nodes.get(remembered) {
            Some(node) if !key.is_nil() && node.has_key(key.payload(), key.tag()) => {
                Ok(table.array_size() + remembered + 1)
            }
            _ => table.position_after(key),
        };
        let Ok(position) = position else { return UNKNOWN_KEY };
        let Some((key, value, after)) = table.entry_from(position) else { return NO_MORE };
        control.set_spare_word(after.wrapping_sub(table.array_size() + 1) as u32);
        variables.set(key);
        variables.above(1).set(value);
        1
    }

    /// Pushes the frame of an inlined `pcall` or `xpcall`, for which there is room.
    pub extern "C" fn start_protection(
        lua: Lua,
        first: Slot,
        record: CallRecord,
        has_handler: bool,
    ) {
        lua.thread
            .push_frame()
            .inspect(|own| start_protected_call(lua, own, first, record, has_handler));
    }

    /// Pops that frame.
    pub extern "C" fn stop_protection(lua: Lua) {
        lua.stop_protecting(lua.thread.frame());
        lua.thread.pop_frame();
    }

    /// Copies the extra arguments of the newest frame to `to`, and leaves an open top or as many as are `wanted`.
    /// Says whether there was room.
    pub extern "C" fn copy_varargs(lua: Lua, base: Slot, to: Slot, wanted: i32) -> usize {
        let (present, wanted) =
            (lua.thread.frame().lua().arguments.get() as usize, Wanted::from_code(wanted));
        let count = present.min(wanted.count_or_max());
        let has_room = lua.has_room(to, count * Slot::SIZE);
        if has_room {
            to.copy_from(base.below(1 + present), count);
            lua.adjust_results(Values { first: to, count }, wanted);
        }
        has_room.into()
    }

    /// Moves the values from `first` up to the open top down to `to`, as the results of a call that has `wanted`.
    pub extern "C" fn move_results(lua: Lua, first: Slot, to: Slot, wanted: i32) {
        let results = Values { first, count: lua.top_slot().count_from(first) };
        lua.deliver_to_call_instruction(
            CallRecord::for_call_instruction(Wanted::from_code(wanted)),
            to,
            results,
        );
    }
);

/// What [`equal`] says for two objects that only a metamethod could find equal.
pub const ASK_METAMETHOD: i64 = 2;

in_registers!(
    pub extern "C" fn equal(lua: Lua, left: Halves, right: Halves) -> i64 {
        let (left, right) = (left.value(), right.value());
        let has_handler = |value: Value| {
            let metatable = value.metatable_field().and_then(core::cell::Cell::get);
            metatable.is_some_and(|it| {
                it.event_field(Event::Equal, &lua.heap().roots.event_names).is_some()
            })
        };
        match left.raw_equals(right) {
            false if left.tag() == right.tag() && (has_handler(left) || has_handler(right)) => {
                ASK_METAMETHOD
            }
            is_equal => is_equal.into(),
        }
    }

    /// Less than, equal to or greater than zero.
    pub extern "C" fn collate(left: Gc<LuaString>, right: Gc<LuaString>) -> i64 {
        let order: Ordering = left.collate(right);
        order as i64
    }

    /// The divisor is not zero.
    pub extern "C" fn modulo(left: i64, right: i64) -> i64 {
        number::modulo(left, right).unwrap_or(0)
    }

    /// The divisor is not zero.
    pub extern "C" fn floor_divide(left: i64, right: i64) -> i64 {
        number::floor_divide(left, right).unwrap_or(0)
    }

    pub extern "C" fn shift_left(value: i64, count: i64) -> i64 {
        number::shift_left(value, count)
    }

    pub extern "C" fn float_modulo(left: f64, right: f64) -> f64 {
        number::float_modulo(left, right)
    }

    pub extern "C" fn power(base: f64, exponent: f64) -> f64 {
        number::power(base, exponent)
    }
);
