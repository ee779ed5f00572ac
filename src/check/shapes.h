/* One detection as SVG, in source pixels and in the colour of the element around it. */
#ifndef BOXGATE_CHECK_SHAPES_H
#define BOXGATE_CHECK_SHAPES_H

#include "check/detections.h"

/* The format is markup, and every argument is escaped. */
G_GNUC_PRINTF(2, 3) void markup_append(GString *page, const char *format, ...);

/* Its mask, its upright or rotated outline, and its keypoints. `unit` is the size of the text. */
void shapes_append(GString *page, const bg_detections *found, guint i, int unit);

/* The labels that have a place so far. */
typedef struct {
    int width, height; /* of the image */
    int text_size;
    GArray *taken; /* of bg_box */
} label_layout;

/* Sets `place` to room for a line of monospaced text, beside a box and inside the image. Returns
 * FALSE if every such place has another label already. */
gboolean label_place(label_layout *layout, bg_box box, const char *text, bg_box *place);

#endif
