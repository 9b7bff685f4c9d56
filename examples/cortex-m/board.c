/* Start-up and printing through semihosting, which a debugger or QEMU serves. */
#include "board.h"

#include <stddef.h>
#include <stdint.h>

enum { SYS_WRITE0 = 0x04, SYS_EXIT = 0x18, APPLICATION_EXIT = 0x20026 };

int main(void);
extern char ram_start[], ram_end[], ram_values[]; /* from board.ld */

static void semihost(uintptr_t operation, uintptr_t argument)
{
    register uintptr_t r0 __asm__("r0") = operation;
    register uintptr_t r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xAB" : "+r"(r0) : "r"(r1) : "memory");
}

void board_print(const char *text)
{
    semihost(SYS_WRITE0, (uintptr_t)text);
}

void reset(void)
{
    const char *value = ram_values;
    for (volatile char *at = ram_start; at != ram_end; at++) {
        *at = *value++;
    }
    (void)main();
    semihost(SYS_EXIT, APPLICATION_EXIT);
}

/* GCC calls this to clear a struct, even in a freestanding program. */
void *memset(void *start, int byte, size_t size)
{
    for (volatile char *at = start; size > 0; size--) {
        *at++ = (char)byte;
    }
    return start;
}
