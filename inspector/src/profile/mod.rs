//! `perigee profile`

mod formats;
mod samples;
mod watched;

use std::ffi::OsString;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use indicatif::ProgressBar;
use nix::sys::prctl;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::launch::{Installation, is_ignored};
use crate::lua;
use crate::target::Process;
use crate::text::warn;
use formats::Format;
use samples::{Samples, Unit};
use watched::{Family, Weight};

/// How often the lists of processes, threads and mappings are read.
const REFRESH: Duration = Duration::from_millis(100);

/// A program that has only just started may not last that long.
const FIRST_REFRESH: Duration = Duration::from_millis(2);

/// How often a thread that waits with a sample of allocations is looked for.
const POLL: Duration = Duration::from_micros(50);

/// How long a program that we started gets to end by itself, once we are interrupted.
const GRACE: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
pub struct Options {
    /// Also write a flame graph (.svg), folded stacks (.folded) or a file for speedscope (.json)
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Sample this running process and its children, until Ctrl-C
    #[arg(short, long, conflicts_with = "command", required_unless_present = "command")]
    pid: Option<i32>,
    /// Sample the bytes that are allocated, and not time
    #[arg(long)]
    alloc: bool,
    /// Also sample threads that wait, such as for input
    #[arg(long, conflicts_with = "alloc")]
    idle: bool,
    /// Samples in a second
    #[arg(short, long, default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..=10_000))]
    rate: u32,
    /// Stop after so many seconds
    #[arg(short, long, value_name = "SECONDS", value_parser = parse_seconds)]
    duration: Option<Duration>,
    #[command(flatten)]
    installation: Installation,
    /// The program to run on Perigee, and its arguments
    #[arg(trailing_var_arg = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

fn parse_seconds(text: &str) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

/// Samples while the program lasts and the profile `goes_on`.
fn sample(
    options: &Options,
    family: &mut Family,
    samples: &mut Samples,
    goes_on: &dyn Fn() -> bool,
) -> Result<()> {
    let (started, period) = (Instant::now(), Duration::from_secs(1) / options.rate);
    let (progress, mut next_refresh, mut next_tick) =
        (ProgressBar::new_spinner(), started, started);
    while goes_on() {
        if Instant::now() >= next_refresh {
            if !family.refresh()? {
                break;
            }
            next_refresh = Instant::now() + (started.elapsed() / 4).clamp(FIRST_REFRESH, REFRESH);
            progress.set_message(format!(
                "{} samples in {} s; Ctrl-C stops",
                samples.count(),
                started.elapsed().as_secs()
            ));
            progress.tick();
        }
        if options.alloc {
            family.sample_allocations(samples, period, goes_on)?;
            std::thread::sleep(POLL);
            continue;
        }
        if Instant::now() >= next_tick {
            let weight =
                if options.idle { Weight::Elapsed(period) } else { Weight::TimeUsed(period) };
            family.sample_time(samples, weight, goes_on)?;
            // An even beat could fall in step with the program's own.
            next_tick = (next_tick + period.mul_f64(0.5 + fastrand::f64()))
                .max(Instant::now() + period / 4);
        }
        std::thread::sleep(next_tick.min(next_refresh).saturating_duration_since(Instant::now()));
    }
    progress.finish_and_clear();
    Ok(())
}

/// Starts the program. Should it leave a daemon behind, we adopt that.
fn start(command: &mut Command) -> Result<Process> {
    prctl::set_child_subreaper(true)?;
    let child = command
        .spawn()
        .with_context(|| format!("cannot start {}", command.get_program().display()))?;
    Ok(Process(child.id().cast_signed()))
}

/// The status of the program that we started, if it ends while the profile `goes_on`. Otherwise it is ended.
fn finish(family: &mut Family, program: Process, goes_on: &dyn Fn() -> bool) -> Result<ExitCode> {
    let mut deadline = None;
    loop {
        match (family.status(), deadline) {
            (Some(status), None) => {
                let code = status.code().or(status.signal().map(|it| 128 + it));
                return Ok((code.unwrap_or(1) as u8).into());
            }
            (Some(_), Some(_)) => return Ok(ExitCode::SUCCESS),
            (None, None) => deadline = (!goes_on()).then(|| Instant::now() + GRACE),
            (None, Some(deadline)) if Instant::now() > deadline => {
                kill(Pid::from_raw(program.0), Signal::SIGTERM)?;
                return Ok(ExitCode::SUCCESS);
            }
            (None, Some(_)) => {}
        }
        std::thread::sleep(FIRST_REFRESH);
    }
}

pub fn run(options: &Options, out: &mut impl Write) -> Result<ExitCode> {
    let format = options.output.as_deref().map(Format::of).transpose()?;
    let mut command = match options.pid {
        Some(id) => {
            let process = Process(id);
            let outcome = lua::require_perigee(&process.open()?);
            outcome
                .or_else(|error| if process.children().is_empty() { Err(error) } else { Ok(()) })
                .with_context(|| format!("cannot profile process {id}"))?;
            None
        }
        None => Some(options.installation.command(&options.command)?),
    };
    let file = options
        .output
        .as_ref()
        .map(|path| File::create(path).with_context(|| format!("cannot write {}", path.display())))
        .transpose()?;
    let is_interrupted = Arc::new(AtomicBool::new(false));
    let stop_at = |signal| signal_hook::flag::register(signal, is_interrupted.clone());
    // As under `nohup`, a signal that was ignored stays so, also for the program.
    for signal in [SIGINT, SIGTERM, SIGHUP].into_iter().filter(|&it| !is_ignored(it)) {
        stop_at(signal)?;
    }
    let program = command.as_mut().map(start).transpose()?;
    // But a script starts its background jobs with this one ignored, and still ends a profile with it.
    if is_ignored(SIGINT) {
        stop_at(SIGINT)?;
    }
    let mut family = Family::new(options.pid.map(Process).or(program).expect("clap asks for one"));
    let mut samples = Samples::new(if options.alloc { Unit::Bytes } else { Unit::Microseconds });
    let started = Instant::now();
    let goes_on = || {
        !is_interrupted.load(Ordering::Relaxed)
            && options.duration.is_none_or(|it| started.elapsed() < it)
    };

    let sampled = sample(options, &mut family, &mut samples, &goes_on);
    family.release();
    let written = format
        .zip(file)
        .map_or(Ok(()), |(format, file)| format.write(&samples, BufWriter::new(file)));
    let shown = samples.write_tables(out);
    if sampled.is_err() && program.is_some() {
        warn("the profile has ended early, and the program goes on");
    }
    let status = program.map_or(Ok(ExitCode::SUCCESS), |it| finish(&mut family, it, &goes_on))?;
    sampled.and(written).and(shown.map_err(Into::into))?;
    if !family.has_seen_perigee {
        bail!("it was not seen to run on Perigee; `perigee check` says which Lua it has");
    }
    Ok(status)
}
