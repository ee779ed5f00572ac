#include "analysis/diagnosis.h"

#include "samples/statistics.h"
#include "trace/trace.h"

#include <math.h>

enum { SLOWEST = 5, MOST_NS_A_FAULT = 20000 };

typedef enum {
    BY_ACQUISITION,
    BY_CONVERSION,
    BY_DISPATCH,
    BY_DECODE,
    BY_PUBLICATION,
    BY_RETIREMENT,
    BY_SYSTEM,
    BY_CROWDING,
    CAUSES
} cause;

static const struct {
    const char *finding, *where, *next_step;
} causes[CAUSES] = {
    [BY_ACQUISITION] =
        {"acquisition", "acquiring and binding buffers",
         "Look for a consumer that holds outputs too long, or slow dma-buf synchronisation."},
    [BY_CONVERSION] =
        {"conversion", "converting tensors",
         "Give the decoder a storage that it reads directly: --storage cblock, hwc or chw."},
    [BY_DISPATCH] = {"dispatch", "dispatch, waiting for a thread to take a member",
                     "Use --dispatch continuation or fewer streams, and check the wake-up latency "
                     "with `boxgate doctor`."},
    [BY_DECODE] = {"decode", "the decode member",
                   "Hold the decoder against the read floor with `boxgate bench`, and profile it "
                   "with --wrapper 'perf record'."},
    [BY_PUBLICATION] = {"publication", "publishing the BBOX bytes",
                        "Lower --top-k, which sets the message's size, and check that the output "
                        "memory is cached."},
    [BY_RETIREMENT] = {"retirement", "retiring the frame and releasing its input",
                       "Look at what closing the access epoch costs, and for earlier frames that "
                       "hold this one back."},
    [BY_SYSTEM] = {"operating_system", "the operating system's preemptions and page faults",
                   "Stop other work on the machine or pin the run with --cpu, check `boxgate "
                   "doctor`, and run the gate again."},
    [BY_CROWDING] = {"crowded_input", "decoding one crowded input",
                     "Look at that input with `boxgate decode`; raise the score threshold or "
                     "budget for such scenes."},
};

static const cause phase_causes[PHASES] = {
    BY_ACQUISITION, BY_ACQUISITION, BY_CONVERSION,  BY_DISPATCH,   BY_DISPATCH,
    BY_DECODE,      BY_DISPATCH,    BY_PUBLICATION, BY_RETIREMENT, BY_RETIREMENT};

typedef struct {
    const samples *rows;
    const phased_frame *frames, *typical;
    double limit_ms[SPAN_COMPONENTS];
    gboolean within_limits; /* then the slowest hundredth stand in for frames over a limit */
} study;

static gboolean is_over(const study *self, const phased_frame *frame, span_kind span) {
    return sample_ms(frame->row, span) > self->limit_ms[span];
}

static gboolean is_slow(const study *self, const phased_frame *frame) {
    return is_over(self, frame, SPAN_BACKEND) || is_over(self, frame, SPAN_STAGE);
}

/* The system is blamed only if, without the time that it may have taken, the frame was in time. */
static gboolean system_explains(const study *self, const phased_frame *frame, span_kind span) {
    const sample *row = frame->row;
    double off_cpu_ms = (double)frame->cpu_wait_ns / 1e6;
    double system_ms = off_cpu_ms + (double)row->page_faults * MOST_NS_A_FAULT / 1e6;
    return system_ms >= sample_ms(row, span) - self->limit_ms[span] &&
           2 * system_ms >= sample_ms(row, span) - sample_ms(self->typical->row, span);
}

/* One whole frame against another: the typical one, unless that is slow too. */
static cause blame(const study *self, const phased_frame *frame) {
    span_kind span = is_over(self, frame, SPAN_STAGE) ? SPAN_STAGE : SPAN_BACKEND;
    if (system_explains(self, frame, span))
        return BY_SYSTEM;
    gint64 excess[CAUSES] = {0};
    for (int phase = span == SPAN_STAGE ? 0 : DECODE;
         phase <= (span == SPAN_STAGE ? FINISH : PUBLISH); phase++)
        excess[phase_causes[phase]] +=
            frame->phases_ns[phase] -
            (is_slow(self, self->typical) ? 0 : self->typical->phases_ns[phase]);
    cause largest = BY_DECODE;
    for (cause other = 0; other < BY_SYSTEM; other++)
        largest = excess[other] > excess[largest] ? other : largest;
    return largest;
}

/* Whether an input has far more candidates than the others, and is slow to decode as a rule. */
static gboolean is_crowded(const study *self, const sample *suspect) {
    g_autofree double *own = g_new(double, self->rows->count),
                      *others = g_new(double, self->rows->count),
                      *candidates = g_new(double, self->rows->count);
    gsize own_count = 0, other_count = 0;
    for (const phased_frame *frame = self->frames; frame < self->frames + self->rows->count;
         frame++) {
        if (frame->row->input == suspect->input) {
            own[own_count++] = (double)frame->phases_ns[DECODE];
        } else {
            candidates[other_count] = frame->row->candidates;
            others[other_count++] = (double)frame->phases_ns[DECODE];
        }
    }
    return other_count > 0 &&
           suspect->candidates >= 2 * percentile_of(candidates, other_count, 0.5) + 8 &&
           percentile_of(own, own_count, 0.5) >= 1.5 * percentile_of(others, other_count, 0.5);
}

static json_t *conclude(const study *self) {
    gsize votes[CAUSES] = {0}, slow = 0;
    g_autofree gsize *by_input = g_new0(gsize, self->rows->inputs->len);
    const sample *suspect = self->typical->row;
    for (const phased_frame *frame = self->frames; frame < self->frames + self->rows->count;
         frame++) {
        if (!is_slow(self, frame))
            continue;
        cause blamed = blame(self, frame);
        slow++;
        votes[blamed]++;
        if (blamed == BY_DECODE && ++by_input[frame->row->input] > by_input[suspect->input])
            suspect = frame->row;
    }
    cause found = BY_DECODE;
    for (cause other = 0; other < CAUSES; other++)
        found = votes[other] > votes[found] ? other : found;
    gsize share = votes[found];
    if (found == BY_DECODE && !is_slow(self, self->typical) && is_crowded(self, suspect))
        found = BY_CROWDING;
    g_autofree char *input =
        found == BY_CROWDING ? g_strdup_printf(", '%s' with %u candidates",
                                               (char *)self->rows->inputs->pdata[suspect->input],
                                               suspect->candidates)
                             : g_strdup("");
    return json_pack(
        "{s:s, s:o, s:s}", "finding", causes[found].finding, "explanation",
        json_sprintf(
            self->within_limits
                ? "No frame was over a limit. In %zu of the %zu slowest, the time went to %s%s."
                : "In %zu of the %zu frames over a limit, the time went to %s%s.",
            share, slow, causes[found].where, input),
        "next_step", causes[found].next_step);
}

static json_t *frame_to_json(const study *self, const phased_frame *frame) {
    const sample *row = frame->row;
    json_t *phases = json_object();
    for (int phase = 0; phase < PHASES; phase++)
        json_object_set_new(phases, phase_names[phase], json_integer(frame->phases_ns[phase]));
    return json_pack("{s:I, s:s, s:i, s:i, s:i, s:I, s:o}", "frame_id", (json_int_t)row->frame_id,
                     "input", self->rows->inputs->pdata[row->input], "candidates", row->candidates,
                     "preemptions", row->preemptions, "page_faults", row->page_faults, "stage_ns",
                     (json_int_t)(row->stage_end_ns - row->stage_begin_ns), "phases_ns", phases);
}

static void set_limits(study *self, const json_t *result, const distribution *stage) {
    self->limit_ms[SPAN_BACKEND] = self->limit_ms[SPAN_STAGE] = INFINITY;
    size_t i;
    json_t *entry;
    json_array_foreach (json_at(result, "run_meta.component_summary"), i, entry) {
        int span = span_of_component(json_text_at(entry, "component_id"));
        const json_t *limit =
            json_at(entry, json_at(entry, "p99_max_ms") ? "p99_max_ms" : "max_max_ms");
        if (span >= 0 && limit)
            self->limit_ms[span] = json_number_value(limit);
    }
    self->within_limits = TRUE;
    for (i = 0; i < self->rows->count; i++)
        self->within_limits &= !is_slow(self, &self->frames[i]);
    if (self->within_limits)
        self->limit_ms[SPAN_STAGE] = nextafter(percentile(stage, 0.99), 0);
}

json_t *diagnosis_of(const char *folder, const json_t *result, GError **error) {
    g_autofree char *path = g_build_filename(folder, SAMPLES_FILE, NULL);
    g_autoptr(samples) rows = samples_read(path, error);
    g_autofree phased_frame *frames = rows ? phases_read(folder, rows, error) : NULL;
    if (!frames)
        return NULL;
    study self = {.rows = rows, .frames = frames, .typical = frames};
    g_auto(distribution) stage = distribution_of_span(rows->rows, rows->count, SPAN_STAGE);
    g_autofree double *ms = g_new(double, rows->count);
    for (gsize i = 0; i < rows->count; i++) {
        ms[i] = sample_ms(&rows->rows[i], SPAN_STAGE);
        self.typical = ms[i] == stage.sorted[(rows->count - 1) / 2] ? &frames[i] : self.typical;
    }
    set_limits(&self, result, &stage);
    json_t *diagnosis = conclude(&self), *slowest = json_array();
    gsize order[SLOWEST];
    for (gsize i = 0, found = highest_values(ms, rows->count, order, SLOWEST); i < found; i++)
        json_array_append_new(slowest, frame_to_json(&self, &frames[order[i]]));
    json_object_update_new(diagnosis,
                           json_pack("{s:o, s:o, s:O?}", "typical",
                                     frame_to_json(&self, self.typical), "slowest", slowest,
                                     "counters", json_at(result, "run_meta.measured.counters")));
    return diagnosis;
}

json_t *diagnosis_without_phases(const json_t *result) {
    const json_t *meta = json_at(result, "run_meta");
    const char *folder = json_text_at(meta, "measure_report.plugin_latency.trace_dir");
    g_autofree char *absolute = g_canonicalize_filename(folder, json_text_at(meta, "cwd"));
    g_autoptr(GError) error = NULL;
    json_t *trace = *folder ? trace_read(absolute, &error) : NULL;
    gboolean foreign = g_str_equal(json_text_at(meta, "subject"), "external");
    g_autofree char *explanation =
        foreign ? g_strdup_printf("This is another program, so phases are unavailable. %s",
                                  trace   ? "Its trace shows the slowest spans."
                                  : error ? error->message
                                          : "It reported no trace.")
                : g_strdup_printf("Nothing was measured, so phases are unavailable. %s",
                                  json_text_at(meta, "detail"));
    return json_pack("{s:s, s:o, s:s, s:[], s:o*}", "finding", "unavailable", "explanation",
                     json_text(explanation), "next_step",
                     foreign ? "To see phases, run its decoder as a --provider."
                             : "Read the attempt's stderr.log.",
                     "slowest", "trace", trace);
}
