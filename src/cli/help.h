/* A command's --help, and what the user may have meant by a word that it does not know. */
#ifndef BOXGATE_CLI_HELP_H
#define BOXGATE_CLI_HELP_H

#include "cli/cli.h"

/* Every flag that a command takes. */
typedef struct {
    const cli_command *command;
    const GOptionEntry *own; /* or NULL */
    option_groups groups;    /* of the option table */
} command_flags;

/* Prints them by topic; those that only mirror Neat's runner are left out unless `all`. A flag's
 * choices are shown as --flag=one|two, which is where tools/completion.bash reads them. */
void help_print(const command_flags *flags, gboolean all);

/* "; did you mean NAME?" for the closest of the NULL-terminated `names`, or "" if none is close. */
char *help_suggest(const char *typed, const char *const *names);

/* The same for the first word of `argv` that looks like a flag and is none. */
char *help_suggest_flag(const command_flags *flags, char *const *argv);

#endif
