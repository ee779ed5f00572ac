#include "runtime/probes.h"

#include "runtime/clock.h"

void bg_probe(int64_t *moments, size_t moment) {
    moments[moment] = bg_now_ns();
}
