#include "kernels/reading/tried.h"

#include "kernels/reading/reading.h"

/* One spread is clearly less than another at this share of it, and by this much. */
#define CLEAR_SHARE 0.75f
#define CLEAR_GAP 0.02f

/* What a spread must be under, to beat a reading that has no evidence. */
#define GOOD_SPREAD 0.75f

/* False if a frame cannot be read, or has a fault. */
static bool survey_sample(bg_subject subject, bg_frame frame, bg_totals *totals, bg_tried *tried) {
    const uint32_t end = BG_MIN(subject.plan->info.batch, frame.batch_index + BG_SAMPLE_FRAMES);
    for (; frame.batch_index < end && totals->spread_count < 4 * BG_LEAST_EVIDENCE;
         frame.batch_index++) {
        bg_survey survey;
        if (bg_survey_frame(subject.plan, &frame, (bg_workspace){0}, &survey, NULL) != BG_OK) {
            tried->standing = BG_NO_PLAN;
            return false;
        }
        if (bg_find_fault_in_frame(subject, &frame, &survey, &tried->fault))
            return false;
        tried->faint_spread = survey.faint_spread;
        bg_totals_add(totals, &survey.totals);
    }
    return true;
}

bg_tried bg_try_plan(bg_plan *plan, const bg_config *given, const bg_frame *frame) {
    bg_tried tried = {.standing = plan ? BG_FAILS : BG_NO_PLAN, .plan = plan};
    const bg_subject subject = {plan, given};
    bg_totals totals = {0};
    if (!plan || bg_find_fault_in_description(subject, &tried.fault) ||
        !survey_sample(subject, *frame, &totals, &tried) ||
        bg_find_fault_in_totals(subject, &totals, &tried.fault))
        return tried;

    tried.standing = totals.spread_count >= BG_LEAST_EVIDENCE ? BG_HOLDS : BG_UNTESTED;
    tried.spread = bg_totals_spread(&totals);
    return tried;
}

static bool are_same_coder(const bg_box_coder *a, const bg_box_coder *b) {
    bool same = a->coding == b->coding && a->bins == b->bins;
    for (size_t k = 0; k < 4; k++)
        same = same && a->place_of[k] == b->place_of[k] && a->scales[k] == b->scales[k];
    return same;
}

bool bg_read_boxes_alike(const bg_plan *a, const bg_plan *b) {
    const bg_plan_view *ours = &a->levels[0].boxes, *theirs = &b->levels[0].boxes;
    const bool same_array =
        !a->reading || a->reading->match.views[0][ours->tensor->head].array ==
                           b->reading->match.views[0][theirs->tensor->head].array;
    return same_array && ours->first_channel == theirs->first_channel &&
           ours->value_step == theirs->value_step && a->info.anchors == b->info.anchors &&
           are_same_coder(&a->levels[0].coder, &b->levels[0].coder);
}

bool bg_has_less_spread(const bg_tried *a, const bg_tried *b) {
    if (b->standing == BG_UNTESTED)
        return a->spread < GOOD_SPREAD;
    return a->spread < CLEAR_SHARE * b->spread && a->spread < b->spread - CLEAR_GAP;
}

/* A wrong reading often scatters the very anchors that would show it. But where only the scores
 * differ, the one with more objects may have made them up. */
bool bg_beats(const bg_tried *a, const bg_tried *b) {
    return a->standing == BG_HOLDS && bg_has_less_spread(a, b) &&
           (b->standing == BG_HOLDS || !bg_read_boxes_alike(a->plan, b->plan));
}
