/* A command's words to its options and operands. */
#include "cli/help.h"

static GStrv usage_error(const cli_command *command, const char *problem) {
    cli_fail(EXIT_USAGE, "%s\nTry: boxgate %s --help", problem, command->name);
    return NULL;
}

static GStrv flag_error(const command_flags *known, char **argv, const GError *error) {
    g_autofree char *suggestion = NULL;
    if (g_error_matches(error, G_OPTION_ERROR, G_OPTION_ERROR_UNKNOWN_OPTION))
        suggestion = help_suggest_flag(known, argv);

    g_autofree char *problem = g_strconcat(error->message, suggestion, NULL);
    return usage_error(known->command, problem);
}

static gboolean serve_help(const char *flag, G_GNUC_UNUSED const char *value, gpointer known,
                           G_GNUC_UNUSED GError **error) {
    help_print(known, g_str_equal(flag, "--help-all"));
    exit(fflush(stdout) == 0 ? EXIT_PASSED : EXIT_FAILED);
}

/* GLib parses, but the help is ours: its own cannot be wrapped, or grouped on one page. */
static GOptionContext *context_of(command_flags *known, options *given, GStrv *operands) {
    const GOptionEntry common[] = {
        {"help", 'h', G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK, serve_help, NULL, NULL},
        {"help-all", 0, G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK, serve_help, NULL, NULL},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, operands, NULL, NULL},
        G_OPTION_ENTRY_NULL};

    GOptionContext *context = g_option_context_new(NULL);
    g_option_context_set_help_enabled(context, FALSE);
    g_option_context_set_main_group(context, g_option_group_new(NULL, NULL, NULL, known, NULL));
    g_option_context_add_main_entries(context, common, NULL);
    if (known->own)
        g_option_context_add_main_entries(context, known->own, NULL);
    options_add_flags(given, known->groups, context);
    return context;
}

GStrv cli_parse(const cli_command *command, char **argv, const GOptionEntry *flags,
                option_groups groups, options *given, guint least, guint most) {
    command_flags known = {command, flags, groups};
    g_auto(GStrv) operands = NULL;
    g_autoptr(GOptionContext) context = context_of(&known, given, &operands);

    g_auto(GStrv) words = g_strdupv(argv);
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse_strv(context, &words, &error))
        return flag_error(&known, argv, error);
    if (!options_from_environment(given, groups, &error))
        return usage_error(command, error->message);

    if (!operands)
        operands = g_new0(char *, 1);
    guint count = g_strv_length(operands);
    if (count >= least && count <= most)
        return g_steal_pointer(&operands);

    g_autofree char *problem =
        count < least ? g_strdup_printf("%s needs %s", command->name, command->operands)
                      : g_strdup_printf("unexpected argument '%s'", operands[most]);
    return usage_error(command, problem);
}
