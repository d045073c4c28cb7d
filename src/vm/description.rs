//! The [`Description`] of this build, to which every state points.

use super::Shared;
use crate::bytecode::{ENCODING, Instruction, Opcode};
use crate::description::{CodeLayout, Description, FORMAT, MAGIC};
use crate::dialect::{DIALECT, Lua51};
use crate::object::{Op, Site, layouts};
use crate::sys::generated::CALL_STUB_FRAME;

const fn number_of(opcode: Opcode) -> u64 {
    (Instruction::abc(opcode, 0, 0, 0).0 & ENCODING.fields.opcode.greatest) as u64
}

/// It lies in writable data, because a core leaves out the rest of a library.
#[unsafe(link_section = ".data")]
pub static DESCRIPTION: Description = Description {
    magic: MAGIC,
    format: FORMAT,
    minor_version: DIALECT.version as u64 - Lua51 as u64 + 1,
    shared: Shared::LAYOUT,
    thread: layouts::THREAD,
    frame: layouts::FRAME,
    code: CodeLayout {
        op_size: size_of::<Op>() as u64,
        last_site_code: Site::CLOSED as u64,
        site_index: core::mem::offset_of!(Op, a) as u64,
        site_distance: core::mem::offset_of!(Op, b) as u64,
        site_original: core::mem::offset_of!(Op, wide) as u64,
        opcode_mask: ENCODING.fields.opcode.greatest as u64,
        call_opcodes: [number_of(Opcode::Call), number_of(Opcode::TailCall)],
        register_shift: ENCODING.fields.a.shift as u64,
        stub_frame_size: CALL_STUB_FRAME as u64,
    },
    prototype: layouts::PROTOTYPE,
    closure: layouts::CLOSURE,
    string: layouts::STRING,
    table: layouts::TABLE,
    userdata: layouts::USERDATA,
};
