#include "cli/help.h"

#include <errno.h>
#include <locale.h>

static gboolean asks_for_help(const char *word) {
    return g_strv_contains((const char *[]){"help", "--help", "--help-all", "-h", NULL}, word);
}

/* argv[0] is the command's name. */
static int run_command(char **argv) {
    const cli_command *command = cli_command_named(argv[0]);
    g_auto(command_request) request = {0};
    if (command)
        return cli_parse(command, argv, &request) ? command->main(&request) : EXIT_USAGE;

    g_autofree char *suggestion = help_suggest_command(argv[0]);
    return cli_fail(EXIT_USAGE, "unknown command '%s'%s\nTry: boxgate --help", argv[0], suggestion);
}

static int dispatch(int argc, char **argv) {
    if (argc < 2) {
        help_print_commands(stderr);
        return EXIT_USAGE;
    }
    if (g_str_equal(argv[1], "--version")) {
        printf("boxgate %s\n", bg_version());
        return EXIT_PASSED;
    }
    if (!asks_for_help(argv[1]))
        return run_command(argv + 1);

    if (argc > 2 && !asks_for_help(argv[2]))
        return run_command((char *[]){argv[2], (char *)"--help", NULL});
    help_print_commands(stdout);
    return EXIT_PASSED;
}

int main(int argc, char **argv) {
    /* Text is UTF-8 and numbers have a decimal point, whatever the user's locale. */
    setlocale(LC_CTYPE, "C.UTF-8");
    int code = dispatch(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout))
        return cli_fail(code ? code : EXIT_FAILED, "cannot write the output: %s",
                        g_strerror(errno));
    return code;
}
