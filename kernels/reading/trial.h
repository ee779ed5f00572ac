/* One recipe, tried in one form of the arrays. shapes.c lists the trials, and trial.c runs them. */
#ifndef BOXGATE_KERNELS_READING_TRIAL_H
#define BOXGATE_KERNELS_READING_TRIAL_H

#include "kernels/reading/matches.h"

typedef struct {
    const bg_offer *offer;
    bg_head_view view;
} bg_viewed;

typedef struct {
    const bg_match_query *query;
    bg_matches *found;

    const bg_recipe *recipe;
    bool is_custom; /* the recipe stands for custom priors */
    bool named;     /* by the configuration; or its detector is */
    bool yields, concatenated;
    bg_form form;
    bg_depths depths;       /* without the classes */
    bg_head_view prototype; /* of a recipe with masks */

    const bg_viewed *arrays; /* the offers that can have this form */
    uint32_t array_count, listed_count;
} bg_shape_trial;

/* The levels that there are if this is the finest one's conf; 0 if it cannot be. */
uint32_t bg_trial_levels(const bg_shape_trial *t, const bg_head_view *finest);

/* Looks every other head up, and adds the match if they are all there. */
void bg_trial_fill(const bg_shape_trial *t, const bg_viewed *finest);

#endif
