// objc_msgSend keeps every argument register, finds the method and jumps to it. A message to nil gives zero.
#if defined(__x86_64__)
asm(R"(
    .pushsection .text
    .globl objc_msgSend
    .type objc_msgSend, @function
objc_msgSend:
    .cfi_startproc
    test %rdi, %rdi
    jz 1f
    sub $184, %rsp
    .cfi_adjust_cfa_offset 184
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    movaps %xmm\n, 16 * \n(%rsp)
    .endr
    .set .Lslot, 128
    .irp r, rdi, rsi, rdx, rcx, r8, r9, rax
    mov %\r, .Lslot(%rsp)
    .set .Lslot, .Lslot + 8
    .endr
    call planish_find_implementation
    mov %rax, %r11
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    movaps 16 * \n(%rsp), %xmm\n
    .endr
    .set .Lslot, 128
    .irp r, rdi, rsi, rdx, rcx, r8, r9, rax
    mov .Lslot(%rsp), %\r
    .set .Lslot, .Lslot + 8
    .endr
    add $184, %rsp
    .cfi_adjust_cfa_offset -184
    jmp *%r11
1:  xor %eax, %eax
    xor %edx, %edx
    xorps %xmm0, %xmm0
    xorps %xmm1, %xmm1
    ret
    .cfi_endproc
    .size objc_msgSend, . - objc_msgSend
    .popsection
)");
#elif defined(__aarch64__)
asm(R"(
    .pushsection .text
    .globl objc_msgSend
    .type objc_msgSend, %function
    .balign 4
objc_msgSend:
    cbz x0, 1f
    stp x29, x30, [sp, #-160]!
    mov x29, sp
    stp x0, x1, [sp, #16]
    stp x2, x3, [sp, #32]
    stp x4, x5, [sp, #48]
    stp x6, x7, [sp, #64]
    str x8, [sp, #80]
    stp d0, d1, [sp, #96]
    stp d2, d3, [sp, #112]
    stp d4, d5, [sp, #128]
    stp d6, d7, [sp, #144]
    bl planish_find_implementation
    mov x16, x0
    ldp x0, x1, [sp, #16]
    ldp x2, x3, [sp, #32]
    ldp x4, x5, [sp, #48]
    ldp x6, x7, [sp, #64]
    ldr x8, [sp, #80]
    ldp d0, d1, [sp, #96]
    ldp d2, d3, [sp, #112]
    ldp d4, d5, [sp, #128]
    ldp d6, d7, [sp, #144]
    ldp x29, x30, [sp], #160
    br x16
1:  mov x1, #0
    movi d0, #0
    movi d1, #0
    ret
    .size objc_msgSend, . - objc_msgSend
    .popsection
)");
#else
#error The Metal simulator needs x86-64 or AArch64.
#endif
