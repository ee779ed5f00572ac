#include "scenario/program/instruments.h"

#include "base/files.h"
#include "runtime/clock.h"
#include "samples/csv.h"

#include <unistd.h>

enum { FRAME_ID, KEPT_WAITING, FIRST_MOMENT };
enum { MOST_THREADS = 128 };
enum { ALLOCATIONS, IMPORTS, COPIED_BYTES, QUEUE_OPERATIONS, WAKE_UPS, COUNTS };

/* One measurement runs in a process, and the allocator that it watches is the process's too. */
static struct {
    gint64 *rows;
    gsize count, columns;
    int schedstats[MOST_THREADS], threads;
    gint64 waited_before, waited;
    guint64 counts[COUNTS];
} recorded;

/* The time for which this process's threads have been ready to run without a CPU. A kernel that
 * does not keep it has no such files, and then it is all the time in which the process did not run.
 */
static gint64 time_kept_waiting(void) {
    if (recorded.threads == 0)
        return bg_now_ns() - bg_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    gint64 total = 0;
    for (int i = 0; i < recorded.threads; i++) {
        char text[96] = "";
        const char *second =
            pread(recorded.schedstats[i], text, sizeof text - 1, 0) > 0 ? strchr(text, ' ') : NULL;
        total += second ? g_ascii_strtoll(second, NULL, 10) : 0;
    }
    return total;
}

static void open_schedstats(void) {
    g_auto(GStrv) threads = file_list("/proc/self/task", "", NULL);
    for (char **thread = threads; thread && *thread && recorded.threads < MOST_THREADS; thread++) {
        g_autofree char *path = g_strdup_printf("/proc/self/task/%s/schedstat", *thread);
        recorded.schedstats[recorded.threads] = file_open(path, G_MAXSIZE, NULL);
        recorded.threads += recorded.schedstats[recorded.threads] >= 0;
    }
}

static void before_round(G_GNUC_UNUSED void *context) {
    recorded.waited_before = time_kept_waiting();
}

static void after_frame(G_GNUC_UNUSED void *context, const replay_frame *frame,
                        const bg_result *result) {
    if (frame->stream == 0)
        recorded.waited = time_kept_waiting() - recorded.waited_before;
    gint64 *row = recorded.rows + recorded.count++ * recorded.columns;
    row[FRAME_ID] = frame->frame_id;
    row[KEPT_WAITING] = MAX(recorded.waited, 0);
    memcpy(row + FIRST_MOMENT, result->moments, (recorded.columns - FIRST_MOMENT) * sizeof *row);
}

void instruments_attach(replay_hooks *hooks) {
    hooks->before_round = before_round;
    hooks->after_frame = after_frame;
}

/* Leaves the totals at the first call, and their growth at the second. */
static void take_counts(const replay *measured) {
    const bg_counters *counters = bg_scheduler_counters(bg_stage_scheduler(measured->stage));
    const guint64 totals[COUNTS] = {allocations_so_far(), counters->imports, counters->copied_bytes,
                                    counters->queue_operations, counters->wake_ups};
    for (int i = 0; i < COUNTS; i++)
        recorded.counts[i] = totals[i] - recorded.counts[i];
}

void instruments_start(const replay *measured, gsize capacity) {
    recorded.columns = FIRST_MOMENT + BG_MOMENT(bg_stage_graph(measured->stage)->member_count, 0);
    recorded.rows = g_new(gint64, capacity * recorded.columns);
    open_schedstats();
    take_counts(measured);
}

void instruments_stop(const replay *measured) {
    take_counts(measured);
}

gsize instruments_size(void) {
    return recorded.count * recorded.columns * sizeof *recorded.rows;
}

static gboolean write_moments(const bg_graph *graph, const char *folder, GError **error) {
    g_autoptr(GString) header =
        g_string_new("frame_id,kept_waiting_ns,acquired_ns,bound_ns,retired_ns,released_ns");
    for (uint32_t m = 0; m < graph->member_count; m++)
        for (const char *const *moment = (const char *[]){"enqueue", "start", "begin", "end", NULL};
             *moment; moment++)
            g_string_append_printf(header, ",%s_%s_ns", graph->members[m].name, *moment);
    g_autofree char *path = g_build_filename(folder, PHASES_FILE, NULL);
    csv_writer *writer = csv_create(path, header->str, error);
    for (gsize i = 0; writer && i < recorded.count * recorded.columns; i++)
        csv_put_integer(writer, recorded.rows[i], (i + 1) % recorded.columns == 0);
    return writer && csv_finish(writer, error);
}

gboolean instruments_report(const replay *measured, json_t *metrics, const char *folder,
                            GError **error) {
    static const char *const names[COUNTS] = {"allocations", "imports", "copied_bytes",
                                              "queue_operations", "wake_ups"};
    json_t *counts = json_object();
    for (int i = 0; i < COUNTS; i++)
        json_object_set_new(counts, names[i], json_integer((json_int_t)recorded.counts[i]));
    json_object_set_new(json_object_get(metrics, "measured"), "counters", counts);
    return !folder || write_moments(bg_stage_graph(measured->stage), folder, error);
}
