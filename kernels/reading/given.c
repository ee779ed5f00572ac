#include "kernels/reading/given.h"

#include "kernels/fail.h"
#include "kernels/model/config.h"

#include <stdlib.h>

typedef struct bg_block_of_memory {
    struct bg_block_of_memory *next;
    max_align_t bytes[];
} block;

void *bg_given_keep(bg_given *given, const void *data, size_t size) {
    block *added = data ? malloc(sizeof *added + size) : NULL;
    given->out_of_memory |= data && !added;
    if (!added)
        return NULL;

    added->next = given->blocks;
    given->blocks = added;
    return memcpy(added->bytes, data, size);
}

static const char *keep_text(bg_given *given, const char *text) {
    return bg_given_keep(given, text, text ? strlen(text) + 1 : 0);
}

static void keep_arrays(bg_given *given) {
    bg_config *config = &given->config;
    bg_array *arrays = bg_given_keep(given, config->arrays, config->array_count * sizeof *arrays);
    config->arrays = arrays;
    for (uint32_t i = 0; arrays && i < config->array_count; i++) {
        bg_array *array = &arrays[i];
        array->name = keep_text(given, array->name);
        array->scales = bg_given_keep(given, array->scales, array->scale_count * sizeof(float));
        array->zero_points =
            bg_given_keep(given, array->zero_points, array->scale_count * sizeof(int32_t));
        array->size = bg_array_bytes(array);
        array->data =
            bg_given_keep(given, bg_array_is_companion(array) ? array->data : NULL, array->size);
    }
}

bg_given *bg_given_copy(const bg_config *original) {
    bg_given *given = calloc(1, sizeof *given);
    if (!given)
        return NULL;

    bg_config *config = &given->config;
    *config = *original;
    config->kernel = NULL;
    config->recipe = keep_text(given, config->recipe);
    config->loc_names = keep_text(given, config->loc_names);
    config->conf_names = keep_text(given, config->conf_names);
    config->priors = bg_given_keep(given, config->priors, 4 * sizeof(float) * config->prior_count);
    config->anchor_sizes =
        bg_given_keep(given, config->anchor_sizes, 2 * sizeof(float) * config->anchor_size_count);
    if (!bg_config_has_outputs(original)) {
        config->arrays = NULL;
        config->array_count = 0;
    }
    keep_arrays(given);

    if (!given->out_of_memory)
        return given;
    bg_given_free(given);
    return NULL;
}

void bg_given_free(bg_given *given) {
    while (given && given->blocks) {
        block *first = given->blocks;
        given->blocks = first->next;
        free(first);
    }
    free(given);
}

bg_status bg_plan_keep_given(bg_plan **plan, const bg_config *config, bg_status status,
                             bg_error *error) {
    if (status != BG_OK || ((*plan)->given = bg_given_copy(config)))
        return status;

    bg_plan_destroy(*plan);
    *plan = NULL;
    return bg_out_of_memory(error);
}

static bool same_quantisation(const bg_array *kept, const bg_array *other) {
    bool same = kept->scale_count == other->scale_count && (other->scales || !other->scale_count);
    for (uint32_t c = 0; same && c < kept->scale_count; c++)
        same = kept->scales[c] == other->scales[c] &&
               (kept->zero_points ? kept->zero_points[c] : 0) ==
                   (other->zero_points ? other->zero_points[c] : 0);
    return same;
}

/* The geometry may change from frame to frame, but for the input's size. */
static bool same_array(const bg_array *kept, const bg_array *other) {
    if (kept->dtype != other->dtype || kept->axes != other->axes ||
        memcmp(kept->shape, other->shape, kept->axes * sizeof *kept->shape) != 0 ||
        strcmp(bg_array_name(kept), bg_array_name(other)) != 0 || !same_quantisation(kept, other))
        return false;
    if (!kept->data || (bg_array_is_geometry(kept) && strcmp(kept->name, "input_size") != 0))
        return true;
    return other->data && other->size >= kept->size &&
           memcmp(kept->data, other->data, kept->size) == 0;
}

bool bg_plan_fits(const bg_plan *plan, const bg_array *arrays, uint32_t count) {
    bool same = plan && plan->reading && arrays && count == plan->given->config.array_count;
    for (uint32_t i = 0; same && i < count; i++)
        same = same_array(&plan->given->config.arrays[i], &arrays[i]);
    return same;
}
