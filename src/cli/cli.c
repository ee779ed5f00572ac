#include "cli/cli.h"

#include "base/error.h"
#include "base/files.h"

#define COMMAND(name) extern const cli_command cmd_##name;
#include "commands.inc"
#undef COMMAND

const cli_command *const cli_commands[] = {
#define COMMAND(name) &cmd_##name,
#include "commands.inc"
    NULL};

const cli_command *cli_command_named(const char *name) {
    const cli_command *const *command = cli_commands;
    while (*command && !g_str_equal(name, (*command)->name))
        command++;
    return *command;
}

static gboolean append(const char *path, const void *data, gsize size, GError **error) {
    FILE *file = fopen(path, "ae");
    gboolean written = file && fwrite(data, 1, size, file) == size;
    return (file && fclose(file) == 0 && written) || FAIL_ERRNO(error, path);
}

gboolean cli_is_replaced(const char *path) {
    if (g_str_has_prefix(path, "/dev/"))
        return g_str_has_prefix(path, "/dev/shm/");
    return !g_str_equal(path, "-") &&
           (!g_file_test(path, G_FILE_TEST_EXISTS) || g_file_test(path, G_FILE_TEST_IS_REGULAR));
}

gboolean cli_write(const char *path, const void *data, gsize size, GError **error) {
    if (g_str_equal(path, "-"))
        return fwrite(data, 1, size, stdout) == size || FAIL_ERRNO(error, "stdout");
    return cli_is_replaced(path) ? file_write(path, data, (gssize)size, error)
                                 : append(path, data, size, error);
}

gboolean cli_add_to_job_summary(const GString *markdown, GError **error) {
    const char *summary = g_getenv("GITHUB_STEP_SUMMARY");
    return !summary || !*summary || append(summary, markdown->str, markdown->len, error);
}

int cli_exit_status(status worst, gboolean allow_skip) {
    if (worst == STATUS_FAIL)
        return EXIT_FAILED;
    return worst == STATUS_PASS || allow_skip ? EXIT_PASSED : EXIT_SKIPPED;
}
