#include "samples/splits.h"

row_split *split_new(const char *heading) {
    row_split *self = g_new(row_split, 1);
    *self = (row_split){.heading = g_strdup(heading),
                        .values = g_ptr_array_new_with_free_func(g_free),
                        .of_row = g_array_new(FALSE, FALSE, sizeof(guint32)),
                        .known = g_hash_table_new(g_str_hash, g_str_equal)};
    return self;
}

void split_free(row_split *self) {
    g_free(self->heading);
    g_hash_table_unref(self->known);
    g_ptr_array_unref(self->values);
    g_array_unref(self->of_row);
    g_free(self);
}

void split_add(row_split *self, const char *value) {
    gpointer found;
    guint32 index = self->values->len;
    if (g_hash_table_lookup_extended(self->known, value, NULL, &found)) {
        index = GPOINTER_TO_UINT(found);
    } else {
        g_ptr_array_add(self->values, g_strdup(value));
        g_hash_table_insert(self->known, self->values->pdata[index], GUINT_TO_POINTER(index));
    }
    g_array_append_val(self->of_row, index);
}

char *split_group_name(const row_split *self, guint value) {
    const char *text = self->values->pdata[value];
    if (self->is_runs)
        return g_strdup_printf("the run from line %s", text);
    return g_strdup_printf("%s %s", self->heading, *text ? text : "(empty)");
}
