//! The stubs for aarch64.
//!
//! From the top down, the frame has a spare word, the address of the [`Client`](super::super::Client), eight saved registers, the
//! frame record, and [`FRAME_BYTES`] for generated code. The thread is in `x25` and the base in `x26`.

use super::{FRAME_BYTES, SAVED_REGISTERS};

pub fn has_required_instructions() -> bool {
    true
}

/// Makes the processors fetch the instructions that have been written to `code`.
pub fn publish(code: &[u8]) {
    unsafe extern "C" {
        fn __clear_cache(start: *const u8, end: *const u8);
    }
    let bounds = code.as_ptr_range();
    // SAFETY: the bytes are mapped.
    unsafe { __clear_cache(bounds.start, bounds.end) };
}

core::arch::global_asm!(
    include_str!("elf.s"),
    r#"
    .macro perigee_describe_frame
    .cfi_def_cfa sp, {frame} + 96
    .set .Lperigee_place, -96
    .irp register, x29, x30, x19, x20, x21, x22, x23, x24, x25, x26
    .cfi_offset \register, .Lperigee_place
    .set .Lperigee_place, .Lperigee_place + 8
    .endr
    .endm

    perigee_start_stub perigee_generated_enter
    stp x29, x30, [sp, -96]!
    .cfi_adjust_cfa_offset 96
    stp x19, x20, [sp, 16]
    stp x21, x22, [sp, 32]
    stp x23, x24, [sp, 48]
    stp x25, x26, [sp, 64]
    str x3, [sp, 80]
    sub sp, sp, {frame}
    perigee_describe_frame
    add x29, sp, {frame}
    mov x25, x0
    mov x26, x1
    br x2
    perigee_end_stub perigee_generated_enter

    perigee_start_stub perigee_generated_call
    perigee_describe_frame
    str x30, [sp, -16]!
    .cfi_adjust_cfa_offset 16
    blr x16
    ldr x30, [sp], 16
    .cfi_adjust_cfa_offset -16
    ret
    perigee_end_stub perigee_generated_call

    perigee_start_stub perigee_generated_delegate
    perigee_describe_frame
    add sp, sp, {frame}                 // No value is live, and the delegate may recurse.
    .cfi_adjust_cfa_offset -{frame}
    blr x16
    sub sp, sp, {frame}
    .cfi_adjust_cfa_offset {frame}
    mov x26, x1
    br x0
    perigee_end_stub perigee_generated_delegate

    perigee_start_stub perigee_generated_exit
    perigee_describe_frame
    sub sp, sp, {saved}
    .cfi_adjust_cfa_offset {saved}
    .set .Lperigee_place, 0
    .irp pair, "x0, x1", "x2, x3", "x4, x5", "x6, x7", "x8, x9", "x19, x20", "x21, x22", "x23, x24", "x25, x26", "d0, d1", "d2, d3", "d4, d5", "d6, d7", "d16, d17", "d18, d19", "d20, d21"
    stp \pair, [sp, .Lperigee_place]
    .set .Lperigee_place, .Lperigee_place + 16
    .endr
    mov x0, x25
    mov w1, w16
    mov x2, sp
    ldr x16, [sp, {saved} + {frame} + 80]
    ldr x16, [x16]
    blr x16
    add sp, sp, {saved}
    .cfi_adjust_cfa_offset -{saved}
    mov x26, x0
    b perigee_generated_leave
    perigee_end_stub perigee_generated_exit

    perigee_start_stub perigee_generated_leave
    perigee_describe_frame
    mov x0, x25
    mov x1, x26
    add sp, sp, {frame}
    .cfi_adjust_cfa_offset -{frame}
    ldr x16, [sp, 80]
    ldr x16, [x16, 8]
    ldp x19, x20, [sp, 16]
    ldp x21, x22, [sp, 32]
    ldp x23, x24, [sp, 48]
    ldp x25, x26, [sp, 64]
    ldp x29, x30, [sp], 96
    .cfi_def_cfa_offset 0
    .irp register, x29, x30, x19, x20, x21, x22, x23, x24, x25, x26
    .cfi_restore \register
    .endr
    br x16
    perigee_end_stub perigee_generated_leave

    perigee_start_stub perigee_generated_call_on_stack
    stp x29, x30, [sp, -16]!
    .cfi_def_cfa_offset 16
    .cfi_offset x29, -16
    .cfi_offset x30, -8
    mov x29, sp
    .cfi_def_cfa_register x29
    mov sp, x2
    blr x1
    mov sp, x29
    ldp x29, x30, [sp], 16
    .cfi_def_cfa sp, 0
    .cfi_restore x29
    .cfi_restore x30
    ret
    perigee_end_stub perigee_generated_call_on_stack

    .purgem perigee_start_stub
    .purgem perigee_describe_frame
    .purgem perigee_end_stub
    .popsection
    "#,
    frame = const FRAME_BYTES,
    saved = const SAVED_REGISTERS * 8,
);
