#include "devkit/devkit.h"

static gboolean fetch_run(connection *board, const char *run, const char *results_dir,
                          retrieved *total, GError **error) {
    const char *const words[] = {run, NULL};
    if (!connection_ask(board, REQUEST_CLAIM, words, error) ||
        !retrieve_results(board, run, results_dir, total, error))
        return FALSE;

    /* On a read-only board this fails, and a later fetch finds that the run is here already. */
    connection_ask(board, REQUEST_REMOVE, words, NULL);
    return TRUE;
}

gboolean devkit_fetch(const board_settings *settings, const char *results_dir, retrieved *total,
                      GError **error) {
    g_autoptr(session) open = session_open(settings, error);
    if (!open || !session_start(open, NULL, error))
        return FALSE;

    g_auto(GStrv) names = session_list_runs(open, error);
    if (!names)
        return FALSE;

    g_autoptr(GString) left = g_string_new("");
    for (char **name = names; *name; name++) {
        g_autofree char *run = g_build_filename("runs", *name, NULL);
        g_autoptr(GError) cause = NULL;
        if (fetch_run(open->board, run, results_dir, total, &cause))
            continue;

        if (cause->domain == DEVKIT_ERROR && cause->code != DEVKIT_REFUSED) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return FALSE;
        }
        g_string_append_printf(left, "\n  %s/%s: %s", open->root, run, cause->message);
    }
    return left->len == 0 || FAIL(error, "these runs stay on the board:%s", left->str);
}
