#include "trace/timeline.h"

#include "samples/spans.h"

static int compare_begins(gconstpointer a, gconstpointer b) {
    const trace_span *first = a, *second = b;
    return (first->begin_ns > second->begin_ns) - (first->begin_ns < second->begin_ns);
}

/* Of a series' whole spans. With several frames in flight, one that began before the recording may
 * end after the next has begun, but not after that has ended. */
typedef struct {
    gboolean has_whole;
    gint64 first_end_ns, last_begin_ns;
} series_edges;

static void count_unpaired(duration_column *column, const trace_span *span, series_edges edges) {
    const gboolean is_first = !edges.has_whole || span->end_ns < edges.first_end_ns;
    const gboolean is_last = !edges.has_whole || span->begin_ns > edges.last_begin_ns;
    if (span->state == SPAN_UNBEGUN && is_first) {
        column->cut++;
    } else if (span->state == SPAN_UNENDED && is_last) {
        column->cut++;
        column->hang_ms = MAX(column->hang_ms, span_length_ms(span->begin_ns, span->end_ns));
    } else {
        column->broken++;
    }
}

void timeline_fill(duration_column *column, GArray *spans, GArray *labels) {
    g_array_sort(spans, compare_begins);
    guint32 series = 0;
    for (guint i = 0; i < spans->len; i++)
        series = MAX(series, g_array_index(spans, trace_span, i).series + 1);

    g_autofree series_edges *edges = g_new0(series_edges, series + 1);
    for (guint i = 0; i < spans->len; i++) {
        const trace_span *span = &g_array_index(spans, trace_span, i);
        if (span->state != SPAN_WHOLE)
            continue;

        series_edges *known = &edges[span->series];
        *known = (series_edges){TRUE, known->has_whole ? known->first_end_ns : span->end_ns,
                                span->begin_ns};
        const double ms = span_length_ms(span->begin_ns, span->end_ns);
        const span_place place = {span->frame_id, span->begin_ns};
        g_array_append_val(column->ms, ms);
        g_array_append_val(column->places, place);
        g_array_append_val(labels, span->label);
    }

    for (guint i = 0; i < spans->len; i++) {
        const trace_span *span = &g_array_index(spans, trace_span, i);
        if (span->state != SPAN_WHOLE)
            count_unpaired(column, span, edges[span->series]);
    }
}
