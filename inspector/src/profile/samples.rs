//! The samples of a profile, and the tables that sum them up.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::rc::Rc;

use indicatif::HumanBytes;
use rustc_hash::FxHashMap;

use crate::lua::{Function, Stack};

const ROWS: usize = 15;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    Microseconds,
    Bytes,
}

/// A line of a function.
pub type Line = (Rc<Function>, u32);

#[derive(PartialEq, Eq, Hash)]
pub struct Trace {
    /// Outermost first.
    pub functions: Vec<Rc<Function>>,
    /// That of the innermost function that has lines.
    pub line: Option<Line>,
}

pub struct Samples {
    pub unit: Unit,
    pub weights: FxHashMap<Trace, u64>,
    in_lua: u64,
    outside: u64,
    /// Those that caught a stack while it was being changed.
    dropped: u64,
}

fn heaviest<K, V: Copy + Ord>(sums: BTreeMap<K, V>) -> impl Iterator<Item = (K, V)> {
    let mut rows: Vec<_> = sums.into_iter().collect();
    rows.sort_by_key(|&(_, weight)| Reverse(weight));
    rows.into_iter().take(ROWS)
}

impl Samples {
    pub fn new(unit: Unit) -> Self {
        Self { unit, weights: FxHashMap::default(), in_lua: 0, outside: 0, dropped: 0 }
    }

    pub fn count(&self) -> u64 {
        self.in_lua + self.outside + self.dropped
    }

    /// Adds what one OS thread was running.
    pub fn add(&mut self, stacks: &[Stack], weight: u64) {
        if stacks.iter().any(|stack| stack.is_damaged) {
            self.dropped += 1;
            return;
        }
        let frames = || stacks.iter().flat_map(|stack| &stack.frames);
        let mut functions: Vec<_> = frames().rev().map(|frame| frame.function.clone()).collect();
        *if functions.is_empty() { &mut self.outside } else { &mut self.in_lua } += 1;
        if functions.is_empty() && self.unit == Unit::Bytes {
            functions.push(Function::activity("host").into());
        }
        let line = frames().find_map(|frame| Some((frame.function.clone(), frame.line?)));
        if !functions.is_empty() {
            *self.weights.entry(Trace { functions, line }).or_default() += weight;
        }
    }

    pub fn write_tables(&self, out: &mut impl Write) -> io::Result<()> {
        let total: u64 = self.weights.values().sum();
        match self.unit {
            Unit::Microseconds => {
                write!(out, "{} samples in Lua, and {} outside it", self.in_lua, self.outside)?
            }
            Unit::Bytes => {
                write!(out, "About {} allocated, from {} samples", HumanBytes(total), self.count())?
            }
        }
        match self.dropped {
            0 => writeln!(out, ".")?,
            dropped => writeln!(out, "; {dropped} were unreadable.")?,
        }
        if total == 0 {
            return Ok(());
        }
        let (mut functions, mut lines) =
            (BTreeMap::<_, (u64, u64)>::new(), BTreeMap::<_, u64>::new());
        for (trace, &weight) in &self.weights {
            for function in BTreeSet::from_iter(&trace.functions) {
                let (own, with_callees) = functions.entry(function).or_default();
                *own += if Some(function) == trace.functions.last() { weight } else { 0 };
                *with_callees += weight;
            }
            if let Some(line) = &trace.line {
                *lines.entry(line).or_default() += weight;
            }
        }
        let share = |weight: u64| format!("{:5.1}%", 100.0 * weight as f64 / total as f64);
        writeln!(out, "\n   Own   Total  Function")?;
        for (function, (own, with_callees)) in heaviest(functions) {
            writeln!(out, "{}  {}  {function}", share(own), share(with_callees))?;
        }
        writeln!(out, "\n Share  Line")?;
        for ((function, line), weight) in heaviest(lines) {
            let bytes = if self.unit == Unit::Bytes {
                format!(", {}", HumanBytes(weight))
            } else {
                String::new()
            };
            writeln!(
                out,
                "{}  {}:{line} in {}{bytes}",
                share(weight),
                function.source,
                function.name
            )?;
        }
        Ok(())
    }
}
