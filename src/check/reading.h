/* Showing how a fixture was read, so that a person can check it. */
#ifndef BOXGATE_CHECK_READING_H
#define BOXGATE_CHECK_READING_H

#include "check/detections.h"

/* One line, such as "Read as yolov8: 80 classes, no background, sigmoid, letterbox to 640x640". */
char *reading_describe(const fixture *frames);

#endif
