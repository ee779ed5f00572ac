#include "cli/cli.h"
#include "devkit/devkit.h"
#include "launch/interrupt.h"

extern const cli_command cmd_devkit;

/* Neat's SDK describes one board, so its user and port are not applied to another. */
static board_address address_of(const char *host, const char *ssh_config) {
    const char *sdk_host = g_getenv("DEVKIT_SYNC_DEVKIT_IP"),
               *at = host ? strrchr(host, '@') : NULL;
    gboolean is_sdk_board = !host || !sdk_host || g_str_equal(at ? at + 1 : host, sdk_host);
    return (board_address){host ? host : sdk_host,
                           is_sdk_board && !at ? g_getenv("DEVKIT_SYNC_DEVKIT_USER") : NULL,
                           is_sdk_board ? g_getenv("DEVKIT_SYNC_DEVKIT_PORT") : NULL, ssh_config};
}

static int explain(const board *target, const char *host, const GError *error, int otherwise) {
    if (interrupt_pending())
        return cli_fail(EXIT_FAILED, "interrupted by %s", interrupt_pending());
    if (target->link && target->link->lost)
        return cli_fail(EXIT_UNREACHABLE,
                        "the connection to %s was lost, so there is no verdict. Any evidence is "
                        "still on the board:\n"
                        "  boxgate devkit %s --fetch",
                        host, host);
    return cli_fail(target->link ? otherwise : EXIT_UNREACHABLE, "%s", error->message);
}

static int fetch(const board *target, const char *host, const char *results_dir) {
    g_autoptr(GError) error = NULL;
    retrieved total = {0};
    if (!board_fetch(target, results_dir, &total, &error))
        return explain(target, host, error, EXIT_FAILED);
    if (total.runs == 0)
        return cli_fail(EXIT_USAGE, "%s has no finished runs of yours to fetch", host);
    cli_print(CLI_PLAIN, "%s: fetched and verified %u run%s into %s\n", status_name(total.worst),
              total.runs, total.runs == 1 ? "" : "s", results_dir);
    return cli_exit_status(total.worst, FALSE);
}

static int launch(const board *target, const char *host, const char *chosen, errand *task) {
    g_autoptr(GError) error = NULL;
    g_autofree char *bundle = board_choose_bundle(target, chosen, task, &error);
    int code = EXIT_FAILED;
    return bundle && board_run(target, bundle, task, &code, &error)
               ? code
               : explain(target, host, error, bundle ? EXIT_FAILED : EXIT_USAGE);
}

static int devkit(char **argv) {
    gboolean fetching = FALSE;
    g_autofree char *bundle = NULL, *ssh_config = NULL, *remote_dir = NULL, *results_dir = NULL;
    const GOptionEntry flags[] = {
        {"bundle", 0, 0, G_OPTION_ARG_FILENAME, &bundle,
         "The bundle to send (default: the one for the board's architecture)", "DIR"},
        {"ssh-config", 0, 0, G_OPTION_ARG_FILENAME, &ssh_config, "In place of your own ssh config",
         "FILE"},
        {"remote-dir", 0, 0, G_OPTION_ARG_FILENAME, &remote_dir,
         "boxgate's folder on the board (default: .cache/boxgate)", "DIR"},
        {"fetch", 0, 0, G_OPTION_ARG_NONE, &fetching,
         "Only bring back evidence that was left on the board", NULL},
        {"results-dir", 0, 0, G_OPTION_ARG_FILENAME, &results_dir,
         "Where the evidence goes here (default: boxgate-results)", "DIR"},
        G_OPTION_ENTRY_NULL};
    char **words = cli_split(argv);
    g_auto(GStrv) hosts = cli_parse(&cmd_devkit, argv, flags, 0, NULL, 0, 1);
    if (!hosts)
        return EXIT_USAGE;
    board_address address = address_of(hosts[0], ssh_config);
    if (!address.host || !*address.host || fetching == (*words != NULL))
        return cli_fail(EXIT_USAGE, "devkit needs a host (or DEVKIT_SYNC_DEVKIT_IP), and either "
                                    "--fetch or a command after --\nTry: boxgate devkit --help");
    g_autoptr(GError) error = NULL;
    g_autoptr(errand) task = fetching ? NULL : errand_new(words, results_dir, &error);
    if (error)
        return cli_fail(EXIT_USAGE, "%s", error->message);
    g_auto(board) target = {0};
    if (!board_connect(&target, &address, remote_dir ? remote_dir : ".cache/boxgate", &error))
        return explain(&target, address.host, error, EXIT_FAILED);
    return fetching ? fetch(&target, address.host,
                            results_dir ? results_dir : option_specs[OPT_RESULTS_DIR].fallback)
                    : launch(&target, address.host, bundle, task);
}

const cli_command cmd_devkit = {"devkit", "[USER@]HOST -- COMMAND [ARGUMENT...]",
                                "Run a command on a board, and bring the evidence back",
                                "boxgate devkit root@devkit -- run --trace", devkit};
