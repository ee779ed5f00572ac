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

/* GLib keeps the pointer, so the text is interned. */
static const char *help_text(const option_spec *spec) {
    g_autoptr(GString) help = g_string_new(spec->help);
    for (int i = 0; spec->choices && spec->choices[i]; i++)
        g_string_append_printf(help, "%s%s", i ? "|" : ": ", spec->choices[i]);
    if (spec->fallback)
        g_string_append_printf(help, " (default: %s)", spec->fallback);
    return g_intern_string(help->str);
}

static GOptionGroup *flags_of(options *self, option_groups group, const char *name,
                              const char *title) {
    GOptionGroup *flags = g_option_group_new(name, title, title, self, NULL);
    g_option_group_set_parse_hooks(flags, NULL, settle_paths);
    for (int id = 0; id < OPT_COUNT; id++) {
        const option_spec *spec = &option_specs[id];
        if (spec->group != group)
            continue;
        GOptionFlags kind =
            spec->kind == OPTION_FLAG ? G_OPTION_FLAG_NO_ARG : G_OPTION_FLAG_FILENAME;
        GOptionEntry entries[] = {{spec->flag, 0,
                                   (int)kind | G_OPTION_FLAG_IN_MAIN | G_OPTION_FLAG_NOALIAS,
                                   G_OPTION_ARG_CALLBACK, store_flag, help_text(spec),
                                   spec->kind == OPTION_CHOICE ? "WORD" : spec->argument},
                                  G_OPTION_ENTRY_NULL};
        g_option_group_add_entries(flags, entries);
    }
    return flags;
}

void options_add_flags(options *self, option_groups groups, GOptionContext *context) {
    static const struct {
        option_groups group;
        const char *name, *title;
    } all[] = {{OPTIONS_LIMITS, "limits", "Limits"},
               {OPTIONS_GATE, "gate", "Gate options"},
               {OPTIONS_WORK, "work", "Work options"},
               {OPTIONS_DECODE, "decode", "Decode options"}};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        if (groups & all[i].group)
            g_option_context_add_group(context,
                                       flags_of(self, all[i].group, all[i].name, all[i].title));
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
