/* The two calls through which `devkit` touches a results folder, without the ssh between them:
 *   board_driver context RESULTS HOST
 *   board_driver import RESULTS FROM */
#include "evidence/ledger.h"
#include "gate/remote.h"

int main(int argc, char **argv) {
    if (argc != 4)
        return 2;

    if (g_str_equal(argv[1], "context")) {
        const options given = {.given[OPT_RESULTS_DIR] = argv[2]};
        g_auto(remote_run) run = remote_run_of(NULL, &given, &(launch_target){.host = argv[3]});
        remote_run_begin(&run, NULL);
        g_autofree char *context = launch_context_format(&run.context);
        return puts(context) < 0;
    }

    g_autoptr(GError) error = NULL;
    if (ledger_import(argv[2], argv[3], &error))
        return 0;
    fprintf(stderr, "%s\n", error->message);
    return 1;
}
