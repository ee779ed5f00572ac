#include "base/error.h"
#include "bench/bench.h"
#include "check/apart.h"
#include "check/provider.h"
#include "cli/cli.h"
#include "gate/profile.h"
#include "gate/trial.h"
#include "host/machine.h"
#include "launch/lock.h"

static void show_kernels(const json_t *report) {
    static const char *const titles[] = {
        "input", "kernel", ">backend p50 µs", ">p99 µs", ">read floor µs", ">ratio", NULL};
    static const char *const figures[] = {"p50_us", "p99_us", "floor_us", "ratio"};

    const char *recipe = json_text_at(report, "recipe");
    if (g_str_equal(recipe, "none"))
        cli_print(CLI_BOLD, "No recipe, as saved");
    else
        cli_print(CLI_BOLD, "%s, %s %s", recipe, json_text_at(report, "dtype"),
                  json_text_at(report, "storage"));
    cli_print(CLI_PLAIN, ": %.0f %s frame%s with %.0f bytes of conf and %.1f candidates, on %s\n",
              json_number_at(report, "frames"),
              json_is_true(json_at(report, "synthetic")) ? "synthetic" : "real",
              json_number_at(report, "frames") == 1 ? "" : "s",
              json_number_at(report, "conf_bytes"), json_number_at(report, "mean_candidates"),
              json_text_at(report, "machine.cpu"));

    text_table *table = table_new(titles);
    size_t i;
    json_t *row;
    json_array_foreach (json_at(report, "results"), i, row) {
        table_add(table, "%s", json_text_at(row, "input_cache"));
        table_add(table, "%s", json_text_at(row, "kernel"));
        for (size_t k = 0; k < G_N_ELEMENTS(figures); k++)
            table_add(table, "%.2f", json_number_at(row, figures[k]));
    }
    cli_print_table(table);
}

/* The searches take seconds, so each step is shown as it ends, in columns of fixed width. */
static void show_search_titles(const double limits_ms[SPAN_COMPONENTS]) {
    cli_print(CLI_PLAIN, "Headroom under p99 limits of %g ms (backend) and %g ms (stage)\n\n",
              limits_ms[SPAN_BACKEND], limits_ms[SPAN_STAGE]);
    cli_print(CLI_DIM, "  %-17s  %6s  %14s  %12s  %s\n", "load", "frames", "backend p99 ms",
              "stage p99 ms", "limits");
    fflush(stdout);
}

static void show_step(const headroom_step *step) {
    cli_print(CLI_PLAIN, "  %6u %-10s  %6zu  %14.4f  %12.4f  %s%s\n", step->load, step->load_name,
              step->samples, step->backend_p99_ms, step->stage_p99_ms,
              step->broken ? step->broken : "hold", step->broken ? " broken" : "");
    fflush(stdout);
}

static void show_search(const json_t *search, const char *what) {
    if (!json_is_object(search))
        return;
    cli_print(CLI_BOLD, "%.0f %s hold", json_number_at(search, "most_that_holds"), what);
    if (json_is_null(json_at(search, "breaks_at")))
        cli_print(CLI_PLAIN, ", the most that there can be\n");
    else
        cli_print(CLI_PLAIN, ", and %.0f do not\n", json_number_at(search, "breaks_at"));
}

static void show_headroom(const json_t *report) {
    g_autofree char *streams =
        g_strdup_printf("streams at %g frames a second", json_number_at(report, "rate_hz"));
    putchar('\n');
    show_search(json_at(report, "candidates"), "candidates a synthetic frame");
    show_search(json_at(report, "streams"), streams);
}

/* The limits that are not given are those of --profile-dir, or else of the default profile. */
static json_t *measure_headroom(const fixture *frames, const options *given, gboolean quietly,
                                GError **error) {
    char *name =
        given->given[OPT_PROFILE_DIR] ? given->given[OPT_SCENARIO] : (char *)CANONICAL_SCENARIO;
    g_autoptr(GPtrArray) chosen = profile_select(given, (char *[]){name, NULL}, NULL, error);
    if (!chosen)
        return NULL;
    const scenario *canonical = chosen->pdata[0];
    if (!canonical->limits)
        return FAIL_NULL(error, "%s", canonical->refused.detail);

    double limits_ms[SPAN_COMPONENTS];
    for (int span = 0; span < SPAN_COMPONENTS; span++) {
        const component_limits *own =
            limits_of_component(canonical->limits, span_components[span].id);
        if (given->given[limit_option(span)])
            limits_ms[span] = options_real(given, limit_option(span));
        else if (own && own->p99_max_ms > 0)
            limits_ms[span] = own->p99_max_ms;
        else
            return FAIL_NULL(error, "%s has no p99 limit for the %s span; give --%s", canonical->id,
                             span_components[span].title, option_specs[limit_option(span)].flag);
    }

    if (!quietly)
        show_search_titles(limits_ms);
    return bench_headroom(frames, limits_ms, quietly ? NULL : show_step, error);
}

/* A provider is timed in this process, so a crash of its own would end it without a word. */
static gboolean try_provider(const fixture *frames, GError **error) {
    const char *provider = options_text(&frames->settings, OPT_PROVIDER);
    if (!provider)
        return TRUE;

    g_autoptr(GPtrArray) found = provider_decode_apart(provider, frames, FALSE, error);
    return found != NULL;
}

/* Takes the CPU and the measurement lock, and returns frames that are ready to be timed. */
static fixture *prepare(const options *given, double density, GError **error) {
    if (!provider_prepare(given, error))
        return NULL;
    if (given->given[OPT_CPU] && !host_pin((int)options_integer(given, OPT_CPU), error))
        return NULL;
    if (!measurement_lock(error))
        return NULL;

    g_autoptr(fixture) frames = bench_frames(given, density, error);
    if (!frames || !try_provider(frames, error))
        return NULL;
    return g_steal_pointer(&frames);
}

static int measure(const options *given, double density, gboolean headroom, gboolean json) {
    g_autoptr(GError) error = NULL;
    g_autoptr(fixture) frames = prepare(given, density, &error);
    if (!frames)
        return cli_fail(EXIT_USAGE, "%s", error->message);

    g_autoptr(json_t) report =
        headroom ? measure_headroom(frames, given, json, &error) : bench_kernels(frames, &error);
    if (!report)
        return cli_fail(EXIT_USAGE, "%s", error->message);

    if (json)
        json_print(report);
    else if (headroom)
        show_headroom(report);
    else
        show_kernels(report);

    if (host_is_emulated())
        return cli_fail(EXIT_SKIPPED,
                        "emulated: the outputs were right, but these times mean nothing");
    return EXIT_PASSED;
}

static gboolean check_usage(const command_request *request, GError **error) {
    const options *given = &request->given;
    const gboolean has_frames =
        *request->operands || given->given[OPT_FIXTURE] || given->given[OPT_PROFILE_DIR];
    if (given->given[OPT_DENSITY] && has_frames)
        return FAIL(error, "--density takes the place of a fixture or a profile");
    return !given->given[OPT_SCENARIO] || given->given[OPT_PROFILE_DIR] ||
           FAIL(error, "--scenario goes with --profile-dir");
}

static int bench(const command_request *request) {
    g_auto(options) given = {0};
    options_inherit(&given, &request->given);
    g_autoptr(GError) error = NULL;
    if (*request->operands && !options_set(&given, OPT_FIXTURE, *request->operands, NULL, &error))
        return cli_fail(EXIT_USAGE, "%s", error->message);
    if (!trial_inherit_profile(&given, &error))
        return cli_fail(EXIT_USAGE, "%s", error->message);

    const double density = given.given[OPT_DENSITY] ? options_real(&given, OPT_DENSITY) : -1;
    return measure(&given, density, options_flag(&given, OPT_HEADROOM),
                   options_flag(&given, OPT_JSON));
}

const cli_command cmd_bench = {
    .name = "bench",
    .job = JOB_EXPLAIN,
    .summary = "Time each kernel, or find how much load the limits allow",
    .details = "Shows each kernel's time beside the read floor, which is the time that it takes "
               "just to read the tensors once.",
    .example = "boxgate bench --recipe ssd300-v1 --dtype bf16",
    .groups = SCENARIO_GROUPS | OPTIONS_LIMITS | OF_BENCH | OPTIONS_JSON,
    .operands = {"[FIXTURE]", 0, 1, .are_paths = TRUE, .use = PATH_FIXTURE},
    .on_board = NEEDS_REPLAY,
    .check = check_usage,
    .main = bench,
};
