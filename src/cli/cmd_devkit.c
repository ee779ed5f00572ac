#include "base/shell.h"
#include "cli/show.h"
#include "devkit/devkit.h"
#include "evidence/folder.h"

/* Neat's SDK describes one board, so its user and port are not applied to another. */
static board_address address_of(const command_request *request) {
    const char *sdk_host = g_getenv("DEVKIT_SYNC_DEVKIT_IP");
    const char *host = request->operands[0], *at = host ? strrchr(host, '@') : NULL;
    gboolean is_sdk_board = !host || !sdk_host || g_str_equal(at ? at + 1 : host, sdk_host);

    return (board_address){.host = host ? host : sdk_host,
                           .user = is_sdk_board && !at ? g_getenv("DEVKIT_SYNC_DEVKIT_USER") : NULL,
                           .port = is_sdk_board ? g_getenv("DEVKIT_SYNC_DEVKIT_PORT") : NULL,
                           .config = request->given.given[OPT_SSH_CONFIG],
                           .timeout_s = (int)options_integer(&request->given, OPT_TIMEOUT)};
}

/* The words that any advised command needs in order to get to the same place; NULL if none. */
static GStrv options_to_reach_board(const command_request *request) {
    static const option_id passed_on[] = {OPT_SSH_CONFIG, OPT_REMOTE_DIR, OPT_BUNDLE, OPT_TIMEOUT};
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (size_t i = 0; i < G_N_ELEMENTS(passed_on); i++) {
        const char *value = request->typed.given[passed_on[i]];
        g_autofree char *flag = g_strconcat("--", option_specs[passed_on[i]].flag, NULL);
        if (value)
            g_strv_builder_add_many(builder, flag, value, NULL);
    }

    g_auto(GStrv) words = g_strv_builder_end(builder);
    return *words ? g_steal_pointer(&words) : NULL;
}

/* The command that fetches from the same place, into the same folder. */
static char *fetch_command(const command_request *request, const char *results_dir) {
    GString *line = g_string_new("boxgate devkit");
    if (request->operands[0])
        shell_append(line, request->operands[0]);

    g_auto(GStrv) words = options_to_reach_board(request);
    for (char **word = words; word && *word; word++)
        shell_append(line, *word);
    if (results_dir) {
        shell_append(line, "--results-dir");
        shell_append(line, results_dir);
    }
    return g_string_free(g_string_append(line, " --fetch"), FALSE);
}

static int exit_status_of(const GError *error) {
    if (error->domain != DEVKIT_ERROR)
        return EXIT_FAILED;

    switch (error->code) {
    case DEVKIT_UNREACHABLE:
    case DEVKIT_LOST:
        return EXIT_UNREACHABLE;
    case DEVKIT_NO_INPUT:
    case DEVKIT_NO_BUNDLE:
    case DEVKIT_UNFIT:
        return EXIT_USAGE;
    default:
        return EXIT_FAILED;
    }
}

/* The verdict is the folder's: what was fetched may be older than what was here. */
static int fetch(const char *results_dir, const board_settings *settings) {
    g_autoptr(GError) error = NULL;
    g_auto(retrieved) total = {0};
    gboolean complete = devkit_fetch(settings, results_dir, &total, &error);
    if (complete && total.runs == 0)
        return cli_fail(EXIT_USAGE, "%s has no runs of yours to fetch", settings->address.host);

    g_autoptr(results_folder) folder = results_folder_skim(results_dir, results_dir, NULL);
    status verdict = complete && folder ? folder->status : STATUS_FAIL;
    if (total.runs > 0) {
        cli_print(CLI_PLAIN, "%s: fetched and verified %u run%s into %s\n", status_name(verdict),
                  total.runs, total.runs == 1 ? "" : "s", results_dir);
        show_what_stands(results_dir, NULL);
    }

    if (!complete)
        return cli_fail(exit_status_of(error), "%s", error->message);
    return cli_exit_status(verdict, FALSE);
}

static void show_evidence(const command_request *request, const remote_command *command,
                          const launch_report *report) {
    if (report->evidence.runs > 0) {
        cli_fail(0, "the evidence is verified, and saved in %s", command->results_dir);
        if (!(command->needs & NEEDS_INSTRUMENTS)) {
            show_what_stands(command->results_dir, report->evidence.results);
            show_in_job_summary(report->evidence.results);
        }
    }

    g_autofree char *remedy = fetch_command(request, command->results_dir);
    if (report->left_evidence)
        cli_fail(0, "any evidence is still on the board. Get it with:\n  %s", remedy);
    if (report->other_runs > 0)
        cli_fail(0, "the board has %u other run%s of yours. Fetch what has finished with:\n  %s",
                 report->other_runs, report->other_runs == 1 ? "" : "s", remedy);
}

/* The options as they are here: the command's own are meant for the board, where --repo-root is. */
static options options_here(const remote_command *command) {
    options here = {0};
    options_set(&here, OPT_RESULTS_DIR, command->results_dir, NULL, NULL);
    for (guint i = 0; i < command->local->len; i++) {
        const named_path *path = &g_array_index(command->local, named_path, i);
        if (path->option < OPT_COUNT)
            options_set(&here, path->option, path->typed, NULL, NULL);
    }
    options_inherit(&here, &command->request->given);

    /* Only the board can tell whether its working folder is a checkout. */
    if (profile_lacks_root(&here))
        options_set(&here, OPT_REPO_ROOT, ".", NULL, NULL);
    return here;
}

/* Gives `planned`, unless it could not tell the scenarios and the results folder can. */
static gate_plan *or_else_from_results(gate_plan *planned, const command_request *request,
                                       gboolean judges, const launch_target *target) {
    char *chosen[] = {request->given.given[OPT_SCENARIO], NULL};
    char *const *names = judges ? chosen : request->operands;
    const scenario *first =
        planned && planned->scenarios->len ? planned->scenarios->pdata[0] : NULL;
    if (planned && (*names || !first || first->profile.id))
        return planned;

    gate_plan *known = remote_plan_from_results(&request->given, names,
                                                judges ? request->operands[0] : NULL, target);
    if (known && planned)
        gate_plan_free(planned);
    return known ? known : planned;
}

/* The command is planned here as it will be there, so wrong usage is found before anything is
 * recorded. But only the board can judge a command that names paths of its own. */
static gboolean plan_launch(remote_run *run, const cli_command *kind, const remote_command *command,
                            const launch_target *target, GError **error) {
    if (!command->results_dir) {
        *run = remote_run_of(NULL, &(options){0}, target);
        return TRUE;
    }

    g_auto(options) here = options_here(command);
    const command_request request = {.given = here, .operands = command->request->operands};

    /* With --from, the failure that is to be repeated is in the folder already. */
    g_autoptr(gate_plan) expected = NULL;
    if (!here.given[OPT_FROM]) {
        expected = kind->plan(&request, command->has_its_own ? NULL : error);
        if (!expected && !command->has_its_own)
            return FALSE;
    }
    if (command->has_its_own && !(command->needs & NEEDS_INSTRUMENTS))
        expected = or_else_from_results(expected, &request, (kind->groups & OF_JUDGE) != 0, target);
    if (options_flag(&here, OPT_FAILFAST_ONLY))
        g_clear_pointer(&expected, gate_plan_free);
    *run = remote_run_of(g_steal_pointer(&expected), &here, target);
    return TRUE;
}

static int launch(const command_request *request, const board_settings *settings,
                  const cli_command *kind, const remote_command *command) {
    g_autoptr(GError) error = NULL;
    g_auto(remote_run) run = {0};
    g_auto(GStrv) words = options_to_reach_board(request);
    const launch_target target = {settings->address.host, settings->address.port, words};
    if (!plan_launch(&run, kind, command, &target, &error))
        return cli_fail(EXIT_USAGE, "%s", error->message);

    g_auto(launch_report) report = {0};
    const gboolean succeeded = devkit_launch(settings, command, &run, &report, &error);
    const int code = succeeded ? report.exit_status : exit_status_of(error);
    if (!succeeded)
        cli_fail(code, "%s", error->message);

    g_autoptr(GError) unrecorded = NULL;
    const gboolean lacks_verdict = !succeeded && report.evidence.runs == 0 &&
                                   !g_error_matches(error, DEVKIT_ERROR, DEVKIT_NO_BUNDLE);
    if (!remote_run_end(&run, lacks_verdict ? error->message : NULL, &unrecorded))
        return cli_fail(code ? code : EXIT_FAILED,
                        "the end of the launch could not be recorded: %s", unrecorded->message);

    show_evidence(request, command, &report);
    return code;
}

static int refuse_command(const char *name) {
    g_autoptr(GString) names = g_string_new("");
    for (const cli_command *const *command = cli_commands; *command; command++)
        if ((*command)->on_board)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", (*command)->name);
    return cli_fail(EXIT_USAGE, "devkit does not run '%s'; it runs %s", name, names->str);
}

/* The options that devkit shares with the command apply where the command gives none. */
static void pass_on(const command_request *from, const cli_command *kind, command_request *to) {
    for (option_id id = 0; id < OPT_COUNT; id++) {
        if ((option_specs[id].group & kind->groups) && !to->typed.given[id] &&
            from->typed.given[id]) {
            to->typed.given[id] = g_strdup(from->typed.given[id]);
            to->given.given[id] = g_strdup(from->given.given[id]);
        }
    }
}

static int run_command(const command_request *request, const board_settings *settings) {
    const cli_command *kind = cli_command_named(request->rest[0]);
    if (!kind || !kind->on_board)
        return refuse_command(request->rest[0]);

    g_auto(command_request) inner = {0};
    if (!cli_parse(kind, request->rest, &inner))
        return EXIT_USAGE;
    pass_on(request, kind, &inner);

    g_autoptr(GError) error = NULL;
    g_autoptr(remote_command) command = remote_command_new(&inner, kind->on_board, &error);
    if (!command)
        return cli_fail(EXIT_USAGE, "%s", error->message);
    return launch(request, settings, kind, command);
}

static gboolean check_usage(const command_request *request, GError **error) {
    const char *host = address_of(request).host;
    return (host && *host && options_flag(&request->given, OPT_FETCH) == !*request->rest) ||
           FAIL(error, "devkit needs a host (or DEVKIT_SYNC_DEVKIT_IP), and either --fetch or a "
                       "command after --");
}

static int devkit(const command_request *request) {
    const options *given = &request->given;
    const board_settings settings = {
        .address = address_of(request),
        .bundle = given->given[OPT_BUNDLE],
        .remote_dir = options_text(given, OPT_REMOTE_DIR),
        .cache_bytes = (guint64)options_integer(given, OPT_CACHE_SIZE) << 20,
    };
    if (options_flag(given, OPT_FETCH))
        return fetch(options_text(&request->typed, OPT_RESULTS_DIR), &settings);
    return run_command(request, &settings);
}

const cli_command cmd_devkit = {
    .name = "devkit",
    .job = JOB_MACHINE,
    .summary = "Run a command on a board, and bring the evidence back",
    .details = "Sends boxgate, and the files that COMMAND names, over ssh. Nothing needs to be "
               "installed on the board. If the connection is lost, --fetch gets what was left "
               "there.",
    .example = "boxgate devkit root@devkit -- run --trace",
    .groups = OF_DEVKIT,
    .operands = {"[USER@]HOST -- COMMAND [ARGUMENT...]", 0, 1},
    .takes_command = TRUE,
    .check = check_usage,
    .main = devkit,
};
