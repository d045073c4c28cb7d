//! The processes that a profile watches, and taking one sample of them.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::mem::offset_of;
use std::os::unix::fs::FileExt;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::samples::Samples;
use crate::description::{FORMAT, Mailbox};
use crate::lua::{self, Depth, Names};
use crate::target::{MappedFile, Process, Stop, Target, collect_exits};

/// The bytes between two samples of allocations. It starts at the least, and follows the program's pace.
const LEAST_INTERVAL: f64 = 4096.0;
const GREATEST_INTERVAL: f64 = 1e9;

const INTERVAL: u64 = offset_of!(Mailbox, interval) as u64;
const REQUEST: u64 = offset_of!(Mailbox, request) as u64;

/// What a sample stands for.
#[derive(Clone, Copy)]
pub enum Weight {
    Bytes(u64),
    /// The period of sampling, whether the thread runs or waits.
    Elapsed(Duration),
    /// The processor time since the thread's last sample, or else the period. A thread that is ready to run
    /// may have had none, on a busy machine.
    TimeUsed(Duration),
}

struct Watched {
    process: Process,
    target: Target,
    names: Names,
    threads: Vec<i32>,
    /// The processor time of each at its last sample.
    times: HashMap<i32, Duration>,
    /// It has none unless it runs on Perigee.
    mailboxes: Vec<u64>,
    /// Where those were looked for.
    searched: Vec<MappedFile>,
    interval: f64,
    last_request: Instant,
    /// Its memory, once it has been asked for samples of allocations.
    writer: Option<File>,
}

/// A process and all that descend from it.
pub struct Family {
    root: Process,
    status: Option<ExitStatus>,
    members: HashMap<Process, Watched>,
    pub has_seen_perigee: bool,
}

fn data_of_files(target: &Target) -> Vec<MappedFile> {
    let files = target.space.files.iter();
    files.filter(|it| target.space.writable_at(it.addresses.start).is_some()).cloned().collect()
}

impl Watched {
    fn new(process: Process, target: Target) -> Result<Self> {
        let mailboxes = lua::find_mailboxes(&target)
            .with_context(|| format!("cannot profile process {}", process.0))?;
        Ok(Self {
            process,
            searched: data_of_files(&target),
            target,
            names: Names::default(),
            threads: process.threads(),
            times: HashMap::new(),
            mailboxes,
            interval: LEAST_INTERVAL,
            last_request: Instant::now(),
            writer: None,
        })
    }

    /// Takes in a newer view of the process, which may have loaded a library or become another program.
    fn update(&mut self, mut target: Target) -> Result<()> {
        let data = data_of_files(&target);
        // A search that found nothing may have met the process in the middle of an `exec`.
        if self.mailboxes.is_empty() || data != self.searched {
            self.searched = data;
            self.mailboxes = lua::find_mailboxes(&target)?;
        }
        if self.writer.is_some() {
            self.writer = self.process.open_for_writing().ok();
        }
        std::mem::swap(&mut target.modules, &mut self.target.modules);
        (self.target, self.threads) = (target, self.process.threads());
        self.times.retain(|thread, _| self.threads.contains(thread));
        Ok(())
    }

    /// Stops a thread and adds its stack.
    fn sample(
        &mut self,
        thread: i32,
        samples: &mut Samples,
        weight: Weight,
        goes_on: &dyn Fn() -> bool,
    ) -> Result<()> {
        let Stop::Stopped(stopped) = Stop::thread(thread, goes_on)? else {
            return Ok(());
        };
        let registers = stopped.thread.registers;
        if self.target.space.writable_at(registers.stack_pointer()).is_none()
            && let Ok(space) = self.process.space()
        {
            self.target.space = space;
        }
        self.target.memory.forget();
        let stacks = lua::stack_of(&self.target, &mut self.names, registers, Depth::Sample);
        drop(stopped);
        let microseconds = |time: Duration| time.as_micros() as u64;
        let weight = match weight {
            Weight::Bytes(bytes) => bytes,
            Weight::Elapsed(period) => microseconds(period),
            Weight::TimeUsed(period) => {
                let now = self.process.time_used(thread);
                microseconds(
                    now.and_then(|now| now.checked_sub(self.times.insert(thread, now)?))
                        .unwrap_or(period),
                )
            }
        };
        samples.add(&stacks, weight);
        Ok(())
    }

    /// The interval and the request of a mailbox, unless its library has been unloaded.
    fn read_mailbox(&self, mailbox: u64) -> Option<(u64, u64)> {
        let [first, second, format, interval, request] = self.target.memory.peek(mailbox).ok()?;
        ([first, second] == Mailbox::MAGIC && format == FORMAT).then_some((interval, request))
    }

    /// A failure means that the process has ended.
    fn write_mailbox(&self, mailbox: u64, field: u64, word: u64) {
        if let Some(writer) = self.writer.as_ref().filter(|_| self.read_mailbox(mailbox).is_some())
        {
            let _ = writer.write_all_at(&word.to_le_bytes(), mailbox + field);
        }
    }

    fn sample_allocations(
        &mut self,
        samples: &mut Samples,
        period: Duration,
        goes_on: &dyn Fn() -> bool,
    ) -> Result<()> {
        if self.writer.is_none() && !self.mailboxes.is_empty() {
            self.writer = self.process.open_for_writing().ok();
        }
        for mailbox in self.mailboxes.clone() {
            let Some((interval, request)) = self.read_mailbox(mailbox) else { continue };
            let waited = self.last_request.elapsed().as_secs_f64() / period.as_secs_f64();
            if request != 0 {
                let (thread, bytes) =
                    (request >> Mailbox::BYTE_BITS, request & ((1 << Mailbox::BYTE_BITS) - 1));
                if let Some(thread) = self.process.thread_known_as(thread as i32) {
                    self.sample(thread, samples, Weight::Bytes(bytes), goes_on)?;
                }
            } else if interval != 0 && (waited < 4.0 || self.interval == LEAST_INTERVAL) {
                continue;
            }
            // Each step goes part of the way to the interval that would give the rate.
            self.interval = (self.interval / waited.clamp(0.06, 4.0).sqrt())
                .clamp(LEAST_INTERVAL, GREATEST_INTERVAL);
            self.last_request = Instant::now();
            // An even interval could fall in step with the program's own.
            self.write_mailbox(mailbox, INTERVAL, (self.interval * (0.5 + fastrand::f64())) as u64);
            if request != 0 {
                self.write_mailbox(mailbox, REQUEST, 0);
            }
        }
        Ok(())
    }
}

impl Drop for Watched {
    fn drop(&mut self) {
        for &mailbox in &self.mailboxes {
            self.write_mailbox(mailbox, INTERVAL, 0);
            self.write_mailbox(mailbox, REQUEST, 0);
        }
    }
}

impl Family {
    pub fn new(root: Process) -> Self {
        Self { root, status: None, members: HashMap::new(), has_seen_perigee: false }
    }

    /// The status of the root, if we have started it and it has ended.
    pub fn status(&mut self) -> Option<ExitStatus> {
        let exits = collect_exits().filter(|&(id, _)| id == self.root.0);
        self.status = exits.last().map(|(_, status)| status).or(self.status);
        self.status
    }

    /// Watches no more processes.
    pub fn release(&mut self) {
        self.members.clear();
    }

    /// Finds the processes and their threads anew, and says whether any is left that could run Lua. One stays
    /// when its parent ends, as a daemon does: we have seen it before, or else have adopted it.
    pub fn refresh(&mut self) -> Result<bool> {
        let is_running = self.status().is_none() && self.root.is_alive();
        self.members.retain(|process, _| process.is_alive());
        let known =
            self.members.keys().copied().chain([self.root]).chain(Process::own().children());
        let mut processes: Vec<Process> = known.collect::<HashSet<_>>().into_iter().collect();
        let mut next = 0;
        while let Some(&process) = processes.get(next) {
            next += 1;
            let children: Vec<Process> =
                process.children().into_iter().filter(|it| !processes.contains(it)).collect();
            processes.extend(children);
            // It may be ending, or between two programs, or be another user's.
            let Ok(target) = process.open() else { continue };
            match self.members.get_mut(&process) {
                Some(member) => member.update(target)?,
                None => drop(self.members.insert(process, Watched::new(process, target)?)),
            }
        }
        let has_perigee = self.members.values().any(|it| !it.mailboxes.is_empty());
        self.has_seen_perigee |= has_perigee;
        Ok(has_perigee
            || is_running
            || !self.has_seen_perigee && !Process::own().children().is_empty())
    }

    pub fn sample_time(
        &mut self,
        samples: &mut Samples,
        weight: Weight,
        goes_on: &dyn Fn() -> bool,
    ) -> Result<()> {
        for member in self.members.values_mut().filter(|it| !it.mailboxes.is_empty()) {
            for thread in member.threads.clone() {
                if matches!(weight, Weight::Elapsed(_)) || member.process.is_busy(thread) {
                    member.sample(thread, samples, weight, goes_on)?;
                }
            }
        }
        Ok(())
    }

    /// Serves the threads that wait with a sample, aiming at one from each process in each `period`.
    pub fn sample_allocations(
        &mut self,
        samples: &mut Samples,
        period: Duration,
        goes_on: &dyn Fn() -> bool,
    ) -> Result<()> {
        self.members.values_mut().try_for_each(|it| it.sample_allocations(samples, period, goes_on))
    }
}
