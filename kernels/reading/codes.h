/* Finding an array's scales and zero points: its own, or those of its companions. */
#ifndef BOXGATE_KERNELS_READING_CODES_H
#define BOXGATE_KERNELS_READING_CODES_H

#include "kernels/reading/outputs.h"

/* Where to look for a companion: under the array's own name, as NAME_scale, and then under its
 * kind's. One of a higher priority comes before both. */
typedef struct {
    bg_outputs outputs;
    const bg_array *source;
    const char *kinds[2];   /* such as "conf", for conf_scale; may be NULL */
    uint32_t level, levels; /* its place in a list with a value for each level */
    size_t channels;        /* the length of a list with one for each channel */
} bg_codes_query;

/* real = (q - zero_point) * scale */
typedef struct {
    size_t count; /* 1, or one for each channel; 0 for an array that is not quantised */
    float *scales;
    int32_t *zero_points;
} bg_codes;

/* Fills a zeroed `codes` for integers of type `dtype`. It is to be cleared even on failure. */
bg_status bg_codes_read(bg_codes *codes, const bg_codes_query *query, bg_dtype dtype,
                        bg_error *error);
void bg_codes_clear(bg_codes *codes);

/* The companion that would give the scale, or NULL. */
const bg_array *bg_codes_find_scale(const bg_codes_query *query);

/* Turns the codes of `count` channels, from `first_channel` on, into reals. */
void bg_codes_apply(const bg_codes *codes, size_t first_channel, size_t count, float *values);

#endif
