//! Prototypes as the chunk writer sees them.

use crate::bytecode::{Constant, Local, Upvalue};
use crate::chunk::{Dumpable, Outline};
use crate::dialect::{Lua52, before};
use crate::object::{Capture, Gc, Label, LocalVariable, Prototype, Slot};

impl Dumpable for Gc<Prototype> {
    type Text = Label;

    fn source(&self) -> Option<Label> {
        // 5.1 dumps the stand-in for a chunk name that was stripped.
        let unknown = before(Lua52).then_some(Label::Fixed(Prototype::UNKNOWN_SOURCE));
        self.source.map(Label::String).or(unknown)
    }

    fn outline(&self) -> Outline<'_> {
        Outline {
            first_line: self.first_line,
            last_line: self.last_line,
            parameters: self.parameters,
            varargs: self.varargs,
            frame_size: (self.frame_bytes() / Slot::SIZE) as u8,
            code: self.code(),
            line_deltas: self.line_deltas(),
            line_anchors: self.line_anchors(),
        }
    }

    fn constants(&self) -> impl ExactSizeIterator<Item = Constant<Label>> {
        Self::constants(self).iter().map(|constant| {
            match (constant.as_string(), constant.as_integer(), constant.as_float()) {
                (Some(text), ..) => Constant::String(Label::String(text)),
                (_, Some(integer), _) => Constant::Integer(integer),
                (.., Some(float)) => Constant::Float(float),
                _ if constant.is_nil() => Constant::Nil,
                _ => Constant::Boolean(constant.is_truthy()),
            }
        })
    }

    fn upvalues(&self) -> impl ExactSizeIterator<Item = Upvalue<Label>> {
        self.captures().iter().map(|&Capture { name, in_stack, index, kind }| Upvalue {
            name: name.map(Label::String),
            in_stack,
            index,
            kind,
        })
    }

    fn locals(&self) -> impl ExactSizeIterator<Item = Local<Label>> {
        Self::locals(self).iter().map(|&LocalVariable { name, start_pc, end_pc }| Local {
            name: Label::String(name),
            start_pc,
            end_pc,
        })
    }

    fn child_count(&self) -> usize {
        self.children().len()
    }

    fn child(&self, index: usize) -> Self {
        self.children()[index]
    }
}
