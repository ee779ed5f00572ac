/* For the benchmark of what recording costs: the linker routes the meter's calls through these,
 * which leave them out in every other block of rounds. Run it without a warm-up. */
#include "replay/interference.h"

enum { BLOCK = 56 };

__typeof__(meter_start) __real_meter_start, __wrap_meter_start;
__typeof__(meter_stop) __real_meter_stop, __wrap_meter_stop;

static unsigned rounds;

void __wrap_meter_start(interference_meter *self) {
    if (rounds / BLOCK % 2 == 0)
        __real_meter_start(self);
}

interference __wrap_meter_stop(interference_meter *self, gint64 in_flight_ns) {
    if (rounds++ / BLOCK % 2 == 0)
        return __real_meter_stop(self, in_flight_ns);
    return (interference){0};
}
