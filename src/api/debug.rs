//! What `lua_getstack` and `lua_getinfo` tell about frames and functions.

use core::ffi::CStr;

use super::{CallName, Label, Lua, Result, TableRef, Value};
use crate::dialect::{DIALECT, Lua53, Lua55, since};
use crate::object::{Frame, FrameFlags, HiddenFrame, Prototype, Slot};

/// A frame of some thread, by its index, which stays right when the frames move. The private field
/// of `lua_Debug` holds one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FrameId(pub u32);

impl FrameId {
    /// A call that a tail call replaced, in a dialect that shows those as levels.
    pub const LOST: Self = Self(0);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionKind {
    Lua,
    Main,
    Native,
    /// That of a [`FrameId::LOST`].
    Lost,
}

impl FunctionKind {
    /// The `what` of `lua_Debug`.
    pub fn word(self) -> &'static CStr {
        match self {
            Self::Lua => c"Lua",
            Self::Main => c"main",
            Self::Native => c"C",
            Self::Lost => c"tail",
        }
    }
}

/// Options `S` and `u` of `lua_getinfo`.
pub struct FunctionInfo {
    pub kind: FunctionKind,
    pub source: Label,
    pub first_line: i32,
    pub last_line: i32,
    pub upvalues: u8,
    pub parameters: u8,
    pub is_vararg: bool,
}

impl FunctionInfo {
    /// Describes an anchored function, or for nil a lost one.
    #[inline(always)]
    pub fn of(function: Value) -> Self {
        let Some(closure) = function.as_lua_closure() else {
            let (kind, source) = if function.is_nil() {
                (FunctionKind::Lost, c"=(tail call)")
            } else {
                (FunctionKind::Native, c"=[C]")
            };
            let upvalues =
                function.as_native_closure().map_or(0, |closure| closure.upvalues().len() as u8);
            return Self {
                kind,
                source: Label::Fixed(source),
                first_line: -1,
                last_line: -1,
                upvalues,
                parameters: 0,
                is_vararg: true,
            };
        };
        let prototype = closure.prototype;
        Self {
            kind: if prototype.first_line == 0 { FunctionKind::Main } else { FunctionKind::Lua },
            source: prototype.source.map_or(Label::Fixed(Prototype::UNKNOWN_SOURCE), Label::String),
            first_line: prototype.first_line as i32,
            last_line: prototype.last_line as i32,
            upvalues: closure.upvalues().len() as u8,
            parameters: prototype.parameters,
            is_vararg: prototype.is_vararg(),
        }
    }
}

/// How many levels `frame` stands for beyond its own.
fn lost_levels(frame: &Frame) -> usize {
    let has_any = DIALECT.runtime.shows_tail_calls_as_levels && frame.has(FrameFlags::TAIL);
    if has_any { frame.lua().replaced_calls.get() } else { 0 }
}

impl Lua {
    /// The host's frame, and then those that are levels.
    fn visible_frames(&self) -> &[Frame] {
        match self.thread.frames() {
            [rest @ .., cover] if cover.is_cover() => rest,
            frames => frames,
        }
    }

    /// The frame of the function that is `level` calls below the running one: `lua_getstack`.
    #[inline]
    pub fn frame_at(self, level: i32) -> Option<FrameId> {
        let frames = self.visible_frames();
        if !DIALECT.runtime.shows_tail_calls_as_levels {
            let index = (frames.len() - 1).checked_sub(level.try_into().ok()?)?;
            return (index > 0).then_some(FrameId(index as u32));
        }
        let mut level = level as isize;
        for (index, frame) in frames.iter().enumerate().skip(1).rev() {
            if level <= 0 {
                return Some(if level == 0 { FrameId(index as u32) } else { FrameId::LOST });
            }
            level -= 1 + lost_levels(frame) as isize;
        }
        (level < 0).then_some(FrameId::LOST)
    }

    /// How many levels there are.
    pub fn level_count(self) -> usize {
        self.visible_frames()[1..].iter().map(|frame| 1 + lost_levels(frame)).sum()
    }

    pub(super) fn frame(&self, id: FrameId) -> Option<&Frame> {
        self.visible_frames().get(id.0 as usize).filter(|_| id != FrameId::LOST)
    }

    /// The base of `frame`, even if it shows only the values that it has yielded.
    pub(super) fn real_base(self, frame: &Frame) -> Slot {
        let is_this_frame = |hidden: &HiddenFrame| {
            let other = self.thread.frames().get(hidden.index as usize);
            DIALECT.runtime.yield_hides_frame
                && other.is_some_and(|other| core::ptr::eq(frame, other))
        };
        let hidden = self.thread.hidden_frame.get().filter(is_this_frame);
        hidden.map_or(frame.base(), |hidden| self.thread.slot_at(hidden.real_base.get()))
    }

    /// The function of a frame, or nil for a lost one.
    #[inline]
    pub fn frame_function(self, id: FrameId) -> Value {
        self.frame(id).map_or(Value::NIL, |frame| self.real_base(frame).below(1).get())
    }

    /// Option `l`.
    #[inline(always)]
    pub fn frame_line(self, id: FrameId) -> Option<u32> {
        let frame = self.frame(id)?;
        let prototype = frame.closure()?.prototype;
        prototype.line(prototype.position_of(frame.original_op()))
    }

    /// Option `n`: the name by which the function was called.
    pub fn frame_name(&self, id: FrameId) -> Option<CallName<'_>> {
        let frame = self.frame(id)?;
        // 5.3 gives the name of a finalizer to the function that it has interrupted as well.
        if DIALECT.version == Lua53 && frame.has(FrameFlags::FINALIZING) {
            return CallName::given_by(frame);
        }
        if frame.has(FrameFlags::TAIL) {
            return None;
        }
        CallName::given_by(&self.thread.frames()[id.0 as usize - 1])
    }

    /// Option `t`.
    pub fn frame_is_tail_call(self, id: FrameId) -> bool {
        self.frame(id).is_some_and(|frame| frame.has(FrameFlags::TAIL))
    }

    /// Option `t` since 5.5: how many objects `__call` handlers have put before the arguments.
    pub fn frame_extra_arguments(self, id: FrameId) -> u8 {
        let is_counted = |frame: &&Frame| {
            DIALECT.runtime.counted_call_handlers.is_some()
                && frame.has(FrameFlags::THROUGH_HANDLERS)
                && !frame.has(FrameFlags::TAIL)
        };
        let Some(frame) = self.frame(id).filter(is_counted) else { return 0 };
        let moved =
            frame.prototype().filter(|it| it.is_vararg() && it.has_started_at(frame.original_op()));
        let distance = moved
            .map_or(0, |it| usize::from(it.parameters) + 1 + frame.lua().arguments.get() as usize);
        frame.function().below(distance).spare_word() as u8
    }

    /// Option `r`: the first local that a call or return hook sees transferred, and how many.
    pub fn frame_transfer(self, id: FrameId) -> (u16, u16) {
        let transfer = self.thread.transfer.get();
        if (transfer.1 > 0 || since(Lua55))
            && self.frame(id).is_some_and(|frame| frame.has(FrameFlags::HOOKED))
        {
            transfer
        } else {
            (0, 0)
        }
    }

    /// Option `L`: pushes the set of lines that an anchored function has code on, or nil.
    pub fn push_active_lines(self, function: Value) -> Result<()> {
        let Some(prototype) = function.as_lua_closure().map(|closure| closure.prototype) else {
            self.push(Value::NIL);
            return Ok(());
        };
        // With no safe point, the source and the names that the caller holds stay valid.
        let lines = TableRef::from(self.allocated(self.heap().nursery().empty_table())?);
        self.push(lines);
        let mut active =
            (prototype.first_traced()..prototype.code().len()).filter_map(|pc| prototype.line(pc));
        active.try_for_each(|line| self.raw_set_integer(lines, line.into(), true))
    }
}
