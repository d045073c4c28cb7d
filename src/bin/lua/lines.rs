//! Where the prompt's lines come from.

use std::env;
use std::io::{ErrorKind, IsTerminal, stdin};
use std::path::PathBuf;

use lua::door::{File, Lua};
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Editor};

use crate::completion::Names;

const HISTORY_LINES: usize = 1000;

pub enum Lines {
    Terminal {
        editor: Box<Editor<Names, FileHistory>>,
        history: Option<PathBuf>,
    },
    /// C's `stdin`, which the `io` library shares. Lines are echoed, as readline echoes them.
    Stream,
}

pub enum Input {
    /// It lacks its newline.
    Line(Vec<u8>),
    /// The statement has been dropped, as by Ctrl-C.
    Cancelled,
    End,
}

fn history_file() -> Option<PathBuf> {
    match env::var_os("PERIGEE_HISTORY") {
        Some(path) => (!path.is_empty()).then(|| path.into()),
        None => Some(env::home_dir()?.join(".perigee_history")),
    }
}

impl Lines {
    pub fn open(lua: Lua) -> Self {
        let editor = || {
            let config = Config::builder().completion_type(CompletionType::List);
            Editor::with_config(config.max_history_size(HISTORY_LINES)?.build())
        };
        let Some(Ok(mut editor)) = stdin().is_terminal().then(editor) else { return Self::Stream };
        editor.set_helper(Some(Names::new(lua)));
        let history = history_file();
        // There is none before the first use.
        let _ = history.as_ref().map(|path| editor.load_history(path));
        Self::Terminal { editor: Box::new(editor), history }
    }

    pub fn read(&mut self, prompt: &[u8]) -> Input {
        let output = File::standard_output();
        match self {
            Self::Terminal { editor, .. } => {
                // The editor writes to the terminal directly, so what C has buffered must go out
                // first.
                output.report("");
                match editor.readline(&*String::from_utf8_lossy(prompt)) {
                    Ok(line) => Input::Line(line.into_bytes()),
                    Err(ReadlineError::Interrupted) => Input::Cancelled,
                    Err(ReadlineError::Io(error)) if error.kind() == ErrorKind::InvalidData => {
                        output.report("The prompt reads only UTF-8. Write other bytes as escapes, such as \\233.\n");
                        Input::Cancelled
                    }
                    Err(_) => Input::End,
                }
            }
            Self::Stream => {
                output.report(prompt);
                let input = File::standard_input();
                if input.peek().is_none() {
                    return Input::End;
                }
                let bytes = std::iter::from_fn(|| input.read_byte());
                let line: Vec<u8> = bytes.take_while(|&byte| byte != b'\n').collect();
                output.report((line.as_slice(), "\n"));
                Input::Line(line)
            }
        }
    }

    /// The statement is saved before it runs, since it may end the process.
    pub fn remember(&mut self, statement: &[u8]) {
        if let Self::Terminal { editor, history } = self {
            // The prompt works without a history that cannot be written.
            let _ = editor.add_history_entry(String::from_utf8_lossy(statement));
            let _ = history.as_ref().map(|path| editor.append_history(path));
        }
    }
}
