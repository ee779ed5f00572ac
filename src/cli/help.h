/* The help, and what the user may have meant by a word that boxgate does not know. */
#ifndef BOXGATE_CLI_HELP_H
#define BOXGATE_CLI_HELP_H

#include "cli/cli.h"

/* What boxgate is for, and its commands by job. */
void help_print_commands(FILE *stream);

/* Prints a command's flags by topic; those that only mirror Neat's runner are left out unless
 * `all`. A flag's choices are shown as --flag=one|two, which is where tools/completion.bash reads
 * them. tools/manual_page.py makes the manual page from this text. */
void help_print(const cli_command *command, gboolean all);

/* "; did you mean NAME?" for the closest command, or "" if none is close. */
char *help_suggest_command(const char *typed);

/* The same for the first word of `argv` that looks like a flag and is none. */
char *help_suggest_flag(const cli_command *command, char *const *argv);

#endif
