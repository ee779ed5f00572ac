/* Testing a plan's reading on frames. Their totals are pooled, and a copy is kept of the one that
 * shows most, on which other readings can be tried. */
#include "kernels/reading/check.h"

#include "kernels/fail.h"
#include "kernels/model/float_mode.h"
#include "kernels/reading/given.h"
#include "kernels/reading/reading.h"
#include "kernels/reading/tried.h"

#include <stdlib.h>

/* One frame, in memory of its own. */
typedef struct {
    bg_given *given; /* whose arrays are the frame's, if the plan takes arrays */
    bg_frame frame;
    bg_heads heads[BG_MAX_LEVELS];
    uint32_t spread_count;
    uint64_t best;
    float spread, faint_spread;
} kept_frame;

struct bg_check {
    const bg_plan *plan;
    bg_totals totals;
    kept_frame kept;

    uint64_t frames;
    bool has_slip;
    bg_fault slip; /* of the first frame that had one */
};

/* Of a batch, only the frame's own share of each array is kept. */
static void keep_arrays(kept_frame *kept, const bg_plan *plan, const bg_frame *frame) {
    const bg_config *config = &kept->given->config;
    bg_array *arrays = (bg_array *)config->arrays;
    size_t room = BG_MAX_FRAME_BYTES; /* for those that the plan does not use */
    for (uint32_t i = 0; i < config->array_count; i++) {
        bg_array *array = &arrays[i];
        const uint8_t *data = frame->arrays[i].data;
        if (array->data || !data || frame->arrays[i].size < array->size)
            continue;

        if (array->axes > 1 && array->shape[0] == plan->info.batch) {
            array->shape[0] = 1;
            array->size /= plan->info.batch;
            data += frame->batch_index * array->size;
        }
        const bool is_used = bg_match_uses(&plan->reading->match, i);
        if (is_used || array->size <= room)
            array->data = bg_given_keep(kept->given, data, array->size);
        room -= is_used || array->size > room ? 0 : array->size;
    }
    kept->frame.arrays = arrays;
}

static void keep_heads(kept_frame *kept, const bg_plan *plan, const bg_frame *frame) {
    kept->frame.heads = kept->heads;
    for (const bg_plan_tensor *t = plan->tensors; t < plan->tensors + plan->tensor_count; t++) {
        const void *data = bg_frame_tensor(frame, t->level, t->head).data;
        bg_frame_set_tensor(
            &kept->frame, kept->heads, t->level, t->head,
            (bg_bytes){bg_given_keep(kept->given, data, t->stored_size), t->stored_size});
    }
}

static bg_status keep_frame(kept_frame *kept, const bg_plan *plan, const bg_frame *frame,
                            bg_error *error) {
    bg_given_free(kept->given);
    *kept = (kept_frame){.given = bg_given_copy(&plan->given->config)};
    if (!kept->given)
        return bg_out_of_memory(error);

    if (plan->reading)
        keep_arrays(kept, plan, frame);
    else
        keep_heads(kept, plan, frame);
    return kept->given->out_of_memory ? bg_out_of_memory(error) : BG_OK;
}

static bg_status refuse_frame(bg_subject subject, const bg_fault *fault, const bg_frame *frame,
                              bg_error *error) {
    kept_frame kept = {0};
    bg_status status = keep_frame(&kept, subject.plan, frame, error);
    if (status == BG_OK)
        status = bg_refuse_reading((bg_subject){subject.plan, &kept.given->config}, fault,
                                   &kept.frame, error);
    bg_given_free(kept.given);
    return status;
}

static BG_IN_DEFAULT_MODE bg_status add(bg_check *check, const bg_plan *plan, const bg_frame *frame,
                                        bg_workspace workspace, bg_error *error) {
    const bg_subject subject = {plan, &plan->given->config};
    bg_survey survey;
    bg_fault fault;
    bg_status status = bg_survey_frame(plan, frame, workspace, &survey, error);
    if (status != BG_OK)
        return status;
    if (bg_find_fault_in_description(subject, &fault) ||
        bg_find_fault_in_frame(subject, frame, &survey, &fault))
        return refuse_frame(subject, &fault, frame, error);

    const bg_totals *own = &survey.totals;
    kept_frame *kept = &check->kept;
    if (check->frames++ < BG_SAMPLE_FRAMES && !check->has_slip &&
        check->totals.spread_count < BG_MOST_PAIRS)
        check->has_slip = bg_find_slip(subject, frame, &survey, &check->slip);
    bg_totals_add(&check->totals, own);
    if (kept->given && own->spread_count <= kept->spread_count &&
        (kept->spread_count >= BG_LEAST_EVIDENCE || own->best <= kept->best))
        return BG_OK;

    status = keep_frame(kept, plan, frame, error);
    kept->spread_count = own->spread_count;
    kept->best = own->best;
    kept->spread = bg_totals_spread(own);
    kept->faint_spread = survey.faint_spread;
    return status;
}

bg_status bg_check_add_as(bg_check *check, const bg_plan *plan, const bg_frame *frame,
                          bg_workspace workspace, bg_error *error) {
    if (plan->config.as_given)
        return BG_OK;

    const bg_float_mode callers = bg_float_mode_enter();
    const bg_status status = add(check, plan, frame, workspace, error);
    bg_float_mode_leave(callers);
    return bg_respell(status, &plan->config, error);
}

bg_status bg_check_add(bg_check *check, const bg_frame *frame, bg_workspace workspace,
                       bg_error *error) {
    if (!check || !frame)
        return BG_FAIL(error, BG_ERROR_ARGUMENT, "checking needs a check and a frame");
    return bg_check_add_as(check, check->plan, frame, workspace, error);
}

static BG_IN_DEFAULT_MODE bg_status judge(const bg_check *check, bg_evidence *evidence,
                                          bg_error *error) {
    const kept_frame *kept = &check->kept;
    const bg_subject subject = {check->plan, &kept->given->config};
    *evidence = (bg_evidence){.anchors = check->totals.spread_count,
                              .spread = bg_totals_spread(&check->totals)};

    /* Frames that show the reading only together give no one frame on which to compare it. */
    const bool shown = evidence->anchors >= BG_LEAST_EVIDENCE,
               alone = kept->spread_count >= BG_LEAST_EVIDENCE;
    const bg_tried own = {.standing = shown ? BG_HOLDS : BG_UNTESTED,
                          .plan = (bg_plan *)check->plan,
                          .spread = kept->spread,
                          .faint_spread = kept->faint_spread};
    bg_fault fault;
    if (bg_find_fault_in_totals(subject, &check->totals, &fault))
        return bg_refuse_reading(
            subject,
            check->has_slip && (fault.remedy == BG_TRY_OTHER_BOXES || !fault.remedy) ? &check->slip
                                                                                     : &fault,
            &kept->frame, error);

    bg_status status =
        shown == alone ? bg_refuse_if_beaten(subject, &own, &kept->frame, error) : BG_OK;
    if (status == BG_OK && check->has_slip)
        status = bg_refuse_fault(check->plan, &check->slip, error);
    evidence->shown = shown && status == BG_OK;
    return status;
}

bg_status bg_check_judge(const bg_check *check, bg_evidence *evidence, bg_error *error) {
    bg_evidence unwanted;
    evidence = evidence ? evidence : &unwanted;
    *evidence = (bg_evidence){0};
    if (!check)
        return BG_FAIL(error, BG_ERROR_ARGUMENT, "judging needs a check");
    if (!check->kept.given)
        return BG_OK;

    const bg_float_mode callers = bg_float_mode_enter();
    const bg_status status = judge(check, evidence, error);
    bg_float_mode_leave(callers);
    return bg_respell(status, &check->plan->config, error);
}

bg_status bg_check_create(const bg_plan *plan, bg_check **check, bg_error *error) {
    if (check)
        *check = NULL;
    if (!plan || !check || plan->info.level_count == 0)
        return BG_FAIL(error, BG_ERROR_ARGUMENT,
                       "a check needs a plan that can decode, and a place to go");

    *check = calloc(1, sizeof **check);
    if (!*check)
        return bg_out_of_memory(error);
    (*check)->plan = plan;
    return BG_OK;
}

void bg_check_destroy(bg_check *check) {
    if (check)
        bg_given_free(check->kept.given);
    free(check);
}

bg_status bg_frame_check(const bg_plan *plan, const bg_frame *frame, bg_workspace workspace,
                         bg_error *error) {
    bg_check *check;
    bg_status status = bg_check_create(plan, &check, error);
    if (status == BG_OK)
        status = bg_check_add(check, frame, workspace, error);
    if (status == BG_OK)
        status = bg_check_judge(check, NULL, error);
    bg_check_destroy(check);
    return status;
}
