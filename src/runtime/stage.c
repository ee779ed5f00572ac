#include "runtime/stage.h"

#include "kernels/fail.h"
#include "kernels/model/config.h"

#include <assert.h>
#include <boxgate/wire.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The ports. */
enum { WIRE, DETECTIONS, WORKSPACE, FIRST_INPUT };
enum { MOST_INPUTS = BG_STAGE_MOST_INPUTS };
enum { POISON = 0xa5 };

static_assert(BG_MAX_ARRAYS <= MOST_INPUTS && FIRST_INPUT + MOST_INPUTS <= BG_MAX_PORTS,
              "every tensor or array has a port");

/* Where the DETECTIONS port has its arrays, in bytes. A bg_detections and a bg_masks come first. */
typedef struct {
    size_t extras, boxes, scores, classes, pixels, end;
} output_layout;

struct bg_stage {
    const bg_plan *plan;
    const bg_plan_info *info;
    const bg_provider *provider;
    const bg_config *config; /* the provider's, or else the plan's */
    bg_config provided;      /* that, as its version knows it */
    void **states;           /* the provider's, by stream */
    uint32_t state_count;
    bg_scheduler *scheduler;

    /* The inputs are tensors or arrays, so one of the two counts is 0. */
    uint32_t tensor_count, array_count;
    output_layout layout;

    bg_graph graph;
    bg_port ports[FIRST_INPUT + MOST_INPUTS];
    bg_member members[MOST_INPUTS + 3];
    /* Decode and masks have all of these loans, and a conversion all but the first. */
    bg_use decode_uses[2 + MOST_INPUTS], publish_uses[2];
    uint32_t member_numbers[MOST_INPUTS + 2]; /* 0, 1, 2 and so on, for the members' `after` */
    char names[MOST_INPUTS][20];
};

/* What a bg_frame points to during one call. */
typedef union {
    bg_heads heads[BG_MAX_LEVELS];
    bg_array arrays[BG_MAX_ARRAYS];
} frame_parts;

static bg_frame frame_of(const bg_stage *stage, const bg_stage_frame *bound,
                         const bg_buffer *inputs, frame_parts *parts) {
    bg_frame frame = bound->frame;
    if (stage->array_count > 0) {
        for (uint32_t i = 0; i < stage->array_count; i++) {
            parts->arrays[i] = frame.arrays[i];
            parts->arrays[i].data = inputs[i].data;
        }
        frame.arrays = parts->arrays;
        return frame;
    }

    memset(parts->heads, 0, stage->info->level_count * sizeof *parts->heads);
    for (uint32_t i = 0; i < stage->tensor_count; i++) {
        const bg_plan_tensor *tensor = &stage->plan->tensors[i];
        bg_frame_set_tensor(&frame, parts->heads, tensor->level, tensor->head,
                            (bg_bytes){inputs[i].data, inputs[i].size});
    }
    frame.heads = parts->heads;
    return frame;
}

static bg_status convert(void *context, const bg_call *call, bg_error *error) {
    const bg_stage *stage = context;
    const bg_workspace workspace = {call->loans[0].data, call->loans[0].size};
    frame_parts parts;
    const bg_frame frame = frame_of(stage, call->tag, call->loans + 1, &parts);
    return bg_convert(stage->plan, &frame, call->argument, workspace, error);
}

static output_layout layout_of(const bg_plan_info *info) {
    const bg_extras *extras = &info->extras;
    const size_t top_k = info->top_k;
    const size_t extra_sizes[] = {[BG_MASKS] = sizeof(bg_mask_window),
                                  [BG_KEYPOINTS] = extras->keypoints * sizeof(bg_keypoint),
                                  [BG_ROTATED] = sizeof(bg_rotated_box)};
    output_layout at = {.extras = sizeof(bg_detections) + sizeof(bg_masks)};
    at.boxes = at.extras + top_k * extra_sizes[extras->kind];
    at.scores = at.boxes + top_k * sizeof(bg_box);
    at.classes = at.scores + top_k * sizeof(float);
    at.pixels = at.classes + top_k * sizeof(int32_t);
    at.end = at.pixels + top_k * extras->mask_width * extras->mask_height;
    return at;
}

/* Lays the structures and their arrays out in the port's memory. */
static bg_detections *empty_detections(const bg_stage *stage, uint8_t *memory) {
    const output_layout *at = &stage->layout;
    const bg_extras *extras = &stage->info->extras;
    bg_detections *self = (void *)memory;

    /* No count is valid until the decoder gives one. */
    *self = (bg_detections){.capacity = stage->info->top_k,
                            .boxes = (void *)(memory + at->boxes),
                            .scores = (void *)(memory + at->scores),
                            .classes = (void *)(memory + at->classes),
                            .count = UINT32_MAX};
    if (extras->kind == BG_KEYPOINTS) {
        self->keypoints = (void *)(memory + at->extras);
    } else if (extras->kind == BG_ROTATED) {
        self->rotated = (void *)(memory + at->extras);
    } else if (extras->kind == BG_MASKS) {
        self->masks = (void *)(self + 1);
        *self->masks = (bg_masks){.grid = BG_AT_PROTOTYPE,
                                  .windows = (void *)(memory + at->extras),
                                  .pixels = memory + at->pixels,
                                  .capacity = at->end - at->pixels,
                                  .width = extras->mask_width,
                                  .height = extras->mask_height};
    }
    return self;
}

static bg_status decode(void *context, const bg_call *call, bg_error *error) {
    const bg_stage *stage = context;
    bg_detections *out = empty_detections(stage, call->loans[0].data);
    const bg_workspace workspace = {call->loans[1].data, call->loans[1].size};
    frame_parts parts;
    const bg_frame frame = frame_of(stage, call->tag, call->loans + 2, &parts);

    if (stage->provider)
        return stage->provider->decode(stage->states[call->stream], &frame, out, error);
    return bg_decode_converted(stage->plan, &frame, workspace, out, error);
}

static bg_status masks(void *context, const bg_call *call, bg_error *error) {
    const bg_stage *stage = context;
    const bg_workspace workspace = {call->loans[1].data, call->loans[1].size};
    frame_parts parts;
    const bg_frame frame = frame_of(stage, call->tag, call->loans + 2, &parts);
    return bg_decode_masks(stage->plan, &frame, workspace, call->loans[0].data, error);
}

static bg_status publish(void *context, const bg_call *call, bg_error *error) {
    const bg_stage *stage = context;
    return bg_message_publish(&stage->info->extras, call->loans[0].data, stage->info->top_k,
                              call->loans[1].data, call->loans[1].size, error);
}

static void add_port(bg_stage *stage, bg_port_kind kind, size_t size) {
    stage->ports[stage->graph.port_count++] = (bg_port){kind, size};
}

static void describe_inputs(bg_stage *stage) {
    stage->array_count = stage->config->array_count;
    for (uint32_t i = 0; i < stage->array_count; i++)
        add_port(stage, BG_PORT_INPUT, stage->config->arrays[i].size);

    stage->tensor_count = stage->array_count > 0 ? 0 : stage->plan->tensor_count;
    for (uint32_t i = 0; i < stage->tensor_count; i++)
        add_port(stage, BG_PORT_INPUT, stage->plan->tensors[i].stored_size);
}

static void describe_ports(bg_stage *stage) {
    const bg_plan_info *info = stage->info;
    const bg_port *ports = stage->graph.ports = stage->ports;
    add_port(stage, BG_PORT_OUTPUT, bg_message_size(&info->extras, info->top_k));
    add_port(stage, BG_PORT_PRIVATE, stage->layout.end);
    add_port(stage, BG_PORT_PRIVATE, stage->provider ? 1 : info->workspace_size);
    describe_inputs(stage);

    for (uint32_t port = DETECTIONS; port < stage->graph.port_count; port++)
        stage->decode_uses[port - DETECTIONS] =
            (bg_use){.port = port, .writes = port < FIRST_INPUT, .size = ports[port].size};
    stage->publish_uses[0] = (bg_use){.port = DETECTIONS, .size = ports[DETECTIONS].size};
    stage->publish_uses[1] = (bg_use){.port = WIRE, .writes = true, .size = ports[WIRE].size};
}

/* Adds a member that ends the backend span, after the one that did. */
static void add_last(bg_stage *stage, bg_member member) {
    const uint32_t number = stage->graph.backend_last = stage->graph.member_count++;
    member.context = stage;
    member.after = stage->member_numbers + number - 1;
    member.after_count = 1;
    stage->members[number] = member;
}

static void describe_members(bg_stage *stage) {
    const uint32_t uses = stage->graph.port_count - DETECTIONS;
    const uint32_t conversions = stage->provider ? 0 : stage->info->conversions;
    for (uint32_t i = 0; i <= conversions + 1; i++)
        stage->member_numbers[i] = i;

    for (uint32_t i = 0; i < conversions; i++) {
        snprintf(stage->names[i], sizeof stage->names[i], "convert%u", i);
        stage->members[i] = (bg_member){.name = stage->names[i],
                                        .run = convert,
                                        .context = stage,
                                        .argument = i,
                                        .uses = stage->decode_uses + 1,
                                        .use_count = uses - 1,
                                        .copies = bg_conversion_size(stage->plan, i)};
    }
    stage->members[conversions] = (bg_member){.name = "decode",
                                              .run = decode,
                                              .context = stage,
                                              .uses = stage->decode_uses,
                                              .use_count = uses,
                                              .after = stage->member_numbers,
                                              .after_count = conversions};
    stage->graph.members = stage->members;
    stage->graph.member_count = conversions + 1;
    stage->graph.backend_first = conversions;

    if (stage->info->extras.kind == BG_MASKS && !stage->provider)
        add_last(stage,
                 (bg_member){
                     .name = "masks", .run = masks, .uses = stage->decode_uses, .use_count = uses});
    add_last(stage,
             (bg_member){
                 .name = "publish", .run = publish, .uses = stage->publish_uses, .use_count = 2});
}

static bg_status create_states(bg_stage *stage, uint32_t streams, bg_error *error) {
    stage->states = calloc(streams, sizeof *stage->states);
    if (!stage->states)
        return BG_FAIL(error, BG_ERROR_MEMORY, "out of memory for a stage");

    stage->provided = bg_config_for_provider(stage->config, stage->provider->version);
    for (; stage->state_count < streams; stage->state_count++) {
        bg_error refusal = {"it gave no reason"};
        bg_status status =
            stage->provider->create(&stage->provided, &stage->states[stage->state_count], &refusal);
        if (status != BG_OK)
            return BG_FAIL(error, status, "the provider refused this work: %.900s",
                           refusal.message);
    }
    return BG_OK;
}

bg_status bg_stage_create(const bg_plan *plan, const bg_stage_provider *provider,
                          const bg_scheduler_settings *settings, bg_stage **stage,
                          bg_error *error) {
    *stage = NULL;
    if (!provider && bg_plan_describe(plan)->level_count == 0)
        return BG_FAIL(error, BG_ERROR_ARGUMENT,
                       "boxgate decodes nothing under --recipe none; give a --provider");

    if (plan->tensor_count > MOST_INPUTS)
        return BG_FAIL(error, BG_ERROR_LIMIT, "a stage takes up to %d tensors, not %u", MOST_INPUTS,
                       plan->tensor_count);
    if (bg_message_size(&plan->info.extras, plan->info.top_k) == 0)
        return BG_FAIL(error, BG_ERROR_LIMIT, "a message would be past the limit of 256 MiB");

    bg_stage *created = *stage = calloc(1, sizeof *created);
    if (!created)
        return BG_FAIL(error, BG_ERROR_MEMORY, "out of memory for a stage");

    created->plan = plan;
    created->info = bg_plan_describe(plan);
    created->provider = provider ? provider->provider : NULL;
    created->config = provider ? &provider->config : created->info->config;
    created->layout = layout_of(created->info);
    describe_ports(created);
    describe_members(created);

    bg_status status = bg_scheduler_create(&created->graph, settings, &created->scheduler, error);
    if (status == BG_OK && provider)
        status = create_states(created, settings->streams, error);
    if (status != BG_OK) {
        bg_stage_destroy(created);
        *stage = NULL;
    }
    return status;
}

void bg_stage_destroy(bg_stage *stage) {
    if (!stage)
        return;
    bg_scheduler_destroy(stage->scheduler);
    for (uint32_t i = 0; i < stage->state_count && stage->provider->destroy; i++)
        stage->provider->destroy(stage->states[i]);
    free(stage->states);
    free(stage);
}

bg_scheduler *bg_stage_scheduler(const bg_stage *stage) {
    return stage->scheduler;
}

const bg_graph *bg_stage_graph(const bg_stage *stage) {
    return &stage->graph;
}

void bg_stage_bind(const bg_stage *stage, bg_stage_frame *bound, const bg_frame *frame) {
    bound->frame = *frame;
    bound->input_count = stage->tensor_count + stage->array_count;

    for (uint32_t i = 0; i < stage->tensor_count; i++) {
        const bg_plan_tensor *tensor = &stage->plan->tensors[i];
        const bg_bytes bytes = bg_frame_tensor(frame, tensor->level, tensor->head);
        bound->inputs[i] = (bg_buffer){.data = (void *)bytes.data, .size = bytes.size};
    }
    for (uint32_t i = 0; i < stage->array_count; i++)
        bound->inputs[i] =
            (bg_buffer){.data = (void *)frame->arrays[i].data, .size = frame->arrays[i].size};
}

void bg_stage_relocate(bg_stage_frame *bound, const void *from, void *copy, int dma_buf) {
    for (bg_buffer *input = bound->inputs; input < bound->inputs + bound->input_count; input++)
        input->data = (char *)copy + ((const char *)input->data - (const char *)from);

    /* Access is opened and closed for a whole dma-buf, so one port stands for all. */
    bound->inputs[0].is_dma_buf = dma_buf >= 0;
    bound->inputs[0].fd = dma_buf;
}

bg_buffer bg_stage_wire(const bg_result *result) {
    return result->buffers[WIRE];
}

bg_detections *bg_stage_detections(const bg_result *result) {
    return result->buffers[DETECTIONS].data;
}

void bg_stage_poison(const bg_result *result) {
    memset(result->buffers[WIRE].data, POISON, result->buffers[WIRE].size);
    memset(result->buffers[DETECTIONS].data, POISON, result->buffers[DETECTIONS].size);
}
