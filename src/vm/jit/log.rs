//! What `PERIGEE_JIT_LOG` writes to standard error.

use crate::backend::Graph;
use crate::object::{Gc, Prototype};
use crate::sys::file::File;
use crate::sys::process::setting;
use crate::text::{Hexadecimal, Message, ShortSource};

#[derive(Clone, Copy, Default)]
pub struct Log {
    pub is_on: bool,
    shows_graphs: bool,
    shows_code: bool,
}

/// A line of a function, as in `file:12`.
struct Line(Gc<Prototype>, Option<u32>);

impl Message for Line {
    fn write(&self, out: &mut dyn FnMut(&[u8])) {
        let name = self.0.source.as_ref().map_or(&b"=?"[..], Gc::bytes);
        (ShortSource { name }, ":", self.1.unwrap_or(0)).write(out);
    }
}

const BYTES_PER_ROW: usize = 32;

/// Writes bytes in hexadecimal. Standard error has no buffer, so it gets the whole line at once.
fn show_row(row: &[u8]) {
    let digit = |nibble: u8| b"0123456789abcdef"[usize::from(nibble)];
    let mut line = [[b'\n'; 3]; BYTES_PER_ROW + 1];
    for (text, byte) in line.iter_mut().zip(row) {
        *text = [b' ', digit(byte >> 4), digit(byte & 15)];
    }
    File::standard_error().report(&line.as_flattened()[..=3 * row.len()]);
}

impl Log {
    pub fn from_environment() -> Self {
        let Some(words) = setting(c"PERIGEE_JIT_LOG") else { return Self::default() };
        let has = |word: &[u8]| words.to_bytes().split(|&byte| byte == b',').any(|it| it == word);
        Self {
            is_on: !has(b"0") && !has(b""),
            shows_graphs: has(b"graph"),
            shows_code: has(b"code"),
        }
    }

    fn write(self, message: impl Message) {
        if self.is_on {
            File::standard_error().report(("perigee: ", message, "\n"));
        }
    }

    pub fn graph(self, graph: &Graph) {
        if self.shows_graphs {
            File::standard_error().report(graph);
        }
    }

    pub fn compiled(
        self,
        function: Gc<Prototype>,
        address: usize,
        code: &[u8],
        nodes: usize,
        microseconds: i64,
    ) {
        let size = (nodes, " nodes, ", code.len(), " bytes at 0x", Hexadecimal(address as u64));
        self.write((
            "compiled ",
            Line(function, Some(function.first_line)),
            ": ",
            size,
            ", in ",
            microseconds,
            " us",
        ));
        code.chunks(BYTES_PER_ROW).filter(|_| self.shows_code).for_each(show_row);
    }

    pub fn left(self, function: Gc<Prototype>, pc: usize, label: u32, why: &str) {
        self.write((
            "left at ",
            Line(function, function.line(pc)),
            ", instruction ",
            pc + 1,
            ", exit #",
            label,
            ": ",
            why,
        ));
    }

    pub fn dropped(self, function: Gc<Prototype>, why: &str) {
        self.write(("dropped ", Line(function, Some(function.first_line)), ": ", why));
    }

    pub fn given_up(self, function: Gc<Prototype>, why: &str) {
        self.write(("gave up ", Line(function, Some(function.first_line)), ": ", why));
    }
}
