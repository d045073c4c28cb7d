//! `perigee heap`

mod dominators;
mod graph;
mod paths;
mod snapshot;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use crate::lua::{self, State};
use crate::target::{OsThread, Process, Subject, Target, map_file, read_core};
use crate::text::warn;
use graph::Graph;
use snapshot::Snapshot;

#[derive(clap::Args)]
pub struct Options {
    /// A process id, a core file, or a saved snapshot
    #[arg(value_name = "PID|CORE|SNAPSHOT")]
    subject: Subject,
    /// Save a snapshot, to compare with later
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Show what has grown since this snapshot or core
    #[arg(short, long, value_name = "FILE")]
    since: Option<PathBuf>,
    /// How many objects to list
    #[arg(short = 'n', long, default_value_t = 20, value_name = "COUNT")]
    top: usize,
}

/// The objects that the states with these `main_threads` can reach.
fn walk<'a, 't>(
    target: &'t Target,
    main_threads: &[u64],
    threads: impl Iterator<Item = &'a OsThread>,
) -> Result<Graph<'t>> {
    let states: Vec<State> =
        main_threads.iter().filter_map(|&it| State::with_main_thread(&target.memory, it)).collect();
    ensure!(!states.is_empty(), "it has no Lua state, or has ended");
    // A host need not anchor a coroutine that it is running.
    let running = threads.flat_map(|it| lua::running_threads(target, &it.registers, true));
    let running: Vec<_> = running.map(|it| (it.state.shared, it.address)).collect();
    let ranges = target.space.writable.iter().chain(&target.space.shared);
    let room = ranges.map(|it| it.end - it.start).fold(0, u64::saturating_add);
    Graph::new(states, &running, room)
}

fn of_process(process: Process) -> Result<Snapshot> {
    let mut target = process.open()?;
    let about = || format!("cannot look into process {}", process.0);
    lua::require_perigee(&target).with_context(about)?;
    let main_threads = lua::find_main_threads(&target);
    let stopped = process.stop()?;
    target.space = process.space()?;
    target.memory.forget();
    let graph =
        walk(&target, &main_threads, stopped.iter().map(|it| &it.thread)).with_context(about)?;
    drop(stopped);
    ensure!(
        graph.damaged == 0 || process.is_alive(),
        "process {} ended while it was being read",
        process.0
    );
    Ok(Snapshot::of(&graph))
}

fn of_file(path: &Path) -> Result<Snapshot> {
    let file = map_file(path)?;
    if file.starts_with(b"{") {
        return Snapshot::parse(&file).with_context(|| format!("cannot use {}", path.display()));
    }
    let (target, threads) = read_core(path)?;
    let graph = lua::require_perigee(&target)
        .and_then(|()| walk(&target, &lua::find_main_threads(&target), threads.iter()));
    Ok(Snapshot::of(&graph.with_context(|| format!("cannot look into {}", path.display()))?))
}

pub fn run(options: &Options, out: &mut impl Write) -> Result<ExitCode> {
    let earlier = options.since.as_deref().map(of_file).transpose()?;
    let snapshot = match &options.subject {
        &Subject::Process(id) => of_process(Process(id))?,
        Subject::File(path) => of_file(path)?,
    };
    if let Some(path) = &options.output {
        std::fs::write(path, serde_json::to_vec_pretty(&snapshot)?)
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    match &earlier {
        Some(earlier) => snapshot.write_growth(earlier, options.top, out)?,
        None => snapshot.write(options.top, out)?,
    }
    if snapshot.damaged > 0 {
        warn(format_args!(
            "{} objects were damaged or caught half made, and what they hold is left out",
            snapshot.damaged
        ));
    }
    Ok(ExitCode::SUCCESS)
}
