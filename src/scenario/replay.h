/* Replaying a fixture through the stage: cache state, pacing, samples, and a check of every output.
 */
#ifndef BOXGATE_SCENARIO_REPLAY_H
#define BOXGATE_SCENARIO_REPLAY_H

#include "fixture/detections.h"
#include "host/cache.h"
#include "samples/samples.h"
#include "stage/stage.h"

/* What the scheduler's hooks get as a tag. */
typedef struct {
    bg_stage_frame bound;
    gint64 frame_id; /* negative while warming up */
    guint stream, input;
    char stream_name[12];
} replay_frame;

typedef struct {
    void *context;
    void (*observe)(void *context, const void *frame, bg_edge edge, int64_t ns);
    /* Outside the spans, around each round of measured frames. */
    void (*before_round)(void *context);
    void (*after_frame)(void *context, const replay_frame *frame, const bg_result *result);
} replay_hooks;

typedef struct {
    const fixture *frames;
    const bg_provider *provider;
    bg_plan *plan;
    bg_stage *stage;
    replay_hooks hooks;
    guint streams;
    gboolean cold;
    cache_reader *read;

    GPtrArray *reference; /* each frame's right detections */
    GPtrArray *expected;  /* the user's own, or none */
    bg_detections *published;
    guint8 *right_bytes, *claimed;
    replay_frame *in_flight;
    const bg_result **results;
    guint64 submitted;
    double first_frame_ms;
} replay;

/* Takes the kernel, provider and work options from `settings`. `frames` must outlive it. */
replay *replay_new(const fixture *frames, const options *settings, const replay_hooks *hooks,
                   GError **error);
void replay_free(replay *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(replay, replay_free)

/* Evicts the frame, or reads it so that it is cached. */
void replay_prepare_cache(const replay *self, const fixture_frame *frame);

/* The functions below fail when an output is wrong or missing. */

/* Whether the reference agrees with the fixture's `expected` file, if it has one. */
gboolean replay_check_expected(const replay *self, GError **error);

/* Runs `frames` frames on each stream, unpaced and unrecorded. */
gboolean replay_warm_up(replay *self, gint64 frames, GError **error);

/* Appends samples until `out` has `count` or `seconds` have passed (unless 0). All streams release
 * a frame together, `rate` times a second against absolute deadlines (or at once, if 0). */
gboolean replay_measure(replay *self, samples *out, gsize count, double rate, double seconds,
                        GError **error);

#endif
