/* The decoder against this machine's limits, in this process and through the real scheduler. */
#ifndef BOXGATE_BENCH_BENCH_H
#define BOXGATE_BENCH_BENCH_H

#include "fixture/fixture.h"
#include "samples/samples.h"

/* The user's or the shipped frames; synthetic ones if `density` is not negative, or if a recipe is
 * named that has no real ones. */
fixture *bench_frames(const options *given, double density, GError **error);

/* Each kernel's backend span beside the read floor, warm and cold, interleaved. */
json_t *bench_kernels(const fixture *frames, GError **error);

/* One load that a search for the headroom has measured. */
typedef struct {
    const char *load_name; /* "candidates" or "streams" */
    guint load;
    gsize samples;
    double backend_p99_ms, stage_p99_ms;
    const char *broken; /* the limit that did not hold, or NULL */
} headroom_step;

/* Told of each step as soon as it is measured. */
typedef void (*headroom_listener)(const headroom_step *step);

/* The most candidates a frame, and the most streams, at which both p99 limits hold. The listener
 * may be NULL. */
json_t *bench_headroom(const fixture *frames, const double limits_ms[SPAN_COMPONENTS],
                       headroom_listener listener, GError **error);

#endif
