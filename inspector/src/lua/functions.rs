//! Functions written in Lua: their names, lines and locals.

use std::fmt;

use super::{State, Value};
use crate::description::{ABSENT, Section, tag};
use crate::target::{Reading, Unreadable};

/// A function as the user is told of it.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Function {
    pub name: String,
    /// Its file. For what has no lines, this says what it is, or is empty.
    pub source: String,
    pub first_line: Option<u32>,
}

impl Function {
    /// Work that is no function's, such as the collector's.
    pub fn activity(name: &str) -> Self {
        Self { name: format!("[{name}]"), source: String::new(), first_line: None }
    }

    /// With `line` in the place of its first.
    pub fn at(&self, line: Option<u32>) -> impl fmt::Display {
        fmt::from_fn(move |out| match line {
            Some(line @ 1..) => write!(out, "{} ({}:{line})", self.name, self.source),
            _ if self.source.is_empty() => out.write_str(&self.name),
            _ => write!(out, "{} ({})", self.name, self.source),
        })
    }
}

impl fmt::Display for Function {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.at(self.first_line).fmt(out)
    }
}

/// The fields of a prototype that never change. Two with the same are taken for one function.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Prototype {
    pub address: u64,
    pub name: Option<u64>,
    pub source: Option<u64>,
    first_line: u32,
    bounds: [u32; 8],
}

/// A local variable: the address of its name, and where it is in scope.
pub struct Local {
    pub name: u64,
    scope: std::ops::Range<u64>,
}

/// A chunk's name, without the mark that says it is a file.
fn source_named(name: String) -> String {
    match name.strip_prefix(['@', '=']) {
        Some(rest) => rest.into(),
        None => {
            let start: String =
                name.split("\\n").next().unwrap_or_default().chars().take(40).collect();
            format!("[string \"{start}{}\"]", if start == name { "" } else { "..." })
        }
    }
}

impl State<'_> {
    pub fn prototype(&self, address: u64) -> Reading<Prototype> {
        self.open(Value { payload: address, tag: tag::PROTOTYPE })?;
        let layout = &self.layout.prototype;
        let bounds: [u8; 32] = self.memory.array(address + layout.bounds)?;
        let bounds = std::array::from_fn(|index| u32::from_le_bytes(bounds.as_chunks().0[index]));
        let (name, source) = (self.link(address, layout.name)?, self.link(address, layout.source)?);
        let first_line = self.memory.half(address + layout.first_line)? as u32;
        bounds
            .is_sorted()
            .then_some(Prototype { address, name, source, first_line, bounds })
            .ok_or(Unreadable)
    }

    pub fn prototype_of(&self, closure: Value) -> Reading<Prototype> {
        if closure.tag != tag::LUA_CLOSURE {
            return Err(Unreadable);
        }
        self.prototype(self.memory.word(self.open(closure)? + self.layout.closure.prototype)?)
    }

    pub fn size_of(&self, prototype: &Prototype) -> u64 {
        self.layout.prototype.size + u64::from(prototype.bounds[7])
    }

    /// The address of a section, and its length in bytes.
    pub fn section(&self, prototype: &Prototype, section: Section) -> Reading<(u64, u64)> {
        let (layout, index) = (&self.layout.prototype, section as usize);
        let start =
            |index: usize| prototype.address + layout.size + u64::from(prototype.bounds[index]);
        match index.checked_sub(Section::Code as usize) {
            Some(moved)
                if layout.is_in_place != ABSENT
                    && self.memory.byte(prototype.address + layout.is_in_place)? != 0 =>
            {
                let record = start(Section::Code as usize) + 16 * moved as u64;
                let item_size = [4, 8, 1][moved];
                Ok((
                    self.memory.word(record)?,
                    self.memory.word(record + 8)?.saturating_mul(item_size),
                ))
            }
            _ => Ok((start(index), start(index + 1) - start(index))),
        }
    }

    fn bytes_of(&self, prototype: &Prototype, section: Section) -> Reading<Vec<u8>> {
        self.section(prototype, section)
            .and_then(|(address, length)| self.memory.bytes(address, length))
    }

    pub(super) fn describe(&self, prototype: &Prototype) -> Reading<Function> {
        let nameless = if prototype.first_line == 0 { "main chunk" } else { "anonymous" };
        Ok(Function {
            name: prototype.name.map_or(Ok(nameless.into()), |name| self.name(name))?,
            source: prototype
                .source
                .map_or(Ok("?".into()), |name| self.name(name).map(source_named))?,
            first_line: Some(prototype.first_line),
        })
    }

    /// The line of each instruction, unless they were stripped.
    pub(super) fn lines_of(&self, prototype: &Prototype) -> Vec<u32> {
        let section = |section| self.bytes_of(prototype, section).unwrap_or_default();
        let (deltas, anchors) = (section(Section::LineDeltas), section(Section::LineAnchors));
        let mut anchors =
            anchors.as_chunks::<8>().0.iter().map(|&anchor| u64::from_le_bytes(anchor)).peekable();
        let lines = deltas.iter().zip(0..).scan(prototype.first_line, |line, (&delta, pc)| {
            let anchored =
                anchors.next_if(|&anchor| anchor as u32 == pc).map(|anchor| (anchor >> 32) as u32);
            *line = anchored.unwrap_or(line.wrapping_add_signed(delta.cast_signed().into()));
            Some(*line)
        });
        lines.collect()
    }

    pub fn all_locals(&self, prototype: &Prototype) -> Reading<Vec<Local>> {
        let (start, length) = self.section(prototype, Section::Locals)?;
        let local = |at: u64| {
            let scope = self.memory.half(at + 8)?..self.memory.half(at + 12)?;
            Ok(Local { name: self.memory.word(at)?, scope })
        };
        (start..start + length)
            .step_by(self.layout.prototype.local_size as usize)
            .map(local)
            .collect()
    }

    /// The addresses of the names of the locals at `pc`, in the order of their registers.
    pub fn locals_at(&self, prototype: &Prototype, pc: u64) -> Reading<Vec<u64>> {
        Ok(self
            .all_locals(prototype)?
            .iter()
            .filter(|it| it.scope.contains(&pc))
            .map(|it| it.name)
            .collect())
    }

    /// The address of the name of an upvalue, unless that was stripped.
    pub fn upvalue_name(&self, prototype: &Prototype, index: u64) -> Reading<Option<u64>> {
        let ((start, length), layout) =
            (self.section(prototype, Section::Captures)?, &self.layout.prototype);
        let offset = index * layout.capture_size;
        if offset < length { self.link(start + offset, layout.capture_name) } else { Ok(None) }
    }

    /// What tells the position of an instruction from the address of an op of the function.
    pub(super) fn position_finder(
        &self,
        prototype: &Prototype,
    ) -> Reading<impl Fn(u64) -> Option<u64> + use<>> {
        let (layout, op_size) = (&self.layout.prototype, self.layout.code.op_size);
        let has_prologue = self.memory.word(prototype.address)? & layout.prologue_bits != 0;
        let first = self
            .memory
            .word(prototype.address + layout.ops)?
            .wrapping_add(u64::from(has_prologue) * op_size);
        let count = self.section(prototype, Section::Code)?.1 / 4;
        Ok(move |op: u64| {
            let offset = op.wrapping_sub(first);
            (first > op_size && offset % op_size == 0 && offset / op_size < count)
                .then(|| offset / op_size)
        })
    }

    /// The op of a function that `op` is, or stands in for.
    pub(super) fn original_op(&self, op: u64) -> Reading<u64> {
        let (layout, memory) = (&self.layout.code, self.memory);
        if u64::from(memory.byte(op)?) > layout.last_site_code {
            return Ok(op);
        }
        let first = op.wrapping_sub(memory.short(op + layout.site_index)? * layout.op_size);
        let original = memory.word(first.wrapping_add(layout.site_original))?;
        Ok(original.wrapping_add(memory.half(op + layout.site_distance)? * layout.op_size))
    }

    /// The register of the function that the instruction at `pc` calls, if it is a call.
    pub(super) fn callee_register(&self, prototype: &Prototype, pc: u64) -> Option<u64> {
        let layout = &self.layout.code;
        let instruction = self
            .memory
            .half(self.section(prototype, Section::Code).ok()?.0.wrapping_add(4 * pc))
            .ok()?;
        layout
            .call_opcodes
            .contains(&(instruction & layout.opcode_mask))
            .then(|| instruction >> (layout.register_shift % 32) & 0xff)
    }
}
