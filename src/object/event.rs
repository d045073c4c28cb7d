//! The fields of a metatable that the runtime looks for.

use crate::number::Operator;

macro_rules! events {
    ($($event:ident $name:literal,)*) => {
        /// A metatable remembers the absence of the first eight. The operators are in the order of
        /// [`Operator`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u8)]
        pub enum Event {
            $($event,)*
        }

        impl Event {
            pub const ALL: &[Self] = &[$(Self::$event,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$event => $name,)*
                }
            }
        }
    };
}

events! {
    Index "__index",
    NewIndex "__newindex",
    Finalize "__gc",
    Mode "__mode",
    Length "__len",
    Equal "__eq",
    Metatable "__metatable",
    Pairs "__pairs",
    Add "__add",
    Subtract "__sub",
    Multiply "__mul",
    Modulo "__mod",
    Power "__pow",
    Divide "__div",
    FloorDivide "__idiv",
    BitAnd "__band",
    BitOr "__bor",
    BitXor "__bxor",
    ShiftLeft "__shl",
    ShiftRight "__shr",
    Negate "__unm",
    BitNot "__bnot",
    Less "__lt",
    LessEqual "__le",
    Concatenate "__concat",
    Call "__call",
    Close "__close",
    ToString "__tostring",
    Name "__name",
}

impl Event {
    /// The bit in a table's `absent_events`, or zero if there is none for this event.
    #[inline(always)]
    pub fn absence_bit(self) -> u8 {
        1u8.checked_shl(self as u32).unwrap_or(0)
    }
}

impl From<Operator> for Event {
    #[inline]
    fn from(operator: Operator) -> Self {
        Self::ALL[Self::Add as usize + operator as usize]
    }
}
