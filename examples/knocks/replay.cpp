/* Runs the unchanged sketch on the board of ../cortex-m, with simulated samples for its sensor. */
#include <stdint.h>

extern "C" {
#include "../cortex-m/board.h"
}

static const int16_t recorded[][3] = {
#include "replay.inc"
};
static unsigned at;

/* As much of Arduino's library as the sketch uses. */
enum { A0, A1, A2 };

static unsigned long micros() { return at * 5000UL; }

static int analogRead(uint8_t pin) { return recorded[at][pin]; }

static const struct {
    void begin(long) const {}
    void println(const char *text) const
    {
        board_print(text);
        board_print("\n");
    }
} Serial;

#include "door_monitor/door_monitor.ino"

int main()
{
    setup();
    for (; at < sizeof recorded / sizeof recorded[0]; at++) {
        loop();
    }
    return 0;
}
