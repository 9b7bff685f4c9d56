/* The nRF51 of a BBC micro:bit, which QEMU simulates. This program has no static RAM to set up. */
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
    .ram : { *(.data*) *(.bss*) } > ram
    ASSERT(SIZEOF(.ram) == 0, "board.c does not initialise static RAM")
}
