/* An attempt's result: what was asked, what was measured, and the verdict. */
#ifndef BOXGATE_RECORDS_RESULT_H
#define BOXGATE_RECORDS_RESULT_H

#include "records/printout.h"
#include "records/request.h"
#include "samples/statistics.h"

/* Of a component with exactly one row. A real that is not known, or a limit that is not set, is
 * NAN. */
typedef struct {
    char *id;
    char *group; /* NULL unless these are the figures of only that part of its spans */
    gint64 samples;
    double ms[STATS];
    double p99_max_ms, max_max_ms;

    /* Whether the figures come from the samples. Only then are those below known. */
    gboolean recomputed;
    double p90_ms;
    double p99_without_waits_ms; /* for a CPU, if the samples have those */
    gint64 frames_over_limit;
    p99_proof proof; /* PROOF_NONE unless it has a p99 limit too */
} component_statistics;

typedef struct {
    char *id;
    reason why;
    char *detail;
} component_failure;

typedef struct {
    gint64 frame_id, stream;
    char
        *input; /* NULL for a trace or a table of durations, which give only the id and the spans */
    double stage_ms, backend_ms;
    gint64 candidates, cpu, preemptions, page_faults;
    double wait_ms; /* for a CPU; NAN if it was not recorded */
} slow_frame;

/* A view of pacing_summary(); `json` is NULL unless the run was paced. */
typedef struct {
    json_t *json;
    double rate_hz, p99_ms, max_ms;
    gint64 late_starts;
} pacing_facts;

typedef struct {
    double from_s, to_s;
    gint64 samples;
    double p50_ms, p95_ms, p99_ms, max_ms;
    double cpu_mhz, temperature_c; /* NAN without such a sensor */
} soak_window;

/* A view of windows_summary(); `json` is NULL unless the run had a duration. */
typedef struct {
    json_t *json;
    LIST_OF(soak_window) windows;
    double drift_percent;
    gboolean drifting;
} soak_facts;

/* What explains `disturbed`. It is stored only if `frames` is not 0. */
typedef struct {
    gint64 frames;          /* those over a limit that had waited for a CPU */
    double longest_wait_ms; /* of one of them */
} disturbance;

/* Shared by counting references. Text is NULL only where that is said. */
typedef struct {
    attempt_request *request;

    status status;
    reason reason; /* NO_REASON unless it failed, and also if it never finished or is damaged */
    gate_step step;
    char *detail;    /* the verdict in a sentence */
    char *timestamp; /* of the machine that measured; NULL if it is not known */

    /* If the scenario's printout was not usable, the metrics are 0 and the rest is empty. */
    printout printed;
    LIST_OF(component_statistics) components;
    LIST_OF(component_statistics) slowest_groups; /* of each that has a limit and is in groups */
    LIST_OF(component_failure) failures;
    LIST_OF(reason) regressions;

    /* From the samples. */
    LIST_OF(slow_frame) slowest;
    pacing_facts pacing;
    soak_facts soak;
    gboolean disturbed; /* the failure would vanish without the waits for a CPU */
    disturbance disturbance;

    char *fail_stop; /* as in the outcome, or NULL */
    GStrv not_run;   /* NULL unless the run stopped here; then the scenarios that were left */
} attempt_result;

/* A pass with no measurements and no detail yet. It keeps a reference to the request. */
attempt_result *result_new(attempt_request *request);
attempt_result *result_ref(attempt_result *self);
void result_unref(attempt_result *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(attempt_result, result_unref)

/* Each takes over the summary. */
void result_set_pacing(attempt_result *self, json_t *summary);
void result_set_soak(attempt_result *self, json_t *summary);

/* An empty array that owns the results that are added to it. */
GPtrArray *result_array_new(void);

/* Each gives NULL if the component has none. */
const component_statistics *result_component(const attempt_result *self, const char *id);
const component_statistics *result_slowest_group(const attempt_result *self, const char *id);
const component_failure *result_failure(const attempt_result *self, const char *id);

/* Whether it failed before the subject could do any work: the profile, fixture or provider could
 * not be read, or the lock or the board could not be had. */
gboolean result_judged_nothing(const attempt_result *self);

/* Sentences on why a pass would show little, or NULL. */
char *result_caution(const attempt_result *self);

/* The launching machine's timestamp, else the result's own, else "". */
const char *result_time(const attempt_result *self);

/* The eight keys of Neat's schema. The reader takes every format, and Neat's own results. */
json_t *result_to_json(const attempt_result *self);
attempt_result *result_from_json(const json_t *object, GError **error);

/* Whether a JSON value, or text that is not valid JSON, is meant to be a result. */
gboolean result_is_meant(const json_t *value);
gboolean result_is_meant_by_text(GBytes *text);

/* Names the first of status, reason, metrics and rows in which two results differ as they would be
 * stored, or gives NULL. */
const char *result_verdict_difference(const attempt_result *a, const attempt_result *b);

/* The limit that a component is shown against: that of its p99, else of its maximum, else NAN. */
double component_limit_ms(const component_statistics *component);

#endif
