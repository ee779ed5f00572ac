/* Options as command-line flags. */
#include "options/options.h"

#include "base/error.h"

static gboolean store_flag(const char *name, const char *value, gpointer self, GError **error) {
    /* GLib also accepts --GROUP-FLAG, so the longest flag that ends the name is the one meant. */
    int found = -1;
    for (int id = 0; id < OPT_COUNT; id++)
        if (g_str_has_suffix(name, option_specs[id].flag) &&
            (found < 0 || strlen(option_specs[id].flag) > strlen(option_specs[found].flag)))
            found = id;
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

static gboolean settle_paths(G_GNUC_UNUSED GOptionContext *context,
                             G_GNUC_UNUSED GOptionGroup *group, gpointer data, GError **error) {
    options *self = data;
    for (int id = 0; id < OPT_COUNT; id++) {
        const char *base = id == OPT_REPO_ROOT ? NULL : self->given[OPT_REPO_ROOT];
        if (option_specs[id].kind == OPTION_PATH && self->given[id] &&
            !options_set(self, id, self->given[id], base, error))
            return FALSE;
    }
    return TRUE;
}

void options_add_flags(options *self, option_groups groups, GOptionContext *context) {
    if (!groups)
        return;

    GOptionGroup *flags = g_option_group_new("options", "", "", self, NULL);
    g_option_group_set_parse_hooks(flags, NULL, settle_paths);
    for (int id = 0; id < OPT_COUNT; id++) {
        const option_spec *spec = &option_specs[id];
        if (!(spec->group & groups))
            continue;

        /* FILENAME leaves a value's bytes as they are, whatever the locale. */
        int value = spec->kind == OPTION_FLAG ? G_OPTION_FLAG_NO_ARG : G_OPTION_FLAG_FILENAME;
        GOptionEntry entries[] = {{.long_name = spec->flag,
                                   .flags = value | G_OPTION_FLAG_IN_MAIN | G_OPTION_FLAG_NOALIAS,
                                   .arg = G_OPTION_ARG_CALLBACK,
                                   .arg_data = store_flag,
                                   .description = spec->help,
                                   .arg_description = spec->argument},
                                  G_OPTION_ENTRY_NULL};
        g_option_group_add_entries(flags, entries);
    }
    g_option_context_add_group(context, flags);
}

gboolean options_from_line(options *self, option_groups groups, const GOptionEntry *more,
                           const char *line, GError **error) {
    g_autofree char *command = g_strconcat("boxgate ", line, NULL);
    g_auto(GStrv) words = NULL;
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_help_enabled(context, FALSE);
    if (more)
        g_option_context_add_main_entries(context, more, NULL);
    options_add_flags(self, groups, context);
    return g_shell_parse_argv(command, NULL, &words, error) &&
           g_option_context_parse_strv(context, &words, error) &&
           (!words[1] || FAIL(error, "unexpected argument '%s'", words[1]));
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
