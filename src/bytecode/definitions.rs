//! The names that functions are defined under, recovered from verified code.
//!
//! Errors and tracebacks name a function by how it is [called](super::describe). A profile needs one
//! name for all its calls, so it takes the variable or field that the definition assigns to.

use super::{Constant, Function, Opcode, Operand, Operation, StringId};

/// A search for the name of a register looks at no more locals, which keeps loading linear.
const MOST_LOCALS: usize = 512;

impl Function<'_> {
    /// The index and the name of each child that has one.
    pub fn names_of_children(&self) -> impl Iterator<Item = (usize, StringId)> {
        let closures = self.code.iter().enumerate().filter(|(_, it)| it.is(Opcode::Closure));
        closures
            .take(self.children.len())
            .filter_map(|(pc, it)| Some((it.bx() as usize, self.name_of_closure(pc)?)))
    }

    fn name_of_closure(&self, pc: usize) -> Option<StringId> {
        use Operation as O;
        let own = self.code[pc].a();
        let next = (pc + 1..self.code.len()).find(|&pc| !self.code[pc].is(Opcode::Capture))?;
        let is_own = |value| value == Operand::Register(own);
        match self.code[next].decode() {
            O::SetField { key, value, .. } | O::SetUpvalueField { key, value, .. }
                if is_own(value) =>
            {
                self.text_of(key.into())
            }
            O::SetTable { key, value, .. } | O::SetUpvalueTable { key, value, .. }
                if is_own(value) =>
            {
                match (key, self.code[pc.saturating_sub(1)].decode()) {
                    (Operand::Constant(index), _) => self.text_of(index.into()),
                    (Operand::Register(key), O::LoadConstant { to, constant }) if to == key => {
                        self.text_of(constant)
                    }
                    _ => None,
                }
            }
            O::SetGlobal { from, key } if from == own => self.text_of(key),
            O::SetUpvalue { from, upvalue } if from == own => {
                self.upvalues.get(usize::from(upvalue))?.name
            }
            O::Move { to, from } if from == own => {
                self.local_in(own, next).or_else(|| self.local_in(to, next))
            }
            _ => self.local_in(own, next),
        }
    }

    fn text_of(&self, constant: u32) -> Option<StringId> {
        match self.constants.get(constant as usize)? {
            &Constant::String(text) => Some(text),
            _ => None,
        }
    }

    fn local_in(&self, register: u8, pc: usize) -> Option<StringId> {
        let declared =
            self.locals.iter().take(MOST_LOCALS).take_while(|it| it.start_pc as usize <= pc);
        declared.filter(|it| pc < it.end_pc as usize).nth(register.into()).map(|it| it.name)
    }
}
