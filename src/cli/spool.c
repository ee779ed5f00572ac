#include "cli/spool.h"

#include "base/error.h"
#include "cli/cli.h"

#include <fcntl.h>
#include <unistd.h>

/* Makes a new file in `folder`, and sets `name` to its path. */
static FILE *create_in(const char *folder, char **name) {
    *name = g_build_filename(folder, ".boxgate-XXXXXX", NULL);
    const int fd = g_mkstemp_full(*name, O_RDWR | O_CLOEXEC, 0666);
    return fd < 0 ? NULL : fdopen(fd, "w+");
}

spool *spool_new(const char *path, GError **error) {
    /* The temporary folder may be memory, or too small. */
    g_autofree char *folder = cli_is_replaced(path) ? g_path_get_dirname(path) : NULL, *name = NULL;
    FILE *file = create_in(folder ? folder : g_get_tmp_dir(), &name);
    if (!file) {
        (void)FAIL_ERRNO(error, folder ? path : g_get_tmp_dir());
        return NULL;
    }

    unlink(name);
    return g_memdup2(&(spool){g_strdup(path), file}, sizeof(spool));
}

void spool_free(spool *self) {
    fclose(self->file);
    g_free(self->path);
    g_free(self);
}

static const char *title_of(const spool *self) {
    return g_str_equal(self->path, "-") ? "cannot write the output" : self->path;
}

gboolean spool_check(const spool *self, GError **error) {
    return !ferror(self->file) || FAIL_ERRNO(error, title_of(self));
}

static gboolean copy(FILE *from, FILE *to) {
    char block[1 << 16];
    rewind(from);
    for (gsize got; (got = fread(block, 1, sizeof block, from)) > 0;)
        if (fwrite(block, 1, got, to) != got)
            return FALSE;
    return !ferror(from) && fflush(to) == 0;
}

static gboolean replace(const spool *self, GError **error) {
    g_autofree char *folder = g_path_get_dirname(self->path), *name = NULL;
    FILE *to = create_in(folder, &name);
    if (!to)
        return FAIL_ERRNO(error, self->path);

    const gboolean replaced =
        (copy(self->file, to) && fsync(fileno(to)) == 0 && rename(name, self->path) == 0) ||
        FAIL_ERRNO(error, self->path);
    fclose(to);
    if (!replaced)
        unlink(name);
    return replaced;
}

gboolean spool_deliver(spool *self, GError **error) {
    fflush(self->file);
    if (!spool_check(self, error))
        return FALSE;
    if (cli_is_replaced(self->path))
        return replace(self, error);

    /* main() reports a failure of stdout. */
    if (g_str_equal(self->path, "-")) {
        copy(self->file, stdout);
        return TRUE;
    }

    FILE *to = fopen(self->path, "ae");
    const gboolean written = (to && copy(self->file, to)) || FAIL_ERRNO(error, self->path);
    g_clear_pointer(&to, fclose);
    return written;
}
