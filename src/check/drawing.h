/* The page of `decode --draw`: one HTML file with each frame's detections over its photograph, or
 * over a blank. */
#ifndef BOXGATE_CHECK_DRAWING_H
#define BOXGATE_CHECK_DRAWING_H

#include "check/detections.h"

/* Appends one frame's figure. Masks are drawn if `found` has them at the source's size. Where a
 * provider found them, the figure also shows how boxgate's own detections differ.
 *
 * A photograph is a JPEG or PNG with the frame's name, in the folder `pictures` or, if that is
 * NULL, beside the frame's file. It is embedded as it is. */
gboolean drawing_add_frame(GString *figures, const fixture *frames, const fixture_frame *frame,
                           const bg_detections *found, const char *pictures, GError **error);

/* The whole page, under a heading that says how the frames were read. */
char *drawing_page(const char *heading, const GString *figures);

#endif
