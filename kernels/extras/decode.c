/* One frame of a model with extras. */
#include "kernels/extras/rotated/rotated.h"

bg_extras_work bg_extras_work_in(const bg_plan *plan, const bg_input *input, uint8_t *workspace) {
    const bg_plan_extras *own = &plan->extras;
    return (bg_extras_work){.plan = plan,
                            .input = input,
                            .kept_count = (void *)(workspace + own->kept_count_at),
                            .kept = (void *)(workspace + own->kept_at),
                            .plane = (void *)(workspace + own->plane_at),
                            .halves = (void *)(workspace + own->halves_at),
                            .rivals = (void *)(workspace + own->rivals_at),
                            .newest = (void *)(workspace + own->newest_at)};
}

bg_status bg_extras_decode(const bg_plan *plan, bg_input *input, uint8_t *workspace,
                           bg_detections *out, bg_error *error) {
    const bg_extra_kind kind = plan->info.extras.kind;
    const bool wants_points = kind == BG_KEYPOINTS && out->keypoints;
    bg_extras_work work = bg_extras_work_in(plan, input, workspace);
    bg_status status = wants_points ? bg_image_check(input->frame, error) : BG_OK;
    if (kind == BG_ROTATED)
        status = bg_rotated_check(&work, error);
    if (status != BG_OK)
        return status;

    memset(work.newest, 0, plan->extras.slots * sizeof *work.newest);
    input->extras = &work;
    plan->kernel->decode(plan, input, workspace + plan->scratch_at, out);
    input->extras = NULL;

    *work.kept_count = out->count;
    if (wants_points)
        plan->extras.kernel->find_keypoints(&work, out->count, out->keypoints);
    if (kind == BG_ROTATED)
        bg_rotated_write(&work, out);
    return BG_OK;
}
