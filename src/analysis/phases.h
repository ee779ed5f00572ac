/* The phases of each frame of an instrumented attempt. docs/commands.md says what each is. */
#ifndef BOXGATE_ANALYSIS_PHASES_H
#define BOXGATE_ANALYSIS_PHASES_H

#include "samples/costs.h"
#include "samples/samples.h"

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

/* The same span by what the thread that decoded it was doing. These also sum to it exactly. */
enum { COMPUTING, FAULTING, SLEEPING, WAITING, PARTS };

typedef struct {
    const sample *row;
    gint64 phases_ns[PHASES], parts_ns[PARTS];
    gint64 costs[COSTS];
    gboolean has_costs; /* before format 3 they are all 0, and only WAITING is told apart */
} phased_frame;

/* One for each of `rows`, from the folder's phases.csv. */
phased_frame *phases_read(const char *folder, const samples *rows, GError **error);

#endif
