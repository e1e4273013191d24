/* Calls its argument with data in the frame register, and has no CFI to say so. */
    .text
    .globl call_from_assembly
    .type call_from_assembly, %function
call_from_assembly:
#ifdef __aarch64__
    stp x29, x30, [sp, #-16]!
    mov x29, #42
    blr x0
    ldp x29, x30, [sp], #16
#else
    push %rbp
    mov $42, %ebp
    call *%rdi
    pop %rbp
#endif
    ret
    .size call_from_assembly, .-call_from_assembly
    .section .note.GNU-stack, "", %progbits
