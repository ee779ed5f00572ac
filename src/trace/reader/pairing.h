/* Pairing begin and end events by their identity, and never by guess. */
#ifndef BOXGATE_TRACE_READER_PAIRING_H
#define BOXGATE_TRACE_READER_PAIRING_H

#include "base/json.h"
#include "samples/durations.h"

typedef struct {
    gboolean is_end;
    guint64 identity;       /* a hash of every identity field, and the process */
    guint64 recording;      /* a hash of its trace's UUID */
    gboolean has_own_clock; /* or else its time is the tracer's */
    gint64 time_ns, process, frame_id, request_id;
    guint64 run_id, graph_id;
    const char *component, *phase, *instance, *stream;
} span_event;

typedef struct pairing pairing;

pairing *pairing_new(void);
void pairing_free(pairing *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(pairing, pairing_free)

void pairing_add(pairing *self, const span_event *event);

/* The summary of all events, given what the tracer says that it lost. */
json_t *pairing_summary(const pairing *self, guint64 discarded_events, guint64 discarded_packets);

/* Every span, in a group for each stream, plugin instance, process and session. */
duration_table *pairing_table(const pairing *self, GError **error);

#endif
