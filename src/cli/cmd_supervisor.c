#include "base/error.h"
#include "cli/cli.h"
#include "gate/preflight.h"
#include "launch/state.h"
#include "launch/supervisor.h"

/* Adds what one command line would launch. Gives FALSE after saying why it cannot. */
static gboolean add_launches(json_t *launches, char **argv) {
    if (*argv && g_str_has_suffix(*argv, "boxgate"))
        argv++;
    if (!*argv || !g_strv_contains((const char *[]){"run", "diagnose", NULL}, *argv)) {
        cli_fail(EXIT_USAGE, "--print-config needs a `run` or `diagnose` command line after --");
        return FALSE;
    }

    const cli_command *command = cli_command_named(*argv);
    g_auto(command_request) request = {0};
    if (!cli_parse(command, argv, &request))
        return FALSE;

    g_autoptr(GError) error = NULL;
    g_autoptr(gate_plan) plan = command->plan(&request, &error);
    g_autoptr(json_t) pinned = plan ? gate_pin(plan, &error) : NULL;
    if (!pinned || !preflight_pin(plan, pinned, &error)) {
        cli_fail(EXIT_USAGE, "%s", error->message);
        return FALSE;
    }
    json_array_extend(launches, pinned);
    return TRUE;
}

/* `words` is one or more command lines, with -- between them. */
static int print_config(char *const *words, const char *state_dir) {
    g_autoptr(json_t) launches = json_array();
    do {
        g_autoptr(GPtrArray) line = g_ptr_array_new();
        for (; *words && !g_str_equal(*words, "--"); words++)
            g_ptr_array_add(line, *words);
        g_ptr_array_add(line, NULL);

        if (!add_launches(launches, (char **)line->pdata))
            return EXIT_USAGE;
    } while (*words++);

    g_autofree char *absolute = g_canonicalize_filename(state_dir, NULL);
    g_autoptr(json_t) config =
        json_pack("{s:o, s:O}", "state_dir", json_text(absolute), "launches", launches);
    json_print(config);
    return EXIT_PASSED;
}

static int serve(const char *config) {
    if (!config)
        return cli_fail(EXIT_USAGE,
                        "serve needs --config FILE; make one with --print-config -- run");

    g_autoptr(GError) error = NULL;
    g_autoptr(supervisor_scope) scope = scope_admit(config, &error);
    if (!scope || !supervisor_serve(scope, &error))
        return cli_fail(EXIT_USAGE, "%s", error->message);
    return EXIT_PASSED;
}

/* Only `state_dir` is read, so the config may be Neat's. */
static char *state_dir_in(const char *config, GError **error) {
    g_autoptr(json_t) document = json_file_read(config, error);
    if (!document)
        return NULL;
    if (!*json_text_at(document, "state_dir"))
        return FAIL_NULL(error, "%s has no \"state_dir\"; give --state-dir", config);

    g_autofree char *absolute = g_canonicalize_filename(config, NULL);
    g_autofree char *base = g_path_get_dirname(absolute);
    return g_canonicalize_filename(json_text_at(document, "state_dir"), base);
}

static char *find_state_dir(const char *config, const char *state_dir, GError **error) {
    if (state_dir)
        return g_strdup(state_dir);
    if (config)
        return state_dir_in(config, error);

    const char *socket_path = g_getenv(SUPERVISOR_SOCKET_VARIABLE);
    return socket_path ? scope_folder_of(socket_path)
                       : g_strdup(option_specs[OPT_STATE_DIR].fallback);
}

static int show_status(const scope_state *state, gboolean json) {
    if (json) {
        g_autoptr(json_t) document = scope_state_to_json(state);
        json_object_set_new(document, "alive", json_boolean(state->alive));
        json_print(document);
    } else {
        cli_print(CLI_PLAIN, "%s", scope_state_name(state));
        if (state->seal_reason)
            cli_print(CLI_PLAIN, ": %s", state->seal_reason);
        cli_print(CLI_PLAIN, "\n  the supervisor is %s", state->alive ? "running" : "not running");
        if (!state->is_neats)
            cli_print(CLI_PLAIN, "; %u runs; %s", state->runs,
                      state->unretired ? "a process has not retired" : "all has retired");
        cli_print(CLI_PLAIN, "\n");
    }
    return !state->seal_reason && (state->alive || state->shut_down) ? EXIT_PASSED : EXIT_FAILED;
}

static int shut_down(const char *socket_path) {
    g_autoptr(GError) error = NULL;
    if (!supervisor_shut_down(socket_path, &error))
        return cli_fail(EXIT_FAILED, "%s", error->message);
    return EXIT_PASSED;
}

/* The gate's socket, if it belongs to this folder: another supervisor must not be shut down. */
static const char *socket_of(const char *folder) {
    const char *socket_path = g_getenv(SUPERVISOR_SOCKET_VARIABLE);
    if (!socket_path)
        return NULL;

    g_autofree char *beside = scope_folder_of(socket_path);
    g_autofree char *first = realpath(beside, NULL);
    g_autofree char *second = realpath(folder, NULL);
    return g_strcmp0(first, second) == 0 ? socket_path : NULL;
}

static int act_on(const char *folder, gboolean shuts_down, gboolean json) {
    g_autoptr(GError) error = NULL;
    g_auto(scope_state) state = {0};
    if (!scope_state_read(&state, folder, &error)) {
        if (!g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_NOENT))
            return cli_fail(EXIT_USAGE, "%s", error->message);

        /* The gate would use this scope and fail, so that is no mistake in the command line. */
        return cli_fail(socket_of(folder) ? EXIT_FAILED : EXIT_USAGE,
                        "no supervisor has served from %s; give its --config or --state-dir, or "
                        "set " SUPERVISOR_SOCKET_VARIABLE,
                        folder);
    }
    if (!shuts_down)
        return show_status(&state, json);

    const char *socket_path = state.is_neats ? socket_of(folder) : state.socket_path;
    if (!socket_path)
        return cli_fail(EXIT_USAGE,
                        "Neat's supervisor does not say where it listens; "
                        "set " SUPERVISOR_SOCKET_VARIABLE " to its socket in %s",
                        folder);
    return shut_down(socket_path);
}

static int supervisor(const command_request *request) {
    const options *given = &request->given;
    const char *action = request->operands[0], *config = given->given[OPT_CONFIG];
    if (g_str_equal(action, "serve"))
        return options_flag(given, OPT_PRINT_CONFIG)
                   ? print_config(request->rest, options_text(given, OPT_STATE_DIR))
                   : serve(config);
    if (!g_str_equal(action, "status") && !g_str_equal(action, "shutdown"))
        return cli_fail(EXIT_USAGE, "supervisor takes serve, status or shutdown, not '%s'", action);

    g_autoptr(GError) error = NULL;
    g_autofree char *folder = find_state_dir(config, given->given[OPT_STATE_DIR], &error);
    if (error)
        return cli_fail(EXIT_USAGE, "%s", error->message);
    return act_on(folder, g_str_equal(action, "shutdown"), options_flag(given, OPT_JSON));
}

const cli_command cmd_supervisor = {
    .name = "supervisor",
    .job = JOB_MACHINE,
    .summary = "Let only approved tests run on a shared board",
    .details = "Takes the place of Neat's hardware supervisor. `serve` starts the launches that "
               "its config admits, and no others, and owns their processes. `status` says how that"
               " is going, and `shutdown` ends it.",
    .example = "boxgate supervisor serve --print-config -- run > scope.json "
               "&& boxgate supervisor serve --config scope.json",
    .groups = OF_SUPERVISOR | OPTIONS_JSON,
    .operands = {"serve|status|shutdown", 1, 1},
    .takes_command = TRUE,
    .main = supervisor,
};
