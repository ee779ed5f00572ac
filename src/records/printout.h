/* What a scenario prints: docs/files.md has the protocol. */
#ifndef BOXGATE_RECORDS_PRINTOUT_H
#define BOXGATE_RECORDS_PRINTOUT_H

#include "options/options.h"
#include "records/limits.h"

/* The statistics of a span, in milliseconds. The first four never fall. */
typedef enum { STAT_P50, STAT_P95, STAT_P99, STAT_MAX, STAT_MEAN, STATS } statistic_id;

/* "p50_ms" and so on. */
extern const char *const statistic_keys[STATS];

/* A component as the scenario reported it. All but `id` and `rows` are of its first row. */
typedef struct {
    char *id;
    guint rows;
    char *backend, *kernel_name;
    gint64 samples;
    gboolean reliable, percentiles_available;
    double ms[STATS];
} reported_component;

/* The next four are views: they keep outside JSON whole, and give the parts that boxgate uses.
 * `json` is NULL if there was none. Text that is absent is NULL, and such a real is NAN. */
typedef struct {
    json_t *json;
    char *trace_dir;
} measure_report;

typedef struct {
    json_t *json;
    gboolean enabled;
    double average_watts;
} power_report;

/* From the instrumented build. */
typedef struct {
    json_t *json;
    gint64 allocations, imports, copied_bytes, queue_operations, wake_ups;
} runtime_counters;

/* A provider's backend span on one input: the first time, and the mean of the later times. */
typedef struct {
    double first_ms, repeat_ms;
} first_decode;

/* What the built-in scenario says that it ran. */
typedef struct {
    json_t *json;
    char *kernel, *recipe, *dtype;
    gint64 inputs;
    gboolean outputs_alike; /* every input had the same output, as one input must */
    double first_frame_ms, window_seconds, clock_tick_ns;
    GStrv ignored_columns; /* of a table that `judge` read, or NULL */
    json_t *sensors;       /* for windows_summary() */
    runtime_counters counters;
    LIST_OF(first_decode) first_decodes;
} measured_facts;

typedef struct {
    double metrics[METRICS]; /* NAN where it gave no finite number */
    json_t *component_latency;
    LIST_OF(reported_component) components; /* a view of that */
    measure_report report;
    power_report power;
    measured_facts measured;
    json_t *work_json;
    options work; /* a view of that: the options in force in the built-in scenario */

    /* Its own labels: NULL and NAN where it gave none. A result keeps only `run_mode`. */
    char *scenario_id, *run_mode;
    double iterations;

    /* Whether it printed nan or inf, which are not JSON, and were read as null. */
    gboolean had_non_finite_words;
} printout;

void printout_clear(printout *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(printout, printout_clear)

/* Reads a scenario's stdout into a zeroed `self`. Fails if it is not a JSON object, or if its rows
 * are malformed. */
gboolean printout_parse(printout *self, GBytes *printed, GError **error);

/* Fills a zeroed `self` with a recording's rows. `ignored_columns` has text, or is NULL. */
void printout_of_rows(printout *self, json_t *component_latency, const GPtrArray *ignored_columns);

/* Adds the rows of a `component_latency` object, for each component that the printout has none of.
 */
void printout_add_rows(printout *self, json_t *component_latency);

/* NULL if it has no row. */
const reported_component *printout_component(const printout *self, const char *id);

/* For the result's reader and writer, where it is spread over `metrics` and `run_meta`. */
void printout_from_result(printout *self, const json_t *metrics, const json_t *meta);
void printout_to_result(const printout *self, json_t *metrics, json_t *meta);

#endif
