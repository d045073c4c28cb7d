// The macros by which the stubs describe themselves on Windows. A function has one frame there, so each
// stub describes the one that it has during its call.

.pushsection .text

.macro perigee_start_stub name
.p2align 4
.globl \name
.def \name; .scl 2; .type 32; .endef
\name:
.seh_proc \name
.endm

.macro perigee_end_stub name
.seh_endproc
.endm

// The frame has six saved registers, and so many bytes below them.
.macro perigee_describe_frame now, at_call
.irp register, rbp, rbx, r12, r13, r14, r15
.seh_pushreg \register
.endr
.seh_stackalloc \at_call
.seh_endprologue
.endm

.macro perigee_frame_grew bytes
.endm

.macro perigee_push register
push \register
.endm

.macro perigee_pop register
pop \register
.endm

// The unwinder must not find an epilogue at a return address, or it would ignore the description.
.macro perigee_after_call
nop
.endm
