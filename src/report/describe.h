/* Phrases and tables that the terminal and every report use for the same facts. */
#ifndef BOXGATE_REPORT_DESCRIBE_H
#define BOXGATE_REPORT_DESCRIBE_H

#include "records/result.h"
#include "report/table.h"

/* "backend" or "stage" for those two spans, and any other component's id. */
const char *component_title(const char *id);

/* Each returns new text. */
char *describe_subject(const attempt_result *result);
char *describe_machine(const attempt_result *result);
/* "41.2 µs" or "1.35 ms". */
char *describe_duration(double ms);
/* The same in the unit that `figure_ms` gets; and a limit likewise, with all its digits. */
char *describe_duration_beside(double ms, double figure_ms);
char *describe_limit_beside(double limit_ms, double figure_ms);
/* "p99 0.7", in milliseconds; "-" without a limit. */
char *describe_limit(const component_statistics *component);
/* "35.5x", "12% over" or "12.2x over"; "-" without a limit. */
char *describe_headroom(const component_statistics *component);

/* The component that is closest to its limit or furthest over it, else the first, else NULL. */
const component_statistics *tightest_component(const attempt_result *result);

/* A table may have no rows. The first fits a terminal, and the second says the same in a report. */
text_table *components_table(const attempt_result *result);
text_table *wide_components_table(const attempt_result *result);
text_table *slowest_table(const attempt_result *result);
text_table *windows_table(const attempt_result *result);
/* Rows of a label and a phrase. */
text_table *facts_table(const attempt_result *result);

#endif
