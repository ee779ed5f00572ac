#include "analysis/diagnosis.h"

#include "records/files.h"
#include "samples/statistics.h"
#include "trace/trace.h"

#include <math.h>

enum { MOST_NAMED = 10, MOST_NS_A_FAULT = 20000 };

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
                   "Stop other work on the machine or give the run a --priority, check `boxgate "
                   "doctor`, and run the gate again."},
    [BY_CROWDING] = {"crowded_input", "decoding crowded inputs",
                     "Look at them with `boxgate decode`; raise the score threshold or "
                     "budget for such scenes."},
};

static const cause phase_causes[PHASES] = {
    BY_ACQUISITION, BY_ACQUISITION, BY_CONVERSION,  BY_DISPATCH,   BY_DISPATCH,
    BY_DECODE,      BY_DISPATCH,    BY_PUBLICATION, BY_RETIREMENT, BY_RETIREMENT};

typedef struct {
    const samples *rows;
    const phased_frame *frames, *typical;
    const input_latency *inputs;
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

/* A crowded input is blamed only if its usual decode accounts for most of this frame's excess. */
static gboolean crowding_explains(const study *self, const phased_frame *frame) {
    const input_latency *input = &self->inputs[frame->row->input];
    const double typical_ns = (double)self->typical->phases_ns[DECODE];
    return input->crowded && !is_slow(self, self->typical) &&
           2 * (input->decode_p50_ms * 1e6 - typical_ns) >=
               (double)frame->phases_ns[DECODE] - typical_ns;
}

/* One whole frame against another: the typical one, unless that is slow too. */
static cause blame(const study *self, const phased_frame *frame) {
    const span_kind span = is_over(self, frame, SPAN_STAGE) ? SPAN_STAGE : SPAN_BACKEND;
    if (system_explains(self, frame, span))
        return BY_SYSTEM;

    const int first = span == SPAN_STAGE ? ACQUISITION : DECODE;
    const int last = span == SPAN_STAGE ? FINISH : PUBLISH;
    gint64 excess[CAUSES] = {0};
    for (int phase = first; phase <= last; phase++) {
        const gint64 usual_ns = is_slow(self, self->typical) ? 0 : self->typical->phases_ns[phase];
        excess[phase_causes[phase]] += frame->phases_ns[phase] - usual_ns;
    }

    cause largest = BY_DECODE;
    for (cause other = 0; other < BY_SYSTEM; other++)
        if (excess[other] > excess[largest])
            largest = other;
    return largest == BY_DECODE && crowding_explains(self, frame) ? BY_CROWDING : largest;
}

/* `blamed` counts, for each input, the slow frames that its crowding explains. */
static void name_crowded_inputs(const study *self, const gsize *blamed, GString *sentence) {
    guint named = 0;
    for (guint i = 0; i < self->rows->inputs->len; i++) {
        const input_latency *input = &self->inputs[i];
        if (blamed[i] == 0 || ++named > MOST_NAMED)
            continue;
        g_string_append_printf(sentence, "%s '%s' with %u candidates (%zu of its %zu frames)",
                               named == 1 ? ":" : ",", input->name, input->candidates, blamed[i],
                               input->frames);
    }

    if (named > MOST_NAMED)
        g_string_append_printf(sentence, ", and %u more that the table marks", named - MOST_NAMED);
}

/* Takes over `explanation`. */
static void set_finding(diagnosis *self, const char *finding, char *explanation,
                        const char *next_step) {
    g_free(self->explanation);
    self->finding = finding;
    self->explanation = explanation;
    self->next_step = next_step;
}

/* The finding is the cause that most of the slow frames are blamed on. */
static void conclude(const study *self, diagnosis *into) {
    gsize votes[CAUSES] = {0}, slow = 0;
    g_autofree gsize *crowded_frames = g_new0(gsize, self->rows->inputs->len);
    for (gsize i = 0; i < self->rows->count; i++) {
        const phased_frame *frame = &self->frames[i];
        if (!is_slow(self, frame))
            continue;
        const cause blamed = blame(self, frame);
        slow++;
        votes[blamed]++;
        crowded_frames[frame->row->input] += blamed == BY_CROWDING;
    }

    cause found = BY_DECODE;
    for (cause other = 0; other < CAUSES; other++)
        if (votes[other] > votes[found])
            found = other;

    GString *sentence = g_string_new(self->within_limits ? "No frame was over a limit. " : "");
    g_string_append_printf(sentence, "In %zu of the %zu %s, the time went to %s", votes[found],
                           slow, self->within_limits ? "slowest" : "frames over a limit",
                           causes[found].where);
    if (found == BY_CROWDING)
        name_crowded_inputs(self, crowded_frames, sentence);
    g_string_append_c(sentence, '.');

    set_finding(into, causes[found].finding, g_string_free(sentence, FALSE),
                causes[found].next_step);
}

static int by_falling_median(const void *a, const void *b) {
    const input_latency *first = a, *second = b;
    return (first->stage_p50_ms < second->stage_p50_ms) -
           (first->stage_p50_ms > second->stage_p50_ms);
}

/* NULL if there were none. */
static char *remark_on_allocations(gint64 allocations, gsize frames) {
    if (allocations <= 0)
        return NULL;
    return g_strdup_printf(
        "The %zu warmed frames made %" G_GINT64_FORMAT " allocations, %.3g a frame. "
        "Each may take a lock or a page fault: allocate once, in the provider's create().",
        frames, allocations, (double)allocations / (double)frames);
}

static double limit_of(const attempt_result *result, span_kind span) {
    const component_statistics *component = result_component(result, span_components[span].id);
    return component && !isnan(component_limit_ms(component)) ? component_limit_ms(component)
                                                              : INFINITY;
}

static void set_limits(study *self, const attempt_result *result, const distribution *stage) {
    for (int span = 0; span < SPAN_COMPONENTS; span++)
        self->limit_ms[span] = limit_of(result, span);

    self->within_limits = TRUE;
    for (gsize i = 0; i < self->rows->count; i++)
        self->within_limits &= !is_slow(self, &self->frames[i]);
    if (self->within_limits)
        self->limit_ms[SPAN_STAGE] = nextafter(percentile(stage, 0.99), 0);
}

/* A real frame with the median stage span, since the phases' own medians add up to no frame. */
static const phased_frame *typical_frame(const phased_frame *frames, const distribution *stage) {
    const double median_ms = stage->sorted[(stage->count - 1) / 2];
    while (sample_ms(frames->row, SPAN_STAGE) != median_ms)
        frames++;
    return frames;
}

static void find_slowest(diagnosis *self) {
    g_autofree double *ms = g_new(double, self->rows->count);
    for (gsize i = 0; i < self->rows->count; i++)
        ms[i] = sample_ms(&self->rows->rows[i], SPAN_STAGE);

    gsize order[DIAGNOSIS_SLOWEST];
    const gsize found = highest_values(ms, self->rows->count, order, DIAGNOSIS_SLOWEST);
    for (gsize i = 0; i < found; i++)
        self->slowest[i] = &self->frames[order[i]];
}

gboolean diagnosis_exists(const char *folder) {
    g_autofree char *path = folder ? g_build_filename(folder, PHASES_FILE, NULL) : NULL;
    return path && g_file_test(path, G_FILE_TEST_EXISTS);
}

diagnosis *diagnosis_of(const char *folder, const attempt_result *result, GError **error) {
    g_autoptr(diagnosis) self = g_new0(diagnosis, 1);
    g_autofree char *path = g_build_filename(folder, SAMPLES_FILE, NULL);
    const samples *rows = self->rows = samples_read(path, error);
    if (!rows)
        return NULL;
    self->frames = phases_read(folder, rows, error);
    if (!self->frames)
        return NULL;

    g_auto(distribution) stage = distribution_of_span(rows->rows, rows->count, SPAN_STAGE);
    self->typical = typical_frame(self->frames, &stage);
    self->inputs = inputs_latency(rows, self->frames);
    find_slowest(self);

    study measured = {
        .rows = rows, .frames = self->frames, .typical = self->typical, .inputs = self->inputs};
    set_limits(&measured, result, &stage);
    conclude(&measured, self);

    /* Only now, since the study finds an input by its place. */
    qsort(self->inputs, rows->inputs->len, sizeof *self->inputs, by_falling_median);

    const runtime_counters *counters = &result->output.measured.counters;
    self->counters = json_incref(counters->json);
    self->remark = remark_on_allocations(counters->allocations, rows->count);
    return g_steal_pointer(&self);
}

static diagnosis *unavailable(const char *why, const char *more, const char *next_step) {
    diagnosis *self = g_new0(diagnosis, 1);
    set_finding(self, "unavailable",
                g_strdup_printf("%s, so phases are unavailable. %s", why, more), next_step);
    return self;
}

static diagnosis *of_another_program(const attempt_result *result) {
    const char *why = "This is another program";
    const char *next_step = "To see phases, run its decoder as a --provider.";
    const char *folder = result->output.report.trace_dir;
    if (!folder || !*folder)
        return unavailable(why, "It reported no trace.", next_step);

    g_autofree char *absolute = g_canonicalize_filename(folder, result->request->cwd);
    g_autoptr(GError) error = NULL;
    json_t *trace = trace_read(absolute, &error);
    if (!trace)
        return unavailable(why, error->message, next_step);

    diagnosis *self = unavailable(why, "Its trace shows the slowest spans.", next_step);
    self->trace = trace;
    return self;
}

diagnosis *diagnosis_without_phases(const attempt_result *result) {
    if (result->request->identity.work.kind == SUBJECT_EXTERNAL)
        return of_another_program(result);
    return unavailable("Nothing was measured", result->detail, "Mend that, and diagnose again.");
}

static void add_if_changed(GStrvBuilder *changed, const char *name, const char *then,
                           const char *now) {
    if (then && g_strcmp0(then, now) != 0)
        g_strv_builder_add(changed, name);
}

static GStrv changes_since(const attempt_request *then, const attempt_request *now) {
    g_autoptr(GStrvBuilder) changed = g_strv_builder_new();
    add_if_changed(changed, "provider", then->identity.subject.provider,
                   now->identity.subject.provider);
    add_if_changed(changed, "fixture", then->identity.work.digests[OPT_FIXTURE],
                   now->identity.work.digests[OPT_FIXTURE]);
    add_if_changed(changed, "hostname", then->host.hostname, now->host.hostname);
    return g_strv_builder_end(changed);
}

void diagnosis_compare(diagnosis *self, const attempt_result *failure,
                       const attempt_result *result) {
    const char *name = failure->request->attempt;
    self->is_repeat = TRUE;
    if (result_judged_nothing(result) && !result_judged_nothing(failure)) {
        set_finding(
            self, "unavailable",
            g_strdup_printf("The work of %s could not be run again: %s", name, result->detail),
            "If its files have moved, give --profile-dir with the profile's new place, "
            "and again any file that was given on the command line, such as --fixture.");
        return;
    }

    self->changed = changes_since(failure->request, result->request);
    self->reproduced = result->status == STATUS_FAIL &&
                       g_strcmp0(reason_class(failure->reason), reason_class(result->reason)) == 0;
    if (!self->reproduced)
        set_finding(self, "not_reproduced",
                    g_strdup_printf("The failure in %s was not reproduced.", name),
                    "Look at that attempt's slowest frames with `boxgate verify`, then run the "
                    "gate again: only a canonical pass clears it.");
}

void diagnosis_free(diagnosis *self) {
    g_free(self->explanation);
    g_free(self->remark);
    g_clear_pointer(&self->rows, samples_free);
    g_free(self->frames);
    g_free(self->inputs);
    json_decref(self->counters);
    json_decref(self->trace);
    g_strfreev(self->changed);
    g_free(self);
}
