/* Chooses the scores at which a band can end, and turns each into limits that a level's stored
 * elements can be compared with. */
#include "kernels/fast/tables.h"

#include <stdlib.h>

/* Cutoffs are evenly spaced logits. A real frame has about a quarter more hits at each step down.
 */
#define CUTOFF_STEP 0.125f
#define LOWEST_SPACED_LOGIT (-9.0f)

/* Each element type's numbers, from the lowest to the highest, have consecutive ranks. */
static int64_t highest_rank(bg_element element) {
    if (element <= BG_U8)
        return INT8_MAX;
    if (element == BG_F16)
        return bg_half_of(INFINITY);
    return bg_bits(INFINITY) >> (element == BG_F32 ? 0 : 16);
}

/* The highest rank that falls short of `score`, which is one below the lowest rank if none does.
 * Scores never fall as logits rise, so bisection is exact. */
static int32_t last_rank_below(const bg_plan *plan, const bg_source *source, float score) {
    /* Beside objectness, a probability below 0 counts as 0. */
    const float least = plan->has_objectness ? 0 : -INFINITY;
    int64_t reaching = highest_rank(source->element) + 1, below = -reaching - 1;

    while (reaching - below > 1) {
        const int64_t middle = below + (reaching - below) / 2;
        const float real = bg_real_of_rank(source, source->element, (int32_t)middle);
        if ((plan->config.activation == BG_SIGMOID ? bg_sigmoid(real) : fmaxf(real, least)) >=
            score)
            reaching = middle;
        else
            below = middle;
    }
    return (int32_t)below;
}

/* The limit on entries that hold a float's upper 16 bits, which may have been rounded down. */
static int32_t limit_on_upper_half(int32_t lowest_reaching) {
    return (lowest_reaching >> 16) - 1;
}

/* A softmax score is at most the sigmoid of its lead over the background. */
static int32_t limit_by_lead(const bg_source *source, float score) {
    const float lead = bg_logit_below(score);
    if (source->element > BG_U8)
        return score > 0 ? limit_on_upper_half(bg_ordered(bg_bits(lead))) : INT16_MIN;

    /* The hundredth of a step is far more than dequantising can round by. */
    const double steps = ceil(lead / source->scale - 0.01);
    return (int32_t)fmax(-256, fmin(steps, 256)) - 1;
}

static bg_limit limit_of(const bg_tables *tables, const bg_plan *plan, uint32_t l, float score) {
    const bg_source *source =
        &tables->levels[l].sources[plan->has_objectness ? BG_OBJECTNESS_ROW : BG_CLASS_ROW];
    if (plan->config.activation == BG_SOFTMAX)
        return (bg_limit){.anchor = limit_by_lead(source, score)};

    const int32_t below = last_rank_below(plan, source, score);
    const int32_t on_entries = source->element == BG_F32 ? limit_on_upper_half(below + 1) : below;
    if (source->element != BG_F16 || plan->has_objectness)
        return (bg_limit){below, on_entries, on_entries};

    /* Leads are found as floats, whatever is stored. */
    const float reaching = bg_real_of_rank(source, BG_F16, below + 1);
    return (bg_limit){below, on_entries, limit_on_upper_half(bg_ordered(bg_bits(reaching)))};
}

static float lowest_logit(const bg_plan *plan, float score) {
    /* A softmax score is at most exp(logit - highest). The slack is far more than any rounding. */
    if (plan->config.activation == BG_SOFTMAX)
        return logf(score) - 0.01f;

    const bg_source floats = {.element = BG_F32};
    return bg_real_of_rank(&floats, BG_F32, last_rank_below(plan, &floats, score) + 1);
}

static bool add_byte_keys(bg_tables *tables, const bg_plan *plan) {
    const uint32_t levels = plan->info.level_count;
    bool wanted = bg_scores_singly(plan);
    for (uint32_t l = 0; l < levels; l++)
        wanted &= tables->levels[l].sources[BG_CLASS_ROW].element <= BG_U8;
    if (!wanted)
        return true;

    tables->byte_keys = malloc(BG_MAX_LEVELS * sizeof *tables->byte_keys);
    for (uint32_t l = 0; tables->byte_keys && l < levels; l++)
        for (int32_t rank = INT8_MIN; rank <= INT8_MAX; rank++) {
            const float real =
                bg_real_of_rank(&tables->levels[l].sources[BG_CLASS_ROW], BG_I8, rank);
            tables->byte_keys[l][INT8_MAX - rank] =
                bg_score_key(plan->config.activation == BG_SIGMOID ? bg_sigmoid(real) : real);
        }
    return tables->byte_keys != NULL;
}

bool bg_tables_add_cutoffs(bg_tables *tables, const bg_plan *plan) {
    const uint32_t levels = plan->info.level_count;
    tables->limits = malloc((size_t)(BG_CUTOFFS + 1) * levels * sizeof(bg_limit));
    if (!tables->limits)
        return false;

    const float threshold = plan->config.score_threshold + 0.0f;
    const float first_logit = fmaxf(bg_logit_below(threshold), LOWEST_SPACED_LOGIT);

    for (uint32_t i = 0; i < BG_CUTOFFS; i++) {
        const float spaced = bg_sigmoid(first_logit + CUTOFF_STEP * (float)i);
        const float score = i == 0 ? threshold : fmaxf(spaced, threshold);
        tables->cutoff_scores[i] = score;
        tables->cutoff_logits[i] = lowest_logit(plan, score);

        for (uint32_t l = 0; l < levels; l++)
            tables->limits[i * levels + l] = limit_of(tables, plan, l, score);
    }

    for (uint32_t l = 0; l < levels; l++)
        tables->limits[BG_CUTOFFS * levels + l] = limit_of(tables, plan, l, NAN);

    /* Against a negative threshold, the block of a float that is not negative gets an entry that
     * says no more than that (see fold_tmpl.h). It must reach every cutoff. */
    for (uint32_t i = 0; i < BG_CUTOFFS * levels; i++)
        if (tables->levels[i % levels].sources[BG_CLASS_ROW].element > BG_U8 &&
            tables->limits[i % levels].rank < 0)
            tables->limits[i].block = BG_MIN(tables->limits[i].block, -1);
    return add_byte_keys(tables, plan);
}
