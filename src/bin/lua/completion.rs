//! What the Tab key offers: globals, fields, and file names inside a string. It runs no Lua code.

use lua::commands::lua::is_name;
use lua::door::{Event, Lua};
use rustyline::completion::{Completer, FilenameCompleter, Pair};
use rustyline::highlight::Highlighter;
use rustyline::hint::Hinter;
use rustyline::validate::Validator;
use rustyline::{Context, Helper};

/// How many `__index` tables are followed.
const LONGEST_CHAIN: usize = 16;

pub struct Names {
    lua: Lua,
    files: FilenameCompleter,
}

fn is_in_string(text: &str) -> bool {
    let (mut quote, mut bytes) = (None, text.bytes());
    while let Some(byte) = bytes.next() {
        match (quote, byte) {
            (None, b'"' | b'\'') => quote = Some(byte),
            (Some(_), b'\\') => _ = bytes.next(),
            (Some(open), _) if open == byte => quote = None,
            _ => {}
        }
    }
    quote.is_some()
}

impl Names {
    pub fn new(lua: Lua) -> Self {
        Self { lua, files: FilenameCompleter::new() }
    }

    /// Replaces the top value by its `__index`, and says whether that is a table.
    fn move_to_class(&self) -> bool {
        let mut lua = self.lua;
        let value = lua.get(-1);
        let class = lua.metamethod(value, Event::Index).and_then(|it| it.as_table());
        class.map(|it| it.value().replace(1)).is_some()
    }

    /// The names of the fields of the top value and of its classes, which it pops. If one is called `wanted`,
    /// its value is pushed.
    fn fields(&self, wanted: Option<&str>) -> Vec<String> {
        let (mut lua, mut names) = (self.lua, Vec::new());
        for _ in 0..LONGEST_CHAIN {
            let entries = lua.get(-1).as_table().map(|table| lua.inspect(table).entries());
            for (key, value) in entries.into_iter().flatten() {
                let name = key
                    .as_string()
                    .map(|it| it.with_bytes(|bytes| String::from_utf8_lossy(bytes).into_owned()));
                if wanted.is_some() && name.as_deref() == wanted {
                    value.replace(1);
                    return Vec::new();
                }
                names.extend(name.filter(|name| wanted.is_none() && is_name(name.as_bytes())));
            }
            if !self.move_to_class() {
                break;
            }
        }
        self.lua.discard(1);
        names
    }

    /// The fields of what `path`, a list of names, leads to from the globals.
    fn fields_along<'a>(&self, mut path: impl Iterator<Item = &'a str>) -> Vec<String> {
        let (mut lua, base) = (self.lua, self.lua.top());
        lua.globals().push();
        let exists = path.all(|name| self.fields(Some(name)).is_empty() && self.lua.top() > base);
        if exists { self.fields(None) } else { Vec::new() }
    }
}

impl Completer for Names {
    type Candidate = Pair;

    fn complete(
        &self,
        line: &str,
        cursor: usize,
        _: &Context,
    ) -> rustyline::Result<(usize, Vec<Pair>)> {
        let typed = &line[..cursor];
        if is_in_string(typed) {
            let (start, mut files) = self.files.complete_path(line, cursor)?;
            files.retain(|file| !file.replacement.contains(char::is_control));
            return Ok((start, files));
        }
        let before =
            typed.trim_end_matches(|it: char| it.is_ascii_alphanumeric() || "_.:".contains(it));
        let chain = typed[before.len()..].rsplit("..").next().unwrap_or_default();
        let mut path = chain.split(['.', ':']);
        let start = path.next_back().unwrap_or_default();
        let mut names = self.fields_along(path);
        names.retain(|name| name.starts_with(start));
        names.sort();
        names.dedup();
        let pairs = names.into_iter().map(|name| Pair { display: name.clone(), replacement: name });
        Ok((cursor - start.len(), pairs.collect()))
    }
}

impl Hinter for Names {
    type Hint = String;
}

impl Highlighter for Names {}
impl Validator for Names {}
impl Helper for Names {}
