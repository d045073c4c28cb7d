//! Ops that make tables, closures and strings.

use core::ptr::NonNull;

use super::codes::Code;
use super::machine::{Exit, Machine, Then};
use super::template_keys::certain_keys;
use crate::bytecode::{Instruction, Opcode};
use crate::memory::{Memory, OutOfMemory};
use crate::object::{
    Blueprint, Color, Concatenation, Gc, Nursery, Op, Prototype, Register, Table, Template,
};
use crate::vm::Result;
use crate::vm::routines::{self, Outcome};

type Made = core::result::Result<Gc<Table>, OutOfMemory>;

/// Makes a table with no call if a free block is ready, and otherwise by way of a safe point.
#[inline(always)]
fn construct<S: Copy>(
    machine: Machine<impl Then>,
    shape: impl Fn(Machine) -> S,
    make: impl Fn(Nursery, S) -> Made,
) -> Exit {
    let heap = machine.lua.heap();
    if !heap.is_step_due()
        && let Ok(table) = make(heap.nursery_of_free_blocks(), shape(machine.alone()))
    {
        machine.a().set(table);
        return machine.pass(Instruction::NEW_TABLE_WIDTH);
    }
    machine.divert_rarely(move |machine| {
        let shape = shape(machine);
        run_constructor(machine, move |machine| {
            routines::new_table(machine.lua, machine.a(), move |nursery| make(nursery, shape))
        })
    })
}

#[inline(always)]
fn run_constructor(
    machine: Machine<impl Then>,
    routine: impl FnOnce(Machine) -> Result<Outcome>,
) -> Exit {
    machine.run_and_branch(routine, |machine, ()| machine.after(Instruction::NEW_TABLE_WIDTH))
}

#[inline(always)]
pub fn empty(machine: Machine<impl Then>) -> Exit {
    construct(
        machine,
        |_| (),
        #[inline(always)]
        |nursery, ()| nursery.empty_table(),
    )
}

#[inline(always)]
pub fn list(machine: Machine<impl Then>) -> Exit {
    construct(
        machine,
        Machine::b_count,
        #[inline(always)]
        |nursery, size| nursery.short_list(size),
    )
}

#[inline(always)]
pub fn small_record<const NODES: usize>(machine: Machine<impl Then>) -> Exit {
    construct(
        machine,
        |machine| NonNull::from(machine.op()),
        #[inline(always)]
        |nursery, op| {
            // SAFETY: the op is running. `adopt_template` stored the template, and chose the op by its size.
            let (op, template) =
                unsafe { (op.as_ref(), Template::from_word(op.as_ref().wide.get(), NODES)) };
            let table = nursery.small_record(template)?;
            if !nursery.takes_only_free_blocks && nursery.memory.in_use() >= SMALLEST_WATCHED_HEAP {
                learn_from_growth(op, nursery.memory, table);
            }
            Ok(table)
        },
    )
}

/// In a smaller heap, abandoned nodes cost less than a second block for each record would.
const SMALLEST_WATCHED_HEAP: usize = 4 << 20;

/// One record is watched out of this many that come by way of a safe point.
const WATCH_PERIOD: u8 = 16;

/// By how many the watched records that grew must outnumber the others.
const CONVINCING_LEAD: u8 = 8;

/// A record that outgrows the nodes in its block abandons them. So an op whose records mostly do that
/// turns into one that keeps the nodes apart. Until then `c` holds a count of turns and the lead.
#[inline(never)]
fn learn_from_growth(op: &Op, memory: &Memory, table: Gc<Table>) {
    let [turn, mut lead] = op.c.get().to_le_bytes();
    let maker = core::ptr::from_ref(op).addr();
    // Nested constructors take different turns, since there is only one watch.
    if turn % WATCH_PERIOD == (maker / size_of::<Op>()) as u8 % WATCH_PERIOD {
        let has_grown = memory.growth_watch.replace(table.as_raw().addr().get(), maker);
        lead = if has_grown { lead + 1 } else { lead.saturating_sub(1) };
    }
    if lead < CONVINCING_LEAD || Code::of(op) == Code::Displaced {
        op.c.set(u16::from_le_bytes([turn.wrapping_add(1), lead.min(CONVINCING_LEAD)]));
    } else {
        op.c.set(0);
        op.code.set(Code::NewRecord as u8);
    }
}

#[inline(always)]
pub fn record(machine: Machine<impl Then>) -> Exit {
    run_constructor(machine, |machine| {
        // The closure must fit in two registers, or the handler could not end in a jump.
        let (word, sizes) = (machine.wide(), machine.b_count() | machine.c_count() << 16);
        routines::new_table(machine.lua, machine.a(), move |nursery| {
            // SAFETY: `adopt_template` stored the template and its size.
            nursery.record(unsafe { Template::from_word(word, sizes & 0xffff) }, sizes >> 16)
        })
    })
}

/// Code that runs only once, such as a data file, would gain nothing from templates. So `b` records
/// the first run, and the second makes one.
#[inline(always)]
pub fn any_table(machine: Machine<impl Then>) -> Exit {
    run_constructor(machine, |machine| {
        machine.call_out(|machine| {
            let (array_size, entries) = machine.halves();
            if machine.op().b.replace(1) == 1
                && (1..=Template::MOST_ENTRIES).contains(&(entries as usize))
                && let Ok(array_size) = array_size.try_into()
            {
                adopt_template(machine, array_size, entries as u16)?;
            }
            routines::new_table(machine.lua, machine.a(), move |nursery| {
                nursery.table(array_size as usize, entries as usize)
            })
        })
    })
}

/// Turns the op into one that copies a template, which the prototype owns.
fn adopt_template(machine: Machine, array_size: u16, entries: u16) -> Result<()> {
    let (lua, op, prototype) = (machine.lua, machine.op(), machine.closure().prototype);
    let keys = certain_keys(&prototype, prototype.position_of(op.into()));
    let template = lua.allocated(prototype.add_template(lua.memory(), entries.into(), keys))?;
    op.wide.set(template.into_word());
    op.b.set(entries);
    op.c.set(array_size);
    lua.set_code(
        prototype,
        op,
        match (array_size, entries) {
            (0, 1) => Code::NewRecordOf1,
            (0, 2) => Code::NewRecordOf2,
            (0, 4) => Code::NewRecordOf4,
            (0, 8) => Code::NewRecordOf8,
            _ => Code::NewRecord,
        },
    );
    Ok(())
}

/// What the constructor `op`, whose code is `code`, makes at present.
pub fn blueprint_of(op: &Op, code: Code) -> Blueprint {
    let (wide, b, c) = (op.wide.get(), u32::from(op.b.get()), u32::from(op.c.get()));
    // SAFETY: for these codes, `adopt_template` stored the template and its size.
    let template = || Some(unsafe { Template::from_word(wide, b as usize) });
    let (template, array, entries) = match code {
        Code::NewList => (None, b, 0),
        Code::NewTable => (None, wide as u32, (wide >> 32) as u32),
        Code::NewRecordOf1 | Code::NewRecordOf2 | Code::NewRecordOf4 | Code::NewRecordOf8 => {
            (template(), 0, b)
        }
        Code::NewRecord => (template(), c, b),
        _ => (None, 0, 0),
    };
    Blueprint { template, array, entries, keeps_nodes_apart: code == Code::NewRecord }
}

#[inline(always)]
pub fn set_list(machine: Machine<impl Then>, count: usize) -> Exit {
    let start = machine.wide() as usize;
    // SAFETY: nothing is read from it.
    let table = unsafe { machine.a().get().open_table() }
        .filter(|table| table.color() != Color::Black && start + count <= table.array_size());
    let Some(table) = table else {
        return machine.run_rarely(move |machine| {
            routines::set_list(machine.lua, machine.a(), count, machine.wide() as usize)
        });
    };
    let mut source = machine.a();
    for element in table.array().elements(start..start + count) {
        source = source.above(1);
        element.set(source.get());
        crate::object::optimization_barrier();
    }
    machine.next()
}

#[inline(always)]
pub fn closure(machine: Machine<impl Then>) -> Exit {
    machine.run_and_branch(
        |machine| {
            // SAFETY: the constant of this op is a prototype.
            let prototype: Gc<Prototype> = unsafe { Gc::from_raw(machine.constant().non_null()) };
            routines::new_closure(machine.lua, machine.a(), prototype, machine.closure())
        },
        |machine, ()| {
            machine.after(1 + if Opcode::Capture.exists() { machine.b_count() } else { 0 })
        },
    )
}

#[inline(always)]
pub fn concatenate(machine: Machine<impl Then>) -> Exit {
    machine.run(|machine| {
        let registers =
            Concatenation { first: Register(machine.op().a), to: Register(machine.op().c.get()) };
        routines::concatenate(machine.lua, registers, machine.b_count())
    })
}
