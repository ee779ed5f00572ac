/* Is B slower than A? Each process counts as one observation, since frames of one process share its
 * luck with memory and frequency. docs/commands.md has the rule. */
#ifndef BOXGATE_ANALYSIS_COMPARISON_H
#define BOXGATE_ANALYSIS_COMPARISON_H

#include "evidence/folder.h"

/* In the order in which they decide a comparison. */
typedef enum {
    FINDING_SAME,
    FINDING_INCONCLUSIVE,
    FINDING_FASTER,
    FINDING_FAILED, /* of a whole comparison: B has no measurement where it should have one */
    FINDING_SLOWER,
} finding;

const char *finding_name(finding value);

/* One statistic of one span. Its text belongs to the results that were compared. */
typedef struct {
    const char *scenario_id, *component_id, *a_machine, *b_machine;
    statistic_id statistic;
    guint a_runs, b_runs;
    double a_ms, b_ms; /* typical figures, which differ by exactly `percent` */
    double percent;
    double low_percent, high_percent; /* its interval; too few runs make the second infinite */
    double confidence;
    finding finding;
} change;

typedef struct {
    double threshold_percent;
    gboolean paired;
    LIST_OF(change) changes;
    GPtrArray *problems; /* sentences on what B fails, or did not measure */
    GPtrArray *notes;    /* sentences that decide nothing */
} comparison;

comparison *comparison_new(double threshold_percent, gboolean paired);
void comparison_free(comparison *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(comparison, comparison_free)

/* Fails unless two results measured the same spans of the same work. They may differ in
 * the options that the user has `chosen` for one side, which may be NULL. */
gboolean comparison_possible(const attempt_result *a, const attempt_result *b,
                             const options *chosen, GError **error);

/* Adds the changes between two arrays of one scenario's results, for which that holds. */
void comparison_add(comparison *self, const GPtrArray *a, const GPtrArray *b);

/* Adds each scenario of A against the same one of B. Fails if either folder is damaged, or if
 * nothing can be said. */
gboolean comparison_add_folders(comparison *self, const results_folder *a, const results_folder *b,
                                GError **error);

finding comparison_verdict(const comparison *self);

json_t *comparison_to_json(const comparison *self);

#endif
