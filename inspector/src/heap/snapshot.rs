//! What is kept of a heap: its totals by type, and the objects that retain the most.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};

use anyhow::{Result, ensure};
use indicatif::{HumanBytes, HumanCount};
use serde::{Deserialize, Serialize};

use super::dominators::dominators;
use super::graph::{Graph, ROOT};
use crate::description::tag;
use crate::text::printable;

const FORMAT: u32 = 1;

/// How many of the objects that retain the most are kept.
const KEPT: usize = 2000;

/// Finding the paths of all those takes no more than about so many steps.
const MOST_STEPS: u64 = 100_000_000;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Amount {
    objects: u64,
    bytes: u64,
}

impl Amount {
    fn add(&mut self, other: Self) {
        *self = Self { objects: self.objects + other.objects, bytes: self.bytes + other.bytes };
    }
}

#[derive(Serialize, Deserialize)]
struct Retainer {
    path: String,
    kind: String,
    /// What would be freed with it, itself included.
    retained: Amount,
}

#[derive(Serialize, Deserialize)]
pub struct Snapshot {
    format: u32,
    states: usize,
    /// As the collector counts them, so with garbage.
    bytes_in_use: u64,
    pub damaged: u64,
    types: BTreeMap<String, Amount>,
    /// Largest first.
    retainers: Vec<Retainer>,
}

fn retainers(graph: &Graph) -> Vec<Retainer> {
    let nodes = &graph.nodes;
    let mut retained: Vec<Amount> =
        nodes.iter().map(|it| Amount { objects: 1, bytes: it.bytes }).collect();
    let mut listed = Vec::new();
    for (id, dominator) in dominators(nodes.len(), &graph.edges) {
        let (node, own) = (&nodes[id as usize], retained[id as usize]);
        retained[dominator as usize].add(own);
        // Of a linked list, the first link stands for all.
        let repeats = dominator != ROOT
            && node.parent == dominator
            && nodes[dominator as usize].step == node.step;
        if !repeats && !matches!(node.value.tag, tag::UPVALUE | tag::PROTOTYPE) {
            listed.push(id);
        }
    }
    listed.sort_unstable_by_key(|&id| (Reverse(retained[id as usize].bytes), id));
    let mut depths = vec![0; nodes.len()];
    (1..nodes.len()).for_each(|id| depths[id] = depths[nodes[id].parent as usize] + 1);
    let mut steps = 0;
    let affordable = listed.into_iter().take(KEPT).take_while(|&id| {
        steps += depths[id as usize];
        steps < MOST_STEPS
    });
    let describe = |id: u32| {
        let node = &nodes[id as usize];
        let kind = match node.value.tag {
            tag::TABLE => format!("table of {}", HumanCount(node.entries.into())),
            _ => node.value.type_name().into(),
        };
        Retainer { path: graph.path_to(id), kind, retained: retained[id as usize] }
    };
    affordable.map(describe).collect()
}

fn change(now: u64, before: u64, show: impl Fn(u64) -> String) -> String {
    format!("{}{}", if now < before { '-' } else { '+' }, show(now.abs_diff(before)))
}

fn write_row(out: &mut impl Write, bytes: &str, objects: &str, what: &str) -> io::Result<()> {
    // A snapshot that was read from a file may hold any text.
    writeln!(out, "{bytes:>12} {objects:>11}  {}", printable(what.as_bytes()))
}

fn write_amount(
    out: &mut impl Write,
    now: Amount,
    before: Option<Amount>,
    what: &str,
) -> io::Result<()> {
    let (bytes, count) = (|it| HumanBytes(it).to_string(), |it| HumanCount(it).to_string());
    match before {
        Some(before) => write_row(
            out,
            &change(now.bytes, before.bytes, bytes),
            &change(now.objects, before.objects, count),
            what,
        ),
        None => write_row(out, &bytes(now.bytes), &count(now.objects), what),
    }
}

impl Snapshot {
    pub fn of(graph: &Graph) -> Self {
        let mut types = BTreeMap::<&str, Amount>::new();
        for node in &graph.nodes[1..] {
            types
                .entry(node.value.type_name())
                .or_default()
                .add(Amount { objects: 1, bytes: node.bytes });
        }
        Self {
            format: FORMAT,
            states: graph.states.len(),
            bytes_in_use: graph
                .states
                .iter()
                .filter_map(|it| it.bytes_in_use().ok())
                .fold(0, u64::saturating_add),
            damaged: graph.damaged,
            types: types.into_iter().map(|(name, amount)| (name.into(), amount)).collect(),
            retainers: retainers(graph),
        }
    }

    pub fn parse(file: &[u8]) -> Result<Self> {
        let snapshot: Self = serde_json::from_slice(file)
            .map_err(|error| anyhow::anyhow!("it is no snapshot: {error}"))?;
        ensure!(snapshot.format == FORMAT, "it is from another version of this command");
        Ok(snapshot)
    }

    fn reachable(&self) -> u64 {
        self.types.values().map(|it| it.bytes).fold(0, u64::saturating_add)
    }

    fn write_types(&self, earlier: Option<&Self>, out: &mut impl Write) -> io::Result<()> {
        write_row(out, "Size", "Objects", "Type")?;
        let mut types: Vec<_> = self.types.iter().collect();
        types.sort_by_key(|(_, amount)| Reverse(amount.bytes));
        for (name, &amount) in types {
            write_amount(
                out,
                amount,
                earlier.map(|it| it.types.get(name).copied().unwrap_or_default()),
                name,
            )?;
        }
        writeln!(out)?;
        write_row(out, "Retains", "Objects", "Path")
    }

    pub fn write(&self, rows: usize, out: &mut impl Write) -> io::Result<()> {
        let states =
            if self.states == 1 { "1 state".into() } else { format!("{} states", self.states) };
        writeln!(
            out,
            "{} reachable in {states}. With garbage and overhead, {} in use.\n",
            HumanBytes(self.reachable()),
            HumanBytes(self.bytes_in_use)
        )?;
        self.write_types(None, out)?;
        self.retainers.iter().take(rows).try_for_each(|it| {
            write_amount(out, it.retained, None, &format!("{} ({})", it.path, it.kind))
        })
    }

    /// Objects are matched by their paths. One that `earlier` does not list counts as new.
    pub fn write_growth(
        &self,
        earlier: &Self,
        rows: usize,
        out: &mut impl Write,
    ) -> io::Result<()> {
        let (before, now) = (earlier.reachable(), self.reachable());
        writeln!(out, "From {} to {} reachable.\n", HumanBytes(before), HumanBytes(now))?;
        self.write_types(Some(earlier), out)?;
        let amounts: HashMap<&str, Amount> =
            earlier.retainers.iter().rev().map(|it| (it.path.as_str(), it.retained)).collect();
        let pairs = self
            .retainers
            .iter()
            .map(|it| (it, amounts.get(it.path.as_str()).copied().unwrap_or_default()));
        let mut grown: Vec<_> =
            pairs.filter(|(it, before)| it.retained.bytes > before.bytes).collect();
        // Of those that grew alike, the innermost is where it happened.
        grown.sort_by_key(|(it, before)| {
            (Reverse(it.retained.bytes - before.bytes), it.retained.bytes)
        });
        grown.iter().take(rows).try_for_each(|&(it, before)| {
            write_amount(out, it.retained, Some(before), &format!("{} ({})", it.path, it.kind))
        })
    }
}
