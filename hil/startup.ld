/* The memory of the simulated boards, for startup.c. The micro:bit has the least, and the MPS2 has it at the
 * same addresses. Without a BIOS, QEMU's RISC-V machine starts at the base of its RAM. */
ENTRY(reset)

SECTIONS
{
    . = DEFINED(riscv_start) ? 0x80000000 : 0;
    .text : { KEEP(*(.start)) *(.text* .rodata* .srodata*) }

    . = DEFINED(riscv_start) ? 0x80040000 : 0x20000000;
    stack_top = . + 16K;
    .data : { *(.data* .sdata*) }
    .bss : ALIGN(4) { zeroed_start = .; *(.bss* .sbss*) . = ALIGN(4); zeroed_end = .; }

    /DISCARD/ : { *(.ARM.ex* .eh_frame*) }
}

ASSERT(SIZEOF(.data) == 0, "startup.c does not copy initialised data")
