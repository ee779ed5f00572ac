#include "trace/reader/pairing.h"

#include "samples/statistics.h"

enum { SLOWEST = 5 };

typedef struct {
    gint64 time_ns[2]; /* of the begin and the end */
    guint seen[2];
    gint64 frame_id, request_id;
    guint64 run_id, graph_id;
} span;

/* The spans of one component of one plugin instance in one process. */
typedef struct {
    char *component, *phase, *instance;
    gint64 process;
    GArray *spans;
    GHashTable *by_identity; /* to an index */
} series;

struct pairing {
    GPtrArray *series;
    GHashTable *by_name;
    GString *name;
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
    *self = (pairing){g_ptr_array_new_with_free_func(series_free),
                      g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                      g_string_new(""), 0};
    return self;
}

void pairing_free(pairing *self) {
    g_ptr_array_unref(self->series);
    g_hash_table_unref(self->by_name);
    g_string_free(self->name, TRUE);
    g_free(self);
}

static series *series_of(pairing *self, const span_event *event) {
    char process[24];
    g_snprintf(process, sizeof process, "%" G_GINT64_FORMAT, event->process);
    g_string_truncate(self->name, 0);
    for (const char *const *part =
             (const char *[]){process, event->component, event->phase, event->instance, NULL};
         *part; part++)
        g_string_append_c(g_string_append(self->name, *part), '\n');
    series *found = g_hash_table_lookup(self->by_name, self->name->str);
    if (found)
        return found;
    found = g_new(series, 1);
    *found = (series){g_strdup(event->component),
                      g_strdup(event->phase),
                      g_strdup(event->instance),
                      event->process,
                      g_array_new(FALSE, FALSE, sizeof(span)),
                      g_hash_table_new(NULL, NULL)};
    g_ptr_array_add(self->series, found);
    g_hash_table_insert(self->by_name, g_strdup(self->name->str), found);
    return found;
}

void pairing_add(pairing *self, const span_event *event) {
    series *owner = series_of(self, event);
    gpointer key = GSIZE_TO_POINTER(event->identity), index;
    if (!g_hash_table_lookup_extended(owner->by_identity, key, NULL, &index)) {
        index = GUINT_TO_POINTER(owner->spans->len);
        g_hash_table_insert(owner->by_identity, key, index);
        span added = {{0}, {0}, event->frame_id, event->request_id, event->run_id, event->graph_id};
        g_array_append_val(owner->spans, added);
    }
    span *found = &g_array_index(owner->spans, span, GPOINTER_TO_UINT(index));
    found->time_ns[event->is_end] = event->time_ns;
    found->seen[event->is_end]++;
    self->events++;
}

typedef struct {
    json_int_t begins, ends, repeated;
} leftovers;

static gboolean is_whole(const span *candidate, leftovers *left) {
    if (candidate->seen[0] > 1 || candidate->seen[1] > 1) {
        left->repeated += candidate->seen[0] + candidate->seen[1];
        return FALSE;
    }
    if (candidate->seen[0] && candidate->seen[1] && candidate->time_ns[0] <= candidate->time_ns[1])
        return TRUE;
    left->begins += candidate->seen[0];
    left->ends += candidate->seen[1];
    return FALSE;
}

/* Hashes are text, since JSON readers round integers of 64 bits. */
static json_t *hexadecimal(guint64 value) {
    return json_sprintf("%016" G_GINT64_MODIFIER "x", value);
}

static json_t *slowest_spans(const series *self, const span *const *whole, const double *ms,
                             gsize count) {
    gsize order[SLOWEST], found = highest_values(ms, count, order, SLOWEST);
    json_t *list = json_array();
    for (gsize i = 0; i < found; i++) {
        const span *slow = whole[order[i]];
        json_array_append_new(
            list, json_pack("{s:I, s:I, s:f, s:o, s:o, s:o}", "frame_id",
                            (json_int_t)slow->frame_id, "request_id", (json_int_t)slow->request_id,
                            "duration_ms", ms[order[i]], "run_id_hash", hexadecimal(slow->run_id),
                            "graph_id_hash", hexadecimal(slow->graph_id), "plugin_instance_id",
                            json_text(self->instance)));
    }
    return list;
}

static json_t *series_summary(const series *self, leftovers *left) {
    g_autofree double *ms = g_new(double, self->spans->len);
    g_autofree const span **whole = g_new(const span *, self->spans->len);
    gsize count = 0;
    guint64 fingerprint = 0;
    for (guint i = 0; i < self->spans->len; i++) {
        const span *next = &g_array_index(self->spans, span, i);
        if (!is_whole(next, left))
            continue;
        whole[count] = next;
        ms[count++] = (double)((guint64)next->time_ns[1] - (guint64)next->time_ns[0]) / 1e6;
        fingerprint += span_fingerprint(next->frame_id, next->time_ns[0], next->time_ns[1]);
    }
    if (count == 0)
        return NULL;
    g_auto(distribution) sorted = distribution_of(ms, count);
    json_t *summary = json_pack("{s:o, s:o, s:o, s:I}", "kernel_name", json_text(self->component),
                                "phase", json_text(self->phase), "plugin_instance_id",
                                json_text(self->instance), "vpid", (json_int_t)self->process);
    json_object_update_new(summary, distribution_summary(&sorted));
    json_object_set_new(summary, "fingerprint", hexadecimal(fingerprint));
    json_object_set_new(summary, "slowest", slowest_spans(self, whole, ms, count));
    return summary;
}

json_t *pairing_summary(const pairing *self, guint64 discarded_events, guint64 discarded_packets) {
    leftovers left = {0};
    json_t *components = json_array();
    for (guint i = 0; i < self->series->len; i++)
        json_array_append_new(components, series_summary(self->series->pdata[i], &left));
    return json_pack(
        "{s:I, s:b, s:I, s:I, s:I, s:I, s:I, s:o}", "events", (json_int_t)self->events, "complete",
        !(left.begins || left.ends || left.repeated || discarded_events || discarded_packets),
        "discarded_events", (json_int_t)discarded_events, "discarded_packets",
        (json_int_t)discarded_packets, "unmatched_begins", left.begins, "unmatched_ends", left.ends,
        "repeated_events", left.repeated, "components", components);
}
