/* Is this machine fit to measure on? */
#ifndef BOXGATE_BENCH_DOCTOR_H
#define BOXGATE_BENCH_DOCTOR_H

#include "base/json.h"

/* {"machine", "checks"}; a check has `name`, `value`, `summary`, `ok` and `advice`. */
json_t *doctor_examine(void);

#endif
