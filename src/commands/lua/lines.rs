//! Where the prompt's lines come from.

use alloc::boxed::Box;
use alloc::vec::Vec;

use crate::door::{File, Lua};

pub enum Input {
    /// It lacks its newline.
    Line(Vec<u8>),
    /// The statement has been dropped, as by Ctrl-C.
    Cancelled,
    End,
}

pub trait Lines {
    fn read(&mut self, prompt: &[u8]) -> Input;

    /// Gets each statement before it runs, since it may end the process.
    fn remember(&mut self, _statement: &[u8]) {}
}

pub type OpenLines = fn(Lua) -> Box<dyn Lines>;

/// C's `stdin`, which the `io` library shares.
pub struct Stream {
    /// It shows each line, as a reference that is built with readline does.
    pub echoes: bool,
}

impl Lines for Stream {
    fn read(&mut self, prompt: &[u8]) -> Input {
        let (input, output) = (File::standard_input(), File::standard_output());
        output.report(prompt);
        if input.peek().is_none() {
            return Input::End;
        }
        let bytes = core::iter::from_fn(|| input.read_byte());
        let line: Vec<u8> = bytes.take_while(|&byte| byte != b'\n').collect();
        if self.echoes {
            output.report((line.as_slice(), "\n"));
        }
        Input::Line(line)
    }
}
