#include "samples/groups.h"

#include "base/error.h"
#include "samples/headings.h"
#include "samples/statistics.h"

static const row_split *split_headed(const duration_table *self, const char *heading) {
    for (guint i = 0; i < self->splits->len; i++)
        if (same_heading(((const row_split *)self->splits->pdata[i])->heading, heading))
            return self->splits->pdata[i];
    return NULL;
}

/* The index in `names` of the part of an earlier group, or of none, that has the value. */
static guint32 part_of(const char *earlier, const row_split *split, guint32 value,
                       GPtrArray *names) {
    g_autofree char *name = split_group_name(split, value);
    g_ptr_array_add(names, earlier && *earlier ? g_strdup_printf("%s, %s", earlier, name)
                                               : g_steal_pointer(&name));
    return names->len - 1;
}

gboolean durations_group_by(duration_table *self, const char *heading, GError **error) {
    const row_split *split = split_headed(self, heading);
    if (!split)
        return FAIL(error, "it has no column \"%s\" to put its spans into groups by", heading);

    g_autoptr(GPtrArray) earlier = self->groups;
    self->groups = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) parts = g_hash_table_new(NULL, NULL); /* to an index, plus one */
    for (guint c = 0; c < self->columns->len; c++) {
        duration_column *column = self->columns->pdata[c];
        g_array_set_size(column->groups, column->ms->len);
        for (guint i = 0; i < column->ms->len; i++) {
            guint32 *group = &g_array_index(column->groups, guint32, i);
            const guint32 was = earlier->len > 0 ? *group : 0;
            const guint32 value =
                g_array_index(split->of_row, guint32, g_array_index(column->rows, guint32, i));

            gpointer key = GSIZE_TO_POINTER((gsize)value * MOST_GROUPS + was);
            guint32 part = GPOINTER_TO_UINT(g_hash_table_lookup(parts, key));
            if (part == 0) {
                part = 1 + part_of(earlier->len > 0 ? earlier->pdata[was] : NULL, split, value,
                                   self->groups);
                g_hash_table_insert(parts, key, GUINT_TO_POINTER(part));
            }
            if (part > MOST_GROUPS)
                return FAIL(error, "%s makes more than the limit of %d groups", heading,
                            MOST_GROUPS);
            *group = part - 1;
        }
    }
    return TRUE;
}

static guint32 group_of(const duration_column *column, guint span) {
    return column->groups->len > 0 ? g_array_index(column->groups, guint32, span) : 0;
}

void durations_skip(duration_table *self, gint64 count) {
    for (guint c = 0; count > 0 && c < self->columns->len; c++) {
        duration_column *column = self->columns->pdata[c];
        g_autofree gint64 *seen = g_new0(gint64, self->groups->len + 1);
        g_autofree guint8 *kept = g_new(guint8, column->ms->len);
        for (guint i = 0; i < column->ms->len; i++)
            kept[i] = seen[group_of(column, i)]++ >= count;
        column_keep(column, kept);
    }
}

static double figure_of(const GArray *ms, double q) {
    return ms->len > 0 ? percentile_of((const double *)ms->data, ms->len, q) : 0;
}

group_figure slowest_group(const duration_table *self, const duration_column *column, double q) {
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (guint i = 0; i < self->groups->len; i++)
        g_ptr_array_add(groups, g_array_new(FALSE, FALSE, sizeof(double)));
    for (guint i = 0; i < column->groups->len; i++)
        g_array_append_val(groups->pdata[group_of(column, i)],
                           g_array_index(column->ms, double, i));

    group_figure slowest = {.ms = figure_of(column->ms, q), .count = column->ms->len};
    for (guint i = 0; i < groups->len; i++) {
        const GArray *ms = groups->pdata[i];
        const double figure = figure_of(ms, q);
        if (ms->len > 0 && ms->len < column->ms->len && figure >= slowest.ms)
            slowest = (group_figure){self->groups->pdata[i], figure, ms->len, i};
    }
    return slowest;
}

GArray *column_of_group(const duration_column *column, guint32 index) {
    GArray *ms = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint i = 0; i < column->ms->len; i++)
        if (group_of(column, i) == index)
            g_array_append_val(ms, g_array_index(column->ms, double, i));
    return ms;
}
