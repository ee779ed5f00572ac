/* Running a boxgate command on a board, and bringing its evidence back. */
#ifndef BOXGATE_DEVKIT_DEVKIT_H
#define BOXGATE_DEVKIT_DEVKIT_H

#include "devkit/retrieve.h"

typedef struct {
    board_link *link;
    char *architecture;
    char *root; /* boxgate's folder there */
} board;

/* Sets `board->link` if the board could be reached, even when it then fails. */
gboolean board_connect(board *self, const board_address *address, const char *remote_dir,
                       GError **error);
void board_clear(board *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(board, board_clear)

/* The folder to send: `chosen`, or else one that is built for the board. */
char *board_choose_bundle(const board *self, const char *chosen, const errand *task,
                          GError **error);

/* Streams the command's output, and sets its exit status. A pass that its evidence does not bear
 * out is an error. */
gboolean board_run(const board *self, const char *bundle, errand *task, int *exit_status,
                   GError **error);

/* Fetches every finished run that this user and workstation left there. */
gboolean board_fetch(const board *self, const char *results_dir, retrieved *total, GError **error);

#endif
