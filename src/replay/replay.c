#include "replay/replay.h"

#include "base/error.h"
#include "check/provider.h"
#include "host/timing.h"
#include "runtime/clock.h"

#include <math.h>
#include <sys/prctl.h>

/* One frame on each of the first `streams` streams. */
typedef struct {
    guint streams;
    gint64 first_id;   /* negative while warming up */
    gint64 release_ns; /* when it is due; 0 for at once */

    /* Known afterwards. */
    gint64 in_flight_ns;
    interference interference;
} replay_round;

static gboolean create_streams(replay *self, const options *settings, GError **error) {
    self->stream_count = (guint)options_integer(settings, OPT_STREAMS);
    self->streams = g_new0(replay_stream, self->stream_count);

    for (guint s = 0; s < self->stream_count; s++) {
        replay_stream *stream = &self->streams[s];
        stream->frame.stream = s;
        g_snprintf(stream->frame.stream_name, sizeof stream->frame.stream_name, "%u", s);
        if (!ring_init(&stream->ring, self->frames, options_text(settings, OPT_INPUT_MEMORY),
                       error))
            return FALSE;
    }
    return TRUE;
}

static gboolean create_subject(replay *self, const options *settings, GError **error) {
    const char *library = options_text(settings, OPT_PROVIDER);
    if (library) {
        self->provider = provider_load(library, error);
        if (!self->provider)
            return FALSE;
    }

    /* The samples take `candidates` from the reference, so boxgate's kernels need not count. */
    bg_config config = self->frames->config;
    config.kernel = options_text(settings, OPT_KERNEL);
    config.skip_candidates = !library;
    bg_error refusal;
    if (bg_plan_create(&config, &self->plan, &refusal) != BG_OK)
        return FAIL(error, "%s", refusal.message);

    const bg_scheduler_settings scheduling = {
        .dispatch = options_choice(settings, OPT_DISPATCH),
        .workers = (uint32_t)options_integer(settings, OPT_WORKERS),
        .streams = self->stream_count,
        .context = self->hooks.context,
        .observe = self->hooks.observe,
    };
    self->provided = (bg_stage_provider){self->provider, provider_config(self->plan, self->frames)};
    if (bg_stage_create(self->plan, library ? &self->provided : NULL, &scheduling, &self->stage,
                        &refusal) != BG_OK)
        return FAIL(error, "%s", refusal.message);
    return TRUE;
}

replay *replay_new(const fixture *frames, const options *settings, const replay_hooks *hooks,
                   GError **error) {
    g_autoptr(replay) self = g_new(replay, 1);
    *self = (replay){.frames = frames,
                     .hooks = hooks ? *hooks : (replay_hooks){0},
                     .read = cache_read_floor(),
                     .cold = g_str_equal(options_text(settings, OPT_INPUT_CACHE), "cold")};

    self->check = output_check_new(frames, settings, error);
    if (!self->check || !create_streams(self, settings, error))
        return NULL;

    /* Before the subject starts its threads, which inherit both. The default timer slack would
     * start every paced frame 50 microseconds late. */
    prctl(PR_SET_TIMERSLACK, 1);
    const int priority = (int)options_integer(settings, OPT_PRIORITY);
    if (priority > 0 && !host_set_priority(priority, error))
        return NULL;

    if (self->hooks.before_subject)
        self->hooks.before_subject(self->hooks.context);
    if (!create_subject(self, settings, error))
        return NULL;
    return g_steal_pointer(&self);
}

void replay_free(replay *self) {
    bg_stage_destroy(self->stage);
    bg_plan_destroy(self->plan);
    g_clear_pointer(&self->check, output_check_free);
    meter_clear(&self->meter);
    for (guint s = 0; s < self->stream_count; s++)
        ring_clear(&self->streams[s].ring);
    g_free(self->streams);
    g_free(self);
}

/* Every stream goes through every input in order. The streams start this many inputs apart, so that
 * in as many rounds they cover all the inputs between them. */
static guint stream_spacing(const replay *self) {
    return (self->frames->frames->len + self->stream_count - 1) / self->stream_count;
}

gsize replay_frames_for_every_input(const replay *self) {
    const guint inputs = self->frames->frames->len;
    return inputs <= self->stream_count ? inputs : (gsize)stream_spacing(self) * self->stream_count;
}

static void prepare_cache(const replay *self, const void *data, gsize size) {
    if (self->cold)
        cache_evict(data, size);
    else
        self->read(data, size);
}

void replay_prepare_cache(const replay *self, const fixture_frame *frame) {
    prepare_cache(self, frame->data, frame->size);
}

static gboolean deliver(replay *self, const replay_round *round, GError **error) {
    const GPtrArray *inputs = self->frames->frames;
    for (guint s = 0; s < round->streams; s++) {
        replay_frame *frame = &self->streams[s].frame;
        frame->frame_id = round->first_id < 0 ? -1 : round->first_id + s;
        frame->input = (guint)((self->rounds + (guint64)s * stream_spacing(self)) % inputs->len);

        const fixture_frame *input = inputs->pdata[frame->input];
        const input_buffer *buffer = ring_refill(&self->streams[s].ring, input, error);
        if (!buffer)
            return FALSE;

        /* Cold input is evicted again, as the copy's prefetches may have brought lines back. */
        prepare_cache(self, buffer->data, input->size);
        bg_stage_bind(self->stage, &frame->bound, &input->frame);
        bg_stage_relocate(&frame->bound, input->data, buffer->data, buffer->fd);
    }

    self->rounds++;
    return TRUE;
}

static void run_stage(replay *self, guint count) {
    bg_scheduler *scheduler = bg_stage_scheduler(self->stage);
    for (guint s = 0; s < count; s++) {
        replay_stream *stream = &self->streams[s];
        const bg_submission frame = {s, stream->frame.bound.inputs, &stream->frame};
        if (s + 1 < count)
            bg_scheduler_submit(scheduler, &frame);
        else
            stream->result = bg_scheduler_run(scheduler, &frame);
    }

    for (guint s = 0; s + 1 < count; s++)
        self->streams[s].result = bg_scheduler_wait(scheduler, s);
}

static void sleep_until(gint64 due_ns) {
    const struct timespec due = bg_timespec(due_ns);
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL) == EINTR) {
    }
}

static void release(replay *self, replay_round *round) {
    if (round->release_ns)
        sleep_until(round->release_ns);

    if (self->hooks.before_round)
        self->hooks.before_round(self->hooks.context);
    meter_start(&self->meter);
    if (!round->release_ns)
        round->release_ns = bg_now_ns();
    run_stage(self, round->streams);

    gint64 end_ns = 0;
    for (guint s = 0; s < round->streams; s++)
        end_ns = MAX(end_ns, self->streams[s].result->edges[BG_STAGE_END]);
    round->in_flight_ns = end_ns - self->streams[0].result->edges[BG_STAGE_BEGIN];
    round->interference = meter_stop(&self->meter, round->in_flight_ns);
    self->busy_ns += end_ns - round->release_ns;
    if (self->hooks.after_round)
        self->hooks.after_round(self->hooks.context);
}

static gboolean check(replay *self, const replay_stream *stream, GError **error) {
    const guint input = stream->frame.input;
    const bg_buffer wire = bg_stage_wire(stream->result);
    if (stream->result->status != BG_OK)
        (void)FAIL(error, "no boxes were published: %.1000s", stream->result->error.message);
    else if (output_check_frame(self->check, input, wire.data, wire.size, error))
        return TRUE;

    g_prefix_error(error, "wrong output for input '%s': ",
                   ((const fixture_frame *)self->frames->frames->pdata[input])->name);
    return FALSE;
}

static sample sample_of(const replay *self, const replay_round *round,
                        const replay_stream *stream) {
    const int64_t *edges = stream->result->edges;
    return (sample){
        .frame_id = stream->frame.frame_id,
        .stream = stream->frame.stream,
        .input = stream->frame.input,
        .release_ns = round->release_ns,
        .stage_begin_ns = edges[BG_STAGE_BEGIN],
        .backend_begin_ns = edges[BG_BACKEND_BEGIN],
        .backend_end_ns = edges[BG_BACKEND_END],
        .stage_end_ns = edges[BG_STAGE_END],
        .candidates = output_check_candidates(self->check, stream->frame.input),
        .boxes = bg_stage_detections(stream->result)->count,
        .cpu = stream->result->cpu,
        .preemptions = round->interference.preemptions,
        .page_faults = round->interference.page_faults,
        .cpu_wait_ns = wait_within(round->interference.cpu_wait_ns, round->in_flight_ns,
                                   edges[BG_STAGE_END] - edges[BG_STAGE_BEGIN]),
    };
}

static gboolean record(replay *self, const replay_round *round, const replay_stream *stream,
                       samples *out, GError **error) {
    const sample row = sample_of(self, round, stream);
    if (!samples_append(out, &row, error))
        return FALSE;
    return !self->hooks.after_frame ||
           self->hooks.after_frame(self->hooks.context, &stream->frame, stream->result, error);
}

static void count_decode(replay *self, guint input, const int64_t *edges) {
    if (input >= WATCHED_INPUTS)
        return;

    input_decodes *decodes = &self->decodes[input];
    const gint64 ns = edges[BG_BACKEND_END] - edges[BG_BACKEND_BEGIN];
    if (decodes->count++ == 0)
        decodes->first_ns = ns;
    else
        decodes->later_ns += ns;
}

/* `out` is NULL while warming up. */
static gboolean play(replay *self, replay_round round, samples *out, GError **error) {
    if (!deliver(self, &round, error))
        return FALSE;

    release(self, &round);
    for (guint s = 0; s < round.streams; s++) {
        const replay_stream *stream = &self->streams[s];
        if (!check(self, stream, error) || (out && !record(self, &round, stream, out, error)))
            return FALSE;

        const int64_t *edges = stream->result->edges;
        if (self->rounds == 1 && s == 0)
            self->first_frame_ms = (double)(edges[BG_STAGE_END] - edges[BG_STAGE_BEGIN]) / 1e6;
        count_decode(self, stream->frame.input, edges);

        bg_stage_poison(stream->result);
        bg_scheduler_release(bg_stage_scheduler(self->stage), s);
    }
    return TRUE;
}

gboolean replay_warm_up(replay *self, gint64 rounds, GError **error) {
    for (gint64 i = 0; i < rounds; i++)
        if (!play(self, (replay_round){.streams = self->stream_count, .first_id = -1}, NULL, error))
            return FALSE;

    /* Only now, as a provider may start its threads in its first frame. */
    meter_find_threads(&self->meter);
    return TRUE;
}

gboolean replay_measure(replay *self, samples *out, gsize count, double rate, double seconds,
                        GError **error) {
    const gint64 start = bg_now_ns(), end = start + llround(seconds * 1e9);
    out->has_waits = TRUE;
    self->busy_ns = 0;

    for (gint64 number = 1; out->count < count; number++) {
        const replay_round round = {
            .streams = (guint)MIN(self->stream_count, count - out->count),
            .first_id = (gint64)out->count,
            .release_ns = rate > 0 ? start + llround((double)number * 1e9 / rate) : 0,
        };
        if (!play(self, round, out, error))
            return FALSE;
        if (seconds > 0 && number >= stream_spacing(self) && bg_now_ns() >= end)
            break;
    }
    return TRUE;
}
