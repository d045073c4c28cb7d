//! Lines from a terminal, with editing and history.

use std::env;
use std::io::ErrorKind;
use std::path::PathBuf;

use lua::commands::lua::{Input, Lines, Stream};
use lua::door::{File, Lua};
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Editor};

use crate::completion::Names;

const HISTORY_LINES: usize = 1000;

struct Terminal {
    editor: Editor<Names, FileHistory>,
    history: Option<PathBuf>,
}

fn history_file() -> Option<PathBuf> {
    match env::var_os("PERIGEE_HISTORY") {
        Some(path) => (!path.is_empty()).then(|| path.into()),
        None => Some(env::home_dir()?.join(".perigee_history")),
    }
}

/// The terminal, if standard input is one.
pub fn open(lua: Lua) -> Box<dyn Lines> {
    let editor = || {
        let config = Config::builder().completion_type(CompletionType::List);
        Editor::with_config(config.max_history_size(HISTORY_LINES)?.build())
    };
    let Some(Ok(mut editor)) = File::standard_input().is_terminal().then(editor) else {
        return Box::new(Stream { echoes: true });
    };
    editor.set_helper(Some(Names::new(lua)));
    let history = history_file();
    // There is none before the first use.
    let _ = history.as_ref().map(|path| editor.load_history(path));
    Box::new(Terminal { editor, history })
}

impl Lines for Terminal {
    fn read(&mut self, prompt: &[u8]) -> Input {
        let output = File::standard_output();
        // The editor writes to the terminal directly, so what C has buffered must go out first.
        output.report("");
        match self.editor.readline(&*String::from_utf8_lossy(prompt)) {
            Ok(line) => Input::Line(line.into_bytes()),
            Err(ReadlineError::Interrupted) => Input::Cancelled,
            Err(ReadlineError::Io(error)) if error.kind() == ErrorKind::InvalidData => {
                output.report(
                    "The prompt reads only UTF-8. Write other bytes as escapes, such as \\233.\n",
                );
                Input::Cancelled
            }
            Err(_) => Input::End,
        }
    }

    fn remember(&mut self, statement: &[u8]) {
        // The prompt works without a history that cannot be written.
        let _ = self.editor.add_history_entry(String::from_utf8_lossy(statement));
        let _ = self.history.as_ref().map(|path| self.editor.append_history(path));
    }
}
