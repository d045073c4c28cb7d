//! Line tables: one byte for each instruction.
//!
//! The byte is the difference from the previous instruction's line, starting at the function's
//! first line. Where that does not fit, and at least every [`MAX_RUN`] instructions so that a
//! look-up is short, the byte is [`ANCHORED`] and an anchor holds the line.

use crate::memory::{Memory, OutOfMemory, Vector};

/// The delta of an instruction whose line is in an anchor.
pub const ANCHORED: i8 = i8::MIN;

/// The greatest difference between lines that needs no anchor.
pub const MAX_LINE_DELTA: u32 = i8::MAX as u32;

/// The greatest distance between anchors.
const MAX_RUN: usize = 128;

/// A chunk of Lua 5.5 stores it in this very layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct LineAnchor {
    pub pc: u32,
    pub line: u32,
}

/// The line of every instruction of a function. Both parts are empty if it was stripped.
pub struct Lines<'m> {
    pub deltas: Vector<'m, i8>,
    /// In order of `pc`.
    pub anchors: Vector<'m, LineAnchor>,
}

impl<'m> Lines<'m> {
    pub const fn new(memory: &'m Memory) -> Self {
        Self { deltas: Vector::new(memory), anchors: Vector::new(memory) }
    }

    /// The table for instructions on `lines`. Those at the rising positions in `forced` get an anchor
    /// whether or not they need one.
    pub fn encode(
        memory: &'m Memory,
        first_line: u32,
        lines: impl ExactSizeIterator<Item = u32>,
        forced: impl IntoIterator<Item = usize>,
    ) -> Result<Self, OutOfMemory> {
        let mut deltas = Vector::with_capacity(memory, lines.len())?;
        deltas.resize(lines.len(), ANCHORED)?;
        let mut anchors = Vector::new(memory);
        let mut forced = forced.into_iter().peekable();
        let mut previous = first_line;
        let mut anchor_due = forced.peek().map_or(MAX_RUN, |&next| next.min(MAX_RUN));
        for (pc, (line, delta)) in lines.zip(deltas.iter_mut()).enumerate() {
            let difference = line.wrapping_sub(previous).cast_signed();
            if difference.unsigned_abs() <= MAX_LINE_DELTA && pc < anchor_due {
                *delta = difference as i8;
            } else {
                anchor(&mut anchors, pc, line)?;
                forced.next_if_eq(&pc);
                anchor_due = forced.peek().map_or(pc + MAX_RUN, |&next| next.min(pc + MAX_RUN));
            }
            previous = line;
        }
        Ok(Self { deltas, anchors })
    }

    /// As [`Lines::encode`] with nothing forced, for lines as a chunk stores them. Where they lie close
    /// together, only every [`MAX_RUN`]th needs an anchor, and the loop is vectorised.
    pub fn encode_words(
        memory: &'m Memory,
        first_line: u32,
        words: &[[u8; 4]],
    ) -> Result<Self, OutOfMemory> {
        let line = |word: &[u8; 4]| u32::from_ne_bytes(*word);
        let mut table =
            Self { deltas: Vector::with_capacity(memory, words.len())?, ..Self::new(memory) };
        table.deltas.resize(words.len(), ANCHORED)?;
        for (start, deltas) in (0..).step_by(MAX_RUN).zip(table.deltas.chunks_mut(MAX_RUN)) {
            let (all_words, words) = (words, &words[start..][..deltas.len()]);
            let mut is_far = false;
            let mut store = |delta: &mut i8, from: u32, to: u32| {
                *delta = to.wrapping_sub(from) as i8;
                is_far |= to.wrapping_sub(from).wrapping_add(MAX_LINE_DELTA) > 2 * MAX_LINE_DELTA;
            };
            if start == 0 {
                store(&mut deltas[0], first_line, line(&words[0]));
            } else {
                anchor(&mut table.anchors, start, line(&words[0]))?;
            }
            for ((delta, from), to) in deltas[1..].iter_mut().zip(words).zip(&words[1..]) {
                store(delta, line(from), line(to));
            }
            if is_far {
                return Self::encode(memory, first_line, all_words.iter().map(line), []);
            }
        }
        Ok(table)
    }

    /// Whether this is empty, or a table for `length` instructions in which look-ups are short.
    pub fn fits(&self, length: usize) -> bool {
        // Where the run of deltas after the latest anchor starts.
        let mut start = 0;
        let anchors_fit = self.anchors.iter().all(|anchor| {
            let pc = anchor.pc as usize;
            let is_near = (start..=start + MAX_RUN).contains(&pc);
            start = pc + 1;
            is_near && self.deltas.get(pc) == Some(&ANCHORED)
        });
        // A sum that fits in a byte is taken of sixteen deltas at a time.
        let count_in =
            |run: &[i8]| run.iter().map(|&delta| u8::from(delta == ANCHORED)).sum::<u8>();
        let anchored: usize =
            self.deltas.chunks(MAX_RUN).map(|run| usize::from(count_in(run))).sum();
        anchors_fit
            && (self.deltas.is_empty() || self.deltas.len() == length)
            && self.deltas.len() <= start + MAX_RUN
            && anchored == self.anchors.len()
    }

    /// The line of each instruction in turn.
    pub fn iter(&self, first_line: u32) -> impl Iterator<Item = u32> {
        let mut cursor = LineCursor::new(first_line, &self.anchors);
        self.deltas.iter().map(move |&delta| cursor.advance(delta))
    }
}

/// Follows a line table from its start.
pub struct LineCursor<'a> {
    line: u32,
    /// Those that have not been passed.
    anchors: &'a [LineAnchor],
}

impl<'a> LineCursor<'a> {
    pub fn new(first_line: u32, anchors: &'a [LineAnchor]) -> Self {
        Self { line: first_line, anchors }
    }

    /// The line of the next instruction, whose delta this is.
    #[inline(always)]
    pub fn advance(&mut self, delta: i8) -> u32 {
        self.line = match delta {
            ANCHORED => self.anchors.split_off_first().map_or(self.line, |anchor| anchor.line),
            _ => self.line.wrapping_add_signed(delta.into()),
        };
        self.line
    }
}

#[cold]
fn anchor(anchors: &mut Vector<LineAnchor>, pc: usize, line: u32) -> Result<(), OutOfMemory> {
    anchors.push(LineAnchor { pc: pc as u32, line })
}

/// The line of the instruction at `pc`, unless the function was stripped.
pub fn line_of(first_line: u32, deltas: &[i8], anchors: &[LineAnchor], pc: usize) -> Option<u32> {
    let passed = anchors.partition_point(|anchor| anchor.pc as usize <= pc);
    let (start, line) = match anchors[..passed].last() {
        Some(anchor) => (anchor.pc as usize + 1, anchor.line),
        None => (0, first_line),
    };
    let run = deltas.get(start..pc + 1)?;
    Some(run.iter().fold(line, |line, &delta| line.wrapping_add_signed(delta.into())))
}
