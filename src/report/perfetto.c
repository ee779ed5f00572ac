/* Chrome's trace JSON: a process for each scenario, a thread for each stream. */
#include "report/report.h"

#include "samples/spans.h"

static void add_event(GString *out, const char *format, ...) G_GNUC_PRINTF(2, 3);
static void add_event(GString *out, const char *format, ...) {
    char event[256];
    va_list values;
    va_start(values, format);
    g_string_append_len(out, event, g_vsnprintf(event, sizeof event, format, values));
    va_end(values);
}

/* Microseconds with three decimals, without the cost of printing a double. */
#define US "%" G_GINT64_FORMAT ".%03d"
#define AS_US(ns) (ns) / 1000, (int)((ns) % 1000)

/* One scenario's frames in the trace. */
typedef struct {
    guint process;
    gint64 origin_ns;
    gboolean nests; /* whether each frame ended before the next began */
} track;

/* Leaves the event's object open. */
static void begin_event(GString *out, const track *on, const sample *row, span_kind span,
                        gint64 time_ns) {
    add_event(out, ",\n{\"name\":\"%s\",\"pid\":%u,\"tid\":%u,\"ts\":" US, span_components[span].id,
              on->process, row->stream, AS_US(time_ns - on->origin_ns));
}

/* `phase` is 'b' where the span begins, and 'e' where it ends. */
static void add_async_keys(GString *out, const track *on, const sample *row, char phase) {
    add_event(out, ",\"ph\":\"%c\",\"cat\":\"frame\",\"id\":\"%u.%u.%" G_GINT64_FORMAT "\"", phase,
              on->process, row->stream, row->frame_id);
}

/* `input` is the frame's name as JSON text. */
static void add_span(GString *out, const track *on, const sample *row, span_kind span,
                     const char *input) {
    const gint64 begin = sample_begin(row, span), end = sample_end(row, span);
    begin_event(out, on, row, span, begin);
    if (on->nests)
        add_event(out, ",\"ph\":\"X\",\"dur\":" US, AS_US(end - begin));
    else
        add_async_keys(out, on, row, 'b');

    if (span == SPAN_STAGE) {
        add_event(out, ",\"args\":{\"frame_id\":%" G_GINT64_FORMAT ",\"preemptions\":%u,\"input\":",
                  row->frame_id, row->preemptions);
        g_string_append_c(g_string_append(out, input), '}');
    }
    g_string_append_c(out, '}');
    if (on->nests)
        return;

    begin_event(out, on, row, span, end);
    add_async_keys(out, on, row, 'e');
    g_string_append_c(out, '}');
}

/* Slices on one thread must nest, so frames that overlap anywhere are all written as async. */
static void add_frames(GString *out, const samples *rows, guint process) {
    track on = {.process = process, .origin_ns = G_MAXINT64, .nests = TRUE};
    for (gsize i = 0; i < rows->count; i++) {
        on.origin_ns = MIN(on.origin_ns, rows->rows[i].stage_begin_ns);
        on.nests &= i == 0 || rows->rows[i].stage_begin_ns >= rows->rows[i - 1].stage_end_ns;
    }

    g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func(free);
    for (guint i = 0; i < rows->inputs->len; i++) {
        g_autoptr(json_t) name = json_text(rows->inputs->pdata[i]);
        g_ptr_array_add(inputs, json_dumps(name, JSON_ENCODE_ANY));
    }

    for (const sample *row = rows->rows; row < rows->rows + rows->count; row++) {
        add_span(out, &on, row, SPAN_STAGE, inputs->pdata[row->input]);
        add_span(out, &on, row, SPAN_BACKEND, NULL);
    }
}

/* A judged trace's spans may overlap in any way, so each is async and has an id of its own. */
static void add_column(GString *out, const duration_column *column, guint process, guint number,
                       gint64 origin_ns) {
    g_autoptr(json_t) component = json_text(column->component);
    g_autofree char *name = json_format(component, JSON_ENCODE_ANY);
    for (guint i = 0; i < column->places->len; i++) {
        const span_place place = g_array_index(column->places, span_place, i);
        const double begin_ms = span_length_ms(origin_ns, place.begin_ns);
        const double edges_ms[] = {begin_ms, begin_ms + g_array_index(column->ms, double, i)};

        for (int edge = 0; edge < 2; edge++) {
            g_string_append(g_string_append(out, ",\n{\"name\":"), name);
            add_event(out,
                      ",\"pid\":%u,\"tid\":0,\"ts\":%.3f,\"ph\":\"%c\",\"cat\":\"frame\","
                      "\"id\":\"%u.%u.%u\",\"args\":{\"frame_id\":%" G_GINT64_FORMAT "}}",
                      process, edges_ms[edge] * 1e3, "be"[edge], process, number, i,
                      place.frame_id);
        }
    }
}

/* A table of durations does not say when its spans began, so it adds nothing. */
static void add_recording(GString *out, const duration_table *spans, guint process) {
    gint64 origin_ns = G_MAXINT64;
    for (guint c = 0; c < spans->columns->len; c++) {
        const GArray *places = ((const duration_column *)spans->columns->pdata[c])->places;
        for (guint i = 0; i < places->len; i++)
            origin_ns = MIN(origin_ns, g_array_index(places, span_place, i).begin_ns);
    }

    for (guint c = 0; c < spans->columns->len; c++)
        add_column(out, spans->columns->pdata[c], process, c, origin_ns);
}

static void add_process(GString *out, const standing *scenario, guint process) {
    g_autofree char *subject = describe_subject(scenario->deciding->record);
    g_autofree char *name = g_strdup_printf("%s %s on %s (%s)", status_name(scenario->status),
                                            scenario->id, scenario->machine, subject);
    g_autoptr(json_t) label = json_pack("{s:s, s:s, s:i, s:{s:o}}", "name", "process_name", "ph",
                                        "M", "pid", process, "args", "name", json_text(name));
    g_autofree char *text = json_dumps(label, JSON_COMPACT);
    g_string_append_printf(out, "%s\n%s", process > 1 ? "," : "", text);

    g_autoptr(samples) rows = attempt_samples(scenario->deciding);
    if (rows) {
        add_frames(out, rows, process);
        return;
    }

    g_autoptr(duration_table) spans = attempt_durations(scenario->deciding);
    if (spans)
        add_recording(out, spans, process);
}

void report_perfetto(GString *out, const history *all) {
    g_string_append(out, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
    guint processes = 0;
    for (guint i = 0; i < all->folders->len; i++) {
        const results_folder *folder = all->folders->pdata[i];
        for (guint s = 0; s < folder->standings->len; s++)
            add_process(out, folder->standings->pdata[s], ++processes);
    }
    g_string_append(out, "\n]}\n");
}
