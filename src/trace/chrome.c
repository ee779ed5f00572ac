#include "trace/chrome.h"

#include "base/error.h"
#include "samples/groups.h"
#include "trace/chrome_events.h"
#include "trace/timeline.h"

#include <math.h>

enum { PID, TID, OWNERS };
static const char *const owner_keys[OWNERS] = {"pid", "tid"};

/* Beyond this, the sum of a time and a length would not fit in nanoseconds. */
#define LATEST_US 4e15

/* An event that begins or ends a span, or is one. Its texts are in the parser's chunk, so equal
 * ones have one address. */
typedef struct {
    char phase;
    const char *name;  /* an end may have none */
    const char *track; /* within which a begin is paired: its thread, or its id */
    const char *owners[OWNERS];
    gint64 time_ns, length_ns; /* the length is negative unless it is a finished X */
} event;

typedef struct {
    const char *name;
    GArray *spans; /* of trace_span; NULL if the name is not chosen */
    gsize events;
    double total_ns;
} named_spans;

typedef struct {
    const span_choice *choice;
    duration_table *table;
    GStringChunk *texts;
    GArray *events;
    GHashTable *names;  /* to named_spans */
    GHashTable *series; /* from a text of the chunk to a number */
    gint64 last_ns;
    gsize seen;
} parser;

static void parser_clear(parser *self) {
    g_array_unref(self->events);
    g_hash_table_unref(self->names);
    g_hash_table_unref(self->series);
    g_string_chunk_free(self->texts);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(parser, parser_clear)

/* Writers differ in whether processes, threads and ids are numbers or text. */
static const char *text_at(parser *self, const json_t *source, const char *key) {
    const json_t *value = json_object_get(source, key);
    if (!json_is_real(value))
        return g_string_chunk_insert_const(self->texts, json_text_at(source, key));

    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_dtostr(digits, sizeof digits, json_real_value(value));
    return g_string_chunk_insert_const(self->texts, digits);
}

static const char *joined(parser *self, const char *first, const char *second) {
    g_autofree char *both = g_strconcat(first, "\n", second, NULL);
    return g_string_chunk_insert_const(self->texts, both);
}

static gboolean read_time(const json_t *source, const char *key, gint64 *ns) {
    const json_t *value = json_object_get(source, key);
    const double us = json_real_value(value), whole = floor(us);
    if (!json_is_real(value) || fabs(us) > LATEST_US)
        return FALSE;

    /* A time since 1970 has too many nanoseconds for a double. */
    *ns = (gint64)whole * 1000 + llround((us - whole) * 1e3);
    return TRUE;
}

/* Chrome leaves out the length of a span that had not ended, and Perfetto gives it as -1. */
static gboolean read_length(const json_t *source, gint64 *ns) {
    *ns = -1;
    return !json_object_get(source, "dur") ||
           (read_time(source, "dur", ns) && (*ns >= 0 || *ns == -1000));
}

static void named_spans_free(gpointer data) {
    named_spans *self = data;
    g_clear_pointer(&self->spans, g_array_unref);
    g_free(self);
}

/* Counts the event under its name, and tells whether that name's spans are wanted. */
static gboolean note_name(parser *self, const event *next) {
    named_spans *named = g_hash_table_lookup(self->names, next->name);
    if (!named) {
        named = g_new0(named_spans, 1);
        named->name = next->name;
        if (span_chosen(self->choice, next->name))
            named->spans = g_array_new(FALSE, FALSE, sizeof(trace_span));
        g_hash_table_insert(self->names, (char *)next->name, named);
    }

    named->events++;
    named->total_ns += (double)MAX(next->length_ns, 0);
    return named->spans != NULL;
}

static gboolean is_where_asked(const parser *self, const event *next) {
    const char *where = self->choice->where;
    return !where || g_str_equal(next->owners[g_str_equal(where, "tid")], self->choice->is);
}

static gboolean take_event(void *context, const json_t *source, GError **error) {
    parser *self = context;
    const char *phase = json_text_at(source, "ph");
    self->seen++;
    if (!*phase || phase[1] || !strchr("XBEbe", *phase))
        return TRUE;

    event next = {.phase = *phase, .name = text_at(self, source, "name"), .length_ns = -1};
    if (!read_time(source, "ts", &next.time_ns) ||
        (*phase == 'X' && !read_length(source, &next.length_ns)))
        return FAIL(error,
                    "event %zu, of %.80s: its \"ts\" or \"dur\" is not a time in microseconds",
                    self->seen, next.name);
    self->last_ns = MAX(self->last_ns, next.time_ns + MAX(next.length_ns, 0));

    for (int i = 0; i < OWNERS; i++)
        next.owners[i] = text_at(self, source, owner_keys[i]);
    const gboolean is_wanted = *next.name && note_name(self, &next);

    /* An end with no name closes whichever span its thread is in, so those are all needed. */
    if (!is_where_asked(self, &next) || (!is_wanted && !strchr("BE", *phase)))
        return TRUE;
    if (self->events->len == 2 * SAMPLES_MAX)
        return FAIL(error, "more than the limit of %d events", 2 * SAMPLES_MAX);

    next.track = joined(self, next.owners[PID],
                        strchr("be", *phase) ? joined(self, next.name, text_at(self, source, "id"))
                                             : next.owners[TID]);
    g_array_append_val(self->events, next);
    return TRUE;
}

/* `first` is its begin if it has one. */
static void add_span(parser *self, const event *first, span_state state, gint64 end_ns) {
    const named_spans *named = g_hash_table_lookup(self->names, first->name);
    if (!named || !named->spans)
        return;

    const char *series = strchr("be", first->phase) ? first->owners[PID] : first->track;
    if (!g_hash_table_contains(self->series, series))
        g_hash_table_insert(self->series, (char *)series,
                            GUINT_TO_POINTER(g_hash_table_size(self->series)));
    const trace_span span = {.state = state,
                             .series = GPOINTER_TO_UINT(g_hash_table_lookup(self->series, series)),
                             .label = ((row_split *)self->table->splits->pdata[PID])->of_row->len,
                             .begin_ns = first->time_ns,
                             .end_ns = end_ns};
    g_array_append_val(named->spans, span);
    for (int i = 0; i < OWNERS; i++)
        split_add(self->table->splits->pdata[i], first->owners[i]);
}

/* `open` has the begins of the end's track, the latest last. */
static void close_span(parser *self, GPtrArray *open, const event *end) {
    enum { DEEPEST_SEARCH = 1000 };
    for (guint depth = 0; depth < MIN(open->len, DEEPEST_SEARCH); depth++) {
        const event *begin = open->pdata[open->len - 1 - depth];
        if (*end->name && end->name != begin->name)
            continue;

        g_ptr_array_remove_index(open, open->len - 1 - depth);
        add_span(self, begin, SPAN_WHOLE, end->time_ns);
        return;
    }
    add_span(self, end, SPAN_UNBEGUN, end->time_ns);
}

static int compare_times(gconstpointer a, gconstpointer b) {
    const event *first = a, *second = b;
    return (first->time_ns > second->time_ns) - (first->time_ns < second->time_ns);
}

static void pair_events(parser *self) {
    g_autoptr(GPtrArray) stacks = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) of_track = g_hash_table_new(NULL, NULL);

    /* The sort is stable, so events of one moment stay in the file's order. */
    g_array_sort(self->events, compare_times);
    for (guint i = 0; i < self->events->len; i++) {
        event *next = &g_array_index(self->events, event, i);
        GPtrArray *open = g_hash_table_lookup(of_track, next->track);
        if (!open) {
            g_ptr_array_add(stacks, open = g_ptr_array_new());
            g_hash_table_insert(of_track, (char *)next->track, open);
        }

        if (next->length_ns >= 0)
            add_span(self, next, SPAN_WHOLE, next->time_ns + next->length_ns);
        else if (next->phase == 'X')
            add_span(self, next, SPAN_UNENDED, self->last_ns);
        else if (strchr("Bb", next->phase))
            g_ptr_array_add(open, next);
        else
            close_span(self, open, next);
    }

    for (guint i = 0; i < stacks->len; i++)
        for (guint k = 0; k < ((GPtrArray *)stacks->pdata[i])->len; k++)
            add_span(self, ((GPtrArray *)stacks->pdata[i])->pdata[k], SPAN_UNENDED, self->last_ns);
}

/* A profile has hundreds of names, and those that recur and take most time are the ones to show. */
static int compare_weights(gconstpointer a, gconstpointer b) {
    const named_spans *first = a, *second = b;
    const double weights[] = {first->events > 1 ? first->total_ns : -1,
                              second->events > 1 ? second->total_ns : -1};
    return weights[0] != weights[1] ? (weights[0] < weights[1]) - (weights[0] > weights[1])
                                    : strcmp(first->name, second->name);
}

static gboolean add_column(parser *self, const named_spans *named, GError **error) {
    const char *id = span_chosen(self->choice, named->name);
    g_ptr_array_add(self->table->found, g_strdup(named->name));
    if (!named->spans || named->spans->len == 0)
        return TRUE;
    if (durations_of(self->table, id))
        return FAIL(error, "two names stand for %s; rename one", id);

    duration_column *column = durations_add(self->table, id);
    timeline_fill(column, named->spans, column->rows);
    gint64 tick_ns = 1000;
    for (guint i = 0; i < column->ms->len; i++) {
        g_array_index(column->places, span_place, i).frame_id = i + 1;
        while (llround(fmin(g_array_index(column->ms, double, i) * 1e6, LONGEST_SPAN_NS)) %
                   tick_ns !=
               0)
            tick_ns /= 10;
    }
    column->tick_ms = tick_ns > 1 ? (double)tick_ns / 1e6 : 0;
    return TRUE;
}

static gboolean check_heading(const char *heading, GError **error) {
    return !heading || g_str_equal(heading, "pid") || g_str_equal(heading, "tid") ||
           FAIL(error, "a Chrome trace has no column \"%s\"; its spans have a pid and a tid",
                heading);
}

duration_table *chrome_parse(const char *text, const span_choice *choice, GError **error) {
    g_autoptr(duration_table) table = durations_new();
    g_auto(parser) self = {.choice = choice,
                           .table = table,
                           .texts = g_string_chunk_new(4096),
                           .events = g_array_new(FALSE, FALSE, sizeof(event)),
                           .names = g_hash_table_new_full(NULL, NULL, NULL, named_spans_free),
                           .series = g_hash_table_new(NULL, NULL),
                           .last_ns = G_MININT64};
    for (int i = 0; i < OWNERS; i++)
        g_ptr_array_add(table->splits, split_new(owner_keys[i]));
    if (!check_heading(choice->by, error) || !check_heading(choice->where, error) ||
        !chrome_visit(text, take_event, &self, error))
        return NULL;

    pair_events(&self);
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_values(self.names), compare_weights);
    for (const GList *named = names; named; named = named->next)
        if (!add_column(&self, named->data, error))
            return NULL;

    const guint processes = ((row_split *)table->splits->pdata[PID])->values->len;
    if (processes == 0 && choice->where)
        return FAIL_NULL(error, "no chosen span's %s is \"%s\"", choice->where, choice->is);
    if (processes > 1 && g_strcmp0(choice->by, "pid") != 0 &&
        !durations_group_by(table, "pid", error))
        return NULL;
    return g_steal_pointer(&table);
}
