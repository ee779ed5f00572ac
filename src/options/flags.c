/* Options as command-line flags. */
#include "options/options.h"

#include "base/error.h"

/* `name` is --FLAG, or a dash and a letter. */
static option_id option_named(const char *name) {
    option_id id = 0;
    while (name[1] == '-' ? !g_str_equal(name + 2, option_specs[id].flag)
                          : name[1] != option_specs[id].letter)
        id++;
    return id;
}

static gboolean store_flag(const char *name, const char *value, gpointer self, GError **error) {
    const option_id found = option_named(name);
    if (option_specs[found].kind == OPTION_PATH && *value) {
        /* Left as typed until --repo-root, which may come later, is known. */
        g_free(((options *)self)->given[found]);
        ((options *)self)->given[found] = g_strdup(value);
        return TRUE;
    }
    if (options_set(self, found, value ? value : "true", NULL, error))
        return TRUE;
    g_prefix_error(error, "%s: ", name);
    return FALSE;
}

gboolean options_resolve_paths(options *self, GError **error) {
    for (int id = 0; id < OPT_COUNT; id++) {
        const char *base = id == OPT_REPO_ROOT ? NULL : self->given[OPT_REPO_ROOT];
        if (option_specs[id].kind == OPTION_PATH && self->given[id] &&
            !options_set(self, id, self->given[id], base, error))
            return FALSE;
    }
    return TRUE;
}

GOptionGroup *options_flag_group(options *self, option_groups groups) {
    GOptionGroup *flags = g_option_group_new(NULL, NULL, NULL, self, NULL);
    for (int id = 0; id < OPT_COUNT; id++) {
        const option_spec *spec = &option_specs[id];
        if (!(spec->group & groups))
            continue;

        /* FILENAME leaves a value's bytes as they are, whatever the locale. */
        int value = spec->kind == OPTION_FLAG ? G_OPTION_FLAG_NO_ARG : G_OPTION_FLAG_FILENAME;
        GOptionEntry entries[] = {{.long_name = spec->flag,
                                   .short_name = spec->letter,
                                   .flags = value,
                                   .arg = G_OPTION_ARG_CALLBACK,
                                   .arg_data = store_flag,
                                   .description = spec->help,
                                   .arg_description = spec->argument},
                                  G_OPTION_ENTRY_NULL};
        g_option_group_add_entries(flags, entries);
    }
    return flags;
}

gboolean options_read_line(options *self, option_groups groups, const char *line, GError **error) {
    g_autofree char *command = g_strconcat("boxgate ", line, NULL);
    g_auto(GStrv) words = NULL;
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_help_enabled(context, FALSE);
    g_option_context_set_main_group(context, options_flag_group(self, groups));
    return g_shell_parse_argv(command, NULL, &words, error) &&
           g_option_context_parse_strv(context, &words, error) &&
           (!words[1] || FAIL(error, "unexpected argument '%s'", words[1]));
}

gboolean options_from_line(options *self, option_groups groups, const char *line, GError **error) {
    return options_read_line(self, groups, line, error) && options_resolve_paths(self, error);
}

void options_to_argv(const options *self, option_groups groups, GStrvBuilder *argv) {
    for (int id = 0; id < OPT_COUNT; id++) {
        const option_spec *spec = &option_specs[id];
        gboolean bare = spec->kind == OPTION_FLAG;
        if (!(spec->group & groups) || !self->given[id] || (bare && !options_flag(self, id)))
            continue;
        g_autofree char *word =
            g_strconcat("--", spec->flag, bare ? NULL : "=", self->given[id], NULL);
        g_strv_builder_add(argv, word);
    }
}
