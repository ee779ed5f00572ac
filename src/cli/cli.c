#include "cli/cli.h"

#include <unistd.h>

static GStrv usage_error(const cli_command *command, const char *problem) {
    cli_fail(EXIT_USAGE, "%s\nTry: boxgate %s --help", problem, command->name);
    return NULL;
}

GStrv cli_parse(const cli_command *command, char **argv, const GOptionEntry *flags,
                option_groups groups, options *given, guint least, guint most) {
    g_autofree char *program = g_strconcat("boxgate ", command->name, NULL);
    g_autofree char *example = g_strconcat("Example:\n  ", command->example, NULL);
    g_set_prgname(program);
    g_autoptr(GOptionContext) context = g_option_context_new(command->operands);
    g_option_context_set_summary(context, command->summary);
    g_option_context_set_description(context, example);

    g_auto(GStrv) operands = NULL;
    const GOptionEntry rest[] = {
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &operands, NULL, NULL},
        G_OPTION_ENTRY_NULL};
    g_option_context_add_main_entries(context, rest, NULL);
    if (flags)
        g_option_context_add_main_entries(context, flags, NULL);
    options_add_flags(given, groups, context);

    g_auto(GStrv) words = g_strdupv(argv);
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse_strv(context, &words, &error))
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

G_GNUC_PRINTF(2, 0) static void print_harmless(FILE *stream, const char *format, va_list values) {
    g_autofree char *text = g_strdup_vprintf(format, values);
    for (char *c = text; *c; c++)
        if (g_ascii_iscntrl(*c) && *c != '\n')
            *c = '?';
    fputs(text, stream);
}

int cli_fail(int status, const char *format, ...) {
    fflush(stdout);
    fputs("boxgate: ", stderr);
    va_list values;
    va_start(values, format);
    print_harmless(stderr, format, values);
    va_end(values);
    fputc('\n', stderr);
    return status;
}

gboolean cli_is_fancy(FILE *stream) {
    const char *no_color = g_getenv("NO_COLOR");
    return !(no_color && *no_color) && g_strcmp0(g_getenv("TERM"), "dumb") != 0 &&
           isatty(fileno(stream));
}

void cli_print(cli_style style, const char *format, ...) {
    static const char *const codes[] = {[CLI_BOLD] = "1",
                                        [CLI_DIM] = "2",
                                        [CLI_GOOD] = "1;32",
                                        [CLI_BAD] = "1;31",
                                        [CLI_WARN] = "1;33"};
    gboolean coloured = style != CLI_PLAIN && cli_is_fancy(stdout);
    if (coloured)
        printf("\033[%sm", codes[style]);
    va_list values;
    va_start(values, format);
    print_harmless(stdout, format, values);
    va_end(values);
    if (coloured)
        fputs("\033[0m", stdout);
}
