/* Replaying a fixture through the stage: delivery, pacing, samples, and a check of every output.
 *
 * Frames go in rounds, of one on each stream. */
#ifndef BOXGATE_REPLAY_REPLAY_H
#define BOXGATE_REPLAY_REPLAY_H

#include "check/check.h"
#include "host/cache.h"
#include "replay/interference.h"
#include "replay/ring.h"
#include "runtime/stage.h"
#include "samples/samples.h"

/* What the scheduler's hooks get as a tag. */
typedef struct {
    bg_stage_frame bound;
    gint64 frame_id; /* negative while warming up */
    guint stream, input;
    char stream_name[12];
} replay_frame;

/* All optional. */
typedef struct {
    void *context;
    /* Once, when boxgate's own preparation is done and the subject's begins. */
    void (*before_subject)(void *context);
    void (*observe)(void *context, const void *frame, bg_edge edge, int64_t ns);
    /* Outside the spans: around each round, and after the check of each measured frame. */
    void (*before_round)(void *context);
    void (*after_round)(void *context);
    gboolean (*after_frame)(void *context, const replay_frame *frame, const bg_result *result,
                            GError **error);
} replay_hooks;

typedef struct {
    input_ring ring;
    replay_frame frame;
    const bg_result *result;
} replay_stream;

/* The backend spans of one input, with those of the warm-up. */
typedef struct {
    gint64 count, first_ns, later_ns; /* the last is their sum */
} input_decodes;

/* The first so many inputs are enough to show a provider that remembers its answers. */
enum { WATCHED_INPUTS = 64 };

typedef struct {
    const fixture *frames;
    replay_hooks hooks;
    gboolean cold;
    cache_reader *read;

    /* The subject. */
    const bg_provider *provider;
    bg_stage_provider provided;
    bg_plan *plan;
    bg_stage *stage;

    output_check *check;
    interference_meter meter;
    replay_stream *streams;
    guint stream_count;
    guint64 rounds; /* so far */
    double first_frame_ms;
    input_decodes decodes[WATCHED_INPUTS];
    /* From each round's release to the end of its last frame, over the latest replay_measure(). */
    gint64 busy_ns;
} replay;

/* Takes the kernel, provider and work options from `settings`. `frames` must outlive it. With a
 * priority, the calling thread keeps that afterwards. */
replay *replay_new(const fixture *frames, const options *settings, const replay_hooks *hooks,
                   GError **error);
void replay_free(replay *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(replay, replay_free)

/* A run of at least this many frames measures every input. */
gsize replay_frames_for_every_input(const replay *self);

/* Evicts the fixture's own copy of a frame, or reads it so that it is cached. */
void replay_prepare_cache(const replay *self, const fixture_frame *frame);

/* The functions below fail when an output is wrong or missing. */

/* Runs `rounds` rounds, unpaced and unrecorded. */
gboolean replay_warm_up(replay *self, gint64 rounds, GError **error);

/* Appends samples until `out` has `count`. If `seconds` is not 0, it stops sooner once they have
 * passed and every input has been measured. Rounds are released `rate` times a second against
 * absolute deadlines, or at once if that is 0. */
gboolean replay_measure(replay *self, samples *out, gsize count, double rate, double seconds,
                        GError **error);

#endif
