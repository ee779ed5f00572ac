/* Heads that are listed level by level: by the user, or by their numbered names. */
#ifndef BOXGATE_KERNELS_READING_LISTS_H
#define BOXGATE_KERNELS_READING_LISTS_H

#include "kernels/reading/matches.h"

/* A list that is too long for a model has one array more than BG_MAX_LEVELS. */
typedef struct {
    uint32_t arrays[BG_HEADS][BG_MAX_LEVELS + 1];
    uint32_t counts[BG_HEADS];
} bg_head_lists;

/* The array called "loc3", say; or NULL. */
const bg_array *bg_find_numbered(bg_outputs outputs, const char *kind, uint32_t number);

/* Fills zeroed lists from the configuration's names, or else with loc0, conf0 and so on. They stay
 * empty if there are neither. */
bg_status bg_lists_find(const bg_config *config, bg_head_lists *lists, bg_error *error);

/* The offers that can only be a loc or only a conf, largest first. */
bg_head_lists bg_lists_of_offers(const bg_match_query *query);

/* Reads the lists as they stand, in one form; false unless the heads of each level share a grid. */
bool bg_lists_read(const bg_head_lists *lists, bg_outputs outputs, bg_form form, bg_match *match);

/* Adds each form in which they are an SSD's, with as many anchors as the query has priors. */
void bg_lists_match(const bg_head_lists *lists, const bg_match_query *query, bg_matches *found);

#endif
