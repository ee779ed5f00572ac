#include "gate/recording/take.h"

#include "base/error.h"
#include "base/files.h"
#include "base/shell.h"
#include "gate/recording/checks.h"
#include "gate/recording/copy.h"
#include "gate/recording/input.h"
#include "samples/spans.h"

enum { MOST_NAMES_SHOWN = 12 };

static char *names_of(char *const *names, guint count) {
    GString *text = g_string_new("");
    for (guint i = 0; i < MIN(count, MOST_NAMES_SHOWN); i++)
        g_string_append_printf(text, "%s%s", i > 0 ? ", " : "", names[i]);
    if (count > MOST_NAMES_SHOWN)
        g_string_append_printf(text, " and %u more", count - MOST_NAMES_SHOWN);
    return g_string_free(text, FALSE);
}

static gboolean fail_with_names(const duration_table *table, const scenario *s, GError **error) {
    g_auto(GStrv) ids = limits_component_ids(s->limits);
    g_autofree char *wanted = names_of(ids, g_strv_length(ids));
    g_autofree char *lead = *wanted
                                ? g_strdup_printf("it has no span that has a limit (%s)", wanted)
                                : g_strdup("no span has a limit");
    if (table->found->len == 0)
        return FAIL(error, "%s, and none was found", lead);

    g_autofree char *found = names_of((char **)table->found->pdata, table->found->len);
    g_autofree char *limit = g_strconcat(table->found->pdata[0], "=16ms", NULL);
    g_autoptr(GString) example = g_string_new("boxgate judge");
    shell_append(example, path_below(s->recording, s->request->cwd));
    g_string_append(example, " --limit");
    shell_append(example, limit);
    return FAIL(error, "%s. Its spans are %s. Give each a limit of its own, as in `%s`", lead,
                found, example->str);
}

/* Without this, limits that are all optional would pass a recording of something else. */
static gboolean check_something_is_judged(const duration_table *table, const scenario *s,
                                          GError **error) {
    gboolean is_named = FALSE;
    for (guint i = 0; i < s->limits->components.count; i++) {
        const duration_column *column = durations_of(table, s->limits->components.items[i].id);
        if (column && (column->ms->len > 0 || column->broken > 0 || column->gap_line))
            return TRUE;
        is_named |= column != NULL;
    }
    if (!is_named)
        return fail_with_names(table, s, error);
    return FAIL(error, "there is nothing to hold to the limits: the spans that have one are "
                       "empty or incomplete, or --skip left them all out");
}

static gboolean store(duration_table *table, const char *folder, GError **error) {
    input_keep_samples_or_groups(table);
    g_autofree char *path = g_build_filename(folder, SAMPLES_FILE, NULL);
    return table->samples ? samples_write(table->samples, path, error)
                          : spans_store(table, folder, error);
}

static void identify_spans(attempt_identity *identity, const duration_table *table) {
    identity->subject.spans = durations_digest(table);
    identity->recorded_at = g_strdup(table->time);
}

/* The copy comes first, so that the digest is of the very bytes that are judged. */
static duration_table *copy_and_read(scenario *s, const char *copy, GError **error) {
    attempt_request *request = s->request;
    char *digest = g_file_test(s->recording, G_FILE_TEST_IS_DIR)
                       ? copy_traces(s->recording, copy, error)
                       : copy_table(s->recording, copy, error);
    if (!digest)
        return NULL;

    request->identity.subject.input = digest;
    request->identity.profile_subject.input = g_strdup(digest);
    request->is_identified = TRUE;

    const options *work = &request->identity.work.options;
    g_auto(GStrv) ids = limits_component_ids(s->limits);
    g_autoptr(duration_table) table =
        input_read(copy, (const char **)ids, work, request->folder, error);
    if (!table)
        return NULL;
    if (!check_something_is_judged(table, s, error) || !spans_check(table, s->limits, error) ||
        (!options_flag(work, OPT_POOL) && !spans_check_groups(table, s->limits, error))) {
        g_prefix_error(error, "%s: ", copy);
        return NULL;
    }
    if (!store(table, request->folder, error))
        return NULL;

    identify_spans(&request->identity, table);
    return g_steal_pointer(&table);
}

duration_table *recording_take(scenario *self) {
    if (self->refused.why)
        return NULL;

    g_autofree char *copy = g_build_filename(self->request->folder, self->request->input, NULL);
    g_autoptr(GError) error = NULL;
    duration_table *table = copy_and_read(self, copy, &error);
    if (!table) {
        g_autoptr(GString) detail = g_string_new(error->message);
        g_string_replace(detail, copy, self->recording, 0);
        scenario_refuse(self, HARNESS_SCHEMA_INVALID, STEP_PREFLIGHT, detail->str);
    }
    return table;
}

/* No option can choose among its rows, so a group that the whole would hide is judged by itself. */
static duration_table *read_samples(const scenario *s, const char *path, const char *folder,
                                    GError **error) {
    g_auto(GStrv) ids = s->limits ? limits_component_ids(s->limits) : g_new0(char *, 1);
    g_autoptr(duration_table) table =
        input_read(path, (const char **)ids, &(options){0}, folder, error);
    if (!table || !(spans_check(table, s->limits, error) || FAIL_IN(error, path)))
        return NULL;
    if (table->columns->len == 0)
        return FAIL_NULL(error, "%s: no column is that of a span with a limit", path);

    const hidden_group hidden = spans_find_hidden(table, s->limits);
    if (hidden.split && !durations_group_by(table, hidden.split->heading, error))
        return NULL;
    return g_steal_pointer(&table);
}

void recording_take_samples(const scenario *self, const char *folder) {
    g_autofree char *path = g_build_filename(folder, SAMPLES_FILE, NULL);
    g_autoptr(samples) own = samples_read(path, NULL);
    if (own || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return;

    g_autoptr(GError) error = NULL;
    g_autoptr(duration_table) table = read_samples(self, path, folder, &error);
    if (!table) {
        table = durations_new();
        table->loss = g_strconcat("The samples cannot be read: ", error->message, NULL);
    }

    /* If this fails, the verdict finds only a samples.csv that it cannot read. */
    spans_store(table, folder, NULL);
}
