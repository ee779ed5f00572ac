#include "devkit/retrieve.h"

#include "base/files.h"
#include "devkit/command.h"
#include "evidence/folder.h"
#include "evidence/ledger.h"

#include <stdio.h>

/* Copying one REQUEST_FETCH from `remote` to `local`. */
typedef struct {
    const char *remote, *local;
    FILE *file; /* the one that is arriving */
    char *path; /* its path here */
} download;

/* A reply must not make the launcher write outside the folder that it asked for. */
static char *local_path(const download *self, const char *path, GError **error) {
    g_autofree char *closed = g_strconcat(path, "/", NULL);
    g_autofree char *prefix = g_strconcat(self->remote, "/", NULL);
    if (!g_str_has_prefix(closed, prefix) || strstr(closed + strlen(self->remote), "/../"))
        return FAIL_NULL(error, "the board sent %s, which was not asked for", path);
    return g_strconcat(self->local, path + strlen(self->remote), NULL);
}

static gboolean finish_file(download *self, GError **error) {
    FILE *file = g_steal_pointer(&self->file);
    return !file || fclose(file) == 0 || FAIL_ERRNO(error, self->path);
}

static gboolean store_reply(download *self, const message *reply, GError **error) {
    if (reply->type == MESSAGE_DATA && self->file)
        return fwrite(reply->data, 1, reply->size, self->file) == reply->size ||
               FAIL_ERRNO(error, self->path);

    if (!finish_file(self, error))
        return FALSE;
    if (reply->type == REPLY_DONE)
        return TRUE;

    g_free(self->path);
    self->path = local_path(self, reply->data, error);
    if (!self->path)
        return FALSE;
    if (reply->type == REPLY_FOLDER)
        return file_make_folder(self->path, error);

    self->file = fopen(self->path, "we");
    return self->file || FAIL_ERRNO(error, self->path);
}

/* After a failure here the rest is still read, so that the connection stays in step. */
static gboolean copy_from_board(connection *board, message_type request, const char *remote,
                                const char *local, GError **error) {
    if (!connection_request(board, request, (const char *[]){remote, NULL}, error))
        return FALSE;

    download self = {.remote = remote, .local = local};
    g_autoptr(GError) unstored = NULL;
    const message *reply;
    while ((reply = connection_receive(board, error))) {
        if (!unstored)
            store_reply(&self, reply, &unstored);
        if (reply->type == REPLY_DONE)
            break;
    }
    finish_file(&self, NULL);
    g_free(self.path);

    if (reply && unstored)
        return FAIL(error, "%s", unstored->message);
    return reply != NULL;
}

void retrieved_clear(retrieved *self) {
    g_clear_pointer(&self->results, g_ptr_array_unref);
}

static void add_run(retrieved *total, const results_folder *evidence) {
    total->runs++;
    if (!total->results)
        total->results = result_array_new();

    /* A scenario has several attempts under --retries, and then its last speaks for the run. */
    for (guint i = 0; i < evidence->standings->len; i++) {
        const GPtrArray *attempts = ((const standing *)evidence->standings->pdata[i])->attempts;
        attempt_result *result = ((attempt *)attempts->pdata[attempts->len - 1])->record;
        total->worst = MAX(total->worst, result->status);
        g_ptr_array_add(total->results, result_ref(result));
    }
}

static gboolean verify_and_import(const char *copy, const char *results_dir, retrieved *total,
                                  GError **error) {
    /* A command that ended before it planned an attempt has left no evidence. */
    g_autofree char *records = g_build_filename(copy, RUNS_FOLDER, NULL);
    g_auto(GStrv) names = file_list(records, ".json", NULL);
    if (!names || !*names)
        return TRUE;

    g_autoptr(results_folder) evidence = results_folder_open(copy, error);
    if (!evidence)
        return FALSE;
    if (evidence->problems->len > 0)
        return FAIL(error, "its copy does not verify: %s", (char *)evidence->problems->pdata[0]);
    if (!ledger_import(results_dir, copy, error))
        return FALSE;

    add_run(total, evidence);
    return TRUE;
}

gboolean retrieve_results(connection *board, const char *run, const char *results_dir,
                          retrieved *total, GError **error) {
    /* Inside the results folder, so that attempts can be renamed into place. */
    gboolean existed = g_file_test(results_dir, G_FILE_TEST_EXISTS);
    g_autofree char *staging = g_build_filename(results_dir, ".incoming-XXXXXX", NULL);
    if (!file_make_folder(results_dir, error))
        return FALSE;
    if (!g_mkdtemp(staging))
        return FAIL_ERRNO(error, results_dir);

    g_autofree char *remote = g_build_filename(run, RUN_RESULTS, NULL);
    gboolean imported = copy_from_board(board, REQUEST_FETCH, remote, staging, error) &&
                        verify_and_import(staging, results_dir, total, error);
    file_remove_tree(staging);
    /* This succeeds only if it is still empty. */
    if (!existed)
        remove(results_dir);
    return imported;
}

static gboolean update_from(const char *source, const char *target, GError **error) {
    g_auto(GStrv) names = file_list(source, "", NULL);
    if (names) {
        gboolean updated = file_make_folder(target, error);
        for (char **name = names; updated && *name; name++) {
            g_autofree char *from = g_build_filename(source, *name, NULL);
            g_autofree char *to = g_build_filename(target, *name, NULL);
            updated = update_from(from, to, error);
        }
        return updated;
    }

    g_autoptr(GBytes) content = file_map(source, G_MAXSIZE, error);
    if (!content)
        return FALSE;

    gsize size;
    const char *data = g_bytes_get_data(content, &size);
    return file_write(target, size ? data : "", (gssize)size, error);
}

gboolean retrieve_files(connection *board, const char *remote, const char *local, GError **error) {
    g_autofree char *staging = g_dir_make_tmp("boxgate-XXXXXX", error);
    if (!staging)
        return FALSE;

    g_autofree char *copy = g_build_filename(staging, "copy", NULL);
    gboolean copied = copy_from_board(board, REQUEST_FETCH_CHANGED, remote, copy, error) &&
                      (!g_file_test(copy, G_FILE_TEST_EXISTS) || update_from(copy, local, error));
    file_remove_tree(staging);
    return copied;
}
