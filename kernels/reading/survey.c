/* One pass over a frame's values. */
#include "kernels/reading/survey.h"

#include "kernels/fail.h"
#include "kernels/model/recipes.h"

#include <stdlib.h>

/* Scores at which a column counts as almost 0, as unlikely, as likely, and as sure. */
#define ALMOST_ZERO 0.002f
#define UNLIKELY 0.1f
#define LIKELY 0.3f
#define SURE 0.5f

bg_status bg_frame_open(const bg_plan *plan, const bg_frame *frame, bg_workspace workspace,
                        bg_opened_frame *opened, bg_error *error) {
    opened->memory = NULL;
    if (!workspace.data) {
        workspace.size = plan->converted_size + BG_ALIGNMENT;
        workspace.data = opened->memory = malloc(workspace.size);
    }

    const bg_status status =
        workspace.data ? bg_frame_find_tensors(plan, frame, workspace, &opened->input, error)
                       : bg_out_of_memory(error);
    if (status != BG_OK)
        bg_frame_close(opened);
    return status;
}

void bg_frame_close(bg_opened_frame *opened) {
    free(opened->memory);
    opened->memory = NULL;
}

BG_INLINE void read_as(const bg_tensor *tensor, const uint8_t *at, size_t gap, uint32_t count,
                       float *restrict values, bg_element element) {
    const bg_tensor codes = {.scale = tensor->scale, .zero_point = tensor->zero_point};
    for (uint32_t n = 0; n < count; n++)
        values[n] = bg_element_real(element, &codes, at + n * gap);
}

void bg_read_values(const bg_input *input, const bg_plan_view *view, uint32_t cell, uint32_t a,
                    uint32_t count, float *values) {
    const bg_tensor *tensor = &view->tensor->readable;
    const uint8_t *data = input->data[view->tensor->index];
    const uint32_t y = cell / tensor->width, x = cell % tensor->width;
    const bg_element element = bg_tensor_element(tensor);
    const size_t plane = tensor->storage == BG_CHW ? (size_t)tensor->height * tensor->width : 1;
    const size_t gap =
        view->value_step * plane * (element == BG_B16_SPLIT ? 1 : bg_element_width(element));

    /* Values are evenly spaced to the end of a block, or of a tile. */
    for (uint32_t n = 0, run = count; n < count; n += run) {
        const uint32_t channel = bg_view_channel(view, a, n),
                       in_tile = channel % tensor->tile_channels;
        if (tensor->storage == BG_CBLOCK) {
            const uint32_t left =
                BG_MIN(BG_BLOCK - in_tile % BG_BLOCK, tensor->tile_channels - in_tile);
            run = view->value_step == 1 ? BG_MIN(count - n, left) : 1;
        }

        const uint8_t *at = data + bg_tensor_offset(tensor, y, x, channel);
        if (element == BG_I8)
            read_as(tensor, at, gap, run, values + n, BG_I8);
        else if (element == BG_F32)
            read_as(tensor, at, gap, run, values + n, BG_F32);
        else
            read_as(tensor, at, gap, run, values + n, element);
    }
}

static void correlate(bg_correlation *self, double a, double b) {
    if (!isfinite(a))
        return;
    self->n++;
    self->a += a;
    self->b += b;
    self->aa += a * a;
    self->bb += b * b;
    self->ab += a * b;
}

static void add_values(bg_value_range *self, const float *values, size_t count) {
    uint32_t outside = 0, nonzero = 0, nan = 0;
#pragma omp simd reduction(+ : outside, nonzero, nan)
    for (size_t i = 0; i < count; i++) {
        outside += (values[i] < -BG_SCORE_SLACK) | (values[i] > 1 + BG_SCORE_SLACK);
        nonzero += values[i] != 0;
        nan += values[i] != values[i];
    }
    self->count += count;
    self->outside += outside;
    self->nonzero += nonzero;
    self->nan += nan;
}

static float highest_of(const float *values, size_t first, size_t end) {
    float highest = -INFINITY;
#pragma omp simd reduction(max : highest)
    for (size_t i = first; i < end; i++)
        highest = values[i] > highest ? values[i] : highest;
    return highest;
}

/* What the survey of one frame works with. */
typedef struct {
    const bg_plan *plan;
    const bg_input *input;
    bg_survey *survey;
    float *scores; /* each anchor's best */
    float *values; /* one anchor's classes */
} surveying;

static void note_box(const surveying *s, const float box[4], uint32_t anchor) {
    bg_survey *survey = s->survey;
    add_values(&survey->boxes, box, 4);
    survey->like_corners += box[2] > box[0] && box[3] > box[1];
    survey->negative_sizes += box[2] < -BG_SCORE_SLACK || box[3] < -BG_SCORE_SLACK;

    for (size_t k = 0; s->plan->priors && k < 2; k++) {
        correlate(&survey->with_centre[k][0], box[k], s->plan->priors[anchor].y);
        correlate(&survey->with_centre[k][1], box[k], s->plan->priors[anchor].x);
    }
}

/* Turns three of an anchor's logits into scores. */
static void activate(const surveying *s, float three[3]) {
    const bg_activation activation = s->plan->config.activation;
    for (int i = 0; activation == BG_SIGMOID && i < 3; i++)
        three[i] = bg_sigmoid(three[i]);
    if (activation != BG_SOFTMAX)
        return;

    const float highest = highest_of(s->values, 0, s->plan->info.classes);
    const float *values = s->values;
    const size_t count = s->plan->info.classes;
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t c = 0; c < count; c++)
        sum += bg_exp_bounded(values[c] - highest);
    for (int i = 0; i < 3; i++)
        three[i] = bg_exp(three[i] - highest) / sum;
}

/* Pose, mask and rotated-box exports have their own columns after the classes. Beside objectness
 * these cannot be told from classes by their values. */
static bool may_have_extra_columns(const bg_plan *plan) {
    return bg_is_decoded(plan->config.coding) && plan->config.activation == BG_NO_ACTIVATION &&
           !plan->has_objectness;
}

static void note_columns(uint64_t *restrict far_from_zero, const float *values, size_t columns) {
    for (size_t c = 0; c < columns; c++)
        far_from_zero[c] += fabsf(values[c]) >= LIKELY;
}

/* Returns the best class's score. */
static float note_classes(const surveying *s) {
    const bg_plan *plan = s->plan;
    /* A limit on the classes may leave unknown columns out, but not before a recipe's extra values.
     */
    const size_t columns =
        plan->config.classes && !plan->config.extra ? plan->config.classes : plan->info.classes;
    bg_totals *totals = &s->survey->totals;
    add_values(&s->survey->scores, s->values, columns);
    if (may_have_extra_columns(plan))
        note_columns(totals->far_from_zero, s->values, columns);

    float three[3] = {s->values[0], s->values[plan->info.classes - 1],
                      highest_of(s->values, plan->first_class, plan->end_class)};
    activate(s, three);
    totals->first_likely += three[0] >= LIKELY;
    totals->first_sure += three[0] > SURE;
    totals->last_likely += three[1] >= LIKELY;
    totals->last_sure += three[1] > SURE;
    return three[2];
}

bool bg_skips_objectness(const bg_plan *plan) {
    const bg_recipe *recipe = plan->info.recipe;
    return recipe && bg_row_of(recipe)->objectness_is_one &&
           plan->levels[0].classes.first_channel == plan->levels[0].boxes.first_channel + 5 &&
           !plan->has_objectness;
}

static void note_anchor(const surveying *s, const bg_plan_level *level, uint32_t cell, uint32_t a) {
    const uint32_t anchor = bg_anchor_number(level, cell, a);
    float objectness = 1, box[4];
    if (s->plan->has_objectness) {
        bg_read_values(s->input, &level->objectness, cell, a, 1, &objectness);
        add_values(&s->survey->objectness, &objectness, 1);
        if (s->plan->config.activation == BG_SIGMOID)
            objectness = bg_sigmoid(objectness);
    }
    if (bg_skips_objectness(s->plan)) {
        float with_objectness[5];
        bg_read_values(s->input, &level->boxes, cell, a, 5, with_objectness);
        s->survey->totals.objects += with_objectness[4] >= SURE;
    }
    if (level->boxes.values == 4) {
        bg_read_values(s->input, &level->boxes, cell, a, 4, box);
        note_box(s, box, anchor);
    } else {
        bg_read_values(s->input, &level->boxes, cell, a, 1, box);
        add_values(&s->survey->boxes, box, 1);
    }

    if (s->plan->config.extra && !s->plan->priors) {
        float x;
        bg_read_values(s->input, &level->extra, cell, a, 1, &x);
        s->survey->totals.first_extra_far += fabsf(x) >= LIKELY;
        s->survey->totals.first_extra_small += x >= 0 && x < ALMOST_ZERO;
    }

    s->survey->lowest_box = BG_MIN(box[0], s->survey->lowest_box);
    s->survey->highest_box = BG_MAX(box[0], s->survey->highest_box);

    bg_read_values(s->input, &level->classes, cell, a, level->classes.values, s->values);
    const float best_class = note_classes(s);
    bg_totals *totals = &s->survey->totals;
    s->scores[anchor] = objectness * best_class;
    totals->sure += s->scores[anchor] >= SURE;
    if (s->plan->has_objectness && objectness >= SURE) {
        totals->objects++;
        totals->classless += best_class < UNLIKELY;
    }
}

static bg_status survey_input(const bg_plan *plan, const bg_input *input, bg_survey *survey,
                              bg_error *error) {
    float *scores = calloc((size_t)plan->info.anchors + plan->info.classes, sizeof *scores);
    if (!scores)
        return bg_out_of_memory(error);

    const surveying s = {plan, input, survey, scores, scores + plan->info.anchors};
    *survey = (bg_survey){
        .totals.anchors = plan->info.anchors, .lowest_box = INFINITY, .highest_box = -INFINITY};
    for (const bg_plan_level *level = plan->levels; level < plan->levels + plan->info.level_count;
         level++)
        for (uint32_t cell = 0; cell < level->height * level->width; cell++)
            for (uint32_t a = 0; a < level->anchors_per_cell; a++)
                note_anchor(&s, level, cell, a);

    survey->totals.any_score = survey->scores.nonzero > 0;
    survey->units = bg_units_shown(plan, input);
    survey->size = bg_input_size_shown(plan, input);
    bg_survey_best(plan, input, scores, survey);
    free(scores);
    return BG_OK;
}

bg_status bg_survey_frame(const bg_plan *plan, const bg_frame *frame, bg_workspace workspace,
                          bg_survey *survey, bg_error *error) {
    bg_opened_frame opened;
    bg_status status = bg_frame_open(plan, frame, workspace, &opened, error);
    if (status == BG_OK)
        status = survey_input(plan, &opened.input, survey, error);
    bg_frame_close(&opened);
    return status;
}

/* Sizes in fractions can be several times the input's, but centres and first corners stay near it.
 */
bg_units bg_units_shown(const bg_plan *plan, const bg_input *input) {
    const bg_plan_level *level = &plan->levels[0];
    bg_units units = BG_USUAL_UNITS;
    for (uint32_t cell = 0;
         bg_is_decoded(plan->config.coding) && cell < level->width && units != BG_PIXELS; cell++) {
        float centre[2];
        bg_read_values(input, &level->boxes, cell, 0, 2, centre);
        const float farthest = BG_MAX(centre[0], centre[1]);
        if (farthest > 0 && isfinite(farthest))
            units = farthest > 4 ? BG_PIXELS : BG_FRACTIONS;
    }
    return units;
}

void bg_totals_add(bg_totals *totals, const bg_totals *more) {
    totals->anchors += more->anchors;
    totals->sure += more->sure;
    totals->objects += more->objects;
    totals->classless += more->classless;
    totals->first_likely += more->first_likely;
    totals->first_sure += more->first_sure;
    totals->last_likely += more->last_likely;
    totals->last_sure += more->last_sure;
    totals->any_score |= more->any_score;
    for (size_t c = 0; c < BG_MAX_CLASSES; c++)
        totals->far_from_zero[c] += more->far_from_zero[c];

    totals->first_extra_far += more->first_extra_far;
    totals->first_extra_small += more->first_extra_small;
    totals->best += more->best;
    totals->sizeless += more->sizeless;
    totals->duplicates += more->duplicates;
    for (uint32_t i = 0; i < more->spread_count && totals->spread_count < BG_MOST_SPREADS; i++)
        totals->spreads[totals->spread_count++] = more->spreads[i];
}
