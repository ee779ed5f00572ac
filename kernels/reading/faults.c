/* The faults that values show. scales.c has those that a description shows by itself. */
#include "kernels/reading/faults.h"

#include "kernels/fail.h"
#include "kernels/reading/reading.h"

#include <stdarg.h>
#include <stdio.h>

#define DUMP_THE_HEADS "Dump the raw heads in its place, from before the model decodes them."
#define CHECK_THE_LAYOUT                                                                           \
    "Check the layout, the order of axes and channels, the type and the scales."

/* A box that moves with its cell has 1, and the worst of real frames 0.7. */
#define WRONG_SPREAD 0.95f

/* Values that have had a sigmoid range over more than this, unlike made-up ones that are all alike.
 */
#define SIGMOID_RANGE 0.2f

/* Fewer anchors than these show no pattern, and no crowd. */
enum { LEAST_ANCHORS = 16, LEAST_ANCHORS_FOR_A_CROWD = 512 };

bool bg_fault_set(bg_fault *fault, bg_remedy remedy, const char *help, const char *format, ...) {
    *fault = (bg_fault){.help = help, .remedy = remedy};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fault->cause, sizeof fault->cause, format, arguments);
    va_end(arguments);
    return true;
}

bg_tensor_name bg_name_of_tensor(bg_subject subject, const bg_plan_tensor *tensor) {
    const bg_reading *reading = subject.plan->reading;
    const bg_outputs outputs = bg_outputs_of(subject.given);
    bg_tensor_name name;
    snprintf(name.text, sizeof name.text, "%s%u", bg_head_name(tensor->head), tensor->level);
    if (reading) {
        const uint32_t array = reading->match.views[tensor->level][tensor->head].array;
        snprintf(name.text, sizeof name.text, "%s",
                 bg_outputs_label(outputs, &outputs.arrays[array]).text);
    }
    return name;
}

static bool goes_together(const bg_correlation *c) {
    const double spread_a = c->n * c->aa - c->a * c->a, spread_b = c->n * c->bb - c->b * c->b;
    return spread_a > 1e-6 * c->n * c->aa && spread_b > 1e-6 * c->n * c->bb &&
           c->n * c->ab - c->a * c->b > 0.8 * sqrt(spread_a * spread_b);
}

/* Offsets and distances are alike all over the image, whereas anchors and decoded boxes follow
 * their priors across it. */
static bool follow_their_priors(const bg_survey *survey) {
    const bg_correlation(*c)[2] = survey->with_centre;
    return (goes_together(&c[0][0]) && goes_together(&c[1][1])) ||
           (goes_together(&c[0][1]) && goes_together(&c[1][0]));
}

static bool has_fault_in_boxes(bg_subject subject, const bg_survey *survey, bg_fault *fault) {
    const bg_config *config = &subject.plan->config;
    const bg_tensor_name name = bg_name_of_tensor(subject, subject.plan->levels[0].boxes.tensor);
    const uint64_t anchors = survey->totals.anchors;
    if (survey->boxes.nan == survey->boxes.count)
        return bg_fault_set(fault, BG_NO_REMEDY, NULL, "every box value of '%s' is NaN", name.text);
    if (subject.plan->priors && config->coding != BG_CODING_BOUNDED_OFFSETS &&
        anchors >= LEAST_ANCHORS_FOR_A_CROWD && survey->boxes.outside == 0 &&
        survey->lowest_box >= 0 && survey->highest_box - survey->lowest_box > SIGMOID_RANGE &&
        !follow_their_priors(survey))
        return bg_fault_set(fault, BG_TRY_NO_ACTIVATION, DUMP_THE_HEADS,
                            "the box values of '%s' all lie in 0..1, so they have had a sigmoid",
                            name.text);
    if (anchors < LEAST_ANCHORS || config->bins > 1)
        return false;

    /* Sizes that are not bounded by a prior may well be above the shifts everywhere. */
    const bool corners = survey->like_corners >= anchors - anchors / 50 &&
                         config->coding != BG_CODING_CELL_OFFSETS &&
                         !bg_shifts_within_cell(config->coding);
    if (config->coding == BG_CODING_DECODED_CORNERS)
        return survey->like_corners < anchors / 2 &&
               survey->boxes.nonzero > survey->boxes.count / 2 &&
               bg_fault_set(fault, BG_NO_REMEDY, DUMP_THE_HEADS,
                            "'%s' does not hold decoded corners", name.text);
    if (config->coding == BG_CODING_DECODED && corners)
        return bg_fault_set(fault, BG_NO_REMEDY, DUMP_THE_HEADS,
                            "'%s' holds decoded corners, not centres and sizes", name.text);
    if (corners || follow_their_priors(survey))
        return bg_fault_set(fault, BG_NO_REMEDY, DUMP_THE_HEADS,
                            "'%s' holds anchors or decoded boxes, not offsets", name.text);
    return config->coding == BG_CODING_DECODED && survey->negative_sizes > anchors / 20 &&
           bg_fault_set(fault, BG_NO_REMEDY, CHECK_THE_LAYOUT,
                        "'%s' has many negative sizes, so its boxes are not decoded", name.text);
}

/* The first column after the first that no class can be; 0 if there is none. TFLite's keypoints and
 * most angles lie in 0..1, but no class is on a third of the anchors. */
static uint32_t first_odd_column(const bg_plan *plan, const bg_totals *totals) {
    const uint32_t columns = plan->info.classes - (plan->config.background == BG_BACKGROUND_LAST);
    for (uint32_t c = 1; totals->anchors >= LEAST_ANCHORS && c < columns; c++)
        if (totals->far_from_zero[c] > totals->anchors / 3)
            return c;
    return 0;
}

static bool has_fault_in_scores(bg_subject subject, const bg_plan_view *view,
                                const bg_value_range *range, const bg_totals *totals,
                                bg_fault *fault) {
    const bool are_logits = subject.plan->config.activation != BG_NO_ACTIVATION;
    const bg_tensor_name name = bg_name_of_tensor(subject, view->tensor);
    if (range->nan == range->count)
        return bg_fault_set(fault, BG_NO_REMEDY, NULL, "every score of '%s' is NaN", name.text);
    if (are_logits && range->outside == 0 && range->nonzero > 0)
        return bg_fault_set(fault, BG_TRY_NO_ACTIVATION, NULL,
                            "the scores of '%s' all lie in 0..1, so they are probably not logits",
                            name.text);
    if (are_logits || range->outside <= range->count / 100)
        return false;

    bg_fault_set(fault, BG_TRY_ACTIVATIONS, CHECK_THE_LAYOUT,
                 "many scores of '%s' lie outside 0..1, so they are not probabilities", name.text);
    fault->number = first_odd_column(subject.plan, totals);
    return true;
}

static bool has_fault_in_geometry(const bg_config *config, const bg_survey *survey,
                                  bg_fault *fault) {
    if (survey->units && survey->units != config->box_units)
        return bg_fault_set(fault, BG_NO_REMEDY, NULL, "its boxes are in %s",
                            survey->units == BG_PIXELS
                                ? "pixels, unlike the first frame's or the box_units"
                                : "fractions, unlike the first frame's or the box_units");
    if (survey->size.width == 0 || survey->size.width == config->input_width)
        return false;

    bg_fault_set(fault, BG_TRY_INPUT_SIZE, NULL,
                 "its boxes lie in the rows of an input of %ux%u, not %ux%u (the width is first)",
                 survey->size.width, survey->size.height, config->input_width,
                 config->input_height);
    fault->size = survey->size;
    return true;
}

/* Whether the head is whole numbers, and not only 0 and 1. */
static bool holds_codes(const bg_head_view *view, const bg_frame *frame) {
    const bg_array *array = &frame->arrays[view->array];
    const size_t count = bg_view_cells(view) * bg_view_array_channels(view);
    bool large = false;
    for (size_t i = 0; i < count; i++) {
        const double value = bg_array_value(array, frame->batch_index * count + i);
        if (value != rint(value))
            return false;
        large |= value < 0 || value > 1;
    }
    return large;
}

/* Floats that were dequantised may well lie beside their old scale, but are then not all whole.
 * TFLite gives a tensor of floats the scale 0. */
static bool has_codes_as_floats(bg_subject subject, const bg_frame *frame, bg_fault *fault) {
    const bg_plan *plan = subject.plan;
    for (const bg_plan_tensor *t = plan->tensors;
         plan->reading && t < plan->tensors + plan->tensor_count; t++) {
        const float scale = plan->reading->sources[t->level][t->head].unused_scale;
        if (scale != 0 && scale != 1 &&
            holds_codes(&plan->reading->match.views[t->level][t->head], frame))
            return bg_fault_set(fault, BG_NO_REMEDY,
                                "Save it as integers, or drop the scale if it has been applied.",
                                "'%s' holds whole numbers as floats, beside a scale",
                                bg_name_of_tensor(subject, t).text);
    }
    return false;
}

bool bg_find_fault_in_frame(bg_subject subject, const bg_frame *frame, const bg_survey *survey,
                            bg_fault *fault) {
    const bg_plan_level *level = &subject.plan->levels[0];
    return has_codes_as_floats(subject, frame, fault) ||
           has_fault_in_boxes(subject, survey, fault) ||
           has_fault_in_scores(subject, &level->classes, &survey->scores, &survey->totals, fault) ||
           (subject.plan->has_objectness &&
            has_fault_in_scores(subject, &level->objectness, &survey->objectness, &survey->totals,
                                fault)) ||
           has_fault_in_geometry(&subject.plan->config, survey, fault);
}

static bool has_fault_in_background(const bg_plan *plan, const bg_totals *totals, bg_fault *fault) {
    /* Beside objectness, a class may score highly everywhere. */
    const bg_background background = plan->config.background;
    if (totals->anchors < LEAST_ANCHORS || plan->has_objectness)
        return false;

    const uint64_t nearly_all = totals->anchors - totals->anchors / 10;
    const bool first = totals->first_sure >= nearly_all, last = totals->last_sure >= nearly_all;
    const bg_background apparent = first ? BG_BACKGROUND_FIRST : BG_BACKGROUND_LAST;
    if (first != last && background != apparent) {
        bg_fault_set(fault, BG_TRY_BACKGROUND, CHECK_THE_LAYOUT,
                     "the %s column scores over 0.5 on nearly every anchor, as a background does",
                     first ? "first" : "last");
        fault->number = apparent;
        return true;
    }

    /* A true background scores nearly everywhere or, as in TensorFlow's SSD, nowhere. DETR's leads.
     */
    const bool is_first = background == BG_BACKGROUND_FIRST;
    const uint64_t likely = is_first ? totals->first_likely : totals->last_likely;
    const bool must_lead = plan->config.activation == BG_SOFTMAX && plan->info.recipe &&
                           bg_row_of(plan->info.recipe)->has_queries;
    if (background == BG_NO_BACKGROUND || (likely == 0 && !must_lead) ||
        likely >= totals->anchors / 2)
        return false;
    bg_fault_set(fault, BG_TRY_BACKGROUND, CHECK_THE_LAYOUT,
                 "the %s column scores 0.3 or more on only %zu of %zu anchors, as a class does and "
                 "no background",
                 is_first ? "first" : "last", (size_t)likely, (size_t)totals->anchors);
    fault->number = BG_NO_BACKGROUND;
    return true;
}

static bool has_fault_in_columns(bg_subject subject, const bg_totals *totals, bg_fault *fault) {
    /* Nothing but zeros is no softmax's output, as that sums to one. */
    if (!totals->any_score && subject.plan->config.activation == BG_SIGMOID &&
        !subject.given->activation)
        return bg_fault_set(fault, BG_TRY_NO_ACTIVATION, NULL,
                            "every conf value is 0, which may be a score or a logit");

    const bg_plan *plan = subject.plan;
    if (plan->config.extra == BG_KEYPOINTS && !plan->priors &&
        totals->anchors >= LEAST_ANCHORS_FOR_A_CROWD && totals->any_score &&
        totals->first_extra_far < totals->anchors / 3)
        return bg_fault_set(fault, BG_NO_REMEDY, NULL,
                            "column %u is near 0 on most anchors, as a class is and no keypoint",
                            plan->info.classes);

    if (plan->config.extra == BG_ROTATED && !plan->priors &&
        totals->anchors >= LEAST_ANCHORS_FOR_A_CROWD && totals->any_score &&
        totals->first_extra_small > totals->anchors - totals->anchors / 10)
        return bg_fault_set(
            fault, BG_NO_REMEDY, NULL,
            "column %u is almost 0 on nearly every anchor, as a class is and no angle",
            plan->info.classes);

    const uint32_t column = first_odd_column(subject.plan, totals);
    if (column == 0)
        return false;
    bg_fault_set(fault, BG_TRY_CLASSES, CHECK_THE_LAYOUT,
                 "column %u is far from 0 on %zu of %zu anchors, as a keypoint, mask or angle is "
                 "and no class",
                 column, (size_t)totals->far_from_zero[column], (size_t)totals->anchors);
    fault->number = column;
    return true;
}

static bool has_fault_in_objectness(const bg_plan *plan, const bg_totals *totals, bg_fault *fault) {
    if (bg_skips_objectness(plan))
        return totals->any_score && totals->objects < totals->anchors &&
               bg_fault_set(fault, BG_NO_REMEDY, CHECK_THE_LAYOUT,
                            "some anchors have a low objectness, where this export has 1");

    return totals->objects >= BG_LEAST_EVIDENCE &&
           totals->classless > totals->objects - totals->objects / 4 && !plan->config.classes &&
           bg_fault_set(fault, BG_NO_REMEDY, CHECK_THE_LAYOUT,
                        "%zu of the %zu anchors with a high objectness have no class",
                        (size_t)totals->classless, (size_t)totals->objects);
}

static bool has_fault_in_best(const bg_plan *plan, const bg_totals *totals, bg_fault *fault) {
    const bg_recipe *recipe = plan->info.recipe;
    if (plan->info.anchors >= LEAST_ANCHORS_FOR_A_CROWD && totals->sure > totals->anchors / 2)
        return bg_fault_set(fault, BG_TRY_ACTIVATIONS, CHECK_THE_LAYOUT,
                            "%zu of %zu anchors score 0.5 or more, which no picture gives",
                            (size_t)totals->sure, (size_t)totals->anchors);
    if (has_fault_in_objectness(plan, totals, fault))
        return true;
    if (totals->best < BG_LEAST_EVIDENCE)
        return false;

    if (totals->sizeless > totals->best / 2)
        return bg_fault_set(fault, BG_TRY_OTHER_BOXES, CHECK_THE_LAYOUT,
                            "%zu of the %zu best boxes have no size", (size_t)totals->sizeless,
                            (size_t)totals->best);

    const float spread = bg_totals_spread(totals);
    if (totals->spread_count >= BG_LEAST_EVIDENCE && spread >= WRONG_SPREAD)
        return bg_fault_set(fault, BG_TRY_OTHER_BOXES, CHECK_THE_LAYOUT,
                            "neighbouring cells disagree on their boxes, with a spread of %.2f",
                            (double)spread);
    return recipe && recipe->nms == BG_NMS_NONE && totals->duplicates > totals->best / 2 &&
           bg_fault_set(
               fault, BG_NO_REMEDY, NULL,
               "%zu of the %zu best boxes are duplicates, which a model without NMS does not give",
               (size_t)totals->duplicates, (size_t)totals->best);
}

bool bg_find_fault_in_totals(bg_subject subject, const bg_totals *totals, bg_fault *fault) {
    return has_fault_in_columns(subject, totals, fault) ||
           has_fault_in_background(subject.plan, totals, fault) ||
           has_fault_in_best(subject.plan, totals, fault);
}
