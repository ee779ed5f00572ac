#include "kernels/wire/formats.h"

#include <string.h>

typedef struct {
    uint32_t x, y;
    float visibility;
} record;

_Static_assert(sizeof(record) == BG_POINT_RECORD && sizeof(bg_keypoint) == BG_POINT_RECORD,
               "a point and its record have their fields in the same places");

typedef float floats __attribute__((vector_size(16)));
typedef int32_t words __attribute__((vector_size(16)));

/* Each lane's nearest pixel. A provider's points may be anywhere: below 0 gives 0, and NaN or a
 * point past every image gives the first pixel that no image has. */
static words nearest_pixels(floats places) {
    const floats outside = (floats){0} + (BG_MAX_IMAGE_SIDE + 1);
    const words inside = places < outside;
    const words limited = ((words)places & inside & (places > 0)) | ((words)outside & ~inside);
    return __builtin_convertvector((floats)limited + 0.5f, words);
}

/* Four points are three vectors. */
static void publish_four(const void *points, uint8_t *wire) {
    static const words is_place[3] = {{-1, -1, 0, -1}, {-1, 0, -1, -1}, {0, -1, -1, 0}};
#pragma GCC unroll 3
    for (size_t i = 0; i < 3; i++) {
        floats fields;
        memcpy(&fields, (const uint8_t *)points + i * sizeof fields, sizeof fields);
        const words sent = (nearest_pixels(fields) & is_place[i]) | ((words)fields & ~is_place[i]);
        memcpy(wire + i * sizeof sent, &sent, sizeof sent);
    }
}

bg_status bg_keypoints_publish(const bg_extras *extras, const bg_detections *from, uint32_t top_k,
                               uint8_t *wire, bg_error *error) {
    bg_status status = bg_bbox_publish(from, top_k, wire, bg_bbox_size(top_k), error);
    if (status != BG_OK)
        return status;

    wire += bg_bbox_size(top_k);
    const size_t count = (size_t)from->count * extras->keypoints, whole = count / 4 * 4;
    for (size_t i = 0; i < whole; i += 4)
        publish_four(from->keypoints + i, wire + i * sizeof(record));

    uint8_t last[4 * sizeof(record)] = {0};
    memcpy(last, from->keypoints + whole, (count - whole) * sizeof(record));
    publish_four(last, last);
    memcpy(wire + whole * sizeof(record), last, (count - whole) * sizeof(record));

    memset(wire + count * sizeof(record), 0,
           ((size_t)top_k * extras->keypoints - count) * sizeof(record));
    return BG_OK;
}

bg_status bg_keypoints_parse(const bg_extras *extras, const uint8_t *wire, uint32_t top_k,
                             bg_detections *to, bg_error *error) {
    bg_status status = bg_bbox_parse(wire, bg_bbox_size(top_k), to, error);
    if (status != BG_OK)
        return status;

    wire += bg_bbox_size(top_k);
    for (size_t i = 0; i < (size_t)to->count * extras->keypoints; i++) {
        record point;
        memcpy(&point, wire + i * sizeof point, sizeof point);
        to->keypoints[i] = (bg_keypoint){(float)point.x, (float)point.y, point.visibility};
    }
    return BG_OK;
}
