#include "cli/cli.h"

#include <errno.h>
#include <locale.h>

#define COMMAND(name) extern const cli_command cmd_##name;
#include "commands.inc"
#undef COMMAND

static const cli_command *const commands[] = {
#define COMMAND(name) &cmd_##name,
#include "commands.inc"
    NULL};

static void print_usage(FILE *stream) {
    fputs("Usage: boxgate COMMAND [OPTION...]\n\nA latency gate for SSD BoxDecode.\n\nCommands:\n",
          stream);
    for (const cli_command *const *command = commands; *command; command++)
        fprintf(stream, "  %-11s %s\n", (*command)->name, (*command)->summary);
    fputs("\nStart with `boxgate run`. Every command has --help.\n", stream);
}

static int dispatch(int argc, char **argv) {
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_USAGE;
    }
    if (g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, argv[1])) {
        print_usage(stdout);
        return EXIT_PASSED;
    }
    if (g_str_equal(argv[1], "--version")) {
        printf("boxgate %s\n", bg_version());
        return EXIT_PASSED;
    }
    for (const cli_command *const *command = commands; *command; command++)
        if (g_str_equal(argv[1], (*command)->name))
            return (*command)->main(argv + 1);
    return cli_fail(EXIT_USAGE, "unknown command '%s'\nTry: boxgate --help", argv[1]);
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
