#include "check/extras.h"

#include "base/error.h"
#include "check/masks.h"

#include <math.h>

enum { CELLS_A_PIXEL = 4 };

/* For rough agreement: the share of a box's longer side by which a point may be off, and the least
 * overlap of two masks. */
#define MOST_POINT_GAP 0.02
#define MOST_VISIBILITY_GAP 0.05
#define LEAST_MASK_OVERLAP 0.7

const char *extras_name(bg_extra_kind kind) {
    static const char *const names[] = {"boxes alone", "masks", "keypoints", "rotated boxes"};
    return names[kind];
}

/* As the message has it. */
static double sent_pixel(float place) {
    return place < 0 ? 0 : floorf(place + 0.5f);
}

/* The first keypoint that is out of place, or -1. */
static int first_stray(const bg_detections *found, guint i, const bg_detections *right, guint j,
                       double pixels, double score) {
    const bg_keypoint *own = detections_points(found, i), *wanted = detections_points(right, j);
    for (guint p = 0; p < detections_extras(right)->keypoints; p++)
        if (!(fabs(sent_pixel(own[p].x) - sent_pixel(wanted[p].x)) <= pixels &&
              fabs(sent_pixel(own[p].y) - sent_pixel(wanted[p].y)) <= pixels &&
              fabs((double)own[p].visibility - wanted[p].visibility) <= score))
            return (int)p;
    return -1;
}

/* A rectangle has several descriptions, such as one with its sides swapped and a quarter turn more.
 * Its corners are the same in all, but for which comes first. */
static gboolean has_corners_of(bg_rotated_box box, bg_rotated_box wanted, double pixels) {
    for (guint shift = 0; shift < 4; shift++) {
        guint near = 0;
        for (guint c = 0; c < 4; c++) {
            const point own = rotated_corner(box, c + shift), other = rotated_corner(wanted, c);
            near += fabs(own.x - other.x) <= pixels && fabs(own.y - other.y) <= pixels;
        }
        if (near == 4)
            return TRUE;
    }
    return FALSE;
}

typedef struct {
    gsize found, right, differing;
} mask_areas;

static mask_areas areas_of(const bg_detections *found, guint i, const bg_detections *right,
                           guint j) {
    const gsize own = mask_area(found->masks, i), wanted = mask_area(right->masks, j);
    return (mask_areas){own, wanted,
                        own + wanted - 2 * mask_shared_area(found->masks, i, right->masks, j)};
}

gboolean extras_match(const bg_detections *found, guint i, const bg_detections *right, guint j,
                      double pixels, double score) {
    if (right->keypoints)
        return first_stray(found, i, right, j, pixels, score) < 0;
    if (right->rotated)
        return has_corners_of(found->rotated[i], right->rotated[j], pixels);
    if (!right->masks)
        return TRUE;

    const mask_areas areas = areas_of(found, i, right, j);
    return (double)areas.differing <= CELLS_A_PIXEL * pixels && areas.differing <= areas.right / 10;
}

gboolean extras_agree(const bg_detections *found, guint i, const bg_detections *right, guint j) {
    if (!right->masks) {
        const double pixels = 2 + MOST_POINT_GAP * MAX(right->boxes[j].w, right->boxes[j].h);
        return extras_match(found, i, right, j, pixels, MOST_VISIBILITY_GAP);
    }

    const mask_areas areas = areas_of(found, i, right, j);
    const gsize either = (areas.found + areas.right + areas.differing) / 2;
    return (double)areas.differing <= (1 - LEAST_MASK_OVERLAP) * (double)either;
}

static char *describe_rotated(bg_rotated_box box) {
    return g_strdup_printf("%.1fx%.1f around %.1f,%.1f at %.3f radians", (double)box.w,
                           (double)box.h, (double)box.cx, (double)box.cy, (double)box.angle);
}

char *extras_difference(const bg_detections *found, guint i, const bg_detections *right, guint j,
                        double pixels, double score) {
    if (right->masks) {
        const mask_areas areas = areas_of(found, i, right, j);
        return g_strdup_printf("its mask has %zu cells, where %zu are expected; %zu differ",
                               areas.found, areas.right, areas.differing);
    }
    if (right->rotated) {
        g_autofree char *own = describe_rotated(found->rotated[i]);
        g_autofree char *wanted = describe_rotated(right->rotated[j]);
        return g_strdup_printf("it is %s, not %s", own, wanted);
    }

    const int p = first_stray(found, i, right, j, pixels, score);
    const bg_keypoint own = detections_points(found, i)[p], wanted = detections_points(right, j)[p];
    return g_strdup_printf(
        "keypoint %d is at %.0f,%.0f with visibility %.6f, not at %.0f,%.0f with %.6f", p,
        (double)own.x, (double)own.y, (double)own.visibility, (double)wanted.x, (double)wanted.y,
        (double)wanted.visibility);
}

/* JSON has no infinity. */
static json_t *floats_to_json(const void *fields, gsize size) {
    json_t *list = json_array();
    for (const float *value = fields; size > 0; value++, size -= sizeof *value)
        json_array_append_new(list, json_real(CLAMP(*value, -G_MAXFLOAT, G_MAXFLOAT)));
    return list;
}

void extras_to_json(const bg_detections *self, guint i, json_t *detection) {
    if (detections_source_masks(self))
        json_object_set_new(detection, "mask", mask_to_json(detections_source_masks(self), i));
    if (self->masks)
        json_object_set_new(detection, "prototype_mask", mask_to_json(self->masks, i));
    if (self->rotated)
        json_object_set_new(detection, "rotated",
                            floats_to_json(&self->rotated[i], sizeof *self->rotated));
    if (!self->keypoints)
        return;

    json_t *points = json_array();
    for (guint p = 0; p < detections_extras(self)->keypoints; p++)
        json_array_append_new(points,
                              floats_to_json(detections_points(self, i) + p, sizeof(bg_keypoint)));
    json_object_set_new(detection, "keypoints", points);
}

static gboolean floats_from_json(const json_t *list, void *fields, gsize size) {
    float *values = fields;
    for (gsize n = 0; n < size / sizeof *values; n++) {
        double value;
        if (!json_to_double(json_array_get(list, n), &value))
            return FALSE;
        values[n] = (float)CLAMP(value, -G_MAXFLOAT, G_MAXFLOAT);
    }
    return json_array_size(list) == size / sizeof *values;
}

static gboolean points_from_json(bg_detections *self, guint i, const json_t *list, GError **error) {
    const guint count = detections_extras(self)->keypoints;
    gboolean fits = json_array_size(list) == count;
    for (guint p = 0; fits && p < count; p++)
        fits = floats_from_json(json_array_get(list, p), detections_points(self, i) + p,
                                sizeof(bg_keypoint));
    return fits || FAIL(error, "\"keypoints\" must be %u of [x, y, visibility]", count);
}

gboolean extras_from_json(bg_detections *self, guint i, const json_t *detection, GError **error) {
    static const char *const keys[] = {NULL, "prototype_mask", "keypoints", "rotated"};
    const bg_extra_kind kind = detections_extras(self)->kind;
    if (kind == BG_BOXES_ALONE)
        return TRUE;

    const json_t *given = json_object_get(detection, keys[kind]);
    if (!given)
        return FAIL(error, "the model has %s, so \"%s\" is needed; record the output again%s",
                    extras_name(kind), keys[kind],
                    kind == BG_ROTATED ? "" : ", or " PLAIN_RECIPE_ADVICE);
    if (kind == BG_KEYPOINTS)
        return points_from_json(self, i, given, error);
    if (kind == BG_ROTATED)
        return floats_from_json(given, &self->rotated[i], sizeof *self->rotated) ||
               FAIL(error, "\"rotated\" must be [cx, cy, w, h, radians]");

    if (mask_from_json(self->masks, i, given, error))
        return TRUE;
    g_prefix_error(error, "\"%s\": ", keys[kind]);
    return FALSE;
}
