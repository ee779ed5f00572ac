#include "samples/csv.h"

#include "base/error.h"

#include <unistd.h>

static const char formula_starts[] = "=+-@\t\r'";

static gboolean skip(csv_reader *reader, char wanted) {
    gboolean found = reader->at < reader->end && *reader->at == wanted;
    reader->at += found;
    return found;
}

static gboolean skip_line_end(csv_reader *reader) {
    gboolean carriage_return = skip(reader, '\r'), found = skip(reader, '\n') || carriage_return;
    reader->line += found;
    return found;
}

static gboolean end_field(csv_reader *reader, gboolean last) {
    return last ? skip_line_end(reader) || reader->at == reader->end : skip(reader, ',');
}

csv_reader csv_start(GBytes *file) {
    gsize size;
    const char *text = g_bytes_get_data(file, &size);
    text = size ? text : "";
    return (csv_reader){text + (size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0),
                        text + size, 1};
}

gboolean csv_has_row(csv_reader *reader) {
    while (skip_line_end(reader)) {
    }
    return reader->at < reader->end;
}

gboolean csv_integer(csv_reader *reader, gint64 *value, gboolean last) {
    gboolean quoted = skip(reader, '"'), negative = skip(reader, '-');
    const char *first = reader->at, *at = first, *end = first + MIN(reader->end - first, 19);
    guint64 digits = 0;
    for (; at < end && *at >= '0' && *at <= '9'; at++)
        digits = digits * 10 + (guint64)(*at - '0');
    reader->at = at;
    if (at == first || digits > G_MAXINT64)
        return FALSE;
    *value = negative ? -(gint64)digits : (gint64)digits;
    return (!quoted || skip(reader, '"')) && end_field(reader, last);
}

static gboolean read_text(csv_reader *reader, GString *value) {
    g_string_truncate(value, 0);
    gboolean quoted = skip(reader, '"');
    while (reader->at < reader->end && (quoted || !strchr(",\r\n", *reader->at))) {
        if (quoted && skip(reader, '"') && (reader->at == reader->end || *reader->at != '"'))
            return TRUE;
        g_string_append_c(value, *reader->at++);
    }
    return !quoted;
}

gboolean csv_text(csv_reader *reader, GString *value, gboolean last) {
    if (!read_text(reader, value))
        return FALSE;
    if (value->str[0] == '\'')
        g_string_erase(value, 0, 1);
    return end_field(reader, last);
}

GStrv csv_header(csv_reader *reader) {
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    g_autoptr(GString) name = g_string_new("");
    gboolean whole = csv_has_row(reader);
    for (int count = 0; whole && (count == 0 || skip(reader, ',')); count++) {
        whole = count < 1024 && read_text(reader, name);
        g_strv_builder_add(names, name->str);
    }
    return whole && end_field(reader, TRUE) ? g_strv_builder_end(names) : g_new0(char *, 1);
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

void csv_put_integer(csv_writer *writer, gint64 value, gboolean last) {
    fprintf(writer->file, "%" G_GINT64_FORMAT "%c", value, last ? '\n' : ',');
}

void csv_put_text(csv_writer *writer, const char *text, gboolean last) {
    gboolean quoted = strpbrk(text, ",\"\r\n") != NULL;
    fputs(quoted ? "\"" : "", writer->file);
    fputs(*text && strchr(formula_starts, *text) ? "'" : "", writer->file);
    for (; *text; text++)
        for (int times = *text == '"' ? 2 : 1; times > 0; times--)
            putc_unlocked(*text, writer->file);
    fputs(quoted ? "\"" : "", writer->file);
    putc_unlocked(last ? '\n' : ',', writer->file);
}

gboolean csv_finish(csv_writer *writer, GError **error) {
    gboolean written =
        (fflush(writer->file) == 0 && !ferror(writer->file) && fsync(fileno(writer->file)) == 0 &&
         rename(writer->partial, writer->path) == 0) ||
        FAIL_ERRNO(error, writer->path);
    fclose(writer->file);
    /* After a full disk, the room is better spent on recording the failure. */
    if (!written)
        unlink(writer->partial);
    g_free(writer->path);
    g_free(writer->partial);
    g_free(writer);
    return written;
}
