#include "scenario/replay.h"

#include "base/error.h"
#include "runtime/clock.h"
#include "scenario/provider.h"

#include <boxgate/wire.h>
#include <math.h>
#include <sys/prctl.h>
#include <sys/resource.h>

/* How far past top-K the reference goes, to show which boxes tie with the last one kept. */
enum { TIE_ALLOWANCE = 256 };

static gboolean prepare_checks(replay *self, GError **error) {
    const uint32_t top_k = self->frames->config.top_k,
                   longer = MIN(top_k + TIE_ALLOWANCE, BG_MAX_TOP_K);
    self->expected = detections_expected(self->frames, error);
    g_autoptr(bg_plan) reference =
        self->expected
            ? fixture_plan(self->frames, "reference", self->provider ? longer : top_k, error)
            : NULL;
    if (!reference)
        return FALSE;
    self->reference = detections_of_frames(self->frames, reference);
    self->published = detections_new(top_k);
    self->right_bytes = g_malloc(bg_bbox_size(top_k));
    self->claimed = g_malloc(longer);
    return TRUE;
}

replay *replay_new(const fixture *frames, const options *settings, const replay_hooks *hooks,
                   GError **error) {
    g_autoptr(replay) self = g_new(replay, 1);
    *self = (replay){.frames = frames,
                     .hooks = hooks ? *hooks : (replay_hooks){0},
                     .read = cache_read_floor(),
                     .streams = (guint)options_integer(settings, OPT_STREAMS),
                     .cold = g_str_equal(options_text(settings, OPT_INPUT_CACHE), "cold")};
    self->in_flight = g_new0(replay_frame, self->streams);
    self->results = g_new0(const bg_result *, self->streams);
    for (guint s = 0; s < self->streams; s++) {
        self->in_flight[s].stream = s;
        g_snprintf(self->in_flight[s].stream_name, sizeof self->in_flight[s].stream_name, "%u", s);
    }
    const char *library = options_text(settings, OPT_PROVIDER);
    self->provider = library ? provider_load(library, error) : NULL;
    self->plan = library && !self->provider
                     ? NULL
                     : fixture_plan(frames, options_text(settings, OPT_KERNEL), 0, error);
    if (!self->plan || !prepare_checks(self, error))
        return NULL;
    bg_scheduler_settings scheduling = {.dispatch = options_choice(settings, OPT_DISPATCH),
                                        .workers = (uint32_t)options_integer(settings, OPT_WORKERS),
                                        .streams = self->streams,
                                        .context = self->hooks.context,
                                        .observe = self->hooks.observe};
    bg_error refusal;
    if (bg_stage_create(self->plan, self->provider, &scheduling, &self->stage, &refusal) != BG_OK)
        return FAIL_NULL(error, "%s", refusal.message);
    /* The default slack would start every paced frame 50 microseconds late. */
    prctl(PR_SET_TIMERSLACK, 1);
    return g_steal_pointer(&self);
}

void replay_free(replay *self) {
    bg_stage_destroy(self->stage);
    bg_plan_destroy(self->plan);
    g_clear_pointer(&self->reference, g_ptr_array_unref);
    g_clear_pointer(&self->expected, g_ptr_array_unref);
    g_clear_pointer(&self->published, detections_free);
    g_free(self->right_bytes);
    g_free(self->claimed);
    g_free(self->in_flight);
    g_free(self->results);
    g_free(self);
}

gboolean replay_check_expected(const replay *self, GError **error) {
    g_autoptr(GPtrArray) found =
        self->expected->len ? detections_of_frames(self->frames, self->plan) : NULL;
    return detections_check_expected(self->frames, found, self->expected, error);
}

void replay_prepare_cache(const replay *self, const fixture_frame *frame) {
    if (self->cold)
        cache_evict(frame->data, frame->size);
    else
        self->read(frame->data, frame->size);
}

/* boxgate's kernels must publish the reference's very bytes; a provider must be within tolerance.
 */
static gboolean check_output(replay *self, const bg_result *result, const bg_detections *right,
                             GError **error) {
    const uint32_t top_k = self->frames->config.top_k;
    const bg_buffer wire = bg_stage_wire(result);
    bg_error refusal;
    if (result->status != BG_OK)
        return FAIL(error, "no boxes were published: %.1000s", result->error.message);
    if (!self->provider &&
        bg_bbox_publish(right, top_k, self->right_bytes, wire.size, NULL) == BG_OK &&
        memcmp(self->right_bytes, wire.data, wire.size) == 0)
        return TRUE;
    if (bg_bbox_parse(wire.data, wire.size, self->published, &refusal) != BG_OK)
        return FAIL(error, "%s", refusal.message);
    return detections_match(self->published, right, top_k, self->claimed, error) &&
           (self->provider || FAIL(error, "the published bytes are not the reference's"));
}

static gboolean collect(replay *self, const replay_frame *frame, sample *row, GError **error) {
    const bg_result *result = self->results[frame->stream];
    const bg_detections *right = self->reference->pdata[frame->input];
    const int64_t *edges = result->edges;
    if (!check_output(self, result, right, error)) {
        g_prefix_error(error, "wrong output for input '%s': ",
                       ((fixture_frame *)self->frames->frames->pdata[frame->input])->name);
        return FALSE;
    }
    if (self->first_frame_ms == 0)
        self->first_frame_ms = (double)(edges[BG_STAGE_END] - edges[BG_STAGE_BEGIN]) / 1e6;
    if (row)
        *row = (sample){frame->frame_id,
                        0,
                        edges[BG_STAGE_BEGIN],
                        edges[BG_BACKEND_BEGIN],
                        edges[BG_BACKEND_END],
                        edges[BG_STAGE_END],
                        frame->stream,
                        frame->input,
                        right->candidates,
                        bg_stage_detections(result)->count,
                        0,
                        0,
                        result->cpu};
    if (row && self->hooks.after_frame)
        self->hooks.after_frame(self->hooks.context, frame, result);
    bg_stage_poison(result);
    bg_scheduler_release(bg_stage_scheduler(self->stage), frame->stream);
    return TRUE;
}

static void load_round(replay *self, guint count, gint64 first_id) {
    for (guint s = 0; s < count; s++) {
        replay_frame *frame = &self->in_flight[s];
        frame->frame_id = first_id < 0 ? -1 : first_id + s;
        /* Every stream goes through every input, each starting from its own. */
        frame->input = (guint)((self->submitted++ / self->streams + s) % self->frames->frames->len);
        const fixture_frame *input = self->frames->frames->pdata[frame->input];
        bg_stage_bind(&frame->bound, &input->frame, self->frames->config.level_count);
        replay_prepare_cache(self, input);
    }
}

static void run_round(replay *self, guint count) {
    bg_scheduler *scheduler = bg_stage_scheduler(self->stage);
    for (guint s = 0; s < count; s++) {
        const bg_submission frame = {s, self->in_flight[s].bound.inputs, &self->in_flight[s]};
        if (s + 1 < count)
            bg_scheduler_submit(scheduler, &frame);
        else
            self->results[s] = bg_scheduler_run(scheduler, &frame);
    }
    for (guint s = 0; s + 1 < count; s++)
        self->results[s] = bg_scheduler_wait(scheduler, s);
}

gboolean replay_warm_up(replay *self, gint64 frames, GError **error) {
    for (gint64 i = 0; i < frames; i++) {
        load_round(self, self->streams, -1);
        run_round(self, self->streams);
        for (guint s = 0; s < self->streams; s++)
            if (!collect(self, &self->in_flight[s], NULL, error))
                return FALSE;
    }
    return TRUE;
}

/* One frame on each of `count` streams, released at `due_ns`, or at once if that is 0. */
static gboolean measure_round(replay *self, samples *out, guint count, gint64 due_ns,
                              GError **error) {
    load_round(self, count, (gint64)out->count);
    const struct timespec due = bg_timespec(due_ns);
    while (due_ns && clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL) == EINTR) {
    }
    if (self->hooks.before_round)
        self->hooks.before_round(self->hooks.context);
    struct rusage before, after;
    getrusage(RUSAGE_SELF, &before);
    const gint64 release_ns = due_ns ? due_ns : bg_now_ns();
    run_round(self, count);
    getrusage(RUSAGE_SELF, &after);
    for (guint s = 0; s < count; s++) {
        sample *row = &out->rows[out->count];
        if (!collect(self, &self->in_flight[s], row, error))
            return FALSE;
        row->release_ns = release_ns;
        row->preemptions = (guint32)(after.ru_nivcsw - before.ru_nivcsw);
        row->page_faults =
            (guint32)(after.ru_minflt + after.ru_majflt - before.ru_minflt - before.ru_majflt);
        out->count++;
    }
    return TRUE;
}

gboolean replay_measure(replay *self, samples *out, gsize count, double rate, double seconds,
                        GError **error) {
    const gint64 start = bg_now_ns(), end = start + llround(seconds * 1e9);
    for (gint64 round = 1; out->count < count; round++) {
        gint64 due_ns = rate > 0 ? start + llround((double)round * 1e9 / rate) : 0;
        if (!measure_round(self, out, (guint)MIN(self->streams, count - out->count), due_ns, error))
            return FALSE;
        if (seconds > 0 && bg_now_ns() >= end)
            break;
    }
    return TRUE;
}
