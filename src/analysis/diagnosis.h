/* Where the slow frames' time went, from the evidence of an instrumented attempt. */
#ifndef BOXGATE_ANALYSIS_DIAGNOSIS_H
#define BOXGATE_ANALYSIS_DIAGNOSIS_H

#include "evidence/archive.h"

/* Consecutive, so they sum to the stage span exactly. */
enum {
    ACQUISITION,
    BINDING,
    CONVERSION,
    QUEUE_WAIT,
    WORKER_START,
    DECODE,
    PUBLISH_GAP,
    PUBLISH,
    RETIREMENT,
    FINISH,
    PHASES
};
extern const char *const phase_names[PHASES];

typedef struct {
    const sample *row;
    gint64 phases_ns[PHASES];
    gint64 cpu_wait_ns;
} phased_frame;

/* One for each of `rows`, from the folder's phases.csv. */
phased_frame *phases_read(const char *folder, const samples *rows, GError **error);

/* Whether the attempt in `folder` has phases. */
gboolean diagnosis_exists(const char *folder);

/* {"finding", "explanation", "next_step", "typical", "slowest", "counters"} for an attempt that
 * has. */
json_t *diagnosis_of(const char *folder, const json_t *result, GError **error);

/* For an attempt that has none: the same keys as far as they go, and `trace` if one can be read. */
json_t *diagnosis_without_phases(const json_t *result);

#endif
