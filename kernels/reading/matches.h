/* Every way in which a list of arrays can be a recipe's heads, by their shapes and names. */
#ifndef BOXGATE_KERNELS_READING_MATCHES_H
#define BOXGATE_KERNELS_READING_MATCHES_H

#include "kernels/model/recipes.h"
#include "kernels/reading/forms.h"

typedef struct {
    /* One form of a recipe. NULL with custom priors, and for arrays that are named as heads but fit
     * no recipe. */
    const bg_recipe *recipe;
    bg_depths depths;
    uint32_t levels;
    bg_head_view views[BG_MAX_LEVELS][BG_ALL_HEADS];
    /* Each level's place in the user's own order, which lists of scales follow. */
    uint32_t places[BG_MAX_LEVELS];
    bool concatenated; /* one array holds all the heads of a level */

    uint32_t rank;   /* one that explains more of the arrays has a higher */
    bool alike;      /* other arrays would do as well for some head */
    bool yields;     /* it is considered only where the others do not hold */
    bool in_doubt;   /* it is taken only if its recipe is named, or a sample shows that it holds */
    bool needs_name; /* its recipe was not named, and no sample can tell it from others */
} bg_match;

enum { BG_MOST_MATCHES = 48 };

/* Recipes come in the order of their table, and each has its usual form first. */
typedef struct {
    bg_match *items;
    uint32_t count;
    bool out_of_memory;
} bg_matches;

/* An array that may be a head. */
typedef struct {
    uint32_t array;
    uint32_t heads;      /* bit 1 << head for each that it may be */
    bg_extra_kind extra; /* that its name suggests */
    int hinted;          /* the head that its name suggests, or -1 */
    bool listed;         /* the user says that it is one, so a match must use it */
    int place;           /* in the user's list or numbering; otherwise -1 */
} bg_offer;

typedef struct {
    const bg_config *config; /* for its arrays, recipe, input size, bins and anchors */
    size_t priors;           /* how many custom ones there are, or 0 */
    const bg_offer *offers;
    uint32_t offer_count;
} bg_match_query;

/* Adds to `found` the best-ranked matches of each recipe that the query allows. */
void bg_shapes_match(const bg_match_query *query, bg_matches *found);

/* Keeps the match unless an equal one is there, or those that are there outrank it. */
void bg_matches_add(bg_matches *found, const bg_match *match);
void bg_matches_clear(bg_matches *found);

/* Fills a zeroed `found` with one match or more, or refuses. With a count of `priors`, only an
 * SSD of so many anchors matches. It is to be cleared even on failure. */
bg_status bg_matches_find(const bg_config *config, size_t priors, bg_matches *found,
                          bg_error *error);

/* Gives a configuration the match's bins and extra values, and its tensors' shapes. */
void bg_match_configure(const bg_match *match, bg_config *config);

/* Whether two matches take the same arrays, in the same form, for the heads that both have. */
bool bg_matches_share_arrays(const bg_match *a, const bg_match *b);

/* Whether the configuration asks for boxes alone of a recipe that has more. */
bool bg_drops_extras(const bg_config *config, const bg_recipe *recipe);

/* Whether an array of one channel holds the sum of another's class probabilities, as Rockchip's
 * exports have. False without a sample. */
bool bg_array_sums_scores(bg_outputs outputs, uint32_t array);

/* Each of these explains, and gives a status other than BG_OK. */
bg_status bg_refuse_arrays(bg_outputs outputs, bg_status status, const char *problem,
                           const char *remedy, bg_error *error);
bg_status bg_refuse_no_fit(const bg_config *config, size_t priors, bg_error *error);

#endif
