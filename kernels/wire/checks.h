/* What the messages check of a caller's buffers. */
#ifndef BOXGATE_KERNELS_WIRE_CHECKS_H
#define BOXGATE_KERNELS_WIRE_CHECKS_H

#include "kernels/fail.h"

#include <boxgate/wire.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "fields are copied as they lie");

static inline bool bg_overlap(const void *a, size_t a_size, const void *b, size_t b_size) {
    return (uintptr_t)a < (uintptr_t)b + b_size && (uintptr_t)b < (uintptr_t)a + a_size;
}

static inline bg_status bg_check_count(const bg_detections *d, uint32_t top_k, bg_error *error) {
    if (d->count > top_k || d->count > d->capacity)
        return BG_FAIL(error, BG_ERROR_ARGUMENT, "%u detections exceed top-K %u or capacity %u",
                       d->count, top_k, d->capacity);
    return BG_OK;
}

static inline bg_status bg_check_room(const bg_detections *d, uint32_t count, bg_error *error) {
    if (count > d->capacity)
        return BG_FAIL(error, BG_ERROR_BUFFER, "the message has %u boxes, with room for only %u",
                       count, d->capacity);
    return BG_OK;
}

static inline bg_status bg_refuse_pixels(const bg_masks *masks, bg_error *error) {
    return BG_FAIL(error, BG_ERROR_BUFFER, "the masks need %zu bytes, with room for only %zu",
                   masks->size, masks->capacity);
}

/* Whether a window lies inside the grid, and its bytes inside the pixels. */
static inline bool bg_window_fits(const bg_masks *masks, const bg_mask_window *window) {
    return (uint64_t)window->x + window->width <= masks->width &&
           (uint64_t)window->y + window->height <= masks->height &&
           window->offset <= masks->capacity &&
           (uint64_t)window->width * window->height <= masks->capacity - window->offset;
}

#endif
