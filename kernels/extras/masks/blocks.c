/* Where a prototype that is not planar keeps each cell's channels, so that a frame needs no address
 * formula. */
#include "kernels/extras/masks/mask.h"

#include <stdlib.h>

/* Whether every BG_BLOCK channels lie together, with the high bytes of each as far away. */
static bool has_whole_blocks(const bg_tensor *t) {
    return t->storage != BG_CHW && t->tile_channels % BG_BLOCK == 0 &&
           t->channels % BG_BLOCK == 0 &&
           bg_high_byte_distance(t, 0) == bg_high_byte_distance(t, t->channels - 1);
}

bool bg_masks_add_blocks(bg_plan *plan) {
    const bg_tensor *t = &plan->prototype->stored;
    if (!has_whole_blocks(t))
        return true;

    /* Without tiles, the rows differ only in where they start. */
    const uint32_t rows = t->storage == BG_HWC ? 1 : t->height, columns = t->width + BG_BLOCK;
    const uint32_t blocks = t->channels / BG_BLOCK;
    uint32_t *offset = plan->extras.blocks = malloc(sizeof *offset * rows * blocks * columns);
    for (uint32_t y = 0; offset && y < rows; y++)
        for (uint32_t block = 0; block < blocks; block++)
            for (uint32_t x = 0; x < columns; x++)
                *offset++ =
                    (uint32_t)bg_tensor_offset(t, y, BG_MIN(x, t->width - 1), block * BG_BLOCK);
    return offset != NULL;
}
