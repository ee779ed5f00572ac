/* Showing how a fixture was read, so that a person can check it. */
#ifndef BOXGATE_CHECK_READING_H
#define BOXGATE_CHECK_READING_H

#include "check/detections.h"

/* One line, such as "Read as yolov8: 80 classes, no background, sigmoid, letterbox to 640x640". */
char *reading_describe(const fixture *frames);

/* One HTML page, needing no other file, with each frame's `found` boxes over its photograph or over
 * a blank. A photograph is a JPEG or PNG with the frame's name, in the folder `pictures` or, if
 * that is NULL, beside the frame's file. */
char *reading_draw(const fixture *frames, const GPtrArray *found, const char *pictures,
                   GError **error);

#endif
