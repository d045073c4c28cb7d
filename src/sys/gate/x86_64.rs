//! The gate on x86-64: a landing point is the stack pointer above the callee-saved registers.
//!
//! This is `global_asm!` because a naked function cannot be weak. The CFI lets debuggers,
//! profilers and a host's exceptions pass through.

core::arch::global_asm!(
    r#"
    .pushsection .text.perigee_gate, "ax", @progbits
    .weak __asan_handle_no_return

    .p2align 4
    .weak perigee_gate_enter
    .hidden perigee_gate_enter
    .type perigee_gate_enter, @function
perigee_gate_enter:
    .cfi_startproc
    .irp register, rbp, rbx, r12, r13, r14, r15
    push \register
    .cfi_adjust_cfa_offset 8
    .cfi_rel_offset \register, 0
    .endr
    push rax                            # Aligns the stack.
    .cfi_adjust_cfa_offset 8
    mov [rdx], rsp
    call rsi
    mov eax, {returned}
.Lperigee_gate_leave:
    pop rcx
    .cfi_adjust_cfa_offset -8
    .irp register, r15, r14, r13, r12, rbx, rbp
    pop \register
    .cfi_adjust_cfa_offset -8
    .cfi_restore \register
    .endr
    ret
    .cfi_endproc
    .size perigee_gate_enter, . - perigee_gate_enter

    .weak perigee_gate_jump
    .hidden perigee_gate_jump
    .type perigee_gate_jump, @function
perigee_gate_jump:
    .cfi_startproc
    # AddressSanitizer, when loaded, must unpoison the frames that are about to be discarded.
    mov rax, [rip + __asan_handle_no_return@GOTPCREL]
    test rax, rax
    jz .Lperigee_gate_land
    push rdi
    .cfi_adjust_cfa_offset 8
    call rax
    pop rdi
    .cfi_adjust_cfa_offset -8
.Lperigee_gate_land:
    mov eax, {jumped}
    mov rsp, [rdi]
    jmp .Lperigee_gate_leave
    .cfi_endproc
    .size perigee_gate_jump, . - perigee_gate_jump
    .popsection
    "#,
    returned = const super::Passage::Returned as u32,
    jumped = const super::Passage::Jumped as u32,
);
