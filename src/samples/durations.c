#include "samples/durations.h"

#include <math.h>

const char *span_chosen(const span_choice *choice, const char *name) {
    if (choice->spans && g_strv_contains(choice->spans, name))
        return name;

    const char *id = component_named(name);
    return !choice->spans || span_of_component(id) >= 0 ? id : NULL;
}

duration_column *durations_of(const duration_table *self, const char *component) {
    for (guint i = 0; i < self->columns->len; i++) {
        duration_column *column = self->columns->pdata[i];
        if (g_str_equal(column->component, component))
            return column;
    }
    return NULL;
}

duration_column *durations_add(duration_table *self, const char *component) {
    duration_column *column = g_new(duration_column, 1);
    *column = (duration_column){.component = g_strdup(component),
                                .ms = g_array_new(FALSE, FALSE, sizeof(double)),
                                .places = g_array_new(FALSE, FALSE, sizeof(span_place)),
                                .rows = g_array_new(FALSE, FALSE, sizeof(guint32)),
                                .groups = g_array_new(FALSE, FALSE, sizeof(guint32))};
    g_ptr_array_add(self->columns, column);
    return column;
}

static void array_keep(GArray *array, const guint8 *kept) {
    const gsize size = g_array_get_element_size(array);
    guint count = 0;
    for (guint i = 0; i < array->len; i++)
        if (kept[i])
            memmove(array->data + size * count++, array->data + size * i, size);
    g_array_set_size(array, count);
}

void column_keep(duration_column *self, const guint8 *kept) {
    array_keep(self->ms, kept);
    array_keep(self->places, kept);
    array_keep(self->rows, kept);
    array_keep(self->groups, kept);
}

static void column_free(gpointer data) {
    duration_column *column = data;
    g_free(column->component);
    g_array_unref(column->ms);
    g_array_unref(column->places);
    g_array_unref(column->rows);
    g_array_unref(column->groups);
    g_free(column);
}

duration_table *durations_new(void) {
    duration_table *self = g_new(duration_table, 1);
    *self = (duration_table){.columns = g_ptr_array_new_with_free_func(column_free),
                             .ignored = g_ptr_array_new_with_free_func(g_free),
                             .groups = g_ptr_array_new_with_free_func(g_free),
                             .found = g_ptr_array_new_with_free_func(g_free),
                             .splits = g_ptr_array_new_with_free_func((GDestroyNotify)split_free),
                             .lines = g_array_new(FALSE, FALSE, sizeof(guint32))};
    return self;
}

/* The terms add up, so that their order does not matter. */
static guint64 digest_term(guint name, double ms) {
    return span_fingerprint(name, llround(ms * 1e6), 0);
}

char *durations_digest(const duration_table *self) {
    guint64 sum = 0;
    for (int span = 0; self->samples && span < SPAN_COMPONENTS; span++) {
        const guint name = g_str_hash(span_components[span].id);
        for (gsize i = 0; i < self->samples->count; i++)
            sum += digest_term(name, sample_ms(&self->samples->rows[i], span));
    }

    for (guint c = 0; c < self->columns->len; c++) {
        const duration_column *column = self->columns->pdata[c];
        const guint name = g_str_hash(column->component);
        for (guint i = 0; i < column->ms->len; i++)
            sum += digest_term(name, g_array_index(column->ms, double, i));
    }

    g_autofree char *text = g_strdup_printf("%" G_GUINT64_FORMAT, sum);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
}

void durations_free(duration_table *self) {
    g_clear_pointer(&self->samples, samples_free);
    g_ptr_array_unref(self->columns);
    g_ptr_array_unref(self->ignored);
    g_ptr_array_unref(self->groups);
    g_ptr_array_unref(self->found);
    g_ptr_array_unref(self->splits);
    g_array_unref(self->lines);
    g_free(self->loss);
    g_free(self->time);
    g_free(self);
}
