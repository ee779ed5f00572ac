/* The measured program. It knows no limits: it does the work in its arguments, checks every output,
 * and reports. docs/files.md has the protocol. */
#include "base/error.h"
#include "base/files.h"
#include "check/provider.h"
#include "host/machine.h"
#include "host/timing.h"
#include "replay/program/footprint.h"
#include "replay/program/instruments.h"
#include "replay/program/metrics.h"
#include "replay/unseen.h"
#include "runtime/clock.h"
#include "trace/trace.h"

#include <fcntl.h>
#include <fenv.h>
#include <locale.h>
#include <math.h>
#include <unistd.h>

#define BAD_INPUT "HARNESS_SCHEMA_INVALID"
#define UNRELIABLE "HARNESS_COMPONENT_UNRELIABLE"

enum { DEFAULT_FRAMES = 1000, EXIT_SKIP = 77 };

typedef struct {
    options given;
    char *scenario_id;
    const char *attempt_folder;
    gsize frames_asked; /* SAMPLES_MAX where a duration decides */
    footprint memory;
    gint64 subject_began_ns;
    trace_session *trace;
    guint64 run_id, graph_id; /* for the trace's events */
    fixture *frames;
    replay *replay;
    samples *rows;
    sensors *sensors;
    run_facts facts;
} measurement;

static void measurement_clear(measurement *self) {
    g_clear_pointer(&self->sensors, sensors_free);
    g_clear_pointer(&self->replay, replay_free);
    g_clear_pointer(&self->trace, trace_session_free);
    g_clear_pointer(&self->frames, fixture_free);
    g_clear_pointer(&self->rows, samples_free);
    options_clear(&self->given);
    g_free(self->scenario_id);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(measurement, measurement_clear)

static gboolean parse_arguments(measurement *self, char **argv, GError **error) {
    const GOptionEntry flags[] = {{"scenario-id", 0, 0, G_OPTION_ARG_FILENAME, &self->scenario_id,
                                   "The name to report", "ID"},
                                  G_OPTION_ENTRY_NULL};
    g_autoptr(GOptionContext) context =
        g_option_context_new("- the scenario that `boxgate run` measures");
    g_option_context_set_main_group(
        context, options_flag_group(&self->given, OPTIONS_DECODE | OPTIONS_WORK));
    g_option_context_add_main_entries(context, flags, NULL);

    g_auto(GStrv) words = g_strdupv(argv);
    if (!g_option_context_parse_strv(context, &words, error))
        return FALSE;
    if (words[1])
        return FAIL(error, "unexpected argument '%s'", words[1]);

    return options_resolve_paths(&self->given, error) &&
           options_from_environment(&self->given, OPTIONS_WORK | OPTIONS_GATE, error) &&
           options_from_variable(&self->given, OPT_ITERATIONS, "SIMA_PERF_ITERS", error);
}

static double frames_asked_by(const options *given) {
    const double seconds = options_real(given, OPT_DURATION), rate = options_real(given, OPT_RATE);
    if (seconds > 0 && rate > 0)
        return fmax(1, round(seconds * rate)) * options_real(given, OPT_STREAMS);
    if (seconds > 0)
        return SAMPLES_MAX;
    return given->given[OPT_ITERATIONS] ? options_real(given, OPT_ITERATIONS) : DEFAULT_FRAMES;
}

static gboolean count_frames(measurement *self, GError **error) {
    const double frames = frames_asked_by(&self->given);
    if (frames > SAMPLES_MAX)
        return FAIL(error,
                    "%.0f frames are past the limit of %d; shorten --duration or lower --rate",
                    frames, SAMPLES_MAX);

    self->frames_asked = (gsize)frames;
    self->rows = samples_new(0);
    return self->rows || FAIL(error, "out of memory for the samples");
}

static void emit_event(void *context, const void *tag, bg_edge edge, int64_t ns) {
    const measurement *self = context;
    const replay_frame *frame = tag;
    if (frame->frame_id < 0)
        return;

    const gboolean of_stage = edge == BG_STAGE_BEGIN || edge == BG_STAGE_END;
    const span_component *component = &span_components[of_stage ? SPAN_STAGE : SPAN_BACKEND];
    const trace_event event = {.is_end = edge == BG_BACKEND_END || edge == BG_STAGE_END,
                               .run_id = self->run_id,
                               .graph_id = self->graph_id,
                               .backend = self->facts.backend,
                               .phase = component->phase,
                               .component = component->id,
                               .stream = frame->stream_name,
                               .frame_id = frame->frame_id,
                               .clock_ns = ns};
    self->trace->module->emit(&event);
}

static gboolean start_trace(measurement *self, GError **error) {
    const char *parent = options_text(&self->given, OPT_TRACE_DIR);
    if ((!parent && !options_flag(&self->given, OPT_TRACE)) || host_is_emulated())
        return TRUE;

    if (!parent)
        parent = self->attempt_folder ? self->attempt_folder : g_get_tmp_dir();
    self->trace = trace_start(parent, self->frames_asked, error);
    if (!self->trace)
        return FAIL_IN(error, "no trace was collected");

    self->run_id = (guint64)g_random_int() << 32 | g_random_int();
    self->graph_id = g_str_hash(self->facts.scenario_id);
    self->facts.trace_folder = self->trace->folder;
    return TRUE;
}

/* The program finds the shipped frames relative to its own file, which a copy has left behind. */
static gboolean check_installed(const measurement *self, GError **error) {
    g_autofree char *shipped = file_installed("share/boxgate");
    if (self->given.given[OPT_FIXTURE] || g_file_test(shipped, G_FILE_TEST_IS_DIR))
        return TRUE;
    return FAIL(error,
                "the shipped frames are not in %s. If this program was copied out of boxgate's "
                "libexec folder, it must be linked instead (ln -s), or be given --fixture",
                shipped);
}

/* From here on, time and memory are the subject's. */
static void begin_subject(void *context) {
    measurement *self = context;
    footprint_after_loading(&self->memory);
    self->subject_began_ns = bg_now_ns();
}

static gboolean load(measurement *self, GError **error) {
    if (self->given.given[OPT_CPU] && !host_pin((int)options_integer(&self->given, OPT_CPU), error))
        return FALSE;

    footprint_before_loading(&self->memory);
    self->frames = fixture_load_work(&self->given, error);
    if (!self->frames)
        return FALSE;
    for (guint i = 0; i < self->frames->frames->len; i++)
        g_ptr_array_add(self->rows->inputs,
                        g_strdup(((fixture_frame *)self->frames->frames->pdata[i])->name));

    replay_hooks hooks = {.context = self,
                          .before_subject = begin_subject,
                          .observe = self->trace ? emit_event : NULL};
    instruments_attach(&hooks);
    self->replay = replay_new(self->frames, &self->frames->settings, &hooks, error);
    self->facts.startup_ms = (double)(bg_now_ns() - self->subject_began_ns) / 1e6;
    return self->replay != NULL;
}

static gboolean measure(measurement *self, GError **error) {
    const options *given = &self->given;
    const double seconds = options_real(given, OPT_DURATION), rate = options_real(given, OPT_RATE);
    if (!output_check_expected(self->replay->check, error) ||
        !replay_warm_up(self->replay, options_integer(given, OPT_WARMUP), error))
        return FALSE;

    if (seconds > 0 || options_flag(given, OPT_POWER)) {
        self->facts.sensors = self->sensors = sensors_new();
        sensors_start(self->sensors);
    }

    const gsize frames = MAX(self->frames_asked, replay_frames_for_every_input(self->replay));
    instruments_start(self->replay);
    const gint64 begin = bg_now_ns();
    const gboolean right =
        replay_measure(self->replay, self->rows, frames, rate, rate > 0 ? 0 : seconds, error);
    self->facts.window_seconds = (double)(bg_now_ns() - begin) / 1e9;
    self->facts.is_paced = rate > 0;
    instruments_stop(self->replay);

    /* Writing the evidence need not keep the rest of the machine waiting. */
    if (given->given[OPT_PRIORITY])
        host_set_priority(0, NULL);
    if (self->sensors)
        sensors_stop(self->sensors);

    self->facts.rss_kb =
        footprint_peak_kb(&self->memory, self->rows->count * sizeof(sample) + instruments_size());
    self->facts.startup_ms += self->replay->first_frame_ms;
    return right && replay_try_unseen(self->replay, error);
}

static gboolean save(const measurement *self, json_t *metrics, GError **error) {
    if (self->attempt_folder) {
        g_autofree char *path = g_build_filename(self->attempt_folder, SAMPLES_FILE, NULL);
        if (!samples_write(self->rows, path, error))
            return FALSE;
    }
    return instruments_report(self->replay, metrics, self->attempt_folder, error);
}

/* `code` is the reason that the gate is to record; with NULL it records a crash. */
static int fail(const char *code, const GError *error) {
    if (code)
        fprintf(stderr, "PERF_HARNESS_ERROR:%s: ", code);
    fprintf(stderr, "%s\n", error->message);
    return EXIT_FAILURE;
}

static int skip_as_emulated(const measurement *self) {
    const replay *measured = self->replay;
    fprintf(stderr,
            "emulated: all %zu outputs were right on the %s kernel, but latency means nothing "
            "here\n",
            self->rows->count,
            measured->provider ? "provider's" : bg_plan_describe(measured->plan)->kernel);
    return EXIT_SKIP;
}

static int report(const measurement *self, int metrics_fd) {
    /* A provider may have left another mode set, which would change the numbers that are printed.
     */
    fesetround(FE_TONEAREST);

    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) metrics = metrics_of(self->replay, self->rows, &self->facts);
    if (!save(self, metrics, &error))
        return fail(NULL, error);
    if (self->trace && !trace_finish(self->trace, self->rows, &error))
        return fail(UNRELIABLE, error);

    g_autofree char *text = json_dumps(metrics, JSON_STYLE);
    return text && dprintf(metrics_fd, "%s\n", text) > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* Plays the same frames at the same pace, but for a few seconds at most, and reports no time. */
static int take_stacks(measurement *self) {
    const double most_seconds = 10, seconds = options_real(&self->given, OPT_DURATION);
    g_autoptr(GError) error = NULL;
    if (!load(self, &error) ||
        !replay_warm_up(self->replay, options_integer(&self->given, OPT_WARMUP), &error))
        return fail(BAD_INPUT, error);

    /* A decoder may fail on being interrupted, and the stacks so far are still worth having. */
    replay_measure(self->replay, self->rows, self->frames_asked,
                   options_real(&self->given, OPT_RATE),
                   seconds > 0 ? MIN(seconds, most_seconds) : most_seconds, NULL);
    if (!instruments_save_stacks(self->replay, self->rows, self->attempt_folder, &error))
        return fail(NULL, error);
    return EXIT_SUCCESS;
}

int main(G_GNUC_UNUSED int argc, char **argv) {
    setlocale(LC_CTYPE, "C.UTF-8");
    g_autoptr(GError) error = NULL;
    g_auto(measurement) self = {.attempt_folder = g_getenv("BOXGATE_ATTEMPT_DIR")};
    if (!parse_arguments(&self, argv, &error) || !provider_prepare(&self.given, &error) ||
        !count_frames(&self, &error))
        return fail(BAD_INPUT, error);

    /* Stdout is for the metrics alone, so what a provider prints goes to the other log. */
    const int metrics_fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    dup2(STDERR_FILENO, STDOUT_FILENO);

    self.facts.scenario_id = self.scenario_id ? self.scenario_id : "ssd_mobilenet_boxdecode";
    self.facts.backend = host_is_cortex_a65() ? "A65" : "CPU";
    self.facts.clock_tick_ns = host_clock_tick_ns();

    if (!check_installed(&self, &error))
        return fail(BAD_INPUT, error);
    if (instruments_take_stacks() && self.attempt_folder)
        return take_stacks(&self);
    if (!start_trace(&self, &error))
        return fail(UNRELIABLE, error);
    if (!load(&self, &error))
        return fail(BAD_INPUT, error);
    if (!measure(&self, &error))
        return fail(UNRELIABLE, error);

    if (host_is_emulated())
        return skip_as_emulated(&self);
    return report(&self, metrics_fd);
}
