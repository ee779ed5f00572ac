/* Latency by input, and which inputs are crowded. */
#ifndef BOXGATE_ANALYSIS_INPUTS_H
#define BOXGATE_ANALYSIS_INPUTS_H

#include "analysis/phases.h"

typedef struct {
    const char *name;
    gsize frames;
    guint32 candidates;
    double decode_p50_ms, stage_p50_ms, stage_max_ms;

    /* It has far more candidates than the middle input, and as a rule takes longer to decode. */
    gboolean crowded;
} input_latency;

/* One for each of rows->inputs, whose names they borrow. `frames` has one for each row. Those of
 * them that are in `left_out`, which may be NULL, count only for an input that has no others. */
input_latency *inputs_latency(const samples *rows, const phased_frame *frames,
                              const GPtrArray *left_out);

#endif
