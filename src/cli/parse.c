/* A command's words to its request. */
#include "base/error.h"
#include "cli/help.h"

static gboolean read_flags(const cli_command *command, char *const *argv, command_request *request,
                           GError **error) {
    gboolean help = FALSE, help_all = FALSE;
    const GOptionEntry common[] = {
        {"help", 'h', 0, G_OPTION_ARG_NONE, &help, NULL, NULL},
        {"help-all", 0, 0, G_OPTION_ARG_NONE, &help_all, NULL, NULL},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &request->operands, NULL, NULL},
        G_OPTION_ENTRY_NULL};

    /* GLib parses, but the help is ours: its own cannot be wrapped, or grouped on one page. */
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_help_enabled(context, FALSE);
    g_option_context_set_main_group(context, options_flag_group(&request->typed, command->groups));
    g_option_context_add_main_entries(context, common, NULL);

    g_auto(GStrv) words = g_strdupv((char **)argv);
    if (!g_option_context_parse_strv(context, &words, error))
        return FALSE;
    if (help || help_all) {
        help_print(command, help_all);
        exit(fflush(stdout) == 0 ? EXIT_PASSED : EXIT_FAILED);
    }

    if (!request->operands)
        request->operands = g_new0(char *, 1);
    return TRUE;
}

static gboolean check_operands(const cli_command *command, char **operands, GError **error) {
    const guint count = g_strv_length(operands);
    if (count < command->operands.least)
        return FAIL(error, "%s needs %s", command->name, command->operands.form);
    return count <= command->operands.most ||
           FAIL(error, "unexpected argument '%s'", operands[command->operands.most]);
}

static gboolean check_lines(const options *typed, GError **error) {
    for (int id = 0; id < OPT_COUNT; id++) {
        g_auto(options) inner = {0};
        if (option_specs[id].kind == OPTION_LINE && typed->given[id] &&
            !options_read_line(&inner, LINE_GROUPS, typed->given[id], error)) {
            g_prefix_error(error, "--%s: ", option_specs[id].flag);
            return FALSE;
        }
    }
    return TRUE;
}

static gboolean read_request(const cli_command *command, char *const *argv,
                             command_request *request, GError **error) {
    if (!read_flags(command, argv, request, error))
        return FALSE;

    options_inherit(&request->given, &request->typed);
    return options_resolve_paths(&request->given, error) &&
           options_from_environment(&request->given, command->groups, error) &&
           check_operands(command, request->operands, error) &&
           check_lines(&request->typed, error) &&
           (!command->check || command->check(request, error));
}

/* Gives the command's own words, and leaves those of another command in the request. */
static GStrv split(const cli_command *command, char *const *argv, command_request *request) {
    g_autoptr(GStrvBuilder) own = g_strv_builder_new();
    for (; *argv && !(command->takes_command && g_str_equal(*argv, "--")); argv++)
        g_strv_builder_add(own, *argv);
    request->rest = *argv ? argv + 1 : argv;
    return g_strv_builder_end(own);
}

gboolean cli_parse(const cli_command *command, char *const *argv, command_request *request) {
    request->name = command->name;
    request->has_path_operands = command->operands.are_paths;
    request->operand_use = command->operands.use;
    g_auto(GStrv) own = split(command, argv, request);

    g_autoptr(GError) error = NULL;
    if (!read_request(command, own, request, &error)) {
        const gboolean is_unknown =
            g_error_matches(error, G_OPTION_ERROR, G_OPTION_ERROR_UNKNOWN_OPTION);
        g_autofree char *suggestion = is_unknown ? help_suggest_flag(command, own) : g_strdup("");
        cli_fail(EXIT_USAGE, "%s%s\nTry: boxgate %s --help", error->message, suggestion,
                 command->name);
    } else if (!cli_guard_outputs(request, &error)) {
        cli_fail(EXIT_USAGE, "%s", error->message);
    }
    return !error;
}
