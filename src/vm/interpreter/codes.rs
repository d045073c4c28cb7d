//! The private instruction set: each op, what its fields mean, and its handler.
//!
//! `a`, `b` and `c` are registers, as offsets in bytes, unless said otherwise. *The constant* is the
//! payload in `wide` with its tag in `c`. *The key* is a short string in `wide`; `c` then remembers
//! the node where it was last found. A jump's distance is in bytes from the op itself: in `wide`, or
//! in `b` and `c` together where `wide` is taken. An op whose name has `Any` serves rare operands, each
//! of which is a [`Location`](super::operands::Location), or does its instruction with hooks.

use core::ptr::NonNull;

use super::arithmetic::{self, B, C, Float, Integer, binary};
use super::comparisons::{self, Relation};
use super::machine::{Alone, Exit, Machine, Then};
use super::operands::{
    Constant, GlobalsA, GlobalsB, ListedConstantB, RegisterA, RegisterB, RegisterC, UpvalueA,
    UpvalueB,
};
use super::tables::{Counted, Forms, Fused, Handlers, Step, define_handler};
use super::{
    calls, compiled, construction, loads, loops, reads, returns, translate, varargs, writes,
};
use crate::number::Operator;
use crate::object::{Op, Site, Slot};
use crate::vm::Lua;
use crate::vm::delivery::Values;
use crate::vm::routines::Epilogue;

const _: () = assert!(
    Code::Portal as u8 == Site::PORTAL
        && Code::CountingPortal as u8 == Site::COUNTING_PORTAL
        && Code::Closed as u8 == Site::CLOSED
);

impl Code {
    /// For either form of an op that jumps back: the plain one, and the one that counts turns.
    #[inline(always)]
    pub fn counting_forms(self) -> Option<[Self; 2]> {
        const FORMS: [[Code; 2]; 6] = [
            [Code::JumpBack, Code::CountingJumpBack],
            [Code::CloseAndJump, Code::CountingCloseAndJump],
            [Code::ForLoop, Code::CountingForLoop],
            [Code::StepLoop, Code::CountingStepLoop],
            [Code::IteratorCall, Code::CountingIteratorCall],
            [Code::IteratorCallAny, Code::CountingIteratorCallAny],
        ];
        FORMS.into_iter().find(|forms| forms[0] == self || forms[1] == self)
    }

    #[inline(always)]
    pub fn of(op: &Op) -> Self {
        // SAFETY: only a `Code` is ever stored there.
        unsafe { core::mem::transmute::<u8, Self>(op.code.get()) }
    }
}

/// Each op is `Name: body`. One that calls or returns adds `traced Other`, the op that stands in for
/// it while calls are watched. Each pair is `Name = First + Second`.
macro_rules! instruction_set {
    (
        |$machine:ident| $($(#[$doc:meta])* $name:ident $(traced $traced:ident)?: $body:expr;)*
        @pairs $($pair:ident = $first:ident + $second:ident;)*
    ) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        #[repr(u8)]
        pub enum Code {
            $($(#[$doc])* $name,)*
            $($pair,)*
        }

        pub const CODES: usize = [$(Code::$name,)* $(Code::$pair,)*].len();

        mod steps {
            $(pub struct $name;)*
        }

        $(impl Step for steps::$name {
            const CODE: Code = Code::$name;

            #[inline(always)]
            fn run($machine: Machine<impl Then>) -> Exit {
                $body
            }
        })*

        mod fast {
            use super::*;
            $(define_handler!($name, steps::$name, Alone);)*
            $(define_handler!($pair, steps::$first, Fused<steps::$second>);)*
        }

        /// `cmake/seldom.ld` finds these by the name of this module.
        mod counted {
            use super::*;
            $(define_handler!($name, Counted<steps::$name>, Alone);)*
            $(define_handler!($pair, Counted<steps::$first>, Fused<Counted<steps::$second>>);)*
        }

        const SINGLES: &[Forms] = &[$(Forms::single(fast::$name, counted::$name, &[$(fast::$traced)?]),)*];

        pub const FORMS: [Forms; CODES] = [
            $(SINGLES[Code::$name as usize],)*
            $(Forms::pair(fast::$pair, counted::$pair, [SINGLES[Code::$first as usize], SINGLES[Code::$second as usize]]),)*
        ];

        impl Code {
            /// The code of the first op of a pair. Any other is itself.
            pub fn unfused(self) -> Self {
                match self {
                    $(Self::$pair => Self::$first,)*
                    single => single,
                }
            }
        }

        /// The op that runs the ops with these codes, if the first falls through to the second.
        pub fn fuse(first: Code, second: Code) -> Option<Code> {
            $(if (first, second) == (Code::$first, Code::$second) {
                return Some(Code::$pair);
            })*
            None
        }
    };
}

instruction_set! { |machine|
    /// The ops of a [`Site`], in the order of its codes.
    Portal traced Closed: compiled::enter(machine);
    CountingPortal traced Closed: compiled::enter(machine);
    Closed: compiled::leave_site(machine);
    /// Starts a function whose calls the compiler counts.
    CountCall traced SkipCount: compiled::count_call(machine);
    SkipCount: compiled::start(machine);
    /// Takes the place of an op that the compiler observes, or at which its code can be entered.
    Displaced traced DisplacedAny: compiled::run_displaced(machine);
    DisplacedAny: compiled::run_displaced_alone(machine);
    /// Starts a function that is on probation, and makes its ops if it has none.
    Translate: machine.call_out_and_resume(translate::start_function);
    Nothing: machine.next();

    /// `a = b`
    Move: machine.give(machine.b().get());
    /// `a` = the constant
    Load: machine.give(machine.constant());
    /// The same, and skips one op.
    LoadAndSkip: loads::constant_and_skip(machine);
    /// Clears from `a` up to `b`.
    LoadNils: loads::nils(machine);
    /// The same, as a prologue.
    ClearRegisters: loads::nils(machine);
    /// `a` = upvalue number `b`
    GetUpvalue: machine.give(machine.upvalue(machine.b_count()).slot().get());
    /// Upvalue number `b` = `a`
    SetUpvalue: loads::set_upvalue(machine);

    /// `a` = (upvalue number `b`, or the environment)[the key]
    GetGlobal: reads::field::<GlobalsB>(machine);
    /// `a = b`[the key]
    GetField: reads::field::<RegisterB>(machine);
    /// `a + 1 = b`, and `a = b`[the key]
    GetMethod: reads::method(machine);
    /// `a = b[wide]`
    GetIndex: reads::index::<RegisterB>(machine);
    /// `a = b[c]`
    GetTable: reads::table::<RegisterB>(machine);
    /// The same two, with upvalue number `b` as the table.
    GetUpvalueIndex: reads::index::<UpvalueB>(machine);
    GetUpvalueTable: reads::table::<UpvalueB>(machine);
    /// As `GetTable` and `GetMethod`, with the object and the key in the halves of `wide`.
    GetAny: reads::any::<false>(machine);
    GetAnyMethod: reads::any::<true>(machine);

    /// (upvalue number `a`, or the environment)[the key] = `b`
    SetGlobal: writes::field::<GlobalsA, RegisterB>(machine);
    /// The same, with the constant whose index is `b`.
    SetGlobalToConstant: writes::field::<GlobalsA, ListedConstantB>(machine);
    /// `a`[the key] = `b`
    SetField: writes::field::<RegisterA, RegisterB>(machine);
    SetFieldToConstant: writes::field::<RegisterA, ListedConstantB>(machine);
    /// `a`[the number `b`] = `c`, or the constant
    SetIndex: writes::index::<RegisterA, RegisterC>(machine);
    SetIndexToConstant: writes::index::<RegisterA, Constant>(machine);
    /// `a[b]` = `c`, or the constant
    SetTable: writes::table::<RegisterA, RegisterC>(machine);
    SetTableToConstant: writes::table::<RegisterA, Constant>(machine);
    /// The same four, with upvalue number `a` as the table.
    SetUpvalueIndex: writes::index::<UpvalueA, RegisterC>(machine);
    SetUpvalueIndexToConstant: writes::index::<UpvalueA, Constant>(machine);
    SetUpvalueTable: writes::table::<UpvalueA, RegisterC>(machine);
    SetUpvalueTableToConstant: writes::table::<UpvalueA, Constant>(machine);
    /// A write with the object and the key in the halves of `wide`, and the value in `b`.
    SetAny: writes::any(machine);

    /// `a = {}`. Like all constructors, it skips any extra argument.
    NewEmpty: construction::empty(machine);
    /// `a` = a table with an array part of `b`
    NewList: construction::list(machine);
    /// `a` = a table with parts of the sizes in the halves of `wide`. When it runs for the second
    /// time, it may become one of the next five.
    NewTable: construction::any_table(machine);
    /// `a` = a copy of the template `wide`, which has this many nodes
    NewRecordOf1: construction::small_record::<1>(machine);
    NewRecordOf2: construction::small_record::<2>(machine);
    NewRecordOf4: construction::small_record::<4>(machine);
    NewRecordOf8: construction::small_record::<8>(machine);
    /// The same, for a template of `b` entries and an array part of `c`.
    NewRecord: construction::record(machine);
    /// Stores the `b` values above `a`, or up to the open top, after index `wide`.
    SetList: construction::set_list(machine, machine.b_count());
    SetOpenList: construction::set_list(machine, machine.lua.top_slot().count_from(machine.a()) - 1);
    /// `a` = a closure of the prototype `wide`, which has `b` upvalues
    Closure: construction::closure(machine);
    /// Joins the `b` values from `a` up, into `c`.
    Concatenate: construction::concatenate(machine);

    /// `a = b + c`. If the operands are fit, it skips any fallback. So do all binary operations.
    Add: binary::<B, C>(machine, Operator::Add);
    Subtract: binary::<B, C>(machine, Operator::Subtract);
    Multiply: binary::<B, C>(machine, Operator::Multiply);
    Modulo: binary::<B, C>(machine, Operator::Modulo);
    Power: binary::<B, C>(machine, Operator::Power);
    Divide: binary::<B, C>(machine, Operator::Divide);
    FloorDivide: binary::<B, C>(machine, Operator::FloorDivide);
    BitAnd: binary::<B, C>(machine, Operator::BitAnd);
    BitOr: binary::<B, C>(machine, Operator::BitOr);
    BitXor: binary::<B, C>(machine, Operator::BitXor);
    ShiftLeft: binary::<B, C>(machine, Operator::ShiftLeft);
    ShiftRight: binary::<B, C>(machine, Operator::ShiftRight);
    /// `a = b +` the integer `wide`. `c` has the operator and the constant's index as the program
    /// wrote them, for dialects without fallbacks. So do all binary operations with a constant.
    AddInteger: binary::<B, Integer>(machine, Operator::Add);
    SubtractInteger: binary::<B, Integer>(machine, Operator::Subtract);
    MultiplyInteger: binary::<B, Integer>(machine, Operator::Multiply);
    ModuloInteger: binary::<B, Integer>(machine, Operator::Modulo);
    /// The same for a positive divisor, which the fallback holds, or without one the listed
    /// constant. `wide` is 2^64 divided by it.
    ModuloByReciprocal: arithmetic::modulo_by_reciprocal(machine);
    /// As `AddInteger`.
    FloorDivideInteger: binary::<B, Integer>(machine, Operator::FloorDivide);
    BitAndInteger: binary::<B, Integer>(machine, Operator::BitAnd);
    BitOrInteger: binary::<B, Integer>(machine, Operator::BitOr);
    BitXorInteger: binary::<B, Integer>(machine, Operator::BitXor);
    ShiftRightInteger: binary::<B, Integer>(machine, Operator::ShiftRight);
    /// `a` = the integer `wide` `<< b`
    IntegerShiftedLeft: binary::<Integer, B>(machine, Operator::ShiftLeft);
    IntegerShiftedRight: binary::<Integer, B>(machine, Operator::ShiftRight);
    IntegerMinus: binary::<Integer, B>(machine, Operator::Subtract);
    IntegerModulo: binary::<Integer, B>(machine, Operator::Modulo);
    IntegerFloorDivided: binary::<Integer, B>(machine, Operator::FloorDivide);
    /// `a = b +` the float `wide`
    AddFloat: binary::<B, Float>(machine, Operator::Add);
    SubtractFloat: binary::<B, Float>(machine, Operator::Subtract);
    MultiplyFloat: binary::<B, Float>(machine, Operator::Multiply);
    ModuloFloat: binary::<B, Float>(machine, Operator::Modulo);
    PowerFloat: binary::<B, Float>(machine, Operator::Power);
    DivideFloat: binary::<B, Float>(machine, Operator::Divide);
    FloorDivideFloat: binary::<B, Float>(machine, Operator::FloorDivide);
    /// `a` = the float `wide` `- b`
    FloatMinus: binary::<Float, B>(machine, Operator::Subtract);
    FloatModulo: binary::<Float, B>(machine, Operator::Modulo);
    FloatRaised: binary::<Float, B>(machine, Operator::Power);
    FloatDivided: binary::<Float, B>(machine, Operator::Divide);
    /// `a` = the halves of `wide`, under the operator in the high byte of `c`, by any means
    BinaryAny: arithmetic::any(machine);
    /// The same, for `b` and the register `wide`.
    Fallback: arithmetic::two_registers(machine);
    /// The same, for `b` and the constant.
    FallbackWithConstant: arithmetic::register_and_constant(machine, machine.constant());
    /// `a = -b`
    Negate: arithmetic::negate(machine);
    BitNot: arithmetic::bit_not(machine);
    Not: machine.give(!machine.b().get().is_truthy());
    Length: arithmetic::length(machine);

    Jump: machine.jumped().dispatch();
    JumpBack: machine.jumped().poll();
    /// Closes the upvalues from `a` up, and jumps either way.
    CloseAndJump: loads::close_and_jump(machine);
    /// Jumps if `a` is truthy, and else skips the jump that follows. So do all tests.
    IfTrue: comparisons::truth(machine, true);
    UnlessTrue: comparisons::truth(machine, false);
    /// Tests `b`, and copies it to `a` if it jumps.
    KeepIfTrue: comparisons::truth_and_keep(machine, true);
    KeepUnlessTrue: comparisons::truth_and_keep(machine, false);
    /// Compares `a` with `b`.
    IfEqual: comparisons::equal(machine, true);
    UnlessEqual: comparisons::equal(machine, false);
    IfLess: comparisons::order(machine, Relation::Less, true);
    UnlessLess: comparisons::order(machine, Relation::Less, false);
    IfLessEqual: comparisons::order(machine, Relation::LessEqual, true);
    UnlessLessEqual: comparisons::order(machine, Relation::LessEqual, false);
    /// Compares `a` with nil or a boolean, whose tag is `wide`.
    IfTag: comparisons::has_tag(machine, true);
    UnlessTag: comparisons::has_tag(machine, false);
    /// Compares `a` with the key.
    IfString: comparisons::is_string(machine, true);
    UnlessString: comparisons::is_string(machine, false);
    /// Compares `a` with the number `wide`: an integer that a float can hold, or in a dialect
    /// without integers any number.
    IfNumber: comparisons::number(machine, Relation::Equal, true);
    UnlessNumber: comparisons::number(machine, Relation::Equal, false);
    IfBelow: comparisons::number(machine, Relation::Less, true);
    UnlessBelow: comparisons::number(machine, Relation::Less, false);
    IfAtMost: comparisons::number(machine, Relation::LessEqual, true);
    UnlessAtMost: comparisons::number(machine, Relation::LessEqual, false);
    IfAbove: comparisons::number(machine, Relation::Greater, true);
    UnlessAbove: comparisons::number(machine, Relation::Greater, false);
    IfAtLeast: comparisons::number(machine, Relation::GreaterEqual, true);
    UnlessAtLeast: comparisons::number(machine, Relation::GreaterEqual, false);
    /// Orders `a` and the float `wide`, in a dialect that also has integers.
    IfBelowFloat: comparisons::float(machine, Relation::Less, true);
    UnlessBelowFloat: comparisons::float(machine, Relation::Less, false);
    IfAtMostFloat: comparisons::float(machine, Relation::LessEqual, true);
    UnlessAtMostFloat: comparisons::float(machine, Relation::LessEqual, false);
    IfAboveFloat: comparisons::float(machine, Relation::Greater, true);
    UnlessAboveFloat: comparisons::float(machine, Relation::Greater, false);
    IfAtLeastFloat: comparisons::float(machine, Relation::GreaterEqual, true);
    UnlessAtLeastFloat: comparisons::float(machine, Relation::GreaterEqual, false);
    /// Compares the halves of `wide` under the relation `a`, and expects `b`.
    TestAny: comparisons::any(machine);

    /// Calls `a` with the arguments that end at `b`. `wide` holds the record, and above it their number.
    Call traced CallAny: calls::call(machine);
    /// The same, with the arguments up to the open top. `b` is zero.
    CallOpen traced CallAny: calls::call_open(machine);
    CallAny: calls::call_any(machine, machine.arguments_end());
    /// As `Call`, in place of a frame that has no varargs and nothing to close.
    TailCall traced TailCallAny: calls::tail_call(machine, machine.b(), Epilogue::EMPTY);
    /// As `Call` or `CallOpen`, in place of a frame whose epilogue is `c`.
    TailCallWithEpilogue traced TailCallAny: calls::tail_call(machine, machine.arguments_end(), machine.epilogue());
    TailCallAny: calls::tail_call_any(machine);
    /// Returns values from `a` up, from a frame whose epilogue is `c`. `b` is their count plus one, or
    /// zero if the top is open. All returns have these fields.
    ReturnWithEpilogue traced ReturnAny: returns::with_epilogue(machine);
    ReturnNothing traced ReturnAny: returns::nothing(machine);
    ReturnOne traced ReturnAny: returns::one(machine);
    /// Returns `wide` values.
    ReturnMany traced ReturnAny: returns::many(machine, Values { first: machine.a(), count: machine.wide() as usize });
    ReturnAny: returns::any(machine);
    /// Closes the variables from `a` up.
    Close: loads::close(machine);
    MarkToClose: loads::mark_to_close(machine);

    /// Sets the arguments after the first `b` aside.
    VarargPrepare traced VarargPrepareAny: varargs::prepare(machine);
    /// The same, with hooks, and with a table for the varargs.
    VarargPrepareAny: varargs::prepare_any(machine);
    /// Copies `b` varargs to `a` and up.
    Vararg: varargs::some(machine);
    AllVarargs: varargs::all(machine);
    /// Copies the items of the table `b` to `a` and up. `wide` is their count plus one, or zero for all.
    UnpackVarargs: varargs::from_table(machine);
    /// `a` = what a table of the varargs would have under the key `b`
    GetVararg: varargs::field(machine);
    /// Fails unless `a` is nil. The constant is the name of the global that it came from.
    RequireUndefined: loads::require_undefined(machine);

    /// A numeric loop whose control values start at `a`.
    ForPrepare: loops::prepare(machine);
    ForLoop: loops::advance(machine);
    StepPrepare: loops::prepare_step(machine);
    StepLoop: loops::step(machine);
    /// A generic loop whose control values start at `a`. It runs the iterator at its jump's target.
    IteratorPrepare traced IteratorPrepareAny: loops::prepare_iterator(machine);
    IteratorPrepareAny: loops::prepare_closing_iterator(machine);
    /// Calls an iterator at `a`, and knows the jump of the op that follows. `wide` is as for `Call`.
    IteratorCall traced IteratorCallAny: loops::iterate(machine);
    IteratorCallAny: loops::call_any_iterator(machine);
    /// Goes round again if `a`, the first result of an iterator, is not nil.
    IteratorLoop: loops::repeat_if_present(machine);

    /// The ops that jump back, while the compiler counts turns.
    CountingJumpBack traced JumpBack: compiled::count_turn::<steps::JumpBack>(machine);
    CountingCloseAndJump traced CloseAndJump: compiled::count_turn::<steps::CloseAndJump>(machine);
    CountingForLoop traced ForLoop: compiled::count_turn::<steps::ForLoop>(machine);
    CountingStepLoop traced StepLoop: compiled::count_turn::<steps::StepLoop>(machine);
    CountingIteratorCall traced IteratorCallAny: compiled::count_turn::<steps::IteratorCall>(machine);
    CountingIteratorCallAny traced IteratorCallAny: compiled::count_turn::<steps::IteratorCallAny>(machine);

    // The commonest pairs in a body of Lua libraries and programs.
    @pairs
    MoveMove = Move + Move;
    MoveCall = Move + Call;
    MoveLoad = Move + Load;
    MoveTailCall = Move + TailCall;
    MoveGetUpvalue = Move + GetUpvalue;
    MoveGetField = Move + GetField;
    MoveGetGlobal = Move + GetGlobal;
    MoveReturnMany = Move + ReturnMany;
    MoveAddInteger = Move + AddInteger;
    LoadLoad = Load + Load;
    LoadMove = Load + Move;
    LoadCall = Load + Call;
    LoadReturnOne = Load + ReturnOne;
    LoadGetGlobal = Load + GetGlobal;
    LoadGetField = Load + GetField;
    LoadForPrepare = Load + ForPrepare;
    LoadGetUpvalue = Load + GetUpvalue;
    GetUpvalueMove = GetUpvalue + Move;
    GetUpvalueLoad = GetUpvalue + Load;
    GetUpvalueGetUpvalue = GetUpvalue + GetUpvalue;
    GetUpvalueGetField = GetUpvalue + GetField;
    GetUpvalueGetTable = GetUpvalue + GetTable;
    GetUpvalueCall = GetUpvalue + Call;
    GetUpvalueAddInteger = GetUpvalue + AddInteger;
    GetGlobalGetField = GetGlobal + GetField;
    GetGlobalMove = GetGlobal + Move;
    GetGlobalLoad = GetGlobal + Load;
    GetGlobalGetGlobal = GetGlobal + GetGlobal;
    GetFieldGetField = GetField + GetField;
    GetFieldMove = GetField + Move;
    GetFieldLoad = GetField + Load;
    GetFieldCall = GetField + Call;
    GetFieldSetField = GetField + SetField;
    GetFieldUnlessTrue = GetField + UnlessTrue;
    GetFieldIfTrue = GetField + IfTrue;
    GetFieldAdd = GetField + Add;
    GetFieldSubtract = GetField + Subtract;
    GetFieldMultiply = GetField + Multiply;
    GetMethodMove = GetMethod + Move;
    GetMethodLoad = GetMethod + Load;
    GetMethodCall = GetMethod + Call;
    SetFieldSetField = SetField + SetField;
    SetFieldGetField = SetField + GetField;
    GetTableGetTable = GetTable + GetTable;
    GetTableAdd = GetTable + Add;
    GetTableUnlessTrue = GetTable + UnlessTrue;
    SetTableForLoop = SetTable + ForLoop;
    SetTableToConstantForLoop = SetTableToConstant + ForLoop;
    LengthAddInteger = Length + AddInteger;
    AddIntegerGetTable = AddInteger + GetTable;
    AddIntegerSetTable = AddInteger + SetTable;
    AddIntegerCall = AddInteger + Call;
    AddReturnOne = Add + ReturnOne;
    AddForLoop = Add + ForLoop;
    MultiplyAdd = Multiply + Add;
    MultiplyMultiply = Multiply + Multiply;
    AllVarargsCallOpen = AllVarargs + CallOpen;
}
