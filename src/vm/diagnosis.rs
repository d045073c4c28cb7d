//! The wording of errors about values of the wrong type.

use super::{Error, Lua, Result};
use crate::bytecode::describe::{self, Kind, Name};
use crate::bytecode::{LOOP_SLOTS, Operand, Operation};
use crate::dialect::{DIALECT, Lua52, Lua53, Lua54, before, since};
use crate::number::{ArithmeticError, Operator};
use crate::object::{Event, Frame, FrameFlags, Gc, Label, Prototype, Value};
use crate::text::Message;

/// Where the current instruction found a value, so that a message can name it.
#[derive(Clone, Copy)]
pub enum Culprit {
    Unknown,
    /// It is what the instruction indexes, or its left or only operand.
    FirstOperand,
    SecondOperand,
    Register(u8),
}

/// The name of a function by how `caller` calls it.
#[derive(Clone, Copy)]
pub struct CallName<'frame> {
    pub kind: &'static core::ffi::CStr,
    /// A zero byte follows it.
    pub text: &'frame [u8],
}

impl<'frame> CallName<'frame> {
    pub fn given_by(caller: &'frame Frame) -> Option<Self> {
        if caller.has(FrameFlags::HOOKED) {
            return since(Lua53).then_some(Self { kind: c"hook", text: c"?".to_bytes() });
        }
        if caller.has(FrameFlags::FINALIZING) {
            let name = Self { kind: Kind::Metamethod.word(), text: c"__gc".to_bytes() };
            return since(Lua53).then_some(name);
        }
        let (prototype, pc) = current_instruction(caller)?;
        describe::callee(prototype, pc).map(Self::from)
    }
}

impl<'frame> From<Name<'frame>> for CallName<'frame> {
    fn from(name: Name<'frame>) -> Self {
        Self { kind: name.kind.word(), text: name.text }
    }
}

impl Message for CallName<'_> {
    fn write(&self, out: &mut dyn FnMut(&[u8])) {
        (self.kind, " '", crate::text::until_zero(self.text), "'").write(out);
    }
}

fn current_instruction(frame: &Frame) -> Option<(&Gc<Prototype>, usize)> {
    let prototype = frame.prototype()?;
    Some((prototype, prototype.position_of(frame.original_op())))
}

/// The name of operand `index` of the instruction at `pc`, counting from zero.
fn operand_name(prototype: &Gc<Prototype>, pc: usize, index: usize) -> Option<Name<'_>> {
    use Operation as O;
    let instruction = prototype.code()[pc];
    let register = match instruction.decode() {
        O::GetUpvalueField { upvalue, .. }
        | O::GetUpvalueTable { upvalue, .. }
        | O::SetUpvalueField { upvalue, .. }
        | O::SetUpvalueTable { upvalue, .. } => return Some(describe::upvalue(prototype, upvalue)),
        O::GetTable { table, .. }
        | O::GetIndex { table, .. }
        | O::GetField { table, .. }
        | O::GetMethod { object: table, .. }
        | O::SetTable { table, .. }
        | O::SetIndex { table, .. }
        | O::SetField { table, .. } => table,
        O::Negate { from, .. } | O::BitNot { from, .. } | O::Length { from, .. } => from,
        O::Metamethod { left, right, .. } => [left, right][index],
        O::MetamethodImmediate { register, flipped, .. }
        | O::MetamethodConstant { register, flipped, .. } => {
            (index == usize::from(flipped)).then_some(register)?
        }
        _ => match instruction
            .opcode()
            .operator()
            .map(|_| [instruction.b_operand(), instruction.c_operand()][index])?
        {
            Operand::Register(register) => register,
            Operand::Constant(_) => return None,
        },
    };
    describe::register(prototype, pc, register)
}

/// ` (local 'x')`, if there is a name.
fn in_parentheses(name: Option<CallName>) -> impl Message {
    name.map(|name| (" (", name, ")"))
}

impl Lua {
    /// The name of the type of `value` for a message, or the `__name` that it has, which is pushed.
    fn anchor_type_name(mut self, value: Value) -> Label {
        self.cover_registers();
        let has_own_metatable = value.as_table().is_some() || value.as_userdata().is_some();
        match self.metamethod(value, Event::Name).and_then(|name| name.as_string()) {
            Some(name) if since(Lua53) && has_own_metatable => Label::String(name.push_spare()),
            _ => Label::Fixed(value.type_of().name()),
        }
    }

    fn name_of(&self, culprit: Culprit) -> Option<CallName<'_>> {
        let (prototype, pc) = current_instruction(self.thread.frame())?;
        let name = match culprit {
            Culprit::Unknown => None,
            Culprit::FirstOperand => operand_name(prototype, pc, 0),
            Culprit::SecondOperand => operand_name(prototype, pc, 1),
            Culprit::Register(register) => describe::register(prototype, pc, register),
        };
        name.map(CallName::from)
    }

    #[inline(never)]
    fn describe_attempt(self, action: &str, value: Value, name: Option<CallName>) -> Result<()> {
        let kind = ("a ", self.anchor_type_name(value), " value");
        match name {
            Some(name) if before(Lua53) => {
                self.push_runtime_message(&("attempt to ", action, " ", name, " (", kind, ")"))
            }
            _ => {
                self.push_runtime_message(&("attempt to ", action, " ", kind, in_parentheses(name)))
            }
        }
    }

    /// "attempt to `action` a nil value (local 'x')"
    #[cold]
    pub(super) fn operand_error(self, action: &str, value: Value, culprit: Culprit) -> Error {
        self.throw_pushed(self.describe_attempt(action, value, self.name_of(culprit)))
    }

    #[cold]
    pub(super) fn call_error(self, value: Value) -> Error {
        let frame = self.thread.frame();
        // Since 5.4 the value is named by how it was to be called, and not by where it came from.
        if since(Lua54) {
            return self.throw_pushed(self.describe_attempt(
                "call",
                value,
                CallName::given_by(frame),
            ));
        }
        let running = current_instruction(frame).filter(|_| !frame.has(FrameFlags::HOOKED));
        let culprit = match running.map(|(prototype, pc)| prototype.code()[pc].decode()) {
            Some(Operation::Call { function, .. } | Operation::TailCall { function, .. }) => {
                Culprit::Register(function)
            }
            // The copy of the iterator gets the name of what its register held before.
            Some(Operation::GeneratorCall { base, .. }) => {
                Culprit::Register(base + LOOP_SLOTS.generic.hidden())
            }
            _ => Culprit::Unknown,
        };
        self.operand_error("call", value, culprit)
    }

    /// The error for operands that neither are fit numbers nor have a metamethod.
    #[cold]
    pub(super) fn arithmetic_error(
        self,
        operator: Operator,
        operands: [(Value, Culprit); 2],
    ) -> Error {
        self.throw_pushed(self.describe_arithmetic(operator, operands))
    }

    #[inline(never)]
    fn describe_arithmetic(
        self,
        operator: Operator,
        operands: [(Value, Culprit); 2],
    ) -> Result<()> {
        let number = |value: Value| {
            if DIALECT.runtime.coerces_strings { value.to_number() } else { value.as_number() }
        };
        if let Some(&(value, culprit)) = operands.iter().find(|(value, _)| number(*value).is_none())
        {
            let action = if operator.is_bitwise() {
                "perform bitwise operation on"
            } else {
                "perform arithmetic on"
            };
            return self.describe_attempt(action, value, self.name_of(culprit));
        }
        let (_, culprit) = operands[usize::from(operands[0].0.to_integer().is_some())];
        self.push_runtime_message(&(
            "number",
            in_parentheses(self.name_of(culprit)),
            " has no integer representation",
        ))
    }

    #[cold]
    pub(super) fn division_error(self, error: ArithmeticError) -> Error {
        self.runtime_error(match error {
            ArithmeticError::DivideByZero => "attempt to divide by zero",
            ArithmeticError::ModuloByZero => "attempt to perform 'n%0'",
            ArithmeticError::NoIntegerRepresentation => "number has no integer representation",
        })
    }

    #[cold]
    pub(super) fn order_error(self, left: Value, right: Value) -> Error {
        let (left, right) = (self.anchor_type_name(left), self.anchor_type_name(right));
        let (left, right) = (left.c_str().to_bytes(), right.c_str().to_bytes());
        // 5.1 tells types apart by their third letters, so a string passes for a thread.
        let are_alike = if before(Lua52) { left[2] == right[2] } else { left == right };
        if are_alike {
            self.runtime_error(("attempt to compare two ", left, " values"))
        } else {
            self.runtime_error(("attempt to compare ", left, " with ", right))
        }
    }

    /// The error for control value number `index` of a numeric loop.
    #[cold]
    pub(super) fn loop_error(self, index: usize, value: Value) -> Error {
        let role = ["initial value", "limit", "step"][index];
        if since(Lua54) {
            self.runtime_error((
                "bad 'for' ",
                role,
                " (number expected, got ",
                self.anchor_type_name(value),
                ")",
            ))
        } else {
            self.runtime_error(("'for' ", role, " must be a number"))
        }
    }
}
