/* Which arrays are offered as heads: those that the user lists, else all, else those whose names
 * say what they are. shapes.c matches them to the recipes. */
#include "kernels/reading/lists.h"

#include "kernels/fail.h"

#include <stdlib.h>

#define ANY_HEAD ((1u << BG_ALL_HEADS) - 1)
#define EXTRA_HEADS (1u << BG_EXTRA | 1u << BG_PROTOTYPE)

typedef struct {
    bg_match_query query;
    bg_offer *offers; /* with room for every array */
    bg_matches *found;
} search;

/* What an array may be, going by its name alone. */
static bg_offer offer_of(const search *s, uint32_t index) {
    const bg_outputs outputs = bg_outputs_of(s->query.config);
    const bg_array *array = &outputs.arrays[index];
    bg_offer offer = {.array = index,
                      .heads = ANY_HEAD,
                      .extra = bg_extra_hinted(array),
                      .hinted = bg_head_hinted(array),
                      .place = -1};
    if (offer.extra)
        offer.heads &= ~(1u << BG_OBJ | 1u << BG_PROTOTYPE);
    return offer;
}

static bool is_score_sum(const search *s, uint32_t index) {
    const bg_config *config = s->query.config;
    const bg_recipe *named = bg_recipe_named(config->recipe);
    const int hinted = bg_head_hinted(&config->arrays[index]);
    return !(named && named->parts[BG_OBJ][0]) && hinted != BG_OBJ && hinted != BG_EXTRA &&
           bg_array_sums_scores(bg_outputs_of(config), index);
}

/* The listed arrays. No option lists objectness or extra values, so any other array may be those.
 */
static void offer_listed(search *s, const bg_head_lists *lists) {
    const bg_config *config = s->query.config;
    const bg_recipe *named = bg_recipe_named(config->recipe);
    s->query.offer_count = 0;
    for (uint32_t i = 0; i < config->array_count; i++) {
        bg_offer offer = offer_of(s, i);
        const bool may_be_extra =
            offer.hinted >= BG_EXTRA || !config->conf_names || (named && named->extra);
        offer.heads &= (may_be_extra ? EXTRA_HEADS : 0) | (lists->counts[BG_OBJ] == 0) << BG_OBJ;

        for (bg_head head = 0; head < BG_HEADS; head++)
            for (uint32_t place = 0; place < lists->counts[head]; place++)
                if (lists->arrays[head][place] == i)
                    offer = (bg_offer){
                        .array = i, .heads = 1u << head, .listed = true, .place = (int)place};

        if (offer.listed ||
            (offer.heads && bg_array_is_tensor(&config->arrays[i]) && !is_score_sum(s, i)))
            s->offers[s->query.offer_count++] = offer;
    }
}

/* Every tensor as any head. Priors and decoded boxes have the shape of offsets, and are left out
 * unless `all` is set. */
static void offer_tensors(search *s, bool all) {
    const bg_outputs outputs = bg_outputs_of(s->query.config);
    const bg_recipe *named = bg_recipe_named(s->query.config->recipe);
    const bool takes_decoded = named && bg_is_decoded(named->coding);
    s->query.offer_count = 0;
    for (uint32_t i = 0; i < outputs.count; i++) {
        const bg_array *array = &outputs.arrays[i];
        if (!bg_array_is_tensor(array) || is_score_sum(s, i))
            continue;

        bg_offer offer = offer_of(s, i);
        if (!all &&
            (takes_decoded ? bg_array_is_priors(array) : bg_array_is_named_as_positions(array)))
            offer.heads = 0;
        for (uint32_t l = 0; strncmp(bg_array_name(array), "head", 4) == 0 && l < BG_MAX_LEVELS;
             l++)
            if (bg_find_numbered(outputs, "head", l) == array)
                offer.place = (int)l;
        s->offers[s->query.offer_count++] = offer;
    }
}

static void narrow_by_names(search *s) {
    for (bg_offer *offer = s->offers; offer < s->offers + s->query.offer_count; offer++) {
        offer->heads &= offer->hinted < 0 ? 1u << BG_OBJ | EXTRA_HEADS : 1u << offer->hinted;
    }
}

/* Whether the shapes leave no choice of arrays and recipe. */
static bool is_decided(const bg_matches *found) {
    uint32_t usual = 0;
    for (uint32_t i = 0; i < found->count; i++)
        usual += found->items[i].yields ? 0 : 1 + found->items[i].alike;
    return usual == 1;
}

static void match_unlisted(search *s, bool all) {
    offer_tensors(s, all);
    bg_shapes_match(&s->query, s->found);
    if (is_decided(s->found))
        return;

    bg_matches by_names = {0};
    narrow_by_names(s);
    bg_shapes_match(&s->query, &by_names);
    if (by_names.count == 0 && s->query.priors > 0) {
        const bg_head_lists lists = bg_lists_of_offers(&s->query);
        bg_lists_match(&lists, &s->query, &by_names);
    }

    const bool takes_names = by_names.count > 0 || by_names.out_of_memory;
    bg_matches_clear(takes_names ? s->found : &by_names);
    if (takes_names)
        *s->found = by_names;
}

static bg_status find_unlisted(search *s, bg_error *error) {
    match_unlisted(s, false);
    if (s->found->count == 0 && s->query.config->as_given)
        match_unlisted(s, true);
    return s->found->count > 0 ? BG_OK : bg_refuse_no_fit(s->query.config, s->query.priors, error);
}

static bg_status find_listed(search *s, const bg_head_lists *lists, bg_error *error) {
    const bg_outputs outputs = bg_outputs_of(s->query.config);
    offer_listed(s, lists);
    bg_shapes_match(&s->query, s->found);
    if (s->found->count == 0 && s->query.priors > 0)
        bg_lists_match(lists, &s->query, s->found);

    if (s->found->count > 1 && s->query.priors > 0)
        return bg_refuse_arrays(outputs, BG_ERROR_AMBIGUOUS,
                                "the shapes read both with channels first and with channels last",
                                "Save the heads joined, as [N, 4] and [N, C].", error);
    if (s->found->count > 0)
        return BG_OK;
    if (lists->counts[BG_LOC] == 0)
        return bg_refuse_no_fit(s->query.config, s->query.priors, error);

    /* A plan says best what is wrong with levels that it does not know. */
    bg_match match;
    for (bg_form form = 0; form < BG_FORMS; form++)
        if (bg_lists_read(lists, outputs, form, &match)) {
            bg_matches_add(s->found, &match);
            return BG_OK;
        }
    return bg_refuse_arrays(outputs, BG_ERROR_SHAPE, "the loc and conf arrays do not pair up",
                            "The heads of a level have one grid, and all one order of axes.",
                            error);
}

/* Each may be matched with every other, so their number bounds the time that matching takes. */
static bg_status check_tensor_count(bg_outputs outputs, bg_error *error) {
    enum { MOST_TENSORS = 256 };
    uint32_t tensors = 0;
    for (uint32_t i = 0; i < outputs.count; i++)
        tensors += outputs.arrays[i].axes > 1 && bg_array_is_tensor(&outputs.arrays[i]);
    if (tensors > MOST_TENSORS)
        return BG_FAIL(error, BG_ERROR_LIMIT,
                       "%u tensors are past the limit of %d; keep only the heads, or name them "
                       "with " BG_OPTION("loc") " and " BG_OPTION("conf"),
                       tensors, MOST_TENSORS);
    return BG_OK;
}

bg_status bg_matches_find(const bg_config *config, size_t priors, bg_matches *found,
                          bg_error *error) {
    bg_head_lists lists = {0};
    bg_status status = bg_lists_find(config, &lists, error);
    if (status == BG_OK && lists.counts[BG_CONF] == 0)
        status = check_tensor_count(bg_outputs_of(config), error);
    if (status != BG_OK)
        return status;

    bg_offer *offers = calloc(config->array_count, sizeof *offers);
    search s = {{config, priors, offers, 0}, offers, found};
    if (offers)
        status =
            lists.counts[BG_CONF] > 0 ? find_listed(&s, &lists, error) : find_unlisted(&s, error);
    const bool lacked_memory = !offers || found->out_of_memory;
    free(offers);
    return lacked_memory ? bg_out_of_memory(error) : status;
}
