/* Running a boxgate command on a board, and bringing its evidence back. Errors are those of
 * devkit/error.h, or any other for a plain failure. */
#ifndef BOXGATE_DEVKIT_DEVKIT_H
#define BOXGATE_DEVKIT_DEVKIT_H

#include "devkit/retrieve.h"
#include "devkit/session.h"
#include "gate/remote.h"

typedef struct {
    int exit_status; /* the command's */
    retrieved evidence;
    gboolean left_evidence; /* there may be some on the board, for a later fetch */
    guint other_runs;       /* of this user and workstation, that are on the board */
} launch_report;

void launch_report_clear(launch_report *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(launch_report, launch_report_clear)

/* Relays the command's output, and fills the zeroed `report` as far as it gets. A pass that its
 * evidence does not bear out is an error. It begins `run`. */
gboolean devkit_launch(const board_settings *settings, const remote_command *command,
                       remote_run *run, launch_report *report, GError **error);

/* Fetches every run that this user and workstation left there. One that cannot be fetched stays,
 * and is an error once the others are here. */
gboolean devkit_fetch(const board_settings *settings, const char *results_dir, retrieved *total,
                      GError **error);

#endif
