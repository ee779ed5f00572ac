#include "cli/plans.h"
#include "launch/scope.h"
#include "launch/supervisor.h"

extern const cli_command cmd_supervisor;

/* `words` is one or more command lines, with -- between them. */
static int print_config(char **words, const char *state_dir) {
    g_autoptr(json_t) launches = json_array();
    for (char **next = words; next; words = next) {
        guint length = 0;
        while (words[length] && !g_str_equal(words[length], "--"))
            length++;
        next = words[length] ? words + length + 1 : NULL;
        g_autofree char **line = g_memdup2(words, (length + 1) * sizeof *words);
        line[length] = NULL;
        char **argv = line + (length > 0 && g_str_has_suffix(line[0], "boxgate"));
        if (!*argv || !g_strv_contains((const char *[]){"run", "diagnose", NULL}, *argv))
            return cli_fail(EXIT_USAGE,
                            "--print-config needs a `run` or `diagnose` command line after --");
        g_auto(gate_request) request = {0};
        g_autoptr(GError) error = NULL;
        if (!(g_str_equal(argv[0], "run") ? plan_run : plan_diagnose)(&request, argv))
            return EXIT_USAGE;
        g_autoptr(json_t) pinned = gate_pin(request.plan, &error);
        if (!pinned)
            return cli_fail(EXIT_USAGE, "%s", error->message);
        json_array_extend(launches, pinned);
    }
    g_autofree char *absolute =
        g_canonicalize_filename(state_dir ? state_dir : "boxgate-supervisor", NULL);
    g_autoptr(json_t) config =
        json_pack("{s:o, s:O}", "state_dir", json_text(absolute), "launches", launches);
    json_print(config);
    return EXIT_PASSED;
}

static int serve(const char *config) {
    g_autoptr(GError) error = NULL;
    if (!config)
        return cli_fail(EXIT_USAGE,
                        "serve needs --config FILE; make one with --print-config -- run");
    g_autoptr(json_t) scope = scope_admit(config, &error);
    return scope && supervisor_serve(scope, &error) ? EXIT_PASSED
                                                    : cli_fail(EXIT_USAGE, "%s", error->message);
}

/* From the config file, or else the folder of the socket that the gate would use. */
static char *find_state_dir(const char *config, const char *state_dir) {
    const char *socket_path = g_getenv(SUPERVISOR_SOCKET_VARIABLE);
    g_autoptr(json_t) scope = config && !state_dir ? json_file_read(config, NULL) : NULL;
    g_autofree char *absolute = g_canonicalize_filename(config ? config : ".", NULL),
                    *base = g_path_get_dirname(absolute);
    if (scope)
        return g_canonicalize_filename(json_text_at(scope, "state_dir"), base);
    return state_dir     ? g_strdup(state_dir)
           : socket_path ? g_path_get_dirname(socket_path)
                         : g_strdup("boxgate-supervisor");
}

static int show_status(const json_t *state, gboolean json) {
    gboolean alive = json_is_true(json_at(state, "alive")),
             sealed = json_is_object(json_at(state, "fail_stop"));
    if (json)
        json_print(state);
    else
        cli_print(CLI_PLAIN, "%s%s%s\n  the supervisor is %s; %.0f runs; %s\n",
                  json_text_at(state, "state"), sealed ? ": " : "",
                  json_text_at(state, "fail_stop.reason"), alive ? "running" : "not running",
                  json_number_at(state, "runs"),
                  json_is_true(json_at(state, "unretired")) ? "a process has not retired"
                                                            : "all has retired");
    return !sealed && (alive || g_str_equal(json_text_at(state, "state"), "shut_down"))
               ? EXIT_PASSED
               : EXIT_FAILED;
}

static int supervisor(char **argv) {
    gboolean json = FALSE, print = FALSE;
    g_autofree char *config = NULL, *state_dir = NULL;
    const GOptionEntry flags[] = {
        {"config", 0, 0, G_OPTION_ARG_FILENAME, &config, "The scope to admit", "FILE"},
        {"print-config", 0, 0, G_OPTION_ARG_NONE, &print,
         "Print the config that admits each command line after a --", NULL},
        {"state-dir", 0, 0, G_OPTION_ARG_FILENAME, &state_dir,
         "The scope's folder (default: boxgate-supervisor)", "DIR"},
        CLI_JSON_FLAG(&json),
        G_OPTION_ENTRY_NULL};
    char **rest = cli_split(argv);
    g_auto(GStrv) operands = cli_parse(&cmd_supervisor, argv, flags, 0, NULL, 1, 1);
    if (!operands)
        return EXIT_USAGE;
    if (g_str_equal(operands[0], "serve"))
        return print ? print_config(rest, state_dir) : serve(config);
    if (!g_str_equal(operands[0], "status") && !g_str_equal(operands[0], "shutdown"))
        return cli_fail(EXIT_USAGE, "supervisor takes serve, status or shutdown, not '%s'",
                        operands[0]);
    g_autoptr(GError) error = NULL;
    g_autofree char *folder = find_state_dir(config, state_dir);
    g_autoptr(json_t) state = supervisor_status(folder, &error);
    if (!state)
        return cli_fail(EXIT_USAGE, "%s; give the scope's --config or --state-dir", error->message);
    if (g_str_equal(operands[0], "status"))
        return show_status(state, json);
    return supervisor_shut_down(json_text_at(state, "socket"), &error)
               ? EXIT_PASSED
               : cli_fail(EXIT_FAILED, "%s", error->message);
}

const cli_command cmd_supervisor = {"supervisor", "serve|status|shutdown",
                                    "Own hardware-test processes in an admitted scope",
                                    "boxgate supervisor serve --print-config -- run > scope.json "
                                    "&& boxgate supervisor serve --config scope.json",
                                    supervisor};
