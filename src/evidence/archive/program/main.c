/* Usage: boxgate-unpack ARCHIVE...
 *
 * Unpacks the archives into the folders 0, 1, ... of a new temporary folder, prints that folder's
 * path, and closes stdout. It removes the folder when stdin ends, so nothing is left behind however
 * boxgate itself is ended. On failure it prints the cause instead, and exits 1. */
#include "base/error.h"
#include "base/files.h"
#include "evidence/archive/program/extract.h"

#include <locale.h>
#include <signal.h>
#include <stdio.h>

static gboolean extract_all(char **archives, const char *temporary, GError **error) {
    for (int i = 0; archives[i]; i++) {
        g_autofree char *folder = g_strdup_printf("%s/%d", temporary, i);
        if (!file_make_folder(folder, error))
            return FALSE;
        if (!extract(archives[i], folder, error))
            return FAIL_IN(error, archives[i]);
    }
    return TRUE;
}

int main(G_GNUC_UNUSED int argc, char **argv) {
    setlocale(LC_CTYPE, "C.UTF-8");
    /* These reach the whole process group, and this process has to outlive boxgate. */
    const int ignored[] = {SIGHUP, SIGINT, SIGPIPE, SIGTERM};
    for (size_t i = 0; i < G_N_ELEMENTS(ignored); i++)
        signal(ignored[i], SIG_IGN);

    g_autoptr(GError) error = NULL;
    g_autofree char *made = g_dir_make_tmp("boxgate-unpack-XXXXXX", &error);
    g_autofree char *temporary = made ? realpath(made, NULL) : NULL;
    gboolean unpacked = temporary && extract_all(argv + 1, temporary, &error);

    fputs(error ? error->message : temporary, stdout);
    fclose(stdout);
    while (unpacked && getchar() != EOF)
        continue;

    if (made)
        file_remove_tree(made);
    return !unpacked;
}
