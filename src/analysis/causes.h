/* What made the slow frames of an instrumented attempt slow. */
#ifndef BOXGATE_ANALYSIS_CAUSES_H
#define BOXGATE_ANALYSIS_CAUSES_H

#include "analysis/inputs.h"
#include "records/result.h"

typedef enum {
    /* A phase, or several. */
    BY_ACQUISITION,
    BY_CONVERSION,
    BY_DISPATCH,
    BY_DECODE,
    BY_PUBLICATION,
    BY_RETIREMENT,
    /* What the decoder did, where that was not plain computing. */
    BY_CROWDING,
    BY_FAULTS,
    BY_SLEEP,
    /* Waiting for a CPU. */
    BY_SYSTEM,
    BY_QUOTA,
    CAUSES
} cause;

typedef struct {
    cause cause;
    GPtrArray *frames;      /* the phased_frames that it made slow, in order; one or more */
    GPtrArray *own_frames;  /* likewise, all that were slow even without their waits for a CPU */
    gsize slow_frames;      /* of any cause */
    gboolean within_limits; /* then the slowest frames stand in for those over a limit */
} blame;

/* `frames` has one for each of `rows`, and `inputs` one for each of rows->inputs. */
blame blame_slow_frames(const samples *rows, const phased_frame *frames,
                        const phased_frame *typical, const input_latency *inputs,
                        const attempt_result *result);

void blame_clear(blame *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(blame, blame_clear)

#endif
