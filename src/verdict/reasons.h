/* The closed set of reason codes, in the order in which they decide. */
#ifndef BOXGATE_VERDICT_REASONS_H
#define BOXGATE_VERDICT_REASONS_H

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
/* NO_REASON for an unknown code. */
reason reason_of_code(const char *code);

/* In rising order of badness. */
typedef enum { STATUS_PASS, STATUS_SKIP, STATUS_FAIL } status;

const char *status_name(status value);
/* Anything but "PASS" and "SKIP" is a failure. */
status status_of_name(const char *name);

#endif
