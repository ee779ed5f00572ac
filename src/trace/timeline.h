/* From a trace's paired events to a column of spans. A recording starts and stops while a pipeline
 * runs, so this tells the spans that its edges cut through from those that have lost an event. */
#ifndef BOXGATE_TRACE_TIMELINE_H
#define BOXGATE_TRACE_TIMELINE_H

#include "samples/durations.h"

typedef enum { SPAN_WHOLE, SPAN_UNENDED, SPAN_UNBEGUN, SPAN_BROKEN } span_state;

typedef struct {
    span_state state;
    guint32 series; /* spans that follow one another, as on one stream or thread, share this */
    guint32 label;  /* for the caller */
    gint64 frame_id;
    gint64 begin_ns; /* with no begin, its end */
    gint64 end_ns;   /* with no end, the time of the trace's last event */
} trace_span;

/* Adds the whole spans to an empty column in the order in which they began, and their labels to
 * `labels`. It counts the others. `spans` is of trace_span, and is reordered. */
void timeline_fill(duration_column *column, GArray *spans, GArray *labels);

#endif
