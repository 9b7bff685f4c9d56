// Watches a fan through an analog accelerometer such as the ADXL335, on A0 to A2.
// The model learned from simulated logs. Capture your own fan, and build it again.
#include "fan.h"

const bool CAPTURE = false;  // true prints a log for `treegen build`, in place of answers
const unsigned long PERIOD_US = 1000000UL / FAN_SAMPLE_RATE;

fan_window_t window = FAN_WINDOW_INIT;
unsigned long due;

// In mg, at 5 V full scale: 1.65 V at rest, and 330 mV for each g.
int16_t readAxis(uint8_t pin) {
  return (int16_t)((analogRead(pin) - 338L) * 148 / 10);
}

void setup() {
  pinMode(LED_BUILTIN, OUTPUT);
  Serial.begin(250000);
  if (CAPTURE) {
    Serial.println("time_us,ax,ay,az");
  }
  due = micros();
}

void loop() {
  if ((long)(micros() - due) < 0) {
    return;
  }
  fan_sample_t sample = FAN_SAMPLE_INIT;
  sample.ax = readAxis(A0);
  sample.ay = readAxis(A1);
  sample.az = readAxis(A2);

  fan_class_t answer;
  if (CAPTURE) {
    char line[40];
    snprintf(line, sizeof line, "%lu,%d,%d,%d", due, sample.ax, sample.ay, sample.az);
    Serial.println(line);
  } else if (fan_push(&window, &sample, &answer)) {
    // Naming the safe classes also lights the lamp when there is no answer.
    digitalWrite(LED_BUILTIN, answer != FAN_CLASS_HEALTHY && answer != FAN_CLASS_STOPPED);
    Serial.println(fan_class_name(answer));
  }
  due += PERIOD_US;
}
