/* CPU frequency, temperature and power, from cpufreq, thermal zones, hwmon and powercap. */
#ifndef BOXGATE_HOST_SENSORS_H
#define BOXGATE_HOST_SENSORS_H

#include "base/json.h"

/* {"cpu_mhz", "temperature_c"}: the highest of each, or null. Another chip's temperature is never
 * given in place of the CPU's. */
json_t *sensors_read_once(void);

typedef struct sensors sensors;

sensors *sensors_new(void);
void sensors_free(sensors *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sensors, sensors_free)

/* Takes a reading. An energy counter may wrap round once between two. */
void sensors_sample(sensors *self, gint64 now_ns);

/* Takes readings ten times a second on a thread of its own, and one at each end. */
void sensors_start(sensors *self);
void sensors_stop(sensors *self);

/* At most 1,024 evenly spaced readings of {"time_ns", "cpu_mhz", "temperature_c"}. */
json_t *sensors_history(const sensors *self);

/* Neat's `power` object. It is not enabled if `self` is NULL or the machine has no such sensor. */
json_t *sensors_power(const sensors *self);

#endif
