#include "analysis/period.h"

enum { LEAST_TIMES_SEEN = 4 };

/* So that a few stray frames, and a few that were missed, hide nothing. */
#define MOST 0.75

/* Adds one to the key's count, and gives that. */
static gsize tally(GHashTable *counts, gsize key) {
    const gsize count = GPOINTER_TO_SIZE(g_hash_table_lookup(counts, GSIZE_TO_POINTER(key))) + 1;
    g_hash_table_insert(counts, GSIZE_TO_POINTER(key), GSIZE_TO_POINTER(count));
    return count;
}

static gsize commonest_gap(const gsize *slow, gsize slow_count) {
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    gsize commonest = 0, most = 0;
    for (gsize i = 1; i < slow_count; i++) {
        const gsize gap = slow[i] - slow[i - 1], seen = tally(counts, gap);
        if (seen > most) {
            commonest = gap;
            most = seen;
        }
    }
    return commonest;
}

guint period_of(const gsize *slow, gsize slow_count, gsize count) {
    const gsize gap = commonest_gap(slow, slow_count);
    if (gap < 2)
        return 0;

    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    gsize in_step = 0;
    for (gsize i = 0; i < slow_count; i++) {
        const gsize seen = tally(counts, slow[i] % gap);
        in_step = MAX(in_step, seen);
    }

    const double expected = MAX((double)slow_count, (double)count / (double)gap);
    return in_step >= LEAST_TIMES_SEEN && (double)in_step >= MOST * expected ? (guint)gap : 0;
}
