//! Stopping a thread for a moment.
//!
//! A thread is traced only while it is stopped, so signals and debuggers reach it as usual at all other
//! times. Should this process die meanwhile, the kernel lets the thread go on.

use std::time::Duration;

use anyhow::{Result, anyhow};
use nix::errno::Errno;
use nix::libc;
use nix::sys::ptrace;
use nix::unistd::Pid;

use super::{OsThread, Registers};

/// A thread that goes on when this is dropped.
pub struct Stopped {
    pub thread: OsThread,
    /// The signal that it was about to get, or zero.
    signal: i32,
}

pub enum Stop {
    Stopped(Box<Stopped>),
    /// The thread has ended.
    Gone,
    /// It waits in the kernel. It stops when it comes out, and goes on only once this process ends.
    Stuck,
}

/// The event that `waitid` has for `id`, if any.
fn event(id: i32, flags: i32) -> nix::Result<Option<libc::siginfo_t>> {
    // SAFETY: zeros are a record that says there was no event, and the call only fills it.
    unsafe {
        let mut event: libc::siginfo_t = std::mem::zeroed();
        let flags = flags | libc::WEXITED | libc::WSTOPPED | libc::WNOHANG | libc::__WALL;
        Errno::result(libc::waitid(libc::P_PID, id as libc::id_t, &raw mut event, flags))?;
        Ok((event.si_pid() != 0).then_some(event))
    }
}

impl Stop {
    /// Stops thread `id`, and waits for that while `has_patience`. The exit status of `own_child` is left
    /// for its owner to collect.
    pub fn thread(
        id: i32,
        own_child: Option<i32>,
        has_patience: impl Fn() -> bool,
    ) -> Result<Self> {
        let pid = Pid::from_raw(id);
        match ptrace::seize(pid, ptrace::Options::empty()) {
            Ok(()) => {}
            Err(_) if has_ended(id) => return Ok(Self::Gone),
            Err(error) => return Err(refusal(id, error)),
        }
        // This fails only if it is ending, which the wait shows.
        let _ = ptrace::interrupt(pid);
        for turn in 0.. {
            match event(id, libc::WNOWAIT) {
                Ok(Some(event)) if event.si_code == libc::CLD_TRAPPED => {
                    return Ok(Self::at(id, &event));
                }
                Ok(Some(_)) if own_child == Some(id) => return Ok(Self::Gone),
                Ok(Some(_)) | Err(_) => {
                    // Its parent hears of its end only after we have.
                    let _ = event(id, 0);
                    return Ok(Self::Gone);
                }
                Ok(None) if turn < 200 => std::thread::yield_now(),
                Ok(None) if has_ended(id) => return Ok(Self::Gone),
                Ok(None) if has_patience() => std::thread::sleep(Duration::from_micros(100)),
                Ok(None) => break,
            }
        }
        Ok(Self::Stuck)
    }

    fn at(id: i32, event: &libc::siginfo_t) -> Self {
        // SAFETY: the event is that of a child.
        let status = unsafe { event.si_status() };
        let signal = if status >> 8 == 0 { status } else { 0 };
        let registers = Registers([0; _]);
        let mut stopped = Box::new(Stopped { thread: OsThread { id, registers }, signal });
        let Ok(record) = ptrace::getregs(Pid::from_raw(id)) else { return Self::Gone };
        // SAFETY: the record is so many words.
        let words = unsafe { std::mem::transmute::<libc::user_regs_struct, [u64; _]>(record) };
        stopped.thread.registers = Registers::from_kernel(words);
        Self::Stopped(stopped)
    }
}

impl Drop for Stopped {
    fn drop(&mut self) {
        // SAFETY: the request takes no pointers. `nix` could not pass on a real-time signal.
        unsafe { libc::ptrace(libc::PTRACE_DETACH, self.thread.id, 0usize, self.signal as usize) };
    }
}

fn status_of(id: i32) -> procfs::ProcResult<procfs::process::Status> {
    procfs::process::Process::new(id)?.status()
}

pub fn has_ended(id: i32) -> bool {
    status_of(id).map_or(true, |status| status.state.starts_with(['Z', 'X']))
}

fn refusal(id: i32, error: Errno) -> anyhow::Error {
    match status_of(id).map(|status| status.tracerpid) {
        Ok(tracer @ 1..) => {
            anyhow!("cannot stop thread {id}: process {tracer} is already tracing it")
        }
        _ => anyhow!(
            "cannot stop thread {id}: {}; {}",
            error.desc(),
            super::process::HOW_TO_BE_ALLOWED
        ),
    }
}
