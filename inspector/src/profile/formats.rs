//! The files that a profile can be written to.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use anyhow::{Result, bail};
use inferno::flamegraph;
use serde_json::json;

use super::samples::{Samples, Trace, Unit};
use crate::lua::Function;

#[derive(Clone, Copy)]
pub enum Format {
    FlameGraph,
    Folded,
    Speedscope,
}

/// The weight of each stack, outermost first. One of allocations ends with a frame for its line.
fn stacks(samples: &Samples) -> BTreeMap<Vec<Function>, u64> {
    let mut stacks = BTreeMap::new();
    for (Trace { functions, line }, weight) in &samples.weights {
        let mut stack: Vec<Function> = functions.iter().map(|it| (**it).clone()).collect();
        if let Some((function, line)) = line.as_ref().filter(|_| samples.unit == Unit::Bytes) {
            let after =
                functions.iter().rposition(|it| it == function).map_or(0, |index| index + 1);
            stack.insert(
                after,
                Function {
                    name: "line".into(),
                    source: function.source.clone(),
                    first_line: Some(*line),
                },
            );
        }
        *stacks.entry(stack).or_default() += weight;
    }
    stacks
}

fn folded(samples: &Samples) -> Vec<String> {
    // A semicolon parts the frames, and a line that starts with a hash is a comment.
    let frame = |function: &Function| function.to_string().replace(';', ",").replace("# ", "#");
    let line = |(stack, weight): (Vec<Function>, u64)| {
        format!("{} {weight}", stack.iter().map(frame).collect::<Vec<_>>().join(";"))
    };
    stacks(samples).into_iter().map(line).collect()
}

fn write_flame_graph(samples: &Samples, out: impl Write) -> Result<()> {
    let mut options = flamegraph::Options::default();
    let (title, count_name) = match samples.unit {
        Unit::Microseconds => ("Time in Lua", "µs"),
        Unit::Bytes => ("Bytes allocated by Lua", "bytes"),
    };
    (options.title, options.count_name, options.hash) = (title.into(), count_name.into(), true);
    options.text_truncate_direction = flamegraph::TextTruncateDirection::Right;
    let lines = folded(samples);
    let written = flamegraph::from_lines(&mut options, lines.iter().map(String::as_str), out);
    // With no samples it draws a note that says so, and fails.
    if lines.is_empty() { Ok(()) } else { Ok(written?) }
}

fn speedscope(samples: &Samples) -> serde_json::Value {
    let stacks = stacks(samples);
    let mut functions: Vec<&Function> = stacks.keys().flatten().collect();
    functions.sort();
    functions.dedup();
    let frame = |function: &&Function| match function.first_line {
        Some(line) => json!({ "name": function.name, "file": function.source, "line": line }),
        None => json!({ "name": function.name }),
    };
    let indices = |stack: &Vec<Function>| {
        stack.iter().filter_map(|it| functions.binary_search(&it).ok()).collect::<Vec<_>>()
    };
    json!({
        "$schema": "https://www.speedscope.app/file-format-schema.json",
        "exporter": concat!("perigee@", env!("CARGO_PKG_VERSION")),
        "shared": { "frames": functions.iter().map(frame).collect::<Vec<_>>() },
        "profiles": [{
            "type": "sampled",
            "name": "Lua",
            "unit": if samples.unit == Unit::Bytes { "bytes" } else { "microseconds" },
            "startValue": 0,
            "endValue": stacks.values().sum::<u64>(),
            "samples": stacks.keys().map(indices).collect::<Vec<_>>(),
            "weights": stacks.values().collect::<Vec<_>>(),
        }],
    })
}

impl Format {
    pub fn of(path: &Path) -> Result<Self> {
        Ok(match path.extension().and_then(|it| it.to_str()) {
            Some("svg") => Self::FlameGraph,
            Some("folded") => Self::Folded,
            Some("json") => Self::Speedscope,
            _ => bail!("{} must end in .svg, .folded or .json", path.display()),
        })
    }

    pub fn write(self, samples: &Samples, mut out: impl Write) -> Result<()> {
        match self {
            Self::FlameGraph => write_flame_graph(samples, &mut out)?,
            Self::Folded => folded(samples).iter().try_for_each(|line| writeln!(out, "{line}"))?,
            Self::Speedscope => serde_json::to_writer(&mut out, &speedscope(samples))?,
        }
        Ok(out.flush()?)
    }
}
