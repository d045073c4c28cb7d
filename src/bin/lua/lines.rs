//! Where the prompt's lines come from.

use std::io::{IsTerminal, stdin};

use lua::door::File;
use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;

pub enum Lines {
    Terminal(Box<DefaultEditor>),
    /// C's `stdin`, which the `io` library shares. Lines are echoed, as readline echoes them.
    Stream,
}

impl Lines {
    pub fn open() -> Self {
        let editor = stdin().is_terminal().then(DefaultEditor::new).and_then(Result::ok);
        editor.map_or(Self::Stream, |editor| Self::Terminal(Box::new(editor)))
    }

    /// The next line, without its newline, or `None` at the end of the input.
    pub fn read(&mut self, prompt: &[u8]) -> Option<Vec<u8>> {
        let output = File::standard_output();
        match self {
            Self::Terminal(editor) => {
                // The editor writes to the terminal directly, so what C has buffered must go out
                // first.
                output.report("");
                match editor.readline(&*String::from_utf8_lossy(prompt)) {
                    Ok(line) => Some(line.into_bytes()),
                    Err(ReadlineError::Interrupted) => crate::interrupt::end_process(),
                    Err(_) => None,
                }
            }
            Self::Stream => {
                output.report(prompt);
                let input = File::standard_input();
                input.peek()?;
                let bytes = std::iter::from_fn(|| input.read_byte());
                let line: Vec<u8> = bytes.take_while(|&byte| byte != b'\n').collect();
                output.report((line.as_slice(), "\n"));
                Some(line)
            }
        }
    }

    pub fn remember(&mut self, statement: &[u8]) {
        if let Self::Terminal(editor) = self {
            // The history is in memory, so adding to it cannot fail.
            let _ = editor.add_history_entry(String::from_utf8_lossy(statement));
        }
    }
}
