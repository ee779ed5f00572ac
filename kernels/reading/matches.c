/* The list of matches. */
#include "kernels/reading/matches.h"

#include <stdlib.h>

static bool are_equal(const bg_match *a, const bg_match *b) {
    bool same = a->recipe == b->recipe && a->levels == b->levels &&
                memcmp(&a->depths, &b->depths, sizeof a->depths) == 0;
    for (uint32_t l = 0; same && l < a->levels; l++)
        for (bg_head head = 0; head < BG_ALL_HEADS; head++)
            same = same && bg_views_are_equal(&a->views[l][head], &b->views[l][head]);
    return same;
}

/* One that yields outranks only others that do, and that are of its kind. */
static bool outranks(const bg_match *a, const bg_match *b) {
    return a->rank > b->rank && (!a->yields || (b->yields && a->concatenated == b->concatenated));
}

void bg_matches_add(bg_matches *found, const bg_match *match) {
    for (uint32_t i = 0; i < found->count; i++)
        if (outranks(&found->items[i], match) || are_equal(&found->items[i], match))
            return;

    uint32_t kept = 0;
    for (uint32_t i = 0; i < found->count; i++)
        if (!outranks(match, &found->items[i]))
            memmove(&found->items[kept++], &found->items[i], sizeof *match);
    found->count = kept;

    if (!found->items)
        found->items = malloc(BG_MOST_MATCHES * sizeof *match);
    found->out_of_memory |= !found->items;
    if (found->items && found->count < BG_MOST_MATCHES)
        found->items[found->count++] = *match;
    else if (found->items)
        found->items[0].alike = true;
}

void bg_matches_clear(bg_matches *found) {
    free(found->items);
    *found = (bg_matches){0};
}

void bg_match_configure(const bg_match *match, bg_config *config) {
    config->level_count = match->levels;
    if (match->recipe && match->recipe->coding == BG_CODING_DISTANCES)
        config->bins = match->depths.bins;
    if (match->depths.extras > 0)
        config->extra_values = match->depths.extras;

    for (uint32_t l = 0; l < match->levels; l++)
        for (bg_head head = 0; head < (l == 0 ? BG_ALL_HEADS : BG_LEVEL_HEADS); head++) {
            const bg_head_view *view = &match->views[l][head];
            *bg_config_place(config, l, head) =
                (bg_tensor){.height = (uint32_t)BG_MIN(view->extent[BG_AXIS_Y], UINT32_MAX),
                            .width = (uint32_t)BG_MIN(view->extent[BG_AXIS_X], UINT32_MAX),
                            .channels = (uint32_t)BG_MIN(view->channels, UINT32_MAX)};
        }
}

bool bg_matches_share_arrays(const bg_match *a, const bg_match *b) {
    bool same = a->levels == b->levels;
    for (uint32_t l = 0; same && l < a->levels; l++)
        for (bg_head head = 0; head < BG_ALL_HEADS; head++) {
            const bg_head_view *ours = &a->views[l][head], *theirs = &b->views[l][head];
            same &= ours->channels == 0 || theirs->channels == 0 ||
                    (ours->array == theirs->array && ours->form == theirs->form);
        }
    return same;
}

bool bg_drops_extras(const bg_config *config, const bg_recipe *recipe) {
    if (!recipe || !recipe->extra)
        return false;
    return config->recipe ? strcmp(config->recipe, bg_recipe_detector(recipe)->name) == 0
                          : config->boxes_alone;
}
