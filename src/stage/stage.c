#include "stage/stage.h"

#include "kernels/fail.h"

#include <boxgate/wire.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WIRE, DETECTIONS, WORKSPACE, FIRST_INPUT, MOST_INPUTS = 2 * BG_MAX_LEVELS };
enum { BYTES_PER_BOX = sizeof(bg_box) + sizeof(float) + sizeof(int32_t), POISON = 0xa5 };

struct bg_stage {
    const bg_plan *plan;
    const bg_plan_info *info;
    const bg_provider *provider;
    void **states; /* the provider's, by stream */
    uint32_t state_count;
    bg_scheduler *scheduler;

    bg_graph graph;
    bg_port ports[FIRST_INPUT + MOST_INPUTS];
    bg_member members[MOST_INPUTS + 2];
    /* Decode has all of these loans, and a conversion all but the first. */
    bg_use decode_uses[2 + MOST_INPUTS], publish_uses[2];
    uint32_t numbers[MOST_INPUTS + 1];
    char names[MOST_INPUTS][20];
};

/* `loans` are the workspace and the inputs. */
static bg_frame frame_of(const bg_stage *stage, const bg_call *call, const bg_buffer *loans,
                         bg_heads *heads) {
    const bg_stage_frame *frame = call->tag;
    for (size_t l = 0; l < stage->info->level_count; l++) {
        const bg_buffer *loc = &loans[1 + 2 * l], *conf = loc + 1;
        heads[l] = (bg_heads){
            .loc = loc->data, .conf = conf->data, .loc_size = loc->size, .conf_size = conf->size};
    }
    return (bg_frame){
        .heads = heads, .image_width = frame->image_width, .image_height = frame->image_height};
}

static bg_status convert(void *context, const bg_call *call, bg_error *error) {
    const bg_stage *stage = context;
    bg_heads heads[BG_MAX_LEVELS];
    bg_frame frame = frame_of(stage, call, call->loans, heads);
    return bg_convert(stage->plan, &frame, call->argument,
                      (bg_workspace){call->loans->data, call->loans->size}, error);
}

static bg_status decode(void *context, const bg_call *call, bg_error *error) {
    const bg_stage *stage = context;
    const uint32_t top_k = stage->info->top_k;
    bg_detections *out = call->loans[0].data;
    bg_box *boxes = (bg_box *)(out + 1);
    float *scores = (float *)(boxes + top_k);
    /* No count is valid until the decoder gives one. */
    *out = (bg_detections){.capacity = top_k,
                           .boxes = boxes,
                           .scores = scores,
                           .classes = (int32_t *)(scores + top_k),
                           .count = UINT32_MAX};
    bg_heads heads[BG_MAX_LEVELS];
    bg_frame frame = frame_of(stage, call, call->loans + 1, heads);
    if (stage->provider)
        return stage->provider->decode(stage->states[call->stream], &frame, out, error);
    return bg_decode_converted(
        stage->plan, &frame, (bg_workspace){call->loans[1].data, call->loans[1].size}, out, error);
}

static bg_status publish(void *context, const bg_call *call, bg_error *error) {
    const bg_stage *stage = context;
    return bg_bbox_publish(call->loans[0].data, stage->info->top_k, call->loans[1].data,
                           call->loans[1].size, error);
}

static void describe_ports(bg_stage *stage) {
    const bg_plan_info *info = stage->info;
    bg_port *ports = stage->ports;
    ports[WIRE] = (bg_port){BG_PORT_OUTPUT, bg_bbox_size(info->top_k)};
    ports[DETECTIONS] =
        (bg_port){BG_PORT_PRIVATE, sizeof(bg_detections) + (size_t)BYTES_PER_BOX * info->top_k};
    ports[WORKSPACE] = (bg_port){BG_PORT_PRIVATE, stage->provider ? 1 : info->workspace_size};
    for (uint32_t i = 0; i < 2 * info->level_count; i++) {
        const bg_level *level = &info->config->levels[i / 2];
        ports[FIRST_INPUT + i] =
            (bg_port){BG_PORT_INPUT, bg_tensor_size(i % 2 ? &level->conf : &level->loc)};
    }
    stage->graph.ports = ports;
    stage->graph.port_count = FIRST_INPUT + 2 * info->level_count;
    for (uint32_t port = DETECTIONS; port < stage->graph.port_count; port++)
        stage->decode_uses[port - DETECTIONS] =
            (bg_use){port, port < FIRST_INPUT, ports[port].size};
    stage->publish_uses[0] = (bg_use){DETECTIONS, false, ports[DETECTIONS].size};
    stage->publish_uses[1] = (bg_use){WIRE, true, ports[WIRE].size};
}

static void describe_members(bg_stage *stage) {
    const uint32_t uses = stage->graph.port_count - DETECTIONS;
    uint32_t count = 0;
    for (uint32_t i = 0; !stage->provider && i < 2 * stage->info->level_count; i++) {
        const bg_level *level = &stage->info->config->levels[i / 2];
        const bg_tensor *t = i % 2 ? &level->conf : &level->loc;
        if (t->storage != BG_HWC16)
            continue;
        snprintf(stage->names[count], sizeof stage->names[count], "convert%u", count);
        stage->members[count] =
            (bg_member){stage->names[count],
                        convert,
                        stage,
                        count,
                        stage->decode_uses + 1,
                        uses - 1,
                        .copies = bg_dtype_size(t->dtype) * t->height * t->width * t->channels};
        count++;
    }
    for (uint32_t i = 0; i <= count; i++)
        stage->numbers[i] = i;
    stage->members[count] =
        (bg_member){"decode", decode, stage, 0, stage->decode_uses, uses, stage->numbers, count, 0};
    stage->members[count + 1] = (bg_member){
        "publish", publish, stage, 0, stage->publish_uses, 2, stage->numbers + count, 1, 0};
    stage->graph.members = stage->members;
    stage->graph.member_count = count + 2;
    stage->graph.backend_first = count;
    stage->graph.backend_last = count + 1;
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

void bg_stage_bind(bg_stage_frame *bound, const bg_frame *frame, uint32_t levels) {
    bound->image_width = frame->image_width;
    bound->image_height = frame->image_height;
    for (size_t l = 0; l < levels; l++) {
        const bg_heads *heads = &frame->heads[l];
        bound->inputs[2 * l] = (bg_buffer){.data = (void *)heads->loc, .size = heads->loc_size};
        bound->inputs[2 * l + 1] =
            (bg_buffer){.data = (void *)heads->conf, .size = heads->conf_size};
    }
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
