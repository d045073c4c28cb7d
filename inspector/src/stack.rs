//! `perigee stack`

use std::fs::File;
use std::io::{Write, stdin};
use std::os::fd::AsFd;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use crate::description::SLOT_SIZE;
use crate::lua::{self, Depth, Frame, Names, Stack, State};
use crate::target::{OsThread, Process, Reading, Registers, Subject, Target, read_core};

/// A live thread may be caught while it moves its stack, so one that seems damaged gets further looks.
const ATTEMPTS: u32 = 5;

#[derive(clap::Args)]
pub struct Options {
    /// A process id, or a core file
    #[arg(value_name = "PID|CORE")]
    subject: Subject,
    /// Show the local variables of each frame
    #[arg(short, long)]
    locals: bool,
    /// For a debugger that has stopped the process: a thread and its registers. Its memory is standard input.
    #[arg(long, hide = true, value_parser = parse_thread)]
    stopped_thread: Vec<(i32, Registers)>,
}

fn parse_thread(text: &str) -> Result<(i32, Registers)> {
    let (id, registers) = text.split_once(':').context("expected ID:REGISTERS")?;
    Ok((id.parse()?, registers.parse()?))
}

#[derive(Default)]
struct Report {
    lines: Vec<String>,
    is_damaged: bool,
}

impl Report {
    fn new<'a>(
        target: &Target,
        threads: impl IntoIterator<Item = &'a OsThread>,
        shows_locals: bool,
    ) -> Self {
        let (mut report, mut names) = (Self::default(), Names::default());
        for thread in threads {
            let stacks = lua::stack_of(target, &mut names, thread.registers, Depth::Full);
            if let Some(innermost) = stacks.first() {
                report.lines.push(format!(
                    "Thread {} (Lua 5.{})",
                    thread.id, innermost.state.layout.minor_version
                ));
            }
            stacks.iter().for_each(|stack| report.add_stack(stack, shows_locals));
        }
        report
    }

    fn add_stack(&mut self, stack: &Stack, shows_locals: bool) {
        for frame in &stack.frames {
            let mark = if frame.is_compiled { " [compiled]" } else { "" };
            self.lines.push(format!("    {}{mark}", frame.function.at(frame.line)));
            if shows_locals && self.add_locals(&stack.state, frame).is_err() {
                self.lines.push("        [its locals are damaged]".into());
            }
        }
        if stack.is_damaged {
            self.lines.push("    [the rest of this stack is damaged]".into());
            self.is_damaged = true;
        }
        self.lines.extend(
            stack.coroutine.map(|address| format!("    -- start of coroutine {address:#x} --")),
        );
    }

    fn add_locals(&mut self, state: &State, frame: &Frame) -> Reading<()> {
        let Some((prototype, pc, base)) = frame.locals else { return Ok(()) };
        for (name, register) in state.locals_at(&prototype, pc)?.into_iter().zip(0..) {
            let name = state.name(name)?;
            // The others are the hidden ones of loops.
            if !name.starts_with('(') {
                let value = state.value_at(base.wrapping_add(register * SLOT_SIZE))?;
                self.lines.push(format!("        {name} = {}", state.show(value)));
            }
        }
        Ok(())
    }
}

fn of_live(process: Process, shows_locals: bool) -> Result<Report> {
    let mut target = process.open()?;
    lua::require_perigee(&target)
        .with_context(|| format!("cannot look into process {}", process.0))?;
    for attempt in 1.. {
        let stopped = process.stop()?;
        target.space = process.space()?;
        target.memory.forget();
        let report = Report::new(&target, stopped.iter().map(|it| &it.thread), shows_locals);
        drop(stopped);
        if !report.is_damaged || attempt == ATTEMPTS {
            return Ok(report);
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    unreachable!("the last attempt returns")
}

pub fn run(options: &Options, out: &mut impl Write) -> Result<ExitCode> {
    let at_rest = |(target, threads): (Target, Vec<OsThread>)| {
        lua::require_perigee(&target).context("cannot look into that process")?;
        anyhow::Ok(Report::new(&target, &threads, options.locals))
    };
    let report = match &options.subject {
        Subject::File(core) => at_rest(read_core(core)?)?,
        &Subject::Process(id) if options.stopped_thread.is_empty() => {
            of_live(Process(id), options.locals)?
        }
        &Subject::Process(id) => {
            let memory = File::from(stdin().as_fd().try_clone_to_owned()?);
            let threads =
                options.stopped_thread.iter().map(|&(id, registers)| OsThread { id, registers });
            at_rest((Process(id).open_with(memory)?, threads.collect()))?
        }
    };
    if report.lines.is_empty() {
        writeln!(out, "No thread is running Lua.")?;
    }
    report.lines.iter().try_for_each(|line| writeln!(out, "{line}"))?;
    if report.is_damaged {
        bail!("Lua's memory is damaged, so a stack is incomplete");
    }
    Ok(ExitCode::SUCCESS)
}
