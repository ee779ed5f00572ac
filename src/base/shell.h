/* Words of commands that the user is told to run. */
#ifndef BOXGATE_BASE_SHELL_H
#define BOXGATE_BASE_SHELL_H

#include <glib.h>

/* `word`, in quotes only if a shell needs them. */
char *shell_word(const char *word);

/* Appends a space, and then that. */
void shell_append(GString *command, const char *word);
/* The same for a command that goes into JSON or a report, which must be UTF-8. */
void shell_append_utf8(GString *command, const char *word);

/* The part of an absolute `path` that is below `folder`, or else all of it. */
const char *path_below(const char *path, const char *folder);

#endif
