//! A live process.

use std::collections::HashSet;
use std::fs::{File, OpenOptions};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail};
use procfs::process::{MMPermissions, MMapPath};

use super::{AddressSpace, MappedFile, Memory, Modules, Stop, Stopped, Target};
use crate::text::warn;

pub const HOW_TO_BE_ALLOWED: &str =
    "this needs the right to trace it: be root, or its owner with kernel.yama.ptrace_scope at 0";

/// How long a thread may take to stop.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Process(pub i32);

fn is_deleted(name: &Path) -> bool {
    name.to_string_lossy().ends_with(" (deleted)")
}

/// The kernel lists anonymous shared memory as a deleted file.
fn is_shared_memory(mapped: &MMapPath) -> bool {
    match mapped {
        MMapPath::Path(name) => is_deleted(name) || name.starts_with("/dev/shm"),
        other => matches!(other, MMapPath::Vsys(_)),
    }
}

impl Process {
    pub fn own() -> Self {
        Self(std::process::id().cast_signed())
    }

    fn file(self, name: &str) -> PathBuf {
        format!("/proc/{}/{name}", self.0).into()
    }

    fn explain(self, kind: ErrorKind) -> anyhow::Error {
        match kind {
            ErrorKind::PermissionDenied => {
                anyhow!("cannot read process {}: {HOW_TO_BE_ALLOWED}", self.0)
            }
            _ => anyhow!("there is no process {}, or it has ended", self.0),
        }
    }

    /// A thread through which the process can be read. The first may have ended before the others.
    fn living_thread(self) -> Self {
        let is_alive = |&id: &i32| Self(id).file("exe").exists();
        Self(
            std::iter::once(self.0)
                .find(is_alive)
                .or_else(|| self.threads().into_iter().find(is_alive))
                .unwrap_or(self.0),
        )
    }

    pub fn is_alive(self) -> bool {
        self.threads().into_iter().any(|id| !super::tracing::has_ended(id))
    }

    pub fn open(self) -> Result<Target> {
        let memory =
            File::open(self.living_thread().file("mem")).map_err(|it| self.explain(it.kind()))?;
        self.open_with(memory)
    }

    /// With `memory` as someone who may read it has opened it.
    pub fn open_with(self, memory: File) -> Result<Target> {
        Ok(Target {
            memory: Memory::new(memory),
            space: self.space()?,
            modules: Modules::default(),
        })
    }

    pub fn space(self) -> Result<AddressSpace> {
        let thread = self.living_thread();
        let text = std::fs::read(thread.file("maps")).map_err(|it| self.explain(it.kind()))?;
        let text = String::from_utf8_lossy(&text);
        let maps: procfs::process::MemoryMaps =
            procfs::FromBufRead::from_buf_read(text.as_bytes())?;
        let mut space = AddressSpace::default();
        for map in maps {
            let addresses = map.address.0..map.address.1;
            if map.perms.contains(MMPermissions::WRITE | MMPermissions::PRIVATE) {
                space.writable.push(addresses.clone());
            } else if map.perms.contains(MMPermissions::WRITE) && is_shared_memory(&map.pathname) {
                space.shared.push(addresses.clone());
            }
            if let MMapPath::Path(name) = map.pathname {
                let path = if is_deleted(&name) {
                    thread.file(&format!("map_files/{:x}-{:x}", addresses.start, addresses.end))
                } else {
                    thread.file("root").join(name.strip_prefix("/").unwrap_or(&name))
                };
                space.files.push(MappedFile { addresses, offset: map.offset, name, path });
            }
        }
        if space.writable.is_empty() {
            return Err(self.explain(ErrorKind::NotFound));
        }
        Ok(space)
    }

    pub fn threads(self) -> Vec<i32> {
        let entries = self.file("task").read_dir().into_iter().flatten().flatten();
        entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
    }

    pub fn children(self) -> Vec<Self> {
        let list = |id| std::fs::read_to_string(self.file(&format!("task/{id}/children"))).ok();
        let lists: Vec<String> = self.threads().into_iter().filter_map(list).collect();
        lists.join(" ").split_whitespace().filter_map(|id| id.parse().ok()).map(Self).collect()
    }

    /// Whether a thread runs or could, rather than waits for something.
    pub fn is_busy(self, thread: i32) -> bool {
        let stat = std::fs::read(self.file(&format!("task/{thread}/stat"))).unwrap_or_default();
        // The state follows the name, which may have any bytes.
        memchr::memrchr(b')', &stat).is_some_and(|end| stat.get(end + 2) == Some(&b'R'))
    }

    /// The processor time of a thread, up to when it last stopped.
    pub fn time_used(self, thread: i32) -> Option<Duration> {
        let numbers =
            std::fs::read_to_string(self.file(&format!("task/{thread}/schedstat"))).ok()?;
        numbers.split(' ').next()?.parse().ok().filter(|&it| it > 0).map(Duration::from_nanos)
    }

    /// The thread that has the id `inner` in its own namespace.
    pub fn thread_known_as(self, inner: i32) -> Option<i32> {
        let inner_id =
            |id| Some(*procfs::process::Process::new(id).ok()?.status().ok()?.nspid?.last()?);
        let threads = self.threads();
        let is_plain = threads.contains(&inner) && inner_id(self.0) == Some(self.0);
        if is_plain {
            Some(inner)
        } else {
            threads.into_iter().find(|&id| inner_id(id) == Some(inner))
        }
    }

    /// Its memory, until it becomes another program.
    pub fn open_for_writing(self) -> std::io::Result<File> {
        OpenOptions::new().write(true).open(self.living_thread().file("mem"))
    }

    /// Stops all its threads, until the result is dropped.
    pub fn stop(self) -> Result<Vec<Stopped>> {
        let (mut stopped, mut tried) = (Vec::new(), HashSet::new());
        let deadline = Instant::now() + PATIENCE;
        // A thread may start another before it stops.
        loop {
            let new: Vec<i32> = self.threads().into_iter().filter(|&id| tried.insert(id)).collect();
            if new.is_empty() {
                break;
            }
            for id in new {
                match Stop::thread(id, || Instant::now() < deadline)? {
                    Stop::Stopped(thread) => stopped.push(*thread),
                    Stop::Gone => {}
                    Stop::Stuck => {
                        warn(format_args!("thread {id} waits in the kernel, and is left out"))
                    }
                }
            }
        }
        if stopped.is_empty() {
            bail!("process {} has ended, or none of its threads would stop", self.0);
        }
        Ok(stopped)
    }
}
