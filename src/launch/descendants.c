#include "launch/descendants.h"

#include "base/files.h"
#include "host/sysfs.h"

#include <unistd.h>

enum { MOST_NAMED = 5 };

/* From each process to its parent. */
static GHashTable *read_parents(void) {
    GHashTable *parents = g_hash_table_new(NULL, NULL);
    g_auto(GStrv) names = file_list("/proc", "", NULL);
    for (char **name = names; name && *name; name++) {
        const GPid process = (GPid)strtol(*name, NULL, 10);
        if (process > 0)
            g_hash_table_insert(parents, GINT_TO_POINTER(process),
                                GINT_TO_POINTER(host_read_process(process, PROCESS_PARENT)));
    }
    return parents;
}

/* The table was not read in one instant, so a reused pid could make a loop of it. */
static gboolean is_descendant(GHashTable *parents, gpointer process) {
    for (guint steps = g_hash_table_size(parents); process && steps > 0; steps--) {
        process = g_hash_table_lookup(parents, process);
        if (GPOINTER_TO_INT(process) == getpid())
            return TRUE;
    }
    return FALSE;
}

GArray *descendants_list(void) {
    GArray *found = g_array_new(FALSE, FALSE, sizeof(GPid));
    g_autoptr(GHashTable) parents = read_parents();
    GHashTableIter each;
    gpointer process;
    g_hash_table_iter_init(&each, parents);
    while (g_hash_table_iter_next(&each, &process, NULL))
        if (is_descendant(parents, process))
            g_array_append_vals(found, &(GPid){GPOINTER_TO_INT(process)}, 1);
    return found;
}

char *descendants_describe(void) {
    g_autoptr(GArray) found = descendants_list();
    GString *text = g_string_new(found->len ? "" : "one that has ended since");
    for (guint i = 0; i < MIN(found->len, MOST_NAMED); i++) {
        const GPid process = g_array_index(found, GPid, i);
        g_autofree char *path = g_strdup_printf("/proc/%d/comm", process);
        g_autofree char *name = host_read_line(path);
        g_string_append_printf(text, "%s%s (%d)", i ? ", " : "", name ? name : "ended", process);
    }
    if (found->len > MOST_NAMED)
        g_string_append_printf(text, " and %u more", found->len - MOST_NAMED);
    return g_string_free(text, FALSE);
}
