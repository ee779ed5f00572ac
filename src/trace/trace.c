#include "trace/trace.h"

#include "base/error.h"
#include "base/files.h"
#include "samples/spans.h"

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

/* The helper answers with one line: "ready", then any LTTNG_HOME to use; or what went wrong. */
static gboolean await_session(int from_helper, GError **error) {
    FILE *answers = fdopen(from_helper, "r");
    char line[1024];
    const gboolean answered = answers && fgets(line, sizeof line, answers);
    if (answers)
        fclose(answers);
    if (!answered)
        return FAIL(error, "the recorder cannot run; install lttng-tools");
    if (!g_str_has_prefix(line, "ready "))
        return FAIL(error, "%s", g_strchomp(line));

    const char *home = g_strchomp(line + strlen("ready "));
    if (*home)
        g_setenv("LTTNG_HOME", home, TRUE);
    return TRUE;
}

static gboolean load_tracepoints(trace_session *self, GError **error) {
    /* The session is ready, so a registration that takes long is worth waiting for. */
    g_setenv("LTTNG_UST_REGISTER_TIMEOUT", "20000", FALSE);

    g_autofree char *path = file_installed("libexec/boxgate/tracepoints.so");
    void *library = dlopen(path, RTLD_NOW);
    if (library)
        self->module = dlsym(library, "boxgate_tracepoints");
    if (!self->module)
        return FAIL(error, "%s", dlerror());

    if (!self->module->is_recorded())
        return FAIL(error,
                    "this process never joined the LTTng session, which would record nothing");
    return TRUE;
}

static gboolean make_folder(trace_session *self, const char *parent, GError **error) {
    if (!file_make_folder(parent, error))
        return FALSE;

    g_autofree char *absolute = g_canonicalize_filename(parent, NULL);
    self->folder = g_build_filename(absolute, "sima-neat-metrics-XXXXXX", NULL);
    return g_mkdtemp(self->folder) || FAIL_ERRNO(error, parent);
}

static gboolean start_recorder(trace_session *self, gsize frames, GError **error) {
    g_autofree char *helper = file_installed("libexec/boxgate/boxgate-trace-recorder");
    g_autofree char *count = g_strdup_printf("%zu", frames);
    char *argv[] = {helper, self->folder, count, NULL};

    int from_helper;
    if (!g_spawn_async_with_pipes(NULL, argv, NULL,
                                  G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CLOEXEC_PIPES, NULL, NULL,
                                  &self->helper, &self->to_helper, &from_helper, NULL, error))
        return FALSE;
    return await_session(from_helper, error);
}

trace_session *trace_start(const char *parent, gsize frames, GError **error) {
    g_autoptr(trace_session) self = g_new0(trace_session, 1);
    if (!make_folder(self, parent, error) || !start_recorder(self, frames, error) ||
        !load_tracepoints(self, error))
        return NULL;
    return g_steal_pointer(&self);
}

static gboolean end_session(trace_session *self) {
    int status = 0;
    if (self->helper) {
        close(self->to_helper);
        TEMP_FAILURE_RETRY(waitpid(self->helper, &status, 0));
        self->helper = 0;
    }
    return status == 0;
}

static gboolean holds_span(const json_t *summary, const samples *measured, span_kind span) {
    guint64 sum = 0;
    for (const sample *row = measured->rows; row < measured->rows + measured->count; row++)
        sum += span_fingerprint(row->frame_id, sample_begin(row, span), sample_end(row, span));
    g_autofree char *fingerprint = g_strdup_printf("%016" G_GINT64_MODIFIER "x", sum);

    size_t i;
    json_t *component;
    json_array_foreach (json_at(summary, "components"), i, component)
        if (g_str_equal(json_text_at(component, "kernel_name"), span_components[span].id))
            return g_str_equal(json_text_at(component, "fingerprint"), fingerprint);
    return FALSE;
}

gboolean trace_finish(trace_session *self, const samples *measured, GError **error) {
    if (!end_session(self))
        return FAIL(error, "the LTTng session did not end cleanly");
    g_autoptr(json_t) summary = trace_read(self->folder, error);
    if (!summary)
        return FALSE;

    const json_int_t events = json_integer_value(json_at(summary, "events"));
    const json_int_t wanted = (json_int_t)measured->count * 2 * SPAN_COMPONENTS;
    if (events != wanted || !json_is_true(json_at(summary, "complete")))
        return FAIL(error, "the trace is incomplete, with %lld of %lld span events", events,
                    wanted);

    for (int span = 0; span < SPAN_COMPONENTS; span++)
        if (!holds_span(summary, measured, span))
            return FAIL(error, "the trace's spans are not those of the samples");
    return TRUE;
}

void trace_session_free(trace_session *self) {
    end_session(self);
    g_free(self->folder);
    g_free(self);
}

static json_t *fail_as_reader(const char *folder, int status, char *output, GError **error) {
    if (WIFEXITED(status))
        return FAIL_NULL(error, "%s: %s", folder,
                         *output ? g_strchomp(output) : "the trace helper cannot run");

    const gboolean stuck = WTERMSIG(status) == SIGPROF || WTERMSIG(status) == SIGALRM;
    return FAIL_NULL(error, "%s: the trace is truncated or corrupt: babeltrace2 %s", folder,
                     stuck ? "made no progress on it" : "aborted on it");
}

static json_t *run_reader(const char *folder, const char *spans_folder, GError **error) {
    g_autofree char *helper = file_installed("libexec/boxgate/boxgate-trace-reader");
    char *argv[] = {helper, (char *)folder, (char *)spans_folder, NULL};
    g_autofree char *output = NULL;
    int status;
    if (!g_spawn_sync(NULL, argv, NULL, G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &output, NULL,
                      &status, error))
        return NULL;

    json_t *summary = json_loads(output, 0, NULL);
    if (summary && status == 0)
        return summary;

    json_decref(summary);
    return fail_as_reader(folder, status, output, error);
}

json_t *trace_read(const char *folder, GError **error) {
    return run_reader(folder, NULL, error);
}

duration_table *trace_extract(const char *folder, const char *spans_folder, GError **error) {
    g_autoptr(json_t) summary = run_reader(folder, spans_folder, error);
    return summary ? spans_load(spans_folder, error) : NULL;
}

char *trace_loss(const json_t *summary) {
    if (json_is_true(json_at(summary, "complete")))
        return NULL;

    return g_strdup_printf(
        "%.0f events and %.0f packets discarded, %.0f begins and %.0f ends unmatched, %.0f events "
        "repeated",
        json_number_at(summary, "discarded_events"), json_number_at(summary, "discarded_packets"),
        json_number_at(summary, "unmatched_begins"), json_number_at(summary, "unmatched_ends"),
        json_number_at(summary, "repeated_events"));
}
