/* The gate's side of a run that `devkit` launches on a board. */
#ifndef BOXGATE_GATE_REMOTE_H
#define BOXGATE_GATE_REMOTE_H

#include "evidence/ledger.h"
#include "gate/plan.h"

/* The board, as the user named it. Only `host` is never NULL. */
typedef struct {
    const char *host, *port;
    GStrv options; /* the words of launch_origin's board_options */
} launch_target;

typedef struct {
    launch_context context; /* for the boxgate on the board */
    char *results_dir;

    /* The scenarios that the board is expected to run, and their record. Until the board answers,
     * they are failures that judged nothing, so no older pass stands for a launch that is killed.
     */
    gate_plan *expected;
    ledger *pending;
} remote_run;

void remote_run_clear(remote_run *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(remote_run, remote_run_clear)

/* For a launch whose scenarios only the board can find: a plan of those that the results folder has
 * from that board, so that their old passes do not stand for it. They are the ones in `names` or,
 * if that is empty, those of its last run. A name that the folder lacks may be mistyped, and is
 * left out. `recording` is NULL unless the command is `judge`. Gives NULL if there are none. */
gate_plan *remote_plan_from_results(const options *given, char *const *names, const char *recording,
                                    const launch_target *target);

/* It takes over `expected`, which is NULL for a command that owes no verdict. `given` has no
 * results folder for one that records nothing. */
remote_run remote_run_of(gate_plan *expected, const options *given, const launch_target *target);

/* Records those scenarios, and completes the context. */
gboolean remote_run_begin(remote_run *self, GError **error);

/* Takes any such record back. If no verdict came, `cause` says why, and is recorded in its place.
 */
gboolean remote_run_end(remote_run *self, const char *cause, GError **error);

#endif
