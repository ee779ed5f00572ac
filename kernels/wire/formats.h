/* The messages other than BBOX. bg_message_publish() and bg_message_parse() have checked that the
 * message has the size for `top_k`, and that the detections' arrays exist and lie outside it. */
#ifndef BOXGATE_KERNELS_WIRE_FORMATS_H
#define BOXGATE_KERNELS_WIRE_FORMATS_H

#include "kernels/wire/checks.h"

enum { BG_ROTATED_HEADER = 32, BG_ROTATED_RECORD = 32, BG_POINT_RECORD = 12 };

bg_status bg_masks_publish(const bg_extras *extras, const bg_detections *from, uint32_t top_k,
                           uint8_t *wire, bg_error *error);
bg_status bg_masks_parse(const bg_extras *extras, const uint8_t *wire, uint32_t top_k,
                         bg_detections *to, bg_error *error);

bg_status bg_keypoints_publish(const bg_extras *extras, const bg_detections *from, uint32_t top_k,
                               uint8_t *wire, bg_error *error);
bg_status bg_keypoints_parse(const bg_extras *extras, const uint8_t *wire, uint32_t top_k,
                             bg_detections *to, bg_error *error);

void bg_rotated_publish(const bg_detections *from, uint32_t top_k, uint8_t *wire);
bg_status bg_rotated_parse(const uint8_t *wire, uint32_t top_k, bg_detections *to, bg_error *error);

#endif
