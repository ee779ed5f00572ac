#include "samples/spans.h"

#include "base/error.h"
#include "base/files.h"

#define HEADER "component_id,frame_id,begin_ns,end_ns"

double span_length_ms(gint64 begin_ns, gint64 end_ns) {
    return (double)((guint64)end_ns - (guint64)begin_ns) / 1e6;
}

csv_writer *spans_create(const char *path, GError **error) {
    return csv_create(path, HEADER, error);
}

void spans_put(csv_writer *writer, const char *component, span_place place, gint64 end_ns) {
    csv_put_text(writer, component, FALSE);
    csv_put_integer(writer, place.frame_id, FALSE);
    csv_put_integer(writer, place.begin_ns, FALSE);
    csv_put_integer(writer, end_ns, TRUE);
}

static gboolean read_row(csv_reader *reader, GString *component, duration_table *table) {
    span_place place;
    gint64 end_ns;
    if (!csv_text(reader, component, FALSE) || !csv_integer(reader, &place.frame_id, FALSE) ||
        !csv_integer(reader, &place.begin_ns, FALSE) || !csv_integer(reader, &end_ns, TRUE) ||
        end_ns < place.begin_ns)
        return FALSE;

    duration_column *column = durations_of(table, component->str);
    if (!column)
        column = durations_add(table, component->str);

    const double ms = span_length_ms(place.begin_ns, end_ns);
    g_array_append_val(column->ms, ms);
    g_array_append_val(column->places, place);
    return TRUE;
}

duration_table *spans_read(const char *path, GError **error) {
    g_autoptr(GBytes) file = file_map(path, G_MAXSSIZE, error);
    if (!file)
        return NULL;

    csv_reader reader = csv_start(file);
    g_auto(GStrv) names = csv_header(&reader);
    g_autofree char *header = g_strjoinv(",", names);
    if (!g_str_equal(header, HEADER))
        return FAIL_NULL(error, "%s: the first line must be " HEADER, path);

    g_autoptr(duration_table) table = durations_new();
    g_autoptr(GString) component = g_string_new("");
    while (csv_has_row(&reader)) {
        const gsize line = reader.line;
        if (!read_row(&reader, component, table))
            return FAIL_NULL(error, "%s: line %zu is not a span", path, line);
    }
    return g_steal_pointer(&table);
}
