/* Reading tables of priors from arrays. prior_formats.c tells what their numbers mean. */
#include "kernels/reading/prior_tables.h"

#include "kernels/fail.h"
#include "kernels/reading/codes.h"

#include <stdlib.h>

/* Value k of prior i is element i * row_step + k * column_step. */
typedef struct {
    size_t count, row_step, column_step;
    size_t variances_at; /* of the first prior's, in Caffe's layout; otherwise 0 */
} table_layout;

/* Any axes of length 1 are passed over. The count is 0 for a shape that is no table's. */
static table_layout layout_of(const bg_array *array) {
    size_t extent[2] = {1, 1};
    uint32_t axes = 0;
    for (uint32_t axis = 0; axis < array->axes; axis++) {
        if (array->shape[axis] == 1)
            continue;
        if (axes == 2)
            return (table_layout){0};
        extent[axes++] = array->shape[axis];
    }

    if (extent[1] == 4 || (axes == 1 && extent[0] % 4 == 0))
        return (table_layout){extent[0] * extent[1] / 4, 4, 1, 0};
    if (extent[0] == 4)
        return (table_layout){extent[1], 1, extent[1], 0};
    if (extent[0] == 2 && extent[1] % 4 == 0)
        return (table_layout){extent[1] / 4, 4, 1, extent[1]};
    return (table_layout){0};
}

size_t bg_prior_rows(const bg_array *array) {
    const size_t count = layout_of(array).count;
    return count <= BG_MAX_ANCHORS ? count : 0;
}

/* Caffe's second row repeats four variances. Other arrays of that shape are no priors. */
static bool read_caffe_variances(bg_prior_table *table, const bg_array *array,
                                 table_layout layout) {
    bg_array_read(array, layout.variances_at, 1, 4, table->variances);
    table->states_format = true;
    table->format = BG_PRIORS_XYXY;

    for (size_t i = 0; i < 4 * layout.count; i++) {
        const float value = (float)bg_array_value(array, layout.variances_at + i);
        if (!(value > 0 && value == table->variances[i % 4]))
            return false;
    }
    return true;
}

static bg_status refuse_shape(bg_outputs outputs, const bg_array *array, bg_error *error) {
    char shape[256] = "";
    bg_outputs_describe(outputs, array, shape, sizeof shape);
    return BG_FAIL(error, BG_ERROR_SHAPE,
                   "priors have the shape [N, 4] or [4, N], with N from 1 to %d, unlike %s",
                   BG_MAX_ANCHORS, shape);
}

static bg_status append_rows(bg_prior_table *table, const bg_array *array, const bg_codes *codes,
                             bg_error *error) {
    const table_layout layout = layout_of(array);
    float *rows = realloc(table->rows, 4 * sizeof *rows * (table->count + layout.count));
    if (!rows)
        return bg_out_of_memory(error);

    table->rows = rows;
    rows += (size_t)4 * table->count;
    table->count += (uint32_t)layout.count;
    table->step = codes->count ? codes->scales[0] : (float)bg_array_holds_integers(array);
    for (size_t i = 0; i < layout.count; i++)
        bg_array_read(array, i * layout.row_step, layout.column_step, 4, rows + 4 * i);
    bg_codes_apply(codes, 0, 4 * layout.count, rows);
    return BG_OK;
}

bg_status bg_prior_table_read(bg_outputs outputs, const bg_array *array, bg_prior_table *table,
                              bg_error *error) {
    if (bg_prior_rows(array) == 0)
        return refuse_shape(outputs, array, error);

    /* Integers without a scale are pixels. */
    bg_codes codes = {0};
    const bg_codes_query query = {.outputs = outputs, .source = array, .levels = 1};
    bg_status status = bg_array_need_data(array, error);
    if (status == BG_OK && bg_array_holds_integers(array) &&
        (array->scale_count > 0 || bg_codes_find_scale(&query)))
        status = bg_codes_read(&codes, &query, array->dtype, error);
    if (status == BG_OK)
        status = append_rows(table, array, &codes, error);
    bg_codes_clear(&codes);

    const table_layout layout = layout_of(array);
    if (status == BG_OK && layout.variances_at && !read_caffe_variances(table, array, layout))
        return refuse_shape(outputs, array, error);
    return status;
}

/* The largest table of priors that comes after `last` in that order, or NULL. */
static const bg_array *next_table(bg_outputs outputs, const bg_array *last) {
    const size_t ceiling = last ? bg_array_count(last) : SIZE_MAX;
    const bg_array *next = NULL;
    for (const bg_array *at = outputs.arrays; at < outputs.arrays + outputs.count; at++) {
        const size_t count = bg_array_count(at);
        if ((count < ceiling || (count == ceiling && at > last)) &&
            (!next || count > bg_array_count(next)) && bg_array_is_priors(at))
            next = at;
    }
    return next;
}

bg_status bg_prior_table_find(bg_outputs outputs, size_t anchors, bg_prior_table *table,
                              bg_error *error) {
    const bg_array *levels[BG_MAX_LEVELS], *next = NULL;
    size_t count = 0, rows = 0;
    while (count < BG_MAX_LEVELS && (anchors == 0 || rows < anchors) &&
           (next = next_table(outputs, next))) {
        levels[count++] = next;
        rows += bg_prior_rows(next);
    }
    if (anchors == 0 ? rows > BG_MAX_ANCHORS : rows != anchors)
        return BG_OK;

    bg_status status = BG_OK;
    for (size_t l = 0; status == BG_OK && l < count; l++)
        status = bg_prior_table_read(outputs, levels[l], table, error);
    return status;
}
