//! The programs and libraries in a target: their symbols, and unwinding a native stack by their tables.

use std::cell::RefCell;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use gimli::{
    BaseAddresses, CfaRule, EhFrame, EhFrameHdr, LittleEndian, Register, RegisterRule,
    UnwindContext, UnwindSection,
};
use goblin::elf::program_header::PT_LOAD;
use goblin::elf::{Elf, ProgramHeader};
use memmap2::Mmap;
use rustc_hash::FxHashMap;

use super::{Registers, Target, map_file};

/// A damaged stack could lead round in a circle.
const MOST_FRAMES: usize = 4096;

/// A section's bytes in its file, and its address before the module was moved.
struct Section {
    bytes: Range<usize>,
    address: u64,
}

/// How to get from a frame to its caller's.
#[derive(Clone, Copy)]
struct Rule {
    /// The caller's stack pointer is this register plus the offset.
    anchor: usize,
    offset: i64,
    /// Where each register was saved, from that stack pointer.
    saved: [Option<i32>; Registers::COUNT],
}

impl Rule {
    /// For the frame to which a signal handler returns. Its tables need expressions to say the same.
    fn for_signal() -> Self {
        let saved = Registers::IN_SIGNAL_FRAME.map(|word| Some(8 * word));
        Self { anchor: Registers::STACK_POINTER, offset: 0, saved }
    }
}

struct Module {
    file: Mmap,
    segments: Vec<ProgramHeader>,
    /// `.eh_frame_hdr` and `.eh_frame`
    tables: Option<[Section; 2]>,
    rules: RefCell<FxHashMap<u64, Option<Rule>>>,
}

impl Module {
    fn open(path: &Path) -> Option<Self> {
        let file = map_file(path).ok()?;
        let elf = Elf::parse(&file).ok()?;
        let section = |name| {
            let mut headers = elf.section_headers.iter();
            let header = headers.find(|it| elf.shdr_strtab.get_at(it.sh_name) == Some(name))?;
            Some(Section { bytes: header.file_range()?, address: header.sh_addr })
        };
        let tables = section(".eh_frame_hdr").zip(section(".eh_frame")).map(Into::into);
        let segments = elf.program_headers.into_iter().filter(|it| it.p_type == PT_LOAD).collect();
        Some(Self { file, segments, tables, rules: RefCell::default() })
    }

    fn address_of(&self, offset: u64) -> Option<u64> {
        let segment =
            self.segments.iter().find(|it| it.file_range().contains(&(offset as usize)))?;
        Some(segment.p_vaddr.wrapping_add(offset - segment.p_offset))
    }

    fn find_rule(&self, address: u64) -> Option<Rule> {
        let [index, frames] = self.tables.as_ref()?;
        let bases =
            BaseAddresses::default().set_eh_frame_hdr(index.address).set_eh_frame(frames.address);
        let index = EhFrameHdr::new(self.file.get(index.bytes.clone())?, LittleEndian)
            .parse(&bases, 8)
            .ok()?;
        let frames = EhFrame::new(self.file.get(frames.bytes.clone())?, LittleEndian);
        let entry = index
            .table()?
            .fde_for_address(&frames, &bases, address, EhFrame::cie_from_offset)
            .ok()?;
        if entry.is_signal_trampoline() {
            return Some(Rule::for_signal());
        }
        let mut context = UnwindContext::new();
        let row = entry.unwind_info_for_address(&frames, &bases, &mut context, address).ok()?;
        let &CfaRule::RegisterAndOffset { register, offset } = row.cfa() else { return None };
        let saved = std::array::from_fn(|number| match row.register(Register(number as u16)) {
            Some(RegisterRule::Offset(offset)) => offset.try_into().ok(),
            _ => None,
        });
        Some(Rule { anchor: register.0.into(), offset, saved })
    }

    fn symbol_at(&self, address: u64) -> Option<String> {
        let elf = Elf::parse(&self.file).ok()?;
        let name = [(&elf.syms, &elf.strtab), (&elf.dynsyms, &elf.dynstrtab)]
            .into_iter()
            .find_map(|(symbols, names)| {
                names.get_at(
                    symbols.iter().find(|it| it.is_function() && it.st_value == address)?.st_name,
                )
            })?;
        let options = cpp_demangle::DemangleOptions::new().no_params().no_return_type();
        let demangled = cpp_demangle::Symbol::new(name)
            .ok()
            .and_then(|it| it.demangle_with_options(&options).ok());
        Some(demangled.unwrap_or_else(|| name.into()))
    }
}

/// Those that have been asked for, by their names.
#[derive(Default)]
pub struct Modules(RefCell<FxHashMap<PathBuf, Option<Rc<Module>>>>);

impl Target {
    /// The module that has `address`, and its own address for that.
    fn locate(&self, address: u64) -> Option<(Rc<Module>, u64)> {
        let file = self.space.file_at(address)?;
        let mut modules = self.modules.0.borrow_mut();
        let module = modules
            .entry(file.name.clone())
            .or_insert_with(|| Module::open(&file.path).map(Rc::new))
            .clone()?;
        let own = module.address_of(file.offset.wrapping_add(address - file.addresses.start))?;
        Some((module, own))
    }

    /// The name of the function that starts at `address`.
    pub fn symbol_at(&self, address: u64) -> Option<String> {
        self.locate(address).and_then(|(module, own)| module.symbol_at(own))
    }

    fn rule_at(&self, address: u64) -> Option<Rule> {
        let (module, own) = self.locate(address)?;
        *module.rules.borrow_mut().entry(own).or_insert_with(|| module.find_rule(own))
    }

    /// The caller of `frame`, and whether a signal has interrupted that. Any other is in the middle of a call.
    fn caller_of(&self, frame: &Registers, is_interrupted: bool) -> Option<(Registers, bool)> {
        // A return address may lie just past the end of its function.
        let rule = self.rule_at(frame.pc().wrapping_sub((!is_interrupted).into()))?;
        let stack_pointer = frame.0.get(rule.anchor)?.wrapping_add_signed(rule.offset);
        let mut caller = *frame;
        caller.0[Registers::STACK_POINTER] = stack_pointer;
        for (register, saved) in caller.0.iter_mut().zip(rule.saved) {
            if let Some(offset) = saved {
                *register =
                    self.memory.word(stack_pointer.wrapping_add_signed(offset.into())).ok()?;
            }
        }
        let is_signal = rule.saved[Registers::STACK_POINTER].is_some();
        rule.saved[Registers::RETURN_ADDRESS].map(|_| (caller, is_signal))
    }

    fn unwind(&self, innermost: Registers) -> impl Iterator<Item = (Registers, bool)> {
        let caller = |(frame, is_interrupted): &_| self.caller_of(frame, *is_interrupted);
        std::iter::successors(Some((innermost, true)), caller).take(MOST_FRAMES)
    }

    /// The registers in each native frame, from `innermost` out, as far as there are tables. Beyond the first,
    /// only those that are [preserved](Registers::PRESERVED) mean anything.
    pub fn native_frames(&self, innermost: Registers) -> impl Iterator<Item = Registers> {
        self.unwind(innermost).map(|(frame, _)| frame)
    }

    /// If the thread is in a signal handler, the registers of what the signal has interrupted.
    pub fn before_signal(&self, innermost: Registers) -> Option<Registers> {
        self.unwind(innermost).skip(1).find(|it| it.1).map(|(frame, _)| frame)
    }

    /// Where the native stack starts, unless the tables give out before that.
    pub fn start_of_stack(&self, innermost: Registers) -> Option<u64> {
        let (count, last) = self.native_frames(innermost).enumerate().last()?;
        let is_first =
            count + 1 < MOST_FRAMES && (last.pc() == 0 || self.rule_at(last.pc()).is_some());
        is_first.then_some(last.stack_pointer())
    }
}
