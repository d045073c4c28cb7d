//! The instructions of all dialects: every opcode, once, operand by operand.
//!
//! `R[n]` is a register, `K[n]` a constant and `U[n]` an upvalue. Each operand is listed with its
//! type and the accessor of [`Instruction`] that reads it. Jump distances count from the next
//! instruction. [`Encoding`](super::Encoding) says which opcodes each dialect has, and
//! [`LoopSlots`](super::LoopSlots) says what each register of a loop holds, counting from its `base`.
//!
//! - **Arithmetic** since Lua 5.4 is followed by its fallback (`Metamethod`, `MetamethodImmediate` or
//!   `MetamethodConstant`). When the operands are fit numbers it stores the result and skips the
//!   fallback; otherwise it does nothing. A legacy set has no fallbacks and no immediates: each
//!   operand is a register or a constant of any type, and the instruction does the whole job.
//! - **Tests** are followed by a `Jump`, which is taken if the outcome equals `expected` and skipped
//!   otherwise.
//! - **An open top** is left by `Call` and `Vararg` with no count of results, and by `TailCall`. The
//!   very next instruction is a `Call`, `TailCall`, `Return` or `SetList` with no count, which
//!   takes the values up to that top.
//! - **At the start** of a legacy function its [`Varargs`](super::Varargs) are set aside and its
//!   first registers are cleared, with no instruction to say so.
//!
//! Verified code may still read a register that it never wrote, and may change the hidden
//! registers of a loop or the table of a `SetList`. Those instructions check their tags.

use super::{Field, Instruction, Operand};
use crate::number::Operator;

macro_rules! instruction_set {
    ($(
        $(#[$doc:meta])*
        $name:ident { $($operand:ident: $type:ty = $field:ident),* }
    )*) => {
        /// What an instruction does, without its operands. [`Operation`] documents each.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        #[repr(u8)]
        pub enum Opcode {
            $($name,)*
            Invalid,
        }

        /// A decoded instruction.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Operation {
            $($(#[$doc])* $name { $($operand: $type),* },)*
            /// An unassigned opcode. Verified code has none.
            Invalid,
        }

        impl Opcode {
            /// The opcode at this position of the list.
            #[inline(always)]
            pub(super) const fn at_position(position: u8) -> Self {
                match position {
                    $(_ if position == Self::$name as u8 => Self::$name,)*
                    _ => Self::Invalid,
                }
            }
        }

        impl Instruction {
            #[inline(always)]
            pub const fn decode(self) -> Operation {
                match self.opcode() {
                    $(Opcode::$name => Operation::$name { $($operand: self.$field()),* },)*
                    Opcode::Invalid => Operation::Invalid,
                }
            }

            /// Calls `visit`, which should be inlined, on this instruction and its decoded form. It is then
            /// compiled for each opcode alone, and most of its tests fold away.
            #[inline(always)]
            pub fn specialise<R>(self, visit: impl FnOnce(Self, Operation) -> R) -> Option<R> {
                match self.get(Field::OPCODE) {
                    $(number if const { Opcode::$name.exists() } && number == const { Opcode::$name.number() } => {
                        // Not `inline(always)`: each copy must shrink before it is inlined, or the build takes minutes.
                        #[inline]
                        fn copy<R>(it: Instruction, visit: impl FnOnce(Instruction, Operation) -> R) -> R {
                            let it = it.with_opcode(Opcode::$name);
                            visit(it, Operation::$name { $($operand: it.$field()),* })
                        }
                        Some(copy(self, visit))
                    })*
                    _ => None,
                }
            }
        }
    };
}

instruction_set! {
    /// `R[to] = R[from]`
    Move { to: u8 = a, from: u8 = b }
    /// `R[to] = value`, an integer.
    LoadInteger { to: u8 = a, value: i32 = sbx }
    /// `R[to] = value`, as a float.
    LoadFloat { to: u8 = a, value: i32 = sbx }
    /// `R[to] = K[constant]`
    LoadConstant { to: u8 = a, constant: u32 = bx }
    /// `R[to] = K[the extra argument that follows]`
    LoadConstantWide { to: u8 = a }
    /// `R[to] = false`
    LoadFalse { to: u8 = a }
    /// `R[to] = false`, and skips one instruction.
    LoadFalseSkip { to: u8 = a }
    /// `R[to] = true`
    LoadTrue { to: u8 = a }
    /// `R[first ..= first + more] = nil`
    LoadNil { first: u8 = a, more: u8 = further_nils }
    /// `R[to] = U[upvalue]`
    GetUpvalue { to: u8 = a, upvalue: u8 = b }
    /// `U[upvalue] = R[from]`
    SetUpvalue { from: u8 = a, upvalue: u8 = b }

    /// `R[to] = U[upvalue][K[key]]`, where the key is a short string.
    GetUpvalueField { to: u8 = a, upvalue: u8 = b, key: u8 = c }
    /// `R[to] = R[table][key]`
    GetTable { to: u8 = a, table: u8 = b, key: Operand = c_operand }
    /// `R[to] = R[table][index]`
    GetIndex { to: u8 = a, table: u8 = b, index: u8 = c }
    /// `R[to] = R[table][K[key]]`, where the key is a short string.
    GetField { to: u8 = a, table: u8 = b, key: u8 = c }
    /// `U[upvalue][K[key]] = value`, where the key is a short string.
    SetUpvalueField { upvalue: u8 = a, key: u8 = b, value: Operand = ck }
    /// `R[table][key] = value`
    SetTable { table: u8 = a, key: Operand = b_operand, value: Operand = ck }
    /// `R[table][index] = value`
    SetIndex { table: u8 = a, index: u8 = b, value: Operand = ck }
    /// `R[table][K[key]] = value`, where the key is a short string.
    SetField { table: u8 = a, key: u8 = b, value: Operand = ck }
    /// `R[to] = {}`, with parts of [`Instruction::table_size`]. Since Lua 5.4 an extra argument follows.
    NewTable { to: u8 = a }
    /// `R[to + 1] = R[object]; R[to] = R[object][key]`. A constant key is a string, which may be
    /// long. A register may hold anything, and may be `to + 1`: it is read first.
    GetMethod { to: u8 = a, object: u8 = b, key: Operand = method_key }

    /// `R[to] = R[left] + value`. Its fallback may name subtraction, with the value negated.
    AddImmediate { to: u8 = a, left: u8 = b, value: i16 = sc }
    /// `R[to] = R[left] + K[constant]`, a number.
    AddConstant { to: u8 = a, left: u8 = b, constant: u8 = c }
    /// `R[to] = R[left] - K[constant]`, a number.
    SubtractConstant { to: u8 = a, left: u8 = b, constant: u8 = c }
    /// `R[to] = R[left] * K[constant]`, a number.
    MultiplyConstant { to: u8 = a, left: u8 = b, constant: u8 = c }
    /// `R[to] = R[left] % K[constant]`, a number, which may be zero.
    ModuloConstant { to: u8 = a, left: u8 = b, constant: u8 = c }
    /// `R[to] = R[left] ^ K[constant]`, a number.
    PowerConstant { to: u8 = a, left: u8 = b, constant: u8 = c }
    /// `R[to] = R[left] / K[constant]`, a number.
    DivideConstant { to: u8 = a, left: u8 = b, constant: u8 = c }
    /// `R[to] = R[left] // K[constant]`, a number, which may be zero.
    FloorDivideConstant { to: u8 = a, left: u8 = b, constant: u8 = c }
    /// `R[to] = R[left] & K[constant]`, an integer.
    BitAndConstant { to: u8 = a, left: u8 = b, constant: u8 = c }
    /// `R[to] = R[left] | K[constant]`, an integer.
    BitOrConstant { to: u8 = a, left: u8 = b, constant: u8 = c }
    /// `R[to] = R[left] ~ K[constant]`, an integer.
    BitXorConstant { to: u8 = a, left: u8 = b, constant: u8 = c }
    /// `R[to] = R[left] >> value`. Its fallback may name a left shift, with the value negated.
    ShiftRightImmediate { to: u8 = a, left: u8 = b, value: i16 = sc }
    /// `R[to] = value << R[right]`
    ShiftLeftImmediate { to: u8 = a, right: u8 = b, value: i16 = sc }

    /// `R[to] = left + right`
    Add { to: u8 = a, left: Operand = b_operand, right: Operand = c_operand }
    /// `R[to] = left - right`
    Subtract { to: u8 = a, left: Operand = b_operand, right: Operand = c_operand }
    /// `R[to] = left * right`
    Multiply { to: u8 = a, left: Operand = b_operand, right: Operand = c_operand }
    /// `R[to] = left % right`
    Modulo { to: u8 = a, left: Operand = b_operand, right: Operand = c_operand }
    /// `R[to] = left ^ right`
    Power { to: u8 = a, left: Operand = b_operand, right: Operand = c_operand }
    /// `R[to] = left / right`
    Divide { to: u8 = a, left: Operand = b_operand, right: Operand = c_operand }
    /// `R[to] = left // right`
    FloorDivide { to: u8 = a, left: Operand = b_operand, right: Operand = c_operand }
    /// `R[to] = left & right`
    BitAnd { to: u8 = a, left: Operand = b_operand, right: Operand = c_operand }
    /// `R[to] = left | right`
    BitOr { to: u8 = a, left: Operand = b_operand, right: Operand = c_operand }
    /// `R[to] = left ~ right`
    BitXor { to: u8 = a, left: Operand = b_operand, right: Operand = c_operand }
    /// `R[to] = left << right`
    ShiftLeft { to: u8 = a, left: Operand = b_operand, right: Operand = c_operand }
    /// `R[to] = left >> right`
    ShiftRight { to: u8 = a, left: Operand = b_operand, right: Operand = c_operand }

    /// Applies a metamethod to `R[left]` and `R[right]`, for the `to` of the previous instruction.
    /// `event` is [`Opcode::FIRST_EVENT`] plus the operator's `LUA_OP*` number.
    Metamethod { left: u8 = a, right: u8 = b, event: u8 = c }
    /// As `Metamethod`, on `R[register]` and the integer `value`; if `flipped`, the other way round.
    MetamethodImmediate { register: u8 = a, value: i16 = sb, event: u8 = c, flipped: bool = k }
    /// As `Metamethod`, on `R[register]` and `K[constant]`; if `flipped`, the other way round.
    MetamethodConstant { register: u8 = a, constant: u8 = b, event: u8 = c, flipped: bool = k }

    /// `R[to] = -R[from]`. No fallback follows a unary operation.
    Negate { to: u8 = a, from: u8 = b }
    /// `R[to] = ~R[from]`
    BitNot { to: u8 = a, from: u8 = b }
    /// `R[to] = not R[from]`
    Not { to: u8 = a, from: u8 = b }
    /// `R[to] = #R[from]`
    Length { to: u8 = a, from: u8 = b }
    /// `R[to] = R[first] .. … .. R[first + count - 1]`, with `count` at least 2. The registers
    /// above `first` are dead afterwards.
    Concatenate { to: u8 = a, first: u8 = first_joined, count: u8 = joined_count }

    /// Closes the upvalues and to-be-closed slots from `R[first]` up.
    Close { first: u8 = a }
    /// Marks `R[slot]` as to be closed.
    MarkToClose { slot: u8 = a }
    /// Jumps by `offset`, after closing the upvalues from `R[closed]` up if there is that.
    Jump { offset: i32 = sj, closed: Option<u8> = first_closed }

    /// Tests `left == right`.
    Equal { left: Operand = left_compared, right: Operand = right_compared, expected: bool = expected }
    /// Tests `left < right`.
    Less { left: Operand = left_compared, right: Operand = right_compared, expected: bool = expected }
    /// Tests `left <= right`.
    LessEqual { left: Operand = left_compared, right: Operand = right_compared, expected: bool = expected }
    /// Tests `R[left] == K[constant]`, a constant of any type.
    EqualConstant { left: u8 = a, constant: u8 = b, expected: bool = expected }
    /// Tests `R[left] == value`.
    EqualImmediate { left: u8 = a, value: i16 = sb, is_float: bool = c_flag, expected: bool = expected }
    /// Tests `R[left] < value`. A metamethod receives the value as a float if `is_float`.
    LessImmediate { left: u8 = a, value: i16 = sb, is_float: bool = c_flag, expected: bool = expected }
    /// Tests `R[left] <= value`.
    LessEqualImmediate { left: u8 = a, value: i16 = sb, is_float: bool = c_flag, expected: bool = expected }
    /// Tests `value < R[left]`.
    GreaterImmediate { left: u8 = a, value: i16 = sb, is_float: bool = c_flag, expected: bool = expected }
    /// Tests `value <= R[left]`.
    GreaterEqualImmediate { left: u8 = a, value: i16 = sb, is_float: bool = c_flag, expected: bool = expected }
    /// Tests whether `R[register]` is truthy.
    Test { register: u8 = a, expected: bool = expected }
    /// Tests whether `R[from]` is truthy, and sets `R[to] = R[from]` if the jump is taken.
    TestSet { to: u8 = a, from: u8 = b, expected: bool = expected }

    /// Calls `R[function]` with the `arguments` above it, and puts `results` from `R[function]` up.
    /// The registers above the results are dead afterwards.
    Call { function: u8 = a, arguments: Option<u8> = b_count, results: Option<u8> = c_count }
    /// `return R[function](arguments)`. A `Return` of the open top from `function` follows.
    /// `closes` and field C are as in `Return`, but no to-be-closed slot is pending.
    TailCall {
        function: u8 = a, arguments: Option<u8> = b_count, closes: bool = may_close
    }
    /// Returns `count` values from `R[first]` up. If `closes`, it first closes the frame's upvalues
    /// and to-be-closed slots. Since Lua 5.4, field C counts the fixed parameters of a vararg function
    /// that has no table for its extra ones.
    Return { first: u8 = a, count: Option<u8> = b_count, closes: bool = may_close }
    /// Returns nothing, from a function with no varargs and nothing to close. `first` is the number
    /// of registers that locals hold, at most the frame's size.
    ReturnNothing { first: u8 = a }
    /// Returns `R[from]`, from a function with no varargs and nothing to close.
    ReturnOne { from: u8 = a }

    /// Ends a turn of a numeric loop. If another is due, advances the counter, copies it to the
    /// variable and jumps `back`.
    ForLoop { base: u8 = a, back: u32 = bx }
    /// Starts a numeric loop, whose counter never wraps. Sets the variable, or if there is no turn
    /// jumps by `skip + 1`, just past its `ForLoop`. The limit of an integer loop is replaced by the
    /// value that the counter has in the last turn, so `ForLoop` only tests the two for equality.
    ForPrepare { base: u8 = a, skip: u32 = bx }
    /// Starts a generic loop: marks its closing value as to be closed, and jumps `forward` to the
    /// `IteratorCall` with the same base.
    IteratorPrepare { base: u8 = a, forward: u32 = bx }
    /// Calls the iterator with the state and the control value, and puts `results` values in the
    /// loop's variables. The call may use three registers from the first variable up. The
    /// `IteratorLoop` with the same base follows.
    IteratorCall { base: u8 = a, results: u8 = c }
    /// Unless the first variable is nil, makes it the control value and jumps `back`.
    IteratorLoop { base: u8 = a, back: u32 = bx }

    /// `R[table][offset + i] = R[table + i]` for `i` in `1 ..= count`, or up to the open top if
    /// `count` is zero. The offset is [`Instruction::list_offset`], and an extra argument follows
    /// only if `extended`. An array part that is too short grows to exactly the last index.
    SetList { table: u8 = a, count: u8 = list_b, extended: bool = is_extended }
    /// `R[to]` = a closure of the function's `child`. In Lua 5.1 a `Capture` follows for each of its
    /// upvalues.
    Closure { to: u8 = a, child: u32 = bx }
    /// Copies `count` extra arguments to `R[first]` and up, padding with nil. They are the items of
    /// `R[table]` if there is that, as many as its field `n` says.
    Vararg { first: u8 = a, count: Option<u8> = vararg_count, table: Option<u8> = vararg_table }
    /// Sets the extra arguments aside. The first instruction of every vararg function since Lua 5.4,
    /// and found nowhere else. It fires no line event, and its line is not an active one.
    VarargPrepare {}
    /// An operand of the previous instruction. It is never executed.
    ExtraArgument { value: u32 = ax }

    /// `R[to] = value`, and if `skips` skips one instruction.
    LoadBoolean { to: u8 = a, value: bool = b_flag, skips: bool = c_flag }
    /// Lua 5.5: `R[to]` = the extra argument at `R[key]`, or their number if that is `"n"`, or nil.
    GetVararg { to: u8 = a, key: u8 = c }
    /// Lua 5.5: fails unless `R[from]` is nil. That is the value of a global that is being defined,
    /// whose name is `K[name]` if there is that.
    RequireUndefined { from: u8 = a, name: Option<u32> = defined_name }
    /// Lua 5.2 and 5.3: `R[to] = U[upvalue][key]`
    GetUpvalueTable { to: u8 = a, upvalue: u8 = b, key: Operand = ck }
    /// Lua 5.2 and 5.3: `U[upvalue][key] = value`
    SetUpvalueTable { upvalue: u8 = a, key: Operand = b_operand, value: Operand = ck }
    /// Lua 5.1: `R[to] = environment[K[key]]`, where the key is a string.
    GetGlobal { to: u8 = a, key: u32 = bx }
    /// Lua 5.1: `environment[K[key]] = R[from]`, where the key is a string.
    SetGlobal { from: u8 = a, key: u32 = bx }
    /// Lua 5.1: repeats where the `Closure` before it finds one upvalue. It is never executed.
    Capture { index: u8 = b, in_stack: bool = c_flag }
    /// Starts a legacy numeric loop. Converts the counter, the limit and the step to all
    /// integers (if counter and step are; the limit is clipped) or else all floats, taking strings
    /// too. Then subtracts the step from the counter and jumps on by `offset`, to its `StepLoop` or
    /// a jump there. A step of zero is no error.
    StepPrepare { base: u8 = a, offset: i32 = sbx }
    /// Computes `next = counter + step`, which may wrap. If `next <= limit` for a positive step, or
    /// `limit <= next` for any other, stores it in the counter and the variable and jumps back by
    /// `offset`.
    StepLoop { base: u8 = a, offset: i32 = sbx }
    /// As `IteratorCall`, for a legacy generic loop, which has no closing value and is
    /// entered by a `Jump`. The `GeneratorLoop` with the same base follows.
    GeneratorCall { base: u8 = a, results: u8 = c }
    /// Unless the first variable is nil, makes it the control value and jumps back by `offset`.
    GeneratorLoop { base: u8 = generator_base, offset: i32 = sbx }
}

impl Opcode {
    /// The `event` of a fallback for addition. The other operators follow in `LUA_OP*` order.
    pub const FIRST_EVENT: u8 = 6;

    /// The opcode for `operator`, in the group that starts with this one for addition.
    #[inline]
    pub const fn for_operator(self, operator: Operator) -> Self {
        Self::at_position(self as u8 + operator as u8)
    }

    /// The operator of `Add` and the others that have two operands of one kind.
    #[inline]
    pub const fn operator(self) -> Option<Operator> {
        if self.is_between(Self::Add, Self::ShiftRight) {
            Some(Operator::ALL[self as usize - Self::Add as usize])
        } else {
            None
        }
    }

    /// Whether it is a binary operation, which since Lua 5.4 a fallback follows.
    #[inline]
    pub const fn is_arithmetic(self) -> bool {
        self.is_between(Self::AddImmediate, Self::ShiftRight)
    }

    #[inline]
    pub const fn is_fallback(self) -> bool {
        self.is_between(Self::Metamethod, Self::MetamethodConstant)
    }

    /// Whether a `Jump` follows.
    #[inline]
    pub const fn is_test(self) -> bool {
        self.is_between(Self::Equal, Self::TestSet)
    }

    /// Whether any instruction of `code` has this opcode. With no early exit, the loop is vectorised.
    #[inline(always)]
    pub fn occurs_in(self, code: &[Instruction]) -> bool {
        code.iter().fold(false, |occurs, instruction| occurs | instruction.is(self))
    }

    #[inline]
    pub(super) const fn is_between(self, first: Self, last: Self) -> bool {
        first as u8 <= self as u8 && self as u8 <= last as u8
    }
}
