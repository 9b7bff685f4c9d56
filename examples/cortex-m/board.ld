/* The nRF51 of a BBC micro:bit, which QEMU simulates. */
MEMORY {
    flash (rx) : ORIGIN = 0x00000000, LENGTH = 256K
    ram (rw) : ORIGIN = 0x20000000, LENGTH = 16K
}
ENTRY(reset)
SECTIONS {
    .text : {
        LONG(ORIGIN(ram) + LENGTH(ram)) /* the vector table: the stack, then where to start */
        LONG(reset | 1)
        *(.text*)
        *(.rodata*)
    } > flash
    /* Variables that start as zero are stored like the others, so one loop sets them all up. */
    .ram : { ram_start = .; *(.data*) *(.bss*) ram_end = .; } > ram AT > flash
    ram_values = LOADADDR(.ram);
}
