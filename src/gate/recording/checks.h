/* Refusing spans that could be read, but whose verdict could not be believed. */
#ifndef BOXGATE_GATE_RECORDING_CHECKS_H
#define BOXGATE_GATE_RECORDING_CHECKS_H

#include "records/limits.h"
#include "samples/groups.h"

/* Fails if a span has a time that no frame can take. */
gboolean spans_check_times(const duration_table *table, const duration_column *column,
                           GError **error);

/* That, for each span that has `limits`, which may be NULL. It also fails if frames are missing. */
gboolean spans_check(const duration_table *table, const scenario_limits *limits, GError **error);

/* A group that is surely over a limit, though the table as it is would pass. */
typedef struct {
    const row_split *split; /* NULL if there is no such group */
    guint value;
    const component_limits *limits;
    gsize over, count; /* its frames over the p99 limit, and all of them */
} hidden_group;

hidden_group spans_find_hidden(const duration_table *table, const scenario_limits *limits);

/* Fails if there is one, with the options that say what to do with it. */
gboolean spans_check_groups(const duration_table *table, const scenario_limits *limits,
                            GError **error);

#endif
