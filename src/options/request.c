#include "options/request.h"

void command_request_clear(command_request *self) {
    options_clear(&self->typed);
    options_clear(&self->given);
    g_strfreev(self->operands);
}

static void named_path_clear(gpointer data) {
    named_path *self = data;
    g_free(self->typed);
    g_free(self->absolute);
}

static void add_path(GArray *paths, option_id option, path_use use, const char *typed) {
    named_path added = {option, use, g_strdup(typed), g_canonicalize_filename(typed, NULL)};
    g_array_append_val(paths, added);
}

static void add_paths_of(const options *typed, GArray *paths) {
    for (option_id id = 0; id < OPT_COUNT; id++) {
        const option_spec *spec = &option_specs[id];
        const char *value = typed->given[id];
        if (value && (spec->kind == OPTION_PATH || spec->kind == OPTION_FILE))
            add_path(paths, id, spec->use, value);

        g_auto(options) inner = {0};
        if (value && spec->kind == OPTION_LINE &&
            options_read_line(&inner, LINE_GROUPS, value, NULL))
            add_paths_of(&inner, paths);
    }
}

GArray *command_request_paths(const command_request *self) {
    GArray *paths = g_array_new(FALSE, FALSE, sizeof(named_path));
    g_array_set_clear_func(paths, named_path_clear);
    add_paths_of(&self->typed, paths);
    for (char **operand = self->operands; self->has_path_operands && *operand; operand++)
        add_path(paths, OPT_COUNT, self->operand_use, *operand);
    return paths;
}

const named_path *named_path_find(const GArray *paths, path_use use) {
    for (guint i = 0; i < paths->len; i++)
        if (g_array_index(paths, named_path, i).use == use)
            return &g_array_index(paths, named_path, i);
    return NULL;
}

gboolean named_path_is_stream(const named_path *self) {
    return self->use == PATH_OUTPUT &&
           (g_str_equal(self->typed, "-") || g_str_has_prefix(self->typed, "/dev/std") ||
            g_str_equal(self->typed, "/dev/null"));
}
