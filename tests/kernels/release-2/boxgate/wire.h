/* The BBOX wire format. Little-endian and exactly 4 + 24 * top_k bytes: a uint32 count, then for
 * each box int32 x, y, w, h, a float32 score and an int32 class, then zeros. */
#ifndef BOXGATE_WIRE_H
#define BOXGATE_WIRE_H

#include <boxgate/decode.h>

#ifdef __cplusplus
extern "C" {
#endif

BG_API size_t bg_bbox_size(uint32_t top_k);

/* Writes bg_bbox_size(top_k) bytes. Refuses a short buffer, one that overlaps the detections, and a
 * count above top_k or the capacity; `wire` is then left untouched. */
BG_API bg_status bg_bbox_publish(const bg_detections *detections, uint32_t top_k, void *wire,
                                 size_t wire_size, bg_error *error);

/* Reads one whole message into `boxes`, `scores`, `classes` and `count`. Refuses a size that is not
 * 4 + 24 * n, and a count above n or the capacity; `detections` is then left untouched. */
BG_API bg_status bg_bbox_parse(const void *wire, size_t wire_size, bg_detections *detections,
                               bg_error *error);

#ifdef __cplusplus
}
#endif
#endif
