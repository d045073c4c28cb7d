//! What is known of the functions of one process, so that each is looked up once.

use std::collections::VecDeque;
use std::rc::Rc;
use std::time::{Duration, Instant};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Function, Prototype, State, Value};
use crate::description::tag;
use crate::target::{Reading, Target};
use crate::text::{self, printable};

/// A search for the names of native functions looks at so many entries of tables, and so many tables deep.
const MOST_ENTRIES: u64 = 30_000;
const DEEPEST_TABLE: u8 = 3;

/// Modules are loaded as a program goes, but a search holds it up. So each waits twice as long as the last.
const FIRST_WAIT: Duration = Duration::from_millis(20);

/// A program that keeps loading code must not make us grow with it.
const MOST_PROTOTYPES: usize = 100_000;

pub struct Lines {
    pub function: Rc<Function>,
    pub by_position: Vec<u32>,
}

#[derive(Default)]
pub struct Names {
    prototypes: FxHashMap<Prototype, Rc<Lines>>,
    /// By a function's value and its code, since many closures may share that.
    stored: FxHashMap<(Value, Value), Rc<Function>>,
    symbols: FxHashMap<Value, Rc<Function>>,
    last_search: Option<(Instant, Duration)>,
}

fn native(name: String, code: Value) -> Rc<Function> {
    let source = if code.tag == tag::BUILTIN { "library" } else { "C" };
    Rc::new(Function { name, source: source.into(), first_line: None })
}

impl Names {
    pub(super) fn of_lua(&mut self, state: &State, prototype: &Prototype) -> Reading<Rc<Lines>> {
        if let Some(known) = self.prototypes.get(prototype) {
            return Ok(known.clone());
        }
        if self.prototypes.len() == MOST_PROTOTYPES {
            self.prototypes.clear();
        }
        let lines = Lines {
            function: state.describe(prototype)?.into(),
            by_position: state.lines_of(prototype),
        };
        Ok(self.prototypes.entry(*prototype).or_insert(lines.into()).clone())
    }

    /// A native function is named by where it is stored, and failing that by its symbol.
    pub(super) fn of_native(
        &mut self,
        target: &Target,
        state: &State,
        function: Value,
    ) -> Reading<Rc<Function>> {
        let code = state.code_of(function)?;
        let key = (if code.tag == tag::BUILTIN { code } else { function }, code);
        if !self.stored.contains_key(&key)
            && self.last_search.is_none_or(|(time, wait)| time.elapsed() > wait)
        {
            let wait = self.last_search.map_or(FIRST_WAIT, |(_, wait)| 2 * wait);
            self.search(state)?;
            self.last_search = Some((Instant::now(), wait));
        }
        let by_symbol = || {
            let in_file = || {
                let file = target.space.file_at(code.payload)?;
                let offset = file.offset.wrapping_add(code.payload - file.addresses.start);
                Some(format!("{}+{offset:#x}", text::path(file.name.file_name()?.as_ref())))
            };
            let symbol = || {
                target.symbol_at(code.payload).map(|it| printable(it.as_bytes())).or_else(in_file)
            };
            native(
                (code.tag != tag::BUILTIN).then(symbol).flatten().unwrap_or("anonymous".into()),
                code,
            )
        };
        Ok(self
            .stored
            .get(&key)
            .unwrap_or_else(|| self.symbols.entry(code).or_insert_with(by_symbol))
            .clone())
    }

    /// Names the native functions among the globals, the modules and the registry, each by its shortest path.
    fn search(&mut self, state: &State) -> Reading<()> {
        let registry = state.registry()?;
        let roots = [state.globals()?, state.field(registry.payload, "_LOADED")?, registry];
        let mut waiting: VecDeque<_> = roots.map(|root| (root, String::new(), 1)).into();
        let (mut seen, mut entries_left) = (FxHashSet::from_iter(roots), MOST_ENTRIES);
        while let Some((table, prefix, depth)) = waiting.pop_front() {
            let size = state.open(table).and_then(|it| state.capacity(it)).map(|it| it.nodes);
            // What is very large is data.
            let Some(size) =
                size.ok().filter(|&size| table.tag == tag::TABLE && size <= entries_left / 2)
            else {
                continue;
            };
            entries_left -= size;
            // A damaged table costs only its own names.
            let _ = state.each_field(table.payload, |key, value| {
                let name = || state.name(key.payload).ok().filter(|_| key.is_string());
                if value.is_native_function()
                    && let Some((name, code)) = name().zip(state.code_of(value).ok())
                {
                    let key = (if code.tag == tag::BUILTIN { code } else { value }, code);
                    self.stored
                        .entry(key)
                        .or_insert_with(|| native(format!("{prefix}{name}"), code));
                } else if value.tag == tag::TABLE && depth < DEEPEST_TABLE && seen.insert(value) {
                    let name = name().filter(|name| name != "__index");
                    waiting.push_back((
                        value,
                        name.map_or(prefix.clone(), |name| format!("{prefix}{name}.")),
                        depth + 1,
                    ));
                }
            });
        }
        Ok(())
    }
}
