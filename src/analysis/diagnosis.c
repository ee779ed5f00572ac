#include "analysis/diagnosis.h"

#include "analysis/period.h"
#include "records/files.h"
#include "samples/stacks.h"
#include "trace/trace.h"

enum { MOST_NAMED = 10 };

static const struct {
    const char *finding, *where;
} causes[CAUSES] = {
    [BY_ACQUISITION] = {"acquisition", "acquiring and binding buffers"},
    [BY_CONVERSION] = {"conversion", "converting tensors"},
    [BY_DISPATCH] = {"dispatch", "dispatch, waiting for a thread to take a member"},
    [BY_DECODE] = {"decode", "computing in the decoder"},
    [BY_PUBLICATION] = {"publication", "publishing the BBOX bytes"},
    [BY_RETIREMENT] = {"retirement", "retiring the frame and releasing its input"},
    [BY_CROWDING] = {"crowded_input", "decoding crowded inputs"},
    [BY_FAULTS] = {"page_faults", "page faults"},
    [BY_SLEEP] = {"sleeping", "sleeping in the decoder, as on a lock, a timer or a device"},
    [BY_SYSTEM] = {"operating_system", "waiting for a CPU that other work had"},
    [BY_QUOTA] = {"throttled", "waiting while the cgroup had used up its CPU quota"},
};

/* Takes over `explanation`, and the remedy's command. */
static void set_finding(diagnosis *self, const char *finding, char *explanation, remedy next) {
    g_free(self->explanation);
    g_free(self->next.command);
    self->finding = finding;
    self->explanation = explanation;
    self->next = next;
}

static void name_crowded_inputs(const diagnosis *self, const blame *found, GString *sentence) {
    g_autofree gsize *blamed = g_new0(gsize, self->rows->inputs->len);
    for (guint i = 0; i < found->frames->len; i++)
        blamed[((const phased_frame *)found->frames->pdata[i])->row->input]++;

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

static void append_memory(GString *sentence, const char *lead, const phased_frame *frame) {
    const gint64 calls = frame->costs[COST_ALLOCATIONS];
    g_autofree char *bytes = g_format_size((guint64)frame->costs[COST_ALLOCATED_BYTES]);
    g_string_append_printf(sentence,
                           "%s %u faults, and allocated %s in %" G_GINT64_FORMAT " call%s", lead,
                           frame->row->page_faults, bytes, calls, calls == 1 ? "" : "s");
}

static gsize streams_in(const samples *rows) {
    gsize streams = 1;
    while (streams < rows->count && rows->rows[streams].stream > 0)
        streams++;
    return streams;
}

static void append_details(const diagnosis *self, const blame *found,
                           const attempt_request *request, GString *sentence) {
    if (found->cause == BY_CROWDING)
        name_crowded_inputs(self, found, sentence);
    if (found->cause == BY_QUOTA && request->host.cpu_quota > 0)
        g_string_append_printf(sentence, " of %g CPUs", request->host.cpu_quota);
    if (found->cause == BY_FAULTS) {
        append_memory(sentence, ". Such a frame had", self->slow);
        append_memory(sentence, "; the typical one had", self->typical);
    }
    g_string_append_c(sentence, '.');

    if (self->period > 0)
        g_string_append_printf(sentence, " They recur every %u frames%s.", self->period,
                               streams_in(self->rows) > 1 ? " of a stream" : "");

    gint64 in_function, total;
    const char *function = stacks_commonest_function(self->stacks, &in_function, &total);
    if (function)
        g_string_append_printf(sentence,
                               " The code was in %s, in %" G_GINT64_FORMAT " of %" G_GINT64_FORMAT
                               " samples of its stack.",
                               function, in_function, total);
}

static void conclude(diagnosis *self, const blame *found, const attempt_request *request) {
    GString *sentence = g_string_new(found->within_limits ? "No frame was over a limit. " : "");
    g_string_append_printf(sentence, "In %u of the %zu %s, the time went to %s", found->frames->len,
                           found->slow_frames,
                           found->within_limits ? "slowest" : "frames over a limit",
                           causes[found->cause].where);
    append_details(self, found, request, sentence);
    set_finding(self, causes[found->cause].finding, g_string_free(sentence, FALSE),
                remedy_for(found->cause, request));
}

/* In rounds, which have one frame of each stream. */
static guint period_in(const diagnosis *self, const GPtrArray *slow) {
    const gsize streams = streams_in(self->rows);
    g_autofree gsize *rounds = g_new(gsize, slow->len);
    gsize count = 0;
    for (guint i = 0; i < slow->len; i++) {
        const gsize round = (gsize)((phased_frame *)slow->pdata[i] - self->frames) / streams;
        if (count == 0 || rounds[count - 1] != round)
            rounds[count++] = round;
    }
    return period_of(rounds, count, self->rows->count / streams);
}

static void find_period(diagnosis *self, const blame *found) {
    /* A crowded input recurs only as the fixture does. */
    if (found->cause == BY_CROWDING)
        return;

    /* One hiccup can fall under two causes, as when it is half faults and half computing. */
    const GPtrArray *slow = found->frames;
    if (found->cause < BY_SYSTEM && period_in(self, found->own_frames) > 0)
        slow = found->own_frames;
    self->period = period_in(self, slow);

    /* Every 40th frame is always the same one of 8 inputs, which would look guilty in the table.
     * Only a period that divides the number of inputs may be theirs. */
    if (self->period > 0 && self->rows->inputs->len % self->period != 0) {
        g_free(self->inputs);
        self->inputs = inputs_latency(self->rows, self->frames, slow);
        self->not_of_inputs = slow->len;
    }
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

static int by_rising_stage(gconstpointer a, gconstpointer b) {
    const double first = sample_ms((*(const phased_frame *const *)a)->row, SPAN_STAGE);
    const double second = sample_ms((*(const phased_frame *const *)b)->row, SPAN_STAGE);
    return (first > second) - (first < second);
}

/* A real frame with the median stage span, since the phases' own medians add up to no frame. It
 * leaves `frames` sorted by that span. */
static const phased_frame *middle_frame(GPtrArray *frames) {
    g_ptr_array_sort(frames, by_rising_stage);
    return frames->pdata[(frames->len - 1) / 2];
}

/* Not one of those that only waited behind another stream's frame. */
static const phased_frame *middle_of_culprits(const blame *found) {
    g_autoptr(GPtrArray) culprits = g_ptr_array_new();
    for (guint i = 0; i < found->frames->len; i++) {
        phased_frame *frame = found->frames->pdata[i];
        if (frame->phases_ns[DECODE] >=
            frame->phases_ns[QUEUE_WAIT] + frame->phases_ns[PUBLISH_GAP])
            g_ptr_array_add(culprits, frame);
    }
    return middle_frame(culprits->len > 0 ? culprits : found->frames);
}

static void find_typical_and_slowest(diagnosis *self) {
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (gsize i = 0; i < self->rows->count; i++)
        g_ptr_array_add(all, &self->frames[i]);

    self->typical = middle_frame(all);
    for (guint rank = 0; rank < MIN(all->len, DIAGNOSIS_SLOWEST); rank++)
        self->slowest[rank] = all->pdata[all->len - 1 - rank];
}

gboolean diagnosis_exists(const char *folder, const attempt_result *result) {
    g_autofree char *path = folder ? g_build_filename(folder, PHASES_FILE, NULL) : NULL;
    return path && result->components.count > 0 && g_file_test(path, G_FILE_TEST_EXISTS);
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

    find_typical_and_slowest(self);
    self->inputs = inputs_latency(rows, self->frames, NULL);
    g_auto(blame) found =
        blame_slow_frames(rows, self->frames, self->typical, self->inputs, result);
    find_period(self, &found);
    self->slow = middle_of_culprits(&found);

    /* A thread that waits for a CPU is stopped in code that has nothing to do with it. */
    self->stacks = found.cause < BY_SYSTEM ? stacks_read(folder) : stacks_new();
    conclude(self, &found, result->request);

    /* Only now, since an input is found by its place. */
    qsort(self->inputs, rows->inputs->len, sizeof *self->inputs, by_falling_median);

    const runtime_counters *counters = &result->printed.measured.counters;
    self->counters = json_incref(counters->json);

    /* Python cannot do without them. */
    const char *provider = result->request->identity.work.options.given[OPT_PROVIDER];
    if (!provider || !g_str_has_suffix(provider, ".py"))
        self->remark = remark_on_allocations(counters->allocations, rows->count);
    return g_steal_pointer(&self);
}

static diagnosis *unavailable(const char *why, const char *more, const char *next_step) {
    diagnosis *self = g_new0(diagnosis, 1);
    set_finding(self, "unavailable",
                g_strdup_printf("%s, so phases are unavailable. %s", why, more),
                (remedy){.advice = next_step});
    return self;
}

static diagnosis *of_another_program(const attempt_result *result) {
    const char *why = "This is another program";
    const char *next_step = "To see phases, run its decoder as a --provider.";
    const char *folder = result->printed.report.trace_dir;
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
            (remedy){
                .advice =
                    "If its files have moved, give --profile-dir with the profile's new place, "
                    "and again any file that was given on the command line, such as --fixture."});
        return;
    }

    self->changed = changes_since(failure->request, result->request);
    self->reproduced = result->status == STATUS_FAIL &&
                       g_strcmp0(reason_class(failure->reason), reason_class(result->reason)) == 0;
    if (!self->reproduced)
        set_finding(self, "not_reproduced",
                    g_strdup_printf("The failure in %s was not reproduced.", name),
                    remedy_for_no_repeat(result->request));
}

char *diagnosis_next_step(const diagnosis *self) {
    return self->next.command
               ? g_strdup_printf("%s Run `%s`.", self->next.advice, self->next.command)
               : g_strdup(self->next.advice);
}

void diagnosis_free(diagnosis *self) {
    g_free(self->explanation);
    g_free(self->next.command);
    g_free(self->remark);
    g_clear_pointer(&self->stacks, g_ptr_array_unref);
    g_clear_pointer(&self->rows, samples_free);
    g_free(self->frames);
    g_free(self->inputs);
    json_decref(self->counters);
    json_decref(self->trace);
    g_strfreev(self->changed);
    g_free(self);
}
