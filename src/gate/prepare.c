#include "gate/prepare.h"

#include "fixture/fixture.h"
#include "gate/command.h"
#include "gate/recipe.h"
#include "gate/recording/copy.h"
#include "samples/samples.h"
#include "trace/folders.h"

#include <math.h>

/* NULL where it depends on files: a fixture.json may set any decode option, and so may a recipe. */
static const char *profile_value(const options *work, option_id id) {
    if (work->given[id] || option_specs[id].group != OPTIONS_DECODE)
        return options_text(work, id);
    if (work->given[OPT_FIXTURE] || work->given[OPT_RECIPE])
        return NULL;

    /* The shipped frames are still decoded as they were in format 1. */
    return format_1_default(id);
}

/* Whether an option that the user gave changes what the profile would have measured or checked. */
static gboolean departs(const scenario *self, const options *given, option_id id) {
    const option_spec *spec = &option_specs[id];
    if (!given->given[id] || spec->role == ROLE_NONE)
        return FALSE;

    /* A profile cannot hold these, so it has no value for them to agree with. */
    if (id == OPT_ITERATIONS || !(spec->group & SCENARIO_GROUPS))
        return spec->kind != OPTION_FLAG || options_flag(given, id);
    if (self->program && !spec->variable)
        return FALSE;
    return g_strcmp0(given->given[id], profile_value(&self->work, id)) != 0;
}

static void set_purpose(const scenario *self, const options *given, gboolean diagnosing) {
    attempt_request *request = self->request;
    request->instrumented = diagnosing;
    request->canonical = !diagnosing;
    for (int id = 0; id < OPT_COUNT; id++) {
        if (departs(self, given, id)) {
            request->overrides.given[id] = g_strdup(given->given[id]);
            request->canonical = FALSE;
        }
    }
}

/* With files by their last name alone, since a checkout may move. */
static GStrv arguments_of(char *const *program) {
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    for (char *const *word = program + 1; *word; word++)
        g_strv_builder_add(arguments, g_path_is_absolute(*word) ? strrchr(*word, '/') + 1 : *word);
    return g_strv_builder_end(arguments);
}

static void set_work(const scenario *self, const options *given) {
    work_identity *work = &self->request->identity.work;
    if (self->program) {
        work->kind = SUBJECT_EXTERNAL;
        work->arguments = arguments_of(self->program);
        return;
    }

    for (int id = 0; id < OPT_COUNT; id++) {
        if (!(option_specs[id].group & SCENARIO_GROUPS) || id == OPT_ITERATIONS)
            continue;

        /* A canonical run that spells out a default has the same work as one that does not. */
        gboolean counts = !self->request->canonical || option_specs[id].role == ROLE_NONE;
        work->options.given[id] =
            g_strdup(counts && given->given[id] ? given->given[id] : self->work.given[id]);
    }
    if (self->request->overrides.given[OPT_FIXTURE])
        recipe_name_if_needed(&work->options);
    work->kind = work->options.given[OPT_PROVIDER] ? SUBJECT_PROVIDER : SUBJECT_BUILTIN;
}

static gint64 iterations_of(const scenario *self, const options *given) {
    if (given->given[OPT_ITERATIONS])
        return options_integer(given, OPT_ITERATIONS);
    if (self->work.given[OPT_ITERATIONS])
        return options_integer(&self->work, OPT_ITERATIONS);
    return self->limits ? self->limits->iterations : 0;
}

/* A run goes on until it has measured every input, however few frames were asked for. */
static double seconds_for_every_input(const options *work) {
    const double rate = options_real(work, OPT_RATE) * options_real(work, OPT_STREAMS);
    return rate > 0 ? fixture_count_files(work) / rate : 0;
}

/* The default deadline leaves room for the time that the work itself asks for. */
static double deadline_of(const scenario *self, const options *given) {
    const double deadline = options_real(given, OPT_SCENARIO_TIMEOUT_SEC);
    if (given->given[OPT_SCENARIO_TIMEOUT_SEC])
        return deadline;
    if (self->deadline_s > 0)
        return self->deadline_s;
    return deadline + fmax(scenario_expected_seconds(self),
                           seconds_for_every_input(&self->request->identity.work.options));
}

/* Only a paced duration has a count that is known beforehand. */
static void check_duration(scenario *self) {
    const options *work = &self->request->identity.work.options;
    if (!self->limits || !work->given[OPT_DURATION] || !work->given[OPT_RATE])
        return;

    const double seconds = options_real(work, OPT_DURATION), rate = options_real(work, OPT_RATE);
    const double streams = options_real(work, OPT_STREAMS);
    const double frames = fmax(1, round(seconds * rate)) * streams;
    for (int span = 0; span < SPAN_COMPONENTS; span++) {
        const component_limits *limits =
            limits_of_component(self->limits, span_components[span].id);
        if (!limits || frames >= (double)limits->min_samples)
            continue;

        g_autofree char *problem = g_strdup_printf(
            "A duration of %g s at %g frames a second gives %.0f sample%s, and %s needs "
            "%" G_GINT64_FORMAT "; give --duration %gs or more.",
            seconds, rate * streams, frames, frames == 1 ? "" : "s", limits->id,
            limits->min_samples,
            ceil(ceil((double)limits->min_samples / streams) / rate * 10) / 10);
        scenario_refuse(self, HARNESS_COMPONENT_SAMPLE_COUNT, STEP_PREFLIGHT, problem);
    }
}

static void set_place(const scenario *self, const options *given) {
    static const option_id selecting[] = {OPT_PROFILE,   OPT_PROFILE_DIR,        OPT_REPO_ROOT,
                                          OPT_BUILD_DIR, OPT_PREBUILT_TESTS_DIR, OPT_MACHINE};
    attempt_request *request = self->request;
    for (size_t i = 0; i < G_N_ELEMENTS(selecting); i++)
        request->selection.given[selecting[i]] = g_strdup(given->given[selecting[i]]);

    request->identity.limits =
        (limits_identity){.profile_id = g_strdup(self->profile.id),
                          .board_class = g_strdup(self->profile.board_class),
                          .baseline = self->limits ? g_strdup(self->limits->digest) : NULL};
    request->profile_dir = g_strdup(self->profile_dir);

    const char *cwd = given->given[OPT_REPO_ROOT] ? given->given[OPT_REPO_ROOT] : self->cwd;
    request->cwd = g_canonicalize_filename(cwd ? cwd : ".", NULL);
}

/* Its content is the subject, and its work is the choice among its spans. Limits that are given are
 * its baseline, and no departure from one. */
static void prepare_recording(const scenario *self, const options *given) {
    attempt_request *request = self->request;
    request->canonical = TRUE;
    request->identity.work.kind = SUBJECT_RECORDED;
    request->recording = g_strdup(self->recording);
    request->input = g_strdup(copy_name(self->recording));
    request->identity.recorded_on = trace_host(self->recording);

    for (int id = 0; id < OPT_COUNT; id++) {
        const option_groups groups = option_specs[id].group;
        const char *value = given->given[id] ? given->given[id] : self->work.given[id];
        const gboolean is_idle = id == OPT_SKIP && g_strcmp0(value, "0") == 0;
        if (groups & OPTIONS_RECORDING && !is_idle)
            request->identity.work.options.given[id] = g_strdup(value);

        /* For the advice on what to run after a failure. */
        if (groups & (OPTIONS_RECORDING | OPTIONS_LIMITS) || id == OPT_LIMIT)
            request->selection.given[id] = g_strdup(given->given[id]);
    }
}

static void prepare_launch(scenario *self, const options *given, gboolean diagnosing) {
    attempt_request *request = self->request;
    set_purpose(self, given, diagnosing);
    set_work(self, given);

    options *work = &request->identity.work.options;
    const gint64 iterations = iterations_of(self, given);
    request->iterations = work->given[OPT_DURATION] ? 0 : iterations;
    request->timeout_s = deadline_of(self, given);
    request->program = g_strdupv(self->program);
    request->is_neat_program = self->is_neat_program;
    request->may_skip = self->may_skip || !self->program;
    request->traced = options_flag(given, OPT_TRACE) || given->given[OPT_TRACE_DIR];
    request->power_requested = options_flag(given, OPT_POWER);

    command_build(self, given->given[OPT_WRAPPER]);
    command_build_environment(self, given, iterations);
    check_duration(self);

    /* The defaults are written out, so that giving one is the same work as leaving it out. Decode
     * options are not if there is a fixture, whose fixture.json may have defaults of its own. */
    if (!self->program)
        options_fill_defaults(work, work->given[OPT_FIXTURE] ? OPTIONS_WORK : SCENARIO_GROUPS);
}

void scenario_prepare(scenario *self, const options *given, gboolean diagnosing) {
    self->request = request_new(self->id);
    set_place(self, given);
    if (scenario_source(self) == SOURCE_RECORDING)
        prepare_recording(self, given);
    else
        prepare_launch(self, given, diagnosing);
}
