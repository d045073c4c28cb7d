//! The stubs for x86-64. They follow System V, [on Windows too](crate::sys::convention).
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
    #[cfg(windows)]
    include_str!("x86_64_coff.s"),
    #[cfg(not(windows))]
    concat!(include_str!("elf.s"), include_str!("x86_64_elf.s")),
    r#"
    perigee_start_stub perigee_generated_enter
    .irp register, rbp, rbx, r12, r13, r14, r15
    perigee_push \register
    .endr
    push rcx
    perigee_frame_grew 8
    sub rsp, {frame}
    perigee_describe_frame {frame}+8, {frame}+8
    mov r14, rdi
    mov r15, rsi
    jmp rdx
    perigee_end_stub perigee_generated_enter

    perigee_start_stub perigee_generated_call
    perigee_describe_frame {frame}+16, {frame}+24
    push rax                            # Aligns the stack.
    perigee_frame_grew 8
    call rax
    perigee_after_call
    pop rcx
    perigee_frame_grew -8
    ret
    perigee_end_stub perigee_generated_call

    perigee_start_stub perigee_generated_delegate
    perigee_describe_frame {frame}+8, 8
    add rsp, {frame}                    # No value is live, and the delegate may recurse.
    perigee_frame_grew -{frame}
    call rax
    sub rsp, {frame}
    perigee_frame_grew {frame}
    mov r15, rdx
    jmp rax
    perigee_end_stub perigee_generated_delegate

    perigee_start_stub perigee_generated_exit
    perigee_describe_frame {frame}+8, {frame}+8+{saved}
    sub rsp, {saved}
    perigee_frame_grew {saved}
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
    perigee_frame_grew -{saved}
    mov r15, rax
    jmp perigee_generated_leave
    perigee_end_stub perigee_generated_exit

    perigee_start_stub perigee_generated_leave
    perigee_describe_frame {frame}+8, {frame}+8
    mov rdi, r14
    mov rsi, r15
    mov rax, [rsp + {frame}]
    add rsp, {frame} + 8
    perigee_frame_grew -{frame}-8
    .irp register, r15, r14, r13, r12, rbx, rbp
    perigee_pop \register
    .endr
    jmp [rax + 8]
    perigee_end_stub perigee_generated_leave

    .irp name, start_stub, end_stub, describe_frame, frame_grew, push, pop, after_call
    .purgem perigee_\name
    .endr
    .popsection
    "#,
    frame = const FRAME_BYTES,
    saved = const SAVED_REGISTERS * 8,
);
