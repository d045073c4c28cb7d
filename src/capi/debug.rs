//! The debug interface: activation records, locals, upvalues and hooks.

use core::ffi::{c_char, c_int};
use core::mem::offset_of;

use super::types::{State, Text, or_null};
use crate::api::{
    Activation, FrameId, FunctionInfo, Hook, HookMask, Label, Lua, Type, Unanchored, Value,
};
use crate::dialect::DIALECT;
use crate::text::{Message, SHORT_SOURCE_SIZE, ShortSource};

/// The caller need not initialise it: only `i_ci` is read, after `lua_getstack` or a hook set it.
#[repr(C)]
pub struct lua_Debug {
    pub event: c_int,
    pub name: *const c_char,
    pub namewhat: *const c_char,
    pub what: *const c_char,
    pub source: *const c_char,
    #[cfg(since = "5.4")]
    pub srclen: usize,
    pub currentline: c_int,
    #[cfg(abi = "5.1")]
    pub nups: c_int,
    pub linedefined: c_int,
    pub lastlinedefined: c_int,
    #[cfg(since = "5.2")]
    pub nups: u8,
    #[cfg(since = "5.2")]
    pub nparams: u8,
    #[cfg(since = "5.2")]
    pub isvararg: u8,
    #[cfg(since = "5.5")]
    pub extraargs: u8,
    #[cfg(since = "5.2")]
    pub istailcall: u8,
    #[cfg(abi = "5.4")]
    pub ftransfer: u16,
    #[cfg(abi = "5.4")]
    pub ntransfer: u16,
    #[cfg(since = "5.5")]
    pub ftransfer: c_int,
    #[cfg(since = "5.5")]
    pub ntransfer: c_int,
    pub short_src: [u8; SHORT_SOURCE_SIZE],
    /// An [`Activation`].
    #[cfg(since = "5.2")]
    pub i_ci: usize,
    #[cfg(abi = "5.1")]
    pub i_ci: c_int,
}

// The VM fills in a hook's record without knowing the type.
const _: () = {
    let layout = DIALECT.runtime.debug_record;
    assert!(size_of::<lua_Debug>() == layout.size);
    assert!(offset_of!(lua_Debug, currentline) == layout.current_line);
    assert!(offset_of!(lua_Debug, i_ci) == layout.frame);
};

impl lua_Debug {
    /// The thread and the frame that it describes. `given` is the thread that came with it.
    fn frame(&self, given: Lua) -> (Lua, FrameId) {
        // SAFETY: a record is valid only while its call is.
        let (thread, index) = unsafe { Activation(self.i_ci as u64).locate(given) };
        (thread, FrameId(index))
    }

    /// Fills in what `option` asks for, and says whether it names a part of the record.
    fn describe(&mut self, option: u8, lua: Lua, function: Value, frame: Option<FrameId>) -> bool {
        match option {
            b'S' => self.describe_source(&FunctionInfo::of(function)),
            b'u' => self.describe_variables(&FunctionInfo::of(function)),
            b'l' => {
                let line = frame.and_then(|frame| lua.frame_line(frame));
                self.currentline = line.map_or(-1, |line| line as c_int);
            }
            b'n' => {
                let name = frame.and_then(|frame| lua.frame_name(frame));
                let unnamed = or_null((frame == Some(FrameId::LOST)).then_some(c""));
                self.namewhat = name.map_or(c"", |name| name.kind).as_ptr();
                self.name = name.map_or(unnamed, |name| name.text.as_ptr().cast());
            }
            #[cfg(since = "5.2")]
            b't' => {
                self.istailcall = frame.is_some_and(|frame| lua.frame_is_tail_call(frame)).into();
                #[cfg(since = "5.5")]
                (self.extraargs = frame.map_or(0, |frame| lua.frame_extra_arguments(frame)));
            }
            #[cfg(since = "5.4")]
            b'r' => {
                let (first, count) = frame.map_or((0, 0), |frame| lua.frame_transfer(frame));
                (self.ftransfer, self.ntransfer) = (first as _, count as _);
            }
            _ => return false,
        }
        true
    }

    fn describe_source(&mut self, function: &FunctionInfo) {
        self.what = function.kind.word().as_ptr();
        let source = function.source.bytes();
        self.source = source.as_ptr().cast();
        #[cfg(since = "5.4")]
        (self.srclen = source.len());
        (self.linedefined, self.lastlinedefined) = (function.first_line, function.last_line);
        let mut length = 0;
        ShortSource { name: source }.write(&mut |piece| {
            let count = piece.len().min(SHORT_SOURCE_SIZE - 1 - length);
            self.short_src[length..][..count].copy_from_slice(&piece[..count]);
            length += count;
        });
        self.short_src[length] = 0;
    }

    fn describe_variables(&mut self, function: &FunctionInfo) {
        self.nups = function.upvalues as _;
        #[cfg(since = "5.2")]
        ((self.nparams, self.isvararg) = (function.parameters, function.is_vararg.into()));
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn lua_getstack(state: State, level: c_int, record: &mut lua_Debug) -> c_int {
    let lua = enter!(state);
    let activation = lua.frame_at(level).map(|frame| Activation::new(lua, frame.0));
    activation.inspect(|activation| record.i_ci = activation.0 as _).is_some().into()
}

#[unsafe(no_mangle)]
pub extern "C" fn lua_getinfo(state: State, options: Text, record: &mut lua_Debug) -> c_int {
    let mut options = options.each_byte().peekable();
    let (lua, (owner, frame)) = if options.next_if_eq(&b'>').is_some() {
        (enter!(state, typed(-1, Type::Function)), (state.lua(), None))
    } else {
        let (owner, frame) = record.frame(state.lua());
        (enter!(state), (owner, Some(frame)))
    };
    let function = frame.map_or_else(|| lua.get(-1), |frame| owner.frame_function(frame));
    let (mut are_valid, mut is_wanted, mut wants_lines) = (true, false, false);
    for option in options {
        match option {
            b'f' => is_wanted = true,
            b'L' => wants_lines = true,
            _ => are_valid &= record.describe(option, owner, function, frame),
        }
    }
    // A function that is given stays on the stack, and so alive, until the end.
    let is_given = frame.is_none();
    if is_wanted && !is_given {
        lua.push(function);
    }
    let function_index = lua.top();
    if wants_lines {
        lua.or_raise(lua.push_active_lines(function));
    }
    if is_given && !is_wanted {
        lua.remove(function_index);
    }
    are_valid.into()
}

/// Pushes the value of a variable, if there is one, and gives its name.
fn push_variable(lua: Lua, variable: Option<(Label, Unanchored)>) -> *const c_char {
    name_or_null(variable.map(|(name, value)| {
        value.push_on(lua);
        name
    }))
}

fn name_or_null(name: Option<Label>) -> *const c_char {
    or_null(name.as_ref().map(Label::c_str))
}

#[unsafe(no_mangle)]
pub extern "C" fn lua_getlocal(
    state: State,
    record: Option<&lua_Debug>,
    n: c_int,
) -> *const c_char {
    let Some(record) = record else {
        let lua = enter!(state, values(1));
        return name_or_null(lua.parameter_name(lua.get(-1), n));
    };
    let lua = enter!(state, room(1));
    let (mut owner, frame) = record.frame(lua);
    push_variable(lua, owner.local(frame, n))
}

#[unsafe(no_mangle)]
pub extern "C" fn lua_setlocal(state: State, record: &lua_Debug, n: c_int) -> *const c_char {
    let lua = enter!(state, values(1));
    let (owner, frame) = record.frame(lua);
    let name = owner.set_local(frame, n, lua.get(-1));
    if name.is_some() || cfg!(not(since = "5.3")) {
        lua.discard(1);
    }
    name_or_null(name)
}

#[unsafe(no_mangle)]
pub extern "C" fn lua_getupvalue(state: State, index: c_int, n: c_int) -> *const c_char {
    let mut lua = enter!(state, acceptable(index), room(1));
    push_variable(state.lua(), lua.upvalue(lua.get(index), n))
}

#[unsafe(no_mangle)]
pub extern "C" fn lua_setupvalue(state: State, index: c_int, n: c_int) -> *const c_char {
    let lua = enter!(state, acceptable(index), values(1));
    name_or_null(lua.set_upvalue(lua.get(index), n, lua.get(-1)).inspect(|_| lua.discard(1)))
}

#[cfg(since = "5.2")]
#[unsafe(no_mangle)]
pub extern "C" fn lua_upvalueid(state: State, index: c_int, n: c_int) -> *mut core::ffi::c_void {
    let lua = enter!(state, typed(index, Type::Function));
    lua.upvalue_id(lua.get(index), n).unwrap_or_default()
}

#[cfg(since = "5.2")]
#[unsafe(no_mangle)]
pub extern "C" fn lua_upvaluejoin(
    state: State,
    index: c_int,
    n: c_int,
    source: c_int,
    source_n: c_int,
) {
    let lua = enter!(state, typed(index, Type::Function), typed(source, Type::Function));
    lua.join_upvalues(lua.get(index), n, lua.get(source), source_n);
}

#[cfg(since = "5.3")]
#[unsafe(no_mangle)]
pub extern "C" fn lua_sethook(state: State, hook: Option<Hook>, mask: c_int, count: c_int) {
    enter!(state).set_hook(hook, HookMask::from_bits_retain(mask as u8), count);
}

#[cfg(not(since = "5.3"))]
#[unsafe(no_mangle)]
pub extern "C" fn lua_sethook(
    state: State,
    hook: Option<Hook>,
    mask: c_int,
    count: c_int,
) -> c_int {
    enter!(state).set_hook(hook, HookMask::from_bits_retain(mask as u8), count);
    1
}

#[unsafe(no_mangle)]
pub extern "C" fn lua_gethook(state: State) -> Option<Hook> {
    enter!(state).hook()
}

#[unsafe(no_mangle)]
pub extern "C" fn lua_gethookmask(state: State) -> c_int {
    enter!(state).hook_mask().bits().into()
}

#[unsafe(no_mangle)]
pub extern "C" fn lua_gethookcount(state: State) -> c_int {
    enter!(state).hook_period()
}
