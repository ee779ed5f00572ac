#include "samples/csv.h"

#include "base/error.h"

#include <unistd.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { MOST_DIGITS = 19, MOST_COLUMNS = 1024 };

/* A text that starts with one of these is written after an apostrophe. */
static const char formula_starts[] = "=+-@\t\r'";

static gboolean skip(csv_reader *reader, char wanted) {
    gboolean found = reader->at < reader->end && *reader->at == wanted;
    reader->at += found;
    return found;
}

static gboolean skip_line_end(csv_reader *reader) {
    const gboolean carriage_return = skip(reader, '\r');
    const gboolean line_feed = skip(reader, '\n');
    if (!carriage_return && !line_feed)
        return FALSE;

    reader->line++;
    return TRUE;
}

static gboolean end_field(csv_reader *reader, gboolean last) {
    if (!last)
        return skip(reader, ',');
    return skip_line_end(reader) || reader->at == reader->end;
}

csv_reader csv_start(GBytes *file) {
    gsize size;
    const char *text = g_bytes_get_data(file, &size);
    if (size == 0)
        text = "";

    csv_reader reader = {.at = text, .end = text + size, .line = 1};
    const gsize mark = strlen(BYTE_ORDER_MARK);
    if (size >= mark && memcmp(text, BYTE_ORDER_MARK, mark) == 0)
        reader.at += mark;
    return reader;
}

gboolean csv_has_row(csv_reader *reader) {
    while (skip_line_end(reader)) {
    }
    return reader->at < reader->end;
}

gboolean csv_integer(csv_reader *reader, gint64 *value, gboolean last) {
    const gboolean quoted = skip(reader, '"');
    const gboolean negative = skip(reader, '-');

    /* That many digits cannot overflow a guint64. */
    const char *first = reader->at, *end = first + MIN(reader->end - first, MOST_DIGITS);
    const char *at = first;
    guint64 magnitude = 0;
    for (; at < end && *at >= '0' && *at <= '9'; at++)
        magnitude = magnitude * 10 + (guint64)(*at - '0');
    reader->at = at;
    if (at == first || magnitude > G_MAXINT64)
        return FALSE;

    *value = negative ? -(gint64)magnitude : (gint64)magnitude;
    return (!quoted || skip(reader, '"')) && end_field(reader, last);
}

static gboolean read_quoted(csv_reader *reader, GString *value) {
    while (reader->at < reader->end) {
        /* A quote closes the field, unless it is doubled. */
        if (skip(reader, '"') && (reader->at == reader->end || *reader->at != '"'))
            return TRUE;
        g_string_append_c(value, *reader->at++);
    }
    return FALSE;
}

static gboolean read_text(csv_reader *reader, GString *value) {
    g_string_truncate(value, 0);
    if (skip(reader, '"'))
        return read_quoted(reader, value);

    while (reader->at < reader->end && !strchr(",\r\n", *reader->at))
        g_string_append_c(value, *reader->at++);
    return TRUE;
}

gboolean csv_text(csv_reader *reader, GString *value, gboolean last) {
    if (!read_text(reader, value))
        return FALSE;
    if (value->str[0] == '\'')
        g_string_erase(value, 0, 1);
    return end_field(reader, last);
}

static gboolean read_names(csv_reader *reader, GStrvBuilder *names) {
    g_autoptr(GString) name = g_string_new("");
    for (int count = 0; count < MOST_COLUMNS && read_text(reader, name); count++) {
        g_strv_builder_add(names, name->str);
        if (!skip(reader, ','))
            return end_field(reader, TRUE);
    }
    return FALSE;
}

GStrv csv_header(csv_reader *reader) {
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    if (!csv_has_row(reader) || !read_names(reader, names))
        return g_new0(char *, 1);
    return g_strv_builder_end(names);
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
    FILE *file = writer->file;
    const gboolean quoted = strpbrk(text, ",\"\r\n") != NULL;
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
