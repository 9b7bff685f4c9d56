/* Calls a classifier on each input, and counts the answers that differ from its model's. */
#ifdef __AVR__
#include <avr/io.h>
#include <avr/pgmspace.h>
#else
#define PROGMEM
#endif
#include "inputs.h"

enum { COUNT = sizeof inputs / sizeof inputs[0] };

#ifdef __AVR__
static void send(char letter)
{
    loop_until_bit_is_set(UCSR0A, UDRE0);
    UDR0 = letter;
}

static void say(unsigned long number)
{
    if (number > 9) {
        say(number / 10);
    }
    send('0' + number % 10);
}

/* Prints "=WRONG CYCLES", timed by timer 1, then halts the simulator. */
int main(void)
{
    unsigned long wrong = 0, cycles = 0;
    UCSR0B = 1 << TXEN0;
    TCCR1B = 1 << CS10;
    for (int at = 0; at < COUNT; at++) {
        static input_t in;
        memcpy_P(&in, &inputs[at], sizeof in);
        const uint16_t start = TCNT1;
        const int answer = treegen_call(&in);
        cycles += (uint16_t)(TCNT1 - start);
        wrong += answer != answers[at];
    }
    send('=');
    say(wrong);
    send(' ');
    say(cycles);
    send('\n');
    SMCR = 1 << SE;
    __asm__("cli\nsleep");
}
#else
int main(void)
{
    int wrong = 0;
    for (int at = 0; at < COUNT; at++) {
        wrong += treegen_call(&inputs[at]) != answers[at];
    }
    return wrong;
}
#endif
