#include "replay/program/instruments.h"

#include "base/error.h"
#include "replay/program/allocations.h"
#include "replay/program/costs.h"
#include "replay/program/sampler.h"
#include "samples/csv.h"
#include "samples/stacks.h"

/* A row of phases.csv has these, and ends with the frame's costs. */
enum { FRAME_ID, FIRST_MOMENT };
enum { ALLOCATIONS, IMPORTS, COPIED_BYTES, QUEUE_OPERATIONS, WAKE_UPS, COUNTS };

/* One measurement runs in a process, and the allocator that it watches is the process's too. */
static struct {
    pages rows; /* each is `columns` values of gint64 */
    gsize count, columns;
    guint64 counts_at_start[COUNTS], counts_at_stop[COUNTS];
    gint64 allocations_before_round;
    gint64 allocations_in_flight; /* leaves out those of boxgate's checks, between the rounds */
    void (*trace)(void *context, const void *frame, bg_edge edge, int64_t ns); /* or NULL */
} recorded;

static void before_round(G_GNUC_UNUSED void *context) {
    costs_before_round();
    recorded.allocations_before_round = allocations_so_far();
}

static void observe(void *context, const void *frame, bg_edge edge, int64_t ns) {
    if (edge == BG_BACKEND_BEGIN)
        costs_note_decoder(((const replay_frame *)frame)->stream);
    if (recorded.trace)
        recorded.trace(context, frame, edge, ns);
}

static void after_round(G_GNUC_UNUSED void *context) {
    recorded.allocations_in_flight += allocations_so_far() - recorded.allocations_before_round;
    costs_after_round();
}

static gboolean after_frame(G_GNUC_UNUSED void *context, const replay_frame *frame,
                            const bg_result *result, GError **error) {
    if (!pages_reserve(&recorded.rows, (recorded.count + 1) * recorded.columns * sizeof(gint64)))
        return FAIL(error, "out of memory after the phases of %zu frames", recorded.count);

    gint64 *row = (gint64 *)recorded.rows.data + recorded.count++ * recorded.columns;
    const gsize moments = recorded.columns - FIRST_MOMENT - COSTS;
    row[FRAME_ID] = frame->frame_id;
    memcpy(row + FIRST_MOMENT, result->moments, moments * sizeof *row);
    costs_of_frame(frame->stream, result->edges[BG_STAGE_END] - result->edges[BG_STAGE_BEGIN],
                   row + FIRST_MOMENT + moments);
    return TRUE;
}

gboolean instruments_take_stacks(void) {
    return g_getenv(STACKS_VARIABLE) != NULL;
}

gboolean instruments_save_stacks(const replay *played, const samples *rows, const char *folder,
                                 GError **error) {
    return sampler_save(played, rows, folder, error);
}

void instruments_attach(replay_hooks *hooks) {
    if (instruments_take_stacks()) {
        sampler_attach(hooks, g_getenv(STACKS_VARIABLE));
        return;
    }

    costs_init();
    recorded.trace = hooks->observe;
    hooks->observe = observe;
    hooks->before_round = before_round;
    hooks->after_round = after_round;
    hooks->after_frame = after_frame;
}

static void take_counts(const replay *measured, guint64 counts[COUNTS]) {
    const bg_counters *counters = bg_scheduler_counters(bg_stage_scheduler(measured->stage));
    counts[ALLOCATIONS] = (guint64)recorded.allocations_in_flight;
    counts[IMPORTS] = counters->imports;
    counts[COPIED_BYTES] = counters->copied_bytes;
    counts[QUEUE_OPERATIONS] = counters->queue_operations;
    counts[WAKE_UPS] = counters->wake_ups;
}

void instruments_start(const replay *measured) {
    const uint32_t members = bg_stage_graph(measured->stage)->member_count;
    recorded.columns = FIRST_MOMENT + BG_MOMENT(members, 0) + COSTS;
    costs_start(measured);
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
    for (int cost = 0; cost < COSTS; cost++)
        g_string_append_printf(header, ",%s", cost_columns[cost]);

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
