#include "trace/reader/pairing.h"

#include "samples/spans.h"
#include "samples/statistics.h"
#include "trace/reader/extraction.h"

enum { SLOWEST = 5 };
enum { BEGIN, END, EDGES };

typedef struct {
    gint64 time_ns[EDGES];
    guint seen[EDGES]; /* how many events of each there were */
    gint64 frame_id, request_id;
    guint64 run_id, graph_id;
    const char *stream; /* interned */
} span;

/* One of LTTng's sessions. */
typedef struct {
    guint64 recording;
    guint number;      /* from 1 */
    gint64 last_ns[2]; /* of its last event by the tracer's clock, and by a program's own */
} session;

/* The spans of one component of one plugin instance, in one process and one recording. */
typedef struct {
    char *component, *phase, *instance;
    gint64 process;
    session *session;
    gboolean has_own_clock;
    GArray *spans;
    GHashTable *by_identity; /* to an index */
} series;

struct pairing {
    GPtrArray *series, *sessions;
    GHashTable *by_name;
    GString *name; /* kept between events, to save an allocation for each */
    gint64 events;
};

static void series_free(gpointer data) {
    series *self = data;
    g_free(self->component);
    g_free(self->phase);
    g_free(self->instance);
    g_array_unref(self->spans);
    g_hash_table_unref(self->by_identity);
    g_free(self);
}

pairing *pairing_new(void) {
    pairing *self = g_new(pairing, 1);
    *self = (pairing){.series = g_ptr_array_new_with_free_func(series_free),
                      .sessions = g_ptr_array_new_with_free_func(g_free),
                      .by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                      .name = g_string_new("")};
    return self;
}

void pairing_free(pairing *self) {
    g_ptr_array_unref(self->series);
    g_ptr_array_unref(self->sessions);
    g_hash_table_unref(self->by_name);
    g_string_free(self->name, TRUE);
    g_free(self);
}

static const char *series_name(pairing *self, const span_event *event) {
    char source[48];
    g_snprintf(source, sizeof source, "%" G_GINT64_FORMAT " %" G_GUINT64_FORMAT, event->process,
               event->recording);

    const char *const parts[] = {source, event->component, event->phase, event->instance};
    g_string_truncate(self->name, 0);
    for (gsize i = 0; i < G_N_ELEMENTS(parts); i++) {
        g_string_append(self->name, parts[i]);
        g_string_append_c(self->name, '\n');
    }
    return self->name->str;
}

static session *session_of(pairing *self, const span_event *event) {
    for (guint i = 0; i < self->sessions->len; i++)
        if (((session *)self->sessions->pdata[i])->recording == event->recording)
            return self->sessions->pdata[i];

    session *added = g_new(session, 1);
    *added = (session){event->recording, self->sessions->len + 1, {G_MININT64, G_MININT64}};
    g_ptr_array_add(self->sessions, added);
    return added;
}

static series *series_of(pairing *self, const span_event *event) {
    const char *name = series_name(self, event);
    series *found = g_hash_table_lookup(self->by_name, name);
    if (found)
        return found;

    series *added = g_new(series, 1);
    *added = (series){.component = g_utf8_make_valid(event->component, -1),
                      .phase = g_strdup(event->phase),
                      .instance = g_strdup(event->instance),
                      .process = event->process,
                      .session = session_of(self, event),
                      .has_own_clock = event->has_own_clock,
                      .spans = g_array_new(FALSE, FALSE, sizeof(span)),
                      .by_identity = g_hash_table_new(NULL, NULL)};
    g_ptr_array_add(self->series, added);
    g_hash_table_insert(self->by_name, g_strdup(name), added);
    return added;
}

static span *span_of(series *owner, const span_event *event) {
    gpointer key = GSIZE_TO_POINTER(event->identity), index;
    if (!g_hash_table_lookup_extended(owner->by_identity, key, NULL, &index)) {
        index = GUINT_TO_POINTER(owner->spans->len);
        g_hash_table_insert(owner->by_identity, key, index);

        const span added = {.frame_id = event->frame_id,
                            .request_id = event->request_id,
                            .run_id = event->run_id,
                            .graph_id = event->graph_id,
                            .stream = g_intern_string(event->stream)};
        g_array_append_val(owner->spans, added);
    }
    return &g_array_index(owner->spans, span, GPOINTER_TO_UINT(index));
}

void pairing_add(pairing *self, const span_event *event) {
    series *owner = series_of(self, event);
    gint64 *last_ns = &owner->session->last_ns[owner->has_own_clock];
    *last_ns = MAX(*last_ns, event->time_ns);

    span *found = span_of(owner, event);
    const int edge = event->is_end ? END : BEGIN;
    found->time_ns[edge] = event->time_ns;
    found->seen[edge]++;
    self->events++;
}

static gboolean is_whole(const span *self) {
    return self->seen[BEGIN] == 1 && self->seen[END] == 1 &&
           self->time_ns[BEGIN] <= self->time_ns[END];
}

/* Counts of the events that belong to no whole span. */
typedef struct {
    json_int_t begins, ends, repeated;
} unpaired;

static void count_unpaired(const span *broken, unpaired *left) {
    if (broken->seen[BEGIN] > 1 || broken->seen[END] > 1) {
        left->repeated += broken->seen[BEGIN] + broken->seen[END];
        return;
    }
    left->begins += broken->seen[BEGIN];
    left->ends += broken->seen[END];
}

/* Hashes are text, since JSON readers round integers of 64 bits. */
static json_t *hexadecimal(guint64 value) {
    return json_sprintf("%016" G_GINT64_MODIFIER "x", value);
}

static json_t *slowest_spans(const series *self, const span *const *whole, const double *ms,
                             gsize count) {
    gsize order[SLOWEST];
    const gsize found = highest_values(ms, count, order, SLOWEST);

    json_t *list = json_array();
    for (gsize i = 0; i < found; i++) {
        const span *slow = whole[order[i]];
        json_t *entry = json_object();
        json_object_set_new(entry, "frame_id", json_integer(slow->frame_id));
        json_object_set_new(entry, "request_id", json_integer(slow->request_id));
        json_object_set_new(entry, "duration_ms", json_real(ms[order[i]]));
        json_object_set_new(entry, "run_id_hash", hexadecimal(slow->run_id));
        json_object_set_new(entry, "graph_id_hash", hexadecimal(slow->graph_id));
        json_object_set_new(entry, "plugin_instance_id", json_text(self->instance));
        json_array_append_new(list, entry);
    }
    return list;
}

/* NULL if the series has no whole span. */
static json_t *series_summary(const series *self, unpaired *left) {
    g_autofree double *ms = g_new(double, self->spans->len);
    g_autofree const span **whole = g_new(const span *, self->spans->len);
    gsize count = 0;
    guint64 fingerprint = 0;
    for (guint i = 0; i < self->spans->len; i++) {
        const span *next = &g_array_index(self->spans, span, i);
        if (!is_whole(next)) {
            count_unpaired(next, left);
            continue;
        }

        whole[count] = next;
        ms[count++] = span_length_ms(next->time_ns[BEGIN], next->time_ns[END]);
        fingerprint += span_fingerprint(next->frame_id, next->time_ns[BEGIN], next->time_ns[END]);
    }
    if (count == 0)
        return NULL;

    g_auto(distribution) sorted = distribution_of(ms, count);
    json_t *summary = json_object();
    json_object_set_new(summary, "kernel_name", json_text(self->component));
    json_object_set_new(summary, "phase", json_text(self->phase));
    json_object_set_new(summary, "plugin_instance_id", json_text(self->instance));
    json_object_set_new(summary, "vpid", json_integer(self->process));
    json_object_update_new(summary, distribution_summary(&sorted));
    json_object_set_new(summary, "fingerprint", hexadecimal(fingerprint));
    json_object_set_new(summary, "slowest", slowest_spans(self, whole, ms, count));
    return summary;
}

json_t *pairing_summary(const pairing *self, guint64 discarded_events, guint64 discarded_packets) {
    unpaired left = {0};
    json_t *components = json_array();
    for (guint i = 0; i < self->series->len; i++)
        json_array_append_new(components, series_summary(self->series->pdata[i], &left));
    const gboolean has_loss =
        left.begins || left.ends || left.repeated || discarded_events || discarded_packets;

    json_t *summary = json_object();
    json_object_set_new(summary, "events", json_integer(self->events));
    json_object_set_new(summary, "complete", json_boolean(!has_loss));
    json_object_set_new(summary, "discarded_events", json_integer((json_int_t)discarded_events));
    json_object_set_new(summary, "discarded_packets", json_integer((json_int_t)discarded_packets));
    json_object_set_new(summary, "unmatched_begins", json_integer(left.begins));
    json_object_set_new(summary, "unmatched_ends", json_integer(left.ends));
    json_object_set_new(summary, "repeated_events", json_integer(left.repeated));
    json_object_set_new(summary, "components", components);
    return summary;
}

static trace_span extracted(const series *owner, const span *self) {
    trace_span found = {.state = is_whole(self) ? SPAN_WHOLE : SPAN_BROKEN,
                        .frame_id = self->frame_id,
                        .begin_ns = self->time_ns[BEGIN],
                        .end_ns = self->time_ns[END]};
    if (self->seen[BEGIN] + self->seen[END] > 1)
        return found;

    found.state = self->seen[BEGIN] ? SPAN_UNENDED : SPAN_UNBEGUN;
    if (self->seen[BEGIN])
        found.end_ns = owner->session->last_ns[owner->has_own_clock];
    else
        found.begin_ns = found.end_ns;
    return found;
}

static const char *interned_number(gint64 number) {
    g_autofree char *digits = g_strdup_printf("%" G_GINT64_FORMAT, number);
    return g_intern_string(digits);
}

duration_table *pairing_table(const pairing *self, GError **error) {
    g_autoptr(extraction) all = extraction_new();
    for (guint s = 0; s < self->series->len; s++) {
        const series *owner = self->series->pdata[s];
        const char *component = g_intern_string(component_of_kernel(owner->component));
        const char *owners[OWNERS] = {[OF_SESSION] = interned_number(owner->session->number),
                                      [OF_PROCESS] = interned_number(owner->process),
                                      [OF_INSTANCE] = g_intern_string(owner->instance),
                                      [OF_PHASE] = g_intern_string(owner->phase)};
        for (guint i = 0; i < owner->spans->len; i++) {
            const span *next = &g_array_index(owner->spans, span, i);
            owners[OF_STREAM] = next->stream;
            extraction_add(all, component, owners, extracted(owner, next));
        }
    }
    return extraction_table(all, error);
}
