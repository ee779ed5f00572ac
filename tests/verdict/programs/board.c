/* The two calls through which `devkit` touches a results folder, without the ssh between them:
 *   board_driver context RESULTS HOST
 *   board_driver import RESULTS FROM */
#include "evidence/ledger.h"
#include "gate/remote.h"

int main(int argc, char **argv) {
    if (argc != 4)
        return 2;

    if (g_str_equal(argv[1], "context")) {
        g_autofree char *context = gate_launch_context(argv[2], argv[3], &(options){0});
        return puts(context) < 0;
    }

    g_autoptr(GError) error = NULL;
    if (ledger_import(argv[2], argv[3], &error))
        return 0;
    fprintf(stderr, "%s\n", error->message);
    return 1;
}
