//! The registers of x86-64, by their numbers in unwind tables.

use std::str::FromStr;

#[derive(Clone, Copy)]
pub struct Registers(pub [u64; Self::COUNT]);

impl Registers {
    pub const COUNT: usize = 17;
    pub const FRAME_POINTER: usize = 6;
    pub const STACK_POINTER: usize = 7;
    pub const RETURN_ADDRESS: usize = 16;

    /// Those that a call leaves as they are: rbx, rbp and r12 to r15.
    pub const PRESERVED: [usize; 6] = [3, 6, 12, 13, 14, 15];

    /// All but the stack pointer, starting with rdx, in which the interpreter passes its op.
    pub const GENERAL: [usize; 15] = [1, 3, 6, 12, 13, 14, 15, 0, 2, 4, 5, 8, 9, 10, 11];

    /// How many words the kernel's record of them has.
    pub const KERNEL_WORDS: usize = 27;

    /// Where a signal's frame has each of them, in words from its start.
    pub const IN_SIGNAL_FRAME: [i32; Self::COUNT] =
        [18, 17, 19, 16, 14, 13, 15, 20, 5, 6, 7, 8, 9, 10, 11, 12, 21];

    pub fn from_kernel(words: [u64; Self::KERNEL_WORDS]) -> Self {
        Self([10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0, 16].map(|index| words[index]))
    }

    pub fn stack_pointer(&self) -> u64 {
        self.0[Self::STACK_POINTER]
    }

    pub fn pc(&self) -> u64 {
        self.0[Self::RETURN_ADDRESS]
    }

    /// The base of the frame that generated code is running.
    pub fn lua_base(&self) -> u64 {
        self.0[15]
    }
}

/// Decimal numbers between commas, as a debugger passes them.
impl FromStr for Registers {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        let numbers: Vec<u64> = text.split(',').map(str::parse).collect::<Result<_, _>>()?;
        Ok(Self(numbers.as_slice().try_into()?))
    }
}
