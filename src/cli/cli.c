#include "cli/cli.h"

#include "base/error.h"
#include "base/files.h"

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
    if (!options_from_environment(given, groups, &error))
        return usage_error(command, error->message);
    if (count >= least && count <= most)
        return g_steal_pointer(&operands);
    g_autofree char *problem =
        count < least ? g_strdup_printf("%s needs %s", command->name, command->operands)
                      : g_strdup_printf("unexpected argument '%s'", operands[most]);
    return usage_error(command, problem);
}

char **cli_split(char **argv) {
    while (*argv && !g_str_equal(*argv, "--"))
        argv++;
    if (!*argv)
        return argv;
    *argv = NULL;
    return argv + 1;
}

gboolean cli_append(const char *path, const void *data, gsize size, GError **error) {
    FILE *file = fopen(path, "ae");
    gboolean written = file && fwrite(data, 1, size, file) == size;
    return (file && fclose(file) == 0 && written) || FAIL_ERRNO(error, path);
}

gboolean cli_write(const char *path, const void *data, gsize size, GError **error) {
    if (g_str_equal(path, "-"))
        return fwrite(data, 1, size, stdout) == size || FAIL_ERRNO(error, "stdout");
    gboolean special =
        g_str_has_prefix(path, "/dev/") ||
        (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR));
    return special && !g_str_has_prefix(path, "/dev/shm/")
               ? cli_append(path, data, size, error)
               : file_write(path, data, (gssize)size, error);
}

int cli_exit_status(status worst, gboolean allow_skip) {
    return worst == STATUS_FAIL                  ? EXIT_FAILED
           : worst == STATUS_SKIP && !allow_skip ? EXIT_SKIPPED
                                                 : EXIT_PASSED;
}
