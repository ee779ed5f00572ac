/* Slips in saving a frame, which no option mends. Each is found by undoing it: the frame then reads
 * clearly better. That takes far less evidence than the spread by itself, and a made-up frame,
 * which reads no better in any other way, is not refused. */
#include "kernels/reading/faults.h"
#include "kernels/reading/roughness.h"

#include <stdlib.h>

/* Undoing a slip leaves at most this spread, and at most this share of what it was. */
#define GOOD_SPREAD 0.5f
#define CLEAR_SHARE 0.5f

/* A reading with less than the first is not in doubt. */
#define FAIR_SPREAD 0.35f
#define POOR_SPREAD 0.7f

static bool lies_otherwise(bg_subject subject, const bg_input *input, bg_fault *fault) {
    const bg_plan *plan = subject.plan;
    for (const bg_plan_tensor *t = plan->tensors;
         t < plan->tensors + plan->tensor_count && t->level == 0; t++) {
        bg_tensor better;
        char layout[80];
        if (!bg_find_smoother_layout(&t->stored, input->stored[t->index], &better))
            continue;

        bg_describe_layout(&t->stored, &better, layout, sizeof layout);
        return bg_fault_set(
            fault, BG_NO_REMEDY,
            better.dtype == t->stored.dtype ? "Transpose an array, and do not reshape it." : NULL,
            "'%s' does not lie as it is described: it is far smoother with %s",
            bg_name_of_tensor(subject, t).text, layout);
    }
    return false;
}

/* A plan that only boxes are read through, and its own copies of the tensors that hold them. */
typedef struct {
    bg_plan plan;
    bg_plan_tensor tensors[BG_MAX_LEVELS];
} variation;

static void start_variation(variation *v, const bg_plan *plan) {
    v->plan = *plan;
    for (uint32_t l = 0; l < plan->info.level_count; l++) {
        v->tensors[l] = *plan->levels[l].boxes.tensor;
        v->plan.levels[l].boxes.tensor = &v->tensors[l];
    }
}

typedef struct {
    const bg_plan *plan;
    const bg_input *input;
    const bg_pairs *pairs;
    float own[BG_MOST_PAIRS]; /* each pair's spread */
    variation *other;
} comparison;

/* The two are compared on the pairs whose box is large enough once the slip is undone. */
static bool reads_better(const comparison *c, float least_before) {
    float own[BG_MOST_PAIRS] = {0}, other[BG_MOST_PAIRS] = {0};
    uint32_t count = 0;
    for (uint32_t i = 0; i < c->pairs->count; i++) {
        own[count] = c->own[i];
        count += bg_pair_spread(&c->other->plan, c->input, &c->pairs->items[i], &other[count]);
    }

    const float spread = bg_median(other, count), before = bg_median(own, count);
    return count >= BG_LEAST_PAIRS && spread < GOOD_SPREAD && spread < CLEAR_SHARE * before &&
           before >= least_before;
}

static bool has_values_in_order(const comparison *c, const uint32_t order[4]) {
    start_variation(c->other, c->plan);
    for (uint32_t l = 0; l < c->plan->info.level_count; l++)
        for (size_t k = 0; k < 4; k++)
            c->other->plan.levels[l].coder.place_of[k] =
                order[c->plan->levels[l].coder.place_of[k]];
    return reads_better(c, FAIR_SPREAD);
}

static bool has_another_order(const comparison *c, bg_fault *fault) {
    static const uint32_t orders[][4] = {{1, 0, 3, 2}, {2, 3, 0, 1}, {0, 2, 1, 3},
                                         {3, 2, 1, 0}, {2, 0, 3, 1}, {1, 3, 0, 2}};
    for (size_t i = 0; i < sizeof orders / sizeof *orders; i++) {
        if (!has_values_in_order(c, orders[i]))
            continue;
        return i == 0 ? bg_fault_set(fault, BG_NO_REMEDY, BG_TRANSPOSE_OR_SWAP,
                                     "its x and y seem to be swapped")
                      : bg_fault_set(fault, BG_NO_REMEDY, "Save them in the recipe's order.",
                                     "neighbouring cells agree on their boxes only if the four "
                                     "values are taken in the order %u, %u, %u, %u",
                                     orders[i][0], orders[i][1], orders[i][2], orders[i][3]);
    }
    return false;
}

static bool has_other_codes(const comparison *c, const char *name, bg_fault *fault) {
    static const float factors[] = {2, 0.5f, 4, 0.25f};
    const uint32_t levels = c->plan->info.level_count;
    for (size_t i = 0; i < sizeof factors / sizeof *factors; i++) {
        start_variation(c->other, c->plan);
        for (uint32_t l = 0; l < levels; l++)
            c->other->tensors[l].stored.scale *= factors[i];

        /* A larger scale sharpens a distribution into whole cells, on which neighbours agree. */
        const bool sharpens = c->plan->config.bins > 1 && factors[i] > 1;
        if (reads_better(c, sharpens ? POOR_SPREAD : FAIR_SPREAD))
            return bg_fault_set(fault, BG_NO_REMEDY, "Check the scales.",
                                "neighbouring cells agree on their boxes only if the scale of '%s' "
                                "is about %g times as large",
                                name, (double)factors[i]);
    }

    /* Taking a byte with the other sign, and 128 off its zero point, undoes a flip of its top bit.
     */
    start_variation(c->other, c->plan);
    for (uint32_t l = 0; l < levels; l++) {
        bg_tensor *tensor = &c->other->tensors[l].stored;
        if (tensor->dtype > BG_UINT8)
            return false;
        tensor->zero_point += tensor->dtype == BG_INT8 ? 128 : -128;
        tensor->dtype = tensor->dtype == BG_INT8 ? BG_UINT8 : BG_INT8;
    }
    return reads_better(c, FAIR_SPREAD) &&
           bg_fault_set(fault, BG_NO_REMEDY, "Check the type and the zero point.",
                        "neighbouring cells agree on their boxes only if '%s' has the other sign",
                        name);
}

/* Boxes that the model has decoded agree in any order and at any scale. */
static bool has_slip_in_boxes(bg_subject subject, const bg_input *input, const bg_pairs *pairs,
                              bg_fault *fault) {
    const bg_plan *plan = subject.plan;
    comparison c = {plan, input, pairs, .other = plan->priors ? malloc(sizeof *c.other) : NULL};
    for (uint32_t i = 0; c.other && i < pairs->count; i++)
        bg_pair_spread(plan, input, &pairs->items[i], &c.own[i]);

    const bool found =
        c.other &&
        (has_another_order(&c, fault) ||
         has_other_codes(&c, bg_name_of_tensor(subject, plan->levels[0].boxes.tensor).text, fault));
    free(c.other);
    return found;
}

bool bg_find_slip(bg_subject subject, const bg_frame *frame, const bg_survey *survey,
                  bg_fault *fault) {
    bg_opened_frame opened;
    if (bg_frame_open(subject.plan, frame, (bg_workspace){0}, &opened, NULL) != BG_OK)
        return false;

    const bool found = lies_otherwise(subject, &opened.input, fault) ||
                       has_slip_in_boxes(subject, &opened.input, &survey->pairs, fault);
    bg_frame_close(&opened);
    return found;
}
