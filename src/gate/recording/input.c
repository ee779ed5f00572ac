#include "gate/recording/input.h"

#include "base/error.h"
#include "base/files.h"
#include "samples/groups.h"
#include "samples/headings.h"
#include "samples/tabular.h"
#include "trace/chrome.h"
#include "trace/chrome_events.h"
#include "trace/trace.h"

/* Replaces the error, if the file is of a kind that users may well try. */
static void name_what_it_is(GBytes *file, GError **error) {
    static const struct {
        gsize at;
        const char *magic, *what;
    } kinds[] = {
        {30, "mimetypeapplication/vnd.oasis", "a spreadsheet; save it as CSV"},
        {0, "\xd0\xcf\x11\xe0", "a spreadsheet; save it as CSV"},
        {0, "PK\3\4", "a zip archive, or an .xlsx spreadsheet; unpack it, or save it as CSV"},
        {0, "PAR1\x15", "a Parquet file; save it as CSV"},
        {0, "\x57\x1d\xd1\x75", "the metadata of an LTTng trace; give the trace's folder"},
        {0, "\xc1\x1f\xfc\xc1", "one stream of an LTTng trace; give the trace's folder"},
    };

    const char *what = NULL;
    for (gsize i = 0; !what && i < G_N_ELEMENTS(kinds); i++)
        what = file_has_mark(file, kinds[i].at, kinds[i].magic) ? kinds[i].what : NULL;
    const char *archive = file_kind_of_archive(file);
    if (!what && !archive)
        return;

    g_clear_error(error);
    (void)FAIL(error, "it is %s%s", what ? what : archive,
               what ? "" : "; unpack it, and give the trace's folder or the file that it holds");
}

static duration_table *read_file(const char *path, const span_choice *choice, GError **error) {
    g_autoptr(GBytes) file = file_map(path, DURATIONS_MAX_BYTES, error);
    if (!file)
        return NULL;

    g_autofree char *text = text_of_bytes(file, error);
    g_autoptr(duration_table) table = NULL;
    if (text)
        table = (text_is_json(text) ? chrome_parse : tabular_parse)(text, choice, error);
    else
        name_what_it_is(file, error);
    if (table && (!choice->by || durations_group_by(table, choice->by, error)))
        return g_steal_pointer(&table);

    g_prefix_error(error, "%s: ", path);
    return NULL;
}

static duration_table *read_traces(const char *folder, const span_choice *choice,
                                   const char *scratch, GError **error) {
    duration_table *table = trace_extract(folder, scratch, error);
    for (guint c = 0; table && c < table->columns->len; c++) {
        duration_column *column = table->columns->pdata[c];
        g_ptr_array_add(table->found, g_strdup(column->component));

        const char *id = span_chosen(choice, column->component);
        if (id && !durations_of(table, id)) {
            g_free(column->component);
            column->component = g_strdup(id);
        }
    }
    return table;
}

gboolean input_check_options(const char *path, const options *work, GError **error) {
    const char *where = work->given[OPT_WHERE];
    if (where && !strchr(where, '='))
        return FAIL(error, "--where %s does not have the form COLUMN=VALUE", where);
    if ((where || work->given[OPT_BY] || options_flag(work, OPT_POOL)) &&
        g_file_test(path, G_FILE_TEST_IS_DIR))
        return FAIL(error,
                    "--by, --where and --pool are for files. Each stream, plugin instance and "
                    "session of an LTTng trace is always judged by itself");
    return TRUE;
}

duration_table *input_read(const char *path, const char *const *spans, const options *work,
                           const char *scratch, GError **error) {
    if (!input_check_options(path, work, error))
        return NULL;

    g_auto(GStrv) where = g_strsplit(work->given[OPT_WHERE] ? work->given[OPT_WHERE] : "", "=", 2);
    const span_choice choice = {spans, work->given[OPT_BY], where[0], where[0] ? where[1] : NULL};
    duration_table *table = g_file_test(path, G_FILE_TEST_IS_DIR)
                                ? read_traces(path, &choice, scratch, error)
                                : read_file(path, &choice, error);
    if (table)
        durations_skip(table, options_integer(work, OPT_SKIP));
    return table;
}

gboolean input_has_only_other_spans(const char *path) {
    g_autofree char *text = file_read_text(path, DURATIONS_MAX_BYTES, NULL);
    if (text && text_is_json(text))
        return !strstr(text, "\"boxdecode_") && !strstr(text, "\"backend\"") &&
               !strstr(text, "\"stage\"");

    table_header header;
    return text && header_find(text, &(span_choice){0}, &header, NULL) && header.has_only_others;
}

void input_keep_samples_or_groups(duration_table *table) {
    samples *measured = table->samples;
    if (!measured || table->groups->len > 0) {
        g_clear_pointer(&table->samples, samples_free);
        return;
    }

    const GArray *rows = ((const duration_column *)table->columns->pdata[0])->rows;
    for (guint i = 0; i < rows->len; i++)
        measured->rows[i] = measured->rows[g_array_index(rows, guint32, i)];
    measured->count = rows->len;
    g_ptr_array_set_size(table->columns, 0);
}
