/* The checked way from a caller's frame into a plan's kernel. */
#include "kernels/extras/extras.h"
#include "kernels/fail.h"
#include "kernels/model/float_mode.h"
#include "kernels/model/plan.h"
#include "kernels/reading/reading.h"

static uint8_t *aligned(bg_workspace workspace) {
    return (uint8_t *)workspace.data + (-(uintptr_t)workspace.data & (BG_ALIGNMENT - 1));
}

BG_INLINE bool has_data(const bg_plan *plan, const bg_frame *frame) {
    return plan->reading ? frame->arrays != NULL : frame->heads != NULL;
}

static bg_status check_input(const bg_plan *plan, const bg_frame *frame, bg_workspace workspace,
                             bg_error *error) {
    if (plan && plan->info.level_count == 0)
        return BG_FAIL(error, BG_ERROR_UNSUPPORTED, "only a provider can decode with no recipe");
    if (!plan || !frame || !has_data(plan, frame) || !workspace.data)
        return BG_FAIL(error, BG_ERROR_ARGUMENT,
                       "decoding needs a plan, a workspace, and a frame with the arrays or heads "
                       "that the plan was made for");
    if (workspace.size < plan->info.workspace_size)
        return BG_FAIL(error, BG_ERROR_BUFFER, "the workspace has %zu bytes, not the %zu needed",
                       workspace.size, plan->info.workspace_size);
    return BG_OK;
}

/* Finds a tensor in the caller's frame. */
BG_INLINE bg_status locate(const bg_plan *plan, const bg_plan_tensor *tensor, const bg_frame *frame,
                           const uint8_t **data, bg_error *error) {
    if (plan->reading)
        return bg_reading_locate(plan, tensor, frame, data, error);

    const bg_bytes given = bg_frame_tensor(frame, tensor->level, tensor->head);
    *data = given.data;
    if (!given.data || given.size < tensor->stored_size)
        return BG_FAIL(error, BG_ERROR_BUFFER, "level %u needs %zu bytes of %s", tensor->level,
                       tensor->stored_size, bg_head_name(tensor->head));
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

static BG_IN_DEFAULT_MODE void gather(const bg_plan *plan, const bg_plan_tensor *tensor,
                                      const bg_frame *frame, void *hwc) {
    bg_reading_gather(plan, tensor, frame, hwc);
}

static bg_status convert(const bg_plan *plan, const bg_frame *frame, uint32_t index,
                         uint8_t *workspace, bg_error *error) {
    const bg_plan_tensor *tensor = &plan->tensors[plan->conversions[index]];
    const uint8_t *stored;
    const bg_status status = locate(plan, tensor, frame, &stored, error);
    if (status != BG_OK)
        return status;

    if (bg_is_gathered(plan, tensor)) {
        const bg_float_mode callers = bg_float_mode_enter();
        gather(plan, tensor, frame, workspace + tensor->converted_at);
        bg_float_mode_leave(callers);
    } else {
        bg_tensor_unpack(&tensor->stored, stored, workspace + tensor->converted_at);
    }
    return BG_OK;
}

bg_status bg_convert(const bg_plan *plan, const bg_frame *frame, uint32_t index,
                     bg_workspace workspace, bg_error *error) {
    const bg_status status = check_input(plan, frame, workspace, error);
    if (status != BG_OK)
        return status;
    if (index >= plan->info.conversions)
        return BG_FAIL(error, BG_ERROR_ARGUMENT, "the plan has no conversion %u", index);
    return convert(plan, frame, index, aligned(workspace), error);
}

BG_INLINE bg_status find_tensors(const bg_plan *plan, const bg_frame *frame,
                                 const uint8_t *workspace, bg_input *input, bg_error *error) {
    input->frame = frame;
    input->extras = NULL;
    for (uint32_t i = 0; i < plan->tensor_count; i++) {
        const bg_status status = locate(plan, &plan->tensors[i], frame, &input->stored[i], error);
        if (status != BG_OK)
            return status;
        input->data[i] = input->stored[i];
    }
    for (uint32_t i = 0; i < plan->info.conversions; i++) {
        const bg_plan_tensor *tensor = &plan->tensors[plan->conversions[i]];
        input->data[tensor->index] = workspace + tensor->converted_at;
        if (bg_is_gathered(plan, tensor))
            input->stored[tensor->index] = input->data[tensor->index];
    }
    return BG_OK;
}

BG_INLINE bg_status find_input(const bg_plan *plan, const bg_frame *frame, const uint8_t *workspace,
                               bg_input *input, bg_error *error) {
    const bg_status status = find_tensors(plan, frame, workspace, input, error);
    return status == BG_OK ? bg_mapping_of(&plan->config, frame, &input->mapping, error) : status;
}

bg_status bg_frame_find_tensors(const bg_plan *plan, const bg_frame *frame, bg_workspace workspace,
                                bg_input *input, bg_error *error) {
    if (!has_data(plan, frame))
        return BG_FAIL(error, BG_ERROR_ARGUMENT,
                       "the frame lacks the arrays or heads that the plan was made for");
    if (workspace.size < plan->converted_size + BG_ALIGNMENT)
        return check_input(plan, frame, workspace, error);

    bg_status status = BG_OK;
    for (uint32_t i = 0; status == BG_OK && i < plan->info.conversions; i++)
        status = convert(plan, frame, i, aligned(workspace), error);
    return status == BG_OK ? find_tensors(plan, frame, aligned(workspace), input, error) : status;
}

/* The caller's arrays, without the words that an old caller knew as reserved. */
static bg_detections wanted_by(const bg_plan *plan, const bg_detections *given) {
    if (!bg_plan_has_old_caller(plan))
        return *given;
    return (bg_detections){.capacity = given->capacity,
                           .boxes = given->boxes,
                           .corners = given->corners,
                           .scores = given->scores,
                           .classes = given->classes};
}

static BG_IN_DEFAULT_MODE bg_status run_kernel(const bg_plan *plan, const bg_frame *frame,
                                               uint8_t *workspace, bg_detections *detections,
                                               bg_error *error) {
    bg_input input;
    bg_status status = find_input(plan, frame, workspace, &input, error);
    if (status != BG_OK)
        return status;

    bg_detections out = wanted_by(plan, detections);
    if (plan->extras.kernel)
        status = bg_extras_decode(plan, &input, workspace, &out, error);
    else
        plan->kernel->decode(plan, &input, workspace + plan->scratch_at, &out);
    if (status != BG_OK)
        return status;

    detections->count = out.count;
    detections->candidates = plan->config.skip_candidates ? 0 : out.candidates;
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

static BG_IN_DEFAULT_MODE bg_status run_masks(const bg_plan *plan, const bg_frame *frame,
                                              uint8_t *workspace, const bg_detections *detections,
                                              bg_error *error) {
    bg_input input;
    const bg_status status = find_input(plan, frame, workspace, &input, error);
    const bg_extras_work work = bg_extras_work_in(plan, &input, workspace);
    return status == BG_OK ? bg_masks_decode(&work, detections, error) : status;
}

bg_status bg_decode_masks(const bg_plan *plan, const bg_frame *frame, bg_workspace workspace,
                          const bg_detections *detections, bg_error *error) {
    bg_status status = check_input(plan, frame, workspace, error);
    if (status != BG_OK)
        return status;

    const bg_float_mode callers = bg_float_mode_enter();
    status = run_masks(plan, frame, aligned(workspace), detections, error);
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
    const bg_status status = bg_decode_converted(plan, frame, workspace, detections, error);
    if (status != BG_OK || !plan->prototype || !detections->masks)
        return status;
    return bg_decode_masks(plan, frame, workspace, detections, error);
}
