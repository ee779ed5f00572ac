/* Masks that own their memory: comparing them, their JSON, and enlarging a provider's. */
#ifndef BOXGATE_CHECK_MASKS_H
#define BOXGATE_CHECK_MASKS_H

#include "base/json.h"

#include <boxgate/decode.h>

/* With `count` empty windows, and no pixels. */
bg_masks *masks_new(bg_mask_grid grid, uint32_t count, uint32_t width, uint32_t height);
void masks_free(bg_masks *self);

/* Makes the capacity at least `size`, and keeps the pixels. */
void masks_reserve(bg_masks *self, gsize size);

/* A copy of the first `count`, with no more room than they need. */
bg_masks *masks_copy(const bg_masks *from, uint32_t count);

/* Whether a pixel is inside mask `i`. It may lie anywhere. */
gboolean mask_has(const bg_masks *self, guint i, gint64 x, gint64 y);

/* The pixels that are inside mask `i`; and those that are also inside another's mask `j`. */
gsize mask_area(const bg_masks *self, guint i);
gsize mask_shared_area(const bg_masks *self, guint i, const bg_masks *other, guint j);

/* As COCO has it: {"size": [height, width], "counts": "..."}. */
json_t *mask_to_json(const bg_masks *self, guint i);

/* Sets mask `i` from that, and adds its pixels after all the others. */
gboolean mask_from_json(bg_masks *self, guint i, const json_t *mask, GError **error);

/* The prototype masks of `found` in the source image, each within its box. A provider gives no
 * values to interpolate, so the outline is coarser than that of boxgate's own. */
bg_masks *masks_enlarged(const bg_detections *found, const bg_config *config,
                         const bg_frame *frame);

#endif
