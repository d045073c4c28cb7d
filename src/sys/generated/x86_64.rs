//! The stubs for x86-64 with the System V calling convention.
//!
//! From the top down, the frame has the return address, six saved registers, the address of the [`Client`](super::super::Client), and
//! [`FRAME_BYTES`] for generated code. The thread is in `r14` and the base in `r15`.

use super::{FRAME_BYTES, SAVED_REGISTERS};

pub fn has_required_instructions() -> bool {
    const SSE_4_1: u32 = 1 << 19;
    core::arch::x86_64::__cpuid(1).ecx & SSE_4_1 != 0
}

/// The processor sees new instructions by itself.
pub fn publish(_: &[u8]) {}

core::arch::global_asm!(
    r#"
    .pushsection .text.perigee_generated, "ax", @progbits

    .macro perigee_start_stub name
    .p2align 4
    .globl \name
    .hidden \name
    .type \name, @function
\name:
    .cfi_startproc
    .endm

    # Describes the frame, with `extra` bytes below it.
    .macro perigee_describe_frame extra
    .cfi_def_cfa rsp, {frame} + 64 + \extra
    .cfi_offset rbp, -16
    .cfi_offset rbx, -24
    .cfi_offset r12, -32
    .cfi_offset r13, -40
    .cfi_offset r14, -48
    .cfi_offset r15, -56
    .endm

    .macro perigee_end_stub name
    .cfi_endproc
    .size \name, . - \name
    .endm

    perigee_start_stub perigee_generated_enter
    .irp register, rbp, rbx, r12, r13, r14, r15
    push \register
    .cfi_adjust_cfa_offset 8
    .cfi_rel_offset \register, 0
    .endr
    push rcx
    .cfi_adjust_cfa_offset 8
    sub rsp, {frame}
    .cfi_adjust_cfa_offset {frame}
    mov r14, rdi
    mov r15, rsi
    jmp rdx
    perigee_end_stub perigee_generated_enter

    perigee_start_stub perigee_generated_call
    perigee_describe_frame 8
    push rax                            # Aligns the stack.
    .cfi_adjust_cfa_offset 8
    call rax
    pop rcx
    .cfi_adjust_cfa_offset -8
    ret
    perigee_end_stub perigee_generated_call

    perigee_start_stub perigee_generated_delegate
    perigee_describe_frame 0
    add rsp, {frame}                    # No value is live, and the delegate may recurse.
    .cfi_adjust_cfa_offset -{frame}
    call rax
    sub rsp, {frame}
    .cfi_adjust_cfa_offset {frame}
    mov r15, rdx
    jmp rax
    perigee_end_stub perigee_generated_delegate

    perigee_start_stub perigee_generated_exit
    perigee_describe_frame 0
    sub rsp, {saved}
    .cfi_adjust_cfa_offset {saved}
    .set .Lperigee_place, 0
    .irp register, rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
    mov [rsp + .Lperigee_place], \register
    .set .Lperigee_place, .Lperigee_place + 8
    .endr
    .irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14
    movsd [rsp + 128 + 8 * \number], xmm\number
    .endr
    mov rdi, r14
    mov esi, eax
    mov rdx, rsp
    mov rax, [rsp + {saved} + {frame}]
    call [rax]
    add rsp, {saved}
    .cfi_adjust_cfa_offset -{saved}
    mov r15, rax
    jmp perigee_generated_leave
    perigee_end_stub perigee_generated_exit

    perigee_start_stub perigee_generated_leave
    perigee_describe_frame 0
    mov rdi, r14
    mov rsi, r15
    mov rax, [rsp + {frame}]
    add rsp, {frame} + 8
    .cfi_adjust_cfa_offset -({frame} + 8)
    .irp register, r15, r14, r13, r12, rbx, rbp
    pop \register
    .cfi_adjust_cfa_offset -8
    .cfi_restore \register
    .endr
    jmp [rax + 8]
    perigee_end_stub perigee_generated_leave

    perigee_start_stub perigee_generated_call_on_stack
    push rbp
    .cfi_adjust_cfa_offset 8
    .cfi_rel_offset rbp, 0
    mov rbp, rsp
    .cfi_def_cfa_register rbp
    mov rsp, rdx
    call rsi
    leave
    .cfi_def_cfa rsp, 8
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
