#include "base/shell.h"
#include "cli/show.h"
#include "devkit/devkit.h"
#include "devkit/no_verdict.h"
#include "evidence/folder.h"

extern const cli_command cmd_devkit;

#define DEFAULT_REMOTE_DIR ".cache/boxgate"
#define DEFAULT_TIMEOUT_S 30
#define DEFAULT_CACHE_MIB 256

typedef struct {
    char *bundle, *ssh_config, *remote_dir, *results_dir, *machine;
    gboolean fetch;
    int timeout_s, cache_mib;
    GStrv hosts; /* one or none */
} devkit_flags;

static void devkit_flags_clear(devkit_flags *self) {
    g_free(self->bundle);
    g_free(self->ssh_config);
    g_free(self->remote_dir);
    g_free(self->results_dir);
    g_free(self->machine);
    g_strfreev(self->hosts);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(devkit_flags, devkit_flags_clear)

static gboolean parse_flags(devkit_flags *self, char **argv) {
    const GOptionEntry entries[] = {
        {"bundle", 0, 0, G_OPTION_ARG_FILENAME, &self->bundle,
         "The bundle to send (default: the one for the board's architecture)", "DIR"},
        {"ssh-config", 0, 0, G_OPTION_ARG_FILENAME, &self->ssh_config,
         "In place of your own ssh config", "FILE"},
        {"remote-dir", 0, 0, G_OPTION_ARG_FILENAME, &self->remote_dir,
         "boxgate's folder on the board (default: " DEFAULT_REMOTE_DIR ")", "DIR"},
        {"fetch", 0, 0, G_OPTION_ARG_NONE, &self->fetch,
         "Only bring back evidence that was left on the board", NULL},
        {"results-dir", 0, 0, G_OPTION_ARG_FILENAME, &self->results_dir,
         "Where the evidence goes here (default: boxgate-results)", "DIR"},
        {"machine", 0, 0, G_OPTION_ARG_FILENAME, &self->machine,
         "The board's name in the results (default: HOST)", "NAME"},
        {"timeout", 0, 0, G_OPTION_ARG_INT, &self->timeout_s,
         "The silence after which the connection is lost (default: " G_STRINGIFY(
             DEFAULT_TIMEOUT_S) ")",
         "SECONDS"},
        {"cache-size", 0, 0, G_OPTION_ARG_INT, &self->cache_mib,
         "The limit of the board's cache of sent files (default: " G_STRINGIFY(
             DEFAULT_CACHE_MIB) ")",
         "MIB"},
        G_OPTION_ENTRY_NULL};
    self->hosts = cli_parse(&cmd_devkit, argv, entries, 0, NULL, 0, 1);
    return self->hosts != NULL;
}

/* Neat's SDK describes one board, so its user and port are not applied to another. */
static board_address address_of(const devkit_flags *flags) {
    const char *sdk_host = g_getenv("DEVKIT_SYNC_DEVKIT_IP");
    const char *host = flags->hosts[0], *at = host ? strrchr(host, '@') : NULL;
    gboolean is_sdk_board = !host || !sdk_host || g_str_equal(at ? at + 1 : host, sdk_host);

    return (board_address){.host = host ? host : sdk_host,
                           .user = is_sdk_board && !at ? g_getenv("DEVKIT_SYNC_DEVKIT_USER") : NULL,
                           .port = is_sdk_board ? g_getenv("DEVKIT_SYNC_DEVKIT_PORT") : NULL,
                           .config = flags->ssh_config,
                           .timeout_s = flags->timeout_s};
}

/* The command that fetches from the same place, into the same folder. */
static char *fetch_command(const devkit_flags *flags, const char *results_dir) {
    GString *line = g_string_new("boxgate devkit");
    if (flags->hosts[0])
        shell_append(line, flags->hosts[0]);

    const char *const passed_on[][2] = {{"--ssh-config", flags->ssh_config},
                                        {"--remote-dir", flags->remote_dir},
                                        {"--bundle", flags->bundle},
                                        {"--results-dir", results_dir}};
    for (size_t i = 0; i < G_N_ELEMENTS(passed_on); i++) {
        if (passed_on[i][1]) {
            shell_append(line, passed_on[i][0]);
            shell_append(line, passed_on[i][1]);
        }
    }
    if (flags->timeout_s > DEFAULT_TIMEOUT_S)
        g_string_append_printf(line, " --timeout %d", flags->timeout_s);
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
static int fetch(const devkit_flags *flags, const board_settings *settings) {
    const char *results_dir =
        flags->results_dir ? flags->results_dir : option_specs[OPT_RESULTS_DIR].fallback;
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

static void show_evidence(const devkit_flags *flags, const remote_command *command,
                          const launch_report *report) {
    if (report->evidence.runs > 0) {
        cli_fail(0, "the evidence is verified, and in %s", command->results_dir);
        if (!g_str_equal(command->kind->name, "diagnose"))
            show_what_stands(command->results_dir, report->evidence.results);
    }

    g_autofree char *remedy = fetch_command(flags, command->results_dir);
    if (report->left_evidence)
        cli_fail(0, "any evidence is still on the board. Get it with:\n  %s", remedy);
    if (report->other_runs > 0)
        cli_fail(0, "the board has %u other run%s of yours. Once finished, get that with:\n  %s",
                 report->other_runs, report->other_runs == 1 ? "" : "s", remedy);
}

static int launch(const devkit_flags *flags, const board_settings *settings, char **words) {
    g_autoptr(GError) error = NULL;
    g_autoptr(remote_command) command =
        remote_command_new(words, flags->results_dir, flags->machine, &error);
    if (!command)
        return cli_fail(EXIT_USAGE, "%s", error->message);

    const char *host = settings->address.host;
    g_auto(no_verdict_watch) watch = no_verdict_watch_start(host, command);
    g_auto(launch_report) report = {0};
    gboolean succeeded = devkit_launch(settings, command, &report, &error);
    int code = succeeded ? report.exit_status : exit_status_of(error);
    if (!succeeded)
        cli_fail(code, "%s", error->message);

    g_autoptr(GError) unrecorded = NULL;
    gboolean lacks_verdict = !succeeded && report.evidence.runs == 0 &&
                             !g_error_matches(error, DEVKIT_ERROR, DEVKIT_NO_BUNDLE);
    if (lacks_verdict && !no_verdict_record(host, command, error->message, &unrecorded))
        cli_fail(0, "this failure could not be recorded: %s", unrecorded->message);
    no_verdict_watch_clear(&watch);

    show_evidence(flags, command, &report);
    return code;
}

static int devkit(char **argv) {
    char **words = cli_split(argv);
    g_auto(devkit_flags) flags = {.timeout_s = DEFAULT_TIMEOUT_S, .cache_mib = DEFAULT_CACHE_MIB};
    if (!parse_flags(&flags, argv))
        return EXIT_USAGE;
    if (flags.timeout_s < 1 || flags.timeout_s > 86400 || flags.cache_mib < 0)
        return cli_fail(EXIT_USAGE, "--timeout is from 1 to 86400, and --cache-size is 0 or more");

    board_settings settings = {
        .address = address_of(&flags),
        .bundle = flags.bundle,
        .remote_dir = flags.remote_dir ? flags.remote_dir : DEFAULT_REMOTE_DIR,
        .cache_bytes = (guint64)flags.cache_mib << 20,
    };
    const char *host = settings.address.host;
    if (!host || !*host || flags.fetch == (*words != NULL))
        return cli_fail(EXIT_USAGE, "devkit needs a host (or DEVKIT_SYNC_DEVKIT_IP), and either "
                                    "--fetch or a command after --\nTry: boxgate devkit --help");

    return flags.fetch ? fetch(&flags, &settings) : launch(&flags, &settings, words);
}

const cli_command cmd_devkit = {"devkit", "[USER@]HOST -- COMMAND [ARGUMENT...]",
                                "Run a command on a board, and bring the evidence back",
                                "boxgate devkit root@devkit -- run --trace", devkit};
