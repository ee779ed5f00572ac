/* The checked way from a caller's frame into a plan's kernel. */
#include "kernels/fail.h"
#include "kernels/model/float_mode.h"
#include "kernels/model/plan.h"

static uint8_t *aligned(bg_workspace workspace) {
    return (uint8_t *)workspace.data + (-(uintptr_t)workspace.data & (BG_ALIGNMENT - 1));
}

BG_INLINE bool is_short(const bg_plan_head *head, const void *data, size_t size) {
    return size < head->stored_size || (!data && head->stored_size > 0);
}

static bg_status check_input(const bg_plan *plan, const bg_frame *frame, bg_workspace workspace,
                             bg_error *error) {
    if (plan && plan->info.level_count == 0)
        return BG_FAIL(error, BG_ERROR_UNSUPPORTED, "only a provider can decode with no recipe");
    if (!plan || !frame || !frame->heads || !workspace.data)
        return BG_FAIL(error, BG_ERROR_ARGUMENT, "decoding needs a plan, a frame and a workspace");
    if (workspace.size < plan->info.workspace_size)
        return BG_FAIL(error, BG_ERROR_BUFFER, "the workspace has %zu bytes, not the %zu needed",
                       workspace.size, plan->info.workspace_size);

    for (uint32_t l = 0; l < plan->info.level_count; l++) {
        const bg_heads *given = &frame->heads[l];
        const bg_plan_head *heads = plan->levels[l].heads;
        if (is_short(&heads[BG_LOC], given->loc, given->loc_size) ||
            is_short(&heads[BG_CONF], given->conf, given->conf_size) ||
            is_short(&heads[BG_OBJ], given->obj, given->obj_size))
            return BG_FAIL(error, BG_ERROR_BUFFER,
                           "level %u needs %zu bytes of loc, %zu of conf and %zu of obj", l,
                           heads[BG_LOC].stored_size, heads[BG_CONF].stored_size,
                           heads[BG_OBJ].stored_size);
    }
    return BG_OK;
}

static bg_status check_output(const bg_plan *plan, const bg_frame *frame, const bg_detections *out,
                              bg_error *error) {
    if (!out || !out->scores || !out->classes)
        return BG_FAIL(error, BG_ERROR_ARGUMENT,
                       "the detections need arrays for scores and classes");
    if (out->capacity < plan->info.top_k)
        return BG_FAIL(error, BG_ERROR_BUFFER,
                       "the detections have room for %u boxes, not top-K %u", out->capacity,
                       plan->info.top_k);
    return out->boxes ? bg_image_check(frame, error) : BG_OK;
}

static BG_IN_DEFAULT_MODE void set_transform(const bg_plan *plan, bg_frame *frame) {
    frame->transform = bg_transform_of(&plan->config, frame->image_width, frame->image_height);
}

bg_status bg_frame_fit(const bg_plan *plan, bg_frame *frame, bg_error *error) {
    if (!plan || !frame)
        return BG_FAIL(error, BG_ERROR_ARGUMENT, "fitting needs a plan and a frame");
    bg_status status = bg_image_check(frame, error);
    if (status != BG_OK)
        return status;

    const bg_float_mode callers = bg_float_mode_enter();
    set_transform(plan, frame);
    bg_float_mode_leave(callers);
    return BG_OK;
}

bg_status bg_convert(const bg_plan *plan, const bg_frame *frame, uint32_t index,
                     bg_workspace workspace, bg_error *error) {
    bg_status status = check_input(plan, frame, workspace, error);
    if (status != BG_OK)
        return status;
    if (index >= plan->info.conversions)
        return BG_FAIL(error, BG_ERROR_ARGUMENT, "the plan has no conversion %u", index);

    const bg_conversion tensor = plan->conversions[index];
    const bg_plan_head *head = &plan->levels[tensor.level].heads[tensor.head];
    bg_tensor_unpack(&head->stored, bg_heads_data(&frame->heads[tensor.level], tensor.head),
                     aligned(workspace) + head->converted_at);
    return BG_OK;
}

static BG_IN_DEFAULT_MODE bg_status run_kernel(const bg_plan *plan, const bg_frame *frame,
                                               uint8_t *workspace, bg_detections *detections,
                                               bg_error *error) {
    bg_input input;
    input.frame = frame;
    bg_status status = bg_mapping_of(&plan->config, frame, &input.mapping, error);
    if (status != BG_OK)
        return status;

    for (uint32_t l = 0; l < plan->info.level_count; l++) {
        input.data[l][BG_LOC] = frame->heads[l].loc;
        input.data[l][BG_CONF] = frame->heads[l].conf;
        input.data[l][BG_OBJ] = frame->heads[l].obj;
    }
    for (uint32_t i = 0; i < plan->info.conversions; i++) {
        const uint32_t l = plan->conversions[i].level, head = plan->conversions[i].head;
        input.data[l][head] = workspace + plan->levels[l].heads[head].converted_at;
    }

    plan->kernel->decode(plan, &input, workspace + plan->scratch_at, detections);
    if (plan->config.skip_candidates)
        detections->candidates = 0;
    return BG_OK;
}

bg_status bg_decode_converted(const bg_plan *plan, const bg_frame *frame, bg_workspace workspace,
                              bg_detections *detections, bg_error *error) {
    bg_status status = check_input(plan, frame, workspace, error);
    if (status == BG_OK)
        status = check_output(plan, frame, detections, error);
    if (status != BG_OK)
        return status;

    const bg_float_mode callers = bg_float_mode_enter();
    status = run_kernel(plan, frame, aligned(workspace), detections, error);
    bg_float_mode_leave(callers);
    return status;
}

bg_status bg_decode(const bg_plan *plan, const bg_frame *frame, bg_workspace workspace,
                    bg_detections *detections, bg_error *error) {
    for (uint32_t i = 0; plan && i < plan->info.conversions; i++) {
        bg_status status = bg_convert(plan, frame, i, workspace, error);
        if (status != BG_OK)
            return status;
    }
    return bg_decode_converted(plan, frame, workspace, detections, error);
}
