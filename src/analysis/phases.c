#include "analysis/phases.h"

#include "base/error.h"
#include "base/files.h"
#include "base/sheet.h"

const char *const phase_names[PHASES] = {"acquisition",  "binding", "conversion",  "queue_wait",
                                         "worker_start", "decode",  "publish_gap", "publish",
                                         "retirement",   "finish"};

enum { FRAME_ID = PHASES, KEPT_WAITING, FIRST_COST, UNUSED = FIRST_COST + COSTS, ROLES };

/* The phase that a column ends. The samples end the others, so the spans' own edges are boundaries.
 */
static int role_of(const char *column) {
    static const char *const columns[ROLES] = {[ACQUISITION] = "acquired_ns",
                                               [BINDING] = "bound_ns",
                                               [QUEUE_WAIT] = "decode_start_ns",
                                               [DECODE] = "decode_end_ns",
                                               [PUBLISH_GAP] = "publish_begin_ns",
                                               [RETIREMENT] = "retired_ns",
                                               [FRAME_ID] = "frame_id",
                                               [KEPT_WAITING] = "kept_waiting_ns"};
    for (int role = 0; role < UNUSED; role++)
        if (g_strcmp0(column,
                      role < FIRST_COST ? columns[role] : cost_columns[role - FIRST_COST]) == 0)
            return role;
    return g_str_has_prefix(column, "convert") && g_str_has_suffix(column, "_end_ns") ? CONVERSION
                                                                                      : UNUSED;
}

/* The best known part comes first, and each gets no more than those before it have left. Time that
 * a quota took looks like sleep to a thread that also slept. */
static void split(phased_frame *frame, gint64 waited_ns) {
    const gint64 *costs = frame->costs;
    const gint64 throttled_ns = MIN(costs[COST_SLEEP_NS], costs[COST_THROTTLED_NS]);
    const struct {
        int part;
        gint64 ns;
    } claims[] = {{SLEEPING, costs[COST_SLEEP_NS] - throttled_ns},
                  {WAITING, MAX(waited_ns, MAX(costs[COST_WAIT_NS], throttled_ns))},
                  {FAULTING, costs[COST_FAULT_NS]},
                  {COMPUTING, G_MAXINT64}};

    gint64 left_ns = frame->row->stage_end_ns - frame->row->stage_begin_ns;
    for (size_t i = 0; i < G_N_ELEMENTS(claims); i++) {
        frame->parts_ns[claims[i].part] = MIN(claims[i].ns, left_ns);
        left_ns -= frame->parts_ns[claims[i].part];
    }
}

static gboolean read_frame(const sheet_row *row, const int *roles, guint columns,
                           phased_frame *frame) {
    gint64 ends[ROLES] = {0}, value;
    for (guint column = 0; column < columns; column++) {
        if (row->count != columns || !sheet_integer(row->cells[column], &value))
            return FALSE;
        ends[roles[column]] = MAX(ends[roles[column]], value);
    }

    ends[CONVERSION] = MAX(ends[CONVERSION], ends[BINDING]);
    ends[WORKER_START] = frame->row->backend_begin_ns;
    ends[PUBLISH] = frame->row->backend_end_ns;
    ends[FINISH] = frame->row->stage_end_ns;

    /* Format 1 had the wait here and not in the samples, and it counted only with a preemption. */
    const gint64 kept_waiting_ns = frame->row->preemptions > 0 ? ends[KEPT_WAITING] : 0;
    memcpy(frame->costs, ends + FIRST_COST, sizeof frame->costs);
    split(frame, MAX(frame->row->cpu_wait_ns, kept_waiting_ns));

    for (int phase = 0; phase < PHASES; phase++) {
        frame->phases_ns[phase] =
            ends[phase] - (phase ? ends[phase - 1] : frame->row->stage_begin_ns);
        if (frame->phases_ns[phase] < 0)
            return FALSE;
    }
    return ends[FRAME_ID] == frame->row->frame_id;
}

phased_frame *phases_read(const char *folder, const samples *rows, GError **error) {
    g_autofree char *path = g_build_filename(folder, PHASES_FILE, NULL);
    g_autoptr(GBytes) file = file_map(path, G_MAXSIZE, error);
    if (!file)
        return NULL;

    sheet rest = sheet_of_bytes(file, ',');
    g_auto(sheet_row) row = {0};
    sheet_next(&rest, &row);
    g_auto(GStrv) names = sheet_texts(&row);
    guint columns = g_strv_length(names);
    g_autofree int *roles = g_new(int, columns + 1);
    for (guint column = 0; column < columns; column++)
        roles[column] = role_of(names[column]);

    const gboolean has_costs = g_strv_contains((const char **)names, cost_columns[COST_SLEEP_NS]);
    g_autofree phased_frame *frames = g_new(phased_frame, rows->count);
    for (gsize i = 0; i < rows->count; i++) {
        frames[i].row = &rows->rows[i];
        frames[i].has_costs = has_costs;
        if (!sheet_next(&rest, &row) || !read_frame(&row, roles, columns, &frames[i]))
            return FAIL_NULL(error, "%s: row %zu is not the moments of that frame in " SAMPLES_FILE,
                             path, i + 1);
    }
    return g_steal_pointer(&frames);
}
