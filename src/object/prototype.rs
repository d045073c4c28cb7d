//! Prototypes: the code, constants and debug information that the closures of a function share.

use core::cell::Cell;
use core::ffi::CStr;
use core::mem::offset_of;
use core::ptr::NonNull;
use core::slice;

use super::layouts::only_if;
use super::{
    Collectable, FixedBytes, Gc, GrayLink, Header, LuaClosure, LuaString, Nursery, Op, Slot, Tag,
    Template, Value, Weak,
};
use crate::bytecode::describe::Symbols;
use crate::bytecode::{
    self, Constant, Function, IS_LEGACY, Instruction, LineAnchor, LineCursor, StringId, Varargs,
    VariableKind,
};
use crate::description::{PrototypeLayout, Section};
use crate::dialect::DIALECT;
use crate::memory::{Memory, OutOfMemory};

/// Where a closure finds one of its upvalues. See [`bytecode::Upvalue`].
#[derive(Clone, Copy)]
pub struct Capture {
    pub name: Option<Gc<LuaString>>,
    pub in_stack: bool,
    pub index: u8,
    pub kind: VariableKind,
}

/// A local variable, live in `start_pc..end_pc`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct LocalVariable {
    pub name: Gc<LuaString>,
    pub start_pc: u32,
    pub end_pc: u32,
}

const SECTIONS: usize = Section::LineDeltas as usize + 1;

const KEEPS_OPS: u8 = u8::MAX;

/// The arrays of a function that is used in place. They stand in for its last three sections.
#[repr(C)]
struct InPlace {
    code: NonNull<[Instruction]>,
    line_anchors: NonNull<[LineAnchor]>,
    line_deltas: NonNull<[i8]>,
}

impl InPlace {
    fn find(function: &Function, chunk: FixedBytes) -> Option<Self> {
        let at = function.stored_at;
        let anchors = &function.lines.anchors;
        Some(Self {
            code: chunk.copy_of(&function.code, at.code)?,
            line_anchors: if anchors.is_empty() {
                NonNull::from(&[][..])
            } else {
                chunk.copy_of(anchors, at.line_anchors)?
            },
            line_deltas: chunk.copy_of(&function.lines.deltas, at.line_deltas)?,
        })
    }
}

struct OwnedTemplate {
    template: Template,
    next: Option<NonNull<OwnedTemplate>>,
}

/// The fixed fields of a prototype. Its code is verified, and only its cells change after it is made.
#[repr(C)]
pub struct Prototype {
    header: Header,
    pub parameters: u8,
    pub varargs: Varargs,
    /// The size of the registers in bytes.
    frame_bytes: u16,
    nil_registers: u8,
    /// How many calls it has had on probation, or [`KEEPS_OPS`].
    pub early_calls: Cell<u8>,
    pub gray_link: GrayLink,
    /// Where a call starts: at the first op, at a shared stand-in, or at a portal to compiled code.
    entry: Cell<NonNull<Op>>,
    /// The op of the prologue if there is one, and then an op for each instruction.
    ops: Cell<Option<NonNull<Op>>>,
    /// One more than the line of each op, or zero if it has none. Only a line hook makes them.
    op_lines: Cell<Option<NonNull<u32>>>,
    pub source: Option<Gc<LuaString>>,
    /// The variable or field that its definition assigns it to, for profilers and debuggers.
    pub name: Cell<Option<Gc<LuaString>>>,
    templates: Cell<Option<NonNull<OwnedTemplate>>>,
    /// Takes room only in a dialect that reuses closures.
    pub last_closure: [Cell<Option<Weak<LuaClosure>>>; DIALECT.runtime.reuses_closures as usize],
    /// How many more calls and turns of loops the compiler waits for, before it looks at the function.
    pub patience: Cell<i32>,
    /// The number of its profile there, or zero.
    pub profile: Cell<u32>,
    pub first_line: u32,
    pub last_line: u32,
    /// Its section of code holds an [`InPlace`]. Takes room only in a dialect that has those.
    is_in_place: [bool; DIALECT.runtime.has_external_memory as usize],
    /// Where each section starts in the tail, and where the last ends.
    bounds: [u32; SECTIONS + 1],
}

assert_layout!(Prototype { parameters: 2, frame_bytes: 4, entry: 16 });

impl Prototype {
    pub(super) const LAYOUT: PrototypeLayout = PrototypeLayout {
        size: size_of::<Self>() as u64,
        name: offset_of!(Self, name) as u64,
        source: offset_of!(Self, source) as u64,
        first_line: offset_of!(Self, first_line) as u64,
        frame_bytes: offset_of!(Self, frame_bytes) as u64,
        ops: offset_of!(Self, ops) as u64,
        prologue_bits: {
            assert!(Varargs::None as u8 == 0);
            let bits = 0xff << (8 * offset_of!(Self, varargs))
                | 0xff << (8 * offset_of!(Self, nil_registers));
            if IS_LEGACY { bits } else { 0 }
        },
        bounds: offset_of!(Self, bounds) as u64,
        is_in_place: only_if(DIALECT.runtime.has_external_memory, offset_of!(Self, is_in_place)),
        capture_size: size_of::<Capture>() as u64,
        capture_name: offset_of!(Capture, name) as u64,
        local_size: size_of::<LocalVariable>() as u64,
    };

    /// The chunk name of a function that was stripped of its own.
    pub const UNKNOWN_SOURCE: &CStr = c"=?";

    #[inline(always)]
    pub fn is_vararg(&self) -> bool {
        self.varargs.are_taken()
    }

    /// See [`Function::nil_registers`].
    #[inline(always)]
    pub fn nil_registers(&self) -> u8 {
        let has_any = DIALECT.syntax.clears_registers || DIALECT.syntax.has_named_varargs;
        if has_any { self.nil_registers } else { 0 }
    }

    /// The position of the first instruction that hooks see, and whose line counts as active.
    pub fn first_traced(&self) -> usize {
        usize::from(!IS_LEGACY && self.is_vararg())
    }

    /// Whether a call has work to do that no instruction stands for.
    #[inline(always)]
    pub fn has_prologue(&self) -> bool {
        IS_LEGACY && (self.is_vararg() | (self.nil_registers() > 0))
    }
}

// SAFETY: it is `repr(C)`, starts with a header, and only this file uses the tag.
unsafe impl Collectable for Prototype {
    fn has_tag(tag: Tag) -> bool {
        tag == Tag::Prototype
    }
}

impl Nursery<'_> {
    /// The prototype of a verified function. Its strings and children exist and are anchored.
    pub fn prototype(
        self,
        function: &Function,
        source: Option<Gc<LuaString>>,
        string: impl Fn(StringId) -> Gc<LuaString>,
        children: impl ExactSizeIterator<Item = Gc<Prototype>>,
        stand_in: NonNull<Op>,
        fixed: Option<FixedBytes>,
    ) -> Result<Gc<Prototype>, OutOfMemory> {
        let in_place = fixed
            .filter(|_| DIALECT.runtime.has_external_memory)
            .and_then(|chunk| InPlace::find(function, chunk));
        let mut sizes = [
            function.constants.len() * size_of::<Value>(),
            children.len() * size_of::<Gc<Prototype>>(),
            function.upvalues.len() * size_of::<Capture>(),
            function.locals.len() * size_of::<LocalVariable>(),
            size_of_val(&*function.code),
            size_of_val(&*function.lines.anchors),
            size_of_val(&*function.lines.deltas),
        ];
        if in_place.is_some() {
            sizes[Section::Code as usize..].copy_from_slice(&[size_of::<InPlace>(), 0, 0]);
        }
        let mut bounds = [0; SECTIONS + 1];
        for (section, size) in sizes.into_iter().enumerate() {
            bounds[section + 1] =
                u32::try_from(bounds[section] as usize + size).map_err(|_| OutOfMemory)?;
        }
        let prototype =
            self.make(Tag::Prototype, bounds[SECTIONS] as usize, |header, _| Prototype {
                header,
                parameters: function.parameters,
                varargs: function.varargs,
                nil_registers: function.nil_registers,
                frame_bytes: u16::from(function.frame_size) * Slot::SIZE as u16,
                early_calls: 0.into(),
                gray_link: None.into(),
                entry: stand_in.into(),
                ops: None.into(),
                op_lines: None.into(),
                source,
                name: None.into(),
                templates: None.into(),
                last_closure: [const { Cell::new(None) }; _],
                patience: 0.into(),
                profile: 0.into(),
                first_line: function.first_line,
                last_line: function.last_line,
                is_in_place: [in_place.is_some(); _],
                bounds,
            })?;
        let constants = function.constants.iter().map(|&constant| match constant {
            Constant::Nil => Value::NIL,
            Constant::Boolean(boolean) => boolean.into(),
            Constant::Integer(integer) => integer.into(),
            Constant::Float(float) => float.into(),
            Constant::String(id) => string(id).into(),
        });
        let captures =
            function.upvalues.iter().map(|&bytecode::Upvalue { name, in_stack, index, kind }| {
                Capture { name: name.map(&string), in_stack, index, kind }
            });
        let locals = function.locals.iter().map(|&bytecode::Local { name, start_pc, end_pc }| {
            LocalVariable { name: string(name), start_pc, end_pc }
        });
        // SAFETY: each section was sized for exactly these items.
        unsafe {
            prototype.fill(Section::Constants, constants);
            prototype.fill(Section::Children, children);
            prototype.fill(Section::Captures, captures);
            prototype.fill(Section::Locals, locals);
            if in_place.is_some() {
                prototype.fill(Section::Code, in_place.into_iter());
                return Ok(prototype);
            }
            prototype.fill(Section::Code, function.code.iter().copied());
            prototype.fill(Section::LineAnchors, function.lines.anchors.iter().copied());
            prototype.fill(Section::LineDeltas, function.lines.deltas.iter().copied());
        }
        Ok(prototype)
    }
}

impl Gc<Prototype> {
    /// # Safety
    /// The section has room for the items, which are of its type.
    #[inline]
    unsafe fn fill<T>(self, section: Section, items: impl Iterator<Item = T>) {
        // SAFETY: the caller's promise.
        unsafe {
            let start = self.tail::<T>().byte_add(self.bounds[section as usize] as usize);
            items.enumerate().for_each(|(index, item)| start.add(index).write(item));
        }
    }

    /// Only for the accessors below, which know each section's type.
    #[inline(always)]
    fn section<T>(&self, section: Section) -> &[T] {
        let (start, end) =
            (self.bounds[section as usize] as usize, self.bounds[section as usize + 1] as usize);
        // SAFETY: the rooting rule; the section was filled with items of this type.
        unsafe {
            slice::from_raw_parts(
                self.tail::<T>().byte_add(start).as_ptr(),
                (end - start) / size_of::<T>(),
            )
        }
    }

    pub fn constants(&self) -> &[Value] {
        self.section(Section::Constants)
    }

    /// # Safety
    /// There is such a constant, as there is for every operand of verified code.
    #[inline(always)]
    pub unsafe fn constant_unchecked(self, index: usize) -> Value {
        // SAFETY: the caller's promise; the constants come first.
        unsafe { self.tail::<Value>().add(index).read() }
    }

    pub fn children(&self) -> &[Self] {
        self.section(Section::Children)
    }

    #[inline(always)]
    pub fn captures(&self) -> &[Capture] {
        self.section(Section::Captures)
    }

    pub fn locals(&self) -> &[LocalVariable] {
        self.section(Section::Locals)
    }

    /// One of the sections that a chunk in place may hold instead, where `stored` finds it.
    #[inline(always)]
    fn section_or<T>(&self, section: Section, stored: fn(&InPlace) -> NonNull<[T]>) -> &[T] {
        if !self.is_in_place.contains(&true) {
            return self.section(section);
        }
        // SAFETY: the chunk outlives the prototype, and had these very items when that was made.
        unsafe { stored(&self.section(Section::Code)[0]).as_ref() }
    }

    #[inline]
    pub fn code(&self) -> &[Instruction] {
        self.section_or(Section::Code, |it| it.code)
    }

    pub fn line_anchors(&self) -> &[LineAnchor] {
        self.section_or(Section::LineAnchors, |it| it.line_anchors)
    }

    pub fn line_deltas(&self) -> &[i8] {
        self.section_or(Section::LineDeltas, |it| it.line_deltas)
    }

    /// The line of the instruction at `pc`, unless lines were stripped.
    pub fn line(self, pc: usize) -> Option<u32> {
        bytecode::line_of(self.first_line, self.line_deltas(), self.line_anchors(), pc)
    }

    /// The line of one of its ops, for a line hook. The first call makes a table of them, if there is
    /// memory for that without a collection.
    #[inline(always)]
    pub fn line_of_op(self, memory: &Memory, op: &Op) -> Option<u32> {
        let (Some(lines), index) = (self.op_lines.get(), self.index_of(op)) else {
            return self.make_op_lines(memory, op);
        };
        debug_assert!(index < self.op_count());
        // SAFETY: the table has a line for each op.
        unsafe { lines.add(index).read() }.checked_sub(1)
    }

    #[cold]
    fn make_op_lines(self, memory: &Memory, op: &Op) -> Option<u32> {
        let (count, first) = (self.op_count(), usize::from(self.has_prologue()));
        if let Ok(part) =
            memory.without_reclaimer(|| memory.allocate_part(count * size_of::<u32>()))
        {
            let mut cursor = LineCursor::new(self.first_line, self.line_anchors());
            let deltas = self.line_deltas().iter().take(count - first);
            let lines = deltas.map(|&delta| cursor.advance(delta).wrapping_add(1));
            // SAFETY: the part has room for a line for each op.
            unsafe {
                let table = part.cast::<u32>();
                table.write_bytes(0, count);
                lines.enumerate().for_each(|(pc, line)| table.add(first + pc).write(line));
                self.op_lines.set(Some(table));
            }
        }
        self.line(self.position_of(op.into()))
    }

    /// The op at `address`, if that is one of its own and comes before `op`.
    #[inline(always)]
    pub fn earlier_op(self, address: *const Op, op: &Op) -> Option<&Op> {
        let (index, later) = (self.index_of(address), self.index_of(op));
        // SAFETY: `op` is one of its own, and so are all before it.
        (index < later).then(|| unsafe { self.ops.get().unwrap_unchecked().add(index).as_ref() })
    }

    /// How many of the ops directly before `op` are plainly on its line, as far back as it can note.
    #[inline(never)]
    pub fn count_on_same_line(self, op: &Op) -> usize {
        let pc = self.position_of(op.into());
        let deltas = self.line_deltas().get(pc.saturating_sub(Op::LINE_REACH) + 1..pc + 1);
        deltas.map_or(pc, |deltas| deltas.iter().rev().take_while(|&&delta| delta == 0).count())
    }

    /// The name of the local that lives in `register` at `pc`.
    pub fn local_name(&self, register: usize, pc: usize) -> Option<&Gc<LuaString>> {
        let declared = self.locals().iter().take_while(|local| local.start_pc as usize <= pc);
        declared.filter(|local| pc < local.end_pc as usize).nth(register).map(|local| &local.name)
    }

    #[inline(always)]
    pub fn frame_bytes(self) -> usize {
        self.frame_bytes.into()
    }

    #[inline(always)]
    pub fn entry(self) -> NonNull<Op> {
        self.entry.get()
    }

    #[inline]
    pub fn first_op(self) -> Option<NonNull<Op>> {
        self.ops.get()
    }

    /// Lets calls start at the ops, which exist and will never be dropped.
    #[inline]
    pub fn keep_ops(self) {
        self.early_calls.set(KEEPS_OPS);
        self.entry.update(|entry| self.ops.get().unwrap_or(entry));
    }

    /// Lets calls start at `entry`, once it keeps its ops.
    ///
    /// # Safety
    /// That op leads to its first, and lives as long as it does.
    pub unsafe fn set_entry(self, entry: NonNull<Op>) {
        debug_assert!(self.keeps_ops());
        self.entry.set(entry);
    }

    /// The ops of its instructions, if it keeps them.
    #[inline]
    pub fn kept_ops(&self) -> &[Op] {
        let first = self.ops.get().filter(|_| self.keeps_ops());
        // SAFETY: the rooting rule; `translate` made them, and they are never dropped.
        first.map_or(&[], |first| unsafe {
            slice::from_raw_parts(first.add(self.has_prologue().into()).as_ptr(), self.code().len())
        })
    }

    pub fn keeps_ops(self) -> bool {
        self.early_calls.get() == KEEPS_OPS
    }

    pub fn has_op(self, op: NonNull<Op>) -> bool {
        self.ops.get().is_some() && self.index_of(op.as_ptr()) < self.op_count()
    }

    /// # Safety
    /// No frame stands at one of the ops, and no call will start there.
    pub unsafe fn drop_ops(self, memory: &Memory) {
        if let Some(ops) = self.ops.take() {
            // SAFETY: the caller's promise; `translate` made the part with this size.
            unsafe { memory.free_part(ops.cast(), self.op_count() * size_of::<Op>()) };
        }
    }

    #[inline]
    pub fn op_count(self) -> usize {
        self.code().len() + usize::from(self.has_prologue())
    }

    /// How many ops come before `op`. For the stand-in that is more than there are.
    #[inline]
    fn index_of(self, op: *const Op) -> usize {
        op.addr().wrapping_sub(self.ops.get().map_or(0, |ops| ops.addr().get())) / size_of::<Op>()
    }

    /// The position of the instruction that `op` was made from. The stand-in and the prologue count
    /// as the first.
    #[inline]
    pub fn position_of(self, op: NonNull<Op>) -> usize {
        let position = self.index_of(op.as_ptr()).wrapping_sub(self.has_prologue().into());
        if position < self.code().len() { position } else { 0 }
    }

    /// Whether a frame that stands at `op` has run its first op, which sets any varargs aside.
    pub fn has_started_at(self, op: NonNull<Op>) -> bool {
        (1..self.op_count()).contains(&self.index_of(op.as_ptr()))
    }

    /// Makes the ops, which it lacks. Gives the first, and those of the instructions.
    #[inline]
    pub fn translate(
        &self,
        memory: &Memory,
        prologue: impl FnOnce() -> Op,
        mut op: impl FnMut(usize) -> Op,
    ) -> Result<(NonNull<Op>, &[Op]), OutOfMemory> {
        let count = self.code().len();
        let first = memory.allocate_part(self.op_count() * size_of::<Op>())?.cast::<Op>();
        let mut ops = first;
        assert!(self.ops.replace(Some(first)).is_none());
        // SAFETY: the part has room for them all, and lives while they are in use.
        unsafe {
            if self.has_prologue() {
                ops.write(prologue());
                ops = ops.add(1);
            }
            (0..count).for_each(|pc| ops.add(pc).write(op(pc)));
            Ok((first, slice::from_raw_parts(ops.as_ptr(), count)))
        }
    }

    /// A template that lives as long as the prototype, whose constants `keys` must be.
    pub fn add_template(
        self,
        memory: &Memory,
        entries: usize,
        keys: impl Iterator<Item = Gc<LuaString>>,
    ) -> Result<Template, OutOfMemory> {
        let template = Template::new(memory, entries, keys)?;
        let part = memory.allocate_part(size_of::<OwnedTemplate>());
        // SAFETY: on failure nothing has the template; otherwise the part has room for its link.
        unsafe {
            let owned = part.inspect_err(|_| template.free(memory))?.cast();
            owned.write(OwnedTemplate { template, next: self.templates.replace(Some(owned)) });
        }
        Ok(template)
    }

    pub fn size(self) -> usize {
        size_of::<Prototype>() + self.bounds[SECTIONS] as usize
    }

    /// # Safety
    /// The prototype is not used again.
    pub unsafe fn free_parts(self, memory: &Memory) {
        // SAFETY: the caller's promise; these parts were made above, with these sizes.
        unsafe {
            self.drop_ops(memory);
            if let Some(lines) = self.op_lines.get() {
                memory.free_part(lines.cast(), self.op_count() * size_of::<u32>());
            }
            while let Some(owned) = self.templates.get() {
                let OwnedTemplate { template, next } = owned.read();
                self.templates.set(next);
                template.free(memory);
                memory.free_part(owned.cast(), size_of::<OwnedTemplate>());
            }
        }
    }
}

impl Symbols for Gc<Prototype> {
    fn instruction(&self, pc: usize) -> Instruction {
        self.code()[pc]
    }

    fn string_constant(&self, index: usize) -> Option<&[u8]> {
        self.constants().get(index)?.as_bytes()
    }

    fn upvalue_name(&self, index: usize) -> Option<&[u8]> {
        Some(self.captures().get(index)?.name.as_ref()?.bytes())
    }

    fn local_name(&self, register: u8, pc: usize) -> Option<&[u8]> {
        Some(Self::local_name(self, register.into(), pc)?.bytes())
    }
}
