#include "samples/csv.h"

#include "base/error.h"

#include <stdio.h>
#include <unistd.h>

/* A text that starts with one of these is written after an apostrophe. */
static const char formula_starts[] = "=+-@\t\r'";

const char *csv_text(sheet_cell cell, GString *buffer) {
    const char *text = sheet_copy(cell, buffer);
    return text + (*text == '\'');
}

struct csv_writer {
    FILE *file;
    char *path, *partial;
};

csv_writer *csv_create(const char *path, const char *header, GError **error) {
    g_autofree char *partial = g_strconcat(path, ".partial", NULL);
    FILE *file = fopen(partial, "we");
    if (!file) {
        (void)FAIL_ERRNO(error, path);
        return NULL;
    }

    fprintf(file, "%s\n", header);
    csv_writer *writer = g_new(csv_writer, 1);
    *writer = (csv_writer){file, g_strdup(path), g_steal_pointer(&partial)};
    return writer;
}

/* fprintf() would take most of the time that a million rows need. */
void csv_put_integer(csv_writer *writer, gint64 value, gboolean last) {
    char text[24], *end = text + sizeof text, *at = end;
    *--at = last ? '\n' : ',';
    guint64 rest = value < 0 ? -(guint64)value : (guint64)value;
    do {
        *--at = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest > 0);
    if (value < 0)
        *--at = '-';

    for (; at < end; at++)
        putc_unlocked(*at, writer->file);
}

void csv_put_text(csv_writer *writer, const char *text, gboolean last) {
    FILE *file = writer->file;
    const gboolean quoted = strpbrk(text, ",\"\r\n\t ") != NULL;
    if (quoted)
        putc_unlocked('"', file);
    if (*text && strchr(formula_starts, *text))
        putc_unlocked('\'', file);

    for (; *text; text++) {
        if (*text == '"')
            putc_unlocked('"', file);
        putc_unlocked(*text, file);
    }

    if (quoted)
        putc_unlocked('"', file);
    putc_unlocked(last ? '\n' : ',', file);
}

gboolean csv_finish(csv_writer *writer, GError **error) {
    FILE *file = writer->file;
    const gboolean written = fflush(file) == 0 && !ferror(file) && fsync(fileno(file)) == 0 &&
                             rename(writer->partial, writer->path) == 0;
    if (!written) {
        (void)FAIL_ERRNO(error, writer->path);

        /* After a full disk, the room is better spent on recording the failure. */
        unlink(writer->partial);
    }

    fclose(file);
    g_free(writer->path);
    g_free(writer->partial);
    g_free(writer);
    return written;
}
