/* What the commands share: options in, one call, text out. */
#ifndef BOXGATE_CLI_CLI_H
#define BOXGATE_CLI_CLI_H

#include "options/options.h"

enum {
    EXIT_PASSED = 0,
    EXIT_FAILED = 1,
    EXIT_USAGE = 2, /* also input that a command other than `run` cannot read */
    EXIT_SKIPPED = 77,
    EXIT_UNREACHABLE = 255,
};

typedef struct {
    const char *name;
    const char *operands; /* as in "[SCENARIO...]" */
    const char *summary;  /* one line, without a full stop */
    const char *example;  /* a whole command line */
    /* argv[0] is the command's name. Returns the exit status. */
    int (*main)(int argc, char **argv);
} cli_command;

/* Parses the command's own `flags` (or none) and the table's `groups` (or 0) into `given`, and
 * serves --help. Returns the operands, or NULL after printing why; there must be from `least` to
 * `most` of them. */
GStrv cli_parse(const cli_command *command, char **argv, const GOptionEntry *flags,
                option_groups groups, options *given, guint least, guint most);

/* The --json flag of a command that prints a finding. */
#define CLI_JSON_FLAG(variable)                                                                    \
    { "json", 0, 0, G_OPTION_ARG_NONE, variable, "Print one JSON document", NULL }

/* Prints "boxgate: MESSAGE" on stderr and returns `status`. */
int cli_fail(int status, const char *format, ...) G_GNUC_PRINTF(2, 3);

typedef enum { CLI_PLAIN, CLI_BOLD, CLI_DIM, CLI_GOOD, CLI_BAD, CLI_WARN } cli_style;

/* Whether `stream` is a terminal on which colour and progress bars are welcome. */
gboolean cli_is_fancy(FILE *stream);

/* Prints on stdout, in colour only on such a terminal. Control characters other than newline are
 * replaced, so a name from a user's file cannot drive the terminal. */
void cli_print(cli_style style, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif
