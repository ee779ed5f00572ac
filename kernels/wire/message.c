/* Any of the four messages: its size, the checks that they share, and the choice among them. */
#include "kernels/wire/formats.h"

static bool is_within(uint32_t value, uint32_t most) {
    return value >= 1 && value <= most;
}

/* The bytes that each detection adds to a message; 0 if `extras` is invalid. */
static size_t record_size(const bg_extras *extras) {
    const size_t box = bg_bbox_size(1) - bg_bbox_size(0);
    switch (extras->kind) {
    case BG_BOXES_ALONE:
        return box;
    case BG_MASKS:
        if (!is_within(extras->mask_width, BG_MAX_PROTOTYPE_SIDE) ||
            !is_within(extras->mask_height, BG_MAX_PROTOTYPE_SIDE))
            return 0;
        return box + (size_t)extras->mask_width * extras->mask_height;
    case BG_KEYPOINTS:
        if (!is_within(extras->keypoints, BG_MAX_KEYPOINTS))
            return 0;
        return box + (size_t)BG_POINT_RECORD * extras->keypoints;
    case BG_ROTATED:
        return BG_ROTATED_RECORD;
    }
    return 0;
}

static size_t header_size(const bg_extras *extras) {
    return extras->kind == BG_ROTATED ? BG_ROTATED_HEADER : bg_bbox_size(0);
}

size_t bg_message_size(const bg_extras *extras, uint32_t top_k) {
    const uint64_t record = extras ? record_size(extras) : 0;
    const uint64_t size = record ? header_size(extras) + record * top_k : 0;
    return size <= BG_MAX_MESSAGE_BYTES ? (size_t)size : 0;
}

static bg_status check_extras(const bg_extras *extras, bg_error *error) {
    if (!extras || record_size(extras) == 0)
        return BG_FAIL(error, BG_ERROR_ARGUMENT,
                       "a message has masks with sides of 1 to %d, or 1 to %d keypoints, or "
                       "rotated boxes, or boxes alone",
                       BG_MAX_PROTOTYPE_SIDE, BG_MAX_KEYPOINTS);
    return BG_OK;
}

static bool has_arrays(const bg_detections *d, bg_extra_kind kind) {
    if (!d || !d->scores || !d->classes)
        return false;
    if (kind == BG_ROTATED)
        return d->rotated;
    if (kind == BG_KEYPOINTS)
        return d->boxes && d->keypoints;
    return d->boxes && d->masks && d->masks->windows && (d->masks->pixels || !d->masks->capacity);
}

static bool overlaps_arrays(const bg_extras *extras, const bg_detections *d, const void *wire,
                            size_t size) {
    const size_t room = d->capacity;
    if (bg_overlap(wire, size, d, sizeof *d) ||
        bg_overlap(wire, size, d->scores, room * sizeof *d->scores) ||
        bg_overlap(wire, size, d->classes, room * sizeof *d->classes))
        return true;
    if (extras->kind == BG_ROTATED)
        return bg_overlap(wire, size, d->rotated, room * sizeof *d->rotated);
    if (bg_overlap(wire, size, d->boxes, room * sizeof *d->boxes))
        return true;
    if (extras->kind == BG_KEYPOINTS)
        return bg_overlap(wire, size, d->keypoints,
                          room * extras->keypoints * sizeof *d->keypoints);
    return bg_overlap(wire, size, d->masks, sizeof *d->masks) ||
           bg_overlap(wire, size, d->masks->windows, room * sizeof *d->masks->windows) ||
           bg_overlap(wire, size, d->masks->pixels, d->masks->capacity);
}

static bg_status check_buffers(const bg_extras *extras, const bg_detections *d, const void *wire,
                               size_t size, bg_error *error) {
    static const char *const needs[] = {[BG_MASKS] = "boxes and masks",
                                        [BG_KEYPOINTS] = "boxes and keypoints",
                                        [BG_ROTATED] = "rotated boxes"};
    if (!wire || !has_arrays(d, extras->kind))
        return BG_FAIL(error, BG_ERROR_ARGUMENT, "this message needs a buffer, scores, classes, %s",
                       needs[extras->kind]);
    if (overlaps_arrays(extras, d, wire, size))
        return BG_FAIL(error, BG_ERROR_BUFFER, "the message's buffer overlaps the detections");
    return BG_OK;
}

bg_status bg_message_publish(const bg_extras *extras, const bg_detections *detections,
                             uint32_t top_k, void *wire, size_t wire_size, bg_error *error) {
    if (extras && extras->kind == BG_BOXES_ALONE)
        return bg_bbox_publish(detections, top_k, wire, wire_size, error);
    bg_status status = check_extras(extras, error);
    if (status != BG_OK)
        return status;

    const size_t size = bg_message_size(extras, top_k);
    if (size == 0)
        return BG_FAIL(error, BG_ERROR_LIMIT,
                       "at top-K %u a message is past the limit of 256 MiB; lower top-K", top_k);
    if (wire_size < size)
        return BG_FAIL(error, BG_ERROR_BUFFER, "top-K %u needs a buffer of %zu bytes, not %zu",
                       top_k, size, wire_size);
    status = check_buffers(extras, detections, wire, size, error);
    if (status == BG_OK)
        status = bg_check_count(detections, top_k, error);
    if (status != BG_OK)
        return status;

    if (extras->kind == BG_MASKS)
        return bg_masks_publish(extras, detections, top_k, wire, error);
    if (extras->kind == BG_KEYPOINTS)
        return bg_keypoints_publish(extras, detections, top_k, wire, error);
    bg_rotated_publish(detections, top_k, wire);
    return BG_OK;
}

bg_status bg_message_parse(const bg_extras *extras, const void *wire, size_t wire_size,
                           bg_detections *detections, bg_error *error) {
    if (extras && extras->kind == BG_BOXES_ALONE)
        return bg_bbox_parse(wire, wire_size, detections, error);
    bg_status status = check_extras(extras, error);
    if (status == BG_OK)
        status = check_buffers(extras, detections, wire, wire_size, error);
    if (status != BG_OK)
        return status;

    const size_t header = header_size(extras), record = record_size(extras);
    if (wire_size > BG_MAX_MESSAGE_BYTES)
        return BG_FAIL(error, BG_ERROR_LIMIT, "the message is past the limit of 256 MiB");
    if (wire_size < header || (wire_size - header) % record != 0)
        return BG_FAIL(error, BG_ERROR_BUFFER, "this message has %zu + %zu * top_k bytes, not %zu",
                       header, record, wire_size);

    const uint32_t top_k = (uint32_t)((wire_size - header) / record);
    if (extras->kind == BG_ROTATED)
        return bg_rotated_parse(wire, top_k, detections, error);
    if (extras->kind == BG_KEYPOINTS)
        return bg_keypoints_parse(extras, wire, top_k, detections, error);
    return bg_masks_parse(extras, wire, top_k, detections, error);
}
