#include "samples/spans.h"

#include "base/error.h"
#include "base/files.h"
#include "samples/csv.h"

#include <math.h>

/* A trace has a row for each span. A table has one for each frame, which is a quarter of the size:
 * its header goes on with a heading for each span. */
#define TRACE_HEADER "component_id,frame_id,begin_ns,end_ns"
#define TABLE_HEADER "row"
#define GROUP_HEADING "group"
enum { COMPONENT, FRAME_ID, BEGIN, END, TRACE_CELLS };

double span_length_ms(gint64 begin_ns, gint64 end_ns) {
    return (double)((guint64)end_ns - (guint64)begin_ns) / 1e6;
}

static gint64 ns_of(const duration_column *column, guint span) {
    return llround(g_array_index(column->ms, double, span) * 1e6);
}

static void put_trace(csv_writer *writer, const duration_table *table) {
    const gboolean has_groups = table->groups->len > 0;
    for (guint c = 0; c < table->columns->len; c++) {
        const duration_column *column = table->columns->pdata[c];
        for (guint i = 0; i < column->ms->len; i++) {
            const span_place place = g_array_index(column->places, span_place, i);
            csv_put_text(writer, column->component, FALSE);
            csv_put_integer(writer, place.frame_id, FALSE);
            csv_put_integer(writer, place.begin_ns, FALSE);
            csv_put_integer(writer, (gint64)((guint64)place.begin_ns + (guint64)ns_of(column, i)),
                            !has_groups);
            if (has_groups)
                csv_put_integer(writer, g_array_index(column->groups, guint32, i), TRUE);
        }
    }
}

static void put_table(csv_writer *writer, const duration_table *table) {
    const gboolean has_groups = table->groups->len > 0;
    const guint width = table->columns->len;
    const duration_column *first = table->columns->pdata[0];
    for (guint i = 0; i < first->ms->len; i++) {
        csv_put_integer(writer, g_array_index(first->rows, guint32, i) + 1, FALSE);
        for (guint c = 0; c < width; c++)
            csv_put_integer(writer, ns_of(table->columns->pdata[c], i),
                            c + 1 == width && !has_groups);
        if (has_groups)
            csv_put_integer(writer, g_array_index(first->groups, guint32, i), TRUE);
    }
}

static gboolean is_of_table(const duration_table *table) {
    return table->lines->len > 0;
}

static gboolean write_spans(const duration_table *table, const char *path, GError **error) {
    const gboolean is_table = is_of_table(table);
    g_autoptr(GString) header = g_string_new(is_table ? TABLE_HEADER : TRACE_HEADER);
    for (guint c = 0; is_table && c < table->columns->len; c++)
        g_string_append_printf(header, ",span%u_ns", c);
    if (table->groups->len > 0)
        g_string_append(header, "," GROUP_HEADING);

    csv_writer *writer = csv_create(path, header->str, error);
    if (!writer)
        return FALSE;
    (is_table ? put_table : put_trace)(writer, table);
    return csv_finish(writer, error);
}

static json_t *facts_of(const duration_table *table) {
    json_t *spans = json_array();
    for (guint c = 0; c < table->columns->len; c++) {
        const duration_column *column = table->columns->pdata[c];
        json_array_append_new(spans,
                              json_pack("{s:o, s:f, s:f, s:I, s:I}", "component_id",
                                        json_text(column->component), "tick_ms", column->tick_ms,
                                        "hang_ms", column->hang_ms, "cut", (json_int_t)column->cut,
                                        "broken", (json_int_t)column->broken));
    }
    return json_pack("{s:o, s:o, s:o, s:o, s:o}", "spans", spans, "groups",
                     sentences_to_json(table->groups), "ignored_columns",
                     sentences_to_json(table->ignored), "loss", json_text(table->loss), "time",
                     json_text(table->time));
}

gboolean spans_store(const duration_table *table, const char *folder, GError **error) {
    g_autofree char *spans_path = g_build_filename(folder, SPANS_FILE, NULL);
    g_autofree char *facts_path = g_build_filename(folder, RECORDING_FILE, NULL);
    g_autoptr(json_t) facts = facts_of(table);
    return write_spans(table, spans_path, error) && json_file_write(facts_path, facts, error);
}

static void add_texts(GPtrArray *texts, const json_t *array) {
    for (size_t i = 0; i < json_array_size(array); i++) {
        const char *text = json_string_value(json_array_get(array, i));
        g_ptr_array_add(texts, g_strdup(text ? text : ""));
    }
}

static void read_facts(duration_table *table, const json_t *facts) {
    size_t i;
    json_t *span;
    json_array_foreach (json_at(facts, "spans"), i, span) {
        duration_column *column = durations_add(table, json_text_at(span, "component_id"));
        column->tick_ms = json_number_at(span, "tick_ms");
        column->hang_ms = json_number_at(span, "hang_ms");
        column->cut = json_integer_value(json_at(span, "cut"));
        column->broken = json_integer_value(json_at(span, "broken"));
    }
    add_texts(table->groups, json_at(facts, "groups"));
    add_texts(table->ignored, json_at(facts, "ignored_columns"));
    table->loss = g_strdup(json_string_value(json_at(facts, "loss")));
    table->time = g_strdup(json_string_value(json_at(facts, "time")));
}

static gboolean read_within(const sheet_row *row, guint cell, gint64 least, gint64 most,
                            gint64 *value) {
    return sheet_integer(sheet_at(row, cell), value) && *value >= least && *value <= most;
}

/* The group is in the last cell. */
static gboolean read_group(const duration_table *table, const sheet_row *row,
                           duration_column *column) {
    gint64 index;
    if (table->groups->len == 0)
        return TRUE;
    if (!read_within(row, row->count - 1, 0, table->groups->len - 1, &index))
        return FALSE;

    const guint32 group = (guint32)index;
    g_array_append_val(column->groups, group);
    return TRUE;
}

static gboolean read_span(duration_table *table, const sheet_row *row, GString *text) {
    span_place place;
    gint64 end_ns;
    if (!sheet_integer(sheet_at(row, FRAME_ID), &place.frame_id) ||
        !sheet_integer(sheet_at(row, BEGIN), &place.begin_ns) ||
        !read_within(row, END, place.begin_ns, G_MAXINT64, &end_ns))
        return FALSE;

    const char *component = csv_text(sheet_at(row, COMPONENT), text);
    duration_column *column = durations_of(table, component);
    if (!column)
        column = durations_add(table, component);

    const double ms = span_length_ms(place.begin_ns, end_ns);
    g_array_append_val(column->ms, ms);
    g_array_append_val(column->places, place);
    return read_group(table, row, column);
}

static gboolean read_frame(duration_table *table, const sheet_row *row) {
    gint64 number, ns;
    if (!read_within(row, 0, 1, SAMPLES_MAX, &number))
        return FALSE;

    for (guint c = 0; c < table->columns->len; c++) {
        duration_column *column = table->columns->pdata[c];
        if (!read_within(row, 1 + c, 0, G_MAXINT64, &ns) || !read_group(table, row, column))
            return FALSE;

        const double ms = (double)ns / 1e6;
        const guint32 index = (guint32)number - 1;
        g_array_append_val(column->ms, ms);
        g_array_append_val(column->rows, index);
    }
    return TRUE;
}

duration_table *spans_parse(GBytes *spans, const json_t *facts, GError **error) {
    g_autoptr(duration_table) table = durations_new();
    read_facts(table, facts);

    sheet rest = sheet_of_bytes(spans, ',');
    g_auto(sheet_row) row = {0};
    g_autoptr(GString) text = g_string_new("");
    sheet_next(&rest, &row);
    const gboolean is_table = g_str_equal(sheet_copy(sheet_at(&row, 0), text), TABLE_HEADER);
    const guint width =
        (is_table ? 1 + table->columns->len : TRACE_CELLS) + (table->groups->len > 0);
    if (row.count != width || table->groups->len > MOST_GROUPS)
        return FAIL_NULL(error, "its header is not that of the spans in " RECORDING_FILE);

    while (sheet_next(&rest, &row))
        if (row.count != width ||
            !(is_table ? read_frame(table, &row) : read_span(table, &row, text)))
            return FAIL_NULL(error, "line %zu is not a span", row.line);
    return sheet_check(&rest, error) ? g_steal_pointer(&table) : NULL;
}

duration_table *spans_load(const char *folder, GError **error) {
    g_autofree char *spans_path = g_build_filename(folder, SPANS_FILE, NULL);
    g_autofree char *facts_path = g_build_filename(folder, RECORDING_FILE, NULL);
    const gboolean has_facts = g_file_test(facts_path, G_FILE_TEST_EXISTS);
    g_autoptr(json_t) facts = has_facts ? json_file_read(facts_path, error) : NULL;
    g_autoptr(GBytes) spans = facts || !has_facts ? file_map(spans_path, G_MAXSSIZE, error) : NULL;
    if (!spans)
        return NULL;

    duration_table *table = spans_parse(spans, facts, error);
    if (!table)
        g_prefix_error(error, "%s: ", spans_path);
    return table;
}
