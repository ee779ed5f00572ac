/* Where the slow frames' time went, from the evidence of an instrumented attempt. */
#ifndef BOXGATE_ANALYSIS_DIAGNOSIS_H
#define BOXGATE_ANALYSIS_DIAGNOSIS_H

#include "analysis/remedies.h"

enum { DIAGNOSIS_SLOWEST = 5 };

typedef struct {
    const char *finding; /* a word, such as "decode"; never freed */
    char *explanation;
    remedy next;
    guint period; /* every so many frames of a stream are slow; or 0 */
    char *remark; /* on what is worth mending even if it is not the finding, or NULL */

    /* All NULL if the attempt has no phases. */
    samples *rows;
    phased_frame *frames;        /* one for each row */
    const phased_frame *typical; /* that with the median stage span */
    const phased_frame *slow;    /* likewise, among those that the finding explains */
    /* The slowest first, and NULL where there are too few frames. */
    const phased_frame *slowest[DIAGNOSIS_SLOWEST];
    input_latency *inputs; /* one for each of rows->inputs, the slowest first */
    guint not_of_inputs;   /* slow frames that those leave out, since they come by the count */
    GPtrArray *stacks;     /* of call_stack; it may be empty */
    json_t *counters;      /* as the scenario printed them, or NULL */

    json_t *trace; /* another program's, as trace_read() gives it; or NULL */

    /* Of a repeat of a failure. */
    gboolean is_repeat, reproduced;
    GStrv changed; /* the parts that are not the failure's, such as "provider" */
} diagnosis;

/* Whether the attempt in `folder` has phases. One that crashed after writing them has none, as
 * they were never held to a limit. */
gboolean diagnosis_exists(const char *folder, const attempt_result *result);

/* Of an attempt that has phases, and of one that has none. */
diagnosis *diagnosis_of(const char *folder, const attempt_result *result, GError **error);
diagnosis *diagnosis_without_phases(const attempt_result *result);

/* For a `result` that repeated the work of a failure. If it did not fail in the same way, that
 * becomes the finding. */
void diagnosis_compare(diagnosis *self, const attempt_result *failure,
                       const attempt_result *result);

/* The advice, with its command between backticks. */
char *diagnosis_next_step(const diagnosis *self);

void diagnosis_free(diagnosis *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(diagnosis, diagnosis_free)

#endif
