/* A command line, parsed once. The command works from this, and so does `devkit`. */
#ifndef BOXGATE_OPTIONS_REQUEST_H
#define BOXGATE_OPTIONS_REQUEST_H

#include "options/options.h"

typedef struct {
    const char *name; /* the command's */
    options typed;    /* its flags, with each path as it was typed */
    options given;    /* the same with OPTION_PATH absolute, and with Neat's variables */
    GStrv operands;
    gboolean has_path_operands; /* else they are words, such as scenarios' names */
    path_use operand_use;
    char *const *rest; /* the words after --, of a command that takes another command line */
} command_request;

void command_request_clear(command_request *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(command_request, command_request_clear)

typedef struct {
    option_id option; /* OPT_COUNT for an operand */
    path_use use;
    char *typed;
    char *absolute; /* from the working folder */
} named_path;

/* A named_path for each path in its flags, its lines of options and its operands. */
GArray *command_request_paths(const command_request *self);

/* The first of such `paths` with that use, or NULL. */
const named_path *named_path_find(const GArray *paths, path_use use);

/* Whether an output names stdout, stderr or nowhere, and so no file. */
gboolean named_path_is_stream(const named_path *self);

#endif
