/* A frame in guarded memory, and a way to decode it on every kernel at once. */
#ifndef BOXGATE_TESTS_KERNELS_RIG_H
#define BOXGATE_TESTS_KERNELS_RIG_H

#include "kernels/model/plan.h"
#include "tests/unit.h"

/* Memory that lies against an unreadable page: before it, or after it if `at_end`. */
typedef struct {
    uint8_t *data, *mapping;
    size_t size, mapped;
} guarded;

guarded guarded_new(size_t size, bool at_end, int filler);
void guarded_free(guarded memory);

typedef struct {
    bg_config config;
    uint32_t image_width, image_height;
    bg_transform transform;
    uint8_t *dense[BG_MAX_LEVELS][BG_ALL_HEADS]; /* hwc */
    int padding;                                 /* the byte in every padding lane */
    bool at_end;

    /* The reference's answer, after rig_decode(). */
    uint32_t count, candidates;
    bg_box *boxes;
    bg_corners *corners;
    float *scores;
    int32_t *classes;
    uint32_t *anchors;
    uint8_t
        *extras; /* its keypoints, its rotated boxes, or the pixels of its masks on both grids */
    size_t extras_size;
} rig;

/* Gives the configuration a recipe's levels at `side` pixels, which must be its own if its grids
 * are fixed. Integers are in steps of 1/8 around 0. */
void rig_use_model(rig *self, const bg_recipe *recipe, uint32_t side, uint32_t classes,
                   bg_dtype dtype, bg_storage storage);
/* The same, for a recipe's heads at their usual size. */
void rig_use_recipe(rig *self, const char *name, uint32_t classes, bg_dtype dtype,
                    bg_storage storage);
/* A level's tensor, to be changed. */
bg_tensor *rig_tensor(rig *self, uint32_t level, bg_head head);
/* Allocates the configuration's dense tensors, filled with zero bytes. */
void rig_allocate(rig *self);
void rig_free(rig *self);

/* Stores the nearest value that the tensor's type has at `index` of a dense array. */
void rig_put(const bg_tensor *tensor, uint8_t *dense, size_t index, float value);

/* Decodes on every kernel, with and without counting candidates, and fails unless each gives the
 * reference's bytes. */
void rig_decode(rig *self, const char *context);

#endif
