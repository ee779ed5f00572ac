#include "devkit/tree.h"

#include "base/files.h"

#include <stdio.h>
#include <sys/stat.h>

/* Deeper than this is a loop of links. */
enum { MAX_DEPTH = 32 };
/* An upload of this many bytes takes long enough to be announced. */
enum { NOTICEABLE_BYTES = 1000000 };

typedef struct {
    char *relative, *local;
    char *cache_name; /* its digest, with -x after it if it is executable */
    guint64 size;
} tree_file;

struct file_tree {
    GPtrArray *files;
    GHashTable *known; /* their relative paths */
};

static void file_free(gpointer data) {
    tree_file *file = data;
    g_free(file->relative);
    g_free(file->local);
    g_free(file->cache_name);
    g_free(file);
}

file_tree *tree_new(void) {
    file_tree *self = g_new(file_tree, 1);
    self->files = g_ptr_array_new_with_free_func(file_free);
    self->known = g_hash_table_new(g_str_hash, g_str_equal);
    return self;
}

void tree_free(file_tree *self) {
    g_hash_table_unref(self->known);
    g_ptr_array_unref(self->files);
    g_free(self);
}

static void add_below(file_tree *self, const char *relative, const char *local, int depth) {
    if (g_file_test(local, G_FILE_TEST_IS_REGULAR) &&
        !g_hash_table_contains(self->known, relative)) {
        tree_file *file = g_new(tree_file, 1);
        *file = (tree_file){.relative = g_strdup(relative), .local = g_strdup(local)};
        g_ptr_array_add(self->files, file);
        g_hash_table_add(self->known, file->relative);
    }

    g_auto(GStrv) names = depth < MAX_DEPTH ? file_list(local, "", NULL) : NULL;
    for (char **name = names; name && *name; name++) {
        g_autofree char *there = g_build_filename(relative, *name, NULL);
        g_autofree char *here = g_build_filename(local, *name, NULL);
        add_below(self, there, here, depth + 1);
    }
}

void tree_add(file_tree *self, const char *relative, const char *local) {
    add_below(self, relative, local, 0);
}

/* A folder that is sent may hold the results, and recording the launch withdraws some of those. */
static void drop_vanished(file_tree *self) {
    for (guint i = self->files->len; i-- > 0;) {
        const tree_file *file = self->files->pdata[i];
        if (!g_file_test(file->local, G_FILE_TEST_EXISTS)) {
            g_hash_table_remove(self->known, file->relative);
            g_ptr_array_remove_index(self->files, i);
        }
    }
}

gboolean tree_digest(file_tree *self, GError **error) {
    drop_vanished(self);
    for (guint i = 0; i < self->files->len; i++) {
        tree_file *file = self->files->pdata[i];
        g_autofree char *digest = file_sha256(file->local, error);
        if (!digest)
            return FALSE;

        struct stat info;
        if (stat(file->local, &info) != 0)
            return FAIL_ERRNO(error, file->local);
        file->size = (guint64)info.st_size;
        file->cache_name = g_strconcat(digest, info.st_mode & 0111 ? "-x" : "", NULL);
    }
    return TRUE;
}

char *tree_cache_folder(const file_tree *self) {
    g_autoptr(GChecksum) whole = g_checksum_new(G_CHECKSUM_SHA256);
    for (guint i = 0; i < self->files->len; i++) {
        const tree_file *file = self->files->pdata[i];
        g_checksum_update(whole, (const guchar *)file->cache_name, -1);
        g_checksum_update(whole, (const guchar *)file->relative,
                          (gssize)strlen(file->relative) + 1);
    }
    return g_strdup_printf("trees/%.20s", g_checksum_get_string(whole));
}

static void add_number(GStrvBuilder *words, guint64 number) {
    g_autofree char *text = g_strdup_printf("%" G_GUINT64_FORMAT, number);
    g_strv_builder_add(words, text);
}

/* Returns a byte for each file, which says whether the board lacks it. */
static char *ask_what_is_missing(const file_tree *self, connection *board, const char *folder,
                                 guint64 cache_bytes, GError **error) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, folder);
    add_number(builder, cache_bytes);
    for (guint i = 0; i < self->files->len; i++) {
        const tree_file *file = self->files->pdata[i];
        g_strv_builder_add(builder, file->cache_name);
        add_number(builder, file->size);
        g_strv_builder_add(builder, file->relative);
    }

    g_auto(GStrv) words = g_strv_builder_end(builder);
    if (!connection_request(board, REQUEST_TREE, (const char **)words, error))
        return NULL;
    const message *reply = connection_expect(board, REPLY_MISSING, error);
    if (!reply)
        return NULL;
    if (reply->size != self->files->len)
        return FAIL_NULL(error, "the board's agent answered for other files");
    return g_memdup2(reply->data, reply->size + 1);
}

static void announce(const file_tree *self, const char *missing, const char *host) {
    guint64 bytes = 0;
    for (guint i = 0; i < self->files->len; i++)
        bytes += missing[i] ? ((tree_file *)self->files->pdata[i])->size : 0;
    if (bytes >= NOTICEABLE_BYTES)
        fprintf(stderr, "boxgate: sending %.1f MB of files to %s\n", (double)bytes / 1e6, host);
}

/* The board trusts the name, so the bytes are digested again as they go. The last block is held
 * back from a file that has changed meanwhile, and the board then stores nothing. */
static gboolean send_file(const tree_file *file, connection *board, GError **error) {
    FILE *source = fopen(file->local, "re");
    if (!source)
        return FAIL_ERRNO(error, file->local);

    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    gboolean sent = TRUE;
    for (guint64 left = file->size; sent && left > 0;) {
        guchar block[AGENT_BLOCK_BYTES];
        size_t got = fread(block, 1, MIN(left, sizeof block), source);
        g_checksum_update(checksum, block, (gssize)got);
        left -= got;

        gboolean is_last = left == 0 || got == 0;
        if (is_last && !g_str_has_prefix(file->cache_name, g_checksum_get_string(checksum)))
            sent = FAIL(error, "%s changed while it was being sent; run this again", file->local);
        else
            sent = connection_send(board, MESSAGE_DATA, block, got, error);
        if (is_last)
            break;
    }
    fclose(source);
    return sent;
}

gboolean tree_send(const file_tree *self, connection *board, const char *folder,
                   guint64 cache_bytes, GError **error) {
    g_autofree char *missing = ask_what_is_missing(self, board, folder, cache_bytes, error);
    if (!missing)
        return FALSE;

    announce(self, missing, connection_address(board)->host);
    for (guint i = 0; i < self->files->len; i++)
        if (missing[i] && !send_file(self->files->pdata[i], board, error))
            return FALSE;
    return connection_expect(board, REPLY_DONE, error) != NULL;
}
