/* BoxDecode as members: a conversion for each tensor that needs one, then decode, then publish. */
#ifndef BOXGATE_STAGE_STAGE_H
#define BOXGATE_STAGE_STAGE_H

#include "runtime/scheduler.h"

#include <boxgate/provider.h>

typedef struct bg_stage bg_stage;

/* A frame for the stage. A submission's tag points to one, or to a structure that begins with one.
 */
typedef struct {
    uint32_t image_width, image_height;
    bg_buffer inputs[2 * BG_MAX_LEVELS]; /* loc and conf of each level */
} bg_stage_frame;

/* With a `provider`, its decode takes the place of the plan's and of the conversions. The plan
 * must outlive the stage. */
bg_status bg_stage_create(const bg_plan *plan, const bg_provider *provider,
                          const bg_scheduler_settings *settings, bg_stage **stage, bg_error *error);
void bg_stage_destroy(bg_stage *stage);

bg_scheduler *bg_stage_scheduler(const bg_stage *stage);
const bg_graph *bg_stage_graph(const bg_stage *stage);

/* Describes `frame`, of a plan with `levels` levels, as plain memory. */
void bg_stage_bind(bg_stage_frame *bound, const bg_frame *frame, uint32_t levels);

/* The BBOX bytes of a result, and the private arrays that they were published from. */
bg_buffer bg_stage_wire(const bg_result *result);
bg_detections *bg_stage_detections(const bg_result *result);

/* Overwrites both, so that a later frame which writes nothing cannot pass for right. */
void bg_stage_poison(const bg_result *result);

#endif
