#include "kernels/reading/trial.h"

/* The order of a level's heads where a model concatenates them. */
static const bg_head concatenation[BG_LEVEL_HEADS] = {BG_LOC, BG_OBJ, BG_CONF, BG_EXTRA};

/* DINO has 900. More would take in every SSD. */
enum { MOST_USUAL_QUERIES = 1000 };

/* A match while it is filled in. */
typedef struct {
    bg_match match;
    uint32_t arrays, listed; /* that its levels use */
    bool extra_is_hinted;
} draft;

/* The channels that an anchor has in the array that holds `head`; 0 if there is no such array. */
static size_t array_depth(const bg_shape_trial *t, bg_head head, bg_depths depths) {
    if (!t->concatenated)
        return bg_head_depth(t->recipe, head, depths);

    size_t depth = 0;
    for (bg_head part = 0; head == BG_CONF && part < BG_LEVEL_HEADS; part++)
        depth += bg_head_depth(t->recipe, part, depths);
    return depth;
}

static size_t anchors_per_cell(const bg_shape_trial *t, uint32_t level, uint32_t levels) {
    if (bg_form_is_joined(t->form))
        return 1;
    return bg_recipe_anchors_per_cell(t->recipe, t->query->config, level, levels);
}

/* `finest` with the grid of a later level. */
static bg_head_view on_level(const bg_shape_trial *t, bg_head_view finest, uint32_t level) {
    for (int axis = BG_AXIS_Y; axis <= BG_AXIS_X && !bg_form_is_joined(t->form); axis++) {
        const size_t halved = (finest.extent[axis] + ((size_t)1 << level) - 1) >> level;
        finest.extent[axis] = t->recipe->fixed_grids ? t->recipe->grids[level] : halved;
    }
    return finest;
}

static bool is_offered_as(const bg_shape_trial *t, const bg_offer *offer, bg_head head) {
    return offer->heads & 1u << head &&
           (head != BG_EXTRA || !offer->extra || offer->extra == t->recipe->extra);
}

/* The arrays that can be `head` with the grid and channels of `wanted`: how many, and the first. */
static uint32_t look_up(const bg_shape_trial *t, bg_head head, const bg_head_view *wanted,
                        const bg_viewed **first) {
    const size_t channels =
        t->form == BG_FORM_BLOCKS ? bg_round_up(wanted->channels, BG_BLOCK) : wanted->channels;
    uint32_t count = 0;
    for (const bg_viewed *at = t->arrays; at < t->arrays + t->array_count && count < 2; at++) {
        if (at->view.channels != channels || !bg_views_share_grid(&at->view, wanted) ||
            !is_offered_as(t, at->offer, head))
            continue;
        if (count++ == 0)
            *first = at;
    }
    return count;
}

/* DETR's [300, 84], read the wrong way round, has the 84 anchors of a 64x64 input. */
static bool is_too_small_to_be_joined(const bg_shape_trial *t, const bg_head_view *output) {
    enum { ANCHORS_AT_128_PIXELS = 336 };
    return (t->recipe->is_export || t->concatenated) && !bg_row_of(t->recipe)->has_queries &&
           output->extent[BG_AXIS_X] < BG_MIN(output->channels, ANCHORS_AT_128_PIXELS);
}

uint32_t bg_trial_levels(const bg_shape_trial *t, const bg_head_view *finest) {
    bg_head_view grid = on_level(t, *finest, 0);
    if (!bg_views_share_grid(&grid, finest) || finest->channels > INT32_MAX)
        return 0;
    if (bg_row_of(t->recipe)->has_queries && !t->named &&
        finest->extent[BG_AXIS_X] > MOST_USUAL_QUERIES)
        return 0;
    if (bg_form_is_joined(t->form))
        return !is_too_small_to_be_joined(t, finest);
    if (t->recipe->fixed_grids)
        return t->recipe->level_count;

    uint32_t levels = 1;
    for (const bg_viewed *next; levels < BG_MAX_LEVELS && bg_view_cells(&grid) > 1; levels++) {
        grid = on_level(t, *finest, levels);
        if (look_up(t, BG_CONF, &grid, &next) == 0)
            break;
    }
    return levels > 1 ? levels : 0;
}

/* Gives each of the recipe's heads its share of the level's one array. */
static void split_level(const bg_shape_trial *t, bg_head_view *level, bg_depths depths) {
    bg_head_view share = level[BG_CONF];
    for (size_t i = 0; i < BG_LEVEL_HEADS; i++) {
        share.channels = bg_head_depth(t->recipe, concatenation[i], depths);
        if (share.channels > 0)
            level[concatenation[i]] = share;
        share.first_channel += share.channels;
    }
}

static bool fill_level(const bg_shape_trial *t, const bg_head_view *finest, uint32_t l, draft *d) {
    const size_t per_cell = anchors_per_cell(t, l, d->match.levels);
    bg_head_view *level = d->match.views[l], wanted = on_level(t, *finest, l);
    const bg_viewed *used[BG_LEVEL_HEADS] = {0};

    for (bg_head head = 0; head < BG_LEVEL_HEADS; head++) {
        wanted.channels = per_cell * array_depth(t, head, d->match.depths);
        if (wanted.channels == 0)
            continue;

        const uint32_t matches = look_up(t, head, &wanted, &used[head]);
        if (matches == 0)
            return false;
        const size_t groups = used[head]->view.extent[BG_AXIS_GROUP];
        if (groups != 1 && groups != per_cell && t->form != BG_FORM_BLOCKS)
            return false;
        for (bg_head earlier = 0; matches == 1 && earlier < head; earlier++)
            if (used[earlier] == used[head])
                return false;

        level[head] = used[head]->view;
        level[head].channels = wanted.channels;
        d->match.alike |= matches > 1;
        d->extra_is_hinted |= head == BG_EXTRA && used[head]->offer->extra;
        d->arrays++;
        d->listed += used[head]->offer->listed;
    }

    if (!used[BG_CONF])
        return false;
    const bg_offer *conf = used[BG_CONF]->offer;
    d->match.places[l] = conf->place >= 0 ? (uint32_t)conf->place : l;
    if (!t->concatenated)
        return true;

    /* An array that is called a head of one kind is not all of them. */
    split_level(t, level, d->match.depths);
    return per_cell == 1 && (conf->listed || conf->hinted < 0);
}

static bool fits_recipe(const bg_shape_trial *t, const bg_match *match) {
    if (t->is_custom)
        return match->views[0][BG_CONF].extent[BG_AXIS_X] == t->query->priors;

    bg_config shapes = *t->query->config;
    shapes.recipe = t->named || t->recipe->is_export ? t->recipe->name : NULL;
    bg_match_configure(match, &shapes);
    bg_fit fit;
    return bg_recipe_fit(t->recipe, &shapes, &fit) != BG_NO_FIT;
}

/* Whether there are more arrays on the finest grid than the match takes. */
static bool leaves_arrays(const bg_shape_trial *t, const draft *d) {
    uint32_t on_grid = 0;
    for (const bg_viewed *at = t->arrays; at < t->arrays + t->array_count; at++)
        on_grid +=
            at->offer->heads != 0 && bg_views_share_grid(&at->view, &d->match.views[0][BG_CONF]);
    return t->listed_count == 0 && on_grid > d->arrays / d->match.levels;
}

/* Almost any array fits a fused head or an export. Another on the same grid shows that it is only
 * a part of some other model, such as the scores beside decoded boxes. */
static bool is_part_of_another(const bg_shape_trial *t, const draft *d) {
    const bool like_export =
        t->recipe->is_export || (t->concatenated && bg_form_is_joined(t->form));
    const bool is_guess = !t->named && (t->recipe->needs_name || t->concatenated);
    if (!like_export || d->match.views[0][BG_CONF].extent[BG_AXIS_FRAME] == 1)
        return (like_export || is_guess) && leaves_arrays(t, d);

    /* One level of any model also reads as a batch of exports. */
    uint32_t offered = 0;
    for (const bg_viewed *at = t->arrays; at < t->arrays + t->array_count; at++)
        offered += at->offer->heads != 0;
    return t->listed_count == 0 && offered > d->arrays;
}

/* Heads by level win over the joined ones that a model computes from them; then more arrays over
 * fewer; and then, since [84, 8400] also reads as 84 anchors, more anchors than channels. */
static uint32_t rank_of(const bg_shape_trial *t, const draft *d) {
    const bg_head_view *conf = &d->match.views[0][BG_CONF];
    const uint32_t arrays = d->arrays + (t->prototype.channels > 0);
    if (!bg_form_is_joined(t->form))
        return 2 * (BG_ALL_HEADS + 1 + arrays);

    const bool is_fused = t->recipe->is_export || t->concatenated;
    return 2 * arrays + (!is_fused || conf->extent[BG_AXIS_X] > bg_view_array_channels(conf));
}

void bg_trial_fill(const bg_shape_trial *t, const bg_viewed *finest) {
    const uint32_t levels = bg_trial_levels(t, &finest->view);
    if (levels == 0)
        return;

    const size_t depth = finest->view.channels / anchors_per_cell(t, 0, levels);
    const size_t others = array_depth(t, BG_CONF, t->depths);
    if (depth <= others)
        return;

    draft d = {.match = {.recipe = t->is_custom ? NULL : t->recipe,
                         .depths = {(uint32_t)(depth - others), t->depths.bins, t->depths.extras},
                         .levels = levels,
                         .concatenated = t->concatenated,
                         .yields = t->yields,
                         .needs_name = t->recipe->needs_name && !t->named}};
    d.match.views[0][BG_PROTOTYPE] = t->prototype;
    for (uint32_t l = 0; l < levels; l++)
        if (!fill_level(t, &finest->view, l, &d))
            return;
    if (d.listed != t->listed_count || !fits_recipe(t, &d.match) || is_part_of_another(t, &d))
        return;

    const bool guesses_extras =
        d.match.views[0][BG_EXTRA].channels > 0 && !d.extra_is_hinted && t->prototype.channels == 0;
    d.match.in_doubt = !t->named && (t->concatenated || guesses_extras);
    /* Concatenated, the last classes would pass for extra values. */
    d.match.yields |= guesses_extras && t->concatenated &&
                      (!t->named || bg_drops_extras(t->query->config, t->recipe));
    d.match.yields |= t->concatenated && leaves_arrays(t, &d);
    d.match.rank = rank_of(t, &d);
    bg_matches_add(t->found, &d.match);
}
