/* Reading a later frame's arrays as the first frame's were read. */
#include "kernels/fail.h"
#include "kernels/reading/given.h"
#include "kernels/reading/making.h"

/* How well a match stands for the first's: 0 if not at all, and more if it has the same names. */
static int likeness(const bg_plan *like, const bg_match *match, bg_outputs outputs) {
    const bg_match *first = &like->reading->match;
    if (match->recipe != first->recipe || match->levels != first->levels || match->alike ||
        match->concatenated != first->concatenated)
        return 0;

    bool same_names = true;
    for (uint32_t l = 0; l < first->levels; l++)
        for (bg_head head = 0; head < BG_ALL_HEADS; head++) {
            const bg_head_view *a = &first->views[l][head], *b = &match->views[l][head];
            if (a->channels == 0)
                continue;
            if (a->channels != b->channels || a->extent[BG_AXIS_Y] != b->extent[BG_AXIS_Y] ||
                a->extent[BG_AXIS_X] != b->extent[BG_AXIS_X])
                return 0;
            same_names &= strcmp(bg_array_name(&like->given->config.arrays[a->array]),
                                 bg_array_name(&outputs.arrays[b->array])) == 0;
        }
    return 1 + same_names;
}

static bg_status find_alike(bg_making *m, const bg_plan *like, bg_error *error) {
    const bg_match *first = &like->reading->match, *best = NULL;
    bg_config query = *m->given;
    query.recipe = first->recipe ? first->recipe->name : NULL;
    query.bins = like->config.bins;
    query.input_width = like->config.input_width;
    query.input_height = like->config.input_height;

    bg_matches found = {0};
    bg_status status =
        bg_matches_find(&query, first->recipe ? 0 : like->info.anchors, &found, error);
    for (int wanted = 2; status == BG_OK && !best && wanted > 0; wanted--)
        for (uint32_t i = 0; !best && i < found.count; i++)
            best = likeness(like, &found.items[i], bg_outputs_of(&query)) == wanted
                       ? &found.items[i]
                       : NULL;

    if (status == BG_OK && !best)
        status = BG_FAIL(error, BG_ERROR_SHAPE, "its shapes differ from the first frame's");
    if (status == BG_OK && !(m->reading = bg_reading_new(best)))
        status = bg_out_of_memory(error);
    bg_matches_clear(&found);
    return status;
}

static bg_status check_same_priors(bg_making *m, const bg_config *model, bg_error *error) {
    const bg_outputs outputs = bg_outputs_of(m->given);
    bg_status status = BG_OK;
    if (model->anchor_sizes && !m->given->anchor_sizes)
        status = bg_own_anchors(outputs, model, &m->anchor_sizes, error);
    if (model->coding == BG_CODING_OFFSETS && !m->given->priors &&
        !bg_array_is_priors(&outputs.arrays[m->reading->match.views[0][BG_LOC].array]))
        status = bg_prior_table_find(outputs, model->prior_count, &m->priors, error);

    if (status == BG_OK &&
        (m->anchor_sizes || (m->priors.count > 0 && !bg_prior_table_equals(&m->priors, model))))
        return BG_FAIL(error, BG_ERROR_SHAPE, "its anchors differ from the first frame's");
    return status;
}

bg_status bg_plan_alike(const bg_plan *like, bg_outputs outputs, bg_plan **plan, bg_error *error) {
    bg_config given = like->given->config;
    bg_making m = {.given = &given, .config = bg_reading_apart(like)};
    given.arrays = m.config.arrays = outputs.arrays;
    given.array_count = m.config.array_count = outputs.count;

    bg_status status = bg_outputs_check(outputs, error);
    if (status == BG_OK)
        status = find_alike(&m, like, error);
    if (status == BG_OK)
        status = check_same_priors(&m, &m.config, error);
    for (uint32_t l = 0; status == BG_OK && !like->config.extra && l < m.config.level_count; l++)
        m.reading->match.views[l][BG_EXTRA] = m.reading->match.views[l][BG_PROTOTYPE] =
            (bg_head_view){0};
    if (status == BG_OK)
        status = bg_reading_describe_tensors(m.reading, &m.config, error);

    m.fit.recipe = like->info.recipe;
    status = bg_making_finish(&m, status, &bg_kernel_reference, plan, error);
    return bg_plan_keep_given(plan, &given, bg_respell(status, &given, error), error);
}
