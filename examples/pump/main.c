/* Classifies one reading: pump TEMPERATURE VIBRATION CURRENT PRESSURE VALVE_OPEN
 * "nan" is a float that was not read, and "?" a pressure that was not. */
#include <stdio.h>
#include <stdlib.h>

#include "pump.h"

int main(int argc, char **argv)
{
    if (argc != 6) {
        fputs("usage: pump TEMPERATURE VIBRATION CURRENT PRESSURE VALVE_OPEN\n", stderr);
        return 2;
    }
    pump_input_t in = PUMP_INPUT_INIT;
    in.temperature = strtof(argv[1], NULL);
    in.vibration = strtof(argv[2], NULL);
    in.current = (int16_t)atoi(argv[3]);
    in.pressure = argv[4][0] == '?' ? PUMP_PRESSURE_MISSING : (int16_t)atoi(argv[4]);
    in.valve_open = atoi(argv[5]) != 0;

    const pump_class_t state = pump_predict(&in);
    puts(state == PUMP_UNKNOWN ? "no answer: check the sensors" : pump_class_name(state));
    return state == PUMP_CLASS_NORMAL ? 0 : 1;
}
