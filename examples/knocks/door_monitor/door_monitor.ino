// Reports each knock and slam of a door, through an ADXL335 accelerometer on A0 to A2.
// The model learned from simulated logs. Capture your own door, and build it again.
#include "door.h"

const unsigned long PERIOD_US = 1000000UL / DOOR_SAMPLE_RATE;

door_window_t window = DOOR_WINDOW_INIT;
unsigned long due;

void setup() {
  Serial.begin(250000);
  due = micros();
}

void loop() {
  if ((long)(micros() - due) < 0) {
    return;
  }
  due += PERIOD_US;
  door_sample_t sample = DOOR_SAMPLE_INIT;
  sample.ax = analogRead(A0);
  sample.ay = analogRead(A1);
  sample.az = analogRead(A2);

  door_class_t answer;
  if (door_push(&window, &sample, &answer)) {
    if (answer == DOOR_CLASS_KNOCK || answer == DOOR_CLASS_SLAM) {
      Serial.println(door_class_name(answer));  // once for each event
    }
  }
}
