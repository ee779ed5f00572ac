#include "replay/program/instruments.h"

#include "base/error.h"
#include "samples/csv.h"

enum { FRAME_ID, FIRST_MOMENT };
enum { ALLOCATIONS, IMPORTS, COPIED_BYTES, QUEUE_OPERATIONS, WAKE_UPS, COUNTS };

/* One measurement runs in a process, and the allocator that it watches is the process's too. */
static struct {
    pages rows; /* each is `columns` values of gint64 */
    gsize count, columns;
    guint64 counts_at_start[COUNTS], counts_at_stop[COUNTS];
    guint64 allocations_before_round;
    guint64 allocations_in_flight; /* leaves out those of boxgate's checks, between the rounds */
} recorded;

static void before_round(G_GNUC_UNUSED void *context) {
    recorded.allocations_before_round = allocations_so_far();
}

static void after_round(G_GNUC_UNUSED void *context) {
    recorded.allocations_in_flight += allocations_so_far() - recorded.allocations_before_round;
}

static gboolean after_frame(G_GNUC_UNUSED void *context, const replay_frame *frame,
                            const bg_result *result, GError **error) {
    if (!pages_reserve(&recorded.rows, (recorded.count + 1) * recorded.columns * sizeof(gint64)))
        return FAIL(error, "out of memory after the phases of %zu frames", recorded.count);

    gint64 *row = (gint64 *)recorded.rows.data + recorded.count++ * recorded.columns;
    row[FRAME_ID] = frame->frame_id;
    memcpy(row + FIRST_MOMENT, result->moments, (recorded.columns - FIRST_MOMENT) * sizeof *row);
    return TRUE;
}

void instruments_attach(replay_hooks *hooks) {
    hooks->before_round = before_round;
    hooks->after_round = after_round;
    hooks->after_frame = after_frame;
}

static void take_counts(const replay *measured, guint64 counts[COUNTS]) {
    const bg_counters *counters = bg_scheduler_counters(bg_stage_scheduler(measured->stage));
    counts[ALLOCATIONS] = recorded.allocations_in_flight;
    counts[IMPORTS] = counters->imports;
    counts[COPIED_BYTES] = counters->copied_bytes;
    counts[QUEUE_OPERATIONS] = counters->queue_operations;
    counts[WAKE_UPS] = counters->wake_ups;
}

void instruments_start(const replay *measured) {
    recorded.columns = FIRST_MOMENT + BG_MOMENT(bg_stage_graph(measured->stage)->member_count, 0);
    take_counts(measured, recorded.counts_at_start);
}

void instruments_stop(const replay *measured) {
    take_counts(measured, recorded.counts_at_stop);
}

gsize instruments_size(void) {
    return recorded.count * recorded.columns * sizeof(gint64);
}

static gboolean write_moments(const bg_graph *graph, const char *folder, GError **error) {
    static const char *const moments[BG_MEMBER_MOMENTS] = {"enqueue", "start", "begin", "end"};
    g_autoptr(GString) header =
        g_string_new("frame_id,acquired_ns,bound_ns,retired_ns,released_ns");
    for (uint32_t m = 0; m < graph->member_count; m++)
        for (int i = 0; i < BG_MEMBER_MOMENTS; i++)
            g_string_append_printf(header, ",%s_%s_ns", graph->members[m].name, moments[i]);

    g_autofree char *path = g_build_filename(folder, PHASES_FILE, NULL);
    csv_writer *writer = csv_create(path, header->str, error);
    if (!writer)
        return FALSE;

    const gint64 *values = recorded.rows.data;
    for (gsize i = 0; i < recorded.count * recorded.columns; i++)
        csv_put_integer(writer, values[i], (i + 1) % recorded.columns == 0);
    return csv_finish(writer, error);
}

gboolean instruments_report(const replay *measured, json_t *metrics, const char *folder,
                            GError **error) {
    static const char *const names[COUNTS] = {"allocations", "imports", "copied_bytes",
                                              "queue_operations", "wake_ups"};
    json_t *counts = json_object();
    for (int i = 0; i < COUNTS; i++)
        json_object_set_new(
            counts, names[i],
            json_integer((json_int_t)(recorded.counts_at_stop[i] - recorded.counts_at_start[i])));
    json_object_set_new(json_object_get(metrics, "measured"), "counters", counts);
    return !folder || write_moments(bg_stage_graph(measured->stage), folder, error);
}
