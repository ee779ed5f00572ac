#include "runtime/stage.h"

#include "kernels/fail.h"
#include "kernels/model/plan.h"

#include <assert.h>
#include <boxgate/wire.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The ports. */
enum { WIRE, DETECTIONS, WORKSPACE, FIRST_INPUT };
enum { MOST_INPUTS = BG_STAGE_MOST_INPUTS };
enum { BYTES_PER_BOX = sizeof(bg_box) + sizeof(float) + sizeof(int32_t), POISON = 0xa5 };

static_assert(BG_MAX_ARRAYS <= MOST_INPUTS && FIRST_INPUT + MOST_INPUTS <= BG_MAX_PORTS,
              "every tensor or array has a port");

typedef struct {
    uint32_t level;
    bg_head head;
} tensor_place;

struct bg_stage {
    const bg_plan *plan;
    const bg_plan_info *info;
    const bg_provider *provider;
    void **states; /* the provider's, by stream */
    uint32_t state_count;
    bg_scheduler *scheduler;

    /* The inputs are tensors or arrays, so one of the two counts is 0. */
    tensor_place tensors[MOST_INPUTS];
    uint32_t tensor_count, array_count;

    bg_graph graph;
    bg_port ports[FIRST_INPUT + MOST_INPUTS];
    bg_member members[MOST_INPUTS + 2];
    /* Decode has all of these loans, and a conversion all but the first. */
    bg_use decode_uses[2 + MOST_INPUTS], publish_uses[2];
    uint32_t member_numbers[MOST_INPUTS + 1]; /* 0, 1, 2 and so on, for the members' `after` */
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
        const tensor_place place = stage->tensors[i];
        bg_heads_set(&parts->heads[place.level], place.head, inputs[i].data, inputs[i].size);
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

/* Lays the structure and its arrays out in the port's memory. */
static bg_detections *empty_detections(void *memory, uint32_t top_k) {
    bg_detections *self = memory;
    bg_box *boxes = (bg_box *)(self + 1);
    float *scores = (float *)(boxes + top_k);

    /* No count is valid until the decoder gives one. */
    *self = (bg_detections){.capacity = top_k,
                            .boxes = boxes,
                            .scores = scores,
                            .classes = (int32_t *)(scores + top_k),
                            .count = UINT32_MAX};
    return self;
}

static bg_status decode(void *context, const bg_call *call, bg_error *error) {
    const bg_stage *stage = context;
    bg_detections *out = empty_detections(call->loans[0].data, stage->info->top_k);
    const bg_workspace workspace = {call->loans[1].data, call->loans[1].size};
    frame_parts parts;
    const bg_frame frame = frame_of(stage, call->tag, call->loans + 2, &parts);

    if (stage->provider)
        return stage->provider->decode(stage->states[call->stream], &frame, out, error);
    return bg_decode_converted(stage->plan, &frame, workspace, out, error);
}

static bg_status publish(void *context, const bg_call *call, bg_error *error) {
    const bg_stage *stage = context;
    return bg_bbox_publish(call->loans[0].data, stage->info->top_k, call->loans[1].data,
                           call->loans[1].size, error);
}

static void add_port(bg_stage *stage, bg_port_kind kind, size_t size) {
    stage->ports[stage->graph.port_count++] = (bg_port){kind, size};
}

static void describe_inputs(bg_stage *stage) {
    const bg_config *config = stage->info->config;
    for (uint32_t level = 0; level < stage->info->level_count; level++) {
        for (bg_head head = 0; head < BG_HEADS; head++) {
            const bg_tensor *tensor = bg_level_tensor(&config->levels[level], head);
            if (!tensor)
                continue;
            stage->tensors[stage->tensor_count++] = (tensor_place){level, head};
            add_port(stage, BG_PORT_INPUT, bg_tensor_size(tensor));
        }
    }

    stage->array_count = stage->tensor_count == 0 ? config->array_count : 0;
    for (uint32_t i = 0; i < stage->array_count; i++)
        add_port(stage, BG_PORT_INPUT, config->arrays[i].size);
}

static void describe_ports(bg_stage *stage) {
    const bg_plan_info *info = stage->info;
    const bg_port *ports = stage->graph.ports = stage->ports;
    add_port(stage, BG_PORT_OUTPUT, bg_bbox_size(info->top_k));
    add_port(stage, BG_PORT_PRIVATE, sizeof(bg_detections) + (size_t)BYTES_PER_BOX * info->top_k);
    add_port(stage, BG_PORT_PRIVATE, stage->provider ? 1 : info->workspace_size);
    describe_inputs(stage);

    for (uint32_t port = DETECTIONS; port < stage->graph.port_count; port++)
        stage->decode_uses[port - DETECTIONS] =
            (bg_use){.port = port, .writes = port < FIRST_INPUT, .size = ports[port].size};
    stage->publish_uses[0] = (bg_use){.port = DETECTIONS, .size = ports[DETECTIONS].size};
    stage->publish_uses[1] = (bg_use){.port = WIRE, .writes = true, .size = ports[WIRE].size};
}

static void describe_members(bg_stage *stage) {
    const uint32_t uses = stage->graph.port_count - DETECTIONS;
    const uint32_t conversions = stage->provider ? 0 : stage->info->conversions;
    for (uint32_t i = 0; i <= conversions; i++)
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
    stage->members[conversions + 1] = (bg_member){.name = "publish",
                                                  .run = publish,
                                                  .context = stage,
                                                  .uses = stage->publish_uses,
                                                  .use_count = 2,
                                                  .after = stage->member_numbers + conversions,
                                                  .after_count = 1};

    stage->graph.members = stage->members;
    stage->graph.member_count = conversions + 2;
    stage->graph.backend_first = conversions;
    stage->graph.backend_last = conversions + 1;
}

static bg_status create_states(bg_stage *stage, uint32_t streams, bg_error *error) {
    stage->states = calloc(streams, sizeof *stage->states);
    if (!stage->states)
        return BG_FAIL(error, BG_ERROR_MEMORY, "out of memory for a stage");

    for (; stage->state_count < streams; stage->state_count++) {
        bg_error refusal = {"it gave no reason"};
        bg_status status = stage->provider->create(stage->info->config,
                                                   &stage->states[stage->state_count], &refusal);
        if (status != BG_OK)
            return BG_FAIL(error, status, "the provider refused this work: %.900s",
                           refusal.message);
    }
    return BG_OK;
}

bg_status bg_stage_create(const bg_plan *plan, const bg_provider *provider,
                          const bg_scheduler_settings *settings, bg_stage **stage,
                          bg_error *error) {
    *stage = NULL;
    if (!provider && bg_plan_describe(plan)->level_count == 0)
        return BG_FAIL(error, BG_ERROR_ARGUMENT,
                       "boxgate decodes nothing under --recipe none; give a --provider");

    bg_stage *created = *stage = calloc(1, sizeof *created);
    if (!created)
        return BG_FAIL(error, BG_ERROR_MEMORY, "out of memory for a stage");

    created->plan = plan;
    created->info = bg_plan_describe(plan);
    created->provider = provider;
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
        const bg_heads *heads = &frame->heads[stage->tensors[i].level];
        const bg_head head = stage->tensors[i].head;
        bound->inputs[i] = (bg_buffer){.data = (void *)bg_heads_data(heads, head),
                                       .size = bg_heads_size(heads, head)};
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
