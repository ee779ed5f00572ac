#include "report/table.h"

text_table *table_new(const char *const *titles) {
    text_table *self = g_new(text_table, 1);
    *self = (text_table){.titles = titles,
                         .cells = g_ptr_array_new_with_free_func(g_free),
                         .links = g_ptr_array_new_with_free_func(g_free),
                         .tones = g_array_new(FALSE, TRUE, sizeof(cell_tone)),
                         .notes = g_ptr_array_new_with_free_func(g_free)};
    return self;
}

void table_add(text_table *self, const char *format, ...) {
    va_list values;
    va_start(values, format);
    table_add_taken(self, g_strdup_vprintf(format, values));
    va_end(values);
}

void table_add_taken(text_table *self, char *text) {
    g_ptr_array_add(self->cells, text);
    g_ptr_array_add(self->links, NULL);
    g_array_set_size(self->tones, self->cells->len);
}

/* The link comes from a results folder, so it may not be a script or break out of its markup. */
void table_link(text_table *self, const char *url) {
    if (url && (g_str_has_prefix(url, "https://") || g_str_has_prefix(url, "http://")))
        self->links->pdata[self->links->len - 1] = g_uri_escape_string(url, ":/?#@&=+,;%", FALSE);
}

void table_tone(text_table *self, cell_tone tone) {
    g_array_index(self->tones, cell_tone, self->tones->len - 1) = tone;
}

guint table_columns(const text_table *self) {
    return g_strv_length((char **)self->titles);
}

guint table_rows(const text_table *self) {
    return self->cells->len / MAX(table_columns(self), 1);
}

const char *table_title(const text_table *self, guint column) {
    return self->titles[column] + table_is_numeric(self, column);
}

gboolean table_is_numeric(const text_table *self, guint column) {
    return self->titles[column][0] == '>';
}

void table_free(text_table *self) {
    g_ptr_array_unref(self->cells);
    g_ptr_array_unref(self->links);
    g_array_unref(self->tones);
    g_ptr_array_unref(self->notes);
    g_free(self);
}
