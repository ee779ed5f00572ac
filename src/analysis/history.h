/* Results folders in order of time: where each scenario stands now on each machine, and when its
 * latency changed. The standings are those of verdict/standings.h, over all the folders' attempts.
 */
#ifndef BOXGATE_ANALYSIS_HISTORY_H
#define BOXGATE_ANALYSIS_HISTORY_H

#include "analysis/steps.h"
#include "evidence/folder.h"

/* The statistics in which steps are looked for, and their names. */
enum { TRACKED_STATISTICS = 2 };
extern const statistic_id tracked_statistics[TRACKED_STATISTICS];
const char *statistic_name(statistic_id which);

/* A standing, and the folder of the attempt that decides it. */
typedef struct {
    const results_folder *folder;
    const standing *standing;
    /* The pass in another folder that has cleared the failure which decides it, or NULL. */
    const attempt_result *superseded_by;
} history_entry;

/* A canonical attempt whose figures can be trusted, whether or not they met their limits. */
typedef struct {
    const attempt_result *result;
    const results_folder *folder;
    guint folder_index;
    /* What differs from the run before, as limits_difference() and work_difference() name it. */
    const char *limits_change, *work_change;
} history_run;

typedef struct {
    const char *component_id;
    statistic_id statistic;
    const history_run *before, *run; /* the last at the old level, and the first at the new one */
    step change;                     /* its levels are in milliseconds */
    /* Whether those two ran the very same programs, which points to the machine as the cause. */
    gboolean same_programs;
} history_step;

/* One scenario on one machine. */
typedef struct {
    const char *scenario_id, *machine;
    GArray *entries;       /* of history_entry: each folder's own standing, oldest first */
    GArray *runs;          /* of history_run, oldest first */
    GArray *steps;         /* of history_step */
    GPtrArray *components; /* the ids that any run has */
    /* The standing over all folders. It is NULL if the machine has gone on under a newer name. */
    history_entry *deciding;
} history_series;

typedef struct {
    GPtrArray *folders;   /* of results_folder, oldest first; not owned */
    GPtrArray *series;    /* of history_series: the worst first, then by scenario and machine */
    GPtrArray *standings; /* over all folders */
    status status;        /* the worst series', or a failure if any folder has a problem */
} history;

/* It points into the folders, which are in the order in which the user gave them. */
history *history_new(const GPtrArray *folders);
void history_free(history *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(history, history_free)

#define SERIES_ENTRY(series, index) (&g_array_index((series)->entries, history_entry, index))
#define SERIES_RUN(series, index) (&g_array_index((series)->runs, history_run, index))
#define SERIES_STEP(series, index) (&g_array_index((series)->steps, history_step, index))

/* Whether the attempt's spans were measured and its outputs were right. */
gboolean attempt_is_measurement(const attempt *self);

/* A run's figure in milliseconds; NAN if it has none. */
double run_ms(const history_run *run, const char *component_id, statistic_id which);

#endif
