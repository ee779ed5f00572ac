/* The closed set of reason codes, in the order in which they decide. */
#ifndef BOXGATE_RECORDS_REASONS_H
#define BOXGATE_RECORDS_REASONS_H

#include <glib.h>

#define EACH_REASON(X)                                                                             \
    X(HARNESS_BASELINE_MISSING)                                                                    \
    X(ENV_TIMEOUT)                                                                                 \
    X(ENV_RUNTIME_CRASH)                                                                           \
    X(HARNESS_SCHEMA_INVALID)                                                                      \
    X(HARNESS_METRIC_MISSING)                                                                      \
    X(HARNESS_COMPONENT_MISSING)                                                                   \
    X(HARNESS_COMPONENT_AMBIGUOUS)                                                                 \
    X(HARNESS_COMPONENT_UNRELIABLE)                                                                \
    X(HARNESS_COMPONENT_SAMPLE_COUNT)                                                              \
    X(HARNESS_COMPONENT_PERCENTILES_MISSING)                                                       \
    X(REGRESSION_COMPONENT_P99)                                                                    \
    X(REGRESSION_COMPONENT_MAX)                                                                    \
    X(REGRESSION_THROUGHPUT)                                                                       \
    X(REGRESSION_P50)                                                                              \
    X(REGRESSION_P95)                                                                              \
    X(REGRESSION_STARTUP)                                                                          \
    X(REGRESSION_RSS)                                                                              \
    X(REGRESSION_DROPS)                                                                            \
    /* Accepted in Neat's stored results, never produced. */                                       \
    X(ENV_SIMA_CLI_FAIL)                                                                           \
    X(ENV_MODEL_DOWNLOAD_FAIL)                                                                     \
    X(ENV_RUNTIME_FAILURE)

#define REASON_ENUMERATOR(name) name,
typedef enum { NO_REASON, EACH_REASON(REASON_ENUMERATOR) REASONS } reason;

/* Both are NULL for NO_REASON. */
const char *reason_code(reason why);
const char *reason_class(reason why);
gboolean reason_is_regression(reason why);
/* NO_REASON for an unknown code. */
reason reason_of_code(const char *code);

/* In rising order of badness. Only a standing or a folder can be unproven, never an attempt. */
typedef enum { STATUS_PASS, STATUS_SKIP, STATUS_UNPROVEN, STATUS_FAIL } status;

const char *status_name(status value);
/* Anything but "PASS" and "SKIP" is a failure. */
status status_of_name(const char *name);

/* How far an attempt had come when its verdict was decided. */
typedef enum {
    STEP_OTHER,     /* one that only Neat's runner has */
    STEP_CONNECT,   /* reaching the board */
    STEP_LOCK,      /* taking the measurement lock */
    STEP_PREFLIGHT, /* reading the profile, and finding its programs */
    STEP_CTEST,     /* Neat's check of the board's software */
    STEP_RUN,
    STEP_SKIP,
    STEP_PARSE_OUTPUT,
    STEP_COMPARE,
} gate_step;

/* As `phase` has them in a result; NULL-terminated. */
extern const char *const gate_step_names[];

#endif
