/* The files of a profile that are in Neat's format: profile.json, and a scenario's baseline. */
#ifndef BOXGATE_RECORDS_LIMITS_H
#define BOXGATE_RECORDS_LIMITS_H

#include "base/json.h"
#include "options/options.h"
#include "records/list.h"
#include "records/reasons.h"
#include "samples/samples.h"

/* The seven metrics of a result, in the order in which they are compared. */
typedef enum {
    METRIC_THROUGHPUT, /* its limit is a floor; the others' are ceilings */
    METRIC_P50,
    METRIC_P95,
    METRIC_STARTUP,
    METRIC_RSS_KB,
    METRIC_INPUT_DROPS,
    METRIC_OUTPUT_DROPS,
    METRICS
} metric_id;

typedef struct {
    const char *name, *limit, *unit; /* the first two are its keys in a result and a baseline */
    reason regression;
} metric_rule;

extern const metric_rule metric_rules[METRICS];

typedef struct {
    char *id;
    gboolean required;
    gint64 min_samples;
    double p99_max_ms, max_max_ms; /* NAN where there is no such limit */
} component_limits;

/* Fewer samples have no hundredth to take a p99 from. */
enum { SAMPLES_FOR_A_P99 = 100 };

/* A baseline. It does not change once made, and is shared by counting references. */
typedef struct {
    char *scenario_id, *model_id, *pipeline_id, *run_mode;
    gint64 iterations;
    double metrics[METRICS], tolerance_percent;
    LIST_OF(component_limits) components;
    char *text;   /* the file in one spelling, whatever its order and spacing */
    char *digest; /* that text's SHA-256 */
} scenario_limits;

scenario_limits *limits_ref(scenario_limits *self);
void limits_unref(scenario_limits *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(scenario_limits, limits_unref)

/* Unknown keys are errors, and so is a baseline of another scenario. */
scenario_limits *limits_from_json(json_t *object, const char *scenario_id, GError **error);
scenario_limits *limits_read(const char *path, const char *scenario_id, GError **error);

/* Needs neither `text` nor `digest`, so `self` may be a draft on the stack. */
json_t *limits_to_json(const scenario_limits *self);

/* NULL if `self` is, or if it does not name the component. */
const component_limits *limits_of_component(const scenario_limits *self, const char *id);

/* The ids of the components that it names. */
GStrv limits_component_ids(const scenario_limits *self);

/* What boxgate uses of profile.json. */
typedef struct {
    char *id, *board_class;
} profile_identity;

void profile_identity_clear(profile_identity *self);
gboolean profile_identity_read(profile_identity *self, const char *path, GError **error);
json_t *profile_identity_to_json(const profile_identity *self);

/* Whether the name is safe as a file name and on a terminal. */
gboolean scenario_id_is_valid(const char *id);

/* The option that gives a span its p99 limit on the command line. */
option_id limit_option(span_kind span);

#endif
