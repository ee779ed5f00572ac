#include "analysis/diagnosis.h"

#include "analysis/inputs.h"
#include "samples/statistics.h"
#include "trace/trace.h"

#include <math.h>

enum { SLOWEST = 5, MOST_NAMED = 10, MOST_NS_A_FAULT = 20000 };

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

static json_t *conclude(const study *self) {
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

    g_autoptr(GString) sentence =
        g_string_new(self->within_limits ? "No frame was over a limit. " : "");
    g_string_append_printf(sentence, "In %zu of the %zu %s, the time went to %s", votes[found],
                           slow, self->within_limits ? "slowest" : "frames over a limit",
                           causes[found].where);
    if (found == BY_CROWDING)
        name_crowded_inputs(self, crowded_frames, sentence);
    g_string_append_c(sentence, '.');

    return json_pack("{s:s, s:o, s:s}", "finding", causes[found].finding, "explanation",
                     json_text(sentence->str), "next_step", causes[found].next_step);
}

static int by_falling_median(const void *a, const void *b) {
    const input_latency *first = a, *second = b;
    return (first->stage_p50_ms < second->stage_p50_ms) -
           (first->stage_p50_ms > second->stage_p50_ms);
}

static json_t *inputs_to_json(const study *self) {
    const guint count = self->rows->inputs->len;
    g_autofree input_latency *sorted = g_memdup2(self->inputs, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, by_falling_median);

    json_t *list = json_array();
    for (const input_latency *input = sorted; input < sorted + count; input++) {
        json_t *entry = json_object();
        json_object_set_new(entry, "input", json_text(input->name));
        json_object_set_new(entry, "frames", json_integer((json_int_t)input->frames));
        json_object_set_new(entry, "candidates", json_integer(input->candidates));
        json_object_set_new(entry, "decode_p50_ms", json_real(input->decode_p50_ms));
        json_object_set_new(entry, "stage_p50_ms", json_real(input->stage_p50_ms));
        json_object_set_new(entry, "stage_max_ms", json_real(input->stage_max_ms));
        json_object_set_new(entry, "crowded", json_boolean(input->crowded));
        json_array_append_new(list, entry);
    }
    return list;
}

/* What is worth mending even if it is not the finding. */
static json_t *remarks_on(const study *self, double allocations) {
    json_t *remarks = json_array();
    if (allocations > 0)
        json_array_append_new(
            remarks,
            json_sprintf("The %zu warmed frames made %.0f allocations, %.3g a frame. Each may take "
                         "a lock or a page fault: allocate once, in the provider's create().",
                         self->rows->count, allocations, allocations / (double)self->rows->count));
    return remarks;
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

static double limit_of(const attempt_result *result, span_kind span) {
    const component_statistics *component = result_component(result, span_components[span].id);
    if (component && !isnan(component->p99_max_ms))
        return component->p99_max_ms;
    return component && !isnan(component->max_max_ms) ? component->max_max_ms : INFINITY;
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

static json_t *slowest_to_json(const study *self) {
    g_autofree double *ms = g_new(double, self->rows->count);
    for (gsize i = 0; i < self->rows->count; i++)
        ms[i] = sample_ms(&self->rows->rows[i], SPAN_STAGE);

    gsize order[SLOWEST];
    const gsize found = highest_values(ms, self->rows->count, order, SLOWEST);
    json_t *list = json_array();
    for (gsize i = 0; i < found; i++)
        json_array_append_new(list, frame_to_json(self, &self->frames[order[i]]));
    return list;
}

gboolean diagnosis_exists(const char *folder) {
    g_autofree char *path = folder ? g_build_filename(folder, PHASES_FILE, NULL) : NULL;
    return path && g_file_test(path, G_FILE_TEST_EXISTS);
}

json_t *diagnosis_of(const char *folder, const attempt_result *result, GError **error) {
    g_autofree char *path = g_build_filename(folder, SAMPLES_FILE, NULL);
    g_autoptr(samples) rows = samples_read(path, error);
    if (!rows)
        return NULL;
    g_autofree phased_frame *frames = phases_read(folder, rows, error);
    if (!frames)
        return NULL;

    g_autofree input_latency *inputs = inputs_latency(rows, frames);
    g_auto(distribution) stage = distribution_of_span(rows->rows, rows->count, SPAN_STAGE);
    study self = {
        .rows = rows, .frames = frames, .typical = typical_frame(frames, &stage), .inputs = inputs};
    set_limits(&self, result, &stage);

    const runtime_counters *counters = &result->output.measured.counters;
    json_t *diagnosis = conclude(&self);
    json_object_set_new(diagnosis, "remarks", remarks_on(&self, (double)counters->allocations));
    json_object_set_new(diagnosis, "typical", frame_to_json(&self, self.typical));
    json_object_set_new(diagnosis, "slowest", slowest_to_json(&self));
    json_object_set_new(diagnosis, "inputs", inputs_to_json(&self));
    json_object_set(diagnosis, "counters", counters->json ? counters->json : json_null());
    return diagnosis;
}

static json_t *unavailable(const char *why, const char *more, const char *next_step) {
    g_autofree char *explanation = g_strdup_printf("%s, so phases are unavailable. %s", why, more);
    return json_pack("{s:s, s:o, s:s, s:[]}", "finding", "unavailable", "explanation",
                     json_text(explanation), "next_step", next_step, "slowest");
}

static json_t *of_another_program(const attempt_result *result) {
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

    json_t *diagnosis = unavailable(why, "Its trace shows the slowest spans.", next_step);
    json_object_set_new(diagnosis, "trace", trace);
    return diagnosis;
}

json_t *diagnosis_without_phases(const attempt_result *result) {
    if (result->request->identity.work.kind == SUBJECT_EXTERNAL)
        return of_another_program(result);
    return unavailable("Nothing was measured", result->detail, "Mend that, and diagnose again.");
}
