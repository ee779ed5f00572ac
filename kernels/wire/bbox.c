#include "kernels/wire/checks.h"

#include <string.h>

enum { HEADER = 4, RECORD = 24, SCORE_AT = 16, CLASS_AT = 20 };

size_t bg_bbox_size(uint32_t top_k) {
    return HEADER + (size_t)RECORD * top_k;
}

static bg_status check_buffers(const bg_detections *d, const void *wire, size_t size,
                               bg_error *error) {
    if (!d || !d->boxes || !d->scores || !d->classes || !wire)
        return BG_FAIL(error, BG_ERROR_ARGUMENT, "BBOX needs a buffer, boxes, scores and classes");
    if (bg_overlap(wire, size, d, sizeof *d) ||
        bg_overlap(wire, size, d->boxes, d->capacity * sizeof *d->boxes) ||
        bg_overlap(wire, size, d->scores, d->capacity * sizeof *d->scores) ||
        bg_overlap(wire, size, d->classes, d->capacity * sizeof *d->classes))
        return BG_FAIL(error, BG_ERROR_BUFFER, "the BBOX buffer overlaps the detections");
    return BG_OK;
}

bg_status bg_bbox_publish(const bg_detections *detections, uint32_t top_k, void *wire,
                          size_t wire_size, bg_error *error) {
    size_t size = bg_bbox_size(top_k);
    if (wire_size < size)
        return BG_FAIL(error, BG_ERROR_BUFFER, "top-K %u needs a BBOX buffer of %zu bytes, not %zu",
                       top_k, size, wire_size);
    bg_status status = check_buffers(detections, wire, size, error);
    if (status == BG_OK)
        status = bg_check_count(detections, top_k, error);
    if (status != BG_OK)
        return status;

    const bg_detections from = *detections;
    memcpy(wire, &from.count, HEADER);
    uint8_t *record = (uint8_t *)wire + HEADER;
    for (uint32_t i = 0; i < from.count; i++, record += RECORD) {
        memcpy(record, &from.boxes[i], sizeof(bg_box));
        memcpy(record + SCORE_AT, &from.scores[i], sizeof(float));
        memcpy(record + CLASS_AT, &from.classes[i], sizeof(int32_t));
    }
    memset(record, 0, (size_t)RECORD * (top_k - from.count));
    return BG_OK;
}

bg_status bg_bbox_parse(const void *wire, size_t wire_size, bg_detections *detections,
                        bg_error *error) {
    bg_status status = check_buffers(detections, wire, wire_size, error);
    if (status != BG_OK)
        return status;
    if (wire_size < HEADER || (wire_size - HEADER) % RECORD != 0)
        return BG_FAIL(error, BG_ERROR_BUFFER, "a BBOX message has 4 + 24 * top_k bytes, not %zu",
                       wire_size);
    uint32_t count;
    memcpy(&count, wire, HEADER);
    if (bg_bbox_size(count) > wire_size)
        return BG_FAIL(error, BG_ERROR_BUFFER, "a BBOX message of %zu bytes claims %u boxes",
                       wire_size, count);
    status = bg_check_room(detections, count, error);
    if (status != BG_OK)
        return status;

    const uint8_t *record = (const uint8_t *)wire + HEADER;
    for (uint32_t i = 0; i < count; i++, record += RECORD) {
        memcpy(&detections->boxes[i], record, sizeof(bg_box));
        memcpy(&detections->scores[i], record + SCORE_AT, sizeof(float));
        memcpy(&detections->classes[i], record + CLASS_AT, sizeof(int32_t));
    }
    detections->count = count;
    return BG_OK;
}
