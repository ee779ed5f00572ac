#include "trace/reader/extraction.h"

#include "base/error.h"

static const char *const owner_titles[OWNERS] = {"session", "process", "instance", "phase",
                                                 "stream"};

typedef struct {
    const char *owners[OWNERS];
} series;

typedef struct {
    const char *id;
    GArray *series, *spans;
} component;

struct extraction {
    GArray *components;
};

static void component_clear(gpointer data) {
    component *self = data;
    g_array_unref(self->series);
    g_array_unref(self->spans);
}

extraction *extraction_new(void) {
    extraction *self = g_new(extraction, 1);
    self->components = g_array_new(FALSE, FALSE, sizeof(component));
    g_array_set_clear_func(self->components, component_clear);
    return self;
}

void extraction_free(extraction *self) {
    g_array_unref(self->components);
    g_free(self);
}

static component *component_of(extraction *self, const char *id) {
    for (guint i = 0; i < self->components->len; i++)
        if (g_array_index(self->components, component, i).id == id)
            return &g_array_index(self->components, component, i);

    const component added = {id, g_array_new(FALSE, FALSE, sizeof(series)),
                             g_array_new(FALSE, FALSE, sizeof(trace_span))};
    g_array_append_val(self->components, added);
    return &g_array_index(self->components, component, self->components->len - 1);
}

void extraction_add(extraction *self, const char *id, const char *const owners[OWNERS],
                    trace_span span) {
    component *owner = component_of(self, id);
    if (owner->series->len > MOST_GROUPS)
        return;

    guint index = 0;
    while (index < owner->series->len &&
           memcmp(&g_array_index(owner->series, series, index), owners, sizeof(series)) != 0)
        index++;
    if (index == owner->series->len)
        g_array_append_vals(owner->series, owners, 1);

    span.series = span.label = index;
    g_array_append_val(owner->spans, span);
}

static gboolean differs(const GArray *all, span_owner owner) {
    for (guint i = 1; i < all->len; i++)
        if (g_array_index(all, series, i).owners[owner] !=
            g_array_index(all, series, 0).owners[owner])
            return TRUE;
    return FALSE;
}

/* Adds a row for each series, whose value is the name of its group. */
static void name_groups(const GArray *all, row_split *groups) {
    gboolean is_named[OWNERS];
    for (int owner = 0; owner < OWNERS; owner++)
        is_named[owner] = differs(all, owner);

    for (guint i = 0; i < all->len; i++) {
        g_autoptr(GString) name = g_string_new("");
        for (int owner = 0; owner < OWNERS; owner++)
            if (is_named[owner])
                g_string_append_printf(name, "%s%s %s", name->len > 0 ? ", " : "",
                                       owner_titles[owner],
                                       g_array_index(all, series, i).owners[owner]);
        split_add(groups, name->str);
    }
}

duration_table *extraction_table(extraction *self, GError **error) {
    g_autoptr(duration_table) table = durations_new();
    g_autoptr(row_split) groups = split_new("");
    for (guint c = 0; c < self->components->len; c++) {
        const component *next = &g_array_index(self->components, component, c);
        const guint first_row = groups->of_row->len;
        name_groups(next->series, groups);
        if (next->series->len > MOST_GROUPS || groups->values->len > MOST_GROUPS)
            return FAIL_NULL(error,
                             "the trace has more than the limit of %d streams, plugin "
                             "instances and sessions",
                             MOST_GROUPS);

        duration_column *column = durations_add(table, next->id);
        timeline_fill(column, next->spans, column->groups);
        for (guint i = 0; i < column->groups->len; i++) {
            guint32 *label = &g_array_index(column->groups, guint32, i);
            *label = g_array_index(groups->of_row, guint32, first_row + *label);
        }
    }

    for (guint i = 0; groups->values->len > 1 && i < groups->values->len; i++)
        g_ptr_array_add(table->groups, g_strdup(groups->values->pdata[i]));
    for (guint c = 0; table->groups->len == 0 && c < table->columns->len; c++)
        g_array_set_size(((duration_column *)table->columns->pdata[c])->groups, 0);
    return g_steal_pointer(&table);
}
