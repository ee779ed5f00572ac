/* The messages that carry detections. Each is little-endian, has room for K = top_k detections,
 * and has zeros in every byte that it does not use.
 *
 *   BBOX       4 + 24K bytes: a uint32 count, then for each box int32 x, y, w, h, a float32 score
 *              and an int32 class.
 *   Masks      BBOX, then K planes of the prototype's size, row by row, with 255 inside a mask.
 *   Keypoints  BBOX, then for each point of K detections uint32 x and y, in rounded source pixels,
 *              and a float32 visibility.
 *   Rotated    32 + 32K bytes: uint32 0x3156424F; uint16 1 and 32; uint32 size, count, K, 32, 32
 *              and 0. Then for each box float32 cx, cy, w, h, angle and score, an int32 class and
 *              a uint32 0. */
#ifndef BOXGATE_WIRE_H
#define BOXGATE_WIRE_H

#include <boxgate/decode.h>

#ifdef __cplusplus
extern "C" {
#endif

#define BG_MAX_MESSAGE_BYTES ((size_t)256 << 20)

BG_API size_t bg_bbox_size(uint32_t top_k);

/* Writes bg_bbox_size(top_k) bytes. Refuses a short buffer, one that overlaps the detections, and a
 * count above top_k or the capacity; `wire` is then left untouched. */
BG_API bg_status bg_bbox_publish(const bg_detections *detections, uint32_t top_k, void *wire,
                                 size_t wire_size, bg_error *error);

/* Reads one whole message into `boxes`, `scores`, `classes` and `count`. Refuses a size that is not
 * 4 + 24 * n, and a count above n or the capacity; `detections` is then left untouched. */
BG_API bg_status bg_bbox_parse(const void *wire, size_t wire_size, bg_detections *detections,
                               bg_error *error);

/* The next three are the same for any of the four messages, which `extras` chooses. */

/* 0 if `extras` is invalid, or the message would be past BG_MAX_MESSAGE_BYTES. */
BG_API size_t bg_message_size(const bg_extras *extras, uint32_t top_k);

/* Masks must be at the prototype's size. */
BG_API bg_status bg_message_publish(const bg_extras *extras, const bg_detections *detections,
                                    uint32_t top_k, void *wire, size_t wire_size, bg_error *error);

/* Each mask gets the smallest window that holds it. If `pixels` has too little room, only the
 * masks' `size` is set. A rotated message has no upright boxes, so it leaves `boxes` alone. */
BG_API bg_status bg_message_parse(const bg_extras *extras, const void *wire, size_t wire_size,
                                  bg_detections *detections, bg_error *error);

#ifdef __cplusplus
}
#endif
#endif
