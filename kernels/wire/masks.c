#include "kernels/wire/formats.h"

#include "kernels/numeric.h"

/* Copies `size` bytes, at most a vector's, with 255 for each that is not 0. */
BG_INLINE void copy_piece(uint8_t *to, const uint8_t *from, size_t size) {
    int8_t __attribute__((vector_size(16))) bytes = {0};
    memcpy(&bytes, from, size);
    bytes = bytes != 0;
    memcpy(to, &bytes, size);
}

/* The last piece of a row overlaps the one before it. */
BG_INLINE void copy_rows(uint8_t *to, size_t stride, const uint8_t *from, bg_mask_window window,
                         size_t piece) {
    const size_t last = window.width - piece;
    for (uint32_t y = 0; y < window.height; y++, to += stride, from += window.width) {
        for (size_t x = 0; x < last; x += piece)
            copy_piece(to + x, from + x, piece);
        copy_piece(to + last, from + last, piece);
    }
}

static void publish_window(const bg_masks *masks, bg_mask_window window, uint8_t *plane) {
    if (window.width == 0 || window.height == 0)
        return;

    uint8_t *to = plane + (size_t)window.y * masks->width + window.x;
    const uint8_t *from = masks->pixels + window.offset;
    if (window.width >= 16)
        copy_rows(to, masks->width, from, window, 16);
    else if (window.width >= 4)
        copy_rows(to, masks->width, from, window, 4);
    else
        copy_rows(to, masks->width, from, window, 1);
}

static bg_status check_masks(const bg_extras *extras, const bg_detections *from, bg_error *error) {
    const bg_masks *masks = from->masks;
    if (masks->grid != BG_AT_PROTOTYPE || masks->width != extras->mask_width ||
        masks->height != extras->mask_height)
        return BG_FAIL(error, BG_ERROR_ARGUMENT, "a message has masks at the prototype's %ux%u",
                       extras->mask_width, extras->mask_height);

    for (uint32_t i = 0; i < from->count; i++)
        if (!bg_window_fits(masks, &masks->windows[i]))
            return BG_FAIL(error, BG_ERROR_BUFFER,
                           "detection %u has no mask, or one whose window leaves the prototype or "
                           "the pixels",
                           i);
    return BG_OK;
}

bg_status bg_masks_publish(const bg_extras *extras, const bg_detections *from, uint32_t top_k,
                           uint8_t *wire, bg_error *error) {
    bg_status status = check_masks(extras, from, error);
    if (status == BG_OK)
        status = bg_bbox_publish(from, top_k, wire, bg_bbox_size(top_k), error);
    if (status != BG_OK)
        return status;

    /* A plane that has just been zeroed is still in the nearest cache. */
    const size_t cells = (size_t)extras->mask_width * extras->mask_height;
    uint8_t *plane = wire + bg_bbox_size(top_k);
    for (uint32_t i = 0; i < from->count; i++, plane += cells) {
        memset(plane, 0, cells);
        publish_window(from->masks, from->masks->windows[i], plane);
    }
    memset(plane, 0, cells * (top_k - from->count));
    return BG_OK;
}

/* The smallest window that holds all of a plane's mask. */
static bg_mask_window window_of(const bg_extras *extras, const uint8_t *plane) {
    uint32_t left = extras->mask_width, right = 0, top = extras->mask_height, bottom = 0;
    for (uint32_t y = 0; y < extras->mask_height; y++)
        for (uint32_t x = 0; x < extras->mask_width; x++)
            if (*plane++) {
                left = BG_MIN(left, x);
                right = BG_MAX(right, x + 1);
                top = BG_MIN(top, y);
                bottom = y + 1;
            }
    return right ? (bg_mask_window){left, top, right - left, bottom - top, 0} : (bg_mask_window){0};
}

static void parse_window(const bg_extras *extras, const uint8_t *plane, bg_masks *masks,
                         uint32_t index) {
    bg_mask_window *window = &masks->windows[index];
    *window = window_of(extras, plane);
    window->offset = masks->size;
    for (size_t y = window->y; y < window->y + window->height; y++)
        for (size_t x = window->x; x < window->x + window->width; x++)
            masks->pixels[masks->size++] = plane[y * extras->mask_width + x] != 0;
}

bg_status bg_masks_parse(const bg_extras *extras, const uint8_t *wire, uint32_t top_k,
                         bg_detections *to, bg_error *error) {
    const size_t cells = (size_t)extras->mask_width * extras->mask_height;
    const uint8_t *planes = wire + bg_bbox_size(top_k);
    bg_masks *masks = to->masks;
    uint32_t count;
    memcpy(&count, wire, sizeof count);

    size_t size = 0;
    for (uint32_t i = 0; count <= top_k && i < count; i++) {
        const bg_mask_window window = window_of(extras, planes + i * cells);
        size += (size_t)window.width * window.height;
    }
    if (size > masks->capacity) {
        masks->size = size;
        return bg_refuse_pixels(masks, error);
    }
    bg_status status = bg_bbox_parse(wire, bg_bbox_size(top_k), to, error);
    if (status != BG_OK)
        return status;

    masks->grid = BG_AT_PROTOTYPE;
    masks->width = extras->mask_width;
    masks->height = extras->mask_height;
    masks->size = 0;
    for (uint32_t i = 0; i < count; i++)
        parse_window(extras, planes + i * cells, masks, i);
    return BG_OK;
}
