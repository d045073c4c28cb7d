//! What the writer needs to know about a function, wherever that lives.

use crate::bytecode::{
    Chunk, Constant, Function, Instruction, LineAnchor, Local, StringId, StringPool, Upvalue,
    Varargs,
};

/// The parts of a function that hold no strings.
pub struct Outline<'a> {
    pub first_line: u32,
    pub last_line: u32,
    pub parameters: u8,
    pub varargs: Varargs,
    pub frame_size: u8,
    pub code: &'a [Instruction],
    pub line_deltas: &'a [i8],
    pub line_anchors: &'a [LineAnchor],
}

/// A function that can be written as it is, with no copy.
pub trait Dumpable: Sized {
    /// How it holds a string.
    type Text: Copy + AsRef<[u8]>;

    /// The chunk name. A child that shares its parent's gives the very same bytes, or none.
    fn source(&self) -> Option<Self::Text>;
    fn outline(&self) -> Outline<'_>;
    fn constants(&self) -> impl ExactSizeIterator<Item = Constant<Self::Text>>;
    fn upvalues(&self) -> impl ExactSizeIterator<Item = Upvalue<Self::Text>>;
    fn locals(&self) -> impl ExactSizeIterator<Item = Local<Self::Text>>;
    fn child_count(&self) -> usize;
    fn child(&self, index: usize) -> Self;
}

/// A function of a chunk that belongs to no state.
pub struct Unlinked<'a, 'm> {
    function: &'a Function<'m>,
    strings: &'a StringPool<'m>,
}

impl<'a, 'm> Unlinked<'a, 'm> {
    pub fn main_of(chunk: &'a Chunk<'m>) -> Self {
        Self { function: &chunk.main, strings: &chunk.strings }
    }

    fn text(&self, id: StringId) -> &'a [u8] {
        self.strings.get(id)
    }
}

impl<'a> Dumpable for Unlinked<'a, '_> {
    type Text = &'a [u8];

    fn source(&self) -> Option<&'a [u8]> {
        self.function.source.map(|id| self.text(id))
    }

    fn outline(&self) -> Outline<'_> {
        let function = self.function;
        Outline {
            first_line: function.first_line,
            last_line: function.last_line,
            parameters: function.parameters,
            varargs: function.varargs,
            frame_size: function.frame_size,
            code: &function.code,
            line_deltas: &function.lines.deltas,
            line_anchors: &function.lines.anchors,
        }
    }

    fn constants(&self) -> impl ExactSizeIterator<Item = Constant<&'a [u8]>> {
        self.function.constants.iter().map(|&constant| match constant {
            Constant::Nil => Constant::Nil,
            Constant::Boolean(value) => Constant::Boolean(value),
            Constant::Integer(value) => Constant::Integer(value),
            Constant::Float(value) => Constant::Float(value),
            Constant::String(id) => Constant::String(self.text(id)),
        })
    }

    fn upvalues(&self) -> impl ExactSizeIterator<Item = Upvalue<&'a [u8]>> {
        self.function.upvalues.iter().map(|&Upvalue { name, in_stack, index, kind }| Upvalue {
            name: name.map(|id| self.text(id)),
            in_stack,
            index,
            kind,
        })
    }

    fn locals(&self) -> impl ExactSizeIterator<Item = Local<&'a [u8]>> {
        let locals = self.function.locals.iter();
        locals.map(|&Local { name, start_pc, end_pc }| Local {
            name: self.text(name),
            start_pc,
            end_pc,
        })
    }

    fn child_count(&self) -> usize {
        self.function.children.len()
    }

    fn child(&self, index: usize) -> Self {
        Self { function: &self.function.children[index], ..*self }
    }
}
