// The macros by which the stubs describe themselves in ELF, where each instruction has its own rule.

.pushsection .text.perigee_generated, "ax", @progbits

.macro perigee_start_stub name
.p2align 4
.globl \name
.hidden \name
.type \name, @function
\name:
.cfi_startproc
.endm

.macro perigee_end_stub name
.cfi_endproc
.size \name, . - \name
.endm
