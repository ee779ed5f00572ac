#include "check/shapes.h"

#include "check/agreement.h"
#include "check/masks.h"

#define LEAST_VISIBILITY 0.5f

enum { COCO_KEYPOINTS = 17 };

/* The limbs between COCO's keypoints: the face, the arms, the trunk and the legs. */
static const guint8 limbs[][2] = {{0, 1},   {0, 2},   {1, 3},   {2, 4},  {5, 7},  {7, 9},
                                  {6, 8},   {8, 10},  {5, 6},   {5, 11}, {6, 12}, {11, 12},
                                  {11, 13}, {13, 15}, {12, 14}, {14, 16}};

void markup_append(GString *page, const char *format, ...) {
    va_list values;
    va_start(values, format);
    g_autofree char *text = g_markup_vprintf_escaped(format, values);
    va_end(values);
    g_string_append(page, text);
}

/* A rectangle for each run of a row. In one path, they leave no seams. */
static void append_mask(GString *page, const bg_masks *masks, guint i) {
    const bg_mask_window window = masks->windows[i];
    g_string_append(page, "<path class=\"mask\" d=\"");
    for (guint y = window.y; y < window.y + window.height; y++)
        for (guint x = window.x, length; x < window.x + window.width; x += length + 1) {
            for (length = 0; mask_has(masks, i, x + length, y);)
                length++;
            if (length > 0)
                g_string_append_printf(page, "M%u %uh%uv1h-%uz", x, y, length, length);
        }
    g_string_append(page, "\"/>");
}

static void append_rotated(GString *page, bg_rotated_box box) {
    g_string_append(page, "<polygon points=\"");
    for (guint c = 0; c < 4; c++) {
        const point corner = rotated_corner(box, c);
        g_string_append_printf(page, "%s%.1f,%.1f", c ? " " : "", corner.x, corner.y);
    }
    g_string_append(page, "\"/>");
}

static void append_keypoints(GString *page, const bg_keypoint *points, guint count, int unit) {
    for (gsize l = 0; count == COCO_KEYPOINTS && l < G_N_ELEMENTS(limbs); l++) {
        const bg_keypoint from = points[limbs[l][0]], to = points[limbs[l][1]];
        if (from.visibility >= LEAST_VISIBILITY && to.visibility >= LEAST_VISIBILITY)
            g_string_append_printf(page, "<line x1=\"%.1f\" y1=\"%.1f\" x2=\"%.1f\" y2=\"%.1f\"/>",
                                   (double)from.x, (double)from.y, (double)to.x, (double)to.y);
    }
    for (guint p = 0; p < count; p++)
        if (points[p].visibility >= LEAST_VISIBILITY)
            g_string_append_printf(page, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%.1f\"/>",
                                   (double)points[p].x, (double)points[p].y, unit / 5.0);
}

void shapes_append(GString *page, const bg_detections *found, guint i, int unit) {
    const bg_box box = found->boxes[i];
    if (detections_source_masks(found))
        append_mask(page, detections_source_masks(found), i);

    if (found->rotated)
        append_rotated(page, found->rotated[i]);
    else
        g_string_append_printf(page, "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\"/>", box.x,
                               box.y, MAX(box.w, 1), MAX(box.h, 1));

    if (found->keypoints)
        append_keypoints(page, detections_points(found, i), detections_extras(found)->keypoints,
                         unit);
}

/* A character is at most 0.62 em wide, or twice that. Its outline takes a little more. */
static int text_width(const char *text, int text_size) {
    double ems = 0.4;
    for (; *text; text = g_utf8_next_char(text))
        ems += g_unichar_iswide(g_utf8_get_char(text)) ? 1.24 : 0.62;
    return (int)MIN(ems * text_size + 1, BG_MAX_IMAGE_SIDE);
}

static gboolean is_free(const label_layout *layout, bg_box place) {
    for (guint i = 0; i < layout->taken->len; i++)
        if (box_overlap(place, g_array_index(layout->taken, bg_box, i)) > 0)
            return FALSE;
    return TRUE;
}

gboolean label_place(label_layout *layout, bg_box box, const char *text, bg_box *place) {
    const int width = MIN(text_width(text, layout->text_size), layout->width);
    const int height = layout->text_size * 4 / 3 + 1;
    const gint64 bottom = (gint64)box.y + box.h;

    /* Above the box, inside its top, inside its bottom, and below it. */
    const gint64 tops[] = {(gint64)box.y - height, box.y, bottom - height, bottom};
    for (gsize i = 0; i < G_N_ELEMENTS(tops); i++) {
        *place = (bg_box){CLAMP(box.x, 0, layout->width - width),
                          (int)MAX(MIN(tops[i], layout->height - height), 0), width, height};
        if (is_free(layout, *place)) {
            g_array_append_val(layout->taken, *place);
            return TRUE;
        }
    }
    return FALSE;
}
