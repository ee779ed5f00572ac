/* A boxgate command line that is to run on a board: which of its words are files here, and how it
 * must read there. */
#ifndef BOXGATE_DEVKIT_COMMAND_H
#define BOXGATE_DEVKIT_COMMAND_H

#include "devkit/arguments.h"
#include "devkit/references.h"
#include "devkit/tree.h"

typedef struct {
    const char *name;
    travel operands;
    gboolean records; /* it writes a results folder */
    gboolean replays; /* it starts the scenario program, or at least reads the shipped frames */
    gboolean traces;  /* it may use the tracing helpers without --trace */
} command_kind;

typedef struct {
    const command_kind *kind;
    GPtrArray *arguments;
    GStrv scenarios;   /* those that it names */
    options given;     /* what it says of the table's options */
    char *results_dir; /* here; NULL for a command that records nothing */

    gboolean selects_scenarios; /* from a profile, as `run` does */
    gboolean prints_data;       /* its stdout is for programs, and must not be rewritten */
    gboolean measures;          /* it is not just --help or --failfast-only */

    const char *missing; /* a path that should be here and is not, or NULL */
    file_tree *inputs;   /* each at its absolute path here */
    gboolean uses_shipped_frames;
} remote_command;

/* `results_dir` and `machine`, unless NULL, apply where the words give none. */
remote_command *remote_command_new(char *const *words, const char *results_dir, const char *machine,
                                   GError **error);
void remote_command_free(remote_command *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(remote_command, remote_command_free)

/* The first argument that travels so, or NULL. */
const argument *remote_command_find(const remote_command *self, travel how);

/* The scenarios of a profile that it may run. This borrows from `self`. */
scenario_choice remote_command_scenarios(const remote_command *self);

/* The results folder, in a run's folder on the board. */
#define RUN_RESULTS "results"

/* Appends the command's name and its arguments, as the board must be given them. */
void remote_command_words(const remote_command *self, const board_places *places,
                          GStrvBuilder *words);

#endif
