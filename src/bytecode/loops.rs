//! Which register holds what in a `for` loop.
//!
//! A loop's registers start at the `base` of its instructions. First come hidden locals, then the
//! variables that the source names. Every position here counts from the base. In Lua 5.5 the first
//! variable is itself the counter or the control value, so the instruction that starts a loop moves
//! the values of its expressions to their places.

use crate::dialect::DIALECT;
use crate::dialect::syntax::ChunkFormat;

/// One dialect's layout of both kinds of loop.
pub struct LoopSlots {
    pub numeric: NumericSlots,
    pub generic: GenericSlots,
}

/// A numeric loop. Its three expressions are evaluated into its first three registers.
pub struct NumericSlots {
    /// The names that debug information gives to the hidden locals.
    pub hidden_names: &'static [&'static str],
    pub counter: u8,
    pub limit: u8,
    pub step: u8,
}

/// A generic loop.
pub struct GenericSlots {
    /// The names that debug information gives to the hidden locals.
    pub hidden_names: &'static [&'static str],
    pub iterator: u8,
    pub state: u8,
    pub control: u8,
    /// The value that is closed when the loop ends, if the dialect has one.
    pub closing: Option<u8>,
}

impl NumericSlots {
    /// How many values its expressions give: the start, the limit and the step, in that order.
    pub const INITIAL_VALUES: u8 = 3;

    /// Whether the variable is the counter, and not a copy of it.
    #[inline(always)]
    pub const fn counts_in_variable(&self) -> bool {
        self.counter == self.hidden()
    }

    /// The number of hidden locals, which is also the position of the variable.
    #[inline(always)]
    pub const fn hidden(&self) -> u8 {
        self.hidden_names.len() as u8
    }
}

impl GenericSlots {
    /// The registers that a call of the iterator takes from the first variable up, for copies of
    /// the iterator, the state and the control value.
    pub const CALL_REGISTERS: u8 = 3;

    /// The number of hidden locals, which is also the position of the first variable.
    #[inline(always)]
    pub const fn hidden(&self) -> u8 {
        self.hidden_names.len() as u8
    }

    /// Whether the first variable is the control value, which then changes places with the closing
    /// value when the loop starts.
    #[inline(always)]
    pub const fn is_controlled_by_variable(&self) -> bool {
        self.control == self.hidden()
    }

    /// Where the expressions after `in` leave the closing value, if the dialect has one.
    #[inline(always)]
    pub const fn initial_closing(&self) -> Option<u8> {
        if self.closing.is_some() { Some(Self::CALL_REGISTERS) } else { None }
    }

    /// How many values are taken from the expressions after `in`.
    pub const fn initial_values(&self) -> u8 {
        Self::CALL_REGISTERS + self.closing.is_some() as u8
    }
}

/// The loops of this build.
pub const LOOP_SLOTS: LoopSlots = match DIALECT.syntax.chunk_format {
    ChunkFormat::Lua55 => LoopSlots {
        numeric: NumericSlots { hidden_names: &["(for state)"; 2], limit: 0, step: 1, counter: 2 },
        generic: GenericSlots {
            hidden_names: &["(for state)"; 3],
            iterator: 0,
            state: 1,
            closing: Some(2),
            control: 3,
        },
    },
    ChunkFormat::Lua54 => LoopSlots {
        numeric: NumericSlots { hidden_names: &["(for state)"; 3], counter: 0, limit: 1, step: 2 },
        generic: GenericSlots {
            hidden_names: &["(for state)"; 4],
            iterator: 0,
            state: 1,
            control: 2,
            closing: Some(3),
        },
    },
    ChunkFormat::Lua53 | ChunkFormat::Lua52 | ChunkFormat::Lua51 => LoopSlots {
        numeric: NumericSlots {
            hidden_names: &["(for index)", "(for limit)", "(for step)"],
            counter: 0,
            limit: 1,
            step: 2,
        },
        generic: GenericSlots {
            hidden_names: &["(for generator)", "(for state)", "(for control)"],
            iterator: 0,
            state: 1,
            control: 2,
            closing: None,
        },
    },
};
