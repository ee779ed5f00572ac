#include "verdict/timeline.h"

#include "verdict/order.h"

#include <math.h>

enum {
    EARLIEST_SET_CLOCK_S = 1577836800, /* the start of 2020 */
    LONGEST_ROUND_S = 20 * 60 * 60, /* under a day, so that nightly jobs are rounds of their own */
};

typedef struct {
    guint position;
    double time;
    gboolean has_launch_time, machine_is_in_doubt;
} moment;

struct timeline {
    GPtrArray *attempts, *requests;
    launch_order *order;
    GHashTable *moments; /* of each attempt that was given */
};

gboolean attempt_lacks_evidence(const attempt *self) {
    return !self->folder && self->record->request->format != FORMAT_NEAT;
}

gboolean machine_is_in_doubt(const attempt_request *request) {
    return !*request_machine(request) || request_is_from_unnamed_board(request);
}

double seconds_of_timestamp(const char *text) {
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) time = text ? g_date_time_new_from_iso8601(text, utc) : NULL;
    if (!time)
        return NAN;
    return (double)g_date_time_to_unix(time) + g_date_time_get_microsecond(time) / 1e6;
}

double seconds_of_set_clock(const char *text) {
    const double seconds = seconds_of_timestamp(text);
    return seconds >= EARLIEST_SET_CLOCK_S ? seconds : NAN;
}

static moment *moment_new(const attempt_result *result, guint position) {
    const moment made = {.position = position,
                         .time = seconds_of_set_clock(result_time(result)),
                         .has_launch_time = result->request->origin.timestamp != NULL,
                         .machine_is_in_doubt = machine_is_in_doubt(result->request)};
    return g_memdup2(&made, sizeof made);
}

/* A copy of a folder may have been taken while the attempt ran, or of its result alone. */
static int completeness(const attempt *self) {
    return 2 * self->finished + (self->folder != NULL);
}

/* Each attempt's name, to the last of its most complete copies. */
static GHashTable *best_copies(const GPtrArray *attempts) {
    GHashTable *copies = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < attempts->len; i++) {
        attempt *next = attempts->pdata[i];
        char *name = next->record->request->attempt;
        const attempt *known = name ? g_hash_table_lookup(copies, name) : NULL;
        if (name && (!known || completeness(next) >= completeness(known)))
            g_hash_table_insert(copies, name, next);
    }
    return copies;
}

timeline *timeline_new(const GPtrArray *attempts) {
    timeline *self = g_new(timeline, 1);
    *self = (timeline){.attempts = g_ptr_array_new(),
                       .requests = g_ptr_array_new(),
                       .moments = g_hash_table_new_full(NULL, NULL, NULL, g_free)};

    g_autoptr(GHashTable) copies = best_copies(attempts);
    for (guint i = 0; i < attempts->len; i++) {
        attempt *next = attempts->pdata[i];
        attempt_request *request = next->record->request;
        g_hash_table_insert(self->moments, next, moment_new(next->record, i));
        if (request->attempt && g_hash_table_lookup(copies, request->attempt) != next)
            continue;
        g_ptr_array_add(self->attempts, next);
        g_ptr_array_add(self->requests, request);
    }
    self->order = order_new(self->requests);
    return self;
}

void timeline_free(timeline *self) {
    order_free(self->order);
    g_hash_table_unref(self->moments);
    g_ptr_array_unref(self->requests);
    g_ptr_array_unref(self->attempts);
    g_free(self);
}

const GPtrArray *timeline_attempts(const timeline *self) {
    return self->attempts;
}

gboolean timeline_has_several_folders(const timeline *self) {
    const attempt *const *all = (const attempt *const *)self->attempts->pdata;
    return self->attempts->len > 0 && all[0]->place != all[self->attempts->len - 1]->place;
}

static gboolean is_later_by_clock(const moment *later, const moment *earlier) {
    const double gap = later->time - earlier->time; /* NAN if a clock was not set */
    const gboolean is_placed_later = later->position > earlier->position;

    /* This may be another board's attempt, from the same round of jobs. */
    if (later->machine_is_in_doubt)
        return is_placed_later && gap >= LONGEST_ROUND_S;
    if (later->has_launch_time && earlier->has_launch_time && gap > 0)
        return TRUE;
    return is_placed_later && !(gap < 0);
}

succession timeline_after(const timeline *self, const attempt *later, const attempt *earlier) {
    const attempt_request *second = later->record->request, *first = earlier->record->request;
    if (launched_after(self->order, second, first))
        return AFTER_IN_FOLDER;
    if (later->place == earlier->place || launched_after(self->order, first, second))
        return NOT_AFTER;
    return is_later_by_clock(g_hash_table_lookup(self->moments, later),
                             g_hash_table_lookup(self->moments, earlier))
               ? AFTER_BY_CLOCK
               : NOT_AFTER;
}
