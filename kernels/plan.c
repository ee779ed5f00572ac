/* A plan's life, and the checked way into its kernel. */
#include "kernels/plan.h"

#include "kernels/fail.h"
#include "kernels/scan_plan.h"

#include <stdlib.h>

const char *bg_version(void) {
    return BOXGATE_VERSION;
}

static void plan_conversions(bg_plan *plan) {
    for (uint32_t i = 0; i < 2 * plan->info.level_count; i++) {
        bg_plan_head *head = i % 2 ? &plan->levels[i / 2].conf : &plan->levels[i / 2].loc;
        bg_tensor *readable = &head->readable;
        *readable = head->stored;
        if (readable->storage != BG_HWC16)
            continue;
        readable->storage = BG_HWC;
        readable->tile_height = readable->height;
        readable->tile_width = readable->width;
        readable->tile_channels = readable->channels;
        head->converted_at = plan->info.workspace_size;
        plan->info.workspace_size += bg_round_up(bg_tensor_size(readable), BG_ALIGNMENT);
        plan->conversions[plan->info.conversions++] = (uint8_t)i;
    }
    plan->scratch_at = plan->info.workspace_size;
}

static bool prepare(bg_plan *plan, const bg_config *config) {
    plan->priors = malloc(plan->info.anchors * sizeof *plan->priors);
    if (!plan->priors)
        return false;
    if (config->priors)
        memcpy(plan->priors, config->priors, plan->info.anchors * sizeof *plan->priors);
    else
        bg_recipe_priors(plan->info.recipe, plan->priors);
    plan->config.priors = &plan->priors->y;
    plan->config.prior_count = plan->info.anchors;
    plan->config.recipe = NULL;
    plan->config.kernel = plan->kernel->name;
    plan->info.config = &plan->config;
    plan_conversions(plan);
    plan->info.kernel = plan->kernel->name;
    size_t scratch = plan->kernel->prepare(plan);
    plan->info.workspace_size += scratch + BG_ALIGNMENT;
    return scratch > 0;
}

bg_status bg_plan_create_on(const bg_kernel *kernel, const bg_config *config, bg_plan **plan,
                            bg_error *error) {
    bg_plan draft = {.kernel = kernel};
    bg_status status = bg_plan_configure(&draft, config, error);
    if (status != BG_OK)
        return status;
    *plan = malloc(sizeof **plan);
    if (*plan) {
        **plan = draft;
        if (prepare(*plan, config))
            return BG_OK;
    }
    bg_plan_destroy(*plan);
    *plan = NULL;
    return BG_FAIL(error, BG_ERROR_MEMORY, "out of memory for a plan of %u anchors",
                   draft.info.anchors);
}

bg_status bg_plan_create(const bg_config *config, bg_plan **plan, bg_error *error) {
    if (plan)
        *plan = NULL;
    if (!config || !plan)
        return BG_FAIL(error, BG_ERROR_ARGUMENT, "a plan needs a configuration and a place to go");
    const bg_kernel *kernel = NULL;
    bg_status status = bg_kernel_select(config->kernel, &kernel, error);
    return status == BG_OK ? bg_plan_create_on(kernel, config, plan, error) : status;
}

void bg_plan_destroy(bg_plan *plan) {
    if (!plan)
        return;
    bg_scan_plan_destroy(plan->scan);
    free(plan->priors);
    free(plan);
}

const bg_plan_info *bg_plan_describe(const bg_plan *plan) {
    return plan ? &plan->info : NULL;
}

static uint8_t *aligned(bg_workspace workspace) {
    return (uint8_t *)workspace.data + (-(uintptr_t)workspace.data & (BG_ALIGNMENT - 1));
}

static bg_status check_input(const bg_plan *plan, const bg_frame *frame, bg_workspace workspace,
                             bg_error *error) {
    if (!plan || !frame || !frame->heads || !workspace.data)
        return BG_FAIL(error, BG_ERROR_ARGUMENT, "decoding needs a plan, a frame and a workspace");
    if (workspace.size < plan->info.workspace_size)
        return BG_FAIL(error, BG_ERROR_BUFFER, "the workspace has %zu bytes, not the %zu needed",
                       workspace.size, plan->info.workspace_size);
    for (uint32_t l = 0; l < plan->info.level_count; l++) {
        const bg_heads *heads = &frame->heads[l];
        size_t loc = plan->levels[l].loc.stored_size, conf = plan->levels[l].conf.stored_size;
        if (!heads->loc || !heads->conf || heads->loc_size < loc || heads->conf_size < conf)
            return BG_FAIL(error, BG_ERROR_BUFFER,
                           "level %u needs %zu bytes of loc and %zu of conf", l, loc, conf);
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
    if (out->boxes && (frame->image_width - 1 >= BG_MAX_IMAGE_SIDE ||
                       frame->image_height - 1 >= BG_MAX_IMAGE_SIDE))
        return BG_FAIL(error, BG_ERROR_LIMIT, "the image is %ux%u, but its sides must be 1 to %d",
                       frame->image_width, frame->image_height, BG_MAX_IMAGE_SIDE);
    return BG_OK;
}

bg_status bg_convert(const bg_plan *plan, const bg_frame *frame, uint32_t index,
                     bg_workspace workspace, bg_error *error) {
    bg_status status = check_input(plan, frame, workspace, error);
    if (status != BG_OK)
        return status;
    if (index >= plan->info.conversions)
        return BG_FAIL(error, BG_ERROR_ARGUMENT, "the plan has no conversion %u", index);
    uint32_t l = plan->conversions[index] / 2;
    bool conf = plan->conversions[index] % 2;
    const bg_plan_head *head = conf ? &plan->levels[l].conf : &plan->levels[l].loc;
    bg_tensor_unpack(&head->stored, conf ? frame->heads[l].conf : frame->heads[l].loc,
                     aligned(workspace) + head->converted_at);
    return BG_OK;
}

static const uint8_t *readable_data(const bg_plan_head *head, const void *stored,
                                    const uint8_t *workspace) {
    return head->stored.storage == BG_HWC16 ? workspace + head->converted_at : stored;
}

bg_status bg_decode_converted(const bg_plan *plan, const bg_frame *frame, bg_workspace workspace,
                              bg_detections *detections, bg_error *error) {
    bg_status status = check_input(plan, frame, workspace, error);
    if (status == BG_OK)
        status = check_output(plan, frame, detections, error);
    if (status != BG_OK)
        return status;
    uint8_t *memory = aligned(workspace);
    bg_input input;
    input.frame = frame;
    for (uint32_t l = 0; l < plan->info.level_count; l++) {
        input.loc[l] = readable_data(&plan->levels[l].loc, frame->heads[l].loc, memory);
        input.conf[l] = readable_data(&plan->levels[l].conf, frame->heads[l].conf, memory);
    }
    plan->kernel->decode(plan, &input, memory + plan->scratch_at, detections);
    return BG_OK;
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
