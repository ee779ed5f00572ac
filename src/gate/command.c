#include "gate/command.h"

#include "base/files.h"
#include "host/libraries.h"
#include "host/machine.h"

static void refuse(scenario *self, const char *detail) {
    scenario_refuse(self, HARNESS_SCHEMA_INVALID, STEP_PREFLIGHT, detail);
}

static char *find_program(scenario *self, const char *name) {
    char *found = g_find_program_in_path(name);
    if (found)
        return found;

    g_autofree char *problem = g_strdup_printf("%s: there is no such executable.", name);
    refuse(self, problem);
    return g_strdup(name);
}

static void check_architecture(scenario *self, const char *program) {
    const char *architecture = host_architecture_of(program);
    if (!architecture || g_str_equal(architecture, host_architecture()))
        return;

    g_autofree char *problem = g_strdup_printf(
        "%s is built for %s, and this machine is %s; run it on its board, or give --wrapper.",
        program, architecture, host_architecture());
    refuse(self, problem);
}

static void add_wrapper(scenario *self, const char *wrapper, GStrvBuilder *command,
                        GStrvBuilder *files) {
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(wrapper, NULL, &words, NULL)) {
        refuse(self, "--wrapper is not a command: check its quotes.");
        return;
    }

    g_autofree char *absolute = find_program(self, words[0]);
    g_strv_builder_add(files, absolute);
    g_strv_builder_add(command, absolute);
    g_strv_builder_addv(command, (const char **)words + 1);
}

char *scenario_builtin_program(const scenario *self, gboolean instrumented) {
    const char *name = instrumented ? "libexec/boxgate/perf_" CANONICAL_SCENARIO "_instrumented"
                                    : "libexec/boxgate/perf_" CANONICAL_SCENARIO "_test";
    return self->installation ? g_build_filename(self->installation, name, NULL)
                              : file_installed(name);
}

static void add_builtin_arguments(const scenario *self, const options *work,
                                  GStrvBuilder *command) {
    g_autofree char *label = g_strconcat("--scenario-id=", self->id, NULL);
    if (!g_str_equal(self->id, CANONICAL_SCENARIO))
        g_strv_builder_add(command, label);
    options_to_argv(work, SCENARIO_GROUPS, command);
}

void command_build(scenario *self, const char *wrapper) {
    attempt_request *request = self->request;
    g_autofree char *builtin = scenario_builtin_program(self, request->instrumented);
    request->executable = find_program(self, self->program ? self->program[0] : builtin);

    g_autoptr(GStrvBuilder) command = g_strv_builder_new(), files = g_strv_builder_new();
    if (wrapper)
        add_wrapper(self, wrapper, command, files);
    else
        check_architecture(self, request->executable);

    const options *work = &request->identity.work.options;
    g_strv_builder_add(command, request->executable);
    g_strv_builder_add_many(files, request->executable, work->given[OPT_PROVIDER], NULL);
    if (self->program)
        g_strv_builder_addv(command, (const char **)self->program + 1);
    else
        add_builtin_arguments(self, work, command);

    self->command = g_strv_builder_end(command);
    self->files = g_strv_builder_end(files);
}

enum { ITERATIONS, WARMUP, RETAIN_TRACE, TRACE_DIR, POWER, VARIABLES };

const char *const *scenario_variables(void) {
    static const char *const names[VARIABLES + 1] = {[ITERATIONS] = "SIMA_PERF_ITERS",
                                                     [WARMUP] = "SIMA_SSD_PERF_WARMUP",
                                                     [RETAIN_TRACE] =
                                                         "SIMA_NEAT_METRICS_RETAIN_TRACE",
                                                     [TRACE_DIR] = "SIMA_NEAT_METRICS_TRACE_DIR",
                                                     [POWER] = "SIMA_PERF_POWER"};
    return names;
}

/* On a board, the libraries that were sent with a file come before the board's own. */
static void prefer_sent_libraries(scenario *self, const char *path) {
    g_autofree char *folder = libraries_sent_folder(path);
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR))
        return;

    /* A provider's libraries are also loaded by their paths, so only a program depends on this. */
    if (strpbrk(folder, ":;") && self->program)
        refuse(self, "The program's libraries cannot be loaded from a path with : or ; in it.");

    const char *own = g_environ_getenv(self->environment, "LD_LIBRARY_PATH");
    g_autofree char *both = g_strjoin(":", folder, own && *own ? own : NULL, NULL);
    self->environment = g_environ_setenv(self->environment, "LD_LIBRARY_PATH", both, TRUE);

    g_autofree char *taken =
        self->program ? libraries_taken_over_sent(path, self->environment) : NULL;
    if (taken) {
        g_autofree char *problem = g_strdup_printf(
            "The program would load the board's %s, and not the library that was sent, because its "
            "DT_RPATH names that folder. Link it with -Wl,--enable-new-dtags, or remove that file.",
            taken);
        refuse(self, problem);
    }
}

void command_build_environment(scenario *self, const options *given, gint64 iterations) {
    g_autofree char *count = g_strdup_printf("%" G_GINT64_FORMAT, iterations);
    gboolean wants_trace =
        options_flag(given, OPT_TRACE) || (self->program && self->request->instrumented);

    /* One that has no value here is unset, so that none is inherited unrecorded. */
    const char *const values[VARIABLES] = {[ITERATIONS] = count,
                                           [WARMUP] =
                                               self->program ? given->given[OPT_WARMUP] : NULL,
                                           [RETAIN_TRACE] = wants_trace ? "1" : NULL,
                                           [TRACE_DIR] = given->given[OPT_TRACE_DIR],
                                           [POWER] = options_flag(given, OPT_POWER) ? "1" : NULL};

    GStrv environment = g_environ_unsetenv(g_get_environ(), LAUNCH_CONTEXT_VARIABLE);
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
        const char *name = scenario_variables()[i];
        environment = values[i] ? g_environ_setenv(environment, name, values[i], TRUE)
                                : g_environ_unsetenv(environment, name);
    }
    self->environment = environment;
    for (char **file = self->program ? self->program : self->files; *file; file++)
        prefer_sent_libraries(self, *file);
}
