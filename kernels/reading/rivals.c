#include "kernels/reading/rivals.h"

#include "kernels/reading/reading.h"

#include <stdlib.h>

bool bg_rivals_hold(const bg_rivals *rivals) {
    return rivals->count > 0 && rivals->items[0].tried.standing == BG_HOLDS;
}

void bg_rivals_clear(bg_rivals *rivals) {
    while (rivals->count > 0)
        bg_plan_destroy(rivals->items[--rivals->count].tried.plan);
}

void bg_rivals_consider(bg_rivals *rivals, const bg_difference *difference, bg_tried tried) {
    if (tried.standing == BG_HOLDS && !bg_rivals_hold(rivals))
        bg_rivals_clear(rivals);

    bool is_wanted = tried.standing >= (bg_rivals_hold(rivals) ? BG_HOLDS : BG_UNTESTED);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < rivals->count; i++) {
        const bg_tried *other = &rivals->items[i].tried;
        if (is_wanted && bg_beats(&tried, other)) {
            bg_plan_destroy(other->plan);
            continue;
        }
        is_wanted = is_wanted && !bg_beats(other, &tried) &&
                    other->plan->config.recipe != tried.plan->config.recipe;
        rivals->items[kept++] = rivals->items[i];
    }
    rivals->count = kept;

    if (is_wanted && rivals->count < BG_MOST_RIVALS)
        rivals->items[rivals->count++] = (bg_rival_reading){*difference, tried};
    else
        bg_plan_destroy(tried.plan);
}

/* Whether it is only the boxes of another, as yolov8 is of yolov8-pose. */
static bool is_part_of_another(const bg_rivals *rivals, const bg_plan *plan) {
    const bg_recipe *matched = plan->reading ? plan->reading->match.recipe : NULL;
    for (uint32_t i = 0; matched && !plan->config.extra && i < rivals->count; i++) {
        const bg_plan *other = rivals->items[i].tried.plan;
        if (other->config.extra && other->info.recipe == matched)
            return true;
    }
    return false;
}

/* 0 for a reading that the shapes select, and more the further it is from that. Other bins, or a
 * background that the model does not have, make almost any shapes fit, so they count for most. */
static int oddness(const bg_rival_reading *rival) {
    const bg_plan *plan = rival->tried.plan;
    const bg_recipe *recipe = plan->info.recipe;
    if (!recipe)
        return 0;

    const bool adds_background =
        recipe->background == BG_NO_BACKGROUND && plan->config.background != BG_NO_BACKGROUND;
    return 2 * (plan->config.bins != recipe->bins || adds_background) + recipe->needs_name;
}

/* The recipes' table has the commoner of two like models first. */
static int place_in_table(const bg_rival_reading *rival) {
    const bg_recipe *own = bg_recipe_named(rival->tried.plan->config.recipe);
    int place = 0;
    while (own && bg_recipe_at((size_t)place) != own)
        place++;
    return place;
}

static int likelier_first(const void *a, const void *b) {
    return oddness(a) != oddness(b) ? oddness(a) - oddness(b)
                                    : place_in_table(a) - place_in_table(b);
}

static bool is_as_likely(const bg_rival_reading *rival, const bg_rival_reading *first) {
    return oddness(rival) == oddness(first) &&
           rival->difference.remedies <= first->difference.remedies;
}

static const char *heading(bool hold, uint32_t offered) {
    if (offered == 1)
        return hold ? " The reading holds with:" : " Try:";
    return " The values cannot tell these readings apart, and their boxes may differ. Take your "
           "model's:";
}

void bg_rivals_offer(const bg_rivals *rivals, char *text, size_t size) {
    if (rivals->count == 0)
        return;

    bg_rivals sorted = {0};
    for (uint32_t i = 0; i < rivals->count; i++)
        if (!is_part_of_another(rivals, rivals->items[i].tried.plan))
            sorted.items[sorted.count++] = rivals->items[i];
    const bg_rival_reading *first = sorted.items, *end = first + sorted.count;
    qsort(sorted.items, sorted.count, sizeof *first, likelier_first);

    uint32_t offered = 0, named = 0;
    for (const bg_rival_reading *rival = first; rival < end; rival++)
        if (is_as_likely(rival, first))
            offered++;
        else
            bg_append(text, size, "%s%s",
                      named++ ? ", or from "
                              : " The values cannot tell the likeliest reading from ",
                      rival->difference.options);

    bg_append(text, size, "%s%s", named ? "." : "", heading(bg_rivals_hold(rivals), offered));
    for (const bg_rival_reading *rival = first; rival < end; rival++)
        if (is_as_likely(rival, first))
            bg_append(text, size, BG_ADVICE "%s", rival->difference.options);
}
