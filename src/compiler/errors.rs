//! The wording of syntax errors, and the limits that cause some of them.

use super::lexer::{Delimiter, Lexer};
use super::token::Token;
use super::{Compiler, Result, Stop};
use crate::bytecode::{Failure, StringId, StringPool};
use crate::dialect::{DIALECT, Lua52, Lua53, Lua54, Lua55, before, since};
use crate::text::{Message, ShortSource, until_zero};

/// The limit on nested C calls and nested source together.
const MAX_DEPTH: u32 = 200;

pub struct Quoted<T>(pub T);

impl<T: Message> Message for Quoted<T> {
    fn write(&self, out: &mut dyn FnMut(&[u8])) {
        ("'", &self.0, "'").write(out);
    }
}

/// A message that ends at its first zero byte, as C would print it.
struct UntilZero<T>(T);

impl<T: Message> Message for UntilZero<T> {
    fn write(&self, out: &mut dyn FnMut(&[u8])) {
        let mut has_ended = false;
        self.0.write(&mut |piece| {
            if !has_ended {
                let shown = until_zero(piece);
                has_ended = shown.len() < piece.len();
                out(shown);
            }
        });
    }
}

/// One end of a string, with the bracket to use if it is a long one.
struct StringEnd(Delimiter, &'static str);

impl Message for StringEnd {
    fn write(&self, out: &mut dyn FnMut(&[u8])) {
        match self.0 {
            Delimiter::Quote(quote) => out(&[quote]),
            Delimiter::Brackets { level } => {
                self.1.write(out);
                (0..level).for_each(|_| out(b"="));
                self.1.write(out);
            }
        }
    }
}

/// The words that show the current token.
struct NearToken<'a, 'm, 's>(&'a Lexer<'m, 's>);

impl Message for NearToken<'_, '_, '_> {
    fn write(&self, out: &mut dyn FnMut(&[u8])) {
        let lexer = self.0;
        let mut near = |text: &dyn Message| (" near ", text).write(out);
        match (lexer.token, lexer.input.marked()) {
            (Token::Name, _) => near(&Quoted(lexer.strings.get(lexer.string))),
            (Token::String, _) => {
                let end = |bracket| StringEnd(lexer.delimiter, bracket);
                near(&Quoted(UntilZero((end("["), lexer.strings.get(lexer.string), end("]")))));
            }
            (Token::Stray, [0]) => {}
            (Token::Stray, &[byte]) if before(Lua52) && byte.is_ascii_control() => {
                near(&Quoted(("char(", u32::from(byte), ")")));
            }
            (Token::Stray, &[byte]) if since(Lua53) && !byte.is_ascii_graphic() => {
                near(&Quoted(("<\\", u32::from(byte), ">")));
            }
            (Token::Stray, &[byte]) if since(Lua52) && !byte.is_ascii_graphic() => {
                near(&("char(", u32::from(byte), ")"));
            }
            (Token::Stray | Token::Number, text) => near(&Quoted(text)),
            (token, _) => near(&token),
        }
    }
}

struct ChunkName<'a>(&'a [u8]);

impl Message for ChunkName<'_> {
    fn write(&self, out: &mut dyn FnMut(&[u8])) {
        // Lua 5.1 shows more of the name in a syntax error than in other messages.
        let extra_room = if before(Lua52) { 20 } else { 0 };
        ShortSource { name: self.0 }.write_wider(extra_room, out);
    }
}

impl<'m> Lexer<'m, '_> {
    /// A failure at the current line.
    #[cold]
    fn failure_here(&self, problem: &dyn Message) -> Failure<'m> {
        let message = (ChunkName(self.chunk_name), ":", self.line, ": ", problem);
        Failure::syntax(self.text.memory(), &message)
    }

    fn stop(&mut self, failure: Failure<'m>) -> Stop {
        self.failure = failure;
        Stop
    }

    /// Asks for the byte after a faulty token, as the reference has always done by then. If the reader
    /// function fails at that, its error replaces the syntax error.
    #[cold]
    pub fn read_past_error(&mut self) {
        if matches!(self.failure, Failure::Syntax(_))
            && let Err(failure) = self.input.peek()
        {
            self.failure = failure;
        }
    }

    /// An error that shows no token.
    #[cold]
    pub fn error(&mut self, problem: &dyn Message) -> Stop {
        self.stop(self.failure_here(problem))
    }

    #[cold]
    pub fn error_near(&mut self, problem: &dyn Message, text: &dyn Message) -> Stop {
        self.error(&(problem, " near ", text))
    }

    /// An error that shows what has been read of the token.
    #[cold]
    pub fn error_near_marked(&mut self, problem: &str) -> Stop {
        self.stop(self.failure_here(&(problem, " near ", Quoted(self.input.marked()))))
    }

    /// An error that shows the value of a string so far, and the escape that is being read. Lua 5.2
    /// shows an escape alone.
    #[cold]
    pub fn error_in_string(&mut self, problem: &str) -> Stop {
        if DIALECT.version == Lua52 && !self.input.marked().is_empty() {
            let escape = Quoted(UntilZero(self.input.marked()));
            return self.stop(self.failure_here(&(problem, " near ", escape)));
        }
        let text = UntilZero((StringEnd(self.delimiter, "["), &*self.text, self.input.marked()));
        self.stop(self.failure_here(&(problem, " near ", Quoted(text))))
    }
}

/// A piece of a message that may be a name from the source.
#[derive(Clone, Copy)]
pub enum Piece {
    Text(&'static str),
    Name(StringId),
    Line(u32),
}

struct Pieces<'a, 'm>(&'a [Piece], &'a StringPool<'m>);

impl Message for Pieces<'_, '_> {
    fn write(&self, out: &mut dyn FnMut(&[u8])) {
        for piece in self.0 {
            match *piece {
                Piece::Text(text) => text.write(out),
                Piece::Name(name) => out(self.1.get(name)),
                Piece::Line(line) => line.write(out),
            }
        }
    }
}

impl Compiler<'_, '_> {
    /// An error that shows the current token.
    #[cold]
    pub fn syntax_error(&mut self, problem: &dyn Message) -> Stop {
        let failure = self.lexer.failure_here(&(problem, NearToken(&self.lexer)));
        self.lexer.stop(failure)
    }

    /// An error about the meaning of names, which shows no token.
    #[cold]
    pub fn name_error(&mut self, pieces: &[Piece]) -> Stop {
        // Since Lua 5.5 it is on the line of the last token that was taken.
        if since(Lua55) {
            self.lexer.line = self.lexer.last_line;
        }
        let failure = self.lexer.failure_here(&Pieces(pieces, &self.lexer.strings));
        self.lexer.stop(failure)
    }

    #[cold]
    pub fn expected(&mut self, token: Token) -> Stop {
        self.syntax_error(&(token, " expected"))
    }

    #[cold]
    pub fn unclosed(&mut self, closer: Token, opener: Token, line: u32) -> Stop {
        if line == self.lexer.line {
            return self.expected(closer);
        }
        self.syntax_error(&(closer, " expected (to close ", opener, " at line ", line, ")"))
    }

    /// The function that starts on `first_line` has more of something than the language allows.
    #[cold]
    pub fn too_many(&mut self, what: &str, limit: usize, first_line: u32) -> Stop {
        let line = (first_line != 0).then_some(("function at line ", first_line));
        let function = (line.is_none().then_some("main function"), line);
        if before(Lua52) {
            self.lexer.error(&(function, " has more than ", limit, " ", what))
        } else {
            self.syntax_error(&("too many ", what, " (limit is ", limit, ") in ", function))
        }
    }

    /// Makes sure that a field of an instruction can count so many values.
    pub fn check_count_field(&mut self, count: usize, what: &str) -> Result<()> {
        if count < u8::MAX.into() {
            return Ok(());
        }
        Err(self.too_many(what, u8::MAX.into(), self.function.first_line))
    }

    /// One of a function's tables is full. `message_in_5_1` is the whole message in Lua 5.1.
    #[cold]
    pub fn table_full(&mut self, what: &str, limit: usize, message_in_5_1: &str) -> Stop {
        self.lexer.stop(if before(Lua52) {
            Failure::limit(self.memory, &message_in_5_1)
        } else {
            Failure::limit(self.memory, &("too many ", what, " (limit is ", limit, ")"))
        })
    }

    /// Goes one level deeper into the source. The caller lowers `depth` again.
    #[inline]
    pub fn descend(&mut self) -> Result<()> {
        self.depth += 1;
        self.lexer.input.nesting = self.depth - self.native_depth;
        if self.depth >= MAX_DEPTH { self.check_depth() } else { Ok(()) }
    }

    #[cold]
    fn check_depth(&mut self) -> Result<()> {
        let limit = if before(Lua54) {
            MAX_DEPTH
        } else if self.native_depth < MAX_DEPTH {
            // Lua 5.4 refuses the last level too.
            MAX_DEPTH - 1
        } else {
            // The handler of an overflow may load code.
            MAX_DEPTH + u32::from(DIALECT.runtime.depth_for_overflow) - 1
        };
        if self.depth > limit { Err(self.too_deep()) } else { Ok(()) }
    }

    /// Since Lua 5.4 this is the run-time overflow of the C stack, and before that a syntax error.
    #[cold]
    fn too_deep(&mut self) -> Stop {
        if since(Lua54) {
            self.lexer.stop(Failure::TooDeep)
        } else if since(Lua52) {
            self.too_many("C levels", MAX_DEPTH as usize, self.function.first_line)
        } else {
            self.lexer.error(&"chunk has too many syntax levels")
        }
    }

    /// Counts one more target of an assignment, after `earlier` ones, against the nesting limit.
    /// Only since Lua 5.4 do the targets also leave less room for the expressions.
    pub fn count_target(&mut self, earlier: usize) -> Result<()> {
        let room = MAX_DEPTH.saturating_sub(self.depth) as usize;
        if since(Lua54) {
            self.descend()
        } else if earlier <= room {
            Ok(())
        } else if since(Lua52) {
            Err(self.too_deep())
        } else {
            Err(self.too_many("variables in assignment", room, self.function.first_line))
        }
    }
}
