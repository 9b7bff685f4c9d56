/* Replays simulated samples through the classifier, on the board of ../cortex-m. */
#include "../cortex-m/board.h"
#include "fan_monitor/fan.h"

static const int16_t recorded[][3] = {
#include "replay.inc"
};

int main(void)
{
    fan_window_t window = FAN_WINDOW_INIT;
    for (unsigned at = 0; at < sizeof recorded / sizeof recorded[0]; at++) {
        fan_sample_t sample = FAN_SAMPLE_INIT;
        fan_class_t answer;
        sample.ax = recorded[at][0];
        sample.ay = recorded[at][1];
        sample.az = recorded[at][2];
        if (fan_push(&window, &sample, &answer)) {
            board_print(fan_class_name(answer));
            board_print("\n");
        }
    }
    return 0;
}
