/* Tables of priors, and a model's own anchor boxes, as people save them. */
#ifndef BOXGATE_KERNELS_READING_PRIOR_TABLES_H
#define BOXGATE_KERNELS_READING_PRIOR_TABLES_H

#include "kernels/reading/outputs.h"

typedef struct {
    float *rows; /* `count` rows of four, from malloc() */
    uint32_t count;
    float step; /* between neighbouring values, if they were saved as integers */

    /* What a heading or Caffe's layout says of the numbers. */
    bool states_format;
    bg_prior_format format;
    float variances[4]; /* zeros if it does not say */
} bg_prior_table;

/* The priors that an array of this shape would hold; 0 if it can hold none. */
size_t bg_prior_rows(const bg_array *array);

/* Each of the next two fills a zeroed table, whose rows are to be freed even on failure. */

/* Reads [N, 4], [4, N], [4 * N] or Caffe's [2, 4 * N]. `outputs` may hold the array's scale. */
bg_status bg_prior_table_read(bg_outputs outputs, const bg_array *array, bg_prior_table *table,
                              bg_error *error);

/* Reads the outputs' own priors for so many `anchors`, or with 0 all that they have. They may be
 * saved level by level. The table stays empty if there are none. */
bg_status bg_prior_table_find(bg_outputs outputs, size_t anchors, bg_prior_table *table,
                              bg_error *error);

/* Points `config` at the table, with the format and the variances that it states. */
bg_status bg_prior_table_use(const bg_prior_table *table, bg_config *config, bg_error *error);

/* Whether the table, in whichever format and units, holds the priors of a settled `model`. */
bool bg_prior_table_equals(const bg_prior_table *table, const bg_config *model);

bool bg_priors_are_x_first(bg_prior_format format);

/* Sets the units of the configuration's priors. Unless it takes them as given, it refuses priors
 * that look like another format than the one that it names. */
bg_status bg_priors_settle(bg_config *config, bg_error *error);

#endif
