//! From compiled chunks to the prototypes of a state.

use super::Lua;
use super::interpreter::untranslated;
use crate::bytecode::{Chunk, Function, StringId, StringPool};
use crate::dialect::{DIALECT, Lua52, Lua53, since};
use crate::memory::OutOfMemory;
use crate::object::{FixedBytes, Gc, LONGEST_SHORT_STRING, LuaString, Prototype, Table, Value};

type Allocated<T> = core::result::Result<T, OutOfMemory>;

/// Makes prototypes from the leaves up. A table anchors the chunk's strings, and after them the
/// prototypes that have no parent yet.
struct Linker {
    lua: Lua,
    anchors: Gc<Table>,
    /// The binary chunk, if it can be used in place.
    fixed: Option<FixedBytes>,
}

/// How many prototypes wait for their parents at most, while `function` is linked.
fn most_waiting_prototypes(function: &Function) -> usize {
    let waiting = function
        .children
        .iter()
        .enumerate()
        .map(|(elders, child)| elders + most_waiting_prototypes(child));
    waiting.max().unwrap_or(1)
}

impl Linker {
    fn anchor(&self, index: usize, value: Value) {
        self.anchors.array().element(index).inspect(|element| element.set(value));
    }

    fn string(&self, id: StringId) -> Gc<LuaString> {
        self.anchors.array().get(id.0 as usize).as_string().expect("all strings are linked first")
    }

    #[inline(always)]
    fn make_string(&self, strings: &StringPool, id: StringId) -> Allocated<Gc<LuaString>> {
        let (heap, text) = (self.lua.heap(), strings.get(id));
        let fixed = self
            .fixed
            .filter(|_| DIALECT.runtime.has_external_memory && text.len() > LONGEST_SHORT_STRING);
        match fixed.and_then(|fixed| fixed.text(strings.start_of_terminated(id)?, text.len())) {
            Some(loan) => heap.external_string(loan),
            None => heap.string(text),
        }
    }

    /// Links `function`, and anchors it at `index`.
    fn link(
        &self,
        function: &Function,
        source: Option<Gc<LuaString>>,
        index: usize,
    ) -> Allocated<Gc<Prototype>> {
        let source = function.source.map(|id| self.string(id)).or(source);
        for (elders, child) in function.children.iter().enumerate() {
            self.link(child, source, index + elders)?;
        }
        self.make_prototype(function, source, index)
    }

    /// The part of [`Linker::link`] that does not recurse. As a function of its own, its locals take
    /// no room in the frames that do.
    #[inline(never)]
    fn make_prototype(
        &self,
        function: &Function,
        source: Option<Gc<LuaString>>,
        index: usize,
    ) -> Allocated<Gc<Prototype>> {
        let child = |index| self.anchors.array().get(index).as_object()?.downcast();
        let children = (index..index + function.children.len())
            .map(|index| child(index).expect("children are linked first"));
        let nursery = self.lua.heap().nursery();
        let prototype = nursery.prototype(
            function,
            source,
            |id| self.string(id),
            children,
            untranslated(),
            self.fixed,
        )?;
        for (child, name) in function.names_of_children() {
            prototype.children().get(child).inspect(|it| it.name.set(Some(self.string(name))));
        }
        self.anchor(index, prototype.erase().into());
        Ok(prototype)
    }
}

impl Lua {
    /// Pushes a closure of a verified chunk, with fresh upvalues. `name` is the chunk's name if it
    /// does not have one of its own. There is no safe point, so new objects need no barriers.
    pub(crate) fn link(
        mut self,
        chunk: &Chunk,
        name: Option<&[u8]>,
        fixed: Option<FixedBytes>,
    ) -> Allocated<()> {
        let (heap, strings) = (self.heap(), chunk.strings.len());
        let linker = Linker {
            lua: self,
            fixed,
            anchors: heap.nursery().table(strings + 1 + most_waiting_prototypes(&chunk.main), 0)?,
        };
        let result = self.top_slot();
        self.push_spare(linker.anchors);
        for index in 0..strings {
            linker
                .anchor(index, linker.make_string(&chunk.strings, StringId(index as u32))?.into());
        }
        let source = name.map(|name| heap.string(name)).transpose()?;
        linker.anchor(strings, source.into());
        let prototype = linker.link(&chunk.main, source, strings + 1)?;

        let closure = heap.nursery().lua_closure(prototype, self.thread.environment.get())?;
        result.set(closure);
        for (index, upvalue) in closure.upvalues().iter().enumerate() {
            // 5.2 takes the first upvalue for `_ENV` only if there is no other.
            let is_environment =
                index == 0 && (since(Lua53) || since(Lua52) && closure.upvalues().len() == 1);
            let made = self.heap().nursery().closed_upvalue(Value::NIL)?;
            upvalue.set(Some(made));
            if is_environment {
                self.globals().store(made.slot());
            }
        }
        Ok(())
    }
}
