/* A command's request that is to run on a board: which of its paths are here, and how it must read
 * there. */
#ifndef BOXGATE_DEVKIT_COMMAND_H
#define BOXGATE_DEVKIT_COMMAND_H

#include "devkit/tree.h"
#include "options/request.h"

/* What a command needs on a board. One that needs nothing does not run there. */
typedef enum {
    NEEDS_BOXGATE = 1,
    NEEDS_REPLAY = 2,      /* the measured program, or at least the shipped frames */
    NEEDS_INSTRUMENTS = 4, /* its instrumented build */
    NEEDS_TRACING = 8,     /* the tracing helpers, even without --trace */
    NEEDS_RESULTS = 16,    /* a results folder, which comes back */
} board_needs;

typedef struct {
    const command_request *request;
    board_needs needs;
    const char *results_dir; /* here, as it was typed; NULL for a command that records nothing */

    GArray *local;        /* of named_path: those that are sent or come back */
    gboolean has_its_own; /* it also names paths that are the board's */
    char *missing;        /* a path that should be here and is not, or NULL */
    gboolean prints_data; /* its stdout is for programs, and must not be rewritten */

    file_tree *inputs; /* each at its absolute path here */
    gboolean uses_shipped_frames;
} remote_command;

/* `request` must outlive it. */
remote_command *remote_command_new(const command_request *request, board_needs needs,
                                   GError **error);
void remote_command_free(remote_command *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(remote_command, remote_command_free)

/* The results folder, in a run's folder on the board. */
#define RUN_RESULTS "results"

/* Where one launch keeps things on the board. */
typedef struct {
    const char *inputs; /* the tree of inputs */
    const char *run;    /* has RUN_RESULTS, and the outputs */
} board_places;

/* The board's path for one that is here. */
char *path_on_board(const named_path *path, const board_places *places);

/* Appends the command's name and its arguments, as the board must be given them. */
void remote_command_words(const remote_command *self, const board_places *places,
                          GStrvBuilder *words);

#endif
