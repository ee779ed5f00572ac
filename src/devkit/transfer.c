#include "devkit/transfer.h"

#include "base/error.h"
#include "base/files.h"

#include <sys/wait.h>
#include <unistd.h>

enum { DEEPEST = 32 };

static void add_below(json_t *tree, const char *relative, const char *local, int depth) {
    if (g_file_test(local, G_FILE_TEST_IS_REGULAR))
        json_object_set_new_nocheck(tree, relative, json_string_nocheck(local));
    g_auto(GStrv) names = depth < DEEPEST ? file_list(local, "", NULL) : NULL;
    for (char **name = names; name && *name; name++) {
        g_autofree char *there = g_build_filename(relative, *name, NULL),
                        *here = g_build_filename(local, *name, NULL);
        add_below(tree, there, here, depth + 1);
    }
}

void tree_add(json_t *tree, const char *relative, const char *local) {
    add_below(tree, relative, local, 0);
}

/* The stream is drained even when the disk is full, so the link stays in step. */
static const char store_script[] =
    "part=\"$1/files/$2.$$\"\n"
    "head -c \"$3\" | { cat > \"$part\" || { cat > /dev/null; exit 1; }; } &&\n"
    "  [ \"$(sha256sum < \"$part\")\" = \"${2%-x}  -\" ] && chmod \"$4\" \"$part\" && mv \"$part\" "
    "\"$1/files/$2\" && exit\n"
    "rm -f \"$part\"; exit 1";

static const char missing_script[] =
    "cd \"$1\" && tree=$2 && shift 2 || exit\n"
    "[ -d \"$tree\" ] && echo present && exit\n"
    "while [ $# -gt 0 ]; do [ -f \"files/$1\" ] || echo \"$1\"; shift 2; done";

static const char assemble_script[] =
    "cd \"$1\" && tree=$2 && part=\"$2.$$\" && shift 2 && mkdir \"$part\" || exit\n"
    "while [ $# -gt 0 ]; do\n"
    "  path=\"$part/$2\"; mkdir -p \"${path%/*}\" && ln \"files/$1\" \"$path\" || { rm -rf "
    "\"$part\"; exit 1; }; shift 2\n"
    "done\n"
    "sync -f .; mv -T \"$part\" \"$tree\" 2> /dev/null || { rm -rf \"$part\"; [ -d \"$tree\" ]; }";

static gboolean store(board_link *link, const char *root, const char *name, const char *local,
                      GError **error) {
    g_autoptr(GBytes) content = file_map(local, G_MAXSIZE, error);
    if (!content)
        return FALSE;
    g_autofree char *size = g_strdup_printf("%zu", g_bytes_get_size(content));
    const char *arguments[] = {root, name, size, g_str_has_suffix(name, "-x") ? "555" : "444",
                               NULL};
    return link_run(link, store_script, arguments, &(link_streams){.input = content}) == 0 ||
           FAIL(error,
                "%s cannot be written on the board, under %s; free some space there, or give "
                "--remote-dir",
                local, root);
}

char *tree_send(board_link *link, const char *root, json_t *tree, GError **error) {
    /* The root, the tree's folder, and then each file's stored name and its path in the tree. */
    g_autoptr(GPtrArray) arguments = g_ptr_array_new_null_terminated(0, g_free, TRUE);
    g_autoptr(GHashTable) sources = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GChecksum) whole = g_checksum_new(G_CHECKSUM_SHA256);
    const char *relative;
    json_t *local;
    json_object_foreach (tree, relative, local) {
        g_autofree char *digest = file_sha256(json_string_value(local), error);
        if (!digest)
            return NULL;
        char *name = g_strconcat(
            digest, g_file_test(json_string_value(local), G_FILE_TEST_IS_EXECUTABLE) ? "-x" : "",
            NULL);
        g_checksum_update(whole, (const guchar *)name, -1);
        g_checksum_update(whole, (const guchar *)relative, (gssize)strlen(relative) + 1);
        g_hash_table_insert(sources, name, (gpointer)json_string_value(local));
        g_ptr_array_add(arguments, name);
        g_ptr_array_add(arguments, g_strdup(relative));
    }
    g_autofree char *folder = g_strdup_printf("%s/trees/%.20s", root, g_checksum_get_string(whole));
    g_ptr_array_insert(arguments, 0, g_strdup(folder));
    g_ptr_array_insert(arguments, 0, g_strdup(root));
    g_autofree char *missing = link_ask(link, missing_script, (const char **)arguments->pdata);
    if (g_strcmp0(missing, "present") == 0)
        return g_steal_pointer(&folder);
    g_auto(GStrv) names = g_strsplit(missing ? missing : "", "\n", -1);
    for (char **name = names; *name; name++) {
        const char *source = g_hash_table_lookup(sources, *name);
        if (g_hash_table_remove(sources, *name) && !store(link, root, *name, source, error))
            return NULL;
    }
    if (!missing || link_run(link, assemble_script, (const char **)arguments->pdata, NULL) != 0)
        return FAIL_NULL(
            error, "%s cannot be written on the board; free some space there, or give --remote-dir",
            root);
    return g_steal_pointer(&folder);
}

static void write_to(void *file, const char *data, gsize size) {
    fwrite(data, 1, size, file);
}

gboolean tree_fetch(board_link *link, const char *folder, const char *const *names,
                    const char *target, GError **error) {
    const char *unpack[] = {"tar", "-x", "--no-same-owner", "-f", "-", NULL};
    GPid tar;
    int to_tar, status = 0;
    if (!g_spawn_async_with_pipes(target, (char **)unpack, NULL,
                                  G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &tar,
                                  &to_tar, NULL, NULL, error))
        return FALSE;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, folder);
    g_strv_builder_addv(builder, (const char **)names);
    g_auto(GStrv) arguments = g_strv_builder_end(builder);
    FILE *stream = fdopen(to_tar, "w");
    int sent =
        link_run(link, "cd \"$1\" && shift && tar -c -f - -- \"$@\"", (const char **)arguments,
                 &(link_streams){.output = write_to, .context = stream});
    fclose(stream);
    waitpid(tar, &status, 0);
    return (sent == 0 && status == 0) ||
           FAIL(error, "%s could not be copied from the board to %s", folder, target);
}
