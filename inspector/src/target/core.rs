//! A core file, as the kernel or gdb writes it.

use std::ffi::OsStr;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use goblin::container::{Container, Ctx, Endian};
use goblin::elf::header::{EM_X86_64, ET_CORE};
use goblin::elf::note::{NT_FILE, NT_PRSTATUS};
use goblin::elf::program_header::PT_LOAD;
use goblin::elf::{Elf, ProgramHeader};
use memmap2::Mmap;

use super::memory::Source;
use super::{
    AddressSpace, MappedFile, Memory, Modules, OsThread, Reading, Registers, Target, Unreadable,
    containing, map_file,
};
use crate::text::warn;

/// Where the note of a thread has its id and its registers.
const ID_OFFSET: usize = 32;
const REGISTERS_OFFSET: usize = 112;

struct Segment {
    addresses: Range<u64>,
    offset: usize,
}

struct Core {
    file: Mmap,
    /// Only what the file really has.
    segments: Vec<Segment>,
}

impl Source for Core {
    fn fill(&self, mut address: u64, mut bytes: &mut [u8]) -> Reading<()> {
        while !bytes.is_empty() {
            let segment =
                containing(&self.segments, address, |it| &it.addresses).ok_or(Unreadable)?;
            let length = bytes.len().min((segment.addresses.end - address) as usize);
            let (part, rest) = bytes.split_at_mut(length);
            let offset = segment.offset + (address - segment.addresses.start) as usize;
            part.copy_from_slice(&self.file[offset..][..length]);
            (address, bytes) = (address + length as u64, rest);
        }
        Ok(())
    }
}

fn words(bytes: &[u8]) -> impl Iterator<Item = u64> {
    bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes)
}

fn thread_in(note: &[u8]) -> Option<OsThread> {
    let id = i32::from_le_bytes(*note.get(ID_OFFSET..)?.first_chunk()?);
    let words: Vec<u64> = words(note.get(REGISTERS_OFFSET..)?).collect();
    Some(OsThread { id, registers: Registers::from_kernel(*words.first_chunk()?) })
}

/// The note has a count, the size of a page, three words for each file, and then the names.
fn files_in(note: &[u8]) -> Option<Vec<MappedFile>> {
    let words: Vec<u64> = words(note).collect();
    let (&[count, page], rest) = words.split_first_chunk()?;
    let places = rest.as_chunks().0.get(..count as usize)?;
    let names = note[16 + size_of_val(places)..].split(|&byte| byte == 0);
    let files = places.iter().zip(names).map(|(&[start, end, pages], name)| {
        let name = PathBuf::from(OsStr::from_bytes(name));
        MappedFile {
            addresses: start..end,
            offset: pages.wrapping_mul(page),
            path: name.clone(),
            name,
        }
    });
    Some(files.collect())
}

fn headers(file: &[u8]) -> Result<Elf<'_>> {
    let header = Elf::parse_header(file)
        .ok()
        .filter(|it| it.e_type == ET_CORE)
        .context("it is not a core")?;
    ensure!(header.e_machine == EM_X86_64, "it is from another processor");
    let mut elf = Elf::lazy_parse(header)?;
    let context = Ctx::new(Container::Big, Endian::Little);
    elf.program_headers =
        ProgramHeader::parse(file, header.e_phoff as usize, header.e_phnum.into(), context)
            .ok()
            .context("its headers are damaged")?;
    Ok(elf)
}

pub fn read_core(path: &Path) -> Result<(Target, Vec<OsThread>)> {
    let file = map_file(path)?;
    let about = || format!("cannot use {}", path.display());
    let elf = headers(&file).with_context(about)?;
    let (mut space, mut threads, mut segments) = (AddressSpace::default(), Vec::new(), Vec::new());
    for note in elf.iter_note_headers(&file).into_iter().flatten().map_while(Result::ok) {
        match (note.name, note.n_type) {
            ("CORE", NT_PRSTATUS) => threads.extend(thread_in(note.desc)),
            ("CORE", NT_FILE) => space.files = files_in(note.desc).unwrap_or_default(),
            _ => {}
        }
    }
    threads
        .first()
        .context("it is damaged or cut short, and lists no thread")
        .with_context(about)?;
    let mut is_whole = true;
    for header in elf.program_headers.iter().filter(|it| it.p_type == PT_LOAD) {
        let present = header.p_filesz.min((file.len() as u64).saturating_sub(header.p_offset));
        is_whole &= present == header.p_filesz;
        let addresses = header.p_vaddr..header.p_vaddr.saturating_add(present);
        space.writable.extend(header.is_write().then(|| addresses.clone()));
        segments.push(Segment { addresses, offset: header.p_offset as usize });
    }
    if !is_whole {
        warn(format_args!("{} is cut short, so parts of its memory are missing", path.display()));
    }
    segments.sort_by_key(|it| it.addresses.start);
    space.writable.sort_by_key(|it| it.start);
    let memory = Memory::new(Core { file, segments });
    Ok((Target { memory, space, modules: Modules::default() }, threads))
}
