#include "devkit/retrieve.h"

#include "base/error.h"
#include "base/files.h"
#include "devkit/transfer.h"
#include "evidence/archive.h"
#include "evidence/ledger.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

/* Inside the target, so that what arrives can be renamed into place. */
static char *make_staging(const char *target, GError **error) {
    g_autofree char *staging = g_build_filename(target, ".incoming-XXXXXX", NULL);
    return file_make_folder(target, error) && (g_mkdtemp(staging) || FAIL_ERRNO(error, target))
               ? g_steal_pointer(&staging)
               : NULL;
}

static gboolean verify_and_import(const char *staging, const char *run, const char *results_dir,
                                  retrieved *total, GError **error) {
    g_autoptr(archive) copy = archive_open(staging, error);
    if (!copy)
        return FALSE;
    if (copy->problems->len > 0)
        return FAIL(error, "the copy of the board's %s does not verify, so that stays there: %s",
                    run, (char *)copy->problems->pdata[0]);
    total->runs++;
    total->worst = MAX(total->worst, copy->status);
    /* Launches to several boards may share one results folder. */
    int folder = open(results_dir, O_RDONLY | O_CLOEXEC);
    gboolean imported = (folder >= 0 || FAIL_ERRNO(error, results_dir)) &&
                        (flock(folder, LOCK_EX), ledger_import(results_dir, staging, error)) &&
                        (syncfs(folder) == 0 || FAIL_ERRNO(error, results_dir));
    if (folder >= 0)
        close(folder);
    return imported;
}

gboolean retrieve_results(board_link *link, const char *run, const char *results_dir,
                          retrieved *total, GError **error) {
    const char *arguments[] = {run, NULL};
    int recorded = link_run(link, "ls \"$1\"/results/" RUNS_FOLDER "/*.json > /dev/null 2>&1",
                            arguments, NULL);
    if (recorded == 0) {
        g_autofree char *staging = make_staging(results_dir, error),
                        *folder = g_build_filename(run, "results", NULL);
        gboolean copied = staging &&
                          tree_fetch(link, folder, (const char *[]){".", NULL}, staging, error) &&
                          verify_and_import(staging, run, results_dir, total, error);
        if (staging)
            file_remove_tree(staging);
        if (!copied)
            return FALSE;
    }
    /* If only this step is lost, a later fetch finds the run here already. */
    link_run(link, "rm -rf \"$1\"", arguments, NULL);
    return recorded >= 0 || FAIL(error, "the results could not be fetched");
}

gboolean retrieve_profile(board_link *link, const char *tree, const errand *task, GError **error) {
    g_auto(GStrv) names = author_files(task->scenario_id);
    g_autofree char *scenarios = g_build_filename(task->profile_dir, "scenarios", NULL),
                    *folder = g_strconcat(tree, task->profile_dir, NULL);
    g_autofree char *staging =
        file_make_folder(scenarios, error) ? make_staging(task->profile_dir, error) : NULL;
    gboolean copied = staging && tree_fetch(link, folder, (const char **)names, staging, error);
    for (char **name = names; copied && *name; name++) {
        g_autofree char *from = g_build_filename(staging, *name, NULL),
                        *to = g_build_filename(task->profile_dir, *name, NULL);
        copied = (!task->force && g_file_test(to, G_FILE_TEST_EXISTS)) || rename(from, to) == 0 ||
                 FAIL_ERRNO(error, to);
    }
    if (staging)
        file_remove_tree(staging);
    return copied;
}
