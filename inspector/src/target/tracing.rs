//! Stopping a thread for a moment.
//!
//! A thread is traced only while it is stopped, so signals and debuggers reach it as usual at all other
//! times. Should this process die meanwhile, the kernel lets the thread go on.
//!
//! A traced thread that ends must be reaped by its tracer. Until then its process can neither end nor `exec`.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use nix::errno::Errno;
use nix::libc;
use nix::sys::ptrace;
use nix::unistd::Pid;

use super::{OsThread, Registers};

/// How long another tracer may hold a thread, and how long one that was killed may take to end.
const PATIENCE: Duration = Duration::from_secs(1);

const NAP: Duration = Duration::from_micros(100);

/// A thread that goes on when this is dropped.
pub struct Stopped {
    pub thread: OsThread,
    /// The signal that it was about to get, or zero.
    signal: i32,
}

pub enum Stop {
    Stopped(Box<Stopped>),
    /// The thread has ended, or has become another program.
    Gone,
    /// It waits in the kernel. It stops when it comes out, until [`collect_exits`] or the end of this process.
    Stuck,
}

/// What has happened to a child or a traced thread.
struct Event(libc::siginfo_t);

impl Event {
    /// The next event of thread `id`, or of any.
    fn poll(id: Option<i32>, flags: i32) -> nix::Result<Option<Self>> {
        let (kind, id) = id.map_or((libc::P_ALL, 0), |id| (libc::P_PID, id as libc::id_t));
        let flags = flags | libc::WEXITED | libc::WNOHANG | libc::__WALL;
        // SAFETY: zeros are a record that says there was no event, and the call only fills it.
        let event = unsafe {
            let mut event = std::mem::zeroed();
            Errno::result(libc::waitid(kind, id, &raw mut event, flags))?;
            Self(event)
        };
        Ok((event.parts().0 != 0).then_some(event))
    }

    /// The thread, and its exit code or signal.
    fn parts(&self) -> (i32, i32) {
        // SAFETY: those are the fields that `waitid` fills.
        unsafe { (self.0.si_pid(), self.0.si_status()) }
    }

    fn is_stop(&self) -> bool {
        self.0.si_code == libc::CLD_TRAPPED
    }

    /// For a stop: the thread, whose registers are not read yet.
    fn stopped(&self) -> Stopped {
        let (id, status) = self.parts();
        let signal = if status >> 8 == 0 { status } else { 0 };
        Stopped { thread: OsThread { id, registers: Registers([0; _]) }, signal }
    }
}

/// Reaps the children and traced threads that have ended, and gives their statuses. Threads that have stopped
/// since we gave up on them go on, so no [`Stopped`] may exist.
pub fn collect_exits() -> impl Iterator<Item = (i32, ExitStatus)> {
    std::iter::from_fn(|| Event::poll(None, 0).ok()?).filter_map(|event| {
        if event.is_stop() {
            drop(event.stopped());
            return None;
        }
        let (id, status) = event.parts();
        let has_code = event.0.si_code == libc::CLD_EXITED;
        Some((id, ExitStatus::from_raw(if has_code { status << 8 } else { status })))
    })
}

/// Says whether thread `id` is now traced, and has not ended. Another tracer may be sampling it too.
fn seize(id: i32) -> Result<bool> {
    let deadline = Instant::now() + PATIENCE;
    loop {
        let Err(error) = ptrace::seize(Pid::from_raw(id), ptrace::Options::empty()) else {
            return Ok(true);
        };
        let Some(status) = status_of(id).filter(is_living) else { return Ok(false) };
        match status.tracerpid {
            tracer if tracer == Pid::this().as_raw() => return Ok(true),
            _ if Instant::now() < deadline => std::thread::sleep(NAP),
            0 => {
                let advice = super::process::HOW_TO_BE_ALLOWED;
                return Err(anyhow!("cannot stop thread {id}: {}; {advice}", error.desc()));
            }
            tracer => {
                return Err(anyhow!(
                    "cannot stop thread {id}: process {tracer} is already tracing it"
                ));
            }
        }
    }
}

/// Reaps a traced thread that is ending. The first of a process is left to [`collect_exits`]: it may outlast
/// the others, and has the status of them all.
fn reap(id: i32) {
    let deadline = Instant::now() + PATIENCE;
    while status_of(id).is_some_and(|status| status.tgid != id) && Instant::now() < deadline {
        match Event::poll(Some(id), 0) {
            Ok(None) => std::thread::sleep(NAP),
            Ok(Some(_)) | Err(_) => break,
        }
    }
}

impl Stop {
    /// Stops thread `id`, and waits for that while `has_patience`.
    pub fn thread(id: i32, has_patience: impl Fn() -> bool) -> Result<Self> {
        if !seize(id)? {
            return Ok(Self::Gone);
        }
        // This fails only if it is ending, which the wait shows.
        let _ = ptrace::interrupt(Pid::from_raw(id));
        for turn in 0.. {
            match Event::poll(Some(id), libc::WNOWAIT) {
                Ok(Some(event)) if event.is_stop() => return Ok(Self::at(event.stopped())),
                Ok(None) if turn < 200 => std::thread::yield_now(),
                Ok(None) if !has_ended(id) && has_patience() => std::thread::sleep(NAP),
                Ok(None) if !has_ended(id) => return Ok(Self::Stuck),
                Ok(_) | Err(_) => break,
            }
        }
        reap(id);
        Ok(Self::Gone)
    }

    fn at(mut stopped: Stopped) -> Self {
        let Ok(record) = ptrace::getregs(Pid::from_raw(stopped.thread.id)) else {
            return Self::Gone;
        };
        // SAFETY: the record is so many words.
        let words = unsafe { std::mem::transmute::<libc::user_regs_struct, [u64; _]>(record) };
        stopped.thread.registers = Registers::from_kernel(words);
        Self::Stopped(Box::new(stopped))
    }
}

impl Drop for Stopped {
    fn drop(&mut self) {
        let id = self.thread.id;
        // SAFETY: the request takes no pointers. `nix` could not pass on a real-time signal.
        if unsafe { libc::ptrace(libc::PTRACE_DETACH, id, 0usize, self.signal as usize) } != 0 {
            reap(id);
        }
    }
}

fn status_of(id: i32) -> Option<procfs::process::Status> {
    procfs::process::Process::new(id).ok()?.status().ok()
}

fn is_living(status: &procfs::process::Status) -> bool {
    !status.state.starts_with(['Z', 'X'])
}

pub fn has_ended(id: i32) -> bool {
    !status_of(id).as_ref().is_some_and(is_living)
}
