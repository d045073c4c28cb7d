// How the frame of generated code is described in ELF. The macros are those of `x86_64_coff.s`.

.macro perigee_describe_frame now, at_call
.cfi_def_cfa rsp, 56 + \now
.cfi_offset rbp, -16
.cfi_offset rbx, -24
.cfi_offset r12, -32
.cfi_offset r13, -40
.cfi_offset r14, -48
.cfi_offset r15, -56
.endm

.macro perigee_frame_grew bytes
.cfi_adjust_cfa_offset \bytes
.endm

.macro perigee_push register
push \register
.cfi_adjust_cfa_offset 8
.cfi_rel_offset \register, 0
.endm

.macro perigee_pop register
pop \register
.cfi_adjust_cfa_offset -8
.cfi_restore \register
.endm

.macro perigee_after_call
.endm

// Only these systems let a stack be switched.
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
