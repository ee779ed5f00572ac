/* BoxDecode as members: a conversion for each tensor that needs one, then decode, then the masks
 * of a model that has them, then publish. */
#ifndef BOXGATE_RUNTIME_STAGE_H
#define BOXGATE_RUNTIME_STAGE_H

#include "runtime/scheduler.h"

#include <boxgate/provider.h>

typedef struct bg_stage bg_stage;

enum { BG_STAGE_MOST_INPUTS = BG_HEADS * BG_MAX_LEVELS + 1 };

/* A frame for the stage. A submission's tag points to one, or to a structure that begins with one.
 */
typedef struct {
    bg_frame frame; /* for its geometry; the members take the data from their ports */
    uint32_t input_count;
    /* The model's tensors, by level and then by bg_head, with any prototype last; or a
     * provider's arrays. */
    bg_buffer inputs[BG_STAGE_MOST_INPUTS];
} bg_stage_frame;

/* A decoder whose one call takes the place of every member but publish. */
typedef struct {
    const bg_provider *provider;
    bg_config config; /* what it is told. If that lists arrays, they are its input */
} bg_stage_provider;

/* `provider` may be NULL. It and the plan must outlive the stage. */
bg_status bg_stage_create(const bg_plan *plan, const bg_stage_provider *provider,
                          const bg_scheduler_settings *settings, bg_stage **stage, bg_error *error);
void bg_stage_destroy(bg_stage *stage);

bg_scheduler *bg_stage_scheduler(const bg_stage *stage);
const bg_graph *bg_stage_graph(const bg_stage *stage);

/* Describes `frame` as plain memory. Its list of arrays, if it has one, must outlive `bound`. */
void bg_stage_bind(const bg_stage *stage, bg_stage_frame *bound, const bg_frame *frame);

/* Points a frame whose tensors lie in the block `from` at a copy of that block. `dma_buf` is the
 * copy's descriptor, or -1 for plain memory. */
void bg_stage_relocate(bg_stage_frame *bound, const void *from, void *copy, int dma_buf);

/* The message of a result, and the private arrays that it was published from. */
bg_buffer bg_stage_wire(const bg_result *result);
bg_detections *bg_stage_detections(const bg_result *result);

/* Overwrites both, so that a later frame which writes nothing cannot pass for right. */
void bg_stage_poison(const bg_result *result);

#endif
