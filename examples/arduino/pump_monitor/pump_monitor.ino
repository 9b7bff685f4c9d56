// Runs a pump only while its readings are classified as normal.
#include "pump.h"

const uint8_t VALVE_SWITCH = 2;
const uint8_t PUMP_RELAY = 3;

// A 4-20 mA sensor across 250 ohms gives 1 to 5 V, so much less means a broken wire.
float readSensor(uint8_t pin, float fullScale) {
  const int counts = analogRead(pin);
  return counts < 180 ? NAN : (counts - 205) * fullScale / 818;
}

void setup() {
  pinMode(VALVE_SWITCH, INPUT_PULLUP);
  pinMode(PUMP_RELAY, OUTPUT);
  Serial.begin(9600);
  digitalWrite(PUMP_RELAY, HIGH);
  delay(5000);  // the model knows a running pump only
}

void loop() {
  pump_input_t in = PUMP_INPUT_INIT;
#if PUMP_USES_TEMPERATURE
  in.temperature = readSensor(A0, 100);
#endif
#if PUMP_USES_VIBRATION
  in.vibration = readSensor(A1, 20);
#endif
  const float pressure = readSensor(A2, 1000);
  in.pressure = isnan(pressure) ? PUMP_PRESSURE_MISSING : (int16_t)pressure;
  in.current = (int16_t)(analogRead(A3) * 2);
  in.valve_open = digitalRead(VALVE_SWITCH) == LOW;

  // Comparing with the one safe class also stops the pump when there is no answer.
  const pump_class_t state = pump_predict(&in);
  if (state != PUMP_CLASS_NORMAL) {
    digitalWrite(PUMP_RELAY, LOW);
    Serial.println(state == PUMP_UNKNOWN ? "check the sensors" : pump_class_name(state));
    for (;;) {}  // until someone presses reset
  }
  delay(1000);
}
