/* A diagnosis as JSON and as tables. */
#ifndef BOXGATE_REPORT_DIAGNOSIS_H
#define BOXGATE_REPORT_DIAGNOSIS_H

#include "analysis/diagnosis.h"
#include "report/table.h"

/* What `diagnose --json` prints, but for the result. */
json_t *diagnosis_to_json(const diagnosis *self);

/* A row for each phase, and a column for the typical frame and each slow one. */
text_table *phases_table(const diagnosis *self);
/* The typical frame and a slow one, by what their thread did and by their use of memory. */
text_table *parts_table(const diagnosis *self);
/* The commonest stacks, with a row for each call. */
text_table *stacks_table(const diagnosis *self);
/* The slowest inputs, and every crowded one. All four tables are empty without phases. */
text_table *inputs_table(const diagnosis *self);

#endif
