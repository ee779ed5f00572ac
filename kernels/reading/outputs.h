/* A list of a model's arrays: their elements, and what their names say of them. */
#ifndef BOXGATE_KERNELS_READING_OUTPUTS_H
#define BOXGATE_KERNELS_READING_OUTPUTS_H

#include "kernels/model/plan.h"

#include <boxgate/reading.h>

typedef struct {
    const bg_array *arrays;
    uint32_t count;
} bg_outputs;

BG_INLINE bg_outputs bg_outputs_of(const bg_config *config) {
    return (bg_outputs){config->arrays, config->array_count};
}

/* Refuses a list whose shapes, types or sizes are not those of arrays. All else here takes only
 * lists that have been through this. */
bg_status bg_outputs_check(bg_outputs outputs, bg_error *error);

/* The last array of that name, or NULL. */
const bg_array *bg_outputs_find(bg_outputs outputs, const char *name);

/* An array's name for a message. One that has none is called by its place in the list. */
typedef struct {
    char text[80];
} bg_label;
bg_label bg_outputs_label(bg_outputs outputs, const bg_array *array);

/* Appends "name (19, 19, 12)". */
void bg_outputs_describe(bg_outputs outputs, const bg_array *array, char *text, size_t size);

/* "" for one that has none. */
BG_INLINE const char *bg_array_name(const bg_array *array) {
    return array->name ? array->name : "";
}

size_t bg_array_count(const bg_array *array);
size_t bg_array_bytes(const bg_array *array);
/* Elements between neighbours along an axis. */
size_t bg_array_stride(const bg_array *array, uint32_t axis);
bool bg_array_holds_integers(const bg_array *array);

/* An element of an array that has data, as it is stored. */
double bg_array_value(const bg_array *array, size_t index);
/* The same for `count` elements that are `step` apart, and much faster. */
void bg_array_read(const bg_array *array, size_t first, size_t step, size_t count, float *values);

/* Refuses a companion that has no data. */
bg_status bg_array_need_data(const bg_array *array, bg_error *error);

/* Names. */

/* The head that an array's name suggests, or -1. */
int bg_head_hinted(const bg_array *array);
/* The kind of extra values that its name suggests. */
bg_extra_kind bg_extra_hinted(const bg_array *array);

/* Whether this is `image_size`, `input_size`, `resize_factor` or `pad`. */
bool bg_array_is_geometry(const bg_array *array);
/* Whether it is another's scale or zero point. */
bool bg_array_is_quantisation(const bg_array *array);
/* Whether it has the name and the shape of a table of priors. */
bool bg_array_is_priors(const bg_array *array);
/* Whether it has a name of YOLO's anchor boxes. */
bool bg_array_is_anchors(const bg_array *array);
/* Whether it has an axis, and is neither geometry nor quantisation. */
bool bg_array_is_tensor(const bg_array *array);
/* Whether it is called decoded boxes, or is a table of priors. */
bool bg_array_is_named_as_positions(const bg_array *array);

#endif
