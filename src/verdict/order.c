#include "verdict/order.h"

enum { WORD_BITS = 64 };

struct launch_order {
    const GPtrArray *requests;
    GHashTable *positions; /* an attempt's name, to its index plus one */
    gsize words;           /* in one set of attempts */
    guint64 *earlier;      /* for each attempt, the set of those that it was launched after */
};

/* -1 if there is no such attempt. */
static int position_of(const launch_order *self, const char *name) {
    return name ? GPOINTER_TO_INT(g_hash_table_lookup(self->positions, name)) - 1 : -1;
}

static guint64 *earlier_than(const launch_order *self, int position) {
    return self->earlier + (gsize)position * self->words;
}

/* Most attempts name only ones that were recorded before them, so this seldom goes deep. */
static void collect_earlier(launch_order *self, int position, gboolean *visited) {
    if (visited[position])
        return;
    visited[position] = TRUE;

    const attempt_request *request = self->requests->pdata[position];
    guint64 *set = earlier_than(self, position);
    for (char **name = request->identity.after; name && *name; name++) {
        int parent = position_of(self, *name);
        if (parent < 0)
            continue;

        collect_earlier(self, parent, visited);
        set[parent / WORD_BITS] |= G_GUINT64_CONSTANT(1) << parent % WORD_BITS;
        for (gsize word = 0; word < self->words; word++)
            set[word] |= earlier_than(self, parent)[word];
    }
}

launch_order *order_new(const GPtrArray *requests) {
    launch_order *self = g_new0(launch_order, 1);
    self->requests = requests;
    self->positions = g_hash_table_new(g_str_hash, g_str_equal);
    self->words = requests->len / WORD_BITS + 1;
    self->earlier = g_new0(guint64, self->words * requests->len);
    for (guint i = 0; i < requests->len; i++) {
        const attempt_request *request = requests->pdata[i];
        if (request->attempt)
            g_hash_table_insert(self->positions, request->attempt, GUINT_TO_POINTER(i + 1));
    }

    g_autofree gboolean *visited = g_new0(gboolean, requests->len);
    for (guint i = 0; i < requests->len; i++)
        collect_earlier(self, (int)i, visited);
    return self;
}

void order_free(launch_order *self) {
    g_hash_table_unref(self->positions);
    g_free(self->earlier);
    g_free(self);
}

gboolean launched_after(const launch_order *self, const attempt_request *later,
                        const attempt_request *earlier) {
    int second = position_of(self, later->attempt), first = position_of(self, earlier->attempt);
    return first >= 0 && second >= 0 && first != second &&
           (earlier_than(self, second)[first / WORD_BITS] >> first % WORD_BITS & 1);
}

GStrv order_latest(const GPtrArray *requests) {
    g_autoptr(GHashTable) followed = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < requests->len; i++) {
        const attempt_request *request = requests->pdata[i];
        for (char **name = request->identity.after; name && *name; name++)
            g_hash_table_add(followed, *name);
    }

    g_autoptr(GStrvBuilder) latest = g_strv_builder_new();
    for (guint i = 0; i < requests->len; i++) {
        const attempt_request *request = requests->pdata[i];
        if (!g_hash_table_contains(followed, request->attempt))
            g_strv_builder_add(latest, request->attempt);
    }
    return g_strv_builder_end(latest);
}
